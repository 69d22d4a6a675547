"""Keeps feet that stand on the ground where they are, without anyone having to pin them."""

from collections.abc import Collection

import numpy as np

from ..arrays import Array, ramp, smooth
from ..rotations import rotate
from ..terrain import Terrain
from .body import Body
from .goals import Goal
from .knowledge import ground_under
from .linkage import Poses

PRIORITY = -1  # under every pin


def footing(body: Body, poses: Poses, terrain: Terrain, taken: Collection[int], rate: float = 0.0) -> tuple[Goal, ...]:
    """Optional goals for the feet with none of the `taken` bones in their lower leg. A `rate` makes a sequence."""
    skeleton, goals = body.skeleton, []
    for foot, sole in body.feet.items():
        if any(foot in skeleton.lineage(bone) for bone in taken):
            continue
        heads = poses.heads[:, foot]
        points = (heads[:, None] + rotate(poses.turns[:, foot, None], sole - skeleton.heads[foot])) / body.size
        height = np.abs((points[..., 2] - ground_under(terrain, points, body.size)).min(axis=1))
        # In a walk the swinging foot keeps its path too, or it would jerk as it lands.
        influence: Array = smooth(ramp(height, 0.6, 0.2), 0.05 * rate) if rate else (height < 0.06) * 1.0
        if influence.any():
            still = np.broadcast_to(np.eye(3), (len(poses), 3, 3))
            goals.append(Goal(foot, heads, heads, still, influence, PRIORITY, optional=True))
    return tuple(goals)
