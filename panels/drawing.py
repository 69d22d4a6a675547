"""Lines, boxes and text on the GPU."""

from collections.abc import Sequence
from dataclasses import dataclass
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
TEXT_SIZE = 11


def ui_scale() -> float:
    preferences: Any = bpy.context.preferences
    return preferences.system.ui_scale


@dataclass(frozen=True)
class Shape:
    """Lines or triangles on the GPU, which can be drawn any number of times."""

    shader: Any
    batch: Any  # None if there is nothing to draw
    colour: Colour
    width: float = 0.0  # of lines, in pixels

    @classmethod
    def _of(cls, name: Any, kind: Any, points: Array, colour: Colour, width: float) -> "Shape":
        shader = gpu.shader.from_builtin(name)
        positions: Any = np.ascontiguousarray(points.reshape(-1, 3), dtype=np.float32)
        return cls(
            shader, batch_for_shader(shader, kind, {"pos": positions}) if len(positions) else None, colour, width
        )

    @classmethod
    def of_lines(cls, segments: Array, colour: Colour, width: float) -> "Shape":
        """`segments` is (..., start/end, xyz)."""
        return cls._of("POLYLINE_UNIFORM_COLOR", "LINES", segments, colour, width)

    @classmethod
    def of_triangles(cls, corners: Array, colour: Colour) -> "Shape":
        return cls._of("UNIFORM_COLOR", "TRIS", corners, colour, 0.0)

    def draw(self) -> None:
        if self.batch is None:
            return
        state: Any = gpu.state
        if self.width:
            self.shader.uniform_float("viewportSize", state.viewport_get()[2:])
            self.shader.uniform_float("lineWidth", self.width * ui_scale())
        self.shader.uniform_float("color", self.colour)
        state.blend_set("ALPHA")
        self.batch.draw(self.shader)
        state.blend_set("NONE")


def lines(segments: Array, colour: Colour, width: float) -> None:
    Shape.of_lines(segments, colour, width).draw()


def triangles(corners: Array, colour: Colour) -> None:
    Shape.of_triangles(corners, colour).draw()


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


def text(words: str, x: float, y: float, colour: Colour = WHITE, size: float = TEXT_SIZE) -> None:
    """Centred on the point."""
    blf.size(0, size * ui_scale())
    width = blf.dimensions(0, words)[0]
    height = blf.dimensions(0, "H")[1]
    for offset, ink in ((1, (0.0, 0.0, 0.0, 0.8)), (0, colour)):
        blf.color(0, *ink)
        blf.position(0, round(x - width / 2) + offset, round(y - height / 2) - offset, 0)
        blf.draw(0, words)


def text_within(words: str, left: float, right: float, y: float, size: float) -> None:
    """Centred between two edges, and cut short if it is too long."""
    blf.size(0, size * ui_scale())
    width = blf.dimensions(0, words)[0]
    if width > right - left:
        words = words[: max(int(len(words) * (right - left) / width), 0)].rstrip(" (,")
    text(words, (left + right) / 2, y, size=size)
