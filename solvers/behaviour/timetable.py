"""How long what moves will hold a body up, from each place and time. It leads a search through a crush."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import maximum_filter1d

from ..arrays import Array
from .field import Field
from .traffic import INTERVAL, Traffic

_MOST_ENTRIES = 60_000_000
_EITHER_SIDE = 0.35  # seconds round another's passing, for which a body that cannot dodge at once is likely in its way
_BRUSHING, _BLOCKED = 3.0, 40.0  # what a step then counts for, and one on which it is in the way
_FAR = 1e4


@dataclass(frozen=True, eq=False)
class Timetable:
    delays: Array  # (step, cell): seconds
    begins: float  # in the traffic's seconds
    step: float  # seconds

    def delay(self, cells: Array, seconds: Array) -> Array:
        steps = np.minimum(np.rint((seconds - self.begins) / self.step).astype(int), len(self.delays) - 1)
        return self.delays[steps, cells]


def timetable(field: Field, traffic: Traffic, goals: Array, begins: float, speed: float) -> Timetable | None:
    """Goes back in time from when all is still, for a point that moves a cell in a step. None if that is too much."""
    step = field.cell / speed
    count = int(max(traffic.settles - begins, 0) / step) + 2
    if count * len(field.upright) > _MOST_ENTRIES:
        return None
    cells = np.flatnonzero(field.upright)
    busy = traffic.busy(field.places(cells))
    is_near = busy.any(axis=1)
    cells, busy = cells[is_near], busy[is_near]
    brushing = maximum_filter1d(busy, 2 * round(_EITHER_SIDE / INTERVAL) + 1, axis=1)
    walls = np.where(field.upright, 0, _FAR).astype(np.float32).reshape(field.shape)

    def earlier(left: Array, parity: int, fines: Array) -> Array:
        """Every other step may be diagonal, which makes distances nearly round."""
        along = np.minimum(left, np.minimum(np.roll(left, 1, 0), np.roll(left, -1, 0)))
        across = along if parity else left
        result = np.minimum(along, np.minimum(np.roll(across, 1, 1), np.roll(across, -1, 1))) + 1
        result.flat[goals] = np.minimum(result.flat[goals], np.where(left.flat[goals] < 1, 0, left.flat[goals]))
        result.flat[cells] += fines
        return np.maximum(result, walls)

    def settled(fines: Array) -> list[Array]:
        """For each parity, with these fines for ever."""
        left = np.full(field.shape, _FAR, dtype=np.float32)
        left.flat[goals] = 0
        while True:
            odd = earlier(left, 1, fines)
            before, left = left, np.minimum(earlier(odd, 0, fines), left)
            if np.array_equal(before, left):
                return [left, odd]

    free = settled(np.zeros(len(cells)))
    left = settled(_BLOCKED * busy[:, -1])[0]
    delays = np.empty((count, len(field.upright)), dtype=np.float16)
    for at in reversed(range(count)):
        sample = min(round((begins + at * step) / INTERVAL), busy.shape[1] - 1)
        left = earlier(left, at % 2, _BRUSHING * brushing[:, sample] + _BLOCKED * busy[:, sample])
        delays[at] = (np.clip(left - free[at % 2], 0, _FAR) * step).ravel()
    return Timetable(delays, begins, step)
