"""Plays an action on a skeleton that nothing else moves, for all frames at once.

Stepping Blender through the frames of a capture takes ten times as long.
"""

from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from ...solvers.arrays import Array, norm, unit
from ...solvers.rig.channels import bone_path, rotation_property
from ...solvers.rotations import from_vectors, pitch, roll, yaw
from ..keys import actions
from ..set.members import ancestors
from ..space import in_metres


def is_plain(rig: Any, action: Any, slot: Any) -> bool:
    """Whether its bones' own channels say all. Whatever might say more is left to Blender."""
    holders = [rig, rig.data, *ancestors(rig)]
    return not (
        any(each.animation_data for each in holders[1:])
        or any(obj.constraints or obj.rigid_body for obj in (rig, *holders[2:]))
        or (rig.animation_data and rig.animation_data.drivers)
        or any(bone.constraints for bone in rig.pose.bones)
        or not all(bone.use_inherit_rotation and bone.use_local_location for bone in rig.data.bones)
        or any(bone.inherit_scale != "FULL" for bone in rig.data.bones)
        or not all(path.startswith("pose.bones") for path in actions.paths_of(action, slot))
    )


def play(rig: Any, scene: Any, action: Any, slot: Any, frames: Array) -> tuple[Array, dict[str, Array]]:
    """Returns the armature's (4, 4) matrix and each bone's (frame, 4, 4), in the world and in metres."""
    curves = {
        (curve.data_path, curve.array_index): curve
        for curve in actions.curves_of(action, slot)
        if not (curve.mute or curve.is_empty or (curve.group and curve.group.mute))
    }

    def channel(bone: Any, name: str, unkeyed: Any) -> Array:
        values = np.tile(np.array(unkeyed, dtype=float), (len(frames), 1))
        for index in range(values.shape[1]):
            if curve := curves.get((f"{bone_path(bone.name)}.{name}", index)):
                values[:, index] = _values(curve, frames)
        return values

    placed = in_metres(rig.matrix_world, scene)
    matrices: dict[str, Array] = {}
    waiting = [bone for bone in rig.pose.bones if bone.parent is None]
    for bone in waiting:
        waiting.extend(bone.children)
        name = rotation_property(bone.rotation_mode)
        basis = np.tile(np.eye(4), (len(frames), 1, 1))
        turns = _turns(channel(bone, name, actions.rest_value(name)), bone.rotation_mode)
        basis[:, :3, :3] = turns * channel(bone, "scale", bone.scale)[:, None]
        if not bone.bone.use_connect:
            basis[:, :3, 3] = channel(bone, "location", (0, 0, 0))
        rest = np.array(bone.bone.matrix_local)
        if bone.parent is None:
            matrices[bone.name] = placed @ rest @ basis
        else:
            offset = np.linalg.solve(np.array(bone.parent.bone.matrix_local), rest)
            matrices[bone.name] = matrices[bone.parent.name] @ (offset @ basis)
    return placed, matrices


def _values(curve: Any, frames: Array) -> Array:
    keys = curve.keyframe_points
    if len(keys) == len(frames) and not curve.modifiers:
        points = np.empty(2 * len(keys), dtype=np.float32)
        keys.foreach_get("co", points)
        if np.abs(points[::2] - frames).max() < 1e-3:
            return points[1::2]
    return np.array(list(map(curve.evaluate, frames.tolist())))


def _turns(values: Array, mode: str) -> Array:
    if not np.isfinite(values).all():
        return np.full((len(values), 3, 3), np.nan)  # which the reader of the clip refuses
    if mode == "QUATERNION":
        values[norm(values) < 1e-9] = (1, 0, 0, 0)
        return Rotation.from_quat(np.roll(values, -1, axis=1)).as_matrix()
    if mode == "AXIS_ANGLE":
        return from_vectors(unit(values[:, 1:]) * values[:, :1])
    turns = {"X": roll(values[:, 0]), "Y": pitch(values[:, 1]), "Z": yaw(values[:, 2])}  # scipy takes six times as long
    return turns[mode[2]] @ turns[mode[1]] @ turns[mode[0]]
