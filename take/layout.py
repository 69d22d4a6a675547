"""Which action plays when, and on which track. It follows from the rows and their records alone."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

from ..scene.keys import actions, nla, stack
from ..scene.keys.stack import Layout, Play
from ..scene.rig.recordings import slot_for
from ..scene.settings.beats import PASSES
from ..solvers.packing import digest
from .own_keys import OwnKeys
from .records import Record
from .rows import used_beats, used_passes

GESTURES = "Footwork Gesture"  # the name of their tracks
POSE_ID = "00000000"
FADE = 8  # frames in which a gesture or a lifted edit takes over from the beats, and gives them back
_BEFORE_CUT = 0.01  # frames: where two strips meet, Blender plays the earlier one
_SEEN = ("PLANT", "CLEAR", "PINS")  # the passes that hold on what is seen, and so lie above the edits


def related_id(uid: str, role: str) -> str:
    return digest(uid, role)[:8]


def strips_by_action(rig: Any, own: OwnKeys) -> dict[Any, Any]:
    return {strip.action: strip for strip in stack.our_strips(rig.animation_data, own.results)}


def result_play(row: Any, record: Record, strips: dict[Any, Any]) -> Play:
    strip = strips.get(row.result)
    model = strip if row.is_locked and strip and not nla.is_plain(strip) else None
    start = model.frame_start if model else record.span[0]
    return Play(row.uid, row.name, row.result, start, record.span[1], record.shift, model=model)


def keys_play(beat: Any, span: Collection[int], shift: float) -> Play:
    start, end = span
    return Play(beat.uid, beat.name, beat.action, start, end, shift, slot=slot_for(beat.id_data, beat.action))


def _beat_plays(beats: list[Any], own: OwnKeys, strips: dict[Any, Any]) -> list[Play]:
    """A beat that is stale gives way to those before it. Where adopted keys play there is a gap, for them to show."""
    plays: list[Play] = []
    reached = -float("inf")

    def add(play: Play, cuts: bool = False) -> None:
        nonlocal reached
        if play.end <= reached or (play.model and play.start < reached):
            return
        if plays and cuts and plays[-1].end == play.start:
            plays[-1] = replace(plays[-1], end=play.start - _BEFORE_CUT)
        plays.append(replace(play, start=max(play.start, reached), extrapolation="HOLD_FORWARD"))
        reached = play.end

    for beat in beats:
        record = Record.of(beat)
        if not record.span:
            continue
        if beat.kind == "KEYS" and beat.is_adopted:
            if plays and record.span[0] < reached:
                continue
            if plays:
                plays[-1] = replace(plays[-1], end=record.span[0] - _BEFORE_CUT * beat.cut, extrapolation="NOTHING")
        elif beat.kind == "KEYS" and beat.action:
            add(keys_play(beat, record.span, record.shift), beat.cut)
        elif beat.result:
            play = result_play(beat, record, strips)
            if beat.use_length and (beat.length != record.length or beat.link):
                play = replace(play, end=min(play.end, play.start + beat.length))
            elif beat == beats[-1] and beat.is_locked and not (play.model or beat.use_length):  # later keys play too
                play = replace(play, end=max(play.end, actions.key_range(beat.result)[1] + play.shift))
            add(play, beat.cut or beat.at_source)
        if beat.link:
            add(Play(related_id(beat.uid, "link"), beat.name, beat.link, record.link_start, record.end))
    return _held_before(plays, beats, own)


def _held_before(plays: list[Play], beats: list[Any], own: OwnKeys) -> list[Play]:
    """The first pose shows before the take, unless the animator has keyed something there."""
    if not plays or any(nla.span_of(user)[0] < plays[0].start for user in own.solid):
        return plays
    is_open = plays[0].extrapolation == "HOLD_FORWARD" and not beats[0].is_adopted
    return [replace(plays[0], extrapolation="HOLD"), *plays[1:]] if is_open else plays


def _gesture_play(user: Any, number: int) -> Play:
    """A gesture's own strip stays under the take. This one plays it over the beats, and only while it is keyed."""
    start, end = nla.span_of(user)
    play = Play(
        related_id(str(number), "gesture"), user.action.name, user.action, start, end, slot=actions.slot_of(user)
    )
    if nla.is_strip(user) and not nla.is_plain(user):
        return replace(play, start=user.frame_start, end=user.frame_end, model=user)
    play = replace(play, shift=nla.shift_of(user) if nla.is_strip(user) else 0.0)
    if actions.never_rests(user.action, play.slot):
        return replace(play, start=start - nla.ENDLESS, end=end + nla.ENDLESS)
    if start == end:  # a pose, which holds as it always did
        return replace(play, extrapolation="HOLD")
    return replace(play, start=start - FADE, end=end + FADE, fade=FADE)


def _pass_play(row: Any, strips: dict[Any, Any]) -> Play:
    record = Record.of(row)
    play = result_play(row, record, strips)
    if record.end < play.end:  # a later beat goes on from the simulation there
        return replace(play, end=record.end)
    return replace(play, extrapolation=record.kept.get("extrapolation", "NOTHING"))


def edits_plays(beats: list[Any]) -> list[Play]:
    """They fade in before their beats and out after them, so those of neighbours overlap."""
    plays = []
    for beat in (beat for beat in beats if beat.edits and Record.of(beat).span):
        start, end = Record.of(beat).span
        play = Play(related_id(beat.uid, "edits"), beat.name, beat.edits, start - FADE, end + FADE, shift=start)
        plays.append(replace(play, blend_type="COMBINE", fade=FADE))
    return plays


def _on_tracks(plays: list[Play]) -> list[list[Play]]:
    """As few as it takes for none to overlap."""
    tracks: list[list[Play]] = []
    for play in plays:
        free = next((track for track in tracks if track[-1].end <= play.start), None)
        if free:
            free.append(play)
        else:
            tracks.append([play])
    return tracks


def lay_out(
    rig: Any,
    own: OwnKeys,
    pose: Any = None,
    beats: list[Any] | None = None,
    passes: list[Any] | None = None,
    with_edits: bool = True,
) -> Layout:
    """All as strips. `pose` is the action that holds unkeyed bones. `beats` and `passes` are by default all in use."""
    beats = used_beats(rig) if beats is None else beats
    passes = used_passes(rig) if passes is None else passes
    strips = strips_by_action(rig, own)
    tracks = []
    if plays := _beat_plays(beats, own, strips):
        tracks.append(("Footwork", plays))
        tracks += [(GESTURES, [_gesture_play(user, at)]) for at, user in enumerate(own.gestures)]
    for row in (row for row in passes if row.result):
        play = _pass_play(row, strips)
        name = f"Footwork {PASSES[row.kind].title}"
        last = tracks[-1][1][-1] if tracks and tracks[-1][0] == name else None
        if last and last.end <= play.start and last.extrapolation == play.extrapolation == "NOTHING":
            tracks[-1][1].append(play)
        else:
            tracks.append((name, [play]))
    if with_edits:
        tracks += [("Footwork Edits", each) for each in _on_tracks(edits_plays(beats))]
    if tracks and pose:
        tracks.insert(0, ("Footwork Pose", [Play(POSE_ID, "Unkeyed Pose", pose, 1, 2, extrapolation="HOLD")]))
    return Layout(tracks)


def with_top_active(layout: Layout, rig: Any, own: OwnKeys) -> Layout:
    """With Output on Action, the top result is the active action wherever that plays the same."""
    if rig.footwork.output != "ACTION" or own.layers or not layout.tracks:
        return layout
    *lower, (name, plays) = layout.tracks
    top = plays[-1]
    if top.action not in own.results or top.model or top.shift or top.blend_type != "REPLACE":
        return layout
    start, end = actions.key_range(top.action)
    is_whole = top.start <= start and end <= top.end
    has_no_gap = top.extrapolation != "NOTHING" or end == top.end
    if not (is_whole and has_no_gap and (start == top.start or len(plays) > 1 or top.extrapolation == "HOLD")):
        return layout
    return Layout([*lower, *([(name, plays[:-1])] if plays[:-1] else [])], top)


def sees_layers(kind: str) -> bool:
    return kind in _SEEN
