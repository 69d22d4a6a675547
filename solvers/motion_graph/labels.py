"""What a stretch of a clip is good for."""

from dataclasses import dataclass
from enum import IntEnum


class Label(IntEnum):
    IDLE = 0
    START = 1
    STRAIGHT = 2
    TURN = 3
    STOP = 4
    RUN = 5
    JUMP = 6
    UNUSED = 7


@dataclass(frozen=True)
class Stretch:
    """It lasts from `start`, in the clip's own seconds, until the next one."""

    start: float
    label: Label
