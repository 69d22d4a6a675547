"""Dragging a joint with the mouse."""

from typing import Any

from bpy.props import BoolProperty, FloatVectorProperty, StringProperty
from bpy_extras import view3d_utils
from mathutils import Vector, geometry

from ..scene.lookup import active_rig, find_again
from ..scene.rig.pins import held_matrix
from .base import RigOperator, redraw

_AXES = {"X": Vector((1, 0, 0)), "Y": Vector((0, 1, 0)), "Z": Vector((0, 0, 1))}
_CLICK = 3  # pixels that the mouse may move in a click
_LAST_STEPS = 40


class FOOTWORK_OT_drag(RigOperator):
    """Drag this joint, and the body follows while the pins hold. A click selects it, and Ctrl+click pins or frees it"""

    bl_idname = "footwork.drag"
    bl_label = "Drag Joint"
    bl_options = {"UNDO", "BLOCKING"}

    bone: StringProperty(name="Bone", description="The bone to drag. Empty means the active one", options={"SKIP_SAVE"})
    at_tail: BoolProperty(name="At Tail", description="Drag the bone's tail instead of its head", options={"SKIP_SAVE"})
    offset: FloatVectorProperty(
        name="Offset", description="How far to drag it, in the world", subtype="TRANSLATION", options={"SKIP_SAVE"}
    )

    # The point being dragged and the one under the mouse, for the overlay.
    leash: tuple[Any, Any] | None = None

    def _bone(self, rig: Any) -> str:
        return self.bone or (rig.data.bones.active.name if rig.data.bones.active else "")

    def act(self, api: Any, rig: Any, context: Any) -> None:
        self.warn(api.drag_joint(rig, self._bone(rig), self.offset, self.at_tail))

    def invoke(self, context: Any, event: Any) -> set[Any]:
        from .. import api

        rig = active_rig(context)
        if context.region_data is None or self._bone(rig) not in rig.pose.bones:
            return self.execute(context)
        if event.ctrl:
            return self.reporting(lambda: self._toggle_pin(api, rig))
        self._dragger: Any
        if "CANCELLED" in self.reporting(
            lambda: setattr(self, "_dragger", api.Dragger(rig, self._bone(rig), self.at_tail))
        ):
            return {"CANCELLED"}
        self._grabbed = held_matrix(rig, self._bone(rig), self.at_tail).translation
        self._rig_id, self._lock, self._is_plane = rig.session_uid, "", False
        self._pressed = self._mouse = Vector((event.mouse_region_x, event.mouse_region_y))
        self._has_moved, self._is_still = False, True
        self._timer = context.window_manager.event_timer_add(1 / 60, window=context.window)
        context.window_manager.modal_handler_add(self)
        self._prompt(context)
        return {"RUNNING_MODAL"}

    def _toggle_pin(self, api: Any, rig: Any) -> None:
        pins = [
            at for at, pin in enumerate(rig.footwork.pins) if (pin.bone, pin.at_tail) == (self._bone(rig), self.at_tail)
        ]
        if pins:
            api.remove_pin(rig, pins[-1])
        else:
            api.add_pin(rig, self._bone(rig), at_tail=self.at_tail)

    def _prompt(self, context: Any) -> None:
        lock = self._lock and f" {'square to' if self._is_plane else 'along'} {self._lock}"
        context.area.header_text_set(f"Drag{lock}  |  X, Y, Z lock an axis, with Shift a plane  |  Esc cancels")

    def _under(self, context: Any, mouse: Any) -> Any:
        """The point under the mouse on the locked axis or plane, or else on the plane that faces the view."""
        view, start = (context.region, context.region_data), self._grabbed
        facing = view3d_utils.region_2d_to_location_3d(*view, mouse, start)
        if not self._lock:
            return facing
        axis, ray = _AXES[self._lock], view3d_utils.region_2d_to_vector_3d(*view, mouse)
        if self._is_plane and abs(axis.dot(ray)) > 0.1:
            return geometry.intersect_line_plane(facing, facing + ray, start, axis)
        nearest = geometry.intersect_line_line(start, start + axis, facing, facing + ray)
        if not self._is_plane and nearest and abs(axis.dot(ray)) < 0.99:
            return nearest[0]
        along = axis * axis.dot(facing - start)  # seen end on or edge on
        return facing - along if self._is_plane else start + along

    def _step(self, context: Any, rig: Any) -> None:
        # The drag starts from the pose that meets the pins, which may not be the one that was grabbed.
        target = self._grabbed + self._under(context, self._mouse) - self._under(context, self._pressed)
        self.offset = target - self._dragger.start
        self._is_still = self._dragger.move(rig, target)
        type(self).leash = self._dragger.reached, target
        redraw(context)

    def modal(self, context: Any, event: Any) -> set[Any]:
        rig = find_again(context.scene.objects, self._rig_id)
        if rig is None or event.type in ("ESC", "RIGHTMOUSE"):
            self.cancel(context)
            return {"CANCELLED"}
        if event.type in ("RET", "NUMPAD_ENTER") or (event.type == "LEFTMOUSE" and event.value == "RELEASE"):
            return self._confirm(context, rig)
        if event.type == "MOUSEMOVE":
            self._mouse = Vector((event.mouse_region_x, event.mouse_region_y))
            self._has_moved |= (self._mouse - self._pressed).length > _CLICK
        elif event.type in _AXES and event.value == "PRESS":
            again = (self._lock, self._is_plane) == (event.type, event.shift)
            self._lock, self._is_plane = "" if again else event.type, event.shift
            self._prompt(context)
        elif event.type != "TIMER" or self._is_still:
            return {"RUNNING_MODAL"}
        if self._has_moved:
            self._step(context, rig)
        return {"RUNNING_MODAL"}

    def _confirm(self, context: Any, rig: Any) -> set[Any]:
        for _ in range(_LAST_STEPS):
            if not self._is_still:
                self._step(context, rig)
        self._clean_up(context)
        if self._has_moved:
            return self.reporting(lambda: self.warn(self._dragger.finish(rig)))
        rig.data.bones.active = rig.data.bones[self._bone(rig)]
        here = held_matrix(rig, self._bone(rig), self.at_tail).translation
        for at, pin in enumerate(rig.footwork.pins):
            if (
                pin.bone in rig.pose.bones
                and (held_matrix(rig, pin.bone, pin.at_tail).translation - here).length < 1e-4
            ):
                rig.footwork.active_pin = at
        return {"FINISHED"}

    def cancel(self, context: Any) -> None:
        if rig := find_again(context.scene.objects, self._rig_id):
            self._dragger.cancel(rig)
        self._clean_up(context)

    def _clean_up(self, context: Any) -> None:
        type(self).leash = None
        context.window_manager.event_timer_remove(self._timer)
        if context.area:
            context.area.header_text_set(None)
        redraw(context)


CLASSES: tuple[type, ...] = (FOOTWORK_OT_drag,)
