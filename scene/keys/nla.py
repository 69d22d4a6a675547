"""Tracks and strips: making them so that they play on the frames that are meant."""

import math
from typing import Any

import bpy

from . import actions

TWOS = "Footwork Twos"  # the name of a modifier that Footwork puts on the time of its strips
ENDLESS = 100_000  # frames for which a cycle keeps playing once it is a strip
_COPIED = (
    "scale",
    "repeat",
    "use_reverse",
    "blend_type",
    "extrapolation",
    "blend_in",
    "blend_out",
    "mute",
    "use_animated_influence",
    "influence",
    "use_animated_time",
)


def strips_of(data: Any) -> list[Any]:
    """From the bottom up, muted or not."""
    return [strip for track in data.nla_tracks for strip in track.strips] if data else []


def track_of(data: Any, strip: Any) -> Any:
    return next(track for track in data.nla_tracks if strip in list(track.strips))


def is_strip(user: Any) -> bool:
    """`user` is animation data or an NLA strip."""
    return isinstance(user, bpy.types.NlaStrip)


def is_layer(user: Any) -> bool:
    """Whether a strip, or the active action, adds to what is under it."""
    return (user.blend_type if is_strip(user) else user.action_blend_type) != "REPLACE"


def is_stepped(strip: Any) -> bool:
    """Whether Footwork has put it on twos."""
    return strip.use_animated_time and any(each.name == TWOS for curve in strip.fcurves for each in curve.modifiers)


def is_timed(strip: Any) -> bool:
    """Whether the animator has changed its speed."""
    is_scaled = abs(strip.scale - 1) + abs(strip.repeat - 1) > 1e-4
    return is_scaled or strip.use_reverse or (strip.use_animated_time and not is_stepped(strip))


def is_plain(strip: Any) -> bool:
    """Whether it plays its action once, at its own speed and in full."""
    is_mixed = strip.use_animated_influence or strip.blend_in or strip.blend_out or len(strip.modifiers)
    return not (is_timed(strip) or is_mixed or is_layer(strip))


def shift_of(strip: Any) -> float:
    """The frame of the scene less that of the action."""
    return strip.frame_start - strip.action_frame_start


def span_of(user: Any) -> tuple[float, float]:
    """The frames of the scene over which its keys lie."""
    keyed = actions.key_range(user.action, actions.slot_of(user))
    if not is_strip(user):
        return keyed
    if abs(user.scale - 1) + abs(user.repeat - 1) > 1e-4:
        return user.frame_start, user.frame_end
    start = max(keyed[0] + shift_of(user), user.frame_start)
    return start, max(min(keyed[1] + shift_of(user), user.frame_end), start)


def new_track(data: Any, name: str, above: Any = None) -> Any:
    """On top, unless it is to go just above another. Python cannot add a track under the lowest one."""
    track = data.nla_tracks.new(prev=above)
    track.name = name
    return track


def add_strip(track: Any, name: str, action: Any, slot: Any, span: tuple[float, float], shift: float = 0.0) -> Any:
    """`span` is in the scene's frames, and lies after every strip that the track has."""
    strip = track.strips.new(name, math.ceil(span[0]), action)
    strip.name = name
    actions.assign(strip, action, slot)
    set_span(strip, span, shift)
    return strip


def set_span(strip: Any, span: tuple[float, float], shift: float = 0.0) -> None:
    start, end = span
    strip.use_sync_length = False
    strip.action_frame_start = min(start - shift, strip.action_frame_start)
    strip.action_frame_end = max(end, start + 0.5) - shift
    strip.action_frame_start = start - shift
    strip.frame_start_ui = start


def copy_strip(track: Any, name: str, model: Any) -> Any:
    """With its timing, its mixing, its own keys and its modifiers."""
    span = model.frame_start, model.frame_start + model.action_frame_end - model.action_frame_start
    strip = add_strip(track, name, model.action, actions.slot_of(model), span, shift_of(model))
    for setting in _COPIED:
        setattr(strip, setting, getattr(model, setting))
    for curve in model.fcurves:
        twin = strip.fcurves.find(curve.data_path)
        twin.keyframe_points.clear()
        for key in curve.keyframe_points:
            actions.copy_settings(key, twin.keyframe_points.insert(*key.co))
    for modifier in model.modifiers:
        actions.copy_settings(modifier, strip.modifiers.new(modifier.type))
    return strip


def whole_span(action: Any, slot: Any, extrapolation: str) -> tuple[float, float]:
    """What a strip must cover to play the action as it does while it is active."""
    start, end = actions.key_range(action, slot)
    is_endless = extrapolation != "NOTHING" and actions.never_rests(action, slot)
    return (start - ENDLESS, end + ENDLESS) if is_endless else (start, max(end, start + 1))


def push_down(data: Any) -> None:
    """Makes the active action a strip that plays just as it did."""
    action = data.action
    slot = actions.slot_of(data)
    if actions.curves_of(action, slot) and (slot or bpy.app.version < (4, 4, 0)):
        is_alone = not any(strip for track in data.nla_tracks if not track.mute for strip in track.strips)
        extrapolation = "HOLD" if is_alone else data.action_extrapolation
        span = whole_span(action, slot, extrapolation)
        strip = add_strip(new_track(data, action.name), action.name, action, slot, span)
        strip.blend_type = data.action_blend_type
        strip.extrapolation = extrapolation
        if data.action_influence < 1:
            strip.use_animated_influence = True
            strip.influence = data.action_influence
            strip.keyframe_insert("influence", frame=span[0])
    else:
        action.use_fake_user = True
    activate(data, None)


def activate(data: Any, action: Any, slot: Any = None, extrapolation: str = "HOLD") -> None:
    actions.assign(data, action, slot)
    data.action_blend_type = "REPLACE"
    data.action_influence = 1.0
    data.action_extrapolation = extrapolation


def lift(data: Any, action: Any) -> None:
    """Undoes `push_down`, if the action's strip is still on top and as that left it."""
    top = data.nla_tracks[-1] if data.nla_tracks else None
    if data.action or top is None or top.mute or len(top.strips) != 1:
        return
    strip = top.strips[0]
    if strip.action == action and is_plain(strip) and not strip.mute and not shift_of(strip):
        activate(data, action, actions.slot_of(strip), strip.extrapolation)
        data.nla_tracks.remove(top)
