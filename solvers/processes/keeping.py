"""Sends a large, frozen value to the resident worker once, so that it keeps its identity and its caches there."""

from collections.abc import Callable
from itertools import count
from typing import Any, BinaryIO
from weakref import WeakKeyDictionary

from ..character.model import Character
from ..motion_graph.library import Library
from ..rig.rigging import Rigging
from ..world.pieces import Shape
from .mailbox import Writer

_KINDS = (Character, Library, Rigging, Shape)
_serials = count()
_kept: dict[int, Any] = {}  # in the worker, by serial number

Sent = WeakKeyDictionary[Any, int]


class KeepingWriter(Writer):
    """`sent` has the serial numbers of what the worker holds, and gains those of what is written."""

    def __init__(self, file: BinaryIO, sent: Sent) -> None:
        super().__init__(file)
        self._sent = sent

    def reducer_override(self, value: Any) -> Any:
        if not isinstance(value, _KINDS):
            return super().reducer_override(value)
        if value in self._sent:
            return _recall, (self._sent[value],)
        self._sent[value] = next(_serials)
        reduced: Any = value.__reduce_ex__(5)
        create, arguments, *state = reduced
        return _keep, (self._sent[value], create, arguments), *state


def _keep(serial: int, create: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
    _kept[serial] = create(*arguments)
    return _kept[serial]


def _recall(serial: int) -> Any:
    return _kept[serial]


def forget(serials: set[int]) -> None:
    for serial in serials:
        _kept.pop(serial, None)
