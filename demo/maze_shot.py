"""A walk through a hedge maze and up to a terrace, from nothing but a goal."""

from collections.abc import Callable
from typing import Any

import bpy
import numpy as np

from .. import api
from ..scene.materials import plain_material
from .sets import add_floor, add_ground, add_obstacle, add_prism, stair_profile

EYE = (-1.2, -5.4, 3.6)
_CELL, _THICK, _HIGH = 0.8, 0.3, 0.45
# The walk begins at S, and the stairs are past the opening on the right.
_PLAN = """\
###########
#     #
# ### # ###
#   #     #
### ##### #
#S  #     #
###########"""
_STEPS, _RISE, _TREAD = 3, 0.17, 0.32


def _build_set() -> tuple[tuple[float, float], tuple[float, float, float]]:
    """Returns the start and the goal."""
    add_floor()
    rows = _PLAN.splitlines()[::-1]
    cells = {(x, y): mark for y, row in enumerate(rows) for x, mark in enumerate(row)}
    for (x, y), mark in cells.items():
        for way in np.eye(2, dtype=int):
            if mark == cells.get((x + way[0], y + way[1])) == "#":
                size = (*(way * _CELL + _THICK), _HIGH + 0.002 * way[0] + 0.001 * ((x + y) % 2))  # no tops in one plane
                hedge = add_obstacle("Hedge", ((x + way[0] / 2) * _CELL, (y + way[1] / 2) * _CELL), size)
                hedge.data.materials.append(plain_material("Hedge", (0.25, 0.5, 0.3, 1)))
    foot, top, lane = len(rows[0]) * _CELL + 0.4, _STEPS * _RISE, 5 * _CELL
    terrace = add_ground(
        add_prism("Terrace", np.vstack([stair_profile(foot, _STEPS, _TREAD, _RISE), (foot + 4, top)]), 2.4)
    )
    terrace.location.y = lane
    terrace.data.materials.append(plain_material("Stone", (0.9, 0.88, 0.82, 1)))
    x, y = next(cell for cell, mark in cells.items() if mark == "S")
    return (x * _CELL, y * _CELL), (foot + 2.6, lane, top)


def make(say: Callable[[str], None]) -> tuple[Any, list[int]]:
    """Returns the armature, and frames that tell the story."""
    scene: Any = bpy.context.scene
    footwork: Any = bpy.ops.footwork  # type: ignore[attr-defined]
    say("Building the maze and the mannequin")
    start, goal = _build_set()
    footwork.add_character()
    rig: Any = bpy.context.object
    rig.location.xy = start
    api.place_goal(rig, goal, -np.pi / 2)

    say("Walking to the goal")
    footwork.walk_to()
    scene.frame_end = round(rig.footwork.bake.curve_frame_range[1])
    shares = (0.05, 0.2, 0.36, 0.52, 0.68, 0.83, 1.0)
    return rig, [round(scene.frame_start + share * (scene.frame_end - scene.frame_start)) for share in shares]
