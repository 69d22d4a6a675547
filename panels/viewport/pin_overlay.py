"""Draws pins, the Drag tool's dots and the active joint's limits in the viewport."""

from typing import Any

import numpy as np

from ...operators.drag import FOOTWORK_OT_drag
from ...scene.rig import pins
from ...scene.space import metres_per_unit
from ...solvers.arrays import Array
from .. import drawing, watcher
from . import drag_tool

_HELD, _FADING, _RANGE = (0.2, 0.9, 0.35, 1.0), (0.95, 0.75, 0.2, 1.0), (0.3, 0.75, 1.0, 1.0)


def _segments(points: Array) -> Array:
    return np.stack([points[:-1], points[1:]], axis=1)


def draw_in_space(rig: Any, context: Any) -> None:
    live = watcher.body(rig) if context.scene.footwork.show_limits else None
    if live is None or live.rigging is None or (found := live.outline(rig)) is None:
        return
    place, rim, twists, (across, along) = found
    length = 0.3 * live.rigging.body.size / metres_per_unit(context.scene)
    rim, hub = place + length * rim, place + 0.6 * length * along
    drawing.triangles(np.insert(_segments(rim), 0, place, axis=1), (*_RANGE[:3], 0.18))
    drawing.lines(_segments(rim), _RANGE, 2)
    drawing.lines(_segments(np.vstack([hub, hub + 0.25 * length * twists, hub])), _FADING, 1.5)
    drawing.lines(np.array([(place, place + length * along), (hub, hub + 0.3 * length * across)]), drawing.WHITE, 2)


def _leash(context: Any, start: Any, end: Any) -> None:
    """A red line to what is out of reach, with its length."""
    pixels = drawing.to_pixels(context, np.array([start, end]))
    metres = (end - start).length * metres_per_unit(context.scene)
    if np.abs(pixels).max() < 1e5:
        drawing.lines(np.insert(pixels, 2, 0.0, axis=1), drawing.RED, 2)
        drawing.dots(pixels[1:], 7, drawing.RED)
        drawing.text(distance_text(metres), pixels[1, 0], pixels[1, 1] + 17 * drawing.ui_scale(), (1, 0.45, 0.4, 1))


def distance_text(metres: float) -> str:
    return f"{metres:.2f} m" if metres >= 1 else f"{100 * metres:.1f} cm"


def draw_on_screen(rig: Any, context: Any) -> None:
    if drag_tool.is_active(context):
        found, pixels = drag_tool.grips(context)
        drawing.dots(pixels, 4, drawing.WHITE)
        drawing.dots(pixels[[each == drag_tool.hovered for each in found]], 9, _FADING)
    for pin in (pin for pin in rig.footwork.pins if not pins.fault(pin) and pin.handle.visible_get()):
        place, influence = pin.handle.matrix_world.translation, pin.handle.footwork.pin_influence
        if pins.miss(pin, context.scene):
            _leash(context, pins.held_matrix(rig, pin.bone, pin.at_tail).translation, place)
        elif influence:
            drawing.dots(drawing.to_pixels(context, np.array([place])), 6, _HELD if influence > 0.999 else _FADING)
    if (leash := FOOTWORK_OT_drag.leash) and (leash[0] - leash[1]).length * metres_per_unit(context.scene) > 0.01:
        _leash(context, *leash)
