"""Placing a goal and waypoints."""

import math
from typing import Any

import bpy
from bpy.props import IntProperty

from ..scene.jobs import Job
from ..scene.lookup import active_rig, find_again
from ..solvers.errors import FootworkError
from .base import JobOperator, RigOperator, redraw
from .viewport import end_prompt, is_navigation, mouse_ray
from .walking import last_frames

_DRAG = 12  # pixels


class FOOTWORK_OT_place_goal(JobOperator):
    """Click on the ground, and the character walks there. Drag to say which way it ends up facing"""

    bl_idname = "footwork.place_goal"
    bl_label = "Click Goal"
    bl_options = {"UNDO"}

    def execute(self, context: Any) -> set[Any]:
        self.report({"ERROR"}, "Click Goal needs a 3D viewport; in a script, set the goal and use footwork.walk_to.")
        return {"CANCELLED"}

    def invoke(self, context: Any, event: Any) -> set[Any]:
        from .. import api

        if context.area is None or context.area.type != "VIEW_3D":
            return self.execute(context)
        if "CANCELLED" in self.reporting(lambda: setattr(self, "_picker", api.GroundPicker(active_rig(context)))):
            return {"CANCELLED"}
        self._picker: Any
        self._rig_id, self._is_walking, self._has_changed = active_rig(context).session_uid, False, False
        self._pressed: Any = None
        context.window.cursor_modal_set("CROSSHAIR")
        context.area.header_text_set(
            "Click the ground for the goal, and drag for its facing  |  Ctrl-click adds a waypoint  |  Esc cancels"
        )
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def job(self, api: Any, rig: Any, context: Any) -> Job:
        first, last = last_frames(rig, "WALK")
        return api.walk_to_job(rig, last if last is not None and context.scene.frame_current >= last else first)

    def modal(self, context: Any, event: Any) -> set[Any]:
        if self._is_walking:  # the goal stays, and can be undone, even if the walk fails
            outcome = super().modal(context, event)
            return {"FINISHED"} if "CANCELLED" in outcome else outcome
        rig = find_again(context.scene.objects, self._rig_id)
        if rig is None or context.area is None or event.type in ("ESC", "RIGHTMOUSE"):
            end_prompt(context)
            return {"FINISHED" if self._has_changed else "CANCELLED"}
        if self._pressed is None and is_navigation(event):
            return {"PASS_THROUGH"}
        ray = mouse_ray(context, event)
        if event.type == "LEFTMOUSE" and event.value == "RELEASE" and self._pressed is not None:
            return self._walk(context, rig)
        try:
            if ray is not None:
                self._point(rig, ray, event)
        except FootworkError as error:  # a warning, since an error's pop-up would swallow the next click
            self.report({"WARNING"}, str(error))
        redraw(context)
        return {"RUNNING_MODAL"}

    def _point(self, rig: Any, ray: tuple[Any, Any], event: Any) -> None:
        mouse = event.mouse_x, event.mouse_y
        if event.type == "LEFTMOUSE" and event.value == "PRESS":
            (self._picker.add_waypoint if event.ctrl else self._picker.place_goal)(rig, *ray)
            self._pressed, self._has_changed = None if event.ctrl else mouse, True
        elif self._pressed is not None and math.dist(mouse, self._pressed) > _DRAG:
            self._picker.aim_goal(rig, *ray)

    def _walk(self, context: Any, rig: Any) -> set[Any]:
        from .. import api

        end_prompt(context)
        if "CANCELLED" in self.reporting(lambda: self._start(self.job(api, rig, context))):
            return {"FINISHED"}
        self._timer, self._is_walking = context.window_manager.event_timer_add(0.02, window=context.window), True
        return {"RUNNING_MODAL"}

    def cancel(self, context: Any) -> None:
        if self._is_walking:
            super().cancel(context)
        end_prompt(bpy.context)


class FOOTWORK_OT_add_waypoint(RigOperator):
    """Add a point to pass on the way to the goal, at the 3D cursor"""

    bl_idname = "footwork.add_waypoint"
    bl_label = "Add Waypoint"

    def act(self, api: Any, rig: Any, context: Any) -> None:
        api.add_waypoint(rig, context.scene.cursor.location)


class FOOTWORK_OT_remove_waypoint(RigOperator):
    """Take this waypoint off the way"""

    bl_idname = "footwork.remove_waypoint"
    bl_label = "Remove Waypoint"
    bl_options = {"UNDO"}

    index: IntProperty(name="Index", description="Which one, from 0", min=0)

    def act(self, api: Any, rig: Any, context: Any) -> None:
        api.remove_waypoint(rig, self.index)


CLASSES: tuple[type, ...] = (FOOTWORK_OT_place_goal, FOOTWORK_OT_add_waypoint, FOOTWORK_OT_remove_waypoint)
