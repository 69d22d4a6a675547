"""A small sitting room, open toward -Y and +X. Its door is in the back wall."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .dressing import box, in_the_way, paint, pot_plant
from .sets import add_chair, add_door, add_mug, add_obstacle, add_turned

_BACK = 2.2  # the y of that wall
_LEFT = -2.7  # and the x of the other


@dataclass(frozen=True)
class Parlour:
    door: Any
    mug: Any
    chairs: tuple[Any, Any]  # the nearer to the door first


def build_parlour() -> Parlour:
    _lay_floor()
    door = _raise_walls()
    paint(add_obstacle("Sideboard", (_LEFT + 0.29, -0.35, 0.12), (0.46, 1.4, 0.76)), "Walnut")
    for y in (-0.95, 0.25):
        box("Foot", "Walnut", (_LEFT + 0.29, y, 0), (0.38, 0.06, 0.12))
    for y in (-0.69, -0.01):
        box("Panel", "Boards", (_LEFT + 0.52, y, 0.18), (0.01, 0.62, 0.63))
    lamp = [(0.07, 0), (0.09, 0.12), (0.02, 0.26), (0.015, 0.32), (0.17, 0.32), (0.11, 0.55)]
    paint(add_turned("Lamp", (_LEFT + 0.27, -0.85, 0.88), lamp), "Trim")
    mug = paint(add_mug("Mug", (_LEFT + 0.42, 0.05, 0.88), heading=np.pi), "Mug")

    chairs = tuple(
        paint(add_chair("Chair", (x, 1.45, 0), 0.45, turn), "Walnut") for x, turn in ((0.45, 0.3), (2.15, -0.35))
    )
    table = [(0.2, 0), (0.2, 0.02), (0.03, 0.06), (0.03, 0.57), (0.26, 0.58), (0.26, 0.61)]
    in_the_way(paint(add_turned("Table", (1.3, 1.8, 0), table), "Walnut"))
    pot_plant((-0.45, 1.85, 0))
    return Parlour(door, mug, (chairs[0], chairs[1]))


def _lay_floor() -> None:
    for at, y in enumerate(np.arange(-5, 5, 0.25)):
        box("Board", ("Boards", "Dark Boards")[at % 2], (1.5, y, -0.05), (12, 0.25, 0.048))
    box("Rug", "Rug", (0.9, 0.1, -0.01), (3.2, 2.0, 0.009))
    box("Rug Field", "Rug Field", (0.9, 0.1, -0.01), (2.8, 1.6, 0.01))


def _raise_walls() -> Any:
    """Returns the door."""
    door, wall = add_door("Door", (-1.95, _BACK, 0), width=0.95, wall=0.8)
    paint(door, "Door")
    paint(wall, "Plaster", casts_shadow=False)
    paint(add_obstacle("Back Wall", (3.65, _BACK, 0), (7.7, 0.12, 2.5)), "Plaster", casts_shadow=False)
    paint(add_obstacle("Side Wall", (_LEFT - 0.06, -0.2, 0), (0.12, 9.6, 4)), "Limewash", casts_shadow=False)
    box("Frieze", "Plaster", (2.4, _BACK, 2.5), (10.2, 0.12, 1.5))
    box("Hall", "Hall", (0, 4.6, 0), (6, 0.1, 2.5))
    face = _BACK - 0.065
    box("Skirting", "Trim", (3.3, face, 0), (8.4, 0.02, 0.12))
    box("Skirting", "Trim", (_LEFT + 0.005, -1.4, 0), (0.02, 7.2, 0.12))
    for x in (-2.04, -0.94):
        box("Architrave", "Trim", (x, face, 0), (0.09, 0.02, 2.13))
    box("Architrave", "Trim", (-1.49, face, 2.13), (1.19, 0.02, 0.09))

    box("Window", "Trim", (1.3, face, 1.0), (1.7, 0.03, 1.25))
    box("Sill", "Trim", (1.3, face - 0.02, 0.96), (1.85, 0.08, 0.04))
    for x, z in np.ndindex(3, 2):
        box("Pane", "Sky", (0.77 + 0.53 * x, face - 0.01, 1.07 + 0.58 * z), (0.48, 0.02, 0.53))
    box("Picture Frame", "Walnut", (_LEFT + 0.01, -0.1, 1.4), (0.03, 0.9, 0.62))
    box("Picture", "Sky", (_LEFT + 0.02, -0.1, 1.45), (0.02, 0.8, 0.52))
    box("Picture", "Ochre", (_LEFT + 0.022, -0.1, 1.45), (0.02, 0.8, 0.2))
    return door
