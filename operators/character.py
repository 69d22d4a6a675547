"""Adding, setting up and saving characters."""

from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, StringProperty
from bpy.types import Operator

from ..scene.lookup import active_rig
from ..scene.rig import attire, presets
from ..solvers.character.attire import BODY, BONE, GROUP, KINDS, LOOSE, MESH, SOLID, Thing
from ..solvers.errors import FootworkError, NotABipedError
from .base import RigOperator
from .overlays import selected_bones


class FOOTWORK_OT_add_character(Operator):
    """Add a skinned mannequin at the 3D cursor, ready to walk"""

    bl_idname = "footwork.add_character"
    bl_label = "Add Character"
    bl_options = {"REGISTER", "UNDO"}

    kind: EnumProperty(
        name="Kind",
        description="Which mannequin",
        items=[("BIPED", "Two Legs", "A person"), ("QUADRUPED", "Four Legs", "A hound")],
        options={"SKIP_SAVE"},
    )

    def execute(self, context: Any) -> set[Any]:
        from .. import api

        api.add_character(self.kind)
        return {"FINISHED"}


class FOOTWORK_OT_setup_character(RigOperator):
    """Find the limbs, facing, soles, masses and joint limits of the selected armature"""

    bl_idname = "footwork.setup_character"
    bl_label = "Set Up Character"

    detect_again: BoolProperty(
        name="Detect Again",
        description="Discard your corrections to bones, attire, masses and limits",
        options={"SKIP_SAVE"},
    )

    def act(self, api: Any, rig: Any, context: Any) -> str | None:
        try:
            api.setup_character(rig, self.detect_again)
        except NotABipedError as error:  # only footprints need two legs, so this is no failure
            self.report({"WARNING"}, str(error))
            return None
        return rig.footwork.summary.replace("\n", ". ") + "."


AS_FOUND = "FOUND"
USES = [
    (AS_FOUND, "As Found", "Drop your correction", "LOOP_BACK", 3),
    (BODY, "Body", "Flesh, which is weighed and measured", "USER", 0),
    (SOLID, "Solid", "No flesh, but it is kept clear of obstacles, as a pack or a helmet is", "MESH_CUBE", 2),
    (LOOSE, "Loose", "Hair, cloth or a weapon, which changes no motion", "MOD_CLOTH", 1),
]


def _selected_things(rig: Any, context: Any, as_group: bool) -> list[Thing]:
    meshes = attire.meshes_of(rig)
    if as_group:
        obj = context.active_object
        group = obj.vertex_groups.active if obj in meshes else None
        return [Thing(GROUP, obj.name, group.name)] if group else []
    if rig.mode == "POSE":
        names = selected_bones(rig)
        tops = (name for name in names if not any(up.name in names for up in rig.data.bones[name].parent_recursive))
        return [Thing(BONE, name) for name in tops]
    return [Thing(MESH, obj.name) for obj in meshes if obj in context.selected_objects]


class FOOTWORK_OT_count_as(RigOperator):
    """Choose whether this is part of the body, or something that the character wears or holds"""

    bl_idname = "footwork.count_as"
    bl_label = "Count As"
    bl_options = {"UNDO"}

    counts_as: EnumProperty(name="Count As", description="What it is to the body", items=USES, default=LOOSE)
    kind: EnumProperty(
        name="Kind",
        description="What sort of thing it is",
        items=[(kind, kind.title(), f"A {kind.lower()} of the character") for kind in KINDS],
        options={"HIDDEN", "SKIP_SAVE"},
    )
    name: StringProperty(
        name="Name", description="The mesh or the bone. Empty means the selection", options={"HIDDEN", "SKIP_SAVE"}
    )
    part: StringProperty(
        name="Part", description="The vertex group, or the part of the body", options={"HIDDEN", "SKIP_SAVE"}
    )

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        return next(f"{label}. {text}" for use, label, text, *_ in USES if use == properties.counts_as)

    def act(self, api: Any, rig: Any, context: Any) -> str:
        things = [Thing(self.kind, self.name, self.part)]
        if not self.name:
            things = _selected_things(rig, context, as_group=self.kind == GROUP)
        if not things:
            raise FootworkError(
                f'Nothing of "{rig.name}" is chosen; select bones in Pose Mode, or its meshes, '
                "or a mesh with the vertex group active."
            )
        api.count_as(rig, things, None if self.counts_as == AS_FOUND else self.counts_as)
        return rig.footwork.summary.replace("\n", ". ") + "."


class FOOTWORK_OT_save_preset(RigOperator):
    """Save this character's bones, attire, masses and limits, for other files and other copies of the rig"""

    bl_idname = "footwork.save_preset"
    bl_label = "Save Preset"

    name: StringProperty(name="Name", description="Its name in the list of presets")
    filepath: StringProperty(
        name="File", description="Write this file instead of adding to the list", options={"HIDDEN", "SKIP_SAVE"}
    )

    def invoke(self, context: Any, event: Any) -> set[Any]:
        self.name = active_rig(context).name
        return context.window_manager.invoke_props_dialog(self)

    def act(self, api: Any, rig: Any, context: Any) -> str:
        path = bpy.path.abspath(self.filepath) or presets.path_for(self.name or rig.name)
        api.save_preset(rig, path)
        return f"Saved {path}"


class FOOTWORK_OT_load_preset(RigOperator):
    """Set this character up from a saved preset"""

    bl_idname = "footwork.load_preset"
    bl_label = "Load Preset"
    bl_options = {"UNDO"}

    filepath: StringProperty(name="File", description="The preset to load", subtype="FILE_PATH", options={"SKIP_SAVE"})

    def invoke(self, context: Any, event: Any) -> set[Any]:
        if self.filepath:
            return self.execute(context)
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def act(self, api: Any, rig: Any, context: Any) -> None:
        api.load_preset(rig, bpy.path.abspath(self.filepath))


CLASSES: tuple[type, ...] = (
    FOOTWORK_OT_add_character,
    FOOTWORK_OT_setup_character,
    FOOTWORK_OT_count_as,
    FOOTWORK_OT_save_preset,
    FOOTWORK_OT_load_preset,
)
