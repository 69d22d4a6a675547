"""Remembers what has been read, each thing under an exact key."""

from collections.abc import Hashable
from typing import Generic, TypeVar

Value = TypeVar("Value")


class Memory(Generic[Value]):
    """Keeps one value for each slot, such as an object, and lets go of those used longest ago."""

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity  # in the units of the sizes given
        self._held: dict[Hashable, tuple[object, Value, int]] = {}
        self._size = 0

    def get(self, slot: Hashable, key: object) -> Value | None:
        """A key of None matches nothing."""
        if key is None or slot not in self._held or self._held[slot][0] != key:
            return None
        self._held[slot] = self._held.pop(slot)
        return self._held[slot][1]

    def put(self, slot: Hashable, key: object, value: Value, size: int) -> Value:
        if slot in self._held:
            self._size -= self._held.pop(slot)[2]
        while self._held and self._size + size > self._capacity:
            self._size -= self._held.pop(next(iter(self._held)))[2]
        self._held[slot] = (key, value, size)
        self._size += size
        return value
