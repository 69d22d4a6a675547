"""Plans the steps with which a pushed body catches itself, on a linear inverted pendulum.

The centre of mass c accelerates away from the centre of pressure p as c'' = ω² (c - p). It comes to rest over the
capture point c + c' / ω if p is put there, so each step is a race to get a foot beyond that point. Places are complex,
and all is at reference size.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import GRAVITY, Array, ramp

INTERVAL = 0.02  # seconds
_HEIGHT = 0.95  # of the centre of mass
OMEGA = np.sqrt(GRAVITY / _HEIGHT)
_SOLE = 0.08, 0.025  # how far the pressure goes from the middle of a foot: along it, and across
_WHOLE_SOLE = 1.8  # times that
_CALM = 0.25  # m/s
_REACTION = 4  # intervals before a foot of a standing body leaves the ground
_SWINGS = np.array([12, 15, 19])  # intervals that a step may take
_SWINGS_LEFT = np.array([5, 8, 12, 16])  # and one that is under way
_SETTLING = 45
_MOST_STEPS = 5
_BEAM = 24
_LONGEST = 0.75, 0.66, 0.62  # ahead of the other foot, behind it, and beside it
_NARROWEST = 0.155
_PASSING = 0.26  # how far ahead or behind a foot lands that crosses the other's line
_AT_EASE = 0.42, 0.23, 0.38  # the longest, the narrowest and the widest stand
_INSIDE = 0.28  # of the way to the other foot: a body that stops right over its last step cannot come back from it
_FOOT_SPEED = 3.4  # m/s, as a mean over a swing
_REACH = 0.45, 0.6  # from the centre of mass to a foot that lands, and to one that lifts
_BUMP = 1.1  # m/s at which a body can stop against something
_GRID = np.add.outer(np.linspace(-0.9, 1.08, 34), 1j * np.linspace(-0.24, 0.6, 22)).ravel()

Footing = Callable[[Array, Array], Array]  # from places and the heights of the other foot to theirs, or NaN


@dataclass(frozen=True, eq=False)
class Upset:
    centre: complex
    velocity: complex
    feet: Array  # (side): the middle of each sole
    heights: Array  # (side): of the ground under those
    planted: Array  # (side)
    heading: float
    push: complex  # m/s²
    duration: float
    way: complex  # of length 1: in which it will go
    room: float  # metres that way, to the first thing that would stop the body


@dataclass(frozen=True, eq=False)
class Step:
    side: int
    lifts: int  # intervals from the start
    lands: int
    place: complex
    height: float


@dataclass(frozen=True, eq=False)
class Recovery:
    steps: tuple[Step, ...]
    path: Array  # (interval): the centre of mass
    velocity: complex  # at the end of that
    feet: Array  # as in `Upset`, after the steps
    heights: Array
    effort: float = 0.0
    is_caught: bool = False
    has_crashed: bool = False


def _nearest_support(points: Array, first: Array, second: Array, heading: float, share: float = 1.0) -> Array:
    """Returns the nearest places over these two feet, or between them."""
    line = second - first
    middle = first + line * np.clip(((points - first) * np.conj(line)).real / (np.abs(line) ** 2 + 1e-9), 0, 1)
    turn = np.exp(1j * heading)
    own = (points - middle) / turn
    along, across = np.multiply(_SOLE, share)
    return middle + turn * (np.clip(own.real, -along, along) + 1j * np.clip(own.imag, -across, across))


def _carried_on(upset: Upset, plan: Recovery, supports: Array, count: int, goal: complex | None = None) -> Recovery:
    """Returns the plan after this many intervals on these feet. With a `goal`, it draws the capture point there."""
    centre = complex(plan.path[-1])
    velocity = plan.velocity
    has_crashed = plan.has_crashed
    path = []
    for at in range(len(plan.path) - 1, len(plan.path) - 1 + count):
        capture = centre + velocity / OMEGA
        wanted = capture if goal is None else capture + 1.2 * (capture - goal)
        pressure = complex(_nearest_support(np.array(wanted), supports[0], supports[-1], upset.heading))
        pushing = min(max(upset.duration / INTERVAL - at, 0), 1)
        velocity += (OMEGA**2 * (centre - pressure) + pushing * upset.push) * INTERVAL
        centre += velocity * INTERVAL
        if (past := ((centre - upset.centre) / upset.way).real - upset.room) > 0:
            speed = max((velocity / upset.way).real, 0)
            has_crashed |= speed > _BUMP
            centre -= past * upset.way
            velocity -= speed * upset.way
        path.append(centre)
    return replace(plan, path=np.r_[plan.path, path], velocity=velocity, has_crashed=has_crashed)


def _capture_point(upset: Upset, plan: Recovery) -> complex:
    """With what is left of the push."""
    left = max(upset.duration - (len(plan.path) - 1) * INTERVAL, 0)
    return complex(plan.path[-1] + (plan.velocity + upset.push * (1 - np.exp(-OMEGA * left)) / OMEGA) / OMEGA)


def _steps_from(upset: Upset, plan: Recovery, side: int, count: int, footing: Footing) -> list[tuple[float, Recovery]]:
    """Returns the few best landings of this foot after so many intervals, each with its promise."""
    standing = plan.feet[1 - side]
    swung = _carried_on(upset, plan, plan.feet[[1 - side]], count)
    centre = swung.path[-1]
    capture = _capture_point(upset, swung)
    own = _GRID
    places = standing + np.exp(1j * upset.heading) * (own if side == 0 else own.conj())
    stride = 1 + 0.15 * abs(upset.velocity)  # a body that is under way has longer steps in it
    size = np.hypot(own.real / np.where(own.real > 0, _LONGEST[0] * stride, _LONGEST[1]), own.imag / _LONGEST[2])
    was = (plan.feet[side] - standing) / np.exp(1j * upset.heading)
    is_clear = (own.imag >= _NARROWEST) | ((np.abs(own.real) > _PASSING) & (own.real * was.real > -0.01))
    is_possible = (size <= 1) & is_clear & (np.abs(places - centre) < _REACH[0] * stride**0.5)
    is_possible &= np.abs(places - plan.feet[side]) < _FOOT_SPEED * stride * count * INTERVAL
    is_possible &= ((places - upset.centre) / upset.way).real < upset.room + 0.05
    if swung.has_crashed or abs(centre - standing) > _REACH[1] * stride**0.5:
        return []

    efforts = 0.3 + size**3 + 0.8 * (own.imag < _NARROWEST) + 0.1 * (count <= _SWINGS[0])
    inside = places + _INSIDE * (standing - places)
    misses = np.abs(capture - _nearest_support(np.array(capture), inside, np.array(standing), upset.heading, 0.5))
    is_easy = (np.abs(own.real) < _AT_EASE[0]) & (own.imag >= _AT_EASE[1]) & (own.imag < _AT_EASE[2])
    is_caught = is_easy & (misses < 1e-6) & (upset.duration <= (len(swung.path) - 1) * INTERVAL)
    promises = efforts + ~is_caught * (0.4 + 9 * np.abs(places - capture) ** 2 + 2 * misses)
    rows = np.flatnonzero(is_possible)
    rows = rows[promises[rows].argsort(kind="stable")[:40]]
    heights = footing(places[rows], np.full(len(rows), plan.heights[1 - side]))
    found = []
    for row, height in list(zip(rows[np.isfinite(heights)], heights[np.isfinite(heights)], strict=True))[:12:4]:
        step = Step(side, len(plan.path) - 1, len(swung.path) - 1, complex(places[row]), float(height))
        is_moved = np.arange(2) == side
        landed = replace(
            swung,
            steps=(*plan.steps, step),
            feet=np.where(is_moved, step.place, plan.feet),
            heights=np.where(is_moved, step.height, plan.heights),
            effort=plan.effort + float(efforts[row]),
            is_caught=bool(is_caught[row]),
        )
        found.append((plan.effort + float(promises[row]), landed))
    return found


def _settled(upset: Upset, plan: Recovery) -> Recovery:
    count = _SETTLING + max(round(upset.duration / INTERVAL) - len(plan.path), 0)
    return _carried_on(upset, plan, plan.feet, count, complex(plan.feet.mean()))


def _calmed(upset: Upset, plan: Recovery) -> Recovery | None:
    """A body that is all but still over its feet needs no step, since it has more ways to balance than the pendulum."""
    capture = np.array(_capture_point(upset, plan))
    left, right = upset.feet
    edge, inside = (_nearest_support(capture, left, right, upset.heading, share) for share in (_WHOLE_SOLE, 0))
    if upset.duration or abs(upset.velocity) > _CALM or abs(edge - capture) > 1e-6:
        return None
    goal = (inside + upset.feet.mean()) / 2
    path = upset.centre + (goal - upset.centre) * ramp(np.arange(_SETTLING), 0, _SETTLING * 0.8)
    return replace(plan, path=path, velocity=0j, is_caught=True)


def plan_recovery(upset: Upset, footing: Footing) -> Recovery:
    """Returns the easiest way to a stand. If there is none, it returns the one step, if any, that a body would try."""
    start = Recovery((), np.array([upset.centre]), upset.velocity, upset.feet, upset.heights)
    options: list[tuple[Recovery, int, Array]] = []
    if upset.planted.all():
        if calm := _calmed(upset, start):
            return calm
        stayed = _settled(upset, start)
        if abs(stayed.path[-1] - upset.feet.mean()) < 0.03 and not stayed.has_crashed:
            return replace(stayed, is_caught=True)
        start = _carried_on(upset, start, upset.feet, _REACTION if abs(upset.velocity) < 0.4 else 1)
        options = [(start, side, _SWINGS) for side in range(2)]
    elif upset.planted.any():
        options = [(start, int(upset.planted.argmin()), _SWINGS_LEFT)]
    else:  # in flight, the foot that is ahead lands at once
        options = [(start, int((upset.feet / upset.way).real.argmin()), _SWINGS)]
    best = None
    attempt = start
    for _ in range(_MOST_STEPS):
        found = [
            each
            for plan, side, counts in options
            for count in counts.tolist()
            for each in _steps_from(upset, plan, side, count, footing)
        ]
        plans = [plan for _, plan in sorted(found, key=lambda each: each[0])]
        attempt = plans[0] if plans and attempt is start else attempt
        caught = [plan for plan in (best, *plans) if plan and plan.is_caught]
        best = min(caught, key=lambda plan: plan.effort, default=None)
        going = [plan for plan in plans if not plan.is_caught and (best is None or plan.effort + 0.3 < best.effort)]
        options = [(plan, 1 - plan.steps[-1].side, _SWINGS) for plan in going[:_BEAM]]
    return _settled(upset, best) if best else attempt
