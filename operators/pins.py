"""Pins, joint limits, and solving a pose."""

from typing import Any

from bpy.props import BoolProperty, IntProperty, StringProperty

from ..scene.lookup import is_at_rest
from .base import RigOperator, named_object


def _chosen_bones(rig: Any, context: Any) -> list[str]:
    selected = [bone.name for bone in context.selected_pose_bones or () if bone.id_data == rig]
    return selected or [rig.data.bones.active.name if rig.data.bones.active else ""]


class _Pinner(RigOperator):
    target: StringProperty(name="Target", description="The object that the pin moves with", options={"SKIP_SAVE"})

    def invoke(self, context: Any, event: Any) -> set[Any]:
        """A click pins in place, to the one other object that is selected."""
        others = [obj for obj in context.selected_objects if obj.type != "ARMATURE" and not obj.find_armature()]
        handles = {pin.handle for obj in context.scene.objects for pin in obj.footwork.pins}
        if not self.target and len(others) == 1 and others[0] not in handles:
            self.target = others[0].name
            if hasattr(self, "in_place"):
                self.in_place = True
        return self.execute(context)

    def found_target(self, context: Any) -> Any:
        return named_object(context, self.target) if self.target else None


class FOOTWORK_OT_add_pin(_Pinner):
    """Pin the selected bones where they are. If one other object is selected too, the pins move with it"""

    bl_idname = "footwork.add_pin"
    bl_label = "Pin"

    bone: StringProperty(
        name="Bone", description="The bone to pin. Empty means the selected ones", options={"SKIP_SAVE"}
    )
    rotation: BoolProperty(name="Rotation", description="Hold the bone's rotation too", options={"SKIP_SAVE"})
    in_place: BoolProperty(
        name="In Place", description="Hold the bone where it is on the target, not at its origin", options={"SKIP_SAVE"}
    )
    at_tail: BoolProperty(name="At Tail", description="Hold the bone's tail instead of its head", options={"SKIP_SAVE"})

    def act(self, api: Any, rig: Any, context: Any) -> None:
        bones = [self.bone] if self.bone else _chosen_bones(rig, context)
        api.add_pins(rig, bones, self.found_target(context), self.rotation, self.in_place, self.at_tail)


class FOOTWORK_OT_pin_limbs(_Pinner):
    """Pin the hands and the feet where they are. If one other object is selected too, the pins move with it"""

    bl_idname = "footwork.pin_limbs"
    bl_label = "Hands and Feet"

    rotation: BoolProperty(name="Rotation", description="Hold their rotation too", default=True)

    def act(self, api: Any, rig: Any, context: Any) -> None:
        pins = api.add_pins(rig, [], self.found_target(context), self.rotation, in_place=True)
        # The hands of a T-pose point sideways, and holding that on a rung would wring the arms.
        if self.options.is_invoke and is_at_rest(rig):
            for pin in pins:
                pin.use_rotation &= pin.bone not in (rig.footwork.bones.left_hand, rig.footwork.bones.right_hand)


class FOOTWORK_OT_take_hold(RigOperator):
    """Put the pinned hand on the nearest part of its target, or of an obstacle, and close the fingers round it"""

    bl_idname = "footwork.take_hold"
    bl_label = "Take Hold"
    bl_options = {"UNDO"}
    needs_pins = True

    index: IntProperty(name="Index", description="Which pin. -1 is the active one", default=-1, options={"SKIP_SAVE"})

    def act(self, api: Any, rig: Any, context: Any) -> None:
        api.take_hold(rig, rig.footwork.active_pin if self.index < 0 else self.index)
        self.warn(api.solve_pose(rig))


class FOOTWORK_OT_remove_pin(RigOperator):
    """Remove this pin and its handle"""

    bl_idname = "footwork.remove_pin"
    bl_label = "Remove Pin"
    bl_options = {"UNDO"}

    index: IntProperty(name="Index", description="Which pin. -1 is the active one", default=-1, options={"SKIP_SAVE"})

    def act(self, api: Any, rig: Any, context: Any) -> None:
        api.remove_pin(rig, rig.footwork.active_pin if self.index < 0 else self.index)


class FOOTWORK_OT_solve_pose(RigOperator):
    """Pose the whole body to meet its pins on this frame"""

    bl_idname = "footwork.solve_pose"
    bl_label = "Solve Pose"
    bl_options = {"UNDO"}
    needs_pins = True

    def act(self, api: Any, rig: Any, context: Any) -> None:
        self.warn(api.solve_pose(rig))


class FOOTWORK_OT_key_pose(RigOperator):
    """Key the whole body and all its pins on this frame. A hand or a foot that has moved since the last gets an arc"""

    bl_idname = "footwork.key_pose"
    bl_label = "Key Pose"
    bl_options = {"UNDO"}

    def act(self, api: Any, rig: Any, context: Any) -> str:
        self.warn(notes := api.key_pose(rig))
        return "" if notes else f"Keyed frame {context.scene.frame_current}"


class FOOTWORK_OT_edit_limits(RigOperator):
    """Give the active bone limits of its own, starting from those it has now"""

    bl_idname = "footwork.edit_limits"
    bl_label = "Edit Limits"
    bl_options = {"UNDO"}

    bone: StringProperty(name="Bone", description="Empty means the active bone", options={"SKIP_SAVE"})

    def act(self, api: Any, rig: Any, context: Any) -> None:
        api.edit_limits(rig, self.bone or (rig.data.bones.active.name if rig.data.bones.active else ""))
        context.scene.footwork.show_limits = True


CLASSES: tuple[type, ...] = (
    FOOTWORK_OT_add_pin,
    FOOTWORK_OT_pin_limbs,
    FOOTWORK_OT_take_hold,
    FOOTWORK_OT_remove_pin,
    FOOTWORK_OT_solve_pose,
    FOOTWORK_OT_key_pose,
    FOOTWORK_OT_edit_limits,
)
