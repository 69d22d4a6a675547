"""A hound walks round a bend and up steps, trots, and then gallops and leaps a gap."""

from collections.abc import Callable
from typing import Any

import bpy
import numpy as np

from ..scene.clock import frame_rate
from ..scene.materials import plain_material
from ..scene.set.curves import add_curve
from ..scene.set.prints import read_prints
from .sets import add_floor, add_ground, add_prism, stair_profile

EYE = (0.9, -3.9, 0.7)
TILE = (440, 360)
_STEPS, _RISE, _TREAD = 4, 0.13, 0.36
_TOP = _STEPS * _RISE
_GAP = (16.0, 17.4)


def _build_set() -> None:
    add_floor()
    near = np.vstack([stair_profile(1.0, _STEPS, _TREAD, _RISE), (_GAP[0], _TOP)])
    for name, profile in (("Steps", near), ("Far Side", np.array([(_GAP[1], 0), (_GAP[1], _TOP), (28, _TOP)]))):
        add_ground(add_prism(name, profile, 1.8)).data.materials.append(plain_material("Stone", (0.9, 0.88, 0.82, 1)))


def make(say: Callable[[str], None]) -> tuple[Any, list[int]]:
    """Returns the armature, and frames that tell the story."""
    scene: Any = bpy.context.scene
    footwork: Any = bpy.ops.footwork  # type: ignore[attr-defined]
    say("Building the set and the hound")
    _build_set()
    footwork.add_character(kind="QUADRUPED")
    rig: Any = bpy.context.object

    say("Laying footprints")
    lines = {
        "WALK": [(-2.4, 2.4, 0), (-2.0, 0.9, 0), (-0.6, 0.03, 0), (1, 0, 0), (3.6, 0, 0)],
        "TROT": [(3.6, 0, _TOP), (8, 0, _TOP)],
        "GALLOP": [(8, 0, _TOP), (26, 0, _TOP)],
    }
    for gait, points in lines.items():
        curve = add_curve(gait.title(), np.array(points), scene)
        footwork.footprints_from_curve(curve=curve.name, gait=gait, append=gait != "WALK")

    say("Baking")
    footwork.bake_footprints()
    scene.frame_end = round(rig.footwork.bake.curve_frame_range[1])

    prints = read_prints(rig, scene)[0]
    leap = int(prints.flight_before.argmax())
    passing = [prints.land[(prints.positions[:, 0] > x).argmax()] for x in (-1.4, 2.2, 6.0, 13.5)]
    flying = prints.land[leap] - prints.flight_before[leap] * np.array([0.9, 0.5, -0.1])
    return rig, [scene.frame_start + round(time * frame_rate(scene)) for time in (*passing, *flying)]
