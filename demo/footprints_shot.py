"""A walk round a bend and up stairs, then a run with a leap, made with the operators that the panel calls."""

from collections.abc import Callable
from typing import Any

import bpy
import numpy as np

from ..scene.clock import frame_rate
from ..scene.materials import plain_material
from ..scene.set.curves import add_curve
from ..scene.set.prints import read_prints
from .sets import add_floor, add_ground, add_prism, stair_profile

EYE = (1.0, -4.9, 1.0)
_STEPS, _RISE, _TREAD = 5, 0.17, 0.3
_TOP = _STEPS * _RISE
_GAP = (8.4, 10.3)


def _build_set() -> None:
    add_floor()
    near = np.vstack([stair_profile(1.0, _STEPS, _TREAD, _RISE), (_GAP[0], _TOP)])
    for name, profile in (("Stairs", near), ("Far Side", np.array([(_GAP[1], 0), (_GAP[1], _TOP), (17, _TOP)]))):
        add_ground(add_prism(name, profile, 1.8)).data.materials.append(plain_material("Stone", (0.9, 0.88, 0.82, 1)))


def make(say: Callable[[str], None]) -> tuple[Any, list[int]]:
    """Returns the armature, and frames that tell the story."""
    scene: Any = bpy.context.scene
    footwork: Any = bpy.ops.footwork  # type: ignore[attr-defined]
    say("Building the set and the mannequin")
    _build_set()
    footwork.add_character()
    rig: Any = bpy.context.object

    say("Laying footprints")
    walk = add_curve("Walk", np.array([(-2.4, 2.9, 0), (-2.0, 0.9, 0), (-0.4, 0.03, 0), (1, 0, 0), (3.2, 0, 0)]), scene)
    run = add_curve("Run", np.array([(3.2, 0, _TOP), (15.5, 0, _TOP)]), scene)
    footwork.footprints_from_curve(curve=walk.name)
    footwork.footprints_from_curve(curve=run.name, gait="RUN", speed=3.6, append=True)

    say("Baking")
    footwork.bake_footprints()
    scene.frame_end = round(rig.footwork.bake.curve_frame_range[1])

    prints, objects = read_prints(rig, scene)
    for obj in objects:
        obj.hide_render = False
    leap = int(prints.flight_before.argmax())
    climbing = int((prints.positions[:, 2] > 2.5 * _RISE).argmax())
    times = [
        prints.land[4],
        prints.land[7] + 0.04,
        prints.land[climbing] - 0.1,
        prints.land[leap - 2] - 0.06,
        prints.land[leap] - prints.flight_before[leap] / 2,
        prints.land[leap] + 0.1,
        prints.land[-1] + 0.6,
    ]
    return rig, [scene.frame_start + round(time * frame_rate(scene)) for time in times]
