"""The skin of a hand, wherever its fingers are."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ..arrays import Array, dot, norm
from ..character.flesh import outermost
from ..character.hands import hands_of, phalanges
from ..character.model import Character
from ..rotations import inverse
from .model import Motion


@dataclass(frozen=True, eq=False)
class Palm:
    """Measures of an open hand, in the axes of its part and from its wrist."""

    axes: Array  # (3, 3): takes the hand's own axes to those of its part
    length: float
    thickness: float
    centre: Array  # (xyz): the middle of the palm, on its skin
    normal: Array  # (xyz): the way that the palm faces


@lru_cache(maxsize=16)
def palm_of(character: Character, side: int) -> Palm:
    hand = hands_of(character.stance)[side]
    axes = character.stance.turns[hand.bone] @ hand.axes.T
    points = character.palms[side] @ axes
    length = max(float(-points[:, 2].min()), 0.05 * character.leg)
    inward = 2 * side - 1
    middle = points[np.argsort(np.hypot(points[:, 0], points[:, 2] + 0.45 * length))[: max(len(points) // 8, 8)]]
    back, front = np.quantile(inward * middle[:, 1], (0.03, 0.97))
    centre = np.array([0.0, inward * front, -0.45 * length])
    return Palm(axes, length, float(front - back), axes @ centre, inward * axes[:, 1])


@lru_cache(maxsize=16)
def _shells(character: Character, side: int) -> dict[int, Array]:
    """Returns by rig bone the (point, xyz) outermost skin that lies nearest to it, at rest and from its head."""
    rig = character.stance.rig
    hand = hands_of(character.stance)[side]
    wrist = rig.heads[hand.bone]
    points = wrist + character.palms[side] @ character.stance.turns[hand.bone]
    links = [(hand.bone, rig.heads[digit[0]] - wrist) for digit in hand.digits] or [(hand.bone, np.zeros(3))]
    links += [link for digit in hand.digits for link in zip(digit, phalanges(rig, digit), strict=False)]
    bones = np.array([bone for bone, _ in links])
    ways = np.array([way for _, way in links])
    offsets = points[:, None] - rig.heads[bones]
    along = np.clip(dot(offsets, ways) / np.maximum(dot(ways, ways), 1e-12), 0, 1)
    nearest = bones[norm(offsets - along[..., None] * ways).argmin(axis=1)]
    return {
        int(bone): np.unique(outermost(points[nearest == bone]), axis=0) - rig.heads[bone]
        for bone in np.unique(nearest)
    }


def hand_skin(character: Character, motion: Motion, side: int) -> Array:
    """Returns (frame, point, xyz), in the axes of the hand's part and from its wrist."""
    stance = character.stance
    rig = stance.rig
    hand = stance.roles.arms[side][2]
    turns = {hand: stance.turns[hand][None]}
    count = len(motion) if motion.details.keys() & set(rig.descendants(hand)) else 1
    heads = {hand: np.zeros((count, 3))}
    for bone in rig.descendants(hand):
        parent = rig.parents[bone]
        turns[bone] = motion.details.get(bone, stance.turns[bone][None])
        heads[bone] = heads[parent] + turns[parent] @ rig.links[bone]
    shells = _shells(character, side)
    skin = np.hstack([heads[bone][:, None] + points @ inverse(turns[bone]) for bone, points in shells.items()])
    return np.broadcast_to(skin, (len(motion), *skin.shape[1:]))
