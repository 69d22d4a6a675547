"""Seeded tasks of picking up and putting down, and the judging of what is keyed."""

import bpy
import numpy as np
from footwork.demo.sets import add_marker, add_obstacle, add_prop

from . import judge, rooms


def frames_of(bake):
    return range(bake.frame_start, bake.frame_end + 1)


def _spot(kind, random, side, half):
    """Furniture against one side of a room, and the point on it where a thing can stand."""
    turn = side * np.pi / 2 + random.uniform(-0.3, 0.3)
    way, boxes = np.exp(1j * turn), []

    def add(name, place, bottom, size):
        centre = (2.2 + place) * way
        boxes.append(add_obstacle(name, (centre.real, centre.imag, bottom), size, turn))

    inset, height = half + random.uniform(0.04, 0.12), 0.0
    if kind == "shelf":
        height = random.uniform(0.9, 1.35)
        for bottom in (height - 0.43, height - 0.03, height + 0.42):
            add("Shelf", 0.22, bottom, (0.44, 1.2, 0.03))
        add("Back", 0.45, 0, (0.02, 1.2, 1.9))
    elif kind != "floor":
        height = random.uniform(0.68, 0.85)
        add("Table", 0.4, height - 0.05, (0.8, 1.3, 0.05))
        add("Trestle", 0.45, 0, (0.4, 0.9, height - 0.05))
    if kind == "barrier":
        add("Barrier", 0.03, height, (0.02, 1.3, random.uniform(0.1, 0.16)))
        add("Wall", 0.85, 0, (0.1, 2.6, 2.2))
        for end in (1j, -1j):
            add("Wall", 0.4 + 0.7 * end, 0, (0.8, 0.05, 1.3))
        inset += 0.08
    place = (2.2 + inset + 1j * random.uniform(-0.2, 0.2)) * way
    return (place.real, place.imag, height), turn, boxes


def task(seed):
    """A seeded task between floor, table, shelf and a table behind a barrier. Every third thing takes two hands."""
    random, kinds, scene = np.random.default_rng(seed), ("floor", "table", "shelf", "barrier"), bpy.context.scene
    bpy.data.batch_remove([obj for obj in scene.objects if obj.name.startswith(("Thing", "Place"))])
    bpy.data.batch_remove(list(scene.footwork.obstacles.objects) if scene.footwork.obstacles else [])
    size = (
        random.uniform((0.18, 0.22, 0.12), (0.26, 0.34, 0.24))
        if seed % 3 == 2
        else random.uniform((0.05, 0.05, 0.1), (0.09, 0.09, 0.2))
    )
    first = random.integers(4)
    source, turn, boxes = _spot(kinds[seed % 4], random, first, size[:2].max() / 2)
    destination, _, more = _spot(
        kinds[(seed // 4 + seed + 1) % 4], random, first + random.integers(1, 4), size[:2].max() / 2
    )
    scene.frame_set(1)
    return (
        add_prop("Thing", source, size, turn + random.uniform(-0.3, 0.3)),
        add_marker("Place", destination),
        boxes + more,
    )


def figures(rig, names, bake, item, destination, obstacles):
    """Millimetres, and counts of frames."""
    scene, measure, start = bpy.context.scene, judge.measure(), np.array(item.matrix_world)
    rows = {name: (first, last) for name, first, last in bake.behaviours}
    held, corners = range(rows["Grab"][1], rows["Release"][0] + 1), np.column_stack([item.bound_box, np.ones(8)]).T
    hands, matrices, cuts, trees = [], [], 0, list(map(measure._tree, obstacles))
    for frame in frames_of(bake):
        scene.frame_set(frame)
        hands.append([np.array(rig.matrix_world @ rig.pose.bones[names[at]].matrix) for at in (4, 9)])
        matrices.append(np.array(item.matrix_world))
        if frame in held:
            points = measure._vertices(item)
            shrunk = (points - points.mean(axis=0)) * 0.99 + points.mean(axis=0)
            own = measure.BVHTree.FromPolygons(shrunk.tolist(), [tuple(each.vertices) for each in item.data.polygons])
            cuts += any(own.overlap(tree) for tree in trees)
    during, hands, matrices = np.array(held) - bake.frame_start, np.array(hands), np.array(matrices)
    in_hand = (np.linalg.inv(hands[during]) @ matrices[during, None] @ corners)[:, :, :3] * np.linalg.norm(
        hands[0, 0, :3, 0]
    )
    slips = np.linalg.norm(in_hand - in_hand[0], axis=2).max(axis=(0, 2))
    hand_count = 2 if min(item.dimensions.xy) > 0.15 else 1
    places = (matrices @ corners)[:, :3]
    return {
        "grip": 1e3 * np.sort(slips)[hand_count - 1],
        "miss": 1e3 * np.linalg.norm(matrices[-1, :3, 3] - destination.matrix_world.translation),
        "early": 1e3 * np.abs(matrices[: during[0] + 1] - start).max(),
        "kink": judge.peak_acceleration(places.swapaxes(1, 2)),
        "collisions": cuts + len(rooms.collisions(rig, names, frames_of(bake), obstacles)),
    }
