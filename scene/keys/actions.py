"""The key writer, for both the plain actions of Blender 4.2 and the slotted ones since 4.4."""

from collections.abc import Iterable, Iterator
from typing import Any

import bpy
import numpy as np

from ...solvers.arrays import Array
from ...solvers.rig.channels import Channel

_SLOTTED = bpy.app.version >= (4, 4, 0)
_REST = {
    "location": [0.0, 0.0, 0.0],
    "rotation_euler": [0.0, 0.0, 0.0],
    "rotation_quaternion": [1.0, 0.0, 0.0, 0.0],
    "rotation_axis_angle": [0.0, 0.0, 1.0, 0.0],
    "scale": [1.0, 1.0, 1.0],
}
# A key's handle types, as foreach_set wants them.
_FREE = 0
_AUTOMATIC = 1
_VECTOR = 2
_ALIGNED = 3
# And its own types.
_KEYFRAME = 0
_EXTREME = 1
_BREAKDOWN = 2
_FLAT = 2e-5


def slot_of(user: Any) -> Any:
    """`user` is animation data or an NLA strip."""
    return user.action_slot if _SLOTTED else None


def assign(user: Any, action: Any, slot: Any = None) -> None:
    user.action = action
    if _SLOTTED and action is not None and len(action.slots):
        user.action_slot = slot or action.slots[0]


def _holders(action: Any, slot: Any) -> list[Any]:
    """Whatever has this slot's `fcurves` and `groups`. With no slot given, the first."""
    if not _SLOTTED:
        return [action]
    slot = slot or next(iter(action.slots), None)
    bags = (strip.channelbag(slot) for layer in action.layers for strip in layer.strips if slot)
    return [bag for bag in bags if bag]


def curves_of(action: Any, slot: Any = None) -> list[Any]:
    return [curve for holder in _holders(action, slot) for curve in holder.fcurves.values()]


def curves_at(action: Any, slot: Any, path: str, count: int) -> list[Any]:
    """Those of one property, which has `count` components."""
    found = (holder.fcurves.find(path, index=index) for holder in _holders(action, slot) for index in range(count))
    return [curve for curve in found if curve]


def count_curves_and_modifiers(action: Any, slot: Any = None) -> tuple[int, int]:
    curves = curves_of(action, slot)
    return len(curves), sum([len(curve.modifiers) for curve in curves])


def players(rig: Any) -> Iterator[Any]:
    """The animation data and the strips that play an action on this object."""
    data = rig.animation_data
    if data is None:
        return
    waiting = [strip for track in data.nla_tracks if data.use_nla and not track.mute for strip in track.strips]
    for strip in waiting:
        if not strip.mute:
            waiting.extend(strip.strips)
            if strip.action and (slot_of(strip) or not _SLOTTED):
                yield strip
    if data.action and (slot_of(data) or not _SLOTTED):
        yield data


def new_action(name: str, owner: Any) -> Any:
    action: Any = bpy.data.actions.new(name)
    if _SLOTTED:
        slot = action.slots.new("OBJECT", owner.name)
        action.layers.new("Layer").strips.new(type="KEYFRAME").channelbag(slot, ensure=True)
    return action


def remove_curves(action: Any, paths: set[str]) -> None:
    for holder in _holders(action, None):
        for curve in [curve for curve in holder.fcurves if curve.data_path in paths]:
            holder.fcurves.remove(curve)


def write_channels(action: Any, channels: list[Channel], first_frame: int, frame_count: int) -> None:
    """The action must have no curves for these channels yet."""
    from ...solvers.motion.thinning import aligned_handles, handles  # late, since enabling Footwork must not load scipy

    holder = _holders(action, None)[0]
    for channel in channels:
        group = holder.groups.get(channel.group) or holder.groups.new(channel.group)
        is_free = channel.corners is not None
        slopes = None
        if channel.kept is not None and channel.poses and not is_free:
            slopes = aligned_handles(channel.values, channel.kept)
        elif channel.kept is not None:
            slopes = handles(channel.values, channel.kept, is_free)
        for index, values in enumerate(channel.values.T):
            curve = holder.fcurves.new(channel.path, index=index)
            curve.group = group
            if channel.poses and np.ptp(values) < _FLAT:
                _write_keys(curve, np.array([first_frame]), values[:1])
            elif np.ptp(values) < 1e-7:
                _write_keys(curve, first_frame + np.array([0, frame_count - 1]), values[[0, 0]])
            elif channel.kept is None or slopes is None:
                _write_keys(curve, first_frame + np.arange(frame_count), values, channel.corners)
            else:
                _write_fitted(curve, first_frame + channel.kept, values[channel.kept], slopes[..., index], is_free)
                if channel.poses:
                    kinds = np.where(np.isin(channel.kept, channel.poses.rows), _KEYFRAME, _BREAKDOWN)
                    kinds[np.isin(channel.kept, channel.poses.contacts)] = _EXTREME
                    curve.keyframe_points.foreach_set("type", kinds.astype(np.int32))


def write_samples(action: Any, channels: list[Channel], first_frame: int, rows: Array) -> None:
    """Keys only these rows, for an action that is played on their frames alone."""
    curves = _holders(action, None)[0].fcurves
    points = np.column_stack([first_frame + rows, rows]).astype(np.float32)
    for channel in channels:
        for index, values in enumerate(channel.values[np.minimum(rows, len(channel.values) - 1)].T):
            points[:, 1] = values
            keys = curves.new(channel.path, index=index).keyframe_points
            keys.add(len(rows))
            keys.foreach_set("co", points.ravel())


def _write_keys(curve: Any, frames: Array, values: Array, corners: Array | None = None) -> None:
    keys, points = curve.keyframe_points, np.column_stack([frames, values]).astype(np.float32)
    keys.add(len(frames))
    keys.foreach_set("co", points.ravel())
    if corners is not None:
        kinds = np.full(len(frames), _AUTOMATIC, dtype=np.int32)
        kinds[corners] = _VECTOR
        kinds[[0, -1]] = _VECTOR  # an automatic handle lies flat there, which would halt the body at a join
        keys.foreach_set("handle_left_type", kinds)
        keys.foreach_set("handle_right_type", kinds)
    curve.update()


def _write_fitted(curve: Any, frames: Array, values: Array, slopes: Array, is_free: bool) -> None:
    """Handles a third of the way along make Blender's curve the cubic with these (key, left and right) slopes."""
    keys, points = curve.keyframe_points, np.column_stack([frames, values])
    keys.add(len(frames))
    keys.foreach_set("co", points.astype(np.float32).ravel())
    gaps = np.diff(frames) / 3 if len(frames) > 1 else np.ones(1)
    reaches = -np.r_[gaps[0], gaps][: len(frames)], np.r_[gaps, gaps[-1]][: len(frames)]
    kinds = np.full(len(frames), _FREE if is_free else _ALIGNED, dtype=np.int32)
    for side, reach, slope in zip(("left", "right"), reaches, slopes.T, strict=True):
        keys.foreach_set(f"handle_{side}_type", kinds)
        ends = points + np.column_stack([reach, reach * slope])
        keys.foreach_set(f"handle_{side}", ends.astype(np.float32).ravel())
    curve.update()


def replace_keys(curve: Any, keys: Array) -> None:
    """Gives a curve these (key, frame/value) and nothing else."""
    for modifier in list(curve.modifiers):
        curve.modifiers.remove(modifier)
    curve.keyframe_points.clear()
    curve.mute = False
    curve.extrapolation = "CONSTANT"
    _write_keys(curve, keys[:, 0], keys[:, 1])


def _twin_of(curve: Any, action: Any, slot: Any) -> Any:
    """The action's curve for the same channel, which is made if need be."""
    holder = _holders(action, slot)[0]
    twin = holder.fcurves.find(curve.data_path, index=curve.array_index)
    if twin is None:
        twin = holder.fcurves.new(curve.data_path, index=curve.array_index)
        if curve.group:
            twin.group = holder.groups.get(curve.group.name) or holder.groups.new(curve.group.name)
    return twin


def copy_settings(source: Any, target: Any) -> None:
    """Of a key or a modifier."""
    for each in source.bl_rna.properties:
        if not each.is_readonly:
            setattr(target, each.identifier, getattr(source, each.identifier))


def copy_key(curve: Any, key: Any, action: Any, slot: Any, shift: float = 0.0) -> None:
    """To the same channel of another action, where it replaces any on its frame."""
    twin = _twin_of(curve, action, slot)
    copy = twin.keyframe_points.insert(key.co.x + shift, key.co.y)
    for name in ("interpolation", "easing", "type", "handle_left_type", "handle_right_type"):
        setattr(copy, name, getattr(key, name))
    for name in ("handle_left", "handle_right"):
        frame, value = getattr(key, name)
        setattr(copy, name, (frame + shift, value))
    twin.update()


def copy_curve(curve: Any, action: Any, slot: Any, shift: float = 0.0) -> None:
    """Its keys and modifiers are added to those that the other action has for that channel."""
    twin = _twin_of(curve, action, slot)
    twin.extrapolation = curve.extrapolation
    for key in curve.keyframe_points:
        copy_key(curve, key, action, slot, shift)
    for modifier in curve.modifiers:
        copy_settings(modifier, twin.modifiers.new(modifier.type))


def key_range(action: Any, slot: Any = None) -> tuple[float, float]:
    """Of this slot alone: the action's own range takes in every object that shares it."""
    ranges = [curve.range() for curve in curves_of(action, slot) if len(curve.keyframe_points)]
    return (min(start for start, _ in ranges), max(end for _, end in ranges)) if ranges else (0.0, 0.0)


def key_frames(action: Any, slot: Any, paths: set[str]) -> list[int]:
    """The whole frames nearest to the keys of these paths, in order."""
    found = [np.zeros(0, dtype=np.float32)]
    for curve in (curve for curve in curves_of(action, slot) if curve.data_path in paths and not curve.mute):
        found.append(np.empty(2 * len(curve.keyframe_points), dtype=np.float32))
        curve.keyframe_points.foreach_get("co", found[-1])
    return np.unique(np.rint(np.concatenate(found)[::2])).astype(int).tolist()


def pose_of(curves: Iterable[Any], frame: float) -> list[Channel]:
    """Returns constant channels with the values that the curves have on this frame."""
    values: dict[str, list[float]] = {}
    for curve in sorted(curves, key=lambda curve: curve.array_index):
        values.setdefault(curve.data_path, []).append(curve.evaluate(frame))
    return [Channel(path, "Pose", np.array([each])) for path, each in values.items()]


def never_rests(action: Any, slot: Any = None) -> bool:
    """Whether it goes on moving past its last key, as a cycle does."""
    return any(len(curve.modifiers) or curve.extrapolation != "CONSTANT" for curve in curves_of(action, slot))


def paths_of(action: Any, slot: Any = None) -> set[str]:
    return {curve.data_path for curve in curves_of(action, slot)}


def value_at(owner: Any, path: str) -> list[float] | None:
    """None if the path leads nowhere, as when its bone has been deleted."""
    try:
        value = owner.path_resolve(path)
    except ValueError:
        return None
    return [float(value)] if isinstance(value, int | float) else list(value)


def rest_value(path: str) -> list[float] | None:
    """Of a transform channel, and None for any other."""
    return _REST.get(path.rpartition(".")[2])


def is_at_rest(path: str, values: list[float]) -> bool:
    return all(abs(value - rest) < 1e-6 for value, rest in zip(values, rest_value(path) or values, strict=True))


def set_value(owner: Any, path: str, values: list[float]) -> None:
    """For transform channels. Any other path, and one that leads nowhere, is passed over."""
    if rest_value(path) is not None and value_at(owner, path) not in (None, values):
        above, _, name = path.rpartition(".")
        # Blender 5 resolves the whole path to an XYZ Euler, and writing to that changes the rotation mode.
        setattr(owner.path_resolve(above) if above else owner, name, values)
