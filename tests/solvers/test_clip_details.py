"""Fingers between hands of any build, mirrored details, and the stored form of a clip."""

from dataclasses import replace

import numpy as np
import pytest
from footwork.solvers.arrays import angle_between, unit
from footwork.solvers.character.hands import hands_of, phalanges
from footwork.solvers.errors import FootworkError
from footwork.solvers.motion.mirroring import mirrored
from footwork.solvers.retarget.clip import pack, unpack
from footwork.solvers.retarget.collars import with_collars
from footwork.solvers.retarget.fingers import finger_details
from footwork.solvers.retarget.reading import read_clip
from footwork.solvers.rotations import from_vectors
from footwork.solvers.skeleton import Skeleton
from hypothesis import given, settings
from hypothesis import strategies as st
from support import figures, gestures

BODY = figures.character()


def with_hands(fingers, joints, seed):
    """The mannequin with fewer fingers and joints, which have no useful names and any rolls."""
    rig = BODY.stance.rig
    dropped = {
        bone
        for hand in hands_of(BODY.stance)
        for at, finger in enumerate(hand.fingers)
        for bone in finger[joints if at < fingers else 0 :]
    }
    kept = [bone for bone in range(len(rig)) if bone not in dropped]
    in_hands = {bone for hand in hands_of(BODY.stance) for digit in hand.digits for bone in digit}
    names = tuple(f"Bone.{bone}" if bone in in_hands else rig.names[bone] for bone in kept)
    parents = tuple(kept.index(rig.parents[bone]) if rig.parents[bone] >= 0 else -1 for bone in kept)
    axes = from_vectors(np.random.default_rng(seed).normal(size=(len(kept), 3)))
    return figures.character(Skeleton(names, parents, rig.heads[kept], rig.tails[kept], axes))


def fist(side, curl, count=8):
    bends = np.zeros((count, 5, 3, 3))
    bends[:, 1:, :, 0] = curl * (2 * side - 1)
    return bends


def last_phalanx(stance, details, side):
    """The way that it points, in the hand's own axes."""
    hand = hands_of(stance)[side]
    finger = hand.fingers[0]
    return hand.axes @ stance.turns[hand.bone].T @ details[finger[-1]][0] @ unit(phalanges(stance.rig, finger)[-1])


@settings(max_examples=12, deadline=None, derandomize=True)
@given(
    st.integers(1, 4), st.integers(2, 3), st.integers(1, 4), st.integers(2, 3), st.floats(0.6, 1.4), st.integers(0, 1)
)
def test_a_curl_goes_from_any_hand_to_any_other(fingers, joints, other_fingers, other_joints, curl, side):
    source, target = with_hands(fingers, joints, 1), with_hands(other_fingers, other_joints, 2)
    motion = replace(gestures.standing(source, 8), details=finger_details(source.stance, side, fist(side, curl)))
    bends = read_clip(gestures.recording_of(source, motion)).tracks[("left_fingers", "right_fingers")[side]]
    found = last_phalanx(target.stance, finger_details(target.stance, side, bends), side)
    angle = curl * (3 if other_joints == 3 else 2.75)
    assert angle_between(found, np.array([0, (2 * side - 1) * np.sin(angle), -np.cos(angle)])) < 0.02


def test_a_mirrored_fist_and_shrug_are_on_the_other_side():
    stance = BODY.stance

    def posed(side):
        swings = np.zeros((8, 2, 3))
        swings[:, side] = np.array([0.3, 0, 0.2]) * (1 - 2 * side)
        motion = replace(gestures.standing(BODY, 8), details=finger_details(stance, side, fist(side, 1.2)))
        return with_collars(stance, motion, swings)

    found, wanted = mirrored(stance, posed(0)), posed(1)
    assert found.details.keys() == wanted.details.keys() and np.allclose(found.offsets, wanted.offsets, atol=1e-5)
    assert all(np.allclose(found.details[bone], turns, atol=1e-4) for bone, turns in wanted.details.items())


def test_a_stored_clip_keeps_its_tracks_and_one_of_format_1_has_none():
    clip = read_clip(gestures.recording_of(BODY, gestures.clap(BODY)))
    text = pack(clip)
    again, old = unpack(text), unpack(text.split()[0])
    assert "meeting" in clip.tracks and again.tracks.keys() == clip.tracks.keys() and not old.tracks
    assert all(np.allclose(again.tracks[name], values, atol=1e-5) for name, values in clip.tracks.items())
    assert np.array_equal(old.motion.turns, again.motion.turns)
    with pytest.raises(FootworkError, match="damaged"):
        unpack(text[:-200])
