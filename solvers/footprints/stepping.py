"""Prints for a body that turns, backs up or steps aside as it goes: setting off, and settling on a mark."""

from dataclasses import replace

import numpy as np

from ..arrays import Array, ramp, smooth_travel
from ..character.model import Character
from ..motion.track import Track, as_places, as_points
from ..rotations import wrap
from .layout import beside
from .pace import Pace, standing_width
from .prints import Gait, Prints

_TURN = np.radians(46)  # per step
_SIDESTEP = 0.2  # in legs, per step
_TURN_UNDER_WAY = np.radians(75)  # the rest of a larger turn is made on the spot


def body_track(
    line: Array, first: float, last: float, leg: float, faces_ahead: bool, long_way: tuple[bool, bool] = (False, False)
) -> Track:
    """Along a polyline of places, from one heading to another. `long_way` turns the other way round at either end."""
    lengths = np.r_[0, np.cumsum(np.abs(np.diff(line)))]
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


def prints_along(track: Track, character: Character, pace: Pace) -> Prints:
    """Untimed, from standing to standing. The foot on the inside of the first move opens it."""
    effort, ahead = efforts(track, character, pace), track.steps().places.real
    moving = [float(ramp(abs(ahead[end].sum()) / pace.step, 0, 0.5 * part)) for end, part in _ends(effort)]
    count = max(int(np.ceil(effort[-1] + 0.35 * sum(moving) - 0.15)), 1)
    shares = np.ones(count)
    shares[0] -= 0.35 * moving[0]  # a body gathers speed, and loses it
    shares[-1] -= 0.35 * moving[1]
    stands = track.at(
        np.interp(np.r_[0, np.cumsum(shares)] / shares.sum() * effort[-1], effort, np.arange(len(effort)))
    )
    steps = stands.steps()
    aside = np.abs((steps.places * np.exp(-0.5j * steps.headings)).imag)
    lead = int(steps.headings[0] / _TURN + steps.places[0].imag / (_SIDESTEP * character.leg) < -0.05)

    # Half a step's turn as toe-out, and half its sidestep as width, keep the trailing foot from crossing the other.
    rows, sides = np.r_[0, np.arange(count + 1), count], (np.arange(count + 3) + lead) % 2
    turning, aside = (np.r_[0, 0, np.minimum(each[:-1], each[1:]), 0, 0] for each in (np.abs(steps.headings), aside))
    standing = np.r_[1, 1, ramp(np.abs(steps.places[:-1].real), 0.7 * pace.step, 0.2 * pace.step), 1, 1]
    widths = pace.width + (max(standing_width(character) - pace.width, 0)) * standing + aside
    widths += 0.3 * character.soles[0].length * turning
    prints = beside(as_points(stands.places[rows]), stands.headings[rows], sides, widths, np.full(len(rows), Gait.WALK))
    return replace(prints, headings=prints.headings + (1 - 2 * sides) * turning / 2)


def _ends(effort: Array) -> list[tuple[Array, float]]:
    """The first and the last step's worth of a track's moves, and how much of a step that is."""
    part = min(float(effort[-1]), 1.0)
    return [(effort[1:] <= part, part), (effort[:-1] >= effort[-1] - part, part)]
