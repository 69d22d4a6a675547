"""DOOR: any mesh that turns about its origin's Z axis."""

from dataclasses import replace
from typing import Any

from ...scene.keys.props import prop_digest
from ...solvers.beats.door import PULL, PUSH, Door
from ...solvers.errors import FootworkError
from ..reading import Asked, Reading

_WAYS = {"AUTO": 0, "PUSH": PUSH, "PULL": PULL}


def read(reading: Reading, beat: Any, frame: int) -> Asked:
    door = beat.target
    if not reading.is_in_scene(door) or reading.is_own(door):
        raise FootworkError(f'beat "{beat.name}" has no Door apart from the character; choose one, or remove the beat.')
    hung = reading.cast.read_door(door, reading.first)
    request = Door(
        name=door.name,
        leaf=tuple(replace(part, matrices=hung.matrices[0] @ part.matrices) for part in hung.parts),
        matrix=hung.matrices[0],
        limits=hung.limits,
        way=_WAYS[beat.opens],
    )
    keyed = prop_digest(door, reading.scene, reading.first, reading.horizon(0))
    return Asked(parts={"its door": (request, keyed)}, request=lambda: request, opening=request)
