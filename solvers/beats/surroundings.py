"""The ground that a character can get to, and the route over it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import shapely

from ..arrays import UP, Array, norm
from ..footprints.prints import Gait
from ..manipulation.items import Item
from ..motion.entrance import Entrance
from ..motion_graph.grounding import Ground
from ..motion_graph.walking import clearance_for
from ..navigation.patches import Reach
from ..navigation.routes import Area, Clearance, NoRouteError, Way, find_way, survey
from ..packing import digest
from ..progress import Progress
from ..recent import Recent
from ..world.model import World, surfaces_of
from ..world.terrain import Surfaces
from .carrying import loose_items
from .model import Actor, State

_LEAP = 4.0  # in legs
_BARRING = 0.45, 0.9  # in legs: what has a surface between these heights can be neither jumped nor crawled under
_areas = Recent[Area](12)
_ways = Recent[Way](2)


@dataclass(frozen=True, eq=False)
class Surroundings:
    area: Area
    clearance: Clearance
    ground: Ground
    stops: Array  # (point, xyz): where the character stands, and then the points that were asked for

    def way(self, names: Sequence[str]) -> Way:
        """Returns the route through the stops. `names` are for all but the first."""
        key = self.area, self.clearance, tuple(names), digest(self.stops)
        return _ways.get(key, lambda: find_way(self.area, self.stops, ["the character", *names], self.clearance))


def entrance_of(start: State) -> Entrance:
    return Entrance(start.poses, start.is_posed)


def stops_from(actor: Actor, start: State, points: Array) -> Array:
    here = np.r_[start.poses.root[-1, :2], entrance_of(start).floor(actor.character)]
    return np.vstack([here, points])


def surroundings(
    actor: Actor,
    start: State,
    points: Array,
    world: World,
    progress: Progress,
    gait: Gait = Gait.WALK,
    leaps: bool = False,
) -> Surroundings:
    """Surveys the way to these (point, xyz), with the loose items as obstacles.

    With `leaps`, it takes in the ground beyond what may be jumped, or passed under.
    """
    return surveyed(actor, start, stops_from(actor, start, points), world, progress, gait, leaps)


def surveyed(
    actor: Actor,
    start: State,
    stops: Array,
    world: World,
    progress: Progress,
    gait: Gait = Gait.WALK,
    leaps: bool = False,
) -> Surroundings:
    """The same for a way that begins on the first of these stops, wherever the character is."""
    clearance, height = clearance_for(actor.character, actor.style, gait)
    reach = Reach.of_body(height, actor.character.leg, _LEAP * actor.character.leg * leaps, clearance.least)
    loose = [item for item in loose_items(actor, start).values() if not _is_underfoot(item, stops, clearance.standing)]
    key = (world.ground, world.obstacles, reach, digest(stops, [(item.name, item.corners) for item in loose]))
    area = _areas.get(key, lambda: survey(world.ground, _with_items(world.obstacles, loose), stops, reach, progress))
    return Surroundings(area, clearance, Ground(world.terrain, area.walkable.heights), stops)


def is_open(actor: Actor, start: State, world: World, line: Array) -> bool:
    """Whether no obstacle or loose item is near a body on these (point, xyz) of the ground. It needs no survey."""
    clearance, height = clearance_for(actor.character, actor.style, Gait.WALK)
    obstacles = _with_items(world.obstacles, list(loose_items(actor, start).values()))
    points = line[:, None] + np.linspace(0.5 * clearance.least, height - clearance.least, 5)[:, None] * UP
    return not (len(obstacles) and obstacles.tree.are_near(points, clearance.least).any())


def shortest_by_any_means(around: Surroundings, leg: float) -> float:
    """Returns about how long the route would be if it ducked, crawled and jumped wherever it could."""
    stops = around.stops * (1, 1, 0)
    obstacles = around.area.obstacles
    floor = around.stops[0, 2] + _BARRING[0] * leg
    lowered = replace(obstacles, points=obstacles.points - floor * UP)
    reach = Reach(height=(_BARRING[1] - _BARRING[0]) * leg, step=0.0)
    area = survey(surfaces_of([]), lowered, stops, reach, lambda share: None)
    try:
        way = find_way(area, stops, [""] * len(stops), around.clearance)
    except NoRouteError:
        return np.inf
    return sum(path.length for path in way.paths)


def _is_underfoot(item: Item, stops: Array, radius: float) -> bool:
    """One that is to be stood on cannot be kept clear of."""
    if norm((stops - item.centre)[:, :2]).min() > item.radius + radius:
        return False
    outline = shapely.multipoints(item.corners[:, :2]).convex_hull
    return bool(shapely.distance(outline, shapely.points(stops[:, :2])).min() < radius)


def _with_items(obstacles: Surfaces, items: list[Item]) -> Surfaces:
    if not items:
        return obstacles
    firsts = np.cumsum([len(obstacles.points), *(len(item.corners) for item in items)])
    faces = [item.hull.simplices + first for item, first in zip(items, firsts, strict=False)]
    owners = len(obstacles.names) + np.repeat(np.arange(len(items)), [len(each) for each in faces])
    return Surfaces(
        points=np.vstack([obstacles.points, *(item.corners for item in items)]),
        triangles=np.vstack([obstacles.triangles, *faces]),
        owners=np.r_[obstacles.owners, owners],
        names=(*obstacles.names, *(item.name for item in items)),
    )
