"""A clip, or an action of the animator's, on the upper body."""

from collections.abc import Generator
from typing import Any

import numpy as np

from ...scene import libraries
from ...scene.jobs import Steps, Work
from ...scene.keys import actions, companions
from ...scene.rig.performance import Recorder
from ...scene.rig.recordings import action_range, moved_bones, slot_for
from ...scene.rig.sampling import play_only, understudy
from ...solvers.arrays import Array, ramp
from ...solvers.errors import FootworkError
from ...solvers.passes.gesturing import gesture, turns_of_clip
from ...solvers.rig.editing import bones_to_record
from ...solvers.rig.rigging import Rigging
from ..own_keys import action_digest
from ..reading import Reading
from ..records import Record
from ..rows import used_beats
from ..staging import unkeyed_values
from .model import PassResult, Under
from .shared import MAX_FRAMES, body_part, rigging_of, span_in_motion

_EASE = 0.4  # seconds


def _stored_clip(reading: Reading, row: Any) -> Any:
    clips = libraries.stored_clips(reading.rig)
    if row.gesture.clip not in clips:
        raise FootworkError(f'the library has no clip "{row.gesture.clip}"; choose one in the list.')
    return clips[row.gesture.clip]


def parts(reading: Reading, row: Any, first: int, last: int) -> dict[str, Any]:
    settings = row.gesture
    if not (settings.clip or settings.action):
        raise FootworkError(f'"{row.name}" has nothing to play; choose a Clip or an Action, or remove the pass.')
    action = settings.action
    source = (
        _stored_clip(reading, row).digest if settings.clip else action_digest(action, slot_for(reading.rig, action))
    )
    asked = settings.mask, settings.amount, settings.repeat, settings.trim_start, row.use_range
    return {**body_part(reading), "its clip": source, "its settings": asked}


def _source(reading: Reading, row: Any, rigging: Rigging) -> Generator[Work, Any, tuple[Array, int | None]]:
    """Returns the skeleton's turns, and for an action the frame on which its keys begin."""
    if row.gesture.clip:
        clip = libraries.read_entry(_stored_clip(reading, row)).clip
        return (yield Work(turns_of_clip, (clip, rigging.character, reading.rate), 0, 0.2)), None
    rig, action = reading.rig, row.gesture.action
    slot = slot_for(rig, action)
    start, end = map(round, action_range(action, slot))
    if not moved_bones(rig, action, slot) or end - start > MAX_FRAMES:
        raise FootworkError(f'"{action.name}" moves no bone of it, or is too long; add it to the library as a clip.')
    recorder = Recorder(rig, reading.scene, bones_to_record(rigging))
    with understudy(rig, reading.scene) as actor:
        play_only(actor.double, action)
        actions.assign(actor.double.animation_data, action, slot)
        companions.set_values(actor.double, unkeyed_values(reading.own))
        for frame in range(start, end + 1):
            recorder.add(actor.double, [], actor.at(frame))
    return recorder.finish().poses(rigging).turns, start


def solve(reading: Reading, row: Any, first: int, last: int) -> Steps:
    parts(reading, row, first, last)  # which refuses a pass with no source
    rigging, settings = rigging_of(reading, needs_legs=True), row.gesture
    if not rigging.character:
        raise FootworkError("a gesture needs a biped; key the creature on a layer instead.")
    turns, keyed_on = yield from _source(reading, row, rigging)
    length = len(turns) - 1
    begins = (first if row.use_range or keyed_on is None else keyed_on) - round(settings.trim_start * reading.rate)
    if length and not settings.repeat:
        first, last = max(first, begins), min(last, begins + length)
    if first > last:
        raise FootworkError(f'"{row.name}" has no frames within the take; give it its Own Range, or lower From.')
    ease = round(_EASE * reading.rate)
    span, holds = span_in_motion(reading, first, last, ease)
    rows = span.frames - begins
    rows = rows % length if settings.repeat and length else np.clip(rows, 0, length)
    carrying = np.zeros(len(span))
    for record in map(Record.of, used_beats(reading.rig)):
        for (start, end), hands in zip(record.carried, record.hands, strict=False):
            outside = np.maximum(start - span.frames, span.frames - end)
            carrying = np.maximum(carrying, ramp(outside, ease, 0) * (len(hands) > 1))
    under = Under(reading, row)
    recorder = Recorder(reading.rig, reading.scene, bones_to_record(rigging))
    before = yield from under.record(recorder, span.frames, [], (0.2, 0.8))
    edit = yield Work(
        gesture, (rigging, before, turns, rows, settings.mask, settings.amount * span.fade, carrying), 0.8, 1
    )
    return PassResult((yield from under.verified(edit, span.frames)), span.first, len(span), holds_forward=holds)
