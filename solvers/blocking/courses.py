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
    fastest = max(abs(a.velocity), abs(b.velocity), abs(b.place - a.place) / seconds) / character.tempo
    gathering = min(seconds / 2, _GATHERING * character.tempo * max(1, fastest / 2.5))
    # The way that a unit of speed at the start, and at the end, adds by each time.
    leaving = gathering / 2 * (1 - np.maximum(1 - times / gathering, 0) ** 2)
    arriving = leaving[-1] - leaving[::-1]
    cruising = (times - leaving - arriving) / (seconds - gathering)

    def along(start: complex, end: complex, whole: complex) -> Array:
        return start * leaving + end * arriving + (whole - (start + end) * leaving[-1]) * cruising

    places: Array
    if route is None:
        places = a.place + along(a.velocity, b.velocity, b.place - a.place)
    else:
        lengths = lengths_along(route)
        places = np.interp(along(abs(a.velocity), abs(b.velocity), lengths[-1]), lengths, route)
    return Course(first + times, places, _headings(a, b, times, places, character))


def _headings(a: Moment, b: Moment, times: Array, places: Array, character: Character) -> Array:
    seconds = times[-1]
    ways = np.diff(places)
    directions = np.unwrap(np.angle(np.r_[ways[0], ways[1:] + ways[:-1], ways[-1]]))
    slips = wrap(np.array([a.heading, b.heading]) - directions[[0, -1]])
    length = np.abs(ways).sum()
    turns_back = np.abs(np.diff(directions)).max() > 1.0
    is_slow = np.abs([a.velocity, b.velocity]) < 0.5 * character.tempo
    # A pose that goes sideways or backward at speed is meant to.
    kept = 0.0 if is_slow.all() else slips[~is_slow].mean()
    turned = np.abs(slips - kept)
    is_far = length > (_WORTH_TURNING[0] + _WORTH_TURNING[1] * turned.sum()) * character.leg
    if turns_back or not is_far:
        turn = float(wrap(np.array(b.heading - a.heading)))
        if abs(turn) > 2.6 and not is_slow.all() and abs(swept := directions[-1] - directions[0]) > 2:
            turn = turn % (2 * np.pi) if swept > 0 else turn % (2 * np.pi) - 2 * np.pi
        return a.heading + turn * mix(ramp(times, 0, seconds), times / seconds, 0.5)
    turning = np.where(is_slow, np.minimum((0.45 + 0.3 * turned) * character.tempo, 0.6 * seconds), seconds)
    slip = kept + (slips[0] - kept) * ramp(times, turning[0], 0)
    slip += (slips[1] - kept) * ramp(times, seconds - turning[1], seconds)
    headings = directions + slip
    return headings + a.heading - headings[0]
