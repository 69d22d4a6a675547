"""Things that can be carried, and where the hands go on them."""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import shapely
from scipy.spatial import ConvexHull

from ..arrays import UP, Array, norm
from ..character.model import Character
from ..rotations import pitch, yaw
from .fingers import Fingers

_ONE_HANDED = 0.15, 0.42  # in legs: the most that one hand takes, across and in any direction
_OPENING = 0.045  # in legs: how far the hands stand off before they close


@dataclass(frozen=True, eq=False)
class Item:
    """As it stands in the world. It is carried upright, and only turns about the vertical."""

    name: str
    corners: Array  # (point, xyz) of its hull
    origin: Array
    turned: float = 0.0  # since it was read
    hands: tuple[int, ...] = ()  # the sides that must take it, or none to choose
    grip_height: float = 0.5  # from its bottom to its top

    @cached_property
    def centre(self) -> Array:
        middle = shapely.multipoints(self.corners[:, :2]).convex_hull.centroid
        return np.r_[middle.x, middle.y, np.interp(self.grip_height, [0, 1], self.heights)]

    @property
    def heights(self) -> tuple[float, float]:
        return float(self.corners[:, 2].min()), float(self.corners[:, 2].max())

    @property
    def radius(self) -> float:
        return float(norm((self.corners - self.centre)[:, :2]).max())

    @cached_property
    def hull(self) -> ConvexHull:
        return ConvexHull(self.corners, qhull_options="QJ")

    def seen_from(self, heading: float) -> Array:
        """Its corners from its centre, with X along the heading."""
        return (self.corners - self.centre) @ yaw(heading)

    def narrowest(self) -> float:
        """The heading across which it is narrowest."""
        headings = np.radians(np.arange(0, 180, 2.5))
        return float(headings[np.argmin([np.ptp(self.seen_from(each)[:, 1]) for each in headings])])

    def needs_both_hands(self, character: Character) -> bool:
        across, most = np.ptp(self.seen_from(self.narrowest())[:, 1]), np.ptp(self.corners, axis=0).max()
        return (
            len(self.hands) == 2
            if self.hands
            else bool((np.array([across, most]) > np.multiply(_ONE_HANDED, character.leg)).any())
        )

    def moved(self, origin: Array, turn: float) -> "Item":
        corners = (self.corners - self.origin) @ yaw(turn).T + origin
        return replace(self, corners=corners, origin=origin, turned=self.turned + turn)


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
