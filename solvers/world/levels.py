"""Where upright lines cross triangles. Solvers ask this most, and a grid answers it faster than a tree."""

from collections.abc import Iterator

import numpy as np

from ..arrays import Array, ragged

ON_EDGE = 1e-9  # of a triangle's size, so that no ray slips between two that share an edge
ON_FACE = 1e-7  # metres: a point this far under a face still has it below
_WALL = 1e-14  # m²: a triangle that covers less ground than this is upright
_ENTRIES = 6  # cells that a triangle is listed in, on average, at most
_SPARE_ENTRIES = 20_000  # more than that, since a small set can afford a fine grid
_BATCH = 500_000  # pairs of a point and a triangle, which bounds the memory


class Levels:
    """The grid's lines are closer where corners are, so a fine staircase on a vast floor is no slower than either."""

    def __init__(self, points: Array, triangles: Array) -> None:
        x, y, z = (column[triangles.T] for column in points.T)
        areas = (x[1] - x[0]) * (y[2] - y[0]) - (x[2] - x[0]) * (y[1] - y[0])
        kept = np.abs(areas) > _WALL
        x, y, z, areas = x[:, kept], y[:, kept], z[:, kept], areas[kept]
        self._faces_up = areas > 0
        # The first corner, what takes an offset from it to a share of each edge, and the rise along each edge.
        shares = [(y[2] - y[0]), (x[0] - x[2]), (y[0] - y[1]), (x[1] - x[0])]
        self._planes = np.array([x[0], y[0], z[0], *(each / areas for each in shares), z[1] - z[0], z[2] - z[0]])
        self._list_by_cell([(axis.min(axis=0) - ON_FACE, axis.max(axis=0) + ON_FACE) for axis in (x, y)])

    def _list_by_cell(self, spans: list[tuple[Array, Array]]) -> None:
        count = len(self._faces_up)
        side = int(np.sqrt(count / 2 + _SPARE_ENTRIES / 4))
        ends = [np.sort(np.r_[low[:: count // 100_000 + 1], high[:: count // 100_000 + 1]]) for low, high in spans]
        while True:
            self._lines = [np.unique(each[len(each) // side :: len(each) // side + 1]) for each in ends]
            (west, east), (south, north) = (
                (np.searchsorted(lines, low), np.searchsorted(lines, high))
                for lines, (low, high) in zip(self._lines, spans, strict=True)
            )
            depths = north - south + 1
            sizes = (east - west + 1) * depths
            if sizes.sum() <= _ENTRIES * count + _SPARE_ENTRIES:
                break
            side = side * 2 // 3
        faces, steps = ragged(np.zeros(count, dtype=int), sizes)
        across, along = np.divmod(steps, depths[faces])
        self._depth = len(self._lines[1]) + 1
        cells = (west[faces] + across) * self._depth + south[faces] + along
        self._faces = faces[np.argsort(cells, kind="stable")].astype(np.int32)
        self._counts = np.bincount(cells, minlength=(len(self._lines[0]) + 1) * self._depth)
        self._firsts = np.cumsum(self._counts) - self._counts
        self._batch = _BATCH // (int(self._counts.max()) + 1) + 1

    def _crossings(self, points: Array) -> Iterator[tuple[Array, Array, Array]]:
        """Yields batches of crossings: the row of the (point, xyz), the height, and the triangle."""
        for first in range(0, len(points), self._batch):
            x, y = points[first : first + self._batch, :2].T
            cells = self._lines[0].searchsorted(x) * self._depth + self._lines[1].searchsorted(y)
            rows, entries = ragged(self._firsts[cells], self._counts[cells])
            faces = self._faces[entries]
            x0, y0, z0, ux, uy, vx, vy, rise_u, rise_v = self._planes.take(faces, axis=1)
            x = x[rows] - x0
            y = y[rows] - y0
            u = x * ux + y * uy
            v = x * vx + y * vy
            inside = (np.minimum(np.minimum(u, v), 1 - u - v) >= -ON_EDGE).nonzero()[0]
            yield rows[inside] + first, (z0 + u * rise_u + v * rise_v)[inside], faces[inside]

    def heights(self, points: Array) -> Array:
        """Returns the height of the first face below each (..., xyz) point, or -inf."""
        flat = points.reshape(-1, 3)
        below = np.full(len(flat), -np.inf)
        for rows, heights, _ in self._crossings(flat):
            heights[heights > flat[rows, 2] + ON_FACE] = -np.inf
            np.maximum.at(below, rows, heights)
        return below.reshape(points.shape[:-1])

    def tops(self, points: Array) -> Array:
        """As `heights`, but a point between an underside and a top gets that top."""
        flat = points.reshape(-1, 3)
        below = np.full((2, len(flat)), -np.inf)  # of faces that look down, and of those that look up
        above = np.full((2, len(flat)), np.inf)
        for rows, heights, faces in self._crossings(flat):
            is_below = heights <= flat[rows, 2] + ON_FACE
            slots = rows + len(flat) * self._faces_up[faces]
            np.maximum.at(below.ravel(), slots, np.where(is_below, heights, -np.inf))
            np.minimum.at(above.ravel(), slots, np.where(is_below, np.inf, heights))
        is_inside = np.isfinite(below[0]) & (below[0] >= below[1] - ON_FACE) & np.isfinite(above[1])
        is_inside &= above[1] <= above[0] + ON_FACE
        return np.where(is_inside, above[1], below.max(axis=0)).reshape(points.shape[:-1])
