"""Goals and waypoints as objects in the scene."""

from typing import Any

import bpy
import numpy as np

from ...solvers.arrays import Array, unit
from ..materials import plain_material
from ..space import in_metres, metres_per_unit, require_numbers_in

MARKER = "footwork_marker"  # on the objects that Footwork may move and delete
_COLOUR = (1.0, 0.45, 0.05, 1.0)


def add_marker(name: str, scene: Any, size: float, has_arrow: bool, collection: Any = None) -> Any:
    """A ring on the floor, with an arrow along -Y as a character's front is. It is not rendered."""
    angles = np.arange(24) * np.pi / 12
    ring = np.column_stack([np.cos(angles), np.sin(angles), 0 * angles]) * (0.3 if has_arrow else 0.16)
    points = np.vstack(
        [ring, 0.75 * ring, [(-0.14, -0.33, 0), (0, -0.6, 0), (0.14, -0.33, 0)][: 3 * has_arrow] or ring[:0]]
    )
    faces: list[tuple[int, ...]] = [(at, (at + 1) % 24, (at + 1) % 24 + 24, at + 24) for at in range(24)]
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata(
        ((points + (0, 0, 0.006)) * size / metres_per_unit(scene)).tolist(), [], faces + [(48, 49, 50)] * has_arrow
    )
    mesh.materials.append(plain_material("Goal", _COLOUR))
    marker: Any = bpy.data.objects.new(name, mesh)
    marker.hide_render, marker.color, marker[MARKER] = True, _COLOUR, True
    (collection or scene.collection).objects.link(marker)
    return marker


def discard_marker(marker: Any, rig: Any) -> None:
    """Deletes it if Footwork made it and nothing uses it. If it was active, the character is."""
    if marker is not None and MARKER in marker and marker.users <= len(marker.users_collection):
        layer: Any = bpy.context.view_layer
        if layer.objects.active == marker:
            layer.objects.active = rig
        bpy.data.batch_remove([each for each in (marker, marker.data) if each])


def place_of(obj: Any, scene: Any) -> Array:
    return require_numbers_in([obj], in_metres(obj.matrix_world, scene))[:3, 3]


def facing_of(obj: Any, matrix: Array | None = None) -> float:
    """Along its -Y axis, or where a camera looks, or where an arrow that lies on its side points."""
    _, y, z = unit(np.array(obj.matrix_world if matrix is None else matrix)[:3, :3].T)
    is_arrow = obj.type == "EMPTY" and obj.empty_display_type == "SINGLE_ARROW" and abs(z[2]) < 0.7
    way = z if is_arrow else -z if abs(y[2]) > 0.7 else -y
    return float(np.arctan2(way[1], way[0]))
