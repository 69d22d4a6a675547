"""Rails off the sides of stairs and ramps, which a body takes from their ends and not across a corner."""

from functools import lru_cache
from typing import Any

import numpy as np
import shapely

from ..arrays import Array, norm
from .patches import FENCE, SEAM, Plots

# In the highest steps that the body takes.
_DEEPEST = 1.6  # of a tread
_WIDEST = 9.0  # wider steps are a place to walk about on
_LOWEST = 0.15  # riser
_PAST = 0.55  # how far a rail goes on past its tread
_SQUARE = 0.85  # the least share of the rectangle round it that a tread fills


@lru_cache(maxsize=4)
def railed(plots: Plots, step: float) -> Plots:
    """Returns the same object if it has neither."""
    treads = {at: box for at in range(len(plots.each)) if (box := _tread(plots, at, step)) is not None}
    rails = [
        (_rails(box, step), plots[at][1].high)
        for at, box in treads.items()
        if any(other in treads for other in _one_step_from(plots, at, step))
    ]
    rails += [rail for at in range(len(plots.each)) for rail in _beside_ramp(plots, at, step)]
    if not rails:
        return plots
    tree = shapely.STRtree([rail for rail, _ in rails])
    found = []
    for polygon, patch in plots.each:
        near = (rails[at] for at in tree.query(polygon, "intersects").tolist())
        own = [rail for rail, level in near if patch.low - step < level < patch.high + step]
        parts = shapely.get_parts(polygon.difference(shapely.union_all(own))) if own else [polygon]
        found += [(part, patch) for part in parts if part.area > 0]
    return Plots(found)


def _beside_ramp(plots: Plots, at: int, step: float) -> list[tuple[Any, float]]:
    """Returns rails, each with its height, wherever the edge of a slope is a step above other ground."""
    polygon, patch = plots[at]
    if not patch.is_plane or patch.high - patch.low < step / 2:
        return []
    rim = shapely.get_coordinates(polygon.exterior.segmentize(step / 2))
    middles = (rim[1:] + rim[:-1]) / 2
    levels = patch.heights(middles)
    rises = np.full(len(middles), np.inf)
    rows, others = plots.tree.query(shapely.points(middles), "dwithin", SEAM)
    for other in np.setdiff1d(others, at).tolist():
        own = rows[others == other]
        rises[own] = np.minimum(rises[own], np.abs(levels[own] - plots[other][1].heights(middles[own])))
    edges = np.flatnonzero((rises > _LOWEST * step) & (rises < 1.5 * step))
    is_flush_elsewhere = bool((rises < _LOWEST * step).any())
    return [(_thin(rim[None, row : row + 2]), levels[row]) for row in edges if is_flush_elsewhere]


def _one_step_from(plots: Plots, at: int, step: float) -> list[int]:
    polygon, patch = plots[at]
    touching = plots.tree.query(polygon, "intersects").tolist()
    return [other for other in touching if _LOWEST * step < abs(plots[other][1].high - patch.high) <= step]


def _tread(plots: Plots, at: int, step: float) -> Any:
    """Returns the four (corner, xy) of what shows of a plot, a short side first, or None if that is no tread."""
    polygon, patch = plots[at]
    if patch.high - patch.low > _LOWEST * step or polygon.area > (_WIDEST * step) ** 2:
        return None
    over = [plots[other][0] for other in _one_step_from(plots, at, step) if plots[other][1].high > patch.high]
    shown = polygon.difference(shapely.union_all(over).buffer(FENCE))
    box = shown.minimum_rotated_rectangle
    if not shown.area > _SQUARE * box.area:
        return None
    corners = shapely.get_coordinates(box)
    sides = norm(np.diff(corners, axis=0))
    is_tread = sides.min() < _DEEPEST * step and 1.3 * sides.min() < sides.max() < _WIDEST * step
    return np.roll(corners[:4], -sides.argmin(), axis=0) if is_tread else None


def _rails(corners: Array, step: float) -> Any:
    ends = corners.reshape(2, 2, 2)
    ways = ends - ends[:, ::-1]
    return _thin(ends + _PAST * step * ways / norm(ways)[..., None])


def _thin(lines: Array) -> Any:
    return shapely.multilinestrings(lines).buffer(2 * FENCE, quad_segs=1)
