"""The things in a world: pieces of the set, and other characters."""

from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import cached_property

import numpy as np

from ..arrays import Array, interpolate, mix
from ..behaviour.kinds import Passage
from ..behaviour.traffic import COMPASS, extents_of
from ..character.flesh import outermost
from ..errors import FootworkError
from ..motion.track import as_places
from ..packing import digest
from .terrain import Plain

MAX_TRIANGLES = 5_000_000
_EAST, _NORTH, _WEST, _SOUTH = range(0, len(COMPASS), len(COMPASS) // 4)


class TooDetailedError(FootworkError):
    def __init__(self, name: str, what: str = "the set") -> None:
        super().__init__(
            f'{what} has over {MAX_TRIANGLES:,} triangles, most of them in "{name}"; use a simpler copy for walking.'
        )
        self.name = name


class Role(IntEnum):
    GROUND = 0
    OBSTACLE = 1
    TOLL = 2  # neither: it only makes the ground under it costly
    LOOSE = 3  # neither: only a simulated body meets it


@dataclass(frozen=True, eq=False)
class Shape(Plain):
    """A mesh in its object's own space."""

    points: Array
    triangles: Array  # (triangle, corner)
    digest: str

    @classmethod
    def of(cls, points: Array, triangles: Array) -> "Shape":
        return cls(points, triangles, digest(points, triangles))

    @cached_property
    def hull(self) -> Array:
        """A few (point, xyz) that reach about as far as it does every way."""
        if not len(self.triangles):
            return np.zeros((0, 3))
        # Directions are spread over its box, or a long thin thing would lose its corners.
        low, high = self.box[[0, -1]]
        size = np.maximum(high - low, 1e-9)
        parts = np.array_split((self.points - low) / size, len(self.points) // 50_000 + 1)
        return low + size * outermost(np.vstack([outermost(part) for part in parts]))

    @cached_property
    def box(self) -> Array:
        """The eight (corner, xyz) of its bounds, from the lowest to the highest."""
        if not len(self.triangles):
            return np.zeros((0, 3))
        ends = [(float(column.min()), float(column.max())) for column in self.points.T]
        return np.stack(np.meshgrid(*ends, indexing="ij"), axis=-1).reshape(8, 3)


NOTHING = Shape.of(np.zeros((0, 3), dtype=np.float32), np.zeros((0, 3), dtype=np.int32))


@dataclass(frozen=True, eq=False)
class Piece(Plain):
    """An object of the set. It has a first sample, and one more for each frame on which it has changed."""

    name: str
    role: Role
    shapes: tuple[Shape, ...]  # (sample). While it is not rendered it is NOTHING
    matrices: Array  # (sample, 4, 4): from a shape to the world
    changes: Array = field(default_factory=lambda: np.zeros(0, dtype=int))  # the frame of each sample but the first
    passage: Passage | None = None  # the only way past it
    cost: float = 1.0  # of the ground that it covers
    friction: float = 1.0
    mass: float = 0.0  # kilograms. With any, it is loose under physics

    @property
    def is_still(self) -> bool:
        return len(self.shapes) == 1

    @cached_property
    def digest(self) -> str:
        shapes = "".join(shape.digest for shape in self.shapes)
        marks = self.passage, self.cost, self.friction, *([self.mass] if self.mass else ())
        return digest(self.role, shapes, self.matrices, self.changes, *marks)

    @cached_property
    def bounds(self) -> Array:
        """(low and high, xy) of wherever it is at any time."""
        lows, highs = self._reaches(boxed=True)[:, [(_WEST, _SOUTH), (_EAST, _NORTH)]].max(axis=0)
        return np.array([-lows, highs])

    def samples_on(self, frames: Array) -> Array:
        return np.searchsorted(self.changes, frames, side="right")

    def placed(self, sample: int = 0) -> tuple[Array, Array]:
        """Returns its points in the world, and its triangles, which a mirror does not turn inside out."""
        shape = self.shapes[sample]
        matrix = self.matrices[sample]
        triangles = shape.triangles[:, ::-1] if np.linalg.det(matrix) < 0 else shape.triangles
        return shape.points @ matrix[:3, :3].T + matrix[:3, 3], triangles

    def during(self, first: float, last: float) -> "Piece":
        if self.is_still or (first < self.changes[0] and self.changes[-1] <= last):
            return self
        start, end = self.samples_on(np.array([first, max(first, last)])).tolist()
        kept = slice(start, end + 1)
        return replace(self, shapes=self.shapes[kept], matrices=self.matrices[kept], changes=self.changes[start:end])

    def extents(self, frames: Array, heights: tuple[float, float]) -> Array:
        """Returns (frame, way) as for a `Mover`. It is out of the way while it is not between the heights."""
        before = self._outlines[self.samples_on(np.floor(frames))]
        after = self._outlines[self.samples_on(np.ceil(frames))]
        reaches = np.maximum(before, after)
        is_there = np.isfinite(before[:, 0] + after[:, 0])
        reaches[is_there] = mix(before[is_there], after[is_there], frames[is_there, None] % 1)
        is_between = (reaches[:, -1] > heights[0]) & (-reaches[:, -2] < heights[1])
        return np.where(is_between[:, None], reaches[:, :-2], -np.inf)

    @cached_property
    def _outlines(self) -> Array:
        return self._reaches(boxed=False)

    def _reaches(self, boxed: bool) -> Array:
        """(sample, way): how far its box or its hull reaches along each of COMPASS, then down, then up."""
        reaches = np.full((len(self.shapes), len(COMPASS) + 2), -np.inf)
        samples: dict[Shape, list[int]] = {}
        for sample, shape in enumerate(self.shapes):
            samples.setdefault(shape, []).append(sample)
        for shape, rows in samples.items():
            if len(shape.triangles):
                matrices = self.matrices[rows]
                points = (shape.box if boxed else shape.hull) @ matrices[:, :3, :3].swapaxes(1, 2)
                points += matrices[:, None, :3, 3]
                reaches[rows, :-2] = extents_of(as_places(points))
                reaches[rows, -2] = -points[..., 2].min(axis=1)
                reaches[rows, -1] = points[..., 2].max(axis=1)
        return reaches


@dataclass(frozen=True, eq=False)
class Body(Plain):
    """Another character. It stays on its first sample before that, and on its last after that."""

    name: str
    frames: Array  # (sample)
    extents: Array  # (sample, way), as from `traffic.extents_of`
    heights: tuple[float, float]  # the lowest and the highest that it comes
    has_set_off: bool = True  # otherwise only its starting place is known

    @cached_property
    def digest(self) -> str:
        changes = np.flatnonzero(np.diff(self.extents, axis=0).any(axis=1))
        moving = slice(changes[0], changes[-1] + 2) if len(changes) else slice(0)
        frames = self.frames[moving].astype(float)
        return digest(frames, self.extents[moving], self.extents[0], self.heights, self.has_set_off)

    @cached_property
    def bounds(self) -> Array:
        """(low and high, xy) of wherever it is at any time."""
        reaches = self.extents.max(axis=0)
        return np.array([-reaches[[_WEST, _SOUTH]], reaches[[_EAST, _NORTH]]])

    def during(self, first: float, last: float) -> "Body":
        start = max(int(np.searchsorted(self.frames, first, side="right")) - 1, 0)
        end = max(int(np.searchsorted(self.frames, last)), start) + 1
        if start == 0 and end >= len(self.frames):
            return self
        return replace(self, frames=self.frames[start:end], extents=self.extents[start:end])

    def at(self, frames: Array) -> Array:
        """Returns its (frame, way) extents."""
        return interpolate(frames, self.frames, self.extents)
