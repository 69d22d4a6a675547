"""From timed prints to the motion of a whole body."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import maximum_filter1d

from ..arrays import UP, Array, mix, norm, ramp, unit
from ..character.model import Character
from ..errors import FootworkError
from ..ik.legs import hip_offsets, reach_ankles
from ..ik.two_bone import bend_for, span
from ..motion.model import Motion
from ..motion.planting import Floors, plant_feet
from ..progress import Progress
from ..rotations import yaw
from ..world.terrain import Terrain
from .centre_of_mass import Support, optimise
from .checks import strain_problems
from .clearance import on_uneven_ground, step_over
from .comfort import nominal_length
from .feet import STANDING_PRESSURE, Foot
from .prints import MAX_FRAMES, Prints
from .rhythm import Rhythm
from .style import Style
from .upper_body import Travel, upper_body

_LEAST_RATE = 56.0  # samples per second on a body of reference size: a running contact needs about ten
_PLANTED_KNEE = np.radians(5), np.radians(12)  # at its straightest, walking and running
_LANDING_KNEE = np.radians(11), np.radians(38)  # more as the weight changes feet, on the level and on stairs
_LEAPING_KNEE = np.radians(54)  # as it lands from a leap
_REACHING_KNEE = np.radians(33)  # and just before
_BRAKING = 0.02  # seconds on a body of reference size
_STRAIN = 0.03  # in legs: the most that planting is left to make up for
_KEPT_BEND = np.radians(40)
_SWINGING_KNEE = np.radians(9), np.radians(24)


@dataclass(frozen=True, eq=False)
class Solution:
    motion: Motion  # of the character's figure
    course: Array  # (frame, xyz): the smooth path along the ground, for root motion
    headings: Array  # (frame)
    problems: dict[int, str]  # by row: the steps that the motion does not meet


class Walker:
    """The feet and the upper body of a sequence, and the centre of mass that is being fitted between them."""

    def __init__(
        self, prints: Prints, character: Character, style: Style, times: Array, clearance: float = 0.0
    ) -> None:
        self.character = character
        self.rhythm = rhythm = Rhythm(prints, character, times)
        self.feet = [Foot(rhythm, side, character, style, clearance) for side in range(2)]
        self.travel = Travel(rhythm, self.feet)
        give = rhythm.give(character.leg, style.weight)
        turns = upper_body(rhythm, self.feet, self.travel, give, character, style)
        self.hips = hip_offsets(character, turns[:, 0])
        thighs, shins = np.array([character.stance.lengths(leg) for leg in character.stance.legs]).T
        self.bones = thighs, shins
        self.nominal, self.comfort = np.stack([nominal_length(foot, give) for foot in self.feet], axis=-1)
        self.pressure = np.add(*(foot.pressure_point() * rhythm.load[:, foot.side, None] for foot in self.feet))
        self.hinges = np.stack([mix(yaw(foot.heading)[..., 1], turns[:, 0, :, 1], 0.3) for foot in self.feet], axis=1)

        height = rhythm.blur(self.nominal.mean(axis=1), 0.15) * 0.97 + character.soles[0].ankle[2]
        root = rhythm.blur(self.travel.between_feet, 0.1) + height[:, None] * UP
        self.motion = Motion(character.stance.figure, 1 / rhythm.interval, root, turns, rhythm.planted)
        self.ankles = self._ankles()
        self.pose_legs()
        self.centre = character.centre_of_mass(self.motion)
        self.guide = self.travel.position + STANDING_PRESSURE * character.soles[0].length * self.travel.frame[..., 0]

    def _ankles(self) -> Array:
        return np.stack([foot.ankle() for foot in self.feet], axis=1)

    def support(self, body: Array, reach_ankles: Array) -> Support:
        """`body` is the centre of mass from the middle of the hips."""
        to_centre = body[:, None] - self.hips
        rhythm = self.rhythm
        changing = rhythm.blur(rhythm.planted.sum(axis=1) != 1, 0.05) * rhythm.moving
        straightest = mix(*_PLANTED_KNEE, rhythm.running) + mix(*_LANDING_KNEE, rhythm.on_stairs) * changing
        straightest = mix(straightest, _LEAPING_KNEE, self.rhythm.alighting)
        # A foot that is out of reach until it lands from a leap would hit the ground at the body's own speed.
        soon = np.roll(rhythm.planted, -round(_BRAKING * rhythm.tempo / rhythm.interval), axis=0)
        is_single = np.stack([~rhythm.prints.paired[phase.upcoming] for phase in rhythm.phases], axis=1)
        is_held = rhythm.planted | (soon & is_single & (rhythm.alighting > 0.5)[:, None])
        reach = np.where(is_held, span(*self.bones, straightest[:, None]), 100 * self.character.leg)
        return Support(
            interval=self.rhythm.interval,
            leg=self.character.leg,
            pressure=self.pressure,
            airborne=self.rhythm.airborne,
            anchors=self.ankles + to_centre,
            nominal=self.nominal,
            comfort=self.comfort,
            reach_anchors=reach_ankles + to_centre,
            reach=reach,
            guide=self.guide,
            gravity=self.character.gravity,
        )

    def balance(self, iterations: int, heels_free: bool = False) -> None:
        """Optimises the centre of mass for the limbs as they are posed now, and moves the pelvis to match."""
        body = self.rhythm.blur(self.character.centre_of_mass(self.motion) - self.motion.root, 0.03)
        ankles = (
            np.stack([foot.ankle(foot.highest_heel()) for foot in self.feet], axis=1) if heels_free else self.ankles
        )
        self.centre = optimise(self.centre, self.support(body, ankles), iterations)
        self.motion.root[:] = self.centre - body

    def fit_feet(self, terrain: Terrain) -> None:
        for foot in self.feet:
            foot.lift_heel_to_reach(self.motion.root + self.hips[:, foot.side])
            step_over(foot, terrain)
        self.ankles = self._ankles()

    def pose_legs(self) -> None:
        """A swinging foot gives way to its knee, which must neither lock nor snap."""
        rhythm, hips = self.rhythm, self.motion.root[:, None] + self.hips
        legs = self.ankles - hips
        free = np.stack([foot.phase.inside_swing(0.0, 0.14) for foot in self.feet], axis=1)
        bend = bend_for(*self.bones, norm(legs))
        bend = np.stack([self._swinging_bend(foot, bend[:, foot.side]) for foot in self.feet], axis=1)
        bend += free * np.maximum(rhythm.blur(bend, 0.035) - bend, 0)
        bend = mix(bend, np.minimum(bend, self.character.limits.knee), free)
        reach_ankles(self.character, self.motion, hips + unit(legs) * span(*self.bones, bend)[..., None], self.hinges)
        for foot, leg in zip(self.feet, self.character.stance.legs, strict=True):
            self.motion.turns[:, list(leg[2:])] = np.stack(foot.turns(), axis=1)

    def _swinging_bend(self, foot: Foot, bend: Array) -> Array:
        """Just off the ground, the knee is no straighter than it is on it."""
        phase, times = foot.phase, self.rhythm.times
        at_contact = np.interp(times, times[phase.planted], np.minimum(bend[phase.planted], _KEPT_BEND))
        least = mix(at_contact, mix(*_SWINGING_KNEE, self.rhythm.running), phase.inside_swing(0.1, 0.4))
        coming_down = self.rhythm.alighting * ramp(phase.swung, 0.5, 0.75)
        return np.maximum(bend, mix(least, np.maximum(least, _REACHING_KNEE), coming_down))

    def follow_flight(self) -> None:
        """Shifts the pelvis in the air until the posed body's own centre of mass is on the optimised path."""
        rhythm = self.rhythm
        if rhythm.airborne.any():
            width = 2 * round(0.03 * rhythm.tempo / rhythm.interval) + 1
            share = np.maximum(rhythm.blur(maximum_filter1d(rhythm.airborne * 1.0, width), 0.015), rhythm.airborne)
            for _ in range(3):
                self.motion.root[:] += share[:, None] * (self.centre - self.character.centre_of_mass(self.motion))
                self.pose_legs()

    def floors(self, terrain: Terrain, between: int) -> Floors:
        """Returns those of every so many samples."""
        per_side = (
            [foot.floor, foot.normal, 0.8 * foot.clearance, on_uneven_ground(foot, terrain)] for foot in self.feet
        )
        points, normals, clearance, uneven = (np.stack(pair, axis=1)[::between] for pair in zip(*per_side, strict=True))
        return Floors(points, normals, clearance, uneven, terrain)

    def strained(self) -> Array:
        """(sample, side): the contacts that the legs cannot keep, even on the best path."""
        lengths = norm(self.ankles - self.motion.root[:, None] - self.hips)
        too_far = lengths > np.add(*self.bones) + _STRAIN * self.character.leg
        too_low = lengths < span(*self.bones, self.character.limits.knee) - _STRAIN * self.character.leg
        return (too_far | too_low) & self.rhythm.planted


def frame_count(prints: Prints, character: Character, rate: float) -> int:
    return int(np.ceil(prints.duration(character.tempo) * rate - 1e-3)) + 1


def solve(
    prints: Prints,
    character: Character,
    style: Style,
    terrain: Terrain,
    rate: float,
    progress: Progress = lambda share: None,
    plants: bool = True,
    clearance: float = 0.0,
) -> Solution:
    """The prints must be snapped and have passed `find_problems`. `progress` may raise, to cancel.

    Unless it `plants`, the skin of the feet is left a few millimetres off, for a caller that plants it anyway.
    `clearance` is the least that a swinging foot keeps from the ground, in metres on a body of reference size.
    """
    frames = frame_count(prints, character, rate)
    if frames > MAX_FRAMES:
        raise FootworkError(f"the footprints last {frames} frames, over the limit of {MAX_FRAMES}; bake them in parts.")
    between = int(np.ceil(_LEAST_RATE / character.tempo / rate))
    walker = Walker(prints, character, style, np.arange((frames - 1) * between + 1) / (rate * between), clearance)
    stages: list[Callable[[], None]] = [
        lambda: walker.balance(6, heels_free=True),
        walker.pose_legs,
        lambda: walker.balance(5, heels_free=True),
        lambda: walker.fit_feet(terrain),
        walker.pose_legs,
        lambda: walker.balance(5),
        walker.pose_legs,
        lambda: walker.balance(5),
        walker.pose_legs,
        walker.follow_flight,
    ]
    for done, stage in enumerate(stages, 1):
        progress(done / (len(stages) + 2))
        stage()
    progress(1 - 1 / (len(stages) + 2))
    motion = walker.motion.every(between)
    if plants:
        motion = plant_feet(character, motion, walker.floors(terrain, between))
    travel = walker.travel
    problems = strain_problems(prints, walker.rhythm.times, walker.strained())
    return Solution(replace(motion, rate=rate), travel.position[::between], travel.heading[::between], problems)
