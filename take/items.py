"""The keys of the items that beats carry. They follow the hands as those are seen, through layers and passes."""

from collections.abc import Generator
from dataclasses import replace
from typing import Any

import numpy as np

from ..scene.keys import props, stamps
from ..scene.rig.performance import Recorder
from ..scene.set.members import ancestors
from ..solvers.arrays import Array, norm
from ..solvers.beats.carrying import spells_of
from ..solvers.beats.door import LEAF
from ..solvers.beats.model import Segment, State
from ..solvers.errors import FootworkError
from ..solvers.packing import digest, pack, unpack
from ..solvers.passes.holding import Held, held_between, in_moved_hands
from ..solvers.physics.things import Knock
from . import layout
from .movables import door_of
from .own_keys import action_digest, player_digest
from .reading import Reading
from .records import Record
from .results import Drafts, pose_action
from .rows import used_beats, used_passes
from .slots import Slot
from .staging import staged

_SAME_PLACE = 0.005  # metres


def is_edited(row: Any) -> bool:
    """`row` is one of a beat's `carried`."""
    return bool(row.result and stamps.is_stamped(row.result) and stamps.changes_to(row.result).is_edited)


def _key(reading: Reading, drafts: Drafts, row: Any, name: str, first: int, matrices: Array) -> None:
    row.result = drafts.adopt(props.prop_action(row.item, reading.scene, name, first, matrices), name)


def _require_no_later_move(reading: Reading, obj: Any, frame: int, under: list[Any]) -> None:
    """A take above, and a beat `under` a pass, are solved first. They would find the thing where it no longer is."""
    for move in (move for move in reading.moves_of(obj, under) if move.first > frame):
        other = move.row.id_data
        if other == reading.rig:
            raise FootworkError(
                f'it knocks "{obj.name}" on frame {frame}, before beat "{move.row.name}" moves that; '
                f"end the pass by frame {Record.of(move.row).span[0]}, so that the beat goes on from it."
            )
        raise FootworkError(
            f'it knocks "{obj.name}" on frame {frame}, before "{other.name}" moves that on frame {move.first}; '
            f"under Crowd, set its Order below {other.footwork.take.order}."
        )


def taken_back(reading: Reading, row: Any, record: Record) -> list[str]:
    """Returns a note for each thing that the row knocks, and that a later key of its own makes jump."""
    notes = []
    for own, (first, _), hands in zip(row.carried, record.carried, record.hands, strict=False):
        keys = reading.cast.read_loose(own.item, reading.first).keys if own.item in reading.cast.loose else ()
        if not hands and (later := [key for key in keys if key > first]):
            notes.append(f'"{own.item.name}" jumps back to its own keys on frame {later[0]}; delete or move them.')
    return notes


def require_knockable(reading: Reading, knocks: list[Knock], under: list[Any]) -> None:
    """For before any of a row is written."""
    objects = {obj.name: obj for obj in reading.cast.loose}
    for knock in knocks:
        if knock.name not in objects:
            raise FootworkError(f'"{knock.name}" was deleted or renamed during the bake; solve again.')
        _require_no_later_move(reading, objects[knock.name], knock.first, under)


def store_knocks(reading: Reading, drafts: Drafts, row: Any, record: Record, knocks: list[Knock]) -> None:
    """Adds them to the row's `carried`."""
    objects = {obj.name: obj for obj in reading.cast.loose}
    for knock in knocks:
        own = row.carried.add()
        own.item = objects[knock.name]
        _key(reading, drafts, own, f"{knock.name} {reading.name} {row.name}", knock.first, knock.matrices)
        own.motion = pack(held_between(knock.matrices, reading.rate, False, None))
        record.carried.append([knock.first, knock.first + len(knock.matrices) - 1])
        record.hands.append([])


def store(slot: Slot, drafts: Drafts, record: Record, segment: Segment) -> None:
    """A locked beat keeps its keys of the items that it handles, and all of them if some have been edited."""
    reading = slot.reading
    beat = slot.beat
    if slot.rigid and beat.is_locked and any(map(is_edited, beat.carried)):
        return
    kept = (
        record.figures.get("own items", 0) if slot.rigid and (beat.item or door_of(beat) or beat.kind == "FALL") else 0
    )
    while len(beat.carried) > kept:
        drafts.retire(beat.carried[-1], "result", record.is_migrated)
        drafts.items.add(beat.carried[-1].item)
        beat.carried.remove(len(beat.carried) - 1)
    del record.carried[kept:]
    del record.hands[kept:]
    items = {uid: obj for obj, uid in reading.item_ids.items()} | {LEAF: door_of(beat)}
    spells = spells_of(segment)
    store_knocks(reading, drafts, beat, record, segment.knocks)
    for uid, motion in segment.props.items():
        start = segment.still_before + motion.first
        first = slot.start.frame + start
        row = beat.carried.add()
        row.item = items[uid]
        _key(reading, drafts, row, f"{row.item.name} {reading.name} {beat.name}", first, motion.matrices)
        last = spells[uid].last if uid in spells else None
        is_taken = uid in spells and motion.first > segment.kept
        row.motion = pack(held_between(motion.matrices, reading.rate, is_taken, last and last - start))
        record.carried.append([first, first + len(motion.matrices) - 1])
        record.hands.append([int(side) for side in motion.grip.sides] if motion.grip else [])
    if not slot.rigid:
        is_only_carried = door_of(beat) or beat.kind == "FALL"  # what it has in hand is then not its own
        segment.figures["own items"] = record.hands.count([]) if is_only_carried else len(beat.carried)


def moved_from_lock(slot: Slot, start: State) -> list[str]:
    """Returns a note if a locked beat reaches for an item that is no longer where it was."""
    reading = slot.reading
    notes = []
    for row, (first, _) in zip(slot.beat.carried, slot.record.carried, strict=False):
        uid = reading.item_ids.get(row.item, "")
        is_fetched = slot.beat.kind != "RECEIVE" and uid in reading.items and uid not in start.held
        if slot.rigid and row.motion and is_fetched:
            item = start.moved.get(uid, reading.items[uid]).on(first)
            if norm(item.origin - unpack(Held, row.motion).matrices[0, :3, 3]) > _SAME_PLACE:
                notes.append(f'"{row.item.name}" jumps into the hand on frame {first}; unlock "{slot.beat.name}".')
    return notes


def _over(reading: Reading, first: int, last: int) -> str:
    """The digest of all that plays over the beats on these frames, or "" if nothing does."""
    rig = reading.rig
    own = reading.own
    plays = layout.edits_plays(used_beats(rig))
    found: list[Any] = [
        (action_digest(each.action), each.start) for each in plays if each.start < last and first < each.end
    ]
    for row in (row for row in used_passes(rig) if row.result):
        record = Record.of(row)
        if record.span[0] < last and (first < record.end or record.kept.get("extrapolation") == "HOLD_FORWARD"):
            found.append((action_digest(row.result), record.span, record.end))
    found += map(player_digest, (*own.gestures, *own.layers))
    return digest(found) if found else ""


def _due(reading: Reading, beat: Any) -> dict[int, str]:
    """By their places, the beat's items that do not follow what is seen now. One that a pin holds on to stays."""
    if not beat.carried:
        return {}
    record = Record.of(beat)
    pinned = {obj for pin in reading.rig.footwork.pins if pin.target for obj in (pin.target, *ancestors(pin.target))}
    due = {}
    for at, (row, frames, sides) in enumerate(zip(beat.carried, record.carried, record.hands, strict=False)):
        over = "" if row.item in pinned else _over(reading, *frames)
        if over != row.followed and row.item and row.motion and sides and not is_edited(row):
            due[at] = over
    return due


def has_fallen_behind(reading: Reading, beat: Any) -> bool:
    return bool(_due(reading, beat))


def _hands(reading: Reading, sides: list[int], frames: range, is_seen: bool) -> Array:
    """Returns their (frame, hand, 4, 4) matrices, as they are seen or as the beats alone have them."""
    rig = reading.rig
    own = reading.own
    stance = reading.measured.bare.stance
    recorder = Recorder(rig, reading.scene, [stance.rig.names[stance.roles.arms[side][2]] for side in sides])
    played = layout.lay_out(rig, own, pose_action(rig), passes=None if is_seen else [], with_edits=is_seen)
    if not is_seen:
        played = replace(played, tracks=[track for track in played.tracks if track[0] != layout.GESTURES])
    with staged(reading.scene, own, played, [] if is_seen else [*own.gestures, *own.layers]) as actor:
        for frame in frames:
            recorder.add(actor.double, [], actor.at(frame))
    return recorder.finish().world


def follow_hands(reading: Reading, drafts: Drafts) -> Generator[float, None, bool]:
    """Returns whether any item was due."""
    was_due = False
    for beat in used_beats(reading.rig):
        for at, over in _due(reading, beat).items():
            was_due = True
            row = beat.carried[at]
            record = Record.of(beat)
            first, last = record.carried[at]
            held = unpack(Held, row.motion)
            matrices = held.matrices.astype(float)
            if over:
                hands = (_hands(reading, record.hands[at], range(first, last + 1), each) for each in (False, True))
                matrices = in_moved_hands(held, *hands)
            if row.followed or not np.allclose(matrices, held.matrices, atol=1e-5):
                drafts.retire(row, "result")
                _key(reading, drafts, row, f"{row.item.name} {reading.name} {beat.name}", first, matrices)
            row.followed = over
            yield 1.0
            reading.stack_changed()
    return was_due
