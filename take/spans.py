"""The frames of a pass, which are tied to beats and move with them."""

import json
from typing import Any

from ..scene.clock import played_range
from .records import Record
from .rows import find, neighbours_of, show_frames, used_beats
from .starts import has_own_start


def _solved_beats(rig: Any) -> list[tuple[str, int, int]]:
    records = ((beat.uid, Record.of(beat)) for beat in used_beats(rig))
    return [(uid, record.span[0], record.end) for uid, record in records if record.span]


def tie(row: Any, first: int, last: int) -> None:
    """Gives it these frames. One within a beat counts from that beat's start, and one past the take from its end."""
    beats = _solved_beats(row.id_data)

    def anchor(frame: int, is_last: bool) -> list[Any]:
        for uid, start, end in beats:
            if frame < end:
                return [uid, "START", frame - start]
            if frame == end and is_last:
                return [uid, "END", 0]
        return [beats[-1][0], "END", frame - beats[-1][2]]

    row.anchors = json.dumps([anchor(first, False), anchor(last, True)]) if beats else ""
    show_frames(row, first, last)


def last_beat(row: Any) -> str:
    """The id of the beat that it ends in, or "" if that is the last, or none."""
    anchors = json.loads(row.anchors) if row.use_range and row.anchors else []
    uids = [beat.uid for beat in used_beats(row.id_data)]
    if not anchors or anchors[1][0] not in uids:
        return ""
    at = max(uids.index(uid) for uid, _, _ in anchors if uid in uids)
    return uids[at] if at < len(uids) - 1 else ""


def hands_over(row: Any) -> bool:
    """Whether its keys reach the end of a beat that another goes on from."""
    ends = {uid: end for uid, _, end in _solved_beats(row.id_data)}
    span = Record.of(row).span
    return bool(row.kind == "PHYSICS" and span and last_beat(row) in ends and span[1] >= ends[last_beat(row)])


def _easing_out(row: Any, uid: str) -> int:
    """The frames that a simulation leaves at the end of this beat: keys that follow cannot go on from it."""
    following = neighbours_of(find(row.id_data, uid))[1]
    return row.physics.join + 1 if has_own_start(following) and not following.cut else 0


def frames_of(row: Any, scene: Any) -> tuple[int, int]:
    beats = {uid: (start, end) for uid, start, end in _solved_beats(row.id_data)}
    if not row.use_range:
        spans = list(beats.values())
        return (spans[0][0], spans[-1][1]) if spans else played_range(scene)
    frames = [row.frame_start, row.frame_end]
    tied = []
    for at, (uid, side, offset) in enumerate(json.loads(row.anchors or "[]")):
        if uid in beats:
            start, end = beats[uid]
            tied.append((start, end))
            frames[at] = min(start + offset, end) if side == "START" else end + offset
    if frames[0] > frames[1] and tied:  # its beats have changed places
        frames = [min(start for start, _ in tied), max(end for _, end in tied)]
    elif row.kind == "PHYSICS" and (uid := last_beat(row)) in beats:  # the next beat goes on from the simulation
        frames[1] = min(frames[1], beats[uid][1] - _easing_out(row, uid))
    return frames[0], frames[1]
