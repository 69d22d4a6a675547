"""The errors that reach an animator."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from .arrays import Array


class FootworkError(Exception):
    """A request that cannot be met. The message is one sentence with the object, the cause and the cure."""


class CancelledError(Exception):
    """The animator has stopped the job."""


class NotABipedError(FootworkError):
    """The skeleton does not stand on two legs."""


class BlockedError(FootworkError):
    """With the (point, xyz) way as far as the character came."""

    def __init__(self, sentence: str, reached: Array | None = None) -> None:
        super().__init__(sentence)
        self.reached = np.zeros((0, 3)) if reached is None else reached


class TooEarlyError(FootworkError):
    """With the first of the scene's frames that would do."""

    def __init__(self, sentence: str, least_frame: int) -> None:
        super().__init__(sentence)
        self.least_frame = least_frame

    def __reduce__(self) -> tuple[type, tuple[str, int]]:
        return type(self), (str(self), self.least_frame)


@contextmanager
def about(name: str) -> Iterator[None]:
    """Starts an error's sentence with the object that it is about, unless it has one."""
    try:
        yield
    except FootworkError as error:
        if not str(error).startswith('In "'):
            error.args = (f'In "{name}", {error}',)
        raise


def notes_about(name: str, notes: tuple[str, ...]) -> list[str]:
    """Returns whole sentences with the name of their subject before each."""
    return [f'In "{name}", {note[0].lower()}{note[1:]}' for note in notes]
