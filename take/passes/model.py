"""What a kind of pass is given, and what it gives.

A kind is a file here with two functions. `parts(reading, row, first, last)` returns plain data that is quick to read,
by what to call it. `solve(reading, row, first, last)` is a job's generator that returns a `PassResult`.
"""

import time
from collections.abc import Generator, Sequence
from dataclasses import dataclass, field
from typing import Any

import bpy
import numpy as np

from ...scene.keys import actions, companions, nla
from ...scene.keys.stack import Layout
from ...scene.keys.verify import Step, verified
from ...scene.rig.performance import Recorder
from ...solvers.arrays import Array
from ...solvers.errors import FootworkError
from ...solvers.physics.things import Knock
from ...solvers.rig.channels import Channel
from ...solvers.rig.editing import Edit
from ...solvers.rig.performance import Performance
from .. import layout, spans
from ..reading import Reading
from ..results import pose_action
from ..rows import place_of_pass, used_beats, used_passes
from ..staging import staged

_SLICE = 0.3  # seconds of reading between redraws


@dataclass(frozen=True)
class PassResult:
    channels: list[Channel]  # as they are to be seen
    first: int  # frame
    count: int
    notes: list[str] = field(default_factory=list)
    holds_forward: bool = False  # its last pose stays after its end
    figures: dict[str, Any] = field(default_factory=dict)  # to store, as JSON. "lost_frame" is where a body fell
    knocks: list[Knock] = field(default_factory=list)


def over(lower: Sequence[Channel], upper: Sequence[Channel]) -> list[Channel]:
    return list({channel.path: channel for channel in (*lower, *upper)}.values())


class Under:
    """The motion that a pass lies on."""

    def __init__(self, reading: Reading, row: Any) -> None:
        self.reading = reading
        self.sees_layers = layout.sees_layers(row.kind)
        self.passes = used_passes(reading.rig)[: place_of_pass(row)]
        self.beats = used_beats(reading.rig)
        if row.kind == "PHYSICS" and (uid := spans.last_beat(row)):  # later beats depend on it, and not it on them
            self.beats = self.beats[: [beat.uid for beat in self.beats].index(uid) + 1]

    def layout(self, with_layers: bool) -> Layout:
        rig = self.reading.rig
        return layout.lay_out(rig, self.reading.own, pose_action(rig), self.beats, self.passes, with_layers)

    def record(
        self,
        recorder: Recorder,
        frames: Sequence[int] | np.ndarray,
        objects: Sequence[str],
        span: tuple[float, float],
        trial: list[Channel] | None = None,
        rows: Array | None = None,
    ) -> Generator[float, None, Performance]:
        """Reads the frames, or these `rows` of them, a slice at a time. `span` is its part of the progress.

        `trial` plays those keys on top.
        """
        recorder.clear()
        rows = np.arange(len(frames)) if rows is None else rows
        while len(recorder) < len(rows):
            if gone := [name for name in objects if name not in bpy.data.objects]:
                raise FootworkError(f'"{gone[0]}" was deleted or renamed during the bake, so nothing was keyed.')
            self.reading.stack_changed()
            self._record_slice(
                recorder, frames[0], rows[len(recorder) :], [bpy.data.objects[name] for name in objects], trial
            )
            yield span[0] + (span[1] - span[0]) * len(recorder) / len(rows)
        self.reading.stack_changed()
        return recorder.finish()

    def verified(self, edit: Edit, frames: Array, base: Sequence[Channel] = ()) -> Generator[Step, Any, list[Channel]]:
        """Returns the channels of a change to this motion with `base` on it, once the rig is seen to follow them."""

        def play(channels: list[Channel], rows: Array, names: list[str]) -> Generator[float, None, Performance]:
            return self.record(
                Recorder(self.reading.rig, self.reading.scene, names), frames, [], (1, 1), over(base, channels), rows
            )

        if not edit.editor.is_direct:
            edit = yield from verified(self.reading.rig, edit, play)
        return edit.faded

    def _record_slice(
        self, recorder: Recorder, first: int, rows: Array, others: list[Any], trial: list[Channel] | None
    ) -> None:
        own = self.reading.own
        action = None if trial is None else actions.new_action("Footwork Trial", own.rig)
        try:
            silenced = [] if self.sees_layers else own.layers
            with staged(self.reading.scene, own, self.layout(self.sees_layers), silenced, others) as actor:
                if trial is not None:
                    for each, channels in companions.split(own.rig, action, trial):
                        actions.write_samples(each, channels, first, rows)
                    for obj, each in companions.players(actor.double, action):
                        data = obj.animation_data or obj.animation_data_create()
                        if data.action:
                            nla.push_down(data)
                        nla.activate(data, each)
                deadline = time.monotonic() + _SLICE
                for frame in first + rows:
                    recorder.add(actor.double, others, actor.at(frame))
                    if time.monotonic() > deadline and not bpy.app.background:
                        break
        finally:
            if action:
                companions.remove(action)
