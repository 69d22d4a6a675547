"""Makes a layer of keys of the body that were set over a solved take, where no action of its was active.

As they are, they would pin the legs and the root to what those were, however the take changed under them.
"""

from typing import Any

import bpy
import numpy as np
from scipy.interpolate import PchipInterpolator

from ..scene.keys import actions, nla
from ..solvers.arrays import Array
from ..solvers.rig.channels import Channel
from ..solvers.rig.layering import as_layer
from . import gestures, layout
from .own_keys import OwnKeys
from .results import pose_action
from .staging import staged


def _key_frames(curves: list[Any], shift: float) -> Array:
    """Those of the scene. A curve with a modifier counts as keyed on every frame."""
    frames = np.unique(np.round([key.co.x + shift for curve in curves for key in curve.keyframe_points])).astype(int)
    return np.arange(frames[0], frames[-1] + 1) if any(len(curve.modifiers) for curve in curves) else frames


def _values_under(user: Any, own: OwnKeys, frames: dict[str, Array]) -> dict[str, Array]:
    """By data path: what the take has on that path's frames."""
    rig = own.rig
    played = layout.lay_out(rig, own, pose_action(rig), with_edits=False)
    values: dict[str, list[Any]] = {path: [] for path in frames}
    with staged(bpy.context.scene, own, played, [user, *own.layers]) as actor:
        for frame in np.unique(np.concatenate(list(frames.values()))):
            seen = actor.double.evaluated_get(actor.at(frame))
            for path in (path for path in frames if frame in frames[path]):
                values[path].append(actions.value_at(seen, path))
    return {path: np.array(each) for path, each in values.items()}


def _offsets(path: str, curves: list[Any], frames: Array, under: Array, shift: float, span: Array) -> Channel:
    """On each of the span's frames. They are nothing at a fade's distance from the keys."""
    keyed = under.copy()
    for curve in curves:
        keyed[:, curve.array_index] = [curve.evaluate(frame - shift) for frame in frames.tolist()]
    nothing = as_layer(path, under[:1], under[:1])
    knots = np.r_[frames[0] - layout.FADE, frames, frames[-1] + layout.FADE]
    offsets = PchipInterpolator(knots, np.vstack([nothing, as_layer(path, under, keyed), nothing]))
    return Channel(path, "Edits", offsets(np.clip(span, knots[0], knots[-1])), kept=knots - span[0])


def _add_strip(rig: Any, action: Any) -> Any:
    strip = nla.add_strip(nla.new_track(rig.animation_data, action.name), action.name, action, None, (0, 1))
    gestures.cover_keys(strip)
    return strip


def _take_off(user: Any) -> None:
    user.action.use_fake_user = True
    if nla.is_strip(user):
        user.mute = True
    else:
        nla.activate(user, None)


def make_layer(user: Any, own: OwnKeys) -> str:
    """Of the user's curves on transforms. Its others become a gesture. Returns a note."""
    rig = own.rig
    name = user.action.name
    shift = nla.shift_of(user) if nla.is_strip(user) else 0.0
    curves: dict[str, list[Any]] = {}
    for curve in actions.curves_of(user.action, actions.slot_of(user)):
        if len(curve.keyframe_points):
            curves.setdefault(curve.data_path, []).append(curve)
    frames = {path: _key_frames(curves[path], shift) for path in sorted(curves) if actions.rest_value(path)}
    under = _values_under(user, own, frames)
    keyed = np.concatenate(list(frames.values()))
    span = np.arange(keyed.min() - layout.FADE, keyed.max() + layout.FADE + 1)
    layer = actions.new_action(f"{name} Layer", rig)
    channels = [_offsets(path, curves[path], frames[path], under[path], shift, span) for path in frames]
    actions.write_channels(layer, channels, span[0], len(span))
    if others := [curve for path in curves.keys() - frames.keys() for curve in curves[path]]:
        rest = actions.new_action(f"{name} Keys", rig)
        for curve in others:
            actions.copy_curve(curve, rest, None, shift)
        _add_strip(rig, rest).extrapolation = "HOLD_FORWARD"
    strip = _add_strip(rig, layer)
    strip.blend_type = "COMBINE"
    strip.extrapolation = "NOTHING"
    _take_off(user)
    return f'Your keys in "{name}" change the beats under them, so they now play from the layer "{layer.name}".'
