"""Fixing a pose, marking feet, mending a fault, merging, and taking a style."""

from typing import Any

import bpy
from bpy.props import EnumProperty, IntProperty, StringProperty

from ..scene import clock
from ..scene.jobs import Job
from ..scene.lookup import chosen_pass
from ..scene.settings.polish import SIDES
from ..solvers.errors import FootworkError
from .base import RigOperator
from .takes import SolvingOperator

_MARKED = 0.15  # seconds on each side of the playhead


class FOOTWORK_OT_fix_pose(RigOperator):
    """Keep what you have changed on this frame. It eases in and out over planted feet, and moves with its beat"""

    bl_idname = "footwork.fix_pose"
    bl_label = "Fix Pose"
    bl_options = {"UNDO"}

    falloff: IntProperty(name="Falloff", description="Frames in which it eases in and out. 0 is 0.4 s", min=0, max=250)

    def act(self, api: Any, rig: Any, context: Any) -> None:
        self.warn(api.fix_pose(rig, self.falloff))


class FOOTWORK_OT_mark_foot(RigOperator):
    """Say that this foot is down around the current frame. Solve brings the body to the floor there"""

    bl_idname = "footwork.mark_foot"
    bl_label = "Foot Down"
    bl_options = {"UNDO"}

    side: EnumProperty(name="Foot", description="Which foot is down", items=SIDES)

    def act(self, api: Any, rig: Any, context: Any) -> None:
        frame, more = clock.playhead(context.scene), round(_MARKED * clock.frame_rate(context.scene))
        api.mark_foot(rig, self.side, frame - more, frame + more)


class FOOTWORK_OT_remove_mark(RigOperator):
    """Take this mark off the chosen pass"""

    bl_idname = "footwork.remove_mark"
    bl_label = "Remove Mark"
    bl_options = {"UNDO"}

    index: IntProperty(name="Index", description="Which mark, from 0", min=0)

    def act(self, api: Any, rig: Any, context: Any) -> None:
        row = chosen_pass(rig)
        if row is None or self.index >= len(row.planting.marks):
            raise FootworkError(f"The chosen pass has no mark {self.index + 1}; choose a Planted Feet pass with marks.")
        row.planting.marks.remove(self.index)


class FOOTWORK_OT_mend(SolvingOperator):
    """Add the pass that mends this fault, and solve it"""

    bl_idname = "footwork.mend"
    bl_label = "Mend"

    index: IntProperty(name="Index", description="Which fault of the list, from 0", min=0)

    @classmethod
    def obstacle(cls, context: Any) -> str:
        return RigOperator.obstacle(context)

    def job(self, api: Any, rig: Any, context: Any) -> Job:
        return api.mend_job(rig, self.index)


class FOOTWORK_OT_merge(RigOperator):
    """Key all that the character plays into one action, and play that. Its beats, passes and strips are kept, muted"""

    bl_idname = "footwork.merge"
    bl_label = "Merge to One Action"

    name: StringProperty(name="Name", description="Of the action. Empty, it is named after the character")

    def act(self, api: Any, rig: Any, context: Any) -> str:
        merged = api.merge(rig, self.name)
        self.warn(merged.notes)
        return f'Merged into "{merged.action.name}"'


class FOOTWORK_OT_take_style(RigOperator):
    """Set the style's sliders from the pose on this frame, or from the active walk cycle"""

    bl_idname = "footwork.take_style"
    bl_label = "Take Style"
    bl_options = {"UNDO"}

    action: StringProperty(name="Action", description="The cycle, by name. Empty, the pose", options={"SKIP_SAVE"})

    def act(self, api: Any, rig: Any, context: Any) -> None:
        if self.action and self.action not in bpy.data.actions:
            raise FootworkError(f'The file has no action called "{self.action}"; check the name.')
        api.take_style(rig, bpy.data.actions.get(self.action))


CLASSES: tuple[type, ...] = (
    FOOTWORK_OT_take_style,
    FOOTWORK_OT_fix_pose,
    FOOTWORK_OT_mark_foot,
    FOOTWORK_OT_remove_mark,
    FOOTWORK_OT_mend,
    FOOTWORK_OT_merge,
)
