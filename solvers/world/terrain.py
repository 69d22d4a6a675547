"""What the solvers need to know about the ground."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from ..arrays import Array

if TYPE_CHECKING:
    from .triangles import TriangleTree


class Plain:
    """A dataclass that is pickled without what it has cached."""

    def __getstate__(self: Any) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(self)}


@dataclass(frozen=True, eq=False)
class Surfaces(Plain):
    """The triangles of some objects."""

    points: Array
    triangles: Array  # (triangle, corner)
    owners: Array  # (triangle): into `names`
    names: tuple[str, ...]
    is_plane_if_empty: bool = True  # as ground: with no triangles it is the plane z = 0, and not nothing

    def __len__(self) -> int:
        return len(self.triangles)

    @property
    def corners(self) -> Array:
        """(triangle, corner, xyz)"""
        return self.points[self.triangles]

    @cached_property
    def tree(self) -> "TriangleTree":
        from .triangles import TriangleTree  # the panels load this module, and scipy takes a second to import

        return TriangleTree(self.points, self.triangles)


class Terrain(Protocol):
    def heights(self, points: Array) -> Array:
        """The height of the first surface below each (..., xyz) point, or -inf where there is none."""
        ...

    def tops(self, points: Array) -> Array:
        """The same, but a point inside a solid gets the top of that solid."""
        ...

    def first_hit(self, origin: Array, direction: Array) -> Array | None:
        """Where a ray, as from the eye, meets it."""
        ...


class FlatGround:
    """The plane z = 0, which catches points below it too."""

    def heights(self, points: Array) -> Array:
        return np.zeros(points.shape[:-1])

    tops = heights

    def first_hit(self, origin: Array, direction: Array) -> Array | None:
        return origin - direction * origin[2] / direction[2] if origin[2] * direction[2] < -1e-6 else None


class NoGround:
    def heights(self, points: Array) -> Array:
        return np.full(points.shape[:-1], -np.inf)

    tops = heights

    def first_hit(self, origin: Array, direction: Array) -> Array | None:
        return None


def terrain_of(ground: Surfaces) -> Terrain:
    if len(ground):
        return ground.tree
    return FlatGround() if ground.is_plane_if_empty else NoGround()
