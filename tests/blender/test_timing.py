"""Editing when feet land."""

import bpy
import numpy as np
import pytest
from footwork import api
from support import judge, stage
from support.stage import PLAIN_NAMES, prints_of

footwork = bpy.ops.footwork


def first_touch(rig, footprint, frames):
    take = judge.record(rig, PLAIN_NAMES, frames)
    sole = take.soles[footprint.footwork.footprint.side == "RIGHT"]
    near = np.linalg.norm(sole.mean(axis=1) - footprint.location, axis=-1) < 0.15
    return frames[np.argmax(near & (sole[..., 2].min(axis=1) < 0.001))]


@pytest.mark.slow
@pytest.mark.parametrize(("gait", "length", "row"), [("WALK", 6, 7), ("RUN", 14, 8)])
def test_land_here_on_frame_96(rig, scene, gait, length, row):
    stage.walk(length, gait=gait)
    footprint = prints_of(rig)[1][row]
    assert abs(footprint.footwork.footprint.land_frame - 96) > 3
    footwork.land_on_frame(footprint=footprint.name, frame=96)
    scene.frame_set(40)
    frames = stage.bake()
    assert frames[0] == 1 and first_touch(rig, footprint, frames) == 96
    judge.assert_planted(judge.record(rig, PLAIN_NAMES, frames), walking=gait == "WALK")


def test_a_second_mark_leaves_the_first(rig):
    stage.walk(8)
    early, late = (prints_of(rig)[1][row] for row in (5, 10))
    footwork.land_on_frame(footprint=early.name, frame=70)
    footwork.land_on_frame(footprint=late.name, frame=160)
    assert [each.footwork.footprint.land_frame for each in (early, late)] == pytest.approx([70, 160], abs=1e-3)
    footwork.land_on_frame(footprint=early.name, frame=80)
    assert [each.footwork.footprint.land_frame for each in (early, late)] == pytest.approx([80, 160], abs=1e-3)


def test_a_frame_that_cannot_be_met_is_refused(rig):
    stage.walk(6)
    with judge.refused("cannot be stretched to frame 12"):
        footwork.land_on_frame(footprint=prints_of(rig)[1][8].name, frame=12)


@pytest.mark.slow
def test_the_gait_follows_the_timing_alone(rig):
    stage.walk(7)
    objects = prints_of(rig)[1]
    for footprint in objects[4:8]:
        footprint.footwork.footprint.contact_frames = 11
    take = judge.record(rig, PLAIN_NAMES, stage.bake())
    assert judge.assert_planted(take, walking=False)["hover_mm"] > 10
    footwork.retime_footprints()
    judge.assert_planted(judge.record(rig, PLAIN_NAMES, stage.bake()))


def test_selected_prints_become_a_run(rig):
    stage.walk(9)
    for footprint in prints_of(rig)[1][5:10]:
        footprint.select_set(True)
    footwork.retime_footprints(gait="RUN")
    assert np.flatnonzero(prints_of(rig)[0].flight_before).tolist() == [5, 6, 7, 8, 9]
    judge.assert_planted(judge.record(rig, PLAIN_NAMES, stage.bake()), walking=False)


def test_a_rippled_drag_makes_a_pause(rig):
    frames = stage.walk(5)
    before, objects = prints_of(rig)
    footwork.drag_timing(footprint=objects[4].name, moves_lift=True, ripple=True, frames=30)
    assert np.allclose(prints_of(rig)[0].land - before.land, np.arange(len(before)) > 5, atol=1e-5)
    longer = stage.bake()
    assert len(longer) == len(frames) + 30
    judge.assert_planted(judge.record(rig, PLAIN_NAMES, longer))


def test_a_pause_is_spent_on_both_feet(rig):
    stage.walk(6)
    step = prints_of(rig)[1][6]
    landed = round(step.footwork.footprint.land_frame)
    footwork.drag_timing(footprint=step.name, moves_landing=True, moves_lift=True, ripple=True, frames=60)
    judge.assert_planted(judge.record(rig, PLAIN_NAMES, stage.bake()))
    assert judge.farthest(*judge.joints(rig, ["toe.L", "toe.R"], [landed, landed + 40])) < 0.02


@pytest.mark.slow
def test_a_duplicate_leaves_a_fixed_landing_and_retiming_frees_it(rig):
    stage.walk(6)
    objects = prints_of(rig)[1]
    footwork.land_on_frame(footprint=objects[7].name, frame=120)
    stage.activate(objects[3])
    bpy.ops.object.duplicate()
    bpy.context.object.location.x += 0.35
    assert first_touch(rig, objects[7], stage.bake()) == 120 == round(objects[7].footwork.footprint.land_frame)
    assert bpy.context.object.footwork.footprint.land > objects[3].footwork.footprint.land
    stage.activate(rig)
    footwork.retime_footprints()
    assert not objects[7].footwork.footprint.is_fixed


def test_the_frame_rate_does_not_change_the_motion(rig, scene):
    at_30 = judge.joints(rig, PLAIN_NAMES, stage.walk(4)[::5])
    scene.render.fps = 24
    at_24 = judge.joints(rig, PLAIN_NAMES, stage.bake(keep_start=True)[::4])
    assert judge.farthest(at_24[: len(at_30) - 1], at_30[:-1]) < 0.02


def test_a_landing_that_hurries_the_steps_says_so(rig):
    stage.walk(4)
    landing = stage.prints_of(rig)[1][5]
    frame = landing.footwork.footprint.land_frame
    assert not api.land_on_frame(rig, landing, 0.9 * frame)
    assert "% of their pace" in api.land_on_frame(rig, landing, 0.6 * frame)[0]
