"""Reads where an armature stands."""

from typing import Any

import numpy as np

from ...solvers.arrays import Array
from ...solvers.errors import FootworkError
from ...solvers.rig.placement import Placement
from ..space import NotANumberError, in_metres, read_matrices

MAX_BONES = 5000


def require_numbers(rig: Any, matrix: Array) -> None:
    """Refuses NaN or infinity in its world matrix or its pose, which would spread to every key."""
    if not np.isfinite(matrix).all():
        raise NotANumberError("it")
    is_finite = np.isfinite(read_matrices(rig.pose.bones, "matrix_basis")).all(axis=(1, 2))
    if not is_finite.all():
        raise NotANumberError(f'its bone "{rig.pose.bones[int(is_finite.argmin())].name}"')


def read_placement(rig: Any, scene: Any, matrix_world: Any = None) -> Placement:
    if not 0 < len(rig.data.bones) <= MAX_BONES:
        raise FootworkError(
            f"it has {len(rig.data.bones)} bones; use an armature with legs and at most {MAX_BONES} bones."
        )
    matrix = in_metres(rig.matrix_world if matrix_world is None else matrix_world, scene)
    require_numbers(rig, matrix)
    u, scales, vt = np.linalg.svd(matrix[:3, :3])
    if scales[-1] <= 0.995 * scales[0]:
        raise FootworkError(
            "it is scaled more along one axis than another, which would shear its limbs; give it one scale."
        )
    return Placement(u @ vt, float(scales.mean()), matrix[:3, 3])
