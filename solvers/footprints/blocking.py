"""Finds the prints that lead the body into an obstacle, without solving any motion."""

import numpy as np

from ..arrays import interpolate
from ..character.model import Character
from ..motion.model import Motion
from ..rotations import yaw
from ..world.collider import Collider
from ..world.terrain import Surfaces
from .feet import unwrapped_headings
from .prints import Prints
from .route import arc_lengths

_SPACING = 0.15  # in legs, between the places at which the body is tried: less than it is deep


def blocked_prints(prints: Prints, character: Character, obstacles: Surfaces) -> dict[int, str]:
    """Returns the obstacle that an upright body meets on its way to each snapped print. Jumps count as clear."""
    if not len(obstacles) or len(prints) < 2:
        return {}
    centres = (prints.positions + prints.positions[prints.other]) / 2
    centres[:, 2] = np.maximum(prints.positions, prints.positions[prints.other])[:, 2]
    rows = np.arange(len(prints))
    lengths = arc_lengths(centres) + 1e-6 * rows
    samples = np.union1d(np.interp(np.arange(0, lengths[-1], _SPACING * character.leg), lengths, rows), rows)
    owners = np.ceil(samples).astype(int)
    is_walked = ~prints.paired[owners] | (owners == samples)
    samples = samples[is_walked]
    owners = owners[is_walked]
    figure = character.stance.figure
    height = character.soles[0].ankle[2] - figure.heads[character.stance.legs[0][2], 2]
    turns = yaw(np.interp(samples, rows, unwrapped_headings(prints.headings)))
    motion = Motion(
        skeleton=figure,
        rate=1.0,
        root=interpolate(samples, rows, centres) + np.array([0, 0, height]),
        turns=np.repeat(turns[:, None], len(figure), axis=1),
        contacts=np.ones((len(samples), 2), dtype=bool),
    )
    touched = Collider(obstacles, character).touched(motion, np.arange(len(samples)))
    return {int(owners[sample]): name for sample, name in sorted(touched.items())}
