"""Makes prints that were read off animation fit to bake. A real foot pivots and shuffles, and one on a print cannot."""

from dataclasses import replace

import numpy as np

from ..character.model import Character
from ..rotations import wrap
from .checks import SHORTEST_SWING, treading
from .prints import Prints


def mended(prints: Prints, character: Character) -> Prints:
    for mend in (_with_time_to_swing, _untwisted, _side_by_side):
        prints = mend(prints, character)
    return prints


def _with_time_to_swing(prints: Prints, character: Character) -> Prints:
    lift, rows = prints.lift.copy(), np.flatnonzero(prints.following >= 0)
    latest = prints.land[prints.following[rows]] - 1.5 * SHORTEST_SWING * character.tempo
    lift[rows] = np.clip(latest, (prints.land + lift)[rows] / 2, lift[rows])
    return replace(prints, lift=lift)


def _untwisted(prints: Prints, character: Character) -> Prints:
    """Backwards, so that the body still ends up facing as it did."""
    headings, most = prints.headings.copy(), 1.9 * character.limits.hip_twist
    for row in np.flatnonzero((prints.previous >= 0) & (prints.flight_before == 0))[::-1]:
        twist = wrap(headings[row] - headings[prints.other[row]])
        headings[prints.other[row]] += twist - np.clip(twist, -most, most)
    return replace(prints, headings=headings)


def _side_by_side(prints: Prints, character: Character) -> Prints:
    other, positions = prints.other, prints.positions.copy()
    rows = np.flatnonzero((prints.previous >= 0) & (prints.flight_before == 0) & (treading(prints, character) < 1.1))
    outward = prints.frames[other[rows], :, 1] * (1 - 2 * prints.sides[rows, None])
    gap = ((positions[rows] - positions[other[rows]]) * outward).sum(axis=1, keepdims=True)
    positions[rows] += outward * (character.soles[0].width - gap)
    return replace(prints, positions=positions)
