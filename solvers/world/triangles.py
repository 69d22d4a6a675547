"""Ray, distance and overlap queries on triangles, for many points at a time."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
import shapely
from scipy.spatial import cKDTree

from ..arrays import Array, cross, dot, norm, unit
from .levels import ON_EDGE, ON_FACE, Levels

_MOST_LEAVES = 50_000  # of the tree. Past this, neighbouring triangles share a leaf
_LARGEST_LEAF = 16  # triangles
_FEW = 3_000  # triangles, of which those near a batch of boxes are found without the tree
_DENSE_PAIRS = 200_000  # up to this many pairs of boxes, testing them all is quicker than asking the tree
_BATCH = 20_000  # queries times triangles to a leaf, which bounds the memory


class _Boxes:
    """The bounds of triangles, and of leaves of those that lie together."""

    def __init__(self, points: Array, triangles: Array) -> None:
        self.lows, self.highs = _bounds(points[triangles])
        self.leaf_size = min(len(triangles) // _MOST_LEAVES + 1, _LARGEST_LEAF)
        order = np.arange(len(triangles))
        if self.leaf_size > 1:
            order = cKDTree(self.lows[:, :2], self.leaf_size, compact_nodes=False, balanced_tree=False).indices
        self.leaves = np.r_[order, order[-1:].repeat(-len(order) % self.leaf_size)].reshape(-1, self.leaf_size)
        self.leaf_lows = self.lows[self.leaves].min(axis=1)
        self.leaf_highs = self.highs[self.leaves].max(axis=1)

    @cached_property
    def tree(self) -> shapely.STRtree:
        return shapely.STRtree(_outlines(self.leaf_lows, self.leaf_highs))


class TriangleTree:
    """Shapely's R-tree finds what lies over or under a box, and numpy does the exact tests."""

    def __init__(self, points: Array, triangles: Array) -> None:
        self.points = points
        self.triangles = triangles

    @cached_property
    def _levels(self) -> Levels:
        return Levels(self.points, self.triangles)

    @cached_property
    def _boxes(self) -> _Boxes:
        return _Boxes(self.points, self.triangles)

    def corners(self, triangles: Array) -> Array:
        """Returns (triangle, corner, xyz)."""
        return self.points[self.triangles[triangles]]

    def meeting(self, lows: Array, highs: Array) -> Iterator[tuple[Array, Array]]:
        """Yields batches of pairs: the row of a box, and a triangle whose own box meets it."""
        boxes = self._boxes
        if len(self.triangles) <= _FEW:
            low, high = (np.ascontiguousarray(each.T) for each in (lows, highs))
            around = low.min(axis=1, initial=np.inf), high.max(axis=1, initial=-np.inf)
            near = np.flatnonzero(_meet(*around, boxes.lows, boxes.highs))
            if len(lows) * len(near) <= _DENSE_PAIRS:
                meets = (low <= boxes.highs[near, :, None]) & (high >= boxes.lows[near, :, None])
                rows, found = np.nonzero(meets.all(axis=1).T)
                yield rows, near[found]
                return
        count = _BATCH // boxes.leaf_size + 1
        for first in range(0, len(lows), count):
            rows, leaves = boxes.tree.query(_outlines(lows[first : first + count], highs[first : first + count]))
            rows += first
            if boxes.leaf_size > 1:
                kept = _meet(lows[rows], highs[rows], boxes.leaf_lows[leaves], boxes.leaf_highs[leaves])
                rows = rows[kept].repeat(boxes.leaf_size)
                leaves = leaves[kept]
            found = boxes.leaves[leaves].ravel()
            kept = _meet(lows[rows], highs[rows], boxes.lows[found], boxes.highs[found])
            yield rows[kept], found[kept]

    def heights(self, points: Array) -> Array:
        """Returns the height of the first face below each (..., xyz) point, or -inf."""
        return self._levels.heights(points)

    def tops(self, points: Array) -> Array:
        """As `heights`, but a point between an underside and a top gets that top."""
        return self._levels.tops(points)

    def first_hit(self, origin: Array, direction: Array) -> Array | None:
        """Returns the point at which a ray first meets a face."""
        boxes = self._boxes
        way = np.where(direction == 0, 1e-30, direction)
        sides = (np.stack([boxes.leaf_lows - ON_FACE, boxes.leaf_highs + ON_FACE]) - origin) / way
        leaves = sides.min(axis=0).max(axis=1) <= sides.max(axis=0).min(axis=1)
        shares = _shares_to(origin, direction, self.corners(boxes.leaves[leaves].ravel()))
        share = shares[shares >= 0].min(initial=np.inf)
        return origin + share * direction if np.isfinite(share) else None

    def are_near(self, points: Array, distance: float) -> Array:
        """Returns whether each (..., xyz) point is within this distance of a face."""
        flat = points.reshape(-1, 3)
        near = np.zeros(len(flat), dtype=bool)
        for rows, found in self.meeting(flat - distance, flat + distance):
            corners = self.corners(found) - flat[rows, None]
            near[rows[norm(_nearest_on(corners, unit(normals_of(corners)))) <= distance]] = True
        return near.reshape(points.shape[:-1])

    def gaps(self, points: Array, most: float) -> tuple[Array, Array]:
        """Returns how far each (..., xyz) point is from the faces, negative behind them, and the way out.

        A point that is farther than `most` gets inf.
        """
        flat = points.reshape(-1, 3)
        gaps = np.full(len(flat), np.inf)
        outward = np.zeros(flat.shape)
        for rows, found in self.meeting(flat - most, flat + most):
            corners = self.corners(found) - flat[rows, None]
            normals = unit(normals_of(corners))
            offsets = -_nearest_on(corners, normals)
            distances = norm(offsets)
            heights = dot(offsets, normals)
            # Of the faces that share the nearest edge, the one that looks most straight at the point has its side.
            order = np.lexsort((distances - 1e-4 * np.abs(heights), rows))
            best = order[np.diff(rows[order], prepend=-1) > 0]
            best = best[distances[best] < most]
            signs = np.where(heights[best] < -0.5 * distances[best], -1.0, 1.0)
            gaps[rows[best]] = signs * distances[best]
            outward[rows[best]] = unit(signs[:, None] * offsets[best] + 1e-9 * normals[best])
        return gaps.reshape(points.shape[:-1]), outward.reshape(points.shape)

    def cuts(self, corners: Array) -> Array:
        """Returns, for each (triangle, corner, xyz), a triangle of the tree that it cuts through, or -1."""
        cut = np.full(len(corners), -1)
        for rows, found in self.meeting(*_bounds(corners)):
            own = corners[rows]
            other = self.corners(found)
            is_cut = _pierces(own, other) | _pierces(other, own)
            np.maximum.at(cut, rows[is_cut], found[is_cut])
        return cut


def normals_of(corners: Array) -> Array:
    """Returns vectors twice as long as the areas of (..., corner, xyz)."""
    return cross(corners[..., 1, :] - corners[..., 0, :], corners[..., 2, :] - corners[..., 0, :])


def _bounds(corners: Array) -> tuple[Array, Array]:
    a, b, c = corners.swapaxes(0, 1)
    return np.minimum(np.minimum(a, b), c), np.maximum(np.maximum(a, b), c)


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
    is_inside = (u >= -ON_EDGE) & (v >= -ON_EDGE) & (u + v <= 1 + ON_EDGE) & ~is_parallel
    return np.where(is_inside, dot(offsets, normals) / volumes, np.inf)


def _pierces(corners: Array, others: Array) -> Array:
    """Whether an edge of each triangle goes through the other of its pair."""
    shares = _shares_to(corners, corners[:, (1, 2, 0)] - corners, others[:, None])
    return ((shares >= 0) & (shares <= 1)).any(axis=1)


def _nearest_on(corners: Array, normals: Array) -> Array:
    """Returns the point of each (triangle, corner, xyz) that is nearest to the origin. `normals` are of length 1."""
    edges = corners[:, (1, 2, 0)] - corners
    shares = np.clip(-dot(corners, edges) / np.maximum(dot(edges, edges), 1e-30), 0, 1)
    on_edges = corners + shares[..., None] * edges
    nearest = on_edges[np.arange(len(corners)), dot(on_edges, on_edges).argmin(axis=1)]
    is_over = (dot(cross(corners, edges), normals[:, None]) > 0).all(axis=1)
    return np.where(is_over[:, None], dot(corners[:, 0], normals)[:, None] * normals, nearest)
