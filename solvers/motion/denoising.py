"""Takes jitter out of a signal, by as much as the signal itself shows that it has.

It is a Whittaker smoother on the third difference. The penalty is the noise's variance over that of the motion's own
jerk around each frame, which is what a Wiener filter would have. A calm joint is smoothed much, an impact little.
"""

from math import comb

import numpy as np
from scipy.linalg import solveh_banded
from scipy.ndimage import maximum_filter1d

from ..arrays import Array, smooth

_JERK = np.array([-1.0, 3.0, -3.0, 1.0])
_PILOT = 4.0  # hertz: the cut-off of the first guess, like the next two
_HIGHEST = 13.0
_LOWEST = 1.2
_AROUND = 0.3  # seconds
_CAUTION = 1.5
_OUTLYING = 5.0  # times the noise
_MISSING = 1e-9  # the weight of a frame that is to be filled
_FILLING = 0.01  # the least penalty round one
SHORTEST = 8  # frames


def noise_of(values: Array) -> Array:
    """Returns by frame the size of what no body could do, in the units of these (frame, ...) values."""
    sixth = np.diff(values, 6, axis=0).reshape(len(values) - 6, -1)
    return np.pad(np.sqrt((sixth**2).mean(axis=1) / comb(12, 6)), 3, mode="edge")


def _penalty_for(hertz: float, rate: float) -> float:
    return float((2 * np.tan(np.pi * min(hertz / rate, 0.45))) ** -6)


def _solved(values: Array, weights: Array, penalties: Array) -> Array:
    count = len(values) - 3
    bands = np.zeros((4, len(values)))
    bands[0] = weights
    for first, second in zip(*np.triu_indices(4), strict=True):
        bands[second - first, first : first + count] += penalties * _JERK[first] * _JERK[second]
    return solveh_banded(bands, weights[:, None] * values, lower=True)


def denoised(values: Array, is_missing: Array, amount: float, rate: float) -> Array:
    """`values` is (frame, component). An `amount` of 1 takes out the noise, and more takes out motion too."""
    weights = np.where(is_missing, _MISSING, 1.0)
    pilot = _solved(values, weights, np.full(len(values) - 3, _penalty_for(_PILOT, rate)))
    jerks = smooth((np.diff(pilot, 3, axis=0) ** 2).mean(axis=1), _AROUND * rate)
    noise = np.median(noise_of(np.where(is_missing[:, None], pilot, values)))
    penalties = _CAUTION * noise**2 / (jerks + 1e-20)
    penalties = np.clip(penalties, _penalty_for(_HIGHEST, rate), _penalty_for(_LOWEST, rate)) * max(amount, 0.3) ** 6
    is_near = np.convolve(is_missing, np.ones(4), "valid") > 0
    smoothed = _solved(values, weights, np.clip(penalties, _FILLING * is_near, 1e9))
    for _ in range(2):  # what has been taken out and is far more than the noise is motion
        taken = np.sqrt(((smoothed - values) ** 2).mean(axis=1)) * ~is_missing
        excess = maximum_filter1d(taken, 5)[1:-2] / (_OUTLYING * noise * max(amount, 1) ** 4 + 1e-9)
        penalties = penalties / np.maximum(excess, 1) ** 4
        smoothed = _solved(values, weights, np.clip(penalties, _FILLING * is_near, 1e9))
    return np.where(is_missing[:, None], smoothed, values + min(amount / 0.3, 1) * (smoothed - values))
