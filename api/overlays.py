"""Bakes that change existing animation over a range: holding pins, and planting feet."""

import time
from collections.abc import Generator, Sequence
from typing import Any

import bpy
import numpy as np

from ..scene.clock import frame_rate
from ..scene.jobs import Job, Progress, Steps, Work
from ..scene.keys import actions, bakes, recipes
from ..scene.rig.performance import Recorder
from ..scene.rig.pinning import read_pinning
from ..scene.rig.sampling import understudy
from ..scene.set.ground import read_terrain
from ..solvers.arrays import Array, ramp
from ..solvers.errors import FootworkError
from ..solvers.ik.holding import corrected, hold, refine
from ..solvers.ik.linkage import Poses
from ..solvers.ik.side_effects import flipped, uprooted
from ..solvers.motion.replanting import replant
from ..solvers.rig.channels import Channel
from ..solvers.rig.editing import Editor, bones_to_record
from ..solvers.rig.performance import Performance
from ..solvers.rig.rigging import Rigging
from .baking import Bake
from .common import Subject, about, current_scene, measured
from .pins import remember, rigged

MAX_FRAMES = 20_000
_SLICE = 0.3  # seconds of reading between redraws
_CORRECTIONS = 3
_CLOSE = 3e-4  # in body sizes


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

    def first_pass(before: Performance, progress: Progress) -> tuple[Any, ...]:
        problem, spots = pinning.problem(before, overlay.fade, overlay.rate)
        if all(goal.optional for goal in problem.goals) and not pinning.looks:
            raise FootworkError(f'In "{overlay.subject.name}", no pin has any influence in this range; raise one.')
        problem, pose = hold(problem, overlay.rate, progress)
        editor = Editor(rigging, before, problem.poses, problem.linkage.tree.bones)
        solved = problem.posed(pose)
        return problem, spots, pose, solved, editor, editor.channels(solved)

    def steps() -> Steps:
        before = yield from overlay.record(recorder, pinning.objects, (0, 0.3))
        problem, spots, pose, solved, editor, channels = yield Work(first_pass, (before,), 0.3, 0.5)
        after = before.moved(rigging, solved)
        # Constraints between the controls and the body are only roughly known, so Blender is asked what they do.
        for count in range(0 if editor.is_direct else _CORRECTIONS + 1):
            span = 0.5 + count / 8, 0.5 + (count + 1) / 8
            after = yield from overlay.record(recorder, pinning.objects, span, channels)
            if count == _CORRECTIONS:
                break
            slips = pinning.slips(problem, spots, solved, before, after)
            again = None if problem.ccd_only else corrected(problem, pose, slips, _CLOSE)
            if not (editor.unstretch(after) or again):
                break
            if again:
                pose = yield Work(refine, (again, pose), span[1], span[1])
                solved = problem.posed(pose)
            channels = editor.channels(solved)
        notes = [pinning.complaint(after, overlay.frames, overlay.fade == 1), uprooted(problem, solved, overlay.frames)]
        return overlay.write(rigging, channels, [*notes, flipped(problem, pose, overlay.frames, overlay.is_seen)])

    return Job(f"Baking the pins of {rig.name}", steps())


def bake_pins(rig: Any, frame_start: int, frame_end: int) -> Bake:
    """Holds the pins on every frame of the range, over the existing animation. It eases in before and out after."""
    return bake_pins_job(rig, frame_start, frame_end).run()


def plant_feet_job(rig: Any, frame_start: int, frame_end: int) -> Job:
    """`plant_feet`, split up for running in the background."""
    rigging, scene = rigged(rig), current_scene()
    character = rigging.character or measured(rig)  # which says why it is no biped
    overlay = Overlay(rig, "plant_bake", frame_start, frame_end)
    with about(rig.name):
        terrain = read_terrain(scene)
        if len(overlay.frames) < 3:
            raise FootworkError("planting needs at least three frames; choose a longer range.")
    if (pinned := bakes.last_bake(rig, "pin_bake")) and bakes.overlaps(pinned, frame_start, frame_end):
        overlay.notes.append("Planting can move what Bake Pins has held; for exact pins, plant first and pin last.")
    recorder, stance = Recorder(rig, scene, bones_to_record(rigging)), character.stance

    def compute(before: Performance, progress: Progress) -> tuple[list[Channel], Array]:
        given = before.poses(rigging)
        motion = character.figure_motion(given.heads, given.turns, overlay.rate)
        planted = replant(character, motion, terrain, progress)
        moved = Poses(*character.carried(given.heads, given.turns, motion, planted))
        editor = Editor(rigging, before, given, [*rigging.body.core, *(leg[3] for leg in stance.roles.legs)])
        return editor.channels(moved, overlay.fade), planted.contacts

    def steps() -> Steps:
        before = yield from overlay.record(recorder, [], (0, 0.5))
        channels, contacts = yield Work(compute, (before,), 0.5, 1)
        stands = contacts[overlay.fade == 1].any()
        note = "" if stands else "The feet never rest, as in an in-place cycle; make the character travel first."
        return overlay.write(rigging, channels, [note])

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
