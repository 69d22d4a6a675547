"""Simple scenery."""

from typing import Any

import bpy
import numpy as np

from ..solvers.arrays import Array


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


def add_ground(obj: Any) -> Any:
    """Puts an object in the scene's ground collection, which is made if need be."""
    scene: Any = bpy.context.scene
    if scene.footwork.ground is None:
        scene.footwork.ground = bpy.data.collections.new("Ground")
        scene.collection.children.link(scene.footwork.ground)
    scene.footwork.ground.objects.link(obj)
    return obj
