"""Footwork's NLA tracks on a prop, and the values that are the animator's own under them.

Each take that moves a prop has a track on it. Under those lie two that all takes share, where they are needed.
"""

from typing import Any

import bpy

from ...solvers.rig.channels import rotation_property
from . import actions

TAKE_TRACK = "Footwork Take "  # and the take's id
HOME_TRACK = "Footwork Home"  # holds the animator's unkeyed values, since the NLA resets what no strip plays
REST_TRACK = "Footwork Rest"  # keeps it where it was left, while its own animation would move it

NO_DELTAS = {
    "delta_location": (0.0, 0.0, 0.0),
    "delta_rotation_euler": (0.0, 0.0, 0.0),
    "delta_rotation_quaternion": (1.0, 0.0, 0.0, 0.0),
    "delta_scale": (1.0, 1.0, 1.0),
}
PLACING = ("location", "rotation_", "scale", "delta_", "constraints[")  # how the paths that move it begin

Values = dict[str, tuple[float, ...]]  # by data path


def is_footworks(track: bpy.types.NlaTrack) -> bool:
    return track.name.startswith((TAKE_TRACK, HOME_TRACK, REST_TRACK))


def tracks_of(obj: bpy.types.Object) -> list[Any]:
    return list(obj.animation_data.nla_tracks) if obj.animation_data else []


def track_named(obj: bpy.types.Object, name: str) -> Any:
    return next((track for track in tracks_of(obj) if track.name == name), None)


def take_tracks(obj: bpy.types.Object) -> list[Any]:
    return [track for track in tracks_of(obj) if track.name.startswith(TAKE_TRACK)]


def own_players(obj: bpy.types.Object) -> list[Any]:
    """Returns the animation data and the strips that play the animator's own actions."""
    strips = [strip for track in tracks_of(obj) if is_footworks(track) for strip in track.strips]
    return [player for player in actions.players(obj) if player not in strips]


def placing_curves(player: Any) -> list[bpy.types.FCurve]:
    """Returns the curves of a strip or an active action that can move its object."""
    curves = actions.curves_of(player.action, actions.slot_of(player))
    return [curve for curve in curves if curve.data_path.startswith(PLACING) and not curve.mute]


def turning_path(obj: bpy.types.Object) -> str:
    """Returns the channel that Footwork turns it by. Blender has no delta for an axis and an angle."""
    own = rotation_property(obj.rotation_mode)
    return own if obj.rotation_mode == "AXIS_ANGLE" else f"delta_{own}"


def influence_paths(obj: bpy.types.Object) -> list[str]:
    return [constraint.path_from_id("influence") for constraint in obj.constraints]


def keyed_paths(obj: bpy.types.Object) -> list[str]:
    """Returns the channels that Footwork keys on it."""
    return ["delta_location", turning_path(obj), "delta_scale", *influence_paths(obj)]


def own_values(obj: bpy.types.Object) -> Values:
    """Returns what the channels that Footwork keys would hold without its tracks, and without the animator's keys."""
    values: Values = {}
    for path in keyed_paths(obj):
        value: Any = obj.path_resolve(path)
        values[path] = (value,) if isinstance(value, float) else tuple(value)
    if not any(map(is_footworks, tracks_of(obj))):
        return values
    values |= NO_DELTAS
    home = track_named(obj, HOME_TRACK)
    for strip in home.strips if home else ():
        stored: dict[str, list[float]] = {}
        for curve in actions.curves_of(strip.action) if strip.action else ():
            stored.setdefault(curve.data_path, []).append(curve.evaluate(0))
        values |= {path: tuple(each) for path, each in stored.items() if path in values}
    return values


def set_values(obj: bpy.types.Object, values: Values) -> None:
    for path, value in values.items():
        if path in NO_DELTAS or len(value) > 1:
            setattr(obj, path, value)
        else:
            constraint: Any = obj.path_resolve(path.removesuffix(".influence"))
            constraint.influence = value[0]
