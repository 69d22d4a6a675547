"""Pins in the scene. Each has a handle: an empty that is where, and turned how, the bone should be."""

from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ...solvers.character.names import spoken
from ...solvers.errors import FootworkError
from ..space import metres_per_unit

MAX_PINS = 64
_MISSED = 0.02  # of the handle's size, which goes with the body's


def held_matrix(rig: Any, bone: str, at_tail: bool) -> Any:
    """In the world, with no scale."""
    from ...solvers.rotations import rotations_of  # late, since enabling Footwork must not load scipy

    posed = rig.pose.bones[bone]
    place = rig.matrix_world @ (posed.tail if at_tail else posed.head)
    axes = Matrix(rotations_of(np.array(rig.matrix_world @ posed.matrix)).tolist())
    return Matrix.LocRotScale(place, axes.to_4x4().decompose()[1], None)


def carrier(rig: Any, obj: Any) -> str:
    """The bone of this armature that an object rides on, as a prop does in a hand, or ""."""
    waiting = [obj]
    for each in waiting:
        links = [(each.parent, each.parent_bone * (each.parent_type == "BONE"))]
        for constraint in (each for each in each.constraints if each.enabled and each.influence):
            holders = constraint.targets if constraint.type == "ARMATURE" else [constraint]
            links += [(getattr(holder, "target", None), getattr(holder, "subtarget", "")) for holder in holders]
        for other, bone in links:
            if other == rig and bone in rig.data.bones:
                return bone
            if other is not None and other != rig and other not in waiting:
                waiting.append(other)
    return ""


def add(rig: Any, scene: Any, bone: str, at_tail: bool, size: float) -> Any:
    """A pin in place. `size` is the handle's, in Blender's units."""
    handle: Any = bpy.data.objects.new(f"Pin {spoken(bone)}", None)
    handle.empty_display_type = "SPHERE"
    handle.empty_display_size = size
    handle.show_in_front = True
    handle.matrix_world = held_matrix(rig, bone, at_tail)
    own = (each for each in rig.users_collection if not each.library and not each.override_library)
    next(own, scene.collection).objects.link(handle)
    pin = rig.footwork.pins.add()
    pin.bone = bone
    pin.at_tail = at_tail
    pin.handle = handle
    rig.footwork.active_pin = len(rig.footwork.pins) - 1
    return pin


def follow_target(pin: Any) -> None:
    """Makes the handle a child of the pin's target, without moving it."""
    pin.target_name = pin.target.name if pin.target else ""
    if (handle := pin.handle) is not None and handle.parent != pin.target:
        above = handle.matrix_world @ handle.matrix_basis.inverted_safe()
        place = handle.matrix_world.copy()
        handle.parent = pin.target
        if pin.target:  # its own channels, which may be keyed, keep their meaning
            handle.matrix_parent_inverse = pin.target.matrix_world.inverted_safe() @ above
        else:
            handle.matrix_world = place


def remove(rig: Any, index: int) -> None:
    pins = rig.footwork.pins
    handle = pins[index].handle
    pins.remove(index)
    rig.footwork.active_pin = max(min(rig.footwork.active_pin, len(pins) - 1), 0)
    others: Any = bpy.data.objects
    if handle and not any(
        pin.handle == handle for obj in others if obj.type == "ARMATURE" for pin in obj.footwork.pins
    ):
        bpy.data.objects.remove(handle)


def fault(pin: Any) -> str:
    """Why this pin cannot be used, or ""."""
    if pin.bone not in pin.id_data.pose.bones:
        return f'a pin is on bone "{pin.bone}", which does not exist; choose its bone again, or remove the pin.'
    if pin.handle is None or not pin.handle.users_scene:
        return f'the target of the pin on "{pin.bone}" has been deleted; remove the pin and add it again.'
    if pin.target_name and (pin.target is None or not (pin.target.users_scene or pin.target.library)):
        return (
            f'the target "{pin.target_name}" of the pin on "{pin.bone}" has been deleted; '
            "choose another, or remove the pin."
        )
    return ""


def usable(rig: Any) -> list[Any]:
    """The pins that hold anything. A broken one is an error."""
    for pin in rig.footwork.pins:
        if sentence := fault(pin):
            raise FootworkError(sentence)
    return [pin for pin in rig.footwork.pins if pin.use_location or pin.use_rotation]


def miss(pin: Any, scene: Any) -> float:
    """Metres from the bone to its handle now, or 0 if the pin is met or is not meant to hold in full."""
    if not pin.use_location or pin.handle.footwork.pin_influence < 0.9999:
        return 0.0
    apart = (pin.handle.matrix_world.translation - held_matrix(pin.id_data, pin.bone, pin.at_tail).translation).length
    return apart * metres_per_unit(scene) if apart > _MISSED * pin.handle.empty_display_size else 0.0
