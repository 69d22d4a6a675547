"""Tracks and strips: moving actions in an object's NLA stack so that they play as they did."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy
import numpy as np

from ...solvers.rig.channels import Channel
from . import actions

_ENDLESS = 100_000  # frames for which a cycle keeps playing once it is a strip


def stack(rig: Any) -> list[Any]:
    """The actions that play, from the bottom up."""
    return [user.action for user in actions.players(rig)]


def above(rig: Any, action: Any) -> list[Any]:
    """The strips, and the animation data, that play over this action."""
    order = stack(rig)
    return list(actions.players(rig))[order.index(action) + 1 :] if action in order else []


@contextmanager
def on_top(rig: Any, action: Any) -> Iterator[None]:
    """Inside, nothing plays over this action."""
    data, player = rig.animation_data, player_of(rig, action)
    if player in (None, data):
        yield
        return
    tracks = list(data.nla_tracks)
    higher = tracks[next(at for at, track in enumerate(tracks) if player in list(track.strips)) + 1 :]
    muted, active = [track for track in higher if not track.mute], (data.action, actions.slot_of(data))
    mixing = data.action_blend_type, data.action_influence, data.action_extrapolation
    for track in muted:
        track.mute = True
    data.action = None
    try:
        yield
    finally:
        for track in muted:
            track.mute = False
        actions.assign(data, *active)
        data.action_blend_type, data.action_influence, data.action_extrapolation = mixing


def player_of(rig: Any, action: Any) -> Any:
    data = rig.animation_data
    if data is None or action is None:
        return None
    users = [data, *(strip for track in data.nla_tracks for strip in track.strips)]
    return next((user for user in users if user.action == action), None)


def is_layer(user: Any) -> bool:
    """Whether a strip, or the active action, adds to what is under it."""
    return (user.blend_type if hasattr(user, "blend_type") else user.action_blend_type) != "REPLACE"


def take_off(data: Any, player: Any) -> None:
    """If it had pushed the animator's action down, that becomes the active action again."""
    if player != data:
        remove_strip(data, player)
        return
    data.action = None
    top = data.nla_tracks[-1] if data.nla_tracks else None
    if top and not top.mute and len(top.strips) == 1 and _is_as_pushed(strip := top.strips[0]):
        actions.assign(data, strip.action, actions.slot_of(strip))
        data.action_blend_type, data.action_extrapolation = strip.blend_type, strip.extrapolation
        data.nla_tracks.remove(top)


def _is_as_pushed(strip: Any) -> bool:
    plain = strip.scale == strip.repeat == 1 and not (strip.mute or strip.use_animated_influence or strip.use_reverse)
    return bool(strip.action and plain and not strip.use_sync_length and strip.frame_start == strip.action_frame_start)


def remove_strip(data: Any, strip: Any) -> None:
    track = next(track for track in data.nla_tracks if strip in list(track.strips))
    track.strips.remove(strip)
    if not track.strips:
        data.nla_tracks.remove(track)


def track_below_layers(data: Any) -> Any:
    """Above all that replaces and below all that adds. Python cannot add a track under the lowest one."""
    solid = [track for track in data.nla_tracks if not any(map(is_layer, track.strips))]
    return new_track(data, "Footwork", solid[-1] if solid else None)


def new_track(data: Any, name: str, above: Any = None) -> Any:
    track = data.nla_tracks.new(prev=above)
    track.name = name
    return track


def add_strip(track: Any, action: Any, slot: Any, frames: tuple[float, float] | None = None) -> Any:
    strip = track.strips.new(action.name, int(action.curve_frame_range[0]), action)
    actions.assign(strip, action, slot)
    _set_range(strip, *(frames or action.curve_frame_range))
    return strip


def _set_range(strip: Any, start: float, end: float) -> None:
    """Plays the action's own frames at the same frames of the scene."""
    strip.use_sync_length, strip.scale, strip.repeat = False, 1, 1
    strip.action_frame_start = min(start, strip.action_frame_start)
    strip.action_frame_end = max(end, start + 1)
    strip.action_frame_start = start
    strip.frame_start_ui = start


def swap(strip: Any, action: Any, extrapolation: str) -> None:
    actions.assign(strip, action)
    _set_range(strip, *action.curve_frame_range)
    strip.extrapolation = extrapolation


def hold_forward(rig: Any, action: Any) -> None:
    """Its last pose stays after its end."""
    player = player_of(rig, action)
    name = "action_extrapolation" if player == rig.animation_data else "extrapolation"
    if getattr(player, name) == "NOTHING":
        setattr(player, name, "HOLD_FORWARD")


def push_down(data: Any) -> None:
    """Makes the active action a strip that plays just as it did."""
    action, slot = data.action, actions.slot_of(data)
    curves = actions.curves_of(action, slot) if slot or bpy.app.version < (4, 4, 0) else []
    if curves:
        start, end = action.curve_frame_range
        alone = not any(strip for track in data.nla_tracks if not track.mute for strip in track.strips)
        extrapolation = "HOLD" if alone else data.action_extrapolation
        if extrapolation != "NOTHING" and any(
            len(curve.modifiers) or curve.extrapolation != "CONSTANT" for curve in curves
        ):
            start, end = start - _ENDLESS, end + _ENDLESS
        strip = add_strip(new_track(data, action.name), action, slot, (start, end))
        strip.blend_type, strip.extrapolation = data.action_blend_type, extrapolation
        if data.action_influence < 1:
            strip.use_animated_influence, strip.influence = True, data.action_influence
            strip.keyframe_insert("influence", frame=start)
    else:
        action.use_fake_user = True
    data.action = None
    data.action_blend_type, data.action_influence, data.action_extrapolation = "REPLACE", 1.0, "HOLD"


def hold_unkeyed_poses(rig: Any, paths: set[str]) -> None:
    """Where no strip plays, the NLA resets a channel. A posed but unkeyed bone needs a strip to stay as it was."""
    held = []
    for path in sorted(paths):
        values = np.atleast_1d(np.array(rig.path_resolve(path), dtype=float))
        default = {"scale": 1, "quaternion": (1, 0, 0, 0), "angle": (0, 0, 1, 0)}.get(
            path.replace("_", ".").rsplit(".")[-1], 0
        )
        if np.abs(values - default).max() > 1e-6:
            held.append(Channel(path, "Pose", values[None]))
    if held:
        data, action = rig.animation_data, actions.new_action(f"{rig.name} Unkeyed Pose", rig)
        actions.write_channels(action, held, 1, 2)
        add_strip(new_track(data, action.name, data.nla_tracks[0]), action, None)
