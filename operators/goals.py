"""Placing a goal and waypoints."""

import math
from typing import Any

from bpy.props import IntProperty

from ..scene.jobs import Job
from ..solvers.errors import FootworkError
from .base import RigOperator
from .viewport import ClickingOperator, mouse_ray
from .walking import last_frames

_DRAG = 12  # pixels


class FOOTWORK_OT_place_goal(ClickingOperator):
    """Click on the ground, and the character goes there. Drag to say which way it ends up facing"""

    bl_idname = "footwork.place_goal"
    bl_label = "Click Goal"
    in_scripts = "set the goal and use footwork.walk_to"

    def begin(self, api: Any, rig: Any, context: Any) -> None:
        self._picker, self._plans = api.GroundPicker(rig), False
        self._pressed: Any = None
        more = "" if self._plans else "  |  Ctrl-click adds a waypoint"
        self.prompt(context, f"Click the ground for the goal, and drag for its facing{more}")

    def point(self, api: Any, rig: Any, context: Any, event: Any) -> bool:
        mouse, ray = (event.mouse_x, event.mouse_y), mouse_ray(context, event)
        if event.type == "LEFTMOUSE" and event.value == "RELEASE":
            return self._pressed is not None
        if ray and event.type == "LEFTMOUSE" and event.value == "PRESS":
            is_waypoint = event.ctrl and not self._plans
            (self._picker.add_waypoint if is_waypoint else self._picker.place_goal)(rig, *ray)
            self._pressed, self.has_changed = None if is_waypoint else mouse, True
        elif ray and self._pressed is not None and math.dist(mouse, self._pressed) > _DRAG:
            self._picker.aim_goal(rig, *ray)
        return False

    def job(self, api: Any, rig: Any, context: Any) -> Job:
        first, last = last_frames(rig, "PLAN" if self._plans else "GO")
        start = last if last is not None and context.scene.frame_current >= last else first
        return api.plan_job(rig, start) if self._plans else api.walk_to_job(rig, start)


class FOOTWORK_OT_click_carry(ClickingOperator):
    """Click a prop and then the place for it, and the character carries it there"""

    bl_idname = "footwork.click_carry"
    bl_label = "Click Carry"
    in_scripts = "use footwork.pick_and_place"

    def begin(self, api: Any, rig: Any, context: Any) -> None:
        self._item = ""
        self.prompt(context, "Click the thing to carry")

    def point(self, api: Any, rig: Any, context: Any, event: Any) -> bool:
        if event.type != "LEFTMOUSE" or event.value != "PRESS" or not (ray := mouse_ray(context, event)):
            return False
        scene = context.scene
        _, place, normal, _, obj, _ = scene.ray_cast(context.evaluated_depsgraph_get(), *ray)
        if self._item not in scene.objects:
            if obj is None or obj.find_armature():
                raise FootworkError("There is no prop under the mouse; click the thing to carry.")
            self._item = obj.name
            self.prompt(context, f'Click the top of what "{obj.name}" is to stand on')
            return False
        if obj is None and scene.footwork.ground is None and ray[0].z * ray[1].z < 0:
            place = ray[0] - ray[1] * (ray[0].z / ray[1].z)
        elif obj is None or obj.name == self._item or abs(normal.z) < 0.9 or ray[1].z > 0:
            raise FootworkError("Nothing could stand there; click a level surface from above.")
        elif not any(
            obj in list(each.all_objects) for each in (scene.footwork.ground, scene.footwork.obstacles) if each
        ):
            self.warn([f'"{obj.name}" is not among the Obstacles, so the body may pass through it; add it under Set.'])
        api.add_carry(rig, scene.objects[self._item], place)
        self.has_changed = True
        return True

    def job(self, api: Any, rig: Any, context: Any) -> Job:
        return api.plan_job(rig, last_frames(rig, "PLAN")[0])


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


CLASSES: tuple[type, ...] = (
    FOOTWORK_OT_place_goal,
    FOOTWORK_OT_click_carry,
    FOOTWORK_OT_add_waypoint,
    FOOTWORK_OT_remove_waypoint,
)
