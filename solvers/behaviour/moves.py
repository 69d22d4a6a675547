"""What the planner chooses between, and the pieces of takes that perform it."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ..arrays import Array
from ..motion.track import Track
from ..motion_graph.graph import half_window, pose_windows
from ..motion_graph.takes import Take
from .kinds import Passage, State

HEADINGS = 16


@dataclass(frozen=True, eq=False)
class Piece:
    """Frames of a take, from a stand or a moment on one foot to another."""

    take: Take
    first: int
    last: int
    supports: Array | None = None  # (frame of the take, side, hand/knee): what else bears weight

    @cached_property
    def track(self) -> Track:
        """From its own start."""
        return self.take.track[self.first].to(self.take.track[self.first : self.last + 1])

    @property
    def seconds(self) -> float:
        return (self.last - self.first) / self.take.local.rate

    @cached_property
    def feet(self) -> Array:
        """The foot that it begins on and the one that it ends on, with -1 for both or neither."""
        down = self.take.local.contacts[[self.first, self.last]]
        return np.where((down.sum(axis=1) == 1) & (self.supports is None), down.argmax(axis=1), -1)

    @cached_property
    def windows(self) -> Array:
        """(first/last, number), as `pose_windows`."""
        half = half_window(self.take.character, self.take.local.rate)
        return pose_windows(
            self.take, np.array([self.first, self.last]), np.rint(np.linspace(-half, half, 5)).astype(int)
        )

    @cached_property
    def progress(self) -> Array:
        """(frame): from 0 to 1, as it travels and turns."""
        steps = self.track.steps()
        done = np.r_[0, np.cumsum(np.abs(steps.places) + 0.2 * self.take.character.leg * np.abs(steps.headings) + 1e-5)]
        return done / done[-1]

    def bent(self, place: complex, turn: float) -> Track:
        """Its track, made to end there."""
        steps, more = self.track.steps(), turn - self.track.headings[-1]
        track = Track(0j, 0.0).after(Track(steps.places, steps.headings + more * np.diff(self.progress)))
        return Track(track.places + self.progress * (place - track.places[-1]), track.headings)


@dataclass(frozen=True, eq=False)
class Move:
    """One transition of the state machine. A duck or a crawl has three: its preparation, itself and its recovery."""

    behaviour: str
    before: State
    after: State
    place: complex  # where it ends, seen from where it starts
    turn: int  # in headings, to the left
    seconds: float
    pieces: list[Piece]  # any of which can perform it
    passage: Passage = Passage.UPRIGHT
    misfits: Array = field(default_factory=lambda: np.zeros(1))  # (piece): what it costs to make each one fit

    @property
    def angle(self) -> float:
        return self.turn * 2 * np.pi / HEADINGS

    @cached_property
    def ends(self) -> list[tuple[Array, Array]]:
        """For its beginning and its end: the (piece, number) windows, and the (piece) feet."""
        windows, feet = (np.array([getattr(piece, name) for piece in self.pieces]) for name in ("windows", "feet"))
        return [(windows[:, end], feet[:, end]) for end in range(2)]

    @classmethod
    def of(cls, behaviour: str, before: State, after: State, pieces: list[Piece], passage: Passage) -> "Move":
        """Just as the first piece does it."""
        end = pieces[0].track[-1]
        turn = round(end.headings * HEADINGS / (2 * np.pi))
        return cls(behaviour, before, after, complex(end.places), turn, pieces[0].seconds, pieces, passage)
