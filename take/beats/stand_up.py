"""STAND_UP: from a seat, or from the floor."""

from typing import Any

from ...solvers.beats.stand_up import StandUp
from ..reading import Asked, Reading


def read(reading: Reading, beat: Any, frame: int) -> Asked:
    return Asked(parts={}, request=StandUp, ignores_next=True)
