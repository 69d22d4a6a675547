"""Parts a way that passes over or under itself into stages, each of which can be seen whole from above."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import shapely

from ..arrays import Array, norm
from ..motion.track import as_places
from .patches import SEAM, Plot, Plots, Reach, overlaps
from .storeys import Stretch

# In heights of the body.
_SAMPLE = 0.15
_NEEDED = 0.06  # beside the body
_WANTED = 0.55
_LEVEL = 0.75  # of the way before and after a cut, which should be level and straight
_FROM_WALLS = 0.42  # and from risers
_BEND_COST = 3.0  # of the way, for each radian of a bend at the cut
_FAULT_COST = 100.0


@dataclass(frozen=True, eq=False)
class Cut:
    point: Array  # (xyz) on the ground
    heading: float
    passed: int  # how many of the stops lie before it
    clear: int  # how many of the way's samples are clear of each other


def sampled(way: list[Stretch], reach: Reach) -> list[Stretch]:
    """Returns it in short, straight stretches."""
    found = []
    for stretch in (stretch for stretch in way if np.ptp(stretch.line, axis=0).any()):
        points = shapely.get_coordinates(shapely.segmentize(shapely.linestrings(stretch.line), _SAMPLE * reach.height))
        found += [Stretch(stretch.plot, np.array(pair), stretch.passed) for pair in pairwise(points)]
    return found


def claims_of(way: list[Stretch], plots: Plots, reach: Reach) -> list[Plot]:
    """Returns the ground that a way needs, then that which it would like, and then all of its plots."""
    lines: dict[int, list[Array]] = {}
    for stretch in way:
        lines.setdefault(stretch.plot, []).append(stretch.line)
    shapes = {at: shapely.line_merge(shapely.MultiLineString(own)) for at, own in lines.items()}
    pairs = [(at, at) for at in lines]
    for at in lines:  # and the treads that it steps past
        touching = (other for other in plots.tree.query(plots[at][0], "intersects").tolist() if other not in lines)
        pairs += [(at, other) for other in touching if overlaps(plots[at], plots[other], reach.step)[0]]
    near = [
        (_beside(shapes[at], plots[other][0], reach.radius + margin * reach.height), plots[other][1])
        for margin in (_NEEDED, _WANTED)
        for at, other in pairs
    ]
    return [plot for plot in near if plot[0].area] + [plots[at] for at in lines]


def _beside(line: Any, polygon: Any, margin: float) -> Any:
    parts = shapely.get_parts(polygon.intersection(line.buffer(margin, quad_segs=2)))
    return shapely.MultiPolygon([part for part in parts if part.area])


def first_cut(way: list[Stretch], plots: Plots, reach: Reach) -> Cut | None:
    """Returns where to end the first stage of a sampled way: late, and where it is level and straight."""
    if (clear := _clear_of_itself(way, plots, reach)) == len(way):
        return None
    ends = np.array([stretch.line[1] for stretch in way[:clear]])
    heights = np.array([float(plots[stretch.plot][1].heights(stretch.line[1])) for stretch in way[:clear]])
    gone = np.cumsum([norm(np.diff(stretch.line, axis=0))[0] for stretch in way[:clear]])
    span = _LEVEL * reach.height
    places = as_places(ends)
    before, after = (np.interp(gone + each, gone, places) for each in (-span, span))
    bends = np.abs(np.angle((after - places) * np.conj(places - before)))
    patches = np.array([id(plots[stretch.plot][1]) for stretch in way[:clear]])
    is_near = np.abs(gone - gone[:, None]) < span
    has_risers = (is_near & (patches != patches[:, None]) & (np.abs(heights - heights[:, None]) > SEAM)).any(axis=1)
    is_narrow = {at: plots[at][0].buffer(-reach.radius).is_empty for at in {stretch.plot for stretch in way[:clear]}}
    is_a_tread = np.array([is_narrow[stretch.plot] for stretch in way[:clear]])
    is_at_an_end = (gone < min(2 * span, gone[-1] / 3)) | (gone > gone[-1] - min(span, gone[-1] / 3))
    faults = 1 * has_risers + 2 * is_a_tread + 4 * is_at_an_end
    best = int(np.argmin(reach.height * (_BEND_COST * bends + _FAULT_COST * faults) - gone))
    point = _off_the_walls(ends[best], plots[way[best].plot][0], reach)
    height = float(plots[way[best].plot][1].heights(point))
    return Cut(np.r_[point, height], float(np.angle(after[best] - before[best])), way[best].passed, clear)


def _clear_of_itself(way: list[Stretch], plots: Plots, reach: Reach) -> int:
    """Returns how many of the first stretches neither pass over nor under each other."""
    margin = reach.radius + _NEEDED * reach.height
    needed = [
        (_beside(shapely.linestrings(stretch.line), plots[stretch.plot][0], margin), plots[stretch.plot][1])
        for stretch in way
    ]
    tree = shapely.STRtree([polygon for polygon, _ in needed])
    for later, earlier in sorted(tree.query(tree.geometries, "intersects").T.tolist()):
        if earlier < later and needed[earlier][1] is not needed[later][1]:
            apart = overlaps(needed[earlier], needed[later], reach.step)[1]
            if any(not part.buffer(-1.5 * SEAM).is_empty for part in apart):
                return later
    return len(way)


def _off_the_walls(point: Array, polygon: Any, reach: Reach) -> Array:
    """The way hugs its corners, and a body would not."""
    spot = shapely.Point(point)
    near = polygon.intersection(spot.buffer(1.5 * reach.height))
    for room in np.linspace(_FROM_WALLS * reach.height, reach.radius, 4, endpoint=False):
        if not (inner := near.buffer(-room)).is_empty and inner.distance(spot) < 1.2 * room:
            return shapely.get_coordinates(shapely.shortest_line(spot, inner))[1]
    return shapely.get_coordinates(near.point_on_surface())[0]
