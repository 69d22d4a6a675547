"""What the operators that wait for a click in the viewport share."""

from typing import Any

import bpy
from bpy_extras import view3d_utils

from ..scene.jobs import Job
from ..scene.lookup import active_rig, find_again
from ..solvers.errors import FootworkError
from .base import JobOperator, redraw
from .takes import SolvingOperator

_NAVIGATION = ("MIDDLEMOUSE", "WHEEL", "NUMPAD", "TRACKPAD", "NDOF", "MOUSEMOVE", "MOUSEROTATE", "HOME", "TIMER")


def is_navigation(event: Any) -> bool:
    return bool((event.type.startswith(_NAVIGATION) and event.type != "NUMPAD_ENTER") or event.alt)


def mouse_ray(context: Any, event: Any) -> tuple[Any, Any] | None:
    """From the eye through the mouse, or None while that is over a panel or outside the viewport."""
    under = [
        region
        for region in context.area.regions
        if 0 <= event.mouse_x - region.x < region.width and 0 <= event.mouse_y - region.y < region.height
    ]
    if [region.type for region in under] != ["WINDOW"]:
        return None
    region = under[0]
    view = region, region.data, (event.mouse_x - region.x, event.mouse_y - region.y)
    return view3d_utils.region_2d_to_origin_3d(*view, clamp=1000), view3d_utils.region_2d_to_vector_3d(*view)


def end_prompt(context: Any) -> None:
    if context.area:
        context.area.header_text_set(None)
    if context.window:
        context.window.cursor_modal_restore()
    redraw(bpy.context)


class ClickingOperator(JobOperator):
    """Takes clicks, and then solves the take. What the clicks have placed stays, and can be undone, if that fails."""

    bl_options = {"UNDO"}
    cancelled = SolvingOperator.cancelled
    in_scripts = ""

    def begin(self, api: Any, rig: Any, context: Any) -> None:
        raise NotImplementedError

    def point(self, api: Any, rig: Any, context: Any, event: Any) -> bool:
        """Takes an event, and says whether the job can start."""
        raise NotImplementedError

    def job(self, api: Any, rig: Any, context: Any) -> Job:
        return api.solve_take_job(rig)

    def prompt(self, context: Any, words: str) -> None:
        context.area.header_text_set(f"{words}  |  Esc cancels")

    def execute(self, context: Any) -> set[Any]:
        self.report({"ERROR"}, f"{self.bl_label} needs a 3D viewport; in a script, {self.in_scripts}.")
        return {"CANCELLED"}

    def invoke(self, context: Any, event: Any) -> set[Any]:
        from .. import api

        if context.area is None or context.area.type != "VIEW_3D":
            return self.execute(context)
        if "CANCELLED" in self.reporting(lambda: self.begin(api, active_rig(context), context)):
            return {"CANCELLED"}
        self._rig_id, self._is_working, self.has_changed = active_rig(context).session_uid, False, False
        context.window.cursor_modal_set("CROSSHAIR")
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Any, event: Any) -> set[Any]:
        from .. import api

        if self._is_working:
            outcome = super().modal(context, event)
            return {"FINISHED"} if "CANCELLED" in outcome else outcome
        rig = find_again(context.scene.objects, self._rig_id)
        if rig is None or context.area is None or event.type in ("ESC", "RIGHTMOUSE"):
            end_prompt(context)
            return {"FINISHED" if self.has_changed else "CANCELLED"}
        passes, is_ready = is_navigation(event), False
        try:
            if not passes or event.type == "MOUSEMOVE":
                is_ready = self.point(api, rig, context, event)
        except FootworkError as error:  # a warning, since an error's pop-up would swallow the next click
            self.report({"WARNING"}, str(error))
        if not is_ready:
            return {"PASS_THROUGH" if passes else "RUNNING_MODAL"}
        end_prompt(context)
        if "CANCELLED" in self.reporting(lambda: self._start(self.job(api, rig, context))):
            return {"FINISHED"}
        self._timer, self._is_working = context.window_manager.event_timer_add(0.02, window=context.window), True
        return {"RUNNING_MODAL"}

    def cancel(self, context: Any) -> None:
        if self._is_working:
            super().cancel(context)
        end_prompt(bpy.context)
