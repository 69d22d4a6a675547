"""The order in which a crowd is solved, and whose starting place can be kept free."""

import numpy as np

from ..arrays import Array, norm
from ..world.model import Body

_TAKEN = 1.0  # in legs: a goal this near to where another starts cannot be stood on until that one has left
_SEEN, _STRAYING = 7.0, 3.0  # metres: the least that a person sees round an errand, and how far one strays from it
_BATCH = 6  # characters in a row that should be far apart
_CHOICE = 60


def crowd_order(errands: Array, leg: float) -> list[int]:
    """Returns the rows of these (character, start and goal, xyz) in the order to solve them in.

    Those that stand on another's goal come first, and then those with the least way to go. Among the next few, one
    that is far from the last few goes ahead, so that workers can solve those at the same time.
    """
    starts, goals = errands.swapaxes(0, 1)
    gaps = norm((starts[:, None] - goals)[..., :2])
    lengths = gaps.diagonal().copy()
    np.fill_diagonal(gaps, np.inf)
    is_clear = gaps.min(axis=1) > _TAKEN * leg
    order: list[int] = []
    for group in (False, True):
        left = [row for row in np.argsort(lengths, kind="stable").tolist() if is_clear[row] == group]
        while left:
            meetings = may_meet(errands[order[-_BATCH:]], errands[left[:_CHOICE], None])
            order.append(left.pop(int((meetings @ 2 ** np.arange(meetings.shape[1])).argmin())))
    return order


def may_meet(upper: Array, lower: Array) -> Array:
    """Whether each (..., start and goal, xyz) errand is likely to come into the part of the set that another sees."""
    margins = _STRAYING + np.maximum(0.5 * np.ptp(lower[..., :2], axis=-2).max(axis=-1, keepdims=True), _SEEN)
    lows, highs = lower[..., :2].min(axis=-2) - margins, lower[..., :2].max(axis=-2) + margins
    return ((upper[..., :2].min(axis=-2) < highs) & (upper[..., :2].max(axis=-2) > lows)).all(axis=-1)


def must_leave(body: Body, goals: Array, leg: float) -> bool:
    """Whether a body that has not set off stands on one of these (point, xyz), and so cannot keep its place."""
    return not body.has_set_off and bool((norm(goals[:, :2] - body.bounds.mean(axis=0)) < _TAKEN * leg).any())
