"""Keys that no solve may change: the animator's own, and those of a locked beat."""

from dataclasses import dataclass, replace
from typing import Any

from ..scene.keys import nla
from ..scene.keys.stack import Layout
from ..solvers.beats.keys import Keys
from ..solvers.beats.model import State
from ..solvers.packing import digest
from .layout import result_play, strips_by_action
from .own_keys import action_digest
from .reading import Reading
from .records import Record


@dataclass(frozen=True)
class Rigid:
    name: str
    layout: Layout  # that plays them
    span: tuple[int, int]  # on these frames
    shift: int  # from there to the frames of the take
    keys: str  # their digest
    cuts: bool

    @property
    def digest(self) -> str:
        return digest(self.keys, self.span, self.cuts)

    def request(self, reading: Reading, solved_end: State | None = None) -> Keys:
        played = reading.motion_of(reading.perform(self.layout, range(self.span[0], self.span[1] + 1)))
        return Keys(name=self.name, played=played, cuts=self.cuts, solved_end=solved_end)

    def opening(self, reading: Reading) -> Keys:
        """As much as the beat before needs."""
        return replace(self, span=(self.span[0], self.span[0] + 1)).request(reading)


def read_locked(reading: Reading, beat: Any) -> Rigid:
    record = Record.of(beat)
    play = replace(result_play(beat, record, strips_by_action(reading.rig, reading.own)), extrapolation="HOLD")
    first, last = record.span
    last = min(last, first + beat.length) if beat.use_length else last
    mixing = play.model and (play.model.scale, play.model.use_reverse, play.model.influence, nla.shift_of(play.model))
    keys = digest(action_digest(beat.result), record.shift, mixing)
    return Rigid(beat.name, Layout([("Footwork", [play])]), (first, last), 0, keys, beat.cut or beat.at_source)
