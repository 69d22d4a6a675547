"""A body as the whole-body solver sees it: joints with limits, and what its rules need to know.

Everything here is given in the skeleton's rest pose, and refers to bones by their index in that skeleton.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import permutations

import numpy as np

from ..arrays import Array
from ..skeleton import Skeleton
from .swing_twist import to_coordinates

UNLIMITED = np.array([np.pi, 2 * np.pi, np.pi])


@dataclass(frozen=True, eq=False)
class Joint:
    """Turns a bone about its head. See `swing_twist.py` for the three coordinates."""

    parent: int  # the bone of the joint above, or -1
    carrier: int  # the bone that `zero` turns with, or -1 for the armature
    axes: Array  # (3, 3), which turn with the bone
    zero: Array  # (3, 3): where `axes` are when the coordinates are zero
    low: Array
    high: Array
    stiffness: Array  # per coordinate; an elbow has 1
    is_hinge: bool = False  # a knee or an elbow, which is straight at x = 0 and bends toward positive x
    is_own: bool = False  # measured from rest about the bone's own axes, as Blender does


@dataclass(frozen=True, eq=False)
class Sum:
    """A weighted sum of the coordinates of several joints."""

    kind: str
    terms: dict[int, Array]  # by bone
    most: float = 0.0


@dataclass(frozen=True, eq=False)
class Limb:
    """An arm or a leg. When it points along `aim`, its hinge naturally lies along `hinge`. Both turn with `guide`."""

    bones: tuple[int, ...]  # upper, lower, end
    guide: int
    aim: Array
    hinge: Array
    lower_hinge: Array  # the hinge's own axis, which turns with the upper bone


@dataclass(frozen=True, eq=False)
class Ball:
    """A point that is fixed to a bone, with the room that it takes or the mass that it has."""

    bone: int
    centre: Array
    amount: float


@dataclass(frozen=True, eq=False)
class Rod:
    """A round piece of a limb or of the trunk, fixed to a bone."""

    bone: int
    start: Array
    end: Array
    radius: float


@dataclass(frozen=True, eq=False)
class Trunk:
    """A rod with an oval section and round ends."""

    bone: int
    centre: Array
    axes: Array  # (3, 3): forward, left, up
    radii: Array  # forward, left, and at the ends
    half_length: float


@dataclass(frozen=True, eq=False)
class Body:
    skeleton: Skeleton
    joints: dict[int, Joint]  # by bone: all that may bend if a goal needs them
    core: tuple[int, ...]  # those that always take part, the root first
    size: float  # metres: about a leg's length
    floats: bool  # whether the root may go anywhere
    couplings: tuple[Sum, ...] = ()  # limits: each sum stays under its `most`
    habits: tuple[Sum, ...] = ()  # rules: each sum stays about as it is
    limbs: tuple[Limb, ...] = ()
    feet: dict[int, Array] = field(default_factory=dict)  # (point, xyz) of each foot's underside
    toes: dict[int, int] = field(default_factory=dict)  # by foot
    padding: tuple[Ball, ...] = ()  # what must stay above the ground
    weights: tuple[Ball, ...] = ()
    trunk: Trunk | None = None
    outside_trunk: tuple[Ball, ...] = ()
    rods: tuple[Rod, ...] = ()  # what must stay out of the set
    apart: tuple[tuple[int, int], ...] = ()  # pairs of those that must stay out of each other
    eyes: tuple[int, Array] | None = None  # the head, and the direction that it looks in

    @property
    def root(self) -> int:
        return self.core[0]

    def holder(self, bone: int) -> int:
        """The bone whose joint moves this one: itself or the nearest above it. -1 if it is no part of the body."""
        return next((each for each in self.skeleton.lineage(bone)[::-1] if each in self.joints), -1)

    def with_limits(self, bone: int, low: Array, high: Array, stiffer: Array | float = 1.0) -> "Body":
        joint = self.joints[bone]
        changed = replace(joint, low=low, high=high, stiffness=joint.stiffness * stiffer)
        return replace(self, joints=self.joints | {bone: changed})

    def in_bone_axes(self, bone: int) -> "Body":
        """Measures a joint as Blender does, from rest and about the bone's own axes, with limits about as they were."""
        joint, axes = self.joints[bone], self.skeleton.axes[bone]
        axes = axes * np.sign(np.linalg.det(axes))  # a mirrored armature turns the same way about the opposite axes
        alike = axes.T @ joint.axes
        order = list(max(permutations(range(3)), key=lambda each: np.abs(alike[range(3), each]).sum()))
        signs = np.where(alike[range(3), order] < 0, -1.0, 1.0)
        at_rest = to_coordinates(joint.zero.T @ joint.axes)
        ends = (np.stack([joint.low, joint.high]) - at_rest * (joint.low < joint.high))[:, order] * signs
        low, high = np.sort(ends, axis=0)
        changed = Joint(joint.parent, joint.carrier, axes, axes, low, high, joint.stiffness[order], is_own=True)

        def converted(sums: Sequence[Sum]) -> tuple[Sum, ...]:
            return tuple(
                Sum(each.kind, each.terms | {bone: weights[order] * signs}, each.most - float(weights @ at_rest))
                if (weights := each.terms.get(bone)) is not None
                else each
                for each in sums
            )

        couplings, habits = converted(self.couplings), converted(self.habits)
        return replace(self, joints=self.joints | {bone: changed}, couplings=couplings, habits=habits)
