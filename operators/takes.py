"""Editing and solving the take. Objects, actions and clips are given by name."""

from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, IntProperty, StringProperty

from ..scene.jobs import Job
from ..scene.lookup import active_rig, chosen_beat, chosen_pass
from ..scene.settings.beats import BEATS, OFFERED, PASSES, FootworkBeat, items_of
from ..scene.settings.copying import restore
from ..solvers.errors import FootworkError
from .base import JobOperator, RigOperator, named_object
from .overlays import selected_bones

_STORED = ("waypoints", "footprints", "clip", "armature")  # `source` stands for the last two
_BEAT_SETTINGS = tuple(dict.fromkeys(name for kind in BEATS.values() for name in kind.settings if name not in _STORED))


def _argument(name: str) -> Any:
    """An operator's property for a setting of a beat. A pointer becomes a name."""
    declared = next(each.__annotations__[name] for each in FootworkBeat.__mro__ if name in each.__annotations__)
    own = {key: value for key, value in declared.keywords.items() if key not in ("update", "override", "get", "set")}
    if "type" in own:
        return StringProperty(name=own["name"], description=own["description"], options={"SKIP_SAVE", "HIDDEN"})
    return declared.function(**own | {"options": {"SKIP_SAVE", "HIDDEN"}})


def _named_action(name: str) -> Any:
    if name not in bpy.data.actions:
        raise FootworkError(f'The file has no action called "{name}"; check the name.')
    return bpy.data.actions[name]


def _index(description: str) -> Any:
    return IntProperty(name="Index", description=description, default=-1, min=-1, options={"SKIP_SAVE", "HIDDEN"})


class _BeatArguments:
    __annotations__ = {name: _argument(name) for name in (*_BEAT_SETTINGS, "frame_start")}


class FOOTWORK_OT_add_beat(_BeatArguments, RigOperator):
    """Add a beat to the character's take. It is keyed when you press Solve"""

    bl_idname = "footwork.add_beat"
    bl_label = "Add Beat"
    bl_options = {"UNDO"}

    kind: EnumProperty(name="Kind", description="What the character does", items=items_of(OFFERED))
    index: _index("Where in the take it goes, from 0. -1 is last")
    source: StringProperty(
        name="Source",
        description="What a clip plays: a clip of the library, an armature, an action, or the path of a file",
        options={"SKIP_SAVE", "HIDDEN"},
    )

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        return BEATS[properties.kind].description if properties.is_property_set("kind") else ""

    def act(self, api: Any, rig: Any, context: Any) -> None:
        given = [name for name in (*_BeatArguments.__annotations__, "source") if self.properties.is_property_set(name)]
        settings = {name: self._value(name, rig, context) for name in given}
        api.add_beat(rig, self.kind, None if self.index < 0 else self.index, **settings)

    def _value(self, name: str, rig: Any, context: Any) -> Any:
        value = getattr(self, name)
        if name in ("target", "item", "curve", "face_object", "companion"):
            return named_object(context, value) if value else None
        if name == "action":
            return _named_action(value) if value else None
        library = rig.footwork.library
        if name == "source" and not (library and value in library.footwork.clips):
            return context.scene.objects.get(value) or bpy.data.actions.get(value) or value
        return value


class BeatOperator(RigOperator):
    bl_options = {"UNDO"}

    index: _index("Which beat, from 0. -1 is the one that is chosen in the list")

    @classmethod
    def obstacle(cls, context: Any) -> str:
        if (reason := super().obstacle(context)) or active_rig(context).footwork.beats:
            return reason
        return f'"{active_rig(context).name}" has no beats; add one.'

    def chosen(self, rig: Any) -> int:
        return rig.footwork.active_beat if self.index < 0 else self.index


class FOOTWORK_OT_remove_beat(BeatOperator):
    """Take this beat and its keys out of the take. Keys that you have edited are kept as an action"""

    bl_idname = "footwork.remove_beat"
    bl_label = "Remove Beat"

    def act(self, api: Any, rig: Any, context: Any) -> None:
        self.warn(api.remove_beat(rig, self.chosen(rig)))
        if beat := chosen_beat(rig):
            api.choose_row(beat)


class FOOTWORK_OT_move_beat(BeatOperator):
    """Play this beat earlier or later in the take"""

    bl_idname = "footwork.move_beat"
    bl_label = "Move Beat"

    to: IntProperty(name="To", description="Its new place, from 0", min=0, options={"SKIP_SAVE", "HIDDEN"})

    def act(self, api: Any, rig: Any, context: Any) -> None:
        api.move_beat(rig, self.chosen(rig), self.to)


class FOOTWORK_OT_lift_edits(BeatOperator):
    """Turn your edits to this beat's keys into a layer that moves with it, and unlock it"""

    bl_idname = "footwork.lift_edits"
    bl_label = "Lift Edits"

    def act(self, api: Any, rig: Any, context: Any) -> None:
        self.warn(api.lift_edits(rig, self.chosen(rig)))


class FOOTWORK_OT_edit_poses(BeatOperator):
    """Make this beat's action the active one, to change its keys. Solve takes it off again"""

    bl_idname = "footwork.edit_poses"
    bl_label = "Edit Poses"

    def act(self, api: Any, rig: Any, context: Any) -> str:
        return f'Your keys now go in "{api.edit_poses(rig, self.chosen(rig)).name}"'


class FOOTWORK_OT_add_pass(RigOperator):
    """Add a pass, which changes the motion of the whole take or of some frames. It is keyed when you press Solve"""

    bl_idname = "footwork.add_pass"
    bl_label = "Add Pass"
    bl_options = {"UNDO"}

    kind: EnumProperty(name="Kind", description="How it changes the motion", items=items_of(PASSES))
    target: StringProperty(name="Target", description="What a Look follows, by name", options={"SKIP_SAVE", "HIDDEN"})
    frame_start: IntProperty(name="Start", description="Its first frame. Unset, the take's", options={"SKIP_SAVE"})
    frame_end: IntProperty(name="End", description="Its last frame. Unset, the take's", options={"SKIP_SAVE"})

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        return PASSES[properties.kind].description if properties.is_property_set("kind") else ""

    def act(self, api: Any, rig: Any, context: Any) -> None:
        given = (name for name in ("frame_start", "frame_end") if self.properties.is_property_set(name))
        settings = {name: getattr(self, name) for name in given}
        settings |= {"target": named_object(context, self.target)} if self.target else {}
        api.add_pass(rig, self.kind, **settings)


class FOOTWORK_OT_remove_pass(RigOperator):
    """Take this pass and its keys off, and get back the motion under it"""

    bl_idname = "footwork.remove_pass"
    bl_label = "Remove Pass"
    bl_options = {"UNDO"}

    index: _index("Which pass, from 0. -1 is the one that is chosen in the list")

    def act(self, api: Any, rig: Any, context: Any) -> None:
        self.warn(api.remove_pass(rig, rig.footwork.active_pass if self.index < 0 else self.index))
        if row := chosen_pass(rig):
            api.choose_row(row)


class PassOperator(RigOperator):
    bl_options = {"UNDO"}

    @classmethod
    def obstacle(cls, context: Any) -> str:
        if (reason := super().obstacle(context)) or chosen_pass(active_rig(context)):
            return reason
        return f'"{active_rig(context).name}" has no pass; add one.'


class FOOTWORK_OT_cover_beat(PassOperator):
    """Give this pass the frames of the chosen beat. It then moves with that beat"""

    bl_idname = "footwork.cover_beat"
    bl_label = "Chosen Beat"

    def act(self, api: Any, rig: Any, context: Any) -> None:
        beat = chosen_beat(rig)
        if beat is None or beat.frame_end <= beat.frame_start:
            raise FootworkError(f'In "{rig.name}", no solved beat is chosen; choose one, and press Solve.')
        api.cover_beat(chosen_pass(rig), beat)


class FOOTWORK_OT_choose_bones(PassOperator):
    """Have this pass move the bones that are selected in Pose Mode"""

    bl_idname = "footwork.choose_bones"
    bl_label = "Selected Bones"

    upper_body: BoolProperty(
        name="Upper Body", description="Take the spine, the head and the arms", options={"SKIP_SAVE"}
    )

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        return "Have this pass move the spine, the head and the arms" * properties.upper_body

    def act(self, api: Any, rig: Any, context: Any) -> None:
        names = [] if self.upper_body else selected_bones(rig)
        if not (names or self.upper_body):
            raise FootworkError(f'In "{rig.name}", no bone is selected; in Pose Mode, select those that should trail.')
        restore(chosen_pass(rig), {"bones": [{"name": name} for name in names]})


class SolvingOperator(JobOperator):
    bl_options = {"UNDO"}
    cancelled = "Stopped. The beats before this one are solved, and the rest are stale.", {"FINISHED"}

    @classmethod
    def obstacle(cls, context: Any) -> str:
        if reason := super().obstacle(context):
            return reason
        rig = active_rig(context)
        has_take = rig.footwork.beats or rig.footwork.passes or rig.footwork.format_version == 1
        return "" if has_take else f'"{rig.name}" has nothing to solve; add a beat first.'


class FOOTWORK_OT_solve_take(SolvingOperator):
    """Key the beats and passes that are stale, and all that follows from them"""

    bl_idname = "footwork.solve_take"
    bl_label = "Solve"

    everyone: BoolProperty(
        name="Everyone", description="Solve every character of the scene, not only the selected", options={"SKIP_SAVE"}
    )

    def job(self, api: Any, rig: Any, context: Any) -> Job:
        objects = context.scene.objects if self.everyone else context.selected_objects
        return api.solve_take_job([rig, *(obj for obj in objects if obj.type == "ARMATURE" and not obj.library)])


class FOOTWORK_OT_solve_again(SolvingOperator):
    """Key all that is stale in this character's take"""

    bl_idname = "footwork.solve_again"
    bl_label = "Solve All Again"

    def job(self, api: Any, rig: Any, context: Any) -> Job:
        return api.solve_again_job([rig])


CLASSES: tuple[type, ...] = (
    FOOTWORK_OT_add_beat,
    FOOTWORK_OT_remove_beat,
    FOOTWORK_OT_move_beat,
    FOOTWORK_OT_lift_edits,
    FOOTWORK_OT_edit_poses,
    FOOTWORK_OT_add_pass,
    FOOTWORK_OT_remove_pass,
    FOOTWORK_OT_cover_beat,
    FOOTWORK_OT_choose_bones,
    FOOTWORK_OT_solve_take,
    FOOTWORK_OT_solve_again,
)
