"""Placing footprints one by one."""

from typing import Any

from bpy.props import BoolProperty, EnumProperty, FloatVectorProperty, StringProperty

from ..scene.lookup import active_rig, chosen_beat, find_again
from ..scene.settings.walks import CREATURE_GAITS, GAITS
from ..solvers.errors import FootworkError
from .base import RigOperator, named_object, redraw, select
from .viewport import end_prompt, is_navigation, mouse_ray

_GAIT_KEYS = {"W": "WALK", "R": "RUN", "J": "JUMP"}
_FOUR_LEGGED_KEYS = {"W": "WALK", "T": "TROT", "P": "PACE", "C": "CANTER", "G": "GALLOP", **_GAIT_KEYS}


class FOOTWORK_OT_add_footprint(RigOperator):
    """Step the next foot to a point, or both feet for a jump"""

    bl_idname = "footwork.add_footprint"
    bl_label = "Add Footprint"

    location: FloatVectorProperty(name="Location", description="Where the foot lands", subtype="TRANSLATION")
    gait: EnumProperty(
        name="Gait", description="How the foot gets there", items=GAITS + CREATURE_GAITS, options={"SKIP_SAVE"}
    )
    keep_heading: BoolProperty(
        name="Keep Heading", description="Step sideways or backward instead of turning", options={"SKIP_SAVE"}
    )

    def act(self, api: Any, rig: Any, context: Any) -> None:
        api.add_footprint(rig, self.location, self.gait, self.keep_heading)


class FOOTWORK_OT_place_footprints(RigOperator):
    """Click on the ground for each step. They begin where the chosen beat ends"""

    bl_idname = "footwork.place_footprints"
    bl_label = "Click Footprints"
    bl_options = {"UNDO"}

    extend: BoolProperty(
        name="Extend", description="Add to the chosen beat's footprints, and add no beat", options={"SKIP_SAVE"}
    )

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        return "Click on the ground to add footprints after this beat's last" * properties.extend

    def execute(self, context: Any) -> set[Any]:
        self.report({"ERROR"}, "Click Footprints needs a 3D viewport; in a script, use footwork.add_footprint.")
        return {"CANCELLED"}

    def invoke(self, context: Any, event: Any) -> set[Any]:
        from .. import api

        if context.area is None or context.area.type != "VIEW_3D":
            return self.execute(context)
        rig = active_rig(context)
        if "CANCELLED" in self.reporting(lambda: self._begin(api, rig)):
            return {"CANCELLED"}
        context.window.cursor_modal_set("CROSSHAIR")
        context.window_manager.modal_handler_add(self)
        self._prompt(context)
        return {"RUNNING_MODAL"}

    def _begin(self, api: Any, rig: Any) -> None:
        self._placer = api.Placer(rig)
        self._rig_id = rig.session_uid
        self._was_chosen = rig.footwork.active_beat
        known = {beat.uid for beat in rig.footwork.beats}
        beat = api.beat_to_fill(rig, "FOOTPRINTS", reuses=self.extend)
        self._added = beat.uid if beat.uid not in known else ""
        self._gait = beat.gait
        self._keys = _FOUR_LEGGED_KEYS if self._placer.legs == 4 else _GAIT_KEYS

    def _end(self, rig: Any, context: Any) -> None:
        """A beat that was added for the clicks goes again if there were none."""
        from .. import api

        api.share_settings(rig)
        if (beat := chosen_beat(rig)) and beat.uid == self._added and not beat.footprints:
            api.remove_beat(rig, rig.footwork.active_beat)
            rig.footwork.active_beat = self._was_chosen
        self.cancel(context)

    def _prompt(self, context: Any) -> None:
        keys = ", ".join(f"{key} {gait.lower()}" for key, gait in self._keys.items())
        context.area.header_text_set(
            f"{self._gait.title()}: click the ground  |  {keys}  |  Shift keeps the heading  |  "
            "Backspace takes one back  |  Enter or right-click ends, Esc discards"
        )
        redraw(context)

    def modal(self, context: Any, event: Any) -> set[Any]:
        rig = find_again(context.scene.objects, self._rig_id)
        if rig is None or context.area is None:
            self.cancel(context)
            return {"CANCELLED"}
        if is_navigation(event):
            return {"PASS_THROUGH"}
        if event.value != "PRESS":
            return {"RUNNING_MODAL"}
        ray = mouse_ray(context, event)
        if event.type == "ESC":
            while self._placer.take_back(rig):
                pass
            self._end(rig, context)
            return {"CANCELLED"}
        if event.type in ("RET", "NUMPAD_ENTER", "SPACE", "RIGHTMOUSE") or (event.type == "LEFTMOUSE" and ray is None):
            self.reporting(lambda: self._placer.finish(rig))
            self._end(rig, context)
            return {"FINISHED"}
        if event.type == "LEFTMOUSE" and ray is not None:
            self._click(rig, ray, event.shift)
        elif event.type == "BACK_SPACE" or (event.type == "Z" and (event.ctrl or event.oskey)):
            self._placer.take_back(rig)
        self._gait = self._keys.get(event.type, self._gait)
        self._prompt(context)
        return {"RUNNING_MODAL"}

    def _click(self, rig: Any, ray: tuple[Any, Any], keep_heading: bool) -> None:
        try:
            self._placer.click(rig, *ray, self._gait, keep_heading)
        except FootworkError as error:  # a warning, since an error's pop-up would swallow the next click
            self.report({"WARNING"}, str(error))

    def cancel(self, context: Any) -> None:
        end_prompt(context)


class FOOTWORK_OT_select_footprint(RigOperator):
    """Select this footprint"""

    bl_idname = "footwork.select_footprint"
    bl_label = "Select Footprint"
    bl_options = {"UNDO", "INTERNAL"}

    footprint: StringProperty(name="Footprint", description="The print's name")
    extend: BoolProperty(name="Extend", description="Keep what is selected", options={"SKIP_SAVE"})

    def invoke(self, context: Any, event: Any) -> set[Any]:
        self.extend = event.shift
        return self.execute(context)

    def act(self, api: Any, rig: Any, context: Any) -> None:
        select(context, named_object(context, self.footprint), self.extend)


CLASSES: tuple[type, ...] = (FOOTWORK_OT_add_footprint, FOOTWORK_OT_select_footprint, FOOTWORK_OT_place_footprints)
