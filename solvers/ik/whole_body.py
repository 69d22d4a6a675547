"""The whole-body solver: goals in order of priority, then body knowledge with whatever freedom is left."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..arrays import Array, ramp
from .body import Body
from .ccd import solve_ccd
from .couplings import nearest_allowed
from .goals import Goal, Tasks
from .knowledge import Surroundings
from .least_squares import MET, Descent
from .linkage import Linkage, Poses, tree_of
from .rules import Rules

_TRIES = 12


@dataclass(frozen=True, eq=False)
class Problem:
    body: Body
    poses: Poses  # the animator's
    goals: tuple[Goal, ...]
    rules: Rules = field(default_factory=Rules)
    around: Surroundings = field(default_factory=Surroundings)
    ccd_only: bool = False

    def take(self, frames: Array | slice) -> "Problem":
        goals = tuple(goal.take(frames) for goal in self.goals)
        part = replace(self, poses=self.poses.take(frames), goals=goals, around=self.around.take(frames))
        part.__dict__["linkage"] = self.linkage.take(frames)
        return part

    def changed(self, **fields: Any) -> "Problem":
        """With other rules, or other goals for the same bones."""
        other = replace(self, **fields)
        other.__dict__["linkage"] = self.linkage
        return other

    @cached_property
    def linkage(self) -> Linkage:
        return Linkage(tree_of(self.body, frozenset(goal.bone for goal in self.goals)), self.poses)

    def descent(self, start: Array | None = None) -> Descent:
        return Descent(self.linkage, Tasks(self.linkage, self.goals), self.rules, self.around, start)

    def allowed(self, pose: Array) -> Array:
        """The nearest pose that keeps every limit."""
        linkage = self.linkage
        return nearest_allowed(pose, linkage.tree.couplings, linkage.most, linkage.low, linkage.high)

    def posed(self, pose: Array) -> Poses:
        return self.linkage.poses(pose, self.poses)


def solve(
    problem: Problem, start: Array | None = None, steps: int = 10, tolerance: float = MET / 2
) -> tuple[Problem, Array]:
    """The pose of each frame by itself, from `start` or from the animator's pose.

    `steps` are spent on the rules, and `tolerance` is in body sizes. The problem comes back too, without the optional
    goals that had to be given up.
    """
    descent = problem.descent(start)
    if start is None and descent.missed().any():
        descent.unlock()
    if problem.ccd_only:
        return problem, solve_ccd(problem.linkage, descent.tasks, descent.pose, 4 * steps, tolerance)
    descent.settle(steps, tolerance)
    if not descent.missed(max(tolerance, MET)).any():
        return problem, descent.pose
    descent.settle(steps, tolerance)
    if len(problem.poses) == 1 and (found := _from_elsewhere(problem, descent)) is not None:
        descent.move_to(found)
    if not descent.missed(max(tolerance, MET)).any():
        return problem, descent.pose
    misses = meet_in_order(descent, steps)
    goals = list(problem.goals)
    for task, at in enumerate(descent.tasks.goals[: descent.tasks.places]):
        if goals[at].optional and misses[:, task].max() > 0.02:
            influence = descent.tasks.influences[:, task] * ramp(misses[:, task], 0.16, 0.02)
            goals[at] = replace(goals[at], influence=influence, optional=False)
    if any(new is not old for new, old in zip(goals, problem.goals, strict=True)):
        settled = tuple(replace(goal, optional=False) for goal in goals)
        return solve(problem.changed(goals=settled), start, steps, tolerance)
    if len(problem.poses) == 1 and (softer := giving_way(problem, descent.tasks, misses)) is not None:
        eased = softer.descent(stretch(softer, start, 4 * steps))
        if (eased.distances <= misses + MET)[:, eased.tasks.give == 0].all():
            return softer, eased.pose
    return problem, descent.pose


def giving_way(problem: Problem, tasks: Tasks, misses: Array) -> Problem | None:
    """The goals that miss most go under their equals, so that those can hold, and stop straining every joint."""
    worst, goals = misses.max(axis=0) * (tasks.give + tasks.most_forces == 0), list(problem.goals)
    chosen = np.unique(tasks.goals[worst > max(3 * MET, 0.4 * worst.max(initial=0))])
    for at in chosen:
        goals[at] = replace(goals[at], priority=goals[at].priority - 0.5, give=1.0)
    return problem.changed(goals=tuple(goals)) if len(chosen) else None


def stretch(problem: Problem, start: Array | None, steps: int) -> Array:
    """Meets the firm goals, and from there goes toward those that give, as a drag would.

    Short steps lead goals that are alike to poses that are alike, where long ones would land anywhere.
    """
    descent = problem.descent(start)
    descent.unlock()
    tasks = descent.tasks
    for priority in np.unique(tasks.priorities)[::-1]:
        level = tasks.priorities == priority
        descent.ignore(tasks.priorities < priority)
        if tasks.give[level].any():
            for count in range(steps):
                if descent.step(0.2 if 2 * count < steps else 0.05) < 1e-3:
                    break
        descent.settle(0 if tasks.give[level].any() else 10)
        descent.hold(level)
    descent.settle(0)
    return descent.pose


def meet_in_order(descent: Descent, steps: int) -> Array:
    """Gets each priority as near as it can come, and holds it there for the next. Returns the (frame, task) misses."""
    priorities = descent.tasks.priorities
    misses = np.zeros(descent.distances.shape)
    for priority in np.unique(priorities)[::-1]:
        descent.ignore(priorities < priority)
        descent.settle(steps)
        misses[:, priorities == priority] = descent.distances[:, priorities == priority]
        descent.hold(priorities == priority)
    return misses


def _from_elsewhere(problem: Problem, stuck: Descent) -> Array | None:
    """A limit may have trapped a limb. Of other starts that meet every goal, the one nearest the pose."""
    needed = ~np.array([problem.goals[at].optional for at in stuck.tasks.goals])
    if not stuck.missed()[0, needed].any():
        return None
    linkage, random = problem.linkage, np.random.default_rng(0)
    starts = np.tile(stuck.pose, (_TRIES, 1))
    low, high = (np.clip(each[0, 3:-3], -2, 2) for each in (linkage.low, linkage.high))
    starts[:, 3:-3] = low + (high - low) * random.uniform(0.15, 0.85, (_TRIES, len(low)))
    starts[0] = solve_ccd(linkage, stuck.tasks, linkage.start, 4, MET)[0]
    several = problem.take(np.zeros(_TRIES, dtype=int))
    descent = several.descent(several.allowed(starts))
    descent.ignore(~needed)
    descent.settle(16)
    change = np.square(descent.pose - linkage.start) @ linkage.tree.stiffness
    met = np.flatnonzero(~descent.missed().any(axis=1))
    return descent.pose[met[change[met].argmin()], None] if len(met) else None
