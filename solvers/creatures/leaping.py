"""What a long flight does to the trunk and the legs."""

from dataclasses import replace

import numpy as np
from scipy.sparse import diags
from scipy.sparse.linalg import spsolve

from ..arrays import Array, mix, ramp, smooth, spans
from .course import Course
from .gaits import Rhythm
from .model import BodyPlan
from .stepping import FootPath

# In beats.
LEAST_LEAP = 0.9  # a shorter flight is part of a gait
_GATHERING = 0.5  # over which the legs give the speed of a flight, and take it up again
_REARING = 0.9
_CHANGING = 2.0  # strides before and after a leap, over which the feet get into step for it
_STEEPEST = np.radians(28)  # of the trunk
_TUCK = 0.3  # of a leg's length


def leaps_in(plan: BodyPlan, contacts: Array, rate: float) -> list[tuple[int, int]]:
    """Returns for each the last frame with a foot down before it, and the first after it."""
    return [
        (start - 1, stop)
        for start, stop in spans(~contacts.any(axis=1)).tolist()
        if start and stop < len(contacts) and stop - start >= LEAST_LEAP * plan.beat * rate
    ]


def ballistic(values: Array, leaps: list[tuple[int, int]], pull: float, beat: float) -> Array:
    """Returns the values with this second difference in each leap, and as near to themselves as that allows.

    A leap keeps its two ends, so what leads up to it bends: a body crouches before it jumps. `beat` is in frames.
    """
    if not leaps:
        return values
    count = len(values)
    in_air = np.zeros(count, dtype=bool)
    holds = np.full(count, (_GATHERING * beat) ** -4.0)
    for first, last in leaps:
        in_air[first + 1 : last] = True
        holds[[first, last]] = 1e6
    bend = diags([1.0, -2.0, 1.0], [0, 1, 2], shape=(count - 2, count))
    weighted = bend.T @ diags(1 + 1e4 * in_air[1:-1])
    wanted = (pull - bend @ values) * in_air[1:-1]
    return values + spsolve((weighted @ bend + diags(holds * ~in_air)).tocsc().astype(values.dtype), weighted @ wanted)


def in_flight(plan: BodyPlan, course: Course, leaps: list[tuple[int, int]]) -> Course:
    return replace(course, places=ballistic(course.places, leaps, 0.0, plan.beat * course.rate))


def rearing(plan: BodyPlan, course: Course, leaps: list[tuple[int, int]], gravity: float) -> Array:
    """Returns the (girdle, frame) heights to add: the shoulders rise first, and the hips come down last."""
    frames = np.arange(len(course))
    beat = plan.beat * course.rate
    rises = np.zeros((2, len(course)))
    for first, last in leaps:
        seconds = (last - first) / course.rate
        across = max(abs(course.places[last] - course.places[first]), 1e-6)
        rise = plan.span * np.sin(min(0.7 * np.arctan(gravity * seconds**2 / 2 / across), _STEEPEST))
        times = first - _REARING * beat, first, last, last + _REARING * beat
        rises += [np.interp(frames, times, values) for values in ((0, 0, rise, 0), (0, rise, 0, 0))]
    return smooth(rises.T, 0.15 * beat).T[-len(plan.girdles) :]


def leap_swings(foot: FootPath, leaps: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """Returns for each leap the last frame on which this foot is down before it, and the first after it."""
    down = np.r_[0, np.flatnonzero(foot.contacts), len(foot.contacts) - 1]
    return [(int(down[down <= first][-1]), int(down[down >= last][0])) for first, last in leaps]


def carried(foot: FootPath, tops: Array, leaps: list[tuple[int, int]]) -> Array:
    """Returns the ends of its leg, which in a leap go with the body: from behind it, tucked in, to ahead of it."""
    ends = foot.ends.copy()
    for first, last in leap_swings(foot, leaps):
        rows = slice(first, last + 1)
        shares = np.linspace(0, 1, last + 1 - first)[:, None]
        hanging = mix(ends[first] - tops[first], ends[last] - tops[last], ramp(shares, 0.1, 0.85))
        hanging *= 1 - _TUCK * np.sin(np.pi * shares) ** 2
        ends[rows] = mix(ends[rows], tops[rows] + hanging, ramp(np.minimum(shares, 1 - shares), 0, 0.2))
    return ends


def with_leap(plan: BodyPlan, rhythm: Rhythm, first: int, last: int, rate: float) -> Rhythm:
    """Returns it with the hind feet leaving the ground on one of these frames, and the fore landing on the other."""
    frames = np.arange(len(rhythm.phases))[:, None]
    has_girdles = len(plan.girdles) > 1
    lands_first = np.array([leg.is_fore if has_girdles else leg.side < 0 for leg in plan.legs])
    lags = np.array([0.07 * (leg.side < 0) * has_girdles for leg in plan.legs])
    apart = 0.3 if has_girdles else 0.42
    leaving = rhythm.stances[first] + apart * lands_first + lags / 2
    arriving = np.maximum(1 - apart * ~lands_first - lags, leaving + 0.02)
    changing = _CHANGING * rate / rhythm.rates[first]
    phases = rhythm.phases
    shifts = (leaving - phases[first] + 0.5) % 1 - 0.5
    before = phases + shifts * ramp(frames, max(first - changing, 0), first)
    landed = before[first] + arriving - leaving
    errors = landed - phases[last]
    common = np.angle(np.exp(2j * np.pi * errors).sum()) / (2 * np.pi)
    surplus = (errors - common + 0.5) % 1 - 0.5
    after = phases + errors - surplus * ramp(frames, last, last + changing)
    during = mix(before[first], landed, (frames - first) / (last - first))
    phases = np.where(frames <= first, before, np.where(frames < last, during, after))
    return replace(rhythm, phases=np.maximum.accumulate(phases))
