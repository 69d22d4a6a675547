"""The one evaluator: it solves what is stale, in order, and alone places strips."""

from collections.abc import Callable, Collection, Generator, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

from ..scene import clock
from ..scene.jobs import Steps, Work
from ..scene.live import route_view
from ..scene.rig import characters
from ..scene.settings.copying import alive
from ..solvers.arrays import mix
from ..solvers.errors import FootworkError, about
from . import beat_solving, edits, items, lifting, mirrors, pairing, pass_solving, spans, upkeep
from .ahead import Ahead
from .cast import Cast
from .company import with_companions
from .gateways import NeedsGatewaysError, add_gateways, drop_outdated
from .joints import joint_after
from .partners import HANDOVERS
from .reading import Reading
from .records import Record, amend
from .results import Drafts
from .rigid import require_same_travel
from .rows import all_rows, kind_of, place_of_pass, used_beats, used_passes
from .slots import NEXT, Joint, Slot
from .starts import is_held, require_locks_in_order


@dataclass
class Solved:
    lines: list[str] = field(default_factory=list)  # one for each result that is not locked
    notes: list[str] = field(default_factory=list)
    fallen: list[str] = field(default_factory=list)  # the characters that lose their animation under physics
    count: int = 0  # of the beats and passes that were stale

    @property
    def summary(self) -> str:
        return (
            f"Solved {self.count} that {'was' if self.count == 1 else 'were'} stale"
            if self.count
            else "Nothing is stale"
        )


@dataclass
class _Course:
    """How far one character has come."""

    reading: Reading
    drafts: Drafts
    done: int = 0  # beats
    joint: Joint | None = None  # after those
    is_busy: bool = False
    is_laid_out: bool = False  # the rig plays the rows as they are now
    is_on_trial: bool = False  # nothing goes on the rig, since it may all be taken back
    notes: list[str] = field(default_factory=list)


class Evaluator:
    """Good for one solve. Its methods are a job's generators."""

    def __init__(self, scene: Any, scheduler: str = "") -> None:
        self.scene = scene
        self.scheduler = scheduler
        self.cast = Cast(scene)
        self.count = 0
        self.courses: dict[Any, _Course] = {}
        self._left = 0  # rows that have yet to be looked at

    def course_of(self, rig: Any, order: int | None = None) -> _Course:
        """The first call takes in what the animator has done to its keys and its stack. `order` is for `claim`."""
        if rig not in self.courses:
            drafts = Drafts(rig)
            with about(rig.name):
                upkeep.claim(rig, self.scene, order)
                notes = upkeep.notice_changes(rig, self.scene, drafts)
            self.courses[rig] = _Course(Reading(rig, self.cast, drafts, self.scheduler), drafts, notes=notes)
            self._left += len(all_rows(rig))
        return self.courses[rig]

    def rows_changed(self, rig: Any) -> None:
        """Begins this character again."""
        self.cast = Cast(self.scene)
        for other, course in (each for each in self.courses.items() if alive(each[0])):
            course.reading = Reading(other, self.cast, course.drafts, self.scheduler)
            course.is_laid_out &= other != rig
            if other == rig or not course.done:
                course.done = 0
                course.joint = None

    def solve_takes(self, rigs: Collection[Any]) -> Steps:
        for rig in rigs:
            course = self.course_of(rig)
            with about(rig.name):
                course.notes += upkeep.take_in_settings(course.reading, course.drafts)
                course.notes += drop_outdated(rig, course.drafts)
        self.rows_changed(None)
        ranks = {rig: rank for rank, rig in enumerate(self.cast.directed)}
        ordered = sorted(rigs, key=lambda rig: ranks.get(rig, -1))
        with closing(self.ahead(len(ordered), self.solve_beats)) as ahead:
            for number, rig in enumerate(ordered, 1):
                yield from ahead.solve(rig, ordered[number:])
                yield from self.solve_passes(rig)

    def ahead(self, count: int, steps_for: Callable[[Any], Steps]) -> Ahead:
        return Ahead(count, lambda: self.cast, steps_for, self.scheduler)

    def solve_beats(self, rig: Any, count: int | None = None, spared: int = 0) -> Steps:
        """Up to this many of those in use. The first `spared` keep their keys even if their own settings are new."""
        led = set()  # the ids of the beats that have been given doors and ladders
        while True:
            try:
                return (yield from self._solve_beats(rig, count, spared))
            except NeedsGatewaysError as error:
                course = self.course_of(rig)
                beat = used_beats(rig)[course.done]
                if beat.uid in led:
                    raise FootworkError(str(error)) from None
                led.add(beat.uid)
                amend(beat, error="")
                course.notes += add_gateways(beat, error.beats)
                count = count and count + len(error.beats)
                self.rows_changed(rig)

    def _solve_beats(self, rig: Any, count: int | None, spared: int) -> Steps:
        course = self.course_of(rig)
        beats = used_beats(rig)
        count = len(beats) if count is None else count
        if course.done >= count:
            return
        with about(course.reading.name):
            require_locks_in_order(beats)
        course.is_busy = True
        course.is_laid_out = False
        try:
            with about(course.reading.name):
                for beat in beats[course.done :]:
                    with self._blamed(beat, [beat]):
                        require_same_travel(beat)
                while course.done < count:
                    with self._blamed(beats[course.done], [*beats[course.done :], *used_passes(rig)]):
                        yield from self._solve_beat(course, beats, course.done < spared, course.done + 1 == spared)
                    course.done += 1
        finally:
            course.is_busy = False
            self.commit(rig)

    def _solve_beat(self, course: _Course, beats: list[Any], is_spared: bool, is_last_spared: bool) -> Steps:
        reading = course.reading
        beat = beats[course.done]
        self._left -= 1
        if not (is_spared and Record.of(beat).span):
            yield from self._prepare(course, beats[course.done : course.done + 2])
        if is_last_spared or not (is_spared and Record.of(beat).span):
            yield from self._solve_needs(reading, course.done)
            slot = Slot(reading, beats, course.done, course.joint or Joint.opening(reading))
            is_kept = is_spared and bool(beat.result) and _has_changed_itself(slot)
            if is_kept:
                slot.spare()
            if is_kept or slot.changes():
                route_view.forget(reading.rig)
                yield from self._guarded(course, beat_solving.solve(slot, course.drafts))
                characters.remember(reading.rig, reading.measured.bare)
                course.notes += Record.of(beat).notes
                mirrors.push(beat)
                reading.stack_changed()
                self.cast.forget(reading.rig)
            amend(beat, is_pending=is_kept, error="")
        for row in used_passes(reading.rig) if not is_spared else ():
            if row.kind == "PHYSICS" and row.use_range and not row.anchors and row.frame_end <= Record.of(beat).end:
                spans.tie(row, row.frame_start, row.frame_end)  # it was added before any beat had frames
            if row.kind == "PHYSICS" and spans.last_beat(row) == beat.uid:
                yield from self._solve_pass(course, row)
        course.joint = joint_after(reading, beat, is_stored=True)

    def _prepare(self, course: _Course, beats: list[Any]) -> Steps:
        """The next beat too, since this one ends as that begins. What is wrong with it is its own to report."""
        for at, beat in enumerate(beats):
            try:
                if prepare := getattr(kind_of(beat), "prepare", None):
                    course.notes += (yield from prepare(course.reading, beat)) or []
                    mirrors.push(beat)
            except FootworkError:
                if not at:
                    raise

    def _solve_needs(self, reading: Reading, index: int) -> Steps:
        """The beats of other characters that this one waits for, names, or keeps clear of."""
        rig = reading.rig
        needs = self.cast.needs(rig, index)
        for other, course in self.courses.items():
            if not course.is_busy and alive(other) and (seen := self.cast.seen_count(other, rig, index)) > course.done:
                needs[other] = max(seen, needs.get(other, 0))
        yield from self._solve_others(needs)

    def _solve_others(self, needs: dict[Any, int]) -> Steps:
        """This many beats of each character."""
        for other, count in needs.items():
            if other.library or (other in self.courses and self.courses[other].done >= count):
                continue
            if other not in self.courses:
                upkeep.take_in_settings(self.course_of(other).reading, self.courses[other].drafts)
            if self.courses[other].is_busy:
                is_handing = used_beats(other)[self.courses[other].done].kind in HANDOVERS
                cure = "put their beats in the same order" if is_handing else "let one wait for an earlier beat"
                raise FootworkError(f'it waits for "{other.name}", which waits for it in turn; {cure}.')
            yield from self.solve_beats(other, count)

    def solve_passes(self, rig: Any, skipped: int = 0) -> Steps:
        """Those in use, but for this many of the lowest."""
        course = self.course_of(rig)
        passes = used_passes(rig)[skipped:]
        seen = (row.look.target.find_armature() or row.look.target for row in passes if row.look.target)
        yield from self._solve_others({each: len(used_beats(each)) for each in seen if each in self.cast.directed})
        try:
            with about(course.reading.name):
                for at, row in enumerate(passes):
                    self._left -= 1
                    with self._blamed(row, passes[at:]):
                        yield from self._solve_pass(course, row)
                if (yield from items.follow_hands(course.reading, course.drafts)):
                    course.is_laid_out = False
                    self.count = max(self.count, 1)
        finally:
            self.commit(rig)

    def solve_pass(self, row: Any) -> Steps:
        """Whether it is stale or not. That ends a trial."""
        course = self.course_of(row.id_data)
        self._left = len(used_passes(row.id_data)) - place_of_pass(row) - 1
        yield from self._solve_pass(course, row, is_forced=True)
        course.is_on_trial = False
        self.commit(row.id_data)

    def _solve_pass(self, course: _Course, row: Any, is_forced: bool = False) -> Steps:
        if is_held(row) and pass_solving.is_undermined(course.reading, row):
            course.notes += {lifting.free_pass(row, course.drafts)} - set(course.notes)
            course.reading.stack_changed()
        if not is_held(row) and (is_forced or pass_solving.changes(course.reading, row)):
            course.is_laid_out = False
            yield from self._guarded(course, pass_solving.solve(course.reading, row, course.drafts))
            course.notes += Record.of(row).notes
            mirrors.push(row)
            self.commit(course.reading.rig)
        amend(row, is_pending=False, error="")

    @contextmanager
    def _blamed(self, row: Any, unsolved: list[Any]) -> Iterator[None]:
        """If it fails or is stopped, it and the rows after it stay stale."""
        rig = row.id_data
        try:
            yield
        except BaseException as error:
            if alive(rig):
                for each in unsolved:
                    amend(each, is_pending=True)
                if isinstance(error, FootworkError):
                    amend(row, error=str(error))
                    route_view.show_failure(rig, error)
            raise

    def _guarded(self, course: _Course, steps: Steps) -> Steps:
        """Scales the progress, and sees after each wait that the character is still there."""
        start = self.count / (self.count + max(self._left, 0) + 1)
        end = (self.count + 1) / (self.count + max(self._left, 0) + 1)
        answer: Any = None
        resume: Any = steps.send
        try:
            while True:
                step = resume(answer)
                if isinstance(step, Work):
                    step = replace(step, start=float(mix(start, end, step.start)), end=float(mix(start, end, step.end)))
                try:
                    answer = yield step if isinstance(step, Work) else float(mix(start, end, step))
                    resume = steps.send
                except FootworkError as error:
                    answer = error
                    resume = steps.throw
                self._require_alive(course.reading)
        except StopIteration:
            self.count += 1
        except ReferenceError:
            raise FootworkError("something that it needs was deleted during the bake; solve again.") from None
        finally:
            steps.close()

    def _require_alive(self, reading: Reading) -> None:
        if not (alive(reading.rig) and alive(self.scene) and self.scene in reading.rig.users_scene):
            raise FootworkError("the armature was deleted during the bake, so nothing was keyed.")
        reading.stack_changed()

    def commit(self, rig: Any) -> None:
        if not (alive(rig) and alive(self.scene)):
            for course in self.courses.values():
                if not (alive(course.reading.rig) and alive(self.scene)):
                    course.drafts.discard()
        elif not ((course := self.courses[rig]).is_on_trial or course.is_laid_out):
            course.is_laid_out = not course.is_busy
            course.notes += [note for note in course.drafts.commit(self.scene) if note not in course.notes]
            upkeep.note_place(rig)
            course.reading.stack_changed()

    def finish(self) -> None:
        """Shows the pose of the current frame, if anything has changed."""
        if alive(self.scene) and any(course.drafts.has_changed for course in self.courses.values()):
            clock.refresh(self.scene)
            for rig in filter(alive, self.courses):  # going to a frame tells no handler, so the sidebar would not know
                rig.update_tag(refresh={"OBJECT"})

    def outcome(self) -> Solved:
        solved = Solved(count=self.count)
        for rig, course in (each for each in self.courses.items() if alive(each[0])):
            for row in (row for row in all_rows(rig) if row.use and row.result):
                if not row.is_locked:
                    solved.lines.append(f"{rig.name}: {row.name}, frames {row.frame_start} to {row.frame_end}")
                if Record.of(row).figures.get("lost_frame") is not None and rig.name not in solved.fallen:
                    solved.fallen.append(rig.name)
            solved.notes += [f"{rig.name}: {note}" for note in edits.still_true(course.notes, rig)]
        return solved


def _has_changed_itself(slot: Slot) -> bool:
    try:
        return not slot.rigid and bool(set(slot.changes()) - {NEXT})
    except FootworkError:
        return True


def solve_takes(rigs: Collection[Any], scene: Any, scheduler: str = "") -> Generator[Any, Any, Solved]:
    rigs, notes = pairing.paired(rigs, scene)
    rigs, added = with_companions(rigs, scene)
    notes += added
    evaluator = Evaluator(scene, scheduler)
    try:
        yield from evaluator.solve_takes(rigs)
        for rig in [rig for rig in evaluator.courses if rig not in rigs]:  # those that the others depend on
            yield from evaluator.solve_beats(rig)
            yield from evaluator.solve_passes(rig)
        for rig in evaluator.courses:
            evaluator.commit(rig)
    finally:
        evaluator.finish()
    solved = evaluator.outcome()
    return replace(solved, notes=notes + solved.notes)
