"""Check Motion finds what was put wrong, on the right frame, and nothing in good motion."""

import bpy
import numpy as np
import pytest
from footwork import api
from footwork.demo.sets import add_obstacle, add_prop
from footwork.solvers import review
from hypothesis import given
from hypothesis import strategies as st
from support import clips, judge, plans, rigs, stage

footwork = bpy.ops.footwork


def found(rig, frames, kind):
    return [fault for fault in api.check_motion(rig, frames[0], frames[-1]) if fault.kind == kind]


@pytest.mark.slow
def test_a_stray_key_and_a_cart_are_listed_and_jumped_to(rig, scene):
    frames = stage.walk(2)
    scene.frame_end = frames[-1]
    footwork.check_motion()
    assert rig.footwork.check.summary.endswith(
        "no sliding, sinking, floating, jitter, pops, spins, tears or collisions."
    )
    with judge.refused("No fault"):
        footwork.next_fault()
    rigs.key_pose(rig, "forearm.L", "rotation_quaternion", {20: (0.8, 0.6, 0, 0)})
    plans.moving_box("Cart", {1: (1.7, 9), 70: (1.7, 0), 100: (1.7, -9)}, (1, 0.4, 1))
    keys = judge.keys(rig.footwork.bake)
    footwork.check_motion()
    pop, hit = rig.footwork.check.findings
    assert (pop.kind, pop.frame, pop.subject) == ("POP", 20, "hand.L")
    assert (hit.kind, hit.subject) == ("COLLISION", "Cart") and 60 < hit.frame_start < 70 < hit.frame_end < 76
    assert judge.same_keys(judge.keys(rig.footwork.bake), keys) and scene.frame_current == 1
    for wanted, backward in ((pop, False), (hit, False), (pop, True)):
        footwork.next_fault(backward=backward)
        assert scene.frame_current == wanted.frame


@pytest.mark.slow
def test_a_twist_of_the_head_is_a_pop_and_a_thin_floor_is_measured_from_its_top(rig):
    stage.add_ground(add_prop("Slab", (0, 0, -0.1), (20, 20, 0.1)))
    stage.walk(2)
    rigs.key_pose(rig, "head", "rotation_quaternion", {20: (0.83, 0, 0.56, 0)})
    assert [(fault.worst, fault.subject) for fault in found(rig, range(10, 35), "POP")] == [(20, "head")]
    rig.location.z = -0.09
    assert max(fault.amount for fault in found(rig, range(10, 15), "SINK")) == pytest.approx(0.09, abs=0.003)


@pytest.mark.slow
def test_a_carried_cycle_slides_and_sinks_by_as_much_as_is_measured():
    (rig, names), frames = stage.carried_walk_loop(1.1), range(1, 61)
    figures, faults = judge.measure().feet(take := judge.record(rig, names, frames)), api.check_motion(rig, 1, 60)
    for kind, name in (("SLIDE", "slide_mm"), ("SINK", "sink_mm")):
        worst = max(fault.amount for fault in faults if fault.kind == kind)
        assert 1000 * worst * take.scale == pytest.approx(figures[name], rel=0.1)


@pytest.mark.slow
def test_stairs_are_ground_until_they_rise_into_the_feet(rig):
    ground, length = stage.stairs(1.0, 0.32, 2, down=False)
    frames = stage.walk(length / 2)
    assert not api.check_motion(rig, frames[0], frames[-1])
    ground[0].location.z = 0.03
    assert max(fault.amount for fault in found(rig, frames, "SINK")) == pytest.approx(0.03, abs=0.003)


def test_a_skeleton_with_no_mesh_and_an_animal_are_checked():
    bpy.ops.import_anim.bvh(filepath=str(clips.capture(clips.FEW[2])), global_scale=0.01)
    add_obstacle("Block", (*judge.joints(rig := bpy.context.object, ["Hips"], [30])[0, 0, :2], 0), (0.1, 0.1, 2))
    assert [fault.first <= 30 <= fault.last for fault in found(rig, range(10, 50), "COLLISION")] == [True]
    fox = stage.import_rig("Fox.glb")
    stage.play(fox, "Walk")
    assert found(fox, range(1, 30), "SLIDE")


@given(st.floats(-0.3, 0.3), st.floats(-0.04, 0.04), st.floats(0.001, 0.1))
def test_a_pivot_is_no_slip_and_a_shift_is_its_length(angle, pivot, shift):
    places, rows = np.array([(-0.1, -0.04), (0.1, -0.04), (0.1, 0.04), (-0.1, 0.04)]), np.arange(4)
    turn = np.array([(np.cos(angle), np.sin(angle)), (-np.sin(angle), np.cos(angle))])
    pivoted, shifted = (places - (pivot, 0)) @ turn + (pivot, 0), places + (0, shift)
    before = review.Patch(rows, places, places, 0)
    assert review.slip(before, review.Patch(rows, pivoted, pivoted, 0)) < 1e-9
    assert review.slip(before, review.Patch(rows, shifted, shifted, 0)) == pytest.approx(shift)
    assert review.slip(before, review.Patch(rows, shifted, places, 0)) == 0  # the ground has gone along
