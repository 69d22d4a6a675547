"""Notices changes in the scene, and has the preview brought up to date between redraws."""

from typing import TYPE_CHECKING, Any

import bpy
from bpy.app.handlers import persistent

from ..operators.base import redraw
from ..scene.lookup import active_rig, chosen_beat, is_print, print_objects
from .hooks import Hooks

if TYPE_CHECKING:
    from ..scene.live.body import LiveBody
    from ..scene.live.prints import Live, Snapshot

_EDITING = ("TRANSFORM_OT", "OBJECT_OT", "FOOTWORK_OT")
_live: "Live | None" = None
_rig_id = 0
_body: "LiveBody | None" = None
_body_id, _body_is_stale = 0, True


def _current(rig: Any) -> "Live | None":
    """Prints are previewed while their beat is chosen, or one of them is active."""
    if rig is None or rig.footwork.footprints is None:
        return None
    beat = chosen_beat(rig)
    is_other = beat is not None and (beat.kind != "FOOTPRINTS" or beat.is_locked)
    if is_other and not is_print(bpy.context.view_layer.objects.active):  # type: ignore[union-attr]
        return None
    if rig.session_uid != _rig_id:
        _schedule()
        return None
    return _live


def snapshot(rig: Any) -> "Snapshot | None":
    live = _current(rig)
    return live.snapshot if live else None


def error(rig: Any) -> str:
    live = _current(rig)
    return live.error if live else ""


def body(rig: Any) -> "LiveBody | None":
    """It is only kept up to date while something asks for it."""
    if rig is None:
        return None
    if (_body_is_stale or rig.session_uid != _body_id) and not bpy.app.timers.is_registered(_refresh_body):
        bpy.app.timers.register(_refresh_body)
    return _body if rig.session_uid == _body_id else None


def _refresh_body() -> None:
    global _body, _body_id, _body_is_stale
    context: Any = bpy.context
    rig = active_rig(context)
    if rig is None or (_is_busy(context) and rig.session_uid == _body_id):
        return
    from ..scene.live.body import LiveBody

    _body, _body_id = _body or LiveBody(), rig.session_uid
    before = _body.rigging, _body.error
    _body.refresh(rig, context.scene)
    _body_is_stale = False
    if (_body.rigging, _body.error) != before:
        redraw(context)


def _is_busy(context: Any) -> bool:
    windows = context.window_manager.windows
    return any(operator.bl_idname.startswith(_EDITING) for window in windows for operator in window.modal_operators)


def _refresh() -> float | None:
    global _live, _rig_id
    context: Any = bpy.context
    rig = active_rig(context)
    if rig is None:
        return None
    busy = _is_busy(context)
    _rig_id = rig.session_uid
    if print_objects(rig):
        from ..scene.live.prints import Live

        _live = _live or Live()
        _live.refresh(rig, context.scene, busy)
    else:
        _live = None
    redraw(context)
    return 0.02 if busy and _live and _live.is_waiting else None


def _schedule() -> None:
    global _body_is_stale
    _body_is_stale = True
    if not bpy.app.background and not bpy.app.timers.is_registered(_refresh):
        bpy.app.timers.register(_refresh)


@persistent
def _changed(scene: Any, depsgraph: Any) -> None:
    if _live and (ground := scene.footwork.ground):
        moved = (
            update.id.original
            for update in depsgraph.updates
            if update.is_updated_geometry or update.is_updated_transform
        )
        if any(
            isinstance(each, bpy.types.Object) and each.name in ground.all_objects and not is_print(each)
            for each in moved
        ):
            _live.forget_ground()
    _schedule()


@persistent
def _undone(*_: Any) -> None:
    if _live:
        _live.forget_ground()
    _schedule()


@persistent
def _loaded(*_: Any) -> None:
    global _live, _rig_id, _body, _body_id
    _live, _rig_id, _body, _body_id = None, 0, None, 0


_HOOKS = Hooks(_changed, _undone, _loaded, timers=(_refresh, _refresh_body))


def register() -> None:
    _HOOKS.add()


def unregister() -> None:
    _HOOKS.remove()
    _loaded()
