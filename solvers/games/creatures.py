"""A creature's loops. Its speed is kept, and its stride gives a little so that a lap is a whole number of frames."""

from dataclasses import replace

import numpy as np

from ..arrays import ramp
from ..character.model import Character
from ..creatures.course import Bearing, Course, side_speed, turning_course
from ..creatures.gaits import natural_speed, require_speed, rhythm_of
from ..creatures.layout import standing
from ..creatures.model import BodyPlan
from ..creatures.prints import footing_on
from ..creatures.solving import SETTLING, Footing, carry, lay
from ..footprints.style import Style
from ..motion.track import Track
from ..world.terrain import FlatGround
from .moves import Journey, Move, Wish

_BACKWARD = 0.5  # of its natural speed
_ASIDE = 1.3  # times the speed at which its feet go sideways without crossing, for each speed of its walk
_IDLE = 24  # beats
_LAPS = 4
_LIFTING = 1.5  # in a blend the legs are straighter, and would drag a foot


def _starts(character: Character, rate: float) -> Footing:
    plan = character.creature
    return footing_on(plan, standing(plan, np.zeros(3), 0.0, FlatGround()), rate)


def _along(character: Character, style: Style, course: Course, gait: str, haste: float = 1.0) -> tuple[Move, Footing]:
    plan = character.creature
    course = course.held(round(SETTLING * plan.beat * course.rate))
    starts = _starts(character, course.rate).starts
    footing = lay(plan, style, course, np.zeros(len(course)), gait, starts, FlatGround(), haste=haste)
    done = carry(
        character, replace(style, step_height=_LIFTING * style.step_height), footing, None, FlatGround(), seed=0
    )
    return Move(done.motion, Track(course.places, course.headings)), footing


def _lap(plan: BodyPlan, style: Style, gait: str, speed: float) -> float:
    """Returns seconds."""
    return float(1 / rhythm_of(plan, gait, np.full(2, speed), np.zeros(2), np.full(2, style.stride), 1.0).rates[0])


def _share(plan: BodyPlan, style: Style, wish: Wish) -> float:
    """Returns how fast it goes in this direction, against how fast it goes forward at the same rhythm."""
    forward, walking = natural_speed(plan, wish.gait), natural_speed(plan, "WALK")
    quickness = _lap(plan, style, "WALK", walking) / _lap(plan, style, wish.gait, forward)
    aside = min(_ASIDE * side_speed(plan) * quickness / forward, 1)
    ahead = 1 if np.cos(wish.direction) > 0 else _BACKWARD
    return float(1 / np.hypot(np.cos(wish.direction) / ahead, np.sin(wish.direction) / aside))


def journey(character: Character, style: Style, wish: Wish, rate: float) -> Journey:
    """It is solved at the rate that makes a lap whole, and for the speed that is right when played at the scene's."""
    plan = character.creature
    share = _share(plan, style, wish)
    require_speed(plan, wish.gait, wish.speed / share)
    wanted = wish.speed / share or natural_speed(plan, wish.gait) * style.speed
    frames, speed = max(round(_lap(plan, style, wish.gait, wanted) * rate), 4), wanted
    for _ in range(6):
        speed = wanted * frames / rate / _lap(plan, style, wish.gait, speed)
    own_rate = frames / _lap(plan, style, wish.gait, speed)
    change = max(2.5 * plan.beat * (1 + speed / plan.speed_at(1)) * own_rate, frames)
    rows = np.arange(round(2 * change + (_LAPS + 2) * frames))
    speeds = share * speed * ramp(rows, 0, change) * ramp(rows[::-1], 0, change)
    course = Course(np.cumsum(speeds) / own_rate * np.exp(1j * wish.direction), np.zeros(len(rows)), own_rate)
    whole, footing = _along(character, style, course, wish.gait, 1 / share)
    lands = footing.steps[0].lands
    settled = int(np.ceil(lands[lands > change + frames / 2][0]))
    ends = int(np.ceil(max(own.lands[-1] for own in footing.steps) + 2 * plan.beat * own_rate))
    whole = Move(replace(whole.motion, rate=rate), whole.track).rows(0, min(max(ends, len(rows)), len(whole) - 1))
    laps = (len(rows) - round(change) - settled - frames // 2) // frames
    return Journey(whole, frames, settled, settled + laps * frames)


def turn(character: Character, style: Style, angle: float, rate: float) -> Move:
    course = turning_course(character.creature, Bearing(0j, 0.0), angle, rate)
    whole, footing = _along(character, style, course, "WALK")
    ends = max(own.lands[-1] for own in footing.steps) + 2 * character.creature.beat * rate
    return whole.rows(0, min(max(int(ends), len(course)), len(whole) - 1))


def idle_loop(character: Character, style: Style, rate: float) -> Move:
    frames = round(_IDLE * character.creature.beat * rate)
    course = Course(np.zeros(2 * frames + 1, dtype=complex), np.zeros(2 * frames + 1), rate)
    return Journey(_along(character, style, course, "WALK")[0], frames, 0, 0).loop()
