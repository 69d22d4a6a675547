"""What a sample costs: the four terms of Liu et al., and one for drift.

Each is a sum of squares of quantities that are linear in the error vector of `Aims`, so a cost is a matrix.
"""

import numpy as np

from ..arrays import Array, norm
from .model import Doll
from .recovering import OMEGA

PLACE, TURN, VELOCITY, SPIN = range(4)
LOST_HEIGHT, LOST_ANGLE, _LOST_WAY = 0.25, np.radians(60), 0.9
_OFF_BALANCE, _MISSTEP = 0.1, 0.15  # metres from their plan: the capture point, and a foot
_ACTIVITY = {"trunk": 0.8, "head": 0.5, "thigh": 1, "shin": 1.2, "foot": 1, "upper_arm": 1.2, "forearm": 1.2, "hand": 1}
_LEVEL = np.array([1.0, 1.0, 0.0])


def _rows(doll: Doll, quantity: int, mixes: Array, axes: Array | float = 1.0) -> Array:
    """For each (link) row of `mixes`, that mix of the links' quantity along each axis."""
    placed = np.kron(np.eye(4)[quantity], np.atleast_2d(mixes))
    return np.kron(placed, np.diag(np.ones(3) * axes))


def cost_terms(doll: Doll, tightness: Array) -> dict[str, Array]:
    """Each term's (quantity, error) matrix. `tightness` is per link."""
    links, shares = np.eye(len(doll)), doll.masses / doll.masses.sum()
    tight = np.sqrt(tightness)[:, None]
    joints, ends = ((links - links[doll.parents]) * tight)[1:], doll.ends
    terms = {
        "pose": [
            _rows(doll, TURN, joints, 0.5),
            _rows(doll, SPIN, joints, 0.03),
            _rows(doll, PLACE, ((links - links[0]) * tight)[1:], 2.5),
        ],
        "root": [_rows(doll, TURN, links[0], 2.5), _rows(doll, SPIN, links[0], 0.15)],
        "ends": [_rows(doll, PLACE, (links * tight)[ends], 3 * np.array([0, 0, 1.0]))],
        "balance": [
            _rows(doll, PLACE, (shares - links[ends]) * tight[ends], 2 * _LEVEL),
            _rows(doll, VELOCITY, shares, 1),
        ],
        "drift": [_rows(doll, PLACE, shares, 10)],
    }
    return {name: np.vstack(rows) for name, rows in terms.items()}


def _capture_point(doll: Doll) -> Array:
    """Where a foot would have to be, for the body to come to rest over it."""
    shares = doll.masses / doll.masses.sum()
    return _rows(doll, PLACE, shares, _LEVEL) + _rows(doll, VELOCITY, shares / OMEGA, _LEVEL)


def footing_terms(doll: Doll) -> dict[str, Array]:
    """Those for a motion whose steps are sure, and whose way is only a guess."""
    feet = np.eye(len(doll))[doll.feet]
    rows = [
        _rows(doll, PLACE, feet, np.array([8, 8, 20])),
        _rows(doll, VELOCITY, feet, 0.7),
        _rows(doll, TURN, feet, 1.5),
    ]
    drift = _rows(doll, PLACE, doll.masses / doll.masses.sum(), 2)
    return {"feet": np.vstack(rows), "drift": drift, "capture": 14 * _capture_point(doll)}


class Judge:
    """`weights` and `slacks` are per edge: how much it counts, and a factor on the error that is a failure."""

    def __init__(self, terms: dict[str, Array], weights: Array, slacks: Array) -> None:
        rows = np.vstack(list(terms.values()))
        self.rows, self.weights, self.slacks = rows[rows.any(axis=1)], weights, slacks

    def costs(self, errors: Array, edges: Array | int) -> Array:
        """Of (sample, error) rows."""
        return ((errors @ self.rows.T) ** 2).sum(axis=1) * self.weights[edges]

    def strain(self, errors: Array, edges: Array | int) -> Array:
        """From 1 on, the pelvis has lost the animation."""
        pelvis = errors.reshape(len(errors), 4, -1, 3)[:, :, 0]
        place, turn = pelvis[:, PLACE], norm(pelvis[:, TURN])
        shares = np.abs(place[:, 2]) / LOST_HEIGHT, norm(place[:, :2]) / _LOST_WAY, turn / (2 * np.sin(LOST_ANGLE / 2))
        return np.nan_to_num(np.max(shares, axis=0), nan=np.inf) / self.slacks[edges]


class StaggerJudge(Judge):
    """To it, a body has lost its stagger when the steps of that no longer suit where it is going."""

    def __init__(self, doll: Doll, terms: dict[str, Array], weights: Array, slacks: Array) -> None:
        super().__init__(terms, weights, slacks)
        self._capture = _capture_point(doll)
        self._feet = _rows(doll, PLACE, np.eye(len(doll))[doll.feet], _LEVEL)

    def strain(self, errors: Array, edges: Array | int) -> Array:
        feet = norm((errors @ self._feet.T).reshape(len(errors), -1, 3)).max(axis=1)
        own = np.maximum(norm(errors @ self._capture.T) / _OFF_BALANCE, feet / _MISSTEP) / self.slacks[edges]
        return np.maximum(own, super().strain(errors, edges))


def sampling_widths(doll: Doll) -> Array:
    """The deviation with which each free angle is sampled: wide where a joint is active, and narrow in twist."""
    return (np.array([_ACTIVITY[kind] for kind in doll.kinds])[:, None] * (1, 0.7, 0.6))[doll.free] * 0.06
