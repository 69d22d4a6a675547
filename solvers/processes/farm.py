"""Workers on a Dask cluster, each of which has Footwork installed."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any
from uuid import uuid4

from ..errors import FootworkError
from .crew import Call

PATIENCE = 30  # seconds, for a scheduler or a first worker
_ALONE = threading.Lock()  # the solvers' caches must not be shared between a worker's threads


def connect(address: str) -> Any:
    """Returns a client."""
    try:
        import distributed
    except ImportError:
        raise FootworkError("a scheduler needs Dask; install footwork[cluster].") from None
    try:
        return distributed.Client(address, timeout=PATIENCE, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        reason = str(error).splitlines()[0].rstrip(".")
        raise FootworkError(f'no scheduler answers at "{address}" ({reason}); check the address.') from None


@contextmanager
def blaming(address: str) -> Iterator[None]:
    """Gives whatever goes wrong on a cluster its one sentence."""
    try:
        yield
    except Exception as error:
        reason = f"{type(error).__name__}: {str(error).partition(chr(10))[0].rstrip('.')}"
        raise FootworkError(
            f'the cluster at "{address}" did not finish ({reason}); check that it has workers with Footwork.'
        ) from None


def _outcome(function: Callable[..., Any], arguments: tuple[Any, ...]) -> tuple[Any, Any]:
    """A refusal goes back by its fields, whatever its constructor takes."""
    from threadpoolctl import threadpool_limits

    try:
        with _ALONE, threadpool_limits(1):
            return function(*arguments, lambda share: None), None
    except FootworkError as error:
        return None, (type(error), error.args, vars(error))


class FarmCrew:
    """A `Crew`. Dask itself runs again what a lost worker was doing."""

    def __init__(self, address: str) -> None:
        self._address = address
        self._client = connect(address)
        with blaming(address):
            self._client.wait_for_workers(1, timeout=PATIENCE)
            self.size = len(self._client.nthreads())

    def submit(self, call: Call) -> Any:
        function, arguments = call
        return self._client.submit(partial(_outcome, function, arguments), pure=False, key=f"beat-{uuid4().hex}")

    def wait(self, ticket: Any, seconds: float) -> bool:
        if not ticket.done():
            time.sleep(seconds)
            with blaming(self._address):
                self._client.wait_for_workers(1, timeout=PATIENCE)
        return bool(ticket.done())

    def answer(self, ticket: Any) -> Any:
        with blaming(self._address):
            result, refusal = ticket.result()
        if refusal is None:
            return result
        kind, arguments, facts = refusal
        error = kind.__new__(kind, *arguments)
        vars(error).update(facts)
        raise error

    def withdraw(self, ticket: Any) -> None:
        ticket.cancel()

    def close(self) -> None:
        self._client.close()
