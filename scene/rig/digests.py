"""Sums up how a rig works, so that what was found out about it is kept until that changes."""

import json
from functools import cache
from operator import attrgetter
from typing import Any

from ...solvers.packing import digest
from ...solvers.rig.channels import bone_path
from ..keys import companions
from ..space import read_array
from .drivers import drivers_of, is_rigged, owner_path
from .outside import outside_controls, pointers
from .proportions import read_proportions
from .switches import TRANSFORMS, Switches, slider_bones

_FLAGS = ("use_deform", "use_connect", "use_inherit_rotation", "use_local_location", "hide", "hide_select")
_IK_FLAGS = [f"{name}_{axis}" for name in ("lock_ik", "use_ik_limit") for axis in "xyz"]
_IK_NUMBERS = ["ik_stretch", *(f"{name}_{axis}" for name in ("ik_min", "ik_max", "ik_stiffness") for axis in "xyz")]
_IDLE = {"active", "show_expanded", "enabled", "is_override_data", "set_inverse_pending"}


def _numbers(owner: Any, path: str, driven: set[str]) -> list[Any]:
    """Its custom properties, which is where rigs keep their switches."""
    numbers = (each for each in owner.items() if isinstance(each[1], int | float))
    return [value for name, value in numbers if f'{path}["{name}"]' not in driven]


@cache
def _settings(kind: Any, driven: frozenset[str]) -> attrgetter:
    """Reads the numbers, switches and choices of a kind of constraint."""
    own = (each for each in kind.bl_rna.properties if each.type in ("BOOLEAN", "INT", "FLOAT", "ENUM"))
    plain = {each.identifier for each in own if not (each.is_readonly or getattr(each, "is_array", False))}
    return attrgetter(*sorted(plain - _IDLE - driven))


def _formula(curve: Any, order: dict[str, int], paths: dict[str, int]) -> list[Any]:
    """What a driver works out, and from which bones."""
    driver = curve.driver
    found = [paths.get(owner_path(curve)), curve.array_index, driver.type, driver.expression]
    for variable in driver.variables:
        for each in variable.targets:
            source = order.get(each.bone_target), paths.get(owner_path(each))
            found += [variable.type, source, each.transform_type, each.transform_space]
    found += [point.co[:] for point in curve.keyframe_points]
    return found + [each.coefficients[:] for each in curve.modifiers if each.type == "GENERATOR"]


def rig_digest(rig: Any, switches: Switches) -> str:
    """Of all that a probe would show."""
    bones = rig.data.bones
    return digest(
        repr([(bone.name, bone.parent and bone.parent.name, bone.inherit_scale) for bone in bones]),
        repr([(bone.rotation_mode, bool(bone.custom_shape), getattr(bone, "hide", 0)) for bone in rig.pose.bones]),
        repr([each.is_visible_effectively for each in rig.data.collections_all]),
        [read_array(bones, name, (), bool) for name in _FLAGS],
        [read_array(rig.pose.bones, name, (3,), bool) for name in ("lock_location", "lock_rotation")],
        read_array(bones, "matrix_local", (16,)),
        read_array(bones, "tail_local", (3,)),
        read_proportions(rig),
        is_rigged(rig) and working_digest(rig, switches),
    )


def working_digest(rig: Any, switches: Switches) -> str:
    """Of its constraints and switches, and not of names. What a driver sets follows from the rest."""
    driven = {curve.data_path for curve in drivers_of(rig)} | switches.keys()
    driven_by_owner: dict[str, set[str]] = {}
    for owner, _, name in (path.rpartition(".") for path in driven):
        driven_by_owner.setdefault(owner, set()).add(name)
    order = {name: at for at, name in enumerate(rig.pose.bones.keys())}
    found: list[Any] = [_numbers(rig, "", driven), _numbers(rig.data, "", set())]
    for bone in rig.pose.bones:
        path = bone_path(bone.name)
        found += _numbers(bone, path, driven)
        for constraint in bone.constraints:
            own = f"{path}.constraints[{json.dumps(constraint.name, ensure_ascii=False)}]"
            settings = _settings(constraint.__class__, frozenset(driven_by_owner.get(own, ())))
            found += [constraint.type, settings(constraint)]
            for at, (holder, name, target) in enumerate(pointers(constraint)):
                weight = holder == constraint or f"{own}.targets[{at}].weight" in driven or holder.weight
                found += [getattr(holder, name) == rig, order.get(target), weight]
    for name in slider_bones(rig):
        found += [
            f"{bone_path(name)}.{each}" in driven or getattr(rig.pose.bones[name], each)[:] for each in TRANSFORMS
        ]
    outside = outside_controls(rig)
    for path, obj in outside.items():
        found += [
            path,
            companions.home_of(obj),
            obj.rotation_mode,
            obj.parent and obj.parent.type,
            len(obj.constraints),
        ]
    found += [companions.home_of(rig) if outside else None, list(switches.values())]
    paths = {bone_path(name): at for name, at in order.items()}
    found += [_formula(curve, order, paths) for curve in drivers_of(rig) if owner_path(curve)]
    return digest(
        repr(found),
        [read_array(rig.pose.bones, name, (), bool) for name in _IK_FLAGS],
        [read_array(rig.pose.bones, name, ()) for name in _IK_NUMBERS],
    )
