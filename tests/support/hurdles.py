"""Seeded corridors with things across them, and the judging of a body that gets past those."""

import bpy
import numpy as np
from footwork import api
from footwork.demo.sets import add_obstacle

from . import doorways, judge, stage


def corridor(length, width=1.6):
    """Two walls along +X, closed at both ends, round the origin and the place this far from it."""
    walls = [add_obstacle("Side", (length / 2, y * (width / 2 + 0.1)), (length + 3, 0.2, 2.6)) for y in (-1, 1)]
    return walls + [add_obstacle("End", (x, 0), (0.2, width + 0.4, 2.6)) for x in (-1.5, length + 1.5)]


def across(name, x, height, depth, turn=0.0, bottom=0.0):
    """A box that reaches right across a corridor."""
    return add_obstacle(name, (x, 0, bottom), (depth, 5, height - bottom), turn)


def go(rig, x, gait="WALK", y=0.0, **settings):
    return api.add_beat(rig, "GO", target=stage.empty("Mark", (x, y, 0)), gait=gait, **settings)


def seeded(rig, seed, size):
    """Builds a corridor with one to three hurdles, crates, walls or beams in it, and adds a GO along it.

    The rig stands on the origin. Every third seed runs. Returns the things to get past, and the corridor's walls.
    """
    random = np.random.default_rng(seed)
    width = random.uniform(1.5, 2.4) * size
    things = []
    x = random.uniform(0.55, 4) * size
    for _ in range(random.choice([1, 1, 2, 3])):
        depth = random.choice([random.uniform(0.04, 0.15), random.uniform(0.15, 0.7), random.uniform(0.7, 2)]) * size
        turn = random.choice([0, random.uniform(-0.6, 0.6)])
        reach = (depth / 2 + abs(np.sin(turn)) * width / 2) / np.cos(turn)
        if random.random() < 0.2:
            bottom = random.uniform(1.15, 1.7) * size
            things.append(across("Beam", x + reach, bottom + 0.3 * size, depth, turn, bottom))
        else:
            things.append(across("Box", x + reach, random.uniform(0.08, 1.1) * size, depth, turn))
        end = x + 2 * reach
        x = end + random.uniform(1, 4) * size
    length = end + random.uniform(0.55, 4) * size
    go(rig, length, "RUN" if seed % 3 == 2 else "WALK")
    walls = corridor(length, width)
    bpy.context.view_layer.update()
    return things, walls


def frames_of(rig):
    return range(rig.footwork.beats[0].frame_start, rig.footwork.beats[-1].frame_end + 1)


def done(rig):
    """The names of the behaviours of its take, in order."""
    return [row.name for row in rig.footwork.plan.planned]


def figures(rig, names, things, walls=()):
    """The contacts, the sharpest kink, and the deepest that the skin is in anything, in mm."""
    frames = frames_of(rig)
    take = judge.record(rig, names, frames)
    floor = add_obstacle("Floor", (0, 0, -1), (200, 200, 1))
    bpy.context.view_layer.update()
    found = judge.measure().feet(take, [floor, *things])
    bpy.data.objects.remove(floor)
    found["peak"] = judge.measure().peak_acceleration(take)
    found["inside_mm"] = -doorways.gaps_mm(rig, names, frames, [*things, *walls]).min()
    return found
