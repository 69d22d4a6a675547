"""Cuts the ground into patches, and takes from each what a body cannot stand on."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import shapely
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components
from scipy.spatial import cKDTree

from ..arrays import UP, Array, dot, norm, unit
from ..errors import FootworkError
from ..progress import Progress
from ..recent import Recent
from ..world.terrain import Surfaces
from ..world.triangles import normals_of
from ..world.winding import neighbours
from .outlines import cover_at, covered, fences, thickened

_STEEPEST = np.radians(38)
_STEP_UP = 0.42  # in legs
_MOST_PLANES = 400  # a surface with more is curved
SEAM = 0.02  # metres, like the next three: twice this is the widest crack between floors that is walked over
FENCE = 0.002
_LOWEST_OBSTACLE = 0.004
_MARGIN = 8.0  # of open ground round everything, where there is no floor
NO_FOOTING = "there is no free ground under its feet; move it, or add its floor to the Ground collection."


@dataclass(frozen=True)
class Reach:
    height: float  # of the body
    step: float  # the highest that it steps up or down
    leap: float = 0.0  # how far off free ground on the same level still counts, as an island of its own
    radius: float = 0.0  # of the body, by which it chooses between ways over floors that lie over each other

    @classmethod
    def of_body(cls, height: float, leg: float, leap: float = 0.0, radius: float = 0.0) -> "Reach":
        return cls(height, _STEP_UP * leg, leap, radius)


class Patch:
    """Connected ground that is one plane, or curved but nowhere over itself."""

    def __init__(self, corners: Array, rows: Array, is_plane: bool) -> None:
        self.corners, self.rows = corners[rows], rows
        self.outline = covered(self.corners).buffer(SEAM, join_style="mitre", mitre_limit=2)
        self.low, self.high = self.corners[..., 2].min(), self.corners[..., 2].max()
        self._normals, self.is_plane = normals_of(self.corners), is_plane
        self._largest = norm(self._normals).argmax()

    @cached_property
    def _middles(self) -> Any:
        return cKDTree(self.corners[..., :2].mean(axis=1))

    def heights(self, points: Array) -> Array:
        """Under (..., xy), carried on past its edge."""
        near = self._largest if self.is_plane else self._middles.query(points)[1]
        normals, origins = self._normals[near], self.corners[near, 0]
        heights = origins[..., 2] - dot(points - origins[..., :2], normals[..., :2]) / normals[..., 2]
        return heights if self.is_plane else np.clip(heights, self.low, self.high)


Plot = tuple[Any, Patch]  # a polygon of a patch


@dataclass(frozen=True, eq=False)
class Plots:
    """All the free ground, whether or not it can be reached."""

    each: list[Plot]

    def __getitem__(self, at: int) -> Plot:
        return self.each[at]

    @cached_property
    def tree(self) -> shapely.STRtree:
        return shapely.STRtree([polygon for polygon, _ in self.each])

    def underfoot(self, point: Array) -> tuple[int, float]:
        """Returns the one that a point is most nearly on, or -1, and how far above it the point is."""
        spot = shapely.Point(point[:2])
        near = self.tree.query(spot, "dwithin", 2 * SEAM).tolist()
        rises = {at: point[2] - float(self[at][1].heights(point[:2])) for at in near}
        best = min(near, key=lambda at: abs(rises[at]) + 3 * self[at][0].distance(spot), default=-1)
        return best, rises.get(best, 0.0)


_plots = Recent[Plots](4)


def free_plots(ground: Surfaces, obstacles: Surfaces, stops: Array, reach: Reach, progress: Progress) -> Plots:
    """`stops` are (point, xyz) that the walk is to visit, and it starts on the first."""
    if not len(ground) and not ground.is_plane_if_empty:
        raise FootworkError(NO_FOOTING)
    if not len(ground):
        return _free_of(_plane_round(stops, obstacles), obstacles.corners, reach, progress)
    is_flipped = _upside_down(ground, stops[0] + reach.step * UP)

    def made() -> Plots:
        corners = ground.corners
        floor = np.where(is_flipped[ground.owners, None, None], corners[:, ::-1], corners)
        return _free_of(floor, obstacles.corners, reach, progress)

    return _plots.get((ground, obstacles, replace(reach, radius=0.0), is_flipped.tobytes()), made)


def _free_of(floor: Array, solids: Array, reach: Reach, progress: Progress) -> Plots:
    patches = _patches(floor, reach)
    boxes = [(each.min(axis=1), each.max(axis=1)) for each in (floor, solids)]
    plots = []
    for done, patch in enumerate(patches):
        progress(done / len(patches))
        west, south, east, north = patch.outline.bounds
        lowest, highest = (west, south, patch.low), (east, north, patch.high + reach.height)
        higher, near = (((low < highest) & (high > lowest)).all(axis=1) for low, high in boxes)
        higher[patch.rows] = False
        free = patch.outline
        # Ground is fenced past its seam, or the top of a ledge would join the floor below it.
        for corners, low, margin in (
            (floor[higher], reach.step, SEAM + FENCE),
            (solids[near], _LOWEST_OBSTACLE, FENCE),
        ):
            edges = fences(corners, corners[..., 2] - patch.heights(corners[..., :2]), low, reach.height)
            free = free.difference(thickened(edges, margin))
        plots += [(polygon, patch) for polygon in shapely.get_parts(free) if polygon.area > 0]
    if reach.leap:
        plots = [plot for plot in plots if not _is_covered(plot, floor, solids, reach)]
    return Plots(plots)


def _is_covered(plot: Plot, floor: Array, solids: Array, reach: Reach) -> bool:
    """What a fence encloses is a plot too."""
    point = shapely.get_coordinates(plot[0].point_on_surface())[0]
    level = float(plot[1].heights(point))
    ledges = floor[floor[..., 2].min(axis=1) > level + reach.step]
    return max(cover_at(corners, point, level, reach.height) for corners in (ledges, solids)) >= 0


def _upside_down(ground: Surfaces, inside: Array) -> Array:
    """Returns for each object whether it is inside out or upside down.

    One that faces inward and has the point `inside` it is a room.
    """
    corners, owners, count = ground.corners, ground.owners, len(ground.names)
    normals = normals_of(corners)
    areas, total = np.bincount(owners, norm(normals), count), np.zeros((count, 3))
    np.add.at(total, owners, normals)
    volumes = np.bincount(owners, dot(corners[:, 0], normals), count)
    has_top = np.bincount(owners, unit(normals)[:, 2] > np.cos(_STEEPEST), count) > 0
    below, above = (np.zeros((count, 3), dtype=bool) for _ in range(2))
    np.logical_or.at(below, owners[volumes[owners] < 0], (corners[volumes[owners] < 0] < inside).any(axis=1))
    np.logical_or.at(above, owners[volumes[owners] < 0], (corners[volumes[owners] < 0] > inside).any(axis=1))
    return np.where(norm(total) < 1e-4 * areas, (volumes < 0) & ~(below & above).all(axis=1), ~has_top)


def _plane_round(stops: Array, obstacles: Surfaces) -> Array:
    points = np.vstack([stops, obstacles.points])
    (west, south), (east, north) = points.min(axis=0)[:2] - _MARGIN, points.max(axis=0)[:2] + _MARGIN
    return np.array([(west, south, 0), (east, south, 0), (east, north, 0), (west, north, 0)])[[(0, 1, 2), (0, 2, 3)],]


def _patches(corners: Array, reach: Reach) -> list[Patch]:
    normals = unit(normals_of(corners))
    rows = np.flatnonzero(normals[:, 2] > np.cos(_STEEPEST))
    if not len(rows):
        raise FootworkError("the ground has nothing level enough to walk on; put the floor in the Ground collection.")
    a, b, _ = neighbours(corners[rows].reshape(-1, 3), np.arange(3 * len(rows)).reshape(-1, 3))

    def groups(linked: Array) -> Array:
        return connected_components(coo_matrix((linked[linked], (a[linked], b[linked])), (len(rows),) * 2))[1]

    flush = dot(normals[rows[a]], normals[rows[b]]) > 1 - 1e-8
    surfaces, planes = groups(a >= 0), groups(flush)
    curved = (np.bincount(surfaces[np.unique(planes, return_index=True)[1]]) > _MOST_PLANES)[surfaces]
    storeys = np.floor(corners[rows, :, 2].mean(axis=1) / reach.height)
    labels = groups(np.where(curved[a], storeys[a] == storeys[b], flush))
    order = np.argsort(labels, kind="stable")
    members = np.split(order, np.flatnonzero(np.diff(labels[order])) + 1)
    return [patch for each in members if (patch := Patch(corners, rows[each], not curved[each[0]])).outline.area > 0]


def _areas(shape: Any) -> Any:
    """Returns it without the lines and points that cutting leaves, on which GEOS can fail."""
    if shape.geom_type != "GeometryCollection":
        return shape
    return shapely.MultiPolygon([part for part in shapely.get_parts(shapely.get_parts(shape)) if part.area > 0])


def overlaps(plot: Plot, beside: Plot, step: float) -> tuple[list[Any], list[Any]]:
    """Where both lie: the parts in which they come within a step of each other, and the parts in which they do not."""
    (polygon, patch), (other, other_patch) = plot, beside
    found: tuple[list[Any], list[Any]] = [], []
    shared = _areas(polygon).intersection(_areas(other))
    for part in getattr(shared, "geoms", [shared]):
        if part.area > 0:
            points = shapely.get_coordinates(part)
            found[int(np.abs(patch.heights(points) - other_patch.heights(points)).min() > step)].append(part)
    return found
