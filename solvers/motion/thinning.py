"""Chooses the few keys from which cubic curves rebuild a sampled channel, and the slopes of their handles.

A smooth curve has the samples' own slope at each key. One with corners has free handles, fitted by least squares, so
that it meets every sample with a key on no more than every third.
"""

from functools import cache

import numpy as np

from ..arrays import Array, norm

_SPANS = (2, 3, 4, 5, 6, 8, 11, 16, 23, 32, 45, 64)  # the frames from one key to the next that are tried


@cache
def _hermite(span: int) -> tuple[Array, Array, Array]:
    """Returns the (frame, end) weights of the values and of the slopes, and the least-squares inverse of the latter."""
    t = np.linspace(0, 1, span + 1)
    rise = t * t * (3 - 2 * t)
    of_slopes = span * np.column_stack([t * (1 - t) ** 2, t * t * (t - 1)])
    return np.column_stack([1 - rise, rise]), of_slopes, np.linalg.pinv(of_slopes, 1e-9)


def _fit(values: Array, tangents: Array, starts: Array, span: int, is_free: bool) -> tuple[Array, Array]:
    """Returns the (start, end, component) slopes of the cubics from these starts, and their (start, frame) errors."""
    of_values, of_slopes, fitting = _hermite(span)
    rows = starts[:, None] + np.arange(span + 1)
    ends = rows[:, [0, -1]]
    slopes = tangents[ends]
    misses = values[rows] - of_values @ values[ends] - of_slopes @ slopes
    if is_free:
        changes = fitting @ misses
        slopes, misses = slopes + changes, misses - of_slopes @ changes
    return slopes, norm(misses)


def thin(values: Array, tolerances: Array, corners: Array | None = None) -> Array:
    """Returns rows of (frame, component) `values` such that no frame is off by more than its own tolerance.

    With `corners`, which are among them, the handles are free.
    """
    count = len(values)
    tangents = np.gradient(values, axis=0)
    fixed = np.unique(np.r_[[] if corners is None else corners, count - 1]).astype(int)
    starts = np.arange(count - 1)
    room = fixed[np.searchsorted(fixed, starts, side="right")] - starts
    reach = np.ones(count, dtype=int)
    for span in _SPANS:
        # One that would pass a corner, or the end, stops on it.
        for own in np.unique(np.minimum(room[starts], span)).tolist():
            tried = starts[(np.minimum(room[starts], span) == own) & (reach[starts] < own)]
            errors = _fit(values, tangents, tried, own, corners is not None)[1]
            reach[tried[(errors <= tolerances[tried[:, None] + np.arange(own + 1)]).all(axis=1)]] = own
        starts = starts[(reach[starts] == span) & (room[starts] > span)]
    steps, kept = reach.tolist(), [0]
    while kept[-1] < count - 1:
        kept.append(kept[-1] + steps[kept[-1]])
    return _without_idle_keys(values, np.array(kept))


def _without_idle_keys(values: Array, kept: Array) -> Array:
    """Leaves out those in the midst of a straight stretch, however long."""
    bends = np.r_[0, np.cumsum(norm(np.diff(values, 2, axis=0)) > 1e-12), 0]
    bends[-1] = bends[-2]
    is_idle = bends[kept[2:]] == bends[np.maximum(kept[:-2] - 1, 0)]
    return kept[~np.r_[False, is_idle, False]]


def handles(values: Array, kept: Array, is_free: bool) -> Array:
    """Returns the (key, left and right, component) slopes."""
    tangents = np.gradient(values, axis=0)
    slopes = np.repeat(tangents[kept, None], 2, axis=1)
    spans = np.diff(kept)
    for span in np.unique(spans).tolist() if is_free else ():
        keys = np.flatnonzero(spans == span)
        slopes[keys, 1], slopes[keys + 1, 0] = _fit(values, tangents, kept[keys], span, True)[0].swapaxes(0, 1)
    return slopes
