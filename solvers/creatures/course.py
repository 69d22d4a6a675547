"""Where a creature's trunk is over time. Shoulders and hips both keep to the line, so the rear clears a corner."""

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import GRAVITY, Array, norm, ramp, smooth, smooth_travel
from ..motion.track import lengths_along
from ..rotations import wrap
from .model import BodyPlan

# In sizes, beats and g.
_SPACING = 0.05
_ROUNDING = 0.3  # of the span and the size together: the blur of the line
_GATHERING = 0.15, 0.4  # at a walk and at a gallop
_CORNERING = 0.35
_SHUFFLE = 0.8  # a goal that is nearer is stepped to without turning
_UNDER_WAY = np.radians(45)  # of a turn on the spot is left when it sets off
_SIDESTEP = 0.55  # of the track's width: how far a foot goes sideways in a beat
_EASING = 0.5
_TOILING = 1.3  # the share of time that is added for each of slope
_DOUBLING_BACK = np.radians(100)  # it stops before it turns more
BACKING = 0.06  # a Froude number


@dataclass(frozen=True, eq=False)
class Course:
    """By frame. Places are complex."""

    places: Array
    headings: Array
    rate: float

    def __len__(self) -> int:
        return len(self.places)

    @property
    def velocities(self) -> Array:
        return np.gradient(self.places) * self.rate

    @property
    def turning(self) -> Array:
        return np.gradient(self.headings) * self.rate

    @property
    def distances(self) -> Array:
        return lengths_along(self.places)

    def held(self, frames: int) -> "Course":
        """Returns it standing for so many frames more."""
        return Course(np.pad(self.places, (0, frames), "edge"), np.pad(self.headings, (0, frames), "edge"), self.rate)

    def then(self, other: "Course") -> "Course":
        """The other begins where this one ends."""
        headings = other.headings[1:] + self.headings[-1] - other.headings[0]
        return Course(np.r_[self.places, other.places[1:]], np.r_[self.headings, headings], self.rate)

    def at(self, rows: Array) -> "Course":
        frames = np.arange(len(self))
        return Course(np.interp(rows, frames, self.places), np.interp(rows, frames, self.headings), self.rate)


@dataclass(frozen=True)
class Passing:
    """The place on a line at which the next beat takes over."""

    beyond: float  # the length of the line after it
    speed: float  # the most that it has there
    is_exact: bool = False  # and the least


@dataclass(frozen=True)
class Bearing:
    """How the trunk stands, and how it moves."""

    place: complex
    heading: float
    velocity: complex = 0j


def radius_of(plan: BodyPlan) -> float:
    """How far the farthest foot is from the middle."""
    return float(max(norm(leg.sole[:2]) for leg in plan.legs))


def side_speed(plan: BodyPlan) -> float:
    """The fastest that feet go sideways without crossing."""
    track = min(2 * min(abs(leg.sole[1]) for leg in plan.legs), plan.size)
    return _SIDESTEP * max(track, 0.25 * plan.size) / plan.beat


def _turning_time(plan: BodyPlan, angle: float) -> float:
    return (
        1.3 * abs(angle) * max(radius_of(plan), 0.4 * plan.size) / side_speed(plan)
        + plan.beat * min(abs(angle), 1) ** 0.3
    )


def _along(line: Array, spacing: float) -> tuple[Array, Array]:
    """Returns even distances along a line of places, and the places there."""
    gone = lengths_along(line)
    even = np.linspace(0, gone[-1], int(gone[-1] / spacing) + 3)
    return even, np.interp(even, gone, line)


def _gathering(plan: BodyPlan, speed: float) -> float:
    """The acceleration on the way to this speed, and from it."""
    return GRAVITY * float(np.interp(speed / plan.speed_at(1), [0.5, 2], _GATHERING))


def _blur(plan: BodyPlan) -> float:
    return _ROUNDING * (plan.span + plan.size)


def corner_speed(plan: BodyPlan, angle: float) -> float:
    """The fastest that it takes a corner of its line."""
    return float(np.sqrt(_CORNERING * GRAVITY * _blur(plan) * np.sqrt(2 * np.pi) / (abs(angle) + 1e-9)))


def _timed(plan: BodyPlan, gone: Array, limits: Array, first: float, passing: Passing | None, rate: float) -> Array:
    """Returns the distance on each frame, from the speed `first` to a stop, within these limits where it can."""
    gathering = max(_gathering(plan, max(limits.max(), first)), 0.55 * first**2 / gone[-1])
    gains = 2 * gathering * gone
    squares = limits**2
    if passing:
        left = np.maximum(
            gains[-1] - 2 * gathering * (passing.beyond + 2 * _EASING * plan.beat * passing.speed) - gains, 0
        )
        squares = np.clip(squares, (passing.speed**2 - left) * passing.is_exact, passing.speed**2 + left)
    squares = np.maximum(squares, first**2 - gains)
    squares[0], squares[-1] = first**2, 0
    squares = np.minimum.accumulate(squares - gains) + gains
    squares = np.minimum.accumulate((squares + gains)[::-1])[::-1] - gains
    speeds = np.sqrt(np.maximum(squares, 1e-12))
    times = np.r_[0, np.cumsum(2 * np.diff(gone) / (speeds[1:] + speeds[:-1]))]
    blur = _EASING * plan.beat * rate
    lead = 0 if first else round(2.5 * blur)
    frames = np.arange(-lead, times[-1] * rate + 4 * blur + 2)
    steps = np.diff(np.interp(frames / rate, times, gone))
    distances = np.r_[0, np.cumsum(smooth(steps, blur))]
    return distances * gone[-1] / distances[-1]


def _followed(
    plan: BodyPlan, line: Array, start: Bearing, speed: float, passing: Passing | None, rate: float
) -> tuple[Array, Array]:
    """Returns the places and the headings of a body that begins in line with it."""
    spacing = _SPACING * plan.size
    gone, places = _along(line, spacing)
    rounded = smooth_travel(np.column_stack([places.real, places.imag]), _blur(plan) / spacing)
    gone, places = _along(np.r_[line[0], (rounded @ (1, 1j))[1:-1], line[-1]], spacing)
    half = max(plan.span, 0.3 * plan.size) / 2
    ways = np.exp(1j * np.angle(np.diff(places)[[0, -1]]))
    longer = np.r_[-half, gone, gone[-1] + half], np.r_[places[0] - half * ways[0], places, places[-1] + half * ways[1]]
    hips, shoulders = (np.interp(gone + way * half, *longer) for way in (-1, 1))
    headings = np.unwrap(np.angle(shoulders - hips))
    middles = (hips + shoulders) / 2
    middles += (line[0] - middles[0]) * ramp(gone, gone[-1], 0) + (line[-1] - middles[-1]) * ramp(gone, 0, gone[-1])
    bends = np.abs(np.gradient(headings, gone)) + 1e-9
    limits = np.minimum(speed, np.sqrt(_CORNERING * GRAVITY / bends))
    limits = np.minimum(limits, 1.2 * side_speed(plan) / (bends * max(half, radius_of(plan))))
    distances = _timed(plan, gone, limits, max((start.velocity / ways[0]).real, 0), passing, rate)
    return np.interp(distances, gone, middles), np.interp(distances, gone, headings)


def _with_turns(plan: BodyPlan, course: Course, start: Bearing, facing: float | None) -> Course:
    """Returns it turning from the start's heading as it sets off, and to `facing` as it arrives."""
    rate = course.rate
    first = float(wrap(start.heading - course.headings[0]))
    last = 0.0 if facing is None else float(wrap(facing - course.headings[-1]))
    turns = [max(_turning_time(plan, each) * rate, 1) for each in (first, last)]
    waits = [
        round(frames * max(1 - _UNDER_WAY / (abs(angle) + 1e-9), 0))
        for frames, angle in zip(turns, (first, last), strict=True)
    ]
    waits[1] = max(waits[1], int(max(turns)) + 1 - len(course) - waits[0])
    places, headings = (np.pad(each, (waits[0], waits[1]), "edge") for each in (course.places, course.headings))
    frames = np.arange(len(places))
    headings += first * ramp(frames, turns[0], 0) + last * ramp(frames, frames[-1] - turns[1], frames[-1])
    # What it came with, and the line does not have, dies away.
    coasting = min(2 * plan.beat * rate, frames[-1])
    surplus = start.velocity / rate - (places[1] - places[0])
    places = places + surplus * frames * np.maximum(1 - frames / coasting, 0) ** 2
    return Course(places, headings + start.heading - headings[0], rate)


def _run_on(plan: BodyPlan, line: Array, start: Bearing) -> Array | None:
    """Returns it begun the way that the body is going, with room to slow and turn in, or None if it must stop."""
    speed = abs(start.velocity)
    gone = lengths_along(line)
    ahead = np.interp(plan.span + plan.size, gone, line) - line[0]
    angle = abs(np.angle(ahead / start.velocity))
    stopping = speed**2 / (2 * _gathering(plan, speed))
    if angle > _DOUBLING_BACK or gone[-1] < 0.6 * stopping:
        return None
    slowing = stopping * max(1 - (corner_speed(plan, angle) / speed) ** 2, 0)
    lead = slowing + 2 * _blur(plan) * ramp(speed / plan.speed_at(1), 0.5, 0.8) * ramp(angle, 0.02, 0.1)
    lead = min(float(lead), 0.5 * gone[-1])
    turn = line[0] + lead * start.velocity / speed
    return np.r_[line[0], turn, line[1:][gone[1:] > 1.99 * lead]] if lead > _SPACING * plan.size else line


def backing_course(plan: BodyPlan, line: Array, start: Bearing, rate: float) -> Course:
    """Returns the way along these places without turning round."""
    if len(line) == 2:
        return _shuffle(plan, line, start, side_speed(plan), rate)
    turned = replace(start, heading=start.heading + np.pi)
    course = plan_course(plan, line, turned, plan.speed_at(BACKING), None, rate)
    return replace(course, headings=course.headings - np.pi)


def plan_course(
    plan: BodyPlan,
    line: Array,
    start: Bearing,
    speed: float,
    facing: float | None,
    rate: float,
    passing: Passing | None = None,
) -> Course:
    """Returns the way along these places, from the start to a stop."""
    if abs(start.velocity) > plan.speed_at(0.05):
        if (led := _run_on(plan, line, start)) is None:
            stop = braking(plan, start, rate)
            line, stopped = np.r_[stop.places[-1], line[1:]], Bearing(stop.places[-1], start.heading)
            return stop.then(plan_course(plan, line, stopped, speed, facing, rate, passing))
        line = led
    elif np.abs(np.diff(line)).sum() <= _SHUFFLE * max(plan.size, plan.span):
        return _with_turns(plan, _shuffle(plan, line, start, speed, rate), start, facing)
    return _with_turns(plan, Course(*_followed(plan, line, start, speed, passing, rate), rate), start, facing)


def _shuffle(plan: BodyPlan, line: Array, start: Bearing, speed: float, rate: float) -> Course:
    length = np.abs(np.diff(line)).sum()
    frames = np.arange(round((1.5 * length / min(speed, side_speed(plan)) + 2 * plan.beat) * rate) + 2)
    places = line[0] + (line[-1] - line[0]) * ramp(frames, 0, frames[-1])
    return Course(places, np.full(len(frames), start.heading), rate)


def slopes_under(plan: BodyPlan, course: Course, floors: Array) -> Array:
    """Returns by frame the rise over the run from its hind feet to its fore feet. `floors` are by frame."""
    half = max(plan.span, plan.size) / 2
    gone = course.distances
    return (np.interp(gone + half, gone, floors) - np.interp(gone - half, gone, floors)) / (2 * half)


def steepness(plan: BodyPlan, course: Course, floors: Array) -> Array:
    """Returns by frame the steepest slope that any foot is on, or is about to step on."""
    slopes, gone = np.abs(slopes_under(plan, course, floors)), course.distances
    near = np.linspace(-0.5, 1, 4) * max(plan.span, plan.size)
    return smooth(np.max([np.interp(gone + each, gone, slopes) for each in near], axis=0), plan.beat * course.rate)


def slowed_on_slopes(plan: BodyPlan, course: Course, floors: Array) -> Course:
    if not np.ptp(floors):
        return course
    beat = plan.beat * course.rate
    frames = np.arange(len(course))
    slopes = steepness(plan, course, floors) * ramp(frames, 0, 2 * beat)
    times = np.r_[0, np.cumsum(1 + _TOILING * np.minimum(slopes[1:], 1))]
    return course.at(np.interp(np.arange(np.ceil(times[-1]) + 1), times, frames))


def turning_course(plan: BodyPlan, start: Bearing, angle: float, rate: float) -> Course:
    """Returns a turn on the spot, which may be of more than a half."""
    frames = np.arange(round(_turning_time(plan, angle) * rate) + 3)
    return Course(np.full(len(frames), start.place), start.heading + angle * ramp(frames, 0, frames[-1]), rate)


def braking(plan: BodyPlan, start: Bearing, rate: float) -> Course:
    """Returns the way straight on to a stop."""
    speed = abs(start.velocity)
    frames = max(round(1.2 * speed / _gathering(plan, speed) * rate), 2)
    places = start.place + np.r_[0, np.cumsum(start.velocity * ramp(np.arange(frames), frames, 0))] / rate
    return Course(places, np.full(frames + 1, start.heading), rate)
