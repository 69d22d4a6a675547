"""A 4 m walk over hills, with calls that every release has. As a script, it prints the seconds on 20,000 triangles."""

import statistics
import time

import bpy
import numpy as np
from common import run
from footwork import api
from footwork.demo.sets import add_ground
from support import stage


def add_hills(triangles: int, height: float) -> None:
    """100 m wide, and level at the origin."""
    side = round(np.sqrt(triangles / 2))
    bpy.ops.mesh.primitive_grid_add(x_subdivisions=side, y_subdivisions=side, size=100, calc_uvs=False)
    mesh = add_ground(bpy.context.object).data
    points = np.empty((len(mesh.vertices), 3), dtype=np.float32)
    mesh.vertices.foreach_get("co", points.ravel())
    points[:, 2] = height * (1 - np.cos(points[:, 0] / 4) * np.cos(points[:, 1] / 5))
    mesh.vertices.foreach_set("co", points.ravel())
    mesh.update()


def walk_seconds(goal: tuple[float, float, float]) -> float:
    """From the click to the keys, with the first reading of the set and of the character."""
    rig = api.add_character()
    rig.rotation_euler.z = np.pi / 2
    rig.footwork.goal = stage.empty("Goal", goal)
    start = time.perf_counter()
    api.walk_to(rig)
    return time.perf_counter() - start


def on_hills(triangles: int) -> float:
    """The median of five. No two have the same hills, so none is read from memory."""
    times = []
    for height in 0.5 + 0.002 * np.arange(6):
        stage.fresh_scene()
        add_hills(triangles, height)
        times.append(walk_seconds((4, 0, height * (1 - np.cos(1)))))
    return statistics.median(times[1:])


if __name__ == "__main__":
    run(lambda: print(on_hills(20_000)))
