"""CLIP: a capture or another animation, trimmed and perhaps on a mark."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ...scene import libraries
from ...scene.clip_files import read_file
from ...scene.jobs import Steps, Work
from ...scene.keys import actions
from ...scene.rig.recordings import Source, actions_for, animated_range, frames_between, shown_players, slot_for
from ...scene.settings.copying import restore
from ...solvers.beats.clip import PlayClip
from ...solvers.beats.creatures.clip import PlayCreatureClip
from ...solvers.creatures.clips import read_clip, stride_ratio
from ...solvers.errors import FootworkError, about
from ...solvers.motion_graph.entries import label_recordings
from ..own_keys import action_digest, player_digest
from ..reading import Asked, Reading


def prepare(reading: Reading, beat: Any) -> Steps:
    """Copies a file into the library, so that the shot needs it no longer. Returns notes."""
    if not beat.clip or beat.clip in libraries.stored_clips(reading.rig):
        return []
    path = Path(bpy.path.abspath(beat.clip))
    if not path.suffix or beat.is_locked:
        return []
    libraries.require_editable(reading.rig)
    with about(path.name):
        if reading.measured.bare.plan:
            return _store_for_creature(reading, beat, path)
        entries, notes, mended = yield Work(label_recordings, (read_file(path), False))
        if not entries:
            raise FootworkError(notes[0])
    names = libraries.store_unused(reading.rig, entries)
    name = next((name for name, entry in zip(names, entries, strict=True) if not entry.clip.is_pose), names[0])
    restore(beat, {"clip": name})
    return notes + mended + _choice(path, names, name)


def _choice(path: Path, names: list[str], name: str) -> list[str]:
    note = f'"{path.name}" has {len(names)} animations, and this beat plays "{name}"; choose any as its Clip.'
    return [note] * (len(names) > 1)


def _store_for_creature(reading: Reading, beat: Any, path: Path) -> list[str]:
    clips = {name: read_clip(recording) for name, recording in read_file(path, as_creature=True).items()}
    stride_ratio(next(iter(clips.values())), reading.measured.bare.creature)  # which refuses other legs
    names = libraries.store_for_creatures(reading.rig, clips)
    name = next((name for name, clip in zip(names, clips.values(), strict=True) if not clip.is_pose), names[0])
    restore(beat, {"clip": name})
    return _choice(path, names, name)


def _is_creature(reading: Reading) -> bool:
    return reading.measured.bare.plan is not None


def _from_library(reading: Reading, beat: Any) -> tuple[Any, Callable[[], dict[str, Any]]]:
    clips = libraries.stored_clips(reading.rig)
    if beat.clip not in clips:
        raise FootworkError(f'the library has no clip "{beat.clip}"; choose one in the list.')

    def read() -> dict[str, Any]:
        clip = clips[beat.clip]
        source = libraries.read_creature_clip(clip) if reading.measured.bare.plan else libraries.read_entry(clip).clip
        return {"name": beat.clip, "source": source}

    return clips[beat.clip].digest, read


def _from_action(reading: Reading, beat: Any) -> tuple[Any, Callable[[], dict[str, Any]]]:
    rig = beat.armature or reading.rig
    action = beat.action
    if not actions_for(rig, [action]):
        raise FootworkError(f'"{action.name}" moves too few bones of "{rig.name}"; choose the armature that it is for.')

    def read() -> dict[str, Any]:
        source = Source(
            rig, reading.scene, reading.measured.bare if rig == reading.rig else None, _is_creature(reading)
        )
        return {"name": action.name, "source": source.read(rig, reading.scene, action, beat.source_rate)}

    return (action_digest(action, slot_for(rig, action)), beat.source_rate), read


def _from_armature(reading: Reading, beat: Any) -> tuple[Any, Callable[[], dict[str, Any]]]:
    rig = beat.armature
    with about(rig.name):
        if rig.type != "ARMATURE" or rig == reading.rig:
            raise FootworkError("there is no other skeleton to copy; choose an animated armature as the source.")
        frames_between(*animated_range(rig))  # which refuses none, or too many

    def read() -> dict[str, Any]:
        with about(rig.name):
            return {
                "name": rig.name,
                "source": Source(rig, reading.scene, None, _is_creature(reading)).read(
                    rig, reading.scene, rate=beat.source_rate
                ),
            }

    users = shown_players(rig)
    is_carried = rig.parent or any("location" in actions.paths_of(user.action, actions.slot_of(user)) for user in users)
    place = None if is_carried else np.array(rig.matrix_world)
    return ([player_digest(user) for user in users], place, beat.source_rate), read


def read(reading: Reading, beat: Any, frame: int) -> Asked:
    if not beat.source:
        raise FootworkError(f'beat "{beat.name}" has no clip; choose one, or remove the beat.')
    reader = _from_library if beat.clip else _from_action if beat.action else _from_armature
    source_digest, read_source = reader(reading, beat)
    settings = {
        "keeps_timing": beat.keep_timing,
        "trim_start": beat.trim_start,
        "trim_end": beat.trim_end,
        "mark_time": beat.mark_time,
        "cuts": beat.cut or beat.at_source,
        "at_source": beat.at_source,
    }
    mark = reading.place(beat, beat.target, "mark", frame) if beat.target else None
    parts = {"its clip": source_digest, "its settings": settings, "its mark": mark}

    @cache
    def request() -> PlayClip | PlayCreatureClip:
        found = read_source()
        if not _is_creature(reading):
            return PlayClip(mark=mark, **settings, **found)
        with about(found["name"]):
            clip = found["source"] if beat.clip else read_clip(found["source"])
        return PlayCreatureClip(found["name"], clip, mark=mark, **settings)

    return Asked(parts=parts, request=request, opening=parts)
