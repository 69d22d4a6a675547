"""A garden café, open toward -Y. A lane leads along X to its door, and a square lies behind its hedge."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .dressing import box, in_the_way, paint, pot_plant
from .sets import add_chair, add_door, add_ground, add_marker, add_mug, add_obstacle, add_prism, add_turned

_WALL = -3.0  # its x
_HEDGE = 3.2  # its y
_TABLE = [(0.22, 0), (0.22, 0.02), (0.03, 0.06), (0.03, 0.7), (0.36, 0.71), (0.36, 0.74)]


@dataclass(frozen=True)
class Cafe:
    floor: Any
    door: Any
    mug: Any
    table: Any
    coaster: Any  # a place on the table
    chair: Any
    crates: list[Any]
    sides: tuple[Any, Any]  # of the square, for a crowd to cross between


def build_cafe() -> Cafe:
    floor = paint(add_ground(add_prism("Floor", np.array([(-60.0, 0), (60, 0)]), 120)), "Paving", casts_shadow=False)
    for at, x in enumerate(np.arange(_WALL + 0.2, 10, 0.3)):
        box("Board", ("Boards", "Dark Boards")[at % 2], (x, _HEDGE / 2 - 3, 0), (0.3, _HEDGE + 6, 0.002))
    puddle = paint(add_turned("Puddle", (-7.2, 0, 0), [(0.45, 0), (0.45, 0.002)]), "Sky", casts_shadow=False)
    puddle.scale.y = 1.9
    door, wall = add_door("Gate", (_WALL, 0.5, 0), heading=-np.pi / 2, width=1.0, wall=0.5)
    wall.name = "Wall"
    paint(door, "Door")
    paint(wall, "Plaster")
    paint(add_obstacle("Long Wall", (_WALL, (_HEDGE + 1) / 2, 0), (0.12, _HEDGE - 1, 2.5)), "Plaster")
    paint(add_obstacle("Hedge", (3.5, _HEDGE, 0), (13, 0.5, 0.8)), "Leaves")
    paint(add_obstacle("Counter", (-0.6, 1.7, 0), (1.6, 0.5, 0.9)), "Walnut")
    mug = paint(add_mug("Mug", (-0.3, 1.55, 0.9), heading=np.pi / 2), "Mug")
    table = in_the_way(paint(add_turned("Table", (2.9, 1.7, 0), _TABLE), "Trim"))
    coaster = add_marker("Coaster", (-0.12, -0.16, 0.74))
    coaster.parent = table
    chair = paint(add_chair("Chair", (4.1, 1.8, 0), 0.45, -0.3), "Walnut")
    for x in (-2.4, 6.4, 9.4):
        pot_plant((x, 2.4, 0))
    crates = [
        paint(add_obstacle("Crate", (7.6, side - 0.2, 0.4 * level), (0.4, 0.4, 0.4)), "Ochre")
        for side, level in ((-0.21, 0), (0.21, 0), (0, 1))
    ]
    for crate in crates:
        crate.footwork.prop.mass = 0.6
    return Cafe(floor, door, mug, table, coaster, chair, crates, (_area("West", -16), _area("East", 23)))


def _area(name: str, x: float) -> Any:
    area = add_marker(name, (x, 8, 0))
    area.empty_display_type, area.empty_display_size, area.scale = "CUBE", 1, (15, 3, 0.01)
    return area
