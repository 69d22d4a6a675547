"""Lays an animation onto ground that it was not made for, so that the search has something possible to follow."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import maximum_filter1d

from ..arrays import UP, Array, norm, ramp, smooth, smooth_travel, spans, unit
from ..character.model import Character
from ..ik.legs import ankles_of, move_ankles, move_end
from ..motion.fairing import smoothest_above
from ..motion.model import Motion
from ..rotations import from_vectors
from ..world.terrain import Terrain

_HIGHEST = 0.6  # in legs, like those below: anything higher is a wall
_FITS = 0.03
_MARGIN = 0.04  # over which a foot swings
_OVER = 0.08  # and a dive passes, since the body strays from it
_DRAWN_UP = 0.2
_TIPPED = 0.4  # the cosine of the chest's tilt in a dive
_FLOATING = 0.3  # of gravity
_AROUND = np.array([(1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0)])


@dataclass(frozen=True)
class Surroundings:
    """What stands still, as one terrain."""

    ground: Terrain
    obstacles: Terrain | None
    is_whole: bool = True  # no part of the ground moves

    def tops(self, points: Array) -> Array:
        found = self.ground.tops(points)
        return found if self.obstacles is None else np.maximum(found, self.obstacles.tops(points))

    def heights(self, points: Array) -> Array:
        found = self.ground.heights(points)
        return found if self.obstacles is None else np.maximum(found, self.obstacles.heights(points))

    def first_hit(self, origin: Array, direction: Array) -> Array | None:
        hits = (each.first_hit(origin, direction) for each in (self.ground, self.obstacles) if each is not None)
        return min((hit for hit in hits if hit is not None), key=lambda hit: float(norm(hit - origin)), default=None)

    def gaps(self, points: Array, depth: float) -> Array:
        """How high each is above what is under it. One that is in a surface by up to `depth` is below it."""
        return points[..., 2] - self.heights(points + depth * UP)


def _levels(ground: Terrain, way: Array, start: float, leg: float) -> Array:
    """The ground along a way, followed from one frame to the next so that it is never a ceiling."""
    levels, level = [], start
    for point in way:
        found = ground.heights(np.array([[point[0], point[1], level + _HIGHEST * leg]]))[0]
        level = found if found > level - 1.2 * leg else level  # a gap is there to be jumped
        levels.append(level)
    return np.array(levels)


def _lift_legs(character: Character, motion: Motion, lifts: Array, clearances: Array) -> None:
    """Raises each ankle by its (frame, side) lift, and the pelvis with the feet that bear it."""
    ankles, blur = ankles_of(character, motion.heads()), 0.12 * character.tempo * motion.rate
    weights = ramp(clearances, 0.06 * character.leg, 0) + 0.02
    motion.root[:, 2] += smooth_travel(
        (weights * lifts).sum(axis=1, keepdims=True) / weights.sum(axis=1, keepdims=True), blur
    )[:, 0]
    move_ankles(character, motion, ankles + lifts[..., None] * UP)


def _soles(character: Character, motion: Motion) -> Array:
    """(frame, side, point, xyz)"""
    points = character.outline_points(motion)[:, :, ::2]
    return np.stack([points[:, list(leg[2:])].reshape(len(motion), -1, 3) for leg in character.stance.legs], axis=1)


def _onto_ground(character: Character, motion: Motion, around: Surroundings) -> None:
    """If it goes over a level floor better than over the ground, that floor is bent to the ground."""
    leg, points = character.leg, character.outline_points(motion)[:, :, ::3].reshape(len(motion), -1, 3)
    lowest = points[..., 2].min(axis=1)
    level, gaps = np.quantile(lowest, 0.2), around.gaps(points, _HIGHEST * leg / 2).min(axis=1)
    misfit = np.quantile(np.abs(np.clip(gaps, -leg, leg)), 0.9)
    if misfit < np.quantile(np.abs(lowest - level), 0.9) + _FITS * leg:
        return
    levels = _levels(around.ground, motion.root, level, leg)
    if levels[0] < level - _FITS * leg and np.ptp(levels) < _FITS * leg:
        return  # it is in the air, or on something that is not ground
    soles = _soles(character, motion)
    under = around.ground.heights(
        np.concatenate([soles[..., :2], 0 * soles[..., :1] + (levels + _HIGHEST * leg)[:, None, None, None]], axis=3)
    )
    under = np.where(under > (levels - _HIGHEST * leg)[:, None, None], under, levels[:, None, None])
    clearances = soles[..., 2].min(axis=2) - level
    flat = soles[..., :2] - soles[..., :2].mean(axis=2, keepdims=True)
    spread = flat.swapaxes(2, 3) @ flat + 1e-4 * leg**2 * np.eye(2)
    slopes = np.linalg.solve(spread, flat.swapaxes(2, 3) @ under[..., None])[..., 0]
    is_plane = np.ptp(under - (flat @ slopes[..., None])[..., 0], axis=2) < 0.01 * leg
    slopes = smooth(slopes * is_plane[..., None], 0.04 * motion.rate)
    tilts = (
        unit(np.stack([slopes[..., 1], -slopes[..., 0], 0 * slopes[..., 0]], axis=-1))
        * np.arctan(norm(slopes))[..., None]
    )
    for side, parts in enumerate(character.stance.legs):
        motion.turns[:, list(parts[2:])] = from_vectors(tilts[:, side])[:, None] @ motion.turns[:, list(parts[2:])]
    lifts = (under - _soles(character, motion)[..., 2]).max(axis=2) + clearances
    _lift_legs(character, motion, _eased(lifts, clearances, character, motion.rate), clearances)


def _eased(lifts: Array, clearances: Array, character: Character, rate: float) -> Array:
    """A foot in the air rises in good time for what it must get over."""
    reach, swinging = 0.1 * character.tempo * rate, ramp(clearances, 0.004 * character.leg, 0.02 * character.leg)
    early = smooth(maximum_filter1d(lifts, 2 * round(1.3 * reach) + 1, axis=0), 0.5 * reach)
    abrupt = np.minimum(np.abs(early - smooth_travel(lifts, reach)), _MARGIN * character.leg)
    return smooth(lifts + swinging * (np.maximum(early - lifts, 0) + abrupt), 0.25 * reach)


def _over_obstacles(character: Character, motion: Motion, around: Surroundings) -> None:
    """Whatever low thing the feet or the trunk would go through, they go onto."""
    leg, stance = character.leg, character.stance

    def sunk(points: Array) -> Array:
        tops, floors = around.tops(points + 0.005 * UP), around.ground.tops(points + 0.1 * leg * UP)
        with np.errstate(invalid="ignore"):
            return np.where(tops - floors < _HIGHEST * leg, np.maximum(tops - points[..., 2], 0), 0)

    soles = _soles(character, motion)
    lifts, clearances = sunk(soles).max(axis=2), around.gaps(soles, 0.02 * leg).min(axis=2)
    if lifts.max() > _FITS * leg:
        _lift_legs(character, motion, _eased(lifts, clearances, character, motion.rate), clearances)
    trunk = [part for part in (0, *stance.spine, stance.head) if part >= 0]
    needed = sunk(character.outline_points(motion)[:, trunk, ::2]).max(axis=(1, 2))
    if needed.max() > _FITS * leg:
        motion.root[:, 2] += smoothest_above(
            needed, np.ones(len(motion), dtype=bool), 0.6 / motion.rate / character.tempo
        )


def _over_in_a_dive(character: Character, motion: Motion, around: Surroundings) -> None:
    """A body that is tipped over, and passes an obstacle with no touch of the ground there, goes over it as a whole."""
    leg = character.leg
    points = character.outline_points(motion)[:, :, ::2]
    floors = around.ground.tops(points + 0.1 * leg * UP)
    tops = np.max([around.tops(points + leg * (_MARGIN * way - 2 * _MARGIN * UP)) for way in _AROUND], axis=0)
    with np.errstate(invalid="ignore"):
        needed = np.where((tops - floors > _FITS * leg) & (tops - floors < leg), tops + _OVER * leg - points[..., 2], 0)
        is_grounded = (needed > 0) & (points[..., 2] - floors < 2 * _MARGIN * leg)
    needed = np.maximum(needed, 0)
    is_tipped = motion.turns[:, character.stance.chest, 2, 2] < _TIPPED
    if is_grounded.any() or not (needed[is_tipped] > (_OVER + _MARGIN) * leg).any():
        return
    # Limbs that hang down are drawn up, as far as they go, and the rest is a higher leap.
    ends = character.stance.legs + character.stance.arms
    free, interval = np.ones(len(motion), dtype=bool), 1 / motion.rate / character.tempo
    by_part = needed.max(axis=2)
    for limb in ends:
        by_part[:, list(limb[1:])] = np.maximum(by_part[:, list(limb[1:])] - _DRAWN_UP * leg, 0)
    leap = smoothest_above(by_part.max(axis=1), free, 0.6 * interval)
    motion.root[:, 2] += leap
    heads = motion.heads()
    for limb in ends:
        lift = smoothest_above(needed[:, list(limb[1:])].max(axis=(1, 2)) - leap, free, interval)
        way = 1 if limb in character.stance.legs else -1
        move_end(motion, limb, heads[:, limb[2]] + np.outer(lift, UP), way * motion.turns[:, limb[0], :, 1], heads)


def _down_to_the_floor(character: Character, motion: Motion, around: Surroundings) -> None:
    """Between rough keys a body that lies may float. Where it does not fall as one in the air would, it is lowered."""
    gaps = around.gaps(character.lying_points(motion).reshape(len(motion), -1, 3), _MARGIN * character.leg).min(axis=1)
    is_lying = motion.turns[:, character.stance.chest, 2, 2] < _TIPPED
    heights = character.centre_of_mass(motion)[:, 2]
    for start, stop in spans(gaps > 0):
        if (
            stop - start < 3
            or not is_lying[start:stop].all()
            or not _OVER < gaps[start:stop].max() / character.leg < _DRAWN_UP
        ):
            continue
        pull = -2 * np.polyfit(np.arange(stop - start) / motion.rate, heights[start:stop], 2)[0]
        if pull < _FLOATING * character.gravity:
            motion.root[start:stop, 2] -= gaps[start:stop]


def adapt(character: Character, motion: Motion, around: Surroundings) -> Motion:
    motion = motion.take(slice(None))
    if around.is_whole:
        _onto_ground(character, motion, around)
        _down_to_the_floor(character, motion, around)
    if around.obstacles is not None:
        _over_in_a_dive(character, motion, around)
        _over_obstacles(character, motion, around)
    return motion
