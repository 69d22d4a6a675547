"""What triangles cover when they are seen from above."""

from typing import Any

import numpy as np
import shapely

from ..arrays import Array, norm, turn_between

_GRID = 1e-4  # metres: corners nearer than this are one
_FEW = 64


def _keys(points: Array) -> Array:
    return np.rint(points[..., :2] / _GRID) @ (1, 1j)


def _unpaired(starts: Array, ends: Array, signs: Array) -> Array:
    """(edge, from/to, xy) of the sides that are not between two faces. A face seen edge-on has no sign."""
    places, numbers = np.unique(_keys(np.stack([starts, ends])), return_inverse=True)
    starts, ends = numbers.reshape(2, -1)
    sides, side_of = np.unique(np.minimum(starts, ends) * len(places) + np.maximum(starts, ends), return_inverse=True)
    balance, on_edge = np.bincount(side_of, signs * np.sign(ends - starts)), np.bincount(side_of, signs == 0)
    pairs = np.column_stack(np.divmod(sides[(balance != 0) | (on_edge > 0)], len(places)))
    found = places[pairs[pairs[:, 0] != pairs[:, 1]]] * _GRID
    return np.stack([found.real, found.imag], axis=-1)


def _signs(corners: Array) -> Array:
    a, b = corners[:, 1, :2] - corners[:, 0, :2], corners[:, 2, :2] - corners[:, 0, :2]
    areas = turn_between(a, b)
    return np.sign(areas) * (np.abs(areas) > 0.1 * _GRID * np.maximum(norm(a), norm(b)))


def covered(corners: Array) -> Any:
    """The polygon under (triangle, corner, xyz) that do not lie over each other."""
    if len(corners) <= _FEW:
        return shapely.union_all(shapely.polygons(corners[..., :2]), grid_size=_GRID)
    sides = _unpaired(corners.reshape(-1, 3), np.roll(corners, -1, axis=1).reshape(-1, 3), _signs(corners).repeat(3))
    return shapely.build_area(shapely.union_all(shapely.linestrings(sides), grid_size=_GRID))


def fences(corners: Array, heights: Array, low: float, high: float) -> Array:
    """(edge, from/to, xy) round whatever part of the triangles has a height between `low` and `high`.

    What a fence encloses cannot be reached, so it need not be filled, and a million faces cost only their outline.
    """
    inside = (heights.max(axis=1) > low) & (heights.min(axis=1) < high)
    corners, heights = corners[inside, :, :2], heights[inside]
    if not len(corners):
        return np.zeros((0, 2, 2))
    ways, rises = np.roll(corners, -1, axis=1) - corners, np.roll(heights, -1, axis=1) - heights
    crossings = (np.array([low, high]) - heights[..., None]) / np.where(rises == 0, 1e-12, rises)[..., None]
    crossings.sort(axis=-1)
    kept = np.repeat((crossings[..., 0] < 1) & (crossings[..., 1] > 0), 2, axis=1)
    ring = (corners[:, :, None] + np.clip(crossings, 0, 1)[..., None] * ways[:, :, None]).reshape(-1, 6, 2)
    for at in [*range(6), 0, 1, 2, 3]:  # a side that is cut off whole takes the corner before it
        ring[:, at] = np.where(kept[:, at, None], ring[:, at], ring[:, at - 1])
    signs = _signs(corners)
    upright = signs == 0
    flat, walls = ring[~upright], ring[upright]
    # A wall's face is one line from above, wherever its diagonal is cut.
    axes = ways[upright][np.arange(len(walls)), norm(ways[upright]).argmax(axis=1)]
    order = (walls * axes[:, None]).sum(axis=-1).argsort(axis=1)
    first, last = (walls[np.arange(len(walls)), order[:, end]] for end in (0, -1))
    starts, ends = np.vstack([flat.reshape(-1, 2), first]), np.vstack([np.roll(flat, -1, axis=1).reshape(-1, 2), last])
    return _unpaired(starts, ends, np.r_[signs[~upright].repeat(6), signs[upright]])


def thickened(edges: Array, margin: float) -> Any:
    """The polygon within `margin` of these edges."""
    if not len(edges):
        return shapely.Polygon()
    strips = shapely.buffer(shapely.linestrings(edges), margin, cap_style="square")
    return shapely.disjoint_subset_union_all(strips)


def cover_at(corners: Array, point: Array, floor: float, height: float) -> int:
    """The triangle that is within this height over a point of the floor, or that tops a solid round it. Or -1."""
    offsets = corners[..., :2] - point - (3.1e-7, 7.3e-7)  # off any diagonal
    shares = turn_between(np.roll(offsets, -1, axis=1), np.roll(offsets, -2, axis=1))
    rows = np.flatnonzero((shares > 0).all(axis=1) | (shares < 0).all(axis=1))
    heights = (shares[rows] * corners[rows, :, 2]).sum(axis=1) / shares[rows].sum(axis=1) - floor
    above = np.flatnonzero(heights > 0.01)
    if not len(above):
        return -1
    first = above[heights[above].argmin()]
    return int(rows[first]) if heights[first] < height or shares[rows[first], 0] > 0 else -1
