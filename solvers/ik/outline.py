"""The shape of a joint's range, for drawing."""

from collections.abc import Callable

import numpy as np

from ..arrays import Array
from .body import Body
from .swing_twist import to_coordinates, to_matrices


def range_of(body: Body, bone: int, turn_of: Callable[[int], Array]) -> tuple[Array, Array, Array]:
    """Unit directions in the world: the rim of the swing, the arc of the twist, and the bone's X and Y now.

    `turn_of` gives a bone's present turn from rest. Coupled limits cut the rim, given the other joints.
    """

    def coordinates(each: int) -> Array:
        joint = body.joints[each]
        return to_coordinates((turn_of(joint.carrier) @ joint.zero).T @ turn_of(each) @ joint.axes)

    joint, now = body.joints[bone], coordinates(bone)
    low, high = np.maximum(joint.low, -np.pi), np.minimum(joint.high, np.pi)
    corners = np.array(
        [(x, 0, z) for x, z in ((low[0], low[2]), (high[0], low[2]), (high[0], high[2]), (low[0], high[2]))]
    )
    rim = np.vstack([np.linspace(corners[at - 1], corners[at], 16) for at in range(4)])
    for coupling in body.couplings:
        if (weights := coupling.terms.get(bone)) is not None:
            room = coupling.most - sum(
                terms @ coordinates(each) for each, terms in coupling.terms.items() if each != bone
            )
            rim -= np.outer(np.maximum(rim @ weights - room, 0), weights) / (weights @ weights)
    twists = np.linspace((now[0], low[1], now[2]), (now[0], high[1], now[2]), 24)
    frames = turn_of(joint.carrier) @ joint.zero @ to_matrices(np.vstack([rim, twists, now]))[0][:, :3, :3]
    return frames[: len(rim), :, 1], frames[len(rim) : -1, :, 0], frames[-1].T[:2]
