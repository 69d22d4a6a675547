"""The settings of a physics pass."""

from typing import Any

from ...scene.lookup import chosen_pass
from ...scene.settings.physics import PARTS
from ...take.records import Record
from .base import Closed, job_button, paragraph


def physics_settings(layout: Any, row: Any, context: Any) -> None:
    physics = row.physics
    column = layout.column()
    column.use_property_split = False
    column.row().prop(physics, "mode", expand=True)
    column.row().prop(physics, "quality", expand=True)
    column = layout.column(align=True)
    for name in ("strength", "variety" if physics.mode == "IDLE" else "tightness", "seed"):
        column.prop(physics, name)
    if physics.outcome and row.result:
        if physics.outcome not in Record.of(row).notes:
            paragraph(layout, context, physics.outcome)
        if physics.can_trim:
            job_button(layout, "footwork.keep_what_worked")


class PhysicsPart(Closed):
    bl_parent_id = "FOOTWORK_PT_passes"

    @classmethod
    def shows_for(cls, rig: Any, context: Any) -> bool:
        row = chosen_pass(rig)
        return row is not None and row.kind == "PHYSICS" and not row.is_locked


class FOOTWORK_PT_physics_replay(PhysicsPart):
    bl_label = "Blend and Replay"

    def fill(self, layout: Any, rig: Any, context: Any) -> None:
        column = layout.column()
        for name in ("blend", "join", "move_rest", "is_trimmed", "show_ghost"):
            column.prop(chosen_pass(rig).physics, name)
        job_button(layout, "footwork.replay_physics")


class FOOTWORK_PT_physics_body(PhysicsPart):
    bl_label = "Body"

    def fill(self, layout: Any, rig: Any, context: Any) -> None:
        physics = chosen_pass(rig).physics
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
    bl_label = "Ground and Pushes"

    def fill(self, layout: Any, rig: Any, context: Any) -> None:
        physics = chosen_pass(rig).physics
        column = layout.column()
        for name in ("friction", "adapt", "assist"):
            column.prop(physics, name)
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
            column.prop(chosen_pass(rig).physics, name)


CLASSES: tuple[type, ...] = (
    FOOTWORK_PT_physics_replay,
    FOOTWORK_PT_physics_body,
    FOOTWORK_PT_physics_world,
    FOOTWORK_PT_physics_advanced,
)
