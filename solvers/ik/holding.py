"""Holds goals over many frames, smoothly.

Frames that are solved one by one can settle in different poses, which shows as a pop. So the body's answer is found
on a few frames, smoothed over time, and only then made exact on every frame by the least further change.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.ndimage import binary_propagation, maximum_filter1d

from ..arrays import Array, interpolate, mix, norm, smooth
from ..progress import Progress
from ..rotations import to_vectors
from .goals import TURN_LEVER, Tasks
from .least_squares import MET
from .rules import NEAREST_POSE
from .whole_body import Problem, giving_way, meet_in_order, solve, stretch

_SPACING = 0.13  # seconds between the frames that are solved in full
_CALM = 0.03  # radians: the animation is this near to a curve through every second one of those frames
_NEARLY = 0.01  # in body sizes: how well those frames meet their goals
_CHUNK = 300  # frames at a time: this keeps arrays in the cache, and Esc quick
_FLIP = 0.5  # radians: a joint that is this far from what its neighbours in time suggest has flipped
_ROUNDS = 3  # of finding goals that are out of reach
_LAG = 0.02  # in body sizes: a goal that the smooth answer misses by this, next to a frame out of reach, is strained
_LETTING_GO = 0.06  # seconds


def _chunks(count: int) -> list[slice]:
    edges = np.linspace(0, count, -(-count // _CHUNK) + 1).astype(int)
    return [slice(*edges[at : at + 2]) for at in range(len(edges) - 1)]


def hold(problem: Problem, rate: float, progress: Progress = lambda share: None) -> tuple[Problem, Array]:
    """As `solve`, for a sequence at this many frames per second."""
    frames, start = np.arange(len(problem.poses)), problem.linkage.start
    keys = np.unique(np.linspace(0, frames[-1], int(np.ceil(frames[-1] / max(_SPACING * rate, 1))) + 1).round())
    keys = keys.astype(int)
    outline = problem.take(keys)
    influences, pose = _outlined(outline, keys, lambda share: progress(0.5 * share))
    change = pose - start[keys]
    if _flips(change).any():
        goals = (replace(goal, influence=own) for goal, own in zip(outline.goals, influences.T, strict=True))
        change = _unflipped(outline.changed(goals=tuple(goals)), change, _settled, lambda _: progress(0.5))

    if (let_go := influences < np.array([goal.influences[keys] for goal in problem.goals]).T - 0.02).any():
        # Letting go is sudden, so there the answer is smoothed further, and those goals accept it.
        loose = _widened(let_go, 1.0)
        change = mix(change, smooth(change, 1.5), loose.max(axis=1, keepdims=True))
        shortfalls = interpolate(frames, keys, loose).T
        goals = (replace(goal, shortfall=each) for goal, each in zip(problem.goals, shortfalls, strict=True))
        problem = problem.changed(goals=tuple(goals))
    guess = _guess(problem, keys, smooth(change, 0.5))
    pose, is_met = _refined(problem, guess, lambda share: progress(0.5 + 0.3 * share))
    for _ in range(0 if problem.ccd_only or is_met else _ROUNDS):
        tasks, misses = _misses(problem, pose)
        if (softer := giving_way(problem, tasks, misses)) is None:
            break
        problem, change = _straining(softer, keys, misses, rate, lambda _: progress(0.9))
        pose = refine(problem, _guess(problem, keys, change), lambda _: progress(0.9))
    return problem, pose


def _flips(change: Array) -> Array:
    """(frame): by how much the joints are farther from their neighbours in time than they should be."""
    return np.maximum(np.abs(change - smooth(change, 1.0)) - _FLIP, 0).sum(axis=1)


def _settled(problem: Problem, start: Array) -> Array:
    descent = problem.descent(start)
    descent.reference = descent.reference + _whole_turns(start - descent.reference)
    descent.unlock(np.radians(5))
    descent.settle(4, _NEARLY)
    return descent.pose


def _unflipped(outline: Problem, change: Array, solver: Callable[[Problem, Array], Array], progress: Progress) -> Array:
    """Solves one frame after another, outward from the one that changes least, if that gives a smoother change."""
    first, chained = int(np.square(change).sum(axis=1).argmin()), change.copy()
    for frame in (*range(first + 1, len(change)), *range(first - 1, -1, -1)):
        progress(0)
        one = outline.take(slice(frame, frame + 1))
        start = one.allowed(one.linkage.start + chained[frame - np.sign(frame - first)])
        chained[frame] = (solver(one, start) - one.linkage.start)[0]
    holding = np.max([goal.influences for goal in outline.goals if not goal.optional] or [np.ones(len(change))], 0)
    return min(change, chained, key=lambda each: _flips(each) @ (holding**4 + 0.01))


def _widened(mask: Array, blur: float) -> Array:
    """1 where the mask is set, and easing to 0 over four times `blur` samples on each side."""
    return np.clip(smooth(maximum_filter1d(mask, 2 * round(2 * blur) + 1, axis=0), blur) * 1.04 - 0.02, 0, 1)


def _whole_turns(change: Array) -> Array:
    """Of the twists. They leave the pose as it was, so nothing unwinds them."""
    wound = 2 * np.pi * np.round(change / (2 * np.pi))
    wound[:, 0::3] = wound[:, 2::3] = wound[:, -3:] = 0
    return wound


def _guess(problem: Problem, keys: Array, change: Array) -> Array:
    if len(keys) > 1:
        change = CubicSpline(keys, change, bc_type="clamped")(np.arange(len(problem.poses)))
    wound = _whole_turns(change)
    return problem.linkage.start + wound + (change - wound) * _presence(problem)[:, None]


def _misses(problem: Problem, pose: Array) -> tuple[Tasks, Array]:
    """(frame, task), where a task is meant to be met."""
    tasks = Tasks(problem.linkage, problem.goals)
    distances = norm(tasks.measure(problem.linkage.frames(pose)[0])[0])
    return tasks, distances * (tasks.holds == 1) * (tasks.shortfalls < 1e-3)


def _straining(problem: Problem, keys: Array, misses: Array, rate: float, progress: Progress) -> tuple[Problem, Array]:
    """Around the frames that are out of reach, the smooth answer stands, and the goals that give accept it."""
    outline = problem.take(keys)
    start, stretched = outline.linkage.start, np.empty(outline.linkage.start.shape)
    for chunk in _chunks(len(keys)):
        progress(chunk.start / len(keys))
        stretched[chunk] = stretch(outline.take(chunk), None, 30)
    stretched -= start
    if _flips(stretched).any():
        stretched = _unflipped(outline, stretched, partial(stretch, steps=12), progress)
    stretched = smooth(stretched, 1.0)
    tasks, lags = _misses(problem, problem.allowed(_guess(problem, keys, stretched)))
    goals = list(problem.goals)
    for at in np.unique(tasks.goals[tasks.give > 0]):
        missed, lagging = (
            each[:, tasks.goals == at].max(axis=1) > least for each, least in ((misses, 3 * MET), (lags, _LAG))
        )
        strained = binary_propagation(missed, mask=missed | lagging)
        earlier = tasks.shortfalls[:, tasks.goals == at].max(axis=1)
        goals[at] = replace(goals[at], shortfall=np.maximum(_widened(strained, _LETTING_GO * rate), earlier))
    return problem.changed(goals=tuple(goals)), stretched


def _presence(problem: Problem) -> Array:
    """(frame): 0 where nothing is asked for, so that smoothing does not leak into those frames."""
    shares = [goal.influence for goal in problem.goals if not goal.optional]
    shares += [problem.around.attention] * (problem.around.sights is not None)
    if not shares or any(each is None for each in shares):
        return np.ones(len(problem.poses))
    return np.minimum(4 * np.max(np.array(shares), axis=0), 1)


def _outlined(problem: Problem, times: Array, progress: Progress) -> tuple[Array, Array]:
    """As `_in_full`. Where the motion is calm, every second frame is read off a curve through the others."""
    count, start = len(times), problem.linkage.start
    # A short bake saves less than a second batch costs, and a gaze may move where nothing else does.
    if count < 24 or problem.ccd_only or problem.around.sights is not None:
        return _in_full(problem, progress)
    firm, between = np.union1d(np.arange(0, count, 2), count - 1), np.arange(1, count - 1, 2)
    influences, pose = np.reshape([goal.influences for goal in problem.goals], (-1, count)).T, start.copy()
    influences[firm], pose[firm] = _in_full(problem.take(firm), lambda share: progress(share / 2))
    given, change = (CubicSpline(times[firm], each[firm])(times[between]) for each in (start, pose - start))
    middles = problem.take(between)
    pose[between] = middles.allowed(start[between] + change)
    is_changing = np.abs(np.diff(influences, axis=0)).max(axis=1, initial=0) > 0
    is_calm = ~is_changing[between - 1] & ~is_changing[between]
    is_calm &= np.abs(given - start[between]).max(axis=1) < _CALM
    is_calm &= np.abs(pose[between + 1] - pose[between - 1]).max(axis=1) < _FLIP
    is_calm &= _misses(middles, pose[between])[1].max(axis=1, initial=0) < _NEARLY
    if len(lively := between[~is_calm]):
        influences[lively], pose[lively] = _in_full(problem.take(lively), lambda share: progress((1 + share) / 2))
    return influences, pose


def _in_full(problem: Problem, progress: Progress) -> tuple[Array, Array]:
    """The (frame, goal) influences that are left once optional goals have let go, and the poses."""
    influences, poses = [], []
    for chunk in _chunks(len(problem.poses)):
        progress(chunk.start / len(problem.poses))
        solved, pose = solve(problem.take(chunk), steps=4, tolerance=_NEARLY)
        influences.append(np.reshape([goal.influences for goal in solved.goals], (-1, len(pose))).T)
        poses.append(pose)
    return np.concatenate(influences), np.concatenate(poses)


def refine(problem: Problem, guess: Array, progress: Progress = lambda share: None) -> Array:
    """The poses nearest to `guess` that meet the goals."""
    return _refined(problem, guess, progress)[0]


def _refined(problem: Problem, guess: Array, progress: Progress) -> tuple[Array, bool]:
    """And whether no goal was missed."""
    poses, is_met = problem.allowed(guess), True
    for chunk in _chunks(len(poses)):
        progress(chunk.start / len(poses))
        part = problem.take(chunk)
        part = part.changed(rules=NEAREST_POSE, goals=tuple(replace(goal, give=0.0) for goal in part.goals))
        if problem.ccd_only:
            poses[chunk] = solve(part, poses[chunk], steps=3)[1]
            continue
        descent = part.descent(poses[chunk])
        descent.reference = poses[chunk].copy()
        descent.accept_shortfalls()
        for _ in range(5):
            if descent.distances.max(initial=0) < MET / 4 or (descent.step(0.3) and not descent.missed().any()):
                break
        if descent.missed().any():
            meet_in_order(descent, 4)
            is_met = False
        poses[chunk] = descent.pose
    return poses, is_met


def corrected(problem: Problem, pose: Array, slips: Sequence[tuple[Array, Array]], close: float) -> Problem | None:
    """The goals, aimed off to make up for a rig that does not quite follow its controls. None if they are met as it is.

    `slips` has, for each goal, the shift and the turn from where the rig is to where the solver has it.
    """
    tasks = Tasks(problem.linkage, problem.goals)
    errors = tasks.measure(problem.linkage.frames(pose)[0])[0]
    goals, worst = list(problem.goals), 0.0
    for task, at in enumerate(tasks.goals):
        goal, (shift, turn) = goals[at], slips[at]
        # A goal that is fading takes less of the correction, which its influence scales.
        counted = (tasks.influences[:, task] == 1) & (tasks.shortfalls[:, task] == 0) & (norm(errors[:, task]) < 0.1)
        if task < tasks.places and goal.target is not None:
            goals[at], off = replace(goal, target=goal.target + shift), shift / problem.body.size
        elif goal.turn is not None:
            goals[at], off = replace(goal, turn=turn @ goal.turn), TURN_LEVER * to_vectors(turn)
        worst = max(worst, norm(errors[:, task] + off)[counted].max(initial=0))
    return problem.changed(goals=tuple(goals)) if worst > close else None
