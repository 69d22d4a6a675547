"""The settings that change how a rig works, such as IK or FK and the space of a control."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from ...solvers.rig.bones import dependencies
from ...solvers.rig.channels import Channel, bone_path
from ..keys import actions, nla
from .armature import read_bones
from .drivers import driver_sources, drivers_of, owner_path

Switches = dict[str, list[float]]  # by data path

TRANSFORMS = ("location", "rotation_euler", "rotation_quaternion", "rotation_axis_angle")


def _switching(rig: Any) -> list[Any]:
    return [
        curve for curve in drivers_of(rig) if curve.data_path.removeprefix(owner_path(curve)).startswith(".constraints")
    ]


def slider_bones(rig: Any) -> list[str]:
    """The bones that move nothing, but whose place or turn switches a constraint."""
    read = {path for curve in _switching(rig) for path in driver_sources(rig, curve)}
    names = [name for name in rig.pose.bones.keys() if bone_path(name) in read] if read else []  # noqa: SIM118
    if not names:
        return []
    bones = read_bones(rig, rig)
    moving = dependencies(bones, [source for bone in bones.values() for source in bone.steered_by])
    return [name for name in names if name not in moving and not rig.pose.bones[name].children]


def switch_paths(rig: Any, paths: Iterable[str]) -> list[str]:
    """Those of these paths that are switches."""
    paths = sorted(paths)
    switching = _switching(rig) if paths else []
    targets = (each for curve in switching for variable in curve.driver.variables for each in variable.targets)
    read = {target.data_path.replace("'", '"') for target in targets if target.data_path.endswith("]")}
    read |= {f"{bone_path(name)}.{each}" for name in (slider_bones(rig) if switching else ()) for each in TRANSFORMS}
    return [path for path in paths if path in read or (path.startswith("pose.bones") and "].constraints[" in path)]


def keyed_states(rig: Any, players: Iterable[Any], frame: float) -> list[Switches]:
    """The switches that these players key: as they are on this frame and, if they change, at either extreme."""
    now: Switches = {}
    lows: Switches = {}
    highs: Switches = {}
    for user in players:
        curves = [curve for curve in actions.curves_of(user.action, actions.slot_of(user)) if curve.keyframe_points]
        paths = set(switch_paths(rig, {curve.data_path for curve in curves}))
        for curve in (curve for curve in curves if curve.data_path in paths):
            if (values := actions.value_at(rig, curve.data_path)) is None:
                continue
            keyed = [key.co.y for key in curve.keyframe_points]
            on_frame = curve.evaluate(frame - (nla.shift_of(user) if nla.is_strip(user) else 0))
            for state, value in ((now, on_frame), (lows, min(keyed)), (highs, max(keyed))):
                state.setdefault(curve.data_path, list(values))[curve.array_index] = value
    return [state for at, state in enumerate((now, lows, highs)) if state not in (now, lows)[:at]]


def held(switches: Switches) -> list[Channel]:
    return [Channel(path, "Switches", np.array([values])) for path, values in switches.items()]


def set_switches(rig: Any, switches: Switches) -> None:
    for path, values in switches.items():
        is_custom = path.endswith('"]')
        above, _, name = path[:-2].rpartition('["') if is_custom else path.rpartition(".")
        owner = rig.path_resolve(above) if above else rig
        now = rig.path_resolve(path)
        value = type(now)(values[0]) if isinstance(now, int | float) else values
        if is_custom:
            owner[name.replace('\\"', '"').replace("\\\\", "\\")] = value
        else:
            setattr(owner, name, value)
    rig.update_tag()
