"""The rest pose of a capture's skeleton may be no pose at all: every bone may lie along one axis."""

from dataclasses import replace

import numpy as np

from ..arrays import Array, angle_between, norm
from ..rotations import rotate
from ..skeleton import Skeleton
from .roles import Roles

_ASKEW = 0.8  # radians by which no person's trunk is bent or twisted at rest


def is_human_pose(rig: Skeleton, roles: Roles) -> bool:
    heads = rig.heads
    hips, shoulders = (heads[[limb[0] for limb in limbs]] for limbs in (roles.legs, roles.arms or roles.legs))
    up = hips.mean(axis=0) - heads[[leg[2] for leg in roles.legs]].mean(axis=0)
    links = rig.links[rig.path(roles.pelvis, max(roles.head, roles.chest))]
    bends = angle_between(links[norm(links) > 0.08 * norm(up)], up)
    return bool(max([angle_between(hips[0] - hips[1], shoulders[0] - shoulders[1]), *bends]) < _ASKEW)


def stood_up(rig: Skeleton, roles: Roles, turns: Array) -> tuple[Skeleton, Roles]:
    """Returns the skeleton with each bone turned so from rest. Its arms may have been crossed over."""
    links = rotate(turns[np.maximum(rig.parents, 0)], rig.links) * (np.array(rig.parents) >= 0)[:, None]
    heads = rig.lineages @ links
    tails = heads + rotate(turns, rig.tails - rig.heads)
    across = [heads[left[0]] - heads[right[0]] for left, right in filter(None, (roles.legs, roles.arms))]
    arms = roles.arms[::-1] if across[0] @ across[-1] < 0 else roles.arms
    return replace(rig, heads=heads, tails=tails, axes=turns @ rig.axes), replace(roles, arms=arms)
