"""Brings stored settings of an older format up to this one. No key is touched, and nothing plays differently."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

import bpy

from ..scene.keys import actions, nla, stamps
from ..scene.settings.copying import capture, restore
from ..scene.settings.objects import FORMAT_VERSION
from ..solvers.errors import FootworkError
from . import mirrors, spans, tasks
from .adoption import add_keys_beat, end_on
from .own_keys import OwnKeys
from .records import Ledger, Record, amend
from .results import Drafts
from .rows import add_row, new_id, show_frames

# Format 1 kept these on each action: what the bake wrote, and what it was asked.
_BAKE = "footwork_bake"
_RECIPE = "footwork_recipe"
_BEATS = {"": "FOOTPRINTS", "WALK": "GO", "PLAN": "GO", "RETARGET": "CLIP", "TREADMILL": "CYCLE"}
_PASSES = {"physics_bake": "PHYSICS", "overlap_bake": "OVERLAP", "plant_bake": "PLANT", "pin_bake": "PINS"}
_TITLES = {"Make Physical": "PHYSICS", "Follow Through": "OVERLAP", "Plant Feet": "PLANT", "Bake Pins": "PINS"}


def migrate(rig: Any) -> None:
    """Appending a rig fires no handler, so this is called on each use."""
    if rig.type == "ARMATURE" and rig.footwork.format_version == 1 and not rig.library:
        _from_format_1(rig)
        rig.footwork.format_version = FORMAT_VERSION


def _loaded(action: Any, name: str) -> dict[str, Any]:
    return json.loads(action.get(name, "{}"))


def _from_format_1(rig: Any) -> None:
    settings = rig.footwork
    players = [user for user in actions.players(rig) if _BAKE in user.action and not nla.is_layer(user)]
    bakes = list({user.action: user for user in players}.values())
    if not bakes:
        return
    settings.take.uid = new_id()
    settings.take.owner = rig.name
    settings.take.order = 2 if settings.get("baked_by") == "PLAN" else 1  # plans kept out of the others' way
    _keep_pose(rig, bakes)
    makers = {user.action: _maker_of(rig, user.action) for user in bakes}
    for at, user in enumerate(bakes):
        if (maker := makers[user.action]) is not None:
            _add_beats(rig, user, maker, [each for each in list(makers.values())[at + 1 :] if each is not None])
    for user in (user for user in bakes if makers[user.action] is None):
        _add_pass(rig, user)
    _add_own_keys(rig)
    _note_timing(rig)
    for name in ("baked_by", "is_kept", "home"):
        settings.pop(name, None)


def _maker_of(rig: Any, action: Any) -> str | None:
    """None for a result on top of animation."""
    if action == rig.footwork.bake:
        return rig.footwork.get("baked_by", "")
    return _loaded(action, _RECIPE).get("maker")


def _keep_pose(rig: Any, bakes: list[Any]) -> None:
    ledger = Ledger.of(rig)
    for user in reversed(bakes):
        written = _loaded(user.action, _BAKE)
        ledger.pose |= {path: rest for path in written["paths"] if (rest := actions.rest_value(path))}
    for user in reversed(bakes):
        under = _loaded(user.action, _BAKE).get("under", {})
        ledger.pose |= {path: values for path, values in under.items() if path in ledger.pose}
    ledger.bones = rig.data.bones.keys()
    ledger.save(rig)
    for strip in nla.strips_of(rig.animation_data):
        if strip.action and "Unkeyed Pose" in strip.action.name and actions.key_range(strip.action) == (1, 2):
            strip.action[stamps.POSE] = ""


def _take_result(row: Any, user: Any, is_asked: bool) -> None:
    """A bake whose request was not stored, or that has plainly been changed, is locked."""
    action = user.action
    written = _loaded(action, _BAKE)
    is_kept = bool(_loaded(action, _RECIPE).get("is_frozen")) or not is_asked
    shift = round(nla.shift_of(user)) if nla.is_strip(user) else 0
    first, last = written["frames"]
    is_changed = (
        any(len(curve.modifiers) for curve in actions.curves_of(action))
        or actions.key_range(action) != (first, last)
        or actions.paths_of(action) != set(written["paths"])
        or (nla.is_strip(user) and not nla.is_plain(user))
    )
    span = [round(each) for each in nla.span_of(user)] if is_changed else [first + shift, last + shift]
    stamps.stamp(action)
    restore(row, {"result": action, "is_locked": is_kept or is_changed})
    amend(row, span=span, end=span[1], shift=shift, is_migrated=True, was_locked=row.is_locked, is_kept=is_kept)
    show_frames(row, *span)


def _named(owners: Any, name: str | None) -> Any:
    return owners.get(name) if name else None


def _requests(rig: Any, maker: str, asked: dict[str, Any]) -> list[dict[str, Any]]:
    """The settings of the beats that one bake stands for."""
    objects = bpy.data.objects
    if maker == "RETARGET":
        source = (
            {"armature": _named(objects, asked.get("source"))}
            if asked.get("is_object")
            else {"clip": asked.get("source", "")}
        )
        options = {name: asked.get(name, False) for name in ("keep_timing", "at_source", "source_rate")}
        return [{"kind": "CLIP", "cut": not asked.get("join"), **source, **options}]
    if maker == "TREADMILL":
        curve = _named(objects, asked.get("curve"))
        way = (
            {"curve": curve}
            if curve
            else {"target": rig.footwork.goal, "waypoints": capture(rig.footwork.walk.waypoints)}
        )
        return [
            {
                "kind": "CYCLE",
                "action": _named(bpy.data.actions, asked.get("action")),
                "speed": asked.get("speed", 0),
                **way,
            }
        ]
    if maker == "PLAN" and asked.get("tasks"):
        task = asked["tasks"][0]
        return [{"kind": "PUT_DOWN", "item": _named(objects, task["item"]), "target": _named(objects, task["target"])}]
    if maker == "PLAN" and rig.footwork.plan.tasks:
        with suppress(FootworkError):
            return tasks.settings_of(rig)
    planning = {"method": "PLANNER", "delay": rig.footwork.plan.delay} if maker == "PLAN" else {}
    return [{"kind": _BEATS[maker], "stop": True, **planning}]


def _add_beats(rig: Any, user: Any, maker: str, later: list[str]) -> None:
    """Format 1 had one goal, one list of tasks and one set of prints, which belong to the last bake that read them."""
    asked = _loaded(user.action, _RECIPE)
    reads_goal = maker in ("WALK", "PLAN") and not asked.get("tasks")
    rivals = ("WALK", "PLAN") if reads_goal else ("",) if maker == "" else ()
    is_asked = not set(rivals) & set(later) and (bool(asked) or maker not in ("RETARGET", "TREADMILL"))
    requests = _requests(rig, maker, asked) if is_asked else [{"kind": _BEATS[maker]}]
    first = _loaded(user.action, _BAKE)["frames"][0]
    for number, settings in enumerate(requests, 1):
        beat = add_row(rig.footwork.beats, settings["kind"])
        restore(beat, settings | {"is_task": maker == "PLAN" and is_asked})
        if number < len(requests):
            amend(beat, span=[first, first], end=first, is_migrated=True)
            show_frames(beat, first, first)
    is_mirrored = is_asked and (maker in ("", "WALK") or (reads_goal and not rig.footwork.plan.tasks))
    if is_mirrored:
        mirrors.make_current(beat, takes_rigs_settings=True)
        is_asked = bool(beat.footprints if maker == "" else beat.target)
    _take_result(beat, user, is_asked and (maker != "RETARGET" or _has_source(beat)))
    if maker == "":
        amend(beat, figures={"prints_frame": beat.prints_frame})
    if maker == "PLAN" and is_asked:
        tasks.note_asked(rig, is_from_tasks=bool(rig.footwork.plan.tasks) and not asked.get("tasks"))
        _take_items(rig, beat)


def _has_source(beat: Any) -> bool:
    library = beat.id_data.footwork.library
    is_in_library = library is not None and beat.clip in library.footwork.clips
    return bool(beat.armature or is_in_library or (beat.clip and Path(bpy.path.abspath(beat.clip)).is_file()))


def _take_items(rig: Any, beat: Any) -> None:
    names = dict.fromkeys(hold[0] for hold in json.loads(rig.footwork.plan.get("holds") or "[]"))
    for item in (_named(bpy.data.objects, name) for name in names):
        if item and item.footwork.bake:
            restore(beat.carried.add(), {"item": item, "result": item.footwork.bake})
    for name in ("holds", "path"):
        rig.footwork.plan.pop(name, None)


def release_items(rig: Any, drafts: Drafts) -> None:
    """Format 1 keyed an item's own location. Before its beat is solved again, it goes back to where that began."""
    for beat in rig.footwork.beats:
        if beat.is_locked or not Record.of(beat).is_migrated:
            continue
        for row in (row for row in beat.carried if row.item and row.result):
            data = row.item.animation_data
            first = actions.key_range(row.result)[0]
            home = [(each.data_path, each.array_index, each.evaluate(first)) for each in actions.curves_of(row.result)]
            for strip in (strip for strip in nla.strips_of(data) if strip.action == row.result):
                nla.track_of(data, strip).strips.remove(strip)
            if data and data.action == row.result:
                nla.activate(data, None)
            for path, index, value in (each for each in home if actions.rest_value(each[0])):
                getattr(row.item, path)[index] = value
            row.item.footwork.bake = None
        drafts.retire_carried(beat, must_keep=True)
    bpy.context.evaluated_depsgraph_get()


def _add_pass(rig: Any, user: Any) -> None:
    action = user.action
    asked = _loaded(action, _RECIPE)
    pointed = next((kind for name, kind in _PASSES.items() if getattr(rig.footwork, name) == action), None)
    kind = pointed or next((kind for title, kind in _TITLES.items() if title in action.name), "PINS")
    row = add_row(rig.footwork.passes, kind)
    restore(row, {"use_range": True, "bones": [{"name": name} for name in asked.get("bones", [])]})
    if pointed:
        mirrors.make_current(row, takes_rigs_settings=True)
    if kind == "PHYSICS" and pointed:
        restore(
            row.physics, {name: asked[name] for name in ("mode", "seed", "is_trimmed") if asked.get(name) is not None}
        )
    _take_result(row, user, is_asked=bool(pointed and asked.get("frames")))
    extrapolation = user.extrapolation if nla.is_strip(user) else user.action_extrapolation
    amend(
        row, kept={"extrapolation": "HOLD_FORWARD" if kind == "PHYSICS" and extrapolation != "NOTHING" else "NOTHING"}
    )
    spans.tie(row, *asked.get("frames", Record.of(row).span))


def _add_own_keys(rig: Any) -> None:
    """The animator's keys of the body that play before the first bake, or only after the last."""
    beats = rig.footwork.beats
    if not beats:
        return
    own = OwnKeys(rig)
    for user in reversed(own.bodily):
        start, end = (round(each) for each in nla.span_of(user))
        if start < beats[0].frame_start:
            following = beats[0].frame_start
            end_on(add_keys_beat(rig, user.action, (start, following), 0), following)
        elif start > beats[-1].frame_end:
            restore(add_keys_beat(rig, user.action, (start, end), len(beats)), {"cut": True})


def _note_timing(rig: Any) -> None:
    """A later bake covered the earlier ones from its first frame on."""
    beats = rig.footwork.beats
    for index in range(1, len(beats)):
        beat = beats[index]
        before = next((each for each in reversed(beats[:index]) if each.use), None)
        while before and before.result and before.frame_start >= beat.frame_start:
            restore(before, {"use": False})
            before = next((each for each in reversed(beats[:index]) if each.use), None)
        if before and before.result and beat.frame_start < before.frame_end:
            end_on(before, beat.frame_start)
            amend(before, end=beat.frame_start)
            show_frames(before, before.frame_start, beat.frame_start)
            restore(beat, {"use_start": True})
        elif before and beat.frame_start != before.frame_end:
            restore(beat, {"use_start": True})
    rig.footwork.take.frame_start = next((beat.frame_start for beat in beats if beat.use), 1)
