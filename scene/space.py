"""Blender's units and matrices as the solvers' metres and arrays."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..solvers.arrays import Array
from ..solvers.errors import FootworkError


class NotANumberError(FootworkError):
    def __init__(self, subject: str) -> None:
        super().__init__(
            f"{subject} has a location, rotation or scale that is not a number; "
            "clear it, and any key or driver that sets it."
        )
        self.subject = subject


def metres_per_unit(scene: Any) -> float:
    units = scene.unit_settings
    return 1.0 if units.system == "NONE" else units.scale_length


def in_metres(matrix: Any, scene: Any) -> Array:
    """A world matrix that gives metres."""
    result = np.array(matrix, dtype=float)
    result[:3] *= metres_per_unit(scene)
    return result


def require_numbers_in(objects: Sequence[Any], matrices: Array) -> Array:
    """Returns the (object, 4, 4) matrices of these objects, unless one has NaN or infinity in it."""
    is_finite = np.isfinite(matrices).all(axis=(-2, -1))
    if not is_finite.all():
        raise NotANumberError(f'"{objects[int(is_finite.argmin())].name}"')
    return matrices


def transform(matrix: Array, points: Array) -> Array:
    return points @ matrix[:3, :3].T + matrix[:3, 3]


def read_array(items: Any, attribute: str, shape: tuple[int, ...], kind: type = np.float32) -> Array:
    """One attribute of a whole Blender collection, as (item, *shape)."""
    flat: Array = np.empty(len(items) * int(np.prod(shape)), dtype=kind)
    items.foreach_get(attribute, flat)
    values = flat.reshape(-1, *shape)
    return values.astype(float) if kind is np.float32 else values


def read_matrices(items: Any, attribute: str) -> Array:
    return read_array(items, attribute, (4, 4)).transpose(0, 2, 1)


def as_array(matrices: list[Any]) -> Array:
    """Returns (matrix, 4, 4) from Blender's own, several times as quickly as numpy reads them."""
    return np.array([x[:] + y[:] + z[:] + w[:] for x, y, z, w in matrices]).reshape(-1, 4, 4)
