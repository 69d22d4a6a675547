"""What the sidebar panels share."""

import textwrap
from typing import Any

from bpy.types import Panel

from ...scene.jobs import Running
from ...scene.lookup import active_rig
from ...scene.settings.objects import newer_format
from .. import drawing


class Sidebar(Panel):
    """A panel of the Footwork tab that is about one character."""

    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "Footwork"
    layout: Any
    tools: tuple[str, ...] = ()  # that it shows for, if not all

    @classmethod
    def poll(cls, context: Any) -> bool:
        rig, is_for_tool = active_rig(context), not cls.tools or context.scene.footwork.tool in cls.tools
        return rig is not None and is_for_tool and not newer_format(rig)

    def draw(self, context: Any) -> None:
        self.layout.use_property_split, self.layout.use_property_decorate = True, False
        self.fill(self.layout, active_rig(context), context)

    def fill(self, layout: Any, rig: Any, context: Any) -> None:
        raise NotImplementedError


def paragraph(layout: Any, context: Any, words: str, alert: bool = False) -> None:
    """Labels do not wrap by themselves."""
    column = layout.column(align=True)
    column.alert, column.scale_y = alert, 0.8
    width = max(int((context.region.width / drawing.ui_scale() - 55) / 6.1), 16)
    for line in textwrap.wrap(words[:1].upper() + words[1:], width):
        column.label(text=line, translate=False)


def arrival_rows(layout: Any, owner: Any, facing: str) -> None:
    if not getattr(owner, "face_object", None):
        layout.prop(owner, facing)
    if hasattr(owner, "face_object"):
        layout.prop(owner, "face_object")
    row = layout.row(align=True, heading="Arrive on")
    row.prop(owner, "use_arrival", text="")
    frame = row.row(align=True)
    frame.active = owner.use_arrival
    frame.prop(owner, "arrival_frame", text="")


def bake_button(layout: Any, operator: str, **options: Any) -> Any:
    """While its job runs, a progress bar takes its place, and this returns None."""
    if Running.active and Running.active[0].button == operator.replace("footwork.", "FOOTWORK_OT_"):
        layout.progress(
            factor=Running.active[0].progress, text=f"{Running.active[0].time_left() or 'Working'}. Esc cancels"
        )
        return None
    return layout.operator(operator, **options)


def overlay_row(layout: Any, operator: str, kind: str, bake: Any) -> Any:
    row = layout.row(align=True)
    button = bake_button(row, f"footwork.{operator}")
    if bake is not None:
        row.operator("footwork.keep_bake", text="", icon="CHECKMARK").kind = kind
        row.operator("footwork.remove_bake", text="", icon="X").kind = kind
    return button
