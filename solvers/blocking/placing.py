"""Lays a print for each landing: where a pose has that foot, or else under the body's course."""

from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np

from ..arrays import UP, Array, mix, ramp
from ..character.model import Character
from ..footprints.layout import TOE_OUT
from ..footprints.pace import standing_width
from ..footprints.prints import Gait, Prints
from ..footprints.snapping import snap
from ..motion.track import as_places, as_points
from ..rotations import wrap
from .courses import Course
from .model import LOW, Moment, Underfoot
from .reading import RUNNING, passed_after
from .steps import Event

_CARRIED = 0.7  # of how a posed print lies off the course: the share that its neighbours take on
_OPEN = np.radians(75)
_CLOSING = np.radians(15)  # the most that the toes point in toward each other
_TURNING_ROUND = 0.3, 0.9  # radians in a stance
_AROUND = 0.3  # seconds on a body of reference size, over which the course's speed is taken
_SHIN_ROOM = -0.4, 0.28  # in legs, behind the middle of a print and ahead of it
_BY_A_SEAT = 3.0  # seconds
_SEAT_ROOM = 0.6, 0.1  # in legs: round the feet of a seated pose, and before its heels
_SLIDES = np.linspace(-0.35, 0.35, 15)
_GRIP = 0.3  # how much a print keeps to the course, against a foot that is posed on its way there


@dataclass(eq=False)
class Stance:
    side: int
    land: float
    lift: float = np.inf
    posed: Moment | None = None  # in which the foot is on it
    place: complex = 0j
    toe: float = 0.0
    swung: list[Moment] = field(default_factory=list)  # in which the foot is on its way to it


def stances_of(moments: list[Moment], events: list[list[Event]]) -> list[list[Stance]]:
    """Returns each foot's, in order. `events` are those after each moment but the last."""
    feet = [[Stance(side, moments[0].time, posed=moments[0])] for side in range(2)]
    swung: list[list[Moment]] = [[], []]
    for moment, own in zip(moments[1:], events, strict=True):
        for event in own:
            if event.lands:
                feet[event.side].append(Stance(event.side, event.time, swung=swung[event.side]))
                swung[event.side] = []
            else:
                feet[event.side][-1].lift = event.time
        for side, stances in enumerate(feet):
            if moment.down[side]:
                stances[-1].posed = moment if stances[-1].posed is None or moment.stands else stances[-1].posed
            elif moment.is_posed:
                swung[side].append(moment)
    for stances in feet:
        stances[-1].lift = moments[-1].time
    return feet


def _headings(feet: list[list[Stance]], course: Course) -> dict[Stance, float]:
    """Returns the body's over each print, but that no free one is turned from the other foot's more than hips allow."""
    stances = sorted((each for own in feet for each in own), key=lambda each: each.land)
    headings = np.interp([(each.land + each.lift) / 2 for each in stances], course.times, course.headings).tolist()
    for row in reversed(range(len(stances) - 1)):
        if not stances[row].posed:
            headings[row] = min(max(headings[row], headings[row + 1] - _OPEN), headings[row + 1] + _OPEN)
    return dict(zip(stances, headings, strict=True))


def place(feet: list[list[Stance]], course: Course, character: Character) -> None:
    """Gives each its place and its heading, without regard to the feet that are posed in the air."""
    around = _AROUND * character.tempo
    facing = _headings(feet, course)
    for side, stances in enumerate(feet):
        outward = 1 - 2 * side
        times = np.array([(each.land + each.lift) / 2 for each in stances])
        spread = times + np.array([[-around], [0], [around]])
        before, places, after = np.interp(spread, course.times, course.places)
        turning, _, turned = np.interp(spread, course.times, course.headings)
        headings = np.array([facing[each] for each in stances])
        forward = np.exp(1j * headings)
        steps = (after - before) / forward * 0.9
        speeds = np.abs(steps) / (2 * around * character.tempo)
        # Feet that go sideways or round must open so far that they can close again.
        width = standing_width(character) * np.interp(speeds, [0.3, 1.2, 3], [1.0, 0.85, 0.6])
        is_turning = ramp(np.abs(turned - turning), *_TURNING_ROUND)  # its feet then pass each other instead
        opened = np.abs(steps.imag) * (1 - 0.8 * is_turning)
        width += opened * ramp(np.abs(steps.real), 0.6 * character.leg, 0.2 * character.leg)
        places = places + 0.5j * outward * width * forward
        toes = headings + outward * np.maximum(0.45 * np.abs(turned - turning) - _CLOSING, TOE_OUT)

        posed = [(at, each.posed) for at, each in enumerate(stances) if each.posed]
        rows = [at for at, _ in posed]
        off = (np.array([as_places(moment.feet[side]) for _, moment in posed]) - places[rows]) / forward[rows]
        twists = wrap(np.array([moment.toes[side] for _, moment in posed]) - toes[rows])
        is_passing = np.array([not moment.stands for _, moment in posed])
        shares = np.full(len(stances), _CARRIED)
        moves, turns = (shares * np.interp(times, times[rows], each * is_passing) for each in (off, twists))
        moves[rows], turns[rows] = off, twists
        for each, where, toe in zip(stances, places + moves * forward, toes + turns, strict=True):
            each.place, each.toe = complex(where), float(toe)


def _swings(feet: list[list[Stance]]) -> list[tuple[Stance, Stance, Moment]]:
    """Those that one pose is in the midst of."""
    return [
        (before, after, moment)
        for stances in feet
        for before, after in pairwise(stances)
        for moment in after.swung
        if len(after.swung) == 1
    ]


def _walks(moment: Moment, character: Character) -> bool:
    return bool(moment.down.any()) and abs(moment.velocity) < RUNNING * character.tempo


def passed_in_poses(feet: list[list[Stance]], character: Character) -> dict[float, tuple[float, float]]:
    """Returns by its time the share of its way that a pose's swinging foot has come, and the trust in that."""
    found = {}
    for before, after, moment in _swings(feet):
        way = after.place - before.place
        if abs(way) > 0.1 * character.leg and _walks(moment, character):
            foot = as_places(moment.feet[after.side])
            passed = ((foot - before.place) / way).real
            if (after if passed > 0.5 else before).posed:  # however it is off that print, it has to get there
                passed = abs(foot - before.place) / (abs(foot - before.place) + abs(foot - after.place))
            trust = max(0.5, bool(before.posed) * (1 - passed), bool(after.posed) * passed)
            found[moment.time] = float(np.clip(passed, 0, 1)), float(min(trust, 1))
    return found


def meet_swings(feet: list[list[Stance]], character: Character) -> None:
    """Moves the free prints so that each swing passes where a pose has it."""
    for before, after, moment in _swings(feet):
        swung = (moment.time - before.lift) / (after.land - before.lift)
        passed, turned = passed_after(swung), float(ramp(swung, 0.05, 0.85))
        miss = as_places(moment.feet[after.side]) - mix(before.place, after.place, passed)
        twist = wrap(moment.toes[after.side] - mix(before.toe, after.toe, turned))
        is_kick = abs(miss) > 0.45 * character.leg or (0.25 < swung < 0.7 and not _walks(moment, character))
        if is_kick:
            continue
        shares = np.array([1 - passed, passed]) * [not before.posed, not after.posed]
        for stance, share in zip((before, after), shares / (shares @ shares + _GRIP), strict=True):
            stance.place += complex(share * miss)
            stance.toe += float(0.5 * share * twist)


def keep_off_seats(feet: list[list[Stance]], moments: list[Moment], character: Character) -> None:
    """Moves a free print forward if it reaches back past the heels of a seated pose, where the seat is."""
    leg, half = character.leg, character.soles[0].length / 2
    for seat in (each for each in moments if each.is_low and not (each.is_crouched or each.is_borne)):
        forward = np.exp(1j * seat.heading)
        heels = ((as_places(seat.feet) - seat.place) / forward).real.min() - half
        for stance in (each for own in feet for each in own if not each.posed):
            apart = (stance.place - seat.place) / forward
            if abs(stance.land - seat.time) < _BY_A_SEAT * character.tempo and abs(apart) < _SEAT_ROOM[0] * leg:
                short = heels + _SEAT_ROOM[1] * leg + half * abs(np.cos(stance.toe - seat.heading)) - apart.real
                stance.place += complex(forward * max(short, 0) * ramp(abs(apart.imag) / leg, 0.55, 0.4))


def keep_apart(feet: list[list[Stance]], character: Character) -> None:
    """Moves a free print aside of the other foot's that are down at the same time."""
    sole = character.soles[0]
    for side, stances in enumerate(feet):
        others = feet[1 - side]
        lands = [each.land for each in others]
        for stance in (each for each in stances if not each.posed):
            first, stop = np.searchsorted(lands, [stance.land, stance.lift])
            for other in others[max(first - 1, 0) : stop]:
                forward = np.exp(1j * (other.toe + wrap(np.array(stance.toe - other.toe)) / 2))
                apart = (stance.place - other.place) / forward
                splayed = 0.5 * sole.length * abs(np.sin((stance.toe - other.toe) / 2))
                room = (1.1 * sole.width + splayed) - 2 * sole.length * ramp(abs(apart.real) / sole.length, 0.9, 2.5)
                short = max(room - (1 - 2 * side) * apart.imag, 0.0)
                stance.place += complex(1j * forward * (1 - 2 * side) * short)


def prints_of(feet: list[list[Stance]], moments: list[Moment], character: Character, terrain: Underfoot) -> Prints:
    """Those that no pose has are set down on the ground."""
    stances = sorted((each for own in feet for each in own), key=lambda each: each.land)
    lands, lifts = np.array([(each.land, each.lift) for each in stances]).T
    positions = as_points(np.array([each.place for each in stances]))
    positions[:, 2] = np.interp(lands, [each.time for each in moments], [each.level for each in moments])
    for row, each in enumerate(stances):
        positions[row, 2] = each.posed.feet[each.side, 2] if each.posed else positions[row, 2]
    sides = np.array([each.side for each in stances])
    prints = Prints.untimed(positions, np.array([each.toe for each in stances]), sides, np.full(len(sides), Gait.WALK))
    prints = replace(prints, land=lands, lift=np.maximum(lifts, lands + 1e-4))
    is_posed = np.array([bool(each.posed) for each in stances])
    return on_the_ground(_with_shin_room(prints, is_posed, character.leg, terrain), is_posed, character, terrain)


def _with_shin_room(prints: Prints, is_posed: Array, leg: float, terrain: Underfoot) -> Prints:
    """Slides each free print that is beside a low obstacle, or on a narrow one, to where the shin clears it."""
    shifts = _SLIDES[np.abs(_SLIDES).argsort(kind="stable")]
    ways = prints.frames[:, None, :, 0] * leg
    along = np.linspace(_SLIDES[0] + _SHIN_ROOM[0], _SLIDES[-1] + _SHIN_ROOM[1], 40)
    tops = terrain.obstacles.heights(prints.positions[:, None] + along[:, None] * ways + LOW * leg * UP)
    is_in_the_way = tops > prints.positions[:, 2:] + 0.1 * leg
    is_near = (shifts[:, None] + _SHIN_ROOM[0] <= along) & (along <= shifts[:, None] + _SHIN_ROOM[1])
    is_clear = ~(is_in_the_way[:, None] & is_near).any(axis=2)
    moves = shifts[is_clear.argmax(axis=1)] * ~is_posed
    return replace(prints, positions=prints.positions + moves[:, None] * ways[:, 0])


def on_the_ground(prints: Prints, is_posed: Array, character: Character, terrain: Underfoot) -> Prints:
    snapped = snap(prints, character, terrain)[0]
    return replace(snapped, positions=np.where(is_posed[:, None], prints.positions, snapped.positions))
