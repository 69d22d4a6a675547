"""Body knowledge that keeps the limbs out of the set and out of each other. As in `knowledge.py`, it only resists."""

from collections.abc import Callable

import numpy as np

from ..arrays import Array, dot, mix, norm, unit
from ..world.terrain import Surfaces
from .linkage import Linkage
from .springs import Rule, Springs, State, place, pushing

# In body sizes.
_NEAR = 0.06  # a rule that is farther than this from acting gets no row
_DEEPEST = 0.16  # that a point is looked for inside an obstacle
_MOST_PUSH = 0.03

_ALONG = 0.25, 0.5, 0.75, 1.0  # the balls on a rod. The last is left out at a wrist or an ankle, which may touch
_STIFFNESS = 1500.0


def outside_set(linkage: Linkage, weight: float, obstacles: Surfaces | None) -> Rule | None:
    tree = linkage.tree
    body = tree.body
    if obstacles is None or not len(obstacles) or not weight or not body.rods:
        return None
    ends = {limb.bones[1] for limb in body.limbs}
    balls = [
        (rod.bone, mix(rod.start, rod.end, share), rod.radius)
        for rod in body.rods
        for share in _ALONG[: -1 if rod.bone in ends else None]
    ]
    bones, centres, sizes = zip(*balls, strict=True)
    joints, local = tree.on_joints(bones, np.array(centres))
    radii = np.array(sizes) / body.size

    def depths(world: Array) -> tuple[Array, Array, Array]:
        points = place(world, joints, local)
        gaps, outward = obstacles.tree.gaps(points * body.size, (radii.max() + _DEEPEST / 2) * body.size)
        return radii - np.minimum(gaps / body.size, 1), points, outward

    return _resisting(linkage, weight, depths, tree.moved_by[joints])


def limbs_apart(linkage: Linkage, weight: float) -> Rule | None:
    tree = linkage.tree
    body = tree.body
    if not body.apart or not weight:
        return None
    pairs = np.array(body.apart).T
    points = np.array([(rod.start, rod.end) for rod in body.rods]).reshape(-1, 3)
    joints, local = tree.on_joints([rod.bone for rod in body.rods for _ in range(2)], points)
    room = np.array([rod.radius for rod in body.rods])[pairs].sum(axis=0) / body.size
    moved_by = tree.moved_by[joints[2 * pairs[0]]] - tree.moved_by[joints[2 * pairs[1]]]

    def depths(world: Array) -> tuple[Array, Array, Array]:
        ends = place(world, joints, local).reshape(len(world), -1, 2, 3)
        own, other = _nearest_points(ends[:, pairs[0]], ends[:, pairs[1]])
        return room - norm(own - other), own, unit(own - other)

    return _resisting(linkage, weight, depths, moved_by)


def _resisting(
    linkage: Linkage, weight: float, depths: Callable[[Array], tuple[Array, Array, Array]], moved_by: Array
) -> Rule:
    """`depths` gives those of some points in a pose, the points, and their ways out. None gets deeper than it was."""
    allowed = np.maximum(depths(linkage.given)[0], 0)

    def rule(state: State) -> Springs | None:
        errors, points, outward = depths(state.world)
        errors -= allowed
        near = np.flatnonzero(errors.max(axis=0) > -_NEAR)
        if not len(near):
            return None
        rows = pushing(state.screws, points[:, near], outward[:, near], moved_by[near])
        return Springs(rows, np.minimum(errors[:, near], _MOST_PUSH), _STIFFNESS * weight, True)

    return rule


def _nearest_points(a: Array, b: Array) -> tuple[Array, Array]:
    """Returns a point on each of two (..., end, xyz) lines, where they come nearest."""
    first = a[..., 1, :] - a[..., 0, :]
    second = b[..., 1, :] - b[..., 0, :]
    between = b[..., 0, :] - a[..., 0, :]
    aa, ab, bb = dot(first, first), dot(first, second), dot(second, second)
    on_a, on_b = dot(between, first), dot(between, second)
    s = np.clip((on_a * bb - on_b * ab) / (aa * bb - ab**2 + 1e-9), 0, 1)
    t = np.clip((s * ab - on_b) / (bb + 1e-12), 0, 1)
    s = np.clip((t * ab + on_a) / (aa + 1e-12), 0, 1)
    return a[..., 0, :] + s[..., None] * first, b[..., 0, :] + t[..., None] * second
