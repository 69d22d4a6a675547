"""How a prop moves without Footwork's keys, whatever the current frame is."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np
from mathutils import Euler, Matrix, Quaternion

from ...solvers.arrays import Array
from ..settings.objects import frame_rate
from ..space import read_array
from . import actions
from .prop_tracks import (
    HOME_TRACK,
    PLACING,
    is_footworks,
    own_players,
    own_values,
    placing_curves,
    set_values,
    tracks_of,
)

_HORIZON = 120.0  # seconds for which motion that has no last key is followed


@dataclass(frozen=True, eq=False)
class Underlying:
    """What a prop's deltas act on. Each array has a row to a frame, or one for all, in Blender's units."""

    spaces: Array  # (row, 4, 4): its parent's, with the parent inverse
    locations: Array  # (row, xyz)
    turns: Array  # (row, 3, 3)
    scales: Array  # (row, xyz)


def is_still(obj: bpy.types.Object) -> bool:
    """Whether nothing but Footwork's keys can move it."""
    data = obj.animation_data
    if obj.constraints or obj.rigid_body or any(map(placing_curves, own_players(obj))):
        return False
    if data and any(driver.data_path.startswith(PLACING) for driver in data.drivers):
        return False
    parent = obj.parent
    return parent is None or (
        obj.parent_type == "OBJECT" and parent.type != "CURVE" and not tracks_of(parent) and is_still(parent)
    )


def own_keys(obj: bpy.types.Object) -> tuple[int, ...]:
    """Returns the frames on which the animator's own keys place it, in order."""
    frames = [np.zeros(0)]
    for player in own_players(obj):
        for curve in placing_curves(player):
            keys = read_array(curve.keyframe_points, "co", (2,))[:, 0]
            if player != obj.animation_data:
                keys = player.frame_start + (keys - player.action_frame_start) * player.scale
                keys = keys[(keys >= player.frame_start) & (keys <= player.frame_end)]
            frames.append(keys)
    return tuple(np.unique(np.ceil(np.concatenate(frames).round(3))).astype(int).tolist())


def frames_until_still(obj: bpy.types.Object, scene: bpy.types.Scene, first: int) -> Array:
    """Returns the frames from this one up to that after which nothing moves it any more."""
    last = _last_key(obj, own_players(obj), set())
    if np.isinf(last) and last > 0:
        last = first + _HORIZON * frame_rate(scene)
    return np.arange(first, int(np.ceil(max(last, first))) + 1)


def _last_key(owner: Any, players: Collection[Any], seen: set[Any]) -> float:
    """Of an object and all that it follows, or inf if its motion may never end."""
    seen.add(owner)
    data = owner.animation_data
    if (data and data.drivers) or getattr(owner, "rigid_body", None):
        return np.inf
    ends = [-np.inf]
    for player in players:
        curves = actions.curves_of(player.action, actions.slot_of(player))
        if any(curve.modifiers or curve.extrapolation != "CONSTANT" for curve in curves):
            return np.inf
        ends += [curve.range()[1] for curve in curves] if player == data else [player.frame_end]
    if isinstance(owner, bpy.types.Object):
        bones = owner.pose.bones if owner.pose else ()
        constraints = [*owner.constraints, *(each for bone in bones for each in bone.constraints)]
        holders = [
            *constraints,
            *owner.modifiers,
            *(each for one in constraints for each in getattr(one, "targets", ())),
        ]
        followed = [getattr(each, name, None) for each in holders for name in ("target", "object")]
        followed += [owner.parent, owner.data if owner.type == "CURVE" else None]
        for other in followed:
            if isinstance(other, bpy.types.ID) and other not in seen:
                ends.append(_last_key(other, list(actions.players(other)), seen))
    return max(ends)


@contextmanager
def stage_for(scene: bpy.types.Scene, objects: Collection[bpy.types.Object]) -> Iterator[Any]:
    """Gives a scene that has only these objects, to evaluate them on any frame."""
    stage = bpy.data.scenes.new("Footwork")
    try:
        stage.render.fps = scene.render.fps
        stage.render.fps_base = scene.render.fps_base
        for obj in objects:
            stage.collection.objects.link(obj)
        yield stage
    finally:
        bpy.data.scenes.remove(stage)


@contextmanager
def _double_of(obj: bpy.types.Object, tracks: Collection[str]) -> Iterator[Any]:
    """Gives a copy on which, of Footwork's tracks, only the named ones play."""
    double: Any = obj.copy()
    try:
        double.hide_viewport = False
        double.modifiers.clear()
        for track in filter(is_footworks, tracks_of(double)):
            track.mute = track.name not in (HOME_TRACK, *tracks)
        set_values(double, own_values(obj))
        yield double
    finally:
        bpy.data.objects.remove(double)


def _played(double: Any, scene: bpy.types.Scene, frames: Array) -> Iterator[Any]:
    with stage_for(scene, [double]) as stage:
        for frame in frames.tolist():
            stage.frame_set(frame)
            yield double.evaluated_get(stage.view_layers[0].depsgraph)


def own_matrices(obj: bpy.types.Object, scene: bpy.types.Scene, frames: Array, tracks: Collection[str] = ()) -> Array:
    """Returns its (frame, 4, 4) world matrices in Blender's units, or one for all. The named `tracks` play too."""
    if is_still(obj) and not tracks:
        return _still_matrix(obj)[None]
    with _double_of(obj, tracks) as double:
        return np.array([np.array(seen.matrix_world) for seen in _played(double, scene, frames)], dtype=float)


def underlying(obj: bpy.types.Object, scene: bpy.types.Scene, frames: Array) -> Underlying:
    if is_still(obj):
        rows = [(_still_space(obj), *_own_channels(obj))]
    else:
        with _double_of(obj, ()) as double:
            for constraint in double.constraints:
                constraint.mute = True
            rows = [(_space_of(seen), *_own_channels(seen)) for seen in _played(double, scene, frames)]
    spaces, locations, turns, scales = (np.array(column, dtype=float) for column in zip(*rows, strict=True))
    return Underlying(spaces=spaces, locations=locations, turns=turns, scales=scales)


def _space_of(seen: Any) -> Array:
    return np.array(seen.matrix_world, dtype=float) @ np.linalg.pinv(np.array(seen.matrix_basis, dtype=float))


def _own_channels(obj: Any) -> tuple[Array, Array, Array]:
    """Returns its location, turn and scale, without the deltas. An axis and an angle are Footwork's to key."""
    if obj.rotation_mode == "AXIS_ANGLE":
        turn = Matrix.Identity(3)
    else:
        turn = (
            obj.rotation_quaternion.normalized() if obj.rotation_mode == "QUATERNION" else obj.rotation_euler
        ).to_matrix()
    return np.array(obj.location), np.array(turn), np.array(obj.scale)


def _still_space(obj: Any) -> Array:
    return _still_matrix(obj.parent) @ np.array(obj.matrix_parent_inverse) if obj.parent else np.eye(4)


def _still_matrix(obj: Any) -> Array:
    """Worked out from its channels, since `matrix_world` has Footwork's keys in it, and lags behind a script."""
    values = own_values(obj)
    location, turn, scale = _own_channels(obj)
    if obj.rotation_mode == "AXIS_ANGLE":
        angle, *axis = values["rotation_axis_angle"]
        delta = Quaternion(axis, angle)
    elif obj.rotation_mode == "QUATERNION":
        delta = Quaternion(values["delta_rotation_quaternion"]).normalized()
    else:
        delta = Euler(values["delta_rotation_euler"], obj.rotation_mode)
    basis = np.eye(4)
    basis[:3, :3] = np.array(delta.to_matrix()) @ turn * scale * values["delta_scale"]
    basis[:3, 3] = location + values["delta_location"]
    return _still_space(obj) @ basis
