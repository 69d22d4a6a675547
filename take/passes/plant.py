"""Plant Feet."""

from typing import Any

import numpy as np

from ...scene.jobs import Steps, Work
from ...scene.rig.performance import Recorder
from ...solvers.errors import FootworkError
from ...solvers.passes.plant import plant_feet
from ...solvers.rig.editing import bones_to_record
from ..reading import Reading
from .model import PassResult, Under
from .shared import body_part, region_of, rigging_of, set_parts, span_in_motion, world_in

_FEWEST = 3  # frames


def _marks(row: Any) -> list[tuple[int, int, int]]:
    return [(int(mark.side == "RIGHT"), mark.frame_start, mark.frame_end) for mark in row.planting.marks]


def parts(reading: Reading, row: Any, first: int, last: int) -> dict[str, Any]:
    return {
        **body_part(reading),
        **set_parts(reading, row, first, last, ("ground",)),
        "its easing": reading.rig.footwork.rules.ease,
        **({"its marks": _marks(row)} if row.planting.marks else {}),
    }


def solve(reading: Reading, row: Any, first: int, last: int) -> Steps:
    rigging = rigging_of(reading, needs_legs=True)
    span, holds = span_in_motion(reading, first, last, reading.rig.footwork.rules.ease)
    if len(span) < _FEWEST:
        raise FootworkError("planting needs at least three frames; choose a longer range.")
    recorder = Recorder(reading.rig, reading.scene, bones_to_record(rigging))
    under = Under(reading, row)
    before = yield from under.record(recorder, span.frames, [], (0, 0.5))
    region = region_of(before, rigging)
    marked = np.zeros((len(span), 2), dtype=bool)
    for side, start, end in _marks(row):
        marked[:, side] |= (span.frames >= start) & (span.frames <= end)
    edit, notes = yield Work(
        plant_feet, (rigging, before, span, world_in(reading, region, first, last), marked), 0.5, 1
    )
    channels = yield from under.verified(edit, span.frames)
    return PassResult(channels, span.first, len(span), notes, holds, figures={"region": region})
