"""What a rule of body knowledge is: weak springs, as rows of the solver's system."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..arrays import Array, cross


class Springs(NamedTuple):
    jacobian: Array  # (frame, row, coordinate)
    errors: Array  # (frame, row): how far each row should move
    stiffness: Array | float
    one_sided: Array | bool = False  # it pushes while its error is positive, and never pulls


class State(NamedTuple):
    pose: Array
    world: Array
    screws: Array


Rule = Callable[[State], Springs | None]


def pushing(screws: Array, points: Array, directions: Array, moved_by: Array) -> Array:
    """The rows for points that move along directions."""
    return np.concatenate([directions, cross(points, directions)], axis=2) @ screws * moved_by


def place(world: Array, joints: Array, local: Array) -> Array:
    return (world.take(joints, axis=1)[..., :3, :] @ local)[..., 0]
