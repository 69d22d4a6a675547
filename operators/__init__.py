"""Operators check the context, call `api` and report. They import it late, so that enabling the extension is quick."""

import bpy

from . import bake, character, footprints, placing, timing
from .base import cancel_jobs

_register, _unregister = bpy.utils.register_classes_factory(
    character.CLASSES + footprints.CLASSES + placing.CLASSES + timing.CLASSES + bake.CLASSES
)


def register() -> None:
    _register()
    bpy.app.handlers.load_pre.append(cancel_jobs)


def unregister() -> None:
    cancel_jobs()
    bpy.app.handlers.load_pre.remove(cancel_jobs)
    _unregister()
