"""The line that the body takes from one moment to the next, and the way that it faces along it."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array, mix, ramp
from ..character.model import Character
from ..motion.track import lengths_along
from ..rotations import wrap
from .model import Moment

_GATHERING = 0.8  # seconds on a body of reference size in which a walker changes speed
_SAMPLES = 14  # to a second, and at least
_WORTH_TURNING = 0.8, 0.4  # in legs: it turns to face a way that is this long, and so much more for each radian
_LONGEST_SIDLE = 1.8  # in legs
_BACKWARD = 2.3  # radians
_IN_STRIDE = 0.5  # radians that it turns as it sets off or arrives
_ON_THE_SPOT = 0.36  # seconds for each radian more
_LEAST_SPARED = 0.2  # of that time
_HURRIED = 0.55  # of the rest, by which the turn is quicker
_BACKING = 0.35  # in legs: it turns this far from a seat
_BRISK = 1.6  # metres per second
_ASIDE = 1.4  # how many times as much of a step a way to the side takes as one ahead
_BACK = 1.3
_TURN = 0.4  # in legs of step for each radian


@dataclass(frozen=True, eq=False)
class Course:
    times: Array
    places: Array  # complex
    headings: Array  # from that of the first moment on, unwrapped

    @property
    def speeds(self) -> Array:
        return np.abs(np.gradient(self.places, self.times))

    def straddling(self) -> float:
        """The most that it goes sideways while it turns, in metres per second."""
        moves = np.diff(self.places) * np.exp(-0.5j * (self.headings[1:] + self.headings[:-1]))
        seconds = np.diff(self.times)
        return float((np.abs(moves.imag) / seconds * ramp(np.abs(np.diff(self.headings)) / seconds, 0.5, 1.5)).max())

    def effort(self, character: Character) -> float:
        """How long a straight walk would be that takes as many steps."""
        moves = np.diff(self.places) * np.exp(-0.5j * (self.headings[1:] + self.headings[:-1]))
        ahead = np.where(moves.real > 0, 1, _BACK) * moves.real
        aside = mix(_ASIDE, 1.0, ramp(np.abs(moves) / np.diff(self.times) / character.tempo, 0.8, 1.6)) * moves.imag
        return float(np.sqrt(ahead**2 + aside**2 + (_TURN * character.leg * np.diff(self.headings)) ** 2).sum())


def course_between(
    a: Moment, b: Moment, route: Array | None, character: Character, first: float, last: float
) -> Course:
    """It moves between these times. `route` is a line of complex places to keep to, if the straight way is barred."""
    seconds = last - first
    times = np.linspace(0, seconds, int(_SAMPLES * max(seconds, 1)) + 1)
    places = _places(a, b, route, character, times)
    directions = _directions(places)
    wanted = _on_the_spot(a, b, places, character)
    spare = seconds - _GATHERING * character.tempo - lengths_along(places)[-1] / (_BRISK * character.tempo)
    spared = wanted * np.clip(spare / (wanted.sum() + 1e-9), _LEAST_SPARED * (spare > -0.1 * seconds), 1)
    if spared.any():
        under_way = times * (1 - spared.sum() / seconds)
        places = _places(a, b, route, character, under_way)
        places, directions = (np.interp(times - spared[0], under_way, each) for each in (places, _directions(places)))
    headings = _headings(a, b, times, places, directions, _HURRIED * (wanted - spared), character)
    if wanted[1] and b.is_low and not b.is_crouched:
        shares = ramp(times, 0.2 * seconds, seconds - wanted[1]) * ramp(times, seconds, seconds - 0.6 * wanted[1])
        places = places + np.exp(1j * b.heading) * shares * min(_BACKING * character.leg, 0.4 * wanted[1])
    return Course(first + times, places, headings)


def _directions(places: Array) -> Array:
    ways = np.diff(places)
    return np.unwrap(np.angle(np.r_[ways[0], ways[1:] + ways[:-1], ways[-1]]))


def _faces_its_way(a: Moment, b: Moment, legs: float, turns: Array) -> bool:
    """Whether a way of so many legs is worth these turns at its ends."""
    is_backing = turns.min() > _BACKWARD
    is_long = a.stands and b.stands and legs > _LONGEST_SIDLE and not is_backing
    return bool(is_long or legs > _WORTH_TURNING[0] + _WORTH_TURNING[1] * turns.sum())


def _on_the_spot(a: Moment, b: Moment, places: Array, character: Character) -> Array:
    """Returns the seconds that it wants at each end to turn in. Turning round at speed would do the splits."""
    length = lengths_along(places)[-1]
    slips = np.abs(wrap(np.array([a.heading, b.heading]) - _directions(places)[[0, -1]])) * [a.stands, b.stands]
    if not _faces_its_way(a, b, length / character.leg, slips):
        return np.zeros(2)
    return _ON_THE_SPOT * (slips - _IN_STRIDE).clip(0) * character.tempo


def _places(a: Moment, b: Moment, route: Array | None, character: Character, times: Array) -> Array:
    seconds = times[-1]
    fastest = max(abs(a.velocity), abs(b.velocity), abs(b.place - a.place) / seconds) / character.tempo
    gathering = min(seconds / 2, _GATHERING * character.tempo * max(1, fastest / 2.5))
    # The way that a unit of speed at the start, and at the end, adds by each time.
    leaving = gathering / 2 * (1 - np.maximum(1 - times / gathering, 0) ** 2)
    arriving = leaving[-1] - leaving[::-1]
    cruising = (times - leaving - arriving) / (seconds - gathering)

    def along(start: complex, end: complex, whole: complex) -> Array:
        return start * leaving + end * arriving + (whole - (start + end) * leaving[-1]) * cruising

    if route is None:
        return a.place + along(a.velocity, b.velocity, b.place - a.place)
    lengths = lengths_along(route)
    return np.interp(along(abs(a.velocity), abs(b.velocity), lengths[-1]), lengths, route)


def _headings(
    a: Moment, b: Moment, times: Array, places: Array, directions: Array, haste: Array, character: Character
) -> Array:
    """`haste` is the seconds by which the turn at each end is quicker than usual."""
    seconds = times[-1]
    slips = wrap(np.array([a.heading, b.heading]) - directions[[0, -1]])
    length = lengths_along(places)[-1]
    turns_back = np.abs(np.diff(directions)).max() > 1.0
    is_slow = np.abs([a.velocity, b.velocity]) < 0.5 * character.tempo
    # A pose that goes sideways or backward at speed is meant to.
    kept = 0.0 if is_slow.all() else slips[~is_slow].mean()
    turned = np.abs(slips - kept)
    if turns_back or not _faces_its_way(a, b, length / character.leg, turned):
        turn = float(wrap(np.array(b.heading - a.heading)))
        if abs(turn) > 2.6 and not is_slow.all() and abs(swept := directions[-1] - directions[0]) > 2:
            turn = turn % (2 * np.pi) if swept > 0 else turn % (2 * np.pi) - 2 * np.pi
        return a.heading + turn * mix(ramp(times, 0, seconds), times / seconds, 0.5)
    turning = np.where(is_slow, np.minimum((0.45 + 0.3 * turned) * character.tempo - haste, 0.6 * seconds), seconds)
    slip = kept + (slips[0] - kept) * ramp(times, turning[0], 0)
    slip += (slips[1] - kept) * ramp(times, seconds - turning[1], seconds)
    headings = directions + slip
    return headings + a.heading - headings[0]
