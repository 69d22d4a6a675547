"""A creature's steps as prints that the animator edits, and all that follows from those again.

In its `Prints`, a side is the number of a leg.
"""

from dataclasses import replace

import numpy as np

from ..arrays import UP, Array, norm, ramp, smooth, spans
from ..footprints.prints import Gait, Prints
from ..footprints.snapping import ground_under
from ..motion.model import Motion
from ..motion.track import as_places
from ..rotations import heading_of, rotate, yaw
from ..world.terrain import Terrain
from .course import Course
from .footholds import set_down
from .gaits import Rhythm
from .leaping import LEAST_LEAP
from .model import BodyPlan, Leg
from .solving import Footing
from .starting import print_under
from .stepping import FootStart, Steps

# In sizes and beats.
SETTLE = 1.2  # after the last landing
_PASSING = 1.1  # the longest from a landing until the body is over the foot
_FARTHEST = 0.52  # in its own heights: the top of a leg from its print, as that is reached or left
_STRAINED = 0.42, 0.6  # likewise: at the ends of a leap, in which it rears too, and otherwise
_ROUNDS = 4
_BLUR = 0.3
_SHUFFLE = 0.9  # a step onto a first print
_SAME_PRINT = 0.06
_OWN_HEADING = 0.15  # how much the turn of a print counts, against where it lies
_STANDING = 0.64, 0.33  # the share of stance and the strides in a beat, where there are no strides to tell


def as_prints(plan: BodyPlan, steps: list[Steps], rate: float) -> Prints:
    lands = np.maximum(np.concatenate([each.lands for each in steps]), 0) / rate
    lifts = np.concatenate([each.lifts for each in steps]) / rate
    turns = np.concatenate([each.turns for each in steps])
    prints = Prints(
        positions=np.vstack([each.places for each in steps]),
        headings=heading_of(turns),
        normals=turns[..., 2],
        sides=np.repeat(np.arange(len(steps)), [len(each.lands) for each in steps]),
        land=lands,
        lift=np.minimum(lifts, lands.max() + SETTLE * plan.beat),
        gaits=np.zeros(len(lands), dtype=int),
    ).take(np.argsort(lands, kind="stable"))
    is_brief = (prints.previous >= 0) & (prints.lift - prints.land < prints.land - prints.lift[prints.previous])
    is_leap = prints.flight_before >= LEAST_LEAP * plan.beat
    return replace(prints, gaits=np.where(is_leap, Gait.JUMP, np.where(is_brief, Gait.RUN, Gait.WALK)))


def as_steps(plan: BodyPlan, prints: Prints, rate: float) -> list[Steps]:
    return [
        Steps(
            prints.held_from[rows] * rate, prints.held_until[rows] * rate, prints.positions[rows], prints.frames[rows]
        )
        for rows in map(prints.of_side, range(len(plan.legs)))
    ]


def snap(prints: Prints, plan: BodyPlan, terrain: Terrain) -> tuple[Prints, Array]:
    """Returns the prints on the ground, and which of them found no foothold and stayed as they were."""
    positions = prints.positions.copy()
    normals = prints.normals.copy()
    is_lost = np.zeros(len(prints), dtype=bool)
    levels = ground_under(positions, terrain, plan.size)
    positions[:, 2] = np.where(np.isfinite(levels), levels, positions[:, 2])
    for at, leg in enumerate(plan.legs):
        if len(rows := prints.of_side(at)):
            positions[rows], turns, is_lost[rows] = set_down(plan, leg, positions[rows], prints.headings[rows], terrain)
            normals[rows] = turns[..., 2]
    return replace(prints, positions=positions, normals=normals), is_lost


def _over(plan: BodyPlan, leg: Leg, steps: Steps, frames: Array, rate: float) -> tuple[Array, Array, Array]:
    """Returns by frame the place that is under this leg's top, the way that it points as a place, and its height."""
    swings = np.minimum(steps.lands[1:] - steps.lifts[:-1], _PASSING * plan.beat * rate)
    middles = np.r_[0, (steps.lands[1:-1] + steps.lifts[1:-1]) / 2]
    arrives = np.r_[-1, np.minimum(steps.lands[1:] + swings, np.r_[middles[1:], np.inf][: len(swings)])]
    departs = np.r_[np.maximum(steps.lifts[:-1] - swings, middles[: len(swings)]), max(frames[-1], arrives[-1]) + 1]
    times = np.maximum.accumulate(np.column_stack([arrives, departs]).ravel())
    places = as_places(steps.places)
    ways = np.interp(frames, times, np.exp(1j * heading_of(steps.turns)).repeat(2))
    heights = np.interp(frames, times, steps.places[:, 2].repeat(2))
    # However long a step is, the body is within reach of the foot for as long as that is down.
    edges = np.r_[steps.lands[1:], steps.lifts[:-1]]
    own = np.r_[places[1:], places[:-1]]
    offsets = np.interp(edges, times, places.repeat(2)) - own
    offsets *= np.minimum(_FARTHEST * plan.stride_leg(leg) / np.maximum(np.abs(offsets), 1e-9), 1)
    order = np.argsort(np.r_[times, edges], kind="stable")
    return np.interp(frames, np.r_[times, edges][order], np.r_[places.repeat(2), own + offsets][order]), ways, heights


def course_over(plan: BodyPlan, prints: Prints, rate: float) -> tuple[Course, Array]:
    """Returns the course that fits all feet best, and by frame the height of the ground."""
    frames = np.arange(round((prints.land.max() + 2 * SETTLE * plan.beat) * rate) + 2)
    steps = as_steps(plan, prints, rate)
    found = [_over(plan, leg, own, frames, rate) for leg, own in zip(plan.legs, steps, strict=True)]
    places, ways, heights = (np.array(each) for each in zip(*found, strict=True))
    stands = np.array([leg.stand for leg in plan.legs])
    pointing = (stands - stands.mean()).conj() @ places + _OWN_HEADING * plan.size**2 * ways.sum(axis=0)
    blur = _BLUR * plan.beat * rate
    headings = smooth(np.unwrap(np.angle(pointing)), 1.5 * blur)
    middles = places.mean(axis=0) - np.exp(1j * headings) * stands.mean()
    course = Course(smooth(middles.real, blur) + 1j * smooth(middles.imag, blur), headings, rate)
    return _within_reach(plan, prints, course), heights.mean(axis=0)


def stretches(plan: BodyPlan, prints: Prints, course: Course) -> tuple[Array, Array]:
    """Returns the (landing and lift, print) frames, and then the way from the print to its leg, in heights of that."""
    stands = np.array([leg.stand for leg in plan.legs])[prints.sides]
    heights = np.array([plan.stride_leg(leg) for leg in plan.legs])[prints.sides]
    times = np.array([prints.held_from, prints.held_until])
    frames = np.clip(np.rint(times * course.rate), 0, len(course) - 1).astype(int)
    under = course.places[frames] + np.exp(1j * course.headings[frames]) * stands
    return frames, (under - as_places(prints.positions)) / heights


def _within_reach(plan: BodyPlan, prints: Prints, course: Course) -> Course:
    """Draws it toward the feet that it is too far from, as it lands from a jump or takes off."""
    blur = 1.5 * _BLUR * plan.beat * course.rate
    landings = np.flatnonzero(prints.flight_before > LEAST_LEAP * plan.beat)
    ends = np.sort(np.r_[prints.land[landings], (prints.land - prints.flight_before)[landings], np.inf])
    times = np.array([prints.land, prints.lift])
    is_leaping = ends[np.searchsorted(ends, times - 0.01)] < times + 0.01
    limits = np.where(is_leaping, *_STRAINED)
    for _ in range(_ROUNDS):
        frames, ways = stretches(plan, prints, course)
        excess = (
            ways * np.maximum(1 - limits / np.maximum(np.abs(ways), 1e-9), 0) * min(map(plan.stride_leg, plan.legs))
        )
        if not excess.any():
            break
        pulls = np.zeros(len(course), dtype=complex)
        np.add.at(pulls, frames, excess)
        course = replace(
            course, places=course.places - blur * (smooth(pulls.real, blur) + 1j * smooth(pulls.imag, blur))
        )
    return course


def _rhythm_of(plan: BodyPlan, prints: Prints, count: int, rate: float) -> Rhythm:
    rows = np.flatnonzero((prints.previous >= 0) & (prints.following >= 0))
    periods = prints.land[prints.following[rows]] - prints.land[rows]
    stances = (prints.lift - prints.land)[rows] / periods
    after_twin = (prints.land - prints.land[prints.other])[rows] / periods
    bounding = ramp(np.abs(after_twin - 0.5), 0.08, 0.18) * ramp(stances, 0.55, 0.45) * (len(plan.legs) == 4)
    times = np.r_[0, prints.land[rows] + stances * periods / 2, count / rate + 1]
    order = np.argsort(times, kind="stable")

    def by_frame(values: Array, standing: float) -> Array:
        known = np.r_[standing, values, standing][order]
        return smooth(np.interp(np.arange(count) / rate, times[order], known), 0.6 * plan.beat * rate)

    shares = by_frame(stances, _STANDING[0])
    rates = np.maximum(by_frame(1 / periods, _STANDING[1] / plan.beat), _STANDING[1] / plan.beat)
    gaits = np.where(shares > 0.52, "WALK", "RUN").tolist()
    return Rhythm(np.zeros((count, 0)), shares, rates, by_frame(bounding, 0), gaits)


def footing_on(plan: BodyPlan, prints: Prints, rate: float, starts: list[FootStart] | None = None) -> Footing:
    """With `starts`, the feet begin where they stand, which must be about on their first prints."""
    course, floors = course_over(plan, prints, rate)
    steps = as_steps(plan, prints, rate)
    for own, start in zip(steps, starts or (), strict=False):
        own.places[0, :2] = start.sole[:2]
    standing = [
        FootStart(
            end=own.places[0] + rotate(own.turns[0], leg.joints[-1] - leg.sole),
            velocity=0 * UP,
            turn=own.turns[0],
            sole=own.places[0],
            heading=float(heading_of(own.turns[0])),
            is_planted=True,
        )
        for leg, own in zip(plan.legs, steps, strict=True)
    ]
    return Footing(course, floors, _rhythm_of(plan, prints, len(course), rate), standing, steps)


def steps_under(plan: BodyPlan, motion: Motion) -> list[Steps]:
    """Returns a step for each of its contacts, or for a foot that has none, one where it is at first."""
    heads = motion.heads()
    found = []
    for leg, contacts in zip(plan.legs, motion.contacts.T, strict=True):
        soles, headings = print_under(leg, motion, heads)
        runs = spans(contacts) if contacts.any() else np.array([[0, 1]])
        rows = np.array([start + int(0.4 * (stop - start)) for start, stop in runs])
        is_new = np.r_[True, norm(np.diff(soles[rows], axis=0)) > 0.02 * plan.size]
        lands = np.r_[-np.inf, runs[is_new, 0][1:] - 0.5]
        lifts = np.r_[runs[np.flatnonzero(is_new)[1:] - 1, 1] - 0.5, np.inf]
        level = Prints.untimed(soles[rows[is_new]], headings[rows[is_new]], rows[is_new], rows[is_new])
        found.append(Steps(lands, lifts, level.positions, level.frames))
    return found


def onto_first(plan: BodyPlan, prints: Prints, starts: list[FootStart], rate: float) -> tuple[Prints, int]:
    """Returns the prints after a step for each foot that does not stand on its first, and the frames of those."""
    steps = as_steps(plan, prints, rate)
    swing = int(np.ceil(_SHUFFLE * plan.beat * rate))
    off = [at for at, own in enumerate(steps) if norm(starts[at].sole - own.places[0]) > _SAME_PRINT * plan.size]
    delay = (swing + 1) * len(off)
    if not off:
        return prints, 0
    steps = [replace(own, lands=own.lands + delay, lifts=own.lifts + delay) for own in steps]
    for turn, at in enumerate(off):
        own = steps[at]
        lift = 1 + turn * (swing + 1)
        steps[at] = Steps(
            np.r_[-np.inf, lift + swing, own.lands[1:]],
            np.r_[lift, own.lifts],
            np.vstack([starts[at].sole, own.places]),
            np.concatenate([yaw(starts[at].heading)[None], own.turns]),
        )
    return as_prints(plan, steps, rate), delay
