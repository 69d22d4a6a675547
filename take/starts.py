"""The frames on which beats must begin."""

from typing import Any

from .own_keys import OwnKeys, source_span
from .records import Record


def is_held(row: Any) -> bool:
    """Whether it is locked, and has keys for that to keep."""
    return bool(row.is_locked and row.result and Record.of(row).span)


def is_adopted(beat: Any) -> bool:
    return bool(beat.kind == "KEYS" and beat.is_adopted)


def fixed_frame(beat: Any, own: OwnKeys, scene: Any) -> int | None:
    """None if it begins when the beat before it ends."""
    if is_held(beat):
        return Record.of(beat).span[0]
    if is_adopted(beat) and beat.action:
        return source_span(beat, own, scene)[0]
    return beat.frame_start if beat.use_start else None
