"""Loops and locomotion sets."""

import itertools

import bpy
import numpy as np
import pytest
from footwork import api
from footwork.scene.keys import actions
from hypothesis import given, settings
from hypothesis import strategies as st
from support import judge, loops, stage, takes
from support.loops import character

slow = pytest.mark.slow


def assert_good(rig, record, action):
    frames = loops.play(rig, action)
    judge.assert_planted(record(loops.laps(frames, 2) if action.use_cyclic else frames), walking="Walk" in action.name)
    if action.use_cyclic:
        gap, jolt = loops.seam(rig, action)
        assert gap <= 0.5 and jolt <= 1.05, action.name


def test_a_sideways_run_keeps_its_speed_and_its_feet_lap_after_lap():
    rig, record = character("mannequin")
    assert bpy.ops.footwork.make_cycle(gait="RUN", speed=3.2, direction=np.pi / 2, in_place=False) == {"FINISHED"}
    action = bpy.data.actions["Run Left 3.2"]
    assert not rig.footwork.beats and not (rig.animation_data and rig.animation_data.action)
    assert_good(rig, record, action)
    assert loops.velocity(rig, action) == pytest.approx([3.2, 0, 0], abs=0.05 * 3.2)
    assert [each.name for each in action.pose_markers] == ["Left Up", "Right Down", "Right Up", "Left Down"]


def test_a_loop_in_place_stays_and_is_the_same_loop():
    rig, _ = character("mannequin")
    frames = loops.play(rig, api.make_cycle(rig).action)
    staying = judge.joints(rig, stage.PLAIN_NAMES, frames)
    moving = api.make_cycle(rig, in_place=False).action
    gone = np.outer(np.arange(len(frames)) / 30, loops.velocity(rig, moving))
    assert judge.farthest(judge.joints(rig, stage.PLAIN_NAMES, frames) - gone[:, None], staying) < 1e-3


@slow
@settings(max_examples=12, deadline=None, derandomize=True)
@given(
    st.sampled_from([("WALK", 0.4, 1.3), ("RUN", 2.0, 3.5), ("JUMP", 0.4, 1.0)]),
    st.floats(0, 1),
    st.floats(-np.pi, np.pi),
    st.sampled_from(["NEUTRAL", "BRISK", "TIRED", "SNEAK", "PROUD"]),
    st.sampled_from([24, 30, 60]),
)
def test_any_gait_speed_direction_and_style(gait, share, direction, style, rate):
    rig, record = character("mannequin")
    bpy.context.scene.render.fps = rate
    rig.footwork.style.preset = style
    speed = gait[1] + share * (gait[2] - gait[1])
    action = api.make_cycle(rig, gait[0], speed, direction, in_place=False).action
    assert_good(rig, record, action)
    wanted = speed * np.array([np.sin(direction), -np.cos(direction), 0])
    assert loops.velocity(rig, action) == pytest.approx(wanted, abs=0.02 * speed)


@slow
@pytest.mark.parametrize("name", ["mannequin", "human-female", "kenney", "Rigify", "hound", "Fox", "spider"])
def test_a_locomotion_set_holds_the_limits_and_blends(name):
    rig, record = character(name)
    made = api.make_locomotion_set(rig, in_place=False)
    assert len(made.actions) == 25 and not made.notes
    for action in made.actions:
        assert_good(rig, record, action)
    for ring in (made.actions[1:9], made.actions[9:17]):
        assert len({actions.key_range(each) for each in ring}) == 1
        for first, second in zip(ring, [*ring[1:], ring[0]], strict=True):
            slide = judge.measure().feet(record(loops.blended(rig, first, second, 2)))["slide_mm"]
            assert slide <= 30, (first.name, second.name)


@pytest.mark.slow
def test_starts_stops_and_turns_meet_the_loops_and_the_idle():
    rig, _ = character("mannequin")
    assert bpy.ops.footwork.make_locomotion_set() == {"FINISHED"}

    def pose(name, end):
        return judge.joints(rig, stage.PLAIN_NAMES, [loops.play(rig, bpy.data.actions[name])[end]])

    for chain in (
        ("Idle", "Run Start", "Run Forward", "Run Stop", "Turn Left 90", "Turn Right 180", "Idle"),
        ("Idle", "Walk Start", "Walk Forward", "Walk Stop", "Idle"),
    ):
        for before, after in itertools.pairwise(chain):
            assert judge.farthest(pose(before, -1), pose(after, 0)) < 2e-3, (before, after)


def test_making_it_again_replaces_only_what_the_animator_has_left_alone():
    rig, _ = character("mannequin")
    loops.play(rig, api.make_cycle(rig).action)
    rig.footwork.style.preset = "TIRED"
    second = api.make_cycle(rig).action
    assert [each.name for each in bpy.data.actions] == ["Walk Forward"] and rig.animation_data.action == second
    takes.curve_of(second).keyframe_points[3].co.y += 0.1
    edited = judge.keys(second)
    assert api.make_cycle(rig).action != second
    assert judge.same_keys(judge.keys(bpy.data.actions["Walk Forward"]), edited)


@pytest.mark.parametrize(
    ("asked", "words"),
    [
        ({"gait": "CRAWL"}, "no gait"),
        ({"gait": "TROT"}, "four legs"),
        ({"speed": 30}, "speed|Speed"),
        ({"speed": float("nan")}, "speed"),
        ({"direction": float("inf")}, "direction"),
    ],
)
def test_what_cannot_be_made_is_refused(asked, words):
    rig, _ = character("mannequin")
    with pytest.raises(api.FootworkError, match=words):
        api.make_cycle(rig, **asked)
    assert not bpy.data.actions
