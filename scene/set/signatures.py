"""Exact keys for motion that follows from keyframes alone, so that it is played once and not on every reading.

A signature holds everything that the motion depends on. Where that cannot be listed, as with a driver or a constraint,
it is None.
"""

from collections.abc import Hashable
from functools import cache
from typing import Any

import numpy as np

from ..keys import actions
from .stillness import TRANSFORM_PATHS

_KEY_FLOATS = {"co": 2, "handle_left": 2, "handle_right": 2}
_EASINGS = {"back": 1, "amplitude": 1, "period": 1}
_BEZIER = 2  # the interpolations after this one are easings
_BONE_SWITCHES = ("use_connect", "use_inherit_rotation", "use_local_location")
_NO_BEARING = frozenset({"name", "select", "active", "lock", "show_expanded", "strip_time", "influence"})


def place_signature(obj: Any) -> Hashable | None:
    """Of its world matrix over time."""
    parent = obj.parent
    if obj.constraints or obj.rigid_body or (parent and (obj.parent_type != "OBJECT" or parent.type == "CURVE")):
        return None
    above = place_signature(parent) if parent else ()
    animation = _animation(obj)
    if above is None or animation is None:
        return None
    keyed = _surely_keyed(obj)
    values = (
        (path, index, value)
        for path in sorted(TRANSFORM_PATHS - {"rotation_mode"})
        for index, value in enumerate(getattr(obj, path))
        if (path, index) not in keyed
    )
    return above, animation, obj.rotation_mode, tuple(values), tuple(map(tuple, obj.matrix_parent_inverse))


def pose_signature(rig: Any) -> Hashable | None:
    """Of the world matrices of its bones over time."""
    bones = rig.pose.bones
    if rig.data.animation_data or any(bone.constraints for bone in bones) or (place := place_signature(rig)) is None:
        return None
    keyed = _surely_keyed(rig)
    rows = []
    for bone in bones:
        rest = bone.bone
        turn = {"QUATERNION": "rotation_quaternion", "AXIS_ANGLE": "rotation_axis_angle"}.get(bone.rotation_mode)
        for name in ("location", turn or "rotation_euler", "scale"):
            path = bone.path_from_id(name)
            rows.append(tuple(value for index, value in enumerate(getattr(bone, name)) if (path, index) not in keyed))
        rows.append((bone.name, bone.rotation_mode, rest.parent and rest.parent.name, rest.inherit_scale))
    rest = [
        _bytes(rig.data.bones, "matrix_local", 16),
        *(_bytes(rig.data.bones, name, 1, bool) for name in _BONE_SWITCHES),
    ]
    return place, rig.data.pose_position, tuple(rows), tuple(rest)


def _surely_keyed(owner: Any) -> set[tuple[str, int]]:
    """The channels whose present values, which follow the playhead, play no part."""
    data = owner.animation_data
    if not data or data.use_tweak_mode or data not in actions.players(owner):
        return set()
    if data.action_influence < 1 or data.action_blend_type != "REPLACE" or data.action_extrapolation != "HOLD":
        return set()
    if any(track.is_solo for track in data.nla_tracks):
        return set()
    curves = actions.curves_of(data.action, actions.slot_of(data))
    return {(curve.data_path, curve.array_index) for curve in curves if _plays(curve) and len(curve.keyframe_points)}


def _plays(curve: Any) -> bool:
    return not curve.mute and not (curve.group and curve.group.mute)


def _animation(owner: Any) -> Hashable | None:
    data = owner.animation_data
    if data is None:
        return ()
    strips = [strip for track in data.nla_tracks for strip in track.strips]
    if data.drivers or any(strip.strips for strip in strips):
        return None
    found: list[Any] = [_settings(data), *((_settings(track), len(track.strips)) for track in data.nla_tracks)]
    for strip in strips:
        influence = strip.influence if strip.use_animated_influence and not strip.fcurves else None
        found.append((_settings(strip), influence, *map(_modifier, strip.modifiers), *map(_curve, strip.fcurves)))
    for user in actions.players(owner):
        action = user.action
        found.append((action.use_frame_range, action.use_cyclic, action.frame_range[:]))
        found.append(tuple(map(_curve, actions.curves_of(action, actions.slot_of(user)))))
    return tuple(found)


def _curve(curve: Any) -> Hashable:
    keys = curve.keyframe_points
    kinds = _bytes(keys, "interpolation", 1, np.uint8)
    is_eased = max(kinds, default=0) > _BEZIER
    floats = [
        _bytes(keys, name, width) for name, width in (_KEY_FLOATS | _EASINGS if is_eased else _KEY_FLOATS).items()
    ]
    floats += [_bytes(keys, "easing", 1, np.uint8)] if is_eased else []
    floats += [_bytes(curve.sampled_points, "co", 2)] if curve.sampled_points else []
    modifiers = map(_modifier, curve.modifiers)
    return curve.data_path, curve.array_index, _plays(curve), curve.extrapolation, kinds, *floats, *modifiers


def _modifier(modifier: Any) -> Hashable:
    return _settings(modifier), modifier.influence, *map(_settings, getattr(modifier, "control_points", ()))


def _settings(holder: Any) -> Hashable:
    values = (getattr(holder, name) for name in _setting_names(holder.__class__))
    return tuple(value if isinstance(value, str | int | float) else tuple(value) for value in values)


@cache
def _setting_names(kind: Any) -> tuple[str, ...]:
    plain = (each.identifier for each in kind.bl_rna.properties if each.type not in ("POINTER", "COLLECTION"))
    return tuple(name for name in plain if name not in _NO_BEARING)


def _bytes(items: Any, attribute: str, width: int, kind: type = np.float32) -> bytes:
    flat: Any = np.empty(len(items) * width, dtype=kind)
    items.foreach_get(attribute, flat)
    return flat.tobytes()
