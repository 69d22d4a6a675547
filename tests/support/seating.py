"""Seeded seats of every kind, and the judging of a body that sits on one and gets up again."""

import bpy
import numpy as np
from footwork.demo.sets import add_chair, add_ground, add_obstacle, add_prism, stair_profile
from mathutils import Matrix, Vector

from . import judge

KINDS = ("chair", "stool", "sofa", "table", "steps")


def furnish(kind, size, height, centre, heading, gap=0.45):
    """Returns the seat, and all that the body must keep out of. It faces its own -Y, and a table is `gap` before it."""
    place = Matrix.Translation(centre) @ Matrix.Rotation(heading, 4, "Z")
    if kind == "steps":
        up = stair_profile(0, 5, 0.3, 0.17)
        profile = np.vstack([(-9, 0), up, (up[-1, 0] + 1, up[-1, 1])]) * size
        steps = add_ground(add_prism("Steps", profile, 18 * size))
        steps.matrix_world = place @ Matrix.Rotation(np.pi / 2, 4, "Z")
        return steps, []
    width = {"sofa": 1.8, "stool": 0.36}.get(kind, 0.44)
    seat = add_chair("Seat", (0, 0, 0), height, 0, width, back=0.42 * (kind != "stool"))
    seat.matrix_world = place @ Matrix.Scale(size, 4)
    others = []
    if kind == "table":
        for name, bottom, extent in (
            ("Table", height + 0.26, (1.2, 0.8, 0.04)),
            ("Post", 0, (0.1, 0.1, height + 0.26)),
        ):
            others.append(add_obstacle(name, (0, 0, 0), extent))
            own = Matrix.Translation((0, -0.62 - gap, bottom)) @ Matrix.Diagonal((*others[-1].scale, 1))
            others[-1].matrix_world = place @ Matrix.Scale(size, 4) @ own
    bpy.context.view_layer.update()
    return seat, [seat, *others]


def seeded(seed, size):
    """A seat 1 to 5 m from the origin, turned any way."""
    random = np.random.default_rng(seed)
    kind = KINDS[seed % len(KINDS)]
    height = random.uniform(0.3, 0.8) if kind in ("chair", "stool") else random.uniform(0.38, 0.5)
    bearing, heading = random.uniform(-np.pi, np.pi, 2)
    distance = random.uniform(1 + 1.2 * (kind in ("sofa", "table")), 5) * size
    if kind == "steps":  # the character stands at their foot
        heading = bearing - np.pi / 2 + random.uniform(-1, 1)
    centre = distance * np.cos(bearing), distance * np.sin(bearing), 0
    return furnish(kind, size, height, centre, heading, gap=random.uniform(0.05, 0.5))


def depth_mm(rig, names, frames, obj):
    """The deepest skin inside a mesh, and the gap to it on the last frame, on a body of reference size."""
    measure = judge.measure()
    tree = measure._tree(obj)
    scale = judge.record(rig, names, frames[:1]).scale
    corners = np.array([obj.matrix_world @ Vector(corner) for corner in obj.bound_box])
    deepest = 0.0
    for frame in frames:
        points = judge.skin(rig, frame)
        near = points[((points > corners.min(axis=0) - 0.05) & (points < corners.max(axis=0) + 0.05)).all(axis=1)]
        gaps = [np.inf]
        for point in map(Vector, near[:: len(near) // 1500 + 1]):
            on, normal, _, distance = tree.find_nearest(point)
            gaps.append(-distance if (point - on).dot(normal) < -0.9 * distance else distance)
        deepest = max(deepest, -min(gaps))
    return 1e3 * scale * deepest, 1e3 * scale * max(min(gaps), 0)
