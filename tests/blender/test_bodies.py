"""The right body is found in skeletons that are built in other ways."""

import bpy
import numpy as np
import pytest
from footwork import api
from footwork.scene.rig.recordings import Source
from footwork.solvers.arrays import angle_between
from footwork.solvers.retarget.neutral import neutral_turns
from footwork.solvers.retarget.recording import find_roles, in_world
from support import judge, rigs, stage

footwork = bpy.ops.footwork
PARTS = ("thigh", "shin", "foot", "upper_arm", "hand")


def opened(file):
    path = str(stage.shared(f"data/{file}"))
    if file.endswith(".blend"):
        bpy.ops.wm.open_mainfile(filepath=path)
        bpy.context.scene.render.fps = 30
    elif file.endswith(".bvh"):
        bpy.ops.import_anim.bvh(filepath=path, global_scale=0.01)
    else:
        (bpy.ops.import_scene.fbx if file.endswith(".fbx") else bpy.ops.import_scene.gltf)(filepath=path)
    return stage.activate(next(obj for obj in bpy.context.scene.objects if obj.type == "ARMATURE"))


def limbs(rig):
    return [getattr(rig.footwork.bones, f"{side}_{part}") for side in ("left", "right") for part in PARTS]


@pytest.mark.slow
@pytest.mark.parametrize("named", [True, False])
def test_the_pelvis_of_a_3ds_max_biped_goes_with_its_hips(named):
    rig = opened("rigs/rocketbox-biped.fbx")
    names = dict(zip(*[rig.data.bones.keys()] * 2, strict=True)) if named else rigs.number_bones(rig)
    footwork.setup_character()
    assert rig.footwork.bones.pelvis == names["Bip01 Pelvis"]
    rig.footwork.style.crouch = 1
    frames = stage.walk(2)
    pelvis, *thighs = (names[f"Bip01 {part}"] for part in ("Pelvis", "L Thigh", "R Thigh"))
    joints = judge.joints(rig, [pelvis, *thighs], frames)
    assert joints[:, 0, 2].min() < 0.8 and judge.farthest(joints[:, 0], joints[:, 1:].mean(axis=1)) < 0.002
    judge.assert_planted(judge.record(rig, limbs(rig), frames))


@pytest.mark.slow
def test_a_3ds_max_biped_bends_over_on_pinned_feet():
    rig = opened("rigs/rocketbox-biped.fbx")
    feet = ["Bip01 L Foot", "Bip01 R Foot"]
    for foot in feet:
        api.add_pin(rig, foot)
    before = judge.now(rig, feet)
    footwork.drag(bone="Bip01 Head", offset=(0, -0.4, -0.4))
    assert judge.farthest(judge.now(rig, feet), before) < 0.002
    pelvis, *thighs = judge.now(rig, ["Bip01 Pelvis", "Bip01 L Thigh", "Bip01 R Thigh"])
    assert judge.farthest(pelvis, np.mean(thighs, axis=0)) < 0.01


@pytest.mark.slow
@pytest.mark.parametrize("named", [True, False])
def test_split_limbs_bend_at_the_hip_and_five_toes_bend_together(named):
    rig = opened("rigs/makehuman-default.blend")
    names = dict(zip(*[rig.data.bones.keys()] * 2, strict=True)) if named else rigs.number_bones(rig)
    frames = stage.walk(2)
    bones = ("upperleg01", "lowerleg01", "foot", "upperarm01", "wrist")
    assert limbs(rig) == [names[f"{bone}.{side}"] for side in "LR" for bone in bones]
    assert rig.footwork.bones.head == names["head"]
    assert {names[f"toe{number}-1.L"] for number in range(1, 6)} <= judge.keyed_bones(rig.footwork.bake)
    judge.assert_planted(judge.record(rig, limbs(rig), frames))


@pytest.mark.slow
@pytest.mark.parametrize("file", ["locomotion-accad/Male1_B10_WalkTurnLeft45.bvh", "*/jesse_dance.bvh"])
def test_a_capture_whose_zero_pose_is_no_pose_stands_as_the_retargeter_has_it(file, scene, reopen):
    rig = opened(str(next(stage.shared("data/mocap").glob(file)).relative_to(stage.shared("data"))))
    recording = Source(rig, scene).read(rig, scene, rig.animation_data.action)
    roles = find_roles(recording)
    stance = api.setup_character(rig).stance
    assert stance.roles == roles
    for bone, turn in neutral_turns(in_world(recording, roles), roles).items():
        assert np.degrees(angle_between(turn[2], stance.turns[bone][2])) < 8, stance.rig.names[bone]
    rig.animation_data_clear()
    rig = reopen()
    frames = stage.walk(3)
    names = [rig.footwork.bones.pelvis, rig.footwork.bones.head, "LeftArm", "RightArm", "LeftFoot", "LeftToeBase"]
    hips, head, left, right, ankle, toe = judge.joints(rig, names, frames[len(frames) // 2 :: 200])[0]
    assert np.degrees(angle_between(head - hips, np.array([0, 0, 1]))) < 12
    assert left[1] - right[1] > 0.1 and toe[0] > ankle[0]
    assert not api.check_motion(rig, frames[0], frames[-1])


@pytest.mark.parametrize("named", [True, False])
@pytest.mark.parametrize(
    ("file", "thigh", "reason"),
    [
        ("creatures/fox-dog.glb", "Back_Leg_Upper_L", "it stands on four legs"),
        ("creatures/fox-animations.glb", "Back_Leg_Upper_L", "it stands on four legs"),
        ("creatures/horse-animations.glb", "back_leg_upper_l", "it stands on four legs"),
        ("rigs/Fox.glb", "b_LeftLeg01_015", "it stands on four legs"),
        ("creatures/kaiju-t-rex.glb", "Back_Leg_Upper_L", "it carries its trunk level"),
        ("creatures/bird-animations.glb", "UpperLeg_L", "it carries its trunk level"),
        ("creatures/spider-animations.glb", "", "it stands on 8 legs"),
    ],
)
def test_a_tool_for_bipeds_refuses_an_animal_for_what_it_is(file, thigh, reason, named):
    rig = opened(file)
    thigh = thigh if named else rigs.number_bones(rig).get(thigh, "")
    with judge.refused(reason + (f'.*"{thigh}"' if thigh else "")):
        footwork.add_push()
