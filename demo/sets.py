"""Simple scenery."""

import itertools
from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ..api.common import current_scene
from ..scene.materials import plain_material
from ..solvers.arrays import UP, Array
from ..solvers.rotations import between

Boxes = list[tuple[Sequence[float], Sequence[float]]]  # the middle and the size of each


def stair_profile(start: float, count: int, depth: float, rise: float) -> Array:
    """(point, xz) from the foot of the first riser to the top of the last."""
    return np.array([(start + step * depth, (step + top) * rise) for step in range(count) for top in (0, 1)])


def add_prism(name: str, profile: Array, width: float) -> Any:
    """A solid whose top follows an (x, z) profile along +X, centred on Y."""
    bottom = profile[:, 1].min() - 0.1 * width
    rim = np.vstack([profile, (profile[-1, 0], bottom), (profile[0, 0], bottom)])
    count = len(rim)
    points = [(x, y, z) for y in (-width / 2, width / 2) for x, z in rim]
    around = [(at, (at + 1) % count, (at + 1) % count + count, at + count) for at in range(count)]
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata(points, [], [*around, tuple(range(count))[::-1], tuple(range(count, 2 * count))])
    return bpy.data.objects.new(name, mesh)


def add_rods(name: str, ends: Array, radius: float) -> Any:
    """Round bars between (rod, start/end, xyz) points, as one object of the scene."""
    angles = np.arange(10) * np.pi / 5
    ring = radius * np.column_stack([np.cos(angles), np.sin(angles), 0 * angles])
    rings = ring @ between(np.broadcast_to(UP, (len(ends), 3)), ends[:, 1] - ends[:, 0]).swapaxes(1, 2)
    sides = np.array([(at, (at + 1) % 10, (at + 1) % 10 + 10, at + 10) for at in range(10)])
    faces = sides + 20 * np.arange(len(ends))[:, None, None]
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata((ends[:, :, None] + rings[:, None]).reshape(-1, 3).tolist(), [], faces.reshape(-1, 4).tolist())
    rods, scene = bpy.data.objects.new(name, mesh), current_scene()
    scene.collection.objects.link(rods)
    return rods


def add_obstacle(name: str, centre: Sequence[float], size: Sequence[float], heading: float = 0.0) -> Any:
    """A box that stands on `centre`, in the scene's obstacles collection, which is made if need be."""
    scene: Any = bpy.context.scene
    if scene.footwork.obstacles is None:
        scene.footwork.obstacles = bpy.data.collections.new("Obstacles")
        scene.collection.children.link(scene.footwork.obstacles)
    return add_prop(name, centre, size, heading, scene.footwork.obstacles)


def add_prop(
    name: str, centre: Sequence[float], size: Sequence[float], heading: float = 0.0, collection: Any = None
) -> Any:
    """A box that stands on its origin."""
    corners = (np.array(list(np.ndindex(2, 2, 2))) - (0.5, 0.5, 0)) * size
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata(
        corners.tolist(), [], [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
    )
    box: Any = bpy.data.objects.new(name, mesh)
    box.location, box.rotation_euler.z = (*centre, 0)[:3], heading
    (collection or current_scene().collection).objects.link(box)
    return box


def add_turned(name: str, centre: Sequence[float], profile: Sequence[tuple[float, float]], sides: int = 24) -> Any:
    """A solid of revolution. Its (radius, height) profile runs from the axis at the bottom back to the axis."""
    angles = np.arange(sides) * 2 * np.pi / sides
    rings = [np.column_stack([r * np.cos(angles), r * np.sin(angles), 0 * angles + z]) for r, z in profile]
    points, faces = _skinned(np.array(rings))
    solid = add_prop(name, centre, (1, 1, 1))
    solid.data.clear_geometry()
    solid.data.from_pydata(points, [], faces)
    solid.data.shade_smooth()
    solid.data.set_sharp_from_angle(angle=0.7)
    return solid


def _skinned(rings: Array, first: int = 0) -> tuple[list[Any], list[Any]]:
    """Returns the points and the faces of a capped tube through (ring, point, xyz), numbered from `first`."""
    index = first + np.arange(rings[..., 0].size).reshape(rings.shape[:2])
    turned = np.roll(index, -1, axis=1)
    quads = np.stack([index[:-1], turned[:-1], turned[1:], index[1:]], axis=-1).reshape(-1, 4)
    return rings.reshape(-1, 3).tolist(), [*quads.tolist(), index[0, ::-1].tolist(), index[-1].tolist()]


def add_mug(name: str, centre: Sequence[float], size: float = 1.0, heading: float = 0.0) -> Any:
    """8 cm across and 10 cm high at a size of 1, with its handle on its own +X."""
    mug = add_turned(name, centre, [(0.036, 0), (0.04, 0.006), (0.04, 0.1), (0.035, 0.1), (0.035, 0.08)])
    bends = np.linspace(-np.pi / 2, np.pi / 2, 9)[:, None]
    rounds = np.arange(8) * np.pi / 4
    radii = 0.026 + 0.005 * np.cos(rounds)
    handle = np.stack(
        [0.037 + radii * np.cos(bends), 0.007 * np.sin(rounds) + 0 * bends, 0.052 + radii * np.sin(bends)]
    )
    points, faces = _skinned(handle.transpose(1, 2, 0), len(mug.data.vertices))
    points = [*(vertex.co[:] for vertex in mug.data.vertices), *points]
    faces = [*(face.vertices[:] for face in mug.data.polygons), *faces]
    mug.data.clear_geometry()
    mug.data.from_pydata((np.array(points) * size).tolist(), [], faces)
    mug.data.shade_smooth()
    mug.data.set_sharp_from_angle(angle=0.9)
    mug.rotation_euler.z = heading
    return mug


def add_marker(name: str, location: Sequence[float]) -> Any:
    marker: Any = bpy.data.objects.new(name, None)
    marker.location, marker.empty_display_size = location, 0.15
    current_scene().collection.objects.link(marker)
    return marker


def add_floor() -> None:
    floor = add_ground(add_prism("Floor", np.array([(-40.0, 0.0), (60.0, 0.0)]), 80))
    floor.data.materials.append(plain_material("Floor", (0.42, 0.48, 0.56, 1)))
    floor.display.show_shadows = False


def add_ground(obj: Any) -> Any:
    """Puts an object in the scene's ground collection, which is made if need be."""
    scene: Any = bpy.context.scene
    if scene.footwork.ground is None:
        scene.footwork.ground = bpy.data.collections.new("Ground")
        scene.collection.children.link(scene.footwork.ground)
    scene.footwork.ground.objects.link(obj)
    return obj


def add_chair(
    name: str, centre: Sequence[float], height: float, heading: float = 0.0, width: float = 0.44, back: float = 0.42
) -> Any:
    """An obstacle on four legs that faces its own -Y. With no `back` it is a stool."""
    depth = min(width, 0.46)
    boxes: Boxes = [((0, 0, height - 0.02), (width, depth, 0.04))]
    for x, y in itertools.product((-1, 1), repeat=2):
        boxes.append(((x * (width / 2 - 0.03), y * (depth / 2 - 0.03), height / 2 - 0.02), (0.04, 0.04, height - 0.04)))
    boxes += [((0, depth / 2 - 0.02, height + back / 2), (width, 0.04, back))] if back else []
    chair = add_obstacle(name, centre, (1, 1, 1), heading)
    chair.matrix_basis = Matrix.Translation(centre) @ Matrix.Rotation(heading, 4, "Z")
    _shape_as(chair, boxes)
    return chair


def add_door(
    name: str, hinge: Sequence[float], heading: float = 0.0, width: float = 0.9, wall: float = 2.0, size: float = 1.0
) -> tuple[Any, Any]:
    """Returns a shut door with a lever on each face, and the wall that reaches this far to either side of it.

    The leaf lies along its own X from the hinge, or along -X for a negative width. `size` scales all of it.
    """
    way = np.sign(width)
    leaf: Boxes = [((width / 2, 0, 1.06), (abs(width), 0.04, 2.1))]
    for face in (-1, 1):
        leaf.append(((width - way * 0.06, face * 0.045, 1.02), (0.02, 0.05, 0.02)))
        leaf.append(((width - way * 0.11, face * 0.07, 1.02), (0.12, 0.018, 0.02)))
    walls: Boxes = [
        ((-way * (wall / 2 + 0.025), 0, 1.25), (wall, 0.12, 2.5)),
        ((width + way * (wall / 2 + 0.005), 0, 1.25), (wall, 0.12, 2.5)),
        ((width / 2 - way * 0.01, 0, 2.31), (abs(width) + 0.03, 0.12, 0.38)),
    ]
    made = add_obstacle(name, hinge, (1, 1, 1), heading), add_obstacle(f"{name} Wall", hinge, (1, 1, 1), heading)
    for obj, boxes in zip(made, (leaf, walls), strict=True):
        _shape_as(obj, boxes)
        obj.scale = (size, size, size)
    return made


def _shape_as(box: Any, boxes: Boxes) -> None:
    """Gives a box the mesh of all of these."""
    cube = np.array([vertex.co for vertex in box.data.vertices])
    cube = (cube - cube.mean(axis=0)) / np.ptp(cube, axis=0)
    sides = [face.vertices[:] for face in box.data.polygons]
    points = [point for middle, size in boxes for point in (middle + cube * size).tolist()]
    box.data.clear_geometry()
    box.data.from_pydata(
        points, [], [[8 * at + corner for corner in side] for at in range(len(boxes)) for side in sides]
    )
