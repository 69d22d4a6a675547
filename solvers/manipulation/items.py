"""Things that can be carried."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import shapely
from scipy.spatial import ConvexHull

from ..arrays import Array, norm
from ..character.model import Character
from ..rotations import yaw

_ONE_HANDED = 0.15, 0.42  # in legs: the most that one hand takes, across and in any direction
_DIGITS = 6  # of a matrix that a beat leaves, so that the same place has the same digest


@dataclass(frozen=True, eq=False)
class OwnMotion:
    """Where an item's own animation, parents and constraints have it. It stays as it is on the last row."""

    first: int  # frame
    matrices: Array  # (frame, 4, 4)
    keys: tuple[int, ...] = ()  # the frames of its own keys, each of which takes it back from where it was left

    def after(self, frame: int) -> "OwnMotion | None":
        """Returns the part that applies to an item that was let go on this frame."""
        later = tuple(key for key in self.keys if key > frame)
        if not later:
            return None
        row = int(np.clip(later[0] - self.first, 0, len(self.matrices) - 1))
        return OwnMotion(later[0], self.matrices[row:], later)


@dataclass(frozen=True, eq=False)
class Item:
    """A thing as it stands in the world."""

    name: str
    shape: Array  # (point, xyz) of its hull, in its own space
    matrix: Array  # (4, 4): from its own space to metres in the world
    hands: tuple[int, ...] = ()  # the sides that must take it, or none to choose
    grip_height: float = 0.5  # from its bottom to its top
    own_motion: OwnMotion | None = None
    free_from: int | None = None  # the frame on which it was last let go

    @property
    def origin(self) -> Array:
        return self.matrix[:3, 3]

    @cached_property
    def corners(self) -> Array:
        """(point, xyz) of its hull, in the world."""
        return self.shape @ self.matrix[:3, :3].T + self.origin

    @cached_property
    def centre(self) -> Array:
        """The point that the hands close round."""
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
        """Returns its corners from its centre, with X along the heading."""
        return (self.corners - self.centre) @ yaw(heading)

    def widths(self, headings: Array) -> Array:
        """Returns its width across each heading."""
        return np.ptp(yaw(headings)[:, :, 1] @ self.corners.T, axis=1)

    def narrowest(self) -> float:
        """Returns the heading across which it is narrowest."""
        headings = np.radians(np.arange(0, 180, 2.5))
        return float(headings[self.widths(headings).round(_DIGITS).argmin()])

    def needs_both_hands(self, character: Character) -> bool:
        if self.hands:
            return len(self.hands) == 2
        sizes = self.widths(np.array([self.narrowest()]))[0], np.ptp(self.corners, axis=0).max()
        return bool((sizes > np.multiply(_ONE_HANDED, character.leg)).any())

    def on(self, frame: int) -> "Item":
        """Returns it as it is on this frame, if no hand moves it."""
        own = self.own_motion
        if own is None or frame < own.first:
            return self
        return replace(self, matrix=own.matrices[min(frame - own.first, len(own.matrices) - 1)])

    def left_at(self, matrix: Array, frame: int) -> "Item":
        """Returns it as a hand has it on this frame. It stays there until its next own key."""
        own = self.own_motion and self.own_motion.after(frame)
        return replace(self, matrix=matrix.round(_DIGITS), own_motion=own, free_from=frame)
