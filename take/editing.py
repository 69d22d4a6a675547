"""Adding, moving and removing beats and passes. None of it solves anything."""

import math
from itertools import pairwise
from typing import Any

import bpy

from ..scene import clock
from ..scene.keys import game_clips, nla, stack
from ..scene.lookup import prints_in
from ..scene.rig.recordings import slot_for
from ..scene.set import goals
from ..scene.set.prints import remove_prints
from ..scene.settings.beats import BEATS, PASSES
from ..scene.settings.copying import capture, restore
from ..scene.settings.properties import quietly
from ..solvers.errors import FootworkError
from . import adoption, blockings, mirrors, spans, upkeep
from .own_keys import OwnKeys
from .records import Ledger, Record
from .results import Drafts
from .rows import add_row, beat_holding, find, index_of, is_beat, show_frames, used_beats
from .starts import is_adopted, is_held

_OF_ALL = ("name", "use", "is_locked", "frame_start")
_DEFAULTS: dict[str, dict[str, Any]] = {"TURN": {"seconds": 0.0}}
_ALSO = {"CLIP": ("source",)}


def _set(owner: Any, name: str, value: Any) -> None:
    try:
        if name == "waypoints":
            restore(owner, {name: [{"target": each} for each in value]})
        elif name == "style":
            with quietly():
                owner.style.preset, owner.use_style = value, True
        elif name == "bones":
            restore(owner, {name: [{"name": each} for each in value]})
        else:
            with quietly():
                setattr(owner, name, value.name if name == "until" and not isinstance(value, str) else value)
    except (TypeError, ValueError, AttributeError):
        raise FootworkError(f'{value!r} will not do for "{name}"; see the manual for what it takes.') from None
    if isinstance(value, float) and not math.isfinite(value):
        raise FootworkError(f'"{name}" is not a number; give it one.')


def _require_known(settings: dict[str, Any], known: tuple[str, ...], title: str) -> None:
    if unknown := [name for name in settings if name not in known]:
        raise FootworkError(f'a {title} has no setting "{unknown[0]}"; use one of {", ".join(known)}.')


def require_kind(kind: str, kinds: dict[str, Any], what: str) -> None:
    if kind not in kinds:
        raise FootworkError(f'there is no {what} "{kind}"; choose one of {", ".join(kinds)}.')


def row_at(rows: Any, index: int, what: str) -> Any:
    if not -len(rows) <= index < len(rows):
        raise FootworkError(f"there is no {what} {index + 1}; choose one in the list.")
    return rows[index]


def add_beat(rig: Any, scene: Any, kind: str, index: int | None, settings: dict[str, Any]) -> Any:
    require_kind(kind, BEATS, "kind of beat")
    known = (*BEATS[kind].settings, *_ALSO.get(kind, ()), *_OF_ALL, "length", "style")
    _require_known(settings, known, f"{BEATS[kind].title} beat")
    beats = rig.footwork.beats
    if index is not None and not 0 <= index <= len(beats):
        raise FootworkError(f"a beat cannot go at index {index}; choose 0 to {len(beats)}.")
    if not beats:
        rig.footwork.take.frame_start = clock.first_frame(scene)
        game_clips.end_preview(rig)
    mirrors.agree(rig)
    if kind == "BLOCKING":
        settings = {"action": blockings.poses_at_hand(rig)} | settings
        index = blockings.make_room(rig, scene, settings["action"], index)
    beat = add_row(beats, kind, index)
    settings = _DEFAULTS.get(kind, {}) | settings
    for name in sorted(settings, key=lambda name: name == "until"):  # which is looked up among the target's beats
        _set(beat, name, settings[name])
    implied = {"use_start": "frame_start", "use_length": "length", "use_arrival": "arrival_frame"}
    restore(beat, {switch: True for switch, name in implied.items() if name in settings and switch not in settings})
    uid = beat.uid
    _follow_own_keys(rig, beat, is_placed=index is not None)
    beat = find(rig, uid)
    before = [each for each in beats[: index_of(beat)] if each.use]
    start = beat.frame_start if beat.use_start else before[-1].frame_end if before else rig.footwork.take.frame_start
    show_frames(beat, start, start)
    _free_starts(rig)
    mirrors.make_current(beat)
    restore(rig.footwork, {"active_beat": index_of(beat)})
    return beat


def _follow_own_keys(rig: Any, beat: Any, is_placed: bool) -> None:
    """Keys of the body that are on the rig are in the take before its first beat is, unless a beat names them."""
    drafts = Drafts(rig)
    uid = beat.uid
    for other in reversed(rig.footwork.beats):
        if is_adopted(other) and other.action == beat.action and not Record.of(other).span:
            rig.footwork.beats.remove(index_of(other))
            beat = find(rig, uid)
    if len(rig.footwork.beats) == 1:
        start = rig.footwork.take.frame_start
        show_frames(beat, *[beat.frame_start if beat.use_start else start - is_placed] * 2)
        adoption.adopt(rig, drafts)
        _before_later_keys(rig, uid)


def _before_later_keys(rig: Any, uid: str) -> None:
    """Where the animator's keys begin about when the take does, a new beat goes on from them."""
    beats = rig.footwork.beats
    beat = find(rig, uid)
    at = index_of(beat)
    if not beat.use_start and at + 1 < len(beats) and beats[at + 1].frame_start == beat.frame_start:
        beats.move(at, at + 1)


def _free_starts(rig: Any) -> None:
    """A beat that has been put after one that begins no sooner cannot keep its frame."""
    beats = used_beats(rig)
    for before, beat in pairwise(beats):
        if beat.use_start and not beat.is_locked and beat.frame_start <= before.frame_start:
            restore(beat, {"use_start": False, "is_adopted": False})


def move_beat(rig: Any, index: int, to: int) -> None:
    """It then begins when the beat before it ends."""
    beats = rig.footwork.beats
    beat = row_at(beats, index, "beat")
    row_at(beats, to, "beat")
    if index % len(beats) == to % len(beats):
        return
    opening: Any = next(iter(used_beats(rig)), None)
    is_fixed = opening and opening.use_start and not opening.is_locked
    first = opening.frame_start if is_fixed else rig.footwork.take.frame_start
    restore(beat, {"use_start": False, "is_adopted": False})
    beats.move(index % len(beats), to % len(beats))
    rig.footwork.take.frame_start = first
    for each in used_beats(rig)[1:]:
        if each.use_start and not each.is_locked and each.frame_start <= first:
            restore(each, {"use_start": False, "is_adopted": False})
    restore(rig.footwork, {"active_beat": to % len(beats)})


def add_pass(rig: Any, kind: str, settings: dict[str, Any]) -> Any:
    """The settings of its group, such as `amount` or `quality`, are given by their own names."""
    require_kind(kind, PASSES, "kind of pass")
    mirrors.agree(rig)
    row = add_row(rig.footwork.passes, kind)
    mirrors.make_current(row, takes_rigs_settings=True)
    restore(row.physics, {"controls": "", "outcome": "", "can_trim": False})
    groups = [getattr(row, name) for name in PASSES[kind].settings if name != "bones"]
    own = (*_OF_ALL, "frame_end", *(name for name in PASSES[kind].settings if name == "bones"))
    owners = {name: group for group in groups for name in capture(group)} | dict.fromkeys(own, row)
    _require_known(settings, tuple(owners), f"{PASSES[kind].title} pass")
    first, last = spans.frames_of(row, bpy.context.scene)
    show_frames(row, first, last)
    for name, value in settings.items():
        _set(owners[name], name, value)
    if settings.keys() & {"frame_start", "frame_end"}:
        restore(row, {"use_range": True})
        spans.tie(row, row.frame_start, row.frame_end)
    mirrors.push(row)
    restore(rig.footwork, {"active_pass": index_of(row)})
    return row


def remove_row(row: Any, scene: Any) -> list[str]:
    """Its keys go too, unless the animator has changed them, and so do the markers and prints that only it uses."""
    rig = row.id_data
    drafts = Drafts(rig)
    upkeep.notice_changes(rig, scene, drafts)
    settings = rig.footwork
    kind = row.kind
    is_current = row.is_current
    notes = []
    if not is_beat(row):
        drafts.retire_all(row)
        settings.passes.remove(index_of(row))
        restore(settings, {"active_pass": max(min(settings.active_pass, len(settings.passes) - 1), 0)})
    else:
        notes += _mute_passes_within(row)
        _remove_beat(row, drafts)
    others = [each for each in (*settings.beats, *settings.passes) if each.kind == kind]
    if is_current and others:
        mirrors.make_current(others[-1])
    notes += drafts.commit(scene)
    clock.refresh(scene)
    return notes


def _mute_passes_within(beat: Any) -> list[str]:
    """They would otherwise change whatever comes to play on their frames. Returns notes."""
    rows = [row for row in beat.id_data.footwork.passes if beat_holding(row) == beat.uid]
    for row in rows:
        restore(row, {"use": False, "anchors": ""})
    return [f'"{row.name}" lay within "{beat.name}", so it is muted.' for row in rows]


def _remove_beat(beat: Any, drafts: Drafts) -> None:
    rig = beat.id_data
    settings = rig.footwork
    targets = [holder.target for holder in (beat, *beat.waypoints)]
    prints = beat.footprints
    if beat.is_current and beat.kind == "GO":
        restore(settings, {"goal": None, "walk": {"waypoints": []}})
    if beat.is_current and beat.kind == "FOOTPRINTS":
        restore(settings, {"footprints": None, "laid": ""})
    used = used_beats(rig)
    if beat in used[1:] and (used[-1] == beat or not used[used.index(beat) + 1].use_start):
        restore(used[used.index(beat) - 1], {"use_length": False})  # it was ended early for this one
    adoption.dismiss(beat, drafts)
    restore(settings, {"active_beat": max(min(settings.active_beat, len(settings.beats) - 1), 0)})
    for target in dict.fromkeys(targets):
        goals.discard_marker(target, rig)
    objects: Any = bpy.data.objects
    holders = (holder for obj in objects if obj.type == "ARMATURE" for holder in (obj.footwork, *obj.footwork.beats))
    if prints and prints_in(prints) and not any(holder.footprints == prints for holder in holders):
        remove_prints(prints)


def edit_poses(beat: Any, scene: Any) -> Any:
    """Makes the beat's action the active one, over the whole take, until the next solve. Returns it."""
    rig = beat.id_data
    if beat.kind == "BLOCKING" and not beat.action:
        beat.action = blockings.first_pose(beat)
    action = beat.action if beat.kind in ("KEYS", "CYCLE", "BLOCKING") and not is_held(beat) else beat.result
    if action is None:
        raise FootworkError(f'beat "{beat.name}" has no keys yet; choose its action, or press Solve.')
    stack.require_keyable(rig)
    data = rig.animation_data or rig.animation_data_create()
    if data.action == action:
        return action
    if data.action in OwnKeys(rig).results and not any(strip.action == data.action for strip in nla.strips_of(data)):
        drafts = Drafts(rig)
        drafts.commit(scene, as_strips=True)
    elif data.action and data in OwnKeys(rig).players:
        nla.push_down(data)
    nla.activate(data, action, slot_for(rig, action), "NOTHING")
    ledger = Ledger.of(rig)
    ledger.lent = action.name
    ledger.save(rig)
    clock.refresh(scene)
    return action
