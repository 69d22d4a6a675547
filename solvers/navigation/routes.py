"""Plans the way through a set from stop to stop, or says why there is none."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import shapely

from ..arrays import Array, norm
from ..errors import FootworkError
from ..progress import Progress
from ..world.terrain import Surfaces
from .corridors import narrowest_gap
from .mesh import NavMesh, triangulate
from .outlines import cover_at
from .patches import Reach
from .paths import Path, find_path
from .walkable import Walkable, find_walkable

MAX_LENGTH = 1000.0  # metres
FLOOR_EDGE = "the edge of the floor"


class NoRouteError(FootworkError):
    """With what there is to draw of the attempt."""

    def __init__(self, sentence: str, area: "Area | None" = None, trouble: Array | None = None) -> None:
        super().__init__(sentence)
        self.area, self.trouble = area, trouble


class NoRoomError(NoRouteError):
    """A stop is in something or too near it, whatever the way there."""


@dataclass(frozen=True)
class Clearance:
    """Radii about the body's line."""

    least: float  # enough to get through a gap
    wanted: float  # a way this wide is taken, even if it is longer
    roomy: float  # round corners, where there is room
    standing: float  # enough at a stop


@dataclass(frozen=True, eq=False)
class Area:
    obstacles: Surfaces
    reach: Reach
    walkable: Walkable
    mesh: NavMesh

    def is_near_wall(self, points: Array, distance: float) -> Array:
        """For (point, xy): also if it is off the free ground."""
        return (self.mesh.clearance(shapely.points(points)) < distance) | ~shapely.contains_xy(
            self.mesh.region, *points.T
        )

    def lifted(self, points: Array) -> Array:
        """(..., xy) on the ground."""
        flat = points.reshape(-1, 2)
        return np.column_stack([flat, self.walkable.heights(flat)]).reshape(*points.shape[:-1], 3)


@dataclass(frozen=True, eq=False)
class Way:
    area: Area
    paths: list[Path]  # from each stop to the next
    lines: list[Array]  # the same as (point, xy), from the very stops
    later: "Way | None" = None  # the rest, in an area of its own, if the whole passes over or under itself

    def points(self, spacing: float) -> Array:
        """(point, xyz) on the ground, at most this far apart."""
        line = shapely.segmentize(shapely.linestrings(np.vstack(self.lines)), spacing)
        own = self.area.lifted(shapely.get_coordinates(line))
        return np.vstack([own, self.later.points(spacing)]) if self.later else own


def survey(ground: Surfaces, obstacles: Surfaces, stops: Array, reach: Reach, progress: Progress) -> Area:
    walkable = find_walkable(ground, obstacles, stops, reach, progress)
    return Area(obstacles, reach, walkable, triangulate(walkable.region))


def find_way(area: Area, stops: Array, names: list[str], clearance: Clearance) -> Way:
    """`stops` are (point, xyz), and `names` what to call each."""
    require_in_range(stops, names[-1])
    for at, (stop, name) in enumerate(zip(stops, names, strict=True)):
        require_room(area, stop, name, clearance.standing * (at > 0))
    paths = [
        _leg(area, start, end, name, clearance)
        for (start, end), name in zip(pairwise(stops[:, :2]), names[1:], strict=True)
    ]
    lines = [
        np.vstack([start, path.points(), end]) for (start, end), path in zip(pairwise(stops[:, :2]), paths, strict=True)
    ]
    return Way(area, paths, lines)


def way_in_stages(area_for: Callable[[Array], Area], stops: Array, names: list[str], clearance: Clearance) -> Way:
    """As `find_way`, for a way that may pass over or under itself. `area_for` surveys for some stops."""
    area = area_for(stops)
    if (cut := area.walkable.cut) is None:
        return find_way(area, stops, names, clearance)
    name = on_the_way_to(names[cut.passed])
    own = find_way(area, np.vstack([stops[: cut.passed], cut.point]), [*names[: cut.passed], name], clearance)
    rest = np.vstack([cut.point, stops[cut.passed :]])
    return replace(own, later=way_in_stages(area_for, rest, [names[0], *names[cut.passed :]], clearance))


def on_the_way_to(name: str) -> str:
    return f"a place on the way to {name}"


def require_in_range(stops: Array, name: str) -> None:
    """`name` is that of the last of these (point, xyz)."""
    if (length := norm(np.diff(stops[:, :2], axis=0)).sum()) > MAX_LENGTH:
        raise NoRouteError(f"{name} is {length:,.0f} m away, over the limit of {MAX_LENGTH:,.0f} m; go in parts.")


def require_room(area: Area, stop: Array, name: str, radius: float) -> None:
    spot, floor = shapely.Point(stop[:2]), area.lifted(stop[:2])[2]
    if obstacle := _obstacle_at(area, stop[:2], floor):
        raise NoRoomError(f'{name} is inside "{obstacle}"; move one of them.', area, stop[None, :2])
    if area.mesh.locate(stop[:2]) < 0:
        cause = "is off the ground, walled in, or up or down a ledge with no stairs to it"
        raise NoRouteError(f"{name} {cause}; move it, open a way, or add a Climb.", area, stop[None, :2])
    if abs(stop[2] - floor) > area.reach.height and abs(area.walkable.every.underfoot(stop)[1]) < area.reach.step:
        raise NoRouteError(f"{name} is on a floor with no stairs or ramp to it; add some, or a ladder.", area)
    if (room := area.mesh.clearance(spot)[0]) < radius:
        wall = shapely.get_coordinates(shapely.shortest_line(spot, area.mesh.region.boundary))[1]
        raise NoRoomError(
            f"{name} is {room:.2f} m from {wall_at(area, wall)}, and this body needs {radius:.2f} m; move it.",
            area,
            np.array([stop[:2], wall]),
        )


def _leg(area: Area, start: Array, end: Array, name: str, clearance: Clearance) -> Path:
    mesh, found = area.mesh, []
    for radius in (clearance.wanted, clearance.least):
        first, last = clear_spot(mesh, start, radius), clear_spot(mesh, end, radius)
        if first is not None and last is not None and (path := find_path(mesh, first, last, radius, clearance.roomy)):
            found.append(path)
            if path.length < 1.3 * norm(end - start):
                break
    if found:
        return found[0] if found[0].length < 1.5 * found[-1].length + 10 * clearance.wanted else found[-1]
    gap = narrowest_gap(mesh, start, end)
    needs = f"this body needs {2 * clearance.least:.2f} m"
    if gap is None or norm(gap[1] - gap[0]) >= 2 * clearance.least:
        raise NoRouteError(
            f"the way to {name} begins or ends in a tight nook, and {needs}; make more room there.", area
        )
    (x, y), sides = gap.mean(axis=0), dict.fromkeys(wall_at(area, point) for point in gap)
    raise NoRouteError(
        f"the way to {name} narrows to {norm(gap[1] - gap[0]):.2f} m at x {x:.2f} m, y {y:.2f} m, "
        f"{'between' if len(sides) > 1 else 'by'} {' and '.join(sides)}, and {needs}; widen the gap.",
        area,
        gap,
    )


def clear_spot(mesh: NavMesh, point: Array, radius: float) -> Array | None:
    """The point itself, or the nearest one that the body fits on, which is a last short step from it."""
    spot = shapely.Point(point)
    if mesh.clearance(spot)[0] >= radius:
        return point
    nearby = mesh.region.intersection(spot.buffer(4 * radius))
    roomy = min(shapely.get_parts(nearby), key=spot.distance).buffer(-1.002 * radius, quad_segs=24)
    if roomy.is_empty or (step := shapely.shortest_line(spot, roomy)).length > radius or not mesh.region.covers(step):
        return None
    return shapely.get_coordinates(step)[1]


def _obstacle_at(area: Area, point: Array, floor: float) -> str:
    if area.mesh.locate(point) >= 0 and area.mesh.region.area > 4 * area.reach.height**2:
        return ""
    row = cover_at(area.obstacles.corners, point, floor, area.reach.height)
    return area.obstacles.names[area.obstacles.owners[row]] if row >= 0 else ""


def wall_at(area: Area, point: Array) -> str:
    corners = area.obstacles.corners[..., :2]
    rows = np.flatnonzero(((corners.min(axis=1) < point + 0.03) & (corners.max(axis=1) > point - 0.03)).all(axis=1))
    distances = shapely.distance(shapely.Point(point), shapely.linestrings(corners[rows][:, [0, 1, 2, 0]]))
    if distances.min(initial=1) > 0.03:
        return FLOOR_EDGE
    return f'"{area.obstacles.names[area.obstacles.owners[rows[distances.argmin()]]]}"'
