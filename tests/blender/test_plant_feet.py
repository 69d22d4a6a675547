"""Plant Feet, on animation that Footwork did not make."""

import bpy
import pytest
from footwork import api
from support import judge, stage

ops = bpy.ops.footwork


@pytest.mark.slow
@pytest.mark.parametrize("speed", [0.9, 1.0, 1.1])
def test_plant_feet_brings_a_carried_cycle_within_the_contact_limits(speed):
    rig, names = stage.carried_walk_loop(speed)
    frames = range(1, 121)
    before = judge.record(rig, names, frames)
    assert judge.measure().feet(before)["slide_mm"] > 100
    assert ops.plant_feet(frame_start=1, frame_end=120) == {"FINISHED"}
    after = judge.record(rig, names, frames)
    assert 0.55 <= judge.assert_planted(after)["stance_share"] <= 0.75
    old, new = (judge.measure().peak_acceleration(take) for take in (before, after))
    assert new <= old


@pytest.mark.slow
def test_plant_feet_says_that_a_cycle_in_place_has_nothing_to_plant():
    rig = stage.carried_walk_loop(0)[0]
    assert "in-place cycle" in api.plant_feet(rig, 1, 60).notes[0]


@pytest.mark.slow
def test_nothing_is_planted_across_a_cut():
    rig, names = stage.carried_walk_loop(1)
    bpy.data.objects["Carrier"].animation_data.drivers[0].driver.expression = "-frame / 30 + 3 * (frame > 60)"
    before = judge.joints(rig, names, range(1, 91))
    ops.plant_feet(frame_start=1, frame_end=90)
    assert judge.farthest(judge.joints(rig, names, range(1, 91)), before) < 0.25
    judge.assert_planted(judge.record(rig, names, range(1, 61)))


def test_the_knees_of_a_captured_walk_get_no_pop():
    path = stage.shared("data/mocap/locomotion-accad/Male1_B3_Walk.bvh")
    bpy.ops.import_anim.bvh(filepath=str(path), global_scale=0.01, use_fps_scale=True)
    rig, frames = stage.activate(bpy.context.object), range(3, 151)
    names = [side + part for side in ("Left", "Right") for part in ("UpLeg", "Leg", "Foot", "ToeBase")]
    before = judge.joints(rig, names, frames)
    ops.plant_feet(frame_start=3, frame_end=150)
    after = judge.joints(rig, names, frames)
    assert before[..., 2].min() < 0 < after[..., 2].min()
    assert judge.peak_acceleration(after) < 1.2 * judge.peak_acceleration(before)
