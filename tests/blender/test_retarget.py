"""Captures and other rigs' animation on a character."""

import bpy
import numpy as np
import pytest
from footwork import api
from support import clips, judge, rigs, rooms, stage

WALK = "other-skeletons/cmu_12_01_walk.bvh"  # 120 frames per second, with a T-pose first


def retargeted(rig, names, source, **options):
    bake = api.retarget(rig, clips.capture(source) if isinstance(source, str) else source, **options)
    return judge.record(rig, names, range(bake.frame_start, bake.frame_end + 1))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["human-female", "Rogue", "CesiumMan"])
def test_a_capture_with_no_human_zero_pose_and_sunken_toes_is_a_planted_walk(name):
    take = retargeted(*rooms.at_rest(name), "locomotion-accad/Male1_B3_Walk.bvh")
    judge.assert_planted(take)
    gait = judge.measure().gait(take)
    assert gait["arm_leg_phase"] < -0.85 and gait["knee_straightest_deg"] < 25 and gait["foot_pitch_deg"] > 35


def test_a_fast_capture_has_its_own_speed_in_a_slow_scene_and_no_t_pose(rig, scene):
    scene.render.fps = 24
    take = retargeted(rig, stage.PLAIN_NAMES, WALK, keep_timing=True)
    arms = take.arms[0, :, 1] - take.arms[0, :, 0]
    assert len(take.legs) / 24 == pytest.approx(4.35, abs=0.1) and (arms[:, 2] < -0.35).all()


def test_a_glitch_in_a_hand_does_not_show(rig):
    take = retargeted(rig, stage.PLAIN_NAMES, "locomotion-cmu16/16_15.bvh")
    assert judge.measure().peak_acceleration(take) < 60


def test_the_operator_copies_an_armature_and_leaves_it_alone(rig):
    bpy.ops.import_anim.bvh(filepath=str(clips.capture(WALK)))
    source = bpy.context.object
    keys = judge.keys(source.animation_data.action)
    stage.activate(rig).location = 5, 0, 0
    assert bpy.ops.footwork.retarget(source=source.name, source_rate=120) == {"FINISHED"}
    start, end = map(round, rig.footwork.bake.frame_range)
    take = judge.record(rig, stage.PLAIN_NAMES, range(start, end + 1))
    judge.assert_planted(take)
    assert 3.5 < (end - start) / 30 < 5 and judge.farthest(take.legs[0, :, 0, :2].mean(axis=0), (5, 0)) < 0.1
    assert judge.same_keys(judge.keys(source.animation_data.action), keys)


@pytest.mark.slow
def test_a_source_is_read_for_as_long_as_what_lies_under_its_layer(rig):
    frames, other = stage.walk(1.5), api.add_character()
    api.add_layer(rig)
    rigs.key_pose(rig, "head", "rotation_quaternion", {9: (0.95, 0, 0.3, 0)})
    assert api.retarget(other, rig).frame_end == pytest.approx(frames[-1], abs=5)
    stage.activate(rig)
    count = len(stage.prints_of(rig)[1])
    bpy.ops.footwork.footprints_from_animation()
    assert len(stage.prints_of(rig)[1]) == count


def test_a_rig_that_is_not_animated_is_refused(rig):
    other = api.add_character()
    stage.activate(rig)
    with judge.refused("has no animation"):
        bpy.ops.footwork.retarget(source=other.name)


@pytest.mark.slow
@pytest.mark.parametrize(
    "folder",
    ["locomotion-accad", "locomotion-cmu16", "behaviours-accad", "behaviours-cmu", "contact", "other-skeletons"],
)
def test_every_sample_capture_retargets(rig, folder):
    for name in clips.folder(folder):
        take = retargeted(rig, stage.PLAIN_NAMES, name)
        figures = judge.measure().feet(take)
        assert np.isfinite(take.legs).all() and figures["sink_mm"] <= 5, (name, figures)
        assert figures["slide_mm"] <= 5 or not folder.startswith("locomotion"), (name, figures)


@pytest.mark.slow
def test_a_slow_dance_at_its_own_rate_keeps_its_speed(rig, scene):
    bpy.ops.import_anim.bvh(filepath=str(clips.capture("other-skeletons/05_20-daz.bvh")), use_fps_scale=True)
    bake = api.retarget(rig, bpy.context.object, keep_timing=True)
    assert (bake.frame_end - bake.frame_start) / 30 == pytest.approx(9.1, abs=0.15) and not bake.notes


def test_a_source_in_rest_position_gives_its_animation_and_stays_so(rig):
    bpy.ops.import_anim.bvh(filepath=str(stage.shared("data/odd-clips/plain.bvh")))
    source = bpy.context.object
    source.data.pose_position = "REST"
    armatures = len(bpy.data.armatures)
    take = retargeted(rig, stage.PLAIN_NAMES, source, keep_timing=True)
    assert judge.farthest(take.legs[0, :, 0], take.legs[-1, :, 0]) > 1.3 and len(take.legs) == 70
    assert source.data.pose_position == "REST" and len(bpy.data.armatures) == armatures


@pytest.mark.slow
def test_a_soloed_track_is_the_source_even_while_it_is_muted(rig):
    source = stage.load_character("AnimationLibrary")[0]
    next(track for track in source.animation_data.nla_tracks if track.name == "Walk_Loop").is_solo = True
    take = retargeted(rig, stage.PLAIN_NAMES, source, keep_timing=True)
    assert len(take.legs) == 41 and np.ptp(take.legs[:, 0, 2, 1]) > 0.4


def test_a_single_pose_retargets(rig):
    source = api.add_character()
    for bone in ("upper_arm.L", "upper_arm.R", "forearm.L", "forearm.R"):
        rigs.key_pose(source, bone, "rotation_quaternion", {1: (0.92, 0.38, 0, 0)})
    wanted = judge.record(source, stage.PLAIN_NAMES, [1]).arms[0]
    arms = retargeted(rig, stage.PLAIN_NAMES, source).arms
    assert (
        judge.farthest(np.diff(arms[0], axis=1), np.diff(wanted, axis=1)) < 0.02 and np.ptp(arms, axis=0).max() < 1e-3
    )
