"""The Footprints and Timing panels."""

from typing import Any

from ...scene.lookup import active_rig, is_print
from ...scene.settings.walks import GAITS
from .. import watcher
from .base import Sidebar, bake_button, paragraph


class FOOTWORK_PT_footprints(Sidebar):
    bl_label = "Footprints"
    tools = ("FOOTPRINTS",)

    def fill(self, layout: Any, rig: Any, context: Any) -> None:
        settings = rig.footwork
        column = layout.column()
        column.row().prop(settings, "gait", expand=True)
        column.prop(settings, "speed")
        column.prop(settings, "facing")
        column.prop(settings, "curve")

        column = layout.column(align=True)
        row = column.row(align=True)
        for text, append in (("Lay Along Curve", False), ("Continue", True)):
            lay = row.operator("footwork.footprints_from_curve", text=text)
            lay.gait, lay.speed, lay.facing, lay.append = settings.gait, settings.speed, settings.facing, append
        row = column.row(align=True)
        row.operator("footwork.add_path")
        row.operator("footwork.place_footprints")
        row = column.row(align=True)
        row.operator("footwork.footprints_from_animation")
        row.operator("footwork.turn_on_spot")
        column.operator("footwork.clear_footprints", icon="X")
        self._bake(layout, rig, context)

    def _bake(self, layout: Any, rig: Any, context: Any) -> None:
        settings, shown = rig.footwork, watcher.snapshot(rig)
        problems = list(shown.problems.values()) if shown else [error] if (error := watcher.error(rig)) else []
        if problems:
            more = f" ({len(problems) - 1} more in red.)" if len(problems) > 1 else ""
            paragraph(layout, context, problems[0] + more, alert=True)
        row = layout.row()
        row.scale_y = 1.5
        again = settings.bake is not None and not settings.baked_by
        button = bake_button(
            row, "footwork.bake_footprints", text="Bake Again" if again else "Bake", icon="KEYFRAME_HLT"
        )
        if button is not None:
            button.keep_start = again  # scrubbing to look at a bake must not move the next one


class FOOTWORK_PT_timing(Sidebar):
    bl_label = "Timing"
    bl_parent_id = "FOOTWORK_PT_footprints"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return super().poll(context) and active_rig(context).footwork.footprints is not None

    def fill(self, layout: Any, rig: Any, context: Any) -> None:
        active, shown = context.view_layer.objects.active, watcher.snapshot(rig)
        if is_print(active):
            column = layout.column()
            number = f" {shown.names.index(active.name) + 1}" if shown and active.name in shown.names else ""
            column.row().prop(active.footwork.footprint, "side", expand=True, text=f"Step{number}")
            column.prop(active.footwork.footprint, "land_frame")
            column.prop(active.footwork.footprint, "contact_frames")
            row = column.row(align=True)
            row.operator("footwork.land_on_frame")
            row.prop(
                active.footwork.footprint,
                "is_fixed",
                text="",
                icon="PINNED" if active.footwork.footprint.is_fixed else "UNPINNED",
            )
        row = layout.row(align=True)
        row.operator("footwork.retime_footprints")
        for gait, name, *_ in GAITS:
            row.operator("footwork.retime_footprints", text=name).gait = gait
        row = layout.row(align=True)
        row.use_property_split = False
        row.prop(context.scene.footwork, "show_path", text="Show Path")
        row.prop(context.scene.footwork, "show_timing", text="Diagram")


CLASSES: tuple[type, ...] = (FOOTWORK_PT_footprints, FOOTWORK_PT_timing)
