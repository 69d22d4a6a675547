"""Where a body stands on its way through a door, in the doorway's own places."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array
from ..motion.track import Track
from .doors import Doorway

_PULLING = 1.25, 1.85  # in prints: from the first at the handle to the pull, and to its end but for the steps back
_LATER = 0.1  # likewise, for each further step back

# Metres on a body of reference size.
_GATE = 0.7  # before the leaf: the last stand before the push
_SHORT_STEP = 0.52  # in the doorway
_STEP = 0.6
_PAST_THE_LEAF = 0.3
_PAST_THE_WALL = 0.75
_LEAST_PAST = 0.55
_STAGGER = 0.09  # of each foot, ahead of a stand or behind it
_HANDLE = 0.05  # more room, at the edge of a pulled leaf
_FROM_THE_JAMB = 0.5  # the most that it keeps from the latch's side of a wide door

_PUSHED = np.radians(88)
_PUSHED_LESS = np.radians(74)
_PULLED = (0.72, 1.05), np.radians([84, 68])  # by the width: a narrow door must open farther


@dataclass(frozen=True)
class _Pull:
    before: float  # metres from the leaf at which it takes the handle, on a body of reference size
    aside: float  # and past the latch
    facing: float  # toward the hinge
    back: float  # how far outside the leaf's arc it steps back
    short: float  # and how far short of the open leaf
    wider: float = 0.0  # the angle by which it opens the door more than usual
    turned: float = 0.0  # more toward the hinge, once it has stepped back
    steps: int = 1  # back. Inside the arc they are short, or the leaf would meet a foot


# From beside the latch, and from straight ahead where a wall leaves no room for that.
_PULLS = (
    _Pull(before=0.49, aside=0.08, facing=0.23, back=0.43, short=0.28, wider=0.07, turned=0.21, steps=2),
    _Pull(before=0.48, aside=0.06, facing=np.radians(30), back=0.34, short=0.27),
    _Pull(before=0.45, aside=-0.2, facing=np.radians(5), back=0.35, short=0.27, wider=np.radians(5), steps=3),
    _Pull(before=0.45, aside=0.16, facing=np.radians(35), back=0.36, short=0.3, wider=np.radians(-6)),
)


@dataclass(frozen=True, eq=False)
class Way:
    stands: Track  # one to each print, and the last to stop on
    opened: float  # the angle at which the leaf is left
    clear: float  # how far through the doorway the next beat may take over
    pulling: tuple[float, float] | None = None  # the counts of prints between which it pulls


def ways_through(doorway: Doorway, size: float, angle: float, goes_on: bool) -> Iterator[Way]:
    """For a leaf that is at this angle by the time that the body gets to it."""
    gate = doorway.faces[0] - _GATE * size + doorway.width * min(np.sin(angle), 0) * 0.8
    befores = np.linspace(gate, -0.2 * size, round((-0.2 * size - gate) / (_SHORT_STEP * size)) + 1)
    yield from _finished(doorway, size, befores + 1j * _lane(doorway, size, angle, befores), [], angle, goes_on)


def pushes(doorway: Doorway, size: float, most: float, goes_on: bool) -> Iterator[Way]:
    for opened in sorted({min(_PUSHED, most), min(_PUSHED_LESS, most)}, reverse=True):
        yield from ways_through(doorway, size, opened, goes_on)


def pulls(doorway: Doorway, size: float, most: float, goes_on: bool) -> Iterator[Way]:
    for pull in _PULLS:
        opened = min(float(np.interp(doorway.width / size, *_PULLED)) + pull.wider, _PUSHED, most)
        round_by = opened - pull.short * size / (doorway.width + pull.back * size)
        taking = doorway.faces[0] - pull.before * size + 1j * (doorway.width + pull.aside * size)
        back = (doorway.width + pull.back * size) * 1j * np.exp(1j * round_by)
        facing = 0.8 * (round_by - np.pi / 2) - pull.turned
        count = max(round(-back.real / (_SHORT_STEP * size)), 2)
        befores = np.linspace(back.real, 0, count + 1)[1:]
        places = np.r_[
            taking + _STAGGER * size * np.exp(-1j * pull.facing) * np.array([-0.8, 0.9]),
            np.linspace(taking, back, pull.steps + 1)[1:-1],
            back + _STAGGER * size * np.exp(1j * facing) * np.array([-0.4, 0.4]),
            befores + 1j * _lane(doorway, size, -opened, befores),
        ]
        facings = [-pull.facing, *np.linspace(-pull.facing, facing, pull.steps + 1), facing]
        for way in _finished(doorway, size, places, facings, -opened, goes_on):
            yield replace(way, pulling=(_PULLING[0] + _LATER * (pull.steps - 1), _PULLING[1] + pull.steps))


def _lane(doorway: Doorway, size: float, angle: float, depths: Array) -> Array:
    """Returns how far toward the latch the body keeps, at these depths: midway between the leaf and the jamb."""
    width = doorway.width
    thickness = max(np.abs(doorway.faces))
    middle = max((width + thickness) / 2, width - _FROM_THE_JAMB * size)
    along = np.clip(depths * np.sign(angle) + 0.1 * size, 0, width)
    return middle + along * (0.75 * max(np.cos(angle), 0) + _HANDLE * size / width * (angle < 0))


def _finished(
    doorway: Doorway, size: float, places: Array, facings: list[float], angle: float, goes_on: bool
) -> Iterator[Way]:
    """Yields these stands with those beyond the door: first to walk on, then to stop, and then to stop short."""
    clear = max(doorway.width * np.sin(angle) + _PAST_THE_LEAF * size, _PAST_THE_WALL * size)
    start = places[-1].real
    for end in [clear + 2.2 * _STEP * size] * goes_on + [clear, _LEAST_PAST * size]:
        count = max(int(np.ceil((end - start) / ((_STEP if end > clear else _SHORT_STEP) * size) - 0.25)), 1)
        lengths = np.minimum(_SHORT_STEP + 0.07 * np.arange(count), _STEP + 0.05) if end > clear else np.ones(count)
        depths = start + (end - start) * np.cumsum(lengths) / lengths.sum()
        line = np.r_[places, depths + 1j * _lane(doorway, size, angle, depths)]
        headings = np.angle(np.gradient(line))
        headings[: len(facings)] = facings
        stands = Track(doorway.to_world(line), doorway.headings(headings))
        yield Way(stands, angle, clear - 0.25 * size if end > clear else np.inf)
