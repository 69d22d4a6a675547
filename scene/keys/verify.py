"""Tries keys out in Blender itself before they go on the rig, and corrects them where the rig does something else."""

import time
from collections.abc import Callable, Generator
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import bpy
import numpy as np
from scipy.interpolate import make_interp_spline

from ...solvers.arrays import Array, norm
from ...solvers.errors import FootworkError
from ...solvers.rig.channels import Channel, bone_path
from ...solvers.rig.correcting import corrected, corrected_between
from ...solvers.rig.editing import MOST_SCALE, Edit
from ...solvers.rig.keyer import Keys
from ...solvers.rig.performance import Performance
from ..jobs import Work
from ..rig.blame import explain
from ..rig.performance import Recorder
from ..rig.sampling import play_only, understudy
from . import actions, companions

_SAMPLES = 11  # frames that are looked at, at least
_SAMPLE_EVERY = 25
_COARSE = 4  # frames, of which one is played while all that touches something is exact
_ROUNDS = 4
_GAIN = 0.8  # a round that leaves more of the error than this is the last
_UNSEEN = 0.002  # of its length: a limb that shrinks by less is left alone
_SLICE = 0.3  # seconds of reading between redraws

Trial = TypeVar("Trial", Keys, Edit)
Step = Work | float
# Plays these channels on these of their rows, and records these bones.
Play = Callable[[list[Channel], Array, list[str]], Generator[Step, Any, Performance]]


def verified(rig: Any, trial: Trial, play: Play) -> Generator[Step, Any, Trial]:
    """Looks at some frames. If those are off, it corrects every frame. What cannot be corrected is refused."""
    corrector = trial.corrector
    count = trial.frame_count
    rows = np.unique(np.linspace(0, count - 1, max(_SAMPLES, count // _SAMPLE_EVERY)).astype(int))
    wanted = trial.wanted(rows)
    seen = yield from play(trial.channels, rows, corrector.watched)
    if scaled := corrector.shearing(seen):
        raise FootworkError(
            f'"{scaled}" is scaled more along one axis than another, which shears the limb below it; '
            "give it one scale, or set Inherit Scale to None on its children."
        )
    error = corrector.error(wanted, seen)
    for done in range(_ROUNDS):
        if error <= 1:
            break
        is_long = isinstance(trial, Keys) and count > _SAMPLES * _COARSE
        if is_long and corrector.is_exact(wanted, seen) and not corrector.is_supple:  # a hock is off by turns
            some = np.unique(np.r_[0:count:_COARSE, count - 1])
            coarse = yield from play(trial.channels, some, corrector.watched)
            better = yield Work(corrected_between, (trial, coarse, some, done == 0), 1, 1)
        else:
            everything = yield from play(trial.channels, np.arange(count), corrector.watched)
            better = yield Work(corrected, (trial, everything, done == 0), 1, 1)
        after = yield from play(better.channels, rows, corrector.watched)
        before = error
        error = corrector.error(wanted, after)
        if error < before or done == 0:
            trial = better
            seen = after
        if error > _GAIN * before and (done > 0 or corrector.is_exact(wanted, after)):
            break
    if misses := list(corrector.misses(wanted, seen)):
        raise FootworkError(explain(rig, corrector, misses))
    return trial


@dataclass(frozen=True)
class Verifier:
    """For keys that play alone."""

    rig: Any
    scene: Any
    unkeyed: dict[str, list[float]]  # by data path: the values under the rig's keys
    first_frame: int
    parent_space: Array | None = None  # where the keys take its parent to be

    def verify(self, keys: Keys) -> Generator[Step, Any, Keys]:
        at_home = replace(self, parent_space=keys.keyer.home.parent_space)
        keys = yield from at_home._without_stretch(keys)
        return (yield from verified(self.rig, keys, at_home._play))

    def _play(self, channels: list[Channel], rows: Array, names: list[str]) -> Generator[Step, Any, Performance]:
        recorder = Recorder(self.rig, self.scene, names)
        while True:
            self._play_slice(recorder, channels, rows[len(recorder) :])
            if len(recorder) == len(rows):
                return recorder.finish()
            yield 1.0

    def _play_slice(self, recorder: Recorder, channels: list[Channel], rows: Array) -> None:
        action = actions.new_action("Footwork Trial", self.rig)
        try:
            for each, own in companions.split(self.rig, action, channels):
                actions.write_samples(each, own, self.first_frame, rows)
            with understudy(self.rig, self.scene) as actor:
                play_only(actor.double, action)
                if self.parent_space is not None:
                    actor.hold_parent(self.parent_space)
                companions.set_values(actor.double, self.unkeyed)
                deadline = time.monotonic() + _SLICE
                for frame in self.first_frame + rows:
                    recorder.add(actor.double, [], actor.at(frame))
                    if time.monotonic() > deadline and not bpy.app.background:
                        break
        finally:
            companions.remove(action)

    def _without_stretch(self, keys: Keys) -> Generator[Step, Any, Keys]:
        """Blender's stretchy IK also shortens a limb as it bends, by 3% in a run. A scale key undoes that."""
        keyer = keys.keyer
        stretchy = keyer.controls.stretchy
        if not stretchy:
            return keys
        stance = keyer.character.stance
        part_heads = keys.aim.motion.heads()
        spans = {
            name: norm(np.diff(part_heads[:, stance.parts[[each[0], each[2]]]], axis=1))[:, 0]
            for name, each in stretchy.items()
        }
        samples = {
            name: np.abs(each[:, None] - np.linspace(each.min(), each.max(), 6)).argmin(axis=0)
            for name, each in spans.items()
        }
        rows = np.unique(np.concatenate(list(samples.values())))
        unscaled = keys.with_scales(
            tuple(Channel(f"{bone_path(name)}.scale", name, np.ones((1, 3))) for name in stretchy)
        )
        seen = yield from self._play(unscaled.channels, rows, list(stance.rig.names))
        scales = []
        for name, limb in stretchy.items():
            rest = norm(np.diff(stance.rig.heads[list(limb)], axis=0)).sum()
            shrunk = norm(np.diff([seen.point(stance.rig.names[bone], 0) for bone in limb], axis=0)).sum(axis=0) / rest
            tried, order = np.unique(spans[name][rows].round(3), return_index=True)
            shrinking = make_interp_spline(tried, shrunk[order], k=min(len(tried) - 1, 1))
            scale = np.ones(len(part_heads))
            for _ in range(3):  # the scaled limb is a little more bent, and so shrinks a little more
                scale = np.clip(1 / shrinking(spans[name] / scale), 1 / MOST_SCALE, MOST_SCALE)
            if np.abs(scale - 1).max() > _UNSEEN:
                channel = Channel(f"{bone_path(name)}.scale", name, np.repeat(scale[:, None], 3, axis=1))
                scales.append(keyer.thinned_control(channel, rest, keys.aim.motion))
        return keys.with_scales(tuple(scales))
