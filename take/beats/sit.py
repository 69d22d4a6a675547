"""SIT: on any mesh that has a seat."""

from typing import Any

from ...solvers.beats.sit import Sit
from ...solvers.errors import FootworkError
from ..reading import Asked, Reading


def read(reading: Reading, beat: Any, frame: int) -> Asked:
    seat = beat.target
    if not reading.is_in_scene(seat) or reading.is_own(seat):
        raise FootworkError(f'beat "{beat.name}" has no Seat apart from the character; choose one, or remove the beat.')
    furniture = reading.furniture(beat, frame)
    if not furniture:
        raise FootworkError(f'"{seat.name}" has no faces to sit on; choose a mesh, or an object with meshes under it.')
    request = Sit(seat.name, tuple(furniture))
    return Asked(parts={"its seat": request}, request=lambda: request, opening=request, ignores_next=True)
