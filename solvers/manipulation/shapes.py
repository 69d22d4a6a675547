"""What a hand can close on. A shape gives the metres from (..., xyz) points to its surface, negative inside."""

from collections.abc import Callable

import numpy as np
from scipy.spatial import cKDTree

from ..arrays import Array, dot, norm, ragged, reject, unit
from ..world.triangles import normals_of

Shape = Callable[[Array], Array]

_SPACING = 0.012  # of the samples on a mesh, as a share of the reach
_SENSED = 0.1  # likewise: a point that is farther from a mesh is only known to be that far
_CLOSE = 0.02  # likewise: a point that is farther from the box round it gets the distance to that
_NEAREST = 3  # samples that are asked, so that both faces of an edge have their say


def bar(point: Array, axis: Array, radius: float) -> Shape:
    """Returns an endless round bar through this point."""
    way = unit(np.asarray(axis, dtype=float))
    return lambda points: norm(reject(points - point, way)) - radius


def block(low: Array, high: Array) -> Shape:
    """Returns a box along the axes."""

    def distance(points: Array) -> Array:
        x, y, z = (np.maximum(low[at] - points[..., at], points[..., at] - high[at]) for at in range(3))
        most = np.maximum(np.maximum(x, y), z)
        return np.sqrt(np.maximum(x, 0) ** 2 + np.maximum(y, 0) ** 2 + np.maximum(z, 0) ** 2) + np.minimum(most, 0)

    return distance


def union(*shapes: Shape) -> Shape:
    return lambda points: np.min([shape(points) for shape in shapes], axis=0)


def mesh(corners: Array, point: Array, reach: float) -> Shape:
    """Returns the part of these (triangle, corner, xyz) within `reach` of the point. They must face outward.

    A reach of one and a half hands serves a grasp. The surface may be open, hollow or in pieces.
    """
    spacing = _SPACING * reach
    sensed = _SENSED * reach
    samples, normals = patch(corners, point, reach)
    if len(samples) < _NEAREST:
        return lambda points: np.full(points.shape[:-1], sensed)
    tree = cKDTree(samples, leafsize=32)
    bounds = block(samples.min(axis=0) - spacing, samples.max(axis=0) + spacing)

    def distance(points: Array) -> Array:
        flat = points.reshape(-1, 3)
        result = np.minimum(bounds(flat), sensed)
        rows = np.flatnonzero(result < _CLOSE * reach)
        result[rows] = sensed
        spans, found = tree.query(flat[rows], _NEAREST, eps=0.2, distance_upper_bound=sensed)
        is_near = np.isfinite(spans[:, -1])
        rows, spans, found = rows[is_near], spans[is_near], found[is_near]
        heights = dot(flat[rows, None] - samples[found], normals[found])
        beside = (np.sqrt((spans**2 - heights**2).clip(0)) - spacing).clip(0)
        height = heights.max(axis=1)
        gap = np.hypot(heights, beside).min(axis=1)
        result[rows] = np.where(height < -0.5 * gap, height, np.maximum(gap, height))
        return result.reshape(points.shape[:-1])

    return distance


def patch(corners: Array, point: Array, reach: float) -> tuple[Array, Array]:
    """Returns close, even points on the triangles round this point, and the normal at each."""
    return _sampled(_near(corners, point, reach), _SPACING * reach)


def facing_out(corners: Array) -> Array:
    """Returns the (triangle, corner, xyz) of a whole object, turned over if it is inside out."""
    volume = dot(corners[:, 0] - corners.mean(axis=(0, 1)), normals_of(corners)).sum()
    return corners if volume >= 0 else corners[:, ::-1]


def _longest_first(corners: Array) -> tuple[Array, Array]:
    """Returns the triangles with their longest edge from corner 0 to corner 1, and its length."""
    lengths = norm(corners[:, (1, 2, 0)] - corners)
    order = (lengths.argmax(axis=1)[:, None] + np.arange(3)) % 3
    return np.take_along_axis(corners, order[..., None], axis=1), lengths.max(axis=1)


def _near(corners: Array, point: Array, reach: float) -> Array:
    """Halves large triangles, so that a whole wall costs no more than the patch by the hand."""
    found = [corners[:0]]
    while len(corners):
        is_near = ((corners.min(axis=1) < point + reach) & (corners.max(axis=1) > point - reach)).all(axis=1)
        corners, lengths = _longest_first(corners[is_near & (norm(normals_of(corners)) > 1e-9 * reach**2)])
        found.append(corners[lengths <= reach])
        a, b, c = corners[lengths > reach].swapaxes(0, 1)
        corners = np.concatenate([np.stack([a, (a + b) / 2, c], axis=1), np.stack([(a + b) / 2, b, c], axis=1)])
    return np.concatenate(found)


def _sampled(corners: Array, spacing: float) -> tuple[Array, Array]:
    """Returns points in rows along the longest edge of each triangle, and the normal at each."""
    normals = normals_of(corners)
    lengths = norm(corners[:, 1] - corners[:, 0])
    row_counts = np.ceil(norm(normals) / lengths / spacing).astype(int)
    triangles, rows = ragged(0 * row_counts, row_counts)
    ups = (rows + 0.5) / row_counts[triangles]
    counts = np.ceil((1 - ups) * lengths[triangles] / spacing).astype(int)
    owners, steps = ragged(0 * counts, counts)
    alongs = ((steps + 0.5) / counts[owners])[:, None]
    a, b, c = corners[triangles[owners]].swapaxes(0, 1)
    bases = a + alongs * (b - a)
    return bases + ups[owners, None] * (c - bases), unit(normals)[triangles[owners]]
