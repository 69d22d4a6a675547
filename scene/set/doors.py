"""Reads a door, or another thing that a take moves, as the animator has it, without Footwork's keys."""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np

from ...solvers.arrays import Array
from ...solvers.errors import FootworkError
from ...solvers.rotations import wrap
from ...solvers.world.pieces import Piece, Role
from ..keys.prop_motion import frames_until_still, is_still, own_keys, own_matrices, underlying
from ..space import metres_per_unit
from .members import chains_from
from .tracks import read_tracks

_UPRIGHT = np.cos(np.radians(2))
_DIGITS = 4  # of the place of a child that moves by itself, which is only as exact as both are in the world


@dataclass(frozen=True, eq=False)
class Hung:
    parts: tuple[Piece, ...]  # it and its children, in its own space
    matrices: Array  # (frame, 4, 4) from the first frame, to metres in the world. It stays as on the last
    keys: tuple[int, ...]  # the frames of its own keys
    limits: tuple[float, float] = (-np.pi, np.pi)  # of a door's turn from the first frame's, anticlockwise from above


def read_movable(obj: Any, scene: Any, frame: int) -> Hung:
    frames = np.array([frame]) if is_still(obj) else frames_until_still(obj, scene, frame)
    matrices = np.diag([*[metres_per_unit(scene)] * 3, 1.0]) @ own_matrices(obj, scene, frames)
    parts = _parts(obj, scene, frame)
    if not np.isfinite(matrices).all():
        raise FootworkError(f'"{obj.name}" has a transform that is not a number; clear it.')
    return Hung(parts, matrices, own_keys(obj))


def read_door(obj: Any, scene: Any, frame: int) -> Hung:
    if obj.library:
        raise FootworkError(f'"{obj.name}" is linked, so keys cannot turn it; make a library override of it.')
    hung = read_movable(obj, scene, frame)
    matrix = hung.matrices[0]
    if not hung.parts or not np.linalg.det(matrix):
        raise FootworkError(f'"{obj.name}" has no faces to open; choose a mesh, or an object with meshes under it.')
    if abs(matrix[2, 2]) < _UPRIGHT * np.linalg.norm(matrix[:3, 2]):
        raise FootworkError(f'door "{obj.name}" has a Z axis that is not upright; apply its rotation.')
    return replace(hung, limits=_limits(obj, scene, frame, matrix))


def _parts(obj: Any, scene: Any, frame: int) -> tuple[Piece, ...]:
    family = [obj, *(child for child in obj.children_recursive if not child.hide_render)]
    chains = dict(each for member in family for each in chains_from(member, member.visible_get()))
    placed = dict.fromkeys([*family, *(each for chain in chains for each in chain)])
    tracks = read_tracks(scene, placed, {chain[-1]: is_seen for chain, is_seen in chains.items()}, frame, frame)

    def placing(member: Any) -> Array:
        if member == obj:
            return np.eye(4)
        if member.animation_data or member.constraints or member.parent not in family:
            return (np.linalg.pinv(tracks[obj].matrices[0]) @ tracks[member].matrices[0]).round(_DIGITS) + 0.0
        return placing(member.parent) @ np.array(member.matrix_parent_inverse @ member.matrix_basis)

    parts = []
    for chain in chains:
        matrix = placing(chain[0])
        for outer, inner in pairwise(chain):
            inside = tracks[inner].matrices[0].copy()
            inside[:3, 3] -= outer.instance_collection.instance_offset
            matrix = matrix @ inside
        if len((shape := tracks[chain[-1]].first_shape()).triangles):
            parts.append(Piece(chain[0].name, Role.OBSTACLE, (shape,), matrix[None]))
    return tuple(parts)


def _limits(obj: Any, scene: Any, frame: int, matrix: Array) -> tuple[float, float]:
    low = -np.pi
    high = np.pi
    for limit in obj.constraints:
        if limit.type != "LIMIT_ROTATION" or not (limit.use_limit_z and limit.enabled):
            continue
        space = np.eye(4) if limit.owner_space == "WORLD" else underlying(obj, scene, np.array([frame])).spaces[0]
        own = np.linalg.pinv(space) @ matrix
        middle = (limit.min_z + limit.max_z) / 2
        now = middle + wrap(np.arctan2(own[1, 0], own[0, 0]) - middle)
        if limit.owner_space == "LOCAL" and not obj.parent:  # Blender then measures from the object's own axes
            now = np.clip(0, limit.min_z, limit.max_z)
        ends = (np.array([limit.min_z, limit.max_z]) - now) * np.sign(np.linalg.det(space[:2, :2]))
        low = max(low, float(ends.min()))
        high = min(high, float(ends.max()))
    return round(low, _DIGITS) + 0.0, round(high, _DIGITS) + 0.0
