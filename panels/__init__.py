"""The sidebar, the viewport overlay and the timing diagram. They draw, and change nothing."""

from typing import Any

import bpy

from . import watcher
from .sidebar import character, checking, footprints, physics, pins, planning, polish, walking
from .viewport import diagram, drag_tool, overlay, picking

# The sidebar shows its panels in this order, which is the order of work.
_MODULES = character, planning, walking, footprints, pins, physics, polish, checking, diagram, picking, drag_tool
_CLASSES: tuple[Any, ...] = tuple(each for module in _MODULES for each in module.CLASSES)


def register() -> None:
    for each in _CLASSES:
        bpy.utils.register_class(each)
    watcher.register()
    overlay.register()
    drag_tool.register()


def unregister() -> None:
    drag_tool.unregister()
    overlay.unregister()
    watcher.unregister()
    for each in reversed(_CLASSES):
        bpy.utils.unregister_class(each)
