"""Keys that no solve may change: the animator's own, and those of a locked beat."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..scene.keys import nla
from ..scene.keys.stack import Layout
from ..solvers.beats.keys import CALMED_ROWS, Keys
from ..solvers.beats.model import Segment, State
from ..solvers.errors import FootworkError
from ..solvers.packing import digest, pack, unpack
from .layout import result_play, strips_by_action
from .own_keys import action_digest
from .reading import Reading
from .records import Record
from .starts import is_held


@dataclass(frozen=True)
class Rigid:
    name: str
    layout: Layout  # that plays them
    span: tuple[int, int]  # on these frames
    shift: int  # from there to the frames of the take
    keys: str  # their digest
    cuts: bool
    course: str = ""  # the packed (frame, xyz and heading) that keys made in place leave out

    @property
    def digest(self) -> str:
        return digest(self.keys, self.span, self.cuts)

    def request(self, reading: Reading, solved_end: State | None = None) -> Keys:
        played = reading.motion_of(reading.perform(self.layout, range(self.span[0], self.span[1] + 1)))
        if self.course:
            course = unpack(np.ndarray, self.course)
            course = course[np.minimum(np.arange(len(played)), len(course) - 1)]
            played = reading.keyer.travelled(played, course[:, :3], course[:, 3])
        return Keys(name=self.name, played=played, cuts=self.cuts, solved_end=solved_end)

    def opening(self, reading: Reading) -> Keys:
        """As much as the beat before needs."""
        first, last = self.span
        return replace(self, span=(first, first + int(np.clip(last - first, 1, CALMED_ROWS - 1)))).request(reading)


def travel_of(reading: Reading, segment: Segment) -> dict[str, str]:
    """What a beat must keep for its keys to be read again as motion, if it is locked."""
    travel = reading.rig.footwork.travel
    if travel != "IN_PLACE":
        return {"travel": travel}
    course = np.column_stack([segment.course, segment.headings]).astype(np.float32)
    return {"travel": travel, "course": pack(np.pad(course, ((segment.still_before, 0), (0, 0)), "edge"))}


def require_same_travel(beat: Any) -> None:
    """Keys with their travel on different channels cannot be joined."""
    settings = beat.id_data.footwork
    if is_held(beat) and (keyed := Record.of(beat).kept.get("travel", settings.travel)) != settings.travel:
        title = settings.bl_rna.properties["travel"].enum_items[keyed].name
        raise FootworkError(f'beat "{beat.name}" is locked with Travel on {title}; set that again, or unlock the beat.')


def read_locked(reading: Reading, beat: Any) -> Rigid:
    record = Record.of(beat)
    play = replace(result_play(beat, record, strips_by_action(reading.rig, reading.own)), extrapolation="HOLD")
    first, last = record.span
    last = min(last, first + beat.length) if beat.use_length else last
    mixing = play.model and (play.model.scale, play.model.use_reverse, play.model.influence, nla.shift_of(play.model))
    keys = digest(action_digest(beat.result), record.shift, mixing)
    return Rigid(
        name=beat.name,
        layout=Layout([("Footwork", [play])]),
        span=(first, last),
        shift=0,
        keys=keys,
        cuts=beat.cut or beat.at_source,
        course=record.kept.get("course", ""),
    )
