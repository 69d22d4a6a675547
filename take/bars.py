"""Beats as bars in time: the frames that each is expected to take, and what dragging one asks for."""

from dataclasses import dataclass
from enum import Enum
from typing import Any

from ..scene.clock import frame_rate
from ..scene.settings.copying import capture_only, restore
from ..solvers.errors import FootworkError
from . import mirrors
from .own_keys import OwnKeys, pose_frames, source_span
from .records import Record, amend
from .rows import find, show_frames, used_beats
from .starts import fixed_frame, is_adopted, is_held

_UNSOLVED = 2.0  # seconds: how long a beat is drawn until it has been solved
_SHORTEST_CLIP = 0.15  # seconds of its source
_TIMING = (
    *("use_start", "frame_start", "frame_end", "is_adopted", "use_length", "length"),
    *("use_arrival", "arrival_frame", "seconds", "trim_start", "trim_end"),
)


class Grip(Enum):
    START = "START"
    MIDDLE = "MIDDLE"
    END = "END"


@dataclass(frozen=True)
class Bar:
    """Its frames are those of the keys, until a setting asks for others."""

    uid: str
    start: int
    end: int


@dataclass(frozen=True)
class _Trim:
    """The part of its source that a CLIP or KEYS beat plays, in seconds of that source."""

    first: float
    last: float
    length: float
    frames_per_second: float


def _trim_of(beat: Any, own: OwnKeys, scene: Any) -> _Trim | None:
    """None for other kinds, and for a clip until it has been solved."""
    if beat.kind == "KEYS":
        rate = frame_rate(scene)
        first, last = source_span(beat, own, scene)
        end = beat.trim_start + (last - first) / rate
        return _Trim(beat.trim_start, end, float("inf") if beat.trim_end else end, rate)
    figures = Record.of(beat).figures
    if beat.kind != "CLIP" or "source_seconds" not in figures:
        return None
    length = figures["source_seconds"]
    return _Trim(beat.trim_start, min(beat.trim_end or length, length), length, figures["frames_per_second"])


def second_of_clip(beat: Any, frame: float) -> float:
    """The second of its source that a solved CLIP beat plays on this frame."""
    record = Record.of(beat)
    if "zero_row" not in record.figures:
        raise FootworkError(f'beat "{beat.name}" has not played a clip yet; press Solve first.')
    second = (frame - record.span[0] - record.figures["zero_row"]) / record.figures["frames_per_second"]
    slack = 0.5 / record.figures["frames_per_second"]
    last = beat.trim_end or record.figures["source_seconds"]
    if not beat.trim_start - slack <= second <= last + slack:
        raise FootworkError(f'the clip of beat "{beat.name}" does not play on this frame; go to one on which it does.')
    return min(max(second, beat.trim_start), last)


def _expected_length(beat: Any, start: int, own: OwnKeys, scene: Any) -> int:
    record = Record.of(beat)
    rate = frame_rate(scene)
    solved = record.span[1] - record.span[0] if record.span else round(_UNSOLVED * rate)
    if is_held(beat):
        return record.end - record.span[0]
    if beat.use_length:
        return beat.length
    if beat.kind == "BLOCKING" and beat.action and (poses := pose_frames(beat.id_data, beat.action)):
        return poses[-1] - poses[0]
    if beat.kind == "GO" and beat.use_arrival:
        return beat.arrival_frame - start
    if beat.kind == "WAIT" and not beat.target:
        return solved if record.kept.get("seconds") == beat.seconds else round(beat.seconds * rate)
    if (trim := _trim_of(beat, own, scene)) is None:
        return solved
    frames = (trim.last - trim.first) * trim.frames_per_second
    if beat.kind == "KEYS":
        return round(frames) + (record.end - record.span[1] if record.span else 0)
    return solved + round(frames - record.figures["played_seconds"] * trim.frames_per_second)


def bars_of(rig: Any, scene: Any) -> list[Bar]:
    """One for each beat in use, with no gap between them."""
    own = OwnKeys(rig)
    bars: list[Bar] = []
    for beat in used_beats(rig):
        start = bars[-1].end if bars else rig.footwork.take.frame_start
        try:
            if (fixed := fixed_frame(beat, own, scene)) is not None:
                start = fixed
            length = _expected_length(beat, start, own, scene)
        except FootworkError:  # which Solve will report
            length = round(_UNSOLVED * frame_rate(scene))
        if bars:
            bars[-1] = Bar(bars[-1].uid, bars[-1].start, max(start, bars[-1].start + 1))
        bars.append(Bar(beat.uid, start, start + max(length, 1)))
    return bars


class BarDrag:
    """One drag of a bar, or of an end of it. Each move counts from where the drag began, and solves nothing."""

    def __init__(self, beat: Any, grip: Grip, scene: Any) -> None:
        if not beat.use:
            raise FootworkError(f'beat "{beat.name}" is muted, and has no frames; tick it in the list.')
        if is_held(beat) and grip != Grip.MIDDLE:
            raise FootworkError(f'beat "{beat.name}" is locked; unlock it, or drag its middle to move it whole.')
        self._rig = beat.id_data
        self._grip = grip
        self._rate = frame_rate(scene)
        bars = bars_of(self._rig, scene)
        at = [bar.uid for bar in bars].index(beat.uid)
        self._bar = bars[at]
        self._earliest = bars[at - 1].start + 1 if at else None
        self._next_uid = bars[at + 1].uid if at + 1 < len(bars) else ""
        self._trim = _trim_of(beat, OwnKeys(self._rig), scene)
        self._before = [(row.uid, capture_only(row, _TIMING), row.record) for row in self._rows()]

    def _rows(self) -> list[Any]:
        return [find(self._rig, uid) for uid in (self._bar.uid, self._next_uid) if uid]

    def move(self, frames: int) -> str:
        """Returns in a few words what is now asked. With 0, all is as it was."""
        for uid, values, record in self._before:
            restore(find(self._rig, uid), values | {"record": record})
        beat = find(self._rig, self._bar.uid)
        words = ""
        if frames and self._grip == Grip.END:
            words = self._move_end(beat, max(self._bar.end + frames, self._bar.start + 1))
        elif frames and self._grip == Grip.START and self._trim:
            words = self._trim_start(beat, self._trim, frames)
        elif frames:
            words = self._move_start(beat, self._bar.start + frames)
        if beat.is_current:  # all of its settings, since its record has forgotten the last move
            mirrors.make_current(beat)
        return words

    def _trim_start(self, beat: Any, trim: _Trim, frames: int) -> str:
        seconds = max(min(trim.first + frames / trim.frames_per_second, trim.last - _SHORTEST_CLIP), 0.0)
        restore(beat, {"trim_start": seconds})
        return f"Plays from {seconds:.2f} s"

    def _move_start(self, beat: Any, frame: int) -> str:
        frame = frame if self._earliest is None else max(frame, self._earliest)
        if beat.kind == "GO" and beat.use_arrival and self._grip == Grip.MIDDLE:
            restore(beat, {"arrival_frame": beat.arrival_frame + frame - self._bar.start})
        _fix_start(beat, frame)
        return f"Starts on frame {frame}"

    def _move_end(self, beat: Any, frame: int) -> str:
        following = find(self._rig, self._next_uid) if self._next_uid else None
        words = self._set_length(beat, frame)
        is_fixed = following and (following.use_start or is_held(following) or is_adopted(following))
        if following and not is_held(following) and not is_adopted(following) and (is_fixed or not words):
            _fix_start(following, frame)
            return words or f'"{following.name}" starts on frame {frame}'
        if words:
            return words
        if frame > self._bar.end:
            return "It cannot be made longer; add a Wait after it"
        restore(beat, {"use_length": True, "length": frame - self._bar.start})
        return f"Ends early, on frame {frame}"

    def _set_length(self, beat: Any, frame: int) -> str:
        """Returns "" if no setting of this beat says how long it is."""
        if beat.use_length:
            restore(beat, {"length": frame - self._bar.start})
            return f"Ends early, on frame {frame}"
        if beat.kind == "GO":
            restore(beat, {"use_arrival": True, "arrival_frame": frame})
            return f"Arrives on frame {frame}"
        if beat.kind == "WAIT" and not beat.target:
            restore(beat, {"seconds": (frame - self._bar.start) / self._rate})
            return f"Waits for {beat.seconds:.2f} s"
        if (trim := self._trim) is None:
            return ""
        seconds = max(trim.last + (frame - self._bar.end) / trim.frames_per_second, trim.first + _SHORTEST_CLIP)
        restore(beat, {"trim_end": seconds if seconds < trim.length else 0.0})
        return f"Plays to {min(seconds, trim.length):.2f} s"


def _fix_start(beat: Any, frame: int) -> None:
    """A locked beat takes its keys along."""
    if is_held(beat):
        record = Record.of(beat)
        moved = frame - record.span[0]
        amend(beat, span=[each + moved for each in record.span], shift=record.shift + moved, end=record.end + moved)
    restore(beat, {"use_start": True, "is_adopted": False})
    show_frames(beat, frame, frame + beat.frame_end - beat.frame_start)
