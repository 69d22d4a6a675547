"""A private folder through which two processes pass values.

Before Python 3.12, Windows cannot use a pipe without blocking. A file never blocks, however large it is, and never
waits for the other side.
"""

import mmap
import pickle
import shutil
import struct
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, BinaryIO

from ..errors import FootworkError

_SOLVERS = __name__.rsplit(".", 2)[0]  # "solvers" in a worker, and under the extension's name in Blender
_SIGNALS = struct.Struct("d?")  # the progress, and whether to stop


class Writer(pickle.Pickler):
    def __init__(self, file: BinaryIO) -> None:
        super().__init__(file, pickle.HIGHEST_PROTOCOL)

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, FootworkError):  # by its fields, whatever its constructor takes
            return _error, (type(value), value.args), vars(value)
        return NotImplemented


def _error(kind: type[FootworkError], arguments: tuple[Any, ...]) -> FootworkError:
    return kind.__new__(kind, *arguments)


class _Reader(pickle.Unpickler):
    def __init__(self, file: BinaryIO) -> None:
        self._theirs = file.readline().decode().strip()
        super().__init__(file)

    def find_class(self, module: str, name: str) -> Any:
        if module.startswith(self._theirs + "."):
            module = _SOLVERS + module.removeprefix(self._theirs)
        return super().find_class(module, name)


class Mailbox:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        with (folder / "signals").open("r+b") as file:
            self._signals = mmap.mmap(file.fileno(), 0)

    @classmethod
    def create(cls) -> "Mailbox":
        folder = Path(tempfile.mkdtemp(prefix="footwork-"))
        (folder / "signals").write_bytes(bytes(_SIGNALS.size))
        return cls(folder)

    @property
    def progress(self) -> float:
        return _SIGNALS.unpack(self._signals)[0]

    @progress.setter
    def progress(self, share: float) -> None:
        self._signals[:-1] = struct.pack("d", share)

    @property
    def is_cancelled(self) -> bool:
        return _SIGNALS.unpack(self._signals)[1]

    @is_cancelled.setter
    def is_cancelled(self, value: bool) -> None:
        self._signals[-1] = value

    def put(self, name: str, value: Any, writer: Callable[[BinaryIO], Writer] = Writer) -> None:
        """The other side sees all of it or nothing."""
        draft = self.folder / f"{name}.part"
        with draft.open("wb") as file:
            file.write(f"{_SOLVERS}\n".encode())
            writer(file).dump(value)
        draft.replace(self.folder / name)

    def has(self, name: str) -> bool:
        return (self.folder / name).exists()

    def take(self, name: str) -> Any:
        try:
            with (self.folder / name).open("rb") as file:
                return _Reader(file).load()
        finally:
            (self.folder / name).unlink(missing_ok=True)

    def remove(self) -> None:
        self._signals.close()
        shutil.rmtree(self.folder, ignore_errors=True)
