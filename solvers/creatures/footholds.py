"""Sets a creature's prints down where the whole foot has room."""

import numpy as np

from ..arrays import UP, Array, norm, unit
from ..rotations import on_ground, rotate, yaw
from ..world.terrain import FlatGround, Terrain
from .model import BodyPlan, Leg

# In sizes.
_SHIFTS = np.array([0, *(way * step for step in np.arange(0.02, 0.41, 0.02) for way in (1, -1))])
_FAR = 0.26  # a longer shift cramps a leg more than a riser does
_EVEN = 0.004  # by which the ground under a sole may differ from a plane
_MARGIN = 0.03  # between a sole and an edge
_LEANING = 0.2  # and a riser, where there is room
_ABOVE = 0.9  # the given height: where the ground is looked for from

_STEEPEST = 0.6  # rise over run, under a sole


def set_down(plan: BodyPlan, leg: Leg, places: Array, headings: Array, terrain: Terrain) -> tuple[Array, Array, Array]:
    """Returns the places, each moved along its heading until it is clear of any edge, and their turns.

    Also returns which have found no ground, and have kept their height.
    """
    turns = yaw(headings)
    if isinstance(terrain, FlatGround):
        return places * (1, 1, 0), turns, np.zeros(len(places), dtype=bool)
    back, front = leg.ends + np.array([-1, 1]) * _MARGIN * plan.size
    half = leg.width / 2 + _MARGIN * plan.size
    probes = np.array([(0, 0, 0), (back, 0, 0), (front, 0, 0), (0, half, 0), (0, -half, 0), (0.5 * leg.toe, 0, 0)])
    spots = places[:, None] + (_SHIFTS * plan.size)[:, None] * turns[:, None, :, 0]
    points = spots[:, :, None] + rotate(turns[:, None, None], probes)
    heights = terrain.heights(points + _ABOVE * plan.size * UP)
    is_lost = heights[..., 0] < points[..., 0, 2] - 1.9 * _ABOVE * plan.size
    heights = np.maximum(heights, points[..., 2] - 2 * _ABOVE * plan.size)
    rises = heights - heights[..., :1]
    slopes = rises @ np.linalg.pinv(probes[:, :2]).T
    bumps = np.abs(rises - slopes @ probes[:, :2].T).max(axis=-1) + (norm(slopes) > _STEEPEST) * plan.size
    # A foot that is longer than a tread hangs its heel or its toes over the edge.
    ledges = np.maximum(rises.max(axis=-1), np.abs(rises[..., -1])) + _EVEN * plan.size
    costs = np.minimum(bumps, ledges) / (_EVEN * plan.size) + np.abs(_SHIFTS) + (_SHIFTS / _FAR) ** 6 + 1e6 * is_lost
    leaning = _LEANING * plan.size  # the leg leans over its foot
    rooms = (front + leaning, 0.5), (front + 0.7 * leaning, 1.0), (back - leaning, 0.5), (back - leaning / 2, 1.0)
    for way, cost in rooms:
        beyond = terrain.heights(spots + way * turns[:, None, :, 0] + _ABOVE * plan.size * UP) - heights[..., 0]
        costs += cost * (beyond > abs(way) * norm(slopes) + _MARGIN * plan.size)
    chosen = np.arange(len(places)), costs.argmin(axis=1)
    is_lost = is_lost[chosen]
    slopes = slopes[chosen] * ((bumps <= ledges)[chosen] & ~is_lost)[:, None]
    found = np.column_stack([spots[chosen][:, :2], heights[chosen][:, 0]])
    normals = unit(rotate(turns, np.column_stack([-slopes, np.ones(len(places))])))
    return np.where(is_lost[:, None], places, found), on_ground(normals, headings), is_lost
