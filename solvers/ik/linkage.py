"""Forward kinematics and Jacobians of the joints that a solve uses, on many frames at once.

Lengths here are in body sizes. A pose is (frame, coordinate): three for each joint, then the root's shift.
"""

from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise

import numpy as np

from ..arrays import Array
from .body import Body, Sum
from .swing_twist import CROSS, to_coordinates, to_matrices

_SHIFT_STIFFNESS = 45.0, 45.0, 30.0
_SHIFTS = np.eye(3, 6)
# From a joint's place (x, y, z, 1) to the matrix that takes a spin to a screw.
_SCREWS = np.zeros((4, 3, 6))
_SCREWS[:3, :, :3], _SCREWS[3, :, 3:] = -CROSS, np.eye(3)


@dataclass(frozen=True, eq=False)
class Poses:
    """A skeleton in the world. After the bones comes one more entry, for the armature itself."""

    heads: Array  # (frame, bone, xyz)
    turns: Array  # (frame, bone, 3, 3), from rest

    def __len__(self) -> int:
        return len(self.heads)

    def take(self, frames: Array | slice) -> "Poses":
        return Poses(self.heads[frames], self.turns[frames])


class Tree:
    """The body's core and the joints that lead to these bones, level by level."""

    def __init__(self, body: Body, bones: Iterable[int]) -> None:
        def above(bone: int) -> int:
            parent = body.joints[bone].parent
            return body.holder(parent) if parent >= 0 else -1

        lines: dict[int, list[int]] = {-1: []}

        def line(bone: int) -> list[int]:
            waiting = [bone]
            while waiting[-1] not in lines:
                waiting.append(above(waiting[-1]))
            for parent, child in zip(waiting[:0:-1], waiting[-2::-1], strict=True):
                lines[child] = [*lines[parent], child]
            return lines[bone]

        wanted = dict.fromkeys(each for bone in (*body.core, *bones) for each in line(bone))
        self.body, self.bones = body, sorted(wanted, key=lambda bone: len(lines[bone]))
        self.index = {bone: at for at, bone in enumerate(self.bones)}
        joints, count = [body.joints[bone] for bone in self.bones], len(self.bones)
        self.parents = np.array([self.index.get(above(bone), -1) for bone in self.bones])
        starts = [*np.flatnonzero(np.diff([len(lines[bone]) for bone in self.bones])) + 1, count]
        self.levels = [(slice(a, b), self.parents[a:b]) for a, b in pairwise(starts)]
        self.carriers = [joint.carrier for joint in joints]
        self.axes, self.zeros = np.array([joint.axes for joint in joints]), np.array([joint.zero for joint in joints])
        # Most joints are carried by their parent joint, and so have the same seat in it on every frame.
        self.seats = self.axes[self.parents].swapaxes(1, 2) @ self.zeros
        self.loosely_seated = [
            at for at, parent in enumerate(self.parents) if parent < 0 or self.bones[parent] != self.carriers[at]
        ]
        shift = np.full(3, np.inf if body.floats else 0.0)
        self.low = np.concatenate([*(joint.low for joint in joints), -shift])
        self.high = np.concatenate([*(joint.high for joint in joints), shift])
        self.stiffness = np.concatenate([*(joint.stiffness for joint in joints), _SHIFT_STIFFNESS])
        # The root's springs level off with distance, or a far goal would have to beat them.
        self.levelling = np.zeros((len(self.low), len(self.low)))
        self.levelling[:3, :3], self.levelling[-3:, -3:] = 1, 6
        self.hinges = np.array([3 * at for at, joint in enumerate(joints) if joint.is_hinge], dtype=int)
        # (joint, coordinate): whether that coordinate moves that joint's bone
        within = np.array([[each in lines[bone] for each in (*self.bones, body.root)] for bone in self.bones])
        self.moved_by = np.repeat(within, 3, axis=1).astype(float)
        self.couplings, self.most = self.matrix(body.couplings), np.array([each.most for each in body.couplings])

    @cached_property
    def riders(self) -> tuple[Array, Array]:
        """All bones that move, and the joint that each is fixed to: its own, or the nearest above it."""
        joints: dict[int, int] = {}
        for bone, parent in enumerate(self.body.skeleton.parents):
            if bone in self.index or parent in joints:
                joints[bone] = self.index[bone] if bone in self.index else joints[parent]
        return np.array(list(joints)), np.array(list(joints.values()))

    def matrix(self, sums: Sequence[Sum]) -> Array:
        rows = np.zeros((len(sums), len(self.bones) + 1, 3))
        for row, each in zip(rows, sums, strict=True):
            for bone, weights in each.terms.items():
                row[self.index[bone]] = weights
        return rows.reshape(len(sums), len(self.low))

    def on_joints(self, bones: Sequence[int], points: Array) -> tuple[Array, Array]:
        """For points that are given at rest: their joints, and their (point, 4, 1) places in those joints' frames."""
        joints, local = np.array([self.index[bone] for bone in bones], dtype=int), np.ones((len(bones), 4, 1))
        offsets = (points.reshape(-1, 3) - self.body.skeleton.heads[list(bones)]) / self.body.size
        local[:, :3] = self.axes[joints].swapaxes(1, 2) @ offsets[..., None]
        return joints, local


@lru_cache(maxsize=8)
def tree_of(body: Body, bones: frozenset[int]) -> Tree:
    return Tree(body, sorted(bones))


def _each_times(matrices: Array, constants: Array) -> Array:
    """(frame, joint, 3, 3) @ (joint, 3, 3), as one large product per joint, which is far quicker than many small."""
    frames, count = matrices.shape[:2]
    return (matrices.swapaxes(0, 1).reshape(count, -1, 3) @ constants).reshape(count, frames, 3, 3).swapaxes(0, 1)


class Linkage:
    """A tree in the animator's poses. Limits are widened to take in a pose that already breaks them."""

    def __init__(self, tree: Tree, poses: Poses) -> None:
        self.tree, frames, count = tree, len(poses), len(tree.bones)
        self.given = np.zeros((frames, count, 4, 4))  # each joint's frame, in the world
        self.given[..., :3, :3] = _each_times(poses.turns[:, tree.bones], tree.axes)
        self.given[..., :3, 3], self.given[..., 3, 3] = poses.heads[:, tree.bones] / tree.body.size, 1
        tops = tree.levels[0][0].start if tree.levels else count
        parents = self.given.take(tree.parents[tops:], axis=1)[..., :3, :]
        self.mounts = self.given.copy()  # each joint's frame at zero, in its parent's
        self.mounts[:, tops:, :3, 3] -= parents[..., 3]
        self.mounts[:, tops:, :3] = parents[..., :3].swapaxes(2, 3).copy() @ self.mounts[:, tops:, :3]
        turns = _each_times(self.mounts[..., :3, :3].swapaxes(2, 3), tree.seats).swapaxes(2, 3)
        self.mounts[..., :3, :3] = tree.seats
        if odd := tree.loosely_seated:
            zeros = poses.turns[:, [tree.carriers[joint] for joint in odd]] @ tree.zeros[odd]
            turns[:, odd] = zeros.swapaxes(2, 3) @ self.given[:, odd, :3, :3]
            zeros[:, tops:] = self.given[:, tree.parents[odd[tops:]], :3, :3].swapaxes(2, 3) @ zeros[:, tops:]
            self.mounts[:, odd, :3, :3] = zeros
        self.start = np.zeros((frames, 3 * count + 3))
        self.start[:, :-3] = to_coordinates(turns).reshape(frames, -1)

        fixed = tree.low == tree.high
        self.low = np.where(fixed, self.start, np.minimum(tree.low, self.start))
        self.high = np.where(fixed, self.start, np.maximum(tree.high, self.start))
        self.most = np.maximum(tree.most, self.start @ tree.couplings.T)

    def take(self, frames: Array | slice) -> "Linkage":
        part = copy(self)
        for name in ("given", "mounts", "start", "low", "high", "most"):
            setattr(part, name, getattr(self, name)[frames])
        return part

    def frames(self, pose: Array) -> tuple[Array, Array]:
        """(frame, joint, 4, 4) in the world, and the spins that `screws` needs."""
        turns, spins = to_matrices(pose[:, :-3].reshape(len(pose), -1, 3))
        world = self.mounts @ turns
        world[:, 0, :3, 3] += pose[:, -3:]
        for level, parents in self.tree.levels:
            world[:, level] = world.take(parents, axis=1) @ world[:, level]
        return world, spins

    def screws(self, world: Array, spins: Array) -> Array:
        """(frame, 6, coordinate): the velocity at the origin and the spin that each coordinate gives what it moves."""
        frames, count = world.shape[:2]
        screws = np.empty((frames, count + 1, 3, 6))
        from_spin = (world[..., 3].reshape(-1, 4) @ _SCREWS.reshape(4, 18)).reshape(frames, count, 3, 6)
        np.matmul(spins @ world[..., :3, :3].swapaxes(2, 3).copy(), from_spin, out=screws[:, :count])
        screws[:, count] = _SHIFTS
        return screws.reshape(frames, -1, 6).swapaxes(1, 2)

    def root_coordinates(self, frames: Array) -> Array:
        """The root's own coordinates that give it these (frame, 3, 3) axes."""
        return to_coordinates(self.mounts[:, 0, :3, :3].swapaxes(1, 2) @ frames)

    def poses(self, pose: Array, given: Poses) -> Poses:
        """Of the whole skeleton."""
        tree, world = self.tree, self.frames(pose)[0]
        bones, joints = tree.riders
        change = (world[..., :3, :3] @ self.given[..., :3, :3].swapaxes(2, 3))[:, joints]
        offsets = given.heads[:, bones] - self.given[..., :3, 3][:, joints] * tree.body.size
        heads, turns = given.heads.copy(), given.turns.copy()
        heads[:, bones] = world[..., :3, 3][:, joints] * tree.body.size + (change @ offsets[..., None])[..., 0]
        turns[:, bones] = change @ given.turns[:, bones]
        return Poses(heads, turns)
