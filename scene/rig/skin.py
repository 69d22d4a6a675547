"""Reads the meshes that an armature moves, as they are at rest."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy
import numpy as np

from ...solvers.arrays import Array
from ...solvers.character.names import meanings
from ...solvers.rig.placement import Placement
from ...solvers.skeleton import Skeleton, Skin
from ..space import read_array, transform
from .skeleton import body_bone, is_rigify

_INFLUENCES = 6
_BULK_VERTICES = 6000  # per mesh: enough to weigh a body. The feet are read in full
_FOOT_VERTICES = 60_000


def skinned_meshes(rig: Any, scene: Any) -> list[Any]:
    meshes = [obj for obj in scene.objects if obj.type == "MESH" and obj.find_armature() == rig]
    return [mesh for mesh in meshes if not mesh.hide_render] or meshes


def rigid_meshes(rig: Any) -> list[Any]:
    return [obj for obj in rig.children if obj.type == "MESH" and obj.parent_type == "BONE" and not obj.hide_render]


@contextmanager
def _at_rest(rig: Any) -> Iterator[Any]:
    position = rig.data.pose_position
    rig.data.pose_position = "REST"
    try:
        yield bpy.context.evaluated_depsgraph_get()
    finally:
        rig.data.pose_position = position
        bpy.context.evaluated_depsgraph_get()


def read_skin(rig: Any, scene: Any, skeleton: Skeleton, placement: Placement, feet: Array | None = None) -> Skin:
    """`feet` are the rest positions of the ankles, near which no vertex is skipped."""
    meshes, rigid, pieces = skinned_meshes(rig, scene), rigid_meshes(rig), []
    if not meshes and not rigid:
        return Skin.empty()
    carriers = _carriers(rig, skeleton)
    with _at_rest(rig) as depsgraph:
        for obj in meshes + rigid:
            vertices, points = obj.evaluated_get(depsgraph).data.vertices, _rest_points(rig, obj, placement, depsgraph)
            if obj in meshes:
                groups = {
                    group.index: carriers[group.name]
                    for group in obj.vertex_groups
                    if _deforms(rig, group.name, carriers)
                }
                pieces.append(_weighted(vertices, points, groups, _chosen(points, skeleton, feet)))
            elif (bone := carriers.get(obj.parent_bone)) is not None and _is_body_part(obj, meshes):
                pieces.append(_rigid(points, bone))
    return Skin(*(np.concatenate(column) for column in zip(*pieces, strict=True))) if pieces else Skin.empty()


def props_of(rig: Any, scene: Any) -> list[Any]:
    meshes = skinned_meshes(rig, scene)
    return [obj for obj in rigid_meshes(rig) if not _is_body_part(obj, meshes)]


def read_props(rig: Any, scene: Any, skeleton: Skeleton, placement: Placement) -> Skin:
    """What the character holds or wears on a bone, and `read_skin` leaves out."""
    carriers, pieces = _carriers(rig, skeleton), []
    props = [obj for obj in props_of(rig, scene) if obj.parent_bone in carriers]
    if not props:
        return Skin.empty()
    with _at_rest(rig) as depsgraph:
        for obj in props:
            pieces.append(_rigid(_rest_points(rig, obj, placement, depsgraph), carriers[obj.parent_bone]))
    return Skin(*(np.concatenate(column) for column in zip(*pieces, strict=True)))


def _rest_points(rig: Any, obj: Any, placement: Placement, depsgraph: Any) -> Array:
    evaluated = obj.evaluated_get(depsgraph)
    to_rest = placement.to_rest @ np.linalg.inv(np.array(rig.evaluated_get(depsgraph).matrix_world))
    return transform(to_rest @ np.array(evaluated.matrix_world), read_array(evaluated.data.vertices, "co", (3,)))


def _rigid(points: Array, bone: int) -> tuple[Array, Array, Array]:
    weights = np.tile(np.eye(_INFLUENCES)[0], (len(points), 1))
    return points, np.full(weights.shape, bone), weights


def _is_body_part(obj: Any, meshes: list[Any]) -> bool:
    """On a skinned character, what hangs from a bone is a prop, unless it is a shoe."""
    return not meshes or bool(meanings(obj.parent_bone) & {"foot", "toe"})


def _deforms(rig: Any, name: str, carriers: dict[str, int]) -> bool:
    return name in carriers and rig.data.bones[name].use_deform


def _carriers(rig: Any, skeleton: Skeleton) -> dict[str, int]:
    """For each bone of the armature, the bone of the skeleton that it moves with."""
    if not is_rigify(rig):
        return skeleton.index
    found = {}
    for bone in rig.data.bones:
        names = (body_bone(rig, each.name) for each in (bone, *bone.parent_recursive))
        if (name := next((name for name in names if name in skeleton.index), None)) is not None:
            found[bone.name] = skeleton.index[name]
    return found


def _chosen(points: Array, skeleton: Skeleton, feet: Array | None) -> Array:
    chosen = np.arange(0, len(points), len(points) // _BULK_VERTICES + 1)
    if feet is None:
        return chosen
    reach = 0.2 * np.linalg.norm(np.ptp(skeleton.heads, axis=0))
    near = np.flatnonzero(np.linalg.norm(points[:, None] - feet, axis=-1).min(axis=1) < reach)
    return np.union1d(chosen, near[:: len(near) // _FOOT_VERTICES + 1])


def _weighted(vertices: Any, points: Array, groups: dict[int, int], chosen: Array) -> tuple[Array, Array, Array]:
    padding = [(0.0, 0)] * _INFLUENCES
    rows = [
        (
            sorted(
                [(each.weight, groups[each.group]) for each in vertices[at].groups if each.group in groups],
                reverse=True,
            )
            + padding
        )[:_INFLUENCES]
        for at in chosen.tolist()
    ]
    table = np.array(rows).reshape(-1, _INFLUENCES, 2)
    totals = table[..., 0].sum(axis=1)
    moved = totals > 1e-4
    return points[chosen[moved]], table[moved, :, 1].astype(int), table[moved, :, 0] / totals[moved, None]
