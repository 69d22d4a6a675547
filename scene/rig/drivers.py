"""The drivers on an armature's bones, and what they read."""

import re
from collections.abc import Iterator
from typing import Any

from ...solvers.rig.channels import bone_path

CHANNELS = (".location", ".rotation_euler", ".rotation_quaternion", ".rotation_axis_angle", ".scale")

_OWNER = re.compile(r'pose\.bones\["(?:[^"\\]|\\.)*"\]')


def is_rigged(rig: Any) -> bool:
    """Whether any bone has a constraint or a driver."""
    return any(bone.constraints for bone in rig.pose.bones) or any(map(owner_path, drivers_of(rig)))


def drivers_of(rig: Any) -> list[Any]:
    return [curve for curve in rig.animation_data.drivers if not curve.mute] if rig.animation_data else []


def owner_path(holder: Any) -> str:
    """The part of a curve's or a variable's data path that leads to a bone, or ""."""
    found = _OWNER.match(holder.data_path)
    return found[0] if found else ""


def driver_sources(rig: Any, curve: Any) -> Iterator[str]:
    """Yields the path of each bone whose transform a driver reads."""
    for variable in curve.driver.variables:
        for target in (each for each in variable.targets if each.id == rig):
            if variable.type != "SINGLE_PROP" and target.bone_target:
                yield bone_path(target.bone_target)
            elif target.data_path.removeprefix(owner_path(target)).startswith((*CHANNELS, ".matrix")):
                yield owner_path(target)
