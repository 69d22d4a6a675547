"""Limits that tie joints together, such as thigh against thigh: least squares under linear inequalities."""

import numpy as np
from scipy.optimize import nnls

from ..arrays import Array

_SLACK = 1e-6


def nearest_allowed(wanted: Array, rows: Array, most: Array, low: Array, high: Array) -> Array:
    """Minimises |x - wanted| with rows @ x <= most and low <= x <= high. All but `rows` are per frame.

    This is Lawson and Hanson's least-distance problem, whose dual is a non-negative least squares.
    """
    result = np.minimum(np.maximum(wanted, low), high)
    broken = result @ rows.T > most + _SLACK
    if not broken.any():
        return result
    used = np.flatnonzero(rows.any(axis=0))
    identity, last = np.eye(len(used)), np.eye(len(used) + 1)[-1]
    planes = np.vstack([rows[:, used], identity, -identity])
    for frame in np.flatnonzero(broken.any(axis=1)):
        start = wanted[frame, used]
        room = np.concatenate([most[frame], high[frame, used], -low[frame, used]]) - planes @ start
        dual = -np.vstack([planes.T, room])
        residual = dual @ nnls(dual, last, maxiter=100 * len(planes))[0] - last
        result[frame, used] = np.clip(start - residual[:-1] / residual[-1], low[frame, used], high[frame, used])
    return result
