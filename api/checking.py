"""Check Motion: the faults of any animation, with their frames."""

from collections import Counter
from dataclasses import replace
from typing import Any

import bpy
import numpy as np

from ..scene.clock import frame_rate
from ..scene.inspection import Inspector
from ..scene.jobs import Job, Steps
from ..scene.settings.objects import mark_used
from ..solvers.errors import FootworkError
from ..solvers.review import Fault
from ..take.passes.shared import MAX_FRAMES
from .common import Subject, about, current_scene
from .pins import rigged

_SLICE = 0.3  # seconds of looking between redraws
_CLEAN = "no sliding, sinking, floating, jitter, pops, spins, tears or collisions"
_NOUNS = {
    "SLIDE": "slide",
    "SINK": "sink",
    "POP": "pop",
    "COLLISION": "collision",
    "SELF": "self-collision",
    "SPIN": "spin",
    "TEAR": "tear",
    "FLOAT": "float",
    "JITTER": "jitter",
}


def _words(fault: Fault) -> str:
    distance = f"{fault.amount * 100:.0f} cm" if fault.amount >= 0.1 else f"{fault.amount * 1000:.0f} mm"
    return {
        "SLIDE": f"{fault.subject} slides {distance}",
        "SINK": f"{fault.subject} sinks {distance}",
        "POP": f"{fault.subject} pops, {fault.amount:.0f} m/s²",
        "COLLISION": f"Hits {fault.subject}",
        "SELF": fault.subject,
        "SPIN": f"{fault.subject} {'spins' if fault.amount > np.pi else 'twists'} {np.degrees(fault.amount):.0f}°",
        "TEAR": f"{fault.subject} tears off by {distance}",
        "FLOAT": f"The body floats {distance}" if fault.amount else "The body has no ground under it",
        "JITTER": f"{fault.subject} trembles by {distance}",
    }[fault.kind]


def _store(rig: Any, faults: list[Fault], first: int, last: int) -> None:
    check, counts = rig.footwork.check, Counter(fault.kind for fault in faults)
    check.findings.clear()
    check.active_finding = -1
    for fault in faults:
        row = check.findings.add()
        row.name, row.kind, row.subject, row.amount = _words(fault), fault.kind, fault.subject, fault.amount
        row.frame, row.frame_start, row.frame_end = fault.worst, fault.first, fault.last
    found = [f"{counts[kind]} {noun}{'s' * (counts[kind] > 1)}" for kind, noun in _NOUNS.items() if counts[kind]]
    check.summary = f"Frames {first} to {last}: {', '.join(found) or _CLEAN}."
    mark_used(rig)


def check_motion_job(rig: Any, frame_start: int, frame_end: int) -> Job:
    """`check_motion`, split up for running in the background."""
    rigging, scene = rigged(rig), current_scene()
    subject, rate, tolerance = Subject(rig, scene), frame_rate(scene), rig.footwork.check.tolerance / 1000
    with about(rig.name):
        if not 0 <= frame_end - frame_start < MAX_FRAMES:
            raise FootworkError(
                f"frames {frame_start} to {frame_end} cannot be checked; choose a range of 1 to {MAX_FRAMES} frames."
            )
        if rig.hide_viewport:
            raise FootworkError("it is disabled in viewports, so its pose cannot be seen; enable it.")
        inspector, frames = (
            Inspector(rig, scene, rigging, frame_start, frame_end),
            np.arange(frame_start, frame_end + 1),
        )

    def steps() -> Steps:
        while len(inspector) < len(frames):
            yield len(inspector) / len(frames)
            inspector.look(*subject.find(), frames[len(inspector) :], np.inf if bpy.app.background else _SLICE)
        inspector.joints.look_between(*subject.find(), frame_start)
        faults = [
            replace(each, first=each.first + frame_start, last=each.last + frame_start, worst=each.worst + frame_start)
            for each in inspector.faults(rate, tolerance)
        ]
        _store(subject.find()[0], faults, frame_start, frame_end)
        return faults

    return Job(f"Checking {rig.name}", steps())


def check_motion(rig: Any, frame_start: int, frame_end: int) -> list[Fault]:
    """Finds faults of every kind, in order of time. They are also in `rig.footwork.check.findings`."""
    return check_motion_job(rig, frame_start, frame_end).run()
