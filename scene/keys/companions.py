"""The keys of Empties that are controls. Each action of the armature has a companion action for each of those."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import bpy

from ...solvers.rig.channels import Channel, is_outside
from ..rig.outside import outside_controls, path_of
from . import actions

_COMPANIONS = "footwork_companions"  # on an action: a list of each Empty with its action
_HOME = "footwork_home"  # on an object that Footwork keys: its transform from before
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
    for user in reversed(list(actions.players(obj))):
        for name, values in home.items():
            for curve in actions.curves_at(user.action, actions.slot_of(user), name, len(values)):
                values[curve.array_index] = curve.evaluate(curve.range()[0])
    return home | {name: list(values) for name, values in obj.get(_HOME, {}).items()}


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


def set_values(rig: Any, values: dict[str, list[float]]) -> None:
    """As `actions.set_value`, for paths that may lead to its Empties too."""
    outside = outside_controls(rig) if any(map(is_outside, values)) else {}
    for path, each in values.items():
        above, _, name = path.rpartition(".")
        if not is_outside(path):
            actions.set_value(rig, path, each)
        elif above in outside:
            actions.set_value(outside[above], name, each)
