"""The tools for the prints of a FOOTPRINTS beat."""

from typing import Any

from ...scene.lookup import chosen_beat, is_print, prints_in
from ...scene.settings.walks import CREATURE_GAITS, GAITS
from .. import watcher
from .base import Closed, paragraph


def _lay_button(layout: Any, beat: Any, text: str, append: bool) -> None:
    button = layout.operator("footwork.footprints_from_curve", text=text)
    button.gait = beat.gait
    button.speed = beat.speed
    button.facing = beat.facing
    button.append = append


def print_tools(layout: Any, beat: Any, context: Any) -> None:
    """The selected print's own timing takes the place of the buttons that lay prints."""
    rig = beat.id_data
    shown = watcher.snapshot(rig)
    active = context.view_layer.objects.active
    if is_print(active) and active.select_get() and shown and active.name in shown.names:
        _step(layout, active.footwork.footprint, shown.names.index(active.name) + 1, rig.footwork.leg_count)
    else:
        row = layout.row(align=True)
        text = "Click More" if prints_in(beat.footprints) else "Click Footprints"
        row.operator("footwork.place_footprints", text=text).extend = True
        _lay_button(row, beat, "Lay Along Curve", append=False)
    problems = list(shown.problems.values()) if shown else list(filter(None, [watcher.error(rig)]))
    if problems:
        more = f" ({len(problems) - 1} more in red.)" if len(problems) > 1 else ""
        paragraph(layout, context, problems[0] + more, alert=True)


def _step(layout: Any, step: Any, number: int, legs: int) -> None:
    layout.row().prop(step, "side", expand=True, text=f"Step {number}")
    if legs > 2 or step.pair > 1:
        layout.prop(step, "pair")
    column = layout.column(align=True)
    column.use_property_split = False
    row = column.row(align=True)
    row.prop(step, "land_frame")
    row.prop(step, "contact_frames")
    row = column.row(align=True)
    row.operator("footwork.land_on_frame")
    row.prop(step, "is_fixed", text="", icon="PINNED" if step.is_fixed else "UNPINNED")


class FOOTWORK_PT_prints(Closed):
    bl_label = "Lay and Retime"
    bl_parent_id = "FOOTWORK_PT_beat"

    @classmethod
    def shows_for(cls, rig: Any, context: Any) -> bool:
        beat = chosen_beat(rig)
        return beat is not None and beat.kind == "FOOTPRINTS" and not beat.is_locked

    def fill(self, layout: Any, rig: Any, context: Any) -> None:
        column = layout.column(align=True)
        row = column.row(align=True)
        _lay_button(row, chosen_beat(rig), "Continue on Curve", append=True)
        row.operator("footwork.turn_on_spot")
        row = column.row(align=True)
        row.operator("footwork.footprints_from_animation")
        row.operator("footwork.clear_footprints", text="Clear", icon="X")
        row = layout.row(align=True)
        row.operator("footwork.retime_footprints")
        for gait, name, *_ in GAITS:
            row.operator("footwork.retime_footprints", text=name).gait = gait
        row = layout.row(align=True)
        for gait, name, *_ in CREATURE_GAITS * (rig.footwork.leg_count == 4):
            row.operator("footwork.retime_footprints", text=name).gait = gait
        row = layout.row(align=True)
        row.use_property_split = False
        row.prop(context.scene.footwork, "show_path", text="Show Path")
        row.prop(context.scene.footwork, "show_timing", text="Diagram")


CLASSES: tuple[type, ...] = (FOOTWORK_PT_prints,)
