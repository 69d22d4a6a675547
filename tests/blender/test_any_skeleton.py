"""Pins and dragging on what is no biped."""

from itertools import pairwise

import bpy
import numpy as np
from footwork import api
from mathutils import Vector
from support import judge, rigs, stage

ops = bpy.ops.footwork
PAWS = ["b_RightHand_08", "b_LeftHand_011", "b_LeftFoot02_018", "b_RightFoot02_022"]


def fox():
    rig = stage.import_rig("Fox.glb")
    return rig, judge.now(rig, ["b_Hip_01"])[0, 2]


def test_the_fox_crouches_on_pinned_paws():
    rig, height = fox()
    ops.pin_limbs()
    assert sorted(pin.bone for pin in rig.footwork.pins) == sorted(PAWS)
    before = judge.now(rig, [*PAWS, "b_Head_05"])
    ops.drag(bone="b_Head_05", offset=(0, 0, -0.4 * height))
    after = judge.now(rig, [*PAWS, "b_Head_05"])
    assert judge.farthest(after[:4], before[:4]) < 1e-4 * height
    assert judge.farthest(after[4], before[4] - (0, 0, 0.4 * height)) < 0.01 * height


def test_the_foxs_tail_is_held_while_it_walks():
    rig, height = fox()
    stage.play(rig, "Walk")
    api.add_pin(rig, "b_Tail03_014").handle.location.z += 0.2 * height
    assert api.bake_pins(rig, 1, 40).notes == []
    assert judge.pin_misses(rig, range(1, 41))[0].max() < 1e-3 * height


def test_a_tail_follows_its_tip_in_a_smooth_curve_from_a_fixed_base():
    rig = rigs.chain([(0, at / 10, 1) for at in range(13)])
    ops.drag(bone="11", at_tail=True, offset=(0.4, -0.4, 0.3))
    links = np.diff(judge.now(rig, map(str, range(12))), axis=0)
    assert (rig.pose.bones["11"].tail - Vector((0.4, 0.8, 1.3))).length < 0.002
    assert rig.pose.bones["0"].head == Vector((0, 0, 1))
    assert max(Vector(a).angle(b) for a, b in pairwise(links)) < 0.5


def robot_arm():
    rig = rigs.chain([(0, 0, 0), (0, 0, 0.3), (0, 0, 0.9), (0, 0.5, 0.9), (0, 0.65, 0.9)])
    for bone, free in zip(rig.pose.bones, "yxxx", strict=True):
        bone.rotation_mode = "XYZ"
        for axis in "xyz":
            setattr(bone, f"lock_ik_{axis}", axis != free)
    return rig


def test_a_robot_arm_follows_a_target_twice_round_its_base_with_no_flip():
    rig, part = robot_arm(), stage.empty("Part", (0, 0, 0.7))
    for axis, function in enumerate(("sin", "cos")):
        part.driver_add("location", axis).driver.expression = f"0.6 * {function}(frame / 10)"
    ops.add_pin(bone="3", at_tail=True, target="Part")
    assert api.bake_pins(rig, 1, 125).notes == []
    assert judge.pin_misses(rig, range(1, 126))[0].max() < 1e-3
    assert judge.peak_acceleration(judge.joints(rig, "123", range(1, 140))) < 60


def test_a_robot_arm_follows_a_target_on_its_own_axes_and_limits():
    rig = robot_arm()
    shoulder = rig.pose.bones["1"]
    shoulder.use_ik_limit_x, shoulder.ik_min_x, shoulder.ik_max_x = True, -0.4, 0.4
    part = stage.empty("Part")
    stage.key(part, "location", {30: (0.6, 0.2, 0.4), 60: (0.3, -0.5, 1.1), 1: (0, 0.65, 0.9)})
    ops.add_pin(bone="3", at_tail=True, target="Part")
    bpy.context.scene.frame_end = 60
    assert api.bake_pins(rig, 1, 60).notes == []
    assert judge.pin_misses(rig, range(1, 61))[0].max() < 1e-3
    for (path, axis), keys in judge.keys(rig.footwork.pin_bake).items():
        bone = int(path.split('"')[1])
        assert path.endswith("rotation_euler")
        assert np.abs(keys[:, 1]).max() < (1e-4 if axis != (bone == 0) else 0.4001 if bone == 1 else np.pi)


def test_a_fixed_chain_says_what_is_beyond_its_reach():
    rig = rigs.chain([(0, 0, at / 2) for at in range(4)])
    api.add_pin(rig, "2", target=stage.empty("Far", (3, 0, 0)), at_tail=True)
    assert "beyond what the body's length" in api.solve_pose(rig)[0]
    assert rig.pose.bones["2"].tail.x > 1.45


def test_plant_feet_needs_legs():
    bpy.ops.object.armature_add()
    with judge.refused("biped"):
        ops.plant_feet()
