"""The line of a body that turns, backs up or steps aside as it goes: setting off, and settling on a mark."""

import numpy as np

from ..arrays import Array, smooth_travel
from ..character.model import Character
from ..motion.track import Track, as_places, as_points, lengths_along
from ..rotations import wrap
from .pace import Pace

_TURN = np.radians(46)  # per step
_SIDESTEP = 0.2  # in legs, per step
_TURN_UNDER_WAY = np.radians(75)  # the rest of a larger turn is made on the spot


def body_track(
    line: Array, first: float, last: float, leg: float, faces_ahead: bool, long_way: tuple[bool, bool] = (False, False)
) -> Track:
    """Along a polyline of places, from one heading to another. `long_way` turns the other way round at either end."""
    lengths = lengths_along(line)
    along = np.linspace(0, lengths[-1], int(lengths[-1] / (0.02 * leg)) + 20)
    places = as_places(smooth_travel(as_points(np.interp(along, lengths, line)), min(5, len(along) / 9)))

    def turn(angle: float, is_long: bool) -> float:
        return float(wrap(np.array(angle)) - is_long * 2 * np.pi * np.sign(wrap(np.array(angle))))

    if not faces_ahead:
        return Track(places, first + turn(last - first, long_way[0]) * np.linspace(0, 1, len(places)))
    ahead = np.unwrap(np.angle(np.gradient(places)))
    before, after = turn(first - ahead[0], long_way[0]), turn(last - ahead[-1], long_way[1])
    under_way, reach = np.clip([before, after], -_TURN_UNDER_WAY, _TURN_UNDER_WAY), min(0.6 * leg, lengths[-1] / 2)
    headings = (
        ahead + np.column_stack([np.maximum(1 - each / reach, 0) ** 2 for each in (along, along[::-1])]) @ under_way
    )
    spots = np.linspace(ahead[0] + before, headings[0], 10), np.linspace(headings[-1], ahead[-1] + after, 10)
    return Track(np.pad(places, 10, mode="edge"), np.r_[spots[0], headings, spots[1]])


def efforts(track: Track, character: Character, pace: Pace) -> Array:
    """How many steps it takes to get to each stand."""
    steps = track.steps()
    ahead = steps.places.real / np.where(steps.places.real > 0, 1, 0.55) / pace.step
    aside = steps.places.imag / (_SIDESTEP * character.leg)
    return np.r_[0, np.cumsum(np.sqrt(ahead**2 + aside**2 + (steps.headings / _TURN) ** 2) + 1e-9)]
