"""A constrained Delaunay triangulation of free ground that serves every clearance radius.

Where a corner faces a wall, the foot of its perpendicular is added, after Kallmann's local clearance triangulations.
Every narrowing is then an edge, so a disc gets through just where all the edges that it crosses are wide enough.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import shapely

from ..arrays import Array, dot, norm, turn_between
from ..errors import FootworkError

MAX_CORNERS = 100_000
_SAME = 1e-5  # metres


@dataclass(frozen=True, eq=False)
class NavMesh:
    """Half-edge 3t + k of triangle t runs from its corner k to the next, counter-clockwise."""

    region: Any  # a shapely polygon, or several
    points: Array  # (point, xy)
    triangles: Array  # (triangle, corner)
    twins: Array  # (half-edge): the same edge in the next triangle, or -1 at a wall

    @cached_property
    def edges(self) -> Array:
        """(half-edge, from/to)"""
        return _half_edges(self.triangles)

    @cached_property
    def widths(self) -> Array:
        return norm(np.diff(self.points[self.edges], axis=1))[:, 0]

    @cached_property
    def walls(self) -> Array:
        """(wall, from/to, xy), with free ground on the left."""
        return self.points[self.edges[self.twins < 0]]

    @cached_property
    def _wall_tree(self) -> Any:
        return shapely.STRtree(shapely.linestrings(self.walls))

    @cached_property
    def _triangle_tree(self) -> Any:
        return shapely.STRtree(shapely.polygons(self.points[self.triangles]))

    @cached_property
    def corners(self) -> tuple[Array, Array]:
        """The points that jut into free ground, and a direction into the solid at each."""
        sides, count = self.edges[self.twins < 0], len(self.points)
        ways = (self.points[sides[:, 1]] - self.points[sides[:, 0]]) / self.widths[self.twins < 0, None]
        arriving, leaving = np.zeros((2, count, 2))
        arriving[sides[:, 1]], leaving[sides[:, 0]] = ways, ways
        pinched = np.bincount(sides[:, 0], minlength=count) > 1
        found = np.flatnonzero((turn_between(arriving, leaving) < -1e-9) | pinched)
        inward = (leaving - arriving)[found]
        return found, inward / np.maximum(norm(inward), 1e-12)[:, None]

    def locate(self, point: Array) -> int:
        """The triangle under a point, or -1."""
        found = self._triangle_tree.query(shapely.Point(point), predicate="intersects")
        return int(found.min()) if len(found) else -1

    def locate_all(self, points: Array) -> Array:
        """The triangle under each (point, xy), or else the nearest."""
        return self._triangle_tree.query_nearest(shapely.points(points), all_matches=False)[1]

    def clearance(self, shapes: Any) -> Array:
        """How far each shapely geometry is from the nearest wall."""
        return self._wall_tree.query_nearest(shapes, return_distance=True, all_matches=False)[1]

    def walls_near(self, shape: Any, distance: float) -> Array:
        return self.walls[self._wall_tree.query(shape, "dwithin", distance)]


def triangulate(region: Any) -> NavMesh:
    if (count := shapely.get_num_coordinates(region)) > MAX_CORNERS:
        raise FootworkError(
            f"the obstacles and the floor have {count:,} corners, over the limit of {MAX_CORNERS:,}; "
            "use simpler stand-ins for the detailed ones."
        )
    region = shapely.orient_polygons(shapely.remove_repeated_points(region))
    plain = _delaunay(region)
    return _delaunay(_with_points(region, *_narrowings(plain)))


def _half_edges(triangles: Array) -> Array:
    return np.stack([triangles, np.roll(triangles, -1, axis=1)], axis=-1).reshape(-1, 2)


def _delaunay(region: Any) -> NavMesh:
    corners = shapely.get_coordinates(shapely.constrained_delaunay_triangles(region)).reshape(-1, 4, 2)[:, :3]
    corners = corners[:, ::-1]  # they come clockwise
    places, triangles = np.unique(corners @ (1, 1j), return_inverse=True)
    triangles = triangles.reshape(-1, 3)
    edges = _half_edges(triangles)
    keys, wanted = edges @ (len(places), 1), edges @ (1, len(places))
    order = np.argsort(keys)
    twins = order[np.minimum(np.searchsorted(keys[order], wanted), len(keys) - 1)]
    return NavMesh(
        region, np.column_stack([places.real, places.imag]), triangles, np.where(keys[twins] == wanted, twins, -1)
    )


def _narrowings(mesh: NavMesh) -> tuple[Array, Array]:
    """The walls that a corner faces with nothing else in between, and the nearest point on each."""
    edges = np.arange(len(mesh.edges))
    facing = mesh.triangles[:, [2, 0, 1]].ravel()
    juts = np.isin(facing, mesh.corners[0])
    corners, edges, reached = facing[juts], edges[juts], np.zeros(juts.sum())
    found: list[tuple[Array, Array, Array]] = [(edges[:0], np.zeros((0, 2)), np.zeros((0, 2)))]
    while len(edges):  # a perpendicular to a wall is square to some part of every edge that it crosses
        ends, origins = mesh.points[mesh.edges[edges]], mesh.points[corners]
        ways = (ends[:, 1] - ends[:, 0]) / mesh.widths[edges, None]
        along, distances = dot(origins - ends[:, 0], ways), turn_between(ways, origins - ends[:, 0])
        square = (along > _SAME) & (along < mesh.widths[edges] - _SAME) & (distances > reached)
        walled, open_ = square & (mesh.twins[edges] < 0), square & (mesh.twins[edges] >= 0)
        found.append((edges[walled], (ends[:, 0] + along[:, None] * ways)[walled], origins[walled]))
        beyond = mesh.twins[edges[open_]]
        edges = ((beyond - beyond % 3)[:, None] + (beyond[:, None] + (1, 2)) % 3).ravel()
        corners, reached = np.repeat(corners[open_], 2), np.repeat(distances[open_], 2)
    walls, feet, origins = (np.concatenate(each) for each in zip(*found, strict=True))
    empty = mesh.clearance(shapely.points((feet + origins) / 2)) > norm(feet - origins) / 2 - _SAME
    return mesh.points[mesh.edges[walls[empty]]], feet[empty]


def _with_points(region: Any, walls: Array, points: Array) -> Any:
    """Each point goes into its wall, which is a side of one of the region's rings."""
    rings, owners = shapely.get_rings(shapely.get_parts(region), return_index=True)
    corners, ring_of = shapely.get_coordinates(rings, return_index=True)
    rows = {side: row for row, side in enumerate(map(tuple, np.hstack([corners[:-1], corners[1:]]).tolist()))}
    after = np.array([rows[side] for side in map(tuple, walls.reshape(-1, 4).tolist())], dtype=int)
    along = norm(points - walls[:, 0])
    order = np.lexsort((along, after))
    after, along, points = after[order], along[order], points[order]
    new = (np.diff(after, prepend=-1) > 0) | (np.diff(along, prepend=0) > _SAME)
    corners = np.insert(corners, after[new] + 1, points[new], axis=0)
    rings = shapely.linearrings(corners, indices=np.insert(ring_of, after[new] + 1, ring_of[after[new]]))
    return shapely.multipolygons(shapely.polygons(rings, indices=owners))
