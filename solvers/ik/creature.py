"""A body for any skeleton, from its shape alone: an animal, a tail or a robot's arm."""

import numpy as np

from ..arrays import UP, Array, norm
from ..rotations import between
from ..skeleton import Skeleton
from .body import UNLIMITED, Ball, Body, Joint

_RANGE = np.radians([120, 60, 120])
_LIMB = 0.2  # of the longest chain: a shorter branch is a finger, an ear or a jaw
_PAW = 0.2  # of the hips' height


def _links(skeleton: Skeleton) -> Array:
    """The distance from each bone's head to its parent's."""
    parents = np.array(skeleton.parents)
    return norm(skeleton.heads - skeleton.heads[parents]) * (parents >= 0)


def _reaches(skeleton: Skeleton, is_flesh: Array) -> tuple[Array, Array]:
    """From each bone's head: the longest way down through the flesh, and the summed length of it all."""
    links = _links(skeleton)
    longest = norm(skeleton.tails - skeleton.heads) * is_flesh * [not each for each in skeleton.children]
    total = longest.copy()
    for bone in range(len(skeleton) - 1, -1, -1):
        if (parent := skeleton.parents[bone]) >= 0 and (is_flesh[bone] or total[bone]):
            longest[parent] = max(longest[parent], longest[bone] + links[bone])
            total[parent] += total[bone] + links[bone]
    return longest, total


def plain_joints(skeleton: Skeleton, bones: list[int]) -> dict[int, Joint]:
    """Ball joints that twist about the line to the next bone, and are stiffer the more they carry."""
    carried = _reaches(skeleton, np.ones(len(skeleton), dtype=bool))[1]
    joints = {}
    for bone in bones:
        parent, children, axes = skeleton.parents[bone], skeleton.children[bone], skeleton.axes[bone]
        axes = axes * np.sign(np.linalg.det(axes))
        onward = skeleton.heads[max(children, key=carried.__getitem__)] - skeleton.heads[bone] if children else 0 * UP
        if norm(onward) > 1e-6 and abs(onward @ axes[:, 1]) < 0.99 * norm(onward):
            axes = between(axes[:, 1], onward) @ axes
        stiffness = 1 + 12 * (carried[bone] / max(carried.max(), 1e-9)) ** 1.5
        joints[bone] = Joint(parent, parent, axes, axes, -_RANGE, _RANGE, stiffness * np.array([1, 2, 1]))
    return joints


def floating_joint(bone: int, axes: Array) -> Joint:
    return Joint(-1, bone, axes, axes, -UNLIMITED * 1.4, UNLIMITED * 1.4, np.array([22.0, 14.0, 26.0]))


def creature_body(skeleton: Skeleton, is_flesh: Array, floats: bool | None = None) -> Body:
    """`is_flesh` marks the bones that are not mere controls. Left open, a body floats if it has three limbs."""
    longest, total = _reaches(skeleton, is_flesh)
    size, links = max(float(longest.max()), 1e-4), _links(skeleton)
    top = max((bone for bone, parent in enumerate(skeleton.parents) if parent < 0), key=total.__getitem__)
    limbs = [
        [child for child in children if total[child] and longest[child] + links[child] > _LIMB * size]
        for children in skeleton.children
    ]
    members = [top, *skeleton.descendants(top)]
    forks = [bone for bone in members if len(limbs[bone]) > 1]
    is_animal = sum(len(limbs[bone]) - 1 for bone in forks) > 1
    if not (is_animal if floats is None else floats):
        return Body(skeleton, plain_joints(skeleton, list(range(len(skeleton)))), (top,), size / 2, floats=False)

    root = forks[0] if is_animal else top
    members = skeleton.descendants(root)
    joints = plain_joints(skeleton, [root, *members])
    joints[root] = floating_joint(root, joints[root].axes)
    flesh = [bone for bone in members if is_flesh[bone]]
    tips = [bone for bone in flesh if not is_flesh[list(skeleton.children[bone])].any()]
    if not is_animal or not tips:
        return Body(skeleton, joints, (root,), size / 2, floats=True)
    heights = skeleton.heads[:, 2]
    lowest = heights[tips].min()
    leg = max(heights[root] - lowest, 0.2 * size)
    # A paw is the highest bone of a limb that is still at the level of the lowest tip. Its toes ride on it.
    paws = {
        next(bone for bone in skeleton.path(root, tip) if heights[bone] < lowest + _PAW * leg)
        for tip in tips
        if heights[tip] < lowest + _PAW * leg
    }
    large = [bone for bone in flesh if longest[bone] + links[bone] > 0.1 * size]  # a tail and a head, and no toe
    core = sorted({bone for end in (*paws, *large) for bone in skeleton.path(root, end)})
    ground = 0.0 if 0 < lowest < 0.3 * leg else lowest
    feet = {paw: np.array([(*skeleton.heads[paw, :2], ground)]) for paw in sorted(paws)}
    padding = tuple(Ball(bone, skeleton.heads[bone], 0.06 * leg) for bone in (root, *flesh))
    padding += tuple(
        Ball(tip, skeleton.tails[tip], 0.06 * leg) for tip in tips if paws.isdisjoint(skeleton.lineage(tip))
    )
    return Body(skeleton, joints, (root, *core), leg, floats=True, feet=feet, padding=padding)
