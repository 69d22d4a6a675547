"""Asks Blender what a rig does when its controls are moved, without knowing how the rig is built."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Array, norm, unit
from ..rotations import from_eulers, rotations_of
from .bones import Bone, Bones

ARMATURE_OBJECT = ""  # the name under which the armature itself is nudged, and the last row of what comes back


@dataclass(frozen=True, eq=False)
class Nudge:
    """A change to a bone's own channels."""

    turn: Array | None = None  # (3, 3), after its own rotation
    slide: Array | None = None  # (xyz), added to its location


@dataclass(frozen=True, eq=False)
class Neutral:
    """A rig with its controls at rest, and its switches and proportions as they are set."""

    rows: dict[str, int]
    world: Array  # (row, 4, 4) in the armature's space
    basis: Array  # (row, 4, 4): the bones' own channels

    def only(self, names: Iterable[str]) -> "Neutral":
        names = list(dict.fromkeys(names))
        chosen = [self.rows[name] for name in names]
        return Neutral({name: at for at, name in enumerate(names)}, self.world[chosen], self.basis[chosen])

    def joined(self, other: "Neutral") -> "Neutral":
        more = other.only(name for name in other.rows if name not in self.rows)
        rows = self.rows | {name: len(self.rows) + at for name, at in more.rows.items()}
        return Neutral(rows, np.concatenate([self.world, more.world]), np.concatenate([self.basis, more.basis]))

    def head(self, name: str) -> Array:
        return self.world[self.rows[name], :3, 3]

    def scale(self, name: str) -> Array:
        return norm(self.basis[self.rows[name], :3, :3].T)


def sliding_axes(bone: Bone, world: Array, basis: Array) -> Array:
    """Returns the (..., 3, 3) that take a change of its location to a move in the world, from its two matrices."""
    sizes = norm(basis[..., :3, :3].swapaxes(-1, -2))
    axes = (world[..., :3, :3] / np.maximum(sizes, 1e-9)[..., None, :]) @ rotations_of(basis).swapaxes(-1, -2)
    has_collapsed = np.abs(np.linalg.det(axes)) < 1e-15
    axes = np.where(has_collapsed[..., None, None], np.eye(3), axes)
    return axes if bone.local_location else axes @ bone.axes.T


@dataclass(frozen=True, eq=False)
class Probe:
    bones: Bones
    neutral: Neutral
    evaluate: Callable[[dict[str, Nudge]], Array]  # gives `neutral.world` as it is with these nudges

    @cached_property
    def has_shapes(self) -> bool:
        return any(bone.has_shape for bone in self.bones.values())

    def size_of(self, names: Sequence[str]) -> float:
        """The diagonal of the box round their heads. Tails are left out, because importers guess them."""
        diagonal = float(norm(np.ptp([self.bones[name].head for name in names], axis=0)))
        return diagonal or max(self.bones[name].length for name in names)

    def slide_by(self, name: str, move: Array) -> Array:
        """Returns the change of its location that moves it so in the armature's space."""
        row = self.neutral.rows[name]
        return np.linalg.solve(sliding_axes(self.bones[name], self.neutral.world[row], self.neutral.basis[row]), move)

    def random_turn(self, name: str, angle: float, random: np.random.Generator) -> Array:
        """About each of its axes that is not locked, by between half of this angle and all of it."""
        angles = angle * random.uniform(0.5, 1, 3) * random.choice([-1, 1], 3)
        return from_eulers((angles * np.logical_not(self.bones[name].locked_rotation))[None], "XYZ")[0]

    def bending_slides(self, share: float) -> dict[str, Array]:
        """For each IK target, the slide that takes it this share of the way to the top of its limb."""
        slides = {}
        for bone in self.bones.values():
            if bone.reaches_for and bone.parent:
                way = self.neutral.head(bone.parent) - self.neutral.head(bone.reaches_for)
                aside = 0.3 * norm(way) * unit(np.cross(way, (1.0, 0.6, 0.3)))
                slides[bone.reaches_for] = self.slide_by(bone.reaches_for, share * (way + aside))
        return slides
