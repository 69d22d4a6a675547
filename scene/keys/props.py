"""Keys a prop on its delta transforms, so that its own channels stay the animator's, and its location its home."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np

from ...solvers.arrays import Array, norm
from ...solvers.errors import FootworkError
from ...solvers.packing import digest
from ...solvers.rig.channels import Channel
from ...solvers.rig.posing import rotation_values
from ...solvers.rotations import inverse, orthonormal
from ...solvers.world.rides import ride_under, rides_in
from .. import clock
from ..set.world import read_ground
from ..space import metres_per_unit
from . import actions, nla
from .prop_motion import frames_until_still, is_still, own_keys, own_matrices, underlying
from .prop_tracks import (
    HOME_TRACK,
    NO_DELTAS,
    REST_TRACK,
    TAKE_TRACK,
    Values,
    influence_paths,
    is_footworks,
    keyed_paths,
    own_players,
    own_values,
    placing_curves,
    set_values,
    take_tracks,
    track_named,
    tracks_of,
    turning_path,
)

Strip = tuple[bpy.types.Action, int, int]  # with the first and the last frame on which it plays

_GROUP = "Object Transforms"
_DIGEST = "footwork_prop_digest"  # on the actions of the shared tracks: of the keys that they were made with
_PUSHED = "Own Keys"  # the track of an active action that would cover Footwork's keys
_RIDDEN = 120  # seconds for which it is kept on ground that never rests
_SUNK = 0.05  # metres that its origin may be under that


@dataclass(frozen=True, eq=False)
class _Hold:
    """A strip of one of the shared tracks."""

    channels: list[Channel]
    first: int
    last: int
    extrapolation: str


def prop_action(
    obj: bpy.types.Object, scene: bpy.types.Scene, name: str, first_frame: int, matrices: Array
) -> bpy.types.Action:
    """Returns a new action that puts it on these (frame, 4, 4) world matrices, which give metres."""
    driven = {driver.data_path for driver in obj.animation_data.drivers} if obj.animation_data else set()
    if blocked := sorted(driven.intersection(keyed_paths(obj))):
        raise FootworkError(f'"{obj.name}" has a driver on {blocked[0]}, so keys cannot place it; remove the driver.')
    world = matrices.copy()
    world[:, :3] /= metres_per_unit(scene)
    action = actions.new_action(name, obj)
    frames = first_frame + np.arange(len(matrices))
    actions.write_channels(action, _channels(obj, scene, frames, world), first_frame, len(frames))
    return action


def prop_digest(obj: bpy.types.Object, scene: bpy.types.Scene, first: int, last: int) -> str:
    """Returns a digest of all that `prop_action` reads from the prop for these frames."""
    return digest(keyed_paths(obj), obj.rotation_mode, underlying(obj, scene, np.arange(first, last + 1)))


def _channels(obj: bpy.types.Object, scene: bpy.types.Scene, frames: Array, world: Array) -> list[Channel]:
    """Blender's basis is T(location + delta) R(delta) R(rotation) S(scale * delta), in the parent's space."""
    under = underlying(obj, scene, frames).lasting(len(frames))
    basis = np.linalg.pinv(under.spaces) @ world
    own_scales = np.where(under.scales == 0, 1.0, under.scales)
    scales = norm(inverse(basis[:, :3, :3])) * np.sign(own_scales)
    scales[:, 0] *= np.where(np.linalg.det(basis[:, :3, :3]) * scales.prod(axis=1) < 0, -1, 1)
    turns = orthonormal(basis[:, :3, :3] / np.where(scales == 0, 1.0, scales)[:, None]) @ inverse(under.turns)
    return [
        Channel("delta_location", _GROUP, basis[:, :3, 3] - under.locations),
        Channel(turning_path(obj), _GROUP, rotation_values(turns, obj.rotation_mode)),
        Channel("delta_scale", _GROUP, (scales / own_scales).round(5)),
        *(Channel(path, "Constraints", np.zeros((1, 1))) for path in influence_paths(obj)),
    ]


def arrange_prop(
    obj: bpy.types.Object, take_id: str, strips: Sequence[Strip], scene: bpy.types.Scene | None = None
) -> None:
    """Makes this take's track on the prop play exactly these strips, and changes nothing if it does already.

    Before the first the prop is at home. After each it stays where it was left, until the next strip of any take or
    its own next key. Once no take has a strip on it, it is as the animator had it.
    """
    track = track_named(obj, TAKE_TRACK + take_id)
    if track is None and not strips:
        return
    values = own_values(obj)
    data: Any = obj.animation_data or obj.animation_data_create()
    if not strips:
        data.nla_tracks.remove(track)
    else:
        _uncover(obj)
        _play(track or nla.new_track(data, TAKE_TRACK + take_id), sorted(strips, key=lambda strip: strip[1]))
    if not take_tracks(obj):
        _give_back(obj, values)
        return
    homes = [
        Channel(path, _GROUP, np.array([value]))
        for path, value in values.items()
        if value != NO_DELTAS.get(path) and path not in _own_keyed_paths(obj)
    ]
    _set_holds(obj, HOME_TRACK, [_Hold(homes, 0, 1, "HOLD")] if homes else [])
    _raise_tracks(obj)
    _set_holds(obj, REST_TRACK, _rests(obj, scene or obj.users_scene[0]))
    _raise_tracks(obj)


def _play(track: Any, strips: Sequence[Strip]) -> None:
    """Strips that are right already stay."""
    wanted = [(action, first, max(last, first + 1)) for action, first, last in strips]
    for strip in list(track.strips):
        row = (strip.action, strip.frame_start, strip.frame_end)
        is_plain = strip.action_frame_start == strip.frame_start and strip.scale == strip.repeat == 1
        if row in wanted and is_plain and not strip.mute:
            wanted.remove(row)
        else:
            track.strips.remove(strip)
    for action, first, last in wanted:
        _add_strip(track, action, first, last).extrapolation = "NOTHING"
    if track.mute:
        track.mute = False


def _add_strip(track: Any, action: Any, first: int, last: int) -> Any:
    """A new strip takes up its action's whole range, so it is made past the others, and then cut and moved."""
    taken = [(strip.frame_start, strip.frame_end) for strip in track.strips]
    strip = track.strips.new(action.name, int(max([first, *(end for _, end in taken)])) + 1, action)
    actions.assign(strip, action)
    later = [each for each in track.strips if each != strip and each.frame_start >= first]
    rows = [(each.action, int(each.frame_start), int(each.frame_end), each.extrapolation) for each in later]
    for each in later:
        track.strips.remove(each)
    strip.use_sync_length = False
    strip.action_frame_start = min(first, strip.action_frame_start)
    strip.action_frame_end = last
    strip.action_frame_start = first
    strip.frame_start_ui = first
    for other, start, end, extrapolation in rows:
        _add_strip(track, other, start, end).extrapolation = extrapolation
    return strip


def _rests(obj: bpy.types.Object, scene: bpy.types.Scene) -> list[_Hold]:
    """Lets each strip hold its last keys where that keeps the prop in its place. Returns holds for the other gaps."""
    rows = [(strip, track) for track in take_tracks(obj) for strip in track.strips]
    rows.sort(key=lambda row: row[0].frame_start)
    keys = own_keys(obj)
    holds = []
    for (strip, track), (following, next_track) in zip(rows, [*rows[1:], (None, None)], strict=True):
        left = round(strip.frame_end)
        taken = round(following.frame_start) if following else np.inf
        last = min([taken, *(key - 1 for key in keys if key > left)])
        riding = _riding(obj, scene, track, left, last) if last > left else None
        can_hold = is_still(obj) and next_track in (None, track) and riding is None
        if strip.extrapolation != (extrapolation := "HOLD_FORWARD" if can_hold else "NOTHING"):
            strip.extrapolation = extrapolation
        if can_hold or last <= left:
            continue
        if riding is None:
            frames = frames_until_still(obj, scene, left)
            frames = frames[frames <= last]
            place = own_matrices(obj, scene, frames[:1], [track.name])
        else:
            frames, place = left + np.arange(len(riding)), riding
        channels = _channels(obj, scene, frames, place)
        is_endless = np.isinf(last)
        holds.append(
            _Hold(channels, left, int(frames[-1] if is_endless else last), "HOLD_FORWARD" if is_endless else "NOTHING")
        )
    return holds


def _riding(obj: bpy.types.Object, scene: bpy.types.Scene, track: Any, left: int, last: float) -> Array | None:
    """Returns its (frame, 4, 4) world matrices from `left` on, if it is then set down over ground that moves."""
    world = read_ground(scene, left, int(min(last, left + _RIDDEN * clock.frame_rate(scene))))
    if not (rides := rides_in(world)):
        return None
    in_metres = np.diag([*[metres_per_unit(scene)] * 3, 1.0])
    place = in_metres @ own_matrices(obj, scene, np.array([left]), [track.name])[0]
    (under,), _ = ride_under(world, rides, place[None, :3, 3], left, _SUNK)
    if under < 0:
        return None
    return np.linalg.inv(in_metres) @ rides[under].since(left, np.arange(left, rides[under].rests_from + 1)) @ place


def _set_holds(obj: bpy.types.Object, name: str, holds: list[_Hold]) -> None:
    """Makes the shared track of this name play these, or removes it. Its actions are nobody else's."""
    track = track_named(obj, name)
    made = [strip.action for strip in track.strips] if track else []
    if [action and action.get(_DIGEST) for action in made] == list(map(digest, holds)):
        return
    data: Any = obj.animation_data
    if track:
        data.nla_tracks.remove(track)
    bpy.data.batch_remove([action for action in made if action and not action.users])
    if not holds:
        return
    track = nla.new_track(data, name)
    for hold in holds:
        action = actions.new_action(f"{obj.name} {name}", obj)
        action[_DIGEST] = digest(hold)
        count = max(len(channel.values) for channel in hold.channels)
        actions.write_channels(action, hold.channels, hold.first, max(count, 2))
        _add_strip(track, action, hold.first, max(hold.last, hold.first + 1)).extrapolation = hold.extrapolation


def _raise_tracks(obj: bpy.types.Object) -> None:
    """Orders the stack: the animator's tracks, the home, the rests, the takes. Python cannot move a track."""
    data: Any = obj.animation_data

    def rank(name: str) -> int:
        return next((at for at, own in enumerate((HOME_TRACK, REST_TRACK, TAKE_TRACK), 1) if name.startswith(own)), 0)

    ranks = [rank(track.name) for track in tracks_of(obj)]
    if ranks == sorted(ranks):
        return
    for name in sorted((track.name for track in tracks_of(obj) if is_footworks(track)), key=rank):
        track = track_named(obj, name)
        rows = [
            (each.action, round(each.frame_start), round(each.frame_end), each.extrapolation) for each in track.strips
        ]
        data.nla_tracks.remove(track)
        track = nla.new_track(data, name)
        for action, first, last, extrapolation in rows:
            if action:
                _add_strip(track, action, first, last).extrapolation = extrapolation


def _own_keyed_paths(obj: bpy.types.Object) -> set[str]:
    return {curve.data_path for player in own_players(obj) for curve in placing_curves(player)}


def _uncover(obj: bpy.types.Object) -> None:
    """Sees that the NLA plays, and that the active action keys none of Footwork's channels over it."""
    data: Any = obj.animation_data
    if not data.use_nla:
        for track in data.nla_tracks:
            track.mute = track.mute or not is_footworks(track)
        data.use_nla = True
    if data.action and {curve.data_path for curve in placing_curves(data)}.intersection(keyed_paths(obj)):
        nla.push_down(data)
        data.nla_tracks[-1].name = _PUSHED
        data.nla_tracks[-1].strips[0].extrapolation = "HOLD"


def _give_back(obj: bpy.types.Object, values: Values) -> None:
    data: Any = obj.animation_data
    _set_holds(obj, HOME_TRACK, [])
    _set_holds(obj, REST_TRACK, [])
    pushed = track_named(obj, _PUSHED)
    if pushed and data.action is None and len(pushed.strips) == 1:
        strip = pushed.strips[0]
        actions.assign(data, strip.action, actions.slot_of(strip))
        data.nla_tracks.remove(pushed)
    if not (data.action or data.nla_tracks or data.drivers):
        obj.animation_data_clear()
    set_values(obj, values)
