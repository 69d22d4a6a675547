"""When and where to meet a goal that moves, or that is another character."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import shapely

from ..arrays import Array
from ..behaviour.traffic import INTERVAL
from ..errors import BlockedError
from ..footprints.pace import natural_paces
from ..motion.track import as_places, as_points
from ..progress import Progress
from ..world.model import World
from .means import heights_of, room_from_movers
from .model import Actor, State
from .surroundings import surroundings
from .trip import Trip, fixed_on, place_at, points_on, rests_from

_HASTES = (1.0, 1.7)  # of the natural speed, at which a meeting is tried
_LATER = np.array([0.0, 1.0, 3.0, 7.0, 15.0])  # seconds after the soonest time, at which it is tried
_STARTING = 2.5  # seconds that setting off and stopping add
_BRIEFLY = 0.5  # seconds
_GAPS = np.array([0.6, 0.85, 1.15, 1.5])  # in legs, between two bodies that talk
_WAYS = np.exp(2j * np.pi * np.arange(24) / 24)


def meeting_frames(actor: Actor, start: State, trip: Trip) -> Iterator[int]:
    """Yields frames on which the goal might be met while it still moves, the likeliest first."""
    rests = rests_from(trip.goal)
    frames = np.arange(start.frame, max(rests, start.frame), INTERVAL * actor.rate)
    stops = as_places(np.array([start.poses.root[-1], *(place.points[0] for place in trip.waypoints)]))
    ways = np.abs(np.diff(stops)).sum() + np.abs(as_places(points_on(trip.goal, frames)) - stops[-1])
    speed = natural_paces(actor.character, actor.style, trip.gait, trip.speed)[trip.gait].speed * actor.behaviours.pace
    seconds = (frames - start.frame) / actor.rate - trip.delay - _STARTING * actor.character.tempo
    for haste in _HASTES:
        possible = frames[seconds > 1.1 * ways / speed / haste]
        rows = np.rint(_LATER / INTERVAL).astype(int)
        yield from np.rint(possible[rows[rows < len(possible)]]).astype(int).tolist()


def met_on(actor: Actor, start: State, trip: Trip, world: World, frame: float, progress: Progress) -> Trip:
    """Returns the trip with a goal that stays where it is on this frame, or beside it if it is a character."""
    goal = fixed_on(trip.goal, frame)
    if not trip.goal.radius:
        stays = trip.stays if frame >= rests_from(trip.goal) else min(trip.stays, _BRIEFLY)
        return replace(trip, goal=goal, stays=stays)
    spot = _talking_spot(actor, start, trip, world, frame, progress)
    faces = trip.faces or goal
    return replace(trip, goal=place_at(f"the spot beside {goal.name}", spot), faces=faces, faces_as_goal=False)


def _talking_spot(actor: Actor, start: State, trip: Trip, world: World, frame: float, progress: Progress) -> Array:
    """The nearest to where it comes from, of those that have room and that nothing comes over."""
    centre = fixed_on(trip.goal, frame).points
    around = surroundings(actor, start, centre, world, progress, trip.gait, leaps=True)
    mesh = around.area.mesh
    gaps = np.repeat(_GAPS * actor.character.leg, len(_WAYS))
    apart = gaps + min(trip.goal.radius, actor.character.leg / 2) + around.clearance.standing
    places = as_places(centre) + apart * np.tile(_WAYS, len(_GAPS))
    points = as_points(places)[:, :2]
    is_free = ~around.area.is_near_wall(points, around.clearance.wanted)
    if mesh.locate(centre[0, :2]) >= 0:
        sights = np.stack([points, np.broadcast_to(centre[:, :2], points.shape)], axis=1)
        blind = ~shapely.covers(mesh.region, shapely.linestrings(sights))
    else:
        blind = np.zeros(len(places), dtype=bool)
    room = 1.3 * room_from_movers(actor, around)
    for mover in world.movers(frame, heights_of(actor, around.stops)):
        visits = replace(mover, extents=mover.extents[: int(min(trip.stays, 1e6) / INTERVAL) + 1])
        is_free &= ~visits.ever_covers(places, room)
    if not is_free.any():
        raise BlockedError(f"there is no room to stand beside {trip.goal.name}; make room there.")
    origin = as_places(trip.waypoints[-1].points[0] if trip.waypoints else start.poses.root[-1])
    costs = np.abs(places - origin) + 3 * gaps + 10 * blind
    return around.area.lifted(points[np.where(is_free, costs, np.inf).argmin()])
