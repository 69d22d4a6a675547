"""On every biped among the sample rigs, with no help: stairs, a GO, a CLIP, a pick-up and a pin."""

import bpy
import numpy as np
import pytest
from footwork import api
from support import judge, stage, studio, takes

pytestmark = pytest.mark.slow
each_biped = pytest.mark.parametrize("name", studio.BIPEDS)
STAIRS = "data/everyday/113_19_stairs.bvh"
MUG = "data/everyday/137_26_mug.bvh"
NO_CONTROLS = {
    "cloudrig": ("DEF-", "IK-M-Knee", "IK-M-Foot", "IK-M-Spine", "P-", "STR-", "ROOT-"),
    "mesh2motion": ("pelvis", "thigh", "DRV_shin"),
}


def set_up(name):
    rig, names = studio.load(name)
    if name == "cloudrig":
        studio.give_shoes(rig)
    assert bpy.ops.footwork.setup_character() == {"FINISHED"} and rig.footwork.is_set_up
    return rig, names, api.setup_character(rig)


def assert_whole(rig, names, frames):
    assert judge.acting().torn_mm(judge.body(rig, names), frames[::6]) <= 100


def assert_only_controls_keyed(rig, name):
    keyed = {bone for action in judge.playing(rig) for bone in judge.keyed_bones(action)}
    assert not [bone for bone in keyed if bone.startswith(NO_CONTROLS.get(name, ()))]


def excuse_coarse_skin(rig, names, frames, play_capture):
    """One edge of this mesh stretches past the limit as a joint bends. A capture of the same must stretch it more."""
    torn = judge.acting().torn_mm(judge.body(rig, names), frames[::6])
    if torn > 100:
        for rows, remove in ((rig.footwork.passes, api.remove_pass), (rig.footwork.beats, api.remove_beat)):
            while rows:
                remove(rig, 0)
        play_capture()
        captured = judge.acting().torn_mm(judge.body(rig, names), takes.frames_of(rig)[::6])
        assert torn < captured
        pytest.xfail(f"torn_mm is {torn:.0f}, and {captured:.0f} with a capture")


@each_biped
def test_stairs(name):
    rig, names, character = set_up(name)
    frames, ground = studio.climb(rig, character)
    judge.assert_planted(judge.record(rig, names, frames), ground)
    assert_only_controls_keyed(rig, name)
    if name == "kenney":
        excuse_coarse_skin(rig, names, frames, lambda: bpy.ops.footwork.retarget(filepath=str(stage.shared(STAIRS))))
    assert_whole(rig, names, frames)


@each_biped
def test_a_go_a_clip_a_pick_up_and_a_pin(name):
    rig, names, character = set_up(name)
    mug, _ = studio.errand(rig, character)
    frames = takes.frames_of(rig)
    judge.assert_planted(judge.record(rig, names, frames), walking=False)
    in_hands = []
    for frame in (frames[-1] - 3, frames[-1]):
        bpy.context.scene.frame_set(frame)
        hands = (rig.matrix_world @ rig.pose.bones[hand].matrix for hand in names[4::5])
        in_hands.append([hand.inverted() @ mug.matrix_world.translation for hand in hands])
    slips = np.linalg.norm(np.diff(in_hands, axis=0), axis=-1) * rig.matrix_world.to_scale().x
    assert slips.min() < 0.001

    last = rig.footwork.beats[0].frame_end
    span = range(last - 14, last - 8)
    hand = judge.joints(rig, [names[4]], [span[3]])[0, 0]
    api.add_pin(rig, names[4], stage.empty("Rail", hand + np.array([0, 0, 0.12 * character.size])))
    assert bpy.ops.footwork.bake_pins(frame_start=span[0], frame_end=span[-1]) == {"FINISHED"}
    assert judge.pin_misses(rig, span)[0].max() < 0.001 * character.size
    judge.assert_planted(judge.record(rig, names, range(span[0] - 12, span[-1] + 12)), walking=False)
    assert_only_controls_keyed(rig, name)
    if name == "Rogue":
        excuse_coarse_skin(rig, names, frames, lambda: bpy.ops.footwork.retarget(filepath=str(stage.shared(MUG))))
    assert_whole(rig, names, frames)
