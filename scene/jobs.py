"""The job runner. A job reads Blender's data, has plain data solved, and writes what comes back.

A job is a generator. It yields its progress to let Blender draw, or `Work` to have that done: the result is sent back,
and an error is raised at the yield. After a yield it must find its objects again, since undo may have replaced them.
"""

import time
from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ..solvers.errors import CancelledError, FootworkError

if TYPE_CHECKING:
    from ..solvers.processes.resident import Resident


_QUICK = 0.03  # seconds: work that has taken longer than this is not waited for between redraws
_idle: "list[Resident]" = []  # the worker, while no job has it


@dataclass(frozen=True)
class Work:
    """A call of `function(*arguments, progress)`, which should report its progress often.

    The function stands at the top level of a module of the solvers. Its arguments and its result can be pickled.
    """

    function: Callable[..., Any]
    arguments: tuple[Any, ...] = ()
    start: float = 0.0  # the part of the job's progress that it stands for
    end: float = 1.0


Steps = Generator[Work | float, Any, Any]


def resume(steps: Steps, outcome: Callable[[], Any]) -> Work | float:
    """Gives the job what `outcome` returns or raises, and returns its next step."""
    go_on: Callable[[Any], Work | float] = steps.send
    try:
        answer = outcome()
    except Exception as error:
        answer = error
        go_on = steps.throw
    try:
        return go_on(answer)
    except ReferenceError as error:
        raise FootworkError("Something that it needs was deleted during the solve; solve again.") from error


@dataclass(frozen=True)
class Job:
    title: str
    steps: Steps

    def run(self) -> Any:
        """Does all of it in this process."""
        from threadpoolctl import threadpool_limits  # late, so that enabling Footwork is quick

        step: Work | float = 0.0

        def outcome() -> Any:
            if not isinstance(step, Work):
                return None
            with threadpool_limits(1):  # on arrays this small, BLAS threads cost more than they give
                return step.function(*step.arguments, lambda share: None)

        with closing(self.steps):
            try:
                while True:
                    step = resume(self.steps, outcome)
            except StopIteration as done:
                return done.value


class Running:
    """A job that advances a little at a time, with its work in the resident worker, so that Blender stays alive."""

    active: "list[Running]" = []

    def __init__(self, job: Job, button: str = "") -> None:
        self.job = job
        self.button = button
        self.progress = 0.0
        self.worker: Resident | None = None
        self._began = time.monotonic()
        self._work: Work | None = None  # that the worker is doing
        self._work_began = 0.0
        self._is_over = False
        self._result: Any = None
        self._error: Exception | None = None
        Running.active.append(self)
        self.advance()

    def advance(self, seconds: float = 0.0) -> bool:
        """Takes the next step if it can, and more for this long if they are quick. Says whether the job is over."""
        deadline = time.monotonic() + seconds
        while not self._is_over:
            patience = min(deadline, self._work_began + _QUICK) - time.monotonic()
            if self._work and self.worker and not self.worker.wait(patience):
                self.progress = self._work.start + self.worker.progress * (self._work.end - self._work.start)
                break
            self._step()
            if time.monotonic() >= deadline:
                break
        return self._is_over

    def _step(self) -> None:
        outcome = self.worker.answer if self._work and self.worker else lambda: None
        self._work = None
        try:
            step = resume(self.job.steps, outcome)
            if isinstance(step, Work):
                self._begin(step)
            else:
                self.progress = step
        except StopIteration as done:
            self._result = done.value
            self._is_over = True
        except Exception as error:  # raised again by `finish`
            self._error = error
            self._is_over = True

    def _begin(self, work: Work) -> None:
        from ..solvers.processes.resident import Resident  # late, since enabling Footwork must not load scipy

        if self.worker is None and _idle:
            self.worker = _idle.pop()
        if self.worker and not self.worker.is_usable:
            self.worker.close()
            self.worker = None
        self.worker = self.worker or Resident()
        self.worker.call(work.function, work.arguments)
        self.progress = work.start
        self._work = work
        self._work_began = time.monotonic()

    def time_left(self) -> str:
        """Such as "40 s left", or "" while it is too early to tell."""
        spent = time.monotonic() - self._began
        if spent < 2 or self.progress < 0.04:
            return ""
        left = spent * (1 - self.progress) / self.progress
        return f"{left / 60:.0f} min left" if left > 100 else f"{left:.0f} s left"

    def cancel(self) -> None:
        self._error = CancelledError()
        self._is_over = True
        self._retire()

    def finish(self) -> Any:
        """Waits for whatever is left."""
        try:
            while not self.advance():
                if self._work and self.worker:
                    self.worker.wait(_QUICK)
        finally:
            self._retire()
        if self._error:
            raise self._error
        return self._result

    def _retire(self) -> None:
        if self in Running.active:
            Running.active.remove(self)
        if self.worker:
            self.worker.cancel()
            if self.worker.is_usable and not _idle:
                _idle.append(self.worker)
            else:
                self.worker.close()
            self.worker = None
        self.job.steps.close()


def stop_jobs() -> None:
    """Cancels every job, and ends the worker."""
    for running in list(Running.active):
        running.cancel()
    while _idle:
        _idle.pop().close()
