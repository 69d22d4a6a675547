"""The default search. It improves a few windows over some generations of samples, commits the first, and slides on."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..arrays import Array
from .costs import Judge, sampling_widths
from .learning import Learner, Policy, Rollout
from .model import Controls, Request, Run, Trial

_SIZE, _CHANGE = 0.05, 0.3  # the costs of an offset and of a change in it, which would show as jitter
_LAST = 3.0  # the last window ahead stands for all after it
_TRUST = 0.006  # the cost of a step as wide as the samples, past which the models know nothing
_GOOD = 0.15  # a cost per window that no eye would see improved
_BACK = 5  # windows to go back on the first retry


@dataclass(frozen=True)
class Effort:
    horizon: int  # windows
    generations: int
    batch: int
    retries: int  # of one failure
    boldness: float = 1.0  # multiplies the sampling widths

    def with_samples(self, samples: int) -> "Effort":
        """About this many rollouts for each window, or with 0 as it is."""
        if not samples:
            return self
        generations = int(np.clip(round(samples / self.batch), 2, 12))
        return replace(self, generations=generations, batch=max(round(samples / generations), 4))


DRAFT, FINAL = Effort(4, 5, 6, 1), Effort(5, 9, 10, 2)


class _Search:
    def __init__(self, trial: Trial, state: Array, judge: Judge, run: Run, seed: int) -> None:
        self.judge, self.run, self.random = judge, run, np.random.default_rng(seed)
        self.windows, self.widths = len(trial.script.edges) - 1, sampling_widths(trial.doll)
        self.learner = Learner(trial.aims.senses, self.widths, judge.matrix)
        self.offsets, self.states = [0 * self.widths], [state]  # committed, by edge
        self.ahead: Rollout | None = None

    @property
    def window(self) -> int:
        return len(self.states) - 1

    def _edges(self, rollout: Rollout) -> Array:
        return self.window + 1 + np.arange(len(rollout))

    def _weights(self, rollout: Rollout) -> Array:
        return np.r_[np.ones(len(rollout) - 1), _LAST]

    def _cost(self, rollout: Rollout) -> float:
        tracking = self._weights(rollout) @ self.judge.costs(rollout.errors[1:], self._edges(rollout))
        effort = _SIZE * (rollout.offsets[1:] ** 2).sum() + _CHANGE * (np.diff(rollout.offsets, axis=0) ** 2).sum()
        return float(np.nan_to_num(tracking + effort, nan=np.inf))

    def _policy(self, count: int) -> Policy:
        """Windows that the horizon has just taken in have no model yet."""
        angles, best = len(self.widths), self.ahead
        known = self.learner.senses.shape[1] + angles
        if best is None or not len(best):
            return Policy(np.zeros((count, angles)), np.zeros((count, angles)), np.zeros((count, angles, known)))
        weights = self._weights(best) * self.judge.weights[self._edges(best)]
        found = self.learner.policy(best, self.window, weights, _SIZE, _CHANGE, _TRUST)
        more = count - len(best)
        return Policy(
            np.vstack([found.base, np.tile(0.5 * best.offsets[-1], (more, 1))]),
            np.pad(found.step, ((0, more), (0, 0))),
            np.pad(found.gains, ((0, more), (0, 0), (0, 0))),
        )

    def _requests(self, count: int, effort: Effort, is_new: bool) -> list[Request]:
        """Two follow the policy's step, in full and in part, and the rest add noise."""
        policy, start = self._policy(count), ("roll_out", self.states[-1], self.window)
        shares = np.r_[1, 0.4, self.random.uniform(0, 1, effort.batch - 2)]
        scales = np.r_[0, 0, np.resize([1, 0.5], effort.batch - 2)] * effort.boldness
        noise = self.random.standard_normal((effort.batch, count, len(self.widths))) * self.widths
        rows = policy.base + shares[:, None, None] * policy.step + scales[:, None, None] * noise
        requests: list[tuple[Any, ...]] = [(*start, np.vstack([self.offsets[-1], each]), policy.gains) for each in rows]
        if is_new and self.ahead is not None:  # the best so far goes again, since more is now in sight
            requests[1] = *start, np.vstack([self.ahead.offsets, policy.base[len(self.ahead) :]]), None
        return requests

    def improve(self, effort: Effort, check: Callable[[], None]) -> Rollout:
        count = min(effort.horizon, self.windows - self.window)
        generations = effort.generations * (2 if self.ahead is None else 1)
        for generation in range(generations if count > 2 else 2):
            rollouts = [Rollout(*answer) for answer in self.run(self._requests(count, effort, generation == 0))]
            self.learner.add(rollouts, self.window)
            self.ahead = best = min(rollouts + ([self.ahead] if generation and self.ahead else []), key=self._cost)
            check()
            if generation and self._cost(best) < _GOOD * self._weights(best).sum():
                break
        return best

    def commit(self, best: Rollout) -> None:
        self.offsets.append(best.offsets[1])
        self.states.append(best.states[1])
        self.ahead = best.rest()
        self.learner.forget(self.window - 4 * _BACK)

    def go_back(self, window: int) -> None:
        del self.offsets[window + 1 :], self.states[window + 1 :]
        self.ahead = None

    def controls(self) -> Controls:
        return Controls(np.array(self.offsets), np.array(self.states), self.window)


def search(
    trial: Trial, state: Array, judge: Judge, run: Run, seed: int, effort: Effort, progress: Callable[[float], None]
) -> Controls:
    """Where it fails, it goes back and tries harder. If that does not help it stops short, as far on as it has been."""
    searching, retries = _Search(trial, state, judge, run, seed), 0
    farthest = searching.controls()

    def check() -> None:
        progress(max(farthest.windows, searching.window) / searching.windows)

    while searching.window < searching.windows:
        if searching.window > farthest.windows + 2:
            retries = 0
        harder = replace(
            effort, horizon=effort.horizon + 1, generations=effort.generations * 3 // 2, boldness=1 + 0.25 * retries
        )
        best = searching.improve(harder if retries else effort, check)
        is_lost = judge.strain(best.errors[1:2], searching.window + 1)[0] >= 1
        if not is_lost:
            searching.commit(best)
            continue
        if searching.window >= farthest.windows:
            farthest = searching.controls()
        if retries == effort.retries:
            return farthest
        retries += 1
        searching.go_back(max(searching.window - _BACK - 3 * retries, 0))
    return searching.controls()
