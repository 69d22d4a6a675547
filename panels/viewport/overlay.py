"""Draws the centre-of-mass path, step numbers and impossible steps in the viewport."""

from typing import Any

import bpy
import numpy as np

from ...scene.clock import frame_rate
from ...scene.lookup import active_rig
from ...scene.settings.objects import newer_format
from ...scene.space import metres_per_unit
from ...solvers.arrays import Array
from .. import drawing, watcher
from . import diagram, physics_overlay, pin_overlay, route_overlay, take_overlay

_ON_GROUND, _IN_AIR = (1.0, 0.85, 0.2, 1.0), (0.3, 0.95, 1.0, 1.0)
_MOST_NUMBERS = 150
_handles: list[Any] = []


def _draw_prints(rig: Any, context: Any) -> None:
    shown = watcher.snapshot(rig)
    scene = context.scene
    if shown is None or not scene.footwork.show_path:
        return
    from ...scene.set.prints import outline

    prints, unit = shown.prints, metres_per_unit(scene)
    shapes = np.array([outline(shown.character, side) * 1.08 for side in range(prints.feet)])

    def rims(rows: Any) -> Array:
        points = (
            prints.positions[rows, None] + shapes[prints.sides[rows]] @ prints.frames[rows].transpose(0, 2, 1)
        ) / unit
        return np.stack([points, np.roll(points, -1, axis=1)], axis=2)

    # Where a print that is being dragged will come down.
    drawing.lines(rims(np.abs(prints.positions - shown.placed.positions).max(axis=1) > 0.002), drawing.WHITE, 1.5)
    bad = list(shown.problems)
    if bad:
        edges = rims(bad)
        middles = np.broadcast_to(prints.positions[bad, None, None] / unit, (*edges.shape[:2], 1, 3))
        drawing.triangles(np.concatenate([edges, middles], axis=2), drawing.RED)
        drawing.lines(
            np.stack([prints.positions[bad], prints.positions[prints.other[bad]]], axis=1) / unit, drawing.RED, 2
        )
    if shown.path is not None:
        path, times = shown.path.path / unit, shown.path.times[1:]
        segments = np.stack([path[:-1], path[1:]], axis=1)
        broken = np.isin(np.searchsorted(prints.land, times), bad)
        airborne = shown.path.airborne[1:]
        for chosen, colour in ((~airborne & ~broken, _ON_GROUND), (airborne & ~broken, _IN_AIR), (broken, drawing.RED)):
            drawing.lines(segments[chosen], colour, 2.5)
        now = (scene.frame_current - rig.footwork.start_frame) / frame_rate(scene)
        if 0 <= now <= times[-1]:
            arms = np.eye(3) * 0.04 * shown.character.size / unit
            drawing.lines(path[np.searchsorted(times, now)] + np.stack([-arms, arms], axis=1), drawing.WHITE, 2)


def _draw_numbers(rig: Any, context: Any) -> None:
    shown = watcher.snapshot(rig)
    if shown is None:
        return
    if context.scene.footwork.show_path:
        pixels = drawing.to_pixels(context, shown.prints.positions / metres_per_unit(context.scene))
        visible = np.flatnonzero(((pixels > 0) & (pixels < (context.region.width, context.region.height))).all(axis=1))
        for row in (
            visible if len(visible) <= _MOST_NUMBERS else np.intersect1d(visible, list(shown.problems))[:_MOST_NUMBERS]
        ):
            x, y = pixels[row]
            drawing.text(str(row + 1), x, y + 13 * drawing.ui_scale())
    if layout := diagram.lay_out(context):
        diagram.draw(layout, context)


_LAYERS = {
    "POST_VIEW": (
        take_overlay.draw_in_space,
        _draw_prints,
        route_overlay.draw_in_space,
        physics_overlay.draw_in_space,
        pin_overlay.draw_in_space,
    ),
    "POST_PIXEL": (_draw_numbers, physics_overlay.draw_on_screen, pin_overlay.draw_on_screen),
}


def _draw(stage: str) -> None:
    context: Any = bpy.context
    rig = active_rig(context) if context.space_data.overlay.show_overlays else None
    for draw in _LAYERS[stage] if rig and not newer_format(rig) else ():
        draw(rig, context)


def register() -> None:
    stage: Any
    for stage in _LAYERS:
        _handles.append(bpy.types.SpaceView3D.draw_handler_add(_draw, (stage,), "WINDOW", stage))


def unregister() -> None:
    while _handles:
        bpy.types.SpaceView3D.draw_handler_remove(_handles.pop(), "WINDOW")
