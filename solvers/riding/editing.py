"""Changes existing motion on ground that moves, as it is seen from that ground."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from ..motion.model import Motion
from ..world.model import World
from ..world.rides import ride_under, rides_in
from ..world.terrain import Terrain
from .snapshots import Snapshot, moved

_FEWEST = 3  # rows


def ride_by_ride(motion: Motion, first: int, world: World, change: Callable[[Motion, Terrain], Motion]) -> Motion:
    """Has `change` made to each stretch for which the hips are over one ride. The motion begins on frame `first`."""
    if not (rides := rides_in(world)):
        return change(motion, world.terrain)
    frames = first + np.arange(len(motion))
    under = ride_under(world, rides, motion.root, frames, 0.0)[0]
    result = motion.take(slice(None))
    for start, stop in pairwise([0, *(1 + np.flatnonzero(np.diff(under))), len(motion)]):
        if stop - start >= _FEWEST:
            snapshot = Snapshot(world, rides, frames[start], frames[start], under[start])
            conveying = snapshot.conveying(under[start], frames[start:stop])
            seen = moved(motion.take(slice(start, stop)), np.linalg.inv(conveying))
            changed = moved(change(seen, snapshot.world.terrain), conveying)
            for name in ("root", "turns", "contacts"):
                getattr(result, name)[start:stop] = getattr(changed, name)
    return result
