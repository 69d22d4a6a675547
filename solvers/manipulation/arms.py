"""The arms of a body that carries something. The item is rigid in the first hand of its grip, whatever that does."""

from dataclasses import replace

import numpy as np
from scipy.ndimage import binary_closing, maximum_filter1d

from ..arrays import UP, Array, dot, mix, norm, ramp, smooth
from ..character.model import Character
from ..ik.arms import move_wrist
from ..ik.legs import ankles_of
from ..motion.model import Motion
from ..rotations import blend, from_vectors, heading_of, inverse, rotate, to_vectors, yaw
from .fingers import Fingers, with_bends
from .grips import Grip, carrying_spot
from .postures import Hands, pose_arms

# Seconds on a body of reference size.
_STEADYING = 0.2  # the blur that takes the sway of the steps out of the way that an item faces
SETTLING = 0.6  # in which an arm gets from the pose that it came in to carrying
_COASTING = 0.25  # in which it gives up the speed that it came with
_GESTURE_GAP = 1.2  # an arm that rests for less does not go back to carrying
_GESTURE_BLUR = 0.14

_BOUNCE = 0.035  # in legs
_SWING = np.array([0.075, 0, 0.025])  # likewise
_TUCKED = 0.045, 0.2  # likewise: from the chest to an item that is drawn in, and from the shoulders down to it
_ACROSS = np.radians(45)  # by which its hand then points inward
_BESIDE = np.array([0.17, 0.16, -0.3])  # in legs, from the shoulder to an item that is drawn back
_TOPPLED = np.radians([65, 100])  # the tilts of the chest between which an item comes to turn with it
# An arm is in use once its wrist is this near the shoulder's height, or this far out from it, in arm lengths.
_RAISED_WRIST = 0.3
_OUTSTRETCHED = 0.72
_STOOPED = np.radians(50)  # or once the chest is tilted so far
_NEAR_FURNITURE = 0.6, 1.5  # in legs from a stand: an item is fully raised within the first, and not past the second


def headings_of(character: Character, motion: Motion) -> Array:
    """Returns the way that a carried item faces. It is steady in a walk, and exact at both ends."""
    headings = heading_of(motion.turns[:, 0] + motion.turns[:, character.stance.chest])
    return _steadied(character, motion, np.unwrap(headings))


def _steadied(character: Character, motion: Motion, raw: Array) -> Array:
    blur = _STEADYING * character.tempo * motion.rate
    rows = np.arange(len(raw))
    return mix(raw, smooth(raw, blur), ramp(np.minimum(rows, rows[::-1]), 0, 2 * blur))


def holding(grip: Grip, centres: Array, frames: Array) -> Hands:
    """Returns the hands on an item with these (row, xyz) centres and (row, 3, 3) turns of the grip's frame."""
    turns = frames[:, None] @ grip.turns
    return Hands(grip.sides, centres[:, None] + rotate(frames[:, None], grip.wrists), turns, np.ones(len(centres)))


def carrying_places(character: Character, motion: Motion, grip: Grip) -> tuple[Array, Array]:
    """Returns the centres and the turns of the grip's frame at which this body carries the item."""
    stance = character.stance
    chest = motion.turns[:, stance.chest]
    frames = yaw(headings_of(character, motion))
    toppled = ramp(_tilts(chest), *_TOPPLED)
    if toppled.any():
        frames = blend(chest, frames, 1 - toppled[:, None])
    shoulders = [arm[0] for arm in stance.arms]
    spot = carrying_spot(character, grip) - stance.figure.heads[shoulders].mean(axis=0)
    centres = motion.heads()[:, shoulders].mean(axis=1) + rotate(frames, spot)
    # The arm still swings a little against its leg.
    side = grip.sides[0]
    ankles = ankles_of(character, motion.heads())
    split = dot(ankles[:, 1 - side] - ankles[:, side], frames[..., 0]) / character.leg
    centres += np.tanh(split)[:, None] * rotate(frames, _SWING * character.leg) * (len(grip.sides) == 1)
    # The elbow takes up the bounce of the steps.
    most = _BOUNCE * character.leg
    steadied = _steadied(character, motion, centres[:, 2])
    centres[:, 2] += most * np.tanh((steadied - centres[:, 2]) / most)
    return centres, frames


def in_hand(character: Character, motion: Motion, grip: Grip) -> tuple[Array, Array]:
    """Returns the centres and the turns of the grip's frame, as the first hand has them."""
    hand = character.stance.arms[grip.sides[0]][2]
    frames = motion.turns[:, hand] @ grip.turn.T
    return motion.heads()[:, hand] - rotate(frames, grip.wrists[0]), frames


def nearness(character: Character, roots: Array, stand: Array) -> Array:
    """Returns 1 for the rows up to which the hips have stayed by the stand, falling to 0 once they have left it."""
    away = np.maximum.accumulate(norm((roots - stand)[:, :2])) / character.leg
    return ramp(away, _NEAR_FURNITURE[1], _NEAR_FURNITURE[0])


def gestures(character: Character, motion: Motion, side: int, rows: slice) -> Array:
    """Returns (row) shares that are 1 where, within these rows, the arm does more than hang or swing."""
    stance = character.stance
    arm = stance.arms[side]
    heads = motion.heads()
    chest = motion.turns[:, stance.chest]
    wrists = rotate(inverse(chest), heads[:, arm[2]] - heads[:, arm[0]]) / sum(stance.lengths(arm))
    is_busy = (wrists[:, 2] > -_RAISED_WRIST) | (norm(wrists[:, :2]) > _OUTSTRETCHED) | (_tilts(chest) > _STOOPED)
    is_used = np.zeros(len(motion), dtype=bool)
    is_used[rows] = is_busy[rows]
    second = character.tempo * motion.rate
    is_used |= binary_closing(is_used, np.ones(max(round(_GESTURE_GAP * second), 1)))
    blur = _GESTURE_BLUR * second
    return smooth(maximum_filter1d(is_used.astype(float), 2 * round(2.5 * blur) + 1), blur)


def with_arms_on(
    character: Character,
    motion: Motion,
    grip: Grip,
    before: Motion | None,
    free: Array,
    raised: Array,
    tucks: Array | None = None,
) -> Motion:
    """Returns the motion with the arms of the grip carrying, and their fingers closed.

    `before` is two rows that end on its first, whose pose and speed the arms begin with. `free` is (row) shares of
    the arms' own motion, and `raised` is (row) metres by which the item is carried higher. `tucks` are those of
    a segment.
    """
    stance = character.stance
    result = replace(motion, turns=motion.turns.copy())
    centres, frames = carrying_places(character, motion, grip)
    if tucks is not None and tucks.any() and len(grip.sides) == 1:
        centres, frames = _tucked(character, motion, grip, centres, frames, tucks)
    pose_arms(character, result, holding(grip, centres + raised[:, None] * UP, frames))
    parts = [part for side in grip.sides for part in stance.arms[side][:3]]
    settling = ramp(np.arange(len(motion)), SETTLING * character.tempo * motion.rate, 0)
    if before is not None:
        _begin_from(character, result, before, parts, settling)
        if len(grip.sides) == 2:
            _keep_second_hand(character, result, grip, settling)
    if free.any():
        result.turns[:, parts] = blend(result.turns[:, parts], motion.turns[:, parts], free[:, None, None])
        result.turns[np.ix_(free == 1, parts)] = motion.turns[np.ix_(free == 1, parts)]
    return result


def with_fingers_on(character: Character, motion: Motion, grip: Grip, before: Motion | None, free: Array) -> Motion:
    """Returns the motion with the fingers of the grip closed. The arguments are as for `with_arms_on`."""
    fingers = Fingers(character)
    bends = np.broadcast_to(grip.bends, (len(motion), *grip.bends.shape))
    if before is not None:
        settling = ramp(np.arange(len(motion)), SETTLING * character.tempo * motion.rate, 0)
        bends = mix(bends, fingers.bends_of(before)[-1], settling[:, None, None])
    for side in grip.sides:
        motion = with_bends(character, motion, side, bends, 1 - free)
    return motion


def _tucked(
    character: Character, motion: Motion, grip: Grip, centres: Array, frames: Array, shares: Array
) -> tuple[Array, Array]:
    """Returns the places of an item that is drawn to the breastbone, or by shares below 0 back beside the ribs."""
    stance = character.stance
    out = 1 - 2 * grip.sides[0]
    shoulder = stance.figure.heads[stance.arms[grip.sides[0]][0]] - stance.figure.heads[stance.chest]
    front = character.outlines[stance.chest, :, 0].max() + grip.item.radius + _TUCKED[0] * character.leg
    before = np.array([front, 0.2 * shoulder[1], shoulder[2] - _TUCKED[1] * character.leg])
    beside = shoulder + _BESIDE * (1, out, 1) * character.leg
    own = np.where(shares[:, None] > 0, before, beside)
    places = motion.heads()[:, stance.chest] + rotate(motion.turns[:, stance.chest], own)
    return mix(centres, places, np.abs(shares)[:, None]), frames @ yaw(-out * _ACROSS * shares)


def _tilts(turns: Array) -> Array:
    return np.arccos(np.clip(turns[:, 2, 2], -1, 1))


def _begin_from(character: Character, motion: Motion, before: Motion, parts: list[int], settling: Array) -> None:
    """Offsets these parts in place, so that they leave the first row as `before` came to it."""
    chest = character.stance.chest
    own = inverse(motion.turns[:, chest, None]) @ motion.turns[:, parts]
    theirs = inverse(before.turns[:, chest, None]) @ before.turns[:, parts]
    offsets = settling[:, None, None] * to_vectors(theirs[-1] @ inverse(own[0]))
    if len(motion) > 2:
        lacking = to_vectors(theirs[-1] @ inverse(theirs[0])) - to_vectors(own[1] @ inverse(own[0]))
        rows = np.arange(len(motion))
        coasting = rows * ramp(rows, _COASTING * character.tempo * motion.rate, 0)
        offsets += coasting[:, None, None] * lacking
    motion.turns[:, parts] = motion.turns[:, chest, None] @ from_vectors(offsets) @ own


def _keep_second_hand(character: Character, motion: Motion, grip: Grip, settling: Array) -> None:
    """Puts it on the item that the first hand has, in place. It may have begun away from it."""
    arm = character.stance.arms[grip.sides[1]]
    centres, frames = in_hand(character, motion, grip)
    heads = motion.heads()
    first = frames[0].T @ (heads[0, arm[2]] - centres[0])
    wrists = centres + rotate(frames, mix(grip.wrists[1], first, settling[:, None]))
    move_wrist(motion, arm, wrists, heads)
