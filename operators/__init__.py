"""Operators check the context, call `api` and report. They import it late, so that enabling the extension is quick."""

from typing import Any

import bpy

from ..scene.jobs import stop_jobs
from . import (
    bake,
    character,
    checking,
    clips,
    drag,
    footprints,
    goals,
    overlays,
    physics,
    pins,
    placing,
    planning,
    reactions,
    sets,
    timing,
    walking,
)
from .base import cancel_jobs

_MODULES = (
    character,
    footprints,
    placing,
    timing,
    bake,
    pins,
    drag,
    overlays,
    clips,
    walking,
    goals,
    planning,
    physics,
    sets,
    checking,
)
_CLASSES: tuple[Any, ...] = tuple(each for module in _MODULES for each in module.CLASSES)


def register() -> None:
    reactions.register()
    for each in _CLASSES:
        bpy.utils.register_class(each)
    bpy.app.handlers.load_pre.append(cancel_jobs)


def unregister() -> None:
    stop_jobs()
    bpy.app.handlers.load_pre.remove(cancel_jobs)
    for each in reversed(_CLASSES):
        bpy.utils.unregister_class(each)
