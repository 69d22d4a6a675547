"""What the two sides of a hand-over have agreed. Each stores it with its keys."""

from dataclasses import replace
from functools import lru_cache
from typing import Any

from ..solvers.acting.handover import Handover
from ..solvers.beats.model import Segment
from ..solvers.packing import pack, unpack
from .records import Record

_KEPT = "handover"


def to_keep(segment: Segment) -> dict[str, str]:
    return {_KEPT: pack(segment.handover)} if segment.handover else {}


def agreed_in(beat: Any) -> Handover | None:
    """Returns None if it has not been solved. A locked beat that has been moved takes the frame along."""
    record = Record.of(beat)
    handover = _unpacked(record.kept.get(_KEPT, ""))
    return handover and replace(handover, frame=handover.frame + round(record.shift))


@lru_cache(maxsize=64)
def _unpacked(text: str) -> Handover | None:
    try:
        return unpack(Handover, text)
    except ValueError:
        return None
