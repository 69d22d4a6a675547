"""The frames on which beats must begin."""

from itertools import pairwise
from typing import Any

from ..solvers.errors import FootworkError
from .own_keys import OwnKeys, pose_frames, source_span
from .records import Record


def is_held(row: Any) -> bool:
    """Whether it is locked, and has keys for that to keep."""
    return bool(row.is_locked and row.result and Record.of(row).span)


def has_own_start(beat: Any) -> bool:
    """Whether it begins in a pose of its own, and cannot go on from another."""
    return beat.kind in ("KEYS", "BLOCKING") or is_held(beat)


def require_locks_in_order(beats: list[Any]) -> None:
    """A locked beat keeps its frames, so it has none to play on after one that is locked later."""
    for before, beat in pairwise(filter(is_held, beats)):
        if (frame := Record.of(beat).span[0]) < Record.of(before).span[0]:
            raise FootworkError(
                f'"{beat.name}" is locked on frame {frame}, but comes after "{before.name}", which is locked later; '
                "put them back in order, or unlock one."
            )


def is_adopted(beat: Any) -> bool:
    return bool(beat.kind == "KEYS" and beat.is_adopted)


def fixed_frame(beat: Any, own: OwnKeys, scene: Any) -> int | None:
    """None if it begins when the beat before it ends."""
    if is_held(beat):
        return Record.of(beat).span[0]
    if is_adopted(beat) and beat.action:
        return source_span(beat, own, scene)[0]
    if beat.kind == "BLOCKING" and beat.action and not beat.use_start:
        return next(iter(pose_frames(beat.id_data, beat.action)), None)
    return beat.frame_start if beat.use_start else None
