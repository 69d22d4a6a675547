"""Says what to try next: a backward pass over the windows' slopes, as in iterative linear-quadratic regulation.

It gives a step for the offsets, and the feedback that keeps the next samples near that step.
"""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from .linearising import Slopes


@dataclass(frozen=True, eq=False)
class Prices:
    """What the square of each of these costs."""

    errors: Array  # (quantity, error): the cost of an error is the squared length of this times it
    size: float  # an offset
    change: float  # from one edge's offset to the next, which would show as jitter
    steps: Array  # (angle): a step from the offsets that were tried, past which the slopes know nothing


@dataclass(frozen=True, eq=False)
class Policy:
    """The offsets at a window's end are base + share * step + gains @ (error and offsets at its start)."""

    base: Array  # (window, angle)
    step: Array
    gains: Array  # (window, angle, error and angle)


def regulate(slopes: Slopes, offsets: Array, errors: Array, weights: Array, prices: Prices) -> Policy:
    """`offsets` and `errors` are the rollout's, by edge, and `weights` multiply each window's cost of error."""
    windows, sensed = slopes.sensed.shape[:2]
    angles = offsets.shape[1]
    known, eye = sensed + angles, np.eye(angles)
    effort = np.zeros((known + angles, known + angles))
    effort[sensed:, sensed:] = np.kron(prices.change * np.array([[1, -1], [-1, 1]]) + np.diag([0, prices.size]), eye)
    priced = prices.errors @ slopes.errors
    weighted = priced.swapaxes(1, 2) * weights[:, None, None]
    hessians = weighted @ priced + effort
    gradients = (weighted @ (errors[1:] @ prices.errors.T)[..., None])[..., 0]
    gradients += np.hstack([offsets[:-1], offsets[1:]]) @ effort[sensed:]

    curve, slope = np.zeros((known, known)), np.zeros(known)
    gains, step = np.zeros((windows, angles, known)), np.zeros((windows, angles))
    for at in reversed(range(windows)):
        ahead = np.vstack([slopes.sensed[at], np.eye(angles, known + angles, known)])
        hessian = hessians[at] + ahead.T @ curve @ ahead
        gradient = gradients[at] + slope @ ahead
        stiff = hessian[known:, known:] + np.diag(prices.steps)
        solved = -np.linalg.solve(stiff, np.column_stack([hessian[known:, :known], gradient[known:]]))
        gains[at], step[at] = solved[:, :-1], solved[:, -1]
        curve = hessian[:known, :known] + hessian[:known, known:] @ gains[at]
        curve = (curve + curve.T) / 2
        slope = gradient[:known] + hessian[:known, known:] @ step[at]
    gains = np.concatenate([gains[..., :sensed] @ slopes.senses[:-1], gains[..., sensed:]], axis=2)
    return Policy(offsets[1:] - np.einsum("wai,wi->wa", gains, np.hstack([errors[:-1], offsets[:-1]])), step, gains)
