"""Where the bars of a take lie in the Timeline, and dragging them."""

from dataclasses import dataclass
from typing import Any

import bpy
from bpy.props import EnumProperty, IntProperty

from ..scene.clock import stretch
from ..scene.jobs import Running
from ..scene.lookup import active_rig
from ..scene.settings.objects import newer_format
from ..solvers.errors import FootworkError
from .takes import BeatOperator

_HEIGHT = 19  # pixels, as all below
_LEAST_HEIGHT = 14
_BOTTOM = 12  # clear of the scroll bar, which Blender draws over everything
_ABOVE_MARKERS = 44
_RULER = 23
_NAMES = 10  # the room above the ruler's numbers
_PLAYHEAD = 12  # half the width of its label
_GRIP = 7
_RULER_GRIP = 4  # less, since the rest of the ruler still scrubs
_STEADY = 3  # a click may move the mouse by this much
_keymaps: list[tuple[Any, Any]] = []


@dataclass(frozen=True)
class Lane:
    """The strip of a Timeline that holds the bars, in the region's pixels.

    A Timeline as low as Blender's default has room only on its ruler. There the bars are solid only above the numbers.
    """

    bottom: float
    solid: float  # from here up
    top: float
    origin: float  # the x of frame 0
    pixels_per_frame: float
    scale: float

    @property
    def is_on_ruler(self) -> bool:
        return self.solid > self.bottom

    def x(self, frames: Any) -> Any:
        return self.origin + frames * self.pixels_per_frame


def lane_of(context: Any) -> Lane | None:
    """None where no bars are shown."""
    region = context.region
    is_timeline = getattr(context.space_data, "mode", "") == "TIMELINE" and region.type == "WINDOW"
    rig = active_rig(context) if is_timeline and context.scene.footwork.show_bars else None
    if rig is None or not rig.footwork.beats or newer_format(rig):
        return None
    scale = context.preferences.system.ui_scale
    has_markers = context.space_data.show_markers and len(context.scene.timeline_markers)
    height = region.height / scale
    if height < _RULER:
        return None
    bottom = solid = _ABOVE_MARKERS if has_markers else _BOTTOM
    top = min(bottom + _HEIGHT, height - _RULER)
    if top - bottom < _LEAST_HEIGHT:
        bottom = height - _RULER
        solid = height - _NAMES
        top = height
    left, right = (region.view2d.region_to_view(x, 0)[0] for x in (0, region.width))
    pixels = region.width / (right - left)
    return Lane(bottom * scale, solid * scale, top * scale, -left * pixels, pixels * stretch(context.scene), scale)


def _grip_at(lane: Lane, bars: list[Any], x: float) -> tuple[str, str] | None:
    """The id of the bar under this pixel, and the part of it."""
    reach = (_RULER_GRIP if lane.is_on_ruler else _GRIP) * lane.scale
    for slack in (0, reach):
        for bar in bars:
            left = lane.x(bar.start)
            right = lane.x(bar.end)
            if left - slack <= x < right + slack:
                grip = min(reach, (right - left) / 3)
                return bar.uid, "END" if x >= right - grip else "START" if x < left + grip else "MIDDLE"
    return None


def _is_on_playhead(lane: Lane, scene: Any, x: float) -> bool:
    return abs(x - lane.x(scene.frame_current / stretch(scene))) < _PLAYHEAD * lane.scale


class FOOTWORK_OT_drag_beat(BeatOperator):
    """Click a beat's bar to choose it. Drag an end to retime or trim it, or its middle to fix its start"""

    bl_idname = "footwork.drag_beat"
    bl_label = "Drag Beat"
    bl_options = {"UNDO", "INTERNAL", "BLOCKING"}

    grip: EnumProperty(
        name="Grip",
        description="The part of the bar that is dragged",
        items=[
            ("END", "End", "Set its arrival, its seconds or its trim, or else the start of the next"),
            ("START", "Start", "Trim a clip or keys, and fix the start of any other beat"),
            ("MIDDLE", "Middle", "Fix its start"),
        ],
        options={"SKIP_SAVE"},
    )
    frames: IntProperty(name="Frames", description="How many frames to move it by", options={"SKIP_SAVE"})

    def act(self, api: Any, rig: Any, context: Any) -> str:
        return api.grab_bar(rig, self.chosen(rig), self.grip).move(self.frames)

    def invoke(self, context: Any, event: Any) -> set[Any]:
        lane = lane_of(context)
        if lane is None or Running.active or not lane.bottom <= event.mouse_region_y <= lane.top:
            return {"PASS_THROUGH"}
        from .. import api

        rig = active_rig(context)
        if (found := _grip_at(lane, api.bars_of(rig, context.scene), event.mouse_region_x)) is None:
            return {"PASS_THROUGH"}
        uid, self.grip = found
        self.index = [beat.uid for beat in rig.footwork.beats].index(uid)
        if lane.is_on_ruler and _is_on_playhead(lane, context.scene, event.mouse_region_x):
            return {"PASS_THROUGH"}
        is_scrubbing = lane.is_on_ruler and self.grip == "MIDDLE"
        if event.mouse_region_y >= lane.solid or not is_scrubbing:
            rig.footwork.active_beat = self.index
        if is_scrubbing:
            return {"PASS_THROUGH"}
        self._lane = lane
        self._from_x = event.mouse_x
        self._drag: Any = None
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Any, event: Any) -> set[Any]:
        from .. import api

        pixels = event.mouse_x - self._from_x
        if self._drag is None and abs(pixels) > _STEADY * self._lane.scale:
            try:
                self._drag = api.grab_bar(active_rig(context), self.index, self.grip)
            except FootworkError as error:  # a warning, since an error's pop-up would swallow the next click
                self.report({"WARNING"}, str(error))
                return {"FINISHED"}
            context.window.cursor_modal_set("MOVE_X")
        is_cancelled = event.type in ("ESC", "RIGHTMOUSE")
        frames = 0 if is_cancelled else round(pixels / self._lane.pixels_per_frame)
        if self._drag and frames != self.frames:
            self.frames = frames
            context.area.header_text_set(self._drag.move(frames) or None)
        if not is_cancelled and (event.type, event.value) != ("LEFTMOUSE", "RELEASE"):
            return {"RUNNING_MODAL"}
        context.area.header_text_set(None)
        context.window.cursor_modal_restore()
        return {"CANCELLED" if is_cancelled else "FINISHED"}


def register_keys() -> None:
    """Blender has no gizmos in the Timeline. A click that misses the bars is passed on."""
    manager: Any = bpy.context.window_manager
    if keyconfig := manager and manager.keyconfigs.addon:
        keymap = keyconfig.keymaps.new("View2D")  # ahead of the ruler, which the bars of a low Timeline lie on
        _keymaps.append((keymap, keymap.keymap_items.new(FOOTWORK_OT_drag_beat.bl_idname, "LEFTMOUSE", "PRESS")))


def unregister_keys() -> None:
    while _keymaps:
        keymap, item = _keymaps.pop()
        keymap.keymap_items.remove(item)


CLASSES: tuple[type, ...] = (FOOTWORK_OT_drag_beat,)
