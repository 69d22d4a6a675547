"""The soles of a person or a creature, and when they are down in a motion whose ground is not known."""

import numpy as np
from scipy.ndimage import minimum_filter1d

from .arrays import Array, norm
from .character.model import Character
from .creatures.planting import skin_of
from .motion.contacts import resting, sole_points, speed_of
from .motion.model import Motion

_AROUND = 0.15  # seconds on a body of reference size
_DOWN = 0.015  # in legs, like the next
_IN_PLACE = 0.3


def soles_of(character: Character, motion: Motion) -> list[Array]:
    heads = motion.heads()
    if character.plan:
        return [skin_of(leg, motion, heads)[:, leg.is_foot] for leg in character.plan.legs]
    return [sole_points(character, motion, heads, side) for side in range(2)]


def is_in_place(character: Character, motion: Motion) -> bool:
    return bool(norm(np.ptp(motion.root[:, :2], axis=0)) < _IN_PLACE * character.leg)


def contacts_of(character: Character, motion: Motion) -> Array:
    """Returns (frame, foot). The ground is taken to be as low as a foot gets around that time."""
    soles = soles_of(character, motion)
    heights = np.column_stack([skin[..., 2].min(axis=1) for skin in soles])
    if is_in_place(character, motion):  # as in a loop with no travel, whose planted feet slide
        return heights < heights.min() + _DOWN * character.leg
    gaps = heights - minimum_filter1d(heights, 2 * round(_AROUND * character.tempo * motion.rate) + 1, axis=0)
    speeds = 0.2 * speed_of(motion.root, motion.rate)
    return np.column_stack(
        [resting(skin, gap, speeds, character.leg, motion.rate) for skin, gap in zip(soles, gaps.T, strict=True)]
    )
