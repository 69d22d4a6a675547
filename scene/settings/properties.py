"""Helpers for declaring stored settings."""

from typing import Any

import bpy


def table_group(name: str, properties: dict[str, Any]) -> type:
    """A property group from a table, for the ones with a property per body part."""
    return type(name, (bpy.types.PropertyGroup,), {"__annotations__": properties})


def setting(kind: Any, name: str, description: str, **options: Any) -> Any:
    """Settings are read once per bake, so keying them would only mislead."""
    return kind(name=name, description=description, options=set(), **options)
