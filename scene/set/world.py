"""The one reading of the set: what renders, over a range of frames, whatever the playhead."""

from collections.abc import Collection
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from ...solvers.arrays import GRAVITY, Array
from ...solvers.behaviour.kinds import Passage
from ...solvers.errors import FootworkError
from ...solvers.world.cropping import Copies
from ...solvers.world.model import World, in_order
from ...solvers.world.pieces import MAX_TRIANGLES, NOTHING, Piece, Role, Shape, TooDetailedError
from ...solvers.world.rides import moves_rigidly
from ...solvers.world.terrain import Terrain
from .. import clock
from ..space import NotANumberError, as_array, metres_per_unit
from .members import Member, chains_from, members_of
from .memory import Memory
from .tracks import Track, read_tracks

_LEAST_GRAVITY = 0.1  # m/s²
_STEEPEST_GRAVITY = 0.02  # its sideways part over its downward part

_pieces = Memory[Piece](capacity=2 * MAX_TRIANGLES)  # with the digests and the bounds that they have worked out


def read_world(scene: Any, first_frame: int, last_frame: int, left_out: Collection[Any] = ()) -> World:
    """Characters and what they wear are no part of it. Nor is `left_out`, with its children and what it deforms."""
    return _world_of(scene, members_of(scene, left_out), first_frame, last_frame)


def read_terrain(scene: Any, frame: int | None = None) -> Terrain:
    """Returns the terrain of the world on a frame, by default the scene's first, without reading the obstacles."""
    frame = clock.first_frame(scene) if frame is None else frame
    return read_ground(scene, frame, frame).terrain


def read_ground(scene: Any, first_frame: int, last_frame: int) -> World:
    return _world_of(scene, members_of(scene, only_ground=True), first_frame, last_frame)


def read_obstacle_tops(scene: Any) -> Terrain:
    """Returns the obstacles as they stand on the scene's first frame, to be looked down on."""
    frame = clock.first_frame(scene)
    return read_world(scene, frame, frame).obstacle_tops


def read_furniture(scene: Any, obj: Any, first_frame: int, last_frame: int) -> list[Piece]:
    """Returns an object and its children as obstacles, whether or not they are among the set's."""
    family = [obj, *(child for child in obj.children_recursive if not child.hide_render)]
    chains = (each for member in family for each in chains_from(member, member.visible_get()))
    members = [Member(chain, Role.OBSTACLE, is_in_viewport) for chain, is_in_viewport in chains]
    return _read_pieces(scene, members, first_frame, last_frame)[0]


def read_carrier(scene: Any, obj: Any, first_frame: int, last_frame: int) -> Piece | None:
    """Returns the motion of an object as a piece with no shape, or None unless it moves and keeps its size."""
    track = replace(read_tracks(scene, [obj], {}, first_frame, last_frame)[obj], shapes=[NOTHING], is_shown=[])
    piece = _piece_of(Member((obj,), Role.LOOSE, False), [track], first_frame, metres_per_unit(scene), part=-1)
    return piece if moves_rigidly(piece) else None


def read_gravity(scene: Any) -> float:
    """Returns how fast things fall, in m/s².

    A change of unit scale leaves Blender's default as it is, and that still means the Earth's. So does gravity that
    is off or does not point down, as it is set for cloth or particles: nobody could walk in it.
    """
    x, y, z = scene.gravity
    gravity = -z * metres_per_unit(scene)
    is_down = _LEAST_GRAVITY <= gravity < np.inf and np.hypot(x, y) <= _STEEPEST_GRAVITY * -z
    return round(gravity, 4) if scene.use_gravity and is_down and abs(z + GRAVITY) > 1e-4 else GRAVITY


def _read_pieces(
    scene: Any, members: list[Member], first_frame: int, last_frame: int, keeps_copies: bool = False
) -> tuple[list[Piece], list[Copies]]:
    """Those that never have a face are dropped."""
    placed = dict.fromkeys(obj for member in members for obj in member.chain)
    shaped = {member.chain[-1]: member.is_in_viewport for member in members}
    tracks = read_tracks(scene, placed, shaped, first_frame, last_frame)
    unit = metres_per_unit(scene)
    pieces = []
    copies = []
    for member in members:
        chain = [tracks[obj] for obj in member.chain]
        if keeps_copies and (own := _copies_of(member, chain, first_frame, unit)):
            copies += [each for each in own if each.model.shapes != (NOTHING,)]
            continue
        if chain[-1].instances:
            chain[-1] = replace(chain[-1], shapes=[chain[-1].first_shape()])
        pieces.append(_piece_of(member, chain, first_frame, unit))
        for twin in member.twins[1:]:
            track = replace(chain[0], matrices=np.array([twin.matrix_basis]))
            own_chain = (twin, *member.chain[1:])
            pieces.append(_piece_of(replace(member, chain=own_chain), [track, *chain[1:]], first_frame, unit))
    return [piece for piece in pieces if piece.shapes != (NOTHING,)], copies


def _copies_of(member: Member, chain: list[Track], first_frame: int, unit: float) -> list[Copies]:
    """Returns none unless it has twins or many instances, and nothing of it moves."""
    instances = chain[-1].instances
    if not (instances or member.twins):
        return []
    outer = np.eye(4)[None]
    if member.twins:
        chain = [replace(chain[0], matrices=outer), *chain[1:]]
        in_metres = np.diag([unit, unit, unit, 1])
        outer = in_metres @ as_array([twin.matrix_basis for twin in member.twins]) @ np.linalg.inv(in_metres)
        if not (is_number := np.isfinite(outer).all(axis=(1, 2))).all():
            raise NotANumberError(f'"{member.twins[is_number.argmin()].name}"')
    names = [twin.name for twin in member.twins]
    found = []
    for part, (shapes, inner) in enumerate(
        [([shape], own) for shape, own in instances.parts] if instances else [(chain[-1].shapes, np.eye(4)[None])], 1
    ):
        model = _piece_of(member, [*chain[:-1], replace(chain[-1], shapes=shapes)], first_frame, unit, part)
        if not model.is_still:
            return []
        matrices = (outer[:, None] @ model.matrices @ inner).reshape(-1, 4, 4)
        found.append(Copies(model, matrices, tuple(name for name in names for _ in inner)))
    return found


def _world_of(scene: Any, members: list[Member], first_frame: int, last_frame: int) -> World:
    pieces, copies = _read_pieces(scene, members, first_frame, last_frame, keeps_copies=True)
    distinct = [*pieces, *(each.model for each in copies)]
    ground = scene.footwork.ground
    if ground and not any(piece.role == Role.GROUND for piece in distinct):
        raise FootworkError(
            f'ground "{ground.name}" has no visible faces; put the floor in it, or clear the Ground field.'
        )
    for role in Role:
        owners = {piece.shapes[0]: piece.name for piece in distinct if piece.role == role}
        if sum(len(shape.triangles) for shape in owners) > MAX_TRIANGLES:
            raise TooDetailedError(owners[max(owners, key=lambda shape: len(shape.triangles))])
    return World(
        rate=clock.frame_rate(scene),
        gravity=read_gravity(scene),
        pieces=in_order(pieces),
        is_flat=ground is None,
        copies=tuple(copies),
    )


def _piece_of(member: Member, chain: list[Track], first_frame: int, unit: float, part: int = 0) -> Piece:
    """`part` tells apart the meshes that one object instances."""
    owner = member.chain[0]
    prop = owner.footwork.prop
    offsets = [obj.instance_collection.instance_offset[:] for obj in member.chain[:-1]]
    slot = *(obj.session_uid for obj in member.chain), part
    key = (
        (owner.name, member.role, prop.passage, prop.cost, prop.friction, first_frame, unit, offsets),
        [(track.matrices.tobytes(), track.is_shown) for track in chain],
        [shape.digest for shape in chain[-1].shapes],
    )
    if known := _pieces.get(slot, key):
        return known
    forms, matrices = _samples_of(chain, offsets)
    if not np.isfinite(matrices).all():
        raise NotANumberError(f'"{owner.name}"')
    matrices[:, :3] *= unit
    is_new = np.diff(matrices, axis=0).any(axis=(1, 2)) | np.array([a is not b for a, b in pairwise(forms)], dtype=bool)
    rows = np.flatnonzero(np.r_[True, is_new])
    piece = Piece(
        name=owner.name,
        role=member.role,
        shapes=tuple(forms[row] for row in rows),
        matrices=matrices[rows],
        changes=first_frame + rows[1:],
        passage=Passage.__members__.get(prop.passage),
        cost=prop.cost,
        friction=prop.friction,
    )
    return _pieces.put(slot, key, piece, size=sum(len(shape.triangles) for shape in set(forms)) + len(matrices))


def _samples_of(chain: list[Track], offsets: list[Any]) -> tuple[list[Shape], Array]:
    """The shape and the matrix, on each frame, of the last of a chain of instances."""
    frames = np.arange(max(len(rows) for track in chain for rows in (track.matrices, track.shapes, track.is_shown)))

    def held(rows: Any) -> Array:
        return np.asarray(rows)[np.minimum(frames, len(rows) - 1)]

    matrices = held(chain[0].matrices)
    for offset, track in zip(offsets, chain[1:], strict=True):
        inner = held(track.matrices)
        inner[:, :3, 3] -= offset
        matrices = matrices @ inner
    forms = held(chain[-1].shapes)
    for track in (track for track in chain if track.is_shown):
        forms[~held(track.is_shown)] = NOTHING
        matrices[~held(track.is_shown)] = np.eye(4)
    return forms.tolist(), matrices
