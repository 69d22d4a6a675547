"""Carries the bend of a trunk over to one with another number of joints."""

import numpy as np

from ..arrays import Array
from ..rotations import from_vectors, inverse, to_vectors


def levels_of(heights: Array, top: float) -> Array:
    """Where the middle of each part lies, from 0 for the pelvis to 1 for the chest. `heights` are of their heads."""
    middles = np.maximum.accumulate((heights + np.r_[heights[1:], top]) / 2) + 1e-6 * np.arange(len(heights))
    return (middles - middles[0]) / max(middles[-1] - middles[0], 1e-9)


def resample_spine(turns: Array, levels: Array, wanted: Array) -> Array:
    """(frame, part, 3, 3) at the `wanted` levels. The first of `turns` is the pelvis."""
    shares = np.array([np.interp(wanted, levels, row) for row in np.eye(len(levels))])
    bends = to_vectors(inverse(turns[:, :1]) @ turns)
    return turns[:, :1] @ from_vectors(np.einsum("fpi,pq->fqi", bends, shares))
