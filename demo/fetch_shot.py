"""A mug goes from a table to a shelf, and a crate from the floor to the table."""

from collections.abc import Callable
from typing import Any

import bpy
import numpy as np

from .. import api
from ..scene.materials import plain_material
from .sets import add_floor, add_marker, add_obstacle, add_prop

EYE = (2.4, -3.9, 0.9)


def _furnish() -> None:
    table = [((2.0, 1.2, 0.7), (1.2, 0.7, 0.05))]
    table += [((2 + x, 1.2 + y, 0.0), (0.06, 0.06, 0.7)) for x in (-0.53, 0.53) for y in (-0.28, 0.28)]
    shelves = [((-1.3, 1.4, z), (1.0, 0.35, 0.03)) for z in (0.4, 0.85, 1.3, 1.75)]
    shelves += [((-1.3 + x, 1.4, 0), (0.03, 0.35, 1.78)) for x in (-0.515, 0.515)]
    for name, boxes in (("Table", table), ("Shelves", shelves)):
        for centre, size in boxes:
            add_obstacle(name, centre, size).data.materials.append(plain_material("Furniture", (0.9, 0.88, 0.82, 1)))


def make(say: Callable[[str], None]) -> tuple[Any, list[int]]:
    """Returns the armature, and frames that tell the story."""
    scene: Any = bpy.context.scene
    footwork: Any = bpy.ops.footwork  # type: ignore[attr-defined]
    say("Building the room and the mannequin")
    add_floor()
    _furnish()
    mug, crate = (
        add_prop("Mug", (1.8, 1.0, 0.75), (0.075, 0.075, 0.13)),
        add_prop("Crate", (-1.2, -1.2, 0), (0.32, 0.32, 0.26)),
    )
    for prop, colour in ((mug, (0.75, 0.2, 0.15, 1)), (crate, (0.3, 0.45, 0.6, 1))):
        prop.data.materials.append(plain_material(prop.name, colour))
    footwork.add_character()
    rig: Any = bpy.context.object
    rig.rotation_euler.z = np.pi / 2
    api.add_task(rig, "PUT_DOWN", add_marker("On the Shelf", (-1.2, 1.32, 1.33)), mug)
    api.add_task(rig, "PUT_DOWN", add_marker("On the Table", (2.1, 1.1, 0.75)), crate)
    api.add_task(rig, "GO", add_marker("Exit", (3.6, -0.8, 0)))

    say("Planning")
    footwork.plan()
    rows = rig.footwork.plan.planned
    scene.frame_end = rows[-1].frame_end
    grabs, releases = ([row for row in rows if row.name == name] for name in ("Grab", "Release"))
    carried = [(grab.frame_end + release.frame_start) // 2 for grab, release in zip(grabs, releases, strict=True)]
    return rig, sorted(
        [*(row.frame_end for row in grabs), *(row.frame_start for row in releases), *carried, grabs[1].frame_end + 22]
    )
