"""Reads an action's curves as channels that play the same."""

from typing import Any

import numpy as np

from ...solvers.motion.thinning import thin
from ...solvers.rig.channels import Channel
from . import actions

_EXACT = 1e-4  # in a channel's own units


def sampled_channels(
    rig: Any, action: Any, slot: Any, paths: list[str], frames: range, unkeyed: dict[str, list[float]]
) -> list[Channel]:
    """What has no curve is as `unkeyed` has it. A transform keeps about the keys that it has."""
    channels = []
    for path in paths:
        if (now := actions.value_at(rig, path)) is None:
            continue
        values = np.tile(unkeyed.get(path, now), (len(frames), 1)).astype(float)
        curves = [curve for curve in actions.curves_at(action, slot, path, len(now)) if not curve.mute]
        keys = {round(key.co.x) - frames[0] for curve in curves for key in curve.keyframe_points}
        for curve in curves:
            is_flat = not curve.modifiers and len({key.co.y for key in curve.keyframe_points}) == 1
            values[:, curve.array_index] = curve.evaluate(frames[0]) if is_flat else list(map(curve.evaluate, frames))
        group = next((curve.group.name for curve in curves if curve.group), "As Keyed")
        corners = np.array(sorted(keys & set(range(len(frames)))), dtype=int)
        if not np.ptp(values, axis=0).any():
            channels.append(Channel(path, group, values[:1]))
        elif actions.rest_value(path) is None:  # it may be a switch, which must be exact
            channels.append(Channel(path, group, values))
        else:
            kept = thin(values, np.full(len(frames), _EXACT), corners)
            channels.append(Channel(path, group, values, kept, corners))
    return channels
