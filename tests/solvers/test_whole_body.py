"""Goals, limits and priorities."""

from dataclasses import replace

import numpy as np
import pytest
from footwork.solvers.ik.anatomy import biped_body
from footwork.solvers.ik.dragging import Drag
from footwork.solvers.ik.goals import Goal
from footwork.solvers.ik.holding import hold
from footwork.solvers.ik.whole_body import Problem, solve
from hypothesis import given
from hypothesis import strategies as st
from support import figures
from support.poses import at_rest, ends, misses, past_limits, pin, random_targets, reaching

BODY = biped_body(figures.character())
BONES, REST, STILL = BODY.skeleton.index, BODY.skeleton.heads, np.eye(3)[None]
FEET = tuple(pin(BODY, foot, turn=STILL, priority=1) for foot in ("foot.L", "foot.R"))


def solved(*goals, body=BODY, **options):
    problem, pose = solve(Problem(body, at_rest(body), goals, **options), steps=25)
    posed = problem.posed(pose)
    assert past_limits(problem, posed) < 1e-4
    return posed.heads[0], misses(problem, posed)[0]


@given(st.integers(0, 10**6))
def test_goals_that_a_pose_can_meet_are_met_within_the_limits(seed):
    assert solved(*reaching(BODY, random_targets(BODY, 1, seed)[0]).goals)[1].max() < 1e-3


def test_goals_that_are_met_change_nothing():
    heads, _ = solved(*(pin(BODY, bone, turn=STILL) for bone in ends(BODY)))
    assert np.abs(heads[:-1] - REST).max() < 1e-5


@pytest.mark.parametrize("ccd_only", [False, True])
@pytest.mark.parametrize("root", ["hand.L", "foot.R", "head"])
def test_coupled_limits_hold_whichever_bone_the_body_hangs_from(root, ccd_only):
    splits = pin(BODY, "shin.L", (0, -3, 0.5)), pin(BODY, "shin.R", (0, 3, 0.5))
    tight = replace(BODY, couplings=tuple(replace(each, most=min(each.most, 1.0)) for each in BODY.couplings[:6]))
    heads, missed = solved(pin(BODY, root, priority=5), *splits, body=tight, ccd_only=ccd_only)
    assert missed[0] < 1e-3
    left, right = (heads[BONES[f"shin.{side}"]] - heads[BONES[f"thigh.{side}"]] for side in "LR")
    assert np.arccos(left @ right / (left @ left)) < 1.6


def test_ccd_alone_moves_the_pelvis_and_closes_in_on_several_goals():
    goals = [pin(BODY, bone, (0.5, 0, 0.1 if at < 2 else 0)) for at, bone in enumerate(ends(BODY))]
    heads, missed = solved(*goals, ccd_only=True)
    assert missed.max() < 0.02 and heads[BODY.root, 0] > 0.35


@pytest.mark.parametrize("winner", [0, 1])
def test_of_two_pins_that_conflict_the_higher_holds_and_the_other_comes_near(winner):
    hands = (
        pin(BODY, "hand.L", (1.2, 0, 0.3), priority=winner == 0),
        pin(BODY, "hand.R", (-1.2, 0, 0.3), priority=winner),
    )
    missed = solved(*hands)[1]
    span = np.linalg.norm(hands[0].target - hands[1].target)
    assert missed[winner] < 1e-4 and span - 1.6 < missed[1 - winner] < span - 1.2


def test_of_equal_pins_the_one_that_is_out_of_reach_gives_way():
    missed = solved(*(pin(BODY, foot) for foot in ("foot.L", "foot.R")), pin(BODY, "hand.L", (1.2, -0.5, 0.9)))[1]
    assert missed[:2].max() < 2e-4 and missed[2] > 0.5


def test_a_closed_loop_holds():
    middle = np.array([0, -0.35, 1.2])
    clasped = (pin(BODY, hand, middle - REST[BONES[hand]]) for hand in ("hand.L", "hand.R"))
    assert solved(*FEET, *clasped, pin(BODY, "pelvis", (0, 0.1, -0.2)))[1].max() < 3e-4


def dragged(bone, path, goals):
    """(step, bone, xyz), and the drag."""
    drag, heads = Drag(Problem(BODY, at_rest(BODY), goals), BONES[bone], REST[BONES[bone]]), []
    for offset in path:
        drag.to(REST[BONES[bone]] + offset)
        heads.append(drag.problem.posed(drag.pose).heads[0, :-1])
    return np.array(heads), drag


@pytest.mark.parametrize(("bone", "radius"), [("pelvis", 0.2), ("hand.R", 0.6), ("head", 0.3)])
def test_over_500_steps_pins_hold_nothing_jumps_and_the_way_back_leads_home(bone, radius):
    angles = np.linspace(0, 2 * np.pi, 500)
    path = radius * np.column_stack([np.sin(angles), (np.cos(2 * angles) - 1) / 2, (np.cos(angles) - 1) / 2])
    goals = (*FEET, pin(BODY, "hand.L"))
    heads, drag = dragged(bone, [*path, *[np.zeros(3)] * 30], goals)
    held = [goal.bone for goal in goals]
    assert np.linalg.norm(heads[:, held] - REST[held], axis=2).max() < 1e-4
    mouse = np.linalg.norm(np.diff(path, axis=0), axis=1).max()
    assert np.linalg.norm(np.diff(heads[:, BODY.core], axis=0), axis=2).max() < 0.008 + 3 * mouse
    assert np.abs(heads[-1] - REST).max() < 1e-3
    assert past_limits(drag.problem, drag.problem.posed(drag.pose)) < 1e-4


def test_out_of_reach_the_body_stretches_toward_the_goal_and_comes_to_rest():
    path = np.minimum(np.arange(260), 200)[:, None] * (0.008, -0.004, 0.005)
    heads, drag = dragged("hand.L", path, FEET)
    assert np.linalg.norm(np.diff(heads[:, BODY.core], 2, axis=0), axis=2)[3:].max() < 0.006, "a pop"
    assert np.abs(heads[-1] - heads[-2]).max() < 1e-4, "jitter"
    shoulder, hand = heads[-1, [BONES["upper_arm.L"], BONES["hand.L"]]]
    arm, onward = hand - shoulder, REST[BONES["hand.L"]] + path[-1] - hand
    assert arm @ onward > 0.97 * np.linalg.norm(arm) * np.linalg.norm(onward)
    assert drag.reached[0] > REST[BONES["hand.L"], 0] + 0.4


def test_a_goal_that_sweeps_out_of_reach_and_back_gives_a_smooth_sequence():
    frames, hand = 120, BONES["hand.L"]
    offsets = np.sin(np.linspace(0, np.pi, frames))[:, None] ** 2 * (1.2, -0.5, 0.9)
    feet = (goal.take(np.zeros(frames, dtype=int)) for goal in FEET)
    reach = Goal(hand, np.tile(REST[hand], (frames, 1)), REST[hand] + offsets)
    problem, pose = hold(Problem(BODY, at_rest(BODY, frames), (*feet, reach)), 30)
    posed = problem.posed(pose)
    missed = misses(problem, posed)
    assert missed[:, :2].max() < 1e-3 and missed[:12, 2].max() < 1e-3 and missed[60, 2] > 0.3
    assert past_limits(problem, posed) < 1e-4
    assert np.linalg.norm(np.diff(posed.heads[:, BODY.core], 2, axis=0), axis=2).max() * 900 < 30
