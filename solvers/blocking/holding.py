"""Keeps a hand or a seat where it is, between two poses that have it in the same place."""

import numpy as np

from ..arrays import Array, mix, norm, ramp, spans
from ..character.model import Character
from ..ik.arms import move_wrist
from ..motion.easing import Easing
from ..motion.model import Motion
from ..rotations import blend, inverse, to_vectors
from .model import HANDS, SAME_PLACE, SAME_TURN, Blocked

_LETTING_GO = 0.3  # seconds on a body of reference size
_HANGING = np.radians(40)  # a forearm and a hand that point this nearly down rest on nothing
_SWAY = 0.3  # in legs


def hold_hands(character: Character, motion: Motion, blocked: Blocked, rows: Array) -> None:
    """In place. `rows` are those of the keys."""
    for arm, marks in zip(character.stance.arms, blocked.marks[:, HANDS].T, strict=False):
        hangs = (blocked.poses.turns[:, arm[1:], 2, 2] > np.cos(_HANGING)).all(axis=1)
        stays = _stays(character, blocked.poses, arm[2]) & ~hangs[1:] & _can_stay(character, blocked, arm[2])
        stays |= (marks[1:] > 0) & (marks[:-1] > 0)
        if (stays := stays & (marks[1:] >= 0) & (marks[:-1] >= 0)).any():
            places, motion.turns[:, arm[2]] = _held(character, motion, blocked.poses, rows, arm[2], stays)
            move_wrist(motion, arm, places)


def _can_stay(character: Character, blocked: Blocked, hand: int) -> Array:
    """Returns it for each key but the last. A key of the upper body alone does not show where the body has got to."""
    whole = blocked.poses.take(blocked.is_whole)
    is_near = norm(np.diff(whole.root, axis=0)) < _SWAY * character.leg
    return (is_near | _stays(character, whole, hand))[np.cumsum(blocked.is_whole)[:-1] - 1]


def hold_seat(character: Character, motion: Motion, poses: Motion, rows: Array, is_low: Array) -> None:
    """In place, for the keys in which the body `is_low`. The legs are left to be put back on their feet."""
    if (stays := _stays(character, poses, 0) & is_low[1:] & is_low[:-1]).any():
        motion.root[:], motion.turns[:, 0] = _held(character, motion, poses, rows, 0, stays)


def _stays(character: Character, poses: Motion, part: int) -> Array:
    turns = poses.turns[:, part]
    is_there = norm(np.diff(poses.heads()[:, part], axis=0)) < SAME_PLACE * character.size
    return is_there & (norm(to_vectors(turns[1:] @ inverse(turns[:-1]))) < SAME_TURN)


def _held(
    character: Character, motion: Motion, poses: Motion, rows: Array, part: int, stays: Array
) -> tuple[Array, Array]:
    """Returns the places and the turns of a part that goes straight to the next key from each at which it `stays`."""
    frames = np.arange(len(motion))
    places, turns = motion.heads()[:, part], motion.turns[:, part]
    fades = np.minimum(np.diff(np.r_[-np.inf, rows, np.inf]), _LETTING_GO * character.tempo * motion.rate)
    for first, last in spans(stays):
        keys = slice(first, last + 1)
        shares = ramp(frames, rows[first] - fades[first], rows[first])
        shares = (shares * ramp(frames, rows[last] + fades[last + 1], rows[last]))[:, None]
        easing = Easing(rows[keys], len(motion))
        places = mix(places, easing.vectors(poses.heads()[keys, [part]])[:, 0], shares)
        turns = blend(turns, easing.turns(poses.turns[keys, [part]])[:, 0], shares)
    return places, turns
