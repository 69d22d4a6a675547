"""Exchanges left and right."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from ..arrays import Array, norm
from ..character.model import Stance
from .model import Motion

_MIRROR = np.array([1.0, -1.0, 1.0])
_TURN_MIRROR = np.outer(_MIRROR, _MIRROR)


def mirrored(stance: Stance, motion: Motion) -> Motion:
    """Returns the motion as it is seen in the plane y = 0. Only its feet may have contacts."""
    twins, riders = _twins(stance)
    links = stance.figure.links
    details = {
        bone: (motion.details[twin] @ stance.turns[twin].T * _TURN_MIRROR) @ stance.turns[bone]
        for bone, twin in riders.items()
        if twin in motion.details
    }
    return replace(
        motion,
        root=motion.root * _MIRROR,
        turns=motion.turns[:, twins] * _TURN_MIRROR,
        contacts=motion.contacts[:, ::-1],
        offsets=None if motion.offsets is None else links + (motion.offsets - links)[:, twins] * _MIRROR,
        details=details,
    )


@lru_cache(maxsize=8)
def _twins(stance: Stance) -> tuple[Array, dict[int, int]]:
    """Returns the part on the other side from each part, and the bone from each bone that rides on one."""
    twins = np.arange(len(stance.figure))
    for left, right in filter(None, (stance.legs, stance.arms)):
        twins[[*left, *right]] = [*right, *left]
    return twins, {bone: _twin_of(stance, bone, twins) for bone in sorted({*stance.posed} - {*stance.leaders})}


def _twin_of(stance: Stance, bone: int, twins: Array) -> int:
    """Returns the bone of the other side that lies most like this one, with its children, or -1."""
    part = stance.parts[bone]
    others = [each for each in stance.posed if stance.parts[each] == twins[part]]

    def place(each: int) -> Array:
        below = [each, *stance.rig.children[each]]
        return (
            np.array([stance.heads[each], stance.heads[below].mean(axis=0)]) - stance.figure.heads[stance.parts[each]]
        )

    wanted = place(bone) * _MIRROR
    return min(others, key=lambda each: norm(place(each) - wanted).sum(), default=-1)
