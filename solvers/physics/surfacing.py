"""Keeps the skin of a simulated body out of the ground."""

from dataclasses import replace

import numpy as np

from ..arrays import UP, smooth
from ..character.model import Character
from ..motion.fairing import smoothest_over
from ..motion.model import Motion
from ..rotations import inverse, pitch
from .adapting import Surroundings

_UNSEEN, _DEEPEST = 0.004, 0.05  # in legs
_TOE_BENDS = np.radians([0, *(sign * size for size in range(6, 100, 6) for sign in (-1, 1))])


def out_of_the_ground(character: Character, motion: Motion, frames: slice, around: Surroundings) -> Motion:
    """A hard landing goes in by a step's travel before it is stopped. The body is raised by that, for that moment."""
    toes = [leg[3] for leg in character.stance.legs]
    bent = _with_toes_clear(character, _raised(character, motion, frames, around, toes), frames, around)
    return _raised(character, bent, frames, around, [])  # a toe that points straight down cannot bend clear


def _raised(character: Character, motion: Motion, frames: slice, around: Surroundings, left_out: list[int]) -> Motion:
    skin = np.delete(character.lying_points(motion.take(frames)), left_out, axis=1)
    lowest = np.take_along_axis(skin, skin[..., 2].argsort(axis=2)[:, :, :4, None], axis=2)
    needed = np.zeros(len(motion))
    needed[frames] = -around.gaps(lowest, _DEEPEST * character.leg).min(axis=(1, 2)) - _UNSEEN * character.leg
    lift = smoothest_over(np.clip(needed, 0, _DEEPEST * character.leg), 2 / motion.rate)
    return replace(motion, root=motion.root + np.outer(lift, UP))


def _with_toes_clear(character: Character, motion: Motion, frames: slice, around: Surroundings) -> Motion:
    """Toes are not simulated. Where they would be in the ground they give way, by as little as will do."""
    motion, heads = motion.take(slice(None)), motion.heads()[frames]
    for leg, sole in zip(character.stance.legs, character.soles, strict=True):
        if sole.toe_flex <= 0.5:
            continue
        turns, angles = motion.turns[frames, leg[3]], np.zeros(len(motion))
        points = heads[:, leg[3], None] + character.outlines[leg[3]] @ inverse(turns)
        floors = (points[..., 2] - around.gaps(points, 0.15 * character.leg)).max(axis=1)
        rows = (turns[:, None] @ pitch(_TOE_BENDS))[..., 2, :]
        depths = np.maximum(
            (floors - heads[:, leg[3], 2])[:, None] - (rows @ character.outlines[leg[3]].T).min(axis=2), 0
        )
        angles[frames] = _TOE_BENDS[(depths + 0.006 * character.leg * np.abs(_TOE_BENDS)).argmin(axis=1)]
        angles = smoothest_over(angles, 3 / motion.rate) - smoothest_over(-angles, 3 / motion.rate)
        motion.turns[:, leg[3]] = motion.turns[:, leg[3]] @ pitch(smooth(angles, 0.01 * motion.rate))
    return motion
