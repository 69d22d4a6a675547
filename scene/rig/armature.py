"""Reads an armature's bones, and what its constraints and drivers make each of them depend on."""

from dataclasses import replace
from typing import Any

import numpy as np

from ...solvers.rig.bones import Bone, Bones, lineage
from ...solvers.rig.channels import bone_path
from ...solvers.rotations import rotations_of
from ..space import read_matrices
from .drivers import CHANNELS, driver_sources, drivers_of, owner_path
from .outside import links_of, outside_controls, path_of, pointers

_CHAINS = ("IK", "SPLINE_IK")


def read_bones(rig: Any, evaluated: Any) -> Bones:
    """Parents come first. Constraints are read from the `evaluated` rig, because drivers switch them."""
    outside = outside_controls(rig)
    names = {bone_path(name): name for name in rig.pose.bones.keys()}  # noqa: SIM118
    driven: dict[str, list[str]] = {}
    for curve in drivers_of(rig):
        if (owner := owner_path(curve)) in names and curve.data_path.removeprefix(owner) in CHANNELS:
            sources = driven.setdefault(names[owner], [])
            sources += [names[path] for path in driver_sources(rig, curve) if path in names]
    reader = _Reader(rig, outside)
    bones = {}
    chains = []
    for bone, rest in zip(rig.data.bones, read_matrices(rig.data.bones, "matrix_local"), strict=True):
        posed = rig.pose.bones[bone.name]
        pairs = zip(posed.constraints, evaluated.pose.bones[bone.name].constraints, strict=True)
        active = [(own, seen) for own, seen in pairs if seen.enabled and seen.is_valid and seen.influence > 1e-3]
        chains += [(bone.name, own, reader.sources(own, seen)) for own, seen in active if own.type in _CHAINS]
        sources = [source for own, seen in active for source in reader.sources(own, seen)] + driven.get(bone.name, [])
        targets = [reader.named(own.target, own.subtarget) for own, _ in active if own.type == "IK" and own.target]
        is_hidden = bone.hide or getattr(posed, "hide", False) or bone.hide_select
        bones[bone.name] = Bone(
            name=bone.name,
            parent=bone.parent.name if bone.parent else "",
            axes=rest[:3, :3],
            head=rest[:3, 3],
            length=bone.length,
            rotation_mode=posed.rotation_mode,
            locked_location=tuple(posed.lock_location),
            locked_rotation=tuple(posed.lock_rotation),
            connected=bone.use_connect,
            inherits_rotation=bone.use_inherit_rotation,
            local_location=bone.use_local_location,
            deforms=bone.use_deform,
            is_shown=not is_hidden and (not bone.collections or any(map(_is_visible, bone.collections))),
            has_shape=posed.custom_shape is not None,
            is_driven=bone.name in driven,
            constraints=tuple((own.name, own.type) for own, _ in active),
            steered_by=tuple(each for each in dict.fromkeys(sources) if each != bone.name),
            reaches_for=next((each[0] for each in targets if each), ""),
        )
    for name, constraint, sources in chains:
        line = lineage(bones, name)
        line = line[not getattr(constraint, "use_tail", True) :]
        line = line[: constraint.chain_count or None]
        for member in line:
            steered_by = dict.fromkeys(
                [*bones[member].steered_by, *sources, *(each for each in line if each != member)]
            )
            stretches = getattr(constraint, "use_stretch", False) and rig.pose.bones[member].ik_stretch > 0
            bones[member] = replace(bones[member], steered_by=tuple(steered_by), stretches=stretches)
    return bones | {path: reader.empty(path, obj) for path, obj in outside.items()}


def _is_visible(collection: Any) -> bool:
    return collection.is_visible_effectively


class _Reader:
    def __init__(self, rig: Any, outside: dict[str, Any]) -> None:
        self.rig = rig
        self.outside = outside

    def named(self, obj: Any, bone: str, passed: tuple[Any, ...] = ()) -> list[str]:
        """The bones and outside controls that are this object, or that move it."""
        if obj == self.rig:
            return [bone] if bone in obj.pose.bones else []
        if path_of(obj) in self.outside:
            return [path_of(obj)]
        return [] if obj in passed else self._moving(obj, (*passed, obj))

    def _moving(self, obj: Any, passed: tuple[Any, ...]) -> list[str]:
        found = []
        for holder, name, bone in links_of(obj):
            other = getattr(holder, name)
            is_skinned = other == self.rig and getattr(holder, "type", "") == "ARMATURE" and name == "object"
            for each in [group.name for group in getattr(obj, "vertex_groups", ())] if is_skinned else [bone]:
                found += self.named(other, each, passed)
        return found

    def sources(self, constraint: Any, seen: Any) -> list[str]:
        found = list(pointers(constraint))
        if constraint.type == "ARMATURE":  # its weights switch between spaces
            used = [own for own, other in zip(constraint.targets, seen.targets, strict=True) if other.weight > 0]
            found = [each for each in found if each[0] in used]
        return [source for holder, name, bone in found for source in self.named(getattr(holder, name), bone)]

    def empty(self, path: str, obj: Any) -> Bone:
        matrix = np.array(self.rig.matrix_world.inverted_safe() @ obj.matrix_world)
        active = [each for each in obj.constraints if each.enabled and each.influence > 1e-3]
        return Bone(
            name=path,
            parent="",
            axes=rotations_of(matrix),
            head=matrix[:3, 3],
            length=obj.empty_display_size,
            rotation_mode=obj.rotation_mode,
            locked_location=tuple(obj.lock_location),
            locked_rotation=tuple(obj.lock_rotation),
            is_shown=not obj.hide_select,
            constraints=tuple((each.name, each.type) for each in active),
            steered_by=tuple(dict.fromkeys(self._moving(obj, (obj,)))),
        )
