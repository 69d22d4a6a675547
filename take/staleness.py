"""Finds what is stale and why, and changes nothing."""

from typing import Any

from ..solvers.errors import FootworkError
from . import edits, items, mirrors, pass_solving
from .cast import Cast
from .joints import joint_after
from .reading import Reading
from .records import Record
from .results import Drafts
from .rows import is_beat, is_moved_by_hand, used_beats, used_passes
from .slots import START, Joint, Slot
from .starts import is_held


def _sentence(labels: list[str]) -> str:
    """The beat before is named only if it is all that has changed, since it seldom changes alone."""
    labels = [label for label in labels if label != START] or labels
    return f"Changed: {', '.join(labels[:3])}" if labels else ""


def _own_reason(row: Any, strips: dict[Any, Any]) -> str:
    record = Record.of(row)
    if not record.span:
        return "Not solved yet"
    if edits.is_touched(row, strips):
        return "Changed: its keys"
    if row.is_locked and not record.was_locked and is_beat(row):
        return "Changed: its lock"
    if record.is_migrated and not row.is_locked:
        return "Keyed by an earlier Footwork"
    if is_moved_by_hand(row):
        return "Changed: its frames"
    return "Changed: its settings" if not row.is_locked and mirrors.disagrees(row) else ""


def reasons(rig: Any, cast: Cast) -> dict[str, str]:
    """By id, a few words on each stale beat and pass."""
    reading = Reading(rig, cast, Drafts(rig))
    strips = edits.strips_of_rows(rig)
    beats = used_beats(rig)
    found: dict[str, str] = {}
    for index, row in enumerate([*beats, *used_passes(rig)]):
        record = Record.of(row)
        try:
            reason = _own_reason(row, strips)
            if not reason and index < len(beats):
                start = joint_after(reading, beats[index - 1]) if index else Joint.opening(reading)
                reason = _sentence(Slot(reading, beats, index, start).changes())
                reason = reason or _sentence(["what moves its hands"] * items.has_fallen_behind(reading, row))
            elif not reason and not is_held(row):
                reason = _sentence(pass_solving.changes(reading, row))
            elif not reason and pass_solving.is_undermined(reading, row):
                reason = _sentence([pass_solving.UNDER])
        except FootworkError as error:
            reason = str(error)
        if record.is_pending and not reason and found:
            reason = "Waits for what is before it"
        if reason:
            found[row.uid] = reason
    return found
