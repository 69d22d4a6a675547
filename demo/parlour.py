"""A small sitting room, open toward -Y and +X. Its door is in the back wall."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..api.common import current_scene
from ..scene.materials import plain_material
from .sets import add_chair, add_door, add_mug, add_obstacle, add_prop, add_turned

_BACK = 2.2  # the y of that wall
_LEFT = -2.7  # and the x of the other
_COLOURS = {
    "Boards": (0.42, 0.27, 0.16),
    "Dark Boards": (0.38, 0.24, 0.14),
    "Plaster": (0.82, 0.78, 0.68),
    "Limewash": (1.0, 0.9, 0.66),
    "Hall": (0.3, 0.3, 0.3),
    "Trim": (0.92, 0.91, 0.87),
    "Door": (0.13, 0.3, 0.3),
    "Walnut": (0.3, 0.16, 0.08),
    "Rug": (0.36, 0.1, 0.08),
    "Rug Field": (0.62, 0.52, 0.38),
    "Sky": (0.6, 0.8, 1.0),
    "Leaves": (0.12, 0.3, 0.1),
    "Clay": (0.55, 0.24, 0.13),
    "Mug": (0.85, 0.08, 0.06),
    "Ochre": (0.8, 0.55, 0.15),
}


@dataclass(frozen=True)
class Parlour:
    door: Any
    mug: Any
    chairs: tuple[Any, Any]  # the nearer to the door first


def build_parlour() -> Parlour:
    _lay_floor()
    door = _raise_walls()
    _paint(add_obstacle("Sideboard", (_LEFT + 0.29, -0.35, 0.12), (0.46, 1.4, 0.76)), "Walnut")
    for y in (-0.95, 0.25):
        _box("Foot", "Walnut", (_LEFT + 0.29, y, 0), (0.38, 0.06, 0.12))
    for y in (-0.69, -0.01):
        _box("Panel", "Boards", (_LEFT + 0.52, y, 0.18), (0.01, 0.62, 0.63))
    lamp = [(0.07, 0), (0.09, 0.12), (0.02, 0.26), (0.015, 0.32), (0.17, 0.32), (0.11, 0.55)]
    _paint(add_turned("Lamp", (_LEFT + 0.27, -0.85, 0.88), lamp), "Trim")
    mug = _paint(add_mug("Mug", (_LEFT + 0.42, 0.05, 0.88), heading=np.pi), "Mug")

    chairs = tuple(
        _paint(add_chair("Chair", (x, 1.45, 0), 0.45, turn), "Walnut") for x, turn in ((0.45, 0.3), (2.15, -0.35))
    )
    table = [(0.2, 0), (0.2, 0.02), (0.03, 0.06), (0.03, 0.57), (0.26, 0.58), (0.26, 0.61)]
    _in_the_way(_paint(add_turned("Table", (1.3, 1.8, 0), table), "Walnut"))
    _pot_plant((-0.45, 1.85, 0))
    return Parlour(door, mug, (chairs[0], chairs[1]))


def _paint(obj: Any, colour: str, casts_shadow: bool = True) -> Any:
    obj.data.materials.append(plain_material(colour, (*_COLOURS[colour], 1)))
    obj.display.show_shadows = casts_shadow
    return obj


def _box(name: str, colour: str, centre: Sequence[float], size: Sequence[float]) -> None:
    """Dressing, which is in nobody's way."""
    _paint(add_prop(name, centre, size), colour, casts_shadow=False)


def _in_the_way(obj: Any) -> None:
    scene = current_scene()
    scene.collection.objects.unlink(obj)
    scene.footwork.obstacles.objects.link(obj)


def _lay_floor() -> None:
    for at, y in enumerate(np.arange(-5, 5, 0.25)):
        _box("Board", ("Boards", "Dark Boards")[at % 2], (1.5, y, -0.05), (12, 0.25, 0.048))
    _box("Rug", "Rug", (0.9, 0.1, -0.01), (3.2, 2.0, 0.009))
    _box("Rug Field", "Rug Field", (0.9, 0.1, -0.01), (2.8, 1.6, 0.01))


def _raise_walls() -> Any:
    """Returns the door."""
    door, wall = add_door("Door", (-1.95, _BACK, 0), width=0.95, wall=0.8)
    _paint(door, "Door")
    _paint(wall, "Plaster", casts_shadow=False)
    _paint(add_obstacle("Back Wall", (3.65, _BACK, 0), (7.7, 0.12, 2.5)), "Plaster", casts_shadow=False)
    _paint(add_obstacle("Side Wall", (_LEFT - 0.06, -0.2, 0), (0.12, 9.6, 4)), "Limewash", casts_shadow=False)
    _box("Frieze", "Plaster", (2.4, _BACK, 2.5), (10.2, 0.12, 1.5))
    _box("Hall", "Hall", (0, 4.6, 0), (6, 0.1, 2.5))
    face = _BACK - 0.065
    _box("Skirting", "Trim", (3.3, face, 0), (8.4, 0.02, 0.12))
    _box("Skirting", "Trim", (_LEFT + 0.005, -1.4, 0), (0.02, 7.2, 0.12))
    for x in (-2.04, -0.94):
        _box("Architrave", "Trim", (x, face, 0), (0.09, 0.02, 2.13))
    _box("Architrave", "Trim", (-1.49, face, 2.13), (1.19, 0.02, 0.09))

    _box("Window", "Trim", (1.3, face, 1.0), (1.7, 0.03, 1.25))
    _box("Sill", "Trim", (1.3, face - 0.02, 0.96), (1.85, 0.08, 0.04))
    for x, z in np.ndindex(3, 2):
        _box("Pane", "Sky", (0.77 + 0.53 * x, face - 0.01, 1.07 + 0.58 * z), (0.48, 0.02, 0.53))
    _box("Picture Frame", "Walnut", (_LEFT + 0.01, -0.1, 1.4), (0.03, 0.9, 0.62))
    _box("Picture", "Sky", (_LEFT + 0.02, -0.1, 1.45), (0.02, 0.8, 0.52))
    _box("Picture", "Ochre", (_LEFT + 0.022, -0.1, 1.45), (0.02, 0.8, 0.2))
    return door


def _pot_plant(place: Sequence[float]) -> None:
    _in_the_way(_paint(add_turned("Pot", place, [(0.12, 0), (0.17, 0.3), (0.185, 0.3), (0.185, 0.34)]), "Clay"))
    blade = [(0.008, 0), (0.04, 0.3), (0.045, 0.55), (0.002, 0.9)]
    for at in range(11):
        leaf = _paint(add_turned("Leaf", (*place[:2], 0.3), blade, sides=6), "Leaves")
        leaf.rotation_euler = (0.06 + 0.022 * at, 0, 2.4 * at)
        leaf.scale = (1, 0.3, 1.1 - 0.035 * at)
