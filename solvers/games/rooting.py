"""Finds in any motion what an engine needs beside the poses: when the feet are down, and a path for the root."""

import numpy as np
from scipy.ndimage import minimum_filter1d

from ..arrays import Array, interpolate, norm, smooth, smooth_travel, spans
from ..character.model import Character
from ..creatures.planting import skin_of
from ..motion.contacts import resting, sole_points, speed_of
from ..motion.model import Motion
from ..motion.track import Track, as_places
from ..rotations import heading_of

_BLUR = 0.3  # seconds on a body of reference size, like the next
_AROUND = 0.15
_DOWN = 0.015  # in legs, like the next two
_IN_PLACE = 0.3
_AT_HOME = 0.5


def foot_names(character: Character) -> list[str]:
    """A creature's pairs are counted from the rear, as its prints are."""
    if not character.plan:
        return ["Left", "Right"]
    return [f"{'Left' if leg.side > 0 else 'Right'} {leg.pair + 1}" for leg in character.plan.legs]


def _soles(character: Character, motion: Motion) -> list[Array]:
    heads = motion.heads()
    if character.plan:
        return [skin_of(leg, motion, heads)[:, leg.is_foot] for leg in character.plan.legs]
    return [sole_points(character, motion, heads, side) for side in range(2)]


def _stays(character: Character, motion: Motion) -> bool:
    return bool(norm(np.ptp(motion.root[:, :2], axis=0)) < _IN_PLACE * character.leg)


def contacts_of(character: Character, motion: Motion) -> Array:
    """Returns (frame, foot). The ground is taken to be as low as a foot gets around that time."""
    soles = _soles(character, motion)
    heights = np.column_stack([skin[..., 2].min(axis=1) for skin in soles])
    if _stays(character, motion):  # as in a loop with no travel, whose planted feet slide
        return heights < heights.min() + _DOWN * character.leg
    gaps = heights - minimum_filter1d(heights, 2 * round(_AROUND * character.tempo * motion.rate) + 1, axis=0)
    speeds = 0.2 * speed_of(motion.root, motion.rate)
    return np.column_stack(
        [resting(skin, gap, speeds, character.leg, motion.rate) for skin, gap in zip(soles, gaps.T, strict=True)]
    )


def _from_print_to_print(values: Array, planted: Array) -> Array:
    """Returns (frame, axis) values that are constant while the foot is down, and go straight on in between."""
    held = values.copy()
    for start, stop in spans(planted):
        held[start:stop] = np.median(values[start:stop], axis=0)
    known = np.unique(np.r_[0, np.flatnonzero(planted), len(values) - 1])
    return interpolate(np.arange(len(values)), known, held[known])


def root_path(character: Character, motion: Motion, contacts: Array) -> tuple[Track, Array]:
    """Returns a smooth track between the feet, and its heights. It moves only as they do, so an idle has none."""
    blur = _BLUR * character.tempo * motion.rate
    stance = character.stance
    facing = np.unwrap(heading_of(motion.turns[:, 0] + motion.turns[:, max(stance.chest, 0)]))
    soles = _soles(character, motion)
    feet = [np.column_stack([skin[..., :2].mean(axis=1), skin[..., 2].min(axis=1), facing]) for skin in soles]
    path = np.mean([_from_print_to_print(*each) for each in zip(feet, contacts.T, strict=True)], axis=0)
    # A foot in the air at either end says nothing of the floor.
    floors = np.where(contacts, np.array(feet)[..., 2].T, np.inf).min(axis=1)
    down = np.flatnonzero(contacts.any(axis=1))
    heights = smooth(np.interp(np.arange(len(path)), down, floors[down]), blur) if len(down) else 0 * facing
    path = smooth_travel(path, blur)
    if _stays(character, motion):
        path[:, :2], heights = path[:, :2].mean(axis=0), np.full(len(path), heights.min())
        if abs(path[-1, 3] - path[0, 3]) < 0.3:
            path[:, 3] = path[:, 3].mean()
    return Track(as_places(path), path[:, 3]), heights


def from_home(character: Character, track: Track) -> Track:
    """Returns a track that begins at the origin exactly, if it begins about there. Clips then blend without a shift."""
    first = track[0]
    is_near = abs(first.places) < _AT_HOME * character.leg and np.cos(first.headings) > 0
    return track.then(first.inverted()) if is_near else track
