"""Reads what it takes to key a motion on an armature."""

from collections.abc import Iterable
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ...solvers.arrays import Array, norm
from ...solvers.character.model import Character
from ...solvers.rig.channels import Channel, bone_path, rotation_property
from ...solvers.rig.controls import find_controls
from ...solvers.rig.keyer import Home, Keyer
from ..rig.armature import read_bones
from ..rig.skeleton import is_rigify, read_placement, top_bone
from ..space import metres_per_unit

_SWITCH_OWNERS = ("_parent.L", "_parent.R", "torso")  # how the names of Rigify's bones with switches end


def read_keyer(
    rig: Any,
    scene: bpy.types.Scene,
    character: Character,
    basis: Array | Matrix,
    parent_space: Array | Matrix,
    displaced: Iterable[str],
    held: Iterable[Channel],
) -> Keyer:
    """`basis` and `parent_space` place the object at home. Paths in `displaced` that move no control are ignored."""
    stance = character.stance
    home = _read_home(rig, np.array(basis, dtype=float), np.array(parent_space, dtype=float))
    bones = read_bones(rig, bpy.context.evaluated_depsgraph_get())
    unit = metres_per_unit(scene)
    return Keyer(
        character=character,
        bones=bones,
        controls=find_controls(bones, stance.rig, stance.roles, stance.posed, is_rigify(rig)),
        top=top_bone(rig).name,
        placement=read_placement(rig, scene, home.parent_space @ home.basis),
        home=home,
        travel=rig.footwork.travel,
        unit=unit,
        tolerance=rig.footwork.key_tolerance * unit,
        displaced=frozenset(displaced),
        held=tuple(held),
    )


def _read_home(rig: bpy.types.Object, basis: Array, parent_space: Array) -> Home:
    turns = {"AXIS_ANGLE": None, "QUATERNION": rig.delta_rotation_quaternion}
    delta = Matrix.LocRotScale(rig.delta_location, turns.get(rig.rotation_mode, rig.delta_rotation_euler), None)
    delta_scale = np.array(rig.delta_scale)
    return Home(
        basis=basis,
        parent_space=parent_space,
        delta=np.array(delta),
        scale=np.copysign(norm(basis[:3, :3].T) / delta_scale, rig.scale[:]),
        delta_scale=delta_scale,
        rotation_mode=rig.rotation_mode,
    )


def posed_paths(rig: Any) -> set[str]:
    """The transform channels of bones that are not at rest now."""
    found = set()
    for bone in rig.pose.bones:
        location, turn, scale = bone.matrix_basis.decompose()
        is_posed = {
            "location": location.length >= 1e-6,
            rotation_property(bone.rotation_mode): abs(turn.w) <= 1 - 1e-7,
            "scale": max(abs(size - 1) for size in scale) >= 1e-5,
        }
        found |= {f"{bone_path(bone.name)}.{name}" for name in is_posed if is_posed[name]}
    return found


def held_switches(rig: Any, paths: Iterable[str]) -> list[Channel]:
    """Those of these paths that are switches of a Rigify rig, at the values that they have now."""
    if not is_rigify(rig):
        return []
    owners = tuple(bone_path(bone.name) + '["' for bone in rig.pose.bones if bone.name.endswith(_SWITCH_OWNERS))
    return [
        Channel(path, "Switches", np.array([[float(rig.path_resolve(path))]]))
        for path in sorted(paths)
        if path.startswith(owners)
    ]
