"""FALL: pushed by an arrow, or giving way."""

from dataclasses import replace
from typing import Any

import numpy as np

from ...scene.set.places import read_matrices_over
from ...scene.space import metres_per_unit
from ...solvers.arrays import norm
from ...solvers.beats.fall import Fall, Shove
from ...solvers.errors import FootworkError
from ..reading import Asked, Reading


def _shove(reading: Reading, beat: Any, frame: int) -> Shove | None:
    arrow = beat.target
    if arrow is None:
        return None
    if not reading.is_in_scene(arrow) or reading.is_own(arrow):
        raise FootworkError(
            f'the Push "{arrow.name}" of beat "{beat.name}" is no arrow in this scene, apart from the character; '
            "choose another, or clear it."
        )
    matrix = read_matrices_over(reading.scene, arrow, frame, frame)[0]
    if not norm(matrix[:3, 2]):
        raise FootworkError(f'"{arrow.name}" has a scale of 0, and so points nowhere; clear its scale.')
    force = matrix[:3, 2] / norm(matrix[:3, 2]) * beat.force
    return Shove(np.round(matrix[:3, 3] * metres_per_unit(reading.scene), 5), force.round(3), beat.duration)


def read(reading: Reading, beat: Any, frame: int) -> Asked:
    masses = {uid: obj.footwork.prop.mass for obj, uid in reading.item_ids.items() if obj.footwork.prop.mass}
    request = Fall(_shove(reading, beat, frame), beat.seed, masses)
    return Asked(
        parts={"its push": request},
        request=lambda: replace(request, scheduler=reading.scheduler),
        as_next=Fall(None, 0, {}),
        ignores_next=True,
    )
