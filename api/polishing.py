"""Fixing a pose, marking a foot as down, mending a fault, and merging the stack into one action."""

from dataclasses import dataclass
from typing import Any

import bpy

from ..scene import clock
from ..scene.jobs import Job
from ..scene.keys import stack
from ..scene.settings.copying import restore
from ..solvers.errors import FootworkError, about
from ..solvers.packing import pack, unpack
from ..solvers.passes.fixing import Fix
from ..take import merging, spans
from ..take.evaluator import Solved
from ..take.fixes import taken_fix
from ..take.records import Ledger, Record
from ..take.rows import index_of, used_beats, used_passes
from .common import current_scene, require_armature
from .pins import rigged
from .takes import add_pass, solve_take, solve_take_job

_AROUND = 0.4  # seconds on each side of a fault that its mend takes in


def takes_fixes(rig: Any) -> bool:
    """Whether a beat's keys play on this frame, and are not open in Edit Poses. A plain key would be a spike."""
    frame = clock.playhead(bpy.context.scene)
    records = (Record.of(beat) for beat in used_beats(rig) if beat.result)
    return any(each.span and each.span[0] <= frame <= each.end for each in records) and not Ledger.of(rig).lent


def fix_pose(rig: Any, falloff: int = 0) -> list[str]:
    """Keeps how the character has been posed on this frame as a Pose Fix pass, and solves it. Returns notes.

    `falloff` is the frames in which it eases in and out, where 0 is 0.4 s.
    """
    rigging, scene = rigged(rig), current_scene()
    frame = clock.playhead(scene)
    with about(rig.name):
        stack.require_keyable(rig)
    fix = taken_fix(rig, scene, rigging, frame)
    if not fix:
        raise FootworkError(f'"{rig.name}" is posed as its keys have it; drag or turn a bone first.')
    fixes = (row for row in used_passes(rig) if row.kind == "FIX" and row.change and not row.is_locked)
    row = next((row for row in fixes if spans.frames_of(row, scene) == (frame, frame)), None)
    if row:
        fix = unpack(Fix, row.change).then(fix)
        row.fix.falloff = falloff or row.fix.falloff
    else:
        falloff = falloff or round(_AROUND * clock.frame_rate(scene))
        row = add_pass(rig, "FIX", frame_start=frame, frame_end=frame, falloff=falloff)
    row.change = pack(fix)
    restore(rig.footwork, {"active_pass": index_of(row)})
    return solve_take(rig).notes


def mark_foot(rig: Any, side: str, frame_start: int, frame_end: int) -> Any:
    """Tells the Planted Feet pass that the "LEFT" or "RIGHT" foot is down on these frames. One is added if need be."""
    require_armature(rig)
    if side not in ("LEFT", "RIGHT") or frame_end < frame_start:
        raise FootworkError('A mark needs "LEFT" or "RIGHT", and its frames in order; give those.')
    scene = current_scene()
    ranges = ((row, *spans.frames_of(row, scene)) for row in used_passes(rig) if row.kind == "PLANT")
    row = next((row for row, first, last in ranges if first <= frame_start <= last), None) or add_pass(rig, "PLANT")
    mark = row.planting.marks.add()
    mark.side, mark.frame_start, mark.frame_end = side, frame_start, frame_end
    restore(rig.footwork, {"active_pass": index_of(row)})
    return mark


def mend_job(rig: Any, index: int) -> Job:
    """`mend`, split up for running in the background."""
    require_armature(rig)
    findings = rig.footwork.check.findings
    if not 0 <= index < len(findings):
        raise FootworkError(f"There is no fault {index + 1}; press Check Motion, and choose one in the list.")
    fault = findings[index]
    more = round(_AROUND * clock.frame_rate(current_scene()))
    first, last = clock.played_range(current_scene())
    around = {
        "frame_start": max(fault.frame_start - more, min(first, fault.frame_start)),
        "frame_end": min(fault.frame_end + more, max(last, fault.frame_end)),
    }
    own = {"frame_start": fault.frame_start - 1, "frame_end": fault.frame_end + 1}
    is_a_flip = fault.kind == "SPIN" and fault.frame_end - fault.frame_start <= 2
    if is_a_flip:  # the keys after it are on the other branch to their end
        add_pass(rig, "SMOOTH", amount=0.0, keep_contacts=False, bones=[fault.subject])
    elif fault.kind in ("POP", "SPIN", "TEAR"):
        add_pass(rig, "SMOOTH", fill=True, amount=0.0, **own)
    elif fault.kind in ("COLLISION", "SELF"):
        add_pass(rig, "CLEAR", **own)
    else:
        add_pass(rig, "SMOOTH" if fault.kind == "JITTER" else "PLANT", **around)
    findings.remove(index)
    return solve_take_job(rig)


def mend(rig: Any, index: int) -> Solved:
    """Adds the pass that mends this row of `rig.footwork.check.findings`, and solves it."""
    return mend_job(rig, index).run()


@dataclass(frozen=True)
class Merged:
    action: Any
    notes: list[str]


def merge(rig: Any, name: str = "") -> Merged:
    """Keys all that the character plays into one action, in its Key Style, and plays that in place of the stack."""
    require_armature(rig)
    with about(rig.name):
        stack.require_keyable(rig)
        return Merged(*merging.merge(rig, current_scene(), name or f"{rig.name} Merged"))
