"""What is stored of a solve. It is all output: with it gone, the take is merely stale."""

import json
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, Self


@lru_cache(maxsize=1024)
def _loaded(text: str) -> dict[str, Any]:
    """It is shared, so nothing below its own lists and dicts may be changed in place."""
    return json.loads(text or "{}")


class _Stored:
    @classmethod
    def _parse(cls, text: str) -> Self:
        known = cls.__annotations__
        pairs = _loaded(text).items()
        return cls(
            **{name: each.copy() if type(each) in (list, dict) else each for name, each in pairs if name in known}
        )

    def _write(self, owner: Any, name: str) -> None:
        if (text := json.dumps(vars(self))) != getattr(owner, name):
            setattr(owner, name, text)


@dataclass
class Record(_Stored):
    """Of one beat or pass."""

    parts: dict[str, str] = field(default_factory=dict)  # the fingerprint: digests, by what to call each
    span: list[int] = field(default_factory=list)  # the first and last frame of its own keys, once it has been solved
    end: int = 0  # where the next beat begins, which a link puts after its own keys
    link_start: int = 0
    length: int = 0  # that it was ended early at when it was solved. Its keys may go on to stop, or to join the next
    shift: float = 0.0  # how far the animator has moved its strip
    placed: list[float] = field(default_factory=list)  # its strip's frames and its action's, as Footwork left them
    shown: list[int] = field(default_factory=list)  # the row's `frame_start` and `frame_end`, likewise
    region: list[float] = field(default_factory=list)  # west, south, east and north of the set that it was given
    horizon: int = 0  # the last frame for which the set was read
    ending: str = ""  # the digest of the state that it ends in
    keys: str = ""  # and that of its keys
    notes: list[str] = field(default_factory=list)
    behaviours: list[tuple[str, int]] = field(default_factory=list)  # with the frame that each begins on
    carried: list[list[Any]] = field(default_factory=list)  # for each row of `carried`: its frames, digest and matrices
    hands: list[list[int]] = field(default_factory=list)  # likewise: the sides of the hands that hold it
    figures: dict[str, Any] = field(default_factory=dict)
    kept: dict[str, Any] = field(default_factory=dict)  # what its kind keeps of the request
    mirrored: dict[str, Any] = field(default_factory=dict)  # the character's own settings when they last agreed
    was_locked: bool = False
    is_kept: bool = False  # it was locked by choice, and not by an edit
    is_unlocked: bool = False  # its edited keys lock it no longer, and go when it is next solved
    is_migrated: bool = False  # its keys are from format 1, which cannot tell whether they were edited
    is_pending: bool = False  # a solve stopped at it, or before it
    error: str = ""

    @classmethod
    def of(cls, row: Any) -> "Record":
        return cls._parse(row.record)

    def save(self, row: Any) -> None:
        self._write(row, "record")


def amend(row: Any, **changes: Any) -> None:
    record = Record.of(row)
    if any(getattr(record, name) != value for name, value in changes.items()):
        vars(record).update(changes)
        record.save(row)


@dataclass
class Ledger(_Stored):
    """Of a whole take."""

    pose: dict[str, list[float]] = field(default_factory=dict)  # by data path: what was there, unkeyed, before its keys
    bones: list[str] = field(default_factory=list)  # their names, to notice a renaming
    place: list[float] = field(default_factory=list)  # the armature's, to see how far a copy has been moved
    pushed: str = ""  # the action that was active before the take pushed it down
    followed: dict[str, list[float]] = field(default_factory=dict)  # by action: the frames of the strip made for it
    shifts: dict[str, float] = field(default_factory=dict)  # by action: that of a gesture's strip over the beats
    merged: dict[str, Any] = field(default_factory=dict)  # what Merge has muted, and the pose under the keys then
    lent: str = ""  # the action that is active only to be edited
    dismissed: list[str] = field(default_factory=list)  # actions of the animator's that are no longer beats
    newest: str = ""  # the id of the beat that was last baked by its own tool
    tasks: Any = None  # the character's tasks, when beats were last made of them

    @classmethod
    def of(cls, rig: Any) -> "Ledger":
        return cls._parse(rig.footwork.take.ledger)

    def save(self, rig: Any) -> None:
        self._write(rig.footwork.take, "ledger")
