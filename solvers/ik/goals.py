"""What the whole-body solver is asked for, and how far a pose is from it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array, ramp
from ..rotations import from_vectors, to_vectors
from .linkage import Linkage
from .swing_twist import CROSS

TURN_LEVER = 0.2  # in body sizes: a turn counts as much as the way that it moves a point this far out
FULL = 0.5  # the influence from which a goal holds with all its strength

# From a point (x, y, z, 1) to the three rows that take a screw to that point's velocity.
_VELOCITY = np.zeros((4, 3, 6))
_VELOCITY[:3, :, 3:], _VELOCITY[3, :, :3] = -CROSS, np.eye(3)
_SPIN = TURN_LEVER * np.eye(3, 6, 3).ravel()
# From a rotation matrix to its axis times the sine of its angle, and to half its trace.
_SINE = np.column_stack([*(CROSS.reshape(3, 9) / 2), np.eye(3).ravel() / 2])


@dataclass(frozen=True, eq=False)
class Goal:
    """Arrays are per frame, in the world."""

    bone: int  # one that has a joint
    point: Array  # (frame, xyz): a point that moves with the bone, as it is in the animator's pose
    target: Array | None  # (frame, xyz): where it should be
    turn: Array | None = None  # (frame, 3, 3): how the bone should turn from the animator's pose
    influence: Array | None = None  # (frame), from 0 to 1; None is 1
    priority: float = 0
    give: float = 0.0  # 0 holds or misses. Toward 1 it lags a little as the body comes to full stretch
    optional: bool = False  # it lets go if it cannot be met
    most_force: float = 0.0  # if set, it holds until it is pulled this hard, and is never missed. A drag has 50
    shortfall: Array | None = None  # (frame): how far `refine` accepts a miss, from 0 to 1

    @property
    def influences(self) -> Array:
        return np.ones(len(self.point)) if self.influence is None else self.influence

    def take(self, frames: Array | slice) -> "Goal":
        names = ("point", "target", "turn", "influence", "shortfall")
        return replace(self, **{name: each[frames] for name in names if (each := getattr(self, name)) is not None})

    def eased(self) -> tuple[Array | None, Array | None]:
        """The target and the turn, at the goal's influence."""
        if self.influence is None:
            return self.target, self.turn
        share = self.influence[:, None]
        target = None if self.target is None else self.point + (self.target - self.point) * share
        if self.turn is None or (share == 1).all():
            return target, self.turn
        return target, from_vectors(to_vectors(self.turn) * share)


class Tasks:
    """The goals as tasks of three rows each: first those for a place, then those for a turn."""

    def __init__(self, linkage: Linkage, goals: Sequence[Goal]) -> None:
        tree, frames = linkage.tree, len(linkage.start)
        placed = [at for at, goal in enumerate(goals) if goal.target is not None]
        turned = [at for at, goal in enumerate(goals) if goal.turn is not None]
        self.goals, self.places = np.array(placed + turned, dtype=int), len(placed)
        self.joints = np.array([tree.index[goals[at].bone] for at in self.goals], dtype=int)
        self.moved_by = np.repeat(tree.moved_by[self.joints], 3, axis=0)
        self.priorities = np.array([goals[at].priority for at in self.goals])
        self.give = np.array([goals[at].give for at in self.goals])
        self.most_forces = np.array([goals[at].most_force for at in self.goals])
        self.influences, self.shortfalls = np.ones((frames, len(self.goals))), np.zeros((frames, len(self.goals)))
        self.points, self.targets = np.ones((frames, len(placed), 4, 1)), np.empty((frames, len(placed), 3))
        self.turns = linkage.given[:, self.joints[len(placed) :], :3, :3]
        eased = [goal.eased() for goal in goals]
        for task, at in enumerate(self.goals):
            if (influence := goals[at].influence) is not None:
                self.influences[:, task] = influence
            if (shortfall := goals[at].shortfall) is not None:
                self.shortfalls[:, task] = shortfall
            if task < self.places:
                self.points[:, task, :3, 0], self.targets[:, task] = goals[at].point, eased[at][0]
            else:
                self.turns[:, task - self.places] = eased[at][1] @ self.turns[:, task - self.places]
        self.holds = ramp(self.influences, 0, FULL)
        self.targets /= tree.body.size
        given = linkage.given[:, self.joints[: self.places], :3]
        offsets = self.points[:, :, :3] / tree.body.size - given[..., 3:]
        self.points[:, :, :3] = given[..., :3].swapaxes(2, 3) @ offsets

    def measure(self, world: Array) -> tuple[Array, Array]:
        """(frame, task, xyz) from each task to its target, and the (frame, place, 4) points."""
        frames = world.take(self.joints, axis=1)
        points = (frames[:, : self.places] @ self.points)[..., 0]
        errors = self.targets - points[..., :3]
        if self.places < len(self.joints):
            left = self.turns @ frames[:, self.places :, :3, :3].swapaxes(2, 3)
            parts = left.reshape(len(world), -1, 9) @ _SINE
            sine = np.sqrt(np.square(parts[..., :3]).sum(axis=2, keepdims=True)) + 1e-12
            scale = np.arctan2(sine, parts[..., 3:] - 0.5) * TURN_LEVER / sine
            errors = np.concatenate([errors, parts[..., :3] * scale], axis=1)
        return errors, points

    def jacobian(self, points: Array, screws: Array) -> Array:
        """(frame, row, coordinate)"""
        frames = len(points)
        rows = np.empty((frames, len(self.joints), 18))
        rows[:, : self.places] = (points.reshape(-1, 4) @ _VELOCITY.reshape(4, 18)).reshape(frames, -1, 18)
        rows[:, self.places :] = _SPIN
        jacobian = rows.reshape(frames, -1, 6) @ screws
        jacobian *= self.moved_by
        return jacobian

    def accept(self, world: Array, shares: Array) -> None:
        """Moves the target of each (frame, task) this share of the way to where the task is."""
        moves, places = self.measure(world)[0] * shares[..., None], self.places
        self.targets = self.targets - moves[:, :places]
        if moves[:, places:].any():
            self.turns = from_vectors(-moves[:, places:] / TURN_LEVER) @ self.turns
