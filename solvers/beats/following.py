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
_LATE = 2.2  # after the other, by which it should stand
_SETTING_OFF = 3.0  # of the next outing, for which a resting place must still be out of the way
# In the radii of the one who leads.
_MOVING = 1.0  # a second
_OUTING = 5.0  # a shorter way is not followed
_DOUBLING = 7.0
_SQUEEZE = 0.8
_ELBOW_ROOM = 0.6
_RINGS = np.array([1.0, 1.3, 1.7, 2.2, 3.0])  # times the distance that it keeps: where it looks for a resting place
_OFF_THE_TRAIL = 0.5  # likewise: the most by which it cuts a corner
_SWING = 3.0  # metres
_BRISKEST_WALK = 1.3  # times the natural speed
_ROUNDABOUT = 1.35  # times the trail: a longer way, round someone who is on it, leaves the trail
_MOST_HASTE = 1.7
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
        outings = [each for each in self._outings(actor, start.frame) if onward.frame is None or each.first < last]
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
        is_moving[_turning_back(places, _DOUBLING * self.lead.radius)] = False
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
        last = np.flatnonzero(norm((trail - trail[-1])[:, :2]) > distance).max(initial=-1)
        behind = trail[last] if last >= 0 else here
        area = self._area(actor, behind, world.during(outing.last, outing.last))
        rest = self._resting_place(actor, area, np.array([behind, trail[-1]]), outing, distance, world)
        passes = self._passes_on(trail, here, distance)
        corners = self._corners(area, np.vstack([here, trail[passes : last + 1], rest]), distance)
        frames = outing.first + passes - start.frame
        waited = _wait(actor, start, frames, world) if frames > 1 else nothing(actor, start)
        start = waited.end if frames > 1 else start
        go = replace(
            self.go,
            goal=place_at(f"the place behind {self.lead.name}", rest),
            waypoints=tuple(place_at(f"the trail of {self.lead.name}", corner) for corner in corners),
            faces=place_at(self.lead.name, trail[-1]),
            faces_as_goal=False,
            stops=True,
            arrival=None,
            delay=0.0,
        )
        length = lengths_along(as_places(np.vstack([here, *corners, rest])))[-1]
        walks = []
        for own in (go, replace(go, waypoints=()))[: 1 + bool(corners)]:
            try:
                walks.append(self._kept_up(actor, start, own, length, outing.last, world, progress))
            except FootworkError:  # another may be on the trail, or it leads where this body cannot go
                if not (own.waypoints or walks):
                    raise
            if walks and not walks[0].notes and _length_of(walks[0]) < _ROUNDABOUT * length:
                break
        return then(actor, waited, min(walks, key=lambda walk: (len(walk.notes), _length_of(walk))))

    def _kept_up(
        self, actor: Actor, start: State, go: Any, length: float, last: int, world: World, progress: Progress
    ) -> Segment:
        """Returns the Go at the pace that has it there about when the other is, on the frame `last`."""
        seconds = max(last - start.frame, 0) / actor.rate
        if go.speed or (not seconds and last >= start.frame):
            return go.solve(actor, start, Onward(), world, progress)
        speed = length / max(seconds - _GETTING_GOING, 0.7 * seconds, _GETTING_GOING)
        walk = replace(go, **_pace(actor, speed)).solve(actor, start, Onward(), world, progress)
        taken = (walk.end.frame - start.frame) / actor.rate
        if taken > seconds + _LATE:  # for turning round first, or for stairs
            faster = _pace(actor, speed * min(taken / (seconds + _LATE / 2), _MOST_HASTE))
            hasty = replace(go, **faster).solve(actor, start, Onward(), world, progress)
            walk = hasty if hasty.end.frame < walk.end.frame and len(hasty.notes) <= len(walk.notes) else walk
        return walk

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

    def _corners(self, area: Area, line: Array, distance: float) -> list[Array]:
        """Returns the fewest points of the line with which it cuts no corner by much, and takes the same doors."""
        lengths = lengths_along(as_places(line))
        spaced = np.searchsorted(lengths, np.arange(0, lengths[-1], self.lead.radius))
        line = line[np.union1d(spaced, [0, len(line) - 1])]
        room = _SQUEEZE * self.lead.radius
        is_free = ~area.is_near_wall(line[:, :2], room)
        line = line[is_free | np.isin(np.arange(len(line)), (0, len(line) - 1))]
        free = area.mesh.region.buffer(-room)
        shapely.prepare(free)
        points = shapely.points(line[:, :2])
        rows = [0]
        while rows[-1] < len(line) - 1:
            first = best = rows[-1]
            for row in range(first + 1, len(line)):
                chord = shapely.linestrings(line[[first, row], :2])
                if shapely.distance(chord, points[first:row]).max() > _OFF_THE_TRAIL * distance:
                    break
                best = row if free.covers(chord) else best
            rows.append(best if best > first else max(row - 1, first + 1))
        return list(line[rows[1:-1]])

    def _passes_on(self, trail: Array, here: Array, distance: float) -> int:
        """Returns the row by which the other has first come as near as it will, and is making off."""
        apart = norm((trail - here)[:, :2])
        nearest = np.minimum.accumulate(apart)
        is_off = apart > np.minimum(np.maximum(distance, nearest + 0.01), nearest + self.lead.radius)
        return int(is_off.argmax())


def _length_of(walk: Segment) -> float:
    return float(lengths_along(as_places(walk.course))[-1])


def _turning_back(places: Array, reach: float) -> Array:
    """Returns the rows on which a way doubles back, as seen over this much of it before and after."""
    gone = lengths_along(places) + 1e-9 * np.arange(len(places))
    before, after = (np.interp(gone + way * reach, gone, places) for way in (-1, 1))
    chords = np.where((reach < gone) & (gone < gone[-1] - reach), np.abs(after - before), np.inf)
    return np.array([start + chords[start:stop].argmin() for start, stop in spans(chords < 0.8 * reach)], dtype=int)


def _pace(actor: Actor, speed: float) -> dict[str, Any]:
    """Returns the gait for about this speed, and that speed."""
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
