"""Merges beats, passes, gestures and layers into one action."""

from dataclasses import replace
from typing import Any

import numpy as np

from ..scene import clock
from ..scene.keys import actions, companions, nla
from ..scene.rig.outside import outside_controls
from ..scene.rig.performance import Recorder
from ..scene.rig.recordings import animated_range
from ..scene.rig.sampling import understudy
from ..scene.settings.copying import restore
from ..solvers.errors import FootworkError
from ..solvers.footprints.prints import MAX_FRAMES
from ..solvers.rig.channels import Channel, bone_path, title_of
from ..solvers.rig.performance import Performance
from ..solvers.soles import contacts_of
from . import upkeep
from .cast import Cast
from .company import companion_of
from .reading import Reading
from .records import Ledger
from .results import Drafts
from .rows import all_rows, characters_named_by, results_of, used_beats
from .twos import set_steps


def _frames(rig: Any) -> range:
    beats = [beat for beat in used_beats(rig) if beat.frame_end > beat.frame_start]
    first, last = (beats[0].frame_start, beats[-1].frame_end) if beats else map(round, animated_range(rig))
    if not 0 < last - first <= MAX_FRAMES:
        raise FootworkError(f"it moves for {last - first:,} frames; only 1 to {MAX_FRAMES:,} can be merged.")
    return range(first, last + 1)


def _played_paths(obj: Any) -> list[str]:
    keyed = {path for user in actions.players(obj) for path in actions.paths_of(user.action, actions.slot_of(user))}
    return sorted(path for path in keyed if actions.value_at(obj, path) is not None)


def _played(rig: Any, scene: Any, frames: range, names: list[str]) -> tuple[list[Channel], Performance]:
    def owners(armature: Any) -> dict[str, Any]:
        return {"": armature} | {f"{path}.": obj for path, obj in outside_controls(armature).items()}

    paths = {prefix: _played_paths(obj) for prefix, obj in owners(rig).items()}
    values: dict[str, list[Any]] = {prefix + path: [] for prefix, own in paths.items() for path in own}
    recorder = Recorder(rig, scene, names)
    with understudy(rig, scene) as actor:
        doubles = owners(actor.double)
        for obj in doubles.values():
            set_steps(nla.strips_of(obj.animation_data), False)
        for frame in frames:
            recorder.add(actor.double, [], depsgraph := actor.at(frame))
            for prefix, obj in doubles.items():
                seen = obj.evaluated_get(depsgraph)
                for path in paths[prefix]:
                    values[prefix + path].append(actions.value_at(seen, path))
    return [Channel(path, "Other", np.array(each)) for path, each in values.items()], recorder.finish()


def _channels(reading: Reading, frames: range) -> list[Channel]:
    rig, keyer = reading.rig, reading.keyer
    channels, performance = _played(rig, reading.scene, frames, list(keyer.character.stance.rig.names))
    motion = reading.motion_of(performance)
    thinner = keyer.thinner(replace(motion, contacts=contacts_of(keyer.character, motion)))
    names = {bone_path(name): name for name in keyer.bones} | {"": ""}
    spared = []
    for channel in channels:
        name = names.get(channel.path.rpartition(".")[0])
        if name is not None and actions.rest_value(channel.path):
            channel = keyer.thinned(thinner, name, replace(channel, group=title_of(name) or "Object Transforms"))
        spared.append(channel)
    return spared


def _is_needed(rig: Any, scene: Any) -> bool:
    """Whether the take also moves other things, or other characters go by it."""
    others = (beat for obj in scene.objects if obj.type == "ARMATURE" and obj != rig for beat in used_beats(obj))
    return any(row.carried for row in all_rows(rig)) or any(
        rig in (*characters_named_by(beat), companion_of(beat)) for beat in others
    )


def merge(rig: Any, scene: Any, name: str) -> tuple[Any, list[str]]:
    """Returns the action, and notes. The rows are muted and keep their settings, and so do the animator's strips."""
    frames, drafts = _frames(rig), Drafts(rig)
    upkeep.notice_changes(rig, scene, drafts)
    channels = _channels(Reading(rig, Cast(scene), drafts), frames)
    action = actions.new_action(name, rig)
    companions.write(rig, action, channels, frames[0], len(frames))
    action.use_fake_user = True
    for _, own in companions.players(rig, action) if rig.footwork.on_twos else ():
        for curve in actions.curves_of(own):
            step = curve.modifiers.new("STEPPED")
            step.frame_step, step.frame_offset = 2, 1
    if _is_needed(rig, scene):
        return action, [f'"{action.name}" is made, but the take still plays, since other objects depend on it.']
    data = rig.animation_data
    if data.action and data.action not in results_of(rig):
        nla.push_down(data)
    ledger = Ledger.of(rig)
    ledger.merged = {
        "action": action.name,
        "rows": [row.uid for row in all_rows(rig) if row.use],
        "strips": [strip.name for strip in nla.strips_of(data) if not strip.mute],
        "pose": ledger.pose,
    }
    ledger.save(rig)
    for row in all_rows(rig):
        restore(row, {"use": False})
        if not row.is_locked:
            drafts.retire(row, "result")
    notes = drafts.commit(scene, as_strips=True)
    for obj, own in companions.players(rig, action):
        data = obj.animation_data or obj.animation_data_create()
        if data.action:
            nla.push_down(data)
        for strip in nla.strips_of(data):
            strip.mute = True
        nla.activate(data, own)
    clock.refresh(scene)
    return action, notes
