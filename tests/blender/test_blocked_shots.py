"""Blockings as animators key them: turns, seats, sneaks, keys of one bone, and the beats round them."""

import re

import bpy
import numpy as np
import pytest
from footwork import api
from footwork.demo.blocked_poses import LEAP, key_poses
from footwork.demo.sets import add_chair, add_obstacle
from footwork.scene.keys import actions
from mathutils import Euler, Vector
from support import blocked, judge, loops, rigs, stage, takes
from support.blocked import MM, female, met, move_key

pytestmark = pytest.mark.slow


def taken_off(rig):
    rig.animation_data_clear()
    for bone in rig.pose.bones:
        bone.matrix_basis.identity()


def seated_poses(rig, chair, frames):
    sit = api.add_beat(rig, "SIT", target=chair)
    api.solve_take(rig)
    seated, end = sit.result.copy(), sit.frame_end
    api.remove_beat(rig, 0)
    poses = actions.new_action("Poses", rig)
    for frame in frames:
        blocked.copy_pose(rig, poses, seated, end, frame)
    return poses


def raise_pose(rig, poses, frame, height):
    up = rig.pose.bones["root"].bone.matrix_local.to_3x3().inverted() @ Vector((0, 0, height))
    move_key(poses, "root", frame, location=up)


@pytest.mark.parametrize("interpolation", ["CONSTANT", "BEZIER"])
@pytest.mark.parametrize("control", ["head", "chest", "hand_ik.L"])
def test_a_key_of_one_upper_control_leaves_the_steps_and_the_trunk_together(control, interpolation):
    rig, _ = loops.character("Rigify")
    add_obstacle("Table", (0, -1.5, 0), (1.2, 0.7, 0.75))
    poses = blocked.stands(rig, {1: (0, 0, 0), 106: (0, -3, 0)})
    for key in (key for curve in actions.curves_of(poses) for key in curve.keyframe_points):
        key.interpolation = interpolation
    bpy.context.scene.frame_set(53)
    rig.pose.bones[control].rotation_quaternion.rotate(Euler((0, 0.3, 0)))
    rig.pose.bones[control].keyframe_insert("rotation_quaternion", frame=53)
    keyed = judge.joints(rig, rigs.RIGIFY_NAMES, [1, 53])
    assert not met(rig, [1, 106])[1]
    joints = judge.joints(rig, rigs.RIGIFY_NAMES, range(1, 107))
    for top, end in ((0, 2), (3, 4), (8, 9)):
        reach, own = (np.linalg.norm(each[:, top] - each[:, end], axis=1).max() for each in (joints, keyed))
        assert reach < 1.06 * own


@pytest.mark.parametrize("before", ["SIT", "STAND_UP", "FALL", "a Go that stops", "a Go that is ended early"])
def test_whatever_comes_before_walks_to_the_first_pose(before):
    rig, names = female()
    poses = blocked.stands(rig, {401: (2, -5, 1), 441: (2.5, -5, 1)})
    wanted = judge.joints(rig, names, [401])
    taken_off(rig)
    if before in ("SIT", "STAND_UP"):
        api.add_beat(rig, "SIT", target=add_chair("Chair", (0, -2, 0), 0.45))
    if before in ("STAND_UP", "FALL"):
        api.add_beat(rig, before)
    if "Go" in before:
        takes.go(rig, 0, -3, **({"stop": True} if "stops" in before else {"length": 50}))
    api.add_beat(rig, "BLOCKING", action=poses)
    assert not api.solve_take(rig).notes
    assert judge.farthest(judge.joints(rig, names, [401]), wanted) < MM
    assert judge.peak_acceleration(judge.joints(rig, names, range(120, 442))) < 85


@pytest.mark.parametrize("kind", ["BLOCKING", "KEYS"])
@pytest.mark.parametrize("before", ["GO", "WAIT", "SIT"])
def test_poses_that_begin_seated_are_walked_to_and_sat_into(before, kind):
    rig, names = female()
    chair = add_chair("Chair", (0, -2.5, 0), 0.45, np.pi)
    poses = seated_poses(rig, chair, (281, 321))
    wanted = judge.joints(rig, names, [281])
    taken_off(rig)
    api.add_beat(rig, before, target={"GO": stage.empty("Goal", (1.5, -1, 0)), "SIT": chair}.get(before))
    api.add_beat(rig, kind, action=poses, frame_start=281)
    api.solve_take(rig)
    assert judge.farthest(judge.joints(rig, names, [281]), wanted) < MM
    judge.assert_planted(judge.record(rig, names, range(1, 322)))
    assert judge.peak_acceleration(judge.joints(rig, names, range(1, 322))) < 85
    assert not [each for each in api.check_motion(rig, 1, 321) if each.kind == "COLLISION"]


@pytest.mark.parametrize(
    ("way", "turn", "last"), [(2.1, np.pi, 76), (3, np.pi, 106), (3, np.pi / 2, 91), (4, 2.4, 121)]
)
def test_a_turn_at_the_end_of_a_walk_is_no_lunge(way, turn, last):
    rig, names = female()
    blocked.stands(rig, {1: (0, 0, 0), last: (0, -way, turn)})
    met(rig, [1, last])
    judge.assert_planted(judge.record(rig, names, range(1, last + 1)))
    joints = judge.joints(rig, names, range(1, last + 1))
    assert np.linalg.norm(joints[:, 2] - joints[:, 7], axis=1).max() < 0.9
    assert joints[:, 0, 2].min() > joints[0, 0, 2] - 0.11


def test_it_is_half_way_out_of_its_seat_before_a_foot_leaves_the_ground():
    rig, names = female()
    poses = seated_poses(rig, add_chair("Chair", (0, -2.5, 0), 0.45, np.pi), (1,))
    taken_off(rig)
    blocked.copy_pose(rig, poses, blocked.standing(rig), 1, 91, (2, -1), np.pi / 2)
    met(rig, [1, 91])
    soles = np.array([sole[..., 2].min(axis=1) for sole in judge.record(rig, names, range(1, 92)).soles])
    hips = judge.joints(rig, names[:1], range(1, 92))[:, 0, 2]
    assert hips[(soles.max(axis=0) > 0.01).argmax()] > (hips[0] + hips[-1]) / 2


def test_a_crouch_that_is_repeated_along_a_way_creeps_and_does_not_hop(rig):
    crouch = LEAP[3]
    key_poses(rig, tuple(crouch._replace(frame=1 + 35 * at, place=(0.8 * at, 0)) for at in range(3)), "Sneak")
    met(rig, [1, 36, 71])
    judge.assert_planted(judge.record(rig, stage.PLAIN_NAMES, range(1, 72)))


@pytest.mark.parametrize(
    ("heights", "words"),
    [
        ({1: 0.05, 61: 0.05, 121: 0.05, 181: 0.05}, r"frames 1, 61, 121, 181, the \w+ foot is 5\d mm over the floor"),
        ({61: 0.5, 121: 0.5}, "Nothing bears the body in the poses on frames 61, 121"),
        ({61: 3}, "No jump reaches the pose on frame 61"),
    ],
)
def test_a_pose_that_floats_is_named(heights, words):
    rig, _ = female()
    poses = blocked.stands(rig, {1: (0, 0, 0), 61: (0, -0.5, 0), 121: (0, -0.5, 0), 181: (0, -1, 0)})
    for frame, height in heights.items():
        raise_pose(rig, poses, frame, height)
    assert any(re.search(words, note) for note in met(rig, [1, 61, 121, 181])[1])


@pytest.mark.parametrize(("place", "words"), [((0, 0, 3.1), "turned by 178°"), ((3, 0, 0), "3.00 m apart")])
def test_the_least_time_that_is_named_gives_motion_within_the_limits(place, words):
    rig, names = female()
    poses = blocked.stands(rig, {1: (0, 0, 0), 6: place})
    with pytest.raises(api.FootworkError, match=words) as refusal:
        blocked.solved(rig)
    last = 1 + int(re.search(r"leave (\d+) frames", str(refusal.value))[1])
    for curve in actions.curves_of(poses):
        curve.keyframe_points[1].co.x = last
        curve.update()
    api.solve_take(rig)
    assert judge.peak_acceleration(judge.joints(rig, names, range(1, last + 1))) < 100


def test_in_a_hold_a_hand_that_hangs_sways_along_and_one_that_is_laid_on_something_stays(rig):
    stand = LEAP[0]._replace(angles=LEAP[0].angles | {"forearm.L": (-90, 0, 0)})
    key_poses(rig, (stand, stand._replace(frame=121)), "Hold")
    met(rig, [1, 121])
    laid, hanging = np.ptp(judge.joints(rig, ["hand.L", "hand.R"], range(1, 122)), axis=0).max(axis=1)
    assert laid < MM < 4 * MM < hanging


@pytest.mark.parametrize("is_followed", [False, True])
def test_keys_of_the_face_and_the_head_play_past_the_last_pose(is_followed):
    rig, _ = loops.character("Rigify")
    blocked.stands(rig, {31: (0, 0, 0), 91: (0, -1.5, 0)})
    jaw = {5: (1, 0, 0, 0), 15: (0.99, 0.1, 0, 0), 80: (0.99, 0.14, 0, 0), 140: (1, 0, 0, 0)}
    rigs.key_pose(rig, "jaw_master", "rotation_quaternion", jaw)
    rigs.key_pose(rig, "head", "rotation_quaternion", {115: (0.95, 0, 0.3, 0)})
    frames = range(1, 160, 7)
    keyed = [judge.channel(rig, "jaw_master", "rotation_quaternion", frame) for frame in frames]
    met(rig, [31, 91, 115])
    if is_followed:
        api.add_beat(rig, "WAIT", seconds=2)
        api.solve_take(rig)
    assert np.allclose([judge.channel(rig, "jaw_master", "rotation_quaternion", at) for at in frames], keyed, atol=1e-3)
    assert not api.stale_reasons(rig)


@pytest.mark.parametrize("last", [100, 160])
def test_it_turns_to_sit_with_its_feet_out_of_the_chair(last):
    rig, _ = female()
    poses = seated_poses(rig, add_chair("Chair", (0.6, -2.6, 0), 0.45, np.pi), (last,))
    taken_off(rig)
    blocked.copy_pose(rig, poses, blocked.standing(rig), 1, 1)
    assert not met(rig, [1, last])[1]
