"""Where a beat hands over. Physics changes the state, so a simulation that runs up to there has the last word."""

from dataclasses import replace
from typing import Any

from ..solvers.beats.keying import Ending
from ..solvers.packing import digest
from . import layout, spans
from .reading import Reading
from .records import Record, amend
from .results import pose_action
from .rows import used_beats, used_passes
from .slots import Joint


def joint_after(reading: Reading, beat: Any, is_stored: bool = False) -> Joint:
    """With `is_stored`, the simulations that end in this beat are told where to give way to the next."""
    joint = Joint.after(beat)
    reaching = []
    for row in used_passes(reading.rig):
        if row.kind == "PHYSICS" and row.result and spans.last_beat(row) == beat.uid:
            record = Record.of(row)
            if is_stored:
                amend(row, end=min(record.span[1], joint.frame))
            if record.span[0] < joint.frame <= record.span[1]:
                reaching.append(row)
    if not reaching:
        return joint

    def simulated() -> Ending | None:
        rig = reading.rig
        beats = used_beats(rig)
        beats = beats[: [each.uid for each in beats].index(beat.uid) + 1]
        played = layout.lay_out(rig, reading.own, pose_action(rig), beats, reaching, with_edits=False)
        played = replace(played, tracks=[track for track in played.tracks if track[0] != layout.GESTURES])
        poses = reading.motion_of(reading.perform(played, range(joint.frame - 1, joint.frame + 1)))
        ending = joint.ending()
        return ending and replace(ending, state=replace(ending.state, poses=poses, course=None))

    return Joint(joint.frame, digest(joint.digest, [Record.of(row).keys for row in reaching]), simulated)
