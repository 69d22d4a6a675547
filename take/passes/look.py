"""Look."""

from typing import Any

import numpy as np

from ...scene.jobs import Steps, Work
from ...scene.rig.performance import Recorder
from ...solvers.arrays import Array, interpolate
from ...solvers.errors import FootworkError
from ...solvers.passes.look import look
from ...solvers.passes.span import Span
from ...solvers.rig.editing import bones_to_record
from ..partners import WITH_ITEMS
from ..reading import Reading
from ..records import Record
from ..rows import used_beats
from .model import PassResult, Under
from .shared import body_part, rigging_of, span_of

_EASE = 0.6  # seconds in which the head turns to the target, and back


def _span(reading: Reading, first: int, last: int) -> Span:
    return span_of(reading, first, last, round(_EASE * reading.rate))


def _points(reading: Reading, row: Any, span: Span) -> Array:
    """Returns where the target is on each frame. A character is looked in the face."""
    target = row.look.target
    if not reading.is_in_scene(target) or reading.is_own(target):
        raise FootworkError(f'"{row.name}" has no Target apart from the character; choose one, or remove the pass.')
    frames, points = reading.cast.sight_of(target, (span.first, int(span.frames[-1])))
    return interpolate(span.frames, frames, points).round(4)


def parts(reading: Reading, row: Any, first: int, last: int) -> dict[str, Any]:
    points = _points(reading, row, _span(reading, first, last))
    return {**body_part(reading), "its target": points, "its settings": row.look.amount}


def _handling(rig: Any, frames: Array) -> Array:
    """Whether a hand is taking an item, or setting it down, on each frame."""
    is_busy = np.zeros(len(frames), dtype=bool)
    for record in (Record.of(beat) for beat in used_beats(rig) if beat.kind in WITH_ITEMS):
        begins = min((frame for name, frame in record.behaviours if name in ("Reach", "Transfer")), default=record.end)
        is_busy |= (frames >= begins) & (frames <= record.end)
    return is_busy


def solve(reading: Reading, row: Any, first: int, last: int) -> Steps:
    rigging = rigging_of(reading, needs_legs=True)
    character = reading.measured.bare
    if not character.plan.neck if character.plan else character.stance.head < 0:
        raise FootworkError("it has no head to look with; choose one under Bones and Body.")
    span = _span(reading, first, last)
    points = _points(reading, row, span)
    under = Under(reading, row)
    recorder = Recorder(reading.rig, reading.scene, bones_to_record(rigging))
    before = yield from under.record(recorder, span.frames, [], (0, 0.7))
    is_busy = _handling(reading.rig, span.frames)
    edit, notes = yield Work(look, (rigging, before, points, row.look.amount, is_busy, span), 0.7, 1)
    channels = yield from under.verified(edit, span.frames)
    return PassResult(channels, span.first, len(span), notes)
