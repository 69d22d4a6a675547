"""Keeps a character's own settings, such as its `goal`, the same as those of its current beat or pass of that kind.

The newest row of a kind is the current one, until another is chosen in the sidebar. Whichever side has changed since
they last agreed wins.
"""

import json
import zlib
from collections.abc import Iterator
from typing import Any

from ..scene.settings.copying import by_name, capture, restore
from .records import Record, amend
from .rows import all_rows

_WALK = ("waypoints", "gait", "speed", "face_object", "use_arrival", "arrival_frame")
_PRINTS = ("footprints", "curve", "gait", "speed", "facing", "laid")
# By kind: for each setting of the row, its path from `rig.footwork`.
_MIRRORS = {
    "GO": {"target": "goal", "face_target": "walk.face_goal"} | {name: f"walk.{name}" for name in _WALK},
    "FOOTPRINTS": {"prints_frame": "start_frame"} | {name: name for name in _PRINTS},
    "OVERLAP": {"overlap": "overlap"},
    "PHYSICS": {"physics": "physics"},
}


def _pairs(row: Any) -> Iterator[tuple[str, tuple[Any, str], tuple[Any, str]]]:
    """A label, and the owner and name on each side. A group is taken setting by setting."""
    for name, path in _MIRRORS.get(row.kind, {}).items():
        above, _, last = path.rpartition(".")
        owner = row.id_data.footwork.path_resolve(above) if above else row.id_data.footwork
        if isinstance(values := capture(getattr(row, name)), dict):
            yield from ((each, (getattr(row, name), each), (getattr(owner, last), each)) for each in values)
        else:
            yield name, (row, name), (owner, last)


def _mark(side: tuple[Any, str]) -> int:
    return zlib.crc32(json.dumps(by_name(capture(getattr(*side)))).encode())


def _copy(row: Any, to_rig: bool, only_changed: bool) -> None:
    marks = Record.of(row).mirrored
    for label, own, rigs in _pairs(row):
        source, (owner, name) = (own, rigs) if to_rig else (rigs, own)
        if (mark := _mark(source)) != marks.get(label) or not only_changed:
            value = capture(getattr(*source))
            restore(owner, {name: "WALK" if (row.kind, value) == ("GO", "JUMP") else value})
            marks[label] = _mark(rigs) if to_rig else mark
    amend(row, mirrored=marks)


def current(rig: Any, kind: str) -> Any:
    return next((row for row in all_rows(rig) if row.kind == kind and row.is_current), None)


def make_current(row: Any, takes_rigs_settings: bool = False) -> None:
    for other in all_rows(row.id_data):
        if other.kind == row.kind and other.is_current != (other.uid == row.uid):
            other.is_current = other.uid == row.uid
    _copy(row, to_rig=not takes_rigs_settings, only_changed=False)


def push(row: Any) -> None:
    """Gives the character what has been changed on the row."""
    if row.is_current:
        _copy(row, to_rig=True, only_changed=True)


def agree(rig: Any) -> None:
    for row in (row for row in all_rows(rig) if row.is_current):
        _copy(row, to_rig=True, only_changed=True)
        _copy(row, to_rig=False, only_changed=True)


def disagrees(row: Any) -> bool:
    pairs = _pairs(row) if row.is_current else ()
    return any(capture(getattr(*own)) != capture(getattr(*rigs)) for _, own, rigs in pairs)
