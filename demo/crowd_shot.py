"""Twenty characters cross a square among its planters, each to the far side."""

from collections.abc import Callable
from typing import Any

import bpy
import numpy as np

from .. import api
from ..scene.materials import plain_material
from .sets import add_floor, add_obstacle

EYE = (3.0, -15.0, 7.5)


def make(say: Callable[[str], None]) -> tuple[Any, list[int]]:
    """Returns the armature that the camera follows, and frames that tell the story."""
    scene: Any = bpy.context.scene
    footwork: Any = bpy.ops.footwork  # type: ignore[attr-defined]
    say("Building the square and scattering the mannequin")
    add_floor()
    for x, y in ((3, 3), (-3, 3), (3, -3), (-3, -3)):
        add_obstacle("Planter", (x, y), (1.3, 1.3, 0.6)).data.materials.append(
            plain_material("Hedge", (0.25, 0.5, 0.3, 1))
        )
    footwork.add_character()
    rig: Any = bpy.context.object
    rig.location.x, rig.rotation_euler.z = -6, np.pi / 2
    api.place_goal(rig, (6, 0, 0))
    square = bpy.data.objects.new("Square", None)
    square.empty_display_type, square.empty_display_size = "CUBE", 8
    scene.collection.objects.link(square)
    scene.footwork.crowd.area = square
    footwork.scatter(count=19)
    rig.select_set(True)

    say("Planning")
    footwork.plan()
    last = rig.footwork.plan.planned[-1].frame_end
    return rig, np.linspace(0.1 * last, 0.9 * last, 7).astype(int).tolist()
