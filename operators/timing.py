"""Editing when feet land and lift."""

from typing import Any

from bpy.props import BoolProperty, EnumProperty, FloatProperty, StringProperty

from ..scene.clock import frame_rate
from ..scene.lookup import active_rig, print_objects
from ..scene.settings.walks import CREATURE_GAITS, GAITS
from .base import RigOperator, named_object, redraw, select


class FOOTWORK_OT_retime_footprints(RigOperator):
    """Give the selected footprints, or all if none is selected, natural timing for their spacing"""

    bl_idname = "footwork.retime_footprints"
    bl_label = "Retime"
    needs_prints = True

    gait: EnumProperty(
        name="Gait",
        description="How the feet get to these prints",
        items=[("KEEP", "As Laid", "Keep each print's gait", 9), *GAITS, *CREATURE_GAITS],
        default="KEEP",
        options={"SKIP_SAVE"},
    )

    def act(self, api: Any, rig: Any, context: Any) -> None:
        selected = [obj for obj in print_objects(rig) if obj.select_get()]
        api.retime_footprints(rig, selected, None if self.gait == "KEEP" else self.gait)


class FOOTWORK_OT_land_on_frame(RigOperator):
    """Make this foot land on a given frame, by hurrying or slowing the steps before it"""

    bl_idname = "footwork.land_on_frame"
    bl_label = "Land on Frame"
    needs_prints = True

    footprint: StringProperty(
        name="Footprint", description="The print's name. Empty is the active one", options={"SKIP_SAVE", "HIDDEN"}
    )
    frame: FloatProperty(name="Frame", description="The frame to land on", default=1, step=100, precision=1)

    def invoke(self, context: Any, event: Any) -> set[Any]:
        self.frame = round(context.object.footwork.footprint.land_frame)
        return context.window_manager.invoke_props_dialog(self)

    def draw(self: Any, context: Any) -> None:
        self.layout.activate_init = True
        self.layout.prop(self, "frame")

    def act(self, api: Any, rig: Any, context: Any) -> None:
        footprint = named_object(context, self.footprint) if self.footprint else context.view_layer.objects.active
        self.warn(api.land_on_frame(rig, footprint, self.frame))


class FOOTWORK_OT_drag_timing(RigOperator):
    """Drag a contact, or either end of it. With Shift, the later steps come along"""

    bl_idname = "footwork.drag_timing"
    bl_label = "Drag Timing"
    bl_options = {"UNDO", "INTERNAL", "BLOCKING"}
    needs_prints = True

    footprint: StringProperty(name="Footprint", description="The print's name")
    moves_landing: BoolProperty(name="Landing", description="Move the start of the contact")
    moves_lift: BoolProperty(name="Lift", description="Move the end of the contact")
    ripple: BoolProperty(name="Ripple", description="Move all later steps too", options={"SKIP_SAVE"})
    frames: FloatProperty(name="Frames", description="How many frames to move it by", options={"SKIP_SAVE"})
    frames_per_pixel: FloatProperty(
        name="Scale", description="The frames in a pixel of the diagram", default=0.1, options={"HIDDEN"}
    )

    def act(self, api: Any, rig: Any, context: Any) -> None:
        self._grab(rig, named_object(context, self.footprint))
        self._move(context)

    def invoke(self, context: Any, event: Any) -> set[Any]:
        footprint = context.scene.objects.get(self.footprint)
        if footprint is None:
            return {"CANCELLED"}
        self._grab(active_rig(context), footprint)
        self._from_x = event.mouse_x
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Any, event: Any) -> set[Any]:
        cancelled = event.type in ("ESC", "RIGHTMOUSE")
        self.frames = 0 if cancelled else round((event.mouse_x - self._from_x) * self.frames_per_pixel)
        self.ripple = event.shift
        self._move(context)
        redraw(context)
        if cancelled:
            return {"CANCELLED"}
        if event.type != "LEFTMOUSE" or event.value != "RELEASE":
            return {"RUNNING_MODAL"}
        if context.mode == "OBJECT" and self._footprint.visible_get():
            select(context, self._footprint)
        return {"FINISHED"}

    def _grab(self, rig: Any, footprint: Any) -> None:
        self._footprint = footprint
        self._before = {
            obj: (obj.footwork.footprint.land, obj.footwork.footprint.contact) for obj in print_objects(rig)
        }
        self._before.setdefault(footprint, (0.0, 0.0))

    def _move(self, context: Any) -> None:
        rate = frame_rate(context.scene)
        own_land, own_contact = self._before[self._footprint]
        stretch = self.moves_lift - self.moves_landing
        seconds = max(self.frames / rate, -own_land if self.moves_landing else -1e9)
        if stretch:  # a contact keeps at least a frame
            seconds = stretch * max(stretch * seconds, min(1 / rate - own_contact, 0))
        edge = own_land + own_contact * (not self.moves_landing)
        if self.moves_landing and seconds > 0:  # the foot waits on the ground, not in the air
            foot = self._footprint.footwork.footprint.foot
            lifts = (sum(times) for obj, times in self._before.items() if obj.footwork.footprint.foot == foot)
            edge = max((lift - 1e-4 for lift in lifts if lift < own_land), default=edge)
        for obj, (land, contact) in self._before.items():
            if obj == self._footprint:
                moves = self.moves_landing, self.moves_lift or self.ripple
            else:
                moves = self.ripple and land > edge, self.ripple and land + contact > edge
            settings = obj.footwork.footprint
            wanted = land + seconds * moves[0], contact + seconds * (moves[1] - moves[0])
            if (settings.land, settings.contact) != wanted:
                settings.land, settings.contact = wanted
                obj.update_tag()


CLASSES: tuple[type, ...] = (FOOTWORK_OT_retime_footprints, FOOTWORK_OT_land_on_frame, FOOTWORK_OT_drag_timing)
