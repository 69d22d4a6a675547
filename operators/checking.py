"""Check Motion."""

from typing import Any

import bpy
from bpy.props import BoolProperty

from ..scene.jobs import Job
from ..scene.lookup import active_rig, find_again
from .base import RigOperator
from .overlays import RangeOperator


class FOOTWORK_OT_check_motion(RangeOperator):
    """List where the character slides, sinks, pops, spins, tears, or hits something or itself. No key is changed"""

    bl_idname = "footwork.check_motion"
    bl_label = "Check Motion"

    def job(self, api: Any, rig: Any, context: Any) -> Job:
        self._rig_id = rig.session_uid
        return api.check_motion_job(rig, *self.frames(context))

    def finished(self, result: Any) -> str:
        return find_again(bpy.data.objects, self._rig_id).footwork.check.summary


class FOOTWORK_OT_next_fault(RigOperator):
    """Go to the frame of the next fault that Check Motion has found"""

    bl_idname = "footwork.next_fault"
    bl_label = "Next Fault"
    bl_options: set[Any] = set()

    backward: BoolProperty(name="Backward", description="Go to the one before", options={"SKIP_SAVE"})

    @classmethod
    def obstacle(cls, context: Any) -> str:
        if (reason := super().obstacle(context)) or active_rig(context).footwork.check.findings:
            return reason
        return f'No fault of "{active_rig(context).name}" is listed; press Check Motion to look for some.'

    def act(self, api: Any, rig: Any, context: Any) -> None:
        check = rig.footwork.check
        wanted = max(check.active_finding, 0) - 1 if self.backward else check.active_finding + 1
        check.active_finding = wanted % len(check.findings)


CLASSES: tuple[type, ...] = (FOOTWORK_OT_check_motion, FOOTWORK_OT_next_fault)
