"""However a rig was built, named or placed, it gets the motion of the clean one."""

import bpy
import numpy as np
import pytest
from mathutils import Matrix
from support import judge, oddities, rigs, stage
from support.stage import PLAIN_NAMES
from support.tools import Task

JOINTS = [*PLAIN_NAMES, "head", "toe.L", "forearm.R"]


@pytest.fixture(scope="module")
def clean(registered):
    stage.fresh_scene()
    rig = rigs.unknown_mannequin()
    frames = stage.walk(3)[::6]
    return judge.joints(rig, JOINTS, frames), judge.skin(rig, 50)


@pytest.fixture
def rig(clean, scene):
    return rigs.unknown_mannequin()


def assert_as_clean(rig, clean, names=JOINTS, unit=1.0):
    frames = stage.walk(3 / unit)[::6]
    assert judge.farthest(judge.joints(rig, names, frames) * unit, clean[0]) < 0.001
    assert judge.farthest(judge.skin(rig, 50) * unit, clean[1]) < 0.001


@pytest.mark.parametrize("travel", ["ROOT", "OBJECT"])
def test_scale_of_a_hundredth_and_a_quarter_turn(rig, clean, travel):
    rigs.unapply(rig, Matrix.Rotation(np.pi / 2, 4, "X") @ Matrix.Scale(0.01, 4))
    rig.footwork.travel = travel
    assert_as_clean(rig, clean)


@pytest.mark.parametrize("travel", ["ROOT", "OBJECT"])
def test_placed_anywhere_under_a_parent(rig, clean, scene, travel):
    rig.parent = bpy.data.objects.new("Group", None)
    scene.collection.objects.link(rig.parent)
    rig.parent.location, rig.parent.rotation_euler.z, rig.parent.scale = (3, 4, 1), 2.0, (2, 2, 2)
    rig.location, rig.rotation_euler.z, rig.scale, rig.footwork.travel = (1, 0, 0), -0.7, (0.5, 0.5, 0.5), travel
    assert_as_clean(rig, clean)


def test_a_scene_in_centimetres(clean, scene):
    scene.unit_settings.scale_length = 0.01
    assert_as_clean(rigs.unknown_mannequin(), clean, unit=0.01)


@pytest.mark.parametrize(
    "new_name",
    [
        lambda name: "mixamorig:" + rigs.mixamo_name(name),
        lambda name: "mixamorig12:" + rigs.mixamo_name(name),
        rigs.mixamo_name,
        lambda name: rigs.mixamo_name(name).lower(),
        lambda name: f'Jo\'s "{name}" \\ 骨]',
    ],
    ids=["mixamorig", "mixamorig12", "bare", "lower", "quotes"],
)
def test_names(rig, clean, new_name):
    renamed = rigs.rename(rig, new_name)
    assert_as_clean(rig, clean, [renamed[name] for name in JOINTS])


@pytest.mark.parametrize("degrees", [45, 82])
def test_a_rest_pose_with_the_arms_lowered(rig, clean, degrees):
    oddities.arms_lowered(Task(rig), degrees)
    joints = judge.joints(rig, JOINTS, stage.walk(3)[::6])
    a, b = (each[:, -1] - each[:, JOINTS.index("upper_arm.R")] for each in (joints, clean[0]))
    assert np.degrees(judge.farthest(a, b) / np.linalg.norm(a[0])) < 2


def test_rolls_stray_tails_and_twist_bones(rig, clean):
    oddities.rolled(Task(rig))
    assert_as_clean(rig, clean)


@pytest.mark.parametrize("behind", [0, 0.005])
def test_straight_legs_bend_toward_the_toes(rig, behind):
    oddities.straight_legs(Task(rig), behind)
    hip, knee, ankle = judge.joints(rig, PLAIN_NAMES[:3], stage.walk(2.5, gait="JUMP", speed=1.3)).transpose(1, 0, 2)
    assert hip[:, 2].min() < hip[0, 2] - 0.2
    assert (np.cross(knee - hip, ankle - knee)[:, 1] > 0).all()
    assert np.abs(np.diff(knee[:, 1])).max() < 0.01


def test_mixed_rotation_modes_and_an_older_action(rig, clean, scene):
    modes = dict(zip(rig.pose.bones.keys(), ["QUATERNION", "XYZ", "ZXY", "AXIS_ANGLE"] * 20, strict=False))
    modes["spine_01"] = "ZXY"
    for name, mode in modes.items():
        rig.pose.bones[name].rotation_mode = mode
    rigs.key_pose(rig, "spine_01", "rotation_euler", {-60: (0, 0, 0), -30: (0.4, 0.3, 0.2), -10: (0, 0, 0)})
    earlier = [-70, -45, -30, -12]
    before = [judge.channel(rig, "spine_01", "rotation_euler", frame) for frame in earlier]
    scene.frame_set(1)
    assert_as_clean(rig, clean)
    assert {bone.name: bone.rotation_mode for bone in rig.pose.bones} == modes
    assert np.allclose([judge.channel(rig, "spine_01", "rotation_euler", frame) for frame in earlier], before)


@pytest.mark.parametrize("travel", ["ROOT", "OBJECT"])
@pytest.mark.parametrize("mode", ["QUATERNION", "XYZ", "ZXY", "AXIS_ANGLE"])
def test_two_full_circles_have_no_flip_between_frames(rig, mode, travel):
    for owner in (rig, *rig.pose.bones):
        owner.rotation_mode = mode
    angles, rig.footwork.travel = np.linspace(0, 4 * np.pi, 50), travel
    curve = stage.poly_curve(0.8 * np.column_stack([np.cos(angles), np.sin(angles)]))
    bpy.ops.footwork.footprints_from_curve(curve=curve.name)
    frames = stage.bake()
    joints = judge.joints(rig, JOINTS, np.arange(frames[0], frames[-1], 0.25))
    assert judge.farthest(joints[1:], joints[:-1]) < 0.04
