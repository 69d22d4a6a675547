"""Filling the clip library, and retargeting."""

from pathlib import Path
from typing import Any

import bpy
from bpy.props import BoolProperty, CollectionProperty, FloatProperty, IntProperty, StringProperty

from ..scene.jobs import Job
from ..scene.lookup import active_rig, chosen_beat
from ..solvers.errors import FootworkError
from .base import JobOperator, RigOperator, named_object

_CLIP_FILES = "*.bvh;*.fbx;*.glb;*.gltf"


class BrowsingOperator(JobOperator):
    """Blender calls `execute` when its file browser closes, so that is where a click's job begins."""

    bl_options = {"UNDO"}
    _has_browsed = False

    filter_glob: StringProperty(name="Filter", description="The files shown", default=_CLIP_FILES, options={"HIDDEN"})

    def browse(self, context: Any) -> set[Any]:
        self._has_browsed = True
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def execute(self, context: Any) -> set[Any]:
        if not self._has_browsed:
            return super().execute(context)
        group, name = self.bl_idname.split("_OT_")
        getattr(getattr(bpy.ops, group.lower()), name)("INVOKE_DEFAULT", True, **self.chosen())
        return {"CANCELLED"}  # the job has the undo step

    def chosen(self) -> dict[str, Any]:
        raise NotImplementedError


class AddingOperator(JobOperator):
    def finished(self, result: Any) -> str:
        self.warn([*result.mended, *result.notes])
        if result.notes:
            self.warn([f"Added {len(result.names)} clips, and left out {len(result.notes)}; click here to see why."])
        return "" if result.notes else f"Added {len(result.names)} clips"


class FOOTWORK_OT_add_clips(BrowsingOperator, AddingOperator):
    """Add the BVH, FBX and glTF files of a folder, or those that you select in it, to the character's library"""

    bl_idname = "footwork.add_clips"
    bl_label = "Add Files"

    directory: StringProperty(
        name="Folder", description="Where the clips are", subtype="DIR_PATH", options={"SKIP_SAVE"}
    )
    files: CollectionProperty(type=bpy.types.OperatorFileListElement, options={"HIDDEN", "SKIP_SAVE"})

    def invoke(self, context: Any, event: Any) -> set[Any]:
        return super().invoke(context, event) if self.directory or bpy.app.background else self.browse(context)

    def chosen(self) -> dict[str, Any]:
        return {"directory": self.directory, "files": [{"name": each.name} for each in self.files]}

    def job(self, api: Any, rig: Any, context: Any) -> Job:
        if not self.directory:
            raise FootworkError("No folder is given; choose the one that holds the clips.")
        return api.add_clips_job(rig, self.directory, [each.name for each in self.files if each.name])


class FOOTWORK_OT_add_actions(AddingOperator):
    """Add the actions of this file that move the character, or that move the Source if one is chosen"""

    bl_idname = "footwork.add_actions"
    bl_label = "Add Actions"
    bl_options = {"UNDO"}

    action: StringProperty(name="Action", description="The name of the only one to add", options={"SKIP_SAVE"})
    source: StringProperty(name="Source", description="The armature that they were made on", options={"SKIP_SAVE"})

    def job(self, api: Any, rig: Any, context: Any) -> Job:
        if self.action and self.action not in bpy.data.actions:
            raise FootworkError(f'The file has no action called "{self.action}"; check the name.')
        source = named_object(context, self.source) if self.source else rig.footwork.walk.source
        return api.add_actions_job(rig, [bpy.data.actions[self.action]] if self.action else None, source)


class ClipOperator(RigOperator):
    """Acts on the clip that is chosen in the list."""

    bl_options = {"UNDO"}

    @classmethod
    def obstacle(cls, context: Any) -> str:
        if reason := super().obstacle(context):
            return reason
        library = active_rig(context).footwork.library
        if library is None or not 0 <= library.footwork.active_clip < len(library.footwork.clips):
            return "No clip is chosen; add some, and choose one in the list."
        return ""

    @staticmethod
    def clip(rig: Any) -> Any:
        return rig.footwork.library.footwork.clips[rig.footwork.library.footwork.active_clip]


class FOOTWORK_OT_remove_clip(ClipOperator):
    """Take the chosen clip out of the library"""

    bl_idname = "footwork.remove_clip"
    bl_label = "Remove Clip"

    def act(self, api: Any, rig: Any, context: Any) -> None:
        api.remove_clip(rig, self.clip(rig).name)


def _without_clip_beat(context: Any) -> str:
    beat = chosen_beat(active_rig(context))
    is_free = beat and beat.kind == "CLIP" and not beat.is_locked
    return "" if is_free else "No Clip beat is chosen, or it is locked; add one, or unlock it."


class FOOTWORK_OT_mark_at_playhead(RigOperator):
    """Be on the mark at the moment of the clip that the current frame shows"""

    bl_idname = "footwork.mark_at_playhead"
    bl_label = "Mark at Playhead"
    bl_options = {"UNDO"}

    @classmethod
    def obstacle(cls, context: Any) -> str:
        return super().obstacle(context) or _without_clip_beat(context)

    def act(self, api: Any, rig: Any, context: Any) -> None:
        api.mark_at_playhead(chosen_beat(rig))


class FOOTWORK_OT_load_clip(BrowsingOperator):
    """Choose a BVH, FBX or glTF file for this beat to play. It is copied into the library"""

    bl_idname = "footwork.load_clip"
    bl_label = "Clip from File"

    filepath: StringProperty(name="File", description="The clip", subtype="FILE_PATH", options={"SKIP_SAVE"})

    @classmethod
    def obstacle(cls, context: Any) -> str:
        return super().obstacle(context) or _without_clip_beat(context)

    def invoke(self, context: Any, event: Any) -> set[Any]:
        return super().invoke(context, event) if self.filepath or bpy.app.background else self.browse(context)

    def chosen(self) -> dict[str, Any]:
        return {"filepath": self.filepath}

    def job(self, api: Any, rig: Any, context: Any) -> Job:
        if not Path(self.filepath).suffix:
            raise FootworkError("No file is chosen; choose a BVH, FBX or glTF file.")
        return api.load_clip_job(chosen_beat(rig), self.filepath)

    def finished(self, result: Any) -> str:
        self.warn(result)
        return ""


class FOOTWORK_OT_edit_stretches(ClipOperator):
    """Split the chosen stretch in two, or join it to the one before"""

    bl_idname = "footwork.edit_stretches"
    bl_label = "Split or Join"

    change: IntProperty(name="Change", description="1 splits, and -1 joins", default=1, min=-1, max=1)

    def act(self, api: Any, rig: Any, context: Any) -> None:
        clip = self.clip(rig)
        (api.split_stretch if self.change > 0 else api.remove_stretch)(rig, clip.name, clip.active_stretch)


class FOOTWORK_OT_retarget(JobOperator):
    """Put the animation of another armature, or of a file, on this one. This replaces the last retargeting"""

    bl_idname = "footwork.retarget"
    bl_label = "Retarget"
    bl_options = {"UNDO"}

    source: StringProperty(
        name="Source", description="The armature's name. Empty is the panel's", options={"SKIP_SAVE", "HIDDEN"}
    )
    filepath: StringProperty(
        name="File", description="A clip to use instead", subtype="FILE_PATH", options={"SKIP_SAVE"}
    )
    keep_timing: BoolProperty(name="Keep Timing", description="Keep the source's speed, whatever this body's size")
    at_source: BoolProperty(
        name="At Source", description="Play where the source does, not from where the character stands"
    )
    join: BoolProperty(name="Join", description="Go on from the motion on the current frame", options={"SKIP_SAVE"})
    source_rate: FloatProperty(
        name="Source Rate",
        description="The armature's frames per second. 0 is the scene's",
        min=0,
        max=1000,
        options={"HIDDEN"},
    )

    def job(self, api: Any, rig: Any, context: Any) -> Job:
        others = [obj for obj in context.selected_objects if obj.type == "ARMATURE" and obj != rig]
        source = (
            named_object(context, self.source) if self.source else rig.footwork.walk.source or next(iter(others), None)
        )
        if not self.filepath and source is None:
            raise FootworkError(f'"{rig.name}" has no source to copy; choose an animated armature as the Source.')
        return api.retarget_job(
            rig, self.filepath or source, self.keep_timing, self.at_source, self.source_rate, join=self.join
        )


class FOOTWORK_OT_retarget_all(BrowsingOperator):
    """Make a named action for each clip of a folder or of the files that you select in it. The take stays as it is"""

    bl_idname = "footwork.retarget_all"
    bl_label = "Retarget All"

    directory: StringProperty(
        name="Folder", description="Where the clips are", subtype="DIR_PATH", options={"SKIP_SAVE", "HIDDEN"}
    )
    files: CollectionProperty(type=bpy.types.OperatorFileListElement, options={"HIDDEN", "SKIP_SAVE"})
    source: StringProperty(
        name="Source", description="The armature whose actions to use instead", options={"SKIP_SAVE", "HIDDEN"}
    )
    action: StringProperty(name="Action", description="The name of the only action", options={"SKIP_SAVE", "HIDDEN"})
    keep_timing: BoolProperty(name="Keep Timing", description="Keep each clip's speed, whatever this body's size")
    source_rate: FloatProperty(
        name="Source Rate",
        description="The frames per second that the actions were keyed at. 0 is the scene's",
        min=0,
        max=1000,
        options={"SKIP_SAVE", "HIDDEN"},
    )

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        if properties.source:
            return "Make a named action for each action of the armature in Actions Of. The take stays as it is"
        return ""

    def invoke(self, context: Any, event: Any) -> set[Any]:
        is_chosen = self.directory or self.source or self.action
        return super().invoke(context, event) if is_chosen or bpy.app.background else self.browse(context)

    def chosen(self) -> dict[str, Any]:
        files = [{"name": each.name} for each in self.files]
        return {"directory": self.directory, "files": files, "keep_timing": self.keep_timing}

    def job(self, api: Any, rig: Any, context: Any) -> Job:
        armature = named_object(context, self.source) if self.source else None
        sources: list[Any] = []
        if self.directory:
            folder = Path(bpy.path.abspath(self.directory))
            sources += [folder / each.name for each in self.files if each.name] or [folder]
        if self.action and self.action not in bpy.data.actions:
            raise FootworkError(f'The file has no action called "{self.action}"; check the name.')
        if self.action or armature:
            sources.append(bpy.data.actions[self.action] if self.action else armature)
        return api.retarget_all_job(rig, sources, self.keep_timing, armature, self.source_rate)

    def finished(self, result: Any) -> str:
        self.warn(result.notes)
        made = f"Made {len(result.actions)} action" + "s" * (len(result.actions) != 1)
        if result.left_out:
            self.warn([f"{made}, and left out {result.left_out}; click here to see why."])
        return "" if result.notes else f"{made}, which the Action Editor lists"


CLASSES: tuple[type, ...] = (
    FOOTWORK_OT_add_clips,
    FOOTWORK_OT_add_actions,
    FOOTWORK_OT_remove_clip,
    FOOTWORK_OT_load_clip,
    FOOTWORK_OT_mark_at_playhead,
    FOOTWORK_OT_edit_stretches,
    FOOTWORK_OT_retarget,
    FOOTWORK_OT_retarget_all,
)
