"""Counts and times the steps between two moments.

A phase counts landings. The feet take turns, and each lifts a `lead` of a step after the other has landed: so much
later in a walk, and so much sooner in a run. The poses give the phase at both ends but for whole strides, and the
number of those is the one that the body would fall into at that speed.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np

from ..arrays import Array
from ..character.model import Character
from ..footprints.pace import nearest_paces
from ..footprints.prints import Gait
from ..footprints.style import Style
from ..motion.track import as_places
from ..rotations import wrap
from .courses import Course, course_between
from .model import Moment
from .reading import RUNNING

_LEADS = [0.4, 1.3, 1.95, 2.15, 3.0, 5.0], [0.26, 0.2, 0.14, -0.12, -0.28, -0.42]  # by speed
# Seconds on a body of reference size.
_SHIFT = 0.14  # of the weight, before the first step from a stand and after the last
_RISING = 0.9
_LEAST_RISING = 0.6  # from a seat
_SLOWEST = 0.72  # step
_QUICKEST = 0.24
_LONGEST = 1.1  # in legs, of a walker's steps
_WIDEST = 0.3  # in legs: how far the body goes sideways in a step of a turn
_TREAD = 0.24  # in legs: the most that a step climbs
_WRONG_FOOT = 0.05  # costs as much as steps that are a quarter too quick


@dataclass(frozen=True)
class Event:
    time: float
    side: int
    lands: bool  # or lifts


@dataclass(frozen=True)
class _Choice:
    last: int  # the foot that is taken to have landed last, at the start
    landings: int
    phases: tuple[float, float]
    times: tuple[float, float]  # on which it has those


def steps_between(
    a: Moment, b: Moment, route: Array | None, character: Character, style: Style
) -> tuple[list[Event], Course]:
    """Returns what the feet do after the one moment and up to the other, in order for each foot."""
    if a.takes_off:
        events = [Event(a.time, side, False) for side in range(2) if a.down[side]]
        events += [Event(b.time, side, True) for side in range(2) if b.down[side]]
        return events, Course(np.array([a.time, b.time]), np.array([a.place, b.place]), _turned(a, b))
    if b.stayed.all() or (np.array_equal(b.stayed, a.down) and np.array_equal(b.stayed, b.down) and b.stayed.any()):
        return [], Course(np.array([a.time, b.time]), np.array([a.place, b.place]), _turned(a, b))
    seconds = b.time - a.time
    margins = [_margin(each, other, seconds, character) for each, other in ((a, b), (b, a))]
    window = a.time + margins[0], b.time - margins[1]
    course = course_between(a, b, route, character, window[0] - 0.5 * margins[0], window[1])
    choice = _best(a, b, course, window, character, style)
    if choice.times != window:
        course = course_between(a, b, route, character, choice.times[0] - 0.5 * margins[0], choice.times[1])
    return _events(a, b, choice, course, character), course


def _turned(a: Moment, b: Moment) -> Array:
    return a.heading + np.array([0, wrap(np.array(b.heading - a.heading))])


def _margin(moment: Moment, other: Moment, seconds: float, character: Character) -> float:
    """How long it stands before its first step, or after its last."""
    if not moment.stands:
        return 0.0
    must_rise = moment.is_low and not (moment.is_crouched and other.is_crouched)
    spare = seconds - abs(other.place - moment.place) / (1.5 * character.tempo) - 0.5 * character.tempo
    least = min(_LEAST_RISING * character.tempo, 0.3 * seconds) * (not moment.is_crouched)
    rising = max(min(_RISING * character.tempo, 0.45 * spare), least) * must_rise
    return max(min(_SHIFT * character.tempo, 0.15 * seconds), rising)


def _lead(speed: Array | float, character: Character) -> Array:
    return np.interp(speed / character.tempo, *_LEADS)


def _phase(moment: Moment, character: Character) -> float:
    """Returns the share of a step that has passed since the last landing."""
    lead = float(_lead(abs(moment.velocity), character))
    count = moment.down.sum()
    if count == 2:
        return max(lead, 0.12) * moment.progress
    if count == 0:
        return 1 + min(lead, -0.15) * (1 - moment.progress)
    return max(lead, 0) + (1 - abs(lead)) * moment.progress


def _best(
    a: Moment, b: Moment, course: Course, window: tuple[float, float], character: Character, style: Style
) -> _Choice:
    effort = course.effort(character)
    straddling = course.straddling() * (a.stands or b.stands)
    way = b.place - a.place
    climbs = abs(b.level - a.level) / (_TREAD * character.leg)
    seconds = window[1] - window[0]
    begins = 0.2 if a.stands else _phase(a, character)
    ends = 0.0 if b.stands else _phase(b, character)
    usual = seconds / _period(effort / seconds, character, style)
    needed = max(min(usual, 3 * effort / character.leg), climbs)
    costs = {}
    for last, landings in product(range(2), range(max(int(0.6 * needed) - 2, 0), int(1.2 * needed) + 5)):
        newest = (last + landings) % 2
        steps = landings + ends - begins
        if steps < 0.02 or not _fits(a, b, last, landings):
            continue
        taken = min(seconds, steps * _SLOWEST * character.tempo) if a.stands or b.stands else seconds
        # From a stand the first step carries the body half as far, and less if that foot was behind.
        staggers = [_stagger(each, front, way) for each, front in ((a, last), (b, newest)) if each.stands]
        strides = steps - sum(0.4 - stagger / (1.5 * character.leg) for stagger in staggers)
        period = taken / steps
        speed = effort / max(strides, 0.4) / period
        cost = np.log(period / _period(speed, character, style)) ** 2
        cost += 10 * max(_QUICKEST * character.tempo / period - 1, 0) + 0.3 * max(climbs - steps, 0) ** 2
        longest = max(_LONGEST * character.leg, 1.25 * speed * period * (speed > RUNNING * character.tempo))
        stride = float(np.abs(as_places(b.feet[newest] - a.feet[last]))) / max(landings, 1)
        cost += 3 * max(stride / longest - 1, 0)
        cost += 4 * max(straddling * period / (_WIDEST * character.leg) - 1, 0) ** 2
        cost += _WRONG_FOOT * (
            _awkwardness(a, 1 - last, way, course.headings[-1] - course.headings[0], character)
            + _awkwardness(b, newest, -way, course.headings[0] - course.headings[-1], character)
            + 2 * sum(not each.stands and each.last != own for each, own in ((a, last), (b, newest)))
            + 0.4 * landings * (effort < 0.45 * character.leg * strides)
        )
        first = window[0] + (seconds - taken) * (0.5 if a.stands and b.stands else float(a.stands))
        times = window if taken == seconds else (first, first + taken)
        costs[_Choice(last, landings, (begins, landings + ends), times)] = cost
    return min(costs, key=costs.__getitem__)


def _fits(a: Moment, b: Moment, last: int, landings: int) -> bool:
    """Whether these landings lead from the one moment's feet to the other's."""
    newest = (last + landings) % 2
    if any(not each.down.all() and each.last != own for each, own in ((a, last), (b, newest))):
        return False
    counts = np.zeros(2, dtype=int)
    counts[[1 - last, last]] = (landings + 1) // 2, landings // 2
    return bool(np.where(b.stayed, counts == 0, (counts > 0) | ~b.down).all())


def _period(speed: float, character: Character, style: Style) -> float:
    """Returns the time that a step takes at this speed."""
    gait = Gait.RUN if speed > RUNNING * character.tempo else Gait.WALK
    period = nearest_paces(character, style, gait, max(speed, 1e-3))[gait].period
    return min(period, _SLOWEST * character.tempo)


def _stagger(moment: Moment, front: int, way: complex) -> float:
    """Returns how far this foot stands ahead of the other, along the way."""
    feet = as_places(moment.feet)
    forward = np.exp(1j * moment.heading)
    apart = ((feet[front] - feet[1 - front]) / forward).real * forward
    return float((apart * np.conj(way)).real / max(abs(way), 1e-9))


def _awkwardness(moment: Moment, side: int, way: complex, turn: float, character: Character) -> float:
    """Of stepping off from a stand with this foot: the rear one should go first, or that on the inside."""
    if not moment.stands:
        return 0.0
    left = (way * np.exp(-1j * moment.heading)).imag / character.leg
    is_outside = np.tanh(2 * left + turn) * (2 * side - 1)
    return float(0.5 * is_outside + np.tanh(_stagger(moment, side, way) / (0.2 * character.leg)))


def _events(a: Moment, b: Moment, choice: _Choice, course: Course, character: Character) -> list[Event]:
    """What a pose shows to have happened is not done again, and what it does not is done in the time between."""
    instant = min(0.01 * character.tempo, 0.05 * (b.time - a.time))
    speeds = course.speeds

    def when(phase: float) -> float:
        return float(np.clip(np.interp(phase, choice.phases, choice.times), a.time + instant, b.time - instant))

    events = []
    down = a.down.copy()
    landed = np.full(2, a.time)
    for count in range(1, choice.landings + 3):
        side = (choice.last + count) % 2
        lands = count <= choice.landings
        if down[side] and (lands or not b.down[side]):
            lead = float(_lead(np.interp(when(count - 1), course.times, speeds), character))
            lead = 0.2 if count == 1 and a.stands else max(lead, 0.1) if count == choice.landings and b.stands else lead
            time = max(when(count - 1 + lead), landed[side] + instant / 2)
            events.append(Event(min(time, when(count) - instant / 4), side, False))
            down[side] = False
        if lands:
            landed[side] = when(count)
            events.append(Event(landed[side], side, True))
            down[side] = True
    return events
