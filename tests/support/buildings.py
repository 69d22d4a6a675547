"""Seeded buildings of three storeys, a bridge, and the judging of a walk through them."""

from dataclasses import dataclass
from itertools import pairwise

import bpy
import numpy as np
from footwork import api
from footwork.demo.sets import add_ground, add_obstacle, add_prism
from mathutils import Matrix

from . import judge, rooms, stage, takes

SLAB = 0.2
KINDS = ("stacked", "side by side", "switchback", "corner")


@dataclass
class Building:
    kind: str
    ground: list
    obstacles: list
    start: tuple  # in the street
    goal: tuple  # in the top room


def _block(name, xs, ys, zs, is_ground=True):
    """A box between these three pairs of coordinates."""
    low, high = np.sort([xs, ys, zs]).T
    if is_ground:
        return stage.slab(name, (*(low + high)[:2] / 2, high[2]), high - low)
    return add_obstacle(name, (*(low + high)[:2] / 2, low[2]), high - low)


def _flight(foot, way, lane, floor, count, tread, rise, along_y=False):
    """Open treads from `foot`, the last of which is one riser below the floor that it leads to."""
    treads = []
    for step in range(count - 1):
        run = foot + way * step * tread, foot + way * (step + 1) * tread
        top = floor + (step + 1) * rise
        treads.append(_block("Tread", *((lane, run) if along_y else (run, lane)), (top - 1.3 * rise, top)))
    return treads


def _floor(size, level, holes):
    """Slabs that fill the plan but for some (xs, ys)."""
    lines = [np.unique([0, size[axis], *(each for hole in holes for each in hole[axis])]) for axis in range(2)]
    cells = [(xs, ys) for xs in pairwise(lines[0]) for ys in pairwise(lines[1])]
    solid = [c for c in cells if not any(all(min(h[a]) < np.mean(c[a]) < max(h[a]) for a in range(2)) for h in holes)]
    return [_block("Floor", xs, ys, (level - SLAB, level)) for xs, ys in solid]


def _wall(xs, y, zs, door):
    """Along X, with a doorway between these two x."""
    parts = [((xs[0], door[0]), zs), ((door[1], xs[1]), zs), (door, (zs[0] + 2.1, zs[1]))]
    return [_block("Wall", own, (y - 0.08, y + 0.08), heights, is_ground=False) for own, heights in parts]


def _stairs(kind, storey, size, height, count, tread, width):
    """Returns the stairs from this storey to the next, and the holes over them."""
    floor, rise, half = storey * height, height / count, count // 2
    back, front = (size[1] - width, size[1]), (size[1] - 2 * width - 0.1, size[1] - width - 0.1)
    if kind in ("stacked", "side by side"):
        ends = 1.6, 1.6 + (count - 1) * tread
        is_back = kind == "stacked" or not storey
        lane = back if is_back else front
        return _flight(ends[not is_back], 1 if is_back else -1, lane, floor, count, tread, rise), [(ends, lane)]
    middle = floor + half * rise
    turn = size[0] - width
    foot = turn - (half - 1) * tread
    first = _flight(foot, 1, back, floor, half, tread, rise)
    if kind == "switchback":
        landing = _block("Landing", (turn, size[0]), (front[0], size[1]), (middle - SLAB, middle))
        second = _flight(turn, -1, front, middle, half, tread, rise)
        return [*first, landing, *second], [((foot, size[0]), (front[0], size[1]))]
    landing = _block("Landing", (turn, size[0]), back, (middle - SLAB, middle))
    second = _flight(back[0], -1, (turn, size[0]), middle, half, tread, rise, along_y=True)
    holes = [((foot, size[0]), back), ((turn, size[0]), (back[0] - (half - 1) * tread, size[1]))]
    return [*first, landing, *second], holes


def seeded(seed):
    """A street, a front door, two flights of stairs, and on each storey a front room with some furniture."""
    random = np.random.default_rng(seed)
    kind = KINDS[seed % len(KINDS)]
    size = random.uniform(9, 13), random.uniform(9, 11)
    height, tread, width = random.uniform(2.8, 3.2), random.uniform(0.27, 0.32), random.uniform(1.0, 1.4)
    count = 2 * round(height / random.uniform(0.16, 0.185) / 2)
    ground = [_block("Street", (-6, size[0] + 6), (-8, size[1] + 4), (-SLAB, 0))]
    walls = [_block("Wall", (x - 0.1, x + 0.1), (0, size[1]), (0, 3 * height), False) for x in (-0.1, size[0] + 0.1)]
    walls.append(_block("Wall", (0, size[0]), (size[1], size[1] + 0.2), (0, 3 * height), False))
    walls.append(_block("Wall", (0, size[0]), (-0.16, 0), (height, 3 * height), False))

    def doorway():
        left = random.uniform(0.5, size[0] - 3)
        return left, left + random.uniform(0.85, 1.3)

    walls += _wall((0, size[0]), -0.08, (0, height), doorway())
    for storey in range(3):
        floor = storey * height
        walls += _wall((0, size[0]), 4.0, (floor, floor + height - SLAB), doorway())
        for x in random.uniform(0.6, size[0] - 0.6, 2):
            walls.append(add_obstacle("Table", (x, 2.3, floor), (0.9, 0.7, 0.75), random.uniform(0, 0.5)))
        if storey < 2:
            stairs, holes = _stairs(kind, storey, size, height, count, tread, width)
            ground += stairs + _floor(size, floor + height, holes)
    start = random.uniform(-3, size[0] + 3), random.uniform(-6, -2), 0
    goal = random.uniform(1, size[0] - 1), 0.9, 2 * height
    turn = Matrix.Rotation(random.uniform(-np.pi, np.pi), 4, "Z")
    mirror = Matrix.Scale(random.choice([-1, 1]), 4, (1, 0, 0))
    placing = turn @ mirror
    for obj in ground + walls:
        obj.matrix_basis = placing @ obj.matrix_basis @ mirror  # the measures take a mirrored box for inside out
    bpy.context.view_layer.update()
    return Building(kind, ground, walls, *(tuple(np.array(placing.to_3x3()) @ each) for each in (start, goal)))


def bridge():
    """A deck 2.8 m up that runs along Y over the origin, and a ramp that leads up to its far end along -X."""
    ground = [_block("Street", (-8, 22), (-8, 10), (-SLAB, 0)), _block("Deck", (-1, 1), (-5, 5), (2.6, 2.8))]
    ramp = add_ground(add_prism("Ramp", np.array([(1.0, 2.8), (15.0, 0.0)]), 2.0))
    ramp.location.y = 4
    bpy.context.view_layer.update()
    return [*ground, ramp]


def as_one_mesh(objects):
    """A copy of them in no collection, since the measures ask each ground mesh about every vertex."""
    points, faces = [], []
    for obj in objects:
        faces += [[len(points) + at for at in face.vertices] for face in obj.data.polygons]
        points += [obj.matrix_world @ vertex.co for vertex in obj.data.vertices]
    mesh = bpy.data.meshes.new("Judged")
    mesh.from_pydata(points, [], faces)
    whole = bpy.data.objects.new("Judged", mesh)
    bpy.context.scene.collection.objects.link(whole)
    bpy.context.view_layer.update()
    return whole


def contacts(rig, names, ground, frames=None):
    whole = as_one_mesh(ground)
    take = judge.record(rig, names, frames or takes.frames_of(rig))
    take.soles = [sole[:, np.unique(sole[0].round(5), axis=0, return_index=True)[1]] for sole in take.soles]
    figures = judge.measure().feet(take, [whole]) | {"peak": judge.measure().peak_acceleration(take)}
    bpy.data.objects.remove(whole)
    return figures


def crossed(seed, character="mannequin"):
    """Solves the way from the street to the top room. Returns its figures."""
    stage.fresh_scene()
    rig, names = stage.load_character(character)
    building = seeded(seed)
    rig.location = building.start
    api.add_beat(rig, "GO", target=(goal := stage.empty("Goal", building.goal)))
    notes = api.solve_take(rig).notes
    frames = takes.frames_of(rig)
    return contacts(rig, names, building.ground) | {
        "kind": building.kind,
        "frames": len(frames),
        "miss": takes.miss(rig, frames[-1], goal, names),
        "height": judge.joints(rig, names[2:3], frames[-1:])[0, 0, 2] - building.goal[2],
        "hits": len(rooms.collisions(rig, names, frames[::3], building.obstacles)),
        "notes": notes,
    }


def is_success(figures):
    is_there = figures["miss"] < 0.05 and 0 < figures["height"] < 0.2
    return is_there and max(figures[name] for name in ("slide_mm", "sink_mm", "hover_mm")) <= 5 and not figures["hits"]
