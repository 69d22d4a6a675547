"""Carries fingers over by the way that each phalanx points in its hand, so that no two hands need be built alike."""

from dataclasses import replace

import numpy as np

from ..arrays import UP, Array, norm, smooth, unit
from ..character.hands import Hand, hands_of, phalanges, read_hand
from ..character.model import Stance
from ..rotations import between, from_vectors, inverse, rotate, to_vectors
from ..skeleton import Skeleton
from .clip import FINGERS
from .recording import Recording

_FINGERS, _JOINTS = 4, 3  # of the standard hand, which also has a thumb
_ANIMATED = np.radians(12)  # fingers that never bend this far from rest were not captured
_COLLAPSED = 0.15  # knuckles that are closer together than this share of the palm's length are in no pose at all


def recorded_hand(recording: Recording, arm: tuple[int, ...], turn: Array, side: int) -> tuple[Recording, Hand]:
    """Returns the hand, and the recording with a rest pose in which that can be read. `turn` is its neutral one."""
    if recording.character:
        return recording, hands_of(recording.character.stance)[side]
    heads = recording.skeleton.heads
    forearm = float(norm(heads[arm[2]] - heads[arm[1]]))
    hand = read_hand(recording.skeleton, arm[2], turn, 1 - 2 * side, forearm)
    if len(hand.fingers) > 1:
        knuckles = (heads[[finger[0] for finger in hand.fingers]] - heads[arm[2]]) @ hand.axes.T
        if np.ptp(knuckles[:, 0]) < _COLLAPSED * norm(knuckles).mean():
            recording = _with_posed_rest(recording, arm[2])
            hand = read_hand(recording.skeleton, arm[2], turn, 1 - 2 * side, forearm)
    return recording, hand


def _with_posed_rest(recording: Recording, hand: int) -> Recording:
    """Returns the recording with this hand resting as it is on the middle frame."""
    skeleton = recording.skeleton
    bones = skeleton.descendants(hand)
    posed = recording.turns[len(recording) // 2, hand].T @ recording.turns[len(recording) // 2]
    heads = skeleton.heads.copy()
    for bone in bones:
        parent = skeleton.parents[bone]
        heads[bone] = heads[parent] + posed[parent] @ skeleton.links[bone]
    tails = skeleton.tails.copy()
    tails[bones] = heads[bones] + rotate(posed[bones], (skeleton.tails - skeleton.heads)[bones])
    turns = recording.turns.copy()
    turns[:, bones] = turns[:, bones] @ inverse(posed[bones])
    return replace(recording, skeleton=replace(skeleton, heads=heads, tails=tails), turns=turns)


def read_fingers(recording: Recording, hands: list[Hand]) -> dict[str, Array]:
    """Returns the tracks of the fingers. There are none if no finger does anything, and the hands are then relaxed."""
    if not any(_is_animated(recording, hand) for hand in hands):
        return {}
    return {FINGERS[side]: _read_bends(recording, hand, side) for side, hand in enumerate(hands) if hand.fingers}


def _is_animated(recording: Recording, hand: Hand) -> bool:
    rig = recording.skeleton
    # A finger that starts at the wrist, as CMU's does, is only a joint of the hand.
    fingers = [
        each for each in hand.fingers if norm(rig.heads[each[0]] - rig.heads[hand.bone]) > 1e-2 * _span(rig, each)
    ]
    bones = [bone for finger in fingers for bone in finger]
    joints = inverse(recording.turns[:, [rig.parents[bone] for bone in bones]]) @ recording.turns[:, bones]
    return bool(bones) and np.quantile(norm(to_vectors(joints)), 0.98, axis=0).max() > _ANIMATED


def _span(rig: Skeleton, digit: list[int]) -> float:
    return float(norm(rig.heads[digit[-1]] - rig.heads[digit[0]]))


def _read_bends(recording: Recording, hand: Hand, side: int) -> Array:
    """Returns (frame, digit, joint, rotation vector) on the standard hand."""
    rig = recording.skeleton

    def bends_of(digit: list[int]) -> Array:
        at_rest = _at_rest(rig, hand, digit, side)
        turns = inverse(recording.turns[:, hand.bone, None]) @ recording.turns[:, digit[: len(at_rest)]]
        posed = hand.axes @ turns @ hand.axes.T @ at_rest
        posed[:, 1:] = inverse(posed[:, :-1]) @ posed[:, 1:]
        return _with_joints(to_vectors(posed), _JOINTS)

    fingers = np.stack([bends_of(finger) for finger in hand.fingers], axis=1)
    shares = _shares(np.linspace(0, 1, _FINGERS), _places_across(len(hand.fingers)))
    thumb = bends_of(hand.thumb) if hand.thumb else np.zeros_like(fingers[:, 0])
    bends = np.concatenate([thumb[:, None], np.einsum("sd,fdji->fsji", shares, fingers)], axis=1)
    return bends if recording.character else smooth(bends, 0.015 * recording.rate)


def finger_details(stance: Stance, side: int, bends: Array) -> dict[int, Array]:
    """Returns `Motion.details` for one hand of this body."""
    hand = hands_of(stance)[side]
    shares = _shares(_places_across(len(hand.fingers)), np.linspace(0, 1, _FINGERS))
    wanted = list(zip(hand.fingers, np.einsum("ds,fsji->dfji", shares, bends[:, 1:]), strict=True))
    if hand.thumb and bends[:, 0].any():
        wanted.append((hand.thumb, bends[:, 0]))
    details: dict[int, Array] = {}
    for digit, own in wanted:
        at_rest = _at_rest(stance.rig, hand, digit, side)
        posed = from_vectors(_with_joints(own, len(at_rest)))
        for joint in range(1, len(at_rest)):
            posed[:, joint] = posed[:, joint - 1] @ posed[:, joint]
        turns = stance.turns[hand.bone] @ hand.axes.T @ posed @ inverse(at_rest) @ hand.axes
        details |= {bone: turns[:, min(joint, len(at_rest) - 1)] for joint, bone in enumerate(digit)}
    return details


def _at_rest(rig: Skeleton, hand: Hand, digit: list[int], side: int) -> Array:
    """Returns the (phalanx, 3, 3) turns that take a straight digit to this one's rest pose, in the hand's axes."""
    last = unit(np.array([0.6, 0.4 * (2 * side - 1), -0.7])) if digit == hand.thumb else -UP
    turns = [np.eye(3)]
    for way in phalanges(rig, digit) @ hand.axes.T:
        turns.append(between(last, way) @ turns[-1])
        last = way
    return np.array(turns[1:])


def _places_across(count: int) -> Array:
    """Returns where so many fingers lie, from 0 for the index finger to 1. A mitten is in the middle."""
    return np.linspace(0, 1, count) if count != 1 else np.array([0.5])


def _shares(wanted: Array, known: Array) -> Array:
    """Returns the (wanted, known) weights of a linear interpolation."""
    return np.array([np.interp(wanted, known, row) for row in np.eye(len(known))]).T


def _with_joints(bends: Array, count: int) -> Array:
    """Returns (frame, joint, xyz) bends for a digit of so many joints, whose phalanges follow the same curve."""
    own = bends.shape[1]
    if own == count:
        return bends
    totals = np.cumsum(bends, axis=1)
    if own == 1:
        return np.diff(totals.repeat(count, axis=1), axis=1, prepend=0)
    places = (np.arange(count) + 0.5) * own / count - 0.5
    before = np.clip(np.floor(places).astype(int), 0, own - 2)
    totals = totals[:, before] + (places - before)[:, None] * bends[:, before + 1]
    return np.diff(totals, axis=1, prepend=0)
