"""Keep Clear: the Pins pass for a character that may have none, which still keeps out of the set and of itself."""

from typing import Any

from ...scene.jobs import Steps
from ..reading import Reading
from . import pins

parts = pins.parts


def solve(reading: Reading, row: Any, first: int, last: int) -> Steps:
    return pins.solve(reading, row, first, last, needs_pins=False)
