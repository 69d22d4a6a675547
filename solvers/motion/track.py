"""Places and headings on the ground. A place is the complex number x + iy, so that turning it is a product."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Array, mix, ramp, smooth, smooth_travel
from ..rotations import heading_of, yaw
from .model import Motion


def lengths_along(places: Array) -> Array:
    """Returns the distance to each of these complex places, along the line through them."""
    return np.r_[0, np.cumsum(np.abs(np.diff(places)))]


def as_places(points: Array) -> Array:
    return points[..., 0] + 1j * points[..., 1]


def as_points(places: Any) -> Array:
    """(..., xyz) at height zero."""
    return np.stack([np.real(places), np.imag(places), np.zeros(np.shape(places))], axis=-1)


@dataclass(frozen=True, eq=False)
class Track:
    """One stand, or an array of them."""

    places: Any
    headings: Any

    def __len__(self) -> int:
        return len(self.places)

    def __getitem__(self, rows: Any) -> "Track":
        return Track(self.places[rows], self.headings[rows])

    def then(self, local: "Track") -> "Track":
        return Track(self.places + np.exp(1j * self.headings) * local.places, self.headings + local.headings)

    def inverted(self) -> "Track":
        return Track(-self.places * np.exp(-1j * self.headings), -self.headings)

    def to(self, other: "Track") -> "Track":
        """The other as it is seen from this one."""
        return self.inverted().then(other)

    def steps(self) -> "Track":
        return self[:-1].to(self[1:])

    def after(self, steps: "Track") -> "Track":
        """This one stand, and where each of the steps leads from it."""
        headings = self.headings + np.r_[0, np.cumsum(steps.headings)]
        return Track(self.places + np.r_[0, np.cumsum(steps.places * np.exp(1j * headings[:-1]))], headings)

    def at(self, frames: Array) -> "Track":
        known = np.arange(len(self))
        return Track(np.interp(frames, known, self.places), np.interp(frames, known, self.headings))

    def carry(self, motion: Motion) -> Motion:
        return motion.moved(yaw(self.headings), as_points(self.places))

    def carry_points(self, points: Array) -> Array:
        """(frame, point, xyz)"""
        return points @ yaw(self.headings).swapaxes(-1, -2) + as_points(self.places)[..., None, :]


def chained(tracks: list[Track]) -> Track:
    """Returns them end to end. Each begins on the last stand of the one before, which is kept once."""
    places = np.concatenate([tracks[0].places, *(track.places[1:] for track in tracks[1:])])
    return Track(places, np.concatenate([tracks[0].headings, *(track.headings[1:] for track in tracks[1:])]))


def track_of(motion: Motion, chest: int, tempo: float, rests: bool = False) -> Track:
    """The body's line, without the sway of its steps. The hips and the chest swing against each other.

    With `rests`, the body is known to stand still at both ends, and so does its line.
    """
    blur = 0.17 * tempo * motion.rate
    headings = np.unwrap(heading_of(motion.turns[:, 0] + motion.turns[:, chest]))
    rows = np.arange(len(motion))
    blurred = ramp(np.minimum(rows, rows[::-1]), 0, 3 * blur) if rests else 1.0
    places = mix(as_places(motion.root), as_places(smooth_travel(motion.root, blur)), blurred)
    return Track(places, mix(headings, smooth(headings, blur), blurred))
