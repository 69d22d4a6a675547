"""Finds a ladder's rungs, its rails and its landing from the mesh alone.

The rungs are the small sections, in a row, of a cut square to the mesh's commonest level edges.
"""

from dataclasses import dataclass, replace

import numpy as np
import shapely
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components

from ..arrays import UP, Array, norm
from ..rotations import pitch, yaw
from ..world.terrain import Surfaces
from .ledges import LEAST_DEPTH, Ledge, Solids, level_depth
from .solids import Solid

# In legs.
_LARGEST_RUNG = 0.35, 0.2  # its depth and its height
_LARGEST_RAIL = 0.4, 0.2  # its depth and its width
_IN_LINE = 0.03
_SPACINGS = 0.08, 1.0
_SHORTEST_RUNG = 0.2
_FARTHEST_RAIL = 1.5  # from the middle
_WIDEST_GAP = 0.45  # between the ladder and its landing
HIGHEST_STEP = 0.56  # from one rung to the next, or to the landing
_WELDED = 1e-5

_STEEPEST = np.radians(38)  # off the vertical
_LEVEL = 0.03  # the slope of an edge
_BINS = 90  # of the directions of edges
_ROUND = 0.88  # a section that fills less of the box round it


@dataclass(frozen=True, eq=False)
class Rung:
    solid: Solid
    tread: Array  # the middle of its top


@dataclass(frozen=True, eq=False)
class Rungs:
    """A ladder alone. In its own axes X is the way that a climber faces, and the origin is under its middle."""

    origin: Array
    heading: float
    rungs: list[Rung]  # from the lowest up
    rails: list[Solid]  # left and right with Y up along each, or none
    half_width: float  # between the rails
    slope: float  # forward, off the vertical

    def x_at(self, heights: Array | float) -> Array:
        centre = self.rungs[0].solid.centre
        return centre[0] + (np.asarray(heights) - centre[2]) * np.tan(self.slope)

    @property
    def rail_top(self) -> float:
        return min((rail.centre[2] + abs(rail.axes[2, 1]) * rail.half[1] for rail in self.rails), default=-np.inf)

    def seen_from(self, origin: Array, heading: float) -> "Rungs":
        """The heading is its own, or the opposite."""
        turn = yaw(self.heading - heading)
        shift = (self.origin - origin) @ yaw(heading)

        def moved(solid: Solid) -> Solid:
            return replace(solid, centre=turn @ solid.centre + shift, axes=turn @ solid.axes)

        rungs = [Rung(moved(rung.solid), turn @ rung.tread + shift) for rung in self.rungs]
        way = round(turn[0, 0])
        return Rungs(origin, heading, rungs, list(map(moved, self.rails[::way])), self.half_width, way * self.slope)


def find_rungs(mesh: Surfaces, leg: float) -> Rungs | None:
    """Returns the longest row of them, or None if the mesh is no ladder. It leans forward, if at all."""
    corners = mesh.corners
    edges = np.stack([corners, np.roll(corners, 1, axis=1)], axis=2).reshape(-1, 2, 3)
    ways = edges[:, 1] - edges[:, 0]
    lengths = norm(ways)
    is_level = np.abs(ways[:, 2]) < _LEVEL * lengths
    edges, ways, lengths = edges[is_level], ways[is_level], lengths[is_level].clip(max=0.5 * leg)
    doubled = np.exp(2j * np.arctan2(ways[:, 1], ways[:, 0]))
    bins = np.rint(np.angle(doubled) / (2 * np.pi) * _BINS).astype(int) % _BINS
    votes = np.bincount(bins, lengths, _BINS)
    best = None
    for chosen in np.argsort(-votes)[:3]:
        if votes[chosen] < 0.2 * votes.max() or not votes[chosen]:
            break
        is_along = bins == chosen
        heading = _commonest(
            np.angle(doubled * np.exp(-2j * np.pi * chosen / _BINS))[is_along], lengths[is_along], 2e-3
        )
        heading = float(heading / 2 + np.pi * chosen / _BINS + np.pi / 2)
        own = corners @ yaw(heading)
        across = edges[is_along] @ yaw(heading)[:, 1]
        middle = _commonest(across.mean(axis=1), lengths[is_along], 0.15 * leg)
        row = _row_of(_sections(own, 1, middle + 0.013 * leg), leg)
        if len(row) > max(1, len(best.rungs) if best else 0):
            best = _measured(own, heading, middle, across, row, leg) or best
    if best and len(best.rungs) == 2:  # as the stretchers of a table are, unless they are evenly spaced from its foot
        first, second = (rung.tread[2] for rung in best.rungs)
        best = best if abs(first - corners[..., 2].min() - (second - first)) < 0.15 * leg else None
    return best.seen_from(best.origin, best.heading + np.pi) if best and best.slope < 0 else best


def _commonest(values: Array, weights: Array, width: float) -> float:
    """Returns the mean of the heaviest cluster of this width."""
    order = np.argsort(values)
    values, weights = values[order], weights[order]
    sums = np.r_[0, np.cumsum(weights)]
    stops = np.searchsorted(values, values + width, side="right")
    first = int((sums[stops] - sums[:-1]).argmax())
    return float(np.average(values[first : stops[first]], weights=weights[first : stops[first]]))


def _sections(corners: Array, axis: int, level: float) -> list[Array]:
    """Returns the (point, xyz) of each connected piece of the cut by a plane square to this axis."""
    is_over = corners[..., axis] > level
    is_cut = is_over != np.roll(is_over, 1, axis=1)
    ends = np.stack([corners[is_cut], np.roll(corners, 1, axis=1)[is_cut]])
    if not ends.size:
        return []
    points = ends[0] + (ends[1] - ends[0]) * ((level - ends[0, :, axis]) / (ends[1] - ends[0])[:, axis])[:, None]
    _, firsts, numbers = np.unique(np.rint(points / _WELDED), axis=0, return_index=True, return_inverse=True)
    pairs = numbers.reshape(-1, 2).T
    count, labels = connected_components(
        coo_matrix((np.ones(pairs.shape[1]), pairs), (len(firsts),) * 2), directed=False
    )
    return [points[firsts[labels == label]] for label in range(count)]


def _middle(points: Array) -> Array:
    return (points.min(axis=0) + points.max(axis=0)) / 2


def _row_of(sections: list[Array], leg: float) -> list[Array]:
    """Returns the most small sections that lie on one steep line, from the lowest up."""
    small = [each for each in sections if (np.ptp(each, axis=0)[::2] < np.multiply(_LARGEST_RUNG, leg)).all()]
    small.sort(key=lambda each: each[:, 2].max())
    if len(small) < 2:
        return []
    x, _, z = np.array([_middle(each) for each in small]).T
    rises = z - z[:, None]
    is_step = (rises > _SPACINGS[0] * leg) & (rises < _SPACINGS[1] * leg)
    best: list[int] = []
    for low, high in np.argwhere(is_step & (np.abs(x - x[:, None]) < np.tan(_STEEPEST) * rises)):
        if low in best and high in best:
            continue
        misses = x - x[low] - (z - z[low]) * (x[high] - x[low]) / rises[low, high]
        row = [int(low)]
        for each in np.flatnonzero(np.abs(misses) < _IN_LINE * leg):
            row += [int(each)] * bool(is_step[row[-1], each])
        best = max(best, row, key=len)
    return [small[each] for each in best]


def _boxed(flat: Array) -> tuple[Array, Array, float, float]:
    """Returns the middle, the half size without the rounding, the rounding and the tilt of a section's (point, uv)."""
    hull = shapely.multipoints(flat).convex_hull.buffer(_WELDED, join_style="mitre")
    box = np.array(shapely.oriented_envelope(hull).exterior.coords)[:4]
    sides = np.diff(box[:3], axis=0)
    if hull.area < _ROUND * norm(sides).prod():
        half = np.ptp(flat, axis=0) / 2
        return _middle(flat), half - half.min(), float(half.min()), 0.0
    sides = sides[np.argsort(-np.abs(sides[:, 0]) / norm(sides))]
    return box.mean(axis=0), norm(sides) / 2, 0.0, float(np.arctan(sides[0, 1] / sides[0, 0]))


def _measured(own: Array, heading: float, middle: float, across: Array, row: list[Array], leg: float) -> Rungs | None:
    """`own` are the corners as seen at the heading, and `across` the (edge, end) y of the edges along the rungs."""
    centres = np.array([_middle(each) for each in row])
    gradient, foot = np.polyfit(centres[:, 2], centres[:, 0], 1)
    slope = float(np.arctan(gradient))
    between = (centres[0] + centres[1]) / 2
    posts = [
        each
        for each in _sections(own, 2, between[2])
        if (np.ptp(each, axis=0)[:2] < np.multiply(_LARGEST_RAIL, leg)).all()
    ]
    posts = [each for each in posts if abs(_middle(each)[0] - between[0]) < 0.15 * leg]
    nearest = [
        min(
            (each for each in posts if 0 < out * (_middle(each)[1] - middle) < _FARTHEST_RAIL * leg),
            key=lambda each: abs(_middle(each)[1] - middle),
            default=None,
        )
        for out in (1, -1)
    ]
    pair = [each for each in nearest if each is not None]
    if len(pair) == 2:
        sides = np.array([pair[0][:, 1].min(), pair[1][:, 1].max()])
    else:  # staples in a wall
        is_near = np.abs(across.mean(axis=1) - middle) < 0.15 * leg
        sides = np.array([np.median(across[is_near].max(axis=1)), np.median(across[is_near].min(axis=1))])
    half_width = float(sides[0] - sides[1]) / 2
    if 2 * half_width < _SHORTEST_RUNG * leg:
        return None
    shift = np.array([foot, sides.mean(), 0.0])
    rungs = []
    for section in row:
        (x, z), half, radius, tilt = _boxed(section[:, ::2] - (foot, 0))
        top = section[section[:, 2] > section[:, 2].max() - 1e-3 * leg]
        solid = Solid(np.array([x, 0, z]), pitch(-tilt), np.array([half[0], half_width, half[1]]), radius)
        rungs.append(Rung(solid, np.array([_middle(top)[0] - foot, 0, top[:, 2].max()])))
    rails = [_rail(own.reshape(-1, 3) - shift, each - shift, slope, leg) for each in pair if len(pair) == 2]
    return Rungs(yaw(heading) @ shift, heading, rungs, rails, half_width, slope)


def _rail(points: Array, section: Array, slope: float, leg: float) -> Solid:
    """It reaches as far as the mesh has points in line with its section."""
    along = pitch(slope) @ UP
    flat = (section @ pitch(slope))[:, :2]
    _, half, radius, _ = _boxed(flat)
    seen = points @ pitch(slope)
    is_on = (np.abs(seen[:, :2] - _middle(flat)) < np.ptp(flat, axis=0) / 2 + 0.01 * leg).all(axis=1)
    reaches = np.r_[seen[is_on, 2], section @ along]
    foot = pitch(slope) @ np.r_[_middle(flat), 0]
    return Solid.bar(foot + reaches.min() * along, foot + reaches.max() * along, half, radius)


def landing_of(ladder: Rungs, solids: Solids, leg: float, level: float) -> tuple[Ledge, Rungs] | None:
    """Returns the level top that it leads to, with the ladder in its axes. An upright one may face either way.

    Of several it takes the one at this height, where the climber stands, and otherwise the highest.
    """
    found = []
    for turn in (0.0, np.pi) if ladder.slope < np.radians(3) else (0.0,):
        seen = ladder.seen_from(ladder.origin, ladder.heading + turn)
        site = Ledge(seen.origin, seen.heading, 0.0, 0.0)
        lowest = seen.rungs[0].tread
        floor = float(solids.heights(site.to_world(lowest - (0.5 * leg, 0, 0))[None])[0])
        probes = np.array([rung.tread[2] for rung in seen.rungs[1:]]) + HIGHEST_STEP * leg
        ahead = seen.x_at(probes) + (_WIDEST_GAP + 0.1) * leg
        for height in np.unique(solids.heights(site.to_world(np.column_stack([ahead, 0 * ahead, probes]))).round(5)):
            if (
                np.isfinite(floor)
                and height > lowest[2] + 0.1 * leg
                and (edge := _edge_at(seen, solids, height, leg)) is not None
            ):
                point = site.to_world(np.array([edge, 0, height]))
                depth = level_depth(solids, point, yaw(seen.heading)[:, 0], leg, 0.5 * seen.half_width)
                found.append((Ledge(np.r_[point[:2], floor], seen.heading, float(height - floor), depth), seen))

    def rank(ledge: Ledge) -> tuple[bool, float]:
        return abs(ledge.origin[2] + ledge.height - level) < 0.2 * leg, ledge.origin[2] + ledge.height

    found = [each for each in found if each[0].depth >= LEAST_DEPTH * leg]
    if not found:
        return None
    ledge, seen = max(found, key=lambda each: rank(each[0]))
    return ledge, seen.seen_from(ledge.origin, ledge.heading)


def _edge_at(ladder: Rungs, solids: Solids, height: float, leg: float) -> float | None:
    """Returns the x at which a top at this height begins, if that is near the ladder."""
    along = ladder.x_at(height) + np.linspace(-0.1, _WIDEST_GAP, 221) * leg
    points = np.column_stack([along, 0 * along, np.full(len(along), height + 0.01 * leg)])
    is_on = np.abs(solids.heights(points @ yaw(ladder.heading).T + ladder.origin) - height) < 1e-3 * leg
    is_on[: np.flatnonzero(~is_on[: len(is_on) // 2]).max(initial=-1) + 1] = False  # a rung at the same height
    return float(along[is_on.argmax()]) - 0.0025 * leg if is_on.any() else None
