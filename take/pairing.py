"""Keeps a Receive row in the receiver's take for each Give, and no other."""

from collections.abc import Iterable
from typing import Any

from ..scene.keys import stack
from ..scene.rig import characters
from ..scene.settings.copying import restore
from ..solvers.errors import about
from . import editing, upkeep
from .cast import Cast
from .partners import other_side, partner_of, with_partners
from .reading import Reading
from .results import Drafts
from .rows import find, index_of


def pair_up(rig: Any, scene: Any) -> list[str]:
    """For all that it gives, and all that it has been given. Returns notes."""
    notes = []
    armatures = (obj for obj in scene.objects if obj.type == "ARMATURE" and not obj.library)
    for other in list(armatures):
        rows = (row for row in other.footwork.beats if row.kind == "RECEIVE" and rig in (other, row.target))
        for uid in [row.uid for row in rows if other_side(row) is None]:
            with about(other.name):
                notes += editing.remove_row(find(other, uid), scene)
    for beat in (beat for beat in rig.footwork.beats if beat.kind == "GIVE" and partner_of(beat)):
        restore(other_side(beat) or _add_receive(beat, scene), {"item": beat.item, "use": beat.use})
    return notes


def _add_receive(give: Any, scene: Any) -> Any:
    """It goes last, or else before the next hand-over between the same two."""
    receiver = partner_of(give)
    later = (row for row in give.id_data.footwork.beats[index_of(give) + 1 :] if partner_of(row) == receiver)
    index = min((index_of(row) for row in map(other_side, later) if row), default=None)
    with about(receiver.name):
        stack.require_editable(receiver)
        upkeep.claim(receiver, scene)
        row = editing.add_beat(receiver, scene, "RECEIVE", index, {})
    restore(row, {"target": give.id_data, "give_uid": give.uid})
    return row


def paired(rigs: Iterable[Any], scene: Any) -> tuple[list[Any], list[str]]:
    """Returns these with all that hand-overs lead to, each set up and with its rows. Also returns notes."""
    found = list(rigs)
    notes = []
    for rig in found:
        if any(beat.kind in ("GIVE", "RECEIVE") for beat in rig.footwork.beats):
            with about(rig.name):
                upkeep.claim(rig, scene)
                if not rig.footwork.is_set_up:
                    characters.remember(rig, Reading(rig, Cast(scene), Drafts(rig)).measured.bare)
            notes += pair_up(rig, scene)
            found += [each for each in with_partners([rig]) if each not in found and not each.library]
    return found, notes
