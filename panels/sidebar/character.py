"""The Character panel, with its bones, its style and how it is keyed."""

from dataclasses import fields
from typing import Any

from bpy.types import Menu

from ...operators.character import AS_FOUND, USES
from ...scene.lookup import active_rig
from ...scene.rig import attire, presets
from ...scene.settings.objects import LIMITS
from ...solvers.character.attire import BONE, GROUP, MESH, PART
from ...solvers.character.roles import MASS_PARTS, ROLES
from ...solvers.footprints.style import Style
from .base import Closed, paragraph

_ICONS = {MESH: "MESH_DATA", PART: "FACESEL", BONE: "BONE_DATA", GROUP: "GROUP_VERTEX"}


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


class FOOTWORK_PT_character(Closed):
    bl_label = "Character"

    def draw_header_preset(self, context: Any) -> None:
        self.layout.prop(active_rig(context).footwork.style, "preset", text="")

    def fill(self, layout: Any, rig: Any, context: Any) -> None:
        row = layout.row(align=True)
        row.operator(
            "footwork.setup_character",
            text=f"Set Up {rig.name}",
            translate=False,
            icon="CHECKMARK" if rig.footwork.is_set_up else "VIEWZOOM",
        )
        row.menu("FOOTWORK_MT_presets", text="", icon="PRESET")
        row.operator_menu_enum("footwork.add_character", "kind", text="", icon="ADD")


class FOOTWORK_PT_style(Closed):
    bl_label = "Style"
    bl_parent_id = "FOOTWORK_PT_character"

    def fill(self, layout: Any, rig: Any, context: Any) -> None:
        column = layout.column(align=True)
        for field in fields(Style):
            column.prop(rig.footwork.style, field.name)
        row = layout.row(align=True)
        row.operator("footwork.take_style", text="From Pose")
        if rig.animation_data and rig.animation_data.action:
            row.operator("footwork.take_style", text="From Cycle").action = rig.animation_data.action.name
        paragraph(layout, context, "The style shapes generated steps. Clips keep their own, and edited prints stay.")


class FOOTWORK_PT_output(Closed):
    bl_label = "Keys and Layers"
    bl_parent_id = "FOOTWORK_PT_character"

    def fill(self, layout: Any, rig: Any, context: Any) -> None:
        column = layout.column()
        column.prop(rig.footwork.take, "frame_start", text="Take Starts")
        for name in ("travel", "output", "key_style", "key_tolerance", "on_twos"):
            column.prop(rig.footwork, name)
        layout.operator("footwork.add_layer", icon="NLA_PUSHDOWN")
        layout.operator("footwork.merge", icon="ACTION")


class FOOTWORK_PT_bones(Closed):
    bl_label = "Bones and Body"
    bl_parent_id = "FOOTWORK_PT_character"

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


class FOOTWORK_PT_attire(Closed):
    bl_label = "Hair, Clothes and Props"
    bl_parent_id = "FOOTWORK_PT_bones"

    def fill(self, layout: Any, rig: Any, context: Any) -> None:
        things = attire.shown(rig)
        if not things:
            paragraph(layout, context, "All of it counts as body." if rig.footwork.is_set_up else "Press Set Up.")
        corrected = attire.corrections(rig)
        column = layout.column(align=True)
        for thing, counts_as in things.items():
            row = column.row(align=True)
            row.label(text=thing.label, icon=_ICONS[thing.kind], translate=False)
            for use, _, _, icon, _ in USES:
                if use != AS_FOUND or thing in corrected:
                    button = row.operator("footwork.count_as", text="", icon=icon, depress=use == counts_as)
                    button.counts_as, button.kind, button.name, button.part = use, thing.kind, thing.name, thing.part
        for title, kind in (("Count the selection as", MESH), ("Count the active vertex group as", GROUP)):
            column = layout.column(align=True)
            column.label(text=title)
            row = column.row(align=True)
            for use, label, _, icon, _ in USES[1:]:
                button = row.operator("footwork.count_as", text=label, icon=icon)
                button.counts_as, button.kind = use, kind


class FOOTWORK_PT_body(Closed):
    bl_label = "Masses and Joint Limits"
    bl_parent_id = "FOOTWORK_PT_bones"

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
    FOOTWORK_PT_attire,
    FOOTWORK_PT_body,
    FOOTWORK_PT_style,
    FOOTWORK_PT_output,
)
