"""Keeps feet that stand on the ground where they are, without anyone having to pin them."""

from dataclasses import replace

import numpy as np

from ..arrays import Array, ramp, smooth
from ..rotations import rotate
from ..world.terrain import Terrain
from .body import Body
from .goals import Goal
from .knowledge import ground_under
from .linkage import Poses

PRIORITY = -1  # under every pin
_STANDING, _LOW = 0.06, 0.2  # heights of a sole, in body sizes
_HEEL, _HANGING = 19.0, 14.0  # the pulls that keep a heel down, and a foot under its lifted knee


def _height(body: Body, poses: Poses, terrain: Terrain, foot: int) -> Array:
    offsets = rotate(poses.turns[:, foot, None], body.feet[foot] - body.skeleton.heads[foot])
    points = (poses.heads[:, foot, None] + offsets) / body.size
    return np.abs((points[..., 2] - ground_under(terrain, points, body.size)).min(axis=1))


def _held(poses: Poses, bone: int, influence: Array | None = None) -> Goal:
    heads, still = poses.heads[:, bone], np.broadcast_to(np.eye(3), (len(poses), 3, 3))
    return Goal(bone, heads, heads, still, influence, PRIORITY, optional=True)


def footing(body: Body, poses: Poses, terrain: Terrain, rate: float = 0.0) -> list[Goal]:
    """Optional goals that hold each standing foot whole. A `rate` makes a sequence."""
    goals = []
    for foot in body.feet:
        height = _height(body, poses, terrain, foot)
        # In a walk the swinging foot keeps its path too, or it would jerk as it lands.
        influence: Array = smooth(ramp(height, 0.6, _LOW), 0.05 * rate) if rate else (height < _STANDING) * 1.0
        if influence.any():
            goals.append(_held(poses, foot, influence))
    return goals


def pivoting(body: Body, poses: Poses, terrain: Terrain, dragged: int) -> list[Goal]:
    """As `footing`, for a drag. Under strain a heel rises while its toes stay, and a foot leaves with its own knee."""
    goals = []
    for foot in body.feet:
        height, soft = _height(body, poses, terrain, foot)[0], replace(_held(poses, foot), optional=False)
        if height > _LOW or foot in body.skeleton.lineage(dragged):
            continue
        if height > _STANDING or dragged == body.joints[foot].parent:
            goals.append(replace(soft, most_force=_HANGING))
        elif foot in body.toes:
            goals += [_held(poses, body.toes[foot]), replace(soft, target=None, most_force=_HEEL)]
        else:
            goals.append(_held(poses, foot))
    return goals
