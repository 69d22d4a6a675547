"""The panels that come before every tool's own: Character, Set and Tool."""

from typing import Any

from bpy.types import Menu

from ...scene.rig import presets
from ...scene.settings.objects import LIMITS, newer_format
from ...solvers.character.roles import MASS_PARTS, ROLES
from .base import Sidebar, paragraph


class FOOTWORK_MT_presets(Menu):
    """Save this set-up, or load one"""

    bl_label = "Presets"

    def draw(self: Any, context: Any) -> None:
        self.layout.operator_context = "INVOKE_DEFAULT"
        for path in presets.saved():
            self.layout.operator("footwork.load_preset", text=path.stem, translate=False).filepath = str(path)
        self.layout.separator()
        self.layout.operator("footwork.save_preset", text="Save Preset...", icon="ADD")
        self.layout.operator("footwork.load_preset", text="Load File...", icon="FILEBROWSER")


class FOOTWORK_PT_character(Sidebar):
    bl_label = "Character"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return True

    def fill(self, layout: Any, rig: Any, context: Any) -> None:
        if rig is None:
            layout.operator("footwork.add_character", icon="OUTLINER_OB_ARMATURE")
            paragraph(layout, context, "Or select your own character.")
            return
        if reason := newer_format(rig):
            paragraph(layout, context, reason, alert=True)
            return
        row = layout.row(align=True)
        row.operator(
            "footwork.setup_character",
            text=f"Set Up {rig.name}",
            translate=False,
            icon="CHECKMARK" if rig.footwork.is_set_up else "VIEWZOOM",
        )
        row.menu("FOOTWORK_MT_presets", text="", icon="PRESET")
        row.operator("footwork.add_character", text="", icon="ADD")


class FOOTWORK_PT_set(Sidebar):
    bl_label = "Set"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return True

    def fill(self, layout: Any, rig: Any, context: Any) -> None:
        column = layout.column()
        for name in ("ground", "obstacles"):
            row = column.row(align=True)
            row.prop(context.scene.footwork, name)
            row.operator("footwork.add_to_set", text="", icon="ADD").role = name.upper()


class FOOTWORK_PT_tool(Sidebar):
    bl_label = "Tool"

    def fill(self, layout: Any, rig: Any, context: Any) -> None:
        column = layout.column(align=True)
        column.scale_y, column.use_property_split = 1.2, False
        for tools in (("FOOTPRINTS", "WALK", "PLAN"), ("POSE", "PHYSICS")):
            row = column.row(align=True)
            for tool in tools:
                row.prop_enum(context.scene.footwork, "tool", tool)


class FOOTWORK_PT_bones(Sidebar):
    bl_label = "Bones and Body"
    bl_parent_id = "FOOTWORK_PT_character"
    bl_options = {"DEFAULT_CLOSED"}

    def fill(self, layout: Any, rig: Any, context: Any) -> None:
        column = layout.column(align=True)
        column.scale_y = 0.8
        for line in rig.footwork.summary.splitlines():
            column.label(text=line, translate=False)
        column = layout.column(align=True)
        for role in ROLES:
            column.prop_search(rig.footwork.bones, role, rig.data, "bones")
        layout.prop(rig.footwork, "flip_facing")
        layout.prop(rig.footwork, "sole_offset")
        layout.operator("footwork.setup_character", text="Detect Again", icon="FILE_REFRESH").detect_again = True


class FOOTWORK_PT_body(Sidebar):
    bl_label = "Masses and Joint Limits"
    bl_parent_id = "FOOTWORK_PT_bones"
    bl_options = {"DEFAULT_CLOSED"}

    def fill(self, layout: Any, rig: Any, context: Any) -> None:
        for title, group, names in (
            ("Mass (kg)", rig.footwork.masses, MASS_PARTS),
            ("Limit", rig.footwork.limits, LIMITS),
        ):
            column = layout.column(align=True)
            column.label(text=title)
            for name in names:
                column.prop(group, name)


CLASSES: tuple[type, ...] = (
    FOOTWORK_MT_presets,
    FOOTWORK_PT_character,
    FOOTWORK_PT_bones,
    FOOTWORK_PT_body,
    FOOTWORK_PT_set,
    FOOTWORK_PT_tool,
)
