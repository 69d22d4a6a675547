"""What the sidebar panels share."""

import textwrap
from typing import Any

from bpy.types import Panel

from ...scene.jobs import Running
from ...scene.lookup import active_rig
from ...scene.settings.objects import newer_format
from ...take.records import Record
from .. import drawing, take_watcher

STALE_ICON = "FILE_REFRESH"
_MOST_NOTES = 2


class Sidebar(Panel):
    """A panel of the Footwork tab that is about one character."""

    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "Footwork"
    layout: Any

    @classmethod
    def poll(cls, context: Any) -> bool:
        rig = active_rig(context)
        return rig is not None and not newer_format(rig) and cls.shows_for(rig, context)

    @classmethod
    def shows_for(cls, rig: Any, context: Any) -> bool:
        return True

    def draw(self, context: Any) -> None:
        self.layout.use_property_split = True
        self.layout.use_property_decorate = False
        self.fill(self.layout, active_rig(context), context)

    def fill(self, layout: Any, rig: Any, context: Any) -> None:
        raise NotImplementedError


class Closed(Sidebar):
    bl_options = {"DEFAULT_CLOSED"}


def paragraph(layout: Any, context: Any, words: str, alert: bool = False) -> None:
    """Labels do not wrap by themselves."""
    column = layout.column(align=True)
    column.alert = alert
    column.scale_y = 0.8
    width = max(int((context.region.width / drawing.ui_scale() - 55) / 6.1), 16)
    for line in textwrap.wrap(words[:1].upper() + words[1:], width):
        column.label(text=line, translate=False)


def progress_bar(layout: Any) -> None:
    running = Running.active[0]
    layout.progress(factor=running.progress, text=f"{running.time_left() or 'Working'}. Esc stops")


def job_button(layout: Any, operator: str, **options: Any) -> Any:
    """While its job runs, a progress bar takes its place, and this returns None."""
    if Running.active and Running.active[0].button == operator.replace("footwork.", "FOOTWORK_OT_"):
        progress_bar(layout)
        return None
    return layout.operator(operator, **options)


def switched(layout: Any, owner: Any, heading: str, switch: str, name: str) -> None:
    """A tick box, and beside it the value that it turns on."""
    row = layout.row(align=True, heading=heading)
    row.prop(owner, switch, text="")
    value = row.row(align=True)
    value.active = getattr(owner, switch)
    value.prop(owner, name, text="")


def list_row(layout: Any, row: Any, icon: str) -> None:
    """A beat or a pass in its list."""
    name = layout.row(align=True)
    name.active = row.use
    name.prop(row, "name", text="", emboss=False, icon=icon)
    marks = layout.row(align=True)
    marks.alignment = "RIGHT"
    if take_watcher.failure(row):
        mark = marks.row(align=True)
        mark.alert = True
        mark.label(icon="ERROR")
    elif row.use and row.uid in take_watcher.reasons(row.id_data):
        marks.label(icon=STALE_ICON)
    elif row.use and Record.of(row).notes:
        marks.label(icon="INFO")
    marks.prop(row, "is_locked", text="", emboss=False, icon="LOCKED" if row.is_locked else "UNLOCKED")
    marks.prop(row, "use", text="", emboss=False, icon="CHECKBOX_HLT" if row.use else "CHECKBOX_DEHLT")


def notes(layout: Any, context: Any, row: Any) -> None:
    """What the last solve said of a beat or a pass. They come last, so that no field moves from under the mouse."""
    if not row.use:
        paragraph(layout, context, "Muted: Solve skips it.")
    elif row.uid not in take_watcher.reasons(row.id_data):
        for note in Record.of(row).notes[:_MOST_NOTES]:
            paragraph(layout, context, note)
