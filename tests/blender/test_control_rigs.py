"""However a rig's controls are built, they are the ones that get keys, and the body moves as a bare skeleton does."""

from functools import cache

import bpy
import numpy as np
import pytest
from footwork import api
from footwork.scene.rig.rigging import read_rigging
from footwork.solvers.errors import FootworkError
from support import control_rigs, judge, rigs, stage, studio
from support.control_rigs import FEET, Limb, Plan
from support.stage import PLAIN_NAMES
from support.tools import TOOLS, Task

JOINTS = [*PLAIN_NAMES, "head", "toe.L", "toe.R"]
FK = [Limb(mode="FK"), Limb(mode="FK")]
PLANS = {
    "copied FK": Plan(skin="copied", trunk="plain", legs=FK, arms=FK),
    "Child Of": Plan(arms=[Limb(space="child of"), Limb(space="child of", pole="none")], legs=[Limb(end="child")] * 2),
    "Empties": Plan(legs=[Limb(space="empty", pole="empty")] * 2, arms=[Limb(space="empty on rig", pole="empty")] * 2),
    "reverse feet": Plan(skin="layered", trunk="hips", legs=[Limb(end="roll"), Limb(end="slider", pole="handle")]),
}


@cache
def bare_walk():
    stage.fresh_scene()
    rig = control_rigs.bare()
    frames = stage.walk(2)[::2]
    return frames, judge.joints(rig, FEET, frames)


def keyed_bones(rig):
    return {bone for action in judge.playing(rig) for bone in judge.keyed_bones(action)}


def miss_of(plan):
    """How far its feet are from the bare skeleton's in a walk."""
    frames, feet = bare_walk()
    stage.fresh_scene()
    built = control_rigs.build(plan)
    stage.walk(2)
    assert keyed_bones(built.rig) <= built.controls, plan
    return judge.farthest(judge.joints(built.rig, [built.names[name] for name in FEET], frames), feet)


@pytest.mark.parametrize("seed", [0, 1, 2, 1195, 5005])
def test_a_rig_of_random_parts_walks_as_the_bare_skeleton_does(seed):
    assert miss_of(control_rigs.random_plan(seed)) < 0.001


@pytest.mark.slow
@pytest.mark.parametrize("first", [1000, 1100])
def test_of_a_hundred_random_rigs_98_walk_and_the_others_are_refused(first):
    refused = []
    for seed in range(first, first + 100):
        try:
            assert miss_of(control_rigs.random_plan(seed)) < 0.001, seed
        except RuntimeError as error:
            assert "Bone." in str(error) and "Traceback" not in str(error), seed
            refused.append(seed)
    assert len(refused) <= 2, refused


@cache
def on_bare(tool):
    stage.fresh_scene()
    task = Task(control_rigs.bare())
    task.do(tool)
    return judge.joints(task.rig, JOINTS, range(1, 62, 4))


@pytest.mark.slow
@pytest.mark.parametrize("tool", TOOLS)
@pytest.mark.parametrize("kind", PLANS)
def test_every_tool_keys_the_controls(kind, tool):
    joints = on_bare(tool)
    stage.fresh_scene()
    built = control_rigs.build(PLANS[kind])
    Task(built.rig).do(tool)
    assert keyed_bones(built.rig) and keyed_bones(built.rig) <= built.controls
    apart = np.linalg.norm(judge.joints(built.rig, JOINTS, range(1, 62, 4)) - joints, axis=-1)
    # Physics finds another way for the least difference, and a forearm under IK does not twist.
    assert apart.max() < {"simulate": 0.08, "bake_pins": 0.03, "solve_pose": 0.03}.get(tool, 0.015)
    assert apart[:, [2, 7, 11, 12]].max() < (0.08 if tool == "simulate" else 0.002)


def test_the_centre_and_the_reverse_foot_are_keyed_as_an_animator_would():
    built = control_rigs.build(PLANS["reverse feet"])
    stage.walk(1.5)
    jobs = {row.job: row.bone for row in built.rig.footwork.controls}
    assert (jobs["root"], jobs["body"], jobs["hips"]) == ("root", "centre", "hips")
    assert (jobs["left_leg_ik"], jobs["left_knee"], jobs["left_toe"]) == (
        "handle C foot.L",
        "pole C foot.L",
        "ball C foot.L",
    )
    assert set(jobs.values()) - {""} <= keyed_bones(built.rig)


@pytest.mark.parametrize("travel", ["OBJECT", "IN_PLACE"])
@pytest.mark.parametrize("kind", ["Child Of", "Empties"])
@pytest.mark.slow
def test_the_travel_goes_where_it_is_asked_to(kind, travel):
    walks = []
    for make in (control_rigs.bare, lambda: control_rigs.build(PLANS[kind]).rig):
        stage.fresh_scene()
        rig = make()
        rig.footwork.travel = travel
        walks.append(judge.joints(rig, JOINTS, stage.walk(2)[::4]))
    assert judge.farthest(*walks) < 0.015 and judge.farthest(*(each[:, [2, 7]] for each in walks)) < 0.001


@pytest.mark.slow
def test_a_limb_that_is_half_in_ik_has_both_sets_of_controls_keyed():
    frames, feet = bare_walk()
    stage.fresh_scene()
    rig = control_rigs.build(Plan(legs=[Limb(mode="switched IK")] * 2)).rig
    for bone in (rig.pose.bones[f"F {part}.L"] for part in ("thigh", "shin", "foot", "toe")):
        rig.data.collections["Hidden"].unassign(bone.bone)
    rig.pose.bones["thigh.L"]["blend"] = 0.5
    rig.update_tag()
    stage.walk(2)
    assert {"F thigh.L", "handle I foot.L"} <= keyed_bones(rig) and "F thigh.R" not in keyed_bones(rig)
    assert judge.farthest(judge.joints(rig, FEET, frames), feet) < 0.001


@pytest.mark.slow
def test_a_limb_that_is_switched_during_a_walk_has_both_sets_of_controls_keyed(scene):
    rig = control_rigs.build(Plan(legs=[Limb(mode="switched IK")] * 2)).rig
    for bone in (rig.pose.bones[f"F {part}.L"] for part in ("thigh", "shin", "foot", "toe")):
        rig.data.collections["Hidden"].unassign(bone.bone)
    for frame, value in ((1, 1.0), (60, 0.0)):
        rig.pose.bones["thigh.L"]["blend"] = value
        rig.pose.bones["thigh.L"].keyframe_insert('["blend"]', frame=frame)
    api.add_beat(rig, "GO", target=stage.empty("Goal", (0, -2, 0)))
    rig.footwork.take.frame_start = 1
    scene.frame_set(500)
    api.solve_take([rig])
    assert {"handle I foot.L", "F thigh.L"} <= keyed_bones(rig) and "F thigh.R" not in keyed_bones(rig)
    judge.assert_planted(judge.record(rig, PLAIN_NAMES, range(1, rig.footwork.beats[0].frame_end)))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("bone", "kind", "named"),
    [("C spine_02", "COPY_LOCATION", "spine_02"), ("handle C foot.L", "COPY_LOCATION", "shin.L|foot.L")],
)
def test_a_rig_that_cannot_follow_is_refused_by_name_and_works_once_that_is_mended(bone, kind, named):
    rig = control_rigs.build(Plan(skin="flat")).rig
    with rigs.editing(rig) as bones:
        bones[bone].use_connect = False
    post = bpy.data.objects.new("Post", bpy.data.meshes.new("Post"))
    post.location = rig.data.bones[bone].head_local
    bpy.context.scene.collection.objects.link(post)
    constraint = rig.pose.bones[bone].constraints.new(kind)
    constraint.name, constraint.target = "Tied", post
    api.add_beat(rig, "GO", target=stage.empty("Goal", (0, -2, 0)))
    with pytest.raises(FootworkError, match=f'"({named})" would .* constraint "Tied" on "{bone}"'):
        api.solve_take([rig])
    assert not judge.playing(rig)
    constraint.enabled = False
    api.solve_take([rig])
    assert judge.joints(rig, ["head"], [rig.footwork.beats[0].frame_end])[0, 0, 1] < -1.8


@pytest.mark.slow
def test_a_space_that_no_model_fits_is_corrected_on_the_evaluated_rig():
    """The hips are pushed aside, and turned, by how far a foot is from the root."""
    frames, feet = bare_walk()
    stage.fresh_scene()
    rig = control_rigs.build(Plan(skin="copied", legs=[Limb(), Limb(mode="FK")])).rig
    constraint = rig.pose.bones["C pelvis"].constraints.new("TRANSFORM")
    constraint.target, constraint.subtarget = rig, "handle C foot.L"
    constraint.target_space = constraint.owner_space = "LOCAL"
    constraint.from_min_y, constraint.from_max_y, constraint.to_min_x, constraint.to_max_x = -1, 1, -0.15, 0.15
    constraint.map_to_x_from = "Y"
    stage.walk(2)
    assert judge.farthest(judge.joints(rig, FEET, frames), feet) < 0.001


@pytest.mark.slow
def test_a_toe_that_no_control_bends_is_part_of_its_foot():
    rig = control_rigs.build(Plan(skin="copied")).rig
    for bone in (rig.pose.bones[f"C toe.{side}"] for side in "LR"):
        bone.custom_shape = None
        rig.data.collections["Hidden"].assign(bone.bone)
    judge.assert_planted(judge.record(rig, PLAIN_NAMES, stage.walk(2)))
    assert not any("toe" in name for name in keyed_bones(rig))


@pytest.mark.slow
def test_corrections_change_the_keys_and_are_saved_in_files_and_presets(reopen, tmp_path):
    frames, feet = bare_walk()
    stage.fresh_scene()
    rig = control_rigs.build(Plan(legs=[Limb(end="reverse")] * 2)).rig
    stage.walk(2)
    rows = {row.job: row for row in rig.footwork.controls}
    rows["root"].use = False
    rows["left_leg_ik"].bone = "heel foot.L"
    assert rig.footwork.beats[0].is_stale
    rig = reopen()
    api.solve_take([rig])
    assert "heel foot.L" in keyed_bones(rig) and not {"root", "handle foot.L"} & keyed_bones(rig)
    assert judge.farthest(judge.joints(rig, FEET, frames), feet) < 0.001

    api.save_preset(rig, tmp_path / "rig.json")
    stage.fresh_scene()
    rig = control_rigs.build(Plan(legs=[Limb(end="reverse")] * 2)).rig
    api.load_preset(rig, tmp_path / "rig.json")
    stage.walk(2)
    assert "heel foot.L" in keyed_bones(rig) and "root" not in keyed_bones(rig)
    api.setup_character(rig, detect_again=True)
    assert {row.job: row.bone for row in rig.footwork.controls if row.use}["left_leg_ik"] == "handle foot.L"


def test_a_wrong_correction_is_named():
    rig = control_rigs.build(Plan()).rig
    api.setup_character(rig)
    next(row for row in rig.footwork.controls if row.job == "left_knee").bone = "Nothing"
    with pytest.raises(FootworkError, match=r'"Nothing", chosen as the control for left knee, does not exist'):
        api.setup_character(rig)


@pytest.mark.slow
def test_finding_the_controls_changes_nothing_of_the_animators():
    rig, _ = studio.load("cloudrig")
    rig.pose.bones["IK-Foot.L"].location.z = 0.2
    rig.data.pose_position = "REST"
    before = judge.file_state()
    poses = [bone.matrix_basis.copy() for bone in rig.pose.bones]
    api.setup_character(rig)
    after = judge.file_state()
    assert {**before, "settings": None} == {**after, "settings": None} and len(bpy.data.armatures) == 1
    assert poses == [bone.matrix_basis for bone in rig.pose.bones] and rig.data.pose_position == "REST"
    jobs = {row.job: row.bone for row in rig.footwork.controls}
    assert (jobs["body"], jobs["left_leg_ik"], jobs["right_forearm"]) == ("TORSO-Spine1", "IK-Foot.L", "FK-Forearm.R")


@pytest.mark.slow
def test_a_head_that_aims_at_a_bone_takes_that_along():
    rig = control_rigs.build(Plan()).rig
    with rigs.editing(rig) as bones:
        gaze = bones.new("gaze")
        gaze.head = bones["head"].head + bones["head"].z_axis
        gaze.tail, gaze.use_deform = gaze.head + bones["head"].vector, False
    rig.pose.bones["gaze"].custom_shape = bpy.data.objects["Shape"]
    constraint = rig.pose.bones["head"].constraints.new("TRACK_TO")
    constraint.target, constraint.subtarget, constraint.track_axis, constraint.up_axis = rig, "gaze", "TRACK_Z", "UP_Y"
    head, gaze = judge.joints(rig, ["head", "gaze"], stage.walk(3)[::5]).swapaxes(0, 1)
    assert ((gaze - head)[:, 0] > 0.9).all()


@pytest.mark.slow
def test_an_arm_that_is_switched_off_stays_as_the_animator_has_it():
    rig = control_rigs.build(Plan(arms=[Limb(space="empty")] * 2)).rig
    api.setup_character(rig)
    next(row for row in rig.footwork.controls if row.job == "left_arm_ik").use = False
    judge.assert_planted(judge.record(rig, PLAIN_NAMES, stage.walk(1.5)))
    assert not bpy.data.objects["handle hand.L"].animation_data and bpy.data.objects["handle hand.R"].animation_data


@pytest.mark.slow
def test_limits_on_a_bone_that_the_skin_follows_hold_for_its_joint(rigify):
    own = rigify.pose.bones["ORG-spine.002"].footwork
    own.is_edited, own.low, own.high = True, (-0.01,) * 3, (0.02,) * 3
    rigging = read_rigging(rigify, bpy.context.scene)
    assert np.allclose(rigging.body.joints[rigging.bone_for("DEF-spine.002")].high, 0.02)
