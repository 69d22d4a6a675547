"""Motion from a plan of holds."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from footwork.solvers.acting.clambering import Key, Limb, Pass, Plan, Rest, Solid, clamber, foot_hold, palm_hold
from footwork.solvers.acting.solids import gaps_to
from footwork.solvers.footprints.linking import Stride
from footwork.solvers.footprints.standing import standing_on
from footwork.solvers.footprints.style import Style
from footwork.solvers.motion.poses import peak_acceleration
from footwork.solvers.rotations import pitch
from footwork.solvers.world.terrain import FlatGround
from hypothesis import given, settings
from hypothesis import strategies as st
from support import figures

body = cache(figures.character)


def stand(x, z):
    pose = standing_on(body(), Style(), Stride.standing(body(), np.array([x, 0.0, 0.0]), 0.0), FlatGround())
    return replace(pose.moved(np.eye(3), np.array([0, 0, z])).take(np.array([0, 0])), rate=30.0)


def on_to_a_box(height):
    """The hips are planned too near the box, and too high for the hand."""
    step = foot_hold(body(), 1.1, 2.4, np.array([0.2, 0.15, height]))
    return Plan(
        seconds=3.2,
        keys=(Key(1.1, np.array([-0.25, 0, 1.0]), 0.9, 0.5), Key(1.8, np.array([0.0, 0, height + 0.55]), 0.8, 0.4)),
        feet=(Limb(0.45, (step,), 2.85), Limb(1.45, (), 2.3)),
        hands=(Limb(0, (), 3.2), Limb(0, (palm_hold(body(), 1, 0.8, 1.5, np.array([0.2, -0.2, height])),), 3.2)),
        solids=(Solid.box((0, -2, -1), (2, 2, height)), Solid.box((-3, -2, -1), (1, 2, 0))),
        sway=0.04,
    )


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.floats(-1.2, 1.2), st.floats(-0.15, 0.15), st.floats(0.04, 0.1))
def test_a_thin_bar_is_found_between_the_corners_of_a_part(tilt, along, distance):
    slab = (np.array(list(np.ndindex(2, 2, 2))) - 0.5) * (0.1, 0.1, 0.4)
    turn = pitch(tilt)
    point = turn @ (distance, 0, along)
    rung = Solid.bar(point - (0, 1, 0), point + (0, 1, 0), radius=0.02)
    gaps = gaps_to([rung], slab[None], np.zeros((1, 1, 3)), turn[None, None], within=0.1)
    assert gaps.widths[0] == pytest.approx(distance - 0.07, abs=0.006)
    assert gaps.normals[0] @ turn[:, 0] < -0.99


@pytest.mark.parametrize("backward", [False, True])
def test_a_rough_plan_is_bent_to_its_holds_and_out_of_the_set(backward):
    plan = on_to_a_box(0.65)
    first, last = (stand(-0.4, 0), stand(0.5, 0.65))[:: -1 if backward else 1]
    result = clamber(body(), plan.reversed() if backward else plan, first, last)
    motion = result.motion
    heads = motion.heads()
    assert result.miss < 0.002 and result.depth < 0.005
    assert np.abs(heads[[0, -1]] - [first.heads()[0], last.heads()[0]]).max() < 1e-6
    assert np.ptp(heads[motion.contacts[:, 3], body().stance.arms[1][2]], axis=0).max() < 0.002
    skin = body().outline_points(motion)[:, ~np.isin(motion.skeleton.names, ("foot", "hand", "forearm"))].reshape(-1, 3)
    assert np.minimum(skin[:, 0], 0.65 - skin[:, 2]).max() < 0.01
    assert peak_acceleration(body(), motion) < 120


def test_the_hips_fall_freely_in_a_flight():
    keys = [(0.5, 0.0, 0.7), (0.7, 0.1, 0.92), (1.1, 0.5, 0.9), (1.3, 0.6, 0.7)]
    feet = tuple(Limb(0.7, (Pass(0.9, np.array([0.05, 0, -0.8]), is_carried=True),), 1.1) for _ in range(2))
    plan = Plan(
        seconds=2.0,
        keys=tuple(Key(time, np.array([x, 0, z])) for time, x, z in keys),
        feet=feet,
        hands=(Limb(0, (), 2.0),) * 2,
        flights=((0.7, 1.1),),
    )
    motion = clamber(body(), plan.slowed(1.2), stand(0, 0), stand(0.6, 0)).motion
    flying = motion.root[~motion.contacts.any(axis=1)]
    assert len(flying) > 9
    assert np.diff(flying[:, 2], 2) * 900 == pytest.approx(-9.81, abs=0.6)


def test_a_knee_that_rests_stays_where_it_is():
    knee = body().stance.legs[0][1]
    back = replace(foot_hold(body(), 0.8, 2.6, np.array([-0.6, 0.1, 0.0])), heels=(0.5, 1.1, 0.5))
    plan = Plan(
        seconds=3.6,
        keys=(Key(1.4, np.array([-0.25, 0, 0.5]), 0.2), Key(2.0, np.array([-0.15, 0, 0.5]), 0.4)),
        feet=(Limb(0.3, (back,), 3.1), Limb(1, (), 0)),
        hands=(Limb(0, (), 3.6),) * 2,
        solids=(Solid.box((-3, -2, -1), (3, 2, 0)),),
        rests=(Rest(1.4, 2.0, knee, np.array([-0.17, 0.1, 0.05])),),
    )
    knees = clamber(body(), plan, stand(0, 0), stand(0, 0)).motion.heads()[43:60, knee]
    assert np.ptp(knees, axis=0).max() < 0.006 and knees[:, 2].max() < 0.08
