"""Bake Pins, on the evaluated rig."""

import bpy
import numpy as np
import pytest
from footwork import api
from footwork.demo import climb_shot
from support import judge, rigs, stage
from support.stage import PLAIN_NAMES

ops = bpy.ops.footwork
FRAMES = range(1, 61)


def on_a_moving_ladder(rig, names):
    """The hands and one foot ride on a swaying ladder, and the other foot stays in the world."""
    hips, hands = judge.now(rig, names[:1])[0], judge.now(rig, [names[4], names[9]])
    leg = judge.farthest(hips, judge.now(rig, names[2:3]))
    ladder = stage.empty("Ladder")
    stage.key(ladder, "location", {30: (0.1 * leg, -0.15 * leg, 0), 60: (-0.1 * leg, 0, 0), 1: (0, 0, 0)})
    stage.key(ladder, "rotation_euler", {25: (0.05, 0, 0.2), 60: (0, 0.05, -0.1), 1: (0, 0, 0)})
    for bone, hand in zip((names[4], names[9]), hands, strict=True):
        api.add_pin(rig, bone).handle.location = hand + (hips - hand) * 0.2
        bpy.context.view_layer.update()
        rig.footwork.pins[-1].target = ladder
    ops.add_pin(bone=names[2], target="Ladder", in_place=True, rotation=True)
    ops.add_pin(bone=names[7], rotation=True)


def assert_held(rig, names):
    assert api.bake_pins(rig, 1, 60).notes == []
    distances, degrees = judge.pin_misses(rig, FRAMES)
    assert distances.max() < 1e-3 and degrees[:, 2:].max() < 0.5
    assert judge.peak_acceleration(judge.joints(rig, names, FRAMES)) < 25


@pytest.mark.parametrize("name", [*stage.RIGS, "mannequin"])
def test_pins_hold_on_a_moving_ladder(name):
    rig, names = stage.load_character(name)
    rig.animation_data_clear()  # some files come with a sudden action
    on_a_moving_ladder(rig, names)
    assert_held(rig, names)


@pytest.mark.slow
def test_pins_hold_through_rigifys_controls_in_ik_and_fk(rigify):
    for limb in ("thigh_parent.R", "upper_arm_parent.L"):
        rigify.pose.bones[limb]["IK_FK"] = 1.0
    rigify.update_tag()
    on_a_moving_ladder(rigify, rigs.RIGIFY_NAMES)
    assert_held(rigify, rigs.RIGIFY_NAMES)
    keyed = judge.keyed_bones(rigify.footwork.pin_bake)
    assert {"foot_ik.L", "thigh_fk.R", "hand_ik.R", "forearm_fk.L"} <= keyed
    assert not any(name.startswith(("ORG", "DEF", "MCH")) for name in keyed)


@pytest.mark.parametrize("output", ["ACTION", "NLA"])
def test_a_pin_over_a_walk_eases_in_and_out_and_leaves_the_rest(rig, scene, output, reopen):
    frames = stage.walk(4)
    before = judge.joints(rig, PLAIN_NAMES, frames)
    scene.frame_set(60)
    api.add_pin(rig, "hand.L").handle.location.z += 0.25
    rig.footwork.output = output
    ops.bake_pins(frame_start=54, frame_end=66)
    rig = reopen()
    after, outside = judge.joints(rig, PLAIN_NAMES, frames), np.abs(np.array(frames) - 60) >= 14
    assert judge.pin_misses(rig, range(54, 67))[0].max() < 1e-3
    assert judge.farthest(after[outside], before[outside]) < 1e-4
    assert judge.farthest(after[:, [2, 7]], before[:, [2, 7]]) < 0.002, "the feet have moved"
    assert judge.peak_acceleration(after) < 85


def test_baking_again_replaces_the_result_and_removing_it_gives_the_animation_back(rig):
    own = rigs.key_pose(rig, "pelvis", "location", {1: (0, -0.05, 0), 30: (0.1, -0.15, 0)})
    before = judge.joints(rig, PLAIN_NAMES, FRAMES)
    api.add_pin(rig, "hand.L").handle.location = 0.4, -0.3, 1.1
    first = judge.keys(api.bake_pins(rig, 1, 60).action)
    again = judge.keys(api.bake_pins(rig, 1, 60).action)
    assert first.keys() == again.keys() and all(np.allclose(first[path], again[path], atol=1e-4) for path in first)
    ops.remove_bake(kind="PINS")
    assert rig.animation_data.action == own and not rig.animation_data.nla_tracks and len(bpy.data.actions) == 1
    assert judge.farthest(judge.joints(rig, PLAIN_NAMES, FRAMES), before) < 1e-6


def test_keyed_influences_hand_a_hand_from_one_hold_to_the_next(rig):
    rest = judge.now(rig, ["hand.L"])
    holds = {(0.4, -0.3, 1.1): {5: 0, 15: 1, 25: 1, 37: 0}, (0.3, -0.3, 1.6): {25: 0, 37: 1, 45: 1, 55: 0}}
    for place, influences in holds.items():
        handle = api.add_pin(rig, "hand.L").handle
        handle.location = place
        stage.key(handle.footwork, "pin_influence", influences)
    assert api.bake_pins(rig, 1, 60).notes == []
    missed, path = judge.pin_misses(rig, FRAMES)[0], judge.joints(rig, ["hand.L", "forearm.L"], FRAMES)
    assert missed[14:25, 0].max() < 1e-3 and missed[36:45, 1].max() < 1e-3
    assert judge.farthest(path[[0, 3, 56, 59], 0], rest) < 1e-4
    assert judge.peak_acceleration(path) < 60


@pytest.mark.parametrize("feet", ["pinned", "free"])
def test_a_pin_that_leaves_and_comes_back_gives_no_pop(rig, feet):
    for foot in ("foot.L", "foot.R") if feet == "pinned" else ():
        ops.add_pin(bone=foot, rotation=True)
    handle = api.add_pin(rig, "hand.L").handle
    stage.key(handle, "location", {1: handle.location[:], 45: (1.5, -0.9, 1.7), 90: handle.location[:]})
    notes = api.bake_pins(rig, 1, 90).notes
    missed = judge.pin_misses(rig, range(1, 91))[0]
    if feet == "pinned":
        assert 'The pin on "hand.L" misses by' in notes[0] and missed[:, :2].max() < 1e-3
    else:
        assert "pull the feet" in notes[0] and missed.max() < 1e-3
    assert judge.peak_acceleration(judge.joints(rig, PLAIN_NAMES, range(1, 91))) < 40


@pytest.mark.slow
def test_the_climbing_demo_keeps_hands_and_feet_on_the_rungs(scene):
    rig = climb_shot.make(lambda words: None)[0]
    frames = range(1, scene.frame_end + 1)
    assert judge.pin_misses(rig, frames)[0].max() < 1e-3
    path = judge.joints(rig, PLAIN_NAMES, frames)
    assert path[-1, 0, 2] > path[0, 0, 2] + 0.8 and judge.peak_acceleration(path) < 60


def test_undo_and_redo_after_each_operator():
    bpy.ops.ed.undo_push()
    ops.add_character()
    bpy.context.scene.frame_end = 20
    steps = (
        ops.pin_limbs,
        lambda: ops.drag(bone="hand.L", offset=(-0.2, 0, 0)),
        ops.bake_pins,
        ops.plant_feet,
        lambda: ops.remove_bake(kind="PLANT"),
        lambda: ops.remove_pin(index=0),
    )
    for step in steps:
        bpy.ops.ed.undo_push()
        before = judge.file_state()
        step()
        bpy.ops.ed.undo_push()
        after = judge.file_state()
        bpy.ops.ed.undo()
        assert judge.file_state() == before != after
        bpy.ops.ed.redo()
        assert judge.file_state() == after


def test_a_range_that_is_too_long_or_backward_is_refused(rig):
    ops.pin_limbs()
    for start, end in ((1, 50_000), (10, 5)):
        with judge.refused("choose a range of 1 to 20000 frames"):
            ops.bake_pins(frame_start=start, frame_end=end)


@pytest.mark.slow
def test_a_hand_is_pinned_to_a_prop_in_the_other_hand(rig):
    rigs.key_pose(rig, "upper_arm.R", "rotation_quaternion", {1: (1, 0, 0, 0), 60: (1, 0.1, 0, 0.1)})
    for bone, offset in (("hand.R", (0.65, -0.35, -0.2)), ("hand.L", (-0.6, -0.3, -0.2))):
        bpy.context.scene.tool_settings.use_keyframe_insert_auto = True
        ops.drag(bone=bone, offset=offset)
    prop = stage.empty("Rifle")
    prop.parent, prop.parent_type, prop.parent_bone = rig, "BONE", "hand.R"
    bpy.context.view_layer.update()
    ops.add_pin(bone="hand.L", target="Rifle", in_place=True, rotation=True)
    carried = judge.joints(rig, ["hand.R"], range(1, 16))
    assert api.bake_pins(rig, 1, 15).notes == []
    assert judge.pin_misses(rig, range(1, 16))[0].max() < 1e-3
    assert judge.farthest(judge.joints(rig, ["hand.R"], range(1, 16)), carried) < 1e-3

    bpy.context.scene.tool_settings.use_keyframe_insert_auto = False
    assert api.drag_joint(rig, "hand.R", (0.05, 0, 0.2)) == []
    hands = judge.now(rig, ["hand.L", "hand.R"])
    assert hands[1, 2] > carried[-1, 0, 2] + 0.19
    assert judge.farthest(hands[0], np.array(rig.footwork.pins[0].handle.matrix_world.translation)) < 1e-3
    with judge.refused("moves with that bone"):
        ops.add_pin(bone="forearm.R", target="Rifle")


def test_a_rotation_pin_on_a_target_scaled_to_nothing_is_refused(rig):
    ops.add_pin(bone="hand.L", target=stage.empty("Cup").name, in_place=True, rotation=True)
    bpy.data.objects["Cup"].scale = 0, 0, 0
    for operator in (ops.solve_pose, ops.bake_pins):
        with judge.refused("scaled to 0"):
            operator()
