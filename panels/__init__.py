"""The sidebar, the viewport overlay and the timing diagram. They draw, and change nothing."""

import bpy

from . import character, diagram, footprints, overlay, picking, watcher

_register, _unregister = bpy.utils.register_classes_factory(character.CLASSES + footprints.CLASSES + diagram.CLASSES + picking.CLASSES)


def register() -> None:
    _register()
    watcher.register()
    overlay.register()


def unregister() -> None:
    overlay.unregister()
    watcher.unregister()
    _unregister()
