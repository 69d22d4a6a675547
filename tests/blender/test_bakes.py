"""What every bake promises."""

import subprocess
import sys

import bpy
import numpy as np
import pytest
from footwork import api
from footwork.scene.jobs import Running
from footwork.scene.keys import actions
from footwork.solvers.errors import CancelledError
from support import judge, rigs, stage
from support.stage import PLAIN_NAMES

footwork = bpy.ops.footwork
NODS = {-20: (1, 0, 0, 0), 0: (0.9, 0.3, 0, 0), 300: (0.9, 0, 0.3, 0)}


def push_down(rig, blend_type="REPLACE", start=None):
    data = rig.animation_data
    action = data.action
    strip = data.nla_tracks.new().strips.new("Own", start or int(action.frame_range[0]), action)
    strip.blend_type, data.action = blend_type, None
    return strip


@pytest.mark.slow
def test_it_plays_out_of_order_in_a_blender_without_footwork(rig, tmp_path):
    frames = np.random.default_rng(0).uniform(1, len(stage.walk(3)), 12).round(2).tolist()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    assert not rig.animation_data.drivers and not any(bone.constraints for bone in rig.pose.bones)
    script = f"""
import os, numpy, bpy
bpy.ops.wm.open_mainfile(filepath=os.path.abspath("shot.blend"))
rig, found = bpy.data.objects["Mannequin"], []
for frame in {frames}:
    bpy.context.scene.frame_set(int(frame), subframe=frame % 1)
    found.append([rig.matrix_world @ rig.pose.bones[name].head for name in {PLAIN_NAMES}])
numpy.save("joints", numpy.array(found))
os._exit(0)
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    expected = judge.joints(rig, PLAIN_NAMES, sorted(frames))
    assert judge.farthest(np.load(tmp_path / "joints.npy")[np.argsort(frames)], expected) < 1e-6


def test_the_rig_and_the_scene_stay_the_animators(rig, scene):
    def state():
        rest = [(bone.name, bone.matrix_local.copy(), bone.length) for bone in rig.data.bones]
        shown = rig.data.pose_position, rig.matrix_world.copy(), scene.frame_current, scene.render.fps
        return rest, shown, bpy.context.mode, bpy.context.selected_objects, bpy.context.selected_pose_bones

    scene.frame_set(17)
    bpy.ops.object.mode_set(mode="POSE")
    bpy.ops.object.select_pattern(pattern="hand.*", extend=False)
    before = state()
    assert stage.walk(3)[0] == 17
    assert state() == before and rig.animation_data.action == rig.footwork.bake


def test_baking_again_replaces_the_bake_with_the_same_keys(rig, scene, reopen):
    stage.walk(3)
    first = judge.keys(rig.footwork.bake)
    scene.frame_set(40)
    rig = reopen()
    stage.bake(keep_start=True)
    assert judge.same_keys(judge.keys(rig.animation_data.action), first)
    assert len(bpy.data.actions) == 1 and not rig.animation_data.nla_tracks


@pytest.mark.slow
def test_the_api_and_the_operators_agree(rig):
    stage.walk(5, gait="RUN", speed=3)
    other = api.add_character()
    api.footprints_from_curve(other, bpy.data.objects["Path"], "RUN", 3)
    assert judge.same_keys(judge.keys(api.bake_footprints(other).action), judge.keys(rig.footwork.bake))


@pytest.mark.slow
@pytest.mark.parametrize("output", ["ACTION", "NLA"])
def test_earlier_animation_plays_outside_the_range(rig, scene, output, reopen):
    rig.pose.bones["upper_arm.L"].rotation_quaternion = (0.8, 0.6, 0, 0)  # posed and never keyed
    rigs.key_pose(rig, "chest", "rotation_quaternion", NODS)
    outside = [-30, -10, 0]
    later = [judge.channel(rig, "chest", "rotation_quaternion", frame) for frame in (200, 300)]
    before, rig.footwork.output = judge.joints(rig, PLAIN_NAMES, outside), output
    scene.frame_set(1)
    frames = stage.walk(3)
    scene.frame_set(30)
    stage.bake(keep_start=True)
    rig = reopen()
    judge.assert_planted(judge.record(rig, PLAIN_NAMES, frames))
    assert judge.farthest(judge.joints(rig, PLAIN_NAMES, outside), before) < 1e-5
    assert np.allclose([judge.channel(rig, "chest", "rotation_quaternion", frame) for frame in (200, 300)], later)
    assert judge.joints(rig, ["pelvis"], [400])[0, 0, 0] > 2.9, "the body stays where the take has left it"


@pytest.mark.parametrize("pushed", [False, True])
def test_a_layer_above_the_strip_survives_baking_again(rig, pushed):
    rig.footwork.output = "NLA"
    frames = stage.walk(3)[::10]
    plain = judge.joints(rig, PLAIN_NAMES, frames)
    assert rig.animation_data.action is None
    layer = rigs.key_pose(rig, "chest", "rotation_quaternion", NODS)
    rig.animation_data.action_blend_type = "COMBINE"
    if pushed:
        push_down(rig, "COMBINE")
    layered, layer_keys = judge.joints(rig, PLAIN_NAMES, frames), judge.keys(layer)
    assert judge.farthest(layered, plain) > 0.05
    stage.bake(keep_start=True)
    assert judge.farthest(judge.joints(rig, PLAIN_NAMES, frames), layered) < 1e-5
    assert judge.same_keys(judge.keys(layer), layer_keys) and len(bpy.data.actions) == 2


def test_keys_added_beside_a_bake_survive_baking_again(rig):
    stage.walk(2)
    rigs.key_pose(rig, "head", "scale", {10: (1.2, 1.2, 1.2)})
    rigs.key_pose(rig, "head", "rotation_quaternion", {300: (0.8, 0.6, 0, 0)})
    other_channels, note = api.bake_footprints(rig, 1).notes
    assert "now play from" in other_channels
    keys = judge.keys(bpy.data.actions[note.split('"')[1]])
    assert np.allclose(keys['pose.bones["head"].rotation_quaternion', 1][-1], (300, 0.6))
    assert judge.channel(rig, "head", "scale", 10) == pytest.approx((1.2, 1.2, 1.2))


@pytest.mark.slow
def test_a_kept_bake_plays_before_the_next(rig, scene):
    frames = stage.walk(2)
    before = judge.joints(rig, PLAIN_NAMES, frames)
    footwork.keep_bake()
    scene.frame_set(frames[-1] + 1)
    footwork.clear_footprints()
    footwork.add_path()
    later = stage.bake()
    assert judge.farthest(judge.joints(rig, PLAIN_NAMES, frames), before) < 1e-5
    assert judge.farthest(judge.joints(rig, PLAIN_NAMES, later[:1]), before[-1]) < 0.05


@pytest.mark.slow
def test_continuing_a_kept_bake_takes_only_the_new_steps(rig, scene):
    frames = stage.walk(3)
    footwork.keep_bake()
    scene.frame_set(frames[-1])
    footwork.footprints_from_curve(curve=stage.poly_curve([(3, 0), (5, 0), (5, 2)], "On").name, append=True)
    later = stage.bake()
    pelvis = judge.joints(rig, ["pelvis"], range(1, later[-1] + 30))[:, 0]
    assert np.abs(np.diff(pelvis, axis=0)).max() < 0.08 and pelvis[-1, 1] > 1.9


def test_the_end_of_a_bake_holds_once_the_earlier_animation_is_over(rig):
    rigs.key_pose(rig, "chest", "rotation_quaternion", {-20: (1, 0, 0, 0), 10: (0.9, 0.3, 0, 0)})
    before = judge.joints(rig, PLAIN_NAMES, [-5, 1])[:1]
    frames = stage.walk(3)
    assert judge.farthest(*judge.joints(rig, PLAIN_NAMES, [frames[-1], frames[-1] + 50])) < 1e-5
    assert judge.farthest(judge.joints(rig, PLAIN_NAMES, [-5]), before) < 1e-5


def test_laying_again_after_scrubbing_keeps_the_start(rig, scene):
    stage.walk(3)
    scene.frame_set(84)
    footwork.footprints_from_curve(curve="Path")
    assert stage.bake(keep_start=True)[0] == 1


@pytest.mark.slow
@pytest.mark.skipif(bpy.app.version < (4, 4, 0), reason="actions have no slots")
def test_the_second_slot_of_an_action_is_the_one_that_is_read_and_kept(rig, scene, reopen):
    frames = stage.walk(3)
    walked, action = judge.joints(rig, PLAIN_NAMES, frames), rig.animation_data.action
    shared = actions.new_action("Two", bpy.data.objects["Path"])
    slot = shared.slots.new("OBJECT", "Second")
    bag = shared.layers[0].strips[0].channelbag(slot, ensure=True)
    for (path, index), keys in judge.keys(action).items():
        curve = bag.fcurves.new(path, index=index)
        curve.keyframe_points.add(len(keys))
        curve.keyframe_points.foreach_set("co", keys.ravel())
        curve.update()
    actions.assign(rig.animation_data, shared, slot)
    footwork.footprints_from_animation()
    scene.frame_set(200)
    later = stage.bake()
    rig = reopen()
    assert judge.farthest(judge.joints(rig, PLAIN_NAMES, frames), walked) < 1e-5
    assert judge.farthest(judge.joints(rig, PLAIN_NAMES, later[-1:]), walked[-1]) < 0.05


def test_tweak_mode_is_refused(rig):
    stage.walk(2)
    strip = push_down(rig, start=101)
    strip.scale, strip.select = 2, True
    rigs.key_pose(rig, "chest", "rotation_quaternion", NODS)
    push_down(rig, "COMBINE").select = False
    data = rig.animation_data
    data.nla_tracks.active = data.nla_tracks[0]
    data.use_tweak_mode = True
    assert data.use_tweak_mode
    with judge.refused("open for tweaking"):
        footwork.bake_footprints()


def test_undo_and_redo_after_each_operator():
    steps = [
        footwork.add_character,
        footwork.add_path,
        footwork.bake_footprints,
        footwork.turn_on_spot,
        footwork.bake_footprints,
        footwork.footprints_from_animation,
        footwork.clear_footprints,
    ]
    bpy.ops.ed.undo_push(message="Start")
    for operator in steps:
        before = judge.file_state()
        operator("EXEC_DEFAULT", True)
        after = judge.file_state()
        assert after != before
        bpy.ops.ed.undo()
        assert judge.file_state() == before
        bpy.ops.ed.redo()
        assert judge.file_state() == after


def test_a_cancelled_job_changes_nothing(rig):
    footwork.add_path()
    before = judge.file_state()
    running = Running(api.bake_job(rig))
    running.cancel()
    with pytest.raises(CancelledError):
        running.finish()
    assert judge.file_state() == before and running.advance() and not Running.active


@pytest.mark.slow
def test_the_rig_is_deleted_or_another_file_opened_during_a_job(rig):
    footwork.add_path()
    running = Running(api.bake_job(rig))
    bpy.data.objects.remove(rig)
    with pytest.raises(api.FootworkError, match="deleted during the bake"):
        running.finish()
    api.add_path(rig := api.add_character())
    running = Running(api.bake_job(rig))
    stage.fresh_scene()
    assert running.advance() and not Running.active and not bpy.data.actions


def test_removing_a_take_leaves_the_order_of_euler_bones(rig):
    for bone in rig.pose.bones:
        bone.rotation_mode = "ZXY"
    stage.walk(1.5)
    api.remove_beat(rig, 0)
    assert {bone.rotation_mode for bone in rig.pose.bones} == {"ZXY"}
