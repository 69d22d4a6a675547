"""Seeded hand-overs, and the judging of the two who make one."""

import bpy
import numpy as np
from footwork import api
from footwork.demo.sets import add_chair, add_mug, add_obstacle, add_prop
from mathutils import Matrix, Vector

from . import judge, stage

KINDS = ("open", "open", "table", "seated", "walking")


def place(rig, point, heading=0.0):
    """Moves it from the origin, by whatever it hangs from."""
    top = rig
    while top.parent:
        top = top.parent
    bpy.context.view_layer.update()
    top.matrix_world = Matrix.Translation((*point, 0)[:3]) @ Matrix.Rotation(heading, 4, "Z") @ top.matrix_world
    bpy.context.view_layer.update()
    return rig


def newcomer(name, point, heading=0.0):
    """Returns another character with no animation, and the names of its limbs."""
    rig, names = stage.load_character(name)
    if rig.animation_data:
        rig.animation_data_clear()
        for bone in rig.pose.bones:
            bone.matrix_basis.identity()
    return place(rig, point, heading), names


def mug_on_a_stand(size=1.0, point=(0.0, -0.62)):
    """By default it is before a character at the origin."""
    add_obstacle("Stand", np.r_[point, 0] * size, np.array([0.3, 0.3, 0.85]) * size)
    return add_mug("Mug", np.r_[point, 0.85] * size, size)


def seeded(rig, seed, receiver="human-female"):
    """Builds the set and adds the beats: a receiver 1 to 5 m from the origin, on any side and turned any way.

    It stands in the open or behind a table, sits, or is still walking to its place. Every seventh item is a box for
    two hands. Returns the receiver, the names of its limbs, the item and the furniture.
    """
    random = np.random.default_rng(seed)
    size = api.setup_character(rig).size
    kind = KINDS[seed % len(KINDS)]
    bearing, heading = random.uniform(-np.pi, np.pi, 2)
    way = np.exp(1j * bearing)
    there = way * random.uniform(2.2 if kind == "table" else 1.4 if kind == "seated" else 1, 5) * size

    def point(at, height=0.0):
        return at.real, at.imag, height

    source = -way * np.exp(1j * random.uniform(-1.2, 1.2)) * 0.9 * size
    furniture = [add_obstacle("Stand", point(source), np.array([0.3, 0.3, 0.85]) * size)]
    if seed % 7 == 6:
        item = add_prop("Box", point(source, 0.85 * size), np.array([0.28, 0.26, 0.2]) * size)
    else:
        item = add_mug("Mug", point(source, 0.85 * size), size, random.uniform(-np.pi, np.pi))
    begins = there
    if kind == "table":
        depth = random.uniform(0.5, 0.9) * size
        extent = depth, random.uniform(1.4, 3) * size, random.uniform(0.7, 0.95) * size
        furniture.append(add_obstacle("Table", point(there - way * (depth / 2 + 0.5 * size)), extent, bearing))
    elif kind == "seated":
        furniture.append(add_chair("Chair", point(there), random.uniform(0.4, 0.5) * size, heading))
        begins = there + way * np.exp(1j * random.uniform(-1, 1)) * 1.2 * size
    elif kind == "walking":
        begins = there + way * np.exp(1j * random.uniform(-1.5, 1.5)) * random.uniform(2, 6) * size
    other, names = newcomer(receiver, point(begins), heading)
    if kind == "seated":
        api.add_beat(other, "SIT", target=furniture[-1])
    elif kind == "walking":
        api.add_beat(other, "GO", target=stage.empty("Mark", point(there)))
    api.add_beat(rig, "GIVE", item=item, target=other)
    return other, names, item, furniture


def passing_frame(receiver):
    """The first on which its newest Receive beat moves the item."""
    beat = [each for each in receiver.footwork.beats if each.kind == "RECEIVE"][-1]
    row = next(row for row in beat.carried if row.item == beat.item)
    return round(row.result.frame_range[0])


def corners_of(item, frames):
    """(frame, corner, xyz) of its box."""
    found = []
    for frame in frames:
        bpy.context.scene.frame_set(frame)
        found.append([item.matrix_world @ Vector(corner) for corner in item.bound_box])
    return np.array(found)


def slip_mm(rig, names, item, frames):
    """The most that it moves in the hand that holds it best."""
    found = []
    for _ in judge.each_frame(rig, frames):
        corners = [item.matrix_world @ Vector(corner) for corner in item.bound_box]
        hands = [(rig.matrix_world @ rig.pose.bones[names[at]].matrix).normalized().inverted() for at in (4, 9)]
        found.append([[hand @ corner for corner in corners] for hand in hands])
    return 1e3 * np.linalg.norm(np.subtract(found, found[0]), axis=-1).max(axis=(0, 2)).min()


def _gap(points, tree):
    """From the nearest of these to a closed surface, and negative inside it."""
    gaps = [np.inf]
    for point in map(Vector, points):
        on, normal, _, distance = tree.find_nearest(point)
        gaps.append(-distance if (point - on).dot(normal) < -0.9 * distance else distance)
    return min(gaps)


def gaps_mm(giver, receiver, item, frames):
    """(frame, 3): from the item to the giver's skin, to the receiver's, and between those two near it."""
    measure = judge.measure()
    found = []
    for frame in frames:
        skins = [judge.skin(rig, frame) for rig in (giver, receiver)]
        centre = measure._vertices(item).mean(axis=0)
        reach = 0.5 * max(item.dimensions) + 0.15
        near = [skin[np.linalg.norm(skin - centre, axis=1) < reach] for skin in skins]
        near = [each[:: len(each) // 1200 + 1] for each in near]
        tree = measure._tree(item)
        meshes = [obj for obj in bpy.context.scene.objects if obj.find_armature() == giver]
        between = min(_gap(near[1], measure._tree(mesh)) for mesh in meshes)
        found.append([_gap(near[0], tree), _gap(near[1], tree), between])
    return 1e3 * np.array(found)
