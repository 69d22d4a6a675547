"""A pass's own Bake, on the take: it adds or replaces a row, and either solves it or changes nothing."""

from collections.abc import Generator, Iterator
from contextlib import contextmanager
from typing import Any

from ..scene.jobs import Steps
from ..scene.physics import saved_take
from ..scene.settings.copying import alive, restore
from ..solvers.errors import FootworkError, about
from . import editing, edits, mirrors, pass_solving, spans
from .calls import Bake, Trial
from .evaluator import Evaluator
from .passes.physics import SEARCHED
from .passes.pins import PINS
from .placing import is_replaceable
from .reading import Reading
from .records import Record, amend
from .rows import add_row, index_of, place_of_pass

Baking = Generator[Any, Any, Bake]


@contextmanager
def _on_trial(rig: Any, scene: Any, scheduler: str = "") -> Iterator[Evaluator]:
    evaluator = Evaluator(scene, scheduler)
    trial = Trial(evaluator, rig)
    try:
        with about(rig.name):
            for row in rig.footwork.passes:
                mirrors.push(row)
            yield evaluator
    finally:
        trial.take_back()
        evaluator.finish()


def _place(rig: Any, kind: str, frames: tuple[int, int], settings: dict[str, Any]) -> Any:
    """Returns the pass of this kind on these frames, or a new one, with the character's settings and then these."""
    first, last = frames
    rows = (row for row in reversed(rig.footwork.passes) if row.kind == kind and row.use and is_replaceable(row))
    row = next(
        (row for row in rows if min(last, row.frame_end) > max(first, row.frame_start) or _is_on(row, frames)), None
    )
    row = row or add_row(rig.footwork.passes, kind)
    if row.is_locked:
        edits.unlock(row)
    mirrors.make_current(row, takes_rigs_settings=True)
    restore(row, {"use_range": True} | settings)
    restore(rig.footwork, {"active_pass": index_of(row)})
    spans.tie(row, first, last)
    amend(row, figures={})
    return row


def _is_on(row: Any, frames: tuple[int, int]) -> bool:
    """Whether one range lies within the other. Two that only meet on a frame follow each other."""
    return (frames[0] - row.frame_start) * (frames[1] - row.frame_end) <= 0


def _keep_earlier_pins(reading: Reading, row: Any) -> list[str]:
    """A character has one list of pins, so a pass that was baked before they changed can only be kept as it is."""
    notes = []
    for other in row.id_data.footwork.passes:
        is_open = other.kind == "PINS" and other.uid != row.uid and other.use and not other.is_locked
        if is_open and other.result and PINS in pass_solving.changes(reading, other):
            restore(other, {"is_locked": True})
            amend(other, was_locked=True, is_kept=True)
            notes.append(f'"{other.name}" was baked before the pins changed, so it is locked and plays as it was.')
    return notes


def _follow(evaluator: Evaluator, rig: Any, lower: int, with_beats: bool) -> Steps:
    """Solves the passes over this many lower ones. What fails there stays stale, with a note."""
    try:
        if with_beats:
            yield from evaluator.solve_beats(rig)
        yield from evaluator.solve_passes(rig, skipped=lower)
    except FootworkError as error:
        if not alive(rig):
            raise
        evaluator.course_of(rig).notes.append(str(error))


def _solve(evaluator: Evaluator, row: Any) -> Baking:
    """Whether it is stale or not."""
    rig = row.id_data
    course = evaluator.course_of(rig)
    yield from evaluator.solve_pass(row)
    record = Record.of(row)
    yield from _follow(evaluator, rig, place_of_pass(row) + 1, spans.hands_over(row))
    notes = edits.still_true(course.notes, rig)
    return Bake(row.result, record.span[0], record.span[1], notes, lost_frame=record.figures.get("lost_frame"))


def bake_pass(
    rig: Any, scene: Any, kind: str, frames: tuple[int, int], settings: dict[str, Any], scheduler: str = ""
) -> Baking:
    with _on_trial(rig, scene, scheduler) as evaluator:
        row = _place(rig, kind, frames, settings)
        notes = _keep_earlier_pins(evaluator.course_of(rig).reading, row) if kind == "PINS" else []
        bake = yield from _solve(evaluator, row)
        bake.notes.extend(notes)
        return bake


def replay_pass(rig: Any, scene: Any, what_worked: bool) -> Baking:
    """Plays the character's saved controls. If only a search would take up its new settings, the pass stays stale."""
    with _on_trial(rig, scene) as evaluator:
        take = saved_take(rig.footwork.physics)
        if what_worked and not take.can_trim:
            raise FootworkError(
                "the last simulation has no part that worked before a failure; press Replay for all of it."
            )
        row = mirrors.current(rig, "PHYSICS")
        if row and row.use and row.result and is_replaceable(row):
            if row.is_locked:
                stored = Record.of(row).parts
                edits.unlock(row)
                amend(row, parts=stored)
            mirrors.make_current(row, takes_rigs_settings=True)
        else:
            row = _place(rig, "PHYSICS", (take.frame_start, take.frame_end), {})
        searched = {label: value for label, value in Record.of(row).parts.items() if label in SEARCHED}
        notes = []
        if take.mode == "BRIDGE" and row.physics.move_rest != take.moves_rest:
            restore(row.physics, {"move_rest": take.moves_rest})
            notes.append("A bridge is found for where the second clip lies; make it again to change Move What Follows.")
        restore(row.physics, {"is_trimmed": row.physics.is_trimmed or what_worked})
        amend(row, kept=Record.of(row).kept | {"replays": True})
        bake = yield from _solve(evaluator, row)
        parts = Record.of(row).parts
        if parts != parts | searched:
            amend(row, parts=parts | searched)
            notes.append("Replay plays the saved take; simulate again for the other settings that you changed.")
        bake.notes.extend(notes)
        return bake


def take_off(row: Any, scene: Any) -> Generator[Any, Any, list[str]]:
    """Removes a pass, and solves what lay over it, since those keys have its change in them. Returns notes."""
    rig = row.id_data
    lower = place_of_pass(row) if row.use else len(rig.footwork.passes)
    handed_over = row.use and spans.hands_over(row)
    with about(rig.name):
        notes = editing.remove_row(row, scene)
    evaluator = Evaluator(scene)
    try:
        yield from _follow(evaluator, rig, lower, handed_over)
    finally:
        evaluator.finish()
    return notes + evaluator.course_of(rig).notes
