"""Putting other skeletons' animation on a character."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ..scene import libraries
from ..scene.clip_files import read_file
from ..scene.clock import frame_rate
from ..scene.jobs import Job, Progress, Steps, Work
from ..scene.keys import bakes, nla
from ..scene.rig.entrances import read_entrances
from ..scene.rig.recordings import Source, animated_range, frames_between
from ..solvers.arrays import UP
from ..solvers.character.model import Character
from ..solvers.errors import FootworkError
from ..solvers.motion.entrance import Entrance, best_join, eased_in, faded_details, taken_over
from ..solvers.motion.model import Motion
from ..solvers.motion.track import Track, as_points, track_of
from ..solvers.retarget.clip import Clip
from ..solvers.retarget.fitting import duration_on, fit, planted
from ..solvers.retarget.reading import read_clip, read_slowed_clip
from ..solvers.rig.keyer import Keys
from .baking import Bake, Baker
from .common import about, current_scene, measured

_WAITING = 0.5  # the most seconds that a join waits for the right foot


def _joined(character: Character, motion: Motion, entrance: Entrance) -> Motion:
    floor = entrance.footing(character) * UP
    level = planted(character, taken_over(character, motion, entrance).moved(np.eye(3), -floor))
    return eased_in(character, level.moved(np.eye(3), floor), entrance, 0.0)  # planting may have moved the pelvis


def _reader(rig: Any, source: Any, source_rate: float) -> tuple[Callable[[], tuple[Clip, list[str]]], int]:
    """A call that is safe off the main thread and gives the clip with its warnings, and the frame to start on."""
    scene = current_scene()
    if isinstance(source, str | Path):
        if isinstance(source, str) and source in (clips := libraries.stored_clips(rig)):
            clip = libraries.read_entry(clips[source]).clip
            return lambda: (clip, []), scene.frame_current
        name, *others = recordings = read_file(Path(bpy.path.abspath(str(source))))
        notes = [
            f'The file has {len(recordings)} animations, and this is "{name}"; add it to the library to choose.'
        ] * bool(others)
        return lambda: (read_clip(recordings[name]), notes), scene.frame_current
    if source.type != "ARMATURE" or source == rig:
        raise FootworkError("there is no other skeleton to copy; choose an animated armature as the source.")
    frames, reader = frames_between(*animated_range(source)), Source(source, scene)
    if not len(frames):
        raise FootworkError("it is a pose; use a longer animation.")
    recording = reader.recording(reader.perform(source, scene, frames), source_rate or frame_rate(scene))
    if source_rate or reader.character:
        return lambda: (read_clip(recording), []), int(frames[0])
    return lambda: read_slowed_clip(recording), int(frames[0])


def retarget_job(
    rig: Any,
    source: Any,
    keep_timing: bool = False,
    at_source: bool = False,
    source_rate: float = 0.0,
    frame_start: int | None = None,
    join: bool = False,
) -> Job:
    """`retarget`, split up for running in the background."""
    character, scene = measured(rig), current_scene()
    is_object, rate = not isinstance(source, str | Path), frame_rate(scene)
    asked = {"keep_timing": keep_timing, "at_source": at_source, "source_rate": source_rate, "join": join}
    baker = Baker(
        rig, character, "RETARGET", source=source.name if is_object else str(source), is_object=is_object, **asked
    )
    name = source.name if is_object else Path(source).name
    with about(name):
        read, first = _reader(rig, source, source_rate)
    joins, is_animated = join and not at_source, set(nla.stack(rig)) - {bakes.made_by(rig, "RETARGET")}
    first = frame_start if frame_start is not None else scene.frame_current if joins and is_animated else first
    frames = range(first, first + 1 + joins * round(_WAITING * character.tempo * rate))
    entrances, baker.asked["frame"] = read_entrances(rig, scene, character, frames, baker.keeps), first
    joins &= entrances[0][0].is_posed

    def compute(progress: Progress) -> tuple[Keys, int, list[str]]:
        with about(name):
            clip, notes = read()
        progress(0.3)
        motion = fit(clip, character, rate, keep_timing)
        progress(0.5)
        motion = planted(character, motion)
        belt = clip.belt * character.leg / clip.leg / duration_on(clip, character, keep_timing)
        motion = motion.moved(np.eye(3), -np.arange(len(motion))[:, None] / rate * belt)
        delay, skipped = best_join(character, motion, [each for each, _ in entrances]) if joins else (0, 0)
        entrance, details = entrances[delay]
        floor = entrance.footing(character) * (not at_source)
        if joins:
            motion = _joined(character, motion.take(slice(skipped, None)), entrance)
        track = track_of(motion, character.stance.chest, character.tempo)
        if not at_source and not joins:
            start = Track(track.places[0], track.headings[: round(rate * clip.belt.any()) + 1].mean())
            placing = entrance.stand(character).then(start.inverted())
            motion, track = placing.carry(motion).moved(np.eye(3), floor * UP), placing.then(track)
        course, details = (
            as_points(track.places) + floor * UP,
            faded_details(character, details if joins else {}, {}, motion),
        )
        keys = baker.keyer.keys(motion, course, track.headings, lambda share: progress(0.7 + 0.3 * share), details)
        return keys, first + delay, notes

    def steps() -> Steps:
        keys, start, notes = yield Work(compute)
        return baker.write(keys, start, notes, takes_over=joins)

    return Job(f"Retargeting to {rig.name}", steps())


def retarget(
    rig: Any,
    source: Any,
    keep_timing: bool = False,
    at_source: bool = False,
    source_rate: float = 0.0,
    frame_start: int | None = None,
    join: bool = False,
) -> Bake:
    """Keys the animation of `source`: an armature, the path of a clip file, or the name of a clip in the library.

    It starts where the character stands, or with `at_source` keeps the source's own place and direction. With
    `join` it starts on the current frame, and goes on from the motion that the character has there.
    """
    return retarget_job(rig, source, keep_timing, at_source, source_rate, frame_start, join).run()
