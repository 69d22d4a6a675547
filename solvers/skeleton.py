"""A tree of bones at rest, and the skin that follows it."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from .arrays import Array


@dataclass(frozen=True, eq=False)
class Skeleton:
    names: tuple[str, ...]
    parents: tuple[int, ...]  # -1 for a root; a parent comes before its children
    heads: Array  # (bone, xyz)
    tails: Array  # (bone, xyz); only a hint, because importers guess them
    axes: Array  # (bone, 3, 3)
    # The bone that each of the armature's other bones moves with, if any.
    stand_ins: dict[str, int] = field(default_factory=dict)
    strays: tuple[int, ...] = ()  # bones that their parent here does not carry in the armature, so they need keys
    stretches: Array | None = None  # (bone, 4, 4): what bones that are scaled in the pose do to the skin

    def __len__(self) -> int:
        return len(self.names)

    @cached_property
    def index(self) -> dict[str, int]:
        return {name: bone for bone, name in enumerate(self.names)}

    @cached_property
    def carriers(self) -> dict[str, int]:
        """For each bone of the armature that goes with the body, the bone here that it moves with."""
        return self.stand_ins | self.index

    @cached_property
    def children(self) -> tuple[tuple[int, ...], ...]:
        found: list[list[int]] = [[] for _ in self.names]
        for bone, parent in enumerate(self.parents):
            if parent >= 0:
                found[parent].append(bone)
        return tuple(map(tuple, found))

    def without_collapses(self, turns: Array) -> Array:
        """Returns the (frame, bone, 3, 3) turns, in which a bone that is scaled to nothing turns with its parent."""
        has_collapsed = np.einsum("fbij,fbij->fb", turns, turns) < 2.5  # it is 3 for a rotation
        for bone in np.flatnonzero(has_collapsed[:, : len(self)].any(axis=0)):
            parent = self.parents[bone]
            turns[has_collapsed[:, bone], bone] = turns[has_collapsed[:, bone], parent] if parent >= 0 else np.eye(3)
        return turns

    @cached_property
    def links(self) -> Array:
        """(bone, xyz): each head from its parent's."""
        return self.heads - self.heads[np.maximum(self.parents, 0)]

    @cached_property
    def lineages(self) -> Array:
        """(bone, bone): 1 where the second is in the lineage of the first."""
        found = np.eye(len(self))
        for bone, parent in enumerate(self.parents):
            if parent >= 0:
                found[bone] += found[parent]
        return found

    @cached_property
    def levers(self) -> Array:
        """(bone and xyz, bone): the link by which the turn of the first moves the head of the second."""
        found = np.zeros((len(self), 3, len(self)))
        for bone, parent in enumerate(self.parents):
            if parent >= 0:
                found[..., bone] = found[..., parent]
                found[parent, :, bone] = self.links[bone]
        return found.reshape(-1, len(self))

    def lineage(self, bone: int) -> list[int]:
        """From the root down to this bone."""
        line = []
        while bone >= 0:
            line.append(bone)
            bone = self.parents[bone]
        return line[::-1]

    def descendants(self, bone: int) -> list[int]:
        """Parents first, without the bone itself."""
        found = list(self.children[bone])
        for member in found:
            found.extend(self.children[member])
        return found

    def path(self, start: int, end: int) -> list[int]:
        """The bones that lead down to `end`, from where its lineage leaves that of `start`."""
        shared = set(self.lineage(start))
        return [bone for bone in self.lineage(end) if bone not in shared]

    def common_ancestor(self, *bones: int) -> int:
        """-1 when the bones are in separate trees."""
        shared = [line[0] for line in zip(*map(self.lineage, bones), strict=False) if len(set(line)) == 1]
        return shared[-1] if shared else -1


@dataclass(frozen=True, eq=False)
class Skin:
    """Mesh vertices at rest, with the bones that move each. Rows of `weights` sum to one."""

    points: Array  # (vertex, xyz)
    bones: Array  # (vertex, influence)
    weights: Array  # (vertex, influence)

    @classmethod
    def empty(cls) -> "Skin":
        return cls(np.zeros((0, 3)), np.zeros((0, 1), dtype=int), np.zeros((0, 1)))

    @classmethod
    def joined(cls, skins: list["Skin"]) -> "Skin":
        columns = zip(*((each.points, each.bones, each.weights) for each in skins), strict=True)
        return cls(*map(np.concatenate, columns)) if skins else cls.empty()

    def take(self, rows: Array) -> "Skin":
        return Skin(self.points[rows], self.bones[rows], self.weights[rows])

    @cached_property
    def leading_bones(self) -> Array:
        """The bone that each vertex goes with most."""
        return self.bones[np.arange(len(self.points)), self.weights.argmax(axis=1)]

    def stretched(self, skeleton: Skeleton) -> "Skin":
        """As it lies on a skeleton whose proportions are set by scaling its bones."""
        if skeleton.stretches is None:
            return self
        blended = np.einsum("vi,vijk->vjk", self.weights, skeleton.stretches[self.bones])
        return replace(self, points=np.einsum("vjk,vk->vj", blended[:, :3, :3], self.points) + blended[:, :3, 3])

    def share(self, bones: list[int]) -> Array:
        """How much of each vertex follows these bones."""
        return (self.weights * np.isin(self.bones, bones)).sum(axis=1)

    def load(self, bone_count: int) -> Array:
        """How many vertices' worth each bone moves."""
        return np.bincount(self.bones.ravel(), self.weights.ravel(), minlength=bone_count)
