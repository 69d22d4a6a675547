"""A tool's own Bake, on the take: it adds or replaces rows, and either solves them or changes nothing."""

from collections.abc import Callable, Generator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import bpy

from ..scene.jobs import Steps
from ..scene.keys import nla
from ..scene.rig import characters
from ..scene.settings.copying import alive, capture, restore
from ..solvers.errors import FootworkError, about
from . import adoption, edits, mirrors
from .evaluator import Evaluator
from .placing import Placing
from .records import Record
from .rows import all_rows, find, used_beats
from .starts import is_adopted

_MADE = ("objects", "meshes", "collections", "texts")  # the kinds of data that placing a beat may add


@dataclass(frozen=True)
class Bake:
    """What a tool's own Bake has made."""

    action: Any
    frame_start: int
    frame_end: int
    notes: list[str]
    behaviours: list[tuple[str, int, int]] = field(default_factory=list)  # with the first and the last frame of each
    speed: float = 0.0  # of a cycle
    lost_frame: int | None = None  # where a simulated body lost the animation, and went limp

    @property
    def summary(self) -> str:
        return f"Baked frames {self.frame_start} to {self.frame_end}"


class Trial:
    """Changes to one character that can all be taken back, until `keep` is called."""

    def __init__(self, evaluator: Evaluator, rig: Any, order: int | None = None) -> None:
        self.evaluator = evaluator
        self.rig = rig
        if rig.footwork.take.uid or rig.footwork.format_version == 1:  # what that notices is true whatever follows
            evaluator.course_of(rig)
        self._settings = capture(rig.footwork)
        self._clips = len(rig.footwork.library.footwork.clips) if rig.footwork.library else None
        self._made: list[Any] = []
        self.uids: list[str] = []
        try:
            self.course = evaluator.course_of(rig, order)
        except FootworkError:
            restore(rig.footwork, self._settings)
            raise
        self.course.is_on_trial = True

    def place(self, place: Callable[[Placing], list[str]]) -> None:
        """`place` changes the rows, and returns the ids of its beats."""
        rig = self.rig
        before = {kind: set(getattr(bpy.data, kind)) for kind in _MADE}
        try:
            with about(rig.name):
                if not rig.footwork.is_set_up:
                    characters.remember(rig, self.course.reading.measured.bare)
                for row in all_rows(rig):
                    mirrors.push(row)
                adoption.adopt(rig, self.course.drafts, takes_imported=True)
                self.placing = Placing(self.course.reading, self.course.drafts)
                self.uids = place(self.placing)
        finally:
            self._made += [each for kind in _MADE for each in set(getattr(bpy.data, kind)) - before[kind]]

    def solve(self) -> Steps:
        """Up to its last beat. If that cannot join keys of the animator's that follow, it hides them instead."""
        try:
            yield from self._solve()
        except FootworkError:
            beats = used_beats(self.rig) if alive(self.rig) else []
            following = beats[self._count() :][:1] if beats else []
            if not (following and is_adopted(following[0])):
                raise
            self.placing.interrupted.append(following[0].action)
            adoption.dismiss(following[0], self.course.drafts)
            self.evaluator.rows_changed(self.rig)
            yield from self._solve()

    def _count(self) -> int:
        return [beat.uid for beat in used_beats(self.rig)].index(self.uids[-1]) + 1

    def _solve(self) -> Steps:
        count = self._count()
        spared = count - len(self.uids)
        yield from self.evaluator.solve_beats(self.rig, count, spared)
        self.uids = [beat.uid for beat in used_beats(self.rig)[spared : self._count()]]  # with any doors and ladders

    def keep(self) -> Generator[Any, Any, Bake]:
        """The rest of the take follows. What fails there stays stale, with a note."""
        rig = self.rig
        self.course.is_on_trial = False
        first, last = (find(rig, uid) for uid in (self.uids[0], self.uids[-1]))
        frames = first.frame_start, last.frame_end
        own = [note for uid in self.uids for note in Record.of(find(rig, uid)).notes]
        try:
            yield from self._return_to_own_keys(*frames)
            yield from self.evaluator.solve_beats(rig)
            yield from self.evaluator.solve_passes(rig)
        except FootworkError as error:
            if not alive(rig):
                raise
            self.course.notes.append(str(error))
        last = find(rig, self.uids[-1])
        rows = [(row.name, row.frame_start, row.frame_end) for row in rig.footwork.plan.planned]
        return Bake(
            action=last.result,
            frame_start=frames[0],
            frame_end=frames[1],
            notes=list(dict.fromkeys([*own, *self.placing.notes, *edits.still_true(self.course.notes, rig)])),
            behaviours=[
                (name, max(start, frames[0]), end) for name, start, end in rows if end > frames[0] and start < frames[1]
            ],
            speed=Record.of(last).figures.get("speed", 0.0),
        )

    def _return_to_own_keys(self, first: int, last: int) -> Steps:
        """Keys of the animator's that lie apart from the beat, after it, still play: joined if they can be reached."""
        rig = self.rig
        later = self.placing.later_own_keys(first, last)
        if later is None or self._count() < len(used_beats(rig)):
            return
        user, frame, is_apart = later
        start, end = (round(each) for each in nla.span_of(user))
        if not (is_apart or start > first):
            self.course.notes.append(
                f'"{user.action.name}" now ends on frame {first}; its later keys are kept, and a Keys beat plays them.'
            )
            return
        beat = adoption.add_keys_beat(rig, user.action, (frame, end), len(rig.footwork.beats))
        restore(beat, {"trim_start": (frame - start) / self.course.reading.rate})
        count = self._count()
        self.course.is_on_trial = True
        try:
            for cuts in (False, True):
                restore(beat, {"cut": cuts})
                self.evaluator.rows_changed(rig)
                with suppress(*() if cuts else (FootworkError,)):
                    yield from self.evaluator.solve_beats(rig, spared=count - 1)
                    break
        finally:
            self.course.is_on_trial = False
            self.evaluator.commit(rig)
        if cuts:
            self.course.notes.append(f'There is no time to get to "{beat.name}" by frame {frame}, so it cuts to that.')

    def take_back(self) -> None:
        """Does nothing once it has been kept."""
        if not self.course.is_on_trial:
            return
        self.course.drafts.discard()
        if alive(self.rig):
            library = self.rig.footwork.library
            while library and self._clips is not None and len(library.footwork.clips) > self._clips:
                library.footwork.clips.remove(self._clips)
            self._made += [library] if library and self._clips is None else []
            restore(self.rig.footwork, self._settings)
            self.evaluator.rows_changed(self.rig)
        bpy.data.batch_remove([each for each in self._made if alive(each)])
        self._made.clear()


def bake_beat(rig: Any, scene: Any, place: Callable[[Placing], list[str]]) -> Generator[Any, Any, Bake]:
    evaluator = Evaluator(scene)
    trial = Trial(evaluator, rig)
    try:
        trial.place(place)
        evaluator.rows_changed(rig)
        yield from trial.solve()
        return (yield from trial.keep())
    finally:
        trial.take_back()
        evaluator.finish()
