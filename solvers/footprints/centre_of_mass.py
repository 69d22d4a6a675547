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
# Of the entries of three blocks, those on or below the diagonal, and the band and the axis that each goes to.
_ENTRIES, _BANDS, _AXES = np.transpose(
    [(at, 3 * k + a - b, b) for at, (k, a, b) in enumerate(np.ndindex(3, 3, 3)) if 3 * k + a >= b]
)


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
    steady = _steady_bands(len(path), support.step)
    for _ in range(iterations):
        step = _newton_step(path, support, steady, damping)
        path = path + support.leg * step
        # A long jump can make the steps overshoot, so the path is held back wherever it has just moved far.
        damping = 0.6 * damping + _DAMPING * maximum_filter1d(dot(step, step), width)
    return path


def _pulls(count: int, step: float) -> Array:
    """Toward the guide."""
    pulls = np.full(count, _GUIDE)
    pulls[[0, -1]] = _END_GUIDE / step
    return pulls


def _steady_bands(count: int, step: float) -> Array:
    """Returns the (band, sample, xyz) of the terms that are quadratic: the jerk, the guide and the ends."""
    bands = np.zeros((10, count, 3))
    for i, factor in enumerate(_THIRD_DIFFERENCE * _JERK / step**6):
        for j in range(i + 1):
            bands[3 * (i - j), j : count - 3 + j] += factor * _THIRD_DIFFERENCE[j]
    bands[0] += 1e-6 + np.outer(_pulls(count, step), (1, 1, 0))
    for first in (0, count - 2):
        bands[0, first : first + 2] += _END_REST
        bands[3, first] -= _END_REST
    return bands


def _newton_step(path: Array, support: Support, steady: Array, damping: Array) -> Array:
    """Samples are the last axis here, which numpy is much quicker with."""
    count = len(path)
    leg = support.leg
    step = support.step
    blocks = np.zeros((3, 3, 3, count))  # blocks[k, ..., t] couples sample t + k with sample t
    gradient = np.zeros((3, count))

    residual, direction, stiffness = unbalanced_force(path, support)
    weight = np.where(support.airborne[1:-1], _FLIGHT, 1.0) / (2 * np.hypot(norm(residual), _ROUNDING))
    residual = weight * residual.T.copy()
    direction = direction.T.copy()
    across = weight * (np.eye(3)[..., None] - direction[:, None] * direction)
    stencil: list[Array | float] = [step**-2, -2 * step**-2 - stiffness, step**-2]
    for i in range(3):
        gradient[:, i : count - 2 + i] += stencil[i] * residual
        for j in range(i + 1):
            blocks[i - j, ..., j : count - 2 + j] += stencil[i] * stencil[j] * across

    # The lengths of the legs: two against comfort, and two against reach.
    legs = (path[:, None] - np.hstack([support.anchors, support.reach_anchors])).transpose(1, 2, 0).copy()
    lengths = np.sqrt((legs * legs).sum(axis=1))
    over = (lengths[2:] - support.reach.T) / (leg * _REACH_ONSET)
    errors = np.vstack([(lengths[:2] - support.nominal.T) / leg, np.logaddexp(0, over) * _REACH_ONSET])
    rows = legs / np.maximum(lengths, 1e-9)[:, None]
    rows[2:] *= expit(over)[:, None]
    weighted = rows * np.vstack([_COMFORT * support.comfort.T, np.full(over.shape, _REACH)])[:, None]
    gradient += (weighted * errors[:, None]).sum(axis=0)
    blocks[0] += (weighted[:, :, None] * rows[:, None]).sum(axis=0)

    jerk = np.diff(path.T, n=3) / leg
    for i, factor in enumerate(_THIRD_DIFFERENCE * _JERK / step**6):
        gradient[:, i : count - 3 + i] += factor * jerk
    gradient[:2] += _pulls(count, step) * (path - support.guide).T[:2] / leg
    for first in (0, count - 2):
        speed = _END_REST * (path[first + 1] - path[first]) / leg
        gradient[:, first] -= speed
        gradient[:, first + 1] += speed

    bands = steady.copy()
    bands[0] += damping[:, None]
    bands[_BANDS, :, _AXES] += blocks.reshape(27, count)[_ENTRIES]
    return -solveh_banded(bands.reshape(10, -1), gradient.T.ravel(), lower=True, check_finite=False).reshape(count, 3)
