"""Reads an armature's bones and constraints."""

from typing import Any

import numpy as np

from ...solvers.rig.bones import Bone, Link
from ..space import read_matrices

_WORLD_SPACES = {"WORLD", "POSE"}


def read_bones(rig: Any, depsgraph: Any) -> dict[str, Bone]:
    """Constraints are read as evaluated, because drivers switch them."""
    evaluated = rig.evaluated_get(depsgraph)
    bones = {}
    for bone, rest in zip(rig.data.bones, read_matrices(rig.data.bones, "matrix_local"), strict=True):
        posed = rig.pose.bones[bone.name]
        links = (
            _link(rig, each) for each in evaluated.pose.bones[bone.name].constraints if each.enabled and each.is_valid
        )
        bones[bone.name] = Bone(
            name=bone.name,
            parent=bone.parent.name if bone.parent else "",
            axes=rest[:3, :3],
            head=rest[:3, 3],
            length=bone.length,
            connected=bone.use_connect,
            inherits_rotation=bone.use_inherit_rotation,
            local_location=bone.use_local_location,
            rotation_mode=posed.rotation_mode,
            locked_location=tuple(posed.lock_location),
            locked_rotation=tuple(posed.lock_rotation),
            stretches=posed.ik_stretch > 0,
            links=tuple(link for link in links if link.influence > 1e-3),
        )
    return bones


def _link(rig: Any, constraint: Any) -> Link:
    def bone_in(holder: Any, target: str = "target", subtarget: str = "subtarget") -> str:
        owner = getattr(holder, target, None)
        return getattr(holder, subtarget, "") if owner is not None and owner.original == rig else ""

    holder = constraint
    influence = constraint.influence
    if constraint.type == "ARMATURE" and len(constraint.targets):
        holder = constraint.targets[int(np.argmax([each.weight for each in constraint.targets]))]
        influence *= holder.weight > 0
    spaces = {constraint.owner_space, constraint.target_space}
    space = "WORLD" if spaces <= _WORLD_SPACES else "LOCAL" if spaces == {"LOCAL"} else "OTHER"
    if getattr(constraint, "mix_mode", "REPLACE") != "REPLACE":
        space = "OTHER"
    along = getattr(constraint, "head_tail", 0.0)
    pole = bone_in(constraint, "pole_target", "pole_subtarget")
    return Link(constraint.name, constraint.type, bone_in(holder), influence, space, along, pole)
