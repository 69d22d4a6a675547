"""The other objects that a rig works by: Empties as its targets, and curves or meshes that its own bones shape."""

from collections.abc import Iterator
from typing import Any

from ...solvers.rig.channels import is_outside, object_path

_PATH = "footwork_path"  # on a copy: the path of the Empty that it stands for
_SPACES = {"CHILD_OF", "ARMATURE", "FLOOR", "SHRINKWRAP", "FOLLOW_PATH", "CLAMP_TO"}  # these go by a piece of the set
_POINTERS = (("target", "subtarget"), ("pole_target", "pole_subtarget"), ("space_object", "space_subtarget"))


def pointers(constraint: Any) -> Iterator[tuple[Any, str, str]]:
    """Yields each holder of an object that a constraint reads, the name of that pointer, and the bone that it names."""
    for holder in constraint.targets if constraint.type == "ARMATURE" else [constraint]:
        for name, bone in _POINTERS:
            if getattr(holder, name, None) is not None and (name != "space_object" or _uses_custom_space(constraint)):
                yield holder, name, getattr(holder, bone, "")


def _uses_custom_space(constraint: Any) -> bool:
    return "CUSTOM" in (constraint.owner_space, constraint.target_space)


def constraints_of(obj: Any) -> list[Any]:
    return [*obj.constraints, *(each for bone in (obj.pose.bones if obj.pose else ()) for each in bone.constraints)]


def links_of(obj: Any) -> Iterator[tuple[Any, str, str]]:
    """As `pointers`, for all that can move an object or shape it."""
    if obj.parent:
        yield obj, "parent", obj.parent_bone * (obj.parent_type == "BONE")
    for constraint in constraints_of(obj):
        yield from pointers(constraint)
    for modifier in obj.modifiers:
        if modifier.type in ("HOOK", "ARMATURE") and modifier.object:
            yield modifier, "object", getattr(modifier, "subtarget", "")


def path_of(obj: Any) -> str:
    return obj.get(_PATH) or object_path(obj.name)


def outside_controls(rig: Any) -> dict[str, Any]:
    """By path: the Empties that its bones aim at or copy, and the Empties that those hang from."""
    if rig.type != "ARMATURE" or rig.pose is None:
        return {}
    constraints = (each for bone in rig.pose.bones for each in bone.constraints if each.type not in _SPACES)
    waiting = [getattr(holder, name) for each in constraints for holder, name, _ in pointers(each)]
    above_rig = set()
    obj = rig
    while obj := obj.parent:
        above_rig.add(obj)
    found = {}
    for obj in waiting:
        if obj.type == "EMPTY" and not obj.library and obj not in above_rig and path_of(obj) not in found:
            found[path_of(obj)] = obj
            waiting += [obj.parent] if obj.parent else []
    return found


def owner_of(rig: Any, name: str) -> Any:
    """The pose bone, or the Empty, that a control's name stands for."""
    return outside_controls(rig)[name] if is_outside(name) else rig.pose.bones[name]


def working_parts(rig: Any) -> list[Any]:
    """The outside controls, and whatever else the rig's bones read that they or the rig in turn move."""
    read = [getattr(holder, name) for each in constraints_of(rig) for holder, name, _ in pointers(each)]
    read = [obj for obj in dict.fromkeys(read) if obj != rig]
    sources = {}
    for obj in read:
        sources[obj] = {getattr(holder, name) for holder, name, _ in links_of(obj)}
        read += [each for each in sources[obj] if each != rig and each not in read]
    parts = {rig, *outside_controls(rig).values()} if read else set()
    while more := {obj for obj in read if obj not in parts and sources[obj] & parts}:
        parts |= more
    return [obj for obj in read if obj in parts]


def copy_working_parts(rig: Any, double: Any) -> list[Any]:
    """Gives a copy of the armature copies of its own of all that it works by. Returns those."""
    twins = {obj: obj.copy() for obj in working_parts(rig)}
    for obj, twin in twins.items():
        twin[_PATH] = path_of(obj)
        twin.hide_viewport = False
        twin.property_unset("footwork")
    if twins:
        point_at_twins(twins | {rig: double})
    return list(twins.values())


def point_at_twins(twins: dict[Any, Any]) -> None:
    """Makes copies go by each other, where their originals do."""
    for twin in twins.values():
        for holder, name, _ in list(links_of(twin)):
            if other := twins.get(getattr(holder, name)):
                _point_at(holder, name, other)
        for curve in twin.animation_data.drivers if twin.animation_data else ():
            for target in (target for variable in curve.driver.variables for target in variable.targets):
                target.id = twins.get(target.id, target.id)


def _point_at(holder: Any, name: str, obj: Any) -> None:
    """Blender would work some of these out afresh."""
    settings = (
        "subtarget",
        "pole_subtarget",
        "parent_bone",
        "matrix_parent_inverse",
        "matrix_inverse",
        "inverse_matrix",
    )
    kept = {each: getattr(holder, each) for each in settings if hasattr(holder, each)}
    kept = {each: value if isinstance(value, str) else value.copy() for each, value in kept.items()}
    setattr(holder, name, obj)
    for each, value in kept.items():
        if getattr(holder, each) != value:
            setattr(holder, each, value)
