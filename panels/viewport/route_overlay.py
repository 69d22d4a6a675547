"""Draws the navigation mesh, the corridor and the path, and how far a search came that found no way."""

from typing import Any

import gpu
import numpy as np

from ...scene.live.route_view import dead_ends, views
from ...scene.space import metres_per_unit
from ...solvers.arrays import UP, Array
from .. import drawing

_EDGE, _WALL = (0.1, 0.4, 0.9, 0.7), (0.1, 0.4, 0.9, 1.0)  # dark enough for a pale floor
_CORRIDOR, _PATH = (0.1, 0.4, 0.9, 0.2), (1.0, 0.55, 0.1, 1.0)


def draw_in_space(rig: Any, context: Any) -> None:
    if not context.scene.footwork.show_route:
        return
    for each in {rig, *context.selected_objects}:
        if len(way := dead_ends.get(each.session_uid, np.zeros((0, 3)))):
            way = np.vstack([way + 0.03 * UP, way[-1] + UP]) / metres_per_unit(context.scene)
            drawing.lines(np.stack([way[:-1], way[1:]], axis=1), drawing.RED, 4)
    if (view := views.get(rig.session_uid)) is None:
        return

    def shown(points: Array) -> Array:
        return (points + 0.012 * UP) / metres_per_unit(context.scene)

    gpu.state.depth_test_set("LESS_EQUAL")
    drawing.triangles(shown(view.corridor), _CORRIDOR)
    drawing.lines(shown(view.edges), _EDGE, 1)
    drawing.lines(shown(view.walls), _WALL, 1.5)
    drawing.lines(shown(np.stack([view.path[:-1], view.path[1:]], axis=1)), _PATH, 3)
    gpu.state.depth_test_set("NONE")
    posts = np.stack([view.trouble, view.trouble + UP], axis=1)
    drawing.lines(shown(np.vstack([posts, np.stack([view.trouble[:-1], view.trouble[1:]], axis=1)])), drawing.RED, 4)
