"""Following another character through the rest of its take.

The other's motion falls into outings and stays. Each outing is one Go along its trail, to a place near where it stays.
"""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import shapely
from scipy.ndimage import binary_closing

from ..arrays import Array, norm, smooth, spans
from ..behaviour.traffic import COMPASS, INTERVAL, extents_of
from ..creatures.gaits import natural_speed, top_speed
from ..errors import FootworkError
from ..footprints.pace import natural_paces
from ..footprints.prints import Gait
from ..motion.track import as_places, as_points, lengths_along
from ..navigation.patches import Reach
from ..navigation.routes import Area, survey
from ..progress import Progress
from ..world.model import Piece, Role, World, in_order
from . import links
from .creatures import standing
from .creatures.go import CreatureGo
from .go import Go
from .model import Actor, Onward, Place, Segment, State
from .segments import nothing, then, until
from .trip import place_at, points_on

# In seconds.
_BLUR = 0.35
_GETTING_GOING = 1.2
_PAUSE = 1.0  # a shorter one does not end an outing
_SETTING_OFF = 2.0  # of the next outing, for which a resting place must still be out of the way
# In the radii of the one who leads.
_MOVING = 1.0  # a second
_OUTING = 5.0  # a shorter way is not followed
_ELBOW_ROOM = 0.6
_RINGS = np.array([1.0, 1.3, 1.7, 2.2, 3.0])  # times the distance that it keeps: where it looks for a resting place
_OFF_THE_TRAIL = 0.5  # likewise: the most by which it cuts a corner
_SWING = 3.0  # metres
_BRISKEST_WALK = 1.3  # times the natural speed
_RUNS = np.array([0.7, 1.4])  # likewise, the slowest and the fastest


@dataclass(frozen=True)
class _Outing:
    first: int  # frames
    last: int
    stays_until: float


@dataclass(frozen=True, eq=False)
class Following:
    go: Go | CreatureGo  # whose goal is the character to follow
    gap: float  # between the two bodies

    @property
    def lead(self) -> Place:
        return self.go.goal

    def places(self, actor: Actor) -> Array:
        return self.lead.points

    def opening(self, actor: Actor) -> Onward:
        return Onward(is_followed=True)

    def solve(self, actor: Actor, start: State, onward: Onward, world: World, progress: Progress) -> Segment:
        last = int(self.lead.frames[-1]) if onward.frame is None else onward.frame
        outings = [each for each in self._outings(actor, start.frame) if each.first < last]
        whole = nothing(actor, start)
        for count, outing in enumerate(outings):
            here = whole.end if len(whole.motion) > 1 else start
            try:
                part = self._went_along(actor, here, outing, world, partial(_at, progress, count / len(outings)))
            except FootworkError as error:
                note = f"It cannot follow from frame {max(outing.first, here.frame)}: {error}"
                part = replace(nothing(actor, here), notes=[note])
            whole = then(actor, whole, part)
        frames = max(last - whole.end.frame, int(len(whole.motion) == 1))
        whole = then(actor, whole, _wait(actor, whole.end, frames, world)) if frames else whole
        return whole if onward.frame is None else until(actor, whole, onward.frame)

    def _outings(self, actor: Actor, first: int) -> list[_Outing]:
        frames = np.arange(first, max(self.lead.frames[-1], first + 1) + 1)
        places = as_places(smooth(points_on(self.lead, frames), _BLUR * actor.rate))
        is_moving = np.abs(np.gradient(places)) * actor.rate > _MOVING * self.lead.radius
        is_moving |= binary_closing(is_moving, iterations=max(round(_PAUSE * actor.rate / 2), 1))
        moves = [
            (int(frames[begin]), int(frames[end - 1]))
            for begin, end in spans(is_moving)
            if np.abs(places[begin:end] - places[begin]).max() > _OUTING * self.lead.radius
        ]
        if not moves or moves[0][0] > first + _SETTING_OFF * actor.rate:  # it has time to come up first
            moves.insert(0, (first, first))
        ends = [begin + _SETTING_OFF * actor.rate for begin, _ in moves[1:]] + [np.inf]
        return [_Outing(begin, end, stays) for (begin, end), stays in zip(moves, ends, strict=True)]

    def _went_along(self, actor: Actor, start: State, outing: _Outing, world: World, progress: Progress) -> Segment:
        distance = self.gap + self.lead.radius + _radius_of(actor)
        here = start.poses.root[-1]
        trail = points_on(self.lead, np.arange(outing.first, outing.last + 1))
        world = _as_left_by(outing, world.during(start.frame, outing.stays_until))
        if outing.first == outing.last and norm((trail[-1] - here)[:2]) < _RINGS[2] * distance:
            return nothing(actor, start)
        behind = np.vstack([here, trail[norm((trail - trail[-1])[:, :2]) > distance]])[-1]
        area = self._area(actor, behind, world.during(outing.last, outing.last))
        rest = self._resting_place(actor, area, np.array([behind, trail[-1]]), outing, distance, world)
        corners = self._corners(area, here, trail, rest, distance)
        sets_off = max(outing.first + self._lag(trail, here, distance), start.frame)
        waited = _wait(actor, start, sets_off - start.frame, world) if sets_off > start.frame + 1 else None
        length = lengths_along(as_places(np.vstack([here, *corners, rest])))[-1]
        seconds = max(outing.last - sets_off, 0) / actor.rate
        seconds = max(seconds - _GETTING_GOING, 0.7 * seconds)
        go: Any = replace(
            self.go,
            goal=place_at(f"the place behind {self.lead.name}", rest),
            waypoints=tuple(place_at(f"the trail of {self.lead.name}", corner) for corner in corners),
            faces=place_at(self.lead.name, trail[-1]),
            faces_as_goal=False,
            stops=True,
            arrival=None,
            delay=0.0,
            **self._pace(actor, length / seconds if seconds else 0.0),
        )
        start = waited.end if waited else start
        try:
            walk = go.solve(actor, start, Onward(), world, progress)
        except FootworkError:  # another may be on the trail, or it leads where this body cannot go
            if not corners:
                raise
            walk = replace(go, waypoints=()).solve(actor, start, Onward(), world, progress)
        return then(actor, waited, walk) if waited else walk

    def _area(self, actor: Actor, point: Array, world: World) -> Area:
        plan = actor.character.plan
        reach = Reach.of_body(plan.extent[1, 2] if plan else 2 * actor.character.leg, actor.character.leg)
        return survey(world.ground, world.obstacles, point[None], reach, lambda _: None)

    def _resting_place(
        self, actor: Actor, area: Area, trail: Array, outing: _Outing, distance: float, world: World
    ) -> Array:
        """Returns a point that nobody comes through, near the end of the trail's last stretch and in sight of that."""
        behind, end = as_places(trail)
        places = (end + distance * np.outer(_RINGS, COMPASS)).ravel()
        points = as_points(places)[:, :2]
        radius = _radius_of(actor)
        sights = shapely.linestrings([(point, (behind.real, behind.imag)) for point in points])
        hindrances = 100 * area.is_near_wall(points, radius) + 3 * ~shapely.covers(area.mesh.region, sights)
        crowding = np.zeros(len(places))
        needed = extents_of(places[:, None]) - radius - _ELBOW_ROOM * self.lead.radius
        for mover in world.movers(outing.last, (trail[-1, 2], trail[-1, 2] + 2 * actor.character.leg)):
            extents = mover.extents[:: max(round(0.2 / INTERVAL), 1)]
            crowding += (extents[None] - needed[:, None]).min(axis=2).max(axis=1).clip(0)
        costs = np.abs(places - behind) + np.abs(places - end) + 20 * crowding + distance * hindrances
        return area.lifted(points[costs.argmin()])

    def _corners(self, area: Area, here: Array, trail: Array, rest: Array, distance: float) -> list[Array]:
        """Returns the bends of the trail that it would otherwise cut. Where the trail doubles back, it does not."""
        places, kept = as_places(trail), []
        row = int(np.flatnonzero(np.abs(places - as_places(here)) < 1.5 * distance).max(initial=0))
        while row < len(places) and abs(places[row] - as_places(rest)) > 1.5 * distance:
            kept.append(trail[row])
            row = int(np.flatnonzero(np.abs(places - places[row]) < self.lead.radius).max()) + 1
        line = shapely.linestrings(np.vstack([here, *kept, rest])).simplify(_OFF_THE_TRAIL * distance)
        corners = shapely.get_coordinates(line, include_z=True)[1:-1]
        is_apart = norm((corners - here)[:, :2]) > distance
        return list(corners[is_apart & ~area.is_near_wall(corners[:, :2], self.lead.radius)])

    def _lag(self, trail: Array, here: Array, distance: float) -> int:
        """Returns the frames until the other has passed as near as it will come, and is making off."""
        apart = norm((trail - here)[:, :2])
        nearest = int(apart.argmin())
        return nearest + int((apart[nearest:] > min(distance, apart[nearest] + self.lead.radius)).argmax())

    def _pace(self, actor: Actor, speed: float) -> dict[str, Any]:
        """Returns the gait and the speed with which it keeps up, unless the animator has chosen a speed."""
        if self.go.speed or not speed:
            return {}
        if plan := actor.character.plan:
            speed = float(np.clip(speed, 0.7 * natural_speed(plan, "WALK"), 0.9 * top_speed(plan, "RUN")))
            return {"gait": "RUN", "speed": round(speed, 2)}  # which is the gait that suits it
        paces = natural_paces(actor.character, actor.style)
        if speed > _BRISKEST_WALK * paces[Gait.WALK].speed:
            return {"gait": Gait.RUN, "speed": round(float(np.clip(speed, *paces[Gait.RUN].speed * _RUNS)), 2)}
        return {"gait": Gait.WALK, "speed": round(max(speed, 0.6 * paces[Gait.WALK].speed), 2)}


def _at(progress: Progress, share: float, _: float) -> None:
    """An outing may be solved twice, so it only shows that the work goes on."""
    progress(share)


def _as_left_by(outing: _Outing, world: World) -> World:
    """What the other swings or knocks aside on its way, such as a door, is there by the time that it comes."""

    def as_left(piece: Piece) -> Piece:
        is_left = (
            len(piece.changes) and piece.changes[-1] <= outing.last and np.ptp(piece.bounds, axis=0).max() < _SWING
        )
        return piece.during(outing.last, outing.last) if is_left and piece.role == Role.OBSTACLE else piece

    return replace(world, pieces=in_order(map(as_left, world.pieces)))


def _radius_of(actor: Actor) -> float:
    """Of the circle that it turns in."""
    plan = actor.character.plan
    return float(np.abs(plan.extent[:, :2]).max()) if plan else 0.45 * actor.character.leg


def _wait(actor: Actor, start: State, frames: int, world: World) -> Segment:
    waited = (standing.wait if actor.character.plan else links.wait)(actor, start, frames, world)
    return replace(waited, behaviours=[("Wait", 0)])
