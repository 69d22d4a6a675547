"""Lays floor work, which is captured on the level, onto a slope or onto stairs."""

import numpy as np

from ..arrays import UP, Array, ramp, smooth
from ..character.model import Character
from ..ik.arms import move_wrist
from ..ik.legs import ankles_of, move_ankles
from ..rotations import between, blend, rotate
from ..world.terrain import Terrain
from .fairing import smoothest_above
from .model import Motion

# In legs.
_LEVEL = 0.02
_FROM_ABOVE = 0.9  # the hips' floor: where the ground round them is looked for
_STEP = 0.3  # the deepest that skin is looked for in the ground
_UNSEEN = 0.006
_ASIDE = 0.025 * np.array([(0, 0, 0), (1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0)])


def _depths(character: Character, motion: Motion, terrain: Terrain) -> Array:
    """Returns (frame, part): how far up each would have to go. Skin that only grazes a riser counts for nothing."""
    points = character.lying_points(motion)
    depths = terrain.heights(points + _STEP * character.leg * UP) - points[..., 2]
    is_deep = depths > _LEVEL * character.leg
    beside = terrain.heights(points[is_deep][:, None] + (_ASIDE / 2 + _STEP * UP) * character.leg)
    depths[is_deep] = beside.min(axis=1) - points[is_deep][:, 2]
    return np.maximum(depths.max(axis=2), -character.leg)


def _above(character: Character, motion: Motion, needed: Array, is_free: Array) -> Array:
    return smoothest_above(needed, is_free, 1 / motion.rate / character.tempo) * is_free


def laid_on(character: Character, motion: Motion, terrain: Terrain, floor: Array) -> Motion:
    """`motion` is on the level of the point `floor`. It is tipped with the ground for as long as it is down."""
    leg = character.leg
    stance = character.stance
    heads = motion.heads()
    ends = [limb[2] for limb in stance.legs + stance.arms]
    places = heads[:: max(len(motion) // 20, 1)].reshape(-1, 3) * (1, 1, 0)
    heights = terrain.heights(places + (floor[2] + _FROM_ABOVE * leg) * UP) - floor[2]
    is_known = np.abs(heights) < 1.5 * leg
    if not is_known.any() or np.abs(heights[is_known]).max() < _LEVEL * leg:
        return motion
    levers = (places - floor)[is_known] * (1, 1, 0) + UP
    plane = np.linalg.solve(levers.T @ levers + 1e-3 * np.eye(3), levers.T @ heights[is_known])
    tilt = between(UP, UP - plane * (1, 1, 0))
    is_down = ramp(motion.root[:, 2] - floor[2], 0.85 * leg, 0.35 * leg)[:, None]
    tilts = blend(np.broadcast_to(np.eye(3), (len(motion), 3, 3)), tilt, smooth(is_down, 0.15 * motion.rate))
    under = motion.root * (1, 1, 0) + floor[2] * UP
    laid = motion.moved(tilts, under - rotate(tilts, under) + np.outer(((under - floor) + UP) @ plane, UP))

    # Hands and feet keep their own height over whatever is under them.
    goals = floor + (heads[:, ends] - floor) @ tilt.T
    grounds = terrain.heights(goals * (1, 1, 0) + (floor[2] + _FROM_ABOVE * leg) * UP)
    grounds = smooth(np.where(np.abs(grounds - floor[2]) < 1.5 * leg, grounds, floor[2]), 0.06 * motion.rate)
    own = heads[:, ends, 2] - floor[2]
    goals[..., 2] = grounds + own
    goals += (laid.heads()[:, ends] - goals) * ramp(own, 0.2 * leg, 0.5 * leg)[..., None]
    laid.root[:, :2] += smooth((goals - laid.heads()[:, ends])[:, :2, :2].mean(axis=1), 0.15 * motion.rate)
    feet = [part for each in stance.legs for part in each[2:]]
    laid.turns[:, feet] = motion.turns[:, feet]
    move_ankles(character, laid, goals[:, :2])
    for at, arm in enumerate(stance.arms, 2):
        move_wrist(laid, arm, goals[:, at])
    return laid


def clear_of(character: Character, motion: Motion, terrain: Terrain, keeps_end: bool = True) -> Motion:
    """Returns it with hands and free feet lifted out of the ground, and the hips for all else. Its start stays."""
    stance = character.stance
    motion = motion.take(slice(None))
    is_free = np.r_[False, np.ones(len(motion) - 2, dtype=bool), not keeps_end]
    hands = [list(arm[1:]) for arm in stance.arms]
    feet = [list(leg[2:]) for leg in stance.legs]
    others = np.setdiff1d(np.arange(len(stance.figure)), [part for parts in hands + feet for part in parts])
    for is_last in (False, False, True):
        depths = _depths(character, motion, terrain) - _UNSEEN * character.leg
        if depths.max() <= 0:
            break
        heads = motion.heads()
        ankles = ankles_of(character, heads)
        lift = _above(character, motion, depths[:, others].max(axis=1), is_free)
        if is_last:  # an elbow that its wrist could not lift
            lift = _above(character, motion, np.delete(depths, np.concatenate(feet), axis=1).max(axis=1), is_free)
        motion.root[:, 2] += lift
        for side, parts in enumerate(feet):
            is_up = smooth(~motion.contacts[:, side], 0.05 * motion.rate)
            needed = np.maximum(_above(character, motion, depths[:, parts].max(axis=1), is_free), lift) * is_up
            ankles[:, side, 2] += needed
        move_ankles(character, motion, ankles)
        for arm, parts in zip(stance.arms, hands, strict=True) if not is_last else ():
            needed = _above(character, motion, depths[:, parts].max(axis=1), is_free)
            is_high = ramp(depths[:, parts].max(axis=1), -0.03 * character.leg, -0.2 * character.leg)
            move_wrist(motion, arm, heads[:, arm[2]] + np.outer(np.maximum(needed, lift * is_high), UP))
    return motion
