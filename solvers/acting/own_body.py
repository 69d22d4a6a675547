"""Takes a hand round the hips and the thigh, where its straight way to a hold would go through them."""

from dataclasses import replace

import numpy as np

from ..arrays import Array, smooth
from ..body_review import crossings
from ..character.model import Character
from ..motion.model import Motion
from ..rotations import from_vectors

_ANGLES = np.radians([6, 11, 17, 24])
_ROOM = 1.25  # times the least swing that clears the hand's middle
_EASING = 0.05  # seconds on a body of reference size


def swing_round_body(character: Character, motion: Motion, side: int, shares: Array) -> None:
    """Swings the arm out in place, by the least that will do. `shares` are (frame), of the way to its hold."""
    swings = 4 * shares * (1 - shares)
    rows = np.flatnonzero(swings > 0.02)
    if not len(rows) or not (fewest := _frames_inside(character, part := motion.take(rows), side)):
        return
    swings = np.minimum(smooth(swings**0.7, _EASING * character.tempo * motion.rate), 4 * swings)
    best = 0.0
    for angle in _ANGLES:
        tried = replace(part, turns=part.turns.copy())
        _swing(character, tried, side, angle * swings[rows])
        if (count := _frames_inside(character, tried, side)) < fewest:
            best, fewest = angle, count
        if not fewest:
            break
    _swing(character, motion, side, _ROOM * best * swings)


def _swing(character: Character, motion: Motion, side: int, angles: Array) -> None:
    arm = list(character.stance.arms[side])
    ahead = np.cross(motion.turns[:, 0, :, 1], (0, 0, 1))
    motion.turns[:, arm] = from_vectors((1 - 2 * side) * angles[:, None] * ahead)[:, None] @ motion.turns[:, arm]


def _frames_inside(character: Character, motion: Motion, side: int) -> int:
    names = ["arm" if part in character.stance.arms[side] else "" for part in range(len(character.stance.figure))]
    faults = crossings(character, motion.heads(), motion.turns, names)
    return sum(each.last - each.first + 1 for each in faults if "arm" in each.subject)
