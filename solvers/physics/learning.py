"""Corrects the slopes by the samples themselves, where those show what the model leaves out."""

from dataclasses import replace

import numpy as np

from ..arrays import Array
from .linearising import Slopes
from .model import REFERENCE_MASS, Rollout

_RIDGE = 20.0  # the squared length, in the units below, of a change from which a sample counts as much as the model
_NEAR = 1.0  # and the mean square of a change of the body's course at which a sample counts for half
_MOST_SAMPLES = 80  # of a window: the latest
_PLACE, _TURN, _MOMENTUM, _SPIN = 0.02, 0.06, 0.08 * REFERENCE_MASS, 1.5  # small errors

Samples = dict[int, Array]  # by window: rows of the error at its start, the offsets at both ends, and its last error


def with_samples(samples: Samples, rollouts: list[Rollout], window: int) -> Samples:
    """Returns those from this window on, with the rollouts', which begin there."""
    kept = {at: rows for at, rows in samples.items() if at >= window}
    for at, rows in enumerate(np.stack([_rows(each) for each in rollouts], axis=1), window):
        rows = rows[np.isfinite(rows).all(axis=1)]
        kept[at] = np.vstack([kept.get(at, rows[:0]), rows])[-_MOST_SAMPLES:]
    return kept


def _rows(rollout: Rollout) -> Array:
    return np.hstack([rollout.errors[:-1], rollout.offsets[:-1], rollout.offsets[1:], rollout.errors[1:]])


def corrected(slopes: Slopes, samples: Samples, best: Rollout, window: int, widths: Array) -> Slopes:
    """`slopes` are those around `best`. Ridge regression on what they miss, in its dual form."""
    size = best.errors.shape[1]
    units = np.r_[[_PLACE] * 3, [_TURN] * 3, 2 * widths, [_MOMENTUM] * 3, [_SPIN] * 3, widths, widths]
    course = np.r_[:6, 6 + len(widths) : 12 + len(widths)]
    errors, sensed = slopes.errors.copy(), slopes.sensed.copy()
    for at, own in enumerate(_rows(best)):
        if window + at not in samples:
            continue
        changes = samples[window + at] - own
        inputs = np.hstack([changes[:, :size] @ slopes.senses[at].T, changes[:, size:-size]])
        scaled = inputs / units
        ridge = _RIDGE * (1 + (scaled[:, course] ** 2).mean(axis=1) / _NEAR) ** 2
        shares = np.linalg.solve(scaled @ scaled.T + np.diag(ridge), scaled / units)
        ends = changes[:, -size:].T
        errors[at] += (ends - errors[at] @ inputs.T) @ shares
        sensed[at] += (slopes.senses[at + 1] @ ends - sensed[at] @ inputs.T) @ shares
    return replace(slopes, errors=errors, sensed=sensed)
