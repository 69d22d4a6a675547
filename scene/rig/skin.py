"""Reads the meshes that an armature moves, as they are at rest. Nothing of the animator's is posed or written."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from mathutils import Matrix
from scipy.spatial import cKDTree

from ...solvers.arrays import Array
from ...solvers.character.attire import Mesh
from ...solvers.character.roles import Roles
from ...solvers.rig.placement import Placement
from ...solvers.skeleton import Skeleton, Skin
from ..set.members import ancestors, rendered_objects
from ..set.playing import Player, playing
from ..set.stillness import TIMELESS_MODIFIERS, Stillness, animated_paths
from ..set.tracks import plain_matrix
from ..space import NotANumberError, read_array, transform

_INFLUENCES = 6
_BULK_VERTICES = 6000  # per mesh: enough to weigh a body. The feet and the hands are read in full
_FOOT_VERTICES = 60_000
_HAND_VERTICES = 12_000
_FOOT_REACH = 0.2  # of the skeleton's size
_HAND_REACH = 0.035  # likewise, from any bone of a hand
_POSING_MODIFIERS = {"ARMATURE", "CORRECTIVE_SMOOTH", "HOOK", "LAPLACIANDEFORM", "MESH_DEFORM", "SURFACE_DEFORM"}
_STEERED_MODIFIERS = {"CAST", "CURVE", "LATTICE", "SHRINKWRAP", "WARP"}  # these pose it if bones move what they use


def skinned_meshes(rig: Any, scene: Any) -> list[Any]:
    """Those that render or, if none does, all."""
    meshes = [obj for obj in scene.objects if obj.type == "MESH" and obj.find_armature() == rig]
    return _rendered(meshes, scene) or meshes


def rigid_meshes(rig: Any, scene: Any) -> list[Any]:
    return _rendered([obj for obj in rig.children if obj.type == "MESH" and obj.parent_type == "BONE"], scene)


def _rendered(objects: list[Any], scene: Any) -> list[Any]:
    rendered = rendered_objects(scene) if objects else ()
    return [obj for obj in objects if obj in rendered and not obj.hide_render]


@contextmanager
def _at_rest(objects: list[Any], scene: Any) -> Iterator[dict[Any, Any]]:
    """Gives the mesh of each, without what poses it, simulates it or animates its shape."""
    meshes = {obj: obj.data for obj in objects}
    shaped = [obj for obj in objects if obj.data.shape_keys or obj.data.is_editmode or _shaping_modifiers(obj)]
    if not shaped:
        yield meshes
        return
    with playing(scene) as player:
        for obj in shaped:
            _unpose(obj, player)
        player.go_to(0)
        yield meshes | {obj: player.seen(obj).data for obj in shaped}


def _shaping_modifiers(obj: Any) -> set[str]:
    def is_shaping(modifier: Any) -> bool:
        if modifier.type in _STEERED_MODIFIERS:
            tools = filter(None, (getattr(modifier, name, None) for name in ("object", "target", "object_to")))
            return not any(tool.parent_type == "BONE" or Stillness().shape(tool) > -np.inf for tool in tools)
        return modifier.type in TIMELESS_MODIFIERS and modifier.type not in _POSING_MODIFIERS

    return {modifier.name for modifier in obj.modifiers if modifier.show_render and is_shaping(modifier)}


def _unpose(obj: Any, player: Player) -> None:
    if obj.mode == "EDIT":
        obj.update_from_editmode()
    double = player.add(obj, as_double=True)
    double.data = player.copy(obj.data)
    kept = _shaping_modifiers(obj)
    for modifier in double.modifiers:
        modifier.show_viewport = modifier.name in kept
    if keys := double.data.shape_keys:
        animated = animated_paths(keys)
        keys.animation_data_clear()
        for key in keys.key_blocks:
            key.mute |= key.path_from_id("value") in animated


def read_meshes(
    rig: Any,
    scene: Any,
    skeleton: Skeleton,
    placement: Placement,
    roles: Roles | None = None,
    wanted_groups: Collection[str] = (),
) -> list[Mesh]:
    """With `roles`, no vertex is skipped near the feet and the fingers."""
    skinned = skinned_meshes(rig, scene)
    carriers = skeleton.carriers
    rigid = [obj for obj in rigid_meshes(rig, scene) if obj.parent_bone in carriers and obj not in skinned]
    found = []
    with _at_rest(skinned + rigid, scene) as resting:
        for obj, mesh in resting.items():
            points = _rest_points(rig, obj, mesh, placement)
            rows = _chosen(points, skeleton, roles)
            if obj in skinned:
                groups = {
                    group.index: carriers[group.name]
                    for group in obj.vertex_groups
                    if _deforms(rig, group.name, carriers)
                }
                skin, rows = _weighted(mesh.vertices, points, groups, rows)
            else:
                rows = np.arange(len(points))
                skin = _rigid(points, carriers[obj.parent_bone])
            skin = skin.stretched(skeleton)
            points[rows] = skin.points
            members = {
                group.name: _members(mesh.vertices, rows, group.index)
                for group in obj.vertex_groups
                if group.name in wanted_groups
            }
            edges = read_array(mesh.edges, "vertices", (2,), np.int32)
            found.append(Mesh(obj.name, points, edges, skin, rows, is_rigid=obj in rigid, groups=members))
    return found


def read_skin(rig: Any, scene: Any, skeleton: Skeleton, placement: Placement) -> Skin:
    """Enough to find the limbs by. What hangs from the bones of a skinned character is left out."""
    meshes = read_meshes(rig, scene, skeleton, placement)
    return Skin.joined([mesh.skin for mesh in [each for each in meshes if not each.is_rigid] or meshes])


def _members(vertices: Any, rows: Array, group: int) -> Array:
    memberships = (vertices[row].groups for row in rows.tolist())
    return np.array([any(each.group == group and each.weight > 0.5 for each in own) for own in memberships], dtype=bool)


def _rest_points(rig: Any, obj: Any, mesh: Any, placement: Placement) -> Array:
    matrix = placement.to_rest @ np.array(in_armature_space(obj, rig))
    points = transform(matrix, read_array(mesh.vertices, "co", (3,)))
    if not np.isfinite(points).all():
        raise NotANumberError(f'its mesh "{obj.name}", or a vertex of that,')
    return points


def in_armature_space(obj: Any, rig: Any) -> Any:
    """Its matrix with the bones at rest. Blender does not keep up the world matrix of what is disabled."""
    if obj == rig:
        return Matrix.Identity(4)
    if rig not in ancestors(obj):
        own, frame = (plain_matrix(each) or each.matrix_world for each in (obj, rig))
        return frame.inverted_safe() @ own
    above = in_armature_space(obj.parent, rig)
    bone = obj.parent.data.bones.get(obj.parent_bone) if obj.parent_type == "BONE" else None
    if bone and not bone.use_relative_parent:
        above = above @ bone.matrix_local @ Matrix.Translation((0, bone.length, 0))
    return above @ obj.matrix_parent_inverse @ obj.matrix_basis


def _rigid(points: Array, bone: int) -> Skin:
    weights = np.tile(np.eye(_INFLUENCES)[0], (len(points), 1))
    return Skin(points, np.full(weights.shape, bone), weights)


def _deforms(rig: Any, name: str, carriers: dict[str, int]) -> bool:
    return name in carriers and rig.data.bones[name].use_deform


def _chosen(points: Array, skeleton: Skeleton, roles: Roles | None) -> Array:
    chosen = np.arange(0, len(points), len(points) // _BULK_VERTICES + 1)
    if roles is None:
        return chosen
    size = np.linalg.norm(np.ptp(skeleton.heads, axis=0))
    ankles = [leg[2] for leg in roles.legs]
    fingers = [bone for arm in roles.arms for bone in skeleton.descendants(arm[2])]
    for bones, reach, most in ((ankles, _FOOT_REACH, _FOOT_VERTICES), (fingers, _HAND_REACH, _HAND_VERTICES)):
        gaps = cKDTree(skeleton.heads[bones]).query(points, distance_upper_bound=reach * size)[0]
        near = np.flatnonzero(np.isfinite(gaps))
        chosen = np.union1d(chosen, near[:: len(near) // most + 1])
    return chosen


def _weighted(vertices: Any, points: Array, groups: dict[int, int], chosen: Array) -> tuple[Skin, Array]:
    """Returns the chosen vertices that a bone moves, and which those are."""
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
    weights = table[moved, :, 0] / totals[moved, None]
    return Skin(points[chosen[moved]], table[moved, :, 1].astype(int), weights), chosen[moved]
