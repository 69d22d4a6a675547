"""Where the beat of a tool's own Bake goes in the take."""

from typing import Any

import numpy as np

from ..scene import clock
from ..scene.keys import actions, nla
from ..scene.settings.copying import restore
from ..scene.space import read_array
from . import adoption, edits, markers, mirrors
from .reading import Reading
from .records import Ledger, Record
from .results import Drafts
from .rows import add_row, find, index_of, show_frames, used_beats
from .starts import is_adopted

_PAUSE = 3.0  # seconds without a key, after which the animator's next key is no part of what came before


def is_replaceable(row: Any) -> bool:
    """A result that the animator has kept is theirs, and the next is added to it."""
    record = Record.of(row)
    return bool(row.use and not (row.is_locked and (record.is_kept or not record.was_locked)))


def last_of(rig: Any, kind: str) -> Any:
    """The beat that this kind's tool would bake again."""
    beats = [beat for beat in rig.footwork.beats if beat.kind == kind and beat.use]
    beat = next((beat for beat in beats if beat.is_current), beats[-1] if beats else None)
    return beat if beat and is_replaceable(beat) else None


class Placing:
    def __init__(self, reading: Reading, drafts: Drafts) -> None:
        self.reading = reading
        self.drafts = drafts
        self.rig = reading.rig
        self.notes: list[str] = []
        self.interrupted: list[Any] = []  # actions of the animator's that the beat has ended or hidden

    def to_replace(self, kind: str, frame: int) -> Any:
        """The beat of this kind that starts on or after the frame."""
        beats = [beat for beat in self.rig.footwork.beats if beat.kind == kind and is_replaceable(beat)]
        later = [beat for beat in beats if beat.frame_start >= frame]
        return min(later, key=lambda beat: (beat.frame_start != frame, not beat.is_current), default=None)

    def beat(self, kind: str, frame: int, replaced: Any) -> Any:
        """Returns the row that starts on this frame: `replaced`, or a new one. It ends the beat under way there."""
        beats = self.rig.footwork.beats
        if replaced:
            self.release(replaced)
        uid = (replaced or add_row(beats, kind)).uid
        if not (replaced and replaced.frame_start == frame):
            self._move(uid, frame)
        ledger = Ledger.of(self.rig)
        ledger.newest = uid
        ledger.save(self.rig)
        return find(self.rig, uid)

    def release(self, beat: Any) -> None:
        """Its tool's own Bake replaces it, edited or not."""
        if beat.is_locked:
            edits.unlock(beat)

    def dismiss_keys_of(self, action: Any) -> None:
        """An action that a beat is made from is no beat itself."""
        for beat in reversed(self.rig.footwork.beats):
            if is_adopted(beat) and beat.action == action:
                adoption.dismiss(beat, self.drafts)

    def _move(self, uid: str, frame: int) -> None:
        rig = self.rig
        is_opening = frame == clock.first_frame(self.reading.scene)
        for other in reversed([beat for beat in used_beats(rig) if beat.uid != uid]):
            # An import often begins a frame before the scene does, where nobody sees a pose to go on from.
            is_unseen = is_opening and is_adopted(other) and other.frame_start == frame - 1
            if other.frame_start == frame or is_unseen:
                self._cover(other)
        earlier = [beat for beat in used_beats(rig) if beat.uid != uid and beat.frame_start < frame]
        before = earlier[-1] if earlier else None
        is_fixed = before is not None and frame != before.frame_end
        if before is None:
            rig.footwork.take.frame_start = frame
        elif is_adopted(before):
            self.interrupted.append(before.action)
            adoption.end_on(before, frame)
        elif frame < before.frame_end:
            adoption.end_on(before, frame)
        at = index_of(find(rig, uid))
        to = index_of(before) + 1 if before else 0
        rig.footwork.beats.move(at, to - (at < to))
        beat = find(rig, uid)
        restore(beat, {"use_start": is_fixed, "use_length": False})
        show_frames(beat, frame, frame)

    def _cover(self, beat: Any) -> None:
        """It would end on the frame on which it begins."""
        if is_adopted(beat):
            self.interrupted.append(beat.action)
            adoption.dismiss(beat, self.drafts)
        elif Record.of(beat).span:
            restore(beat, {"use": False})

    def take_over(self, beat: Any, taken: list[Any]) -> None:
        """The other beats let go of these markers, and the beat gets the character's own settings of its kind."""
        reading = self.reading
        for other in (other for other in self.rig.footwork.beats if other.uid != beat.uid):
            if other.kind in ("GO", "CYCLE"):
                markers.keep_markers(other, taken, reading.scene, reading.measured.bare)
            if other.kind == beat.kind == "FOOTPRINTS" and other.footprints == self.rig.footwork.footprints:
                markers.keep_prints(other, reading.scene, reading.measured.bare)
        mirrors.make_current(beat, takes_rigs_settings=True)

    def later_own_keys(self, first: int, last: int) -> tuple[Any, int, bool] | None:
        """An action that the beat has interrupted, the frame of its next key, and whether that begins anew."""
        own = self.drafts.own_keys()
        for user in filter(None, map(own.player_of, self.interrupted)):
            if nla.is_strip(user) and not nla.is_plain(user):
                continue
            curves = actions.curves_of(user.action, actions.slot_of(user))
            frames = np.concatenate([read_array(curve.keyframe_points, "co", (2,))[:, 0] for curve in curves])
            frames = frames + (nla.shift_of(user) if nla.is_strip(user) else 0)
            if len(later := frames[(frames > last) & (frames <= nla.span_of(user)[1])]):
                covered = frames[(frames > first) & (frames <= last)]
                is_apart = not len(covered) or later.min() - covered.max() > _PAUSE * self.reading.rate
                return user, round(later.min()), bool(is_apart)
        return None
