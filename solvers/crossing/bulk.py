"""The room that a body takes up as it crosses."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from ..character.flesh import outermost, padded
from ..character.model import Character

_BARE = 0.004  # in legs: a part that is thinner has no skin


@lru_cache(maxsize=8)
def bulk_of(character: Character, has_open_hands: bool) -> Character:
    """Returns it with an ordinary girth for each part that has no skin, so that a mesh which comes later is clear."""
    outlines = character.outlines.copy()
    for part in np.flatnonzero(np.ptp(outlines, axis=1).min(axis=1) < _BARE * character.leg):
        outlines[part] = padded(outlines[part], character.girths[part].min())
    for arm, palm in zip(character.stance.arms, character.palms, strict=True) if has_open_hands else ():
        outlines[arm[2]] = outermost(palm)
    return replace(character, outlines=outlines)
