"""Seeded doors, and the judging of a body that goes through one."""

import bpy
import numpy as np
from footwork.demo.sets import add_door

from . import judge


def limit(door, way, space="WORLD"):
    """Lets it turn only anticlockwise (1) or clockwise (-1)."""
    constraint = door.constraints.new("LIMIT_ROTATION")
    constraint.owner_space = space
    shut = door.rotation_euler.z * (space == "WORLD")
    constraint.use_limit_z = True
    constraint.min_z, constraint.max_z = sorted(shut + np.array([0, 2 * way]))


def seeded(seed, size):
    """A door 1 to 5 m from the origin, on any side and turned any way. Odd seeds must be pulled.

    Returns it, its wall, a place beyond it and the sign of the turn that opens it.
    """
    random = np.random.default_rng(seed)
    width = random.uniform(0.7, 1.1) * (1, -1)[seed // 2 % 2]
    distance = random.uniform(1, 5)
    widest = np.arccos(0.45 / distance)
    seen_from = distance * np.exp(1j * (random.uniform(-widest, widest) - np.pi / 2))  # on the door's own -Y
    turn = np.exp(1j * random.uniform(-np.pi, np.pi))
    hinge = -(width / 2 + seen_from) * turn * size
    door, wall = add_door("Door", (hinge.real, hinge.imag, 0), np.angle(turn), width, wall=6, size=size)
    way = int(np.sign(width)) * (1, -1)[seed % 2]
    if seed % 2:
        limit(door, way, ("WORLD", "LOCAL")[seed // 4 % 2])
    beyond = hinge + (width / 2 + random.uniform(-2, 2) + 3.2j) * turn * size
    bpy.context.view_layer.update()
    return door, wall, (beyond.real, beyond.imag), way


def turns(door, frames):
    """Its angle on each frame, from that on the first."""
    angles = []
    for frame in frames:
        bpy.context.scene.frame_set(frame)
        angles.append(door.matrix_world.to_euler().z)
    return np.unwrap(angles) - angles[0]


def gaps_mm(rig, names, frames, objects):
    """(frame, object): from the skin to each mesh of boxes, and negative inside, on a body of reference size."""
    scale = judge.record(rig, names, frames[:1]).scale
    found = []
    for frame in frames:
        skin = judge.skin(rig, frame)
        for obj in objects:
            matrix = np.array(obj.matrix_world)
            scales = np.linalg.norm(matrix[:3, :3], axis=0)
            own = (skin - matrix[:3, 3]) @ (matrix[:3, :3] / scales)
            boxes = np.reshape([vertex.co for vertex in obj.data.vertices], (-1, 8, 3)) * scales
            outside = np.maximum(boxes.min(axis=1) - own[:, None], own[:, None] - boxes.max(axis=1))
            gaps = np.linalg.norm(outside.clip(0), axis=-1) + outside.max(axis=-1).clip(None, 0)
            found.append(gaps.min())
    return 1e3 * scale * np.reshape(found, (len(frames), -1))
