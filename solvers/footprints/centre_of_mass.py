"""The path of the centre of mass, after van de Panne's "From Footprints to Animation".

It minimises the integral of

    |F + mg - ma|  +  k (l - l_nom)²

where F is the best push along the line from the supporting feet to the centre of mass (none in flight), and l is the
length of a planted leg. Three more terms keep legs within reach, smooth the force, and hold the two ends still.

Every term couples only neighbouring samples, so a Gauss-Newton step is one banded solve and the cost is linear.
Lengths are in legs and accelerations in g, which makes the weights the same for every body.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import solveh_banded
from scipy.ndimage import maximum_filter1d
from scipy.special import expit

from ..arrays import GRAVITY, UP, Array, dot, norm

_ROUNDING = 0.05  # the norm is rounded off below this, so that it has a slope at zero
_FLIGHT = 200.0  # on the ground, ankles and arms can make up for a small error; in the air nothing can
_COMFORT = 450.0
_REACH, _REACH_ONSET = 1e5, 0.0012
_DAMPING = 150.0
_JERK = 0.004
_GUIDE, _END_GUIDE, _END_REST = 2.0, 200.0, 1e6
_THIRD_DIFFERENCE = np.array([-1.0, 3.0, -3.0, 1.0])


@dataclass(frozen=True, eq=False)
class Support:
    """What holds the body up at each sample. A leg's length is the distance from its anchor to the centre of mass."""

    interval: float
    leg: float
    pressure: Array  # (sample, xyz): where the ground pushes
    airborne: Array  # (sample)
    anchors: Array  # (sample, side, xyz)
    nominal: Array  # (sample, side): the comfortable length
    comfort: Array  # (sample, side): how much that length matters
    reach_anchors: Array  # (sample, side, xyz)
    reach: Array  # (sample, side): the greatest length
    guide: Array  # (sample, xyz): roughly where the body is, seen from above
    gravity: float = GRAVITY  # in the air

    @property
    def step(self) -> float:
        return self.interval * float(np.sqrt(GRAVITY / self.leg))


def unbalanced_force(path: Array, support: Support) -> tuple[Array, Array, Array]:
    """For the inner samples: F + mg - ma with its sign turned, the direction of F, and F over the leg's length."""
    needed = np.diff(path, n=2, axis=0) / (support.leg * support.step**2)
    needed += np.where(support.airborne[1:-1, None], support.gravity / GRAVITY, 1.0) * UP
    line = (path - support.pressure)[1:-1] / support.leg
    length = np.maximum(norm(line), 0.1)
    direction = line / length[:, None]
    push = dot(needed, direction)
    pushing = (push > 0) & ~support.airborne[1:-1]
    direction *= pushing[:, None]
    return needed - push[:, None] * direction, direction, push * pushing / length


def energy(path: Array, support: Support) -> float:
    """The source's two terms, without the three that are added to them."""
    residual = unbalanced_force(path, support)[0]
    physics = np.where(support.airborne[1:-1], _FLIGHT, 1.0) * np.hypot(norm(residual), _ROUNDING)
    strain = (norm(path[:, None] - support.anchors) - support.nominal) / support.leg
    return float(physics.sum() + _COMFORT * (support.comfort * strain**2).sum()) * support.step


def optimise(path: Array, support: Support, iterations: int) -> Array:
    """A fixed number of steps, with no global line search, so that distant prints cannot affect each other."""
    damping, width = np.zeros(len(path)), 2 * round(1.0 / support.step) + 1
    for _ in range(iterations):
        step = _newton_step(path, support, damping)
        path = path + support.leg * step
        # A long jump can make the steps overshoot, so the path is held back wherever it has just moved far.
        damping = 0.6 * damping + _DAMPING * maximum_filter1d(dot(step, step), width)
    return path


def _newton_step(path: Array, support: Support, damping: Array) -> Array:
    count, leg, step = len(path), support.leg, support.step
    blocks = np.zeros((4, count, 3, 3))  # blocks[k, t] couples sample t + k with sample t
    scalars = np.zeros((4, count))  # the same, for multiples of the identity
    gradient = np.zeros((count, 3))

    residual, direction, stiffness = unbalanced_force(path, support)
    weight = np.where(support.airborne[1:-1], _FLIGHT, 1.0) / (2 * np.hypot(norm(residual), _ROUNDING))
    across = weight[:, None, None] * (np.eye(3) - direction[:, :, None] * direction[:, None, :])
    outer = np.full(count - 2, step**-2)
    stencil = [outer, -2 * outer - stiffness, outer]
    for i in range(3):
        gradient[i : count - 2 + i] += (weight * stencil[i])[:, None] * residual
        for j in range(i + 1):
            blocks[i - j, j : count - 2 + j] += (stencil[i] * stencil[j])[:, None, None] * across

    def add_length_term(offsets: Array, weights: Array, error: Array, slope: Array | float) -> None:
        rows = offsets * (slope / np.maximum(norm(offsets), 1e-9))[..., None]
        gradient[:] += np.einsum("ts,tsi->ti", weights * error, rows)
        blocks[0] += (rows * weights[..., None]).transpose(0, 2, 1) @ rows

    legs = path[:, None] - support.anchors
    add_length_term(legs, _COMFORT * support.comfort, (norm(legs) - support.nominal) / leg, 1.0)
    legs = path[:, None] - support.reach_anchors
    over = (norm(legs) - support.reach) / (leg * _REACH_ONSET)
    add_length_term(legs, np.full(over.shape, _REACH), np.logaddexp(0, over) * _REACH_ONSET, expit(over))

    jerk = np.diff(path, n=3, axis=0) / leg
    for i, factor in enumerate(_THIRD_DIFFERENCE * _JERK / step**6):
        gradient[i : count - 3 + i] += factor * jerk
        for j in range(i + 1):
            scalars[i - j, j : count - 3 + j] += factor * _THIRD_DIFFERENCE[j]

    pull = np.full(count, _GUIDE)
    pull[[0, -1]] = _END_GUIDE / step
    gradient[:, :2] += pull[:, None] * (path - support.guide)[:, :2] / leg
    blocks[0, :, 0, 0] += pull
    blocks[0, :, 1, 1] += pull
    for first in (0, count - 2):
        speed = _END_REST * (path[first + 1] - path[first]) / leg
        gradient[first : first + 2] += (-speed, speed)
        scalars[0, first : first + 2] += _END_REST
        scalars[1, first] -= _END_REST

    bands = np.zeros((10, count, 3))
    bands[::3] = scalars[..., None]
    bands[0] += 1e-6 + damping[:, None]
    for k, a, b in np.ndindex(3, 3, 3):
        if 3 * k + a >= b:
            bands[3 * k + a - b, :, b] += blocks[k, :, a, b]
    return -solveh_banded(bands.reshape(10, -1), gradient.ravel(), lower=True, check_finite=False).reshape(count, 3)
