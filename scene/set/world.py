"""The one reading of the set: what renders, over a range of frames, whatever the playhead."""

from collections.abc import Collection
from typing import Any

import numpy as np
from mathutils import Matrix

from ...solvers.arrays import GRAVITY
from ...solvers.behaviour.kinds import Passage
from ...solvers.errors import FootworkError
from ...solvers.world.model import World, in_order
from ...solvers.world.pieces import NOTHING, Piece, Role, Shape
from ...solvers.world.terrain import Terrain
from .. import clock
from ..space import NotANumberError, metres_per_unit
from . import shapes
from .members import Member, members_of
from .tracks import Track, read_tracks

_LEAST_GRAVITY = 0.1  # m/s²
_STEEPEST_GRAVITY = 0.02  # its sideways part over its downward part


def read_world(scene: Any, first_frame: int, last_frame: int, left_out: Collection[Any] = ()) -> World:
    """Characters and what they wear are no part of it. Nor is `left_out`, with its children and what it deforms."""
    members = members_of(scene, left_out)
    shapes.forget_all_but([member.chain[-1] for member in members])
    return _world_of(scene, members, first_frame, last_frame)


def read_terrain(scene: Any, frame: int | None = None) -> Terrain:
    """Returns the terrain of the world on a frame, by default the scene's first, without reading the obstacles."""
    frame = clock.first_frame(scene) if frame is None else frame
    return _world_of(scene, members_of(scene, only_ground=True), frame, frame).terrain


def read_gravity(scene: Any) -> float:
    """Returns how fast things fall, in m/s².

    A change of unit scale leaves Blender's default as it is, and that still means the Earth's. So does gravity that
    is off or does not point down, as it is set for cloth or particles: nobody could walk in it.
    """
    x, y, z = scene.gravity
    gravity = -z * metres_per_unit(scene)
    is_down = _LEAST_GRAVITY <= gravity < np.inf and np.hypot(x, y) <= _STEEPEST_GRAVITY * -z
    return round(gravity, 4) if scene.use_gravity and is_down and abs(z + GRAVITY) > 1e-4 else GRAVITY


def read_pieces(scene: Any, members: list[Member], first_frame: int, last_frame: int) -> list[Piece]:
    """Those that never have a face are dropped."""
    placed = dict.fromkeys(obj for member in members for obj in member.chain)
    shaped = {member.chain[-1]: member.is_in_viewport for member in members}
    tracks = read_tracks(scene, placed, shaped, first_frame, last_frame)
    unit = metres_per_unit(scene)
    pieces = [_piece_of(member, tracks, first_frame, unit) for member in members]
    return [piece for piece in pieces if piece.shapes != (NOTHING,)]


def _world_of(scene: Any, members: list[Member], first_frame: int, last_frame: int) -> World:
    pieces = read_pieces(scene, members, first_frame, last_frame)
    ground = scene.footwork.ground
    if ground and not any(piece.role == Role.GROUND for piece in pieces):
        raise FootworkError(
            f'ground "{ground.name}" has no visible faces; put the floor in it, or clear the Ground field.'
        )
    for role in Role:
        counts: dict[str, int] = {}
        for piece in (piece for piece in pieces if piece.role == role):
            counts[piece.name] = counts.get(piece.name, 0) + len(piece.shapes[0].triangles)
        if sum(counts.values()) > shapes.MAX_TRIANGLES:
            raise shapes.TooDetailedError(max(counts, key=counts.__getitem__))
    return World(
        rate=clock.frame_rate(scene), gravity=read_gravity(scene), pieces=in_order(pieces), is_flat=ground is None
    )


def _piece_of(member: Member, tracks: dict[Any, Track], first_frame: int, unit: float) -> Piece:
    chain = [tracks[obj] for obj in member.chain]
    offsets = [Matrix.Translation(-obj.instance_collection.instance_offset) for obj in member.chain[:-1]]
    count = max(len(rows) for track in chain for rows in (track.matrices, track.shapes, track.is_shown))
    samples: list[tuple[Shape, Any]] = []
    changes = []
    for row in range(count):
        matrix = _held(chain[0].matrices, row)
        for offset, track in zip(offsets, chain[1:], strict=True):
            matrix = matrix @ offset @ _held(track.matrices, row)
        is_shown = all(_held(track.is_shown, row) for track in chain if track.is_shown)
        shape = _held(chain[-1].shapes, row) if is_shown else NOTHING
        sample = (shape, tuple(map(tuple, matrix)) if shape is not NOTHING else _NOWHERE)
        if not samples or sample != samples[-1]:
            samples.append(sample)
            changes.append(first_frame + row)
    owner = member.chain[0]
    prop = owner.footwork.prop
    return _piece(
        owner.name, member.role, tuple(samples), tuple(changes[1:]), unit, prop.passage, prop.cost, prop.friction
    )


_NOWHERE = tuple(map(tuple, Matrix.Identity(4)))


def _held(rows: list[Any], row: int) -> Any:
    return rows[min(row, len(rows) - 1)]


def _piece(
    name: str,
    role: Role,
    samples: tuple[tuple[Shape, Any], ...],
    changes: tuple[int, ...],
    unit: float,
    passage: str,
    cost: float,
    friction: float,
) -> Piece:
    matrices = np.array([matrix for _, matrix in samples])
    if not np.isfinite(matrices).all():
        raise NotANumberError(f'"{name}"')
    matrices[:, :3] *= unit
    return Piece(
        name=name,
        role=role,
        shapes=tuple(shape for shape, _ in samples),
        matrices=matrices,
        changes=np.array(changes, dtype=int),
        passage=Passage.__members__.get(passage),
        cost=cost,
        friction=friction,
    )
