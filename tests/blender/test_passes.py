"""Passes beside each other, over beats that change, and beside the animator's own keys."""

import bpy
import numpy as np
import pytest
from footwork import api
from footwork.demo.sets import add_obstacle
from footwork.scene.jobs import Running
from footwork.scene.keys.actions import curves_of, write_channels
from footwork.solvers.rig.channels import Channel
from support import judge, rigs, stage
from support.stage import PLAIN_NAMES

ops = bpy.ops.footwork
LOW, HIGH = (0.4, -0.3, 1.1), (0.3, -0.3, 1.6)


@pytest.fixture(params=["ACTION", "NLA"])
def handle(rig, request):
    rigs.key_pose(rig, "pelvis", "location", {1: (0, -0.05, 0), 30: (0.05, -0.1, 0)})
    rig.footwork.output = request.param
    handle = api.add_pin(rig, "hand.L").handle
    handle.location = LOW
    api.bake_pins(rig, 10, 20)
    return handle


def hand_is_at(rig, frame, place):
    return judge.farthest(judge.joints(rig, ["hand.L"], [frame]), place) < 1e-3


def test_a_bake_on_other_frames_leaves_the_last_one(rig, handle):
    handle.location = HIGH
    assert "locked" in api.bake_pins(rig, 40, 50).notes[0]
    api.solve_take(rig)
    assert hand_is_at(rig, 15, LOW) and hand_is_at(rig, 45, HIGH)
    ops.remove_bake(kind="PINS")
    assert hand_is_at(rig, 15, LOW) and not hand_is_at(rig, 45, HIGH)


def test_a_kept_result_stays_under_the_next(rig, handle):
    ops.keep_bake(kind="PINS")
    handle.location = HIGH
    api.bake_pins(rig, 10, 20)
    ops.remove_bake(kind="PINS")
    assert hand_is_at(rig, 15, LOW)


def test_pins_hold_over_planting_whichever_is_baked_or_removed_first(rig, handle):
    pinned = judge.joints(rig, PLAIN_NAMES, range(1, 31))
    api.plant_feet(rig, 1, 30)
    assert hand_is_at(rig, 15, LOW) and not api.stale_reasons(rig)
    ops.remove_bake(kind="PLANT")
    assert judge.farthest(judge.joints(rig, PLAIN_NAMES, range(1, 31)), pinned) < 1e-5
    api.plant_feet(rig, 1, 30)
    ops.remove_bake(kind="PINS")
    assert not hand_is_at(rig, 15, LOW)
    ops.remove_bake(kind="PLANT")
    assert len(bpy.data.actions) == 1


@pytest.mark.parametrize("handle", ["ACTION"], indirect=True)
def test_keys_set_in_a_result_are_never_lost(rig, handle, scene):
    turned = (0.8, 0, 0.6, 0)
    edited = rigs.key_pose(rig, "forearm.L", "rotation_quaternion", {15: turned})
    handle.location = HIGH
    api.solve_take(rig)
    scene.frame_set(15)
    assert rig.footwork.passes[0].is_locked
    assert rig.pose.bones["forearm.L"].rotation_quaternion[:] == pytest.approx(turned)
    keys = judge.keys(edited)
    assert edited.name in " ".join(api.bake_pins(rig, 10, 20).notes)
    assert hand_is_at(rig, 15, HIGH) and edited.use_fake_user and judge.same_keys(judge.keys(edited), keys)

    rigs.key_pose(rig, "index_01.L", "rotation_quaternion", {1: (1, 0, 0, 0), 100: turned})
    api.remove_bake(rig, "pin_bake")
    scene.frame_set(100)
    assert rig.pose.bones["index_01.L"].rotation_quaternion[:] == pytest.approx(turned)


def job_of(rig, kind, first=30, last=45):
    """One of each kind, on a walk."""
    if kind == "PINS":
        bpy.context.scene.frame_set((first + last) // 2)
        api.add_pin(rig, "hand.L").handle.location.z += 0.2
        return api.bake_pins_job(rig, first, last)
    if kind == "OVERLAP":
        return api.follow_through_job(rig, ["upper_arm.L", "forearm.L", "hand.L"], first, last)
    rig.footwork.physics.quality = "DRAFT"
    rig.footwork.physics.samples = 8
    return (api.plant_feet_job if kind == "PLANT" else api.simulate_job)(rig, first, last)


KINDS = ["OVERLAP", "PINS", "PLANT", "PHYSICS"]


@pytest.mark.parametrize("kind", KINDS)
def test_renaming_bones_changes_nothing(rig, kind):
    frames = stage.walk(2)[:60]
    walked = judge.joints(rig, PLAIN_NAMES, frames)
    job_of(rig, kind).run()
    changed = judge.joints(rig, PLAIN_NAMES, frames)
    for bone in rig.data.bones:
        bone.name = f'x"{bone.name}'
    names = [f'x"{name}' for name in PLAIN_NAMES]
    assert not api.stale_reasons(rig)
    assert api.solve_take(rig).count == 0 and not rig.footwork.passes[0].is_locked
    assert judge.farthest(judge.joints(rig, names, frames), changed) < 1e-6
    rig.footwork.passes[0].frame_end += 1
    assert api.solve_take(rig).count == 1
    ops.remove_bake(kind=kind)
    assert judge.farthest(judge.joints(rig, names, frames), walked) < 1e-6 and len(bpy.data.actions) == 1


@pytest.mark.slow
@pytest.mark.parametrize("body", ["mannequin", "rigify"])
def test_planting_and_pins_hold_under_a_layer_that_lowers_the_pelvis(body, request):
    rig = request.getfixturevalue("rig" if body == "mannequin" else body)
    names, hips = (PLAIN_NAMES, "pelvis") if body == "mannequin" else (rigs.RIGIFY_NAMES, "torso")
    for limb in ("thigh_parent.L", "thigh_parent.R") if body == "rigify" else ():
        rig.pose.bones[limb]["IK_FK"] = 1.0
    frames = stage.walk(2)
    api.follow_through(rig, api.upper_body(rig), frames[0], frames[-1])
    walked = judge.joints(rig, names, frames)
    down = rig.data.bones[hips].matrix_local.to_3x3().inverted().col[2] * -1
    if not rig.data.bones[hips].use_local_location:
        down = np.array([0, 0, -1])
    ops.add_layer()
    layer = rig.animation_data.action
    write_channels(layer, [Channel(f'pose.bones["{hips}"].location', hips, 0.06 * np.array([down]))], 1, 200)
    assert judge.measure().feet(judge.record(rig, names, frames))["sink_mm"] > 50

    api.plant_feet(rig, frames[0], frames[-1])
    judge.assert_planted(judge.record(rig, names, frames))
    assert (walked - judge.joints(rig, names, frames))[:, 0, 2].mean() > 0.04, "the layer is undone"
    bpy.context.scene.frame_set(45)
    api.add_pin(rig, names[4]).handle.location.z += 0.1
    assert api.bake_pins(rig, 42, 48).notes == []
    assert judge.pin_misses(rig, range(42, 49))[0].max() < 1e-3

    api.solve_take(rig)  # a pinned hand does not trail
    for curve in curves_of(layer):
        for key in curve.keyframe_points:
            key.co.y *= 0.5
        curve.update()
    assert [row.kind for row in (*rig.footwork.beats, *rig.footwork.passes) if row.is_stale] == ["PLANT", "PINS"]
    assert api.solve_take(rig).count == 2
    judge.assert_planted(judge.record(rig, names, frames))
    assert judge.pin_misses(rig, range(42, 49))[0].max() < 1e-3


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS)
def test_the_worker_gives_the_same_keys_wherever_the_playhead_is(rig, scene, kind):
    stage.slab("Floor", (0, 0, 0), (20, 20, 0.2))
    add_obstacle("Wall", (1, 0.6), (2, 0.1, 2))
    rig.footwork.travel = "OBJECT"
    ops.footprints_from_curve(curve=stage.poly_curve([(0, 0), (1.5, 0), (2.5, -1.5)]).name)
    stage.bake()
    keys = judge.keys(job_of(rig, kind).run().action)
    ops.remove_bake(kind=kind)
    job = api.bake_pins_job(rig, 30, 45) if kind == "PINS" else job_of(rig, kind)
    scene.frame_set(100)
    assert not api.stale_reasons(rig)
    assert judge.same_keys(judge.keys(Running(job).finish().action), keys)
    scene.frame_set(3)
    assert not api.stale_reasons(rig)


@pytest.mark.slow
def test_passes_move_with_their_beat_and_come_out_as_if_solved_from_nothing(rig):
    def build(rig, seconds):
        api.add_beat(rig, "WAIT", seconds=seconds)
        api.add_beat(rig, "GO", target=stage.empty("Goal", (0, -3, 0)))
        api.solve_take(rig)
        start = rig.footwork.beats[1].frame_start
        rig.footwork.rules.look_at = stage.empty("Bird", (3, -6, 2))
        for kind, first in (("PINS", 20), ("OVERLAP", 10), ("PLANT", 0), ("OVERLAP", 50)):
            api.add_pass(rig, kind, frame_start=start + first, frame_end=start + first + 25)
        api.solve_take(rig)

    def played(rig):
        return judge.joints(rig, PLAIN_NAMES, range(1, rig.footwork.beats[1].frame_end))

    build(rig, 1)
    starts = [row.frame_start for row in rig.footwork.passes]
    rig.footwork.beats[0].seconds = 2
    api.solve_take(rig)
    assert [row.frame_start - 30 for row in rig.footwork.passes] == starts and api.solve_take(rig).count == 0
    edited = played(rig)
    stage.fresh_scene()
    other = stage.load_character("mannequin")[0]
    build(other, 2)
    assert judge.farthest(played(other), edited) < 1e-3


def test_a_pin_on_a_prop_in_the_other_hand_follows_a_change_under_it(rig):
    rigs.key_pose(rig, "upper_arm.R", "rotation_quaternion", {1: (1, 0, 0, 0)})
    ops.drag(bone="hand.R", offset=(0.65, -0.35, -0.2))
    ops.drag(bone="hand.L", offset=(-0.6, -0.3, -0.2))
    api.key_pose(rig)
    own = rig.animation_data.action
    prop = stage.empty("Rifle")
    prop.parent = rig
    prop.parent_type = "BONE"
    prop.parent_bone = "hand.R"
    bpy.context.view_layer.update()
    api.add_pin(rig, "hand.L", prop, in_place=True).handle.location.y += 0.03
    api.bake_pins(rig, 1, 5)
    assert not api.stale_reasons(rig)
    before = judge.joints(rig, ["hand.R"], [3])
    for curve in curves_of(own):
        if curve.data_path == 'pose.bones["upper_arm.R"].rotation_quaternion' and curve.array_index == 1:
            curve.keyframe_points[0].co.y += 0.1
    api.solve_take(rig)
    assert judge.farthest(judge.joints(rig, ["hand.R"], [3]), before) > 0.03
    assert judge.pin_misses(rig, range(1, 6))[0].max() < 1e-3
