"""The Make Physical panel."""

from typing import Any

from ...scene.settings.physics import PARTS
from .base import Sidebar, bake_button, overlay_row, paragraph

_BUTTONS = {"FOLLOW": "simulate", "IDLE": "idle", "BRIDGE": "bridge"}


class FOOTWORK_PT_physics(Sidebar):
    bl_label = "Make Physical"
    tools = ("PHYSICS",)

    def fill(self, layout: Any, rig: Any, context: Any) -> None:
        physics, column = rig.footwork.physics, layout.column()
        column.use_property_split = False
        column.row().prop(physics, "mode", expand=True)
        row = column.row(align=True)
        row.prop(physics, "use_range", text="" if physics.use_range else "Own Range")
        if physics.use_range:
            row.prop(physics, "frame_start", text="")
            row.prop(physics, "frame_end", text="")
        column.row().prop(physics, "quality", expand=True)
        column = layout.column(align=True)
        for name in ("strength", "variety" if physics.mode == "IDLE" else "tightness", "seed"):
            column.prop(physics, name)
        overlay_row(layout, _BUTTONS[physics.mode], "PHYSICS", rig.footwork.physics_bake)
        if physics.outcome and rig.footwork.physics_bake:
            paragraph(layout, context, physics.outcome, alert=not physics.outcome.startswith("Frames"))
            if physics.can_trim:
                bake_button(layout, "footwork.keep_what_worked")
        column = layout.column()
        for name in ("blend", "join", "move_rest", "show_ghost"):
            column.prop(physics, name)
        bake_button(layout, "footwork.replay_physics")


class PhysicsPart(Sidebar):
    bl_parent_id = "FOOTWORK_PT_physics"
    bl_options = {"DEFAULT_CLOSED"}


class FOOTWORK_PT_physics_body(PhysicsPart):
    bl_label = "Body"

    def fill(self, layout: Any, rig: Any, context: Any) -> None:
        physics = rig.footwork.physics
        layout.prop(physics, "show_body")
        table = layout.column(align=True)
        table.use_property_split = False
        row = table.row(align=True)
        for title in ("", "Strong", "Tight", "Size"):
            row.label(text=title)
        for part in PARTS:
            row = table.row(align=True)
            row.label(text=part.title())
            for group in (physics.strengths, physics.tightnesses, physics.bulks):
                row.prop(group, part, text="")
        column = layout.column()
        column.prop(physics, "self_collision")
        column.prop(physics, "hold_limits")
        paragraph(layout, context, "Masses and joint limits are under Character.")


class FOOTWORK_PT_physics_world(PhysicsPart):
    bl_label = "World"

    def fill(self, layout: Any, rig: Any, context: Any) -> None:
        physics, column = rig.footwork.physics, layout.column()
        for name in ("friction", "adapt", "assist"):
            column.prop(physics, name)
        if (obj := context.object) and obj.type == "MESH" and not obj.find_armature():
            column.prop(obj.footwork.prop, "friction", text=obj.name, translate=False)
        for index, push in enumerate(physics.pushes):
            box = layout.box().column(align=True)
            row = box.row(align=True)
            row.prop(push, "arrow")
            row.operator("footwork.remove_push", text="", icon="X").index = index
            for name in ("frame", "force", "duration"):
                box.prop(push, name)
        layout.operator("footwork.add_push", icon="EMPTY_SINGLE_ARROW")


class FOOTWORK_PT_physics_advanced(PhysicsPart):
    bl_label = "Advanced"

    def fill(self, layout: Any, rig: Any, context: Any) -> None:
        column = layout.column()
        for name in ("search", "samples", "windows", "feed_forward", "workers"):
            column.prop(rig.footwork.physics, name)


CLASSES: tuple[type, ...] = (
    FOOTWORK_PT_physics,
    FOOTWORK_PT_physics_body,
    FOOTWORK_PT_physics_world,
    FOOTWORK_PT_physics_advanced,
)
