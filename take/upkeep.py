"""Brings the rows of a take up to date with all that the animator may have done since it was solved."""

import json
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ..scene.keys import actions, companions, game_clips, nla, stack, stamps
from ..scene.settings.copying import restore
from ..scene.settings.objects import mark_used, require_known_format
from ..solvers.character.roles import ROLES
from ..solvers.rig.channels import bone_path
from . import adoption, edits, gestures, markers, migrations, mirrors, spans, strays, tasks
from .reading import Reading
from .records import Ledger, Record, amend
from .results import Drafts
from .rows import all_rows, is_beat, is_moved_by_hand, new_id, show_frames, used_beats
from .starts import is_held


def claim(rig: Any, scene: Any, order: int | None = None) -> None:
    """Makes the take this armature's own: it may be new, of an older format, or shared with a copy's original.

    A new take comes last in the order, unless it is given its place.
    """
    require_known_format(rig)
    migrations.migrate(rig)
    follow_renamed_bones(rig)
    take = rig.footwork.take
    if take.uid and take.owner == rig.name:
        return
    others: Any = bpy.data.objects
    twins = (obj for obj in others if obj.type == "ARMATURE" and obj != rig and obj.footwork.take.uid == take.uid)
    is_copy = bool(take.uid) and next(twins, None) is not None
    if is_copy or not take.uid:
        take.uid = new_id()
        take.order = last_in_order(scene) + 1 if order is None else order
    take.owner = rig.name
    mark_used(rig)
    if is_copy:
        _separate(rig, scene)


def last_in_order(scene: Any) -> int:
    return max((obj.footwork.take.order for obj in scene.objects if obj.type == "ARMATURE"), default=0)


def note_place(rig: Any) -> None:
    ledger = Ledger.of(rig)
    ledger.place = [] if "location" in ledger.pose or rig.parent else np.ravel(rig.matrix_basis).round(6).tolist()
    ledger.bones = rig.data.bones.keys()
    ledger.save(rig)


def _separate(rig: Any, scene: Any) -> None:
    """The copy gets keys, prints and markers of its own."""
    place = Ledger.of(rig).place
    move = rig.matrix_basis @ Matrix(np.reshape(place, (4, 4)).tolist()).inverted_safe() if place else Matrix()
    mirrors.agree(rig)
    markers.copy_belongings(rig, scene, move)
    data = rig.animation_data
    played = {stack.id_of(strip): strip for strip in nla.strips_of(data)}
    for row in all_rows(rig):
        if row.result:
            strip = played.get(row.uid)
            shown = strip.action if strip else data and data.action
            # Blender's Duplicate may have copied it already.
            is_copied = shown and stamps.is_stamped(shown) and stamps.same_origin(shown, row.result)
            is_own = is_copied and shown != row.result
            row.result = shown if is_own else row.result.copy()
            stamps.amend(row.result, name=row.result.name)
            if strip:
                strip.action = row.result
            elif is_copied:
                data.action = row.result
        if is_beat(row):
            restore(row, {"link": None, "edits": row.edits and row.edits.copy()})
        row.carried.clear()
        amend(row, parts={}, carried=[])
        mirrors.push(row)
    note_place(rig)


def follow_renamed_bones(rig: Any) -> None:
    """Blender mends the paths of curves, but not the names that settings hold."""
    ledger = Ledger.of(rig)
    names = rig.data.bones.keys()
    if names == ledger.bones or len(names) != len(ledger.bones):
        return
    renamed = {old: new for old, new in zip(ledger.bones, names, strict=True) if old not in names}
    settings = rig.footwork
    holders = [(settings.bones, role) for role in ROLES] + [(pin, "bone") for pin in settings.pins]
    holders += [(bone, "name") for row in settings.passes for bone in row.bones]
    holders += [(row, name) for row in settings.controls for name in ("bone", "found")]
    for holder, name in holders:
        if getattr(holder, name) in renamed:
            setattr(holder, name, renamed[getattr(holder, name)])
    if found := json.loads(settings.found or "{}"):
        found["bones"] = {role: renamed.get(name, name) for role, name in found["bones"].items()}
        settings.found = json.dumps(found)
    prefixes = {bone_path(old): bone_path(new) for old, new in renamed.items()}
    split = ((path.rpartition("."), values) for path, values in ledger.pose.items())
    ledger.pose = {prefixes.get(owner, owner) + dot + name: values for (owner, dot, name), values in split}
    ledger.bones = names
    ledger.save(rig)


def notice_changes(rig: Any, scene: Any, drafts: Drafts) -> list[str]:
    """To keys, strips, bones and frames. Returns notes."""
    claim(rig, scene)
    stack.require_keyable(rig)
    _unmerge(rig)
    notes = game_clips.end_preview(rig) if used_beats(rig) and not Ledger.of(rig).lent else []
    notes += strays.send_home(rig)
    gestures.take_in(rig)
    strips = edits.strips_of_rows(rig)
    for row in all_rows(rig):
        if is_moved_by_hand(row):
            _notice_frames(row)
        notes += edits.notice(row, strips)
    return notes


def _unmerge(rig: Any) -> None:
    """Once a row that Merge has muted is ticked again, all is put back as it was. The merged action is kept."""
    ledger = Ledger.of(rig)
    merged = ledger.merged
    rows = [row for row in all_rows(rig) if row.uid in merged["rows"]] if merged else []
    if not any(row.use for row in rows):
        return
    data = rig.animation_data or rig.animation_data_create()
    if data.action and data.action.name == merged["action"]:
        for obj, _ in companions.players(rig, data.action):
            nla.activate(obj.animation_data or obj.animation_data_create(), None)
    for strip in nla.strips_of(data):
        strip.mute &= strip.name not in merged["strips"]
    for row in rows:
        restore(row, {"use": True})
    for path, values in merged["pose"].items():
        actions.set_value(rig, path, values)
    ledger.pose, ledger.merged = merged["pose"], {}
    ledger.save(rig)


def _notice_frames(row: Any) -> None:
    record = Record.of(row)
    if not is_beat(row):
        restore(row, {"use_range": True})
        spans.tie(row, row.frame_start, row.frame_end)
        return
    moved = row.frame_start - record.shown[0]
    if moved and is_held(row):
        amend(row, span=[each + moved for each in record.span], shift=record.shift + moved, end=record.end + moved)
    if moved:
        restore(row, {"use_start": True, "is_adopted": False})
    show_frames(row, row.frame_start, record.shown[1] + moved)


def take_in_settings(reading: Reading, drafts: Drafts) -> list[str]:
    """The character's own goal, prints and tasks, and keys that the animator has added to the rig. Returns notes."""
    rig = reading.rig
    mirrors.agree(rig)
    _notice_start_frame(rig)
    tasks.follow(rig, drafts)
    migrations.release_items(rig, drafts)
    notes = adoption.adopt(rig, drafts) if used_beats(rig) else []
    reading.stack_changed()
    return notes


def _notice_start_frame(rig: Any) -> None:
    """The character's `start_frame` is the frame from which the times of its prints count."""
    beat = mirrors.current(rig, "FOOTPRINTS")
    if beat is None or beat.is_locked or not (record := Record.of(beat)).span:
        return
    if moved := beat.prints_frame - round(record.figures.get("prints_frame", record.span[0])):
        start = record.span[0] + moved
        restore(beat, {"use_start": True})
        show_frames(beat, start, start + beat.frame_end - beat.frame_start)
