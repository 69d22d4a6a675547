"""Puts a bake on an armature: above its earlier animation, below its layers, and in place of the last bake."""

import json
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ...solvers.errors import FootworkError
from ...solvers.rig.channels import Channel
from ..space import read_array
from . import actions, nla, recipes

_RECORD = "footwork_bake"  # on the action: the frames and paths that the bake wrote, their digest, and unkeyed values
# A kind of bake is the setting that holds its action. These change the animation under them, and each button's name.
OVERLAYS = {
    "pin_bake": "Bake Pins",
    "plant_bake": "Plant Feet",
    "overlap_bake": "Follow Through",
    "physics_bake": "Make Physical",
}
MAKERS = {"": "Footprints", "WALK": "Walk To", "PLAN": "Plan", "RETARGET": "Retarget", "TREADMILL": "Treadmill"}


def _record(action: Any) -> dict[str, Any]:
    return json.loads(action.get(_RECORD, '{"paths": [], "frames": [0, -1]}'))


def last_bake(rig: Any, kind: str = "bake") -> Any:
    """The action that the next bake replaces. One that the animator has taken off the rig is theirs."""
    action = getattr(rig.footwork, kind)
    return action if nla.player_of(rig, action) else None


def made_by(rig: Any, maker: str) -> Any:
    """The last bake, if this tool made it. Footprints are ""."""
    return last_bake(rig) if rig.footwork.baked_by == maker else None


def is_bake(action: Any) -> bool:
    return _RECORD in action


def frames_of(action: Any) -> tuple[int, int]:
    first, last = _record(action)["frames"]
    return first, last


def are_prints_followed(rig: Any) -> bool:
    """Whether other tools have gone on from the bake of the prints that the character has now."""
    if not rig.footwork.is_kept:
        return False
    made = [(recipes.read(action), frames_of(action)[0]) for action in nla.stack(rig) if is_bake(action)]
    own = [at for at, (recipe, _) in enumerate(made) if recipe.get("maker") == ""]
    if not own or made[own[-1]][0].get("is_frozen"):
        return False
    starts = [first for recipe, first in made[own[-1] + 1 :] if "maker" in recipe]
    return bool(starts) and min(starts) > made[own[-1]][1]


def interrupts(rig: Any, frame: int) -> bool:
    """Whether a bake from this frame begins partway through another tool's, which the animator has not kept."""
    recipe_of = {action: recipes.read(action) for action in nla.stack(rig) if action != rig.footwork.bake}
    made = (action for action, recipe in recipe_of.items() if "maker" in recipe and not recipe.get("is_frozen"))
    return any(frames_of(action)[0] < frame < frames_of(action)[1] for action in made)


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
    bake = rig.footwork.bake
    if nla.player_of(rig, bake) and _holds(nla.player_of(rig, bake)):
        return False
    return any(is_bake(user.action) and frames_of(user.action)[1] > frame for user in _showing(rig, bake))


def _holds(user: Any) -> bool:
    return (user.extrapolation if hasattr(user, "extrapolation") else user.action_extrapolation) != "NOTHING"


def _showing(rig: Any, left_out: Any) -> list[Any]:
    """The strips from the top down, as far as a bake whose last pose hides whatever goes on under it."""
    found = []
    for strip in reversed(list(actions.players(rig))):
        if strip != rig.animation_data and strip.action != left_out and not nla.is_layer(strip):
            found.append(strip)
            if is_bake(strip.action) and _holds(strip):
                break
    return found


@contextmanager
def keeping(rig: Any, keeps: bool) -> Iterator[None]:
    """Inside, the last bake counts as the animator's own animation."""
    bake = rig.footwork.bake
    rig.footwork.bake = None if keeps else bake
    try:
        yield
    finally:
        rig.footwork.bake = bake


def release(rig: Any, kind: str = "bake") -> None:
    """The last bake stays, and the next one is added to it."""
    rig.footwork.is_kept |= kind == "bake" and rig.footwork.bake is not None and not rig.footwork.baked_by
    setattr(rig.footwork, kind, None)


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
    own = last_bake(rig, kind)
    above = [user.action for user in nla.above(rig, own)]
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


def goes_in_strip(rig: Any, kind: str) -> bool:
    """Also when the animator has put layers over the last bake, which a new active action would hide."""
    layers = (nla.is_layer(user) for user in nla.above(rig, last_bake(rig, kind) or last_bake(rig)))
    return rig.footwork.output == "NLA" or any(layers)


def attach(rig: Any, action: Any, kind: str = "bake", takes_over: bool = False) -> None:
    """With `takes_over`, its last pose holds even if the animation under it goes on for longer."""
    settings, old = rig.footwork, last_bake(rig, kind)
    data, as_strip = rig.animation_data or rig.animation_data_create(), goes_in_strip(rig, kind)
    if kind in OVERLAYS:
        restore_unkeyed(rig, action)
    else:
        home = home_basis(rig)
        if home != rig.matrix_basis:
            rig.matrix_basis = home
        settings.home = np.ravel(home)
    earlier = actions.animated_paths(rig, except_for=old)
    playing = nla.player_of(rig, old)
    if playing == data:
        data.action = None
    is_layer = as_strip and (
        data.action_blend_type != "REPLACE" or (kind not in OVERLAYS and playing not in (None, data))
    )
    if data.action and not is_layer:
        nla.push_down(data)
    below = any(not nla.is_layer(user) for user in actions.players(rig) if user.action != old and user != data)
    extrapolation = "NOTHING" if below or (earlier and not as_strip) else "HOLD"
    if (
        extrapolation == "NOTHING"
        and kind not in OVERLAYS
        and (takes_over or _earlier_end(rig, old, action) <= _record(action)["frames"][1])
    ):
        extrapolation = "HOLD_FORWARD"  # or the character would snap back to where that left it
    if extrapolation != "HOLD":
        kept = set(_record(old)["paths"]) - {"location", "rotation_euler", "rotation_quaternion"} if old else set()
        nla.hold_unkeyed_poses(rig, set(_record(action)["paths"]) - earlier - kept)

    track = next((track for track in data.nla_tracks if playing in list(track.strips)), None)
    if kind in OVERLAYS:
        is_covered = any(not nla.is_layer(user) for user in nla.above(rig, old))
    else:
        is_covered = any(last_bake(rig, each) for each in OVERLAYS)
    if track and as_strip and not is_covered:
        nla.swap(playing, action, extrapolation)
    else:
        if track:
            nla.remove_strip(data, playing)
        if as_strip:
            nla.add_strip(nla.track_below_layers(data), action, None).extrapolation = extrapolation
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
        nla.take_off(rig.animation_data, nla.player_of(rig, old))
    restore_unkeyed(rig, old)
    setattr(rig.footwork, kind, None)
    if not old.users:
        bpy.data.actions.remove(old)
    return notes


@contextmanager
def underneath(double: Any, kind: str, trial: Any = None) -> Iterator[None]:
    """Makes a copy of the rig play what an overlay of this kind lies on, with a trial of its keys on top if given."""
    data, old, rest = double.animation_data or double.animation_data_create(), last_bake(double, kind), None
    if goes_in_strip(double, kind):
        for track in reversed(data.nla_tracks):
            if not any(map(nla.is_layer, track.strips)):
                break
            track.mute = True
        if data.action_blend_type != "REPLACE":
            data.action = None
    if player := nla.player_of(double, old):
        rest = old.copy()  # what the animator has keyed in it on other channels
        actions.remove_curves(rest, set(_record(old)["paths"]))
        actions.assign(player, rest)
        restore_unkeyed(double, old)
    if trial is not None:
        if data.action and actions.curves_of(data.action, actions.slot_of(data)):
            nla.push_down(data)
        actions.assign(data, trial)
        data.action_blend_type, data.action_influence = "REPLACE", 1.0
    try:
        yield
    finally:
        if rest:
            bpy.data.actions.remove(rest)


def restore_unkeyed(rig: Any, action: Any) -> None:
    for path, values in _record(action).get("under", {}).items():
        owner, _, name = path.rpartition(".")
        with suppress(ValueError):  # the bone has been renamed or deleted
            setattr(rig.path_resolve(owner), name, values)


def _earlier_end(rig: Any, old: Any, bake: Any) -> float:
    """The last frame of the animation under a bake that moves anything that it does."""
    paths, ends = set(_record(bake)["paths"]), [-np.inf]
    for strip in _showing(rig, old):
        curves = actions.curves_of(strip.action, actions.slot_of(strip))
        ends += [strip.frame_end] * any(curve.data_path in paths for curve in curves)
    return max(ends)
