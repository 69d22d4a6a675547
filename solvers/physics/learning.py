"""Learns from the samples how a window's end depends on its start and its offsets, and says what to try next.

Each window has a linear model, fitted around the best rollout so far. A backward pass over them, as in iterative
linear-quadratic regulation, gives a step for the offsets and the feedback that keeps the next samples near it.
"""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array

_RIDGE, _INHERITED = 1.2, 0.7  # how many samples the last window's slopes count for, and how much of them carries over
_LUCK = 0.6  # how much of what a model does not explain is put down to chance
_MOST_SAMPLES = 600  # of a window: the latest


@dataclass(frozen=True, eq=False)
class Rollout:
    """Each has a row per edge, from that of its first window."""

    offsets: Array
    states: Array
    errors: Array

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def rest(self) -> "Rollout":
        return Rollout(self.offsets[1:], self.states[1:], self.errors[1:])


@dataclass(frozen=True, eq=False)
class Policy:
    """The offsets at a window's end are base + share * step + gains @ (senses and offsets at its start)."""

    base: Array  # (window, angle)
    step: Array
    gains: Array  # (window, angle, input)


class Learner:
    """A window's inputs are what is sensed at its start, the offsets there, and the offsets at its end."""

    def __init__(self, senses: Array, widths: Array, matrix: Array) -> None:
        self.senses, self.widths, self.matrix = senses, widths, matrix
        self._sensed = senses.shape[1]
        self._scales = np.r_[np.ones(self._sensed), 1 / widths, 1 / widths]
        self._samples: dict[int, tuple[Array, Array]] = {}
        self._models: dict[int, Array] = {}

    def _inputs(self, rollout: Rollout, window: int) -> Array:
        sensed = np.einsum("wqe,we->wq", self.senses[window : window + len(rollout)], rollout.errors[:-1])
        return np.hstack([sensed, rollout.offsets[:-1], rollout.offsets[1:]])

    def add(self, rollouts: list[Rollout], window: int) -> None:
        inputs = np.array([self._inputs(each, window) for each in rollouts])
        errors = np.array([each.errors[1:] for each in rollouts])
        for at in range(inputs.shape[1]):
            is_sound = np.isfinite(errors[:, at]).all(axis=1)
            old = self._samples.get(window + at, (inputs[:0, at], errors[:0, at]))
            self._samples[window + at] = (
                np.vstack([old[0], inputs[is_sound, at]])[-_MOST_SAMPLES:],
                np.vstack([old[1], errors[is_sound, at]])[-_MOST_SAMPLES:],
            )

    def forget(self, window: int) -> None:
        self._samples.pop(window, None)
        self._models.pop(window, None)

    def _fit(self, window: int, at_inputs: Array, at_error: Array) -> tuple[Array, Array]:
        """The (error, input) slopes around one sample, and where the others say that it should have ended.

        Contact makes the dynamics far from linear, so near samples count most. With few, the last window's slopes do.
        """
        (inputs, errors), scales = self._samples[window], self._scales
        apart = ((inputs - at_inputs)[:, : self._sensed] ** 2).mean(axis=1)
        apart += (((errors - at_error) @ self.senses[window + 1].T) ** 2).mean(axis=1)
        weights = (1 + apart) ** -1.5
        middle, mean = weights @ inputs / weights.sum(), (weights[:, None] * errors).sum(axis=0) / weights.sum()
        centred = (inputs - middle) * scales
        weighted, prior = centred.T * weights, self._models.get(window - 1, np.zeros((len(mean), len(scales))))
        spread = weighted @ centred + _RIDGE * np.eye(len(scales))
        slopes = np.linalg.solve(spread, weighted @ (errors - mean) + _RIDGE * _INHERITED * (prior / scales).T)
        self._models[window] = model = slopes.T * scales
        return model, mean + model @ (at_inputs - middle)

    def policy(self, best: Rollout, window: int, weights: Array, size: float, change: float, trust: float) -> Policy:
        """`weights` are per window. The rest weigh the squares of an offset, of its change and of its step."""
        sensed, count, inputs = self._sensed, len(self.widths), self._inputs(best, window)
        known, eye = sensed + count, np.eye(count)
        fits = [self._fit(window + at, inputs[at], best.errors[at + 1]) for at in range(len(best))]
        effort = np.zeros((known + count, known + count))
        effort[sensed:, sensed:] = np.block([[change * eye, -change * eye], [-change * eye, (change + size) * eye]])
        curve, slope = np.zeros((known, known)), np.zeros(known)
        gains, step = np.zeros((len(best), count, known)), np.zeros((len(best), count))
        for at, (model, expected) in reversed(list(enumerate(fits))):
            error, senses = best.errors[at + 1], self.senses[window + at + 1]
            luck = _LUCK * (expected - error)  # the best rollout is partly the luckiest, and will not be so again
            ahead = np.vstack([senses @ model, np.eye(count, known + count, known)])
            costly = self.matrix @ model * weights[at]
            hessian = model.T @ costly + ahead.T @ curve @ ahead + effort
            gradient = (
                (error + luck) @ costly + (slope + curve[:, :sensed] @ (senses @ luck)) @ ahead + effort @ inputs[at]
            )
            stiff = hessian[known:, known:] + np.diag(trust / self.widths**2)
            solved = -np.linalg.solve(stiff, np.column_stack([hessian[known:, :known], gradient[known:]]))
            gains[at], step[at] = solved[:, :-1], solved[:, -1]
            curve = hessian[:known, :known] + hessian[:known, known:] @ gains[at]
            curve, slope = (curve + curve.T) / 2, gradient[:known] + hessian[:known, known:] @ step[at]
        return Policy(best.offsets[1:] - np.einsum("wai,wi->wa", gains, inputs[:, :known]), step, gains)
