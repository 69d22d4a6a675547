"""Putting other skeletons' animation on a character."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ..scene import libraries
from ..scene.channels import Keys
from ..scene.clip_files import read_file
from ..scene.entrances import read_entrance
from ..scene.jobs import Job, Progress, Steps, Work
from ..scene.recordings import Source, animated_range, frames_between
from ..scene.settings import frame_rate
from ..solvers.arrays import UP
from ..solvers.errors import FootworkError
from ..solvers.retarget.clip import Clip
from ..solvers.retarget.fitting import duration_on, fit, planted
from ..solvers.retarget.reading import read_clip, read_slowed_clip
from ..solvers.track import Track, as_points, track_of
from .baking import Bake, Baker
from .common import about, current_scene, measured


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
) -> Job:
    """`retarget`, split up for running in the background."""
    character, scene = measured(rig), current_scene()
    baker, rate = Baker(rig, character, "RETARGET"), frame_rate(scene)
    name = Path(source).name if isinstance(source, str | Path) else source.name
    with about(name):
        read, first = _reader(rig, source, source_rate)
    first = first if frame_start is None else frame_start
    entrance = read_entrance(rig, scene, character, first, baker.keeps)[0]

    def compute(progress: Progress) -> tuple[Keys, list[str]]:
        with about(name):
            clip, notes = read()
        progress(0.3)
        motion = fit(clip, character, rate, keep_timing)
        progress(0.5)
        motion = planted(character, motion)
        belt = clip.belt * character.leg / clip.leg / duration_on(clip, character, keep_timing)
        motion = motion.moved(np.eye(3), -np.arange(len(motion))[:, None] / rate * belt)
        track, floor = track_of(motion, character.stance.chest, character.tempo), 0.0
        if not at_source:
            start = Track(track.places[0], track.headings[: round(rate * clip.belt.any()) + 1].mean())
            placing, floor = entrance.stand(character).then(start.inverted()), entrance.footing(character)
            motion, track = placing.carry(motion).moved(np.eye(3), floor * UP), placing.then(track)
        course = as_points(track.places) + floor * UP
        return baker.keyer.keys(motion, course, track.headings, lambda share: progress(0.7 + 0.3 * share)), notes

    def steps() -> Steps:
        keys, notes = yield Work(compute)
        return baker.write(keys, first, notes)

    return Job(f"Retargeting to {rig.name}", steps())


def retarget(
    rig: Any,
    source: Any,
    keep_timing: bool = False,
    at_source: bool = False,
    source_rate: float = 0.0,
    frame_start: int | None = None,
) -> Bake:
    """Keys the animation of `source`: an armature, the path of a clip file, or the name of a clip in the library.

    It starts where the character stands, or with `at_source` keeps the source's own place and direction.
    """
    return retarget_job(rig, source, keep_timing, at_source, source_rate, frame_start).run()
