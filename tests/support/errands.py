"""Seeded errands of taking a mug and going on, and the judging of how they are acted."""

import bpy
import numpy as np
from footwork import api
from footwork.demo.sets import add_marker, add_obstacle

from . import judge, rooms


def add_mug(location, size=1.0, handle=None):
    """It is 8 cm across and 10 cm high. With the bearing of a handle it has one, and is hollow."""
    rings = [(0.04, 0), (0.04, 0.1), *([] if handle is None else [(0.036, 0.1), (0.036, 0.006)])]
    ways = np.exp(2j * np.pi * np.arange(24) / 24)
    points = [(radius * way.real, radius * way.imag, z) for radius, z in rings for way in ways]
    faces = [tuple(range(24))[::-1], tuple(range(len(points) - 24, len(points)))]
    for ring in range(0, len(points) - 24, 24):
        faces += [(ring + at, ring + (at + 1) % 24, ring + 24 + (at + 1) % 24, ring + 24 + at) for at in range(24)]
    for count, angle in enumerate(np.linspace(-np.pi / 2, np.pi / 2, 7) if handle is not None else ()):
        first = len(points)
        for radius, y in ((0.035, -0.005), (0.035, 0.005), (0.027, 0.005), (0.027, -0.005)):
            points.append((0.039 + radius * np.cos(angle), y, 0.052 + radius * np.sin(angle)))
        faces += [
            (first + at - 4, first + (at + 1) % 4 - 4, first + (at + 1) % 4, first + at) for at in range(4) if count
        ]
    mesh = bpy.data.meshes.new("Mug")
    mesh.from_pydata((size * np.array(points)).tolist(), [], faces)
    mug = bpy.data.objects.new("Mug", mesh)
    mug.location = location
    mug.rotation_euler.z = handle or 0.0
    bpy.context.scene.collection.objects.link(mug)
    return mug


def seeded(rig, seed, size=1.0):
    """Adds a mug 1.5 to 5 m away, and beats that take it and go on. Every fourth is on the floor.

    The others stand near the edge of a table, which the character comes to and leaves at any angle.
    Returns the mug and the furniture.
    """
    random = np.random.default_rng(seed)
    way = np.exp(1j * random.uniform(-np.pi, np.pi))
    place = random.uniform(1.5, 5) * way * size
    inward = way * np.exp(1j * random.uniform(-1.2, 1.2))
    height = 0.0 if seed % 4 == 3 else random.uniform(0.72, 0.9) * size
    furniture = []
    if height:
        middle = place + (0.4 - random.uniform(0.08, 0.15)) * inward * size
        for name, bottom, box in (
            ("Table", height - 0.05 * size, (0.8, 1.3, 0.05)),
            ("Trestle", 0, (0.3, 0.9, height / size - 0.05)),
        ):
            furniture.append(
                add_obstacle(name, (middle.real, middle.imag, bottom), np.multiply(box, size), np.angle(inward))
            )
    mug = add_mug((place.real, place.imag, height), size)
    goal = place - 3.5 * size * inward * np.exp(1j * random.uniform(-1.3, 1.3))
    api.add_beat(rig, "PICK_UP", item=mug)
    api.add_beat(rig, "GO", target=add_marker("Mark", (goal.real, goal.imag, 0)))
    return mug, furniture


def contact_of(rig, item, beat):
    """The last frame of the beat before the item leaves its place, or the first on which it has come to one."""
    frames = range(beat.frame_start, beat.frame_end + 1)
    places = np.array([item.matrix_world.translation[:] for _ in judge.each_frame(rig, frames)])
    moves = np.flatnonzero(np.abs(np.diff(places, axis=0)).max(axis=1) > 1e-5)
    return frames[moves[0] if beat.kind == "PICK_UP" else moves[-1] + 1]


def figures(rig, names, item, beat, furniture, hand=None):
    """Of one PICK_UP or PUT_DOWN of a solved take, within the frames round its contact."""
    acting = judge.acting()
    measure = judge.measure()
    contact = contact_of(rig, item, beat)
    frames = range(max(contact - 60, 1), min(contact + 60, rig.footwork.beats[-1].frame_end) + 1)
    take = judge.record(rig, names, frames)
    found = {
        "dwell_s": acting.dwell_s(take, contact - frames[0]),
        "trunk_tilt_deg": acting.trunk_tilt_deg(take).max(),
        "peak_acceleration": measure.peak_acceleration(take),
        "collisions": len(rooms.collisions(rig, names, frames[::2], furniture)) if furniture else 0,
        **measure.feet(take),
    }
    grips = []
    for frame in (contact, *range(contact - 14, contact + 15, 4)):
        bpy.context.scene.frame_set(frame)
        grips.append(acting.grip(judge.body(rig, names), hand or names[9], item))
    return found | grips[0] | {"passing_mm": max(each["inside_mm"] for each in grips)}
