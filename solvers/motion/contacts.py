"""Tells when a foot, a hand or a knee rests, from how its skin moves."""

from dataclasses import replace

import numpy as np
from scipy.ndimage import binary_closing, maximum_filter1d, median_filter

from ..arrays import UP, Array, norm, ramp, smooth, spans
from ..character.model import REFERENCE_LEG, Character
from ..world.terrain import Terrain
from .model import FEET, Motion

# In legs.
NEAR_GROUND = 0.12  # a foot that rests higher stands on something that is not in the ground collection
CLEARANCE = 0.0085
_LIFTED = 0.012  # above where it rested
_ON_THE_GROUND = 0.03
_BEARING = 0.15  # the highest that a wrist or a knee is over the floor that it bears on
_DRAGGED = 0.2
_CARRYING = 0.3  # the highest that the wrist is of a hand that the body stands on
_SHARING = 0.03  # and how much higher than the other wrist
_ROCKING = 4.0  # how many times as far as a sole such a joint may rise while it still bears
_EXACTLY_DOWN = 0.0015  # in legs
STILL = 0.45  # metres per second on a body of reference size
_PIVOTING = 0.85  # likewise, for a captured wrist that the body wheels over
_BRIEFEST = 0.1  # seconds on such a body, for a hand or a knee


def sole_points(character: Character, motion: Motion, heads: Array, side: int) -> Array:
    """(frame, vertex, xyz) of the skinned sole. `heads` is `motion.heads()`."""
    sole, parts = character.soles[side], list(character.stance.legs[side][1:])
    levers = (sole.skin_offsets * sole.skin_weights[..., None]).transpose(0, 2, 1)
    points = sum(motion.turns[:, part] @ lever for part, lever in zip(parts, levers, strict=True))
    return (points + heads[:, parts].transpose(0, 2, 1) @ sole.skin_weights).transpose(0, 2, 1)


def ground_under_sole(skin: Array, terrain: Terrain, leg: float) -> tuple[Array, Array]:
    """Returns the (frame) height of a plane that is as far below the sole as the ground is, and where that is level."""
    lowest = np.take_along_axis(skin, skin[..., 2].argmin(axis=1)[:, None, None], axis=1)
    probes = np.hstack([lowest, skin[:, :: max(skin.shape[1] // 10, 1)]])
    ground = np.maximum(terrain.heights(probes + 0.2 * leg * UP), probes[..., 2] - 10 * leg)
    return lowest[:, 0, 2] - (probes[..., 2] - ground).min(axis=1), np.ptp(ground, axis=1) < 1e-4 * leg


def sole_gaps(character: Character, motion: Motion, terrain: Terrain) -> Array:
    """Returns the (frame, side) heights of the soles above the ground."""
    heads = motion.heads()
    skins = [sole_points(character, motion, heads, side) for side in range(2)]
    return np.column_stack(
        [skin[..., 2].min(axis=1) - ground_under_sole(skin, terrain, character.leg)[0] for skin in skins]
    )


def find_contacts(character: Character, motion: Motion, terrain: Terrain) -> Array:
    """Returns the (frame, side) contacts of any motion of two frames or more."""
    heads = motion.heads()
    gaps = sole_gaps(character, motion, terrain)
    speeds = speed_of(motion.root, motion.rate)
    contacts = np.column_stack(
        [
            resting(sole_points(character, motion, heads, side), gaps[:, side], speeds, character.leg, motion.rate)
            for side in range(2)
        ]
    )
    close_gaps(contacts, gaps.min(axis=1) < CLEARANCE * character.leg, 0.25 * character.tempo * motion.rate)
    return contacts


def with_footing(character: Character, motion: Motion, terrain: Terrain) -> Motion:
    """Returns keys with the contacts that they show. A foot that is only held still in the air has none."""
    gaps = sole_gaps(character, motion, terrain)
    is_down = gaps < np.maximum(gaps.min(axis=1, keepdims=True), 0) + _ON_THE_GROUND * character.leg
    contacts = motion.contacts.copy()
    contacts[:, FEET] = find_contacts(character, motion, terrain) & is_down
    # At either end only one frame beside it gives a foot's speed, and in that one it may be in the air.
    is_flat_down = np.abs(gaps[[0, -1]]) < _EXACTLY_DOWN * character.leg
    contacts[[0, -1], FEET] |= is_flat_down & (gaps[[1, -2]] > 3 * _EXACTLY_DOWN * character.leg)
    return replace(motion, contacts=contacts)


def speed_of(root: Array, rate: float) -> Array:
    """(frame): over the ground."""
    return norm(smooth(np.gradient(root[:, :2], axis=0), 0.15 * rate)) * rate


def belt_velocity(root: Array, soles: Array, leg: float, rate: float) -> Array:
    """(xyz): how fast the body would travel if its cycle did not play in place, or zero if it does not.

    `soles` is (frame, side, point, xyz).
    """
    lowest = soles[..., 2].min(axis=2, keepdims=True)
    touching = (soles[..., 2] < lowest + 0.01 * leg) & (lowest < np.quantile(lowest.min(axis=1), 0.15) + 0.02 * leg)
    moves = np.diff(soles, axis=0)[touching[1:] & touching[:-1]] * (rate, rate, 0)
    if not len(moves) or norm(np.ptp(root[:, :2], axis=0)) > 0.5 * leg:
        return np.zeros(3)
    velocity = -np.median(moves, axis=0)
    return velocity * (norm(velocity) > 0.2 * np.sqrt(leg / REFERENCE_LEG))


def resting(skin: Array, heights: Array, body_speed: Array, leg: float, rate: float) -> Array:
    """A foot rests while it is level and much slower than the body: a swinging foot is faster."""
    tempo = np.sqrt(leg / REFERENCE_LEG)
    low = skin[..., 2] < skin[..., 2].min(axis=1, keepdims=True) + 0.03 * leg
    speeds = np.where(low, norm(np.gradient(skin, axis=0)), np.inf).min(axis=1) * rate
    speeds = median_filter(speeds, 2 * round(0.015 * rate) + 1, mode="nearest")
    swinging = maximum_filter1d(speeds, 2 * round(0.6 * tempo * rate) + 1)
    still = speeds < np.maximum(STILL * tempo, np.clip(0.3 * swinging, 0.65 * body_speed, 1.5 * body_speed))
    still |= binary_closing(still, np.ones(max(round(0.1 * tempo * rate), 1)))
    for start, stop in spans(still):
        level = np.quantile(heights[start:stop], 0.25)
        # What is higher is lifting off or landing, unless the foot comes down again in between.
        lifted = heights[start:stop] > max(level, 0) + _LIFTED * leg
        still[start:stop] = ~lifted | (binary_closing(~lifted, np.ones(max(round(0.1 * rate), 1))))
    for start, stop in spans(still):
        is_apex = heights[start:stop].min() > NEAR_GROUND * leg and stop - start < 0.3 * tempo * rate
        still[start:stop] = stop - start >= 0.05 * tempo * rate and not is_apex
    return still


def bearing(points: Array, heights: Array, leg: float, rate: float) -> Array:
    """Returns the frames on which a hand or a knee bears on the floor. `heights` are of the wrist or the knee joint.

    One that is dragged along does not, so that no contact is pulled far from where the performer had it.
    """
    is_low = heights < _BEARING * leg
    if not is_low.any():
        return is_low
    tempo = np.sqrt(leg / REFERENCE_LEG)
    found = resting(points, heights / _ROCKING, np.zeros(len(points)), leg, rate) & is_low
    places = points.mean(axis=1)[:, :2]
    speeds = smooth(norm(np.gradient(places, axis=0)), 0.03 * rate) * rate / tempo
    for limit in STILL * np.array([1.0, 0.5, 0.25, 0.12]):
        for start, stop in spans(found):
            if norm(np.ptp(places[start:stop], axis=0)) > _DRAGGED * leg:
                found[start:stop] = speeds[start:stop] < limit
    for start, stop in spans(found):
        found[start:stop] = stop - start >= _BRIEFEST * tempo * rate
    return found


def carrying(arms: Array, hips: Array, gaps: Array, leg: float, rate: float) -> Array:
    """Returns (frame, side): the hands that a body stands on. `arms` are (frame, side, joint, xyz), `gaps` the soles'.

    Captured shoulders do not shrug, so such a wrist wanders and rises more than `bearing` allows. But nothing else
    can be holding the body up.
    """
    tempo = np.sqrt(leg / REFERENCE_LEG)
    shoulders, wrists = arms[:, :, 0], arms[:, :, 2]
    heights = wrists[..., 2]
    is_over = (hips[:, None, 2] > shoulders[..., 2]) & (shoulders[..., 2] > heights + _CARRYING * leg)
    is_low = heights < np.minimum(heights.min(axis=1, keepdims=True) + _SHARING * leg, _CARRYING * leg)
    speeds = smooth(norm(np.gradient(wrists, axis=0)), 0.03 * rate) * rate
    found = is_over & is_low & (speeds < _PIVOTING * tempo)
    is_off_its_feet = gaps.min(axis=1) > _CARRYING * leg
    for side in range(2):
        for start, stop in spans(found[:, side]):
            found[start:stop, side] = is_off_its_feet[start:stop].sum() >= _BRIEFEST * tempo * rate
    return found


def close_gaps(contacts: Array, touching: Array, longest: float) -> None:
    """A walk that skids from one foot to the other must not become a run."""
    for start, stop in spans(~contacts.any(axis=1)):
        if start > 0 and stop < len(contacts) and stop - start <= longest and touching[start:stop].all():
            middle = (start + stop) // 2
            contacts[start : middle + 1] |= contacts[start - 1]
            contacts[middle:stop] |= contacts[stop]


def swing_clearance(contacts: Array, leg: float, rate: float) -> Array:
    """(frame, side): the least height of a sole, which it has from a thirtieth of a second off any contact."""
    frames = np.arange(len(contacts))[:, None]
    last = np.maximum.accumulate(np.where(contacts, frames, -np.inf))
    coming = np.minimum.accumulate(np.where(contacts, frames, np.inf)[::-1])[::-1]
    return CLEARANCE * leg * ramp(np.minimum(frames - last, coming - frames), 0, rate / 30)
