"""The order in which a crowd is solved, and whose starting place can be kept free."""

import numpy as np

from ..arrays import Array, norm
from ..world.model import Body

_TAKEN = 1.0  # in legs: a goal this near to where another starts cannot be stood on until that one has left


def crowd_order(starts: Array, goals: Array, leg: float) -> Array:
    """Returns the rows of these (character, xyz) in the order to solve them in.

    Those that stand on another's goal come first, and then those with the least way to go.
    """
    gaps = norm((starts[:, None] - goals)[..., :2])
    lengths = gaps.diagonal().copy()
    np.fill_diagonal(gaps, np.inf)
    return np.lexsort((lengths, gaps.min(axis=1) > _TAKEN * leg))


def must_leave(body: Body, goals: Array, leg: float) -> bool:
    """Whether a body that has not set off stands on one of these (point, xyz), and so cannot keep its place."""
    return not body.has_set_off and bool((norm(goals[:, :2] - body.bounds.mean(axis=0)) < _TAKEN * leg).any())
