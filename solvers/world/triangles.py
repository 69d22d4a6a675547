"""Ray, distance and overlap queries on triangles, for many points at a time."""

from collections.abc import Iterator

import numpy as np
import shapely
from scipy.spatial import cKDTree

from ..arrays import Array, cross, dot, turn_between

_MOST_LEAVES = 50_000  # of the tree. Past this, neighbouring triangles share a leaf
_LARGEST_LEAF = 16  # triangles
_DENSE_PAIRS = 4_000  # up to this many pairs of boxes, testing them all is quicker than asking the tree
_BATCH = 20_000  # queries times triangles to a leaf, which bounds the memory
_ON_EDGE = 1e-9  # of a triangle's size, so that no ray slips between two that share an edge
_ON_FACE = 1e-7  # metres: a point this far under a face still has it below


class TriangleTree:
    """Shapely's R-tree finds what lies over or under a box, and numpy does the exact tests."""

    def __init__(self, points: Array, triangles: Array) -> None:
        self.points = points
        self.triangles = triangles
        a, b, c = (points[column] for column in triangles.T)
        self._lows = np.minimum(np.minimum(a, b), c)
        self._highs = np.maximum(np.maximum(a, b), c)
        self._leaf_size = min(len(triangles) // _MOST_LEAVES + 1, _LARGEST_LEAF)
        order = np.arange(len(triangles))
        if self._leaf_size > 1:
            order = cKDTree(self._lows[:, :2], self._leaf_size, compact_nodes=False, balanced_tree=False).indices
        self._leaves = np.r_[order, order[-1:].repeat(-len(order) % self._leaf_size)].reshape(-1, self._leaf_size)
        self._leaf_lows = self._lows[self._leaves].min(axis=1)
        self._leaf_highs = self._highs[self._leaves].max(axis=1)
        self._tree = shapely.STRtree(_outlines(self._leaf_lows, self._leaf_highs))

    def corners(self, triangles: Array) -> Array:
        """Returns (triangle, corner, xyz)."""
        return self.points[self.triangles[triangles]]

    def meeting(self, lows: Array, highs: Array) -> Iterator[tuple[Array, Array]]:
        """Yields batches of pairs: the row of a box, and a triangle whose own box meets it."""
        if len(lows) * len(self.triangles) <= _DENSE_PAIRS:
            rows, found = np.nonzero(_meet(lows[:, None], highs[:, None], self._lows, self._highs))
            yield rows, found
            return
        count = _BATCH // self._leaf_size + 1
        for first in range(0, len(lows), count):
            rows, leaves = self._tree.query(_outlines(lows[first : first + count], highs[first : first + count]))
            rows += first
            if self._leaf_size > 1:
                kept = _meet(lows[rows], highs[rows], self._leaf_lows[leaves], self._leaf_highs[leaves])
                rows = rows[kept].repeat(self._leaf_size)
                leaves = leaves[kept]
            found = self._leaves[leaves].ravel()
            kept = _meet(lows[rows], highs[rows], self._lows[found], self._highs[found])
            yield rows[kept], found[kept]

    def crossings(self, points: Array) -> Iterator[tuple[Array, Array, Array]]:
        """Yields where the upright lines through (point, xyz) cross faces: the row, the height, and if it faces up."""
        reach = np.array([0, 0, np.inf])
        for rows, found in self.meeting(points - reach, points + reach):
            corners = self.corners(found)
            spokes = corners[..., :2] - points[rows, None, :2]
            weights = turn_between(spokes[:, (1, 2, 0)], spokes[:, (2, 0, 1)])
            areas = weights.sum(axis=1)
            is_wall = np.abs(areas) < 1e-14
            weights /= np.where(is_wall, 1, areas)[:, None]
            kept = (weights.min(axis=1) >= -_ON_EDGE) & ~is_wall
            # From the first corner, so that a level face gives its own height exactly.
            heights = corners[:, 0, 2] + dot(weights, corners[..., 2] - corners[:, :1, 2])
            yield rows[kept], heights[kept], areas[kept] > 0

    def heights(self, points: Array) -> Array:
        """Returns the height of the first face below each (..., xyz) point, or -inf."""
        flat = points.reshape(-1, 3)
        below = np.full(len(flat), -np.inf)
        for rows, heights, _ in self.crossings(flat):
            np.maximum.at(below, rows, np.where(heights <= flat[rows, 2] + _ON_FACE, heights, -np.inf))
        return below.reshape(points.shape[:-1])

    def tops(self, points: Array) -> Array:
        """As `heights`, but a point between an underside and a top gets that top."""
        flat = points.reshape(-1, 3)
        below = np.full((2, len(flat)), -np.inf)  # of faces that look down, and of those that look up
        above = np.full((2, len(flat)), np.inf)
        for rows, heights, faces_up in self.crossings(flat):
            is_below = heights <= flat[rows, 2] + _ON_FACE
            np.maximum.at(below, (faces_up.astype(int), rows), np.where(is_below, heights, -np.inf))
            np.minimum.at(above, (faces_up.astype(int), rows), np.where(is_below, np.inf, heights))
        is_inside = np.isfinite(below[0]) & (below[0] >= below[1] - _ON_FACE) & np.isfinite(above[1])
        is_inside &= above[1] <= above[0] + _ON_FACE
        return np.where(is_inside, above[1], below.max(axis=0)).reshape(points.shape[:-1])

    def first_hit(self, origin: Array, direction: Array) -> Array | None:
        """Returns the point at which a ray first meets a face."""
        way = np.where(direction == 0, 1e-30, direction)
        sides = (np.stack([self._leaf_lows - _ON_FACE, self._leaf_highs + _ON_FACE]) - origin) / way
        leaves = sides.min(axis=0).max(axis=1) <= sides.max(axis=0).min(axis=1)
        shares = _shares_to(origin, direction, self.corners(self._leaves[leaves].ravel()))
        share = shares[shares >= 0].min(initial=np.inf)
        return origin + share * direction if np.isfinite(share) else None

    def are_near(self, points: Array, distance: float) -> Array:
        """Returns whether each (..., xyz) point is within this distance of a face."""
        flat = points.reshape(-1, 3)
        near = np.zeros(len(flat), dtype=bool)
        for rows, found in self.meeting(flat - distance, flat + distance):
            near[rows[_squared_distances(self.corners(found) - flat[rows, None]) <= distance**2]] = True
        return near.reshape(points.shape[:-1])

    def cuts(self, corners: Array) -> Array:
        """Returns, for each (triangle, corner, xyz), a triangle of the tree that it cuts through, or -1."""
        cut = np.full(len(corners), -1)
        a, b, c = corners.swapaxes(0, 1)
        for rows, found in self.meeting(np.minimum(np.minimum(a, b), c), np.maximum(np.maximum(a, b), c)):
            own = corners[rows]
            other = self.corners(found)
            is_cut = _pierces(own, other) | _pierces(other, own)
            np.maximum.at(cut, rows[is_cut], found[is_cut])
        return cut


def normals_of(corners: Array) -> Array:
    """Returns vectors twice as long as the areas of (..., corner, xyz)."""
    return cross(corners[..., 1, :] - corners[..., 0, :], corners[..., 2, :] - corners[..., 0, :])


def _outlines(lows: Array, highs: Array) -> Array:
    """The tree only looks at bounds, and a diagonal is quicker to make than a box."""
    return np.asarray(shapely.linestrings(np.stack([lows[:, :2], highs[:, :2]], axis=1)))


def _meet(lows: Array, highs: Array, other_lows: Array, other_highs: Array) -> Array:
    meets = (lows <= other_highs) & (highs >= other_lows)
    return meets[..., 0] & meets[..., 1] & meets[..., 2]


def _shares_to(origins: Array, ways: Array, corners: Array) -> Array:
    """How many `ways` along each line its triangle lies, or inf if it misses (Möller and Trumbore)."""
    first = corners[..., 1, :] - corners[..., 0, :]
    second = corners[..., 2, :] - corners[..., 0, :]
    offsets = origins - corners[..., 0, :]
    normals = cross(first, second)
    volumes = -dot(ways, normals)
    is_parallel = np.abs(volumes) < 1e-18
    volumes = np.where(is_parallel, 1, volumes)
    moments = cross(offsets, ways)
    u = dot(second, moments) / volumes
    v = -dot(first, moments) / volumes
    is_inside = (u >= -_ON_EDGE) & (v >= -_ON_EDGE) & (u + v <= 1 + _ON_EDGE) & ~is_parallel
    return np.where(is_inside, dot(offsets, normals) / volumes, np.inf)


def _pierces(corners: Array, others: Array) -> Array:
    """Whether an edge of each triangle goes through the other of its pair."""
    shares = _shares_to(corners, corners[:, (1, 2, 0)] - corners, others[:, None])
    return ((shares >= 0) & (shares <= 1)).any(axis=1)


def _squared_distances(corners: Array) -> Array:
    """From the origin to each (triangle, corner, xyz)."""
    edges = corners[:, (1, 2, 0)] - corners
    shares = np.clip(-dot(corners, edges) / np.maximum(dot(edges, edges), 1e-30), 0, 1)
    nearest = corners + shares[..., None] * edges
    normals = normals_of(corners)
    is_over = (dot(cross(corners, edges), normals[:, None]) > 0).all(axis=1)
    to_plane = dot(corners[:, 0], normals) ** 2 / np.maximum(dot(normals, normals), 1e-60)
    return np.where(is_over, to_plane, dot(nearest, nearest).min(axis=1))
