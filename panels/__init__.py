"""The sidebar, the viewport's overlays and the bars in the Timeline. They draw, and change nothing."""

from typing import Any

import bpy

from . import take_watcher, watcher
from .sidebar import (
    beat,
    character,
    checking,
    controls,
    footprints,
    games,
    library,
    passes,
    physics,
    pins,
    planning,
    sets,
    take,
)
from .timeline import bars
from .viewport import diagram, drag_tool, overlay, picking

# The sidebar shows its panels in this order.
_SIDEBAR = take, beat, footprints, passes, physics, pins, sets, character, controls, library, planning, games, checking
_CLASSES: tuple[Any, ...] = tuple(
    each for module in (*_SIDEBAR, diagram, picking, drag_tool) for each in module.CLASSES
)
_HOOKED: tuple[Any, ...] = watcher, take_watcher, overlay, bars, drag_tool


def register() -> None:
    for each in _CLASSES:
        bpy.utils.register_class(each)
    for module in _HOOKED:
        module.register()


def unregister() -> None:
    for module in reversed(_HOOKED):
        module.unregister()
    for each in reversed(_CLASSES):
        bpy.utils.unregister_class(each)
