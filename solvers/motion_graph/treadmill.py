"""Kuffner's treadmill method: a cycle that plays in place is carried along a path, at the speed of its own feet."""

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import FORWARD, UP, Array, norm, resample
from ..character.model import Character
from ..errors import FootworkError
from ..footprints.prints import MAX_FRAMES
from ..footprints.route import Route
from ..footprints.style import Style
from ..ik.legs import ankles_of
from ..motion.contacts import belt_velocity
from ..motion.model import Motion
from ..motion.planting import sole_points
from ..motion.replanting import replant
from ..motion.track import Track, as_places
from ..rotations import yaw
from ..world.terrain import FlatGround
from .bending import lay_along
from .grounding import Ground, planted_on
from .joining import Strides
from .stairs import over_ground

_PACES = 0.4, 1.7  # the least and the most of its own speed that a cycle is asked for


@dataclass(frozen=True, eq=False)
class Loop:
    motion: Motion  # three periods in place at the origin, with the ground running toward -X
    speed: float

    @property
    def period(self) -> int:
        return len(self.motion) // 3


@dataclass(frozen=True, eq=False)
class Carried:
    motion: Motion
    track: Track
    phases: Array  # (frame): the frame of the cycle that it shows
    speed: float
    notes: list[str]


def read_cycle(character: Character, motion: Motion) -> Loop:
    """`motion` is one period, and ends on the pose that it starts with. Any travel of its own is taken out first."""
    period, rate = len(motion) - 1, motion.rate
    own = (motion.root[-1] - motion.root[0]) * (1, 1, 0) / period
    motion = motion.moved(np.eye(3), -np.arange(period + 1)[:, None] * own)
    motion = motion.at(np.arange(5 * period) % period * 1.0, rate)
    heads = motion.heads()
    soles = [sole_points(character, motion, heads, side) for side in range(2)]
    count = min(sole.shape[1] for sole in soles)
    soles = np.stack([sole[:, np.linspace(0, sole.shape[1] - 1, count).astype(int)] for sole in soles], axis=1)
    belt = belt_velocity(motion.root, soles, character.leg, rate)
    if not belt.any():
        raise FootworkError("the feet take no steps; choose a walk or a run cycle.")
    floor = np.quantile(soles[..., 2].min(axis=(1, 2)), 0.25)
    level = yaw(-np.arctan2(belt[1], belt[0]))
    motion = motion.moved(level, -level @ (motion.root.mean(axis=0) * (1, 1, 0) + floor * UP))
    travel = np.outer(np.arange(len(motion)) / rate, norm(belt) * FORWARD)
    planted = replant(character, motion.moved(np.eye(3), travel), FlatGround()).moved(np.eye(3), -travel)
    return Loop(planted.take(slice(period, 4 * period)), float(norm(belt)))


def carry(character: Character, cycle: Loop, route: Route, ground: Ground, speed: float, rate: float) -> Carried:
    """A `speed` of 0 is the cycle's own. It ends after a whole number of steps, and of cycles on a closed path."""
    if speed and not _PACES[0] <= speed / cycle.speed <= _PACES[1]:
        least, most = np.multiply(_PACES, cycle.speed)
        raise FootworkError(
            f"the cycle goes at {cycle.speed:.2f} m/s and can be fitted to {least:.2f} to {most:.2f} m/s, "
            f"not {speed:.3g} m/s; change the speed, or use 0."
        )
    speed, length = speed or cycle.speed, float(route.distances[-1])
    natural = cycle.speed * cycle.period / cycle.motion.rate
    part = 1.0 if norm(route.points[-1] - route.points[0]) < 0.05 * character.leg else 0.5
    cycles = length / (natural * (speed / cycle.speed) ** 0.45)  # a faster walker takes longer steps, and more of them
    whole = max(round(cycles / part), 1) * part
    cycles = whole if abs(whole - cycles) < (0.12 if part < 1 else 0.3) * cycles else cycles
    count, stretch = max(round(length / speed * rate), 4), length / cycles / natural
    if count > MAX_FRAMES:
        raise FootworkError(f"the path takes {count} frames, over the limit of {MAX_FRAMES}; follow it in parts.")
    phases = np.linspace(0, cycles * cycle.period, count + 1)
    frames = cycle.period + phases % cycle.period
    ankles = ankles_of(character, cycle.motion.heads())
    ankles[..., 0] += (stretch - 1) * (ankles[..., 0] - ankles[..., 0].mean())
    steps = Track(np.full(count, length / count + 0j), np.zeros(count))
    strides = Strides(cycle.motion.at(frames, rate), resample(ankles, frames), steps)
    points, headings = route.at(np.linspace(0, length, count + 1))
    track = Track(as_places(points), headings)
    spliced = over_ground(character, Style(), lay_along(strides, track, character), track, ground)
    phases = np.interp(spliced.frames, np.arange(count + 1), phases) % cycle.period
    motion = planted_on(character, replace(spliced.motion, rate=rate), ground)
    return Carried(motion, track.at(spliced.frames), phases, speed, spliced.notes)
