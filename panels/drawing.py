"""Lines, boxes and text on the GPU."""

from collections.abc import Sequence
from typing import Any

import blf
import bpy
import gpu
import numpy as np
from gpu_extras.batch import batch_for_shader

from ..solvers.arrays import Array

Colour = Sequence[float]
RED = (1.0, 0.12, 0.1, 1.0)
WHITE = (1.0, 1.0, 1.0, 1.0)


def ui_scale() -> float:
    preferences: Any = bpy.context.preferences
    return preferences.system.ui_scale


def _draw(shader: Any, kind: Any, points: Array, colour: Colour) -> None:
    if len(points):
        gpu.state.blend_set("ALPHA")
        shader.uniform_float("color", colour)
        positions: Any = np.ascontiguousarray(points, dtype=np.float32)
        batch_for_shader(shader, kind, {"pos": positions}).draw(shader)
        gpu.state.blend_set("NONE")


def lines(segments: Array, colour: Colour, width: float) -> None:
    """`segments` is (..., start/end, xyz)."""
    shader: Any = gpu.shader.from_builtin("POLYLINE_UNIFORM_COLOR")
    state: Any = gpu.state
    shader.uniform_float("viewportSize", state.viewport_get()[2:])
    shader.uniform_float("lineWidth", width * ui_scale())
    _draw(shader, "LINES", segments.reshape(-1, 3), colour)


def triangles(corners: Array, colour: Colour) -> None:
    _draw(gpu.shader.from_builtin("UNIFORM_COLOR"), "TRIS", corners.reshape(-1, 3), colour)


def boxes(edges: Any, colour: Colour) -> None:
    """`edges` is rows of left, bottom, right and top, in pixels."""
    corners = np.reshape(edges, (-1, 4))[:, [0, 1, 2, 1, 2, 3, 0, 1, 2, 3, 0, 3]].reshape(-1, 2)
    triangles(np.insert(corners, 2, 0.0, axis=1), colour)


def dots(pixels: Array, radius: float, colour: Colour) -> None:
    """With a dark rim, so that they show on any background."""
    angles = np.linspace(0, 2 * np.pi, 17)
    rim = np.column_stack([np.cos(angles), np.sin(angles), 0 * angles])
    fan = np.stack([0 * rim[1:], rim[:-1], rim[1:]], axis=1) * ui_scale()
    centres = np.insert(pixels, 2, 0.0, axis=1)[:, None, None]
    triangles(centres + fan * (radius + 1.5), (0.0, 0.0, 0.0, 0.8))
    triangles(centres + fan * radius, colour)


def to_pixels(context: Any, points: Array) -> Array:
    """(point, xy) in the region. What is behind the eye is far off."""
    clip = np.insert(points, 3, 1.0, axis=1) @ np.array(context.region_data.perspective_matrix).T
    pixels = (clip[:, :2] / np.maximum(clip[:, 3:], 1e-9) + 1) / 2 * (context.region.width, context.region.height)
    return np.where(clip[:, 3:] > 1e-6, pixels, -1e6)


def text(words: str, x: float, y: float, colour: Colour = WHITE) -> None:
    """Centred on the point."""
    blf.size(0, 11 * ui_scale())
    width, height = blf.dimensions(0, words)
    for offset, ink in ((1, (0.0, 0.0, 0.0, 0.8)), (0, colour)):
        blf.color(0, *ink)
        blf.position(0, round(x - width / 2) + offset, round(y - height / 2) - offset, 0)
        blf.draw(0, words)
