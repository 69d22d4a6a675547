"""The keys of Empties that are controls. Each action of the armature has a companion action for each of those."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import bpy
import numpy as np
from mathutils import Euler, Matrix, Quaternion

from ...solvers.rig.channels import Channel, is_outside, rotation_property
from ...solvers.rig.posing import rotation_values
from ..rig.outside import outside_controls, path_of
from ..space import read_array
from . import actions

_COMPANIONS = "footwork_companions"  # on an action: a list of each Empty with its action
_HOME = "footwork_home"  # on an Empty that Footwork keys: an action with its transform from before
_BESIDE = "footwork_home_beside"  # on one with no parent: its armature, and where that was then
_TRANSFORMS = ("location", "rotation_euler", "rotation_quaternion", "rotation_axis_angle", "scale")


def companions_of(action: Any) -> dict[str, Any]:
    """By the path of their Empty."""
    return {
        path_of(each["object"]): each["action"]
        for each in action.get(_COMPANIONS, ())
        if each["object"] and each["action"]
    }


def players(rig: Any, action: Any) -> Iterator[tuple[Any, Any]]:
    """Yields the armature and each of its Empties that the action has keys for, with the action that has those."""
    yield rig, action
    if companions := companions_of(action):
        yield from ((obj, companions[path]) for path, obj in outside_controls(rig).items() if path in companions)


def home_of(obj: Any) -> dict[str, list[float]]:
    """Its transform under its keys, which is the same wherever the playhead is."""
    home = {name: list(getattr(obj, name)) for name in _TRANSFORMS}
    played = [(user.action, actions.slot_of(user)) for user in reversed(list(actions.players(obj)))]
    for action, slot in [*played, *([(obj[_HOME], None)] if obj.get(_HOME) else [])]:
        for name, values in home.items():
            for curve in actions.curves_at(action, slot, name, len(values)):
                values[curve.array_index] = curve.evaluate(curve.range()[0])
    return _taken_along(obj, home)


def _matrix(obj: Any, values: dict[str, list[float]]) -> Any:
    turn: Any = values[rotation_property(obj.rotation_mode)]
    if obj.rotation_mode == "AXIS_ANGLE":
        turn = Quaternion(turn[1:], turn[0])
    rotation = Euler(turn, obj.rotation_mode) if len(turn) == 3 else Quaternion(turn).normalized()
    return Matrix.LocRotScale(values["location"], rotation, values["scale"])


def _taken_along(obj: Any, home: dict[str, list[float]]) -> dict[str, list[float]]:
    """Keys hold an Empty where it is, so the animator cannot move it with its armature. Its home goes along instead."""
    beside = obj.get(_BESIDE)
    if not (beside and (rig := beside["rig"])) or obj.parent:
        return home
    then = Matrix(np.reshape(beside["matrix"], (4, 4)).tolist())
    now = _matrix(rig, home_of(rig))
    if np.allclose(np.array(now), np.array(then), atol=1e-6):
        return home
    place, turn, _ = (now @ then.inverted_safe() @ _matrix(obj, home)).decompose()
    values = rotation_values(np.array([turn.to_matrix()]), obj.rotation_mode)[0]
    return home | {"location": list(place), rotation_property(obj.rotation_mode): values.tolist()}


def home_action(obj: Any) -> Any:
    return obj.get(_HOME)


def write(rig: Any, action: Any, channels: list[Channel], first_frame: int, frame_count: int) -> None:
    for each, own in split(rig, action, channels):
        actions.write_channels(each, own, first_frame, frame_count)


def keep_homes(rig: Any, action: Any) -> None:
    """Keys overwrite an Empty's transform, so what that was is kept, for as long as Footwork keys it."""
    for obj, _ in list(players(rig, action))[1:]:
        if not home_action(obj):
            home = actions.new_action(f"{obj.name} Unkeyed Pose", obj)
            own = home_of(obj)
            names = ("location", rotation_property(obj.rotation_mode))
            actions.write_channels(home, [Channel(name, "Pose", np.array([own[name]])) for name in names], 1, 2)
            obj[_HOME] = home
            if not obj.parent:
                obj[_BESIDE] = {"rig": rig, "matrix": np.ravel(_matrix(rig, home_of(rig))).tolist()}


def go_home(obj: Any, forgets: bool) -> None:
    """Gives an Empty back the transform that it had before Footwork keyed it."""
    if home := home_action(obj):
        for name, values in home_of(obj).items():
            setattr(obj, name, values)
        if forgets:
            del obj[_HOME]
            obj.pop(_BESIDE, None)
            bpy.data.batch_remove([] if home.users else [home])


def split(rig: Any, action: Any, channels: list[Channel]) -> list[tuple[Any, list[Channel]]]:
    """Returns the action and new companions for it, each with its own share of the channels."""
    shares = [(action, [each for each in channels if not is_outside(each.path)])]
    if len(shares[0][1]) == len(channels):
        return shares
    pairs = []
    for path, obj in outside_controls(rig).items():
        own = [replace(each, path=each.path[len(path) + 1 :]) for each in channels if each.path.startswith(path + ".")]
        if own:
            shares.append((actions.new_action(f"{action.name} {obj.name}", obj), own))
            pairs.append({"object": obj, "action": shares[-1][0]})
    action[_COMPANIONS] = pairs
    return shares


def remove(action: Any) -> None:
    """With those of its companions that nothing else has."""
    companions = list(companions_of(action).values())
    bpy.data.actions.remove(action)
    bpy.data.batch_remove([each for each in companions if not each.users])


def supersede(old: Any, new: Any) -> None:
    """Whatever plays the old action plays the new one, which takes its name."""
    twins = companions_of(new)
    for path, each in [*companions_of(old).items(), ("", old)]:
        if twin := twins.get(path) if path else new:
            name = each.name
            each.user_remap(twin)
            bpy.data.actions.remove(each)
            twin.name = name


def set_values(rig: Any, values: dict[str, list[float]]) -> None:
    """Gives a copy of the rig these values by data path, and its Empties their own from under their keys."""
    for path, each in values.items():
        actions.set_value(rig, path, each)
    for obj in outside_controls(rig).values():
        go_home(obj, forgets=False)


def shift(action: Any, frames: float) -> None:
    for curve in actions.curves_of(action):
        for name in ("co", "handle_left", "handle_right"):
            points = read_array(curve.keyframe_points, name, (2,)) + (frames, 0)
            curve.keyframe_points.foreach_set(name, points.astype(np.float32).ravel())
        curve.update()
