"""The job runner. A job reads Blender's data first, computes on plain arrays, and writes only at the very end.

A job is a generator, which runs on the main thread. It yields its progress to let Blender draw, or `Work` to have that
done in a thread and sent back. After a yield it must find its objects again, since undo may have replaced them.
"""

import threading
import time
from collections.abc import Callable, Generator
from dataclasses import dataclass
from typing import Any

Progress = Callable[[float], None]


class CancelledError(Exception):
    pass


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


@dataclass(frozen=True)
class Job:
    title: str
    steps: Steps

    def run(self) -> Any:
        answer = None
        try:
            while True:
                step = self.steps.send(answer)
                answer = step.function(*step.arguments, lambda share: None) if isinstance(step, Work) else None
        except StopIteration as done:
            return done.value


class Running:
    """A job that advances a little at a time, so that the viewport stays alive."""

    active: "list[Running]" = []

    def __init__(self, job: Job, button: str = "") -> None:
        self.job, self.button, self.progress = job, button, 0.0
        self._cancelled = self._is_over = False
        self._began = time.monotonic()
        self._answer: Any = None
        self._error: Exception | None = None
        self._thread: threading.Thread | None = None
        Running.active.append(self)
        self.advance()

    def _compute(self, work: Work) -> None:
        def report(share: float) -> None:
            if self._cancelled:
                raise CancelledError
            self.progress = work.start + share * (work.end - work.start)

        try:
            self._answer = work.function(*work.arguments, report)
        except Exception as error:  # raised again on the main thread, by `finish`
            self._error = error

    def advance(self) -> bool:
        """Takes the next step, unless a thread is still at work. Says whether the job is over."""
        if self._thread and self._thread.is_alive():
            return False
        if self._is_over or self._error or self._cancelled:
            return True
        try:
            step = self.job.steps.send(self._answer)
        except StopIteration as done:
            self._answer, self._is_over = done.value, True
        except Exception as error:
            self._error = error
        else:
            self._answer = None
            if isinstance(step, Work):
                self._thread = threading.Thread(target=self._compute, args=(step,), name="Footwork", daemon=True)
                self._thread.start()
            else:
                self.progress = step
            return False
        return True

    def time_left(self) -> str:
        """Such as "40 s left", or "" while it is too early to tell."""
        spent = time.monotonic() - self._began
        if spent < 2 or self.progress < 0.04:
            return ""
        left = spent * (1 - self.progress) / self.progress
        return f"{left / 60:.0f} min left" if left > 100 else f"{left:.0f} s left"

    def cancel(self) -> None:
        self._cancelled = True
        self._retire()

    def finish(self) -> Any:
        """Waits for whatever is left."""
        while not self.advance():
            self._join()
        self._retire()
        if self._cancelled:
            raise CancelledError
        if self._error:
            raise self._error
        return self._answer

    def _join(self) -> None:
        if self._thread:
            self._thread.join()

    def _retire(self) -> None:
        self._join()
        self.job.steps.close()
        if self in Running.active:
            Running.active.remove(self)
