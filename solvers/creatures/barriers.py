"""What a creature has to jump on its way: gaps, ledges, low walls and low obstacles."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import grey_opening

from ..arrays import UP, Array, interpolate
from ..errors import FootworkError
from ..footprints.route import arc_lengths
from ..footprints.snapping import ground_under
from ..world.terrain import FlatGround, Terrain
from .checks import FARTHEST_JUMP, HIGHEST_JUMP
from .model import BodyPlan

# In sizes.
_SPACING = 0.05
_STEP = 0.5  # the most that it walks up or down
_RIDGE = 0.2  # and over, if that is too narrow to stand on
_LITTER = 0.05  # an obstacle that is lower is ignored
_LOOKING = 6  # samples for which the ground is looked for from one height


@dataclass(frozen=True)
class Barrier:
    near: float  # along the line
    far: float
    height: float  # of its top over the lower side


@dataclass(frozen=True, eq=False)
class Way:
    distances: Array
    points: Array  # on the ground, and straight across each barrier
    barriers: list[Barrier]

    def between(self, first: float, last: float) -> Array:
        inner = self.distances[(self.distances > first) & (self.distances < last)]
        return interpolate(np.r_[first, inner, last], self.distances, self.points)


def _ground_along(plan: BodyPlan, points: Array, terrain: Terrain) -> Array:
    """Climbs with the ground, so that a line drawn flat through a staircase still leads up it."""
    ground = np.zeros(len(points))
    if isinstance(terrain, FlatGround):
        return ground
    level = ground_under(points[:1], terrain, plan.size)[0]
    memory = round(FARTHEST_JUMP / _SPACING)
    for start in range(0, len(points), _LOOKING):
        rows = slice(start, start + _LOOKING)
        above = np.maximum(points[rows, 2], level) + 1.05 * HIGHEST_JUMP * plan.size
        ground[rows] = terrain.heights(points[rows] * (1, 1, 0) + np.outer(above, UP))
        level = ground[max(start - memory, 0) : rows.stop].max()
    return ground


def _ridges(heights: Array, width: float) -> Array:
    """Returns how far they stand out where they do for less than this many sizes."""
    return heights - grey_opening(heights, round(width / _SPACING) + 1, mode="nearest")


def way_along(plan: BodyPlan, line: Array, terrain: Terrain, obstacles: Terrain) -> Way:
    lengths = arc_lengths(line)
    distances = np.linspace(0, lengths[-1], int(lengths[-1] / (_SPACING * plan.size)) + 2)
    points = interpolate(distances, lengths, line)
    ground = _ground_along(plan, points, terrain)
    if np.isinf(ground[[0, -1]]).any():
        end = "begins" if np.isinf(ground[0]) else "ends"
        raise FootworkError(f"the way {end} over no ground; move it, or add the floor to the Ground collection.")
    levels = np.maximum(ground, -1e6)
    above = np.column_stack([points[:, :2], levels + HIGHEST_JUMP * plan.size])
    things = _ridges(np.maximum(obstacles.heights(above) - levels, 0), FARTHEST_JUMP / 2)
    is_ridge = (things > _LITTER * plan.size) | (_ridges(levels, 0.7) > _RIDGE * plan.size)
    levels = levels + things * is_ridge
    edges: list[list[int]] = []  # the last sample before each barrier, and the first after it
    for row in np.flatnonzero((np.abs(np.diff(levels)) > _STEP * plan.size) | np.diff(is_ridge)).tolist():
        since = distances[row] - distances[edges[-1][1]] if edges else np.inf
        is_pit = bool(edges) and levels[row] < min(levels[edges[-1][0]], levels[row + 1]) - _STEP * plan.size
        if (
            since < plan.span + plan.size
            or np.isinf(ground[row])
            or (is_pit and since < 0.6 * FARTHEST_JUMP * plan.size)
        ):
            edges[-1][1] = row + 1
        else:
            edges.append([row, row + 1])
    barriers = []
    for near, far in edges:
        height = levels[near : far + 1].max() - levels[[near, far]].min()
        barriers.append(Barrier(distances[near], distances[far], float(height)))
        ground[near : far + 1] = np.linspace(ground[near], ground[far], far + 1 - near)
    points[:, 2] = ground
    return Way(distances, points, barriers)
