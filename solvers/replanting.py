"""Finds where any animation means to stand, so that `planting.py` can take out its sliding and sinking."""

from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise

import numpy as np
from scipy.ndimage import binary_closing, maximum_filter1d, median_filter

from .arrays import UP, Array, norm, ramp, smooth, spans
from .character.model import Character
from .ik.legs import steady_knees
from .motion import Motion
from .planting import Floors, plant_feet, sole_points
from .terrain import FlatGround, Terrain

# In legs.
_NEAR_GROUND = 0.12  # a foot that rests higher stands on something that is not in the ground collection
_LIFTED = 0.012  # above where it rested
_CLEARANCE = 0.0085
_JUMP = 0.12  # in one frame
_STILL = 0.45  # metres per second on a body of reference size


def _ground_under(skin: Array, terrain: Terrain, leg: float) -> Array:
    """(frame): the level of a plane that is as far below the sole as the ground is."""
    probes = skin[:, :: max(skin.shape[1] // 10, 1)]
    ground = np.maximum(terrain.heights(probes + 0.2 * leg * UP), probes[..., 2] - 10 * leg)
    return probes[..., 2].min(axis=1) - (probes[..., 2] - ground).min(axis=1)


def _resting(skin: Array, heights: Array, body_speed: Array, character: Character, rate: float) -> Array:
    """A foot rests while it is level and much slower than the body: a swinging foot is faster."""
    tempo, leg = character.tempo, character.leg
    low = skin[..., 2] < skin[..., 2].min(axis=1, keepdims=True) + 0.03 * leg
    speeds = np.where(low, norm(np.gradient(skin, axis=0)), np.inf).min(axis=1) * rate
    speeds = median_filter(speeds, 2 * round(0.015 * rate) + 1, mode="nearest")
    swinging = maximum_filter1d(speeds, 2 * round(0.6 * tempo * rate) + 1)
    resting = speeds < np.maximum(_STILL * tempo, np.clip(0.3 * swinging, 0.65 * body_speed, 1.5 * body_speed))
    resting |= binary_closing(resting, np.ones(max(round(0.1 * tempo * rate), 1)))
    for start, stop in spans(resting):
        level = np.quantile(heights[start:stop], 0.25)
        # What is higher is lifting off or landing, unless the foot comes down again in between.
        lifted = heights[start:stop] > max(level, 0) + _LIFTED * leg
        resting[start:stop] = ~lifted | (binary_closing(~lifted, np.ones(max(round(0.1 * rate), 1))))
    for start, stop in spans(resting):
        is_apex = heights[start:stop].min() > _NEAR_GROUND * leg and stop - start < 0.3 * tempo * rate
        resting[start:stop] = stop - start >= 0.05 * tempo * rate and not is_apex
    return resting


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
    body_speed = norm(smooth(np.gradient(motion.root[:, :2], axis=0), 0.15 * rate)) * rate
    contacts, levels = np.zeros((len(motion), 2), dtype=bool), np.zeros((len(motion), 2))
    on_ground, (clearance, gaps) = ~contacts, np.zeros((2, *levels.shape))
    for side in range(2):
        progress(side / 4)
        skin = sole_points(character, motion, heads, side)
        levels[:, side] = _ground_under(skin, terrain, leg)
        lowest = skin[..., 2].min(axis=1)
        heights = gaps[:, side] = lowest - levels[:, side]
        contacts[:, side] = _resting(skin, heights, body_speed, character, rate)
        for start, stop in spans(contacts[:, side]):
            if np.median(heights[start:stop]) > _NEAR_GROUND * leg:
                levels[start:stop, side], on_ground[start:stop, side] = np.median(lowest[start:stop]), False
    _close_gaps(contacts, gaps.min(axis=1) < _CLEARANCE * leg, 0.25 * character.tempo * rate)
    if contacts.any(axis=1).mean() < 0.2 and body_speed.max() < _STILL * character.tempo:
        contacts[:] = False  # a cycle that plays in place is meant to slide
    for side in np.flatnonzero(contacts.any(axis=0)):
        clearance[:, side] = _CLEARANCE * leg * _away_from(contacts[:, side], rate)
    progress(0.5)
    uneven = contacts & on_ground & (not isinstance(terrain, FlatGround))
    floors = Floors(levels[..., None] * UP, np.broadcast_to(UP, (*levels.shape, 3)), clearance, uneven, terrain)
    planted = plant_feet(character, replace(motion, contacts=contacts), floors)
    steady_knees(character, planted, motion)
    return planted


def _close_gaps(contacts: Array, touching: Array, longest: float) -> None:
    """A walk that skids from one foot to the other must not become a run."""
    for start, stop in spans(~contacts.any(axis=1)):
        if start > 0 and stop < len(contacts) and stop - start <= longest and touching[start:stop].all():
            middle = (start + stop) // 2
            contacts[start : middle + 1] |= contacts[start - 1]
            contacts[middle:stop] |= contacts[stop]


def _away_from(contacts: Array, rate: float) -> Array:
    """0 in a contact, and 1 from a thirtieth of a second away."""
    frames = np.arange(len(contacts))
    last = np.maximum.accumulate(np.where(contacts, frames, -np.inf))
    coming = np.minimum.accumulate(np.where(contacts, frames, np.inf)[::-1])[::-1]
    return ramp(np.minimum(frames - last, coming - frames), 0, rate / 30)
