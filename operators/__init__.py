"""Operators check the context, call `api` and report. They import it late, so that enabling the extension is quick."""

from typing import Any

import bpy

from . import bake, character, footprints, placing, timing
from .base import cancel_jobs

_CLASSES: tuple[Any, ...] = character.CLASSES + footprints.CLASSES + placing.CLASSES + timing.CLASSES + bake.CLASSES


def register() -> None:
    for each in _CLASSES:
        bpy.utils.register_class(each)
    bpy.app.handlers.load_pre.append(cancel_jobs)


def unregister() -> None:
    cancel_jobs()
    bpy.app.handlers.load_pre.remove(cancel_jobs)
    for each in reversed(_CLASSES):
        bpy.utils.unregister_class(each)
