"""Adding, setting up and saving characters."""

from typing import Any

import bpy
from bpy.props import BoolProperty, StringProperty
from bpy.types import Operator

from ..scene.lookup import active_rig
from ..scene.rig import presets
from ..solvers.errors import NotABipedError
from .base import RigOperator


class FOOTWORK_OT_add_character(Operator):
    """Add a skinned mannequin at the 3D cursor, ready to walk"""

    bl_idname = "footwork.add_character"
    bl_label = "Add Character"
    bl_options = {"REGISTER", "UNDO"}

    def execute(self, context: Any) -> set[Any]:
        from .. import api

        api.add_character()
        return {"FINISHED"}


class FOOTWORK_OT_setup_character(RigOperator):
    """Find the limbs, facing, soles, masses and joint limits of the selected armature"""

    bl_idname = "footwork.setup_character"
    bl_label = "Set Up Character"

    detect_again: BoolProperty(
        name="Detect Again", description="Discard your corrections to bones, masses and limits", options={"SKIP_SAVE"}
    )

    def act(self, api: Any, rig: Any, context: Any) -> str | None:
        try:
            api.setup_character(rig, self.detect_again)
        except NotABipedError as error:  # only footprints need two legs, so this is no failure
            self.report({"WARNING"}, str(error))
            return None
        return rig.footwork.summary.replace("\n", ". ") + "."


class FOOTWORK_OT_save_preset(RigOperator):
    """Save this character's bones, masses and limits, for other files and other copies of the rig"""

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
    FOOTWORK_OT_save_preset,
    FOOTWORK_OT_load_preset,
)
