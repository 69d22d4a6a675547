"""Chooses the few keys from which cubic curves rebuild a sampled channel, and the slopes of their handles.

A smooth curve has the samples' own slope at each key. One with corners has free handles, fitted by least squares, so
that it meets every sample with a key on no more than every third.
"""

from functools import cache

import numpy as np

from ..arrays import Array, norm

_EXACT = 3  # frames, over which free handles miss nothing
_SPANS = (2, 3, 4, 5, 6, 8, 11, 16, 24, 40, 64)  # the frames from one key to the next that are tried


@cache
def _operators(span: int, is_free: bool) -> tuple[Array, Array]:
    """Returns what takes the samples of a span, and then its two end slopes, to the errors and to the fitted slopes."""
    t = np.linspace(0, 1, span + 1)
    rise = t * t * (3 - 2 * t)
    of_slopes = span * np.column_stack([t * (1 - t) ** 2, t * t * (t - 1)])
    misses = np.hstack([np.eye(span + 1), -of_slopes])
    misses[:, [0, span]] -= np.column_stack([1 - rise, rise])
    changes = np.linalg.pinv(of_slopes, 1e-9) @ misses * is_free
    return misses - of_slopes @ changes, np.eye(2, span + 3, span + 1) + changes


def _applied(operator: Array, samples: Array, starts: Array, span: int) -> Array:
    """Returns (row, start, component). `samples` are the values and then the slopes."""
    offsets = np.r_[: span + 1, len(samples) // 2 + np.array([0, span])]
    windows = samples.take(offsets[:, None] + starts, axis=0)
    return (operator @ windows.reshape(span + 3, -1)).reshape(-1, *windows.shape[1:]) if len(starts) else windows[2:]


def thin(values: Array, tolerances: Array, corners: Array | None = None) -> Array:
    """Returns rows of (frame, component) `values` such that no frame is off by more than its own tolerance.

    With `corners`, which are among them, the handles are free.
    """
    count = len(values)
    samples = np.vstack([values, np.gradient(values, axis=0)])
    fixed = np.unique(np.r_[[] if corners is None else corners, count - 1]).astype(int)
    starts = np.arange(count - 1)
    room = fixed[np.searchsorted(fixed, starts, side="right")] - starts
    reach = np.minimum(room, 1 if corners is None else _EXACT)
    for span in _SPANS:
        starts = starts[room[starts] >= span]
        if corners is None or span > _EXACT:
            errors = norm(_applied(_operators(span, corners is not None)[0], samples, starts, span))
            starts = starts[(errors <= tolerances[np.arange(span + 1)[:, None] + starts]).all(axis=0)]
        if not len(starts):
            break
        reach[starts] = span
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
    samples = np.vstack([values, tangents])
    slopes = np.repeat(tangents[kept, None], 2, axis=1)
    spans = np.diff(kept)
    for span in np.unique(spans).tolist() if is_free else ():
        keys = np.flatnonzero(spans == span)
        slopes[keys, 1], slopes[keys + 1, 0] = _applied(_operators(span, True)[1], samples, kept[keys], span)
    return slopes
