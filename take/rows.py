"""The rows of a take: finding, adding and moving them, and the frames that they show."""

import importlib
import json
import secrets
from collections.abc import Iterator
from functools import cache
from types import ModuleType
from typing import Any

from ..scene.settings.beats import BEATS, PASSES, FootworkBeat
from ..scene.settings.copying import restore
from ..solvers.character.model import Character
from ..solvers.errors import FootworkError, NotABipedError
from ..solvers.footprints.prints import Gait
from .records import Record, amend

MAX_ROWS = 2000
_SPARE_ROWS = 190  # Blender keeps room for up to 200 rows that have been removed

_FOR_CREATURES = ("GO", "WAIT", "KEYS", "FOOTPRINTS", "CLIP", "CYCLE")
_WITH_HANDS = ("PICK_UP", "PUT_DOWN", "GIVE", "RECEIVE", "DOOR", "CLIMB")


def new_id() -> str:
    return secrets.token_hex(4)


def is_beat(row: Any) -> bool:
    return isinstance(row, FootworkBeat)


def title_of(row: Any) -> str:
    return (BEATS if is_beat(row) else PASSES)[row.kind].title


def require_body_for(beat: Any, character: Character) -> None:
    """Refuses a beat that this body cannot do."""
    if character.plan and beat.kind not in _FOR_CREATURES:
        needs = "hands" if beat.kind in _WITH_HANDS else "a biped"
        raise NotABipedError(
            f'beat "{beat.name}" needs {needs}, and this is a creature on {len(character.plan.legs)} legs; '
            "remove the beat, or use Go."
        )
    if not character.plan and beat.kind in ("GO", "FOOTPRINTS") and beat.gait not in Gait.__members__:
        raise FootworkError(f'beat "{beat.name}" has a gait for four legs; choose Walk or Run.')


def kind_of(row: Any) -> ModuleType:
    """The file that reads this kind of row."""
    return _module("beats" if is_beat(row) else "passes", row.kind)


@cache
def _module(folder: str, kind: str) -> ModuleType:
    return importlib.import_module(f".{folder}.{kind.lower()}", __package__)


def all_rows(rig: Any) -> list[Any]:
    return [*rig.footwork.beats, *rig.footwork.passes]


def used_beats(rig: Any) -> list[Any]:
    return [beat for beat in rig.footwork.beats if beat.use]


def beat_holding(row: Any) -> str:
    """The id of the beat in which a pass both begins and ends, or ""."""
    uids = {uid for uid, _, _ in json.loads(row.anchors)} if row.use_range and row.anchors else set()
    return uids.pop() if len(uids) == 1 else ""


def used_passes(rig: Any) -> list[Any]:
    """In the order in which they are applied. One that lies within a muted beat is muted with it."""
    rows = [row for row in rig.footwork.passes if row.use]
    muted = {beat.uid for beat in rig.footwork.beats if not beat.use} if rows else set()
    order = list(PASSES)
    return sorted((row for row in rows if beat_holding(row) not in muted), key=lambda row: order.index(row.kind))


def place_of_pass(row: Any) -> int:
    """How many of those in use are applied before it."""
    return [each.uid for each in used_passes(row.id_data)].index(row.uid)


def find(rig: Any, uid: str) -> Any:
    """A reference to a row stands for its place in the list, so whatever waits or reorders keeps the id instead."""
    return next((row for row in all_rows(rig) if row.uid == uid), None)


def index_of(row: Any) -> int:
    own = row.id_data.footwork
    return [each.uid for each in (own.beats if is_beat(row) else own.passes)].index(row.uid)


def neighbours_of(beat: Any) -> tuple[Any, Any]:
    """The beats in use before and after it, each of which may be None."""
    beats = [None, *used_beats(beat.id_data), None]
    at = [each and each.uid for each in beats].index(beat.uid)
    return beats[at - 1], beats[at + 1]


def actions_of(row: Any) -> Iterator[Any]:
    """All that Footwork has keyed for it on the armature."""
    yield from filter(None, (row.result, row.link) if is_beat(row) else (row.result,))


def results_of(rig: Any) -> set[Any]:
    edits = {beat.edits for beat in rig.footwork.beats if beat.edits}
    return {action for row in all_rows(rig) for action in actions_of(row)} | edits


def add_row(rows: Any, kind: str, index: int | None = None) -> Any:
    """`rows` is the rig's beats or its passes."""
    if len(rows) >= MAX_ROWS:
        raise FootworkError(f"the take has {MAX_ROWS:,} rows, which is the limit; go on with a copy of the character.")
    if not rows:  # making room now spares a later addition from moving the rows that a script still holds
        for _ in range(_SPARE_ROWS):
            rows.add()
        for _ in range(_SPARE_ROWS - 1):
            rows.remove(len(rows) - 1)
    else:
        rows.add()
    row = rows[-1]
    row.kind = kind
    row.uid = new_id()
    taken = {each.name for each in rows}
    names = (title_of(row), *(f"{title_of(row)} {count}" for count in range(2, len(rows) + 2)))
    row.name = next(name for name in names if name not in taken)
    if index is None:
        return row
    rows.move(len(rows) - 1, index)
    return rows[index]


def show_frames(row: Any, start: int, end: int) -> None:
    restore(row, {"frame_start": start, "frame_end": end})
    amend(row, shown=[start, end])


def is_moved_by_hand(row: Any) -> bool:
    """Whether `frame_start` or `frame_end` has been set since Footwork did."""
    return Record.of(row).shown not in ([], [row.frame_start, row.frame_end])


def characters_named_by(beat: Any) -> list[Any]:
    """The armatures that it depends on."""
    settings = BEATS[beat.kind].settings
    named = [getattr(beat, name) for name in ("target", "face_object", "armature") if name in settings]
    named += [waypoint.target for waypoint in beat.waypoints]
    owners = dict.fromkeys(obj.find_armature() or obj for obj in named if obj)
    return [obj for obj in owners if obj.type == "ARMATURE" and obj != beat.id_data]
