"""A beat in its place in the take: where it starts, what follows it, and its fingerprint."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..scene import clock
from ..scene.set.members import roles_in
from ..solvers.beats.keying import Ending
from ..solvers.beats.model import Actor, State
from ..solvers.errors import FootworkError
from ..solvers.manipulation.items import Item
from ..solvers.packing import digest
from ..solvers.world.bystanders import with_bystanders
from ..solvers.world.model import World
from ..solvers.world.rides import rides_in
from .movables import is_knock, rows_before
from .partners import last_to_have, partner_of, place_in_use, rows_with
from .reading import Asked, Reading
from .records import Record
from .rigid import Rigid, read_locked
from .rows import characters_named_by, kind_of, used_beats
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
        if self.next_rigid is not None or (self.following and self.following.kind == "BLOCKING"):
            return True
        return not (self.beat.use_length or (not self.rigid and self.asked.ignores_next))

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
            **({"the style": digest(self.beat.style.read())} if self.beat.use_style else {}),
            NEXT: digest(following, self.next_frame, self.last_frame),
            START: self.start_digest,
        }

    @cached_property
    def start_digest(self) -> str:
        handed = (self._away, self._left_by_another) if self.reading.cast.has_handovers else ()
        return digest(
            self.start.frame, self.start.digest, *filter(None, (*handed, self._knocked, self._in_nobodys_way))
        )

    @cached_property
    def _away(self) -> tuple[str, ...]:
        """The ids of the items that have been given away, or are yet to be received."""
        away = []
        for obj, uid in self.reading.item_ids.items() if self.reading.cast.has_handovers else ():
            rows = rows_with(self.reading.rig, obj)
            before = [row for row in rows if place_in_use(row) < self.index]
            is_fetched = self.beat.item == obj and self.beat.kind != "RECEIVE"
            if not is_fetched and (before[-1].kind == "GIVE" if before else rows[0].kind == "RECEIVE"):
                away.append(uid)
        return tuple(away)

    @cached_property
    def _left_by_another(self) -> dict[str, Item]:
        """Its item by id, if that has gone through other hands since this take last had it."""
        row = last_to_have(self.beat) if self.reading.cast.has_handovers and not self.rigid else None
        if row is None or row.item not in self.reading.item_ids:
            return {}
        if row.kind != "PUT_DOWN":
            raise FootworkError(
                f'"{row.id_data.name}" has "{row.item.name}" when beat "{self.beat.name}" needs it; '
                "have it put down or given back before that."
            )
        ending = ending_of(row)
        item = ending and ending.state.moved.get(self.reading.of(row.id_data).item_ids[row.item])
        return {self.reading.item_ids[row.item]: item} if item else {}

    @cached_property
    def _knocked(self) -> dict[str, Item]:
        """The items, by id, that were last moved by a simulated body."""
        reading = self.reading
        found = {}
        for obj, uid in reading.item_ids.items() if reading.cast.loose else ():
            rows = rows_before(reading.rig, self.index)
            moves = reading.moves_of(obj, rows, self.index) if obj in reading.cast.loose else []
            if moves and is_knock(last := moves[-1]) and uid in reading.items:
                found[uid] = reading.items[uid].left_at(
                    last.matrices[-1].astype(float), last.first + len(last.matrices) - 1
                )
        return found

    @cached_property
    def _in_nobodys_way(self) -> tuple[str, ...]:
        """The ids of the loose things that are no obstacles and that only later beats take, so may be kicked first."""
        reading = self.reading
        if not reading.cast.loose:
            return ()
        met = {*roles_in(reading.scene), *(beat.item for beat in used_beats(reading.rig)[: self.index + 1])}
        return tuple(uid for obj, uid in reading.item_ids.items() if obj in reading.cast.loose and obj not in met)

    @property
    def _displaced(self) -> dict[str, Item]:
        return self._left_by_another | self._knocked

    @cached_property
    def actor(self) -> Actor:
        actor = self.reading.actor
        actor = replace(actor, style=self.beat.style.read()) if self.beat.use_style else actor
        return replace(actor, items=actor.items | self._displaced) if self._displaced else actor

    def with_known_items(self, state: State) -> State:
        """Returns it without the items that no beat names any longer."""
        known = self.reading.items
        held = {uid: grip for uid, grip in state.held.items() if uid in known}
        return replace(state, held=held, moved={uid: item for uid, item in state.moved.items() if uid in known})

    def begun_on(self, before: State) -> State:
        """Returns the state that it starts from, given the one that the beat before has ended in."""
        state = self.with_known_items(before)
        moved = {uid: item for uid, item in state.moved.items() if uid not in self._displaced}
        return replace(state, frame=self.start.frame, moved=moved, away=self._away + self._in_nobodys_way)

    def world(self, region: list[float], horizon: int) -> World:
        whole = self.reading.world(self.index, horizon)
        world = whole.near(np.array(region[:2]), np.array(region[2:])).since(self.start.frame)
        return with_bystanders(world, self._partners) if self.reading.cast.has_handovers else world

    @cached_property
    def _partners(self) -> set[str]:
        """The names of those that the take shares hand-overs with, and so keeps close to. Not one that this names."""
        partners = set(filter(None, map(partner_of, used_beats(self.reading.rig))))
        return {each.name for each in partners - set(characters_named_by(self.beat))}

    @property
    def rides_until(self) -> int | None:
        return None if self.following else clock.last_frame(self.reading.scene)

    def parts(self, record: Record) -> dict[str, str]:
        """The fingerprint, with the part of the world that lies in this record's region."""
        if not record.region:
            return dict(self.own_parts)
        world = self.world(record.region, record.horizon)
        parts = self.own_parts | {f"the {name}": value for name, value in world.digests().items()}
        if self.rides_until is not None and (rides := rides_in(world)):  # a solve extends the scene to its own end
            until = min(self.rides_until, max(ride.rests_from for ride in rides))
            parts["the scene's end"] = digest(max(until, record.end))
        return parts

    def changes(self) -> list[str]:
        """What is not as it was when the beat was solved."""
        if not self.record.parts or not (self.beat.result or self.rigid):
            return list(self.own_parts)
        now = self.parts(self.record)
        return [label for label, value in now.items() if self.record.parts.get(label) != value]
