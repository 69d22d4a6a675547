"""A timed plan of where hands, feet and hips are. `clambering.py` turns it into motion.

Times are seconds on a body of reference size, from the first pose. Places are metres, and angles radians.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from ..arrays import UP, Array
from .solids import Solid


@dataclass(frozen=True, eq=False)
class Hold:
    """A hand or a foot that bears on something, and does not move on it."""

    start: float
    stop: float
    place: Array  # the wrist, or the point of the surface that is under the ball of the foot
    turn: Array  # (3, 3) of the hand's part, or of the foot's print: X toward the toes and Z out of the surface
    off: Array = field(default_factory=lambda: np.zeros(3))  # the way and about how far that it arcs to and from here
    splay: float = 0.0  # of the knee or the elbow, outward
    heels: tuple[float, float, float] = (0.0, 0.0, 0.0)  # how far a foot is tipped on its toes: first, mostly and last
    is_narrow: bool = False  # as a rung, on which a foot cannot roll on to the tips of its toes
    closed: Array | None = None  # (finger bone, xyz) bends, as a `Grasp` has them. None is relaxed
    ready: Array | None = None  # likewise, as the hand comes and goes


@dataclass(frozen=True, eq=False)
class Pass:
    """A place that a free hand or foot goes through, unless the set or its reach forbids."""

    time: float
    place: Array  # the wrist, or under the ball of the foot
    is_carried: bool = False  # `place` is from the shoulder or the hip, with X the way that the body faces
    splay: float = 0.0
    heel: float = 0.0  # how far the toes point down
    turn: Array | None = None  # as for a hold. Without one a hand follows its forearm, and a foot the body's facing


@dataclass(frozen=True, eq=False)
class Limb:
    """It stays as in the first pose until it `leaves`, and is as in the last from when it `arrives`.

    A foot that is planted in those poses is held meanwhile, and anything else is carried along. With no stations and
    `leaves` past `arrives`, it is held throughout. A hold from time 0, or to the plan's end, stands in for that pose.
    """

    leaves: float
    stations: tuple[Hold | Pass, ...]  # in the order of time
    arrives: float
    heels: tuple[float, float] = (0.5, 0.14)  # how far a planted foot is on its toes as it leaves, and as it arrives


@dataclass(frozen=True, eq=False)
class Key:
    """The trunk at one moment. Its angles add to the carriage of the last pose, so that a style shows."""

    time: float
    hips: Array  # (xyz) of their middle
    lean: float = 0.0  # forward, of the line from the hips to the shoulders
    curl: float = 0.0  # by which the chest leans more than the pelvis
    heading: float = 0.0  # the turn from one key to the next is as given, so it may be past a half turn
    twist: float = 0.0  # of the chest against the pelvis, to the left
    bank: float = 0.0  # of the whole trunk. Positive lifts the left side
    hike: float = 0.0  # likewise, of the pelvis alone


@dataclass(frozen=True, eq=False)
class Rest:
    """A joint that bears on something: a knee (the shin's part), or the hips (part 0) on a seat.

    The body gives way to keep it there, and the skin round it may touch. Put it a little low: the solids lift it.
    """

    start: float
    stop: float
    part: int  # of the figure
    place: Array


@dataclass(frozen=True, eq=False)
class Plan:
    seconds: float
    keys: tuple[Key, ...]  # between the first pose and the last, which give their own
    feet: tuple[Limb, ...]  # left, then right
    hands: tuple[Limb, ...]  # likewise, or none for a body with no arms
    solids: tuple[Solid, ...] = ()  # that the skin keeps out of. The floor is one only if it is given
    flights: tuple[tuple[float, float], ...] = ()  # the times of two keys in a row, between which the hips fall freely
    rests: tuple[Rest, ...] = ()
    looks: tuple[tuple[float, float, Array], ...] = ()  # from when, until when, and at what (xyz)
    sway: float = 0.0  # metres by which the hips go over a foot that bears alone
    floors: tuple[Array, Array] = (UP, UP)  # the normals of the ground under the first pose and the last

    def timed(self, clock: Callable[[float], float]) -> "Plan":
        """Returns it with each time changed. A clock that runs backward from `seconds` plays it in reverse."""
        way = 1 if clock(self.seconds) > clock(0.0) else -1

        def span(start: float, stop: float) -> tuple[float, float]:
            return (clock(start), clock(stop)) if way > 0 else (clock(stop), clock(start))

        def station(each: Hold | Pass) -> Hold | Pass:
            if isinstance(each, Pass):
                return replace(each, time=clock(each.time))
            start, stop = span(each.start, each.stop)
            first, mostly, last = each.heels[::way]
            return replace(each, start=start, stop=stop, heels=(first, mostly, last))

        def limb(each: Limb) -> Limb:
            leaves, arrives = span(each.leaves, each.arrives)
            first, last = each.heels[::way]
            return Limb(leaves, tuple(map(station, each.stations[::way])), arrives, (first, last))

        return replace(
            self,
            seconds=max(span(0.0, self.seconds)),
            keys=tuple(replace(key, time=clock(key.time)) for key in self.keys[::way]),
            feet=tuple(map(limb, self.feet)),
            hands=tuple(map(limb, self.hands)),
            flights=tuple(span(*flight) for flight in self.flights[::way]),
            rests=tuple(Rest(*span(rest.start, rest.stop), rest.part, rest.place) for rest in self.rests),
            looks=tuple((*span(start, stop), point) for start, stop, point in self.looks[::way]),
            floors=self.floors if way > 0 else (self.floors[1], self.floors[0]),
        )

    def reversed(self) -> "Plan":
        return self.timed(lambda time: self.seconds - time)

    def slowed(self, factor: float) -> "Plan":
        """Returns it taking this many times as long, but for its flights."""
        edges = np.r_[0, np.ravel(self.flights), self.seconds]
        lengths = np.diff(edges)
        lengths[::2] *= factor
        return self.timed(lambda time: float(np.interp(time, edges, np.r_[0, np.cumsum(lengths)])))
