"""Lays the prints of one foot under a course, and moves the foot from each to the next."""

from dataclasses import dataclass
from itertools import permutations

import numpy as np

from ..arrays import UP, Array, dot, mix, norm, ramp, smooth
from ..motion.track import as_places, as_points
from ..rotations import blend, heading_of, pitch, rotate
from ..world.terrain import Terrain
from .course import Course, slopes_under
from .footholds import set_down
from .gaits import Rhythm
from .model import BodyPlan, Leg

# In sizes.
_LEAST_STEP = 0.04
_UPHILL = 0.25  # for each radian of a descent
_SWERVE = 1.0  # how far a foot in the air can change its aim in a beat
_LIFT = 0.04, 0.075  # and more for each size of the step's length

_ROOM = 1.0  # in widths of a foot, between the middles of two
_PASSING = 1.2  # and as one swings past another
_ABREAST = 0.45, 0.15  # how far ahead of it that begins, and is whole
_LOOSE = 5.0  # how soon in its swing a foot can give way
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


def _in_time(plan: BodyPlan, start: FootStart, place: Array, frames: float, course: Course) -> Array:
    """Returns the nearest to this place that a foot in the air gets to in so many frames."""
    bound = start.sole + start.velocity * frames / 2
    haste = 1 + abs(course.velocities[0]) / plan.speed_at(1)
    most = _SWERVE * haste * plan.size * (frames / course.rate / plan.beat) ** 2
    return mix(bound, place, min(most / (norm((place - bound)[:2]) + 1e-9), 1))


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
    # A trunk that is tipped is shorter, seen from above, and its legs lean away from the stairs.
    tips = np.arctan(np.interp(middles, frames, slopes_under(plan, course, floors)))
    own = leg.stand + 1j * aside - leg.stand.real * (1 - np.cos(tips)) + _UPHILL * plan.size * np.minimum(tips, 0)
    places = as_points(np.interp(middles, frames, course.places) + np.exp(1j * headings) * own)
    places[:, 2] = np.interp(middles, frames, floors)
    if len(places) and not start.is_planted:
        places[0, :2] = _in_time(plan, start, places[0], lands[0], course)[:2]
    places, turns, _ = set_down(plan, leg, np.vstack([start.sole, places]), np.r_[start.heading, headings], terrain)
    if start.is_planted:
        places[0, :2] = start.sole[:2]
    kept = [0]
    for row in range(1, len(places)):
        is_due = row == 1 and not start.is_planted
        if is_due or norm(places[row] - places[kept[-1]]) > _LEAST_STEP * plan.size:
            kept.append(row)
    rows = np.array(kept[1:], dtype=int) - 1
    return Steps(np.r_[-np.inf, lands[rows]], np.r_[lifts[rows], np.inf], places[kept], turns[kept])


def make_room(plan: BodyPlan, steps: list[Steps], terrain: Terrain) -> None:
    """Moves each print that would land on another foot toward its own side of that, in place."""
    for at, other in permutations(range(len(steps)), 2):
        leg, own, theirs = plan.legs[at], steps[at], steps[other]
        rows = np.searchsorted(theirs.lands, own.lands, side="right") - 1
        gaps = as_places(own.places - theirs.places[rows])
        least = _ROOM * (leg.width + plan.legs[other].width) / 2
        is_on = (np.abs(gaps) < least) & (theirs.lifts[rows] > own.lands) & np.isfinite(own.lands)
        if is_on.any():
            headings = heading_of(own.turns[is_on])
            ways = np.exp(1j * (headings + np.angle(leg.stand - plan.legs[other].stand)))
            gaps = gaps[is_on] / ways
            places = own.places[is_on] + as_points(ways * (np.sqrt(least**2 - gaps.imag**2) - gaps.real))
            own.places[is_on], own.turns[is_on], _ = set_down(plan, leg, places, headings, terrain)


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
    ahead = np.r_[dot(np.diff(steps.places, axis=0), steps.turns[:-1, :, 0]) / plan.size, 0]
    rolls = _ROLL * np.clip(ahead, 0, 1) * leg.rolls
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
    is_low = ramp((start.sole[2] - steps.places[following[0], 2]) / plan.size, _LIFT[0], 0)
    arch = np.sin(np.pi * shares**0.85) ** 2 * np.where(is_first, is_low * ramp(lengths[0], 0.02, 0.2), 1)
    ends = (
        mix(ends, goals, gone)
        + np.outer(arch * height * (_LIFT[0] + _LIFT[1] * np.minimum(lengths, 2)[rows]), UP) * plan.size
    )
    ends += np.outer(is_first * swings[0] * shares * (1 - shares) ** 2, start.velocity)
    flick = _FLICK[int(leg.is_fore)] * boldness[rows] * arch * (1 - gone[:, 0]) * 1.5 * leg.rolls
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


def keep_apart(plan: BodyPlan, feet: list[FootPath], course: Course) -> None:
    """Swings each foot round the one that it passes, in place: wide of its twin, and a hind foot outside a fore."""
    pairs = [(at, at + 1, 1) for at in range(0, len(feet), 2)]
    if len(feet) == 4:
        pairs += [(0, 2, 1), (1, 3, -1)]
    lefts = 1j * np.exp(1j * course.headings)
    for outer, inner, side in pairs * (not plan.legs[0].is_sprawled):
        gaps = as_places(feet[outer].ends - feet[inner].ends) / (side * lefts)
        room = _PASSING * (plan.legs[outer].width + plan.legs[inner].width) / 2
        if outer // 2 == inner // 2:
            room = min(room, 0.9 * abs(plan.legs[outer].joints[-1, 1] - plan.legs[inner].joints[-1, 1]))
        near = ramp(np.abs(gaps.imag) / plan.size, *_ABREAST)
        short = np.maximum(room - gaps.real, 0) * near
        frees = [np.minimum(_LOOSE * feet[at].swings, 1) for at in (outer, inner)]
        for at, way, free in zip((outer, inner), (side, -side), frees, strict=True):
            shift = smooth(short, 0.1 * plan.beat * course.rate) * free / np.maximum(frees[0] + frees[1], 1)
            feet[at].ends[:] += as_points(way * shift * lefts)
