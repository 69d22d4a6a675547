"""Gives any walk a limp: it hurries over the sore foot, and throws the trunk over that side to spare the hip."""

from dataclasses import replace

import numpy as np

from ..arrays import Array, ramp, smooth
from ..character.model import Character
from ..rotations import heading_of, inverse, pitch, roll, yaw
from .model import Motion

_HURRYING = 0.5  # how much faster the time goes over the sore foot, and slower over the other
_ASIDE, _FORWARD = np.radians(14), np.radians(11)
_BLUR = 0.09  # seconds on a body of reference size, like the next two
_STRIDE = 0.7
_FADE = 0.4


def _loads(character: Character, motion: Motion, limp: float) -> tuple[Array, Array]:
    """Returns by row +1 on the sore foot alone and -1 on the other, and a share that is 0 at both ends."""
    second, rows = character.tempo * motion.rate, np.arange(len(motion))
    loads = np.sign(limp) * (motion.contacts[:, 0] * 1.0 - motion.contacts[:, 1])
    return smooth(loads, _BLUR * second), abs(limp) * ramp(np.minimum(rows, rows[::-1]), 1, _FADE * second)


def limping_rows(character: Character, motion: Motion, limp: float) -> Array:
    """Returns the row to show on each frame. A `limp` above 0 is of the left leg."""
    loads, shares = _loads(character, motion, limp)
    ahead = _HURRYING * np.cumsum(loads)
    return np.arange(len(motion)) + shares * (ahead - smooth(ahead, _STRIDE * character.tempo * motion.rate))


def with_limping_trunk(character: Character, motion: Motion, limp: float) -> Motion:
    stance = character.stance
    loads, shares = _loads(character, motion, limp)
    sore = shares * ramp(loads, -0.3, 1)
    facing, turns = yaw(heading_of(motion.turns[:, 0])), motion.turns.copy()
    leaning = {part: count / len(stance.spine) for count, part in enumerate(stance.spine, 1)}
    leaning |= {stance.neck: 0.7, stance.head: 0.4} | {part: 0.3 for arm in stance.arms for part in arm}
    for part, share in ((part, share) for part, share in leaning.items() if part > 0):
        lean = roll(-np.sign(limp) * _ASIDE * share * sore) @ pitch(_FORWARD * share * sore)
        turns[:, part] = facing @ lean @ inverse(facing) @ turns[:, part]
    return replace(motion, turns=turns)
