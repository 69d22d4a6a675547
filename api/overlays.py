"""Bakes that change existing animation over a range: holding pins, and planting feet."""

import time
from collections.abc import Generator, Sequence
from typing import Any

import bpy
import numpy as np

from ..scene.clock import frame_rate
from ..scene.jobs import Job, Steps, Work
from ..scene.keys import actions
from ..scene.rig.performance import Recorder
from ..scene.rig.pinning import read_pinning
from ..scene.rig.sampling import understudy
from ..scene.set.world import read_world
from ..solvers.arrays import ramp
from ..solvers.errors import FootworkError
from ..solvers.passes import pins as pin_pass
from ..solvers.passes import plant
from ..solvers.passes.span import Span
from ..solvers.rig.channels import Channel
from ..solvers.rig.editing import bones_to_record
from ..solvers.rig.performance import Performance
from ..solvers.rig.rigging import Rigging
from .baking import Bake
from .common import Subject, about, current_scene, measured
from .pins import remember, rigged

MAX_FRAMES = 20_000
_SLICE = 0.3  # seconds of reading between redraws
_CORRECTIONS = 3


class Overlay:
    """The frames of a bake, with its easing before and after, and the animation under it."""

    def __init__(self, rig: Any, kind: str, frame_start: int, frame_end: int, ease: int | None = None) -> None:
        scene, ease = current_scene(), rig.footwork.rules.ease if ease is None else ease
        self.kind, self.subject, self.rate = kind, Subject(rig, scene), frame_rate(scene)
        self.asked: dict[str, Any] = {"frames": (frame_start, frame_end)}  # what it takes to solve it again
        with about(rig.name):
            if not 0 <= frame_end - frame_start < MAX_FRAMES:
                raise FootworkError(
                    f"frames {frame_start} to {frame_end} cannot be baked; choose a range of 1 to {MAX_FRAMES} frames."
                )
            bakes.require_keyable(rig, kind)
            old, self.notes = bakes.last_bake(rig, kind), []
            # Its frames include its easing, which does not count.
            is_here = old and all(bakes.overlaps(old, frame_start + by, frame_end + by) for by in (-ease, ease))
            self.keeps_old = bool(old) and (not is_here or bakes.is_edited(old))
            if is_here and self.keeps_old:
                self.notes.append("You had changed the keys of the last result, so it is kept under this one.")
            if old and not self.keeps_old:
                bakes.require_uncovered(rig, kind)
        self.frames = np.arange(frame_start - ease, frame_end + ease + 1)
        outside = np.maximum(np.maximum(frame_start - self.frames, self.frames - frame_end), 0)
        self.fade = ramp(outside, max(ease, 1), 0)
        self.is_seen = (outside == 0) | ((self.frames >= scene.frame_start) & (self.frames <= scene.frame_end))
        self.span = Span(self.frames, self.fade, self.is_seen, self.rate)
        with about(rig.name):
            held = [scene.objects[name] for name, *_ in plans.holds_of(rig) if name in scene.objects]
            self.world = read_world(scene, int(self.frames[0]), int(self.frames[-1]), held)

    def record(
        self, recorder: Recorder, objects: Sequence[str], span: tuple[float, float], trial: list[Channel] | None = None
    ) -> Generator[float, None, Performance]:
        """Reads the frames a slice at a time. `trial` plays those keys on top. `span` is its part of the progress."""
        recorder.clear()
        while len(recorder) < len(self.frames):
            rig, scene = self.subject.find()
            if gone := [name for name in objects if name not in bpy.data.objects]:
                raise FootworkError(f'"{gone[0]}" was deleted or renamed during the bake, so nothing was keyed.')
            self._record_slice(rig, scene, recorder, [bpy.data.objects[name] for name in objects], trial)
            yield span[0] + (span[1] - span[0]) * len(recorder) / len(self.frames)
        return recorder.finish()

    def _record_slice(
        self, rig: Any, scene: Any, recorder: Recorder, others: list[Any], trial: list[Channel] | None
    ) -> None:
        action = None if trial is None else actions.new_action("Footwork Trial", rig)
        try:
            if trial is not None:
                actions.write_channels(action, trial, self.frames[0], len(self.frames))
            with understudy(rig, scene, others) as actor:
                if self.keeps_old:
                    bakes.release(actor.double, self.kind)
                with bakes.underneath(actor.double, self.kind, action):
                    deadline = time.monotonic() + _SLICE
                    for frame in self.frames[len(recorder) :]:
                        recorder.add(actor.double, others, actor.at(frame))
                        if time.monotonic() > deadline and not bpy.app.background:
                            break
        finally:
            if action:
                bpy.data.actions.remove(action)

    def write(self, rigging: Rigging, channels: list[Channel], notes: list[str]) -> Bake:
        rig, scene = self.subject.find()
        with about(rig.name):
            bakes.require_keyable(rig, self.kind)
        first = int(self.frames[0])
        if self.keeps_old:
            bakes.release(rig, self.kind)
        action = bakes.build_action(rig, channels, first, len(self.frames), self.kind)
        bakes.attach(rig, action, self.kind)
        recipes.write(action, **self.asked)
        remember(rig, rigging)
        scene.frame_set(scene.frame_current, subframe=scene.frame_subframe)
        return Bake(action, first, int(self.frames[-1]), [note for note in notes + self.notes if note])


def bake_pins_job(rig: Any, frame_start: int, frame_end: int) -> Job:
    """`bake_pins`, split up for running in the background."""
    rigging, scene = rigged(rig), current_scene()
    overlay = Overlay(rig, "pin_bake", frame_start, frame_end)
    with about(rig.name):
        pinning = read_pinning(rig, scene, rigging)
        if not pinning.pins and not pinning.looks:
            raise FootworkError("there are no pins; select a bone and press Pin.")
    recorder = Recorder(rig, scene, pinning.bones())

    def steps() -> Steps:
        before = yield from overlay.record(recorder, pinning.objects, (0, 0.3))
        with about(overlay.subject.name):
            attempt = yield Work(pin_pass.hold_pins, (pinning, before, overlay.span), 0.3, 0.5)
        after = None
        for count in range(0 if attempt.editor.is_direct else _CORRECTIONS + 1):
            span = 0.5 + count / 8, 0.5 + (count + 1) / 8
            after = yield from overlay.record(recorder, pinning.objects, span, attempt.channels)
            if count == _CORRECTIONS or not (
                better := (yield Work(pin_pass.correct, (attempt, after), span[1], span[1]))
            ):
                break
            attempt = better
        return overlay.write(rigging, attempt.channels, (yield Work(pin_pass.review, (attempt, after), 1, 1)))

    return Job(f"Baking the pins of {rig.name}", steps())


def bake_pins(rig: Any, frame_start: int, frame_end: int) -> Bake:
    """Holds the pins on every frame of the range, over the existing animation. It eases in before and out after."""
    return bake_pins_job(rig, frame_start, frame_end).run()


def plant_feet_job(rig: Any, frame_start: int, frame_end: int) -> Job:
    """`plant_feet`, split up for running in the background."""
    rigging, scene = rigged(rig), current_scene()
    if rigging.character is None:
        measured(rig)  # which says why it is no biped
    overlay = Overlay(rig, "plant_bake", frame_start, frame_end)
    with about(rig.name):
        if len(overlay.frames) < 3:
            raise FootworkError("planting needs at least three frames; choose a longer range.")
    if (pinned := bakes.last_bake(rig, "pin_bake")) and bakes.overlaps(pinned, frame_start, frame_end):
        overlay.notes.append("Planting can move what Bake Pins has held; for exact pins, plant first and pin last.")
    recorder = Recorder(rig, scene, bones_to_record(rigging))

    def steps() -> Steps:
        before = yield from overlay.record(recorder, [], (0, 0.5))
        channels, notes = yield Work(plant.plant_feet, (rigging, before, overlay.span, overlay.world), 0.5, 1)
        return overlay.write(rigging, channels, notes)

    return Job(f"Planting the feet of {rig.name}", steps())


def plant_feet(rig: Any, frame_start: int, frame_end: int) -> Bake:
    """Takes the sliding and sinking out of whatever animation the character has in the range."""
    return plant_feet_job(rig, frame_start, frame_end).run()


def remove_bake(rig: Any, kind: str) -> list[str]:
    """Takes off the result of a "pin_bake", a "plant_bake", an "overlap_bake" or a "physics_bake". Returns warnings."""
    with about(rig.name):
        if bakes.last_bake(rig, kind) is None:
            raise FootworkError(f"there is no result of {bakes.OVERLAYS[kind]} to remove; bake first.")
        bakes.require_keyable(rig, kind)
        bakes.require_uncovered(rig, kind)
    notes, scene = bakes.detach(rig, kind), current_scene()
    scene.frame_set(scene.frame_current, subframe=scene.frame_subframe)
    return notes
