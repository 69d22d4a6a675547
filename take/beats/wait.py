"""WAIT: for a while, or until another character begins a beat."""

from typing import Any

from ...solvers.beats.wait import Wait
from ...solvers.errors import FootworkError
from ..reading import Asked, Reading
from ..records import Record
from ..rows import used_beats


def _awaited_frame(reading: Reading, beat: Any) -> int:
    """With no beat named, the end of the other's take."""
    beats = used_beats(beat.target) if reading.is_in_scene(beat.target) and beat.target != reading.rig else []
    uids = [each.uid for each in beats]
    if not beats or (beat.until_uid and beat.until_uid not in uids):
        raise FootworkError(
            f'beat "{beat.name}" waits for a beat that "{beat.target.name}" does not play; choose one, or clear Target.'
        )
    count = uids.index(beat.until_uid) if beat.until_uid else len(beats)
    return Record.of(beats[count - 1]).end if count else beat.target.footwork.take.frame_start


def read(reading: Reading, beat: Any, frame: int) -> Asked:
    wait = Wait(seconds=0.0, until=_awaited_frame(reading, beat)) if beat.target else Wait(seconds=beat.seconds)
    return Asked(parts={"its time": wait}, request=lambda: wait, kept={"seconds": beat.seconds})
