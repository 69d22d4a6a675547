"""Several workers that are given calls before their results are wanted."""

import os
import time
from collections import deque
from collections.abc import Callable
from typing import Any, Protocol

from ..errors import FootworkError
from .resident import Resident

_POLL = 0.004  # seconds

Call = tuple[Callable[..., Any], tuple[Any, ...]]  # the function is given its progress as one more argument


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Crew(Protocol):
    size: int  # the calls that it can work on at once

    def submit(self, call: Call) -> Any:
        """Returns a ticket."""

    def wait(self, ticket: Any, seconds: float) -> bool:
        """Says whether that call is over, within this time."""

    def answer(self, ticket: Any) -> Any:
        """Returns or raises what it did."""

    def withdraw(self, ticket: Any) -> None: ...

    def close(self) -> None: ...


class _Ticket:
    def __init__(self, call: Call) -> None:
        self.call: Call | None = call
        self.outcome: tuple[Any, Exception | None] | None = None


class LocalCrew:
    """Processes on this machine, none of which is started before it is needed. They move on while it is asked."""

    def __init__(self, size: int) -> None:
        self.size = size
        self._workers: dict[Resident, _Ticket | None] = {}
        self._waiting: deque[_Ticket] = deque()

    def submit(self, call: Call) -> _Ticket:
        self._waiting.append(ticket := _Ticket(call))
        self._move_on()
        return ticket

    def wait(self, ticket: _Ticket, seconds: float) -> bool:
        if ticket in self._waiting:  # it is wanted now, and so goes first
            self._waiting.remove(ticket)
            self._waiting.appendleft(ticket)
        deadline = time.monotonic() + seconds
        self._move_on()
        while ticket.outcome is None and time.monotonic() < deadline:
            time.sleep(_POLL)
            self._move_on()
        return ticket.outcome is not None

    def answer(self, ticket: _Ticket) -> Any:
        assert ticket.outcome is not None
        result, error = ticket.outcome
        if error:
            raise error
        return result

    def withdraw(self, ticket: _Ticket) -> None:
        if ticket in self._waiting:
            self._waiting.remove(ticket)

    def close(self) -> None:
        while self._workers:
            self._workers.popitem()[0].close()

    def _move_on(self) -> None:
        for worker, ticket in list(self._workers.items()):
            if ticket and worker.wait(0):
                self._workers[worker] = None
                try:
                    ticket.outcome = worker.answer(), None
                except FootworkError as error:
                    ticket.outcome = None, error
                if not worker.is_usable:
                    del self._workers[worker]
        while self._waiting and sum(map(bool, self._workers.values())) < self.size:
            worker = next((each for each, own in self._workers.items() if not own), None) or Resident()
            ticket = self._workers[worker] = self._waiting.popleft()
            assert ticket.call is not None
            worker.call(*ticket.call)
            ticket.call = None
