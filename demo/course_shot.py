"""An obstacle course that takes a duck, a jump, a wait and a crawl, from nothing but a goal."""

from collections.abc import Callable
from typing import Any

import bpy
import numpy as np

from .. import api
from ..scene.clock import frame_rate
from ..scene.materials import plain_material
from .sets import add_ground, add_obstacle, add_prism

EYE = (0.6, -6.2, 1.6)
_STONE, _WOOD, _RED = (0.9, 0.88, 0.82, 1), (0.3, 0.45, 0.6, 1), (0.75, 0.2, 0.15, 1)


def build_course(leg: float, height: float) -> float:
    """A causeway along +X with no way round anything, sized to a body. Returns its length."""
    size, scene = leg / 0.85, bpy.context.scene
    wide = 2.0 * size

    def block(name: str, x: float, length: float, bottom: float, top: float, colour: tuple[float, ...] = _WOOD) -> Any:
        box = add_obstacle(name, (x * size, 0, bottom), (length * size, wide + 0.2, top - bottom))
        box.data.materials.append(plain_material(name, colour))
        return box

    for ends in ((-1.5, 18.5), (19.3, 37)):
        way = add_ground(add_prism("Causeway", np.column_stack([np.multiply(ends, size), (0, 0)]), wide))
        way.data.materials.append(plain_material("Stone", _STONE))
    block("Beam", 4, 0.3, 0.85 * height, 0.85 * height + 0.25 * size)
    block("Log", 11.5, 0.25, 0, 0.25 * size)
    block("Tunnel", 32, 1.6, 0.54 * height, 0.54 * height + 0.15 * size)
    cart = block("Cart", 26.5, 1.2, 0, 0.75 * height, _RED)
    for seconds, y in ((0, -0.2), (25, 0.2), (28, 3.5)):
        cart.location.y = y * size
        cart.keyframe_insert("location", index=1, frame=1 + seconds * size**0.5 * frame_rate(scene))
    cart.location.y = -0.2 * size
    return 35.5 * size


def make(say: Callable[[str], None]) -> tuple[Any, list[int]]:
    """Returns the armature, and frames that tell the story."""
    scene: Any = bpy.context.scene
    footwork: Any = bpy.ops.footwork  # type: ignore[attr-defined]
    say("Building the course and the mannequin")
    footwork.add_character()
    rig: Any = bpy.context.object
    rig.rotation_euler.z = np.pi / 2
    api.place_goal(rig, (build_course(0.85, 1.75), 0, 0), -np.pi / 2)

    say("Planning")
    footwork.plan()
    rows = rig.footwork.plan.planned
    scene.frame_end = rows[-1].frame_end

    def during(name: str, share: float, which: int = 0) -> int:
        row = [row for row in rows if row.name == name][which]
        return round(row.frame_start + share * (row.frame_end - row.frame_start))

    moments = [("Duck", 0.5), ("Step Over", 0.35), ("Jump", 0.5), ("Wait", 0.5, -1), ("Crawl", 0.1), ("Crawl", 0.5)]
    return rig, [*sorted(during(*each) for each in moments), scene.frame_end]  # type: ignore[arg-type]
