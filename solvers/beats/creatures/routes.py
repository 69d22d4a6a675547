"""The way of a long body, which needs room to turn round in and room for its head at the goal."""

from dataclasses import dataclass, replace

import numpy as np
import shapely

from ...arrays import Array, norm, unit
from ...creatures.course import Bearing
from ...creatures.model import BodyPlan
from ...motion.track import as_places
from ...navigation.patches import Reach
from ...navigation.routes import FLOOR_EDGE, Area, Clearance, Way, clear_spot, find_way, survey, wall_at, way_in_stages
from ...progress import Progress
from ...rotations import wrap
from ...world.model import World

# In sizes.
_NOSE_ROOM = 0.1
_UNDER_HEAD = 0.6
_ALONGSIDE = 0.8  # a cosine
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
    reach = Reach.of_body(plan.extent[1, 2], plan.size, radius=_clearance(plan).least)
    return way_in_stages(
        lambda own: survey(world.ground, world.obstacles, own, reach, progress), stops, names, _clearance(plan)
    )


def _clearance(plan: BodyPlan) -> Clearance:
    half = float(np.abs(plan.extent[:, 1]).max())
    swept = half + 0.3 * float(np.ptp(plan.extent[:, 0]))
    return Clearance(least=1.15 * half, wanted=swept, roomy=1.2 * swept, standing=half)


def _line_of(plan: BodyPlan, way: Way) -> shapely.LineString:
    """Only a bend needs more room than the body is wide, so it goes straight where it can."""
    least, region = _clearance(plan).least, way.area.mesh.region
    chords = shapely.linestrings([line[[0, -1]] for line in way.lines])
    is_clear = shapely.covers(region, chords) & (shapely.distance(region.boundary, chords) > least)
    return shapely.LineString(
        np.vstack([line[[0, -1]] if clear else line for line, clear in zip(way.lines, is_clear, strict=True)])
    )


def _heading(line: shapely.LineString, first: float, last: float) -> float:
    """Of the chord between these distances along it."""
    ends = shapely.get_coordinates(shapely.line_interpolate_point(line, np.clip([first, last], 0, line.length)))
    return float(np.angle(as_places(ends[1] - ends[0])))


def _nose_in(plan: BodyPlan, area: Area, end: Array, heading: float) -> tuple[Array, str]:
    """Returns the (xy) by which its head would be in an obstacle, or its fore feet in a low one, and its name."""
    way = np.array([np.cos(heading), np.sin(heading)])
    nose, toes = (
        each + _NOSE_ROOM * plan.size
        for each in (plan.extent[1, 0], max(leg.sole[0] + leg.ends[1] for leg in plan.legs))
    )
    hits = shapely.get_coordinates(shapely.LineString([end, end + nose * way]).intersection(area.mesh.region.boundary))
    for hit in sorted(hits, key=lambda hit: norm(hit - end)):
        if (name := wall_at(area, hit)) != FLOOR_EDGE:
            is_own = area.obstacles.owners == area.obstacles.names.index(name[1:-1])
            height = area.obstacles.corners[is_own, :, 2].max() - area.lifted(end)[2]
            if (excess := (toes if height < _UNDER_HEAD * plan.size else nose) - norm(hit - end)) > 0:
                return excess * way, name
    return 0 * end, ""


def _nearest_edge(area: Area, point: Array) -> Array:
    return shapely.get_coordinates(shapely.shortest_line(shapely.Point(point), area.mesh.region.boundary))[1]


def _run_in(plan: BodyPlan, area: Area, end: Array, before: Array) -> Array | None:
    """Returns the (xy) from which it comes to a goal beside a wall along that wall, if it comes that way."""
    nearest = _nearest_edge(area, end)
    along = unit(nearest - end)[::-1] * (1, -1)
    ahead = float((end - before) @ along)
    if norm(nearest - end) > _clearance(plan).wanted or abs(ahead) < _ALONGSIDE * norm(end - before):
        return None
    point = end - along * np.sign(ahead) * min(plan.span + plan.size, 0.6 * abs(ahead))
    return None if area.is_near_wall(point[None], 0.95 * float(norm(nearest - end)))[0] else point


def _way_out(plan: BodyPlan, area: Area, line: shapely.LineString, heading: float) -> Array:
    """Returns the (point, xy) to where it can turn, if it has to and there is no room where it stands."""
    turn = abs(wrap(np.array(_heading(line, 0, plan.size + plan.span) - heading)))
    radius = float(np.abs(plan.extent[:, 0]).max()) + _NOSE_ROOM * plan.size
    points = shapely.get_coordinates(shapely.segmentize(line, _SPACING * plan.size))
    if turn < _TURNING or not area.is_near_wall(points[:1], 0.9 * radius)[0]:
        return points[:0]
    if wall_at(area, _nearest_edge(area, points[0])) == FLOOR_EDGE:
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
    area, line = way.area, _line_of(plan, way)
    if cut := area.walkable.cut:
        rest = np.vstack([cut.point, stops[cut.passed :]])
        passing = Bearing(complex(*cut.point[:2]), cut.heading, np.exp(1j * cut.heading))
        later = route_for(plan, passing, rest, [names[0], *names[cut.passed :]], facing, world, progress)
        return replace(later, line=np.r_[as_places(shapely.get_coordinates(line)), later.line[1:]])
    out = _way_out(plan, area, line, start.heading) if not start.velocity else np.zeros((0, 2))
    kept = list(zip(stops, names, strict=True))
    if len(out):
        gone = line.project(shapely.Point(out[-1])) if len(out) > 2 else 0.0
        ahead = [each for each in kept[1:-1] if line.project(shapely.Point(each[0][:2])) > gone]
        kept = [(area.lifted(out[-1]), names[0]), *ahead, kept[-1]]
    end = stops[-1]
    if len(out) and norm(out[-1] - end[:2]) < 1e-6:
        return Route(as_places(out[[-1, -1]]), as_places(out), [])

    def line_through(kept: list[tuple[Array, str]]) -> shapely.LineString:
        points, titles = zip(*kept, strict=True)
        return _line_of(plan, find_way(area, np.array(points), list(titles), _clearance(plan)))

    line = line_through(kept) if len(out) else line
    before = shapely.get_coordinates(line.interpolate(max(line.length - 2 * (plan.span + plan.size), 0)))[0]
    if facing is None and line.length > plan.size and (point := _run_in(plan, area, end[:2], before)) is not None:
        kept.insert(-1, (area.lifted(point), names[-1]))
        line = line_through(kept)
    heading = _heading(line, line.length - plan.span, line.length) if facing is None else facing
    excess, wall = _nose_in(plan, area, end[:2], heading)
    notes = []
    if (
        wall
        and line.length > norm(excess)
        and not area.is_near_wall((end[:2] - excess)[None], _clearance(plan).standing)[0]
    ):
        line = line_through([*kept[:-1], (area.lifted(end[:2] - excess), names[-1])])
        notes = [f"It stops {norm(excess):.2f} m short of {names[-1]}, to keep out of {wall}."]
    return Route(as_places(shapely.get_coordinates(line)), as_places(out), notes)
