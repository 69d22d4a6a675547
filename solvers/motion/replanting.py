"""Finds where any animation means to stand, so that `planting.py` can take out its sliding and sinking."""

from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise

import numpy as np
from scipy.ndimage import median_filter

from ..arrays import UP, Array, norm, spans
from ..character.model import Character
from ..ik.legs import steady_knees
from ..world.terrain import FlatGround, Terrain
from .contacts import CLEARANCE, NEAR_GROUND, STILL, close_gaps, resting, speed_of, swing_clearance
from .model import Motion
from .planting import Floors, plant_feet, sole_points

_JUMP = 0.12  # in legs, in one frame


def _ground_under(skin: Array, terrain: Terrain, leg: float) -> Array:
    """(frame): the level of a plane that is as far below the sole as the ground is."""
    probes = skin[:, :: max(skin.shape[1] // 10, 1)]
    ground = np.maximum(terrain.heights(probes + 0.2 * leg * UP), probes[..., 2] - 10 * leg)
    return probes[..., 2].min(axis=1) - (probes[..., 2] - ground).min(axis=1)


def replant(
    character: Character, motion: Motion, terrain: Terrain, progress: Callable[[float], None] = lambda share: None
) -> Motion:
    """The same motion with its feet planted, and with its contacts filled in. Nothing carries across a cut."""
    result = motion.take(slice(None))
    for start, stop in pairwise([0, *_cuts(character, motion), len(motion)]):
        if stop - start >= 3:
            shot = _replant_shot(character, motion.take(slice(start, stop)), terrain, progress)
            for name in ("root", "turns", "contacts"):
                getattr(result, name)[start:stop] = getattr(shot, name)
    return result


def _cuts(character: Character, motion: Motion) -> Array:
    """The frames on which the hips or a foot are suddenly elsewhere, as when a cycle starts again."""
    moves = norm(np.diff(motion.heads()[:, [0, *(leg[2] for leg in character.stance.legs)]], axis=0))
    usual = median_filter(moves, (5, 1), mode="mirror")
    return 1 + np.flatnonzero((moves > 2.5 * usual + _JUMP * character.leg).any(axis=1))


def _replant_shot(character: Character, motion: Motion, terrain: Terrain, progress: Callable[[float], None]) -> Motion:
    leg, rate, heads = character.leg, motion.rate, motion.heads()
    body_speed = speed_of(motion.root, rate)
    contacts, levels = np.zeros((len(motion), 2), dtype=bool), np.zeros((len(motion), 2))
    on_ground, gaps = ~contacts, levels.copy()
    for side in range(2):
        progress(side / 4)
        skin = sole_points(character, motion, heads, side)
        levels[:, side] = _ground_under(skin, terrain, leg)
        lowest = skin[..., 2].min(axis=1)
        heights = gaps[:, side] = lowest - levels[:, side]
        contacts[:, side] = resting(skin, heights, body_speed, leg, rate)
        for start, stop in spans(contacts[:, side]):
            if np.median(heights[start:stop]) > NEAR_GROUND * leg:
                levels[start:stop, side], on_ground[start:stop, side] = np.median(lowest[start:stop]), False
    close_gaps(contacts, gaps.min(axis=1) < CLEARANCE * leg, 0.25 * character.tempo * rate)
    if contacts.any(axis=1).mean() < 0.2 and body_speed.max() < STILL * character.tempo:
        contacts[:] = False  # a cycle that plays in place is meant to slide
    clearance = swing_clearance(contacts, leg, rate) * contacts.any(axis=0)
    progress(0.5)
    uneven = contacts & on_ground & (not isinstance(terrain, FlatGround))
    floors = Floors(levels[..., None] * UP, np.broadcast_to(UP, (*levels.shape, 3)), clearance, uneven, terrain)
    planted = plant_feet(character, replace(motion, contacts=contacts), floors)
    steady_knees(character, planted, motion)
    return planted
