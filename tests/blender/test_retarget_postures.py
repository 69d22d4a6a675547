"""Clips that are not on their feet: swimming, falling, lying, wheeling over the hands, and going on all fours."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from footwork import api
from footwork.scene.clip_files import read_file
from footwork.solvers.arrays import UP, angle_between, norm
from footwork.solvers.retarget.clip import pack, unpack
from footwork.solvers.retarget.reading import read_clip
from footwork.solvers.retarget.recording import find_roles, up_axis
from footwork.solvers.rotations import pitch, roll
from support import clips, figures, gestures, judge, rooms, stage

PERFORMER = figures.character()
LIBRARY = "AnimationLibrary_Godot_Standard.gltf"


@cache
def animations(file):
    found = read_file(stage.shared(f"data/rigs/{file}"))
    return {name.partition(": ")[2]: recording for name, recording in found.items()}


def turned(recording, turn):
    return replace(recording, heads=recording.heads @ turn.T, turns=turn @ recording.turns)


def level_body(height):
    """On its back, with its hips this many legs over the floor."""
    motion = gestures.standing(PERFORMER, 20)
    motion = motion.moved(np.eye(3), -motion.root).moved(pitch(-np.pi / 2), height * PERFORMER.leg * UP)
    return gestures.recording_of(PERFORMER, motion)


@pytest.mark.parametrize("has_skin", [True, False])
@pytest.mark.parametrize("height", [0.6, 1.2, 3])
def test_a_level_body_in_the_air_is_not_stood_up(height, has_skin):
    recording = replace(level_body(height), character=PERFORMER if has_skin else None)
    assert up_axis(recording, find_roles(recording)) == pytest.approx(UP)


@pytest.mark.parametrize("has_skin", [True, False])
@pytest.mark.parametrize("turn", [pitch(np.pi / 2), pitch(-np.pi / 2), roll(np.pi / 2), roll(np.pi)])
def test_animation_with_another_up_axis_than_its_rest_pose_is_stood_up(turn, has_skin):
    recording = turned(gestures.recording_of(PERFORMER, gestures.standing(PERFORMER, 20), has_skin), turn)
    assert up_axis(recording, find_roles(recording)) == pytest.approx(turn @ UP)


def test_what_lies_is_stored_with_the_clip():
    clip = read_clip(replace(level_body(0.1), character=replace(PERFORMER, has_skin=True)))
    assert unpack(pack(clip)).tracks["lying"] == pytest.approx(clip.tracks["lying"], abs=1e-6)
    upright = read_clip(gestures.recording_of(PERFORMER, gestures.standing(PERFORMER, 20)))
    assert unpack(pack(upright)).tracks.keys() == upright.tracks.keys() - {"lying"}


@pytest.mark.slow
def test_a_swimmer_stays_level():
    swim = animations(LIBRARY)["Swim_Fwd_Loop"]
    rig, names = rooms.at_rest("human-female")
    take = judge.record(rig, names, clips.played(rig, swim))
    trunks = (take.arms[:, :, 0] - take.legs[:, :, 0]).mean(axis=1)
    assert np.degrees(angle_between(trunks, UP)).min() > 70


@pytest.mark.slow
@pytest.mark.parametrize(
    ("file", "name"),
    [(LIBRARY, "Jump_Loop"), (LIBRARY, "Swim_Idle_Loop"), (LIBRARY, "Swim_Fwd_Loop"), ("Rogue.glb", "Jump_Idle")],
)
def test_a_loop_in_the_air_has_no_contacts_and_gains_no_bob(file, name):
    recording = animations(file)[name]
    assert not read_clip(recording).motion.contacts.any()
    rig, names = rooms.at_rest("human-female")
    take = judge.record(rig, names, clips.played(rig, recording, keep_timing=True))
    roles = find_roles(recording)
    scale = norm(np.diff(take.legs[0, 0, :3], axis=0)).sum() / recording.leg_bones(roles).sum()
    source = recording.heads[:: round(recording.rate / 30), [leg[:3] for leg in roles.legs]] * scale
    bobs, jolts = [], []
    for legs in (source, take.legs[:, :, :3]):
        bobs.append(np.ptp(legs[:, :, 0, 2].mean(axis=1)))
        jolts.append(norm(np.diff(legs, 2, axis=0)).max())
    assert bobs[1] == pytest.approx(bobs[0], abs=0.01) and jolts[1] < 1.5 * jolts[0] + 0.001


@pytest.mark.slow
def test_clips_on_the_ground_keep_their_contacts():
    aloft = {"Jump_Loop", "Swim_Idle_Loop", "Swim_Fwd_Loop"}
    assert {name for name, each in animations(LIBRARY).items() if not read_clip(each).motion.contacts.any()} == aloft
    assert read_clip(animations("Rogue.glb")["Throw"]).motion.contacts.any()
    assert read_clip(animations("CesiumMan.glb")[""]).motion.contacts.any()


@pytest.mark.slow
@pytest.mark.parametrize("name", ["Death_A", "Death_B", "Lie_Idle"])
def test_what_lies_on_the_floor_lies_on_it_on_a_thinner_body(name):
    recording = animations("Rogue.glb")[name]
    rig, names = rooms.at_rest("human-female")
    last = clips.played(rig, recording)[-1]
    skin = judge.skin(rig, last)
    joints = judge.joints(rig, [*names[::5], *names[3::5], rig.footwork.bones.chest, "head"], [last])[0]
    hips, chest, head = (
        skin[norm(skin[:, None] - each).min(axis=1) < 0.17, 2].min() for each in np.split(joints, [2, 5])
    )
    assert hips < 0.03 and chest < 0.05 and head < 0.08 and skin[:, 2].min() > -0.01


@pytest.mark.slow
@pytest.mark.parametrize(("capture", "contacts"), [("90_02.bvh", 2), ("49_08_cmu.fbx", 4), ("49_06.bvh", 2)])
def test_a_cartwheel_is_on_its_hands(capture, contacts):
    rig, names = rooms.at_rest("human-female")
    bake = api.retarget(rig, clips.capture(f"contact/{capture}"))
    frames = range(bake.frame_start, bake.frame_end + 1)
    measure = judge.measure()
    hands = measure.feet(measure.record(judge.body(rig, names), frames, supports=names[4::5]))
    lowest = np.array([judge.skin(rig, frame)[:, 2].min() for frame in frames])
    assert hands["contacts"] >= contacts and hands["slide_mm"] <= 5, hands
    assert lowest.min() > -0.01 and lowest.max() < 0.03


@pytest.mark.slow
@pytest.mark.parametrize("name", ["Survey", "Walk", "Run"])
def test_every_gait_of_a_fox_is_refused(name):
    with pytest.raises(api.FootworkError, match="stands on four legs"):
        read_clip(animations("Fox.glb")[name])


@pytest.mark.slow
def test_a_foot_that_skates_into_a_lunge_gets_there():
    attack = clips.library_recording("Sword_Attack")
    feet = attack.heads[:, [attack.skeleton.names.index(f"DEF-foot.{side}") for side in "LR"]]
    rig, names = rooms.at_rest("AnimationLibrary")
    frames = clips.played(rig, attack)
    own = judge.joints(rig, [names[2], names[7]], frames)
    spans = [np.linalg.norm(each[:, 0] - each[:, 1], axis=1).max() for each in (feet, own)]
    assert spans[1] == pytest.approx(spans[0], abs=0.06)
    judge.assert_planted(judge.record(rig, names, frames), walking=False)
