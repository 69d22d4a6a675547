"""The Pose and Pins panel."""

from dataclasses import fields
from math import degrees
from typing import Any

from bpy.types import UIList

from ...scene.rig import pins
from ...solvers.character.names import spoken
from ...solvers.ik.rules import Rules
from .. import watcher
from ..viewport import drag_tool
from ..viewport.pin_overlay import distance_text
from .base import Closed, job_button, paragraph


class FOOTWORK_UL_pins(UIList):
    def draw_item(self, context: Any, layout: Any, data: Any, item: Any, icon: Any, owner: Any, active: Any) -> None:  # type: ignore[override]
        is_broken = bool(pins.fault(item))
        miss = 0.0 if is_broken else pins.miss(item, context.scene)
        name = layout.row()
        name.alert = is_broken or bool(miss)
        label = spoken(item.bone) + (f"  {distance_text(miss)}" if miss else "")
        name.label(text=label, icon="ERROR" if is_broken else "PINNED", translate=False)
        toggles = layout.row(align=True)
        toggles.prop(item, "use_location", text="", icon="CON_LOCLIKE")
        toggles.prop(item, "use_rotation", text="", icon="CON_ROTLIKE")


class FOOTWORK_PT_pins(Closed):
    bl_label = "Pose and Pins"

    def fill(self, layout: Any, rig: Any, context: Any) -> None:
        settings, dragging = rig.footwork, drag_tool.is_active(context)
        column = layout.column(align=True)
        row = column.row()
        row.enabled = context.mode in ("OBJECT", "POSE")
        row.operator("wm.tool_set_by_id", text="Drag Body", icon="VIEW_PAN", depress=dragging).name = (
            "builtin.select_box" if dragging else drag_tool.NAME
        )
        row = column.row(align=True)
        row.operator("footwork.add_pin", icon="PINNED")
        row.operator("footwork.pin_limbs")
        if context.mode not in ("OBJECT", "POSE"):
            paragraph(layout, context, "Drag Body works in Object Mode and Pose Mode.")
        if dragging and (live := watcher.body(rig)) and live.error:
            paragraph(layout, context, live.error, alert=True)

        column = layout.column(align=True)
        row = column.row(align=True)
        row.operator("footwork.solve_pose")
        row.operator("footwork.key_pose", icon="KEY_HLT")
        row = column.row(align=True)
        job_button(row, "footwork.bake_pins")
        job_button(row, "footwork.plant_feet")

        if settings.pins:
            row = layout.row()
            row.template_list("FOOTWORK_UL_pins", "", settings, "pins", settings, "active_pin", rows=4)
            row.operator("footwork.remove_pin", text="", icon="REMOVE")
        if 0 <= settings.active_pin < len(settings.pins):
            self._details(layout, settings.pins[settings.active_pin], context)

    @staticmethod
    def _details(layout: Any, pin: Any, context: Any) -> None:
        column = layout.column()
        if sentence := pins.fault(pin):
            paragraph(column, context, sentence, alert=True)
            column.prop_search(pin, "bone", pin.id_data.data, "bones")
        column.prop(pin, "target")
        column.prop(pin, "priority")
        bones = pin.id_data.footwork.bones
        if pin.bone in (bones.left_hand, bones.right_hand):
            column.prop(pin, "use_grip")
            column.operator("footwork.take_hold", icon="VIEW_PAN")
        if pin.handle is not None:
            keyable = column.row()
            keyable.use_property_decorate = True
            keyable.prop(pin.handle.footwork, "pin_influence")


class FOOTWORK_PT_rules(Closed):
    bl_label = "Body Rules"
    bl_parent_id = "FOOTWORK_PT_pins"

    def fill(self, layout: Any, rig: Any, context: Any) -> None:
        rules = rig.footwork.rules
        layout.prop(rules, "hold_feet")
        layout.prop(rules, "look_at")
        column = layout.column(align=True)
        for field in fields(Rules):
            column.prop(rules, field.name)


class FOOTWORK_PT_joint(Closed):
    bl_label = "Joint Limits"
    bl_parent_id = "FOOTWORK_PT_pins"

    def draw_header(self, context: Any) -> None:
        self.layout.prop(context.scene.footwork, "show_limits", text="", icon="HIDE_OFF")

    def fill(self, layout: Any, rig: Any, context: Any) -> None:
        live = watcher.body(rig)
        if live is None or live.rigging is None or (bone := live.active_joint(rig)) < 0:
            paragraph(layout, context, live.error if live and live.error else "Click a joint or select a bone.")
            return
        joint, name = live.rigging.body.joints[bone], live.rigging.limit_holders[bone]
        if name not in rig.pose.bones:
            return
        own = rig.pose.bones[name].footwork
        layout.label(text=spoken(name), icon="BONE_DATA", translate=False)
        column = layout.column(align=True)
        column.use_property_split = False
        for axis, title in enumerate(("Bend", "Twist", "Side")):
            row = column.row(align=True)
            row.label(text=title)
            for end, angles in (("low", joint.low), ("high", joint.high)):
                if own.is_edited:
                    row.prop(own, end, index=axis, text="")
                else:
                    row.label(text=f"{degrees(angles[axis]) + 0.0:.0f}°")
        if own.is_edited:
            layout.prop(own, "stiffness")
            layout.prop(own, "is_edited")
        else:
            layout.operator("footwork.edit_limits")


class FOOTWORK_PT_pins_advanced(Closed):
    bl_label = "Advanced"
    bl_parent_id = "FOOTWORK_PT_pins"

    def fill(self, layout: Any, rig: Any, context: Any) -> None:
        column = layout.column()
        for name in ("ease", "base", "method"):
            column.prop(rig.footwork.rules, name)


CLASSES: tuple[type, ...] = (
    FOOTWORK_UL_pins,
    FOOTWORK_PT_pins,
    FOOTWORK_PT_rules,
    FOOTWORK_PT_joint,
    FOOTWORK_PT_pins_advanced,
)
