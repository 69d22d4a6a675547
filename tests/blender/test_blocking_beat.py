"""The Blocking beat: key poses are met on their frames, and the steps between them are worked out."""

import re

import bpy
import numpy as np
import pytest
from footwork import api
from footwork.demo.sets import add_chair, add_mug, add_obstacle
from footwork.scene.keys import actions
from footwork.scene.lookup import prints_in
from mathutils import Euler, Vector
from support import blocked, judge, loops, rigs, stage, takes
from support.blocked import MM, female, met, move_key

slow = pytest.mark.slow


@pytest.mark.parametrize("name", ["human-female", pytest.param("Rigify", marks=slow)])
def test_it_walks_round_a_table(name):
    rig, record = loops.character(name)
    table = add_obstacle("Table", (0, -1.5, 0), (1.2, 0.7, 0.75))
    poses = blocked.stands(rig, {1: (0, 0, 0), 106: (0, -3, np.pi / 2)})
    before = judge.keys(poses)
    beat, notes = met(rig, [1, 106])
    assert not notes
    assert (beat.frame_start, beat.frame_end) == (1, 106)
    assert judge.same_keys(judge.keys(poses), before)
    recorded = record(range(1, 107))
    assert judge.assert_planted(recorded)["contacts"] >= 7
    assert judge.measure().peak_acceleration(recorded) < 85
    body = judge.body(rig, rigs.RIGIFY_NAMES if name == "Rigify" else stage.RIGS[name][1].split())
    assert not judge.measure().collisions(body, range(1, 107, 3), [table])
    assert api.solve_take(rig).count == 0


@slow
@pytest.mark.parametrize("kind", blocked.TUNED_ON)
def test_captures_are_met_and_come_nearer_than_bezier_curves(kind):
    rig, names = female()
    for name in blocked.TUNED_ON[kind]:
        found = blocked.compared(rig, names, *blocked.retargeted(rig, name), 30)
        assert found.key_miss < MM
        assert found.off < found.bezier_off, name
        assert found.feet["sink_mm"] <= 5
        assert found.feet["slide_mm"] <= 5 or any("slides" in note for note in found.notes), name


@slow
def test_a_pose_in_mid_stride_is_passed_at_speed():
    rig, names = female()
    found = blocked.compared(rig, names, *blocked.retargeted(rig, blocked.TUNED_ON["walks"][1]), 30)
    assert found.off < 0.5 * found.bezier_off
    assert found.peak < 1.3
    assert found.key_miss < MM
    assert found.feet["slide_mm"] <= 5


@slow
@pytest.mark.parametrize("key_style", ["DENSE", "POSES"])
def test_poses_on_controls_that_footwork_does_not_use_are_met(key_style):
    rig, record = loops.character("Rigify")
    rig.footwork.key_style = key_style
    for frame, ahead, much in ((1, 0, 0), (60, 1.5, 1), (120, 3, 0.4)):
        moves = {"torso": (0, 0, -0.05), "foot_ik.L": (0, -0.1 * much, 0), "foot_ik.R": (0, 0.1 * much, 0)}
        moves |= {"hand_ik.L": (-0.35, -0.1 - 0.2 * much, 0.3 * much - 0.3), "hand_ik.R": (0.38, 0, -0.35)}
        for name, move in moves.items():
            bone = rig.pose.bones[name]
            matrix = bone.bone.matrix_local.copy()
            matrix.translation += Vector(move) + Vector((0, -ahead, 0))
            bone.matrix = matrix
            bone.keyframe_insert("location", frame=frame)
        for name, angles in {"chest": (0.25, 0, 0.3), "hips": (0, 0.1, -0.1), "foot_heel_ik.R": (0.4, 0, 0)}.items():
            bone, turn = rig.pose.bones[name], Euler(np.multiply(angles, much))
            bone.rotation_euler, bone.rotation_quaternion = turn, turn.to_quaternion()
            bone.keyframe_insert(
                "rotation_euler" if len(bone.rotation_mode) == 3 else "rotation_quaternion", frame=frame
            )
    met(rig, [1, 60, 120])
    judge.assert_planted(record(range(1, 121)))
    assert not judge.joints(rig, ["root"], range(1, 121, 7)).any()


def test_a_hold_keeps_its_feet_and_stays_alive():
    rig, names = female()
    blocked.stands(rig, {1: (0, 0, 0), 121: (0, 0, 0)})
    met(rig, [1, 121])
    head, foot = judge.joints(rig, ["head", names[2]], range(1, 122)).swapaxes(0, 1)
    assert np.ptp(foot, axis=0).max() < MM
    assert 0.004 < np.ptp(head, axis=0).max() < 0.1


@pytest.mark.parametrize(("moved", "steps"), [(0.012, False), (0.06, True)])
def test_a_foot_within_2_cm_stays_planted_and_one_beyond_steps(moved, steps):
    rig, names = female()
    blocked.stands(rig, {1: (0, 0, 0), 41: (moved, 0, 0)})
    notes = met(rig, [1, 41])[1]
    feet = judge.measure().feet(judge.record(rig, names, range(1, 42)))
    assert feet["contacts"] == (4 if steps else 2)
    assert [bool(re.search("slides 12 mm into the pose on frame 41", note)) for note in notes] == [True] * (not steps)


@slow
def test_a_pose_in_the_floor_wins_and_is_named():
    rig, _ = female()
    poses = blocked.stands(rig, {1: (0, 0, 0), 60: (0, -1.5, 0), 120: (0, -3, 0)})
    down = rig.pose.bones["root"].bone.matrix_local.to_3x3().inverted() @ Vector((0, 0, -0.03))
    move_key(poses, "root", 60, location=down)
    (note,) = met(rig, [1, 60, 120])[1]
    assert re.search("pose on frame 60.* 30 mm in the floor", note)


def test_a_pose_in_the_air_lies_on_a_parabola():
    rig, names = female()
    poses = blocked.stands(rig, {1: (0, 0, 0), 31: (0, -0.6, 0), 61: (0, -1.2, 0)})
    up = rig.pose.bones["root"].bone.matrix_local.to_3x3().inverted() @ Vector((0, 0, 0.35))
    move_key(poses, "root", 31, location=up)
    met(rig, [1, 31, 61])
    recorded = judge.record(rig, names, range(1, 62))
    judge.assert_planted(recorded, walking=False)
    flown = np.flatnonzero(np.min([sole[..., 2].min(axis=1) for sole in recorded.soles], axis=0) > 0.02)
    assert 10 <= len(flown) == np.ptp(flown) + 1
    hips = judge.joints(rig, ["pelvis"], (flown + 1).tolist())[:, 0, 2]
    assert -2 * np.polyfit(flown / 30, hips, 2)[0] == pytest.approx(9.81, rel=0.2)


@slow
def test_it_goes_to_a_seat_stays_on_it_and_gets_up():
    rig, names = female()
    chair = add_chair("Chair", (0, -2.5, 0), 0.45, np.pi / 2)
    sit = api.add_beat(rig, "SIT", target=chair)
    api.solve_take(rig)
    seated, end = sit.result.copy(), sit.frame_end
    api.remove_beat(rig, 0)
    poses = blocked.stands(rig, {1: (0, 0, 0), 290: (2, -4, 0)})
    for frame in (130, 180):
        blocked.copy_pose(rig, poses, seated, end, frame)
    assert not met(rig, [1, 130, 180, 290])[1]
    judge.assert_planted(judge.record(rig, names, range(1, 291)))
    hips = judge.joints(rig, ["pelvis"], range(1, 291))[:, 0]
    assert np.ptp(hips[129:180], axis=0).max() < MM
    assert min(hips[:95, 2].min(), hips[215:, 2].min()) > 0.8  # it does not walk half seated


@slow
@pytest.mark.parametrize("between", ["a log", "a pit"])
def test_it_gets_over(between):
    rig, names = female()
    ground = [stage.slab("Near", (0, 0, 0), (9, 3, 1)), stage.slab("Far", (0, -4.2, 0), (9, 3, 1))]
    if between == "a log":
        ground += [stage.slab("Middle", (0, -2.1, 0), (9, 1.2, 1)), add_obstacle("Log", (0, -2, 0), (9, 0.2, 0.25))]
    blocked.stands(rig, {1: (0, 0, 0), 130: (0, -4.5, 0)})
    assert not met(rig, [1, 130])[1]
    judge.assert_planted(judge.record(rig, names, range(1, 131)), ground, walking=False)


def test_too_little_time_is_refused_with_the_least_that_does():
    rig, names = female()
    poses = blocked.stands(rig, {1: (0, 0, 0), 21: (0, -6, 0)})
    with pytest.raises(api.FootworkError, match=r"frames 1 and 21 are 6\.00 m apart") as refusal:
        blocked.solved(rig)
    frames = int(re.search(r"leave (\d+) frames", str(refusal.value))[1])
    for curve in actions.curves_of(poses):
        curve.keyframe_points[1].co.x = 1 + frames
        curve.update()
    api.solve_take(rig)
    judge.assert_planted(judge.record(rig, names, range(1, frames + 2)), walking=False)


@slow
def test_fingers_play_as_keyed_and_a_key_of_the_head_alone_is_no_pose_of_the_legs():
    rig, names = female()
    poses = blocked.stands(rig, {1: (0, 0, 0), 91: (0, -2.5, 0)})
    for name, frame in (("index_02_l", 20), ("index_02_l", 33), ("head", 50)):
        rig.pose.bones[name].rotation_quaternion = Euler((frame / 60, 0, 0)).to_quaternion()
        rig.pose.bones[name].keyframe_insert("rotation_quaternion", frame=frame)
    finger = [judge.channel(rig, "index_02_l", "rotation_quaternion", frame) for frame in range(1, 92)]
    head = judge.channel(rig, "head", "rotation_quaternion", 50)
    met(rig, [1, 91], action=poses)
    found = [judge.channel(rig, "index_02_l", "rotation_quaternion", frame) for frame in range(1, 92)]
    assert np.allclose(found, finger, atol=1e-3)
    assert np.allclose(judge.channel(rig, "head", "rotation_quaternion", 50), head, atol=1e-3)
    assert judge.assert_planted(judge.record(rig, names, range(1, 92)))["contacts"] <= 8


@slow
def test_marks_overrule_what_is_found():
    rig, names = female()
    blocked.stands(rig, {1: (0, 0, 0), 41: (0.1, 0, 0)})
    blocked.solved(rig)
    stage.activate(rig)
    bpy.context.scene.frame_set(20)
    bpy.ops.footwork.mark_contact(limb="LEFT_FOOT", state="PLANTED")
    assert rig.footwork.beats[0].is_stale
    assert "left foot slides" in api.solve_take(rig).notes[0]
    assert judge.measure().feet(judge.record(rig, names, range(1, 42)))["contacts"] == 3
    bpy.ops.footwork.remove_contact(index=0)
    assert not api.solve_take(rig).notes


@slow
def test_its_steps_become_prints_that_can_be_moved():
    rig, names = female()
    blocked.stands(rig, {1: (0, 0, 0), 121: (0, -4, 0)})
    beat, _ = met(rig, [1, 121])
    before = judge.joints(rig, names, range(1, 122))
    stage.activate(rig)
    bpy.ops.footwork.edit_steps()
    api.solve_take(rig)
    assert judge.farthest(judge.joints(rig, names, range(1, 122)), before) < MM
    moved = sorted(prints_in(beat.footprints), key=lambda obj: obj.footwork.footprint.land)[4]
    moved.location.x += 0.15 * np.sign(moved.location.x)
    api.solve_take(rig)
    after = judge.joints(rig, names, range(1, 122))
    assert judge.farthest(after[:, [2, 7]], before[:, [2, 7]]) == pytest.approx(0.15, abs=0.02)
    assert judge.farthest(after[[0, -1]], before[[0, -1]]) < MM
    moved.location.x += 3
    with pytest.raises(api.FootworkError, match=r"step 5 is \d\.\d+ m from step 4"):
        api.solve_take(rig)
    bpy.ops.footwork.plan_steps()
    api.solve_take(rig)
    assert judge.farthest(judge.joints(rig, names, range(1, 122)), before) < MM


@slow
def test_a_changed_pose_changes_only_its_neighbourhood():
    rig, names = female()
    poses = blocked.twenty_seconds(rig)
    blocked.solved(rig)
    before = judge.joints(rig, names, range(1, 602))
    assert api.edit_poses(rig, 0) == poses
    move_key(poses, "root", 301, location=(0.1, 0, 0))
    api.solve_take(rig)
    changed = np.flatnonzero(np.abs(judge.joints(rig, names, range(1, 602)) - before).max(axis=(1, 2)) > MM)
    assert 300 in changed
    assert np.abs(changed - 300).max() < 100
    assert judge.peak_acceleration(before) < 60  # nor does it show where one stretch meets the next


@slow
def test_the_beats_round_it_join_it_and_what_is_held_goes_along():
    rig, names = female()
    poses = blocked.stands(rig, {241: (2, -3, 0), 301: (2, -4.5, 1)})
    wanted = judge.joints(rig, names, [241, 301])
    rig.animation_data_clear()
    for bone in rig.pose.bones:
        bone.matrix_basis.identity()
    add_obstacle("Table", (0, -1.5, 0), (0.8, 0.6, 0.85))
    mug = add_mug("Mug", (0, -1.3, 0.85))
    api.add_beat(rig, "PICK_UP", item=mug)
    api.add_beat(rig, "BLOCKING", action=poses)
    takes.go(rig, 5, -5)
    api.solve_take(rig)
    frames = takes.frames_of(rig)
    assert judge.farthest(judge.joints(rig, names, [241, 301]), wanted) < MM
    judge.assert_planted(judge.record(rig, names, frames))
    assert judge.peak_acceleration(judge.joints(rig, names, frames)) < 85
    hands = judge.joints(rig, names[4::5], [280])[0]
    assert np.linalg.norm(hands - mug.matrix_world.translation, axis=1).min() < 0.25


def test_what_is_no_blocking_gets_a_sentence():
    rig, _ = female()
    beat = api.add_beat(rig, "BLOCKING")
    with pytest.raises(api.FootworkError, match="has no poses of yours"):
        api.solve_take(rig)
    beat.action = api.edit_poses(rig, 0)
    rig.pose.bones["pelvis"].keyframe_insert("location", frame=1)
    with pytest.raises(api.FootworkError, match="only one pose"):
        api.solve_take(rig)
    api.edit_poses(rig, 0)
    for frame in range(2, 30):
        rig.pose.bones["pelvis"].keyframe_insert("location", frame=frame)
    with pytest.raises(api.FootworkError, match="nearly every frame"):
        api.solve_take(rig)
