"""Blender's end of the resident worker, which holds the solvers' caches. It needs no thread."""

import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from ..errors import CancelledError, FootworkError
from .keeping import KeepingWriter, Sent
from .mailbox import Mailbox
from .starting import start

_PATIENCE = 0.6  # seconds in which a cancelled call must stop, or the worker is killed
_POLL = 0.0005  # seconds
# Left alone, glibc gives the memory of every large array back to the system, and then has to fault it in again.
_TUNING = {"OPENBLAS_NUM_THREADS": "1", "MALLOC_MMAP_THRESHOLD_": "33554432", "MALLOC_TRIM_THRESHOLD_": "134217728"}


class Resident:
    """One process, which runs one call at a time."""

    def __init__(self) -> None:
        try:
            self._mailbox = Mailbox.create()
        except OSError as error:
            raise _no_room(error) from None
        try:
            self.process = start("processes.serving", str(self._mailbox.folder), **_TUNING)
        except OSError as error:
            self._mailbox.remove()
            raise FootworkError(
                f"The solver could not start ({error.strerror}); free some memory, and let Blender's Python run."
            ) from None
        self._sent: Sent = Sent()
        self._held: set[int] = set()  # the serial numbers in the worker, some of whose values may be gone here
        self.is_busy = False

    @property
    def is_usable(self) -> bool:
        return self.process.poll() is None and self._mailbox.has("signals")

    @property
    def progress(self) -> float:
        return self._mailbox.progress

    def call(self, function: Callable[..., Any], arguments: tuple[Any, ...]) -> None:
        """Begins `function(*arguments, progress)`, and returns at once."""
        self._mailbox.progress = 0.0
        self._mailbox.is_cancelled = False
        sent = self._sent.copy()
        call = self._held - set(sent.values()), function, arguments
        try:
            self._mailbox.put("call", call, partial(KeepingWriter, sent=sent))
        except OSError as error:
            raise _no_room(error) from None
        self._sent = sent
        self._held = set(sent.values())
        self.is_busy = True
        assert self.process.stdin is not None
        with suppress(OSError):  # it has crashed, as `answer` will say
            self.process.stdin.write(b".")
            self.process.stdin.flush()

    def wait(self, seconds: float) -> bool:
        """Says whether the call is over, within this time."""
        deadline = time.monotonic() + seconds
        while not self._mailbox.has("answer") and self.is_usable:
            if time.monotonic() >= deadline:
                return False
            time.sleep(_POLL)
        return True

    def answer(self) -> Any:
        """Returns or raises what the call did, once it is over."""
        self.is_busy = False
        if not self._mailbox.has("answer"):
            self.close()
            raise FootworkError("The solver stopped unexpectedly; free some memory and disk space, and try again.")
        result, error = self._mailbox.take("answer")
        if error is None:
            return result
        if not isinstance(error, FootworkError | CancelledError):
            self._sent.clear()  # it may not have read all of the call
        raise error

    def cancel(self) -> None:
        """Asks first, so that the caches survive."""
        if not self.is_busy:
            return
        self._mailbox.is_cancelled = True
        if self.wait(_PATIENCE):
            with suppress(Exception):  # whatever it came to is not wanted
                self.answer()
        else:
            self.close()

    def close(self) -> None:
        self.is_busy = False
        self.process.kill()
        with suppress(OSError), self.process:  # closes its pipes and waits
            pass
        self._mailbox.remove()


def _no_room(error: OSError) -> FootworkError:
    return FootworkError(f"The temporary folder cannot be written ({error.strerror}); free some disk space.")
