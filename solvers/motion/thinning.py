"""Chooses the few keys from which cubic curves rebuild a sampled channel, and the slopes of their handles.

A smooth curve has the samples' own slope at each key. One with corners has free handles, fitted by least squares, so
that it meets every sample with a key on no more than every third.
"""

from functools import cache

import numpy as np
from scipy.linalg import solveh_banded

from ..arrays import Array, mix, norm, spans

_OWN_SLOPE = 0.01  # how much a fitted slope keeps to that of the samples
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
    lengths = np.diff(kept)
    for span in np.unique(lengths).tolist() if is_free else ():
        keys = np.flatnonzero(lengths == span)
        if span > _SPANS[-1]:  # a hold
            slopes[keys, 1] = slopes[keys + 1, 0] = (values[kept[keys + 1]] - values[kept[keys]]) / span
            continue
        slopes[keys, 1], slopes[keys + 1, 0] = _applied(_operators(span, True)[1], samples, kept[keys], span)
    return slopes


def _terms(kept: Array, count: int) -> tuple[Array, Array, Array, Array]:
    """Returns for each frame the key before it, the share of the next key, and the weights of the two slopes."""
    keys = np.minimum(np.searchsorted(kept, np.arange(count), side="right") - 1, len(kept) - 2)
    span = np.diff(kept)[keys, None]
    t = (np.arange(count) - kept[keys])[:, None] / span
    return keys, t * t * (3 - 2 * t), span * t * (1 - t) ** 2, span * t * t * (t - 1)


def aligned_handles(values: Array, kept: Array) -> Array:
    """As `handles`, with one slope to a key: those that together fit the samples best."""
    keys, rise, leaving, arriving = _terms(kept, len(values))
    left = values - mix(values[kept[keys]], values[kept[keys + 1]], rise)

    def sums(terms: Array) -> Array:
        return np.add.reduceat(terms, kept[:-1], axis=0)

    bands = np.zeros((2, len(kept)))
    bands[0] = _OWN_SLOPE + np.r_[sums(leaving**2)[:, 0], 0] + np.r_[0, sums(arriving**2)[:, 0]]
    bands[1, :-1] = sums(leaving * arriving)[:, 0]
    wanted = _OWN_SLOPE * np.gradient(values, axis=0)[kept]
    wanted[:-1] += sums(leaving * left)
    wanted[1:] += sums(arriving * left)
    return np.repeat(solveh_banded(bands, wanted, lower=True)[:, None], 2, axis=1)


def _errors(values: Array, kept: Array, slopes: Array) -> Array:
    keys, rise, leaving, arriving = _terms(kept, len(values))
    rebuilt = mix(values[kept[keys]], values[kept[keys + 1]], rise)
    return norm(rebuilt + leaving * slopes[keys, 1] + arriving * slopes[keys + 1, 0] - values)


def with_breakdowns(values: Array, poses: Array, tolerances: Array, is_free: bool) -> Array:
    """Returns the rows of the poses, and of as many keys between them as keep each frame within its tolerance."""
    kept = poses
    while True:
        slopes = handles(values, kept, True) if is_free else aligned_handles(values, kept)
        excess = np.maximum.reduceat(_errors(values, kept, slopes) / tolerances, kept[:-1])
        is_off = excess > 1
        if not is_free:  # a span shares its slopes with its neighbours, which may be off only for its sake
            padded = np.pad(excess, 1)
            is_off &= (excess >= padded[:-2]) & (excess >= padded[2:])
        if not is_off.any():
            return kept
        kept = np.union1d(kept, ((kept[:-1] + kept[1:]) // 2)[is_off])


def with_holds(values: Array, poses: Array, still: float) -> tuple[Array, Array]:
    """Returns values that are equal wherever they change by less than `still`, and poses only at the ends of that."""
    values, is_kept = values.copy(), np.isin(np.arange(len(values)), poses)
    for start, stop in spans(norm(np.diff(values, axis=0)) < still).tolist():
        if stop - start > 1 and norm(np.ptp(values[start : stop + 1], axis=0)) < 2.5 * still:
            values[start : stop + 1] = values[-1 if stop == len(values) - 1 else start]
            is_kept[max(start - 1, 1) : min(stop + 2, len(values) - 1)] = False
            is_kept[[start, stop]] = True
    return values, np.flatnonzero(is_kept)
