"""Objects that characters carry: reading them, and keying them."""

from types import SimpleNamespace
from typing import Any

import bpy
import numpy as np
from scipy.spatial import ConvexHull

from ...solvers.arrays import UP, Array, interpolate, norm
from ...solvers.behaviour.errands import Hold
from ...solvers.errors import FootworkError
from ...solvers.manipulation.grips import Item
from ...solvers.rig.channels import Channel, rotation_property
from ...solvers.rig.posing import rotation_values
from ...solvers.rotations import yaw
from ..keys import bakes
from ..space import metres_per_unit, transform
from .ground import read_surfaces
from .movers import matrices_over
from .obstacles import ancestors

MAX_SIZE = 1.6  # in legs
_GAP = 0.03  # metres
_SIDES = {"AUTO": (), "LEFT": (0,), "RIGHT": (1,), "BOTH": (0, 1)}


def read_item(obj: Any, scene: Any, frame: int, leg: float) -> tuple[Item, Array]:
    """As it stands on this frame, with its children. Also its matrix then."""
    if obj.library or any(each.animation_data or each.constraints for each in ancestors(obj)) or obj.constraints:
        raise FootworkError(
            f'"{obj.name}" is linked, constrained or has an animated parent, so keys cannot place it; free it first.'
        )
    surfaces = read_surfaces(
        scene, SimpleNamespace(name=obj.name, all_objects=[obj, *obj.children_recursive]), "item", lambda _: False
    )
    if len(surfaces.points) < 4:
        raise FootworkError(
            f'"{obj.name}" has no shape to take hold of; choose a mesh, or an object with meshes under it.'
        )
    unit, now, last = metres_per_unit(scene), np.array(obj.matrix_world), bakes.last_bake(obj)
    is_as_now = last is not None and max(scene.frame_current, frame) <= bakes.frames_of(last)[0]  # though not keyed
    matrix = now if is_as_now else matrices_over(scene, [obj], np.array([float(frame)]))[0, 0]
    # In its own frame and rounded, so that where it is on the current frame plays no part.
    scale = norm(now[:3, :3].T).max() * unit
    own = np.unique((transform(np.linalg.pinv(now), surfaces.points / unit) * scale).round(4), axis=0) / scale
    corners = own[ConvexHull(own, qhull_options="QJ").vertices]
    corners = transform(matrix, corners[:: len(corners) // 400 + 1]) * unit
    if (size := np.ptp(corners, axis=0).max()) > MAX_SIZE * leg:
        raise FootworkError(
            f'"{obj.name}" is {size:.1f} m across, and the limit is {MAX_SIZE * leg:.1f} m; choose a smaller thing.'
        )
    prop = obj.footwork.prop
    return Item(obj.name, corners, matrix[:3, 3] * unit, 0.0, _SIDES[prop.hands], prop.grip_height), matrix


def unsupported(obj: Any, scene: Any, item: Item, origin: Array) -> bool:
    """Whether the item would hang in the air with its origin here, as the scene is on the current frame."""
    unit, depsgraph = metres_per_unit(scene), bpy.context.evaluated_depsgraph_get()
    foot, own = np.r_[item.centre[:2], item.heights[0]] - item.origin + origin, {obj, *obj.children_recursive}
    if foot[2] < _GAP and scene.footwork.ground is None:
        return False
    aside = np.array([(0, 0, 0), (1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0)]) * 1.05 * item.radius  # past the item
    starts = (foot + aside + _GAP * UP) / unit
    hits = (scene.ray_cast(depsgraph, start, -UP, distance=2 * _GAP / unit)[4] for start in starts)
    return all(hit is None or hit.original in own for hit in hits)


def key_item(obj: Any, scene: Any, matrix: Array, holds: list[Hold], first: int) -> None:
    """From the first hold to the last. `first` is the frame that the plan begins on."""
    frames, rows = np.unique(
        np.concatenate([hold.first + np.arange(len(hold.turns)) for hold in holds]), return_index=True
    )
    known = np.column_stack(
        [np.vstack([hold.origins for hold in holds]), np.concatenate([hold.turns for hold in holds])]
    )[rows]
    known[:, 3] = np.unwrap(known[:, 3])
    values = interpolate(np.arange(frames[0], frames[-1] + 1), frames, known)
    world = np.tile(matrix, (len(values), 1, 1))
    world[:, :3, :3], world[:, :3, 3] = yaw(values[:, 3]) @ matrix[:3, :3], values[:, :3] / metres_per_unit(scene)
    basis = np.linalg.inv(np.array(obj.matrix_world @ obj.matrix_basis.inverted_safe())) @ world
    turns = basis[:, :3, :3] / (np.array(obj.scale) * np.array(obj.delta_scale))
    channels = [
        Channel("location", "Object Transforms", basis[:, :3, 3] - np.array(obj.delta_location)),
        Channel(rotation_property(obj.rotation_mode), "Object Transforms", rotation_values(turns, obj.rotation_mode)),
    ]
    keep_earlier_keys(obj, first)
    bakes.attach(obj, bakes.build_action(obj, channels, first + int(frames[0]), len(values)))


def keep_earlier_keys(obj: Any, frame: int) -> None:
    """What an earlier plan did with it before this frame stays, and is no longer the bake to replace."""
    if (last := bakes.last_bake(obj)) and bakes.frames_of(last)[0] < frame:
        if frame < bakes.frames_of(last)[1]:
            bakes.cut_short(last, frame)
        obj.footwork.bake = None
