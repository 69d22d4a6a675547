"""How a prop moves without Footwork's keys, whatever the current frame is."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np
from mathutils import Euler, Matrix, Quaternion

from ...solvers.arrays import Array
from ..set.playing import Player, playing
from ..set.stillness import Stillness
from ..settings.objects import frame_rate
from ..space import read_array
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
    """What a prop's deltas act on. Rows are frames, it stays as on the last, and the units are Blender's."""

    spaces: Array  # (row, 4, 4): its parent's, with the parent inverse
    locations: Array  # (row, xyz)
    turns: Array  # (row, 3, 3)
    scales: Array  # (row, xyz)

    def lasting(self, count: int) -> "Underlying":
        """Returns it with this many rows."""
        rows = np.minimum(np.arange(count), len(self.spaces) - 1)
        return Underlying(self.spaces[rows], self.locations[rows], self.turns[rows], self.scales[rows])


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
    with _double_of(obj, scene, ()) as player:
        last = Stillness().place(player.cast[obj])
    if last == np.inf:
        last = first + _HORIZON * frame_rate(scene)
    return np.arange(first, int(np.ceil(max(last, first))) + 1)


@contextmanager
def _double_of(obj: bpy.types.Object, scene: bpy.types.Scene, tracks: Collection[str]) -> Iterator[Player]:
    """Plays a copy on which, of Footwork's tracks, only the home and the named ones play."""
    with playing(scene) as player:
        double = player.add(obj, as_double=True)
        double.modifiers.clear()
        for track in filter(is_footworks, tracks_of(double)):
            track.mute = track.name not in (HOME_TRACK, *tracks)
        set_values(double, own_values(obj))
        yield player


def _played(player: Player, obj: bpy.types.Object, frames: Array) -> Iterator[Any]:
    for frame in frames.tolist():
        player.go_to(frame)
        yield player.seen(obj)


def own_matrices(obj: bpy.types.Object, scene: bpy.types.Scene, frames: Array, tracks: Collection[str] = ()) -> Array:
    """Returns its (frame, 4, 4) world matrices in Blender's units, or one for all. The named `tracks` play too."""
    if is_still(obj) and not tracks:
        return _still_matrix(obj)[None]
    with _double_of(obj, scene, tracks) as player:
        return np.array([np.array(seen.matrix_world) for seen in _played(player, obj, frames)], dtype=float)


def underlying(obj: bpy.types.Object, scene: bpy.types.Scene, frames: Array) -> Underlying:
    """`frames` follow one another."""
    if is_still(obj):
        rows = [(_still_space(obj), *_own_channels(obj))]
    else:
        frames = frames[: len(frames_until_still(obj, scene, int(frames[0])))]
        with _double_of(obj, scene, ()) as player:
            for constraint in player.cast[obj].constraints:
                constraint.mute = True
            rows = [(_space_of(seen), *_own_channels(seen)) for seen in _played(player, obj, frames)]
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
    delta: Quaternion | Euler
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
