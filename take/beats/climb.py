"""CLIMB: a ladder or a ledge."""

from typing import Any

from ...solvers.beats.climb import Climb
from ...solvers.errors import FootworkError
from ..reading import Asked, Reading


def read(reading: Reading, beat: Any, frame: int) -> Asked:
    target = beat.target
    if not reading.is_in_scene(target) or reading.is_own(target):
        raise FootworkError(
            f'beat "{beat.name}" has no Ladder or Ledge apart from the character; choose one, or remove the beat.'
        )
    pieces = reading.furniture(beat, frame)
    if not pieces:
        raise FootworkError(f'"{target.name}" has no faces to climb; choose a mesh, or an object with meshes under it.')
    request = Climb(target.name, tuple(pieces))
    return Asked(parts={"what it climbs": request}, request=lambda: request, opening=request)
