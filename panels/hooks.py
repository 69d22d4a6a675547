"""The handlers and the timers of what watches the scene."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import bpy


@dataclass(frozen=True)
class Hooks:
    changed: Callable[..., None]
    undone: Callable[..., None]
    loaded: Callable[..., None]
    timers: tuple[Callable[[], Any], ...]  # that those may start

    def _handlers(self) -> list[tuple[Any, Any]]:
        handlers = bpy.app.handlers
        return [
            (handlers.depsgraph_update_post, self.changed),
            (handlers.undo_post, self.undone),
            (handlers.redo_post, self.undone),
            (handlers.load_post, self.loaded),
        ]

    def add(self) -> None:
        for handlers, function in self._handlers():
            handlers.append(function)

    def remove(self) -> None:
        for handlers, function in self._handlers():
            handlers.remove(function)
        for timer in filter(bpy.app.timers.is_registered, self.timers):
            bpy.app.timers.unregister(timer)
