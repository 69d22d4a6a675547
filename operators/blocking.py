"""The contacts and the steps of a Blocking beat."""

from typing import Any

from bpy.props import EnumProperty, IntProperty

from ..scene import clock
from ..scene.lookup import chosen_beat
from ..scene.settings.polish import CONTACT_STATES, LIMBS
from ..solvers.errors import FootworkError
from .base import RigOperator
from .takes import BeatOperator


class FOOTWORK_OT_mark_contact(BeatOperator):
    """Say that a foot or a hand is planted, or free, between the two poses round the current frame"""

    bl_idname = "footwork.mark_contact"
    bl_label = "Mark Contact"

    limb: EnumProperty(name="Limb", description="Which foot or hand", items=LIMBS)
    state: EnumProperty(name="Contact", description="What it does", items=CONTACT_STATES)

    def act(self, api: Any, rig: Any, context: Any) -> None:
        api.mark_contact(rig, self.chosen(rig), self.limb, self.state, clock.playhead(context.scene))


class FOOTWORK_OT_remove_contact(RigOperator):
    """Take this mark off the chosen beat"""

    bl_idname = "footwork.remove_contact"
    bl_label = "Remove Mark"
    bl_options = {"UNDO"}

    index: IntProperty(name="Index", description="Which mark, from 0", min=0)

    def act(self, api: Any, rig: Any, context: Any) -> None:
        beat = chosen_beat(rig)
        if beat is None or self.index >= len(beat.contacts):
            raise FootworkError(f"The chosen beat has no mark {self.index + 1}; choose a Blocking beat with marks.")
        beat.contacts.remove(self.index)


class FOOTWORK_OT_edit_steps(BeatOperator):
    """Lay the steps between the poses as footprints. Move or turn them, and Solve walks on those"""

    bl_idname = "footwork.edit_steps"
    bl_label = "Edit Steps"

    def act(self, api: Any, rig: Any, context: Any) -> str:
        return f"Laid {len(api.edit_steps(rig, self.chosen(rig)))} footprints"


class FOOTWORK_OT_plan_steps(BeatOperator):
    """Remove this beat's footprints, so that it plans its own steps again"""

    bl_idname = "footwork.plan_steps"
    bl_label = "Plan Steps Again"

    def act(self, api: Any, rig: Any, context: Any) -> None:
        api.plan_steps(rig, self.chosen(rig))


CLASSES: tuple[type, ...] = (
    FOOTWORK_OT_mark_contact,
    FOOTWORK_OT_remove_contact,
    FOOTWORK_OT_edit_steps,
    FOOTWORK_OT_plan_steps,
)
