"""The way of a long body, which needs room to turn round in and room for its head at the goal."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import shapely

from ...arrays import Array, norm
from ...creatures.course import Bearing
from ...creatures.model import BodyPlan
from ...motion.track import as_places
from ...navigation.routes import FLOOR_EDGE, Area, Clearance, Way, clear_spot, find_way, survey, wall_at
from ...navigation.walkable import Reach
from ...world.model import World

Progress = Callable[[float], None]

# In sizes.
_NOSE_ROOM = 0.1
_SPACING = 0.25
_TURNING = np.radians(70)  # on the spot
_BEHIND = np.radians(130)


@dataclass(frozen=True, eq=False)
class Route:
    """Places are complex."""

    line: Array
    out: Array  # the way that it goes first without turning, or nothing
    notes: list[str]  # if it ends short of its goal


def way_for(plan: BodyPlan, stops: Array, names: list[str], world: World, progress: Progress) -> Way:
    area = survey(world.ground, world.obstacles, stops, Reach.of_body(plan.extent[1, 2], plan.size), progress)
    return find_way(area, stops, names, _clearance(plan))


def _clearance(plan: BodyPlan) -> Clearance:
    half = float(np.abs(plan.extent[:, 1]).max())
    swept = half + 0.3 * float(np.ptp(plan.extent[:, 0]))
    return Clearance(least=1.15 * half, wanted=swept, roomy=1.2 * swept, standing=half)


def _line_of(way: Way) -> shapely.LineString:
    return shapely.LineString(np.vstack(way.lines))


def _heading(line: shapely.LineString, first: float, last: float) -> float:
    """Of the chord between these distances along it."""
    ends = shapely.get_coordinates(shapely.line_interpolate_point(line, np.clip([first, last], 0, line.length)))
    return float(np.angle(as_places(ends[1] - ends[0])))


def _nose_in(plan: BodyPlan, area: Area, end: Array, heading: float) -> tuple[Array, str]:
    """Returns the (xy) by which its head would be in an obstacle, and the name of that."""
    nose = end + (plan.extent[1, 0] + _NOSE_ROOM * plan.size) * np.array([np.cos(heading), np.sin(heading)])
    hits = shapely.get_coordinates(shapely.LineString([end, nose]).intersection(area.mesh.region.boundary))
    for hit in sorted(hits, key=lambda hit: norm(hit - end)):
        if (name := wall_at(area, hit)) != FLOOR_EDGE:
            return nose - hit, name
    return 0 * end, ""


def _way_out(plan: BodyPlan, area: Area, line: shapely.LineString, heading: float) -> Array:
    """Returns the (point, xy) to where it can turn, if it has to and there is no room where it stands."""
    turn = abs(np.angle(np.exp(1j * (_heading(line, 0, plan.size + plan.span) - heading))))
    radius = float(np.abs(plan.extent[:, 0]).max()) + _NOSE_ROOM * plan.size
    points = shapely.get_coordinates(shapely.segmentize(line, _SPACING * plan.size))
    if turn < _TURNING or not area.is_near_wall(points[:1], 0.9 * radius)[0]:
        return points[:0]
    nearest = shapely.get_coordinates(shapely.shortest_line(shapely.Point(points[0]), area.mesh.region.boundary))[1]
    if wall_at(area, nearest) == FLOOR_EDGE:
        return points[:0]
    if (spot := clear_spot(area.mesh, points[0], radius)) is not None:
        return np.array([points[0], spot])
    is_roomy = np.r_[~area.is_near_wall(points[:-1], radius), True]
    return points[: is_roomy.argmax() + 1] if turn > _BEHIND else points[:0]


def route_for(
    plan: BodyPlan,
    start: Bearing,
    stops: Array,
    names: list[str],
    facing: float | None,
    world: World,
    progress: Progress,
) -> Route:
    """`stops` are (point, xyz), from where it stands. `facing` is its heading at the last, if that is given."""
    if world.is_flat and not len(world.obstacles):
        return Route(as_places(stops), np.zeros(0, dtype=complex), [])
    way = way_for(plan, stops, names, world, progress)
    area, line, stops, notes = way.area, _line_of(way), stops.copy(), []
    out = _way_out(plan, area, line, start.heading) if not start.velocity else np.zeros((0, 2))
    heading = _heading(line, line.length - plan.span, line.length) if facing is None else facing
    excess, wall = _nose_in(plan, area, stops[-1, :2], heading)
    is_backed_in = len(out) > 2 and norm(out[-1] - stops[-1, :2]) < 1e-6
    if wall and not is_backed_in and line.length > norm(excess):
        shorter = stops[-1, :2] - excess
        if not area.is_near_wall(shorter[None], _clearance(plan).standing)[0]:
            stops[-1, :2] = shorter
            notes = [f"It stops {norm(excess):.2f} m short of {names[-1]}, to keep its head out of {wall}."]
    if len(out):
        gone = line.project(shapely.Point(out[-1])) if len(out) > 2 else 0.0
        is_ahead = np.r_[True, [line.project(shapely.Point(each)) > gone for each in stops[1:-1, :2]], True]
        stops[0] = area.lifted(out[-1])
        stops, names = stops[is_ahead.astype(bool)], [name for name, kept in zip(names, is_ahead, strict=True) if kept]
    if is_backed_in:
        return Route(as_places(stops), as_places(out), [])
    if notes or len(out):
        line = _line_of(find_way(area, stops, names, _clearance(plan)))
    return Route(as_places(shapely.get_coordinates(line)), as_places(out), notes)
