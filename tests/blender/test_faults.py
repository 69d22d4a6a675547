"""The inputs that break tools of this kind, each with every operator that moves a character."""

import subprocess
import sys
from functools import cache

import bpy
import numpy as np
import pytest
from footwork import api
from footwork.operators.base import JobOperator
from footwork.scene.jobs import Running
from footwork.scene.keys import actions
from support import clips, judge, oddities, rigs, stage, stunts
from support.stage import PLAIN_NAMES
from support.tools import BAKES, TOOLS, WHOLE, Task

pytestmark = pytest.mark.slow
JOINTS, FRAMES = [*PLAIN_NAMES, "head", "toe.L", "forearm.R"], range(1, 62, 4)
each_tool, each_bake = pytest.mark.parametrize("tool", TOOLS), pytest.mark.parametrize("tool", BAKES)


def fresh_task(*changes):
    stage.fresh_scene()
    task = Task(rigs.unknown_mannequin())
    for change in changes:
        change(task)
    return task


def joints_of(task, frames=FRAMES):
    return judge.joints(task.rig, list(map(task.bone, JOINTS)), frames) * task.unit


@cache
def clean(tool):
    (task := fresh_task()).do(tool)
    return joints_of(task), judge.skin(task.rig, 17)


def allowed(tool):
    """A search among samples takes another way for the least difference, as it does for another seed."""
    return 0.08 if tool == "simulate" else 0.001


@each_tool
@pytest.mark.parametrize("oddity", ["unapplied", "centimetres", "prefixed", "quoted", "rolled", "mixed_modes"])
def test_an_odd_rig_gets_the_motion_of_the_clean_one(tool, oddity):
    joints, skin = clean(tool)
    task = fresh_task(getattr(oddities, oddity))
    modes = [bone.rotation_mode for bone in task.rig.pose.bones]
    task.do(tool)
    assert judge.farthest(joints_of(task), joints) < allowed(tool)
    assert judge.farthest(judge.skin(task.rig, 17) * task.unit, skin) < 2 * allowed(tool)
    assert [bone.rotation_mode for bone in task.rig.pose.bones] == modes
    assert (
        judge.farthest(joints_of(task, np.arange(10.25, 24, 0.25)), joints_of(task, np.arange(10, 23.75, 0.25))) < 0.07
    )


@pytest.mark.parametrize("tool", [tool for tool in BAKES if tool != "simulate"])
def test_the_rest_pose_of_the_arms_does_not_show(tool):
    joints = clean(tool)[0]
    (task := fresh_task(oddities.arms_lowered)).do(tool)
    a, b = (each[:, -1] - each[:, JOINTS.index("upper_arm.R")] for each in (joints_of(task), joints))
    assert np.degrees(judge.farthest(a, b) / np.linalg.norm(a[0])) < 2


@each_tool
def test_knees_that_rest_behind_their_line_bend_toward_the_toes(tool):
    (task := fresh_task(oddities.straight_legs)).do(tool)
    joints = joints_of(task)
    hip, knee, ankle, toe = (joints[:, JOINTS.index(name)] for name in ("thigh.L", "shin.L", "foot.L", "toe.L"))
    bend = np.cross(knee - hip, ankle - knee)
    assert (np.einsum("fi,fi->f", bend, hip - joints[:, JOINTS.index("thigh.R")]) > -0.001).all()
    assert np.linalg.norm(bend, axis=1).max() > 0.02 and np.isfinite(toe).all()


@each_tool
def test_rigify_in_ik_and_fk_has_only_its_controls_keyed_and_nothing_stretched(tool, rigify):
    def lengths():
        return np.linalg.norm(np.diff(judge.record(rigify, rigs.RIGIFY_NAMES, FRAMES[:8]).legs, axis=2), axis=-1).sum(
            axis=-1
        )

    bones, at_rest = rigify.pose.bones, lengths()
    bones["thigh_parent.R"]["IK_FK"], bones["thigh_parent.L"]["IK_Stretch"], bones["torso"].lock_rotation[1] = (
        1.0,
        1.0,
        True,
    )
    rigify.update_tag()
    bpy.context.scene.frame_set(1)
    Task(rigify, renamed={"hand.L": "hand_ik.L", "pelvis": "torso"}).do(tool)
    keyed = {bone for action in judge.playing(rigify) for bone in judge.keyed_bones(action)}
    assert keyed and not any(name.startswith(("DEF-", "ORG-", "MCH-", "VIS_")) for name in keyed)
    assert np.abs(lengths() / at_rest - 1).max() < 0.012
    figures = judge.measure().feet(judge.record(rigify, rigs.RIGIFY_NAMES, range(1, 30)))
    assert figures["sink_mm"] < (20 if tool == "simulate" else 5)


@each_bake
@pytest.mark.parametrize(("kind", "travel", "has_root"), [("glb", "ROOT", False), ("fbx", "OBJECT", True)])
def test_the_travel_is_there_once_and_survives_export(tool, kind, travel, has_root, tmp_path):
    joints = clean(tool)[0]
    task = fresh_task(*[oddities.rootless] * (not has_root))
    task.rig.footwork.travel = travel
    task.do(tool)
    baked, bpy.context.scene.frame_end = joints_of(task), FRAMES[-1]
    assert judge.farthest(baked, joints) < allowed(tool)
    task.rig = stage.exported_and_imported(kind, str(tmp_path / f"shot.{kind}"))
    assert judge.farthest(joints_of(task), baked) < 0.001


@pytest.mark.parametrize("tool", WHOLE)
def test_in_place_leaves_the_travel_out(tool):
    task = fresh_task()
    task.rig.footwork.travel = "IN_PLACE"
    task.do(tool)
    assert np.abs(joints_of(task)[:, 0, :2]).max() < 0.3 and task.rig.footwork.bake


@each_bake
def test_an_older_action_in_a_second_slot_plays_as_before_after_reopening(tool, reopen):
    task = fresh_task(oddities.mixed_modes)
    older = actions.new_action("Two", stage.empty("Other"))
    actions.assign(task.rig.animation_data_create(), older, older.slots.new("OBJECT", "Second"))
    task.rig.pose.bones["chest"].rotation_mode = "ZXY"
    rigs.key_pose(
        task.rig, "chest", "rotation_euler", {-60: (0.4, 0.3, 0.2), -20: (0, 0, 0), 900: (0, 0, 0), 950: (0, 0.5, 0)}
    )
    before, turn = joints_of(task, [-70, -40]), judge.channel(task.rig, "chest", "rotation_euler", 940)
    bpy.context.scene.frame_set(1)
    task.do(tool)
    baked, task.rig = joints_of(task), reopen()
    assert judge.farthest(joints_of(task, [-70, -40]), before) < 1e-4 and judge.farthest(joints_of(task), baked) < 1e-5
    assert judge.channel(task.rig, "chest", "rotation_euler", 940) == pytest.approx(turn, abs=1e-5)


@each_bake
def test_a_strip_in_tweak_mode_under_a_layer_is_refused(tool):
    operator = (task := fresh_task()).set(tool)
    rigs.key_pose(task.rig, "chest", "rotation_quaternion", {1: (1, 0, 0, 0), 20: (0.9, 0.3, 0, 0)})
    data = task.rig.animation_data
    strip = data.nla_tracks.new().strips.new("Own", 101, data.action)
    strip.scale, strip.select, data.nla_tracks.active = 2, True, data.nla_tracks[-1]
    layer = data.nla_tracks.new().strips.new("Layer", 1, data.action.copy())
    layer.blend_type, layer.select, data.action, data.nla_tracks.active = "COMBINE", False, None, data.nla_tracks[-2]
    data.use_tweak_mode = True
    with judge.refused("open for tweaking"):
        operator()


@pytest.mark.parametrize("tool", [*TOOLS, "solve_again"])
def test_undo_and_redo(tool):
    operator = fresh_task().set(tool)
    bpy.ops.ed.undo_push(message="Start")
    before = judge.file_state()
    operator("EXEC_DEFAULT", True)
    after = judge.file_state()
    bpy.ops.ed.undo()
    assert judge.file_state() == before != after
    bpy.ops.ed.redo()
    assert judge.file_state() == after


@pytest.mark.parametrize("tool", [*BAKES, "check_motion", "solve_again"])
@pytest.mark.parametrize("event", ["deleted", "opened", "undone"])
def test_the_rig_goes_away_during_the_job(tool, event, monkeypatch):
    task = fresh_task()
    operator, started = bpy.ops.footwork.check_motion if tool == "check_motion" else task.set(tool), []
    bpy.ops.ed.undo_push(message="Before")
    bpy.ops.ed.undo_push(message="Start")
    # As a click does, which needs a window.
    monkeypatch.setattr(JobOperator, "act", lambda self, *arguments: started.append(Running(self.job(*arguments))))
    operator()
    names = set(bpy.data.actions.keys())
    if event == "undone":
        bpy.ops.ed.undo()
        assert started[0].advance() and set(bpy.data.actions.keys()) == names, "undo stops the job"
    elif event == "deleted":
        bpy.data.objects.remove(task.rig)
        with pytest.raises(api.FootworkError, match="deleted during"):
            started[0].finish()
        assert set(bpy.data.actions.keys()) == names
    else:
        stage.fresh_scene()
        assert started[0].advance() and not bpy.data.actions
    assert not Running.active and not stunts.workers_alive() and len(bpy.data.scenes) == 1


@pytest.mark.parametrize("tool", ["retarget", "walk_to", "plan"])
@pytest.mark.parametrize("stretch", [0.7, 1.3])
def test_captured_steps_are_planted_on_other_legs_with_heels(tool, stretch):
    task, rig = fresh_task(), bpy.context.object
    hip, ankle = (rig.data.bones[name].head_local.z for name in ("thigh.L", "foot.L"))

    def lengthen(point):
        point.z += (stretch - 1) * (np.clip(point.z, ankle, hip) - ankle)

    with rigs.editing(rig) as bones:
        for bone in bones:
            bone.use_connect = False
        for bone in bones:
            lengthen(bone.head), lengthen(bone.tail)
    for vertex in rig.children[0].data.vertices:
        vertex.co.z -= 0.06 * (vertex.co.z < 0.02)
        lengthen(vertex.co)
    clips.give(rig, clips.FEW)
    task.do(tool)
    frames = range(1, round(rig.footwork.bake.curve_frame_range[1]))
    judge.assert_planted(judge.record(rig, PLAIN_NAMES, frames), walking=tool != "retarget")


@each_bake
def test_it_plays_out_of_order_with_motion_blur_and_without_footwork(tool, tmp_path):
    (task := fresh_task()).do(tool)
    frames, bpy.context.scene.render.use_motion_blur = np.random.default_rng(0).uniform(1, 50, 10).round(2), True
    expected = joints_of(task, np.sort(frames).tolist())
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    script = f"""
import os, numpy, bpy
bpy.ops.wm.open_mainfile(filepath=os.path.abspath("shot.blend"))
rig, found = bpy.data.objects["Mannequin"], []
for frame in {frames.tolist()}:
    bpy.context.scene.frame_set(int(frame), subframe=frame % 1)
    found.append([rig.matrix_world @ rig.pose.bones[name].head for name in {JOINTS}])
numpy.save("joints", numpy.array(found))
os._exit(0)
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    assert judge.farthest(np.load(tmp_path / "joints.npy")[np.argsort(frames)], expected) < 1e-6


def test_key_pose_keeps_the_length_of_a_stretchy_leg_on_each_of_its_frames(rigify):
    for frame, drop in ((1, 0.02), (11, 0.3)):
        bpy.context.scene.frame_set(frame)
        bpy.ops.footwork.drag(bone="torso", offset=(0, 0, -drop))
        api.key_pose(rigify)
    legs = judge.record(rigify, rigs.RIGIFY_NAMES, [1, 11]).legs
    lengths = np.linalg.norm(np.diff(legs, axis=2), axis=-1).sum(axis=-1)
    assert np.ptp(legs[:, 0, 0, 2]) > 0.25 and np.abs(lengths[1] / lengths[0] - 1).max() < 0.004
