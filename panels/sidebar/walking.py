"""The Walk To, Clips, Retarget and Treadmill panels."""

from typing import Any

from bpy.types import UIList

from ...solvers.errors import FootworkError
from .base import Sidebar, arrival_rows, bake_button, paragraph


class WalkPanel(Sidebar):
    tools: tuple[str, ...] = ("WALK",)


class FOOTWORK_PT_walk(WalkPanel):
    bl_label = "Walk To"

    def fill(self, layout: Any, rig: Any, context: Any) -> None:
        settings, walk, column = rig.footwork, rig.footwork.walk, layout.column()
        column.prop(settings, "goal")
        for index, waypoint in enumerate(walk.waypoints):
            row = column.row(align=True)
            row.prop(waypoint, "target", text=f"Via {index + 1}")
            row.operator("footwork.remove_waypoint", text="", icon="X").index = index
        column.row().prop(walk, "gait", expand=True)
        column.prop(walk, "speed")
        arrival_rows(column, walk, "face_goal")

        column, again = layout.column(align=True), settings.baked_by == "WALK" and settings.bake is not None
        row = column.row(align=True)
        row.scale_y = 1.5
        bake_button(row, "footwork.place_goal", icon="RESTRICT_SELECT_OFF")
        row = column.row(align=True)
        if button := bake_button(row, "footwork.walk_to", text="Plan Again" if again else "Walk To"):
            button.keep_start = again  # scrubbing to look at a walk must not move the next one
            if again:
                row.operator("footwork.walk_to", text="Walk On").follow_on = True
                column.operator("footwork.walk_to", text="Turn Off at This Frame")
        row = column.row(align=True)
        row.operator("footwork.find_route")
        row.operator("footwork.add_waypoint", text="Waypoint", icon="ADD")
        row = column.row(align=True)
        row.operator("footwork.route_to_curve")
        row.operator("footwork.walk_to_footprints")
        layout.prop(context.scene.footwork, "show_route", text="Draw Route")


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


class FOOTWORK_PT_clips(WalkPanel):
    bl_label = "Clips"
    tools = ("WALK", "PLAN")

    def fill(self, layout: Any, rig: Any, context: Any) -> None:
        text = rig.footwork.library
        layout.prop(rig.footwork, "library")
        row = layout.row(align=True)
        if bake_button(row, "footwork.add_clips", icon="FILE_FOLDER"):
            bake_button(row, "footwork.add_actions", icon="ACTION")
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
        buttons.operator("footwork.play_clip", text="", icon="PLAY")
        if button := bake_button(layout, "footwork.play_clip", text="Join at This Frame", icon="LINKED"):
            button.join = True
        if 0 <= library.active_clip < len(library.clips):
            clip, row = library.clips[library.active_clip], layout.row()
            row.template_list("FOOTWORK_UL_stretches", "", clip, "stretches", clip, "active_stretch", rows=3)
            buttons = row.column(align=True)
            for icon, change in (("ADD", 1), ("REMOVE", -1)):
                buttons.operator("footwork.edit_stretches", text="", icon=icon).change = change
        row = layout.row()
        row.prop(library, "mirror")
        row.prop(library, "keep_timing")


class FOOTWORK_PT_retarget(WalkPanel):
    bl_label = "Retarget"
    bl_options = {"DEFAULT_CLOSED"}

    def fill(self, layout: Any, rig: Any, context: Any) -> None:
        walk, column = rig.footwork.walk, layout.column()
        for name in ("source", "source_rate", "keep_timing", "at_source", "join"):
            column.prop(walk, name)
        row = layout.row(align=True)
        for text in ("Retarget", "From File"):
            if button := bake_button(row, "footwork.retarget", text=text):
                button.from_file = text == "From File"
                for name in ("source_rate", "keep_timing", "at_source", "join"):
                    setattr(button, name, getattr(walk, name))


class FOOTWORK_PT_treadmill(WalkPanel):
    bl_label = "Treadmill"
    bl_options = {"DEFAULT_CLOSED"}

    def fill(self, layout: Any, rig: Any, context: Any) -> None:
        column = layout.column()
        for name in ("cycle", "cycle_curve", "cycle_speed"):
            column.prop(rig.footwork.walk, name)
        text = "Follow Path" if rig.footwork.walk.cycle_curve else "Follow Route to Goal"
        if button := bake_button(layout, "footwork.treadmill", text=text):
            button.keep_start = True


CLASSES: tuple[type, ...] = (
    FOOTWORK_UL_clips,
    FOOTWORK_UL_stretches,
    FOOTWORK_PT_walk,
    FOOTWORK_PT_clips,
    FOOTWORK_PT_retarget,
    FOOTWORK_PT_treadmill,
)
