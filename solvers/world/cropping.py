"""Cuts a set down to the part that a beat can touch, so that cost follows that part and not the whole."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..arrays import Array
from ..packing import digest
from ..recent import Recent
from .pieces import NOTHING, Piece, Shape
from .terrain import Plain

_WHOLE = 5_000  # triangles: a piece with no more is never cut
_BLOCK = 32.0  # metres: a large piece is cut to these first, which neighbouring beats then share
_cuts = Recent[Piece](24)


def cropped(piece: Piece, low: Array, high: Array) -> Piece:
    """Returns it with only the triangles that reach into the box between two xy corners. What moves stays whole."""
    if not piece.is_still or len(piece.shapes[0].triangles) <= _WHOLE:
        return piece
    block = _cut(piece, _BLOCK * np.floor(low / _BLOCK), _BLOCK * np.ceil(high / _BLOCK))
    return _cut(block, low, high)


def _cut(piece: Piece, low: Array, high: Array) -> Piece:
    if (low <= piece.bounds[0]).all() and (piece.bounds[1] <= high).all():
        return piece
    return _cuts.get((piece.digest, piece.name, *low, *high), lambda: _without_the_rest(piece, low, high))


def _without_the_rest(piece: Piece, low: Array, high: Array) -> Piece:
    shape = piece.shapes[0]
    matrix = piece.matrices[0]
    sides = np.zeros(len(shape.points), dtype=np.uint8)  # a bit for each side of the box that a point is beyond
    for axis in range(2):
        along = shape.points @ matrix[axis, :3].astype(shape.points.dtype)
        sides |= (along < low[axis] - matrix[axis, 3]).view(np.uint8) << 2 * axis
        sides |= (along > high[axis] - matrix[axis, 3]).view(np.uint8) << 2 * axis + 1
    a, b, c = sides.take(shape.triangles).T
    used, corners = np.unique(shape.triangles[a & b & c == 0].ravel(), return_inverse=True)
    part = Shape.of(shape.points[used], corners.reshape(-1, 3).astype(np.int32)) if len(used) else NOTHING
    return replace(piece, shapes=(part,))


@dataclass(frozen=True, eq=False)
class Copies(Plain):
    """One piece in many places, in none of which it moves."""

    model: Piece  # whose own place plays no part
    matrices: Array  # (copy, 4, 4)
    names: tuple[str, ...] = ()  # (copy), or none if all go by the model's

    @cached_property
    def digest(self) -> str:
        return digest(self.model.digest, self.matrices)

    @cached_property
    def bounds(self) -> Array:
        """(copy, low and high, xy)"""
        low, high = self.model.shapes[0].box[[0, -1]]
        axes = self.matrices[:, :2, :3]
        middles = axes @ ((low + high) / 2) + self.matrices[:, :2, 3]
        reaches = np.abs(axes) @ ((high - low) / 2)
        return np.stack([middles - reaches, middles + reaches], axis=1)

    def reaching(self, low: Array, high: Array) -> Array:
        """Returns the rows of those that reach into the box between two xy corners."""
        return np.flatnonzero(((self.bounds[:, 0] <= high) & (self.bounds[:, 1] >= low)).all(axis=1))

    def piece(self, row: int) -> Piece:
        if row not in self._pieces:
            name = self.names[row] if self.names else self.model.name
            self._pieces[row] = replace(self.model, name=name, matrices=self.matrices[row : row + 1])
        return self._pieces[row]

    @cached_property
    def _pieces(self) -> dict[int, Piece]:
        return {}
