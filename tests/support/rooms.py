"""Seeded furnished rooms, and the judging of a walk through one."""

from dataclasses import dataclass
from itertools import product

import bpy
import numpy as np
import shapely
import shapely.affinity
from footwork import api
from footwork.demo.sets import add_obstacle
from footwork.solvers.beats.travel import walk_of
from footwork.take.cast import Cast
from footwork.take.reading import Reading
from footwork.take.records import Record
from footwork.take.results import Drafts
from mathutils import Matrix

from . import judge, stage


@dataclass
class Room:
    boxes: list  # x, y, length, width, height, heading
    start: tuple  # x, y, heading
    goal: tuple


def footprint(box):
    x, y, length, width, _, heading = box
    shape = shapely.affinity.rotate(
        shapely.box(-length / 2, -width / 2, length / 2, width / 2), heading, use_radians=True
    )
    return shapely.affinity.translate(shape, x, y)


def room(seed, half_width):
    """Four walls, two partitions with doorways, and 14 pieces of furniture. The route is feasible by construction.

    Start and goal stay connected with the obstacles buffered by `half_width` and 10 cm. Every sixth goal is under 1 m
    away, and the others are past both partitions. The room grows with a wider body.
    """
    random, margin, scale = np.random.default_rng(seed), half_width + 0.1, max(1.0, (half_width + 0.1) / 0.42)
    long, wide = 12 * scale, 8 * scale
    while True:
        boxes = [(long / 2, y, long, 0.15, 2.6, 0) for y in (0, wide)]
        boxes += [(x, wide / 2, 0.15, wide, 2.6, 0) for x in (0, long)]
        for x, side in zip((0.35 * long, 0.65 * long), random.permutation([0.25, 0.75]), strict=True):
            door, gap = (side + random.uniform(-0.12, 0.12)) * wide, 2 * margin + random.uniform(0.02, 0.45)
            low, high = door - gap / 2, door + gap / 2
            boxes += [(x, low / 2, 0.15, low, 2.6, 0), (x, (high + wide) / 2, 0.15, wide - high, 2.6, 0)]
        least, most = (0.8, 0.8, 0.5 * scale, 0.4 * scale, 0.4, 0), (long - 0.8, wide - 0.8, 2 * scale, scale, 2, np.pi)
        boxes += map(tuple, random.uniform(least, most, (14, 6)))
        free = shapely.box(0, 0, long, wide).difference(shapely.union_all(list(map(footprint, boxes))).buffer(margin))
        for _ in range(30):
            start, goal = random.uniform((0, 0), (0.3 * long, wide)), random.uniform((0.7 * long, 0), (long, wide))
            if seed % 6 == 5:
                way = random.uniform(0.1, 0.98) * np.exp(1j * random.uniform(0, 2 * np.pi))
                goal = start + (way.real, way.imag)
            if any(shapely.contains_xy(part, *np.transpose([start, goal])).all() for part in shapely.get_parts(free)):
                return Room(boxes, (*start, random.uniform(-np.pi, np.pi)), (*goal, random.uniform(-np.pi, np.pi)))


def at_rest(name):
    """A character with no animation, alone in the scene. Returns the rig and its names."""
    rig, names = stage.load_character(name)
    rig.animation_data_clear()
    for bone in rig.pose.bones:
        bone.matrix_basis.identity()
    return rig, names


def make_solid(rig):
    """The rooms are judged on all that renders, so a cape and weapons must count, as the manual tells animators."""
    if loose := [thing for thing, role in api.attire_of(rig).items() if role == "LOOSE"]:
        api.count_as(rig, loose, "SOLID")


def stand_of(rig, names):
    """The x and y between the hips, and the way that they face."""
    left, right = judge.now(rig, [names[0], names[5]])
    return (left + right)[:2] / 2, np.arctan2(right[0] - left[0], left[1] - right[1])


def half_width(rig, names):
    """Of the evaluated meshes and props, standing with the arms down."""
    api.place_goal(rig, (0, -2, 0), -np.pi / 2)
    bpy.context.scene.frame_set(api.walk_to(rig).frame_end)
    middle = stand_of(rig, names)[0]
    meshes = [obj for obj in rig.children_recursive if obj.type == "MESH" and not obj.hide_render]
    found = max(np.abs(judge.measure()._vertices(mesh)[:, 0] - middle[0]).max() for mesh in meshes)
    bpy.context.scene.frame_set(1)
    return float(found)


def build(rig, plan):
    """Puts the room round the character, in place of the last. Returns its obstacles."""
    scene = bpy.context.scene
    if scene.footwork.obstacles:
        bpy.data.batch_remove([each for obj in scene.footwork.obstacles.objects for each in (obj, obj.data)])
    x, y, heading = plan.start
    rig.matrix_world = Matrix.Translation((x, y, 0)) @ Matrix.Rotation(heading + np.pi / 2, 4, "Z")
    api.place_goal(rig, (*plan.goal[:2], 0), plan.goal[2])
    scene.frame_set(1)
    return [add_obstacle("Box", box[:2], box[2:5], box[5]) for box in plan.boxes]


def arrival(rig, names, frame, goal):
    """Metres and degrees off the mark."""
    bpy.context.scene.frame_set(frame)
    place, heading = stand_of(rig, names)
    return float(np.linalg.norm(place - goal[:2])), abs(np.degrees(np.angle(np.exp(1j * (heading - goal[2])))))


def collisions(rig, names, frames, obstacles):
    """As `measure.collisions`, which is slow, on the frames in which any vertex is in or near an obstacle's box."""
    measure, suspects = judge.measure(), []
    meshes = [obj for obj in rig.children_recursive if obj.type == "MESH" and not obj.hide_render]
    bpy.context.view_layer.update()
    boxes = [(np.array(obj.matrix_world.inverted()), np.array(obj.bound_box)) for obj in obstacles]
    moving = [at for at, obj in enumerate(obstacles) if obj.animation_data]
    for frame in frames:
        bpy.context.scene.frame_set(frame)
        for at in moving:
            boxes[at] = np.array(obstacles[at].matrix_world.inverted()), boxes[at][1]
        points = np.vstack([measure._vertices(mesh) for mesh in meshes]).T.copy()
        bounds = np.array(list(product(*zip(points.min(axis=1), points.max(axis=1), strict=True)))).T
        for matrix, corners in boxes:
            low, high = corners.min(axis=0)[:, None] - 0.05, corners.max(axis=0)[:, None] + 0.05
            around = matrix[:3, :3] @ bounds + matrix[:3, 3:]
            if (around > low).any(axis=1).all() and (around < high).any(axis=1).all():
                local = matrix[:3, :3] @ points + matrix[:3, 3:]
                if ((local > low) & (local < high)).all(axis=0).any():
                    suspects.append(frame)
                    break
    return measure.collisions(judge.body(rig, names), suspects, obstacles)


def asked(rig):
    """The actor, the start, the trip and the world of a take's first beat, a GO, as the solver is given them."""
    bpy.context.view_layer.update()
    reading = Reading(rig, Cast(bpy.context.scene), Drafts(rig))
    go = reading.asked(rig.footwork.beats[0], reading.first).request()
    world = reading.world(0, reading.horizon(reading.first)).during(reading.first)
    return reading.actor, reading.opening_state(), go.trip(), world


def walk_behind(rig, bake):
    """Solves the bake's walk again, for the joins between clips that the take does not keep."""
    walk = walk_of(*asked(rig), lambda share: None)
    assert walk.frames == bake.frame_end - bake.frame_start
    return walk


def figures(rig):
    """Of the last beat."""
    return Record.of(rig.footwork.beats[-1]).figures


def turns(way):
    """How many of a route's bends turn by over 15°. Arcs the same way with no real straight between are one bend."""
    (path,) = way.paths
    sweeps, straights = (
        path.sweeps() * np.sign(path.radii[1:-1]),
        np.linalg.norm(np.diff(path.segments()[0], axis=1)[:, 0], axis=1),
    )
    breaks = (np.diff(np.sign(sweeps)) != 0) | (straights[1:-1] > 2 * np.abs(path.radii[1:-2]))
    return sum(abs(bend.sum()) > np.radians(15) for bend in np.split(sweeps, np.flatnonzero(breaks) + 1))
