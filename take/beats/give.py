"""GIVE: takes an item to another character, and hands it over. It settles the place and the frame for both."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from ...solvers.acting.handover import Handover
from ...solvers.arrays import Array
from ...solvers.beats.give import Give, Receiver
from ...solvers.errors import FootworkError, about
from ...solvers.packing import digest
from ..handovers import agreed_in
from ..joints import joint_after
from ..partners import other_side, partner_of, place_in_use
from ..reading import Asked, Reading
from ..rows import used_beats
from ..slots import Joint, Slot
from ..starts import is_held
from .pick_up import read_item_id

_STAYING = ("WAIT", "STAND_UP", "RECEIVE")  # the kinds that end about where they begin
_GOING = ("GO", "SIT", "PUT_DOWN")  # and those that end about at their target


@dataclass(frozen=True)
class _Receiving:
    """The receiver as its own row begins. It is read late, since the beats before that must be solved first."""

    reading: Reading
    row: Any

    @cached_property
    def _slot(self) -> Slot:
        beats = used_beats(self.reading.rig)
        index = place_in_use(self.row)
        start = joint_after(self.reading, beats[index - 1]) if index else Joint.opening(self.reading)
        return Slot(self.reading, beats, index, start)

    @cached_property
    def _agreed(self) -> Handover | None:
        return agreed_in(self.row) if is_held(self.row) else None

    @cached_property
    def digest(self) -> str:
        with about(self.reading.name):
            slot = self._slot
            return digest(slot.start_digest, self.reading.shared_parts, slot.next_frame, self._agreed)

    def receiver(self) -> Receiver:
        with about(self.reading.name):
            slot = self._slot
            ending = slot.start.ending()
            return Receiver(
                actor=slot.actor,
                start=slot.begun_on(ending.state if ending else self.reading.opening_state()),
                item=self.reading.item_ids[self.row.item],
                done_by=slot.next_frame,
                agreed=self._agreed,
            )


def _expected_at(reading: Reading, row: Any, frame: int) -> Array | None:
    """Returns about where the receiver will be, from its rows alone, or None if those do not tell."""
    earlier = [beat for beat in used_beats(reading.rig)[: place_in_use(row)] if beat.kind not in _STAYING]
    if not earlier:
        return reading.cast.home_of(reading.rig)
    last = earlier[-1]
    obj: Any = last.target if last.kind in _GOING else None
    if not reading.is_in_scene(obj) or reading.is_own(obj) or (obj.find_armature() or obj).type == "ARMATURE":
        return None
    return reading.place(last, obj, "", frame).points[-1]


def read(reading: Reading, beat: Any, frame: int) -> Asked:
    item = read_item_id(reading, beat)
    partner = partner_of(beat)
    if partner is None:
        raise FootworkError(f'beat "{beat.name}" has no other character under To; choose an armature, or remove it.')
    theirs = reading.of(partner)
    if theirs.is_own(beat.item):
        raise FootworkError(f'"{beat.item.name}" hangs from "{partner.name}" already; clear its parent.')
    row = other_side(beat)
    if row is None or not row.use or row.item != beat.item:
        raise FootworkError(f'"{partner.name}" has no row for beat "{beat.name}" yet; press Solve.')
    receiving = _Receiving(theirs, row)
    request = Give(item, toward=_expected_at(theirs, row, frame))
    return Asked(
        parts={"its item": item, "its receiver": receiving},
        request=lambda: replace(request, receiver=receiving.receiver()),
        opening=request,
        as_next=request,
        ignores_next=True,
    )
