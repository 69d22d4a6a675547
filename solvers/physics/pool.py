"""Worker processes on this machine."""

import importlib.util
import pickle
import subprocess
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from queue import LifoQueue
from typing import Any

from ..errors import FootworkError
from ..processes.crew import core_count
from ..processes.starting import start
from .model import Request, Trial, flatten

_TRIES = 3


class Pool:
    """Use it in a `with`. `check` is called often while it waits, and may raise to give up."""

    def __init__(self, trial: Trial, count: int, check: Callable[[], None]) -> None:
        if importlib.util.find_spec("pybullet") is None:
            raise FootworkError("pybullet is missing; install the Footwork zip for this system and version of Blender.")
        self._setup = pickle.dumps(flatten(trial))
        self._check = check
        self._threads = ThreadPoolExecutor(count or core_count(), "Footwork")
        self._idle: LifoQueue[Any] = LifoQueue()  # last in, first out: no process is started before it is needed
        for _ in range(count or core_count()):
            self._idle.put(None)
        self._lock = threading.Lock()
        self._is_closed = False
        self.processes: list[subprocess.Popen[bytes]] = []

    def __enter__(self) -> "Pool":
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._is_closed = True
        for process in self.processes:
            process.kill()
        self._threads.shutdown(cancel_futures=True)
        for process in self.processes:
            with suppress(OSError), process:  # closes its pipes and waits
                pass

    def _start(self) -> Any:
        with self._lock:
            if self._is_closed:
                raise EOFError
            process: Any = start("physics.worker", OPENBLAS_NUM_THREADS="1")
            self.processes.append(process)
        process.stdin.write(self._setup)
        return process

    def _ask(self, request: Request) -> Any:
        process = self._idle.get()
        try:
            for _ in range(_TRIES):
                try:
                    process = process or self._start()
                    process.stdin.write(pickle.dumps(request))
                    process.stdin.flush()
                    answer, error = pickle.load(process.stdout)
                except (EOFError, OSError, pickle.UnpicklingError):
                    process = None
                    continue
                if error:
                    raise FootworkError(f"the physics engine failed ({error.rstrip('.')}); check the body and the set.")
                return answer
        finally:
            self._idle.put(process)
        raise FootworkError("the physics workers keep stopping; free some memory, or lower Workers under Advanced.")

    def run(self, requests: list[Request]) -> list[Any]:
        futures = [self._threads.submit(self._ask, request) for request in requests]
        while wait(futures, timeout=0.2).not_done:
            self._check()
        return [future.result() for future in futures]
