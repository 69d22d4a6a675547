"""A quick centre-of-mass path for the viewport, which solves again only around the prints that changed."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..character.model import Character
from .prints import Prints
from .solve import Walker
from .style import Style

_RATE = 30.0
_AFFECTED = 4  # steps on each side of a change that are replaced
_CONTEXT = 9  # and that are solved, so that the standing start and stop of the excerpt do not show


@dataclass(frozen=True, eq=False)
class Preview:
    prints: Prints
    times: Array
    path: Array  # (sample, xyz)
    airborne: Array


def preview(prints: Prints, character: Character, style: Style, earlier: Preview | None = None) -> Preview:
    """`earlier` must be of the same character and style."""
    rate = _RATE / character.tempo
    times = np.arange(int(prints.duration(character.tempo) * rate) + 2) / rate
    if earlier is None or not _same_timing(earlier.prints, prints):
        return Preview(prints, times, *_centre_path(prints, character, style, times))
    before = earlier.prints
    changed = np.flatnonzero((before.positions != prints.positions).any(axis=1) | (before.headings != prints.headings))
    if not len(changed):
        return earlier

    def around(steps: int) -> tuple[slice, slice]:
        first, last = changed[0] - steps, changed[-1] + steps
        start = 0 if first <= 0 else int(prints.land[first] * rate)
        stop = len(times) if last >= len(prints) - 1 else int(prints.land[last] * rate)
        return slice(max(first - 2, 0), last + 3), slice(start, stop)

    (rows, solved), (_, replaced) = around(_CONTEXT), around(_AFFECTED)
    excerpt = prints.take(rows)
    if len(set(excerpt.sides)) < 2:
        return preview(prints, character, style)
    path = earlier.path.copy()
    patch = _centre_path(excerpt, character, style, times[solved])[0]
    path[replaced] = patch[replaced.start - solved.start : replaced.stop - solved.start]
    return Preview(prints, times, path, earlier.airborne)


def _same_timing(a: Prints, b: Prints) -> bool:
    return all(np.array_equal(*pair) for pair in ((a.sides, b.sides), (a.land, b.land), (a.lift, b.lift)))


def _centre_path(prints: Prints, character: Character, style: Style, times: Array) -> tuple[Array, Array]:
    walker = Walker(prints, character, style, times)
    walker.balance(8, heels_free=True)
    return walker.centre, walker.rhythm.airborne
