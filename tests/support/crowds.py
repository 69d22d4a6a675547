"""Crowds in tight places, and the judging of any crowd. Each character is played in a scene of its own, for speed."""

from contextlib import contextmanager

import bpy
from footwork import api
from footwork.demo.sets import add_obstacle
from scipy.spatial import cKDTree

from . import judge, stage, takes


@contextmanager
def alone(*objects):
    """With only these in the scene."""
    own = bpy.context.scene
    scene = bpy.context.window.scene = bpy.data.scenes.new("Alone")
    scene.render.fps = own.render.fps
    for obj in objects:
        scene.collection.objects.link(obj)
    bpy.context.view_layer.update()  # until then, a change of frame leaves the objects as they are
    try:
        yield scene
    finally:
        bpy.context.window.scene = own
        bpy.data.scenes.remove(scene)


def _skin(rig):
    return next(obj for obj in rig.children if obj.type == "MESH")


def touching_pairs(rigs, frames=None):
    """(frame, name, name) wherever the skins of two characters cut into each other."""
    frames = frames or range(1, max(takes.frames_of(rig)[-1] for rig in rigs if rig.footwork.beats) + 1, 2)
    near = {}
    with alone(*rigs) as scene:
        for frame in frames:
            scene.frame_set(frame)
            hips = [(rig.matrix_world @ rig.pose.bones["pelvis"].head).xy[:] for rig in rigs]
            for a, b in cKDTree(hips).query_pairs(1.3):
                joints = [[(rig.matrix_world @ bone.head)[:] for bone in rig.pose.bones] for rig in (rigs[a], rigs[b])]
                if cKDTree(joints[0]).query(joints[1])[0].min() < 0.4:
                    near.setdefault((rigs[a], rigs[b]), []).append(frame)
    found = []
    skins = {rig: _skin(rig) for rig in {rig for pair in near for rig in pair}}
    with alone() as scene:
        for (a, b), own in near.items():
            for obj in (a, b, skins[a], skins[b]):
                scene.collection.objects.link(obj)
            for frame in own:
                scene.frame_set(frame)
                trees = [judge.measure()._tree(skins[rig]) for rig in (a, b)]
                found += [(frame, a.name, b.name)] * bool(trees[0].overlap(trees[1]))
            for obj in list(scene.collection.objects):
                scene.collection.objects.unlink(obj)
    return found


def worst_contacts(rigs):
    figures = []
    for rig in rigs:
        with alone(rig, _skin(rig)):
            figures.append(judge.measure().feet(judge.record(rig, stage.PLAIN_NAMES, takes.frames_of(rig))))
        if "Jog" in rig.footwork.plan.planned:  # the limit on hovering is for walking
            del figures[-1]["hover_mm"]
    return {name: round(max(each.get(name, 0) for each in figures), 2) for name in ("slide_mm", "sink_mm", "hover_mm")}


def _area(centre, size):
    area = stage.empty("Area", (*centre, 0))
    area.scale = (size[0] / 2, size[1] / 2, 1)
    bpy.context.view_layer.update()
    return area


def _extras(streams, seed):
    """Each stream is a count, and the middle and the size of its start and of its goal."""
    rig = api.add_character()
    rig.location = (*streams[0][1][0], 0)
    rigs = []
    for number, (count, start, goal) in enumerate(streams):
        rigs += api.scatter(rig, count, _area(*start), _area(*goal), seed + number)
    bpy.data.batch_remove([rig, *rig.children])
    return rigs


def corridor(count, seed=0):
    """Two streams that meet in a corridor 3 m wide and 12 m long, between two halls. Also returns the walls."""
    walls = [add_obstacle("Wall", (0, side * 8.5), (12, 14, 2.5)) for side in (-1, 1)]
    walls += [add_obstacle("Wall", (0, side * 15.5), (80, 0.2, 2.5)) for side in (-1, 1)]
    walls += [add_obstacle("Wall", (side * 40, 0), (0.2, 31, 2.5)) for side in (-1, 1)]
    streams = [(count // 2, ((-way * 13, 0), (10, 10)), ((way * 24, 0), (10, 10))) for way in (1, -1)]
    return _extras(streams, seed), walls


def doorway(count, seed=0):
    """One stream through a gap 1 m wide."""
    walls = [add_obstacle("Wall", (0, side * 10.5), (0.2, 20, 2.5)) for side in (-1, 1)]
    return _extras([(count, ((-7, 0), (9, 9)), ((8, 0), (9, 9)))], seed), walls
