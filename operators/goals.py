"""Placing a goal and waypoints."""

import math
from typing import Any

from bpy.props import BoolProperty, IntProperty

from ..scene.lookup import chosen_beat
from ..solvers.errors import FootworkError
from .chosen import ChosenOperator
from .viewport import ClickingOperator, mouse_ray

_DRAG = 12  # pixels


class FOOTWORK_OT_place_goal(ClickingOperator):
    """Click on the ground, and the character goes there after the chosen beat. Drag to give it a facing"""

    bl_idname = "footwork.place_goal"
    bl_label = "Click Goal"
    in_scripts = "use footwork.add_beat"

    move: BoolProperty(name="Move", description="Move the chosen beat's goal, and add no beat", options={"SKIP_SAVE"})

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        return "Click a new place for this beat's goal. Drag to say which way it ends up facing" * properties.move

    def begin(self, api: Any, rig: Any, context: Any) -> None:
        self._picker = api.GroundPicker(rig)
        self._pressed: Any = None
        self.prompt(context, "Click the ground for the goal, and drag for its facing  |  Ctrl-click adds a waypoint")

    def point(self, api: Any, rig: Any, context: Any, event: Any) -> bool:
        mouse = event.mouse_x, event.mouse_y
        ray = mouse_ray(context, event)
        if event.type == "LEFTMOUSE" and event.value == "RELEASE":
            return self._pressed is not None
        if ray and event.type == "LEFTMOUSE" and event.value == "PRESS":
            self._picker.point_under(*ray)  # a miss must add no beat
            api.beat_to_fill(rig, "GO", reuses=self.move or self.has_changed)
            (self._picker.add_waypoint if event.ctrl else self._picker.place_goal)(rig, *ray)
            self._pressed = None if event.ctrl else mouse
            self.has_changed = True
        elif ray and self._pressed is not None and math.dist(mouse, self._pressed) > _DRAG:
            self._picker.aim_goal(rig, *ray)
        if self.has_changed:
            api.share_settings(rig)
        return False


class FOOTWORK_OT_click_carry(ClickingOperator):
    """Click a prop and then the place for it, and the character carries it there after the chosen beat"""

    bl_idname = "footwork.click_carry"
    bl_label = "Click Carry"
    in_scripts = "use footwork.add_beat"

    move: BoolProperty(name="Move", description="Move the chosen beat's place, and add no beat", options={"SKIP_SAVE"})

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        return "Click a new place for this beat's item" * properties.move

    def begin(self, api: Any, rig: Any, context: Any) -> None:
        self._item = ""
        self.prompt(context, "Click the thing to carry")
        if self.move and (beat := chosen_beat(rig)) and beat.item:
            self._take(beat.item, context)

    def _take(self, item: Any, context: Any) -> None:
        self._item = item.name
        self.prompt(context, f'Click the top of what "{item.name}" is to stand on')

    def point(self, api: Any, rig: Any, context: Any, event: Any) -> bool:
        if event.type != "LEFTMOUSE" or event.value != "PRESS" or not (ray := mouse_ray(context, event)):
            return False
        scene = context.scene
        _, place, normal, _, obj, _ = scene.ray_cast(context.evaluated_depsgraph_get(), *ray)
        if self._item not in scene.objects:
            if obj is None or obj.find_armature():
                raise FootworkError("There is no prop under the mouse; click the thing to carry.")
            self._take(obj, context)
            return False
        if obj is None and scene.footwork.ground is None and ray[0].z * ray[1].z < 0:
            place = ray[0] - ray[1] * (ray[0].z / ray[1].z)
        elif obj is None or obj.name == self._item or abs(normal.z) < 0.9 or ray[1].z > 0:
            raise FootworkError("Nothing could stand there; click a level surface from above.")
        elif not any(
            obj in list(each.all_objects) for each in (scene.footwork.ground, scene.footwork.obstacles) if each
        ):
            self.warn([f'"{obj.name}" is not among the Obstacles, so the body may pass through it; add it under Set.'])
        api.add_put_down(rig, scene.objects[self._item], place, reuses=self.move)
        self.has_changed = True
        return True


class FOOTWORK_OT_add_waypoint(ChosenOperator):
    """Add a point to pass on the way to the goal, at the 3D cursor"""

    bl_idname = "footwork.add_waypoint"
    bl_label = "Add Waypoint"

    def act(self, api: Any, rig: Any, context: Any) -> None:
        api.add_waypoint(rig, context.scene.cursor.location)


class FOOTWORK_OT_remove_waypoint(ChosenOperator):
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
