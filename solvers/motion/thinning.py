"""Chooses the few keys from which cubic curves rebuild a sampled channel."""

import numpy as np
from scipy.interpolate import CubicHermiteSpline

from ..arrays import Array, norm


def slopes(values: Array) -> Array:
    """Change per frame, for the handles of the keys that are kept."""
    return np.gradient(values, axis=0)


def thin(values: Array, tolerances: Array) -> Array:
    """Indices into (frame, component) `values` such that no frame is off by more than its own tolerance."""
    frames = np.arange(len(values))
    tangents = slopes(values)
    kept = np.array([0, len(values) - 1])
    while True:
        excess = norm(CubicHermiteSpline(kept, values[kept], tangents[kept])(frames) - values) / tolerances
        worst = np.maximum.reduceat(excess, kept[:-1])
        segment = np.minimum(np.searchsorted(kept, frames, side="right") - 1, len(worst) - 1)
        added = np.setdiff1d(np.flatnonzero((excess > 1) & (excess == worst[segment])), kept)
        if not len(added):
            return kept
        kept = np.union1d(kept, added)
