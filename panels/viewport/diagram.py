"""The contact diagram along the bottom of the viewport, and the gizmo that makes its bars draggable."""

from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np

from ...scene.clock import frame_rate
from ...scene.lookup import active_rig
from ...scene.settings.objects import SIDE_COLOURS
from ...solvers.arrays import Array
from .. import drawing, watcher

_ROW, _RULER, _MARGIN, _GRIP = 18, 18, 10, 5  # pixels
_BOTTOM = 38  # clear of the collapsed Adjust Last Operation panel
_LONGEST_VIEW = 12.0  # seconds: a longer sequence is shown a page at a time


@dataclass(frozen=True, eq=False)
class Layout:
    shown: Any
    left: float
    right: float
    first_frame: float
    pixels_per_frame: float
    bars: Array  # (print, left/bottom/right/top), cut to the diagram
    scale: float

    def x(self, frames: Any) -> Any:
        return self.left + (frames - self.first_frame) * self.pixels_per_frame

    def hit(self, x: float, y: float) -> tuple[int, bool, bool] | None:
        """The row under the mouse, and whether its landing and its lift would move."""
        left, bottom, right, top = self.bars.T
        grip = _GRIP * self.scale
        rows = np.flatnonzero(
            (right > left) & (left - grip / 2 < x) & (x < right + grip / 2) & (bottom <= y) & (y <= top)
        )
        if not len(rows):
            return None
        row = int(rows[0])
        grip = min(grip, (right[row] - left[row]) / 3)
        return row, bool(x < right[row] - grip), bool(x > left[row] + grip)


def _row_of(sides: Any, feet: int) -> Any:
    """From the top: fore before hind, and left before right."""
    return feet - 2 - sides // 2 * 2 + sides % 2


def _label(side: int, feet: int) -> str:
    return "LR"[side % 2] + {2: "", 4: "HF"[side // 2 % 2]}.get(feet, str(side // 2 + 1))


def lay_out(context: Any) -> Layout | None:
    scene, rig = context.scene, active_rig(context)
    shown = watcher.snapshot(rig)
    if shown is None or not scene.footwork.show_timing or not context.space_data.overlay.show_overlays:
        return None
    scale, rate, prints, start = drawing.ui_scale(), frame_rate(scene), shown.prints, rig.footwork.start_frame
    covered = {
        region.type: region.width for region in context.area.regions if context.preferences.system.use_region_overlap
    }
    left = covered.get("TOOLS", 0) + 3 * _MARGIN * scale
    right = context.region.width - covered.get("UI", 0) - 2 * _MARGIN * scale
    if right - left < 100 * scale:
        return None
    duration = prints.duration(shown.character.tempo)
    seconds = min(np.ceil(duration), _LONGEST_VIEW * shown.character.tempo)
    now = (scene.frame_current - start) / rate
    page = np.clip((now // (seconds / 2) - 0.5) * seconds / 2, 0, max(duration - seconds, 0))
    edges = left + (np.column_stack([prints.held_from, prints.held_until]).clip(0, duration) - page) / seconds * (
        right - left
    )
    bottoms = (_BOTTOM + (prints.feet - 1 - _row_of(prints.sides, prints.feet)) * _ROW) * scale
    bars = np.column_stack(
        [edges[:, 0].clip(left, right), bottoms + 2 * scale, edges[:, 1].clip(left, right), bottoms + _ROW * scale]
    )
    return Layout(shown, left, right, start + page * rate, (right - left) / (seconds * rate), bars, scale)


def draw(layout: Layout, context: Any) -> None:
    scale, shown, feet = layout.scale, layout.shown, layout.shown.prints.feet
    bottom, rows_top = _BOTTOM * scale, (_BOTTOM + feet * _ROW) * scale
    drawing.boxes(
        (layout.left - 22 * scale, bottom - 3 * scale, layout.right + 8 * scale, rows_top + _RULER * scale),
        (0.08, 0.08, 0.08, 0.85),
    )
    for side in range(feet):
        drawing.text(
            _label(side, feet), layout.left - 11 * scale, rows_top - (0.45 + _row_of(side, feet)) * _ROW * scale
        )
    every = next((step for step in (5, 10, 20, 50, 100, 200) if step * layout.pixels_per_frame > 36 * scale), 500)
    last_frame = layout.first_frame + (layout.right - layout.left) / layout.pixels_per_frame
    for frame in range(int(np.ceil(layout.first_frame / every)) * every, int(last_frame) + 1, every):
        x = round(layout.x(frame))
        drawing.boxes((x, bottom, x + 1, rows_top + 2 * scale), (1, 1, 1, 0.15))
        drawing.text(str(frame), x, rows_top + 0.55 * _RULER * scale, (0.75, 0.75, 0.75, 1))

    active = context.view_layer.objects.active
    for row in np.flatnonzero(layout.bars[:, 2] > layout.bars[:, 0]):
        bar = layout.bars[row]
        if active and active.name == shown.names[row]:
            drawing.boxes(bar + np.array([-2, -2, 2, 2]) * scale, (1.0, 0.67, 0.25, 1.0))
        drawing.boxes(bar, drawing.RED if row in shown.problems else SIDE_COLOURS[shown.prints.sides[row] % 2])
        if bar[2] - bar[0] > 14 * scale:
            drawing.text(str(row + 1), (bar[0] + bar[2]) / 2, (bar[1] + bar[3]) / 2)
    if layout.left <= (x := layout.x(context.scene.frame_current)) <= layout.right:
        drawing.boxes((x - scale, bottom - 3 * scale, x + scale, rows_top + 4 * scale), drawing.WHITE)


class FOOTWORK_GT_contacts(bpy.types.Gizmo):
    """Invisible: it hands a click on a bar to Drag Timing, ahead of whatever tool is active."""

    bl_idname = "FOOTWORK_GT_contacts"
    __slots__ = ("drag",)

    def draw(self, context: Any) -> None:
        pass

    def test_select(self: Any, context: Any, location: Any) -> int:
        layout = lay_out(context)
        hit = layout.hit(*location) if layout else None
        if layout is None or hit is None:
            return -1
        row, self.drag.moves_landing, self.drag.moves_lift = hit
        self.drag.footprint, self.drag.frames_per_pixel = layout.shown.names[row], 1 / layout.pixels_per_frame
        return 0


class FOOTWORK_GGT_diagram(bpy.types.GizmoGroup):
    bl_label = "Footwork Timing"
    bl_space_type = "VIEW_3D"
    bl_region_type = "WINDOW"
    bl_options = {"PERSISTENT", "SCALE"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        return context.scene.footwork.show_timing and watcher.snapshot(active_rig(context)) is not None

    def setup(self, context: Any) -> None:
        gizmo: Any = self.gizmos.new(FOOTWORK_GT_contacts.bl_idname)
        gizmo.drag = gizmo.target_set_operator("footwork.drag_timing")


CLASSES: tuple[type, ...] = (FOOTWORK_GT_contacts, FOOTWORK_GGT_diagram)
