"""A backflip is made physical on top of a crate, which the clip never saw."""

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from .. import api
from ..scene.materials import plain_material
from .acrobatics import write_bvh
from .sets import add_floor, add_obstacle

EYE = (0.8, -5.6, 0.7)


def make(say: Callable[[str], None]) -> tuple[Any, list[int]]:
    """Returns the armature, and frames that tell the story."""
    scene: Any = bpy.context.scene
    say("Retargeting a backflip")
    add_floor()
    rig = api.add_character()
    rig.rotation_euler.z = np.pi / 2
    with tempfile.TemporaryDirectory() as folder:
        scene.frame_end = api.retarget(rig, write_bvh("backflip", Path(folder))).frame_end
    add_obstacle("Crate", (0.15, 0, 0), (0.7, 0.9, 0.3)).data.materials.append(
        plain_material("Crate", (0.3, 0.45, 0.6, 1))
    )
    say("Simulating")
    for note in api.simulate(rig, 1, scene.frame_end).notes:
        say(note)
    return rig, np.linspace(6, scene.frame_end, 7).round().astype(int).tolist()
