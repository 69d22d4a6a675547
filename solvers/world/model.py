"""The set and the other characters, as plain data and a function of time."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache

import numpy as np

from ..arrays import GRAVITY, Array
from ..behaviour.field import Marks
from ..behaviour.traffic import INTERVAL, Mover
from ..character.model import Character
from ..packing import digest
from .collider import Collider
from .cropping import Copies, cropped
from .pieces import MAX_TRIANGLES, NOTHING, Body, Piece, Role, TooDetailedError
from .terrain import Plain, Surfaces, Terrain, terrain_of
from .tiles import TiledTerrain
from .winding import right_way_up

__all__ = ["Body", "Piece", "Role", "World"]

_AT_ONCE = 200_000  # triangles: a terrain with more is indexed tile by tile


@dataclass(frozen=True, eq=False)
class World(Plain):
    """Frames are the scene's, and all else is in metres and seconds."""

    rate: float  # frames per second
    gravity: float = GRAVITY  # m/s², downward
    pieces: tuple[Piece, ...] = ()  # in the order of their digests, so that names play no part
    bodies: tuple[Body, ...] = ()
    is_flat: bool = True  # the ground is the plane z = 0, and no piece
    copies: tuple[Copies, ...] = ()  # of which `near` makes pieces
    parent: Piece | None = None  # that of the character, with no shape, if it moves

    def near(self, low: Array, high: Array) -> "World":
        """Returns only what ever reaches into the box between these two xy or xyz corners."""
        low, high = low[:2], high[:2]
        is_in = ((self._bounds[:, 0] <= high) & (self._bounds[:, 1] >= low)).all(axis=1).tolist()
        whole = [piece for piece, kept in zip(self.pieces, is_in, strict=False) if kept]
        copied = [(each, each.reaching(low, high)) for each in self.copies]
        _require_few([(each.model, len(rows)) for each, rows in copied])
        whole += [each.piece(row) for each, rows in copied for row in rows.tolist()]
        parts = (cropped(piece, low, high) for piece in whole)
        pieces = in_order(piece for piece in parts if piece.shapes != (NOTHING,))
        bodies = tuple(body for body, kept in zip(self.bodies, is_in[len(self.pieces) :], strict=True) if kept)
        if (pieces, bodies, ()) == (self.pieces, self.bodies, self.copies):
            return self
        return replace(self, pieces=pieces, bodies=bodies, copies=())

    def around(self, points: Array, margin: float) -> "World":
        """As `near`, for the whole metres round these (point, xy or xyz)."""
        return self.near(np.floor(points.min(axis=0) - margin), np.ceil(points.max(axis=0) + margin))

    def lies_within(self, low: Array, high: Array) -> bool:
        """Whether nothing reaches out of the box between these two xy corners."""
        return bool((low <= self._extent[0]).all() and (self._extent[1] <= high).all())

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

    def since(self, frame: float) -> "World":
        """As `during`, but ground keeps its past, since what was laid on it at first has gone along."""
        later = self.during(frame)
        if all(piece.is_still for piece in self.pieces if piece.role == Role.GROUND):
            return later
        ground = (piece for piece in self.pieces if piece.role == Role.GROUND)
        return replace(later, pieces=in_order([*ground, *(each for each in later.pieces if each.role != Role.GROUND)]))

    def digests(self) -> dict[str, str]:
        """Returns a digest for each kind of thing, under the animator's word for it."""
        return dict(self._digests)

    @cached_property
    def digest(self) -> str:
        return digest(self.rate, *self._digests.values())

    @cached_property
    def ground(self) -> Surfaces:
        """What moves is taken where it is at first."""
        return surfaces_of([piece for piece in self._all if piece.role == Role.GROUND], self.is_flat, as_ground=True)

    @cached_property
    def obstacles(self) -> Surfaces:
        """Those that never move."""
        return surfaces_of([piece for piece in self._all if piece.role == Role.OBSTACLE and piece.is_still])

    @property
    def _all(self) -> tuple[Piece, ...]:
        return self.near(*self._extent).pieces if self.copies else self.pieces

    @cached_property
    def terrain(self) -> Terrain:
        return self._terrain_of(Role.GROUND, lambda world: terrain_of(world.ground))

    @cached_property
    def obstacle_tops(self) -> Terrain:
        """Those that never move, to be looked down on."""
        return self._terrain_of(
            Role.OBSTACLE, lambda world: terrain_of(replace(world.obstacles, is_plane_if_empty=False))
        )

    def _terrain_of(self, role: Role, whole: Callable[["World"], Terrain]) -> Terrain:
        pieces = tuple(piece for piece in self.pieces if piece.role == role)
        copies = tuple(each for each in self.copies if each.model.role == role)
        if not copies and sum(len(piece.shapes[0].triangles) for piece in pieces) <= _AT_ONCE:
            return whole(self)
        own = replace(self, pieces=pieces, copies=copies, bodies=())
        return TiledTerrain(lambda low, high: whole(own.near(low, high)), own._extent)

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
    def _extent(self) -> Array:
        """(low and high, xy) of all of it."""
        bounds = np.concatenate([self._bounds, *(each.bounds for each in self.copies)])
        return np.array([bounds[:, 0].min(axis=0, initial=np.inf), bounds[:, 1].max(axis=0, initial=-np.inf)])

    @cached_property
    def _digests(self) -> dict[str, str]:
        ground = "".join(piece.digest for piece in self.pieces if piece.role in (Role.GROUND, Role.TOLL))
        ground += self.parent.digest if self.parent else ""
        loose = "".join(piece.digest for piece in self.pieces if piece.role == Role.LOOSE)
        return {
            "ground": _joint_digest(f"{self.is_flat}{ground}"),
            "obstacles": _joint_digest("".join(piece.digest for piece in self.pieces if piece.role == Role.OBSTACLE)),
            "other characters": _joint_digest("".join(body.digest for body in self.bodies)),
            "gravity": _joint_digest(repr(self.gravity)),
            "loose things": _joint_digest(loose),
        }


_joint_digest = lru_cache(maxsize=256)(digest)


def _require_few(copied: Iterable[tuple[Piece, int]]) -> None:
    """Refuses this many copies of each piece, before any is put in its place."""
    triangles: Counter[str] = Counter()
    for piece, count in copied:
        triangles[piece.name] += count * len(piece.shapes[0].triangles)
    if triangles.total() > MAX_TRIANGLES:
        raise TooDetailedError(triangles.most_common(1)[0][0], "the set round its way")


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
    _require_few((piece, 1) for piece in group.pieces)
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
