"""Makes the skin of planted feet rest on the ground and stay put.

Bones alone cannot promise that: vertices of the heel often follow the shin in part, and those of the ball crease.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import maximum_filter1d

from ..arrays import UP, Array, dot, interpolate, norm, ramp, spans
from ..character.model import Character
from ..ik.legs import bring_within_reach, move_ankles, steady_knees
from ..world.terrain import FlatGround, Terrain
from .contacts import NEAR_GROUND, ground_under_sole, sole_points, swing_clearance
from .fairing import bridge, smoothest_above
from .model import FEET, Motion

_PASSES = 3  # moving an ankle turns the shin, which moves the skin again by a small fraction
_TOUCHING = 0.0035  # in legs, like those below
_SUNK = 0.04  # the most that skin is looked for under the ground, or lowered to meet it
_STILL = 0.0002
_SETTLED = 0.002
_LETTING_GO = 0.12  # seconds in which a foot that is kept off the ground comes down, on a body of reference size
_ON_A_STEP = 0.8 * NEAR_GROUND


@dataclass(frozen=True, eq=False)
class Floors:
    """The plane under each foot. Arrays are (frame, side, ...)."""

    points: Array
    normals: Array
    clearance: Array  # the least height of a foot that is not planted
    uneven: Array  # where the plane is only roughly right, and the terrain itself is asked
    terrain: Terrain
    holds_start: bool = False  # a foot that stands on the first frame stays where it is then
    holds_landings: bool = False  # and so does each that lands, so that nothing later changes its step
    is_hasty: bool = False  # as in a crowd: it stops as soon as the pelvis has little left to give
    keeps_ends: bool = False  # both feet stay exactly as they are on the first and the last frame
    kept: Array | None = None  # (frame): key poses, in which both feet stay exactly as they are
    lets_go: float = 0.0  # if set, a limb is unchanged this many seconds from a contact, on a body of reference size

    @classmethod
    def under(cls, character: Character, motion: Motion, terrain: Terrain) -> "Floors":
        """Returns those of the terrain. A foot that rests well above it stands on something else, and stays there."""
        contacts = motion.contacts[:, FEET]
        heads = motion.heads()
        levels = np.zeros(contacts.shape)
        uneven = contacts.copy()
        for side in range(2):
            skin = sole_points(character, motion, heads, side)
            lowest = skin[..., 2].min(axis=1)
            levels[:, side], is_level = ground_under_sole(skin, terrain, character.leg)
            uneven[:, side] &= ~is_level
            for start, stop in spans(contacts[:, side]):
                if np.median(lowest[start:stop] - levels[start:stop, side]) > _ON_A_STEP * character.leg:
                    levels[start:stop, side] = np.median(lowest[start:stop])
                    uneven[start:stop, side] = False
        return cls(
            points=levels[..., None] * UP,
            normals=np.broadcast_to(UP, (*levels.shape, 3)),
            clearance=swing_clearance(contacts, character.leg, motion.rate) * contacts.any(axis=0),
            uneven=uneven,
            terrain=terrain,
        )

    @classmethod
    def level(
        cls, character: Character, motion: Motion, heights: Array | float = 0.0, holds_start: bool = False
    ) -> "Floors":
        """Horizontal ones, at these (frame, side) heights."""
        normals = np.broadcast_to(UP, (*motion.contacts.shape, 3))
        clearance = swing_clearance(motion.contacts, character.leg, motion.rate)
        points = np.asarray(heights)[..., None] * normals
        return cls(points, normals, clearance, np.zeros_like(motion.contacts), FlatGround(), holds_start)


def plant_feet(
    character: Character, motion: Motion, floors: Floors, passes: int = _PASSES, share: float = 1.0
) -> Motion:
    """Moves the ankles just enough, and the pelvis only if it must. The feet's rotations stay as they are."""
    motion = replace(motion, root=motion.root.copy(), turns=motion.turns.copy())
    interval = 1 / motion.rate / character.tempo
    for count in range(passes):
        heads = motion.heads()
        ankles = heads[:, [leg[2] for leg in character.stance.legs]]
        for side in range(2):
            skin = sole_points(character, motion, heads, side)
            ankles[:, side] += share * correction(skin, motion.contacts[:, side], floors, side, character.leg, interval)
        if count < passes - 1:
            bring_within_reach(character, motion, ankles)
        move_ankles(character, motion, ankles)
    return motion


def plant_steadily(character: Character, motion: Motion, floors: Floors) -> Motion:
    """For motion whose knees may be nearly straight. Steadying them turns the shins, so the feet are planted again."""
    settled = _SETTLED * character.leg
    result = plant_feet(character, motion, floors, 2)
    heads = result.heads()
    if np.abs(heads - motion.heads()).max() < settled / 2:
        return result
    for _ in range(2):
        steady_knees(character, result, motion)
        steadied = result.heads()
        result = plant_feet(character, result, floors, 2)
        before, heads = heads, result.heads()
        if np.abs(heads - steadied).max() < settled / 2:
            return result
        if floors.is_hasty and np.abs(heads - before)[:, 0].max() < 5 * settled:
            return result
    for _ in range(4):  # skin that follows a nearly straight leg's shin overshoots, so these go part of the way
        result = plant_feet(character, result, floors, 2, 0.55)
        before, heads = heads, result.heads()
        if np.abs(heads - before).max() < settled:
            break
    return result


def correction(skin: Array, planted: Array, floors: Floors, side: int, leg: float, interval: float) -> Array:
    """Returns the (frame, xyz) shift that plants the (frame, vertex, xyz) skin of a foot, a hand or a knee."""
    normals = floors.normals[:, side]
    heights = (skin @ normals[..., None])[..., 0] - dot(floors.points[:, side], normals)[:, None]
    uneven = floors.uneven[:, side]
    if uneven.any():
        gaps = skin[uneven, :, 2] - floors.terrain.heights(skin[uneven] + _SUNK * leg * UP)
        heights[uneven] = np.minimum(gaps * normals[uneven, 2:], heights[uneven] + _SUNK * leg)
    lowest = heights.min(axis=1)

    # Trust the touching vertices that move least: a rolling foot has a still one, and its neighbours must not drag it.
    above = np.maximum(heights[1:] - lowest[1:, None], heights[:-1] - lowest[:-1, None])
    touching = above <= np.maximum(above.min(axis=1, keepdims=True), _TOUCHING * leg)
    moves = np.diff(skin, axis=0) @ (np.eye(3) - normals[1:, None] * normals[1:, :, None])
    trust = touching / (dot(moves, moves) + (_STILL * leg) ** 2)
    slips = (trust[:, None] @ moves)[:, 0] / trust.sum(axis=1, keepdims=True)
    drift = np.vstack([np.zeros(3), np.cumsum(slips * (planted[1:] & planted[:-1])[:, None], axis=0)])
    posed = np.zeros(len(skin))  # how high a key pose has the sole
    for start, stop in spans(planted):
        if floors.kept is not None and len(keys := np.flatnonzero(floors.kept[start:stop])):
            rows = np.arange(stop - start)
            # What two poses leave to be slid is least seen while the sole twists or rolls anyway.
            spread = (norm(moves - slips[:, None]) * touching)[start : stop - 1].max(axis=1, initial=0)
            twisted = np.r_[0, np.cumsum(spread + 0.1 * _STILL * leg)]
            drift[start:stop] -= interpolate(twisted, twisted[keys], drift[start + keys])
            beyond = np.maximum(keys[0] - rows, rows - keys[-1]) * interval
            posed[start:stop] = np.interp(rows, keys, lowest[start + keys]) * ramp(beyond, 2 * _LETTING_GO, 0)
            continue
        holds_start = floors.holds_landings or ((floors.holds_start or floors.keeps_ends) and not start)
        drift[start:stop] -= _anchor(drift[start:stop], holds_start, floors.keeps_ends and stop == len(skin))

    wanted = (posed - lowest)[:, None] * normals - drift
    known = planted.copy()
    if floors.kept is not None:
        wanted[floors.kept], known[floors.kept] = 0.0, True
    for end in (0, -1) if floors.keeps_ends else ():
        times = np.abs(np.arange(len(skin)) - end % len(skin)) * interval
        fade = ramp(times, min(_LETTING_GO, times.max()), 0) if planted[end] else times == 0
        wanted -= np.outer(fade, wanted[end])
        known[end] = True
    is_far = np.zeros_like(known)
    if floors.lets_go:
        is_far = ~maximum_filter1d(known, 2 * round(floors.lets_go / interval) + 1)
    shift = bridge(wanted * ~is_far[:, None], known | is_far, interval) if known.any() else 0 * drift
    short = floors.clearance[:, side] - lowest - dot(shift, normals)
    return shift + (smoothest_above(short, ~known, interval) * ~known)[:, None] * normals


def _anchor(drift: Array, holds_start: bool, holds_end: bool) -> Array:
    """Returns the part of a contact's (frame, xyz) drift that is left in."""
    if holds_start and holds_end:
        return np.linspace(drift[0], drift[-1], len(drift))
    if holds_start or holds_end:
        return drift[0 if holds_start else -1]
    return drift.mean(axis=0)
