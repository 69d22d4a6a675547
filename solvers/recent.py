"""A cache for results that are slow to make from arguments that cannot be hashed."""

from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

Value = TypeVar("Value")


class Recent(Generic[Value]):
    """Keeps the values that were used last. A key must stand for everything that its value depends on."""

    def __init__(self, count: int) -> None:
        self._count = count
        self._values: dict[Hashable, Value] = {}

    def get(self, key: Hashable, make: Callable[[], Value]) -> Value:
        value = self._values.pop(key) if key in self._values else make()
        self._values[key] = value
        if len(self._values) > self._count:
            del self._values[next(iter(self._values))]
        return value

    def clear(self) -> None:
        self._values.clear()
