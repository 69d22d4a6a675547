"""Curves with the least bending, for corrections that must not show as a pop."""

import numpy as np
from scipy.linalg import solveh_banded
from scipy.ndimage import correlate1d

from ..arrays import Array, interpolate

_GRIP = 1e6
_REACH = 0.5  # seconds over which a lift dies away
_FOURTH_DIFFERENCE = np.array([1.0, -4.0, 6.0, -4.0, 1.0])


def _bending(count: int, interval: float) -> Array:
    """The bands of the summed squared second difference, with a weak pull to zero that keeps changes local."""
    bands = _FOURTH_DIFFERENCE[2:, None].repeat(count, axis=1)
    bands[0] += (interval / 0.09) ** 4
    return bands


def smoothest_above(needed: Array, free: Array, interval: float) -> Array:
    """The lift with the least bending that is at least `needed` where `free`, and zero elsewhere."""
    pressed = free & (needed > 0)
    if not pressed.any():
        return np.zeros(len(needed))
    bands = _bending(len(needed), interval)
    bands[0] += _GRIP * ~free
    targets = np.where(free, np.maximum(needed, 0), 0)
    for _ in range(12):
        grip = 1e3 * pressed
        lift = solveh_banded(bands + np.outer([1, 0, 0], grip), grip * targets, lower=True, check_finite=False)
        if np.array_equal(pressed, pressed := free & (lift < targets)):
            break
    return np.maximum(lift, targets)


def smoothest_over(needed: Array, interval: float) -> Array:
    """As `smoothest_above`, where what is needed goes on past both ends. That one would overshoot before them."""
    margin = round(_REACH / interval)
    padded = np.pad(needed, margin, mode="edge")
    return smoothest_above(padded, np.ones(len(padded), dtype=bool), interval)[margin : margin + len(needed)]


def faired(values: Array, fixed: Array, samples: float) -> Array:
    """Returns the (sample, xyz) values with kinks briefer than this smoothed out, but where they are `fixed`."""
    bands = _FOURTH_DIFFERENCE[2:, None].repeat(len(values), axis=1) * samples**4
    bands[0] += 1 + _GRIP * fixed
    kinks = correlate1d(values, _FOURTH_DIFFERENCE, axis=0, mode="nearest") * samples**4
    return values - solveh_banded(bands, kinks, lower=True, check_finite=False) * ~fixed[:, None]


def bridge(values: Array, known: Array, interval: float) -> Array:
    """Fills in the (sample, xyz) values that are not known, leaving and meeting the known ones with no kink."""
    if known.all():
        return values.astype(float)
    samples = np.arange(len(values))
    straight = interpolate(samples, samples[known], values[known])
    kinks = correlate1d(straight, _FOURTH_DIFFERENCE, axis=0, mode="nearest")
    bands = _bending(len(values), interval)
    bands[0] += _GRIP * known
    return straight - solveh_banded(bands, kinks, lower=True, check_finite=False) * ~known[:, None]
