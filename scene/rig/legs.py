"""Finds the channels that move a character's hips and legs, without measuring its skin."""

from typing import Any

import bpy

from ...solvers.rig.bones import dependencies
from ...solvers.rig.channels import bone_path
from .armature import read_bones

_TRANSFORMS = ("location", "rotation_euler", "rotation_quaternion", "rotation_axis_angle")
_ROLES = ("pelvis", "left_foot", "right_foot")


def leg_paths(rig: Any) -> set[str]:
    """With those of the object itself. Where no legs have been found, every bone counts."""
    names = [getattr(rig.footwork.bones, role) for role in _ROLES]
    moving = _moving(rig, names) if all(name in rig.pose.bones for name in names) else rig.pose.bones.keys()
    return {*_TRANSFORMS, *(f"{bone_path(name)}.{each}" for name in moving for each in _TRANSFORMS)}


def paths_moving(rig: Any, names: list[str]) -> set[str]:
    """The transforms, scale among them, of these bones and of all that can move them."""
    return {f"{bone_path(name)}.{each}" for name in _moving(rig, names) for each in (*_TRANSFORMS, "scale")}


def _moving(rig: Any, names: list[str]) -> set[str]:
    return dependencies(read_bones(rig, rig.evaluated_get(bpy.context.evaluated_depsgraph_get())), names)
