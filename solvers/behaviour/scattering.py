"""Spreads points over an area."""

from typing import Any

import numpy as np
import shapely

from ..arrays import Array, norm


def scatter_points(region: Any, count: int, spacing: float, taken: Array, random: np.random.Generator) -> Array:
    """Up to `count` (point, xy), at least `spacing` from each other and from those that are taken."""
    points, first = np.vstack([taken, np.zeros((count, 2))]), len(taken)
    if region.is_empty:
        return points[:0]
    darts, found = random.uniform(region.bounds[:2], region.bounds[2:], (200 * count + 2000, 2)), first
    for dart in darts[shapely.contains_xy(region, *darts.T)]:
        if found < len(points) and norm(points[:found] - dart).min(initial=np.inf) > spacing:
            points[found], found = dart, found + 1
    return points[first:found]
