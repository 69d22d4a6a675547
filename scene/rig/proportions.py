"""The scales that an animator has given bones to set a character's proportions, as against those that are animation."""

from typing import Any

import numpy as np

from ...solvers.arrays import Array
from ...solvers.rig.channels import bone_path
from ...solvers.rig.editing import MOST_SCALE
from ..keys import actions
from ..space import read_array

_UNSCALED = 1e-3
_HIDDEN = 0.05  # a bone that is scaled down this far is being hidden


def read_proportions(rig: Any) -> dict[str, Array]:
    """The (xyz) scale of each bone that has one. It is the same wherever the playhead is."""
    bones = rig.pose.bones
    scales = read_array(bones, "scale", (3,))
    found = {}
    for at in np.flatnonzero((np.abs(scales - 1).max(axis=1) > _UNSCALED) & (scales.min(axis=1) > _HIDDEN)):
        bone = bones[int(at)]
        undoes_stretch = bone.ik_stretch > 0 and np.abs(np.log(scales[at])).max() < 1.001 * np.log(MOST_SCALE)
        if not undoes_stretch and not _varies(rig, f"{bone_path(bone.name)}.scale", scales[at]):
            found[bone.name] = scales[at].round(5)
    return found


def _varies(rig: Any, path: str, scale: Array) -> bool:
    drivers = rig.animation_data.drivers if rig.animation_data else ()
    if any(curve.data_path == path for curve in drivers):
        return True
    for user in actions.players(rig):
        for curve in actions.curves_at(user.action, actions.slot_of(user), path, 3):
            values = read_array(curve.keyframe_points, "co", (2,))[:, 1]
            if np.abs(values - scale[curve.array_index]).max(initial=0) > _UNSCALED:
                return True
    return False
