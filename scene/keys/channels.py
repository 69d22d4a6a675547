"""Reads what it takes to key a motion on an armature."""

from collections.abc import Iterable
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ...solvers.arrays import Array, norm
from ...solvers.character.model import Character
from ...solvers.rig.channels import bone_path, rotation_property
from ...solvers.rig.keyer import Home, Keyer
from ..rig.controls import read_controls
from ..rig.placement import read_placement
from ..rig.switches import Switches, held
from ..space import metres_per_unit


def read_keyer(
    rig: Any,
    scene: bpy.types.Scene,
    character: Character,
    basis: Array | Matrix,
    parent_space: Array | Matrix,
    displaced: Iterable[str],
    switches: Switches,
    other_switches: Iterable[Switches] = (),
) -> Keyer:
    """`basis` and `parent_space` place the object at home. Paths in `displaced` that move no control are ignored.

    `switches` are those that the animator has keyed, with the values to hold them at. The controls that the rig
    goes by under `other_switches` get keys too.
    """
    stance = character.stance
    home = _read_home(rig, np.array(basis, dtype=float), np.array(parent_space, dtype=float))
    bones, controls = read_controls(rig, scene, stance.rig, stance.roles, stance.posed, switches)
    for other in other_switches:
        controls = controls.joined(read_controls(rig, scene, stance.rig, stance.roles, stance.posed, other)[1])
    unit = metres_per_unit(scene)
    return Keyer(
        character=character,
        bones=bones,
        controls=controls,
        placement=read_placement(rig, scene, home.parent_space @ home.basis),
        home=home,
        travel=rig.footwork.travel,
        unit=unit,
        tolerance=rig.footwork.key_tolerance * unit,
        displaced=frozenset(displaced),
        held=tuple(held(switches)),
        keys_poses=rig.footwork.key_style == "POSES",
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
