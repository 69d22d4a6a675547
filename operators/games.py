"""Making loops for a game, and exporting."""

from pathlib import Path
from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, StringProperty

from ..scene.jobs import Job
from ..scene.lookup import active_rig
from ..scene.settings.games import CLIPS, CYCLE_GAITS, DIRECTION, IN_PLACE
from ..solvers.errors import FootworkError
from .base import JobOperator
from .clips import BrowsingOperator


class FOOTWORK_OT_make_cycle(JobOperator):
    """Make a seamless loop in the character's style, as an action of its own"""

    bl_idname = "footwork.make_cycle"
    bl_label = "Make Cycle"
    bl_options = {"UNDO"}

    gait: EnumProperty(name="Gait", description="How it gets along", items=CYCLE_GAITS, default="WALK")
    speed: FloatProperty(name="Speed", description="Metres per second. 0 is natural", min=0)
    direction: FloatProperty(name="Direction", description=DIRECTION, subtype="ANGLE")
    in_place: BoolProperty(name="In Place", description=IN_PLACE, default=True)

    def job(self, api: Any, rig: Any, context: Any) -> Job:
        return api.make_cycle_job(rig, self.gait, self.speed, self.direction, self.in_place)


class FOOTWORK_OT_make_locomotion_set(JobOperator):
    """Make an idle, loops in eight directions at a walk and a run, starts, stops and turns, each as an action"""

    bl_idname = "footwork.make_locomotion_set"
    bl_label = "Make Locomotion Set"
    bl_options = {"UNDO"}

    in_place: BoolProperty(name="In Place", description=IN_PLACE, default=True)

    def job(self, api: Any, rig: Any, context: Any) -> Job:
        return api.make_locomotion_set_job(rig, self.in_place)


class FOOTWORK_OT_export(BrowsingOperator):
    """Write the skin, the deforming bones under one root, and named clips to a file for a game engine"""

    bl_idname = "footwork.export"
    bl_label = "Export"
    bl_options = set()

    filepath: StringProperty(
        name="File", description="A .glb, .gltf or .fbx", subtype="FILE_PATH", options={"SKIP_SAVE"}
    )
    clips: EnumProperty(name="Clips", description="What to export", items=CLIPS, default="TAKE")
    check_existing: BoolProperty(
        name="Check Existing", description="Warn before overwriting", default=True, options={"HIDDEN"}
    )
    filter_glob: StringProperty(
        name="Filter", description="The files shown", default="*.glb;*.gltf;*.fbx", options={"HIDDEN"}
    )

    def invoke(self, context: Any, event: Any) -> set[Any]:
        if self.filepath or bpy.app.background:
            return super().invoke(context, event)
        rig = active_rig(context)
        name = bpy.path.clean_name(rig.name) + rig.footwork.games.file_format
        self.filepath = str(Path(bpy.data.filepath).parent / name)
        return self.browse(context)

    def check(self, context: Any) -> bool:
        """The browser calls it as the name is typed, so that its warning of an overwrite is about the right file."""
        is_bare = bool(Path(self.filepath).name) and not self.filepath.lower().endswith((".glb", ".gltf", ".fbx", "/"))
        if is_bare and (rig := active_rig(context)):
            self.filepath += rig.footwork.games.file_format
        return is_bare

    def chosen(self) -> dict[str, Any]:
        return {"filepath": self.filepath, "clips": self.clips}

    def job(self, api: Any, rig: Any, context: Any) -> Job:
        if not self.filepath:
            raise FootworkError("No file is chosen; name a .glb, .gltf or .fbx to write.")
        return api.export_job(rig, self.filepath, self.clips)


CLASSES: tuple[type, ...] = (FOOTWORK_OT_make_cycle, FOOTWORK_OT_make_locomotion_set, FOOTWORK_OT_export)
