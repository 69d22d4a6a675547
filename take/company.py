"""Which of two characters that walk together leads, and in which of its beats."""

from collections.abc import Collection
from typing import Any

import bpy

from ..scene.settings.copying import restore
from .rows import add_row, show_frames, used_beats


def companion_of(beat: Any) -> Any:
    obj = (
        beat.kind == "GO" and not beat.follow and beat.companion and (beat.companion.find_armature() or beat.companion)
    )
    return obj if obj and obj.type == "ARMATURE" and obj != beat.id_data else None


def mate_of(beat: Any) -> Any:
    """Returns the companion's Go that goes with this one. They pair off in order, and those that name it first."""
    rig, other = beat.id_data, companion_of(beat)
    if other is None or not beat.use:
        return None
    theirs = [each for each in used_beats(other) if each.kind == "GO"]
    theirs = [each for each in theirs if companion_of(each) == rig] or [each for each in theirs if each.target]
    at = [each.uid for each in used_beats(rig) if companion_of(each) == other].index(beat.uid)
    return theirs[at] if at < len(theirs) else None


def leader_of(beat: Any) -> Any:
    """Returns the beat that this one keeps beside, or None. Of two that both have goals, the upper one leads."""
    mate = mate_of(beat)
    if mate is None or not mate.target:
        return None
    is_upper = beat.id_data.footwork.take.order < mate.id_data.footwork.take.order
    return None if beat.target and is_upper and companion_of(mate) == beat.id_data else mate


def with_companions(rigs: Collection[Any], scene: Any) -> tuple[list[Any], list[str]]:
    """Returns them with their companions, and notes. A companion with no Go to match is given one."""
    armatures = (obj for obj in bpy.data.objects if obj.type == "ARMATURE" and not obj.library and obj not in rigs)
    followers = (obj for obj in armatures if any(companion_of(beat) in rigs for beat in used_beats(obj)))
    everyone, notes = [*rigs, *(obj for obj in followers if obj.name in scene.objects)], []
    for beat in (beat for rig in rigs for beat in used_beats(rig) if companion_of(beat)):
        other = companion_of(beat)
        if other.library or other.name not in scene.objects:
            continue
        everyone += [other] * (other not in everyone)
        if beat.target and mate_of(beat) is None:
            start = used_beats(other)[-1].frame_end if used_beats(other) else other.footwork.take.frame_start
            added = add_row(other.footwork.beats, "GO")
            restore(added, {"companion": beat.id_data, "gap": beat.gap})
            show_frames(added, start, start)
            notes.append(f'"{other.name}" has been given a Go, to walk beside "{beat.id_data.name}".')
    return everyone, notes
