"""Curves through keyed values, as an animator would ease them."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array, norm
from ..rotations import from_vectors, inverse, to_vectors

_OVERSHOOT = 2.0  # the most that a curve's speed at a key is, in times the slower of the two moves beside it
_ANTICIPATION = 9.0  # which makes a move from rest go back by about a twentieth first
_MOST_LAG = 0.2  # of the time between two keys


@dataclass(frozen=True, eq=False)
class Easing:
    """Values are (key, part, ...), and what is returned is (row, part, ...). They hold past the first and the last."""

    keys: Array  # the row of each
    count: int  # of rows
    lags: Array | float = 0.0  # (part): the rows by which it is late in the midst of a move
    rests: Array | None = None  # (key): it is held there, so that a move winds up from it and settles into it

    def vectors(self, values: Array) -> Array:
        before, moves = self._moves(np.diff(values, axis=0))
        return values[before] + moves

    def turns(self, values: Array) -> Array:
        before, moves = self._moves(to_vectors(values[1:] @ inverse(values[:-1])))
        return from_vectors(moves) @ values[before]

    def _moves(self, changes: Array) -> tuple[Array, Array]:
        """Returns for each row the key before it, and how far each part has come from there."""
        rows = np.arange(self.count)
        if not len(changes):
            return np.zeros(self.count, dtype=int), np.zeros((self.count, *changes.shape[1:]))
        spans = np.diff(self.keys).astype(float)[:, None, None]
        slopes = changes / spans
        speeds = np.zeros((len(self.keys), *changes.shape[1:]))
        mean = (slopes[:-1] * spans[1:] + slopes[1:] * spans[:-1]) / (spans[1:] + spans[:-1])
        most = _OVERSHOOT * np.minimum(norm(slopes[:-1]), norm(slopes[1:]))
        speeds[1:-1] = mean * np.minimum(most / np.maximum(norm(mean), 1e-12), 1)[..., None]

        before = np.clip(np.searchsorted(self.keys, rows, side="right") - 1, 0, len(changes) - 1)
        span = spans[before]
        t = np.clip((rows - self.keys[before])[:, None, None] / span, 0, 1)
        t = t - np.minimum(np.reshape(self.lags, (-1, 1)) / span, _MOST_LAG) * np.sin(np.pi * t) ** 2
        shares = t * t * (3 - 2 * t)
        if self.rests is not None:
            leaves, arrives = (self.rests[before + end, None, None] for end in range(2))
            shares = shares + _ANTICIPATION * (t * (1 - t)) ** 2 * (arrives * t**2 - leaves * (1 - t) ** 2)
        eased = span * t * (1 - t) * ((1 - t) * speeds[before] - t * speeds[before + 1])
        return before, shares * changes[before] + eased
