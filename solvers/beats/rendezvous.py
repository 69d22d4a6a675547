"""Where two characters stand to hand something over, and where between them it passes."""

import heapq
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import count

import numpy as np
import shapely

from ..acting import handover_figures as figures
from ..acting.handing import bend_for
from ..acting.handover import Party
from ..arrays import UP, Array, mix, norm, unit
from ..character.model import Character
from ..footprints.standing import standing_pose
from ..footprints.style import Style
from ..motion.model import Motion
from ..motion.poses import stands_of
from ..motion.track import as_places, as_points, lengths_along
from ..navigation.routes import NoRouteError, find_way
from ..progress import Progress
from ..rotations import wrap, yaw
from ..world.model import World
from .links import floor_under, terrain_under
from .model import Actor, State
from .surroundings import Surroundings, surroundings

_WAYS = np.exp(2j * np.pi * np.arange(24) / 24)
_STRETCHES = np.array([0.85, 1.0, 1.12, 1.25, 1.4, 1.55])  # of the easy distance between the two
_ALIKE = 0.3  # of that distance: a spot that is nearer to one that has failed is not tried
_OBLIQUE = np.radians(18)  # by which a body stands turned, with the shoulder of its one hand ahead
_SQUARE_ENOUGH = np.radians(25)  # one that faces that way this well does not turn
_FROM_A_SEAT = np.radians(100)  # the farthest to either side that a sitter reaches

# In legs.
_STEP = 0.4  # that the host takes toward a guest who comes from afar
_AFAR = 1.8  # past the easy distance
_RINGS = np.array([0.5, 1.0, 1.8, 3.0])  # round the host, of the other places that it may go to
_SPARE = 0.07  # of room at a stand
_FACE_TO_FACE = 0.4  # the least between the two before they lean, which matters for a large head
_SPARE_REACH = 0.05
_BOWING = 0.45  # by which a standing body gets its shoulders lower
_OVER = 0.09  # between the item and what it is passed over

# In arms, from the shoulder.
_HIGHEST = 0.5
_LOWEST = 0.7
_LEAST_AHEAD = 0.6

# Costs, in metres of the guest's way.
_HOST_WAY = 2.0  # for each metre that the host goes
_HOST_LEAVES = 0.4  # and for going at all
_STRETCHING = 4.0  # for twice the easy distance
_TURNING = 0.1, 1.3  # for a radian from the way that the host faces, standing and seated
_SHUFFLING = 0.6  # for the guest to move at all
_UNSEEN = 2.0  # for a stand that is round a corner from its way


@dataclass(frozen=True, eq=False)
class Person:
    actor: Actor
    state: State
    sides: tuple[int, ...]  # of the hands that it uses
    is_seated: bool  # and is to stay so

    @property
    def arm(self) -> float:
        stance = self.actor.character.stance
        return sum(stance.lengths(stance.arms[0]))

    @property
    def ahead(self) -> float:
        """The metres from its hips to its wrist, in an easy reach that also goes down and across to the middle."""
        stance = self.actor.character.stance
        _, across, up = stance.figure.heads[stance.arms[0][0]]
        aside = np.hypot(across * (len(self.sides) == 1), (1 - figures.HEIGHT) * up)
        return float(np.sqrt(max((figures.AHEAD * self.arm) ** 2 - aside**2, (_LEAST_AHEAD * self.arm) ** 2)))

    @property
    def front(self) -> float:
        """The metres by which its belly or its face is ahead of its hips."""
        character = self.actor.character
        stance = character.stance
        parts = [part for part in (0, *stance.spine, stance.head) if part >= 0]
        return float((stance.figure.heads[parts, None] + character.outlines[parts])[..., 0].max())

    @cached_property
    def floor(self) -> float:
        return float(self.actor.character.outline_points(self.state.poses)[-1, ..., 2].min())

    @property
    def place(self) -> complex:
        return complex(as_places(self.state.poses.root[-1]))

    @cached_property
    def heading(self) -> float:
        return float(stands_of(self.actor.character, self.state.poses).headings[-1])

    def pose_at(self, stand: Array, heading: float) -> Motion:
        if self.is_seated:
            return self.state.poses.take(slice(-1, None))
        return _at_ease(self.actor.character, self.actor.style).moved(yaw(heading), stand)

    def outline(self) -> Array:
        """Returns the corners round it where it is. A rest pose counts as standing at ease."""
        at_ease = self.pose_at(as_points(self.place) + self.floor * UP, self.heading)
        return outline_of(self.actor.character, self.state.poses if self.state.is_posed else at_ease)

    def shoulder_in(self, pose: Motion) -> Array:
        """Returns the middle of those that it uses."""
        return pose.heads()[0, [self.actor.character.stance.arms[side][0] for side in self.sides]].mean(axis=0)


@dataclass(frozen=True, eq=False)
class Spot:
    host: Party
    guest: Party
    point: Array  # (xyz) of the item's centre
    shoulders: Array  # (host and guest, xyz)


@lru_cache(maxsize=8)
def _at_ease(character: Character, style: Style) -> Motion:
    pose = standing_pose(character, style).take(slice(-1, None))
    return replace(pose, root=pose.root * UP)


def outline_of(character: Character, pose: Motion) -> Array:
    """Returns the corners of an upright prism round the last pose."""
    skin = character.outline_points(pose)[-1].reshape(-1, 3)
    rim = shapely.get_coordinates(shapely.multipoints(skin[:, :2]).convex_hull.simplify(0.02 * character.leg))[1:]
    heights = skin[:, 2].min(), skin[:, 2].max()
    return np.vstack([np.column_stack([rim, np.full(len(rim), height)]) for height in heights]).round(4)


class _Ground:
    """Where one of the two can get to."""

    def __init__(self, person: Person, other: Person, world: World, progress: Progress) -> None:
        self.person = person
        there = as_points(other.place) + other.floor * UP
        self.around: Surroundings = surroundings(person.actor, person.state, there[None], world, progress)
        self.room = self.around.clearance.standing + _SPARE * person.actor.character.leg
        parts = shapely.get_parts(self.around.area.mesh.region.buffer(-self.around.clearance.least, quad_segs=3))
        here = shapely.Point(person.place.real, person.place.imag)
        self._reached = min(parts, key=here.distance, default=shapely.Polygon())
        self._marks = np.array([person.place])  # along its way
        self._lengths = np.zeros(1)  # to each of those

    def has_room(self, places: Array) -> Array:
        points = as_points(places)[:, :2]
        found = shapely.contains_xy(self._reached, *points.T)
        found[found] = ~self.around.area.is_near_wall(points[found], self.room)
        return found

    def lifted(self, place: complex) -> Array:
        return self.around.area.lifted(as_points(place)[:2])

    def find_way_to(self, place: complex) -> None:
        stops = np.array([self.around.stops[0], self.lifted(place)])
        with suppress(NoRouteError):
            line = shapely.linestrings(find_way(self.around.area, stops, ["", ""], self.around.clearance).lines[0])
            self._marks = as_places(shapely.get_coordinates(line.simplify(0.1 * self.person.actor.character.leg)))
            self._lengths = lengths_along(self._marks)

    def distances(self, places: Array) -> Array:
        """Returns about how far it has to go to each, by the way that has been found."""
        ends = np.stack(np.broadcast_arrays(self._marks[:, None], places), axis=-1)
        lines = shapely.linestrings(as_points(ends)[..., :2].reshape(-1, 2, 2))
        is_seen = shapely.covers(self.around.area.mesh.region, lines).reshape(len(self._marks), -1)
        lengths = self._lengths[:, None] + np.abs(places - self._marks[:, None])
        return np.minimum(np.where(is_seen, lengths, np.inf).min(axis=0), lengths[-1] + _UNSEEN)


class Rendezvous:
    """The host stays about where it is, and the guest comes to it."""

    def __init__(self, host: Person, guest: Person, world: World, extent: Array, progress: Progress) -> None:
        """`extent` is the metres from the item's centre back to a wrist, and down to its bottom."""
        self.host = host
        self.guest = guest
        self.world = world
        self.extent = extent
        self.progress = progress
        self.why = ""  # no spot has been found, so far
        self._aheads = np.array([each.ahead + extent[0] for each in (host, guest)])
        least = host.front + guest.front + _FACE_TO_FACE * self._leg
        self._aheads *= max(least / _STRETCHES[0] / self._aheads.sum(), 1)

    @cached_property
    def _host_ground(self) -> _Ground:
        return _Ground(self.host, self.guest, self.world, self.progress)

    @cached_property
    def _guest_ground(self) -> _Ground:
        ground = _Ground(self.guest, self.host, self.world, self.progress)
        places = self._ring(self.host.place)
        places = places[ground.has_room(places)]
        if len(places):
            ground.find_way_to(places[np.abs(places - self.host.place).argmin()])
        return ground

    def spots(self, farthest: float = np.inf) -> Iterator[Spot]:
        """Yields the easiest first. The guest goes no more than `farthest` metres."""
        easy = self._aheads.sum()
        order = count()
        # An entry without a place for the guest stands for all of those, at the least that one of them can cost.
        heap: list[tuple[float, int, float, complex, complex | None]] = [
            (cost + max(abs(place - self.guest.place) - easy, 0), next(order), cost, place, None)
            for place, cost in self._host_places()
        ]
        heapq.heapify(heap)
        tried: list[tuple[complex, complex]] = []
        while heap:
            _, _, cost, place, stand = heapq.heappop(heap)
            if stand is None:
                if place == self.host.place or self._host_ground.has_room(np.array([place]))[0]:
                    for stand, more in self._guest_places(place, farthest):
                        heapq.heappush(heap, (round(cost + more, 6), next(order), cost, place, stand))
                continue
            is_new = all(abs(place - host) + abs(stand - guest) > _ALIKE * easy for host, guest in tried)
            if is_new and (spot := self._spot(place, stand)):
                tried.append((place, stand))
                yield spot

    def _host_places(self) -> Iterator[tuple[complex, float]]:
        host = self.host
        yield host.place, 0.0
        if host.is_seated:
            return
        leg = host.actor.character.leg
        between = self.guest.place - host.place
        toward = np.exp(1j * np.angle(between))
        if abs(between) > self._aheads.sum() + _AFAR * leg and abs(wrap(np.angle(toward) - host.heading)) < np.pi / 2:
            yield host.place + _STEP * leg * toward, 0.0
        straight = np.arange(_RINGS[-1] * leg, abs(between), _RINGS[0] * leg)
        for way in np.r_[np.outer(_RINGS * leg, _WAYS[::2]).ravel(), straight] * toward:
            yield host.place + way, _HOST_LEAVES + _HOST_WAY * abs(way)

    def _ring(self, place: complex) -> Array:
        toward = np.exp(1j * np.angle(self.guest.place - place))
        return place + toward * np.outer(_STRETCHES * self._aheads.sum(), _WAYS).ravel()

    def _guest_places(self, place: complex, farthest: float) -> Iterator[tuple[complex, float]]:
        host = self.host
        places = np.array([self.guest.place])
        costs = np.zeros(1)
        if not self.guest.is_seated:
            ground = self._guest_ground
            ring = self._ring(place)
            ring = ring[ground.has_room(ring)]
            if host.is_seated and len(ring):  # its knees and feet are out in front
                body = shapely.multipoints(host.outline()[:, :2]).convex_hull
                ring = ring[shapely.distance(body, shapely.points(as_points(ring)[:, :2])) > ground.room]
            places = np.r_[places, ring]
            costs = np.r_[costs, _SHUFFLING + ground.distances(ring) if len(ring) else []]
        stretches = np.abs(places - place) / self._aheads.sum()
        turns = np.abs(wrap(np.angle(places - place) - host.heading))
        fits = (np.abs(stretches - _STRETCHES[[0, -1]].mean()) < np.ptp(_STRETCHES) / 2 + 0.05) & (costs < farthest)
        fits[0] |= self.guest.is_seated and stretches[0] < 1  # neighbours on a bench
        fits &= turns < (_FROM_A_SEAT if host.is_seated else np.inf)
        if self.guest.is_seated:
            fits &= abs(wrap(np.array(np.angle(place - self.guest.place) - self.guest.heading))) < _FROM_A_SEAT
        costs += _STRETCHING * np.abs(stretches - 1) + _TURNING[host.is_seated] * turns
        yield from zip(places[fits].tolist(), costs[fits].tolist(), strict=True)

    def _posed(self, person: Person, place: complex, other: complex) -> tuple[Array, float, Motion]:
        heading = float(np.angle(other - place) + _OBLIQUE * np.mean([2 * side - 1 for side in person.sides]))
        if place != person.place:
            stand = (self._host_ground if person is self.host else self._guest_ground).lifted(place)
            return stand, heading, person.pose_at(stand, heading)
        poses = person.state.poses
        stand = floor_under(person.actor, poses, terrain_under(person.actor, poses, self.world))
        if person.is_seated or abs(wrap(np.array(heading - person.heading))) < _SQUARE_ENOUGH:
            heading = person.heading
        return stand, heading, person.pose_at(stand, heading)

    def _spot(self, place: complex, stand: complex) -> Spot | None:
        people = self.host, self.guest
        posed = [self._posed(self.host, place, stand), self._posed(self.guest, stand, place)]
        shoulders = np.array([each.shoulder_in(pose) for each, (_, _, pose) in zip(people, posed, strict=True)])
        hips = np.array([pose.root[0] for _, _, pose in posed])
        point = self._point(shoulders, hips)
        if point is None:
            return None
        for person, shoulder, (_, _, pose) in zip(people, shoulders, posed, strict=True):
            if not self._can_reach(person, pose, shoulder, point):
                return None
        host, guest = (_party(person, *each) for person, each in zip(people, posed, strict=True))
        return Spot(host, guest, point.round(4), shoulders)

    def _can_reach(self, person: Person, pose: Motion, shoulder: Array, point: Array) -> bool:
        """With a little to spare, since its walk will not end in quite this pose."""
        character = person.actor.character
        back = self.extent[0] - _SPARE_REACH * character.leg
        wrists = pose.heads()[0, [character.stance.arms[side][0] for side in person.sides]] - shoulder
        wrists += point - back * unit((point - shoulder) * (1, 1, 0))
        return bend_for(character, pose, person.sides, wrists, person.is_seated) is not None

    def _point(self, shoulders: Array, hips: Array) -> Array | None:
        """Returns where both can reach, nearer to what suits the smaller one, and over whatever is between them."""
        people = self.host, self.guest
        arms = np.array([each.arm for each in people])
        bows = np.array([_BOWING * each.actor.character.leg * (not each.is_seated) for each in people])
        lowest = (shoulders[:, 2] - _LOWEST * arms - bows).max()
        highest = (shoulders[:, 2] + _HIGHEST * arms).min()
        if lowest > highest:
            self.why = "the hands of one cannot get to the height of the other's; bring the two more level"
            return None
        heights = mix(hips[:, 2], shoulders[:, 2], figures.HEIGHT)
        point = mix(shoulders[0], shoulders[1], self._aheads[0] / self._aheads.sum())
        point[2] = np.clip(np.average(heights, weights=arms**-2), lowest, highest)
        obstacles = self.world.obstacles
        if not len(obstacles):
            return point
        line = np.linspace(shoulders[0], shoulders[1], 15)[3:-3]
        line[:, 2] = highest
        over = obstacles.tree.heights(line).max() + self.extent[1] + _OVER * self._leg
        point[2] = min(max(point[2], over), highest)
        for shoulder in shoulders:
            hit = obstacles.tree.first_hit(shoulder, point - shoulder)
            if over > highest or (hit is not None and norm(hit - shoulder) < norm(point - shoulder)):
                return None
        return point

    @property
    def _leg(self) -> float:
        return max(self.host.actor.character.leg, self.guest.actor.character.leg)


def _party(person: Person, stand: Array, heading: float, pose: Motion) -> Party:
    character = person.actor.character
    return Party(
        stand.round(6), round(heading, 6), person.is_seated, outline_of(character, pose), faces_of(character, pose)[0]
    )


def faces_of(character: Character, motion: Motion) -> Array:
    """Returns (frame, xyz) to look at."""
    part = character.stance.head if character.stance.head >= 0 else character.stance.chest
    return (motion.heads()[:, part] + motion.turns[:, part] @ character.outlines[part].mean(axis=0)).round(4)
