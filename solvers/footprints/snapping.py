"""Sets prints down on the ground, with the ball of the foot supported and no toe or heel in a riser."""

from dataclasses import replace

import numpy as np

from ..arrays import UP, Array, unit
from ..character.model import Character
from ..character.sole import Sole
from ..rotations import rotate, yaw
from ..world.terrain import Terrain
from .prints import Prints

STEP_UP = 0.6  # in legs: how far above a point the ground is still looked for
EDGE = 0.04  # in legs: a sharper change of height is a step, not a slope
_HEADROOM = 1.9
_GAP = 0.035  # in foot lengths: the room left between a foot and a riser
_SAMPLES = 60  # per foot length


def ground_under(points: Array, terrain: Terrain, leg: float) -> Array:
    """The nearest ground that there is room to stand on, so a print dragged into a staircase comes out on top."""
    heights = terrain.tops(points + STEP_UP * leg * UP)
    lost = np.flatnonzero(np.isinf(heights))
    heights[lost] = terrain.heights(points[lost] + 1e3 * UP)
    rows = np.flatnonzero(np.isfinite(heights))
    for _ in range(8):
        above = terrain.heights(np.column_stack([points[rows, :2], heights[rows] + _HEADROOM * leg]))
        buried = above > heights[rows] + 1e-3 * leg
        rows = rows[buried]
        heights[rows] = above[buried]
    return heights


def snap(prints: Prints, character: Character, terrain: Terrain) -> tuple[Prints, Array]:
    """Returns the prints on the ground, and which of them found no foothold and stayed as they were."""
    leg, sole = character.leg, max(character.soles, key=lambda sole: sole.length)
    positions = prints.positions.copy()
    turns = yaw(prints.headings)
    levels = ground_under(positions, terrain, leg)
    for end in (sole.tread, -sole.length / 2):  # the middle may be just past a ledge
        off = np.flatnonzero(np.isinf(levels))
        levels[off] = ground_under(positions[off] + end * turns[off, :, 0], terrain, leg)
    lost = np.isinf(levels)
    positions[~lost, 2] = levels[~lost]

    # Most prints lie on one plane, which a few rays can tell.
    along = np.linspace(-1, 1, 5) * sole.length * (0.5 + _GAP)
    probes = np.array([(x, y * sole.width, 0.0) for x in along for y in (-0.5, 0.5)])
    heights = terrain.heights(positions[:, None] + rotate(turns[:, None], probes) + STEP_UP * leg * UP)
    heights = np.maximum(heights, positions[:, None, 2] - 10 * leg)
    design = np.column_stack([probes[:, :2], np.ones(len(probes))])
    planes = heights @ np.linalg.pinv(design).T
    even = np.abs(planes @ design.T - heights).max(axis=1) < 2e-4 * leg
    for row in np.flatnonzero(~even & ~lost):
        found = _foothold(positions[row], turns[row], sole, leg, terrain)
        lost[row] = found is None
        if found is not None:
            shift, planes[row] = found
            positions[row] += shift * turns[row, :, 0]
    positions[:, 2] = planes[:, 2]
    normals = unit(rotate(turns, np.column_stack([-planes[:, :2], np.ones(len(planes))])))
    kept = lost[:, None]
    return replace(
        prints, positions=np.where(kept, prints.positions, positions), normals=np.where(kept, prints.normals, normals)
    ), lost


def _foothold(position: Array, turn: Array, sole: Sole, leg: float, terrain: Terrain) -> tuple[float, Array] | None:
    """The least slide along the foot to a foothold, and the plane there: slopes along and across, and height."""
    spacing = sole.length / _SAMPLES
    xs = np.arange(-_SAMPLES * 3 // 2, _SAMPLES * 3 // 2 + 1) * spacing
    ys = np.array([-0.5, 0.0, 0.5]) * sole.width
    grid = np.stack([*np.meshgrid(xs, ys, indexing="ij"), np.full((len(xs), 3), STEP_UP * leg)], axis=-1)
    heights = np.maximum(terrain.heights(position + grid @ turn.T), position[2] - 10 * leg)
    middle, reach = len(xs) // 2, round(_SAMPLES * (0.5 + _GAP))
    ball, pad = round(sole.tread / spacing), round(0.03 * _SAMPLES)
    for shift in sorted(range(reach - middle, middle - reach + 1), key=abs):
        at = middle + shift
        under = heights[at - reach : at + reach + 1]
        level = heights[at + ball, 1]
        # Ground that the ball's patch leads to without a step. The rest must lie lower: overhang.
        along = np.r_[0, np.cumsum(np.abs(np.diff(under[:, 1])) > EDGE * leg)]
        supported = (along == along[reach + ball])[:, None] & (np.abs(under - under[:, 1:2]) < 0.35 * sole.width)
        if level < position[2] - 2 * leg or not supported[reach + ball - 6 * pad : reach + ball + pad + 1, 1].all():
            continue
        points = grid[at - reach : at + reach + 1, :, :2] - (xs[at], 0)
        plane = _resting_plane(points, under, supported, reach)
        if (under - points @ plane[:2] - plane[2])[~supported].max(initial=0) < 1e-3 * leg:
            return float(xs[at]), plane
    return None


def _resting_plane(points: Array, heights: Array, supported: Array, middle: int) -> Array:
    """How a stiff sole settles: it follows the ground across, and bridges the highest points along."""
    design = np.column_stack([points[supported], np.ones(supported.sum())])
    across = np.linalg.lstsq(design, heights[supported], rcond=None)[0][1]
    tops = np.where(supported, heights - across * points[..., 1], -np.inf).max(axis=1)
    rows = np.flatnonzero(np.isfinite(tops) & (np.abs(points[:, 0, 0]) <= -points[0, 0, 0] / (1 + 2 * _GAP) + 1e-9))
    xs, tops = points[rows, 0, 0], tops[rows]
    pivot = int(np.clip(np.searchsorted(rows, middle), len(rows) // 3, 2 * len(rows) // 3))
    slopes = (tops[None, pivot:] - tops[:pivot, None]) / (xs[None, pivot:] - xs[:pivot, None])
    along = slopes.max(axis=1).min()
    return np.array([along, across, (tops - along * xs).max()])
