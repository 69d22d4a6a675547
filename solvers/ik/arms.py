"""Poses a character's arms and hands."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from ..arrays import Array, cross, norm, unit
from ..character.model import Character
from ..motion.model import Motion
from ..rotations import blend, inverse, pitch, roll, yaw
from .legs import move_end
from .two_bone import solve_two_bone

_TUCK = np.radians([12, 22, 58])  # an arm that is drawn in: forward, inward, and its elbow
_FOREARM_TWIST = 0.6  # of the hand's, so that neither the wrist nor the elbow is wrung


def reach_wrist(
    character: Character,
    motion: Motion,
    side: int,
    wrists: Array,
    turns: Array,
    elbow: Array,
    shares: Array | float = 1.0,
) -> None:
    """Turns the arm in place. `elbow` is the way that it points, and `shares` fade from the arm's own pose."""
    upper, lower, hand = arm = character.stance.arms[side]
    shoulders, lengths = motion.heads()[:, upper], character.stance.lengths(arm)
    ways = wrists - shoulders
    ways *= np.minimum(0.998 * sum(lengths) / np.maximum(norm(ways), 1e-9), 1)[:, None]
    hinges = cross(unit(np.broadcast_to(elbow, ways.shape)), unit(ways))
    posed = [each @ yaw(np.pi) for each in solve_two_bone(shoulders, shoulders + ways, hinges, *lengths)]
    bent = inverse(posed[1]) @ turns
    twist = np.arctan2(bent[:, 1, 0] - bent[:, 0, 1], bent[:, 0, 0] + bent[:, 1, 1])
    posed[1] = posed[1] @ yaw(_FOREARM_TWIST * twist)
    for part, turn in zip((upper, lower, hand), (*posed, turns), strict=True):
        motion.turns[:, part] = blend(motion.turns[:, part], turn, np.reshape(shares, (-1, 1)))


def draw_arms_in(character: Character, motion: Motion, shares: Array) -> None:
    """Brings the hands in front of the hips in place, by these (frame) shares, to get through a narrow place."""
    chest = motion.turns[:, character.stance.chest]
    for arm, out in zip(character.stance.arms, (1, -1), strict=False):
        upper = chest @ pitch(-_TUCK[0]) @ roll(out * character.arm_spread / 2) @ yaw(-out * _TUCK[1])
        for part, turn in zip(arm, (upper, *[upper @ pitch(-_TUCK[2])] * 2), strict=True):
            motion.turns[:, part] = blend(motion.turns[:, part], turn, shares[:, None])


def move_wrist(motion: Motion, arm: Sequence[int], wrists: Array, heads: Array | None = None) -> None:
    """As `move_end`, about the elbow's own hinge."""
    move_end(motion, arm, wrists, -motion.turns[:, arm[0], :, 1], heads)


@lru_cache(maxsize=8)
def flat_hand(character: Character, side: int) -> tuple[Array, float]:
    """The turn in which the open hand rests on the ground with its fingers along +X, and the height of its wrist."""
    out, skin = 1 - 2 * side, character.palms[side]
    palm_down = yaw(0.15 * out) @ pitch(-np.pi / 2) @ yaw(-out * np.pi / 2)
    tilts = np.radians(np.linspace(-26, 26, 27))
    turns = (roll(tilts)[:, None] @ pitch(tilts)).reshape(-1, 3, 3) @ palm_down
    heights = turns[:, 2] @ skin.T
    best = int((heights.mean(axis=1) - heights.min(axis=1)).argmin())
    return turns[best], float(-heights[best].min())
