"""The Passes panel: their list, and the settings of the chosen one."""

from typing import Any

from bpy.types import Menu, UIList

from ...scene.jobs import Running
from ...scene.lookup import active_rig, chosen_beat, chosen_pass
from ...scene.settings.beats import PASSES
from .base import Closed, list_row, notes, paragraph
from .physics import physics_settings

_ROWS = 3


class FOOTWORK_UL_passes(UIList):
    def draw_item(self, context: Any, layout: Any, data: Any, item: Any, icon: Any, owner: Any, active: Any) -> None:  # type: ignore[override]
        list_row(layout, item, PASSES[item.kind].icon)


def _add_buttons(layout: Any, rig: Any) -> None:
    """Physics is slow, so it begins with the frames of the chosen beat. The others cover the take."""
    beat = chosen_beat(rig)
    for key, kind in PASSES.items():
        if not kind.is_offered:
            continue
        button = layout.operator("footwork.add_pass", text=kind.title, icon=kind.icon)
        button.kind = key
        if key == "PHYSICS" and beat and beat.frame_end > beat.frame_start:
            button.frame_start = beat.frame_start
            button.frame_end = beat.frame_end
    layout.operator("footwork.fix_pose", icon=PASSES["FIX"].icon)


class FOOTWORK_MT_add_pass(Menu):
    """Add a pass, which changes the motion of the beats"""

    bl_label = "Add Pass"

    def draw(self: Any, context: Any) -> None:
        _add_buttons(self.layout, active_rig(context))


def _range(layout: Any, row: Any) -> None:
    column = layout.column(align=True)
    column.use_property_split = False
    line = column.row(align=True)
    line.prop(row, "use_range")
    line.operator("footwork.cover_beat")
    if row.use_range:
        line = column.row(align=True)
        line.prop(row, "frame_start")
        line.prop(row, "frame_end")


def _bones(layout: Any, row: Any, context: Any) -> None:
    line = layout.row(align=True)
    line.operator(
        "footwork.choose_bones", text="By Part" if row.kind == "SMOOTH" else "Upper Body", depress=not row.bones
    ).upper_body = True
    text = f"{len(row.bones)} Bones" if row.bones else "Selected Bones"
    line.operator("footwork.choose_bones", text=text, depress=bool(row.bones))


def _gesture(layout: Any, row: Any, context: Any) -> None:
    settings, library = row.gesture, row.id_data.footwork.library
    if library and library.footwork.clips:
        layout.prop_search(settings, "clip", library.footwork, "clips", icon="SEQUENCE")
    for name in ("action",) * (not settings.clip) + ("mask", "amount", "trim_start", "repeat"):
        layout.prop(settings, name)


def _marks(layout: Any, row: Any, context: Any) -> None:
    if row.id_data.footwork.leg_count != 2 or not row.id_data.footwork.bones.pelvis:
        return
    column = layout.column(align=True)
    column.use_property_split = False
    line = column.row(align=True)
    for side in ("Left", "Right"):
        line.operator("footwork.mark_foot", text=f"{side} Down").side = side.upper()
    for index, mark in enumerate(row.planting.marks):
        line = column.row(align=True)
        for name in ("side", "frame_start", "frame_end"):
            line.prop(mark, name, text="")
        line.operator("footwork.remove_mark", text="", icon="X").index = index


_DRAWN_BY = {"physics": physics_settings, "bones": _bones, "gesture": _gesture, "planting": _marks}


def _group(layout: Any, group: Any) -> None:
    for each in group.bl_rna.properties:
        if each.is_runtime:
            layout.prop(group, each.identifier)


class FOOTWORK_PT_passes(Closed):
    bl_label = "Passes"

    def draw_header_preset(self, context: Any) -> None:
        names = [row.name for row in active_rig(context).footwork.passes]
        text = names[0] if len(names) == 1 else f"{len(names)} passes" if names else "physics, polish"
        hint = self.layout.row()
        hint.active = bool(names)
        hint.label(text=f"{text}  ", translate=False)

    def fill(self, layout: Any, rig: Any, context: Any) -> None:
        settings = rig.footwork
        if not settings.passes:
            _add_buttons(layout.grid_flow(columns=2, row_major=True, even_columns=True, align=True), rig)
            paragraph(layout, context, "A pass changes the motion under it, and follows when that changes.")
            return
        layout.enabled = not Running.active
        line = layout.row()
        line.template_list("FOOTWORK_UL_passes", "", settings, "passes", settings, "active_pass", rows=_ROWS)
        buttons = line.column(align=True)
        buttons.menu("FOOTWORK_MT_add_pass", text="", icon="ADD")
        buttons.operator("footwork.remove_pass", text="", icon="REMOVE")
        layout.operator("footwork.fix_pose", icon=PASSES["FIX"].icon)
        if (row := chosen_pass(rig)) is None:
            return
        column = layout.column()
        column.enabled = not row.is_locked
        _range(column, row)
        for name in PASSES[row.kind].settings:
            if name in _DRAWN_BY:
                _DRAWN_BY[name](column, row, context)
            else:
                _group(column, getattr(row, name))
        notes(layout, context, row)


CLASSES: tuple[type, ...] = (FOOTWORK_UL_passes, FOOTWORK_MT_add_pass, FOOTWORK_PT_passes)
