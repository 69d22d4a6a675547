"""Has a crowd keep to the right in a passage, so that two streams pass."""

from dataclasses import replace

import numpy as np
from scipy.spatial import cKDTree

from ..arrays import Array
from ..motion.track import as_points
from .field import Field

# In radii of the body.
_WIDTHS = 2.5, 16.0  # between which the middle of a body has room in a passage, for it to have two lanes
_OFF_THE_MIDDLE = 1.2
_WRONG_SIDE = 1.5  # what it adds to a metre's cost


def keeping_right(field: Field, way: Array) -> Field:
    """Returns it with a toll on the left of each passage along these closely spaced places."""
    cells = np.flatnonzero(field.upright)
    places = field.places(cells)
    reach = _WIDTHS[1] * field.radius
    gaps, nearest = cKDTree(as_points(way)).query(as_points(places), distance_upper_bound=reach)
    cells, places, nearest = (each[np.isfinite(gaps)] for each in (cells, places, nearest))
    to_the_left = 1j * np.exp(1j * np.angle(np.gradient(way)))[nearest]
    steps = np.arange(1, reach / field.cell + 1)

    def room(aside: Array) -> Array:
        probes = np.clip(cells[:, None] + field.shifts(np.round(aside[:, None] * steps)), 0, len(field.upright) - 1)
        return np.logical_and.accumulate(field.upright[probes], axis=1).sum(axis=1) * field.cell / field.radius

    left, right = room(to_the_left), room(-to_the_left)
    is_passage = (left + right > _WIDTHS[0]) & (left + right < _WIDTHS[1])
    tolls = field.tolls.copy()
    tolls[cells] += _WRONG_SIDE * is_passage * (left < right + 2 * _OFF_THE_MIDDLE)
    return replace(field, tolls=tolls)
