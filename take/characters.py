"""Measures characters once, for as long as nothing that they are measured from has changed."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from mathutils import Matrix

from ..scene.rig import attire
from ..scene.rig.characters import corrections, read_walker
from ..scene.rig.digests import rig_digest
from ..scene.rig.placement import read_placement
from ..scene.rig.proportions import read_proportions
from ..scene.rig.skin import rigid_meshes, skinned_meshes
from ..scene.rig.switches import Switches
from ..scene.set.world import read_gravity
from ..scene.space import metres_per_unit, read_array
from ..solvers.arrays import Array
from ..solvers.character.attire import BONE, GROUP, Thing
from ..solvers.character.build import with_props
from ..solvers.character.model import Character
from ..solvers.packing import digest
from ..solvers.rotations import yaw

_KEPT = 8  # characters
_WEIGHED = 100  # vertices of a mesh whose weights are looked at: Blender gives them only one at a time
_measured: "dict[tuple[str, tuple[str, ...], str], Measured]" = {}


@dataclass(frozen=True, eq=False)
class Measured:
    bare: Character
    dressed: Character  # with the solid things that it wears in its outlines


def unturned(matrix: Array) -> Array:
    """Returns a world matrix at the origin and with no turn about the vertical, so that copies measure the same."""
    axes = matrix[:3, :3]
    level = axes[:, 0] if abs(axes[2, 0]) < 0.7 * np.linalg.norm(axes[:, 0]) else axes[:, 1]
    scale = float(f"{np.linalg.norm(axes[:, 0]):.5g}") or 1.0
    result = np.eye(4)
    result[:3, :3] = (yaw(-np.arctan2(level[1], level[0])) @ axes / scale).round(4) * scale
    return result


def _mesh_digest(obj: Any) -> str:
    vertices = obj.data.vertices
    sample = (vertices[row].groups for row in range(0, len(vertices), len(vertices) // _WEIGHED + 1))
    keys = obj.data.shape_keys
    return digest(
        read_array(vertices, "co", (3,)),
        repr([(each.group, each.weight) for groups in sample for each in groups]),
        [(each.type, each.show_viewport, each.show_render, getattr(each, "levels", 0)) for each in obj.modifiers],
        [block.value for block in keys.key_blocks] if keys and not keys.animation_data else None,
        np.array(obj.matrix_basis),
    )


def _thing_digest(rig: Any, scene: Any, thing: Thing) -> str:
    if thing.kind == BONE:
        return digest(rig.data.bones.find(thing.name))
    obj = scene.objects.get(thing.name)
    if obj is None or obj.type != "MESH":
        return ""
    return digest(_mesh_digest(obj), obj.vertex_groups.find(thing.part) if thing.kind == GROUP else thing.part)


def shape_digest(rig: Any, scene: Any, matrix: Array) -> str:
    """Of all that it is measured from. `matrix` is the armature's in the world. The names of bones play no part."""
    settings = rig.footwork
    corrected = corrections(rig)
    corrected["bones"] = {role: rig.data.bones.find(name) for role, name in corrected["bones"].items()}
    if worn := attire.corrections(rig):
        corrected["attire"] = {_thing_digest(rig, scene, thing): counts_as for thing, counts_as in worn.items()}
    placement = read_placement(rig, scene, Matrix(unturned(matrix).tolist()))
    return digest(
        read_array(rig.data.bones, "matrix_local", (16,)),
        read_array(rig.data.bones, "tail_local", (3,)),
        sorted(map(_mesh_digest, (*skinned_meshes(rig, scene), *rigid_meshes(rig, scene)))),
        placement.to_rest,
        list(read_proportions(rig).values()),
        corrected,
        (settings.flip_facing, settings.sole_offset, metres_per_unit(scene), read_gravity(scene)),
    )


def measure(rig: Any, scene: Any, matrix: Array, shape: str, switches: Switches) -> Measured:
    """`shape` is the `shape_digest`."""
    key = shape, tuple(rig.data.bones.keys()), rig_digest(rig, switches)
    if key not in _measured:
        placed = Matrix(unturned(matrix).tolist())
        bare = read_walker(rig, scene, placed, switches)
        if len(_measured) >= _KEPT:
            del _measured[next(iter(_measured))]
        _measured[key] = Measured(bare, with_props(bare))
    return _measured[key]


def forget() -> None:
    _measured.clear()
