"""A pinned hand takes hold of what it is on."""

import bpy
import numpy as np
import pytest
from footwork import api
from footwork.demo.sets import add_obstacle
from mathutils import Vector
from support import judge, rigs, rooms, stage

ops = bpy.ops.footwork


def add_rail(place, upright=False):
    bpy.ops.mesh.primitive_cylinder_add(radius=0.02, depth=1.5, location=place, rotation=(0, 1.571 * (not upright), 0))
    return bpy.context.object


def takes_hold(rig, names, upright):
    shoulder = judge.now(rig, [names[8]])[0]
    rail = add_rail(shoulder + (0, -0.42, -0.25), upright)
    stage.key(rail, "location", {20: rail.location + Vector((0, 0.05, 0.1)), 1: rail.location.copy()})
    stage.activate(rig)
    ops.add_pin(bone=names[9], target=rail.name)
    assert ops.take_hold() == {"FINISHED"}
    posed = judge.acting().grip(judge.body(rig, names), names[9], rail)
    for bone in rig.pose.bones:
        bone.matrix_basis.identity()
    assert not api.bake_pins(rig, 1, 20).notes
    bpy.context.scene.frame_set(14)
    for found in (posed, judge.acting().grip(judge.body(rig, names), names[9], rail)):
        assert found["touching"] >= 4 and found["inside_mm"] <= 3, found
    assert not api.stale_reasons(rig)


@pytest.mark.slow
@pytest.mark.parametrize(("name", "upright"), [("human-female", False), ("AnimationLibrary", True)])
def test_a_hand_closes_round_a_moving_rail(name, upright):
    takes_hold(*rooms.at_rest(name), upright)


@pytest.mark.slow
def test_rigifys_fingers_close_round_a_rail(rigify):
    takes_hold(rigs.add_gloves(rigify), rigs.RIGIFY_NAMES, upright=False)


def test_a_hand_lies_flat_on_a_wall_and_its_fingers_can_be_left_alone(rig):
    wall = add_obstacle("Wall", (0, -0.55), (3, 0.2, 2.5))
    pin = api.add_pin(rig, "hand.R")
    pin.handle.location = -0.2, -0.4, 1.3
    api.take_hold(rig, 0)
    keyed = []
    for pin.use_grip in (False, True):
        api.bake_pins(rig, 1, 3)
        keyed.append(any("index" in name for name in judge.keyed_bones(rig.footwork.pin_bake)))
    bpy.context.scene.frame_set(2)
    found = judge.acting().grip(judge.body(rig, stage.PLAIN_NAMES), "hand.R", wall)
    assert keyed == [False, True] and found["touching"] >= 4 and found["inside_mm"] <= 3
    assert np.isclose(found["opposed_deg"], 0, atol=1)


def test_what_cannot_take_hold_gets_one_sentence(rig):
    for bone, sentence in (("hand.L", "nothing to hold"), ("foot.L", "on no hand")):
        ops.add_pin(bone=bone)
        with judge.refused(sentence):
            ops.take_hold()
