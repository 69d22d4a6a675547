"""A character is shoved backward into a stack of boxes, goes down with them, gets up and walks off."""

from collections.abc import Callable
from typing import Any

import bpy
import numpy as np

from .. import api
from ..scene.materials import plain_material
from .sets import add_floor, add_obstacle

EYE = (0.6, -6.4, 1.0)
TILE = (340, 340)


def make(say: Callable[[str], None]) -> tuple[Any, list[int]]:
    """Returns the armature, and frames that tell the story."""
    scene: Any = bpy.context.scene
    add_floor()
    rig = api.add_character()
    rig.rotation_euler.z = np.pi / 2
    paint = plain_material("Box", (0.3, 0.45, 0.6, 1))
    for side, level in ((-0.21, 0), (0.21, 0), (0, 1), (0.04, 2)):
        box = add_obstacle("Box", (-1.5, side, 0.4 * level), (0.4, 0.4, 0.4))
        box.data.materials.append(paint)
        box.footwork.prop.mass = 1.5
    api.add_beat(rig, "WAIT", seconds=0.7)
    api.add_beat(rig, "FALL", force=600)
    api.push_beat(rig, 1)
    goal = bpy.data.objects.new("Goal", None)
    goal.location = (1, -0.5, 0)
    scene.collection.objects.link(goal)
    api.add_beat(rig, "GO", target=goal, stop=True)
    say("Simulating")
    for note in api.solve_take(rig).notes:
        say(note)
    _, fall, go = rig.footwork.beats
    scene.frame_end = go.frame_end
    falling = fall.frame_start + np.array([0.2, 0.45, 0.75, 1.8]) * scene.render.fps
    rising = go.frame_start + np.array([0.25, 0.45, 0.8]) * (go.frame_end - go.frame_start)
    return rig, np.r_[falling, rising].round().astype(int).tolist()
