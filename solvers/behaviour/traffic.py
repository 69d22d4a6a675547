"""What moves: where it is at each time, as a grid that a search can look things up in."""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
from scipy.ndimage import maximum_filter, maximum_filter1d

from ..arrays import Array, mix, ragged
from ..packing import digest
from ..recent import Recent

INTERVAL = 0.1  # seconds between samples
COMPASS = np.exp(2j * np.pi * np.arange(16) / 16)
_MOST_CELLS = 1_600_000_000  # over all samples, at a bit each
_CHUNK = 256  # samples that are drawn together: a whole number of bytes
_WIDE = 1000  # cells: a mover that ranges farther is drawn only where it is needed
_ALIKE = 1.06  # radii are rounded up to its powers, so that bodies of about one width share what is drawn
_NEVER = np.iinfo(np.int32).max


@dataclass(frozen=True, eq=False)
class Mover:
    """A convex outline, seen from above. It stays as it is on its last sample."""

    name: str
    extents: Array  # (sample, way): how far it reaches along each of COMPASS, or -inf while it is out of the way

    def at(self, seconds: Array) -> Array:
        samples = np.minimum(seconds / INTERVAL, len(self.extents) - 1)
        before, after = (np.maximum(self.extents[way(samples).astype(int)], -1e6) for way in (np.floor, np.ceil))
        return mix(before, after, samples[:, None] % 1)

    def covers(self, places: Array, seconds: Array, radius: float) -> Array:
        return (extents_of(places[:, None]) <= self.at(seconds) + radius).all(axis=1)

    def ever_covers(self, places: Array, radius: float) -> Array:
        """Returns whether it comes within about `radius` of each place at any time."""
        needed = extents_of(places[:, None]) - radius
        found = (needed <= self.bounds).all(axis=1)
        found[found] = [(each <= self.extents).all(axis=1).any() for each in needed[found]]
        return found

    def clear_of(self, place: complex, radius: float, least: float) -> "Mover":
        """Returns it with one side cut back wherever it would hem in a body that stands on this place already.

        The body can then leave, but come no nearer. What comes within `least` of the place later is left as it is.
        """
        gaps = extents_of(np.array([[place]])) - self.extents
        is_near = gaps.max(axis=1) < radius
        is_cut = np.logical_and.accumulate(is_near) | (is_near & (gaps.max(axis=1) > least))
        if not is_cut.any():
            return self
        extents = self.extents.copy()
        extents[is_cut, gaps[is_cut].argmax(axis=1)] -= radius - gaps[is_cut].max(axis=1)
        return replace(self, extents=extents)

    @cached_property
    def bounds(self) -> Array:
        """(way): how far it ever reaches."""
        return self.extents.max(axis=0)

    def touches(self, extents: Array, seconds: Array) -> Array:
        """The times, by index, at which it overlaps another outline that has these extents then."""
        opposite = np.roll(extents, len(COMPASS) // 2, axis=1)
        near = np.flatnonzero((self.bounds + opposite > 0).all(axis=1))
        return near[(self.at(seconds[near]) + opposite[near] > 0).all(axis=1)] if len(near) else near


def extents_of(places: Array) -> Array:
    """From (sample, point) to (sample, way)."""
    ways = np.column_stack([COMPASS.real, COMPASS.imag])
    return (ways @ np.stack([places.real, places.imag], axis=1)).max(axis=2)


def corners_of(extents: Array) -> Array:
    """From (..., way) to the (..., corner) places at which the lines across two neighbouring ways meet."""
    step = np.angle(COMPASS[1])
    return COMPASS * (extents + 1j * (np.roll(extents, -1, axis=-1) - extents * np.cos(step)) / np.sin(step))


@dataclass(frozen=True, eq=False)
class _Stamp:
    """The cells that one mover covers in a chunk of samples. Arrays have a row per cell."""

    first: int  # sample
    x: Array
    y: Array
    bits: Array  # (cell, byte)
    last: Array  # sample


_stamps = Recent[list[_Stamp]](2400)  # a thousand characters as they wait, and as they go


class Traffic:
    """Which places a disc of some radius cannot be centred on, and when.

    Cells are counted from the world's origin, so a mover is drawn once for all the characters that must avoid it.
    """

    def __init__(
        self, low: complex, high: complex, radius: float, movers: list[Mover], start: complex | None = None
    ) -> None:
        """`start` is where the body stands at first, which may be nearer to a mover than it would choose to go."""
        opposite = np.roll(
            extents_of(np.array([[low, high, complex(low.real, high.imag), complex(high.real, low.imag)]])), 8
        )
        self.movers = [mover for mover in movers if (mover.bounds + opposite + radius > 0).all()]
        self._count = max((len(mover.extents) for mover in self.movers), default=1)
        self.settles = self._count * INTERVAL  # the seconds after which nothing moves
        radius = _ALIKE ** np.ceil(np.log(radius) / np.log(_ALIKE))
        self.cell = 0.3 * radius
        while (high - low).real * (high - low).imag * self._count > _MOST_CELLS * self.cell**2:
            self.cell *= 2
        self.radius = radius + 0.5 * self.cell
        self._low = np.floor(np.array([low.real, low.imag]) / self.cell).astype(int)
        self._high = np.ceil(np.array([high.real, high.imag]) / self.cell).astype(int)
        self.shape = tuple(self._high - self._low + 1)
        self._busy = np.zeros((np.prod(self.shape), (self._count + 7) // 8), dtype=np.uint8)
        self._parked = np.full(len(self._busy), _NEVER)  # the sample from which something stays there
        self._last = np.full(len(self._busy), -1)
        for mover in self.movers:
            swept = replace(mover, extents=maximum_filter1d(mover.extents, 3, axis=0))
            self._add(swept if start is None else swept.clear_of(start, self.radius + 1.8 * self.cell, 0.55 * radius))

    def _add(self, mover: Mover) -> None:
        extents = (mover.extents + self.radius) / self.cell
        east, north, west, south = np.ceil(extents.max(axis=0)[::4]).astype(int)
        box = np.array([(-west, -south), (east, north)])
        if np.ptp(box, axis=0).max() > _WIDE:
            box = np.array([self._low, self._high])
        for stamp in _stamps.get(digest(extents, box), partial(_drawn, extents, box)):
            x = stamp.x - self._low[0]
            y = stamp.y - self._low[1]
            rows = np.flatnonzero((x >= 0) & (x < self.shape[0]) & (y >= 0) & (y < self.shape[1]))
            cells = x[rows] * self.shape[1] + y[rows]
            self._busy[cells, stamp.first // 8 : stamp.first // 8 + stamp.bits.shape[1]] |= stamp.bits[rows]
            self._last[cells] = np.maximum(self._last[cells], stamp.last[rows])
            cells = cells[stamp.last[rows] == len(extents) - 1]
            self._parked[cells] = np.minimum(self._parked[cells], len(extents) - 1)

    def _cells(self, places: Array) -> Array:
        x = np.clip(np.rint(places.real / self.cell) - self._low[0], 0, self.shape[0] - 1)
        y = np.clip(np.rint(places.imag / self.cell) - self._low[1], 0, self.shape[1] - 1)
        return (x * self.shape[1] + y).astype(int)

    @cached_property
    def _near(self) -> Array:
        return maximum_filter(self._last.reshape(self.shape) > 0, 2 * round(5 * self.radius / self.cell) + 1).ravel()

    def is_near(self, places: Array) -> Array:
        """Whether anything ever moves within a few steps of each place."""
        return self._near[self._cells(places)]

    def blocks(self, places: Array, seconds: Array) -> Array:
        cells = self._cells(places)
        samples = np.minimum((seconds / INTERVAL + 0.5).astype(int), self._count - 1)
        return (self._busy[cells, samples >> 3] >> (samples & 7) & 1).astype(bool) | (self._parked[cells] <= samples)

    def busy(self, places: Array) -> Array:
        """Returns (place, sample): whether it is blocked. It stays as on the last sample."""
        cells = self._cells(places)
        bits = np.unpackbits(self._busy[cells], axis=1, count=self._count, bitorder="little")
        return bits.astype(bool) | (self._parked[cells, None] <= np.arange(self._count))

    def last_visit(self, places: Array) -> float:
        """The seconds after which the first of these places is left alone."""
        return float(self._last[self._cells(places)].min() * INTERVAL)

    def leaves_alone(self, places: Array, since: Array, seconds: float) -> Array:
        """Whether a body can stand on each place for this long, which may be for ever."""
        if np.isinf(seconds):
            cells = self._cells(places)
            return (self._last[cells] * INTERVAL < since) & (self._parked[cells] == _NEVER)
        times = since[:, None] + np.arange(0, min(seconds, self.settles) + INTERVAL, INTERVAL)
        return ~self.blocks(np.broadcast_to(places[:, None], times.shape), times).any(axis=1)


def _drawn(extents: Array, box: Array) -> list[_Stamp]:
    """Draws (sample, way) extents that are given in cells, inside a (low and high, xy) box."""
    stamps = []
    height = box[1, 1] - box[0, 1] + 1
    for first in range(0, len(extents), _CHUNK):
        chunk = extents[first : first + _CHUNK]
        present = np.flatnonzero(np.isfinite(chunk[:, 0]))
        if not len(present):
            continue
        rows, x, y = _inside(chunk[present], box)
        cells, owners = np.unique((x - box[0, 0]) * height + y - box[0, 1], return_inverse=True)
        is_covered = np.zeros((len(cells), len(chunk)), dtype=bool)
        is_covered[owners, present[rows]] = True
        stamps.append(
            _Stamp(
                first=first,
                x=cells // height + box[0, 0],
                y=cells % height + box[0, 1],
                bits=np.packbits(is_covered, axis=1, bitorder="little"),
                last=first + len(chunk) - 1 - is_covered[:, ::-1].argmax(axis=1),
            )
        )
    return stamps


def _inside(extents: Array, box: Array) -> tuple[Array, Array, Array]:
    """Returns the sample, x and y of each covered cell. A column of cells is cut by the upper and the lower sides."""
    west = np.maximum(np.ceil(-extents[:, 8]), box[0, 0])
    east = np.minimum(extents[:, 0], box[1, 0])
    x = west[:, None] + np.arange(max(int((east - west).max()) + 1, 1))
    upper, lower = (
        (extents[:, None, ways] - x[..., None] * COMPASS[ways].real) / COMPASS[ways].imag
        for ways in (np.s_[1:8], np.s_[9:])
    )
    south = np.maximum(np.ceil(lower.max(axis=2)), box[0, 1])
    north = np.minimum(np.floor(upper.min(axis=2)), box[1, 1])
    counts = (np.maximum(north - south + 1, 0) * (x <= east[:, None])).astype(int).ravel()
    columns, y = ragged(south.ravel().astype(int), counts)
    return columns // x.shape[1], x.ravel()[columns].astype(int), y
