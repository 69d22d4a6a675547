"""Results of Bake Pins and Plant Feet beside each other, and beside the animator's own keys."""

import bpy
import pytest
from footwork import api
from support import judge, rigs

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
    api.bake_pins(rig, 40, 50)
    assert hand_is_at(rig, 15, LOW) and hand_is_at(rig, 45, HIGH)
    ops.remove_bake(kind="PINS")
    assert hand_is_at(rig, 15, LOW) and not hand_is_at(rig, 45, HIGH)


def test_a_kept_result_stays_under_the_next(rig, handle):
    ops.keep_bake(kind="PINS")
    handle.location = HIGH
    api.bake_pins(rig, 10, 20)
    ops.remove_bake(kind="PINS")
    assert hand_is_at(rig, 15, LOW)


def test_a_result_under_another_cannot_change(rig, handle):
    assert "plant first" in api.plant_feet(rig, 1, 30).notes[-1]
    for operator in (lambda: ops.remove_bake(kind="PINS"), lambda: ops.bake_pins(frame_start=10, frame_end=20)):
        with judge.refused("the result of Plant Feet lies on top"):
            operator()
    ops.remove_bake(kind="PLANT")
    ops.remove_bake(kind="PINS")
    assert len(bpy.data.actions) == 1


@pytest.mark.parametrize("handle", ["ACTION"], indirect=True)
def test_keys_set_in_a_result_are_never_lost(rig, handle, scene):
    turned = (0.8, 0, 0.6, 0)
    rigs.key_pose(rig, "head", "rotation_quaternion", {15: turned})
    assert "kept under this one" in api.bake_pins(rig, 10, 20).notes[0]
    scene.frame_set(15)
    assert rig.pose.bones["head"].rotation_quaternion[:] == pytest.approx(turned, abs=0.05)

    rigs.key_pose(rig, "index_01.L", "rotation_quaternion", {1: (1, 0, 0, 0), 100: turned})
    assert "still play" in api.remove_bake(rig, "pin_bake")[0]
    scene.frame_set(100)
    assert rig.pose.bones["index_01.L"].rotation_quaternion[:] == pytest.approx(turned)
