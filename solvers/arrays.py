"""Small array helpers for vectors and sampled signals. Time is always the first axis."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]

FORWARD, LEFT, UP = np.eye(3)
GRAVITY = 9.81
_MANY = 1500  # numbers, past which np.cross is the quicker
_CROSS_TERMS = np.cross(np.eye(3)[:, None], np.eye(3)[None]).reshape(9, 3)


def norm(vectors: Array) -> Array:
    return np.sqrt(dot(vectors, vectors))


def dot(a: Array, b: Array) -> Array:
    return np.einsum("...i,...i->...", a, b)


def cross(a: Array, b: Array) -> Array:
    """For inner loops: np.cross spends 20 µs on its arguments."""
    a = np.asarray(a)
    b = np.asarray(b)
    if max(a.size, b.size) > _MANY:
        return np.cross(a, b)
    products = a[..., :, None] * b[..., None, :]
    return (products.reshape(-1, 9) @ _CROSS_TERMS).reshape(products.shape[:-1])


def turn_between(a: Array, b: Array) -> Array:
    """For vectors seen from above: positive if `b` is to the left of `a`. It is the area that they span."""
    return a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]


def unit(vectors: Array) -> Array:
    """Zero stays zero."""
    return vectors / np.maximum(norm(vectors), 1e-12)[..., None]


def reject(vectors: Array, axis: Array) -> Array:
    """The part of each vector that is square to the unit `axis`."""
    return vectors - dot(vectors, axis)[..., None] * axis


def angle_between(a: Array, b: Array) -> Array:
    return np.arctan2(norm(cross(a, b)), dot(a, b))


def mix(a: ArrayLike, b: ArrayLike, share: ArrayLike) -> Array:
    return np.add(a, np.subtract(b, a) * share)


def ramp(x: ArrayLike, start: ArrayLike, end: ArrayLike) -> Array:
    """A smooth step: 0 at `start` and 1 at `end`, in either order."""
    t = np.minimum(np.maximum(np.subtract(x, start) / np.subtract(end, start), 0.0), 1.0)
    return t * t * (3 - 2 * t)


def smooth(signal: Array, samples: float) -> Array:
    """A Gaussian blur with this deviation. It has no effect past four deviations, which keeps edits local."""
    from scipy.ndimage import correlate1d  # the panels load this module, and scipy takes a second to import

    return correlate1d(np.asarray(signal, dtype=float), _bell(max(float(samples), 1e-3)), axis=0, mode="nearest")


@lru_cache(maxsize=256)
def _bell(deviation: float) -> Array:
    """Making it takes longer than using it."""
    reach = int(4 * deviation + 0.5)
    weights = np.exp(-0.5 * (np.arange(-reach, reach + 1) / deviation) ** 2)
    return weights / weights.sum()


def spans(mask: Array) -> Array:
    """(start, stop) index pairs of each run of True."""
    padded = np.zeros(len(mask) + 2, dtype=bool)
    padded[1:-1] = mask
    return (padded[1:] != padded[:-1]).nonzero()[0].reshape(-1, 2)


def interpolate(x: Array, known_x: Array, known: Array) -> Array:
    """`np.interp` for rows of vectors."""
    return np.stack([np.interp(x, known_x, column) for column in known.T], axis=-1)


def resample(signal: Array, samples: Array) -> Array:
    """The signal between its samples, by Catmull-Rom splines."""
    first = np.clip(np.floor(samples).astype(int), 0, max(len(signal) - 2, 0))
    t = (samples - first).reshape(-1, *[1] * (signal.ndim - 1))
    padded = np.pad(signal, [(1, 2)] + [(0, 0)] * (signal.ndim - 1), mode="reflect", reflect_type="odd")
    a, b, c, d = (padded[first + offset] for offset in range(4))
    return b + t / 2 * (c - a + t * (2 * a - 5 * b + 4 * c - d + t * (3 * (b - c) + d - a)))


def smooth_travel(signal: Array, samples: float) -> Array:
    """As `smooth`, for (sample, axis) places: what moves at either end is not slowed there."""
    pad = int(4 * samples) + 1
    return smooth(np.pad(signal, ((pad, pad), (0, 0)), mode="reflect", reflect_type="odd"), samples)[pad:-pad]


def ragged(firsts: Array, counts: Array) -> tuple[Array, Array]:
    """Ranges of these lengths, end to end: the range that each number is in, and the numbers."""
    owners = np.arange(len(counts)).repeat(counts)
    return owners, np.arange(len(owners)) + (firsts - counts.cumsum() + counts)[owners]
