"""The panels that follow every tool's own: Style, Follow-Through and Keys."""

from dataclasses import fields
from typing import Any

from ...scene.lookup import active_rig
from ...solvers.footprints.style import Style
from .base import Sidebar, bake_button, overlay_row, paragraph


class FOOTWORK_PT_style(Sidebar):
    bl_label = "Style"
    tools = ("FOOTPRINTS", "WALK", "PLAN")
    bl_options = {"DEFAULT_CLOSED"}

    def draw_header_preset(self, context: Any) -> None:
        self.layout.prop(active_rig(context).footwork.style, "preset", text="")

    def fill(self, layout: Any, rig: Any, context: Any) -> None:
        column = layout.column(align=True)
        for field in fields(Style):
            column.prop(rig.footwork.style, field.name)
        if context.scene.footwork.tool == "WALK":
            paragraph(layout, context, "The style shapes generated steps. Clips keep their own.")
        else:
            paragraph(layout, context, "Speed, stride and width leave edited prints alone. Retime, or lay them again.")


class FOOTWORK_PT_overlap(Sidebar):
    bl_label = "Follow-Through"
    bl_options = {"DEFAULT_CLOSED"}

    def fill(self, layout: Any, rig: Any, context: Any) -> None:
        column, on_bones = layout.column(), context.mode == "POSE"
        for name in ("amount", "stiffness", "damping", "anticipation", "loop"):
            column.prop(rig.footwork.overlap, name)
        if button := overlay_row(layout, "follow_through", "OVERLAP", rig.footwork.overlap_bake):
            button.upper_body = not on_bones
        other = "On the spine, head and arms. To choose other bones, select them in Pose Mode."
        paragraph(layout, context, "On the selected bones." if on_bones else other)


class FOOTWORK_PT_output(Sidebar):
    bl_label = "Keys"
    bl_options = {"DEFAULT_CLOSED"}

    def fill(self, layout: Any, rig: Any, context: Any) -> None:
        column, settings = layout.column(), rig.footwork
        keys_all = context.scene.footwork.tool in ("FOOTPRINTS", "WALK", "PLAN")
        for name in ("travel", "output", "key_tolerance") if keys_all else ("output",):
            column.prop(settings, name)
        if settings.bake is not None and not settings.baked_by and keys_all:
            column.prop(settings, "start_frame")
        row = layout.row(align=True)
        row.operator("footwork.add_layer", icon="NLA_PUSHDOWN")
        if settings.bake is not None:
            row.operator("footwork.keep_bake", icon="FAKE_USER_ON")
        bake_button(layout, "footwork.solve_again", icon="FILE_REFRESH")


CLASSES: tuple[type, ...] = (FOOTWORK_PT_style, FOOTWORK_PT_overlap, FOOTWORK_PT_output)
