"""Solves one pass, and stores what comes of it."""

from collections.abc import Generator
from dataclasses import replace
from typing import Any

import numpy as np

from ..scene.keys import actions, nla
from ..solvers.arrays import Array
from ..solvers.packing import digest
from ..solvers.rig.channels import Channel
from ..solvers.rig.layering import under_layer
from . import items, layout, spans
from .own_keys import action_digest, player_digest
from .passes.model import PassResult, Under
from .reading import Reading
from .records import Record
from .results import Drafts
from .rows import actions_of, kind_of, show_frames
from .staging import staged

_EASING = 250  # frames: the most that a pass eases in and out over
UNDER = "the motion under it"


def _keys_digest(row: Any, record: Record) -> str:
    """It is the same whether or not the row is locked. That of a KEYS beat's action is in its fingerprint."""
    keys = [action_digest(action) for action in actions_of(row)]
    return digest(keys, row.kind == "KEYS" and record.parts.get("its keys"), record.span, record.end)


def parts_of(reading: Reading, row: Any) -> dict[str, str]:
    first, last = spans.frames_of(row, reading.scene)
    under = Under(reading, row)
    own = reading.own
    reach = [first - _EASING, last + _EASING]
    lower = []
    for each in (*under.beats, *(each for each in under.passes if each.result)):
        record = Record.of(each)
        is_last = bool(under.beats) and each == under.beats[-1]
        if record.span and record.span[0] <= max(reach[1], last) and (min(reach[0], first) <= record.end or is_last):
            lower.append(_keys_digest(each, record))
    parts = {label: digest(value) for label, value in kind_of(row).parts(reading, row, first, last).items()}
    parts["its frames"] = digest(first, last, reading.rate)
    parts[UNDER] = digest(lower, [player_digest(user) for user in own.solid], reading.opening_digest)
    if under.sees_layers:
        edits = [action_digest(beat.edits) for beat in under.beats if beat.edits]
        parts["a layer"] = digest([player_digest(user) for user in own.layers], edits)
    return parts


def changes(reading: Reading, row: Any) -> list[str]:
    stored = Record.of(row).parts if row.result else {}
    return [label for label, value in parts_of(reading, row).items() if stored.get(label) != value]


def is_undermined(reading: Reading, row: Any) -> bool:
    """Whether the motion under a locked pass is no longer that which its keys were made from."""
    return UNDER in Record.of(row).parts and UNDER in changes(reading, row)


def solve(reading: Reading, row: Any, drafts: Drafts) -> Generator[Any, Any, None]:
    first, last = spans.frames_of(row, reading.scene)
    result: PassResult = yield from kind_of(row).solve(reading, row, first, last)
    reading.stack_changed()
    channels = _below_layers(Under(reading, row), result)
    record = Record.of(row)
    items.require_knockable(reading, result.knocks, Under(reading, row).beats)
    keys = digest(channels, result.first, result.count)
    if keys != record.keys or not row.result or record.shift or record.is_migrated:
        drafts.retire(row, "result", record.is_migrated)
        row.result = drafts.new_action(f"{reading.name} {row.name}", channels, result.first, result.count, reading.own)
    drafts.retire_carried(row)
    record.carried, record.hands = [], []
    items.store_knocks(reading, drafts, row, record, result.knocks)
    record.keys = keys
    record.span = [result.first, result.first + result.count - 1]
    record.end = record.span[1]
    record.shift = 0.0
    record.kept = {"extrapolation": "HOLD_FORWARD" if result.holds_forward else "NOTHING"}
    record.figures = result.figures
    record.notes = [note for note in result.notes if note] + items.taken_back(reading, row, record)
    record.is_migrated = record.is_unlocked = record.is_pending = False
    record.error = ""
    record.save(row)
    show_frames(row, first, last)
    reading.stack_changed()
    record = Record.of(row)
    record.parts = parts_of(reading, row)
    record.save(row)


def _below_layers(under: Under, result: PassResult) -> list[Channel]:
    """A pass that holds on what is seen lies under the animator's layers, so what those add is taken out again."""
    own = under.reading.own
    blends: dict[str, str] = {}
    for user in own.layers if under.sees_layers else ():
        blends |= dict.fromkeys(own.paths[user], user.blend_type if nla.is_strip(user) else user.action_blend_type)
    for play in layout.edits_plays(under.beats) if under.sees_layers else ():
        blends |= dict.fromkeys(actions.paths_of(play.action), "COMBINE")
    paths = [channel.path for channel in result.channels if channel.path in blends]
    if not paths:
        return result.channels
    frames = range(result.first, result.first + result.count)
    bare, seen = (_channel_values(under, paths, frames, with_layers) for with_layers in (False, True))
    return [
        replace(each, values=under_layer(each, bare[each.path], seen[each.path], blends[each.path]), kept=None)
        if each.path in blends
        else each
        for each in result.channels
    ]


def _channel_values(under: Under, paths: list[str], frames: range, with_layers: bool) -> dict[str, Array]:
    own = under.reading.own
    rows = []
    with staged(under.reading.scene, own, under.layout(with_layers), [] if with_layers else own.layers) as actor:
        for frame in frames:
            seen = actor.double.evaluated_get(actor.at(frame))
            rows.append([actions.value_at(seen, path) for path in paths])
    return {path: np.array([row[at] for row in rows]) for at, path in enumerate(paths)}
