"""Finds the ground that a body can get to from where it stands, as one region seen from above."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import shapely
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components
from scipy.spatial import cKDTree

from ..arrays import UP, Array, dot, norm, unit
from ..errors import FootworkError
from ..world.terrain import Surfaces
from ..world.triangles import normals_of
from ..world.winding import neighbours
from .outlines import cover_at, covered, fences, thickened

_STEEPEST = np.radians(38)
_STEP_UP = 0.42  # in legs
_MOST_PLANES = 400  # a surface with more is curved
_SEAM = 0.02  # metres, like the next three: twice this is the widest crack between floors that is walked over
_FENCE = 0.002
_LOWEST_OBSTACLE = 0.004
_MARGIN = 8.0  # of open ground round everything, where there is no floor
_NO_FOOTING = "there is no free ground under its feet; move it, or add its floor to the Ground collection."


@dataclass(frozen=True)
class Reach:
    height: float  # of the body
    step: float  # the highest that it steps up or down
    leap: float = 0.0  # how far off free ground on the same level still counts, as an island of its own

    @classmethod
    def of_body(cls, height: float, leg: float, leap: float = 0.0) -> "Reach":
        return cls(height, _STEP_UP * leg, leap)


class Patch:
    """Connected ground that is one plane, or curved but nowhere over itself."""

    def __init__(self, corners: Array, rows: Array, is_plane: bool) -> None:
        self.corners, self.rows = corners[rows], rows
        self.outline = covered(self.corners).buffer(_SEAM, join_style="mitre", mitre_limit=2)
        self.low, self.high = self.corners[..., 2].min(), self.corners[..., 2].max()
        self._normals, self._is_plane = normals_of(self.corners), is_plane

    @cached_property
    def _middles(self) -> Any:
        return cKDTree(self.corners[..., :2].mean(axis=1))

    def heights(self, points: Array) -> Array:
        """Under (..., xy), carried on past its edge."""
        near = norm(self._normals).argmax() if self._is_plane else self._middles.query(points)[1]
        normals, origins = self._normals[near], self.corners[near, 0]
        heights = origins[..., 2] - dot(points - origins[..., :2], normals[..., :2]) / normals[..., 2]
        return heights if self._is_plane else np.clip(heights, self.low, self.high)


@dataclass(frozen=True, eq=False)
class Walkable:
    region: Any
    pieces: list[tuple[Any, Patch]]  # polygons that make up the region
    has_other_floors: bool  # some ground that can be reached is left out, since it is over or under the rest

    def heights(self, points: Array) -> Array:
        """Of the ground at (point, xy), or nearest to it."""
        places = shapely.points(points)
        rows, owners = shapely.STRtree([polygon for polygon, _ in self.pieces]).query_nearest(places)
        heights = np.full(len(points), -np.inf)
        for owner in np.unique(owners):
            chosen = rows[owners == owner]
            heights[chosen] = np.maximum(heights[chosen], self.pieces[owner][1].heights(points[chosen]))
        return heights


def find_walkable(
    ground: Surfaces, obstacles: Surfaces, stops: Array, reach: Reach, progress: Callable[[float], None]
) -> Walkable:
    """`stops` are (point, xyz) that the walk is to visit, and it starts on the first."""
    if not len(ground) and not ground.is_plane_if_empty:
        raise FootworkError(_NO_FOOTING)
    floor = _facing_up(ground, stops[0] + reach.step * UP) if len(ground) else _plane_round(stops, obstacles)
    solids = obstacles.corners
    patches = _patches(floor, reach)
    boxes = [(each.min(axis=1), each.max(axis=1)) for each in (floor, solids)]
    pieces = []
    for done, patch in enumerate(patches):
        progress(done / len(patches))
        west, south, east, north = patch.outline.bounds
        lowest, highest = (west, south, patch.low), (east, north, patch.high + reach.height)
        higher, near = (((low < highest) & (high > lowest)).all(axis=1) for low, high in boxes)
        higher[patch.rows] = False
        free = patch.outline
        # Ground is fenced past its seam, or the top of a ledge would join the floor below it.
        for corners, low, margin in (
            (floor[higher], reach.step, _SEAM + _FENCE),
            (solids[near], _LOWEST_OBSTACLE, _FENCE),
        ):
            edges = fences(corners, corners[..., 2] - patch.heights(corners[..., :2]), low, reach.height)
            free = free.difference(thickened(edges, margin))
        pieces += [(polygon, patch) for polygon in shapely.get_parts(free) if polygon.area > 0]
    if reach.leap:
        pieces = [piece for piece in pieces if not _is_covered(piece, floor, solids, reach)]
    return _flood(pieces, stops, reach)


def _is_covered(piece: tuple[Any, Patch], floor: Array, solids: Array, reach: Reach) -> bool:
    """What a fence encloses is a piece too."""
    point = shapely.get_coordinates(piece[0].point_on_surface())[0]
    level = float(piece[1].heights(point))
    ledges = floor[floor[..., 2].min(axis=1) > level + reach.step]
    return max(cover_at(corners, point, level, reach.height) for corners in (ledges, solids)) >= 0


def _facing_up(ground: Surfaces, inside: Array) -> Array:
    """The corners of the triangles, with objects that are inside out or upside down put right.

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
    flipped = np.where(norm(total) < 1e-4 * areas, (volumes < 0) & ~(below & above).all(axis=1), ~has_top)
    return np.where(flipped[owners, None, None], corners[:, ::-1], corners)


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


def _underfoot(pieces: list[tuple[Any, Patch]], tree: Any, point: Array) -> tuple[int, float]:
    """The piece that a point is most nearly on, or -1, and how far above it the point is."""
    spot = shapely.Point(point[:2])
    near = tree.query(spot, "dwithin", 2 * _SEAM).tolist()
    rises = {at: point[2] - float(pieces[at][1].heights(point[:2])) for at in near}
    best = min(near, key=lambda at: abs(rises[at]) + 3 * pieces[at][0].distance(spot), default=-1)
    return best, rises.get(best, 0.0)


def _flood(pieces: list[tuple[Any, Patch]], stops: Array, reach: Reach) -> Walkable:
    """Spreads from the piece underfoot to those within a step."""
    tree = shapely.STRtree([polygon for polygon, _ in pieces])
    first, rise = _underfoot(pieces, tree, stops[0])
    if first < 0:
        raise FootworkError(_NO_FOOTING)
    if abs(rise) > 0.7 * reach.height:
        cure = "add its floor to the Ground collection" if rise > 0 else "make the floor of its room face up"
        raise FootworkError(
            f"its feet are {abs(rise):.1f} m {'above' if rise > 0 else 'below'} the ground; move it, or {cure}."
        )
    order, came_from = [first], {first: -1}
    for at in order:
        for other in tree.query(pieces[at][0], "dwithin", reach.leap).tolist():
            if other not in came_from and _leads_to(pieces[at], pieces[other], reach):
                order.append(other)
                came_from[other] = at
    way = [_underfoot(pieces, tree, stops[-1])[0]]
    while way[-1] in came_from:
        way.append(came_from[way[-1]])
    # Stairs and a landing may take the place of the floor below them, unless the character stands on that.
    for preferred in (way[:-1], []):
        walkable = _flattened(pieces, tree, list(dict.fromkeys(preferred + order)), stops[0], reach)
        if len(way) < 3 or abs(stops[0, 2] - rise - walkable.heights(stops[:1, :2])[0]) < reach.step:
            break
    return walkable


def _leads_to(piece: tuple[Any, Patch], other: tuple[Any, Patch], reach: Reach) -> bool:
    if not reach.leap or piece[0].intersects(other[0]):
        return bool(_overlaps(piece, other, reach)[0])
    ends = shapely.get_coordinates(shapely.shortest_line(piece[0], other[0]))
    return bool(abs(piece[1].heights(ends[0]) - other[1].heights(ends[1])) < reach.step)


def _flattened(pieces: list[tuple[Any, Patch]], tree: Any, order: list[int], start: Array, reach: Reach) -> Walkable:
    """Where two pieces lie over each other, the earlier one wins."""
    kept: dict[int, Any] = {}
    has_other_floors = False
    for at in order:
        polygon, patch = pieces[at]
        for other in (other for other in tree.query(polygon, "intersects").tolist() if other in kept):
            apart = _overlaps((polygon, patch), (kept[other], pieces[other][1]), reach)[1]
            has_other_floors |= any(not part.buffer(-3 * _SEAM).is_empty for part in apart)
            polygon = polygon.difference(shapely.union_all(shapely.buffer(apart, _FENCE, join_style="mitre")))
        kept[at] = polygon
    region = shapely.union_all(list(kept.values())).simplify(_FENCE / 2)
    own = region if reach.leap else min(shapely.get_parts(region), key=shapely.Point(start[:2]).distance)
    return Walkable(own, [(polygon, pieces[at][1]) for at, polygon in kept.items() if polygon.area], has_other_floors)


def _overlaps(piece: tuple[Any, Patch], beside: tuple[Any, Patch], reach: Reach) -> tuple[list[Any], list[Any]]:
    """Where both lie: the parts in which they come within a step of each other, and the parts in which they do not."""
    (polygon, patch), (other, other_patch) = piece, beside
    found: tuple[list[Any], list[Any]] = [], []
    for part in shapely.get_parts(polygon.intersection(other)):
        if part.area > 0:
            points = shapely.get_coordinates(part)
            found[int(np.abs(patch.heights(points) - other_patch.heights(points)).min() > reach.step)].append(part)
    return found
