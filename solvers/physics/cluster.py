"""Workers on a Dask cluster, each of which has Footwork installed."""

import threading
import uuid
from collections.abc import Callable
from typing import Any

from ..arrays import Array
from ..errors import FootworkError
from ..processes.farm import PATIENCE, blaming, connect
from .model import Request, Trial, flatten
from .pool import Pool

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
        self._client = connect(address)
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
                self._client.wait_for_workers(1, timeout=PATIENCE)

    def run(self, requests: list[Request]) -> list[Any]:
        try:
            with blaming(self._address), self._client.as_current():
                futures = self._client.map(_answer, requests, name=self._name, arrays=self._arrays, pure=False)
                self._wait(futures)
                return self._client.gather(futures)
        except FootworkError:
            self._check()
            raise


def workers_for(trial: Trial, count: int, address: str, check: Callable[[], None]) -> Cluster | Pool:
    """Returns the cluster at this address or, with none, this many processes."""
    return Cluster(trial, address, check) if address else Pool(trial, count, check)
