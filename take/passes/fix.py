"""A pose fix."""

from typing import Any

from ...scene.jobs import Steps, Work
from ...scene.rig.performance import Recorder
from ...solvers.errors import FootworkError
from ...solvers.packing import unpack
from ...solvers.passes.fixing import Fix, fix_pose
from ...solvers.rig.editing import bones_to_record
from ..reading import Reading
from .model import PassResult, Under
from .shared import body_part, rigging_of, span_in_motion


def parts(reading: Reading, row: Any, first: int, last: int) -> dict[str, Any]:
    return {**body_part(reading), "its pose": row.change, "its settings": row.fix.falloff}


def solve(reading: Reading, row: Any, first: int, last: int) -> Steps:
    if not row.change:
        raise FootworkError(f'"{row.name}" has no pose; remove it, pose the character, and press Fix Pose.')
    rigging = rigging_of(reading)
    span, holds = span_in_motion(reading, first, last, row.fix.falloff)
    recorder = Recorder(reading.rig, reading.scene, bones_to_record(rigging))
    under = Under(reading, row)
    before = yield from under.record(recorder, span.frames, [], (0, 0.7))
    edit = yield Work(fix_pose, (rigging, before, unpack(Fix, row.change), span), 0.7, 1)
    return PassResult((yield from under.verified(edit, span.frames)), span.first, len(span), holds_forward=holds)
