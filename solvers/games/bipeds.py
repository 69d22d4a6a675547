"""A person's loops. Every direction of a gait has the same rhythm, and each print lies under the body in mid-stance.

A planted foot then moves against the root in proportion to the velocity, so a blend of two loops is planted too.
"""

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array, mix, ramp
from ..character.model import Character
from ..errors import FootworkError
from ..footprints.layout import TOE_OUT, standing_pair, turn_on_the_spot
from ..footprints.pace import natural_paces, nearest_paces, standing_width
from ..footprints.prints import Gait, Prints
from ..footprints.solve import Solution, solve
from ..footprints.standing import standing_pose
from ..footprints.style import Style
from ..footprints.timing import READY, double_support, natural_timing, running_contact
from ..motion.idling import idle
from ..motion.limping import limping_rows, with_limping_trunk
from ..motion.model import Motion
from ..motion.track import Track, as_places, as_points
from ..motion.transition import planted_between, transition
from ..rotations import heading_of, pitch, roll, yaw
from ..world.terrain import FlatGround
from .moves import Journey, Move, Wish

_ASIDE, _BACKWARD = 0.7, 0.75  # of the speed forward, at the same rhythm
_OPENED = np.radians(10)  # how far the hips turn to go sideways. More would look freer, and slide in a blend
_BEHIND = np.radians(100)  # past this the feet pass each other as they do in backing up
_CLEARANCE = 0.04  # metres on a body of reference size. In a blend the legs are straighter, and would drag a foot
_SLANTING = 0.2
_LEADING = 0.22  # in legs
_ARM_SWING = {Gait.WALK: np.radians(11), Gait.RUN: np.radians(24), Gait.JUMP: 0.0}
_LAPS = 3
_IDLE = 6.0  # seconds on a body of reference size, like the next
_SETTLING = 0.7


@dataclass(frozen=True)
class _Rhythm:
    gait: Gait
    velocity: complex
    period: float  # seconds, for both feet
    contact: float
    width: float  # between the feet's two lines


def _rhythm_of(character: Character, style: Style, wish: Wish, rate: float) -> _Rhythm:
    gait = Gait[wish.gait]
    natural = natural_paces(character, style, gait, wish.speed)[gait]  # which refuses a speed that is out of range
    share = float(np.interp(np.cos(wish.direction), [-1, 0, 1], [_BACKWARD, _ASIDE, 1]))
    pace = nearest_paces(character, style, gait, wish.speed / share)[gait]
    period = max(round(pace.period * (1 if gait == Gait.JUMP else 2) * rate), 4) / rate
    speed = wish.speed or natural.speed * share
    if gait == Gait.WALK:
        contact = period / 2 + double_support(period / 2, character.tempo)
    elif gait == Gait.RUN:
        contact = min(running_contact(pace.speed, character.tempo), 0.4 * period)
    else:
        contact = period - min(
            np.sqrt(max(0.77 * character.size, 1.5 * speed * period) / character.gravity), 0.55 * period
        )
    return _Rhythm(gait, speed * np.exp(1j * wish.direction), period, contact, pace.width)


def _apart(character: Character, rhythm: _Rhythm, hips: float) -> complex:
    """Returns the left foot's line from the right's. Feet that go across their own length need more room to pass."""
    if rhythm.gait == Gait.JUMP:
        return 1j * rhythm.width
    direction = float(np.angle(rhythm.velocity))
    across = abs(np.sin(direction - hips))
    room = np.hypot(rhythm.width * np.cos(direction - hips), 0.85 * character.soles[0].length * across)
    leading = _LEADING * character.leg * np.sin(direction)  # so that the legs part more than they cross
    return complex(np.exp(1j * direction) * (leading + 1j * room * _forward_or_back(direction)))


def _forward_or_back(direction: float) -> int:
    return 1 if abs(direction) < _BEHIND else -1


def _clearance(character: Character, wish: Wish) -> float:
    """Going aside, the legs slant to let the feet pass, the more for long feet. A blend stands them up again."""
    slant = character.soles[0].length / character.leg
    return float(_CLEARANCE + _SLANTING * slant**2 * abs(np.sin(wish.direction)))


def journey(character: Character, style: Style, wish: Wish, rate: float) -> Journey:
    rhythm = _rhythm_of(character, style, wish, rate)
    period, tempo = rhythm.period, character.tempo
    hops = rhythm.gait == Gait.JUMP
    hips = _OPENED * np.sin(wish.direction) * (not hops)
    gathering = 1 + (rhythm.gait != Gait.WALK) + int(abs(rhythm.velocity) > 4.5 * tempo)  # laps
    begins = np.ceil((READY * tempo + period / 2) * rate) / rate  # the left foot's first landing
    steps = np.arange(2 * (2 * gathering + _LAPS + hops))
    lands = begins + period * (steps // 2 if hops else steps / 2)
    sides = steps % 2
    change = (gathering - 0.25) * period
    sets_off, stops = begins - period / 2, lands[-1] - period / 4

    times = np.arange(np.ceil((lands[-1] + _SETTLING * tempo) * rate) + 1) / rate
    fine = np.linspace(0, times[-1], 8 * len(times) - 7)
    shares = ramp(fine, sets_off - 0.25 * change, sets_off + change) * ramp(fine, stops + 0.1 * change, stops - change)
    gone = (np.cumsum(shares) - shares[0]) * fine[1] * rhythm.velocity
    haste = np.interp(lands + rhythm.contact / 2, fine, shares)
    contacts = rhythm.contact if hops else mix(max(0.6 * period, rhythm.contact), rhythm.contact, ramp(haste, 0.3, 0.8))
    outward = 0.5 - sides
    standing = 1j * standing_width(character)
    places = np.interp(lands + contacts / 2, fine, gone) + outward * mix(
        standing, _apart(character, rhythm, hips), haste
    )
    places[-2:] = gone[-1] + outward[-2:] * standing
    headings = hips * haste * (steps < len(steps) - 2) + 2 * outward * TOE_OUT
    stepped = Prints.untimed(as_points(places), headings, sides, np.full(len(steps), rhythm.gait))
    lifts = np.r_[(lands + contacts)[:-2], times[-1], times[-1]]
    swing = period - (rhythm.contact if hops else max(0.6 * period, rhythm.contact))
    first = replace(standing_pair(np.zeros(3), 0.0, abs(standing)), lift=lands[:2] - swing)
    prints = first.followed_by(replace(stepped, land=lands, lift=lifts))
    motion = _solved(prints, character, style, rate, _clearance(character, wish)).motion.take(slice(len(times)))
    settled, frames = round((begins + gathering * period + rhythm.contact / 2) * rate), round(period * rate)
    _face_forward(character, motion, slice(settled, settled + frames), shares[::8])
    swings = shares[::8] * _ARM_SWING[rhythm.gait] * style.arm_swing * np.sin(wish.direction) ** 2
    _swing_arms(
        character, motion, swings, _forward_or_back(wish.direction) * np.cos(2 * np.pi * (times - begins) / period)
    )
    if style.limp and not hops:
        motion = planted_between(character, motion.at(limping_rows(character, motion, style.limp), rate), FlatGround())
        motion = with_limping_trunk(character, motion, style.limp)
    whole = Move(motion, Track(gone[::8], np.zeros(len(times))))
    return Journey(_from_and_to_the_stand(character, style, whole), frames, settled, settled + (_LAPS - 1) * frames)


def _solved(prints: Prints, character: Character, style: Style, rate: float, clearance: float = 0.0) -> Solution:
    solution = solve(prints, character, style, FlatGround(), rate, clearance=clearance)
    if solution.problems:
        raise FootworkError("these legs cannot keep up such steps; lower the Speed, or the Stride of its style.")
    return solution


def _face_forward(character: Character, motion: Motion, lap: slice, shares: Array) -> None:
    """Turns the chest and the head back to the front in place, by as much as they look aside over a lap."""
    stance = character.stance
    chest, head = (
        heading_of(motion.turns[lap, part]).mean() for part in (stance.chest, max(stance.head, stance.chest))
    )
    turns = {part: 0.8 * chest * count / len(stance.spine) for count, part in enumerate(stance.spine, 1)}
    turns |= {part: 0.8 * chest for arm in stance.arms for part in arm}
    turns |= {stance.neck: (0.8 * chest + head) / 2, stance.head: head}
    for part, angle in turns.items():
        if part >= 0:
            motion.turns[:, part] = yaw(-angle * shares) @ motion.turns[:, part]


def _swing_arms(character: Character, motion: Motion, sizes: Array, wave: Array) -> None:
    """Legs that go sideways give the arms no swing. Each goes forward as the other foot lands, and a little out."""
    for arm, side in zip(character.stance.arms, (1, -1), strict=False):
        swing = roll(0.3 * side * sizes) @ pitch(side * sizes * wave)
        motion.turns[:, list(arm)] = swing[:, None] @ motion.turns[:, list(arm)]


def _from_and_to_the_stand(character: Character, style: Style, move: Move) -> Move:
    """Returns it with the pose that the idle begins on at both ends."""
    stand = standing_pose(character, style).take(np.zeros(2, dtype=int))
    start, end = (move.track[row].carry(replace(stand, rate=move.motion.rate)) for row in (0, -1))
    return replace(move, motion=transition(character, move.motion, FlatGround(), start, end))


def turn(character: Character, style: Style, angle: float, rate: float) -> Move:
    width = standing_width(character)
    first = standing_pair(np.zeros(3), 0.0, width)
    steps = turn_on_the_spot(first, angle, character)
    last = standing_pair(np.zeros(3), angle, width, int(steps.sides[-2]))
    prints = first.followed_by(steps.take(slice(-2))).followed_by(last)
    solution = _solved(natural_timing(prints, character, natural_paces(character, style)), character, style, rate)
    headings = solution.headings - solution.headings[0]
    track = Track(0 * as_places(solution.course), headings * angle / headings[-1])
    return _from_and_to_the_stand(character, style, Move(solution.motion, track))


def idle_loop(character: Character, style: Style, rate: float) -> Move:
    frames = round(_IDLE * character.tempo * rate)
    motion = idle(character, standing_pose(character, style), frames, rate, stands=True, dies_away=True)
    move = Move(motion, Track(np.zeros(frames + 1, dtype=complex), np.zeros(frames + 1)))
    rows = np.arange(frames + 1)
    still = replace(move, motion=motion.take(0 * rows))
    return move.faded(still, ramp(np.minimum(rows, rows[::-1]), 0.5 * character.tempo * rate, 0))
