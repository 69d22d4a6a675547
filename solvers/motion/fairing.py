"""Curves with the least bending, for corrections that must not show as a pop."""

import numpy as np
from scipy.linalg import solveh_banded

from ..arrays import Array, interpolate

_GRIP = 1e6


def _bending(count: int, interval: float) -> Array:
    """The bands of the summed squared second difference, with a weak pull to zero that keeps changes local."""
    bands = np.outer([6.0, -4.0, 1.0], np.ones(count))
    bands[0] += (interval / 0.09) ** 4
    return bands


def smoothest_above(needed: Array, free: Array, interval: float) -> Array:
    """The lift with the least bending that is at least `needed` where `free`, and zero elsewhere."""
    bands = _bending(len(needed), interval)
    bands[0] += _GRIP * ~free
    pressed = free & (needed > 0)
    targets = np.where(free, np.maximum(needed, 0), 0)
    lift = np.zeros(len(needed))
    for _ in range(12 if pressed.any() else 0):
        grip = 1e3 * pressed
        lift = solveh_banded(bands + np.outer([1, 0, 0], grip), grip * targets, lower=True, check_finite=False)
        if np.array_equal(pressed, pressed := free & (lift < targets)):
            break
    return np.maximum(lift, targets)


def bridge(values: Array, known: Array, interval: float) -> Array:
    """Fills in the (sample, xyz) values that are not known, leaving and meeting the known ones with no kink."""
    samples = np.arange(len(values))
    straight = interpolate(samples, samples[known], values[known])
    kinks = np.diff(np.pad(straight, ((2, 2), (0, 0)), mode="edge"), n=4, axis=0)
    bands = _bending(len(values), interval)
    bands[0] += _GRIP * known
    return straight - solveh_banded(bands, kinks, lower=True, check_finite=False) * ~known[:, None]
