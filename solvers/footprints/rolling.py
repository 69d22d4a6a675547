"""How a foot rocks from heel to toe."""

import numpy as np
from scipy.interpolate import PchipInterpolator

from ..arrays import Array, dot, mix, ramp, unit
from ..character.model import Character
from ..character.sole import Sole
from ..rotations import pitch, rotate
from .rhythm import Phase, Rhythm
from .style import Style

_TILTS = np.radians(np.arange(-150, 60.1, 0.5))
_STRIDE = 1.44  # of an ordinary walk, on a body of reference size


class Rocker:
    """Rolls a sole over the ground without slipping. Tilt is positive with the toes up."""

    def __init__(self, sole: Sole) -> None:
        self.sole = sole
        outline = np.insert(sole.outline, 1, 0.0, axis=1)
        turned = rotate(pitch(-_TILTS)[:, None], outline)
        steps = np.arange(len(_TILTS) - 1)
        pivots = (turned[1:, :, 2] + turned[:-1, :, 2]).argmin(axis=1)
        travel = np.r_[0, np.cumsum(turned[steps, pivots, 0] - turned[steps + 1, pivots, 0])]
        self.travel = travel - np.interp(0, _TILTS, travel)
        self.rise = -turned[..., 2].min(axis=1)

    def ankle(self, tilt: Array, toe_bend: Array) -> Array:
        """In the print's frame. The toes roll, and the rest of the foot turns about the ball."""
        toes = tilt + toe_bend
        origin = np.stack([np.interp(toes, _TILTS, self.travel), 0 * toes, np.interp(toes, _TILTS, self.rise)], axis=-1)
        return origin + rotate(pitch(-toes), self.sole.ball) + rotate(pitch(-tilt), self.sole.ankle - self.sole.ball)


class Swings:
    """What kind of step each of one foot's swings is. Arrays have a row per swing, and most run from 0 to 1."""

    def __init__(self, rhythm: Rhythm, phase: Phase, character: Character) -> None:
        prints = rhythm.prints
        self.start, self.end = start, end = phase.rows[:-1], phase.rows[1:]
        self.lift, self.land = prints.lift[start], prints.land[end]
        self.duration = self.land - self.lift
        self.offset = prints.positions[end] - prints.positions[start]
        self.ahead_of_start = dot(self.offset, prints.frames[start, :, 0]) / (_STRIDE * character.size)
        self.ahead_of_end = dot(self.offset, prints.frames[end, :, 0]) / (_STRIDE * character.size)
        rise = dot(self.offset, unit(prints.normals[start] + prints.normals[end])) / character.leg
        self.upstairs, self.downstairs = ramp(rise, 0.04, 0.14), ramp(rise, -0.04, -0.14)
        self.run_off, self.run_on = rhythm.running_prints[start], rhythm.running_prints[end]
        self.jump_off = ramp(prints.flight_after[start], 0, 0.05) * (1 - self.run_off) * prints.paired[end]
        self.jump_on = prints.paired[end] * 1.0
        self.run = (self.run_off + self.run_on) / 2 * (1 - self.jump_on)

    def sampled(self, values: Array, phase: Phase) -> Array:
        """Each swing's value, over that swing and the contact before it."""
        return np.concatenate([values, np.zeros((1, *values.shape[1:]))])[phase.visit]


def agility(character: Character, sole: Sole) -> float:
    """Feet that are long for their legs, or stiff, roll less."""
    return min(1.0, (0.34 * character.leg / sole.length) ** 0.7) * float(mix(0.8, 1.0, sole.toe_flex))


def scheduled_tilt(rhythm: Rhythm, swings: Swings, character: Character, sole: Sole, style: Style) -> Array:
    """The foot's tilt over time: heel strike, flat, heel lift, toe-off and swing, each as far as the step calls for."""
    if not len(swings.start):
        return np.zeros(len(rhythm.times))
    prints, tempo = rhythm.prints, rhythm.tempo
    leaving = np.interp(swings.ahead_of_start, [-0.5, -0.15, 0, 0.4, 1, 1.3], [10, 0, -14, -38, -61, -68])
    leaving = mix(mix(leaving, np.minimum(leaving, -25), swings.run_off), -45, swings.jump_off)
    uphill = np.degrees(np.arcsin(prints.frames[swings.end, 2, 0]))
    arriving = np.interp(swings.ahead_of_end, [-0.6, 0, 0.15, 0.5, 1, 1.3], [-26, -8, 0, 9, 18, 23])
    arriving -= np.clip(0.7 * uphill, 0, np.maximum(arriving, 0))
    arriving = mix(arriving, np.minimum(arriving, 8), swings.run_on)
    arriving = mix(arriving, np.minimum(arriving, -12), ramp(style.crouch, 0.3, 0.7))
    arriving = mix(mix(mix(arriving, -2, swings.upstairs), -22, swings.downstairs), -16, swings.jump_on)
    trailing = leaving * mix(1.2, 1.0, swings.jump_on) - 26 * swings.run * np.clip(swings.ahead_of_start, 0, 1.5) / 1.5
    passing = mix(arriving, trailing, mix(0.4, 0.55, swings.run))
    passing -= 12 * swings.upstairs
    reaching = mix(arriving + 2 * (arriving > 0), passing, 0.1 * swings.run)

    stood = (swings.lift - prints.held_from[swings.start]).clip(max=0.75 * tempo)
    stood = np.minimum(stood, np.maximum(1.6 * swings.lift, 0.05 * tempo))  # the heels are down at the start
    stays = (prints.held_until[swings.end] - swings.land).clip(max=0.75 * tempo)
    rising = stood * mix(mix(0.42, 0.58, swings.run_off), 0.25, swings.jump_off)
    keys = [
        (swings.lift - rising, 0 * leaving),
        (swings.lift - 0.42 * rising, 0.33 * leaving),
        (swings.lift, leaving),
        (swings.lift + mix(0.14, 0.27, swings.run) * swings.duration, trailing),
        (swings.lift + 0.53 * swings.duration, passing),
        (swings.lift + 0.9 * swings.duration, reaching),
        (swings.land, arriving),
        (swings.land + mix(0.18, 0.25, swings.run_on) * stays, 0 * arriving),
    ]
    times, tilts = (np.stack(column, axis=1).ravel() for column in zip(*keys, strict=True))
    curve = PchipInterpolator(np.r_[times[0] - 1, times, times[-1] + 1], np.r_[0, np.radians(tilts), 0])
    return curve(rhythm.times.clip(times[0], times[-1])) * agility(character, sole)


def toe_bend(tilt: Array, phase: Phase, sole: Sole, limit: float) -> Array:
    """Toes stay flat as the heel rises, roll once they near their limit, and straighten in the air."""
    limit = max(limit * sole.toe_flex, 1e-6)
    raised, free = np.maximum(-tilt, 0), 0.7 * limit
    bend = np.minimum(raised, free) + (limit - free) * np.tanh(np.maximum(raised - free, 0) / (limit - free))
    return bend * np.maximum(ramp(phase.swung, 0.35, 0), ramp(phase.swung, 0.7, 1))
