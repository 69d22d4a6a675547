"""Where the hands go on an item."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from scipy.spatial import ConvexHull

from ..arrays import UP, Array
from ..character.model import Character
from ..rotations import pitch, rotate, yaw
from .fingers import Fingers
from .items import Item

_OPENING = 0.045  # in legs: how far the hands stand off before they close


@dataclass(frozen=True, eq=False)
class Grip:
    """In the frame of the item's centre, with X the way that the body faces."""

    item: Item  # as it stood when it was taken
    heading: float  # of the body then
    sides: tuple[int, ...]
    wrists: Array  # (hand, xyz)
    turn: Array  # of each hand
    curls: Array  # (finger bone)
    opening: Array  # (hand, xyz): from there to where the open hands wait
    raised: float = 0.0  # metres by which it is carried higher than usual, to clear the furniture that it came from
    raised_at: Array | None = None  # (xyz): where the hips were then

    @property
    def corners(self) -> Array:
        return self.item.seen_from(self.heading)

    @cached_property
    def planes(self) -> Array:
        """(plane, normal and offset) of the box round it."""
        return np.column_stack(
            [np.vstack([np.eye(3), -np.eye(3)]), np.r_[-self.corners.max(axis=0), self.corners.min(axis=0)]]
        )

    @property
    def origin(self) -> Array:
        return (self.item.origin - self.item.centre) @ yaw(self.heading)

    def matrices(self, centres: Array, frames: Array) -> Array:
        """Returns the item's own (row, 4, 4) matrices, for these places and (row, 3, 3) turns of the grip's frame."""
        turns = frames @ yaw(-self.heading)
        matrices = np.tile(np.eye(4), (len(centres), 1, 1))
        matrices[:, :3, :3] = turns @ self.item.matrix[:3, :3]
        matrices[:, :3, 3] = centres + rotate(frames, self.origin)
        return matrices


def grip_on(character: Character, item: Item, heading: float, sides: tuple[int, ...], tilt: float) -> Grip:
    """Palms on its sides, with the fingers ahead and `tilt` below the horizontal."""
    corners, turn, fingers = item.seen_from(heading), pitch(tilt - np.pi / 2), Fingers(character)
    planes, leg = ConvexHull(corners, qhull_options="QJ").equations, character.leg
    wrists, curls = [], np.ones(len(fingers.bones))
    for side in sides:
        out, skin = 1 - 2 * side, character.palms[side]
        length = -skin[:, 2].min()
        middle = skin[np.abs(skin[:, 2] + 0.45 * length) < 0.2 * length] if len(skin) > 50 else skin
        palm = np.array([np.median(middle[:, 0]), out * np.quantile(out * middle[:, 1], 0.2), -0.48 * length])
        # No part of the hand may go through what the item stands on.
        lowest = min(
            (cloud @ turn.T)[:, 2].min()
            for cloud in (skin - palm, character.outlines[character.stance.arms[side][2]] - palm)
        )
        height = max(corners[:, 2].min() + 0.028 * leg - lowest, 0.0)
        along = min(corners[:, 0].min() + 0.2 * leg, 0.0) - 0.01 * leg
        probe = np.array([along, 0, min(height, 0.9 * corners[:, 2].max())])
        facing = planes[planes[:, 1] * out > 0.05]
        across = (-(facing[:, :3] @ probe + facing[:, 3]) / np.abs(facing[:, 1])).min()
        wrist = np.array([along, out * across, height]) - turn @ palm
        closed = fingers.closed_on(side, partial(_distances, planes, turn, wrist))
        curls[fingers.sides == side] = closed[fingers.sides == side]
        wrists.append(wrist)
    opening = np.array([(-0.5, 1 - 2 * side, 0.3) for side in sides]) * _OPENING * leg
    return Grip(item, heading, sides, np.array(wrists), turn, curls, opening)


def _distances(planes: Array, turn: Array, wrist: Array, points: Array) -> Array:
    """From the hull with these planes, for points in the hand's frame."""
    return ((points @ turn.T + wrist) @ planes[:, :3].T + planes[:, 3]).max(axis=-1)


def carrying_spot(character: Character, grip: Grip) -> Array:
    """Of the item's centre, from the middle of the hips, with X ahead."""
    stance, corners, leg = character.stance, grip.corners, character.leg
    upper, lower = stance.lengths(stance.arms[0])
    shoulder, trunk = stance.figure.heads[stance.arms[0][0]], [0, *stance.spine]
    belly = (stance.figure.heads[trunk, None] + character.outlines[trunk])[..., 0].max()
    height = max(shoulder[2] - upper - 0.35 * lower - grip.wrists[0, 2], 0.02 * leg - corners[:, 2].min())
    ahead = shoulder[0] + 0.75 * lower - grip.wrists[0, 0]
    if len(grip.sides) == 2:
        return np.array([max(ahead, belly + 0.035 * leg - corners[:, 0].min()), 0, height])
    aside = (1 - 2 * grip.sides[0]) * 0.95 * shoulder[1] - grip.wrists[0, 1]
    return np.array([max(ahead, belly + 0.02 * leg - corners[:, 0].min()), aside, 0]) + height * UP
