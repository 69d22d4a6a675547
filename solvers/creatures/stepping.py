"""Lays the prints of one foot under a course, and moves the foot from each to the next."""

from dataclasses import dataclass

import numpy as np

from ..arrays import UP, Array, mix, norm, ramp, unit
from ..motion.track import as_points
from ..rotations import blend, on_ground, pitch, rotate, yaw
from ..world.terrain import Terrain
from .course import Course
from .gaits import Rhythm
from .model import BodyPlan, Leg

# In sizes.
_LEAST_STEP = 0.04
_SHIFTS = np.array([0, *(way * step for step in np.arange(0.03, 0.32, 0.03) for way in (1, -1))])
_EVEN = 0.004  # by which the ground under a sole may differ from a plane
_MARGIN = 0.03  # between a sole and an edge
_LEANING = 0.2  # and a riser ahead, where there is room
_LIFT = 0.04, 0.075  # and more for each size of the step's length
_ABOVE = 0.9  # the line's floor: where the ground is looked for from

_STEEPEST = 0.6  # rise over run, under a sole
_ROLL = np.radians(42)  # over the toe, at the end of a long stance
_ROLLING = 0.4  # the share of a stance that this takes
_FLICK = np.radians([25, 55])  # farther, in the swing of a hind and a fore paw
_LATEST = 0.55  # of a swing: a foot that stands on the first frame does not begin one that is farther on


@dataclass(frozen=True, eq=False)
class FootStart:
    """On the first frame."""

    end: Array  # (xyz) of the leg
    velocity: Array  # for each frame
    turn: Array  # of the paw
    sole: Array  # (xyz), as it would lie if it were rolled down flat
    heading: float
    is_planted: bool


@dataclass(frozen=True, eq=False)
class Steps:
    """A row for each print. Times are in frames. The first print is the one that the foot begins on."""

    lands: Array
    lifts: Array
    places: Array
    turns: Array


@dataclass(frozen=True, eq=False)
class FootPath:
    """By frame."""

    ends: Array
    turns: Array
    contacts: Array
    swings: Array  # 0 on the ground, and 1 in the middle of a long step
    floors: Array  # (frame, xyz): its print, or the way between two
    normals: Array
    loads: Array  # a bell over each stance


def _crossings(values: Array) -> tuple[Array, Array]:
    """Returns the whole numbers that a rising signal passes, and the frames on which it does."""
    whole = np.arange(np.floor(values[0]) + 1, values[-1])
    return whole, np.interp(whole, values, np.arange(len(values)))


def _schedule(phases: Array, stances: Array, start: FootStart, rates: Array, rate: float) -> tuple[Array, Array]:
    """Returns the frames on which it lifts and lands, a pair to each swing."""
    numbers, lands = _crossings(phases)
    lifted, lifts = _crossings(phases - stances)
    begins = np.interp(numbers - 1, lifted, lifts, left=0.0)
    swing = (1 - stances[0]) / rates[0] * rate
    is_under_way = len(numbers) > 0 and (not len(lifted) or numbers[0] - 1 < lifted[0])
    if start.is_planted and is_under_way and lands[0] < (1 - _LATEST) * swing:
        return begins[1:], lands[1:]
    if not start.is_planted and not is_under_way:
        return np.r_[0, begins], np.r_[min(max(0.25 * swing, 1), 0.5 * begins[0]), lands]
    return begins, lands


def _snapped(plan: BodyPlan, leg: Leg, places: Array, headings: Array, terrain: Terrain) -> tuple[Array, Array]:
    """Returns them on the ground with their turns, each moved along its heading until it is clear of any edge."""
    turns = yaw(headings)
    back, front = leg.ends + np.array([-1, 1]) * _MARGIN * plan.size
    half = leg.width / 2 + _MARGIN * plan.size
    probes = np.array([(0, 0, 0), (back, 0, 0), (front, 0, 0), (0, half, 0), (0, -half, 0), (leg.toe, 0, 0)])
    spots = places[:, None] + (_SHIFTS * plan.size)[:, None] * turns[:, None, :, 0]
    points = spots[:, :, None] + rotate(turns[:, None, None], probes)
    heights = terrain.heights(points + _ABOVE * plan.size * UP)
    heights = np.maximum(heights, points[..., 2] - 2 * _ABOVE * plan.size)
    rises = heights - heights[..., :1]
    slopes = rises @ np.linalg.pinv(probes[:, :2]).T
    bumps = np.abs(rises - slopes @ probes[:, :2].T).max(axis=-1) + (norm(slopes) > _STEEPEST) * plan.size
    # A foot that is longer than a tread hangs its heel over the edge.
    ledges = np.maximum(rises.max(axis=-1), np.abs(rises[..., -1])) + _EVEN * plan.size
    costs = np.minimum(bumps, ledges) / (_EVEN * plan.size) + np.abs(_SHIFTS)
    for way in (front + _LEANING * plan.size, back - _LEANING * plan.size / 2):  # the leg leans over its foot
        beyond = terrain.heights(spots + way * turns[:, None, :, 0] + _ABOVE * plan.size * UP) - heights[..., 0]
        costs += 0.5 * (beyond > abs(way) * norm(slopes) + _MARGIN * plan.size)
    chosen = np.arange(len(places)), costs.argmin(axis=1)
    slopes = slopes[chosen] * (bumps <= ledges)[chosen][:, None]
    is_found = heights[chosen][:, 0] > places[:, 2] - 1.9 * _ABOVE * plan.size
    places = np.column_stack([spots[chosen][:, :2], np.where(is_found, heights[chosen][:, 0], places[:, 2])])
    normals = unit(rotate(turns, np.column_stack([-slopes, np.ones(len(places))])))
    return places, on_ground(normals, headings)


def lay_steps(
    plan: BodyPlan, at: int, course: Course, floors: Array, rhythm: Rhythm, start: FootStart, terrain: Terrain
) -> Steps:
    """Each print lies where the foot belongs in the middle of its stance. `floors` are the course's, by frame."""
    leg = plan.legs[at]
    lifts, lands = _schedule(rhythm.phases[:, at], rhythm.stances, start, rhythm.rates, course.rate)
    frames = np.arange(len(course))
    middles = (lands + np.r_[lifts[1:], frames[-1]]) / 2
    headings = np.interp(middles, frames, course.headings)
    # A hind foot that overtakes the fore foot lands outside it.
    sweeps = np.interp(middles, frames, np.abs(course.velocities) / rhythm.rates * rhythm.stances)
    passing = ramp(sweeps + 2 * leg.toe, 0.7 * plan.span, plan.span) if len(plan.legs) == 4 else 0 * sweeps
    inward = min(0.45 * leg.width, max(abs(leg.sole[1]) - 0.6 * leg.width, 0))
    aside = leg.side * passing * (-inward if leg.is_fore else 1.05 * leg.width - inward)
    own = leg.stand + 1j * aside
    places = as_points(np.interp(middles, frames, course.places) + np.exp(1j * headings) * own)
    places[:, 2] = np.interp(middles, frames, floors)
    places, turns = _snapped(plan, leg, np.vstack([start.sole, places]), np.r_[start.heading, headings], terrain)
    if start.is_planted:
        places[0, :2] = start.sole[:2]
    kept = [0]
    for row in range(1, len(places)):
        is_due = row == 1 and not start.is_planted
        if is_due or norm(places[row] - places[kept[-1]]) > _LEAST_STEP * plan.size:
            kept.append(row)
    rows = np.array(kept[1:], dtype=int) - 1
    return Steps(np.r_[-np.inf, lands[rows]], np.r_[lifts[rows], np.inf], places[kept], turns[kept])


def _rolled(leg: Leg, places: Array, turns: Array, rolls: Array) -> tuple[Array, Array]:
    """Returns the end of the leg and the turn of the paw, on these prints."""
    toe = np.array([leg.toe, 0, 0])
    return places + rotate(turns, toe + rotate(pitch(rolls), leg.joints[-1] - leg.sole - toe)), turns @ pitch(rolls)


def move_foot(plan: BodyPlan, leg: Leg, steps: Steps, start: FootStart, count: int, height: float) -> FootPath:
    """`height` is a factor on how high it swings."""
    frames = np.arange(count)
    rows = np.searchsorted(steps.lands, frames, side="right") - 1
    following = np.minimum(rows + 1, len(steps.lands) - 1)
    lengths = np.r_[norm(np.diff(steps.places, axis=0)) / plan.size, 0]
    boldness = np.minimum(lengths, 1)
    rolls = _ROLL * boldness * (leg.paw >= 0 and not leg.is_sprawled)
    with np.errstate(invalid="ignore"):
        stances = np.nan_to_num(steps.lifts - np.maximum(steps.lands, -1), posinf=1e9)
        swings = np.r_[steps.lands[1:] - steps.lifts[:-1], 1]
    lifts = np.minimum(steps.lifts, 1e9)
    shares = np.clip((frames - lifts[rows]) / swings[rows], 0, 1)
    rolling = np.minimum(_ROLLING * stances, swings)
    rolled = rolls[rows] * np.clip(1 + (frames - lifts[rows]) / rolling[rows], 0, 1) ** 2
    ends, turns = _rolled(leg, steps.places[rows], steps.turns[rows], rolled)
    goals, flat = _rolled(leg, steps.places[following], steps.turns[following], 0 * shares)
    is_first = (rows == 0) & (not start.is_planted)
    ends[is_first] = start.end
    turns[is_first] = start.turn

    gone = ramp(shares, 0, 1)[:, None]
    arch = np.sin(np.pi * shares**0.85) ** 2 * np.where(is_first, 0.0, 1)
    ends = (
        mix(ends, goals, gone)
        + np.outer(arch * height * (_LIFT[0] + _LIFT[1] * np.minimum(lengths, 2)[rows]), UP) * plan.size
    )
    ends += np.outer(is_first * swings[0] * shares * (1 - shares) ** 2, start.velocity)
    flick = _FLICK[int(leg.is_fore)] * boldness[rows] * arch * (1 - gone[:, 0]) * 1.5 * bool(rolls.any())
    turns = blend(turns, flat, ramp(shares, 0.25, 0.92)[:, None]) @ pitch(flick)
    contacts = (shares == 0) & ~is_first
    stood = np.clip((frames - np.maximum(steps.lands, -1)[rows]) / stances[rows], 0, 1)
    return FootPath(
        ends=ends,
        turns=turns,
        contacts=contacts,
        swings=arch * boldness[rows],
        floors=mix(steps.places[rows], steps.places[following], gone),
        normals=steps.turns[rows][..., 2],
        loads=np.sin(np.pi * stood) * contacts,
    )
