"""Puts a bake on an armature: above its earlier animation, below its layers, and in place of the last bake."""

import json
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ..solvers.errors import FootworkError
from . import actions
from .actions import Channel
from .space import read_array

_RECORD = "footwork_bake"  # on the action: the frames and paths that the bake wrote, their digest, and unkeyed values
# A kind of bake is the setting that holds its action. These change the animation under them, and each button's name.
OVERLAYS = {
    "pin_bake": "Bake Pins",
    "plant_bake": "Plant Feet",
    "overlap_bake": "Follow Through",
    "physics_bake": "Make Physical",
}
_ENDLESS = 100_000  # frames for which a cycle keeps playing once it is a strip


def _record(action: Any) -> dict[str, Any]:
    return json.loads(action.get(_RECORD, '{"paths": [], "frames": [0, -1]}'))


def _player_of(rig: Any, action: Any) -> Any:
    data = rig.animation_data
    if data is None or action is None:
        return None
    users = [data, *(strip for track in data.nla_tracks for strip in track.strips)]
    return next((user for user in users if user.action == action), None)


def last_bake(rig: Any, kind: str = "bake") -> Any:
    """The action that the next bake replaces. One that the animator has taken off the rig is theirs."""
    action = getattr(rig.footwork, kind)
    return action if _player_of(rig, action) else None


def made_by(rig: Any, maker: str) -> Any:
    """The last bake, if this tool made it. Footprints are ""."""
    return last_bake(rig) if rig.footwork.baked_by == maker else None


def is_bake(action: Any) -> bool:
    return _RECORD in action


def frames_of(action: Any) -> tuple[int, int]:
    first, last = _record(action)["frames"]
    return first, last


def cut_short(action: Any, last: int) -> None:
    record = _record(action)
    for curve in (curve for curve in actions.curves_of(action) if curve.data_path in record["paths"]):
        keys = curve.keyframe_points
        keys.insert(last, curve.evaluate(last))
        while keys[-1].co.x > last:
            keys.remove(keys[-1], fast=True)
        curve.update()
    action[_RECORD] = json.dumps(record | {"frames": (record["frames"][0], last)})


def has_earlier_bake_after(rig: Any, frame: int) -> bool:
    others = (user.action for user in actions.players(rig) if user.action != rig.footwork.bake)
    return any(is_bake(action) and frames_of(action)[1] > frame for action in others)


@contextmanager
def keeping(rig: Any, keeps: bool) -> Iterator[None]:
    """Inside, the last bake counts as the animator's own animation."""
    bake = rig.footwork.bake
    rig.footwork.bake = None if keeps else bake
    try:
        yield
    finally:
        rig.footwork.bake = bake


def _digest(action: Any, paths: set[str]) -> int:
    curves = (curve for curve in actions.curves_of(action) if curve.data_path in paths)
    return sum(zlib.crc32(read_array(curve.keyframe_points, "co", (2,)).tobytes()) for curve in curves)


def is_edited(action: Any) -> bool:
    """Whether the animator has changed the keys that an overlay wrote."""
    return _record(action).get("digest") != _digest(action, set(_record(action)["paths"]))


def overlaps(action: Any, first: float, last: float) -> bool:
    start, end = _record(action)["frames"]
    return start <= last and first <= end


def require_uncovered(rig: Any, kind: str) -> None:
    """An overlay on top has this one's motion in its own keys, so this one cannot change under it."""
    own, order = last_bake(rig, kind), [user.action for user in actions.players(rig)]
    above = order[order.index(own) + 1 :] if own in order else []
    for other, title in OVERLAYS.items():
        if (action := last_bake(rig, other)) in above and overlaps(action, *_record(own)["frames"]):
            raise FootworkError(
                f"the result of {title} lies on top of that of {OVERLAYS[kind]}; remove it first, with its X."
            )


def home_basis(rig: Any) -> Any:
    """The object's own transform, as it was before the last bake made it travel."""
    baked = last_bake(rig)
    if baked and "location" in _record(baked)["paths"]:
        return Matrix(np.reshape(rig.footwork.home, (4, 4)).tolist())
    return rig.matrix_basis.copy()


def require_editable(rig: Any) -> None:
    if rig.library or (rig.override_library and rig.override_library.is_system_override):
        raise FootworkError("it is linked from another file; make an editable library override of it first.")
    if rig.data.pose_position == "REST":
        raise FootworkError("it shows its rest position, so no pose would show; switch it to Pose Position.")


def require_keyable(rig: Any, kind: str = "bake") -> None:
    require_editable(rig)
    if (data := rig.animation_data) is None:
        return
    if data.use_tweak_mode:
        raise FootworkError("one of its NLA strips is open for tweaking; press Tab in the NLA editor to close it.")
    if solo := next((track for track in data.nla_tracks if track.is_solo), None):
        raise FootworkError(f'its NLA track "{solo.name}" is soloed and would hide the bake; turn its star off.')
    if not data.use_nla and (rig.footwork.output == "NLA" or (data.action and data.action != last_bake(rig, kind))):
        raise FootworkError("its NLA stack is switched off, and the bake needs it; switch it on in the NLA editor.")


def build_action(rig: Any, channels: list[Channel], first_frame: int, frame_count: int, kind: str = "bake") -> Any:
    """A new action that is not yet on the rig. It has whatever the animator keyed beside the last bake."""
    paths, frames = {channel.path for channel in channels}, (first_frame, first_frame + frame_count - 1)
    old = last_bake(rig, kind)
    action = old.copy() if old else actions.new_action(f"{rig.name} {OVERLAYS.get(kind, 'Footwork')}", rig)
    unkeyed = paths - actions.animated_paths(rig)
    under = {path: list(rig.path_resolve(path)) for path in sorted(unkeyed)} | _record(action).get("under", {})
    replaced = paths | set(_record(action)["paths"])
    actions.remove_curves(action, replaced)
    actions.write_channels(action, channels, first_frame, frame_count)
    if old:
        actions.copy_keys_outside(old, action, replaced, [frames, _record(old)["frames"]])
    digest = _digest(action, paths) if kind in OVERLAYS or rig.type != "ARMATURE" else 0
    action[_RECORD] = json.dumps({"paths": sorted(paths), "frames": frames, "under": under, "digest": digest})
    return action


def attach(rig: Any, action: Any, kind: str = "bake") -> None:
    settings, old = rig.footwork, last_bake(rig, kind)
    data = rig.animation_data or rig.animation_data_create()
    if kind in OVERLAYS:
        _restore_unkeyed(rig, action)
    else:
        home = home_basis(rig)
        if home != rig.matrix_basis:
            rig.matrix_basis = home
        settings.home = np.ravel(home)
    earlier = actions.animated_paths(rig, except_for=old)
    playing = _player_of(rig, old)
    if playing == data:
        data.action = None
    as_strip = settings.output == "NLA"
    is_layer = as_strip and (
        data.action_blend_type != "REPLACE" or (kind not in OVERLAYS and playing not in (None, data))
    )
    if data.action and not is_layer:
        _push_down(data)
    below = any(not _is_layer(user) for user in actions.players(rig) if user.action != old and user != data)
    extrapolation = "NOTHING" if below or (earlier and not as_strip) else "HOLD"
    if (
        extrapolation == "NOTHING"
        and kind not in OVERLAYS
        and _earlier_end(rig, old, action) <= _record(action)["frames"][1]
    ):
        extrapolation = "HOLD_FORWARD"  # or the character would snap back to where that left it
    if extrapolation != "HOLD":
        kept = set(_record(old)["paths"]) - {"location", "rotation_euler", "rotation_quaternion"} if old else set()
        _hold_unkeyed_poses(rig, set(_record(action)["paths"]) - earlier - kept)

    track = next((track for track in data.nla_tracks if playing in list(track.strips)), None)
    is_covered = any(last_bake(rig, each) for each in OVERLAYS)
    if track and as_strip and not is_covered:
        _swap(playing, action, extrapolation)
    else:
        if track:
            _remove_strip(data, playing)
        if as_strip:
            _add_strip(_track_below_layers(data), action, None).extrapolation = extrapolation
        else:
            actions.assign(data, action)
            data.action_blend_type, data.action_influence, data.action_extrapolation = "REPLACE", 1.0, extrapolation
    setattr(settings, kind, action)
    if old and old.users <= old.use_fake_user:
        name, action.use_fake_user = old.name, old.use_fake_user
        bpy.data.actions.remove(old)
        action.name = name


def detach(rig: Any, kind: str) -> list[str]:
    """Takes an overlay off, and says where the animator's own keys in it have gone."""
    old, notes = last_bake(rig, kind), []
    if is_edited(old):
        saved = old.copy()
        saved.name, saved.use_fake_user = f"{old.name} Edited", True
        notes.append(f'You had changed its keys, so they are saved in the action "{saved.name}".')
    paths = set(_record(old)["paths"])
    has_more = any(curve.data_path not in paths for curve in actions.curves_of(old))
    if has_more:
        actions.remove_curves(old, paths)
        old.name = f"{rig.name} Keys"
        notes.append(f'Your keys on other channels still play, in the action "{old.name}".')
    else:
        _take_off(rig.animation_data, _player_of(rig, old))
    _restore_unkeyed(rig, old)
    setattr(rig.footwork, kind, None)
    if not old.users:
        bpy.data.actions.remove(old)
    return notes


def _take_off(data: Any, player: Any) -> None:
    """If it had pushed the animator's action down, that becomes the active action again."""
    if player != data:
        _remove_strip(data, player)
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


@contextmanager
def underneath(double: Any, kind: str, trial: Any = None) -> Iterator[None]:
    """Makes a copy of the rig play what an overlay of this kind lies on, with a trial of its keys on top if given."""
    data, old, rest = double.animation_data or double.animation_data_create(), last_bake(double, kind), None
    if double.footwork.output == "NLA":
        for track in reversed(data.nla_tracks):
            if not any(map(_is_layer, track.strips)):
                break
            track.mute = True
        if data.action_blend_type != "REPLACE":
            data.action = None
    if player := _player_of(double, old):
        rest = old.copy()  # what the animator has keyed in it on other channels
        actions.remove_curves(rest, set(_record(old)["paths"]))
        actions.assign(player, rest)
        _restore_unkeyed(double, old)
    if trial is not None:
        if data.action and actions.curves_of(data.action, actions.slot_of(data)):
            _push_down(data)
        actions.assign(data, trial)
        data.action_blend_type, data.action_influence = "REPLACE", 1.0
    try:
        yield
    finally:
        if rest:
            bpy.data.actions.remove(rest)


def _restore_unkeyed(rig: Any, action: Any) -> None:
    for path, values in _record(action).get("under", {}).items():
        owner, _, name = path.rpartition(".")
        with suppress(ValueError):  # the bone has been renamed or deleted
            setattr(rig.path_resolve(owner), name, values)


def _remove_strip(data: Any, strip: Any) -> None:
    track = next(track for track in data.nla_tracks if strip in list(track.strips))
    track.strips.remove(strip)
    if not track.strips:
        data.nla_tracks.remove(track)


def _earlier_end(rig: Any, old: Any, bake: Any) -> float:
    """The last frame of the animation under a bake that moves anything that it does."""
    paths, ends = set(_record(bake)["paths"]), [-np.inf]
    for strip in (user for user in actions.players(rig) if user != rig.animation_data and user.action != old):
        curves = actions.curves_of(strip.action, actions.slot_of(strip))
        ends += [strip.frame_end] * (not _is_layer(strip) and any(curve.data_path in paths for curve in curves))
    return max(ends)


def _is_layer(strip: Any) -> bool:
    return getattr(strip, "blend_type", "REPLACE") != "REPLACE"


def _track_below_layers(data: Any) -> Any:
    """Above all that replaces and below all that adds. Python cannot add a track under the lowest one."""
    solid = [track for track in data.nla_tracks if not any(map(_is_layer, track.strips))]
    return _new_track(data, "Footwork", solid[-1] if solid else None)


def _new_track(data: Any, name: str, above: Any = None) -> Any:
    track = data.nla_tracks.new(prev=above)
    track.name = name
    return track


def _add_strip(track: Any, action: Any, slot: Any, frames: tuple[float, float] | None = None) -> Any:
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


def _swap(strip: Any, action: Any, extrapolation: str) -> None:
    actions.assign(strip, action)
    _set_range(strip, *action.curve_frame_range)
    strip.extrapolation = extrapolation


def _push_down(data: Any) -> None:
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
        strip = _add_strip(_new_track(data, action.name), action, slot, (start, end))
        strip.blend_type, strip.extrapolation = data.action_blend_type, extrapolation
        if data.action_influence < 1:
            strip.use_animated_influence, strip.influence = True, data.action_influence
            strip.keyframe_insert("influence", frame=start)
    else:
        action.use_fake_user = True
    data.action = None
    data.action_blend_type, data.action_influence, data.action_extrapolation = "REPLACE", 1.0, "HOLD"


def _hold_unkeyed_poses(rig: Any, paths: set[str]) -> None:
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
        _add_strip(_new_track(data, action.name, data.nla_tracks[0]), action, None)
