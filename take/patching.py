"""Solves and keys only the neighbourhood of moved prints, where that gives what solving the whole walk would."""

from collections.abc import Generator
from dataclasses import replace
from typing import Any

from ..scene.jobs import Work
from ..scene.keys import actions, companions, patches
from ..solvers.beats.excerpts import Excerpt, excerpt_for, with_excerpt
from ..solvers.beats.footprints import Footprints
from ..solvers.beats.keying import Keyed, continued, key_beat
from ..solvers.beats.solving import Ask
from ..solvers.errors import FootworkError
from ..solvers.footprints.prints import Prints
from ..solvers.packing import digest, pack, unpack
from ..solvers.rig.channels import Channel
from . import regions
from .records import Record
from .results import Drafts
from .slots import Slot
from .traces import trace_of

PRINTS = "its prints"


def _excerpt(slot: Slot, record: Record) -> Excerpt | None:
    settings = slot.reading.rig.footwork
    is_dense = settings.key_style == "DENSE" and not settings.key_tolerance and settings.travel != "IN_PLACE"
    if not is_dense or slot.rigid or record.shift or slot.changes() != [PRINTS]:
        return None
    request = slot.asked.request()
    is_plain = isinstance(request, Footprints) and record.notes == list(request.notes) and not slot.beat.carried
    if not is_plain or companions.companions_of(slot.beat.result):
        return None
    return excerpt_for(unpack(Prints, record.kept["prints"]), request.prints, slot.actor)


def solve_excerpt(slot: Slot) -> Generator[Work, Any, tuple[Keyed, slice] | None]:
    """Returns it with the rows that have changed, or None if the whole must be solved, as when it has a note."""
    record = Record.of(slot.beat)
    if (excerpt := _excerpt(slot, record)) is None:
        return None
    reading = slot.reading
    start = replace(reading.opening_state(), frame=round(record.figures["prints_frame"]) + excerpt.first)
    ask = Ask(slot.actor, Footprints(excerpt.prints), replace(start, is_posed=False))
    if regions.with_course(record.region, excerpt.prints.positions, slot.actor.character.leg) != record.region:
        return None
    before = slot.start.ending()
    keyer = replace(reading.keyer, displaced=reading.keyer.displaced | (before.channels.keys() if before else set()))
    try:
        keyed = yield Work(key_beat, (ask, None, slot.world(record.region, record.horizon), keyer))
    except FootworkError:
        return None
    return None if keyed.segment.notes or keyed.keys.notes else (keyed, excerpt.changed)


def store_excerpt(slot: Slot, drafts: Drafts, keyed: Keyed, channels: list[Channel], rows: slice) -> bool:
    """Says whether it has joined the keys that the beat has. Otherwise nothing has changed."""
    beat = slot.beat
    first, last = keyed.first + rows.start, keyed.first + rows.stop - 1
    channels = [replace(each, values=each.values[rows]) if len(each.values) > 1 else each for each in channels]
    pose = actions.pose_of(actions.curves_of(beat.result), first)
    channels = continued(channels, {each.path: each.values[0] for each in pose})
    if (trace := trace_of(beat)) is None:
        return False
    if (action := patches.patched_copy(beat.result, channels, first, last - first + 1)) is None:
        return False
    drafts.retire(beat, "result")
    drafts.made.append((action, f"{slot.reading.name} {beat.name}"))
    beat.result = action
    beat.trace = pack(with_excerpt(trace, keyed.trace, first, last))
    record = Record.of(beat)
    record.keys = digest(record.keys, channels)
    record.kept |= slot.asked.kept
    record.parts = slot.parts(record)
    record.save(beat)
    return True
