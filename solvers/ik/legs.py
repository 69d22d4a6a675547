"""Puts a character's ankles where they are asked to be."""

import numpy as np

from ..arrays import Array
from ..character.model import Character
from ..motion import Motion
from ..rotations import rotate
from .two_bone import solve_two_bone


def hip_offsets(character: Character, pelvis_turns: Array) -> Array:
    """(frame, side, xyz): each hip joint, from the middle of the hips."""
    stance = character.stance
    return rotate(pelvis_turns[:, None], stance.figure.heads[[leg[0] for leg in stance.legs]])


def reach_ankles(character: Character, motion: Motion, ankles: Array, hinges: Array) -> None:
    """Turns the thighs and shins of `motion` in place. `ankles` and the knees' `hinges` are (frame, side, xyz)."""
    hips = motion.root[:, None] + hip_offsets(character, motion.turns[:, 0])
    for side, leg in enumerate(character.stance.legs):
        turns = solve_two_bone(hips[:, side], ankles[:, side], hinges[:, side], *character.stance.lengths(leg))
        motion.turns[:, list(leg[:2])] = np.stack(turns, axis=1)
