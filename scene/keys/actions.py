"""The key writer, for both the plain actions of Blender 4.2 and the slotted ones since 4.4."""

from collections.abc import Iterator
from typing import Any

import bpy
import numpy as np

from ...solvers.arrays import Array
from ...solvers.rig.channels import Channel
from ..space import read_array

_SLOTTED = bpy.app.version >= (4, 4, 0)
_ALIGNED = 3  # a key's handle type, as foreach_set wants it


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
    return [curve for holder in _holders(action, slot) for curve in holder.fcurves]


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


def animated_paths(rig: Any, except_for: Any = None) -> set[str]:
    users = (user for user in players(rig) if user.action != except_for)
    return {curve.data_path for user in users for curve in curves_of(user.action, slot_of(user))}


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
    from ...solvers.motion.thinning import slopes  # late, since enabling Footwork must not load scipy

    holder = _holders(action, None)[0]
    for channel in channels:
        group = holder.groups.get(channel.group) or holder.groups.new(channel.group)
        for index, values in enumerate(channel.values.T):
            curve = holder.fcurves.new(channel.path, index=index)
            curve.group = group
            if np.ptp(values) < 1e-7:
                _write_keys(curve, first_frame + np.array([0, frame_count - 1]), values[[0, 0]], None)
            elif channel.kept is None:
                _write_keys(curve, first_frame + np.arange(frame_count), values, None)
            else:
                _write_keys(curve, first_frame + channel.kept, values[channel.kept], slopes(values)[channel.kept])


def _write_keys(curve: Any, frames: Array, values: Array, tangents: Array | None) -> None:
    keys, points = curve.keyframe_points, np.column_stack([frames, values]).astype(np.float32)
    keys.add(len(frames))
    keys.foreach_set("co", points.ravel())
    if tangents is not None:  # handles a third of the way along make Blender's curve the cubic that was fitted
        gaps = np.diff(frames) / 3 if len(frames) > 1 else np.ones(1)
        direction = np.column_stack([np.ones(len(frames)), tangents])
        for side, reach in (
            ("left", -np.r_[gaps[0], gaps][: len(frames)]),
            ("right", np.r_[gaps, gaps[-1]][: len(frames)]),
        ):
            keys.foreach_set(f"handle_{side}_type", np.full(len(frames), _ALIGNED, dtype=np.int32))
            keys.foreach_set(f"handle_{side}", (points + reach[:, None] * direction).astype(np.float32).ravel())
    curve.update()


def copy_keys_outside(source: Any, target: Any, paths: set[str], ranges: list[tuple[float, float]]) -> None:
    """Carries over the keys on these paths that lie in none of the frame ranges."""
    holder = _holders(target, None)[0]
    for curve in (curve for curve in curves_of(source) if curve.data_path in paths):
        frames = read_array(curve.keyframe_points, "co", (2,))[:, 0]
        outside = np.flatnonzero(np.all([(frames < start) | (frames > end) for start, end in ranges], axis=0))
        for key in (curve.keyframe_points[at] for at in outside.tolist()):
            twin = holder.fcurves.find(curve.data_path, index=curve.array_index)
            twin = twin or holder.fcurves.new(curve.data_path, index=curve.array_index)
            copy = twin.keyframe_points.insert(*key.co, keyframe_type=key.type)
            for name in (
                "interpolation",
                "easing",
                "handle_left_type",
                "handle_right_type",
                "handle_left",
                "handle_right",
            ):
                setattr(copy, name, getattr(key, name))
