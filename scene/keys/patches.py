"""Changes a few frames of a long action that has a key on each, without writing or reading the rest."""

from typing import Any

import numpy as np

from ...solvers.arrays import Array
from ...solvers.rig.channels import Channel
from . import actions, stamps

_SEAM = 2e-4  # in a channel's own units: the most that new values may differ from the old where they meet
_SAME = 1e-6


def patched_copy(action: Any, channels: list[Channel], first_frame: int, count: int) -> Any:
    """Returns a stamped copy with these values on so many frames, or None if they do not join its keys at both ends."""
    wanted = {(each.path, index): values for each in channels for index, values in enumerate(each.values.T)}
    curves = actions.curves_of(action)
    if wanted.keys() != {(curve.data_path, curve.array_index) for curve in curves}:
        return None
    changes = {}
    for row, curve in enumerate(curves):
        values = np.broadcast_to(wanted[curve.data_path, curve.array_index], count)
        ends = [curve.evaluate(first_frame), curve.evaluate(first_frame + count - 1)]
        if not np.allclose(values[[0, -1]], ends, rtol=_SAME, atol=_SEAM):
            return None
        start, end = curve.range()
        if len(curve.keyframe_points) == end - start + 1:
            changes[row] = first_frame - round(start), values
        elif np.ptp(values) > _SAME:
            return None
    copy = action.copy()
    curves = actions.curves_of(copy)
    stamps.restamp(copy, {row: (at, *_rewrite(curves[row], at, values)) for row, (at, values) in changes.items()})
    return copy


def _rewrite(curve: Any, first: int, values: Array) -> tuple[Array, Array]:
    """Returns the (key, point/left/right, frame/value) of those keys before and after."""
    keys = curve.keyframe_points[first : first + len(values)]

    def read() -> Array:
        return np.array([(*key.co, *key.handle_left, *key.handle_right) for key in keys], np.float32).reshape(-1, 3, 2)

    before = read()
    if np.abs(before[:, 0, 1] - values).max() < _SAME:
        return before, before
    for key, value in zip(keys, values.tolist(), strict=True):
        key.co.y = value
    curve.keyframe_points.handles_recalc()
    return before, read()
