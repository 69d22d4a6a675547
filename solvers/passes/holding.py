"""Keeps an item in a hand that layers and passes have moved."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array, ramp
from ..rotations import blend, inverse, orthonormal, rotate, rotations_of

_EASING = 0.35  # seconds in which an item goes from where it stood into the moved hand, and back


@dataclass(frozen=True, eq=False)
class Held:
    """An item's motion as its beat was solved."""

    matrices: Array  # (row, 4, 4) in the world
    shares: Array  # (row): how much of a change to the hands it takes on


def held_between(matrices: Array, rate: float, is_taken: bool, let_go: int | None) -> Held:
    """With `is_taken` it stands in the set on the first row. From the row `let_go` on it does so again."""
    rows = np.arange(len(matrices))
    shares = ramp(rows, 0, _EASING * rate) if is_taken else np.ones(len(rows))
    if let_go is not None:
        shares = shares * ramp(rows, let_go, let_go - _EASING * rate)
    return Held(matrices.astype(np.float32), shares.astype(np.float32))


def in_moved_hands(held: Held, solved: Array, seen: Array) -> Array:
    """Returns the item's matrices. The others are the (row, hand, 4, 4) of the hands, without and with the change."""
    turns = orthonormal((rotations_of(seen) @ inverse(rotations_of(solved))).mean(axis=1))
    turns = blend(np.broadcast_to(np.eye(3), turns.shape), turns, held.shares[:, None])
    wrists = solved[..., :3, 3].mean(axis=1)
    moves = (seen[..., :3, 3].mean(axis=1) - wrists) * held.shares[:, None]
    matrices = held.matrices.astype(float)
    matrices[:, :3, 3] = wrists + moves + rotate(turns, matrices[:, :3, 3] - wrists)
    matrices[:, :3, :3] = turns @ matrices[:, :3, :3]
    return matrices
