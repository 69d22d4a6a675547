"""Check Motion sees a body that passes through itself, spins or is torn, and none of that in good motion."""

import bpy
import numpy as np
import pytest
from footwork import api
from footwork.scene.keys.actions import curves_of
from footwork.solvers import body_review
from footwork.solvers.rotations import from_vectors
from hypothesis import given
from hypothesis import strategies as st
from mathutils import Matrix, Quaternion, Vector
from support import attire, clips, rigs, stage


def found(rig, last, *kinds):
    return [fault for fault in api.check_motion(rig, 1, last) if fault.kind in (kinds or ("SELF", "SPIN", "TEAR"))]


def aim(rig, bone, child, point):
    """Keys the bone at rest on frame 1, and on frame 10 so that its child lies toward this point in the world."""
    posed = rig.pose.bones[bone]
    posed.keyframe_insert("rotation_quaternion", frame=1)
    bpy.context.view_layer.update()
    wanted = rig.matrix_world.inverted() @ Vector(point) - posed.head
    turn = (rig.pose.bones[child].head - posed.head).rotation_difference(wanted).to_matrix().to_4x4()
    posed.matrix = Matrix.Translation(posed.head) @ turn @ Matrix.Translation(-posed.head) @ posed.matrix
    posed.keyframe_insert("rotation_quaternion", frame=10)


def still(name):
    rig = stage.load_character(name)[0]
    rig.animation_data_clear()
    for bone in rig.pose.bones:
        bone.matrix_basis.identity()
    api.setup_character(rig)
    return rig, rig.footwork.bones, lambda bone: rig.matrix_world @ rig.data.bones[bone].head_local


@pytest.mark.parametrize("name", ["mannequin", "human-female", "Rogue", "kenney"])
def test_an_arm_through_the_trunk(name):
    rig, bones, at = still(name)
    aim(rig, bones.left_upper_arm, bones.left_hand, at(bones.right_thigh))
    (fault,) = found(rig, 12)
    limb, other = fault.subject.split(" through ")
    assert fault.kind == "SELF" and 3 < fault.first < 10 and fault.last == 12
    assert limb in (bones.left_upper_arm, bones.left_forearm, bones.left_hand)
    assert bones.chest in (other, *(bone.name for bone in rig.data.bones[other].children_recursive))


@pytest.mark.parametrize("name", ["mannequin", "Rogue"])
def test_a_leg_through_the_other_is_one_fault(name):
    rig, bones, at = still(name)
    aim(rig, bones.left_thigh, bones.left_foot, (at(bones.right_shin) + at(bones.right_foot)) / 2)
    (fault,) = found(rig, 12)
    assert fault.kind == "SELF" and bones.right_shin in fault.subject


def test_a_hand_in_a_gown_is_in_no_body(rig):
    attire.Tailor(rig, api.setup_character(rig)).add("gown", is_joined=True)
    aim(rig, "upper_arm.L", "hand.L", (0.27, 0, 0.8))
    assert not found(rig, 12)


@pytest.mark.slow
def test_a_hem_that_drags_is_no_slide(rig):
    attire.Tailor(rig, api.setup_character(rig)).add("gown")
    assert not found(rig, stage.walk(2)[-1], "SLIDE")


@pytest.mark.parametrize("gap", [1, 8])
@pytest.mark.parametrize("bone", ["forearm.L", "upper_arm.R", "head", "index_01.L"])
@pytest.mark.parametrize("mode", ["QUATERNION", "XYZ", "AXIS_ANGLE"])
def test_a_full_turn_between_keys(rig, mode, bone, gap):
    rig.pose.bones[bone].rotation_mode = mode
    path, before, after = {
        "QUATERNION": ("rotation_quaternion", Quaternion((0, 1, 0), 0.1), -Quaternion((0, 1, 0), 0.4)),
        "XYZ": ("rotation_euler", (0, 0.1, 0), (0, 0.12 + 2 * np.pi, 0)),
        "AXIS_ANGLE": ("rotation_axis_angle", (0.1, 0, 1, 0), (0.12 - 2 * np.pi, 0, 1, 0)),
    }[mode]
    action = rigs.key_pose(rig, bone, path, {1: before, 10: before, 10 + gap: after, 25: after})
    (fault,) = found(rig, 25, "SPIN", "POP")
    assert (fault.kind, fault.subject) == ("SPIN", bone) and 10 <= fault.worst <= 10 + gap
    for key in (key for curve in curves_of(action) for key in curve.keyframe_points):
        key.interpolation = "CONSTANT"
    assert not found(rig, 25)


def test_a_full_turn_of_the_object_between_two_frames_is_a_spin_and_a_pirouette_is_none(rig):
    stage.key(rig, "rotation_euler", {1: (0, 0, 0), 15: (0, 0, 2 * np.pi), 20: (0, 0, 2 * np.pi), 21: (0, 0, 0)})
    assert [(fault.subject, fault.worst) for fault in found(rig, 22)] == [(rig.name, 21)]


@pytest.mark.parametrize("bone", ["shin.L", "upper_arm.L", "hand.R"])
def test_a_slow_twist_about_a_limb_is_a_spin(rig, bone):
    rig.pose.bones[bone].rotation_mode = "XYZ"
    rigs.key_pose(rig, bone, "rotation_euler", {1: (0, 0, 0), 81: (0, 2 * np.pi, 0)})
    (fault,) = found(rig, 81, "SPIN")
    assert fault.subject == bone and fault.first < 44 and fault.last > 38


def test_a_trunk_that_is_left_behind_is_torn_and_a_stretch_is_not(rig):
    with rigs.editing(rig) as bones:
        bones["spine_01"].use_connect = False
    rigs.key_pose(rig, "spine_01", "location", {5: (0, 0, 0), 10: (0, 0, 0.6)})
    rigs.key_pose(rig, "thigh.L", "scale", {1: (1, 1.35, 1)})
    rigs.key_pose(rig, "head", "scale", {1: (0, 0, 0)})
    (fault,) = found(rig, 12)
    assert (fault.kind, fault.subject, fault.last) == ("TEAR", "spine_01", 12)
    assert fault.amount == pytest.approx(0.6, abs=0.001)


@pytest.mark.slow
@pytest.mark.parametrize("gait", ["WALK", "RUN"])
@pytest.mark.parametrize("name", ["mannequin", "Rogue", "kenney", "CesiumMan"])
def test_generated_steps_have_none(name, gait):
    rig = stage.load_character(name)[0]
    assert not found(rig, stage.walk(5 * api.setup_character(rig).size, gait=gait)[-1])


@pytest.mark.slow
@pytest.mark.parametrize("file", clips.FEW)
def test_clean_captures_have_none(file):
    bpy.ops.import_anim.bvh(filepath=str(clips.capture(file)), global_scale=0.01)
    assert not found(bpy.context.object, 120)


@pytest.mark.slow
def test_a_control_rig_has_none(rigify):
    assert not found(rigify, stage.walk(2)[-1])


@given(st.tuples(*[st.floats(0.1, 1)] * 3), st.integers(4, 20), st.floats(0, 2.2))
def test_a_swing_there_and_back_is_no_spin_and_a_full_turn_is_one(axis, frames, swing):
    axis = np.array(axis) / np.linalg.norm(axis)
    shares = np.clip(np.arange(-5, frames + 6) / frames, 0, 1)
    assert not body_review.spins("joint", from_vectors(np.outer(swing * np.sin(np.pi * shares), axis)), 30)
    (fault,) = body_review.spins("joint", from_vectors(np.outer(2 * np.pi * shares, axis)), 30)
    assert 5 <= fault.worst <= 5 + frames
