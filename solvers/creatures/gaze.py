"""Turns a creature's neck so that its head faces a point."""

from dataclasses import replace

import numpy as np

from ..arrays import Array, norm, ramp, smooth
from ..motion.model import Motion
from ..rotations import from_vectors, inverse, pitch, rotate, to_vectors, yaw
from .model import BodyPlan

_WIDEST = np.radians([100, 55])  # from the shoulders: to the side, and up or down
_BEHIND = np.radians([160, 125])  # between these it takes notice
_BLUR = 0.4  # beats
_ROUNDS = 4  # since the head moves as the neck turns


def looking(plan: BodyPlan, motion: Motion, points: Array, amounts: Array) -> tuple[Motion, Array]:
    """Returns the motion, and by frame how far the point is in sight, from 0 to 1."""
    neck = list(plan.neck)
    chest = motion.turns[:, motion.skeleton.parents[neck[0]]]
    heading = yaw(np.arctan2(chest[:, 1, 0], chest[:, 0, 0]))
    blur = _BLUR * plan.beat * motion.rate
    ways = rotate(inverse(heading), points - motion.heads()[:, neck[0]])
    interest = smooth(ramp(np.abs(np.arctan2(ways[:, 1], ways[:, 0])), *_BEHIND), 2 * blur)
    shares = np.linspace(0, 1, len(neck) + 1)[1:, None]

    def turned(changes: Array) -> Motion:
        turns = motion.turns.copy()
        turns[:, neck] = from_vectors(shares * changes[:, None]) @ turns[:, neck]
        return replace(motion, turns=turns)

    changes = np.zeros((len(motion), 3))
    for _ in range(_ROUNDS):
        ways = rotate(inverse(heading), points - turned(changes).heads()[:, neck[-1]])
        angles = np.column_stack([np.arctan2(ways[:, 1], ways[:, 0]), -np.arctan2(ways[:, 2], norm(ways[:, :2]))])
        aside, down = smooth(np.clip(angles, -_WIDEST, _WIDEST), blur).T
        changes = to_vectors(heading @ yaw(aside) @ pitch(down) @ inverse(motion.turns[:, neck[-1]]))
    return turned(changes * (amounts * interest)[:, None]), interest
