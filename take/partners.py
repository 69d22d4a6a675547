"""Finds the two rows of a hand-over, and follows an item from take to take. It reads the rows alone."""

from collections.abc import Iterable
from typing import Any

from .rows import used_beats

HANDOVERS = ("GIVE", "RECEIVE")
WITH_ITEMS = ("PICK_UP", "PUT_DOWN", *HANDOVERS)


def partner_of(beat: Any) -> Any:
    """Returns the other armature of a hand-over, or None. Its skin stands for it."""
    if beat.kind not in HANDOVERS or beat.target is None:
        return None
    owner = beat.target.find_armature() or beat.target
    is_near = not set(owner.users_scene).isdisjoint(beat.id_data.users_scene)
    return owner if owner.type == "ARMATURE" and owner != beat.id_data and is_near else None


def other_side(beat: Any) -> Any:
    """Returns the partner's row of the same hand-over, or None."""
    partner = partner_of(beat)
    for row in partner.footwork.beats if partner else ():
        give, receive = (beat, row) if beat.kind == "GIVE" else (row, beat)
        is_pair = (give.kind, receive.kind) == HANDOVERS and receive.give_uid == give.uid
        if is_pair and partner_of(row) == beat.id_data:
            return row
    return None


def place_in_use(beat: Any) -> int:
    """Returns how many beats of its take play before it."""
    beats = list(beat.id_data.footwork.beats)
    return sum(each.use for each in beats[: [each.uid for each in beats].index(beat.uid)])


def with_partners(rigs: Iterable[Any], item: Any = None) -> list[Any]:
    """Returns these, and all that hand-overs lead to from them: of any item, or of this one."""
    found = list(rigs)
    for rig in found:
        beats = (beat for beat in used_beats(rig) if item is None or beat.item == item)
        found += [each for each in dict.fromkeys(map(partner_of, beats)) if each and each not in found]
    return found


def rows_with(rig: Any, item: Any) -> list[Any]:
    return [beat for beat in used_beats(rig) if beat.kind in WITH_ITEMS and beat.item == item]


def last_to_have(beat: Any) -> Any:
    """Returns the row of another take that has the item last before this beat fetches it, or None if there is none."""
    rig = beat.id_data
    if beat.kind not in WITH_ITEMS or beat.kind == "RECEIVE" or beat.item is None:
        return None
    own = rows_with(rig, beat.item)
    if at := [each.uid for each in own].index(beat.uid):
        return _followed(own[at - 1], rig) if own[at - 1].kind == "GIVE" else None
    for other in with_partners([rig], beat.item)[1:]:
        first = _until_received(rows_with(other, beat.item))
        gives = any(each.kind == "GIVE" for each in first)
        # Of two that both begin by giving it away, the upper one has it first.
        is_before = other.footwork.take.order < rig.footwork.take.order and own[-1].kind != "RECEIVE"
        if first and (is_before or not gives):
            return _followed(first[-1], rig)
    return None


def _until_received(rows: list[Any]) -> list[Any]:
    return rows[: next((at for at, row in enumerate(rows) if row.kind == "RECEIVE"), len(rows))]


def _followed(row: Any, fetcher: Any) -> Any:
    """Returns the last row that has the item as it goes from hand to hand, short of the fetcher's own."""
    seen = set()
    while row.kind == "GIVE" and (key := (row.id_data, row.uid)) not in seen:
        seen.add(key)
        received = other_side(row)
        if received is None or not received.use or received.id_data == fetcher:
            break
        rows = rows_with(received.id_data, received.item)
        later = _until_received(rows[[each.uid for each in rows].index(received.uid) + 1 :])
        row = next((each for each in later if each.kind == "GIVE"), later[-1] if later else received)
    return None if row.id_data == fetcher else row
