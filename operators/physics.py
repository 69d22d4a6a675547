"""Make Physical."""

from typing import Any

from bpy.props import IntProperty

from ..scene.jobs import Job
from ..scene.lookup import active_rig
from ..scene.settings.physics import frame_range
from .base import JobOperator
from .chosen import ChosenOperator
from .overlays import RangeOperator


class SimulatingOperator(RangeOperator):
    mode = "FOLLOW"

    seed: IntProperty(
        name="Seed",
        description="Another number gives another take. If not given, the panel's",
        min=0,
        options={"SKIP_SAVE"},
    )

    def whole_range(self, context: Any) -> tuple[int, int]:
        return frame_range(active_rig(context), context.scene)

    def job(self, api: Any, rig: Any, context: Any) -> Job:
        seed = self.seed if self.properties.is_property_set("seed") else None
        return api.simulate_job(rig, *self.frames(context), seed, self.mode)


class FOOTWORK_OT_simulate(SimulatingOperator):
    """Do the range's animation again with a simulated body. This replaces its last result there"""

    bl_idname = "footwork.simulate"
    bl_label = "Make Physical"


class FOOTWORK_OT_idle(SimulatingOperator):
    """Fill the range with a simulated body that fidgets from each key pose to the next"""

    bl_idname = "footwork.idle"
    bl_label = "Make Idle"
    mode = "IDLE"


class FOOTWORK_OT_bridge(SimulatingOperator):
    """Simulate a way from the motion on the range's first frame to that on its last, whatever is keyed between"""

    bl_idname = "footwork.bridge"
    bl_label = "Make Bridge"
    mode = "BRIDGE"


class FOOTWORK_OT_replay_physics(JobOperator):
    """Key the last simulation again from its saved controls, with the present Blend, Join and Move What Follows"""

    bl_idname = "footwork.replay_physics"
    bl_label = "Replay"
    bl_options = {"UNDO"}

    @classmethod
    def obstacle(cls, context: Any) -> str:
        if (reason := super().obstacle(context)) or active_rig(context).footwork.physics.outcome:
            return reason
        return f'"{active_rig(context).name}" has no saved controls; add a Physics pass and press Solve.'

    def job(self, api: Any, rig: Any, context: Any) -> Job:
        return api.replay_physics_job(rig)


class FOOTWORK_OT_keep_what_worked(JobOperator):
    """Key only the frames before the failure, and ease back into the original there"""

    bl_idname = "footwork.keep_what_worked"
    bl_label = "Use the Part That Worked"
    bl_options = {"UNDO"}

    def job(self, api: Any, rig: Any, context: Any) -> Job:
        return api.replay_physics_job(rig, what_worked=True)


class FOOTWORK_OT_add_push(ChosenOperator):
    """Shove the character on the current frame. Turn the arrow to aim it, and move it to choose the part"""

    bl_idname = "footwork.add_push"
    bl_label = "Add Push"

    def act(self, api: Any, rig: Any, context: Any) -> None:
        api.add_push(rig)


class FOOTWORK_OT_push_beat(ChosenOperator):
    """Give this Fall an arrow at the chest. Turn the arrow to aim it, and move it to choose the part"""

    bl_idname = "footwork.push_beat"
    bl_label = "Add Push"

    index: IntProperty(
        name="Index", description="Which beat, from 0. -1 is the chosen one", default=-1, min=-1, options={"SKIP_SAVE"}
    )

    def act(self, api: Any, rig: Any, context: Any) -> None:
        api.push_beat(rig, rig.footwork.active_beat if self.index < 0 else self.index)


class FOOTWORK_OT_remove_push(ChosenOperator):
    """Remove this push and its arrow"""

    bl_idname = "footwork.remove_push"
    bl_label = "Remove Push"
    bl_options = {"UNDO"}

    index: IntProperty(name="Index", description="Which push, from 0")

    def act(self, api: Any, rig: Any, context: Any) -> None:
        api.remove_push(rig, self.index)


CLASSES: tuple[type, ...] = (
    FOOTWORK_OT_simulate,
    FOOTWORK_OT_idle,
    FOOTWORK_OT_bridge,
    FOOTWORK_OT_replay_physics,
    FOOTWORK_OT_keep_what_worked,
    FOOTWORK_OT_add_push,
    FOOTWORK_OT_push_beat,
    FOOTWORK_OT_remove_push,
)
