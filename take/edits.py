"""Takes in what the animator has done to a result: to its keys, its name, or its strip."""

from typing import Any

from ..scene.keys import nla, stack, stamps
from ..scene.rig.legs import leg_paths
from ..scene.settings.copying import restore
from . import items
from .records import Record
from .results import placement_of
from .rows import all_rows, is_beat, results_of, show_frames
from .strays import split_off


def strips_of_rows(rig: Any) -> dict[Any, Any]:
    """By the row's id, or else by the action."""
    strips = stack.our_strips(rig.animation_data, results_of(rig))
    return {stack.id_of(strip) or strip.action: strip for strip in strips}


def _strip_of(row: Any, strips: dict[Any, Any]) -> Any:
    strip = strips.get(row.uid) or strips.get(row.result)
    return strip if strip and strip.action == (row.result or getattr(row, "action", None)) else None


def is_touched(row: Any, strips: dict[Any, Any]) -> bool:
    """Whether `notice` has anything to take in. It changes nothing."""
    record = Record.of(row)
    strip = _strip_of(row, strips)
    if strip and record.placed and placement_of(strip) != record.placed:
        return True
    if row.is_locked or record.was_locked or record.is_unlocked or not (row.result and stamps.is_stamped(row.result)):
        return record.was_locked and not row.is_locked
    changes = stamps.changes_to(row.result)
    return bool(changes.is_edited or changes.is_renamed or changes.moved_start or changes.added_paths)


def notice(row: Any, strips: dict[Any, Any]) -> list[str]:
    """Locks the row, or fixes its frame. Returns notes."""
    record = Record.of(row)
    if record.was_locked and not row.is_locked:
        unlock(row)
    if not row.is_locked and (record.was_locked or record.is_unlocked):
        return []
    was_locked = row.is_locked
    notes: list[str] = []
    span = list(record.span)
    is_edited = False
    if row.result and record.span and stamps.is_stamped(row.result):
        is_edited = _notice_keys(row, record, notes)
    if record.span and (strip := _strip_of(row, strips)):
        is_edited |= _notice_strip(strip, record) and bool(row.result)
    record.is_kept |= row.is_locked and not record.was_locked
    record.was_locked = bool(row.result) and (row.is_locked or is_edited)
    if record.span != span:
        record.end = record.span[1]
        record.parts = {}
    if "prints_frame" in record.figures:
        record.figures["prints_frame"] += record.span[0] - span[0]
    record.save(row)
    restore(row, {"is_locked": row.is_locked or is_edited})
    if record.span != span and is_beat(row):
        restore(row, {"use_start": row.use_start or record.span[0] != span[0]})
        _shift_arrival(row, record.span[0] - span[0])
        show_frames(row, *record.span)
    elif record.span != span:
        restore(row, {"is_locked": True})
    if row.is_locked and not was_locked:
        notes.append(_lock_note(row))
    return notes


def _lock_note(row: Any) -> str:
    return f'You have changed "{row.name}", so it is locked and plays as you left it.'


def still_true(notes: list[str], rig: Any) -> list[str]:
    """Without those on a lock that has since been taken off."""
    outdated = {_lock_note(row) for row in all_rows(rig) if not row.is_locked}
    return [note for note in notes if note not in outdated]


def _shift_arrival(beat: Any, frames: int) -> None:
    if beat.use_arrival:
        restore(beat, {"arrival_frame": beat.arrival_frame + frames})
    restore(beat, {"prints_frame": beat.prints_frame + frames})


def _notice_keys(row: Any, record: Record, notes: list[str]) -> bool:
    action = row.result
    changes = stamps.changes_to(action)
    if changes.moved_start or changes.moved_end:
        start, end = record.span
        record.span = [round(start + changes.moved_start), round(end + changes.moved_end)]
        record.keys = ""
        stamps.accept_move(action, changes)
    is_edited = changes.is_edited or changes.is_renamed
    if changes.added_paths and (row.is_locked or changes.added_paths & leg_paths(row.id_data)):
        return True
    notes += split_off(row, changes.added_paths)
    return is_edited or any(map(items.is_edited, row.carried))


def _notice_strip(strip: Any, record: Record) -> bool:
    """Says whether it has been changed by more than moving it."""
    now = placement_of(strip)
    if not record.placed:  # the animator has pushed it down
        if nla.is_plain(strip) and abs(nla.shift_of(strip) - record.shift) < 0.01:
            return False
        record.placed = [now[2] + record.shift, now[3] + record.shift, *now[2:]]
    if now == record.placed:
        return not nla.is_plain(strip)
    moves = [round(now[at] - record.placed[at]) for at in range(2)]
    is_only_moved = nla.is_plain(strip) and now[2:] == record.placed[2:]
    record.span = [record.span[0] + moves[0], record.span[1] + moves[1]]
    record.shift = round(nla.shift_of(strip))
    record.placed = now
    return not is_only_moved


def unlock(row: Any) -> None:
    """Its keys play until it is solved again. If they were changed, they are then kept under a name of their own."""
    record = Record.of(row)
    record.was_locked = record.is_kept = False
    record.is_unlocked = True
    record.parts = {}
    record.keys = ""
    record.save(row)
    restore(row, {"is_locked": False})
