"""Putting other skeletons' animation on a character."""

from pathlib import Path
from typing import Any

from ..scene import clock
from ..scene.jobs import Job
from ..scene.rig.recordings import animated_range
from ..scene.settings.copying import restore
from ..solvers.errors import about
from ..take.calls import Bake
from ..take.placing import Placing, last_of
from ..take.rows import used_beats
from .baking import beat_job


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
    is_clip = isinstance(source, str | Path)
    joins = join and not at_source

    def place(placing: Placing) -> list[str]:
        frame = clock.playhead(placing.reading.scene)
        has_motion = any(beat != last_of(rig, "CLIP") for beat in used_beats(rig))
        if not is_clip and source.type == "ARMATURE" and source != rig and not (joins and has_motion):
            with about(source.name):
                frame = round(animated_range(source)[0])
        frame = frame if frame_start is None else frame_start
        beat = placing.beat("CLIP", frame, placing.to_replace("CLIP", frame))
        sources = {"clip": str(source) if is_clip else "", "armature": None if is_clip else source, "action": None}
        timing = {"keep_timing": keep_timing, "source_rate": source_rate, "trim_start": 0.0, "trim_end": 0.0}
        restore(beat, sources | timing | {"at_source": at_source, "cut": not joins, "target": None})
        return [beat.uid]

    return beat_job("Retargeting to", rig, place)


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
