"""PUT_DOWN: sets an item down at a place, and fetches it first if need be."""

from typing import Any

from ...scene.set.members import ancestors
from ...solvers.beats.put_down import PutDown
from ...solvers.errors import FootworkError
from ..reading import Asked, Reading
from .pick_up import read_item_id


def read(reading: Reading, beat: Any, frame: int) -> Asked:
    item = read_item_id(reading, beat)
    if beat.target and beat.item in (beat.target, *ancestors(beat.target)):
        raise FootworkError(f'"{beat.target.name}" moves with the item that is to stand there; choose another place.')
    request = PutDown(item, reading.place(beat, beat.target, "", frame))
    parts = {"its item": item, "its target": request.place}
    return Asked(parts=parts, request=lambda: request, opening=request)
