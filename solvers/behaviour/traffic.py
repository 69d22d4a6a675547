"""What moves: where it is at each time, as a grid that a search can look things up in."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.ndimage import maximum_filter, maximum_filter1d

from ..arrays import Array, mix

INTERVAL = 0.1  # seconds between samples
COMPASS = np.exp(2j * np.pi * np.arange(16) / 16)
_MOST_CELLS = 400_000_000  # over all samples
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

    @cached_property
    def _bounds(self) -> Array:
        return self.extents.max(axis=0)

    def touches(self, extents: Array, seconds: Array) -> Array:
        """The times, by index, at which it overlaps another outline that has these extents then."""
        opposite = np.roll(extents, len(COMPASS) // 2, axis=1)
        near = np.flatnonzero((self._bounds + opposite > 0).all(axis=1))
        return near[(self.at(seconds[near]) + opposite[near] > 0).all(axis=1)] if len(near) else near


def extents_of(places: Array) -> Array:
    """From (sample, point) to (sample, way)."""
    ways = np.stack([COMPASS.real, COMPASS.imag])
    return (np.stack([places.real, places.imag], axis=-1) @ ways).max(axis=1)


class Traffic:
    """Which places a disc of some radius cannot be centred on, and when."""

    def __init__(self, low: complex, high: complex, radius: float, seconds: float) -> None:
        count, size = int(seconds / INTERVAL) + 2, high - low
        self.cell = max(0.3 * radius, float(np.sqrt(size.real * size.imag * count / _MOST_CELLS)))
        self.origin, self.radius, self.movers = low, radius + 0.5 * self.cell, list[Mover]()
        self.shape = int(size.real / self.cell) + 2, int(size.imag / self.cell) + 2
        self._busy = np.zeros((count, self.shape[0] * self.shape[1]), dtype=bool)
        self._parked = np.full(self._busy.shape[1], _NEVER)  # the sample from which something stays there
        self._held = np.zeros(self._busy.shape[1], dtype=np.int16)  # by how many that have yet to set off
        self._last = np.full(self._busy.shape[1], -1)
        self._near: Array | None = None
        self.settles = 0.0  # the seconds after which nothing moves

    def _in_cells(self, extents: Array) -> Array:
        return (extents + self.radius - extents_of(np.array([[self.origin]]))) / self.cell

    def add(self, mover: Mover) -> None:
        extents = self._in_cells(maximum_filter1d(mover.extents[: len(self._busy)], 3, axis=0))
        self.movers.append(mover)
        self.settles, self._near = max(self.settles, len(extents) * INTERVAL), None
        present = np.flatnonzero(np.isfinite(extents[:, 0]))
        for part in np.array_split(present, len(present) // 200 + 1) if len(present) else ():
            samples, cells = self._inside(extents[part])
            self._busy[part[samples], cells] = True
            np.maximum.at(self._last, cells, part[samples])
            cells = cells[part[samples] == len(extents) - 1]
            self._parked[cells] = np.minimum(self._parked[cells], len(extents) - 1)

    def hold(self, mover: Mover) -> None:
        """Keeps its first place free at all times, until it is released."""
        self.movers.append(mover)
        self._held[self._inside(self._in_cells(mover.extents[:1]))[1]] += 1

    def release(self, mover: Mover) -> None:
        self.movers.remove(mover)
        self._held[self._inside(self._in_cells(mover.extents[:1]))[1]] -= 1

    def _inside(self, extents: Array) -> tuple[Array, Array]:
        """Each column of cells is cut by the outline's upper and lower sides."""
        west, east = np.maximum(np.ceil(-extents[:, 8]), 0), np.minimum(extents[:, 0], self.shape[0] - 1)
        x = west[:, None] + np.arange(max(int((east - west).max()) + 1, 1))
        sides = [
            (extents[:, None, ways] - x[..., None] * COMPASS[ways].real) / COMPASS[ways].imag
            for ways in (np.s_[1:8], np.s_[9:])
        ]
        south, north = (
            np.maximum(np.ceil(sides[1].max(axis=2)), 0),
            np.minimum(np.floor(sides[0].min(axis=2)), self.shape[1] - 1),
        )
        counts = (np.maximum(north - south + 1, 0) * (x <= east[:, None])).astype(int).ravel()
        firsts = np.where(counts > 0, (x * self.shape[1] + south).ravel(), 0).astype(int)
        columns, cells = ragged(firsts, counts)
        return columns // x.shape[1], cells

    def _cells(self, places: Array) -> Array:
        steps = (places - self.origin) / self.cell + (0.5 + 0.5j)
        x, y = (
            np.clip(each.astype(int), 0, size - 1)
            for each, size in zip((steps.real, steps.imag), self.shape, strict=True)
        )
        return x * self.shape[1] + y

    def is_near(self, places: Array) -> Array:
        """Whether anything ever moves within a few steps of each place."""
        if self._near is None:
            self._near = maximum_filter(
                self._last.reshape(self.shape) > 0, 2 * round(5 * self.radius / self.cell) + 1
            ).ravel()
        return self._near[self._cells(places)]

    def blocks(self, places: Array, seconds: Array) -> Array:
        cells, samples = self._cells(places), (seconds / INTERVAL + 0.5).astype(int)
        stays = (self._parked[cells] <= samples) | (self._held[cells] > 0)
        return self._busy[np.minimum(samples, len(self._busy) - 1), cells] | stays

    def last_visit(self, places: Array) -> float:
        """The seconds after which the first of these places is left alone."""
        return float(self._last[self._cells(places)].min() * INTERVAL)

    def leaves_alone(self, places: Array, since: Array, seconds: float) -> Array:
        """Whether a body can stand on each place for this long, which may be for ever."""
        if np.isinf(seconds):
            cells = self._cells(places)
            return (self._last[cells] * INTERVAL < since) & (self._parked[cells] == _NEVER) & (self._held[cells] == 0)
        times = since[:, None] + np.arange(0, seconds + INTERVAL, INTERVAL)
        return ~self.blocks(np.broadcast_to(places[:, None], times.shape), times).any(axis=1)


def ragged(firsts: Array, counts: Array) -> tuple[Array, Array]:
    """Ranges of these lengths, end to end: the range that each number is in, and the numbers."""
    owners = np.repeat(np.arange(len(counts)), counts)
    return owners, np.arange(len(owners)) + (firsts - np.cumsum(counts) + counts)[owners]
