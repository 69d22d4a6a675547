"""Workers on a Dask cluster, each of which has Footwork installed."""

import threading
import uuid
from collections.abc import Callable
from typing import Any

from ..arrays import Array
from ..errors import FootworkError
from .model import Request, Trial, flatten
from .pool import Pool

_PATIENCE = 30  # seconds, for a scheduler or a first worker
_kept = threading.local()  # a world must not be shared between a worker's threads


def _answer(request: Request, name: str, arrays: dict[str, Array]) -> Any:
    from .rollouts import Simulator

    if getattr(_kept, "name", "") != name:
        if hasattr(_kept, "simulator"):
            _kept.simulator.world.close()
            del _kept.name, _kept.simulator
        _kept.simulator, _kept.name = Simulator(arrays), name
    return _kept.simulator.answer(request)


class Cluster:
    """As `Pool`. Dask itself runs again what a lost worker was doing."""

    def __init__(self, trial: Trial, address: str, check: Callable[[], None]) -> None:
        try:
            import distributed
        except ImportError:
            raise FootworkError("a scheduler needs Dask; install footwork[cluster].") from None
        try:
            self._client = distributed.Client(address, timeout=_PATIENCE, set_as_default=False)
        except (OSError, ValueError, TypeError) as error:
            reason = str(error).splitlines()[0].rstrip(".")
            raise FootworkError(f'no scheduler answers at "{address}" ({reason}); check the address.') from None
        self._address, self._check, self._name = address, check, uuid.uuid4().hex
        # A task, and not scattered data, so that it can be made again.
        self._arrays = self._client.submit(flatten, trial, pure=False)

    def __enter__(self) -> "Cluster":
        return self

    def __exit__(self, *_: object) -> None:
        self._client.close()

    def _wait(self, futures: list[Any]) -> None:
        from distributed import wait

        while True:
            try:
                wait(futures, timeout=2)
                return
            except TimeoutError:
                self._check()
                self._client.wait_for_workers(1, timeout=_PATIENCE)

    def run(self, requests: list[Request]) -> list[Any]:
        try:
            futures = self._client.map(_answer, requests, name=self._name, arrays=self._arrays, pure=False)
            with self._client.as_current():
                self._wait(futures)
            return self._client.gather(futures)
        except Exception as error:
            self._check()
            reason = f"{type(error).__name__}: {str(error).partition(chr(10))[0].rstrip('.')}"
            raise FootworkError(
                f'the cluster at "{self._address}" did not finish ({reason}); check that it has workers with Footwork.'
            ) from None


def workers_for(trial: Trial, count: int, address: str, check: Callable[[], None]) -> Cluster | Pool:
    """Returns the cluster at this address or, with none, this many processes."""
    return Cluster(trial, address, check) if address else Pool(trial, count, check)
