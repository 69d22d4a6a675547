"""Draws the beats of the active character as bars along the bottom of the Timeline."""

from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np

from ...operators.bars import Lane, lane_of
from ...scene.clock import stretch
from ...scene.lookup import active_rig, chosen_beat
from .. import drawing, take_watcher

_SOLVED = (0.2, 0.42, 0.3, 1.0)
_STALE = (0.62, 0.38, 0.1, 1.0)
_LOCKED = (0.33, 0.35, 0.42, 1.0)
_FAILED = (0.7, 0.13, 0.11, 1.0)
_GRIP = (1.0, 1.0, 1.0, 0.35)
_handles: list[Any] = []


@dataclass(frozen=True)
class _Shown:
    uid: str
    start: int
    end: int
    label: str
    colour: drawing.Colour


def _read(rig: Any, scene: Any) -> list[_Shown]:
    from ... import api

    beats = {beat.uid: beat for beat in rig.footwork.beats}
    stale = take_watcher.reasons(rig)
    shown = []
    for bar in api.bars_of(rig, scene):
        beat = beats[bar.uid]
        marks = {_FAILED: "failed"} if take_watcher.failure(beat) else {_STALE: "stale"} if bar.uid in stale else {}
        marks |= {_LOCKED: "locked"} if beat.is_locked else {}
        label = f"{beat.name} ({', '.join(marks.values())})" if marks else beat.name
        shown.append(_Shown(bar.uid, bar.start, bar.end, label, next(iter(marks), _SOLVED)))
    return shown


def _draw() -> None:
    context: Any = bpy.context
    if (lane := lane_of(context)) is None:
        return
    rig = active_rig(context)
    bars = take_watcher.kept(("bars", rig.session_uid), lambda: _read(rig, context.scene))
    bars = [bar for bar in bars if lane.x(bar.end) > 0 and lane.x(bar.start) < context.region.width]
    chosen = chosen_beat(rig)
    for colour in {bar.colour for bar in bars}:
        drawing.boxes([_box(lane, bar) for bar in bars if bar.colour == colour], colour)
    grips = []
    for bar in bars:
        left, bottom, right, top = _box(lane, bar)
        if chosen and bar.uid == chosen.uid:
            corners = np.array([(left, bottom, 0), (right, bottom, 0), (right, top, 0), (left, top, 0)])
            drawing.lines(np.stack([corners, np.roll(corners, 1, axis=0)], axis=1), drawing.WHITE, 1.5)
        inset = 4 * lane.scale
        if right - left > 5 * inset:
            grips += [
                (x - inset / 4, bottom + inset, x + inset / 4, top - inset) for x in (left + inset, right - inset)
            ]
            left = max(left, 0) + 2 * inset
            right = min(right, context.region.width) - 2 * inset
            drawing.text_within(bar.label, left, right, (bottom + top) / 2)
    drawing.boxes(grips, _GRIP)
    now = lane.x(context.scene.frame_current / stretch(context.scene))
    drawing.boxes((now - lane.scale, lane.bottom, now + lane.scale, lane.top), (0.28, 0.45, 0.7, 1.0))


def _box(lane: Lane, bar: _Shown) -> tuple[float, float, float, float]:
    left = round(lane.x(bar.start))
    return left + 1, lane.bottom, max(round(lane.x(bar.end)) - 1, left + 2), lane.top


def register() -> None:
    _handles.append(bpy.types.SpaceDopeSheetEditor.draw_handler_add(_draw, (), "WINDOW", "POST_PIXEL"))


def unregister() -> None:
    while _handles:
        bpy.types.SpaceDopeSheetEditor.draw_handler_remove(_handles.pop(), "WINDOW")
