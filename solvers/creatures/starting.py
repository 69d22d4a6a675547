"""Reads how a creature stands and moves as a beat begins, and begins the next motion so."""

from dataclasses import replace

import numpy as np

from ..arrays import UP, Array, norm, ramp
from ..motion.model import Motion
from ..motion.track import as_places
from ..rotations import from_vectors, heading_of, inverse, rotate, to_vectors, yaw
from ..world.terrain import Terrain
from .course import Bearing, Course
from .gaits import Rhythm
from .model import BodyPlan, Leg
from .skin import ends_of, girdles_of, skin_of
from .stepping import FootStart

# In sizes and beats.
_DOWN = 0.006
_STILL = 0.12  # the most that a planted sole moves in a beat
_FADING = 1.2  # of what differs from the first pose


def course_under(plan: BodyPlan, motion: Motion) -> Course:
    tops = as_places(girdles_of(plan, motion.heads()))
    ways = tops[-1] - tops[0] if len(tops) > 1 else np.exp(1j * heading_of(motion.turns[:, 0]))
    headings = np.unwrap(np.angle(ways))
    return Course(tops.mean(axis=0) - np.exp(1j * headings) * plan.rests[:, 0].mean(), headings, motion.rate)


def bearing_of(plan: BodyPlan, poses: Motion) -> Bearing:
    """Of the last of two rows."""
    course = course_under(plan, poses)
    velocity = complex(course.places[-1] - course.places[0]) * poses.rate
    is_moving = plan.speed_at(0.002) < abs(velocity) < plan.speed_at(30)
    return Bearing(complex(course.places[-1]), float(course.headings[-1]), velocity * is_moving)


def floor_of(plan: BodyPlan, poses: Motion) -> float:
    """The mean height of its soles on the last row."""
    heads = poses.heads()
    return float(np.mean([skin_of(leg, poses, heads)[-1, :, 2].min() for leg in plan.legs]))


def print_under(leg: Leg, motion: Motion, heads: Array) -> tuple[Array, Array]:
    """Returns by frame its sole, as that would lie if it were rolled down flat, and its heading."""
    turns = motion.turns[:, leg.paw if leg.rolls else 0]
    headings = heading_of(turns)
    toe = np.array([leg.toe, 0, 0])
    toes = ends_of(leg, motion, heads) + rotate(turns, leg.sole + toe - leg.joints[-1])
    return toes - rotate(yaw(headings), toe), headings


def foot_start(plan: BodyPlan, leg: Leg, poses: Motion, terrain: Terrain, is_posed: bool) -> FootStart:
    heads = poses.heads()
    skin = skin_of(leg, poses, heads)
    ends = ends_of(leg, poses, heads)
    gaps = skin[-1, :, 2] - terrain.heights(skin[-1] + 0.05 * plan.size * UP)
    lowest = int(gaps.argmin())
    moved = norm(skin[-1, lowest] - skin[0, lowest]) * poses.rate * plan.beat
    has_landed = skin[0, :, 2].min() - skin[-1, :, 2].min() > _DOWN * plan.size / 4
    soles, headings = print_under(leg, poses, heads)
    return FootStart(
        end=ends[-1],
        velocity=ends[-1] - ends[0],
        turn=poses.turns[-1, leg.paw if leg.rolls else 0],
        sole=soles[-1],
        heading=float(headings[-1]),
        is_planted=bool(
            not is_posed or (gaps[lowest] < _DOWN * plan.size and (has_landed or moved < _STILL * plan.size))
        ),
    )


def in_step(plan: BodyPlan, rhythm: Rhythm, starts: list[FootStart], course: Course) -> Rhythm:
    """Returns it begun on the phase that the feet are nearest to, or from a stand, as the first of them lifts."""
    stance = rhythm.stances[0]
    sweep = abs(course.velocities[0]) / rhythm.rates[0] * stance
    if all(start.is_planted for start in starts) and sweep < 0.1 * plan.size:
        first = int(np.argmax([leg.is_fore for leg in plan.legs]))
        return replace(rhythm, phases=rhythm.phases + stance - 0.08 - rhythm.phases[0, first])
    return replace(rhythm, phases=rhythm.phases + _shift(plan, rhythm, starts, course, 0))


def into_step(plan: BodyPlan, rhythm: Rhythm, feet: list[FootStart], course: Course, row: int) -> Rhythm:
    """Returns it a little quicker or slower, so that on this row it has the phase that these feet are nearest to."""
    shift = (_shift(plan, rhythm, feet, course, row) + 0.5) % 1 - 0.5
    gone = np.clip((rhythm.phases[:, :1] - rhythm.phases[0, 0]) / (np.ptp(rhythm.phases[: row + 1, 0]) + 1e-9), 0, 1)
    return replace(rhythm, phases=np.maximum.accumulate(rhythm.phases + shift * ramp(gone, 0, 1)))


def _shift(plan: BodyPlan, rhythm: Rhythm, feet: list[FootStart], course: Course, row: int) -> float:
    stance = rhythm.stances[row]
    sweep = abs(course.velocities[row]) / rhythm.rates[row] * stance
    shifts = np.linspace(0, 1, 200, endpoint=False)
    phases = (rhythm.phases[row] + shifts[:, None]) % 1
    is_down = phases < stance
    swung = (phases - stance) / (1 - stance)
    leads = np.where(is_down, 0.5 - phases / stance, ramp(swung, 0, 1) / stance - 0.5 - swung * (1 / stance - 1))
    own = as_places(np.array([foot.sole for foot in feet])) - course.places[row]
    own = (own / np.exp(1j * course.headings[row])).real - [leg.stand.real for leg in plan.legs]
    misfits = ((leads * sweep - own) / plan.size) ** 2 + 0.1 * (is_down != [foot.is_planted for foot in feet])
    return float(shifts[misfits.sum(axis=1).argmin()])


def begin_on(plan: BodyPlan, motion: Motion, poses: Motion, parts: list[int]) -> None:
    """Gives these parts the last of the poses on the first row, and lets the difference die away."""
    frames = np.arange(min(round(_FADING * plan.beat * motion.rate) + 2, len(motion)))
    fade = ramp(frames, frames[-1], 0)
    differences = to_vectors(poses.turns[-1, parts] @ inverse(motion.turns[0, parts]))
    rows = frames[:, None], np.array(parts)
    motion.turns[rows] = from_vectors(fade[:, None, None] * differences) @ motion.turns[rows]
    if 0 in parts:
        surplus = (poses.root[-1] - poses.root[0] - motion.root[1] + motion.root[0]) * UP
        coast = frames * (1 - frames / frames[-1]) ** 2
        motion.root[frames] += np.outer(fade, poses.root[-1] - motion.root[0]) + np.outer(coast, surplus)
