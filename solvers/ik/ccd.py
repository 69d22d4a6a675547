"""Cyclic coordinate descent over a branching skeleton with no fixed root, after Hecker's "My Adventure with Inverse
Kinematics".

The tree hangs from one goal. A joint between that goal and the skeleton's own root is inverted: it turns everything
but its own subtree. Coordinates stay those of the skeleton, so limits mean the same whichever goal is the root.
"""

import numpy as np
from scipy.sparse.csgraph import connected_components

from ..arrays import Array, cross, dot, norm, unit
from ..rotations import from_vectors
from .couplings import nearest_allowed
from .goals import TURN_LEVER, Tasks
from .linkage import Linkage
from .swing_twist import to_matrices

_LONGEST = 0.35  # radians per sweep, so that the first joint in line does not do all the work
_RANK = 6.0  # how much more a goal counts than one of the next lower priority


class Sweeper:
    def __init__(self, linkage: Linkage, tasks: Tasks, pose: Array) -> None:
        self.linkage, self.tasks, tree = linkage, tasks, linkage.tree
        # A turn is asked for as two more points, on the axes of the bone.
        turned = np.arange(tasks.places, len(tasks.joints))
        self.owners = np.r_[np.arange(tasks.places), np.repeat(turned, 2)]
        ranks = np.searchsorted(np.unique(tasks.priorities), tasks.priorities)
        self.weights = (tasks.holds * _RANK**ranks)[:, self.owners]
        strength = self.weights[:, : tasks.places].min(axis=0) * (tasks.holds[:, : tasks.places] == 1).all(axis=0)
        self.pose = pose.copy()
        self.anchor = -1
        if tree.body.floats and strength.any():
            nearest = norm(tasks.measure(linkage.frames(pose)[0])[0][:, : tasks.places]).mean(axis=0)
            self.anchor = int(np.lexsort((nearest, -strength))[0])

        within = tree.moved_by[:, :-3:3] > 0
        inverted = within[tasks.joints[self.anchor]] if self.anchor >= 0 else np.zeros(len(within), dtype=bool)
        self.signs = np.where(inverted, -1.0, 1.0)
        self.moves = inverted[:, None] != within[tasks.joints[self.owners]].T  # (joint, point)
        distance = np.where(inverted, 0, 2 * within[:, ~inverted].sum(axis=1) - 1.5) + 2 * (~within[:, inverted]).sum(1)
        # Joints that share a limit move together, when the turn of the one nearest the root comes.
        tied = tree.couplings[:, :-3].reshape(len(tree.most), len(within), 3).any(axis=2).astype(int)
        groups = connected_components(tied.T @ tied)[1]
        order = [joint for joint in np.argsort(-distance) if self.moves[joint].any() and (joint or not inverted[0])]
        last = dict.fromkeys(groups[order[::-1]])
        self.blocks = [[joint for joint in order if groups[joint] == group] for group in reversed(last)]

    def _points(self, world: Array) -> tuple[Array, Array]:
        """(frame, point, xyz), as they are and as they should be. A turn's points start from no fixed place."""
        tasks = self.tasks
        places = tasks.measure(world)[1][..., :3]
        axes = [world[:, tasks.joints[tasks.places :], :3, :3], tasks.turns]
        now, wanted = (TURN_LEVER * each[..., :2].swapaxes(2, 3).reshape(len(world), -1, 3) for each in axes)
        return np.hstack([places, now]), np.hstack([tasks.targets, wanted])

    def sweep(self) -> float:
        """Turns each joint once, from the tips to the root. Returns the most that a coordinate changed."""
        linkage, before, places = self.linkage, self.pose.copy(), self.tasks.places
        world, spins = linkage.frames(self.pose)
        points, targets = self._points(world)
        is_place = (np.arange(points.shape[1]) < places)[:, None]
        for block in self.blocks:
            wanted, tried = self.pose.copy(), points
            for joint in block:
                pivot, own = world[:, joint, None, :3, 3] * is_place, slice(3 * joint, 3 * joint + 3)
                axes = self.signs[joint] * spins[:, joint] @ world[:, joint, :3, :3].swapaxes(1, 2)
                wanted[:, own], turned = self._aim(joint, axes, tried - pivot, targets - pivot, len(block) > 1)
                tried = turned + pivot
            wanted = nearest_allowed(wanted, linkage.tree.couplings, linkage.most, linkage.low, linkage.high)
            for joint in block:
                pivot, own = world[:, joint, None, :3, 3] * is_place, slice(3 * joint, 3 * joint + 3)
                old, new = to_matrices(np.stack([self.pose[:, own], wanted[:, own]]))[0][..., :3, :3]
                frame = world[:, joint, :3, :3]
                turn = frame @ old.swapaxes(1, 2) @ new @ frame.swapaxes(1, 2)
                turned = (points - pivot) @ (turn.swapaxes(1, 2) if self.signs[joint] > 0 else turn) + pivot
                points = np.where(self.moves[joint, :, None], turned, points)
            self.pose = wanted
        if self.anchor >= 0:
            self._hang(world[:, self.tasks.joints[self.anchor], :3, :3], points, targets, is_place)
        return float(np.abs(self.pose - before).max())

    def _aim(self, joint: int, axes: Array, levers: Array, targets: Array, is_tied: bool) -> tuple[Array, Array]:
        """The joint's coordinates, one after another, and the levers once turned by them."""
        own, moves = slice(3 * joint, 3 * joint + 3), self.moves[joint]
        wanted, low, high = self.pose[:, own].copy(), self.linkage.low[:, own], self.linkage.high[:, own]
        for at in np.flatnonzero((low < high).any(axis=0)):
            axis, rate = unit(axes[:, at, None]), norm(axes[:, at])
            angle = _blended(axis, levers, targets, self.weights * moves)
            free = wanted[:, at] + np.clip(angle / rate, -_LONGEST, _LONGEST)
            held = np.clip(free, low[:, at], high[:, at])
            angle, wanted[:, at] = ((held - wanted[:, at]) * rate)[:, None, None], free if is_tied else held
            along = axis * dot(levers, axis)[..., None]
            turned = along + (levers - along) * np.cos(angle) + cross(axis, levers) * np.sin(angle)
            levers = np.where(moves[:, None], turned, levers)
        return wanted, levers

    def _hang(self, was: Array, points: Array, targets: Array, is_place: Array) -> None:
        """Swings the whole body about the root goal, and puts that on its target. `was` is its bone's rotation."""
        linkage, tasks, anchor = self.linkage, self.tasks, self.anchor
        joint = tasks.joints[anchor]
        own_turn = np.flatnonzero(tasks.joints[tasks.places :] == joint)
        if len(own_turn):
            was = tasks.turns[:, own_turn[0]]
        else:
            levers, aims = points - points[:, anchor, None] * is_place, targets - targets[:, anchor, None] * is_place
            angles = [_blended(axis[None, None], levers, aims, self.weights) for axis in np.eye(3)]
            was = from_vectors(np.clip(np.column_stack(angles) / 2, -_LONGEST, _LONGEST)) @ was
        world = linkage.frames(self.pose)[0][..., :3, :3]
        self.pose[:, :3] = linkage.root_coordinates(was @ world[:, joint].swapaxes(1, 2) @ world[:, 0])
        self.pose[:, -3:] += tasks.measure(linkage.frames(self.pose)[0])[0][:, anchor]


def _blended(axis: Array, levers: Array, targets: Array, weights: Array) -> Array:
    """The angle about an axis that the goals ask for, each by its weight, its error and its leverage."""
    weights = weights * (norm(targets - levers) + 0.02)
    sines = dot(cross(levers, targets), axis)
    cosines: Array = dot(levers, targets) - dot(levers, axis) * dot(targets, axis)
    return np.arctan2((weights * sines).sum(axis=1), (weights * (cosines + 1e-4)).sum(axis=1) + 1e-15)


def solve_ccd(linkage: Linkage, tasks: Tasks, pose: Array, sweeps: int, tolerance: float) -> Array:
    sweeper = Sweeper(linkage, tasks, pose)
    for _ in range(sweeps):
        errors = norm(tasks.measure(linkage.frames(sweeper.pose)[0])[0]) * tasks.holds
        if errors.max(initial=0) < tolerance or sweeper.sweep() < 1e-5:
            break
    return sweeper.pose
