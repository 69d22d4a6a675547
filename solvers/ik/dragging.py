"""Follows the mouse with one point of a body, while the pins hold."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..arrays import Array, norm
from .ccd import solve_ccd
from .goals import Goal
from .least_squares import MET
from .whole_body import Problem, solve

_CREEP = 0.012  # radians per step for a joint while the mouse is still
_HURRY = 2.5  # and more per body size that the mouse has moved


class Drag:
    """Every step is measured from the pose that the drag began in, so the way back leads to that pose."""

    def __init__(self, problem: Problem, bone: int, point: Array, turn: bool = False) -> None:
        """`problem` has one frame. With `turn`, the bone keeps its rotation as it goes."""
        lowest = min((goal.priority for goal in problem.goals), default=0) - 1
        nothing = Goal(bone, point[None], point[None], np.eye(3)[None] if turn else None, np.zeros(1), lowest, give=1)
        problem, pose = solve(replace(problem, goals=(*problem.goals, nothing)))
        resting = problem.descent(pose)
        for _ in range(0 if problem.ccd_only else 40):
            if resting.missed(10 * MET).any() or resting.step(0.05) < 2e-4:
                break
            pose = resting.pose
        self.first = pose
        self.problem = replace(problem, goals=(*problem.goals[:-1], replace(nothing, influence=None)))
        self._descent = descent = self.problem.descent(self.first)
        self._pinned = (descent.tasks.priorities > lowest) & ~descent.is_soft
        self._task = descent.tasks.places - 1
        descent.hold(self._pinned)
        descent.tasks.accept(descent.world, descent.tasks.priorities[None] == lowest)
        descent.measure()
        self._targets, self._turns = descent.tasks.targets.copy(), descent.tasks.turns.copy()
        self.start = self._targets[0, self._task] * problem.body.size

    @property
    def pose(self) -> Array:
        return self._descent.pose

    @property
    def reached(self) -> Array:
        return self._descent.points[0, self._task, :3] * self.problem.body.size

    def to(self, target: Array) -> bool:
        """Takes a few steps toward the target, and says whether the pose has come to rest."""
        descent, tasks = self._descent, self._descent.tasks
        wanted = target / self.problem.body.size
        moved = float(norm(wanted - tasks.targets[0, self._task]))
        tasks.targets[0, self._task] = wanted
        before = descent.pose
        if self.problem.ccd_only:
            descent.move_to(solve_ccd(descent.linkage, tasks, before, 2, MET))
            return bool(np.abs(descent.pose - before).max() < 1e-3)
        descent.measure()
        if moved:
            descent.unlock(np.radians(2))
        for _ in range(3):
            if descent.step(min(_CREEP + _HURRY * moved, 0.5)) < 2e-3:
                break
        self._hold_pins()
        return bool(np.abs(descent.pose - before).max() < 1e-4)

    def _hold_pins(self) -> None:
        descent = self._descent
        for damping in (3, 10, 30, 30, 30):
            if not descent.missed(MET / 8)[0, self._pinned].any():
                break
            descent.step(0.3, damping)

    def correct(self, slips: Sequence[tuple[Array, Array]], close: float) -> bool:
        """Aims the pins off, as `holding.corrected` does. Says whether that was needed."""
        descent, tasks = self._descent, self._descent.tasks
        for task in np.flatnonzero(self._pinned):
            shift, turn = slips[tasks.goals[task]]
            if task < tasks.places:
                tasks.targets[:, task] = self._targets[:, task] + shift / self.problem.body.size
            else:
                tasks.turns[:, task - tasks.places] = turn @ self._turns[:, task - tasks.places]
        descent.measure()
        if not descent.missed(close)[0, self._pinned].any():
            return False
        self._hold_pins()
        return True
