"""The Behaviours panel: what a character may do on its way, and what it does."""

from typing import Any

from bpy.types import UIList

from ...scene.settings.plans import key_of
from ...solvers.behaviour.kinds import COSTS, NEEDED
from ..viewport.take_overlay import swatch_of
from .base import Closed


class FOOTWORK_UL_planned(UIList):
    def draw_item(self, context: Any, layout: Any, data: Any, item: Any, icon: Any, owner: Any, active: Any) -> None:  # type: ignore[override]
        row = layout.split(factor=0.6)
        row.label(text=item.name, icon=swatch_of(item.name), translate=False)
        row.label(text=f"{item.frame_start}-{item.frame_end}")


class FOOTWORK_PT_behaviours(Closed):
    bl_label = "Behaviours"
    bl_parent_id = "FOOTWORK_PT_character"

    def fill(self, layout: Any, rig: Any, context: Any) -> None:
        plan, column = rig.footwork.plan, layout.column(align=True)
        column.use_property_split = False
        for name in COSTS:
            row = column.split(factor=0.58, align=True)
            if name in NEEDED:
                row.label(text=name, icon="BLANK1")
            else:
                row.prop(plan.behaviours, f"use_{key_of(name)}")
            row.prop(plan.behaviours, f"{key_of(name)}_cost")
        for index, own in enumerate(plan.own_behaviours):
            row = column.split(factor=0.58, align=True)
            row.prop(own, "use", text=own.name, translate=False)
            row = row.row(align=True)
            row.prop(own, "cost", text="")
            row.operator("footwork.remove_behaviour", text="", icon="X").index = index
        layout.operator("footwork.add_behaviour", icon="ADD")
        column = layout.column()
        for name in ("pace", "budget"):
            column.prop(plan, name)
        if plan.planned:
            layout.label(text="In This Take")
            layout.template_list("FOOTWORK_UL_planned", "", plan, "planned", plan, "active_planned", rows=5)


CLASSES: tuple[type, ...] = (FOOTWORK_UL_planned, FOOTWORK_PT_behaviours)
