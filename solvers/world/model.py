"""The set and the other characters, as plain data and a function of time."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache

import numpy as np

from ..arrays import GRAVITY, Array
from ..behaviour.field import Marks
from ..behaviour.traffic import INTERVAL, Mover
from ..character.model import Character
from ..packing import digest
from .collider import Collider
from .pieces import Body, Piece, Role
from .terrain import Plain, Surfaces, Terrain, terrain_of
from .winding import right_way_up

__all__ = ["Body", "Piece", "Role", "World"]


@dataclass(frozen=True, eq=False)
class World(Plain):
    """Frames are the scene's, and all else is in metres and seconds."""

    rate: float  # frames per second
    gravity: float = GRAVITY  # m/s², downward
    pieces: tuple[Piece, ...] = ()  # in the order of their digests, so that names play no part
    bodies: tuple[Body, ...] = ()
    is_flat: bool = True  # the ground is the plane z = 0, and no piece

    def near(self, low: Array, high: Array) -> "World":
        """Returns only what ever reaches into the box between these two xy or xyz corners."""
        is_in = ((self._bounds[:, 0] <= high[:2]) & (self._bounds[:, 1] >= low[:2])).all(axis=1).tolist()
        if all(is_in):
            return self
        pieces = tuple(piece for piece, kept in zip(self.pieces, is_in, strict=False) if kept)
        bodies = tuple(body for body, kept in zip(self.bodies, is_in[len(self.pieces) :], strict=True) if kept)
        return replace(self, pieces=pieces, bodies=bodies)

    def with_bodies(self, bodies: Iterable[Body]) -> "World":
        """Returns it with these bodies in place of its own."""
        return replace(self, bodies=tuple(bodies))

    def during(self, first: float, last: float = np.inf) -> "World":
        """Returns it with nothing moving before or after these frames. What rests between them is still."""
        pieces = self.pieces
        if any(len(piece.changes) for piece in pieces):
            pieces = in_order(piece.during(first, last) if len(piece.changes) else piece for piece in pieces)
        bodies = tuple(body.during(first, last) for body in self.bodies)
        return self if (pieces, bodies) == (self.pieces, self.bodies) else replace(self, pieces=pieces, bodies=bodies)

    def digests(self) -> dict[str, str]:
        """Returns a digest for each kind of thing, under the animator's word for it."""
        return dict(self._digests)

    @cached_property
    def digest(self) -> str:
        return digest(self.rate, *self._digests.values())

    @cached_property
    def ground(self) -> Surfaces:
        """What moves is taken where it is at first."""
        return surfaces_of([piece for piece in self.pieces if piece.role == Role.GROUND], self.is_flat, as_ground=True)

    @cached_property
    def obstacles(self) -> Surfaces:
        """Those that never move."""
        return surfaces_of([piece for piece in self.pieces if piece.role == Role.OBSTACLE and piece.is_still])

    @property
    def terrain(self) -> Terrain:
        return terrain_of(self.ground)

    @cached_property
    def marks(self) -> Marks:
        costly = [piece for piece in self.pieces if piece.cost > 1]
        return Marks(
            passages={piece.name: piece.passage for piece in self.pieces if piece.passage is not None},
            costs={piece.name: piece.cost for piece in costly},
            costly=surfaces_of(costly),
        )

    def collider(self, character: Character) -> Collider:
        """Returns the test of this body against the obstacles that never move."""
        return Collider(self.obstacles, character)

    def movers(self, first_frame: float, heights: tuple[float, float]) -> list[Mover]:
        """Returns the moving obstacles and then the bodies that come between these heights, from this frame on."""
        found = []
        for piece in self.pieces:
            if piece.role == Role.OBSTACLE and not piece.is_still:
                found.append(Mover(piece.name, piece.extents(self._samples(first_frame, piece.changes[-1]), heights)))
        for body in self.bodies:
            if body.heights[1] > heights[0] and body.heights[0] < heights[1]:
                found.append(Mover(body.name, body.at(self._samples(first_frame, body.frames[-1]))))
        return [mover for mover in found if np.isfinite(mover.extents).any()]

    def _samples(self, first: float, last: float) -> Array:
        step = INTERVAL * self.rate
        return first + step * np.arange(int(np.ceil(max(last - first, 0) / step)) + 1)

    @cached_property
    def _bounds(self) -> Array:
        return np.reshape([piece.bounds for piece in self.pieces] + [body.bounds for body in self.bodies], (-1, 2, 2))

    @cached_property
    def _digests(self) -> dict[str, str]:
        ground = "".join(piece.digest for piece in self.pieces if piece.role in (Role.GROUND, Role.TOLL))
        loose = "".join(piece.digest for piece in self.pieces if piece.role == Role.LOOSE)
        return {
            "ground": _joint_digest(f"{self.is_flat}{ground}"),
            "obstacles": _joint_digest("".join(piece.digest for piece in self.pieces if piece.role == Role.OBSTACLE)),
            "other characters": _joint_digest("".join(body.digest for body in self.bodies)),
            "gravity": _joint_digest(repr(self.gravity)),
            "loose things": _joint_digest(loose),
        }


_joint_digest = lru_cache(maxsize=256)(digest)


def in_order(pieces: Iterable[Piece]) -> tuple[Piece, ...]:
    return tuple(sorted(pieces, key=lambda piece: piece.digest))


@dataclass(frozen=True)
class _Group:
    """Pieces, equal to others with the same digests and names."""

    key: tuple[tuple[str, str], ...]
    pieces: list[Piece] = field(compare=False)


def surfaces_of(pieces: list[Piece], is_plane_if_empty: bool = True, as_ground: bool = False) -> Surfaces:
    """Returns the pieces as they are at first. Equal pieces give the same object, with the tree that it has built."""
    group = _Group(tuple((piece.digest, piece.name) for piece in pieces), pieces)
    return _joined(group, is_plane_if_empty, as_ground)


@lru_cache(maxsize=6)
def _joined(group: _Group, is_plane_if_empty: bool, as_ground: bool) -> Surfaces:
    placed = [piece.placed() for piece in group.pieces]
    if as_ground:
        placed = [(points, right_way_up(points, triangles)) for points, triangles in placed]
    firsts = np.cumsum([0, *(len(points) for points, _ in placed)])
    triangles = [own + first for (_, own), first in zip(placed, firsts, strict=False)]
    return Surfaces(
        points=np.concatenate([np.zeros((0, 3)), *(points for points, _ in placed)]),
        triangles=np.concatenate([np.zeros((0, 3), dtype=int), *triangles]),
        owners=np.repeat(np.arange(len(placed)), np.array([len(each) for each in triangles], dtype=int)),
        names=tuple(piece.name for piece in group.pieces),
        is_plane_if_empty=is_plane_if_empty,
    )
