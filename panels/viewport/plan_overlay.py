"""Draws plans as paths in the colours of their behaviours, and how far a search came that found none."""

import json
from functools import lru_cache
from typing import Any

import numpy as np

from ...scene.live.route_view import dead_ends
from ...scene.space import metres_per_unit
from ...solvers.arrays import UP, Array
from .. import drawing

# Blender's colours for collections, so that the list can show the same as icons.
_COLOURS = {
    2: (0.95, 0.64, 0.33, 1.0),
    3: (0.95, 0.86, 0.33, 1.0),
    4: (0.48, 0.8, 0.48, 1.0),
    5: (0.36, 0.71, 0.92, 1.0),
    6: (0.55, 0.35, 0.85, 1.0),
    7: (0.78, 0.45, 0.72, 1.0),
    8: (0.48, 0.33, 0.25, 1.0),
}
_WALKING = ("Start", "Walk", "Veer", "Turn", "Sharp Turn", "Stop", "Turn on the Spot", "Shuffle")
_SWATCHES = dict.fromkeys(_WALKING, 4) | {"Jog": 3, "Jump": 2, "Step Over": 2, "Duck": 5, "Crawl": 6, "Wait": 8}
_OTHER = 7


def swatch_of(behaviour: str) -> str:
    return f"COLLECTION_COLOR_0{_SWATCHES.get(behaviour, _OTHER)}"


@lru_cache(maxsize=1024)
def _strokes(path: str, rows: tuple[tuple[str, int], ...]) -> dict[int, Array]:
    """(line, from/to, xyz) by swatch. Where it stands, a post."""
    points = np.reshape(json.loads(path), (-1, 4))
    at = np.maximum(np.searchsorted([start for _, start in rows], points[:-1, 0], side="right") - 1, 0)
    swatches = np.array([_SWATCHES.get(name, _OTHER) for name, _ in rows])[at]
    lines = np.stack([points[:-1, 1:], points[1:, 1:]], axis=1) + 0.02 * UP
    lines[(swatches >= _OTHER) & (np.abs(lines[:, 1] - lines[:, 0]).max(axis=1) < 0.02), 1] += 0.35 * UP
    return {int(swatch): lines[swatches == swatch] for swatch in np.unique(swatches)}


def draw_in_space(rig: Any, context: Any) -> None:
    settings, unit = context.scene.footwork, metres_per_unit(context.scene)
    if not settings.show_route or settings.tool != "PLAN":
        return
    strokes: dict[int, list[Array]] = {}
    rigs = {rig, *(obj for obj in context.selected_objects if obj.type == "ARMATURE")}
    for each in rigs:
        plan = each.footwork.plan
        if each.footwork.baked_by == "PLAN" and plan.planned and plan.path:
            for swatch, lines in _strokes(
                plan.path, tuple((row.name, row.frame_start) for row in plan.planned)
            ).items():
                strokes.setdefault(swatch, []).append(lines)
    for swatch, found in strokes.items():
        drawing.lines(np.concatenate(found) / unit, _COLOURS[swatch], 4)
    for each in rigs:
        if len(way := dead_ends.get(each.session_uid, np.zeros((0, 3)))):
            way = np.vstack([way + 0.03 * UP, way[-1] + UP])
            drawing.lines(np.stack([way[:-1], way[1:]], axis=1) / unit, drawing.RED, 4)
