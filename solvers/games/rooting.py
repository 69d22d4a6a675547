"""Finds in any motion a path for the root, which an engine needs beside the poses."""

import numpy as np

from ..arrays import Array, interpolate, smooth, smooth_travel, spans
from ..character.model import Character
from ..motion.model import Motion
from ..motion.track import Track, as_places
from ..rotations import heading_of
from ..soles import is_in_place, soles_of

_BLUR = 0.3  # seconds on a body of reference size
_AT_HOME = 0.5  # in legs


def foot_names(character: Character) -> list[str]:
    """A creature's pairs are counted from the rear, as its prints are."""
    if not character.plan:
        return ["Left", "Right"]
    return [f"{'Left' if leg.side > 0 else 'Right'} {leg.pair + 1}" for leg in character.plan.legs]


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
    soles = soles_of(character, motion)
    feet = [np.column_stack([skin[..., :2].mean(axis=1), skin[..., 2].min(axis=1), facing]) for skin in soles]
    path = np.mean([_from_print_to_print(*each) for each in zip(feet, contacts.T, strict=True)], axis=0)
    # A foot in the air at either end says nothing of the floor.
    floors = np.where(contacts, np.array(feet)[..., 2].T, np.inf).min(axis=1)
    down = np.flatnonzero(contacts.any(axis=1))
    heights = smooth(np.interp(np.arange(len(path)), down, floors[down]), blur) if len(down) else 0 * facing
    path = smooth_travel(path, blur)
    if is_in_place(character, motion):
        path[:, :2], heights = path[:, :2].mean(axis=0), np.full(len(path), heights.min())
        if abs(path[-1, 3] - path[0, 3]) < 0.3:
            path[:, 3] = path[:, 3].mean()
    return Track(as_places(path), path[:, 3]), heights


def from_home(character: Character, track: Track) -> Track:
    """Returns a track that begins at the origin exactly, if it begins about there. Clips then blend without a shift."""
    first = track[0]
    is_near = abs(first.places) < _AT_HOME * character.leg and np.cos(first.headings) > 0
    return track.then(first.inverted()) if is_near else track
