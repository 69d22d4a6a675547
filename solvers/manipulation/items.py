"""Things that can be carried."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import shapely
from scipy.spatial import ConvexHull

from ..arrays import Array, dot, norm
from ..character.model import Character
from ..rotations import yaw
from ..world.triangles import normals_of

_ONE_HANDED = 0.15, 0.42  # in legs: the most that one hand takes, across and in any direction
_MOST_TRIANGLES = 3000  # since each beat stores the items that it has moved
_CELLS = 4096, 96, 48, 32, 24, 16, 12  # along each side
_SLENDER = 0.6  # of the body of an item: what is narrower from above, as a mug's handle is, is no part of that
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
class Surface:
    """A mesh in an item's own space."""

    points: Array  # (point, xyz)
    triangles: Array  # (triangle, corner)

    @classmethod
    def simplified(cls, corners: Array) -> "Surface":
        """Returns these (triangle, corner, xyz), with neighbouring corners merged until there are few enough."""
        flat = corners.reshape(-1, 3)
        size = np.maximum(np.ptp(flat, axis=0), 1e-9)
        for cells in _CELLS:
            keys = np.rint((flat - flat.min(axis=0)) / size * cells).astype(np.int64) @ (cells + 1) ** np.arange(3)
            _, firsts, numbers = np.unique(keys, return_index=True, return_inverse=True)
            triangles = numbers.reshape(-1, 3)
            triangles = triangles[(triangles != triangles[:, (1, 2, 0)]).all(axis=1)]
            if len(triangles) <= _MOST_TRIANGLES:
                break
        return cls(flat[firsts].astype(np.float32), triangles.astype(np.int32))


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
    surface: Surface | None = None  # what fingers close on, if that is not its hull
    footing: float | None = None  # how far its origin is above its bottom at home

    @property
    def origin(self) -> Array:
        return self.matrix[:3, 3]

    @property
    def tumbled_by(self) -> float:
        """How much higher its origin is above its bottom than at home, as when it has fallen on its side."""
        return 0.0 if self.footing is None else round(float(self.origin[2]) - self.heights[0] - self.footing, 5)

    @cached_property
    def corners(self) -> Array:
        """(point, xyz) of its hull, in the world."""
        return self.shape @ self.matrix[:3, :3].T + self.origin

    @cached_property
    def triangles(self) -> Array:
        """(triangle, corner, xyz) of its surface, in the world."""
        if self.surface is not None:
            return self.surface.points[self.surface.triangles] @ self.matrix[:3, :3].T + self.origin
        corners = self.corners[self.hull.simplices]
        is_turned = dot(normals_of(corners), self.hull.equations[:, :3]) < 0
        return np.where(is_turned[:, None, None], corners[:, ::-1], corners)

    @cached_property
    def centre(self) -> Array:
        """The point that the hands close round: in its body, and not toward a handle or a spout."""
        outline = shapely.multipoints(self.corners[:, :2]).convex_hull
        if self.surface is not None:
            seen = shapely.polygons(self.triangles[..., :2])
            seen = shapely.union_all(seen[shapely.area(seen) > 1e-6 * outline.area]).buffer(0.01 * outline.length)
            filled = shapely.union_all(shapely.polygons(shapely.get_exterior_ring(shapely.get_parts(seen))))
            if filled.area > 0.3 * outline.area:
                slender = _SLENDER * shapely.maximum_inscribed_circle(filled).length
                outline = filled.buffer(-slender)
        middle = outline.centroid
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
