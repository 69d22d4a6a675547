"""Where a creature's legs and their skin are in a motion. `heads` is always that motion's `heads()`."""

import numpy as np

from ..arrays import Array
from ..motion.model import Motion
from ..rotations import rotate
from .model import BodyPlan, Leg


def skin_of(leg: Leg, motion: Motion, heads: Array) -> Array:
    """Returns (frame, vertex, xyz), as the armature skins them."""
    skin = leg.skin
    points = np.zeros((len(motion), 3, len(skin.points)))
    for part in np.unique(skin.bones[skin.weights > 0]).tolist():
        weights = (skin.weights * (skin.bones == part)).sum(axis=1)
        points += motion.turns[:, part] @ ((skin.points - motion.skeleton.heads[part]).T * weights)
        points += heads[:, part, :, None] * weights
    return points.swapaxes(1, 2)


def ends_of(leg: Leg, motion: Motion, heads: Array) -> Array:
    if leg.paw >= 0:
        return heads[:, leg.paw]
    last = leg.links[-1]
    return heads[:, last] + rotate(motion.turns[:, last], leg.joints[-1] - leg.joints[-2])


def girdles_of(plan: BodyPlan, heads: Array) -> Array:
    """Returns (girdle, frame, xyz): the middle of the tops of its legs."""
    return np.array([heads[:, [plan.legs[at].links[0] for at in each]].mean(axis=1) for each in plan.girdles])
