"""Adding and removing pins, and editing joint limits."""

from typing import Any

import numpy as np
from mathutils import Matrix

from ..scene.clock import playhead
from ..scene.rig import characters, pins
from ..scene.rig.rigging import read_rigging
from ..scene.set.world import read_furniture, read_world
from ..scene.settings.objects import mark_used
from ..scene.space import metres_per_unit
from ..solvers.errors import FootworkError
from ..solvers.rig.pin_grips import hold_near
from ..solvers.rig.pinning import carrier_spot, spot_on
from ..solvers.rig.rigging import Rigging
from ..solvers.world.model import surfaces_of
from .common import about, current_scene, require_armature, view_layer


def rigged(rig: Any) -> Rigging:
    require_armature(rig)
    rig.data.update_tag()  # Blender does not notice that a script has transformed the bones
    with about(rig.name):
        return read_rigging(rig, current_scene())


def remember(rig: Any, rigging: Rigging) -> None:
    mark_used(rig)
    if rigging.character:
        characters.remember(rig, rigging.character)


def body_name(rigging: Rigging, name: str) -> str:
    """A limb's control stands for the bone that it moves, so that a pin outlives an IK/FK switch."""
    if name not in rigging.bones:
        raise FootworkError(f'there is no bone "{name}"; check the name.' if name else "no bone is chosen; select one.")
    own = rigging.body.skeleton.names[rigging.bone_for(name)]
    is_there = np.allclose(rigging.bones[name].head, rigging.bones[own].head, atol=1e-4)
    return own if is_there or not (name in rigging.controls.keyed or rigging.bones[name].deforms) else name


def add_pins(
    rig: Any,
    bones: list[str],
    target: Any = None,
    rotation: bool = False,
    in_place: bool = False,
    at_tail: bool = False,
) -> list[Any]:
    """As `add_pin`, for several bones. An empty list means the hands and feet that have no pin yet."""
    rigging, scene = rigged(rig), current_scene()
    with about(rig.name):
        names = [body_name(rigging, name) for name in bones] or _free_ends(rig, rigging)
        if len(rig.footwork.pins) + len(names) > pins.MAX_PINS:
            raise FootworkError(f"there would be more than {pins.MAX_PINS} pins; remove some, or key their handles.")
        if target is not None and rig in (target, target.find_armature()):
            raise FootworkError(
                f'"{target.name}" moves with this armature, so it cannot hold it; choose another target.'
            )
        for name in names:
            carrier_spot(rigging, spot_on(rigging, name, at_tail), pins.carrier(rig, target) if target else "")
    remember(rig, rigging)
    for name in names:
        pin = pins.add(rig, scene, name, at_tail, 0.07 * rigging.body.size / metres_per_unit(scene))
        pin.use_rotation = rotation
        if target is not None:
            if not in_place:
                pin.handle.location = target.matrix_world.translation
            view_layer().update()
            pin.target = target
    view_layer().update()
    return list(rig.footwork.pins)[-len(names) :]


def _free_ends(rig: Any, rigging: Rigging) -> list[str]:
    body, taken = rigging.body, {pin.bone for pin in rig.footwork.pins}
    ends = [body.skeleton.names[bone] for bone in [limb.bones[2] for limb in body.limbs] or body.feet]
    if not ends or taken.issuperset(ends):
        cause = "its hands and feet are pinned already" if ends else "it has no hands or feet"
        raise FootworkError(f"{cause}; select a bone and press Pin.")
    return [name for name in ends if name not in taken]


def add_pin(
    rig: Any, bone: str, target: Any = None, rotation: bool = False, in_place: bool = False, at_tail: bool = False
) -> Any:
    """Pins the bone's head to the target's origin, or where it is now if there is no target or `in_place` is set.

    With `rotation` the bone also keeps the turn that it has now against the target. Returns the new item of
    `rig.footwork.pins`, whose `handle` is the empty to move and key.
    """
    return add_pins(rig, [bone], target, rotation, in_place, at_tail)[0]


def _pin_at(rig: Any, index: int) -> Any:
    require_armature(rig)
    if not 0 <= index < len(rig.footwork.pins):
        raise FootworkError(f'In "{rig.name}", there is no pin {index + 1}; choose one in the list.')
    return rig.footwork.pins[index]


def take_hold(rig: Any, index: int) -> None:
    """Moves and turns the handle of a pin on a hand, so that the palm lies on what is nearest to it.

    That is the pin's target if it has a mesh, and else an obstacle. Solving then closes the fingers.
    """
    pin = _pin_at(rig, index)
    rigging = rigged(rig)
    scene = current_scene()
    character = rigging.character
    with about(rig.name):
        if sentence := pins.fault(pin):
            raise FootworkError(sentence)
        hands = [arm[2] for arm in character.stance.roles.arms] if character else []
        bone = rigging.bone_for(pin.bone)
        if character is None or bone not in hands:
            raise FootworkError(f'the pin on "{pin.bone}" is on no hand; choose a pin that is.')
        stance = character.stance
        side = hands.index(bone)
        unit = metres_per_unit(scene)
        frame = playhead(scene)
        target = read_furniture(scene, pin.target, frame, frame) if pin.target else []
        view_layer().update()
        shoulder = pins.held_matrix(rig, stance.rig.names[stance.roles.arms[side][0]], False).translation
        point = pin.handle.matrix_world.translation
        near = None if target else read_world(scene, frame, frame).around(unit * np.array([point]), character.leg)
        surfaces = near.obstacles if near else surfaces_of(target)
        held = hold_near(character, side, surfaces, unit * np.array(point), unit * np.array(shoulder))
        if held is None:
            raise FootworkError(
                f'there is nothing to hold near "{pin.handle.name}"; move it to an obstacle, or give the pin a Target.'
            )
    axes = held.turn @ stance.turns[bone] @ stance.rig.axes[bone]
    turn = Matrix(axes.tolist()).to_4x4().decompose()[1]
    pin.handle.matrix_world = Matrix.LocRotScale((held.wrist / unit).tolist(), turn, None)
    pin.at_tail = False
    pin.use_location = pin.use_rotation = pin.use_grip = True
    view_layer().update()


def remove_pin(rig: Any, index: int) -> None:
    """Deletes its handle too."""
    _pin_at(rig, index)
    pins.remove(rig, index)


def edit_limits(rig: Any, bone: str) -> Any:
    """Gives a bone's joint limits of its own, starting from those it has now. Returns those settings."""
    rigging = rigged(rig)
    with about(rig.name):
        holder = rigging.body.holder(rigging.bone_for(body_name(rigging, bone)))
    joint = rigging.body.joints[holder]
    own = rig.pose.bones[rigging.limit_holders[holder]].footwork
    own.low, own.high, own.is_edited, own.in_bone_axes = (
        *np.clip([joint.low, joint.high], -6.28, 6.28),
        True,
        joint.is_own,
    )
    remember(rig, rigging)
    return own
