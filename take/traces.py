"""Reads back what solved beats have stored."""

from functools import lru_cache
from typing import Any

from ..solvers.beats.keying import Ending, Trace
from ..solvers.packing import unpack


@lru_cache(maxsize=4096)
def _trace(text: str) -> Trace | None:
    try:
        return unpack(Trace, text)
    except ValueError:
        return None


def trace_of(beat: Any) -> Trace | None:
    """None if it has not been solved."""
    return _trace(beat.trace)


def ending_of(beat: Any) -> Ending | None:
    try:
        return unpack(Ending, beat.ending)
    except ValueError:
        return None
