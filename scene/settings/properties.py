"""Helpers for declaring stored settings. All of them are saved with a library override."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import bpy
from bpy.props import CollectionProperty, PointerProperty

OVERRIDABLE: Any = {"LIBRARY_OVERRIDABLE"}

# What answers each kind of change. The operators fill it, since settings lie below all that acts on them.
listeners: dict[str, Callable[[Any], Any]] = {}
_quiet: list[bool] = []


def table_group(name: str, properties: dict[str, Any]) -> type:
    """A property group from a table, for the ones with a property per body part."""
    return type(name, (bpy.types.PropertyGroup,), {"__annotations__": properties})


def setting(kind: Any, name: str, description: str, **options: Any) -> Any:
    """Settings are read once per solve, so keying them would only mislead."""
    return kind(name=name, description=description, options=set(), override=OVERRIDABLE, **options)


def group(kind: type) -> Any:
    return PointerProperty(type=kind, override=OVERRIDABLE)


def rows(kind: type) -> Any:
    """An override finds a row by its name unless it is told not to, and then loses rows that share one."""
    return CollectionProperty(type=kind, override=OVERRIDABLE | {"USE_INSERTION", "NO_PROPERTY_NAME"})


def announce(change: str) -> Callable[[Any, Any], None]:
    """Returns an `update` callback that gives the changed settings to the listener for this kind of change."""

    def update(settings: Any, context: Any) -> None:
        if not _quiet:
            listeners[change](settings)

    return update


@contextmanager
def quietly() -> Iterator[None]:
    """Inside, no listener hears of a change, since it is not the animator's."""
    _quiet.append(True)
    try:
        yield
    finally:
        _quiet.pop()
