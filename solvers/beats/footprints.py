"""Stepping on footprints."""

from dataclasses import dataclass

from ..footprints.prints import Prints


@dataclass(frozen=True, eq=False)
class Footprints:
    prints: Prints  # timed and in order, but not yet snapped to the ground
    fixed_frame: int | None = None  # the frame of the prints' time 0, if a landing has been given a frame
    stops: bool = False
