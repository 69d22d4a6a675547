"""Operators check the context, call `api` and report. They import it late, so that enabling the extension is quick."""

from typing import Any

import bpy

from ..scene.jobs import stop_jobs
from ..scene.settings.overrides import prepare_originals
from . import (
    bake,
    bars,
    blocking,
    character,
    checking,
    clips,
    drag,
    footprints,
    games,
    goals,
    overlays,
    physics,
    pins,
    placing,
    planning,
    polishing,
    reactions,
    sets,
    takes,
    timing,
    walking,
)
from .base import cancel_jobs

_MODULES = (
    takes,
    bars,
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
    games,
    blocking,
    polishing,
)
_CLASSES: tuple[Any, ...] = tuple(each for module in _MODULES for each in module.CLASSES)


def _hooks() -> list[tuple[Any, Any]]:
    """A job holds on to rows and objects, which undo and loading replace."""
    handlers = bpy.app.handlers
    return [
        (handlers.load_pre, cancel_jobs),
        (handlers.undo_pre, cancel_jobs),
        (handlers.redo_pre, cancel_jobs),
        (handlers.load_post, reactions.file_opened),
        (handlers.save_pre, prepare_originals),
    ]


def register() -> None:
    reactions.register()
    for each in _CLASSES:
        bpy.utils.register_class(each)
    for handlers, function in _hooks():
        handlers.append(function)
    bars.register_keys()


def unregister() -> None:
    stop_jobs()
    bars.unregister_keys()
    for handlers, function in _hooks():
        handlers.remove(function)
    for each in reversed(_CLASSES):
        bpy.utils.unregister_class(each)
