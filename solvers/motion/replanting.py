"""Finds where any animation means to stand, so that `planting.py` can take out its sliding and sinking."""

from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise

import numpy as np
from scipy.ndimage import median_filter

from ..arrays import Array, norm
from ..character.model import Character
from ..ik.legs import steady_knees
from ..world.terrain import Terrain
from .contacts import STILL, find_contacts, speed_of
from .model import Motion
from .planting import Floors, plant_feet

_JUMP = 0.12  # in legs, in one frame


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
    progress(0.0)
    contacts = find_contacts(character, motion, terrain)
    if contacts.any(axis=1).mean() < 0.2 and speed_of(motion.root, motion.rate).max() < STILL * character.tempo:
        contacts[:] = False  # a cycle that plays in place is meant to slide
    progress(0.5)
    motion = replace(motion, contacts=contacts)
    planted = plant_feet(character, motion, Floors.under(character, motion, terrain))
    steady_knees(character, planted, motion)
    return planted
