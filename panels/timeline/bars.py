"""Draws the beats of the active character as bars in the Timeline."""

from dataclasses import dataclass
from typing import Any

import bpy

from ...operators.bars import Lane, lane_of
from ...scene.clock import stretch
from ...scene.lookup import active_rig, chosen_beat
from .. import drawing, take_watcher

_SOLVED = (0.2, 0.42, 0.3, 1.0)
_STALE = (0.62, 0.38, 0.1, 1.0)
_LOCKED = (0.33, 0.35, 0.42, 1.0)
_FAILED = (0.7, 0.13, 0.11, 1.0)
_GRIP = (1.0, 1.0, 1.0, 0.35)
_PLAYHEAD = (0.28, 0.45, 0.7, 1.0)
_TINT = 0.3  # how much of a bar's colour lies over the ruler's numbers
_RULER_TEXT = 9.5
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
    for colour in {bar.colour for bar in bars}:
        boxes = [_box(lane, bar) for bar in bars if bar.colour == colour]
        drawing.boxes([(left, lane.solid, right, top) for left, _, right, top in boxes], colour)
        drawing.boxes([(left, bottom, right, lane.solid) for left, bottom, right, _ in boxes], (*colour[:3], _TINT))
    chosen = chosen_beat(rig)
    inset = 3 * lane.scale
    size = _RULER_TEXT if lane.is_on_ruler else drawing.TEXT_SIZE
    grips = []
    for bar in bars:
        left, bottom, right, top = _box(lane, bar)
        if chosen and bar.uid == chosen.uid:
            _outline(left, bottom, right, top, lane.scale)
        if right - left > 5 * inset:
            for x in (left + inset, right - inset):
                grips.append((x - lane.scale / 2, bottom + inset, x + lane.scale / 2, top - inset))
            left = max(left, 0) + 2 * inset
            right = min(right, context.region.width) - 2 * inset
            drawing.text_within(bar.label, left, right, (lane.solid + top) / 2, size)
    drawing.boxes(grips, _GRIP)
    if not lane.is_on_ruler:
        now = lane.x(context.scene.frame_current / stretch(context.scene))
        drawing.boxes((now - lane.scale, lane.bottom, now + lane.scale, lane.top), _PLAYHEAD)


def _outline(left: float, bottom: float, right: float, top: float, width: float) -> None:
    """Open at the top, where a name on the ruler needs every pixel."""
    sides = [(left, bottom, left + width, top), (right - width, bottom, right, top)]
    drawing.boxes([*sides, (left, bottom, right, bottom + 2 * width)], drawing.WHITE)


def _box(lane: Lane, bar: _Shown) -> tuple[float, float, float, float]:
    left = round(lane.x(bar.start))
    return left + 1, lane.bottom, max(round(lane.x(bar.end)) - 1, left + 2), lane.top


def register() -> None:
    _handles.append(bpy.types.SpaceDopeSheetEditor.draw_handler_add(_draw, (), "WINDOW", "POST_PIXEL"))


def unregister() -> None:
    while _handles:
        bpy.types.SpaceDopeSheetEditor.draw_handler_remove(_handles.pop(), "WINDOW")
