"""The sidebar, the viewport overlay and the timing diagram. They draw, and change nothing."""

from typing import Any

import bpy

from . import character, diagram, footprints, overlay, picking, watcher

_CLASSES: tuple[Any, ...] = character.CLASSES + footprints.CLASSES + diagram.CLASSES + picking.CLASSES


def register() -> None:
    for each in _CLASSES:
        bpy.utils.register_class(each)
    watcher.register()
    overlay.register()


def unregister() -> None:
    overlay.unregister()
    watcher.unregister()
    for each in reversed(_CLASSES):
        bpy.utils.unregister_class(each)
