"""Keep Clear."""

from typing import Any

from ...scene.jobs import Steps, Work
from ...scene.rig.performance import Recorder
from ...solvers.passes.clearing import keep_clear
from ...solvers.rig.editing import bones_to_record
from ..reading import Reading
from .model import PassResult, Under
from .shared import body_part, region_of, rigging_of, set_parts, span_in_motion, world_in

_EASE = 0.45  # seconds


def parts(reading: Reading, row: Any, first: int, last: int) -> dict[str, Any]:
    return {**body_part(reading), **set_parts(reading, row, first, last, ("obstacles",))}


def solve(reading: Reading, row: Any, first: int, last: int) -> Steps:
    rigging = rigging_of(reading)
    span, holds = span_in_motion(reading, first, last, round(_EASE * reading.rate))
    under = Under(reading, row)
    recorder = Recorder(reading.rig, reading.scene, bones_to_record(rigging))
    before = yield from under.record(recorder, span.frames, [], (0, 0.3))
    region = region_of(before, rigging)
    edit, notes = yield Work(keep_clear, (rigging, before, span, world_in(reading, region, first, last)), 0.3, 1)
    channels = yield from under.verified(edit, span.frames)
    return PassResult(channels, span.first, len(span), notes, holds, {"region": region})
