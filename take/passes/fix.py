"""A pose fix."""

from dataclasses import replace
from typing import Any

import numpy as np

from ...scene.jobs import Steps, Work
from ...scene.rig.performance import Recorder
from ...solvers.arrays import ramp
from ...solvers.errors import FootworkError
from ...solvers.packing import unpack
from ...solvers.passes.fixing import Fix, control_channels, fix_pose
from ...solvers.rig.editing import bones_to_record
from .. import spans
from ..reading import Reading
from ..rows import place_of_pass, used_passes
from .model import PassResult, Under, over
from .shared import body_part, rigging_of, span_in_motion


def _others(reading: Reading, row: Any) -> list[tuple[int, int]]:
    """The frames of the fixes under it, whose poses it must leave as they are."""
    under = used_passes(reading.rig)[: place_of_pass(row)]
    return [spans.frames_of(each, reading.scene) for each in under if each.kind == "FIX"]


def parts(reading: Reading, row: Any, first: int, last: int) -> dict[str, Any]:
    return {**body_part(reading), "its pose": row.change, "its settings": (row.fix.falloff, _others(reading, row))}


def solve(reading: Reading, row: Any, first: int, last: int) -> Steps:
    if not row.change:
        raise FootworkError(f'"{row.name}" has no pose; remove it, pose the character, and press Fix Pose.')
    rigging = rigging_of(reading)
    span, holds = span_in_motion(reading, first, last, row.fix.falloff)
    for start, end in _others(reading, row):
        if end < first or start > last:
            fade = ramp(span.frames, end, first) if end < first else ramp(span.frames, start, last)
            span = replace(span, fade=np.minimum(span.fade, fade))
    fix = unpack(Fix, row.change)
    recorder = Recorder(reading.rig, reading.scene, bones_to_record(rigging, fix.controls))
    under = Under(reading, row)
    before = yield from under.record(recorder, span.frames, [], (0, 0.7))
    channels = control_channels(rigging, before, fix, span.fade)
    if fix.moves_body:
        if channels:
            before = yield from under.record(recorder, span.frames, [], (0.7, 0.7), channels)
        edit = yield Work(fix_pose, (rigging, before, fix, span), 0.7, 1)
        channels = over(channels, (yield from under.verified(edit, span.frames, channels)))
    return PassResult(channels, span.first, len(span), holds_forward=holds)
