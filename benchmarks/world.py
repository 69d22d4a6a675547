"""Reading the set, and asking it questions: python tools/dev.py bench world"""

import resource
from typing import Any

import bpy
import numpy as np
from common import row, run, seconds
from footwork.demo.sets import add_floor, add_obstacle
from footwork.scene.set.places import read_bodies
from footwork.scene.set.world import read_world
from support import stage

BEATS = 20
FURNITURE = 60


def furnish() -> Any:
    """A room of 60 pieces with 1,000 triangles each. Every third is a bevelled box instead. Returns a door."""
    add_floor()
    bpy.ops.mesh.primitive_uv_sphere_add(radius=0.4)
    ball = bpy.context.object
    for number, place in enumerate(np.random.default_rng(0).uniform(0, 12, (FURNITURE, 2))):
        piece = add_obstacle(f"Piece {number}", place, (0.8, 0.5, 1))
        if number % 3:
            piece.data = ball.data.copy()
        else:
            piece.modifiers.new("Bevel", "BEVEL").segments = 3
    return add_obstacle("Door", (6, 0), (0.9, 0.05, 2))


def look_for_changes() -> None:
    world = read_world(bpy.context.scene, 1, 100 * BEATS)
    for beat in range(BEATS):
        low = np.array([beat / 2 - 3, 0])
        world.near(low, low + 8).during(100 * beat, 100 * beat + 100).digests()


def hills(side: int) -> None:
    """A ground of twice `side` squared triangles."""
    bpy.ops.mesh.primitive_grid_add(x_subdivisions=side, y_subdivisions=side, size=200, calc_uvs=False)
    mesh = stage.add_ground(bpy.context.object).data
    points = np.empty((len(mesh.vertices), 3), dtype=np.float32)
    mesh.vertices.foreach_get("co", points.ravel())
    points[:, 2] = np.sin(points[:, 0] / 5) * np.cos(points[:, 1] / 7)
    mesh.vertices.foreach_set("co", points.ravel())


def main() -> None:
    scene = stage.fresh_scene()
    door = furnish()
    row(f"A furnished room: reading it, and the digests of {BEATS} beats", f"{1e3 * seconds(look_for_changes):.1f} ms")
    stage.key(door, "rotation_euler", {200: (0, 0, 0), 600: (0, 0, 1.5)})
    row("The same with a keyed door", f"{1e3 * seconds(look_for_changes):.1f} ms")
    rig = stage.load_character("mannequin")[0]
    rigs = [rig.copy() for _ in range(300)]
    for copy in rigs:
        scene.collection.objects.link(copy)
    row("The same among 300 characters", f"{1e3 * seconds(look_for_changes):.1f} ms")
    row("Their bodies", f"{1e3 * seconds(lambda: read_bodies(scene, rigs, 1, 100 * BEATS)):.1f} ms")

    scene = stage.fresh_scene()
    hills(1580)
    row("4,992,800 triangles: the first reading", f"{seconds(lambda: read_world(scene, 1, 100), 1):.2f} s")
    row("Later readings", f"{seconds(lambda: read_world(scene, 1, 100), 3):.2f} s")
    world = read_world(scene, 1, 100)
    points = np.random.default_rng(0).uniform((-90, -90, 2), (90, 90, 3), (10_000, 3))
    row("The first height", f"{seconds(lambda: world.terrain.heights(points[:1]), 1):.2f} s")
    row("10,000 heights", f"{1e3 * seconds(lambda: world.terrain.heights(points)):.0f} ms")
    row("A click", f"{1e3 * seconds(lambda: world.terrain.first_hit(points[0], np.array([1, 1, -0.2]))):.0f} ms")
    row("Peak memory, with Blender's", f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.1f} GB")


run(main)
