"""The frames on which an animator would key the whole body."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.signal import find_peaks

from ..arrays import Array, norm, smooth
from ..character.model import Character
from .model import Motion

_NEAREST = 0.08  # seconds on a body of reference size between two poses, like the next two
_LONGEST_SWING = 0.75
_LONGEST = 1.5


@dataclass(frozen=True, eq=False)
class KeyPoses:
    rows: Array
    contacts: Array  # those of them on which a foot lands


def key_poses(character: Character, motion: Motion, posed: Array) -> KeyPoses:
    """A step has its contact, down, passing and up. Anything else has the extremes at which the limbs turn back.

    The `posed` rows are among them.
    """
    second = character.tempo * motion.rate
    planted = motion.contacts[:, :2]  # a creature's hind feet
    lands = 1 + np.flatnonzero((planted[1:] & ~planted[:-1]).any(axis=1))
    lifts = np.flatnonzero((planted[:-1] & ~planted[1:]).any(axis=1))
    nearest = max(_NEAREST * second, 2)
    taken = np.zeros(len(motion), dtype=bool)
    taken[[0, -1, *posed]] = True

    def add(rows: Array, room: float = nearest) -> None:
        reach = int(np.ceil(room)) - 1
        for row in rows.tolist():
            taken[row] |= not taken[max(row - reach, 0) : row + reach + 1].any()

    add(lands, 2)
    add(lifts, 2)
    for first, last in pairwise(np.flatnonzero(taken).tolist()):
        down = planted[(first + last) // 2].sum()
        if down < 2 and last - first < _LONGEST_SWING * second:
            parts = 3 if down and planted[first].all() else 2
            add(np.rint(np.linspace(first, last, parts + 1)).astype(int), 2)
    add(_extremes(motion, second), 2.2 * nearest)
    for first, last in pairwise(np.flatnonzero(taken).tolist()):
        add(np.linspace(first, last, int((last - first) / (_LONGEST * second)) + 2).astype(int))
    return KeyPoses(np.flatnonzero(taken), lands[taken[lands]])


def _extremes(motion: Motion, second: float) -> Array:
    """Returns the rows on which the body is slowest between two moves, the plainest first."""
    if len(motion) < 3:
        return np.zeros(0, dtype=int)
    speeds = smooth(norm(np.gradient(motion.heads(), axis=0)).mean(axis=1), 0.04 * second)
    rows, found = find_peaks(-np.log(speeds + 0.05 * speeds.max() + 1e-9), prominence=0.15)
    return rows[np.argsort(-found["prominences"], kind="stable")]
