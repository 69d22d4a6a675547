"""Judges a scene from outside the add-on: what moves where, and what has changed."""

import importlib.util
import re
import sys
from contextlib import contextmanager
from functools import cache

import bpy
import numpy as np
from footwork.scene.keys.actions import curves_of, players
from footwork.solvers.rotations import rotations_of
from mathutils import Matrix

from .stage import shared


@cache
def measure():
    """The module that defines the quality figures."""
    spec = importlib.util.spec_from_file_location("measure", shared("tools/measure.py"))
    module = sys.modules["measure"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


@cache
def acting():
    """The module that defines the figures of acting, which builds on the other."""
    measure()
    spec = importlib.util.spec_from_file_location("acting", shared("tools/acting.py"))
    module = sys.modules["acting"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def body(rig, names):
    return measure().Body(rig, [names[0:3], names[5:8]], [names[3:5], names[8:10]])


def record(rig, names, frames):
    return measure().record(body(rig, names), frames)


def assert_planted(take, ground=(), walking=True):
    figures = measure().feet(take, ground)
    assert figures["slide_mm"] <= 5 and figures["sink_mm"] <= 5, figures
    assert figures["hover_mm"] <= 5 or not walking, figures
    return figures


def each_frame(rig, frames):
    """Goes to each frame with the rig's meshes disabled, since skinning is most of the cost."""
    meshes = [obj for obj in bpy.context.scene.objects if obj.find_armature() == rig and not obj.hide_viewport]
    for obj in meshes:
        obj.hide_viewport = True
    for frame in frames:
        bpy.context.scene.frame_set(int(frame // 1), subframe=frame % 1)
        yield
    for obj in meshes:
        obj.hide_viewport = False
    bpy.context.view_layer.update()


def joints(rig, names, frames):
    """(frame, bone, xyz) on the evaluated rig."""
    return np.array([[rig.matrix_world @ rig.pose.bones[name].head for name in names] for _ in each_frame(rig, frames)])


def channel(rig, bone, path, frame):
    """A bone's own channel as the scene plays it."""
    bpy.context.scene.frame_set(frame)
    return getattr(rig.pose.bones[bone], path)[:]


def now(rig, names):
    """(bone, xyz) as the rig is posed, without going to a frame."""
    bpy.context.view_layer.update()
    return np.array([rig.matrix_world @ rig.pose.bones[name].head for name in names])


def pin_misses(rig, frames):
    """(frame, pin): the distance and the degrees between each pinned bone and its handle."""
    found = []
    for _ in each_frame(rig, frames):
        for pin in rig.footwork.pins:
            bone, handle = rig.pose.bones[pin.bone], pin.handle.matrix_world
            apart = rig.matrix_world @ (bone.tail if pin.at_tail else bone.head) - handle.translation
            axes = Matrix(rotations_of(np.array(rig.matrix_world @ bone.matrix)).tolist())
            turn = axes.to_quaternion().rotation_difference(handle.to_quaternion())
            found.append((apart.length, 2 * np.degrees(np.arcsin(min(np.linalg.norm(turn[1:]), 1)))))
    return np.moveaxis(np.reshape(found, (len(frames), -1, 2)), 2, 0)


def peak_acceleration(points):
    """In m/s², of (frame, ..., xyz) at 30 frames per second."""
    return np.linalg.norm(np.diff(points, 2, axis=0), axis=-1).max() * 900


def skin(rig, frame):
    """(vertex, xyz) of the evaluated meshes."""
    bpy.context.scene.frame_set(frame)
    depsgraph, points = bpy.context.evaluated_depsgraph_get(), []
    for obj in sorted((obj for obj in bpy.context.scene.objects if obj.find_armature() == rig), key=lambda o: o.name):
        mesh, world = obj.evaluated_get(depsgraph).data, np.array(obj.matrix_world)
        flat = np.empty(3 * len(mesh.vertices), dtype=np.float32)
        mesh.vertices.foreach_get("co", flat)
        points.append(flat.reshape(-1, 3) @ world[:3, :3].T + world[:3, 3])
    return np.vstack(points)


def farthest(a, b):
    return np.linalg.norm(a - b, axis=-1).max()


def keys(action):
    """{(data path, index): (key, frame/value)}"""
    found = {}
    for curve in curves_of(action):
        flat = np.empty(2 * len(curve.keyframe_points), dtype=np.float32)
        curve.keyframe_points.foreach_get("co", flat)
        found[curve.data_path, curve.array_index] = flat.reshape(-1, 2)
    return found


def same_keys(a, b):
    return a.keys() == b.keys() and all(np.array_equal(a[path], b[path]) for path in a)


def playing(rig):
    """The actions that play, from the bottom of the stack up."""
    return [user.action for user in players(rig)]


def keyed_bones(action):
    return {path.split('"')[1] for path, _ in keys(action) if path.startswith("pose.bones")}


def _stored(group):
    if isinstance(group, bpy.types.bpy_prop_collection):
        return list(map(_stored, group))
    if not isinstance(group, bpy.types.PropertyGroup):
        return repr(np.array(group).tolist())
    values = {each.identifier: getattr(group, each.identifier) for each in group.bl_rna.properties[1:]}
    values.pop("land_frame", None)  # worked out from the others
    return {name: _stored(value) for name, value in values.items() if not isinstance(value, bpy.types.ID)}


def file_state():
    """Equal for two moments if nothing that an animator owns has changed in between."""
    scene, data = bpy.context.scene, bpy.data
    bpy.context.view_layer.update()
    kinds = (data.objects, data.meshes, data.curves, data.materials, data.collections, data.scenes)
    return {
        "names": [sorted(kind.keys()) for kind in kinds],
        "frames": (scene.frame_start, scene.frame_current, scene.frame_end),
        "actions": {action.name: [each.tobytes() for each in keys(action).values()] for action in data.actions},
        "places": {obj.name: np.round(obj.matrix_world, 5).tolist() for obj in data.objects},
        "settings": {obj.name: _stored(obj.footwork) for obj in data.objects},
        "playing": {
            obj.name: (playing.action and playing.action.name, playing.nla_tracks.keys())
            for obj in data.objects
            if (playing := obj.animation_data)
        },
    }


@contextmanager
def refused(pattern):
    """The operator inside must give one sentence that matches, and change nothing."""
    import pytest  # which a Blender with a window lacks

    before = file_state()
    with pytest.raises(RuntimeError, match=pattern) as caught:
        yield
    sentence = re.sub(r"^(Error: |Operator \S+ )", "", str(caught.value).strip())
    assert "\n" not in sentence and ". " not in sentence and sentence.endswith("."), sentence
    assert file_state() == before
