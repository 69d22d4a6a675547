"""Finds where any animation means to stand, so that `planting.py` can take out its sliding and sinking."""

from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.ndimage import distance_transform_edt, grey_opening, maximum_filter1d, median_filter, minimum_filter1d

from ..arrays import UP, Array, norm, ramp, smooth, spans
from ..character.model import Character
from ..ik.legs import steady_knees
from ..progress import Progress
from ..world.terrain import Terrain
from .contacts import STILL, find_contacts, sole_gaps, speed_of
from .model import Motion
from .planting import Floors, plant_feet
from .poses import is_upright, trunk_clearances

_JUMP = 0.12  # in legs, in one frame
_EXACT = 0.0005  # in legs
_DRIFT = 0.012  # in legs, like the next: planting alone takes out less
_FARTHEST_DRIFT = 0.3
_FLIGHT = 0.9  # seconds on a body of reference size, at the most


def replant(character: Character, motion: Motion, terrain: Terrain, progress: Progress = lambda share: None) -> Motion:
    """The same motion with its feet planted, and with its contacts added to. Nothing carries across a cut."""
    result = motion.take(slice(None))
    for start, stop in pairwise([0, *_cuts(character, motion), len(motion)]):
        if stop - start >= 3:
            shot = _replant_shot(character, motion.take(slice(start, stop)), terrain, progress)
            for name in ("root", "turns", "contacts"):
                getattr(result, name)[start:stop] = getattr(shot, name)
    return result


def heights_off_floor(character: Character, motion: Motion, terrain: Terrain, obstacles: Any) -> Array:
    """Returns how far the body has drifted up: the lower envelope of its soles, or the height of one that is marked.

    A body that is not upright, is far up, or is next to an obstacle may be resting on something.
    """
    leg, second = character.leg, character.tempo * motion.rate
    gaps = np.maximum(sole_gaps(character, motion, terrain), 0)
    lowest = np.minimum(gaps.min(axis=1), trunk_clearances(character, motion) * leg).clip(0)
    width = 2 * round(_FLIGHT * second / 2) + 1
    troughs = np.flatnonzero(lowest < minimum_filter1d(lowest, width // 3) + _DRIFT * leg / 4)
    heights = np.interp(np.arange(len(lowest)), troughs, lowest[troughs])
    heights = np.minimum(heights, grey_opening(lowest, width) + 0.1 * leg)
    rests = (heights > _FARTHEST_DRIFT * leg) | ~is_upright(character, motion)
    if len(obstacles):
        rests |= obstacles.tree.are_near(motion.root - 0.5 * leg * UP, 0.7 * leg)
    heights *= ~maximum_filter1d(rests, width) & (heights.max() > _DRIFT * leg)
    marked = np.where(motion.contacts[:, :2], gaps, np.inf).min(axis=1)
    is_marked = marked < 5 * leg
    if is_marked.any():
        rows = np.arange(len(motion))
        shares = ramp(distance_transform_edt(~is_marked), second, 0.2 * second)
        heights = np.maximum(heights, np.interp(rows, rows[is_marked], np.minimum(marked, lowest)[is_marked]) * shares)
    return smooth(heights, 0.06 * second)


def _cuts(character: Character, motion: Motion) -> Array:
    """The frames on which the hips or a foot are suddenly elsewhere, as when a cycle starts again."""
    moves = norm(np.diff(motion.heads()[:, [0, *(leg[2] for leg in character.stance.legs)]], axis=0))
    usual = median_filter(moves, (5, 1), mode="mirror")
    return 1 + np.flatnonzero((moves > 2.5 * usual + _JUMP * character.leg).any(axis=1))


def _trim_to_exact(character: Character, motion: Motion, terrain: Terrain, contacts: Array) -> None:
    """A foot that is exactly on the ground for most of a contact shows to the frame when it lands and lifts."""
    is_down = np.abs(sole_gaps(character, motion, terrain)) < _EXACT * character.leg
    for side in range(2):
        for start, stop in spans(contacts[:, side]):
            if is_down[start:stop, side].mean() > 0.6:
                exact = start + np.flatnonzero(is_down[start:stop, side])
                contacts[start : exact[0], side] = contacts[exact[-1] + 1 : stop, side] = False
        for start, stop in spans(is_down[:, side]):
            contacts[start:stop, side] |= contacts[start:stop, side].mean() > 0.6


def _replant_shot(character: Character, motion: Motion, terrain: Terrain, progress: Progress) -> Motion:
    progress(0.0)
    contacts = find_contacts(character, motion, terrain)
    if contacts.any(axis=1).mean() < 0.2 and speed_of(motion.root, motion.rate).max() < STILL * character.tempo:
        contacts[:] = False  # a cycle that plays in place is meant to slide
    _trim_to_exact(character, motion, terrain, contacts)
    progress(0.5)
    motion = replace(motion, contacts=contacts | motion.contacts[:, :2])
    planted = plant_feet(character, motion, Floors.under(character, motion, terrain))
    steady_knees(character, planted, motion)
    return planted
