"""Finds the ground that a body can get to from where it stands, as one region seen from above."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import shapely

from ..arrays import Array
from ..errors import FootworkError
from ..progress import Progress
from ..world.terrain import Surfaces
from .flights import railed
from .patches import FENCE, NO_FOOTING, SEAM, Plot, Plots, Reach, free_plots, overlaps
from .stages import Cut, claims_of, first_cut, sampled
from .storeys import storeys_of


@dataclass(frozen=True, eq=False)
class Walkable:
    region: Any
    plots: list[Plot]  # that make up the region
    every: Plots  # with those that are out of reach, or over or under the region
    has_other_floors: bool  # some ground that can be reached is left out, since it is over or under the rest
    cut: Cut | None = None  # if the way through the stops passes over or under itself: how far this region serves

    def heights(self, points: Array) -> Array:
        """Of the ground at (point, xy), or nearest to it."""
        places = shapely.points(points)
        rows, owners = shapely.STRtree([polygon for polygon, _ in self.plots]).query_nearest(places)
        heights = np.full(len(points), -np.inf)
        for owner in np.unique(owners):
            chosen = rows[owners == owner]
            heights[chosen] = np.maximum(heights[chosen], self.plots[owner][1].heights(points[chosen]))
        return heights


def find_walkable(ground: Surfaces, obstacles: Surfaces, stops: Array, reach: Reach, progress: Progress) -> Walkable:
    """`stops` are (point, xyz) that the walk is to visit, and it starts on the first."""
    plots = _with_rails(free_plots(ground, obstacles, stops, reach, progress), stops, reach)
    reached = [plots[at] for at in _flood(plots, stops[0], reach)]
    walkable = _flattened(reached, plots, stops[0], reach)
    if not walkable.has_other_floors:
        return walkable
    for radius in dict.fromkeys([reach.radius, 0.0]):  # a way that is too narrow still shows where it narrows
        if way := sampled(storeys_of(plots, reach.step, radius).way(stops), reach):
            cut = first_cut(way, plots, reach)
            claims = claims_of(way[: cut.clear] if cut else way, plots, reach)
            return replace(_flattened(claims + reached, plots, stops[0], reach), cut=cut)
    return walkable


def _with_rails(plots: Plots, stops: Array, reach: Reach) -> Plots:
    """Returns them with the sides of stairs railed off, unless that keeps the body from a stop."""
    if not reach.radius or (own := railed(plots, reach.step)) is plots:
        return plots
    miss = storeys_of(own, reach.step, reach.radius).miss(stops)
    is_as_near = miss < SEAM or miss < storeys_of(plots, reach.step, reach.radius).miss(stops) + SEAM
    return own if is_as_near else plots


def _flood(plots: Plots, start: Array, reach: Reach) -> list[int]:
    """Spreads from the plot underfoot to those within a step."""
    first, rise = plots.underfoot(start)
    if first < 0:
        raise FootworkError(NO_FOOTING)
    if abs(rise) > 0.7 * reach.height:
        cure = "add its floor to the Ground collection" if rise > 0 else "make the floor of its room face up"
        raise FootworkError(
            f"its feet are {abs(rise):.1f} m {'above' if rise > 0 else 'below'} the ground; move it, or {cure}."
        )
    order, seen = [first], {first}
    for at in order:
        for other in plots.tree.query(plots[at][0], "dwithin", reach.leap).tolist():
            if other not in seen and _leads_to(plots[at], plots[other], reach):
                order.append(other)
                seen.add(other)
    return order


def _leads_to(plot: Plot, other: Plot, reach: Reach) -> bool:
    if not reach.leap or plot[0].intersects(other[0]):
        return bool(overlaps(plot, other, reach.step)[0])
    ends = shapely.get_coordinates(shapely.shortest_line(plot[0], other[0]))
    return bool(abs(plot[1].heights(ends[0]) - other[1].heights(ends[1])) < reach.step)


def _flattened(plots: list[Plot], every: Plots, start: Array, reach: Reach) -> Walkable:
    """Where two plots lie over each other, the earlier one wins."""
    tree = shapely.STRtree([polygon for polygon, _ in plots])
    kept: list[Plot] = []
    has_other_floors = False
    for polygon, patch in plots:
        for other in (other for other in tree.query(polygon, "intersects").tolist() if other < len(kept)):
            theirs = kept[other][1]
            may_be_apart = theirs is not patch and max(theirs.high - patch.low, patch.high - theirs.low) > reach.step
            if may_be_apart and (apart := overlaps((polygon, patch), kept[other], reach.step)[1]):
                has_other_floors = has_other_floors or any(not part.buffer(-3 * SEAM).is_empty for part in apart)
                polygon = polygon.difference(shapely.union_all(shapely.buffer(apart, FENCE, join_style="mitre")))
        kept.append((polygon, patch))
    region = shapely.union_all([polygon for polygon, _ in kept]).simplify(FENCE / 2)
    own = region if reach.leap else min(shapely.get_parts(region), key=shapely.Point(start[:2]).distance)
    return Walkable(own, [plot for plot in kept if plot[0].area], every, has_other_floors)
