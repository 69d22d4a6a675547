"""A beat in its place in the take: where it starts, what follows it, and its fingerprint."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..solvers.beats.keying import Ending
from ..solvers.errors import FootworkError
from ..solvers.packing import digest
from ..solvers.world.model import World
from .reading import Asked, Reading
from .records import Record
from .rigid import Rigid, read_locked
from .rows import kind_of
from .starts import fixed_frame, is_held
from .traces import ending_of

START = "the beat before"
NEXT = "the next beat"


@dataclass(frozen=True)
class Joint:
    """Where one beat hands over to the next."""

    frame: int
    digest: str
    ending: Callable[[], Ending | None]

    @classmethod
    def opening(cls, reading: Reading) -> "Joint":
        return cls(reading.first, reading.opening_digest, lambda: Ending(reading.opening_state(), {}))

    @classmethod
    def after(cls, beat: Any) -> "Joint":
        record = Record.of(beat)
        return cls(record.end, record.ending, lambda: ending_of(beat))


def _read_rigid(reading: Reading, beat: Any, frame: int) -> Rigid | None:
    if is_held(beat):
        return read_locked(reading, beat)
    reader = getattr(kind_of(beat), "read_rigid", None)
    return reader and reader(reading, beat, frame)


class Slot:
    def __init__(self, reading: Reading, beats: list[Any], index: int, start: Joint) -> None:
        """`beats` are those in use."""
        self.reading = reading
        self.index = index
        self.beat = beats[index]
        self.following: Any = beats[index + 1] if index + 1 < len(beats) else None
        self.start = start
        self.record = Record.of(self.beat)

    @cached_property
    def rigid(self) -> Rigid | None:
        return _read_rigid(self.reading, self.beat, self.start.frame)

    def spare(self) -> None:
        """Takes its keys as they are, though it is not locked."""
        self.__dict__["rigid"] = self.rigid or read_locked(self.reading, self.beat)

    @cached_property
    def asked(self) -> Asked:
        return self.reading.asked(self.beat, self.start.frame)

    @cached_property
    def next_frame(self) -> int | None:
        with suppress(FootworkError):  # which that beat will report
            return self.following and fixed_frame(self.following, self.reading.own, self.reading.scene)
        return None

    @cached_property
    def next_rigid(self) -> Rigid | None:
        with suppress(FootworkError):
            return self.following and _read_rigid(self.reading, self.following, 0)
        return None

    @cached_property
    def next_asked(self) -> Asked | None:
        """Of a locked beat too: if this one ends as it did when that was solved, it need not bend to meet it."""
        if self.following is None or not hasattr(kind_of(self.following), "read"):
            return None
        with suppress(FootworkError):
            return self.reading.asked(self.following, self.start.frame)
        return None

    @property
    def last_frame(self) -> int | None:
        """Where the animator has ended it."""
        if not self.beat.use_length or self.rigid:
            return None
        last = self.start.frame + self.beat.length
        return last if self.next_frame is None else min(last, max(self.next_frame, self.start.frame + 1))

    @property
    def minds_next(self) -> bool:
        """Whether it ends otherwise for what the next beat asks."""
        return self.next_rigid is not None or not (self.beat.use_length or (not self.rigid and self.asked.ignores_next))

    @cached_property
    def own_parts(self) -> dict[str, str]:
        if self.rigid:
            own = {"its keys": self.rigid.digest}
        else:
            own = {label: digest(value) for label, value in self.asked.parts.items()}
        following = None
        if self.following and self.minds_next:
            following = self.following.kind, self.next_rigid, self.next_asked and self.next_asked.opening
        return {
            **own,
            **self.reading.shared_parts,
            NEXT: digest(following, self.next_frame, self.last_frame),
            START: digest(self.start.frame, self.start.digest),
        }

    def world(self, region: list[float], horizon: int) -> World:
        whole = self.reading.world(self.index, horizon)
        return whole.near(np.array(region[:2]), np.array(region[2:])).during(self.start.frame)

    def parts(self, region: list[float], horizon: int) -> dict[str, str]:
        """The fingerprint, with the part of the world that lies in this region."""
        world = self.world(region, horizon).digests() if region else {}
        return self.own_parts | {f"the {name}": value for name, value in world.items()}

    def changes(self) -> list[str]:
        """What is not as it was when the beat was solved."""
        if not self.record.parts or not (self.beat.result or self.rigid):
            return list(self.own_parts)
        now = self.parts(self.record.region, self.record.horizon)
        return [label for label, value in now.items() if self.record.parts.get(label) != value]
