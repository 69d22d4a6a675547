"""Draws the route of a take, and a ghost of the pose at each join.

The chosen beat is in the colours of its behaviours, and stale ones are dashed. Other selected characters show only
their routes. All is put on the GPU once, and drawn from there until the scene changes.
"""

from functools import lru_cache
from typing import Any

import gpu
import numpy as np

from ...scene.lookup import chosen_beat
from ...scene.space import metres_per_unit
from ...solvers.arrays import UP, Array
from ...take.records import Record
from .. import drawing, take_watcher

# Blender's colours for collections, so that a list can show the same as icons.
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
_OVER = ("Step Over", "Step Onto", "Vault", "Jump")
_SWATCHES = dict.fromkeys(_WALKING, 4) | dict.fromkeys(_OVER, 2) | {"Jog": 3, "Duck": 5, "Crawl": 6, "Wait": 8}
_OTHER = 7
_ROUTE = (0.75, 0.85, 0.95, 0.8)
_STALE = (1.0, 0.6, 0.15, 1.0)
_GHOST = (0.6, 0.78, 1.0, 0.14)
_CHOSEN_GHOST = (0.55, 1.0, 0.6, 0.26)
_STALE_GHOST = (1.0, 0.6, 0.15, 0.16)
_LIFT = 0.02  # metres above the ground
_MOST_GHOSTS = 12  # on each side of the chosen beat: more would hide the set


def swatch_of(behaviour: str) -> str:
    return f"COLLECTION_COLOR_0{_SWATCHES.get(behaviour, _OTHER)}"


def _segments(trace: Any) -> Array:
    """(line, from/to, xyz)."""
    return np.stack([trace.course[:-1], trace.course[1:]], axis=1) + _LIFT * UP


def _by_behaviour(beat: Any, trace: Any) -> dict[drawing.Colour, Array]:
    rows = Record.of(beat).behaviours or [("Walk", 0)]
    at = np.maximum(np.searchsorted([start for _, start in rows], trace.frames[:-1], side="right") - 1, 0)
    swatches = np.array([_SWATCHES.get(name, _OTHER) for name, _ in rows])[at]
    return {_COLOURS[swatch]: _segments(trace)[swatches == swatch] for swatch in np.unique(swatches)}


@lru_cache(maxsize=512)
def _ghost(trace: Any) -> Array:
    """(triangle, corner, xyz): a hull round each part of the body."""
    from scipy.spatial import ConvexHull

    parts = (points for points in trace.ghost if np.ptp(points, axis=0).max() > 1e-3)
    return np.concatenate([points[_outward(ConvexHull(points, qhull_options="QJ"))] for points in parts])


def _outward(hull: Any) -> Array:
    """Its triangles, wound so that their backs can be left out."""
    a, b, c = hull.points[hull.simplices].swapaxes(0, 1)
    is_inward = np.einsum("ij,ij->i", np.cross(b - a, c - a), hull.equations[:, :3]) < 0
    return np.where(is_inward[:, None], hull.simplices[:, ::-1], hull.simplices)


def _traced(rig: Any) -> list[tuple[Any, Any]]:
    from ...take.traces import trace_of

    return [(beat, trace) for beat in rig.footwork.beats if beat.use and beat.trace and (trace := trace_of(beat))]


def _routes(rig: Any, others: list[Any], unit: float) -> list[drawing.Shape]:
    chosen = chosen_beat(rig)
    stale = take_watcher.reasons(rig)
    strokes: dict[tuple[drawing.Colour, float], list[Array]] = {}
    for beat, trace in _traced(rig):
        width = 5 if beat == chosen else 2
        found: dict[drawing.Colour, Array]
        if beat.uid in stale:
            found = {_STALE: _segments(trace)[::2]}
        else:
            found = _by_behaviour(beat, trace) if beat == chosen else {_ROUTE: _segments(trace)}
        for colour, lines in found.items():
            strokes.setdefault((colour, width), []).append(lines)
    for other in others:
        strokes.setdefault((_ROUTE, 1.5), []).extend(_segments(trace) for _, trace in _traced(other))
    return [
        drawing.Shape.of_lines(np.concatenate(lines) / unit, colour, width)
        for (colour, width), lines in strokes.items()
        if lines
    ]


def _ghosts(rig: Any, unit: float) -> list[drawing.Shape]:
    chosen = chosen_beat(rig)
    stale = take_watcher.reasons(rig)
    traced = _traced(rig)
    at = next((at for at, (beat, _) in enumerate(traced) if beat == chosen), 0)
    found: dict[drawing.Colour, list[Array]] = {}
    for beat, trace in traced[max(at - _MOST_GHOSTS, 0) : at + _MOST_GHOSTS + 1]:
        colour = _STALE_GHOST if beat.uid in stale else _CHOSEN_GHOST if beat == chosen else _GHOST
        found.setdefault(colour, []).append(_ghost(trace))
    return [drawing.Shape.of_triangles(np.concatenate(each) / unit, colour) for colour, each in found.items()]


def draw_in_space(rig: Any, context: Any) -> None:
    settings = context.scene.footwork
    unit = metres_per_unit(context.scene)
    shapes = []
    if settings.show_route:
        others = [obj for obj in context.selected_objects if obj.type == "ARMATURE" and obj != rig]
        key = "routes", rig.session_uid, *(obj.session_uid for obj in others)
        shapes += take_watcher.kept(key, lambda: _routes(rig, others, unit))
    if settings.show_ghosts:
        shapes += take_watcher.kept(("ghosts", rig.session_uid), lambda: _ghosts(rig, unit))
    gpu.state.depth_test_set("LESS_EQUAL")
    for shape in shapes:
        gpu.state.face_culling_set("NONE" if shape.width else "BACK")
        shape.draw()
    gpu.state.face_culling_set("NONE")
    gpu.state.depth_test_set("NONE")
