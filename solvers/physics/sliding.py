"""The default search. It improves a few windows over some generations of samples, commits the first, and slides on."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, field, replace

import numpy as np

from ..arrays import Array
from ..progress import Progress
from .costs import Judge, sampling_widths
from .learning import Samples, corrected, with_samples
from .linearising import Lineariser, Slopes
from .model import Controls, Request, Rollout, Run, Trial
from .regulating import Prices, regulate
from .resuming import digests_by_edge

_SIZE = 0.05  # the cost of an offset
_CHANGE = 1.2  # and of a change in it, which would show as jitter
_LAST = 3.0  # the last window ahead stands for all after it
_CAUTION = 0.015, 0.5  # the least and the most cost of a step as wide as the samples
_BOLDER = 0.7  # its factor after a step that has helped
_WARIER = 4.0
_CARRIED = 0.35  # of the last offsets, as the first guess for a new window
_NOISE = 0.05, 0.6  # in sampling widths: on the samples that follow the step, and on those that explore
_BACK = 5  # windows to go back on the first retry
_BOOKMARKED = 3  # windows, of which one gets a bookmark
_MOST_BOOKMARKS = 120


@dataclass(frozen=True)
class Effort:
    horizon: int  # windows
    generations: int
    batch: int
    retries: int  # of one failure
    good: float  # a cost per window that is not worth improving

    def with_samples(self, samples: int) -> "Effort":
        """About this many rollouts for each window, or with 0 as it is."""
        if not samples:
            return self
        generations = int(np.clip(round(samples / self.batch), 2, self.generations + 1))
        return replace(self, generations=generations, batch=max(round(samples / generations), 1))

    def harder(self, retries: int) -> "Effort":
        return replace(self, horizon=self.horizon + 1, generations=self.generations + 1, batch=self.batch + retries)


DRAFT = Effort(horizon=5, generations=5, batch=1, retries=2, good=0.15)
FINAL = Effort(horizon=5, generations=4, batch=4, retries=5, good=0.12)


@dataclass
class _Course:
    """How far a search has come. With the trial, this decides all that follows."""

    random: np.random.Generator
    offsets: list[Array]  # committed, by edge
    states: list[Array]
    ahead: Rollout | None = None
    samples: Samples = field(default_factory=dict)
    caution: float = 2 * _CAUTION[0]
    retries: int = 0
    farthest: Controls | None = None  # before a failure
    first: int = 0  # the window on which it began. The rows before that mean nothing
    seen: int = 0  # the last edge that any rollout has reached

    @property
    def window(self) -> int:
        return len(self.states) - 1

    @property
    def reached(self) -> int:
        return self.farthest.windows if self.farthest else 0

    def copy(self) -> "_Course":
        return replace(self, random=deepcopy(self.random), offsets=list(self.offsets), states=list(self.states))

    def controls(self) -> Controls:
        return Controls(np.array(self.offsets), np.array(self.states), self.window)


_bookmarks: dict[tuple[str, int], _Course] = {}  # by the digest of what it has seen, and its window


class _Search:
    def __init__(self, trial: Trial, judge: Judge, run: Run, course: _Course) -> None:
        self.judge = judge
        self.run = run
        self.course = course
        self.ticks = trial.script.edges
        pushes = trial.script.pushes
        self.pushed = np.searchsorted(self.ticks, pushes[pushes[:, 1:4].any(axis=1), 4], "right") - 1  # windows
        self.widths = sampling_widths(trial.doll)
        self.lineariser = Lineariser(trial.doll, self.ticks)

    def _weights(self, rollout: Rollout) -> Array:
        return np.r_[np.ones(len(rollout) - 1), _LAST]

    def _edges(self, rollout: Rollout) -> Array:
        return self.course.window + 1 + np.arange(len(rollout))

    def _cost(self, rollout: Rollout) -> float:
        tracking = self._weights(rollout) @ self.judge.costs(rollout.errors[1:], self._edges(rollout))
        effort = _SIZE * (rollout.offsets[1:] ** 2).sum() + _CHANGE * (np.diff(rollout.offsets, axis=0) ** 2).sum()
        return float(np.nan_to_num(tracking + effort, nan=np.inf))

    def _rolled(self, state: Array, window: int, offsets: Array) -> Rollout:
        return Rollout(*self.run([("roll_out", state, window, offsets, None, self.course.window)])[0])

    def _extended(self, count: int) -> Rollout:
        """Returns the best so far, carried on to this many windows."""
        course = self.course
        known = course.ahead
        if known and course.window in self.pushed:  # which none of it has seen coming
            course.samples = {}
            known = self._rolled(course.states[-1], course.window, known.offsets)
        done = len(known) if known else 0
        if known and done >= count:
            return known
        last = known or course
        rows = last.offsets[-1] * _CARRIED ** np.arange(count - done + 1)[:, None]
        more = self._rolled(last.states[-1], course.window + done, rows)
        course.seen = max(course.seen, course.window + count)
        return known.then(more) if known else more

    def _requests(self, best: Rollout, slopes: Slopes, batch: int) -> list[Request]:
        """The first two follow the step, in full and in part, and the rest explore round it."""
        course = self.course
        weights = self._weights(best) * self.judge.weights[self._edges(best)]
        prices = Prices(self.judge.rows, _SIZE, _CHANGE, course.caution / self.widths**2)
        slopes = corrected(slopes, course.samples, best, course.window, self.widths)
        policy = regulate(slopes, best.offsets, best.errors, weights, prices)
        shares = np.r_[1, 0.4, course.random.uniform(0, 1, batch)][:batch]
        widths = np.where(np.arange(batch) < 2, *_NOISE)[:, None, None] * self.widths
        rows = policy.base + shares[:, None, None] * policy.step
        rows += widths * course.random.standard_normal(rows.shape)
        gains = policy.gains.astype(np.float32)
        return [
            ("roll_out", course.states[-1], course.window, np.vstack([course.offsets[-1], each]), gains, course.window)
            for each in rows
        ]

    def improve(self, effort: Effort, check: Callable[[], None]) -> Rollout:
        course = self.course
        generations = effort.generations * (1 if course.ahead else 2)
        best = self._extended(min(effort.horizon, len(self.ticks) - 1 - course.window))
        cost = self._cost(best)
        slopes = None
        course.caution = min(course.caution, 4 * _CAUTION[0])
        for _ in range(generations if len(best) > 2 else 1):
            if not effort.good * self._weights(best).sum() < cost < np.inf:
                break
            slopes = slopes or self.lineariser.slopes(best, course.window)
            rollouts = [Rollout(*answer) for answer in self.run(self._requests(best, slopes, effort.batch))]
            course.samples = with_samples(course.samples, rollouts, course.window)
            costs = [self._cost(each) for each in rollouts]
            course.caution = float(np.clip(course.caution * (_BOLDER if costs[0] < cost else _WARIER), *_CAUTION))
            if min(costs) < cost:
                best = rollouts[int(np.argmin(costs))]
                cost = min(costs)
                slopes = None
            check()
        check()
        return best

    def commit(self, best: Rollout) -> None:
        course = self.course
        course.offsets.append(best.offsets[1])
        course.states.append(best.states[1])
        course.ahead = best.after_first(self.ticks[course.window])
        if course.window > course.reached + 2:
            course.retries = 0

    def go_back(self) -> None:
        course = self.course
        course.retries += 1
        window = max(course.window - _BACK - 3 * course.retries, course.first)
        del course.offsets[window + 1 :], course.states[window + 1 :]
        course.ahead = None


def _bookmark(course: _Course, digests: list[str]) -> None:
    _bookmarks[digests[course.seen], course.window] = course.copy()
    if len(_bookmarks) > _MOST_BOOKMARKS:  # thinned, so that a long range keeps some all along
        for key in list(_bookmarks)[: _MOST_BOOKMARKS * 3 // 4 : 2]:
            del _bookmarks[key]


def forget() -> None:
    """Makes the next search start from the beginning, as it does in a new process. Its result is the same."""
    _bookmarks.clear()


def search(
    trial: Trial,
    state: Array,
    judge: Judge,
    run: Run,
    seed: int,
    effort: Effort,
    progress: Progress,
    first: int = 0,
) -> Controls:
    """Where it fails, it goes back and tries harder. If that does not help it stops short, as far on as it has been.

    It goes on from the last bookmark of an earlier search that had seen nothing different by then. `state` is that
    at the start of the window `first`.
    """
    windows = len(trial.script.edges) - 1
    digests = digests_by_edge(trial, state, judge, seed, effort, first)
    offsets = [np.zeros(trial.doll.free.sum())] * (first + 1)
    fresh = _Course(np.random.default_rng(seed), offsets, [state] * (first + 1), first=first)
    marked = (each for (key, _), each in _bookmarks.items() if key in digests[each.seen : each.seen + 1])
    course = max(marked, key=lambda each: each.window, default=fresh).copy()
    searching = _Search(trial, judge, run, course)

    def check() -> None:
        progress(max(course.reached, course.window) / windows)

    while course.window < windows:
        best = searching.improve(effort.harder(course.retries) if course.retries else effort, check)
        if judge.strain(best.errors[1:2], course.window + 1)[0] < 1:
            searching.commit(best)
            if not course.window % _BOOKMARKED and course.seen < windows:
                _bookmark(course, digests)
            continue
        if course.window >= course.reached:
            course.farthest = course.controls()
        if course.retries == effort.retries:
            assert course.farthest is not None
            return course.farthest
        searching.go_back()
    return course.controls()
