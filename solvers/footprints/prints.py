"""A sequence of timed footprints."""

from dataclasses import dataclass, fields, replace
from enum import IntEnum
from functools import cached_property

import numpy as np

from ..arrays import UP, Array, norm
from ..rotations import on_ground

MAX_PRINTS = 5000
MAX_FRAMES = 100_000


class Gait(IntEnum):
    WALK = 0
    RUN = 1
    JUMP = 2


@dataclass(frozen=True, eq=False)
class Prints:
    """Arrays with one row per print, in order of landing. Times count from the start of the sequence.

    Each foot stands on its first print from the start, and stays on its last one to the end.
    """

    positions: Array  # the middle of the sole
    headings: Array
    normals: Array
    sides: Array  # 0 left, 1 right, and so on for each further pair of a creature
    land: Array
    lift: Array
    gaits: Array  # only a wish for automatic timing: the motion follows the times

    @classmethod
    def untimed(cls, positions: Array, headings: Array, sides: Array, gaits: Array) -> "Prints":
        count = len(sides)
        return cls(positions, headings, np.tile(UP, (count, 1)), sides, np.zeros(count), np.zeros(count), gaits)

    def __len__(self) -> int:
        return len(self.sides)

    def take(self, rows: Array | slice | list[int]) -> "Prints":
        return Prints(*(getattr(self, field.name)[rows] for field in fields(self)))

    def followed_by(self, more: "Prints") -> "Prints":
        return Prints(*(np.concatenate([getattr(self, f.name), getattr(more, f.name)]) for f in fields(self)))

    def delayed(self, seconds: float) -> "Prints":
        return replace(self, land=self.land + seconds, lift=self.lift + seconds)

    def of_side(self, side: int) -> Array:
        return np.flatnonzero(self.sides == side)

    @property
    def feet(self) -> int:
        return int(self.sides.max(initial=0)) // 2 * 2 + 2

    @property
    def last_pair(self) -> list[int]:
        """The rows that the left and the right foot end on."""
        return [int(self.of_side(side)[-1]) for side in range(2)]

    @cached_property
    def frames(self) -> Array:
        return on_ground(self.normals, self.headings)

    @cached_property
    def previous(self) -> Array:
        """The same foot's print before each one, or -1."""
        return self._neighbours(slice(1, None), slice(-1))

    @cached_property
    def following(self) -> Array:
        return self._neighbours(slice(-1), slice(1, None))

    def _neighbours(self, these: slice, those: slice) -> Array:
        found = np.full(len(self), -1)
        for rows in map(self.of_side, range(self.feet)):
            found[rows[these]] = rows[those]
        return found

    @cached_property
    def latest(self) -> Array:
        """(print, foot): that foot's latest print when this one lands, or else its first. This one if it has none."""
        rows = np.arange(len(self))
        feet = map(self.of_side, range(self.feet))
        return np.column_stack(
            [own[np.maximum(np.searchsorted(own, rows) - 1, 0)] if len(own) else rows for own in feet]
        )

    @cached_property
    def other(self) -> Array:
        """The latest print of the other foot of the pair when each one lands."""
        return self.latest[np.arange(len(self)), self.sides ^ 1]

    @cached_property
    def held_from(self) -> Array:
        return np.where(self.previous < 0, -np.inf, self.land)

    @cached_property
    def held_until(self) -> Array:
        return np.where(self.following < 0, np.inf, self.lift)

    @cached_property
    def flight_before(self) -> Array:
        """How long all feet have been off the ground when each print lands."""
        supported = self.held_until[self.latest].max(axis=1)
        return np.where(self.previous < 0, 0.0, np.maximum(self.land - supported, 0.0))

    @cached_property
    def flight_after(self) -> Array:
        """How long the flight lasts that each print pushes off into."""
        after = np.zeros(len(self))
        landings = np.flatnonzero(self.flight_before)
        for rows in (self.other[landings], self.previous[landings]):
            pushes = self.lift[rows] > self.land[landings] - self.flight_before[landings] - 0.08
            after[rows[pushes]] = self.flight_before[landings][pushes]
        return after

    @cached_property
    def paired(self) -> Array:
        """Whether each print is one of two that come down together out of a flight."""
        flown = self.flight_before[self.other] > 0
        second = (self.previous >= 0) & flown & (self.land - self.land[self.other] < 0.1)
        paired = second.copy()
        paired[self.other[second]] = True
        return paired

    def duration(self, tempo: float) -> float:
        """The weight takes longer to settle between feet that end far apart."""
        apart = norm(np.subtract(*self.positions[self.last_pair])) / tempo**2
        return float(max(self.lift.max(), self.land.max() + np.interp(apart, [0.3, 0.5], [0.3, 0.9]) * tempo))

    def gaits_from_timing(self) -> Array:
        return np.where(self.paired, Gait.JUMP, np.where(self.flight_before > 0, Gait.RUN, Gait.WALK))
