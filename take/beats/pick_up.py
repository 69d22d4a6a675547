"""PICK_UP: fetches an item."""

from typing import Any

from ...solvers.beats.pick_up import PickUp
from ...solvers.errors import FootworkError
from ..reading import Asked, Reading


def read_item_id(reading: Reading, beat: Any) -> str:
    item = beat.item
    if not reading.is_in_scene(item) or reading.is_own(item):
        raise FootworkError(f'beat "{beat.name}" has no Item apart from the character; choose one, or remove the beat.')
    if reading.item_ids[item] not in reading.items:
        reading.read_item(item)  # which says why it cannot be carried
    return reading.item_ids[item]


def read(reading: Reading, beat: Any, frame: int) -> Asked:
    request = PickUp(read_item_id(reading, beat))
    return Asked(parts={"its item": request}, request=lambda: request, opening=request)
