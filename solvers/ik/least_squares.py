"""The limit-aware least-squares pass. Each step solves, for all frames at once,

    minimise  ½ |step - rest|²_D  +  ½ Σ k (error - J step)²     with every limit kept,

in its dual form, (J D⁻¹ Jᵀ + 1/k) force = error - J rest, whose size is the number of rows and not of joints.

A goal is a very stiff spring that can pull no harder than a set force, so it is met if it can be, and otherwise the
body stretches toward it. A hard goal pulls far harder than any other. D holds the joints' springs, and the stiffness
that a taut limb gets from its tension: without that, a body at full stretch would overshoot back and forth.
"""

from typing import NamedTuple

import numpy as np

from ..arrays import Array, norm
from .couplings import nearest_allowed
from .goals import Tasks
from .knowledge import Surroundings, knowledge
from .linkage import Linkage
from .rules import Rules
from .springs import Springs, State

MET = 2e-4  # in body sizes
_STRONGEST = 400.0, 50.0  # a goal's pull, with no give and with full give
_UNBEATABLE = 1e5
_HALF_PULL = 5e-5, 2e-3  # the error at which it pulls half as hard as that
_FARTHEST = 0.5  # an error beyond this pulls as if it were this
_HARD = 1e-9  # the compliance of a coupled limit
_NEAR_LIMIT = 0.25  # radians: a coupled limit gets a row from here. A longer step is projected back onto it
_THREE = np.ones(3)
_MARGIN = 0.18  # of a coordinate's range: where its limit begins to be felt
_SEED = np.radians(20)


class _System(NamedTuple):
    """One step's equations, by frame."""

    jacobian: Array
    errors: Array
    compliance: Array
    rest: Array
    ease: Array
    low: Array
    high: Array

    def solve(self, limits: Array, free: Array, waiting: Array | None, tries: int = 4) -> tuple[Array, Array, Array]:
        """The step, the forces and the torques. Frames that run into a further limit are solved again with it."""
        jacobian, errors, compliance, rest, ease, low, high = self
        base, transposed = np.where(free, rest, limits), jacobian.swapaxes(1, 2)
        matrix = jacobian * (ease * free)[:, None] @ transposed
        diagonal = matrix.reshape(len(matrix), -1)[:, :: jacobian.shape[1] + 1]
        diagonal += compliance if waiting is None else compliance + 1e12 * waiting
        forces = np.linalg.solve(matrix, errors[..., None] - jacobian @ base[..., None])
        torques, forces = (transposed @ forces)[..., 0], forces[..., 0]
        wanted = base + torques * ease * free
        step = np.minimum(np.maximum(wanted, low), high)
        stopped = step != wanted
        again = stopped.any(axis=1)
        if waiting is not None:
            struck = waiting & (errors > (jacobian @ step[..., None])[..., 0])
            again, waiting = again | struck.any(axis=1), waiting & ~struck
        if tries == 1 or not again.any():
            return step, forces, torques
        if again.all():
            return self.solve(step, free & ~stopped, waiting, tries - 1)
        step[again], forces[again], torques[again] = _System(*(each[again] for each in self)).solve(
            step[again], (free & ~stopped)[again], None if waiting is None else waiting[again], tries - 1
        )
        return step, forces, torques


class Descent:
    """A pose that is on its way to the goals. It remembers its forces, so that a moved goal costs few steps."""

    def __init__(
        self, linkage: Linkage, tasks: Tasks, rules: Rules, around: Surroundings, start: Array | None = None
    ) -> None:
        self.linkage, self.tasks, tree = linkage, tasks, linkage.tree
        self.knowledge = knowledge(linkage, tasks, rules, around)
        self.stiffness = tree.stiffness * max(rules.keep_pose, 0.02)
        self.wariness = 5 * rules.avoid_limits * tree.stiffness
        self.easy: tuple[Array, ...] = ()
        if rules.avoid_limits:
            margin = np.minimum(_MARGIN * (tree.high - tree.low), 0.35)
            self.easy = np.minimum(tree.low + margin, linkage.start), np.maximum(tree.high - margin, linkage.start)
        self.strongest = _STRONGEST[0] + tasks.give * (_STRONGEST[1] - _STRONGEST[0])
        self.is_soft = tasks.most_forces > 0
        self.strongest[self.is_soft] = tasks.most_forces[self.is_soft]
        self.strongest[tasks.places :] *= 0.5  # where both cannot be had, the place matters more than the turn
        self.half_pull = _HALF_PULL[0] + tasks.give * (_HALF_PULL[1] - _HALF_PULL[0])
        self.half_pull[self.is_soft] = 4 * _HALF_PULL[0]
        self.looseness = 0.03 * (1 - tasks.holds) / (tasks.holds + 1e-12)
        self.reference = linkage.start
        self.slack = self.looseness
        self.forces: Array | None = None
        self.torques = np.zeros(linkage.start.shape)
        if start is None:
            self.spins: Array | None = None
            self.pose, self.world = linkage.start, linkage.given
            self.measure()
        else:
            self.move_to(start)

    def ignore(self, tasks: Array) -> None:
        """Leaves out the tasks of this mask, and takes all others back in."""
        self.slack = self.looseness + 1e12 * tasks

    def hold(self, tasks: Array) -> None:
        """Makes these tasks hard, where they are now if they cannot be met."""
        firm = tasks & (self.looseness == 0) & ~self.is_soft
        self.tasks.accept(self.world, firm & (self.distances > MET))
        self.strongest = np.where(firm, _UNBEATABLE, self.strongest)
        self.measure()

    def accept_shortfalls(self) -> None:
        """Tasks that may fall short are content with this pose, and do not stand in the way of others."""
        if (shares := self.tasks.shortfalls).any():
            self.tasks.accept(self.world, shares)
            self.slack = self.looseness = self.looseness + shares**2
            self.measure()

    def move_to(self, pose: Array) -> None:
        self.pose = pose
        self.world, self.spins = self.linkage.frames(pose)
        self.measure()

    def measure(self) -> None:
        self.errors, self.points = self.tasks.measure(self.world)
        self.distances = norm(self.errors)

    def missed(self, tolerance: float = MET) -> Array:
        """(frame, task). A goal that is fading in is not expected to hold."""
        return (self.distances > tolerance) & (self.slack == 0) & ~self.is_soft

    def unlock(self, most: float = _SEED) -> None:
        """A straight limb cannot tell which way shortens it, so it starts a little bent. Its spring takes that back."""
        hinges, pose = self.linkage.tree.hinges, self.pose.copy()
        bends = pose[:, hinges]
        pose[:, hinges] = np.maximum(bends, np.minimum(self.linkage.high[:, hinges], most))
        self.move_to(pose)

    def step(self, longest: float = 1.0, damping: float = 0.0, tension: float = 1.0) -> float:
        """Moves no coordinate by more than `longest`, and returns the most that one moved."""
        linkage, pose, tasks = self.linkage, self.pose, self.tasks
        frames = len(pose)
        screws = linkage.screws(self.world, linkage.frames(pose)[1] if self.spins is None else self.spins)
        jacobian = tasks.jacobian(self.points, screws)
        pulled = np.minimum(self.distances, _FARTHEST)
        errors = (self.errors * (_FARTHEST / np.maximum(self.distances, _FARTHEST))[..., None]).reshape(frames, -1)
        compliance = ((pulled + self.half_pull) / self.strongest + self.slack).repeat(3, axis=1)

        away = self.reference - pose
        stiffness = self.stiffness / (1 + np.sqrt(np.square(away) @ linkage.tree.levelling))
        pull = stiffness * away
        if self.easy:
            back = np.minimum(np.maximum(pose, self.easy[0]), self.easy[1]) - pose
            pull += self.wariness * back
            stiffness += self.wariness * (back != 0)
        if self.forces is not None:
            levers = np.sqrt(_THREE @ np.square(jacobian).reshape(frames, -1, 3, pose.shape[1]))
            stiffness[:, :-3] += (tension * self.forces[:, None] @ levers)[:, 0, :-3]
        if damping:
            stiffness *= 1 + damping

        springs = [found for rule in self.knowledge if (found := rule(State(pose, self.world, screws)))]
        excess = pose @ linkage.tree.couplings.T - linkage.most
        if (near := (excess > -_NEAR_LIMIT).any(axis=0)).any():
            rows = np.repeat(-linkage.tree.couplings[None, near], frames, axis=0)
            springs.append(Springs(rows, excess[:, near], 1 / _HARD, True))
        step, forces = self._solve(*_stacked(jacobian, errors, compliance, springs), pull, 1 / stiffness)

        self.forces = norm(forces[:, : errors.shape[1]].reshape(frames, -1, 3))
        size = np.abs(step).max(axis=1, keepdims=True)
        step *= longest / np.maximum(size, longest)
        self.move_to(nearest_allowed(pose + step, linkage.tree.couplings, linkage.most, linkage.low, linkage.high))
        return min(float(size.max()), longest)

    def _solve(
        self, jacobian: Array, errors: Array, compliance: Array, waiting: Array | None, pull: Array, ease: Array
    ) -> tuple[Array, Array]:
        """The last step's torques say which limits still bear. Any other is added once the step runs into it."""
        low, high = self.linkage.low - self.pose, self.linkage.high - self.pose
        rest = pull * ease
        step = rest + self.torques * ease
        limits = np.where(step > 0, high, low)
        system = _System(jacobian, errors, compliance, rest, ease, low, high)
        step, forces, self.torques = system.solve(limits, np.abs(limits) > 1e-6, waiting)
        return step, forces

    def settle(self, steps: int, tolerance: float = MET / 2) -> None:
        """Steps freely until the pose is about still, and then ever more firmly until the goals are met."""
        for count in range(steps):
            if self.step(tension=min(0.15 * count, 1)) < 0.02:
                break
        for damping in (1, 3, 10, 10, 10, 10):
            if not self.missed(tolerance).any() or self.step(damping=damping) < 1e-4:
                break


def _stacked(
    jacobian: Array, errors: Array, compliance: Array, springs: list[Springs]
) -> tuple[Array, Array, Array, Array | None]:
    """All rows together, and which of them are one-sided and not yet pushing."""
    if not springs:
        return jacobian, errors, compliance, None
    at = errors.shape[1]
    errors = np.concatenate([errors, *(each.errors for each in springs)], axis=1)
    compliances, waiting = np.empty(errors.shape), np.zeros(errors.shape, dtype=bool)
    compliances[:, :at] = compliance
    for each in springs:
        rows = slice(at, at := at + each.errors.shape[1])
        compliances[:, rows] = 1 / (each.stiffness + 1e-12)
        if each.one_sided is not False:
            waiting[:, rows] = (each.errors < 1e-6) & each.one_sided
    return np.concatenate([jacobian, *(each.jacobian for each in springs)], axis=1), errors, compliances, waiting
