"""What two characters agree before an item passes between them, and the timing that follows from it."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array, interpolate, ramp
from ..character.model import Character
from ..footprints.style import Style
from ..manipulation.grips import Grip
from . import handover_figures as figures

# The captured receiver knows what is coming, and sets off with the giver. One that is surprised reads better.
_ANSWERS = 0.18  # seconds from the start of the giver's reach to that of the receiver's
_FOLLOWS = 0.07  # seconds by which the receiver's hand gets there after the giver's. It leaves a little later still


@dataclass(frozen=True, eq=False)
class Party:
    """Where one of the two is for it."""

    stand: Array  # (xyz) on the ground, under the hips
    heading: float
    is_seated: bool  # it stays where it sits
    outline: Array  # (point, xyz) round its body, for the other to keep clear of
    face: Array  # (xyz)


@dataclass(frozen=True, eq=False)
class Handover:
    frame: int  # on which the item changes hands
    giver: Party
    receiver: Party
    grip: Grip  # the receiver's. Its item is as it is on that frame
    closures: Array  # (finger bone): how far its fingers close while the giver's hand is there, from ready to closed
    drift: Array  # (xyz): how far the item goes while both have it
    second: float  # the frames that a second of the captured hand-over takes these two
    sightings: Array  # (sample): frames from `frame`, on the giver's way there
    faces: Array  # (sample, xyz): the giver's on those

    def shifts(self, times: Array) -> Array:
        """Returns (row, xyz) from where the item passes. `times` are frames from `frame`."""
        hold = figures.HOLD_SECONDS * self.second
        return np.outer(ramp(times, -hold, hold) - 0.5, self.drift)

    def giver_faces(self, times: Array) -> Array:
        return interpolate(times, self.sightings, self.faces)


@dataclass(frozen=True)
class Timing:
    """Of one side's hands, in frames from that on which the item passes."""

    sets_off: float
    arrives: float
    leaves: float
    is_back: float
    second: float  # its own

    @classmethod
    def of(cls, own: float, shared: float, gives: bool) -> "Timing":
        """The arguments are `second_of` this side, and that of both."""
        late = 0.0 if gives else _FOLLOWS * shared
        hold = figures.HOLD_SECONDS * shared
        reach = figures.OFFER_SECONDS if gives else figures.OFFER_SECONDS + _FOLLOWS - _ANSWERS
        arrives = late - 0.75 * hold
        leaves = 2 * late + 0.25 * hold
        return cls(arrives - reach * own, arrives, leaves, leaves + figures.RETURN_SECONDS * own, own)

    def progress(self, times: Array, margin: float) -> Array:
        """Returns 0 to 1 and back, each way in one bell of speed. Its slow ends take `margin` frames more."""
        out = (times - self.sets_off + margin) / (self.arrives - self.sets_off + 1.5 * margin)
        back = (times - self.leaves + 0.5 * margin) / (self.is_back - self.leaves + 1.5 * margin)
        return _bell(out) - _bell(back)


def second_of(character: Character, style: Style, rate: float) -> float:
    """Returns the frames that this body takes for a second of the captured hand-over."""
    return float(rate * character.tempo * style.slowness)


def _bell(shares: Array) -> Array:
    """The way with the least jerk, warped to be halfway when the captured hands are."""
    t = shares.clip(0, 1) ** (np.log(0.5) / np.log(figures.HALFWAY))
    return t**3 * (10 - 15 * t + 6 * t**2)
