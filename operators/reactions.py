"""What happens when a setting is changed. The imports are late, so that enabling the extension is quick."""

from typing import Any

import bpy
from bpy.app.handlers import persistent

from ..scene.settings.properties import listeners


def _style_changed(style: Any) -> None:
    from .. import api

    api.restyle_footprints(style.id_data)


def _side_changed(footprint: Any) -> None:
    from ..scene.set.prints import show_side

    show_side(footprint.id_data)


def _pin_target_changed(pin: Any) -> None:
    from ..scene.rig.pins import follow_target

    follow_target(pin)


def _row_changed(row: Any) -> None:
    from ..take import mirrors

    mirrors.push(row)
    if row.kind in ("GIVE", "RECEIVE"):
        from ..api.takes import follow_handover

        follow_handover(row)


def _arrival_switched(beat: Any) -> None:
    """The frame to start from is the one on which it arrives now, since any other may lie before the beat."""
    if beat.use_arrival and beat.result and not beat.is_property_set("arrival_frame"):
        beat.arrival_frame = beat.frame_end
    _row_changed(beat)


def _waypoint_changed(waypoint: Any) -> None:
    for beat in waypoint.id_data.footwork.beats:
        _row_changed(beat)


def _chosen(rows: Any, index: int) -> None:
    from .. import api

    if 0 <= index < len(rows):
        api.choose_row(rows[index])


def _is_stale(row: Any) -> bool:
    from .. import api

    return row.uid in api.stale_reasons(row.id_data)


@persistent
def file_opened(*_: Any) -> None:
    """So that the sidebar shows the bakes of an older file as beats."""
    objects: Any = bpy.data.objects
    for rig in (obj for obj in objects if obj.type == "ARMATURE" and obj.footwork.format_version == 1):
        from ..take.migrations import migrate

        migrate(rig)


def register() -> None:
    listeners["style"] = _style_changed
    listeners["side"] = _side_changed
    listeners["pin target"] = _pin_target_changed
    listeners["row"] = _row_changed
    listeners["arrival"] = _arrival_switched
    listeners["waypoint"] = _waypoint_changed
    listeners["beat chosen"] = lambda settings: _chosen(settings.beats, settings.active_beat)
    listeners["pass chosen"] = lambda settings: _chosen(settings.passes, settings.active_pass)
    listeners["stale"] = _is_stale
