"""The few seconds of a long walk that moving some of its prints can change, as a walk of their own.

What a print does to the body dies away within seconds, and so does what the excerpt's own sudden start and stop do.
"""

from dataclasses import dataclass, replace

import numpy as np

from ..behaviour.traffic import INTERVAL
from ..footprints.from_contacts import with_start_and_stop
from ..footprints.prints import Prints
from ..rotations import wrap
from .keying import Trace
from .model import Actor

_REACH = 2.6  # seconds on a body of reference size after which a change is gone
_LEAST_SAVING = 3  # times as short as the whole, or it is not worth the trouble


@dataclass(frozen=True, eq=False)
class Excerpt:
    prints: Prints
    first: int  # the frame of the whole on which its time 0 lies
    changed: slice  # of its own rows


def excerpt_for(before: Prints, after: Prints, actor: Actor) -> Excerpt | None:
    """None if more than the places of the prints has changed, or if that reaches to either end."""
    if not all(np.array_equal(getattr(before, name), getattr(after, name)) for name in ("sides", "land", "lift")):
        return None
    moved = np.flatnonzero((before.positions != after.positions).any(axis=1) | (before.headings != after.headings))
    if not len(moved) or min(after.previous[moved].min(), after.following[moved].min()) < 0:
        return None
    reach = _REACH * actor.character.tempo
    begins = after.lift[after.previous[moved]].min() - reach
    ends = after.land[after.following[moved]].max() + reach
    first, stop = np.searchsorted(after.land, [begins - reach, ends + reach])
    if first < 2 or stop > len(after) - 2 or _LEAST_SAVING * (stop - first) > len(after):
        return None
    sampled = max(round(INTERVAL * actor.rate), 1)  # so that its trace has the frames of the whole's
    prints = after.take(slice(first, stop))
    prints = with_start_and_stop(prints, actor.character) if prints.flight_before.any() else prints
    frame = int(prints.land[0] * actor.rate) // sampled * sampled
    prints = prints.delayed(-frame / actor.rate)
    return Excerpt(prints, frame, slice(int(begins * actor.rate) - frame, int(ends * actor.rate) - frame))


def with_excerpt(whole: Trace, part: Trace, first: int, last: int) -> Trace:
    """Returns the trace with the other's samples between these frames."""
    rows = np.flatnonzero((first <= whole.frames) & (whole.frames <= last))
    own = np.abs(part.frames - whole.frames[rows, None]).argmin(axis=1)
    spliced = {}
    for name in ("course", "hips", "extents", "faces"):
        if (values := getattr(whole, name)) is not None:
            spliced[name] = values.copy()
            spliced[name][rows] = getattr(part, name)[own]
    headings = whole.headings.copy()
    headings[rows] = (headings[rows] + wrap(part.headings[own] - headings[rows])).round(4)
    heights = np.array([min(whole.heights[0], part.heights[0]), max(whole.heights[1], part.heights[1])])
    return replace(whole, headings=headings, heights=heights, **spliced)
