import bpy
import numpy as np
import pytest
from footwork import api
from footwork.api import upper_body
from footwork.api.common import measured
from footwork.demo.key_poses import figure_pose, key_pose
from footwork.demo.sets import add_marker, add_obstacle, add_prop
from support import fetching, judge, stage, stunts

ARM = ["upper_arm.L", "forearm.L", "hand.L"]


def dash(rig, rate):
    """A metre ahead between 0.5 s and 1 s, with the arms hanging. Returns the frames at each sixth of a second."""
    bpy.context.scene.render.fps = rate
    rig.pose.bones["upper_arm.L"].keyframe_insert("rotation_quaternion", frame=0)
    stage.key(rig, "location", {rate // 2: (0, 0, 0), rate: (0, -1, 0)})
    return np.arange(0, 4 * rate + 1, rate // 6)


def lag(rig, frames):
    before = judge.joints(rig, ARM[2:], frames)
    api.follow_through(rig, ARM, 0, int(frames[-1]))
    return (judge.joints(rig, ARM[2:], frames) - before)[:, 0, 1]


def test_an_arm_lags_overshoots_and_settles_alike_at_any_frame_rate(rig):
    slow = lag(rig, dash(rig, 24))
    assert abs(slow[2]) < 2e-3 and slow[4] > 0.03 and slow[6] < -0.03 and np.abs(slow[-4:]).max() < 2e-3
    stage.fresh_scene()
    other = api.add_character()
    assert np.abs(lag(other, dash(other, 60)) - slow).max() < 0.1 * np.abs(slow).max()


@pytest.mark.slow
def test_a_spine_lags_as_far_with_hanging_arms_chosen_as_without(rig):
    hanging = figure_pose(measured(rig), {"upper_arm": (0, 8, 0)})
    key_pose(rig, hanging.moved(np.eye(3), np.array([0, 0, 1])), 0)
    frames, lags = dash(rig, 30), []
    before = judge.joints(rig, ["head", "hand.L"], frames)
    for bones in (upper_body(rig), [name for name in upper_body(rig) if "." not in name]):
        api.follow_through(rig, bones, 0, 120)
        lags.append((judge.joints(rig, ["head", "hand.L"], frames) - before)[..., 1])
    assert lags[0][4, 0] > 0.03 and np.abs(lags[0] - lags[1])[:, 0].max() < 1e-3
    assert lags[0][4, 1] > lags[0][4, 0], "a hand trails further than the head"


def test_the_operator_takes_the_selected_bones_and_can_be_taken_off(rig):
    frames = dash(rig, 30)
    before = judge.joints(rig, ["hand.L", "hand.R"], frames)
    for bone in rig.pose.bones:
        (bone if hasattr(bone, "select") else bone.bone).select = bone.name in ARM
    for _ in range(2):
        bpy.ops.footwork.follow_through(frame_start=0, frame_end=120)
    after = judge.joints(rig, ["hand.L", "hand.R"], frames)
    assert judge.keyed_bones(rig.footwork.overlap_bake) <= set(ARM) and 0.03 < judge.farthest(after, before) < 0.4
    bpy.ops.footwork.remove_bake(kind="OVERLAP")
    assert judge.farthest(judge.joints(rig, ["hand.L", "hand.R"], frames), before) < 1e-5


def test_feet_and_pins_stay_when_the_whole_body_is_chosen(rig):
    frames = stage.walk(2.5)
    api.add_pin(rig, "hand.R")
    names = ["foot.L", "foot.R", "hand.R", "hand.L"]
    before = judge.joints(rig, names, frames)
    api.follow_through(rig, rig.pose.bones.keys(), frames[0], frames[-1])
    moved = np.linalg.norm(judge.joints(rig, names, frames) - before, axis=2).max(axis=0)
    assert moved[:3].max() < 1e-3 and moved[3] > 0.01
    judge.assert_planted(judge.record(rig, stage.PLAIN_NAMES, frames))


def test_a_hand_does_not_swing_into_the_wall_that_it_stops_at(rig):
    frames = dash(rig, 30)
    free = lag(rig, frames)
    bpy.ops.footwork.remove_bake(kind="OVERLAP")
    add_obstacle("Wall", (0, -1.25), (3, 0.1, 2))
    beside = lag(rig, frames)
    assert np.abs(free[frames > 30]).max() > 0.02 and np.abs(beside[frames > 30]).max() < 0.002
    assert np.abs(beside).max() > 0.02


@pytest.mark.slow
def test_a_carried_thing_stays_in_the_hand(rig):
    add_obstacle("Table", (0, -1.5), (3.4, 0.7, 0.75))
    mug, spot = add_prop("Mug", (-1, -1.33, 0.75), (0.07, 0.07, 0.12)), add_marker("Spot", (1.2, -1.3, 0.75))
    bake = api.pick_and_place(rig, mug, spot)
    api.follow_through(rig, [*ARM, "upper_arm.R", "forearm.R", "hand.R", "chest", "head"], 1, bake.frame_end)
    assert fetching.figures(rig, stage.PLAIN_NAMES, bake, mug, spot, [])["grip"] < 1


def test_a_tail_trails_in_a_loop():
    fox = stage.import_rig("Fox.glb")
    stage.play(fox, "Run")
    tail, (first, last) = (
        [bone.name for bone in fox.pose.bones if "Tail" in bone.name],
        fox.animation_data.action.frame_range,
    )
    fox.footwork.overlap.loop, frames = True, range(round(first), round(last) + 1)
    before = judge.joints(fox, tail, frames)
    api.follow_through(fox, tail, frames[0], frames[-1])
    change = judge.joints(fox, tail, frames) - before
    most = np.linalg.norm(change, axis=2).max()
    assert most > 0.5 and judge.farthest(change[0], change[-1]) < 0.1 * most and np.abs(change[:, 0]).max() < 1e-3


def test_a_body_that_stands_still_is_refused(rig):
    for bone in rig.pose.bones:
        (bone if hasattr(bone, "select") else bone.bone).select = True
    with judge.refused("never speed up or slow down"):
        bpy.ops.footwork.follow_through()


@pytest.mark.slow
def test_a_head_does_not_trail_into_the_floor_in_a_roll(rig):
    frames = stunts.perform(rig, "dive roll")
    before = judge.joints(rig, ["head"], frames)[:, 0]
    api.follow_through(rig, upper_body(rig), frames[0], frames[-1])
    moved = np.linalg.norm(judge.joints(rig, ["head"], frames)[:, 0] - before, axis=1)
    assert moved[before[:, 2] < 0.35].max() < 0.003 and moved.max() > 0.02
