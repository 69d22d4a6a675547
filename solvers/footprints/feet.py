"""One foot's path through its prints.

A foot always rolls on a print. During a swing that print glides from where the foot was to where it goes, and the
foot is lifted off it, so there is no seam at toe-off or landing.
"""

from functools import cached_property

import numpy as np
from scipy.ndimage import maximum_filter1d

from ..arrays import UP, Array, dot, mix, norm, ramp, unit
from ..character.model import Character
from ..ik.two_bone import span
from ..rotations import on_ground, pitch, rotate, wrap
from .rhythm import Rhythm
from .rolling import Rocker, Swings, agility, scheduled_tilt, toe_bend
from .style import Style

STANDING_PRESSURE = -0.11  # in foot lengths from the middle: where a standing body puts its weight
_HIGHEST_HEEL = np.radians(-52)
_PUSHING_KNEE = np.radians(13)  # the heel rises rather than let the knee get straighter than this


def unwrapped_headings(headings: Array) -> Array:
    return headings[0] + np.r_[0, np.cumsum(wrap(np.diff(headings)))]


class Foot:
    def __init__(self, rhythm: Rhythm, side: int, character: Character, style: Style, clearance: float) -> None:
        self.rhythm, self.side, self.character, self.style = rhythm, side, character, style
        self.phase, self.sole = rhythm.phases[side], character.soles[side]
        self.swings = Swings(rhythm, self.phase, character)
        self.rocker = Rocker(self.sole)
        self.tilt = scheduled_tilt(rhythm, self.swings, character, self.sole, style)

        prints, phase = rhythm.prints, self.phase
        progress, turned = self._progress(), ramp(phase.swung, 0.05, 0.85)
        headings = unwrapped_headings(prints.headings)
        self.heading = mix(headings[phase.current], headings[phase.upcoming], turned)
        self.normal = unit(mix(prints.normals[phase.current], prints.normals[phase.upcoming], turned[:, None]))
        self.frame = on_ground(self.normal, self.heading)
        self.stride = self._sampled(self.swings.offset)
        self.glide = prints.positions[phase.current] + progress[:, None] * self.stride
        clearance = max(0.014 * min(style.step_height, 1), 0.011, clearance) * character.size
        self.clearance = clearance * (1 - (1 - 2 * phase.swung) ** 6)
        self.floor = self.glide + self._way_round() + self._height()[:, None] * UP

    def _sampled(self, values: Array) -> Array:
        return self.swings.sampled(values, self.phase)

    def _progress(self) -> Array:
        """Real feet leave and meet the ground with some speed, which spares them a hard push in between."""
        swings, s = self.swings, self.phase.swung
        level = (1 - swings.upstairs) * (1 - swings.downstairs)
        speed = self._sampled(mix(mix(0.2, 0.24, swings.run), 0.5, swings.jump_on) * level)
        trailing = 0.08 * self._sampled(swings.run * level) * _hump(s, 0.42)  # a runner's foot follows through
        eased_off = 0.13 * self._sampled(level * (1 - swings.jump_on)) * s * (1 - s) ** 4
        return mix(s * s * (3 - 2 * s), s, speed) - trailing - eased_off

    def _height(self) -> Array:
        """Above the bare clearance: a marching lift, a runner's heel kick, and the arc of a leap."""
        swings, s, size = self.swings, self.phase.swung, self.character.size
        speed = norm(swings.offset) / swings.duration / self.rhythm.tempo
        short = ramp(np.abs(swings.ahead_of_end), 0.6, 0.1) * (1 - swings.upstairs) * (1 - swings.downstairs)
        stepping = 0.03 * short + 0.04 * swings.upstairs + 0.075 * max(self.style.step_height - 1, 0)
        march = stepping * (1 - swings.run) + 0.1 * swings.jump_on
        kick = swings.run * np.interp(speed, [0, 3, 6.5, 11], [0.06, 0.1, 0.24, 0.36]) * self.style.step_height**0.5
        height = size * (self._sampled(march) * np.sin(np.pi * s) ** 2 + self._sampled(kick) * _hump(s, 0.42))
        for leap in self.rhythm.leaps:
            middle = (leap.take_off + leap.landing) / 2
            swing = np.searchsorted(swings.lift, middle) - 1
            near = self.rhythm.window(swings.lift[swing], swings.land[swing])
            top = (middle - swings.lift[swing]) / swings.duration[swing]
            arc = np.where(s[near] < top, s[near] / top, (1 - s[near]) / (1 - top))
            apex = (
                self.rhythm.gravity / 8 * max((leap.landing - leap.take_off) ** 2 - (0.2 * self.rhythm.tempo) ** 2, 0)
            )
            height[near] += apex * (arc * (2 - arc) if leap.both_feet else ramp(arc, 0, 1))
        return height

    def _way_round(self) -> Array:
        """A sideways bow that takes the swinging foot past the standing one in turns."""
        prints, swings = self.rhythm.prints, self.swings
        standing = prints.positions[prints.other[swings.end]] - prints.positions[swings.start]
        length = np.maximum(norm(swings.offset[:, :2]), 1e-9)
        along = swings.offset * (1, 1, 0) / length[:, None]
        outward = np.cross(UP, along)
        body_side = prints.frames[prints.other[swings.end], :, 1] * (1 - 2 * self.side)
        outward *= np.where(dot(outward, body_side) < 0, -1, 1)[:, None]
        passing = dot(standing, along) / length
        room = self.sole.width + 0.03 * self.character.size
        depth = np.clip(room + dot(standing, outward), 0, 2.5 * room) * ramp(np.abs(passing - 0.5), 0.5, 0.3)
        depth *= ramp(length, self.sole.length, 2 * self.sole.length) * (1 - swings.jump_on)
        return self._sampled(outward * depth[:, None]) * (np.sin(np.pi * self.phase.swung) ** 2)[:, None]

    def toe_bend(self, tilt: Array) -> Array:
        return toe_bend(tilt, self.phase, self.sole, self.character.limits.toe)

    def ankle(self, tilt: Array | None = None) -> Array:
        tilt = self.tilt if tilt is None else tilt
        rolled = self.rocker.ankle(tilt, self.toe_bend(tilt))
        # In the air nothing pivots, so round off the corner where the roll passes from toe to heel.
        rolled = mix(rolled, self.rhythm.blur(rolled, 0.035), self.phase.inside_swing(0.15, 0.4)[:, None])
        return self.floor + rotate(self.frame, rolled) + self.clearance[:, None] * self.normal

    def turns(self) -> tuple[Array, Array]:
        """Of the foot and of the toes."""
        return self.frame @ pitch(-self.tilt), self.frame @ pitch(-self.tilt - self.toe_bend(self.tilt))

    @cached_property
    def pushing(self) -> Array:
        """Rises to 1 late in a contact that the body leaves forward, when the heel is free to lift."""
        prints, phase, tempo = self.rhythm.prints, self.phase, self.rhythm.tempo
        stood = np.minimum((prints.held_until - prints.held_from)[phase.current], 0.75 * tempo)
        left = prints.held_until[phase.current] - self.rhythm.times
        forward = self._sampled(ramp(self.swings.ahead_of_start, 0.1, 0.35))
        return ramp(left / stood, 0.55, 0.15) * forward * phase.planted * ramp(self.rhythm.times, 0, 0.2 * tempo)

    def highest_heel(self) -> Array:
        return np.minimum(
            self.tilt, mix(self.tilt, _HIGHEST_HEEL * agility(self.character, self.sole) ** 0.5, self.pushing)
        )

    def lift_heel_to_reach(self, hips: Array) -> None:
        """Raises the heel ahead of its schedule wherever the leg would otherwise be too short."""
        reach = span(*self.character.stance.lengths(self.character.stance.legs[self.side]), _PUSHING_KNEE)
        spare = self.tilt - self.highest_heel()
        extra, tries = np.zeros(len(spare)), 4
        excess = norm(hips - self.ankle()) - reach
        for attempt in range(1, tries + 1):
            before, excess = excess, norm(hips - self.ankle(self.tilt - spare * attempt / tries)) - reach
            extra += spare / tries * np.clip(before / np.maximum(before - excess, 1e-9), 0, 1)
        width = 2 * round(0.02 * self.rhythm.tempo / self.rhythm.interval) + 1
        self.tilt = self.tilt - self.rhythm.blur(maximum_filter1d(extra, width), 0.03)

    def pressure_point(self) -> Array:
        """Where the ground pushes on the foot: it travels from the heel to the ball."""
        prints, phase, swings = self.rhythm.prints, self.phase, self.swings
        heel = np.r_[0, np.clip(swings.ahead_of_end, -1, 1) * (1 - swings.run_on) * (1 - swings.jump_on)][phase.visit]
        ball = self._sampled(np.maximum(np.clip(2 * swings.ahead_of_start, -1, 1), swings.jump_off))
        since = self.rhythm.times - prints.held_from[phase.current]
        left = prints.held_until[phase.current] - self.rhythm.times
        rolling = np.minimum((prints.held_until - prints.held_from)[phase.current], 0.75 * self.rhythm.tempo)
        along = (
            0.41 * ball * ramp(left / rolling, 0.75, 0)
            - 0.27 * heel * ramp(since / rolling, 0.45, 0)
            + STANDING_PRESSURE
        )
        return prints.positions[phase.current] + (along * self.sole.length)[:, None] * self.frame[..., 0]


def _hump(s: Array, peak: float) -> Array:
    """1 at `peak`, and 0 at both ends."""
    early = 2.0
    late = early * (1 - peak) / peak
    return (s / peak) ** early * ((1 - s) / (1 - peak)) ** late
