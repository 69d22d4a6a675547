"""Paint and plants for the sets."""

from collections.abc import Sequence
from typing import Any

from ..api.common import current_scene
from ..scene.materials import plain_material
from .sets import add_prop, add_turned

_COLOURS = {
    "Boards": (0.42, 0.27, 0.16),
    "Dark Boards": (0.38, 0.24, 0.14),
    "Paving": (0.5, 0.48, 0.45),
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


def paint(obj: Any, colour: str, casts_shadow: bool = True) -> Any:
    obj.data.materials.append(plain_material(colour, (*_COLOURS[colour], 1)))
    obj.display.show_shadows = casts_shadow
    return obj


def box(name: str, colour: str, centre: Sequence[float], size: Sequence[float]) -> None:
    """Dressing, which is in nobody's way."""
    paint(add_prop(name, centre, size), colour, casts_shadow=False)


def in_the_way(obj: Any) -> Any:
    scene = current_scene()
    scene.collection.objects.unlink(obj)
    scene.footwork.obstacles.objects.link(obj)
    return obj


def pot_plant(place: Sequence[float]) -> None:
    in_the_way(paint(add_turned("Pot", place, [(0.12, 0), (0.17, 0.3), (0.185, 0.3), (0.185, 0.34)]), "Clay"))
    blade = [(0.008, 0), (0.04, 0.3), (0.045, 0.55), (0.002, 0.9)]
    for at in range(11):
        leaf = paint(add_turned("Leaf", (*place[:2], 0.3), blade, sides=6), "Leaves")
        leaf.rotation_euler = (0.06 + 0.022 * at, 0, 2.4 * at)
        leaf.scale = (1, 0.3, 1.1 - 0.035 * at)
