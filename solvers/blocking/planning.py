"""From key poses to timed prints."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise

import numpy as np

from ..arrays import Array, mix
from ..character.model import Character
from ..errors import FootworkError
from ..footprints.prints import Prints
from ..footprints.style import Style
from ..motion.track import lengths_along
from ..packing import digest
from ..recent import Recent
from ..rotations import wrap
from . import placing
from .courses import Course
from .flights import with_flights
from .model import Blocked, Moment, Underfoot
from .reading import TRAVELLING, at_progress, in_its_step, moments_of, standing_at, swung_for, under_way
from .steps import Event, steps_between

# Returns the complex places of a way round whatever bars the straight one, or None.
Router = Callable[[Moment, Moment], Array | None]

# On a body of reference size.
_RUN_UP = 1.2, 0.3  # seconds before a first pose that is under way, and more for each metre per second
_SPRINT = 7.5  # metres per second
_PUSH = 3.8  # m/s² from a stand, and to one
_QUICKEST_STEP = 0.14  # seconds
_TURNING = 0.34  # seconds for each radian from a stand to a stand
_PIVOT = 1.2  # radians, which it turns with no steps to speak of
_RISING = 0.5  # seconds, from a seat that it walks away from
planned_steps = Recent[tuple[list[Event], Course]](2000)


@dataclass(frozen=True, eq=False)
class Plan:
    prints: Prints  # in seconds from frame 0
    moments: list[Moment]  # of the whole keys


def plan(blocked: Blocked, character: Character, style: Style, terrain: Underfoot, rate: float, router: Router) -> Plan:
    """`blocked` has only whole keys."""
    keyed = moments_of(blocked, character, style, replace(terrain, highest=np.inf), rate)
    routes = [None if b.stayed.any() else router(a, b) for a, b in pairwise(keyed)]
    for (a, b), route in zip(pairwise(keyed), routes, strict=True):
        _require_time(a, b, route, character, rate)
    keyed = under_way(
        keyed, [_leg(a, b, route) for (a, b), route in zip(pairwise(keyed), routes, strict=True)], character
    )
    keyed = [in_its_step(each, blocked.poses.take([key]), character, style) for key, each in enumerate(keyed)]
    by_time = {a.time: route for a, route in zip(keyed, routes, strict=False)}
    is_direct = [False, *(route is None for route in routes), False]
    moments = with_flights(_with_run_up_and_stop(keyed, character), character, terrain, is_direct)

    feet = _stances(moments, by_time, character, style)
    passed = placing.passed_in_poses(feet, character)
    if passed:
        moments = [_at(each, *passed[each.time], character) if each.time in passed else each for each in moments]
        feet = _stances(moments, by_time, character, style)
    placing.meet_swings(feet, character)
    placing.keep_apart(feet, character)
    placing.keep_off_seats(feet, keyed, character)
    return Plan(placing.prints_of(feet, moments, character, terrain), keyed)


def _leg(a: Moment, b: Moment, route: Array | None) -> tuple[complex, complex]:
    seconds = b.time - a.time
    if route is None:
        return (b.place - a.place) / seconds, (b.place - a.place) / seconds
    leaves, arrives = np.exp(1j * np.angle(np.diff(route)[[0, -1]])) * lengths_along(route)[-1] / seconds
    return leaves, arrives


def _at(moment: Moment, passed: float, trust: float, character: Character) -> Moment:
    return at_progress(moment, float(mix(moment.progress, swung_for(passed), trust)), character)


def _stances(
    moments: list[Moment], routes: dict[float, Array | None], character: Character, style: Style
) -> list[list[placing.Stance]]:
    found = []
    for a, b in pairwise(moments):
        route = routes.get(a.time)
        route = route if route is not None and route[-1] == b.place else None
        key = digest(a, b, route, character, style)
        found.append(planned_steps.get(key, partial(steps_between, a, b, route, character, style)))
    courses = [course for _, course in found]
    headings = np.unwrap(np.concatenate([each.headings for each in courses]))
    times = np.concatenate([each.times for each in courses])
    whole = Course(times, np.concatenate([each.places for each in courses]), headings)
    feet = placing.stances_of(moments, [events for events, _ in found])
    placing.place(feet, whole, character)
    return feet


def _with_run_up_and_stop(moments: list[Moment], character: Character) -> list[Moment]:
    """Adds a stand before the first and after the last, so that those can be passed through at speed."""
    ends = []
    for moment, way in ((moments[0], -1), (moments[-1], 1)):
        speed = abs(moment.velocity) / character.tempo
        seconds = (_RUN_UP[0] + _RUN_UP[1] * speed) * character.tempo
        place = moment.place + way * moment.velocity * 0.72 * seconds
        end = standing_at(moment.time + way * seconds, place, moment.level, moment.heading, character)
        stays = moment.down & (speed < TRAVELLING)
        feet, toes = np.where(stays[:, None], moment.feet, end.feet), np.where(stays, moment.toes, end.toes)
        ends.append(replace(end, feet=feet, toes=toes, stayed=stays))
    return [ends[0], replace(moments[0], stayed=ends[0].stayed), *moments[1:], ends[1]]


def _require_time(a: Moment, b: Moment, route: Array | None, character: Character, rate: float) -> None:
    length = abs(b.place - a.place) if route is None else float(lengths_along(route)[-1])
    way = length / character.size
    # It does not depend on their speeds, which depend on the time, so the time that it names will do.
    stands = sum(each.stands and not each.is_crouched for each in (a, b))
    gathering = stands * _SPRINT**2 / (2 * _PUSH)
    least = np.sqrt(2 * stands * way / _PUSH) if way < gathering else (way + gathering) / _SPRINT
    steps = int((a.down & b.down & ~b.stayed).sum())
    least += _RISING * sum(each.is_low and not (each.is_crouched or each.is_borne) for each in (a, b))
    least = max(least * (not b.stayed.any() and way > 1.0), way / _SPRINT, steps * _QUICKEST_STEP)
    turn = abs(float(wrap(np.array(b.heading - a.heading))))
    turning = _TURNING * turn * (stands == steps == 2 and turn > _PIVOT)
    apart = f"{abs(b.place - a.place):.2f} m apart" + f", and {length:.2f} m round what is between" * (
        route is not None
    )
    apart = f"turned by {np.degrees(turn):.0f}°" if turning > least else apart
    cure = "turn it less" if turning > least else "pose them nearer"
    least = max(least, turning) * character.tempo
    first, last = round(a.time * rate), round(b.time * rate)
    if (frames := int(np.ceil(least * rate - 1e-6))) > last - first:
        raise FootworkError(
            f"the poses on frames {first} and {last} are {apart}, which takes at least "
            f"{frames / rate:.2f} s; leave {frames} frames between them, or {cure}."
        )
