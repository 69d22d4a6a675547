"""What the solvers need to know about the ground."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ..arrays import Array


@dataclass(frozen=True, eq=False)
class Surfaces:
    """The triangles of some objects."""

    points: Array
    triangles: Array  # (triangle, corner)
    owners: Array  # (triangle): into `names`
    names: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.triangles)

    @property
    def corners(self) -> Array:
        """(triangle, corner, xyz)"""
        return self.points[self.triangles]


class Terrain(Protocol):
    def heights(self, points: Array) -> Array:
        """The height of the first surface below each (..., xyz) point, or -inf where there is none."""
        ...

    def tops(self, points: Array) -> Array:
        """The same, but a point inside a solid gets the top of that solid."""
        ...


class FlatGround:
    """The plane z = 0, which catches points below it too."""

    def heights(self, points: Array) -> Array:
        return np.zeros(points.shape[:-1])

    tops = heights


class NoGround:
    def heights(self, points: Array) -> Array:
        return np.full(points.shape[:-1], -np.inf)

    tops = heights
