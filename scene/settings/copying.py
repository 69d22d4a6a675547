"""Settings as Python values, to compare them, to copy them and to put them back."""

from collections.abc import Iterable
from functools import cache
from typing import Any

import bpy

from .properties import quietly


@cache
def _stored_names(kind: Any) -> tuple[str, ...]:
    """A property with a getter is only another view of the stored ones."""
    views = {
        name
        for owner in kind.__mro__
        for name, declared in getattr(owner, "__annotations__", {}).items()
        if "get" in getattr(declared, "keywords", ())
    }
    return tuple(each.identifier for each in kind.bl_rna.properties[1:] if each.identifier not in views)


def capture(value: Any) -> Any:
    """Returns a group as a dict and a collection as a list. Data blocks stay themselves."""
    if isinstance(value, bpy.types.PropertyGroup):
        kind: Any = type(value)
        return capture_only(value, _stored_names(kind))
    if isinstance(value, bpy.types.bpy_prop_collection):
        return [capture(row) for row in value]
    return value if value is None or isinstance(value, str | int | float | bpy.types.ID) else tuple(value)


def capture_only(group: Any, names: Iterable[str]) -> dict[str, Any]:
    return {name: capture(getattr(group, name)) for name in names}


def restore(group: Any, values: dict[str, Any]) -> None:
    """Writes only what differs, and tells no listener. A data block that has been deleted since becomes none."""
    with quietly():
        for name, value in values.items():
            now = getattr(group, name)
            if isinstance(value, dict):
                restore(now, value)
            elif isinstance(value, list):
                _restore_rows(now, value)
            elif capture(now) != (value := alive(value)):
                setattr(group, name, value)


def _restore_rows(rows: Any, values: list[dict[str, Any]]) -> None:
    while len(rows) > len(values):
        rows.remove(len(rows) - 1)
    while len(rows) < len(values):
        rows.add()
    for row, own in zip(rows, values, strict=True):
        restore(row, own)


def alive(value: Any) -> Any:
    """Returns None for a data block that has been deleted, and any other value as it is."""
    try:
        return value if not isinstance(value, bpy.types.ID) or value.session_uid else None
    except ReferenceError:
        return None


def by_name(value: Any) -> Any:
    """Returns captured values as JSON would give them back, with data blocks by their names."""
    if isinstance(value, dict):
        return {name: by_name(each) for name, each in value.items()}
    if isinstance(value, list | tuple):
        return [by_name(each) for each in value]
    return value.name_full if isinstance(value, bpy.types.ID) else value
