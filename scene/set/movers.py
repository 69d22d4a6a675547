"""Reads what moves in a scene over time, without disturbing the scene."""

from collections.abc import Generator, Iterator
from contextlib import contextmanager
from typing import Any

import bpy
import numpy as np

from ...solvers.arrays import Array, norm
from ...solvers.behaviour.traffic import INTERVAL, Mover, extents_of
from ...solvers.character.flesh import outermost
from ...solvers.motion.track import as_places
from ..clock import frame_rate
from ..keys import actions
from ..space import metres_per_unit, read_array, transform
from .ground import read_surfaces
from .obstacles import ancestors

_DEFORMERS = {"ARMATURE", "HOOK", "LATTICE", "CURVE", "WAVE", "MESH_CACHE", "MESH_SEQUENCE_CACHE"}
_PARTS = ("pelvis", "head", *(f"{side}_{part}" for side in ("left", "right") for part in ("foot", "forearm", "hand")))
_FLESH = 0.2  # in legs: how far skin lies from the joints that are read


def deforms(obj: Any) -> bool:
    keys = getattr(obj.data, "shape_keys", None)
    return bool(keys and keys.animation_data) or any(each.type in _DEFORMERS for each in obj.modifiers)


def may_move(obj: Any) -> bool:
    return deforms(obj) or any(each.animation_data or each.constraints for each in (obj, *ancestors(obj)))


@contextmanager
def _stage(scene: Any, objects: list[Any]) -> Iterator[Any]:
    stage = bpy.data.scenes.new("Footwork")
    try:
        stage.render.fps, stage.render.fps_base = scene.render.fps, scene.render.fps_base
        for obj in objects:
            stage.collection.objects.link(obj)
        yield stage
    finally:
        bpy.data.scenes.remove(stage)


def played(scene: Any, objects: list[Any], frames: Array) -> Generator[list[Any], None, None]:
    """The evaluated objects on each frame."""
    with _stage(scene, objects) as stage:
        for frame in frames.tolist():
            stage.frame_set(int(frame // 1), subframe=frame % 1)
            depsgraph = stage.view_layers[0].depsgraph
            yield [obj.evaluated_get(depsgraph) for obj in objects]


def sample_frames(scene: Any, first: int, seconds: float) -> Array:
    return first + np.arange(int(seconds / INTERVAL) + 1) * INTERVAL * frame_rate(scene)


def matrices_over(scene: Any, objects: list[Any], frames: Array) -> Array:
    """(frame, object, 4, 4), in Blender's units."""
    if not any(map(may_move, objects)):
        return np.array([[obj.matrix_world for obj in objects]]).reshape(1, -1, 4, 4)
    return np.array([[obj.matrix_world.copy() for obj in seen] for seen in played(scene, objects, frames)])


def until_still(values: Array) -> Array:
    changes = np.flatnonzero(np.abs(values - values[-1]).reshape(len(values), -1).max(axis=1) > 1e-4)
    return values[: changes[-1] + 2 if len(changes) else 1]


def _mover(name: str, points: Array, heights: tuple[float, float], padding: float = 0.0) -> Mover:
    """From (sample, point, xyz). While it is not between the heights it is out of the way."""
    points = until_still(points)
    is_there = (points[..., 2].max(axis=1) > heights[0]) & (points[..., 2].min(axis=1) < heights[1])
    return Mover(name, np.where(is_there[:, None], extents_of(as_places(points)) + padding, -np.inf))


def read_movers(scene: Any, objects: list[Any], frames: Array, heights: tuple[float, float]) -> dict[Any, Mover]:
    """Those of these obstacles that do move, or are elsewhere now."""
    unit, found = metres_per_unit(scene), {}
    rigid, soft = [obj for obj in objects if not deforms(obj)], [obj for obj in objects if deforms(obj)]
    surfaces = read_surfaces(scene, scene.footwork.obstacles, "obstacles", lambda obj: obj not in rigid)
    owners = np.array(surfaces.names + ("",))[surfaces.owners]
    for obj, matrices in zip(rigid, matrices_over(scene, rigid, frames).swapaxes(0, 1), strict=True):
        points, now = surfaces.corners[owners == obj.name].reshape(-1, 3), np.array(obj.matrix_world)
        if len(points) and np.abs(matrices - now).max() > 1e-5:
            local = np.column_stack([transform(np.linalg.pinv(now), outermost(points) / unit), np.ones(49)])
            found[obj] = _mover(obj.name, (local @ matrices.swapaxes(1, 2))[..., :3] * unit, heights)
    soft = [obj for obj in soft if obj.type == "MESH" and len(obj.data.vertices)]
    shapes = [[_hull(obj) * unit for obj in seen] for seen in played(scene, soft, frames[::2])] if soft else []
    for at, obj in enumerate(soft):
        points = np.repeat([each[at] for each in shapes], 2, axis=0)
        if len(until_still(points)) > 1:
            found[obj] = _mover(obj.name, points, heights)
    return found


def _hull(obj: Any) -> Array:
    points = read_array(obj.data.vertices, "co", (3,))
    return transform(np.array(obj.matrix_world), outermost(points[:: len(points) // 2000 + 1]))


def read_bystanders(scene: Any, rigs: list[Any], frames: Array, heights: tuple[float, float]) -> list[Mover]:
    """Characters that are not being planned, as their joints move."""
    names = [[name for part in _PARTS if (name := getattr(rig.footwork.bones, part)) in rig.pose.bones] for rig in rigs]
    rigs, names = [rig for rig, own in zip(rigs, names, strict=True) if own], [own for own in names if own]
    if not rigs:
        return []
    frames = frames[: np.searchsorted(frames, max(map(_last_frame, rigs))) + 3]
    samples: list[list[Any]] = [[] for _ in rigs]
    for seen in played(scene, rigs, frames[::2]):
        for rig, own, points in zip(seen, names, samples, strict=True):
            points.append([(rig.matrix_world @ rig.pose.bones[name].head)[:] for name in own])
    found = []
    for rig, points in zip(rigs, samples, strict=True):
        joints = np.array(points) * metres_per_unit(scene)
        joints = np.stack([joints, (joints + np.vstack([joints[1:], joints[-1:]])) / 2], axis=1).reshape(
            -1, *joints.shape[1:]
        )
        found.append(_mover(rig.name, joints, heights, _FLESH * float(np.median(norm(joints[0, 0] - joints[0]).max()))))
    return found


def _last_frame(rig: Any) -> float:
    """After which it is sure not to move."""
    if rig.constraints or rig.parent or (rig.animation_data and len(rig.animation_data.drivers)):
        return np.inf
    ends = [-np.inf]
    for user in actions.players(rig):
        repeats = any(len(curve.modifiers) for curve in actions.curves_of(user.action, actions.slot_of(user)))
        ends.append(user.frame_end if user != rig.animation_data else np.inf if repeats else user.action.frame_range[1])
    return max(ends)
