"""Solves one beat, and stores what comes of it."""

from collections.abc import Generator
from dataclasses import replace
from typing import Any

import numpy as np

from ..scene.jobs import Work
from ..scene.keys.verify import Verifier
from ..scene.rig.drivers import is_rigged
from ..scene.settings.controls import show_controls
from ..solvers.arrays import Array
from ..solvers.beats.blocking import Blocking
from ..solvers.beats.carrying import handled_within, spells_of
from ..solvers.beats.crowds import must_leave
from ..solvers.beats.keying import Ending, Keyed, continued, is_same_pose, key_beat, last_values
from ..solvers.beats.model import Segment, Spell, State
from ..solvers.beats.solving import Ask
from ..solvers.errors import BlockedError, FootworkError
from ..solvers.navigation.routes import NoRouteError
from ..solvers.packing import digest, pack
from ..solvers.rig.channels import Channel
from ..solvers.world.model import World
from . import handovers, items, patching, regions
from .gateways import look_for_gateways
from .records import Record
from .results import Drafts
from .rigid import travel_of
from .rows import kind_of, show_frames
from .slots import Slot
from .staging import unkeyed_values
from .traces import ending_of


def _asks(slot: Slot, start: State) -> tuple[Ask, Ask | None]:
    """Also how it would be asked if the next beat were not locked."""
    reading = slot.reading
    if slot.rigid:
        solved = ending_of(slot.beat) if slot.beat.result else None
        first, last = slot.rigid.span
        end = solved.state if solved else None
        if solved and solved.state.frame != last:
            end = handled_within(solved.state, solved.spells, last - first)
        request = slot.rigid.request(reading, end and slot.with_known_items(end))
    else:
        request = slot.asked.request()
    ask = Ask(
        slot.actor, request, start, next_frame=slot.next_frame, last_frame=slot.last_frame, rides_until=slot.rides_until
    )
    following = None
    if slot.next_asked and slot.minds_next:
        try:
            following = slot.next_asked.as_next or slot.next_asked.request()
        except FootworkError:  # which that beat will report
            following = None
    if slot.next_rigid is None:
        return replace(ask, following=following), None
    natural = None
    if slot.following.kind != "KEYS" and not slot.next_rigid.cuts and not slot.rigid:
        is_free = slot.beat.use_length or slot.asked.ignores_next
        natural = replace(ask, following=None if is_free else following, next_frame=None)
        natural = replace(natural, next_frame=slot.next_frame) if slot.following.use_start else natural
    return replace(ask, following=slot.next_rigid.opening(reading)), natural


def _without_leavers(world: World, places: Array, leg: float, all_leave: bool) -> World:
    """Those that have not set off are solved later, and can then make way."""
    staying = [body for body in world.bodies if body.has_set_off or not (all_leave or must_leave(body, places, leg))]
    return world if len(staying) == len(world.bodies) else world.with_bodies(staying)


def _solve(slot: Slot, before: Ending, record: Record) -> Generator[Work, Any, Keyed]:
    """It is given the part of the world round its places, and more if it goes outside that, or fails in it."""
    reading = slot.reading
    start = slot.begun_on(before.state)
    ask, natural = _asks(slot, start)
    keyer = replace(reading.keyer, displaced=reading.keyer.displaced | before.channels.keys())
    keyer = keyer if slot.rigid else slot.asked.keyer(keyer)
    leg = ask.actor.character.leg
    places = ask.request.places(ask.actor).reshape(-1, 3)
    joined = [ask.following.places(ask.actor)] if ask.following and slot.next_rigid else []
    joined += [ask.following.places(ask.actor)[:1]] if isinstance(ask.following, Blocking) else []
    points = np.vstack([start.poses.root, places, *joined])
    record.region = regions.region_round(points, leg)
    record.horizon = reading.horizon(start.frame)
    all_leave = False
    while True:
        world = slot.world(record.region, record.horizon)
        try:
            keyed = yield Work(key_beat, (ask, natural, _without_leavers(world, places, leg, all_leave), keyer))
        except FootworkError as error:
            may_make_way = not (all_leave or all(body.has_set_off for body in world.bodies))
            if wider := regions.wider(slot, record.region, record.horizon, world, error):
                record.region = wider
            elif isinstance(error, BlockedError) and may_make_way:
                all_leave = True
            else:
                if isinstance(error, BlockedError | NoRouteError):
                    yield from look_for_gateways(slot, ask, world, error)
                raise
            continue
        record.region = regions.with_course(record.region, keyed.trace.course, leg)
        if keyed.trace.frames[-1 - bool(keyed.segment.still_after)] > record.horizon:
            record.horizon = reading.horizon(keyed.segment.end.frame)
        if slot.world(record.region, record.horizon).digest == world.digest:
            return keyed


def solve(slot: Slot, drafts: Drafts) -> Generator[Work | float, Any, None]:
    """The beat is written whole, or not at all."""
    reading = slot.reading
    record = Record.of(slot.beat)
    before = slot.start.ending() or Ending(reading.opening_state(), {})
    if found := (yield from patching.solve_excerpt(slot)):
        keyed, rows = found
        if patching.store_excerpt(slot, drafts, keyed, (yield from _checked_channels(slot, keyed, before)), rows):
            return
    keyed = yield from _solve(slot, before, record)
    channels = yield from _checked_channels(slot, keyed, before)
    items.require_knockable(reading, keyed.segment.knocks, [])
    _store(slot, drafts, record, before, keyed, channels)


def _checked_channels(slot: Slot, keyed: Keyed, before: Ending) -> Generator[Work | float, Any, list[Channel]]:
    if keyed.keys is None:
        return []
    reading = slot.reading
    keys = keyed.keys
    # In a crowd, one plain skeleton that has followed its keys answers for all that are like it.
    kind = None if is_rigged(reading.rig) else (reading.shape, reading.rigging_digest, reading.rig.footwork.travel)
    is_plain = kind and not (reading.rig.parent or reading.rig.constraints or reading.own.players)
    if not (is_plain and kind in reading.cast.proven):
        keys = yield from Verifier(reading.rig, reading.scene, unkeyed_values(reading.own), keyed.first).verify(keys)
        reading.cast.proven |= {kind} if is_plain and keys is keyed.keys else set()
    keys = keys if slot.rigid else slot.asked.rekeyed(keys)
    reader = None if slot.rigid else slot.asked.more_channels
    more = [_lasting(each, keys.frame_count) for each in (reader(keyed.segment.phases) if reader else [])]
    paths = {each.path for each in more}
    return continued([each for each in keys.channels if each.path not in paths] + more, before.channels)


def _lasting(channel: Channel, count: int) -> Channel:
    """Returns it cut to this many frames, or holding its last value until then."""
    if len(channel.values) in (1, count):
        return channel
    kept, corners = (
        rows if rows is None else np.union1d(rows[rows < count], [min(len(channel.values), count) - 1, count - 1])
        for rows in (channel.kept, channel.corners)
    )
    values = channel.values[np.minimum(np.arange(count), len(channel.values) - 1)]
    return replace(channel, values=values, kept=kept, corners=corners)


def _store(slot: Slot, drafts: Drafts, record: Record, before: Ending, keyed: Keyed, channels: list[Channel]) -> None:
    reading = slot.reading
    beat = slot.beat
    segment = keyed.segment
    start = slot.start.frame
    ending = Ending(segment.end, last_values(channels), _spells(slot, segment))
    if slot.rigid:
        ending = _store_link(slot, drafts, record, keyed, channels) or ending
    else:
        assert keyed.keys is not None
        keys = digest(channels, keyed.first)
        if keys != record.keys or not beat.result or record.shift or record.is_migrated:
            drafts.retire(beat, "result", record.is_migrated)
            name = f"{reading.name} {beat.name}"
            beat.result = drafts.new_action(name, channels, keyed.first, keyed.keys.frame_count, reading.own)
        drafts.retire(beat, "link")
        items.store(slot, drafts, record, segment)
        record.keys = keys
        record.span = [start, segment.end.frame]
        record.shift = 0.0
        record.length = beat.length * beat.use_length
        record.is_migrated = record.is_unlocked = False
        record.kept = slot.asked.kept | travel_of(reading, segment) | handovers.to_keep(segment)
        record.behaviours = [(name, start + segment.still_before * bool(row) + row) for name, row in segment.behaviours]
        record.figures = dict(segment.figures)
    record.notes = [*(keyed.keys.notes if keyed.keys else ()), *segment.notes]
    record.notes += items.moved_from_lock(slot, before.state) + items.taken_back(reading, beat, record)
    record.end = segment.end.frame
    record.ending = digest(ending)
    record.parts = slot.parts(record)
    record.error = ""
    record.is_pending = False
    record.save(beat)
    beat.ending = pack(ending)
    beat.trace = pack(keyed.trace)
    show_controls(reading.rig, reading.keyer.controls.jobs)
    show_frames(beat, start, record.end)
    if not slot.rigid and (finish := getattr(kind_of(beat), "finish", None)):
        finish(reading, beat)


def _spells(slot: Slot, segment: Segment) -> dict[str, Spell]:
    """A locked beat keeps those that it was solved with."""
    if not slot.rigid:
        return spells_of(segment)
    solved = ending_of(slot.beat) if slot.beat.result else None
    return solved.spells if solved else {}


def _store_link(slot: Slot, drafts: Drafts, record: Record, keyed: Keyed, channels: list[Channel]) -> Ending | None:
    """Returns the ending that a locked beat was solved with, if it still ends so: what follows then stays as it is."""
    beat = slot.beat
    reading = slot.reading
    assert slot.rigid is not None
    drafts.retire(beat, "link")
    record.link_start = keyed.first
    if keyed.keys:
        name = f"{reading.name} {beat.name} Link"
        beat.link = drafts.new_action(name, channels, keyed.first, keyed.keys.frame_count, reading.own)
    if beat.kind == "KEYS":
        record.span = [each + slot.rigid.shift for each in slot.rigid.span]
        record.shift = slot.rigid.shift
        record.keys = slot.rigid.keys
    if not record.is_migrated:
        items.store(slot, drafts, record, keyed.segment)
    solved = ending_of(beat) if beat.result and not keyed.keys else None
    if solved is None:
        return None
    end = keyed.segment.end
    is_same = is_same_pose(solved.state.poses.heads(), end.poses.heads(), reading.actor.character.leg)
    if is_same and solved.state.frame == end.frame and solved.state.held.keys() == end.held.keys():
        return solved
    return Ending(end, solved.channels, solved.spells)
