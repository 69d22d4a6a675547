"""Keeps what is shown of a take up to date. Staleness is looked for once the animator pauses, and never in a redraw."""

from collections.abc import Callable
from typing import Any

import bpy
from bpy.app.handlers import persistent

from ..scene.jobs import Running
from ..scene.lookup import active_rig, beats_using
from ..scene.settings.objects import newer_format
from ..solvers.errors import FootworkError
from ..take.records import Record
from .hooks import Hooks

_PAUSE = 0.35  # seconds without a change, after which it looks
_UNDER_WAY = ("TRANSFORM_OT", "OBJECT_OT", "FOOTWORK_OT", "VIEW3D_OT", "ANIM_OT")  # modal operators that it waits for

_reasons: dict[int, dict[str, str]] = {}  # by the rig's session_uid, and then the row's id
_up_to_date: set[int] = set()
_kept: dict[Any, Any] = {}
_is_looking = False
_scene_settings: Any = None
_active_id = 0


def reasons(rig: Any) -> dict[str, str]:
    """By id, what had changed for each stale beat and pass when it last looked."""
    if rig.session_uid not in _up_to_date and not bpy.app.timers.is_registered(_look):
        _schedule()
    return _reasons.get(rig.session_uid, {})


def is_settled(rig: Any) -> bool:
    return rig.session_uid in _up_to_date


def failure(row: Any) -> str:
    """The sentence of its last solve, for as long as it is still to be solved."""
    is_due = row.uid in reasons(row.id_data) or not is_settled(row.id_data)
    return Record.of(row).error if row.use and is_due else ""


def kept(key: Any, make: Callable[[], Any]) -> Any:
    """Returns what `make` did, until a take or its staleness next changes. That must hold no Blender data."""
    if key not in _kept:
        _kept[key] = make()
    return _kept[key]


def _is_busy(context: Any) -> bool:
    windows = context.window_manager.windows
    modal = (operator.bl_idname for window in windows for operator in window.modal_operators)
    return bool(
        Running.active
        or any(window.screen.is_animation_playing or window.screen.is_scrubbing for window in windows)
        or any(name.startswith(_UNDER_WAY) for name in modal)
        or bpy.app.is_job_running("RENDER")  # type: ignore[func-returns-value]
    )


def _look() -> float | None:
    global _is_looking
    context: Any = bpy.context
    if _is_busy(context):
        return _PAUSE
    rig = active_rig(context)
    if rig is None or is_settled(rig):
        return None
    _up_to_date.add(rig.session_uid)
    if context.mode not in ("OBJECT", "POSE") or newer_format(rig):
        return None
    _is_looking = True
    try:
        _reasons[rig.session_uid] = _stale_reasons(rig)
    finally:
        context.view_layer.update()  # its temporary data would otherwise be reported later, as a change
        _is_looking = False
    _kept.clear()
    for area in (area for window in context.window_manager.windows for area in window.screen.areas):
        if area.type in ("VIEW_3D", "DOPESHEET_EDITOR"):
            area.tag_redraw()
    return None


def _stale_reasons(rig: Any) -> dict[str, str]:
    rows = [*rig.footwork.beats, *rig.footwork.passes]
    if not rows:
        return {}
    from .. import api

    try:
        api.send_keys_home(rig)
        return api.stale_reasons(rig)
    except FootworkError as error:
        return {row.uid: str(error) for row in rows}


def _schedule() -> None:
    if bpy.app.timers.is_registered(_look):
        bpy.app.timers.unregister(_look)
    if not bpy.app.background:
        bpy.app.timers.register(_look, first_interval=_PAUSE)


def _follow_selection() -> None:
    """A click on a beat's marker, curve or print chooses that beat."""
    context: Any = bpy.context
    active = context.view_layer.objects.active
    rig = active_rig(context)
    if rig and active and not Running.active and not newer_format(rig):
        users = beats_using(active, rig)
        if users and rig.footwork.active_beat not in users:
            rig.footwork.active_beat = users[0]


@persistent
def _changed(scene: Any, depsgraph: Any) -> None:
    global _scene_settings, _active_id
    if _is_looking or bpy.app.background or scene != bpy.context.scene:
        return
    active = depsgraph.view_layer.objects.active
    if active and active.session_uid != _active_id:
        _active_id = active.session_uid
        if not bpy.app.timers.is_registered(_follow_selection):
            bpy.app.timers.register(_follow_selection)
    sets = [each and each.session_uid for each in (scene.footwork.ground, scene.footwork.obstacles)]
    frames = scene.render.fps, scene.render.fps_base, scene.frame_start, scene.frame_end
    settings = sets, frames, scene.gravity[:], scene.use_gravity, scene.unit_settings.scale_length
    # A change of the selection alone is reported as one of the scene.
    changed = [each.id for each in depsgraph.updates if not isinstance(each.id, bpy.types.Scene)]
    if settings != _scene_settings or any(map(_holds_a_take, changed)):
        _scene_settings = settings
        _forget()
    elif changed:  # what is drawn stays on the GPU while a goal or a table is dragged
        _look_again()


def _holds_a_take(block: Any) -> bool:
    return isinstance(block, bpy.types.Action) or (isinstance(block, bpy.types.Object) and block.type == "ARMATURE")


def _forget() -> None:
    _kept.clear()
    _look_again()


def _look_again() -> None:
    _up_to_date.clear()
    _schedule()


@persistent
def _undone(*_: Any) -> None:
    """Undo brings back the chosen beat too, so the selection must not choose another."""
    global _active_id
    context: Any = bpy.context
    active = context.view_layer.objects.active
    _active_id = active.session_uid if active else 0
    _forget()


@persistent
def _loaded(*_: Any) -> None:
    _reasons.clear()
    _undone()


_HOOKS = Hooks(_changed, _undone, _loaded, timers=(_look, _follow_selection))


def register() -> None:
    _HOOKS.add()


def unregister() -> None:
    _HOOKS.remove()
    for each in (_reasons, _up_to_date, _kept):
        each.clear()
