"""The Clip Library and Retarget All panels."""

from typing import Any

from bpy.types import UIList

from ...solvers.errors import FootworkError
from .base import Closed, job_button, paragraph
from .take import add_beat_button


class FOOTWORK_UL_clips(UIList):
    def draw_item(self, context: Any, layout: Any, data: Any, item: Any, icon: Any, owner: Any, active: Any) -> None:  # type: ignore[override]
        layout.use_property_split = False
        layout.prop(item, "use", text="")
        layout.label(text=item.name, translate=False)


class FOOTWORK_UL_stretches(UIList):
    def draw_item(self, context: Any, layout: Any, data: Any, item: Any, icon: Any, owner: Any, active: Any) -> None:  # type: ignore[override]
        layout.use_property_split = False
        row = layout.split(factor=0.12, align=True)
        row.label(icon="DOT")  # somewhere to click that chooses the row
        row.prop(item, "start", text="")
        row.prop(item, "label", text="")


class FOOTWORK_PT_clips(Closed):
    bl_label = "Clip Library"
    bl_parent_id = "FOOTWORK_PT_character"

    def fill(self, layout: Any, rig: Any, context: Any) -> None:
        text = rig.footwork.library
        layout.prop(rig.footwork, "library")
        layout.prop(rig.footwork.walk, "source", text="Actions Of")
        row = layout.row(align=True)
        if job_button(row, "footwork.add_clips", icon="FILE_FOLDER"):
            job_button(row, "footwork.add_actions", icon="ACTION")
        if text is None or not text.footwork.clips:
            paragraph(layout, context, "With no clips, steps are generated in the chosen style.")
            return
        from ...scene import libraries  # which loads scipy

        try:
            if lacks := libraries.what_it_lacks(rig):
                paragraph(layout, context, f"It has {', '.join(lacks)}. Generated steps stand in.")
        except FootworkError as error:
            paragraph(layout, context, str(error), alert=True)
        layout.use_property_split = False
        library, row = text.footwork, layout.row()
        row.template_list("FOOTWORK_UL_clips", "", library, "clips", library, "active_clip", rows=4)
        buttons = row.column(align=True)
        buttons.operator("footwork.remove_clip", text="", icon="REMOVE")
        if 0 <= library.active_clip < len(library.clips):
            clip = library.clips[library.active_clip]
            add_beat_button(layout, rig, "CLIP", text="Add as a Beat", icon="SEQUENCE").source = clip.name
            row = layout.row()
            row.template_list("FOOTWORK_UL_stretches", "", clip, "stretches", clip, "active_stretch", rows=3)
            buttons = row.column(align=True)
            for icon, change in (("ADD", 1), ("REMOVE", -1)):
                buttons.operator("footwork.edit_stretches", text="", icon=icon).change = change
        row = layout.row()
        row.prop(library, "mirror")
        row.prop(library, "keep_timing")


class FOOTWORK_PT_retarget_all(Closed):
    bl_label = "Retarget All"
    bl_parent_id = "FOOTWORK_PT_character"

    def fill(self, layout: Any, rig: Any, context: Any) -> None:
        settings = rig.footwork.walk
        layout.prop(settings, "source", text="Actions Of")
        if settings.source:
            layout.prop(settings, "source_rate")
        layout.prop(settings, "keep_timing")
        row = layout.row(align=True)
        if files := job_button(row, "footwork.retarget_all", text="From Files", icon="FILE_FOLDER"):
            files.keep_timing = settings.keep_timing
            half = row.row(align=True)
            half.enabled = settings.source is not None
            button = half.operator("footwork.retarget_all", text="From Actions", icon="ACTION")
            button.source = settings.source.name if settings.source else ""
            button.keep_timing = settings.keep_timing
            button.source_rate = settings.source_rate


CLASSES: tuple[type, ...] = (FOOTWORK_UL_clips, FOOTWORK_UL_stretches, FOOTWORK_PT_clips, FOOTWORK_PT_retarget_all)
