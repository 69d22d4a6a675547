"""The job runner. A job reads Blender's data first, computes on plain arrays, and writes only at the very end."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

Progress = Callable[[float], None]


class CancelledError(Exception):
    pass


@dataclass(frozen=True)
class Job:
    title: str
    compute: Callable[[Progress], Any]  # must not touch Blender's data, and should report progress often
    finish: Callable[[Any], Any]  # gets the result, on the main thread

    def run(self) -> Any:
        return self.finish(self.compute(lambda share: None))


class Running:
    """A job computing in a thread, so that the viewport stays alive."""

    active: "list[Running]" = []

    def __init__(self, job: Job) -> None:
        self.job, self.progress = job, 0.0
        self._cancelled = False
        self._result: Any = None
        self._error: Exception | None = None
        self._thread = threading.Thread(target=self._compute, name="Footwork", daemon=True)
        Running.active.append(self)
        self._thread.start()

    def _compute(self) -> None:
        try:
            self._result = self.job.compute(self._report)
        except Exception as error:  # raised again on the main thread, by `finish`
            self._error = error

    def _report(self, share: float) -> None:
        if self._cancelled:
            raise CancelledError
        self.progress = share

    def wait(self, seconds: float) -> bool:
        """Whether the computing is over."""
        self._thread.join(seconds)
        return not self._thread.is_alive()

    def cancel(self) -> None:
        self._cancelled = True
        self._retire()

    def finish(self) -> Any:
        self._retire()
        if self._cancelled:
            raise CancelledError
        if self._error:
            raise self._error
        return self.job.finish(self._result)

    def _retire(self) -> None:
        self._thread.join()
        if self in Running.active:
            Running.active.remove(self)
