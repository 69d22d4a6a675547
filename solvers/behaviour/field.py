"""The part of the set that stands still, sampled on the lattice that plans are made on."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import shapely
from scipy.ndimage import distance_transform_edt

from ..arrays import Array, norm
from ..errors import FootworkError
from ..motion.track import as_places, as_points
from ..navigation.outlines import covered
from ..navigation.routes import Area, Clearance
from ..progress import Progress
from ..world.terrain import Surfaces
from .kinds import Passage

MAX_CELLS = 1_500_000
FINE = 4  # columns along the side of a cell
LEVELS = 60  # bits of a column that are heights. Each of the other four bars one `Passage`
_BORDER = 8  # cells, which no upright move can step over
_CRAMPED, _SQUEEZED = 0.35, 2.0  # what it adds to a metre's cost to be near a wall, and too near


@dataclass(frozen=True, eq=False)
class Marks:
    """What the animator has said about objects, by name."""

    passages: dict[str, Passage]  # the only way past. Upright is round it
    costs: dict[str, float]  # of ground, where 1 is ordinary
    costly: Surfaces


@dataclass(frozen=True, eq=False)
class Field:
    """Cell x * height + y lies at `origin` + (x + iy) * `cell`. Arrays have a row per cell."""

    area: Area
    marks: Marks
    origin: complex
    cell: float
    shape: tuple[int, int]
    radius: float  # of the body
    upright: Array  # a walking body fits
    tolls: Array  # what a metre costs there, beyond 1

    def places(self, cells: Any) -> Any:
        x, y = np.divmod(cells, self.shape[1])
        return self.origin + (x + 1j * y) * self.cell

    def shifts(self, steps: Array) -> Array:
        """From whole numbers of cells, as x + iy, to differences of rows."""
        return (steps.real * self.shape[1] + steps.imag).astype(int)

    def near(self, place: complex, reach: float) -> Array:
        """The upright cells within reach that no wall parts from a place, nearest first."""
        span = np.arange(-(count := int(reach / self.cell) + 1), count + 1)
        steps = np.round((place - self.origin) / self.cell) + (span[:, None] + 1j * span).ravel()
        steps = steps[
            (steps.real >= 0) & (steps.real < self.shape[0]) & (steps.imag >= 0) & (steps.imag < self.shape[1])
        ]
        cells = self.shifts(steps)
        cells = cells[self.upright[cells] & (np.abs(self.places(cells) - place) <= reach)]
        ends = as_points(np.column_stack([np.full(len(cells), place), self.places(cells)]))[..., :2]
        cells = cells[shapely.covers(self.area.mesh.region, shapely.linestrings(ends))] if len(cells) else cells
        return cells[np.argsort(np.abs(self.places(cells) - place), kind="stable")]

    @property
    def is_open(self) -> bool:
        """There is nothing to get under or over."""
        region = self.area.mesh.region
        return not len(self.area.obstacles) and region.area > (1 - 1e-9) * region.convex_hull.area

    @property
    def level(self) -> float:
        """The height of one bit of a column."""
        return 1.4 * self.area.reach.height / LEVELS

    def fine_rows(self, places: Array) -> Array:
        steps = np.round((places - self.origin) * FINE / self.cell) + FINE // 2 * (1 + 1j)
        x, y = (
            np.clip(each, 0, FINE * size - 1) for each, size in zip((steps.real, steps.imag), self.shape, strict=True)
        )
        return (x * FINE * self.shape[1] + y).astype(int)

    @cached_property
    def floor(self) -> tuple[Array, Array]:
        """The height of the nearest walkable ground, and whether the cell is over ground at all."""
        cells = np.arange(len(self.upright))
        places, heights, has_ground = self.places(cells), np.zeros(len(cells)), np.zeros(len(cells), dtype=bool)
        known = np.zeros(len(cells), dtype=bool)
        for polygon, patch in sorted(self.area.walkable.plots, key=lambda plot: plot[1].high):
            west, south, east, north = patch.outline.bounds
            rows = cells[(places.real > west) & (places.real < east) & (places.imag > south) & (places.imag < north)]
            has_ground[rows] |= shapely.contains_xy(patch.outline, places[rows].real, places[rows].imag)
            rows = rows[shapely.contains_xy(polygon, places[rows].real, places[rows].imag)]
            heights[rows], known[rows] = patch.heights(as_points(places[rows])[:, :2]), True
        nearest = distance_transform_edt(~known.reshape(self.shape), return_distances=False, return_indices=True)
        return heights.reshape(self.shape)[tuple(nearest)].ravel(), has_ground

    @cached_property
    def columns(self) -> Array:
        """(fine row): a bit for each level above the floor that has a surface in it."""
        obstacles, columns = self.area.obstacles, np.zeros(FINE**2 * len(self.upright), dtype=np.uint64)
        corners, far = obstacles.corners, self.places(len(self.upright) - 1)
        low, high = corners.min(axis=1), corners.max(axis=1)
        inside = (high[:, 0] > self.origin.real) & (high[:, 1] > self.origin.imag)
        inside &= (
            (low[:, 0] < far.real) & (low[:, 1] < far.imag) & (low[:, 2] < self.floor[0].max() + LEVELS * self.level)
        )
        bars = np.array([_barred(self.marks.passages.get(name)) for name in obstacles.names], dtype=np.uint64)
        for points, triangles in _sprinkled(corners[inside], 0.8 * self.cell / FINE, self.level):
            rows = self.fine_rows(as_places(points))
            x, y = np.divmod(rows, FINE * self.shape[1])
            heights = points[:, 2] - self.floor[0][x // FINE * self.shape[1] + y // FINE]
            kept = (heights > 0.004) & (heights < LEVELS * self.level)
            bits = np.uint64(1) << (heights[kept] / self.level).astype(np.uint64)
            np.bitwise_or.at(columns, rows[kept], bits | bars[obstacles.owners[inside][triangles[kept]]])
        return columns


def bar(passage: Passage) -> int:
    return 1 << (LEVELS + passage)


def _barred(only: Passage | None) -> int:
    return 0 if only is None else sum(bar(each) for each in Passage if each != only)


def _sprinkled(corners: Array, across: float, up: float) -> Any:
    """Yields points all over the triangles, with the triangle of each."""
    scale = np.array([1 / across, 1 / across, 1 / up])
    sides = norm((np.roll(corners, -1, axis=1) - corners) * scale)
    # From the corner opposite the longest side, so that a long thin triangle gets few points.
    order = (sides.argmax(axis=1)[:, None] + [2, 0, 1]) % 3
    corners = np.take_along_axis(corners, order[..., None], axis=1)
    ways = corners[:, 1:] - corners[:, :1]
    counts = np.ceil(1.4 ** np.ceil(np.log(np.maximum(norm(ways * scale), 1)) / np.log(1.4))).astype(int)
    for pair in np.unique(counts, axis=0):
        shares = np.mgrid[0 : 1 : (pair[0] + 1) * 1j, 0 : 1 : (pair[1] + 1) * 1j].reshape(2, -1).T
        shares = shares[shares.sum(axis=1) < 1 + 1 / pair.min()]
        shares /= np.maximum(shares.sum(axis=1, keepdims=True), 1)
        rows = np.flatnonzero((counts == pair).all(axis=1))
        for part in np.array_split(rows, min(len(rows) * len(shares) // 1_000_000 + 1, len(rows))):
            yield (corners[part, :1] + shares @ ways[part]).reshape(-1, 3), np.repeat(part, len(shares))


def sample_field(
    area: Area,
    marks: Marks,
    stops: Array,
    cell: float,
    clearance: Clearance,
    margin: float,
    progress: Progress,
) -> Field:
    """`stops` are places that must be on it. It reaches `margin` metres past them, but not past the ground."""
    region, low, high = area.mesh.region, as_points(stops).min(axis=0)[:2], as_points(stops).max(axis=0)[:2]
    low = np.floor(np.maximum(low - margin, region.bounds[:2]) / cell) - _BORDER
    high = np.ceil(np.minimum(high + margin, region.bounds[2:]) / cell) + _BORDER
    shape = int(high[0] - low[0]) + 1, int(high[1] - low[1]) + 1
    if shape[0] * shape[1] > MAX_CELLS:
        raise FootworkError(
            f"the plan would cover {shape[0] * shape[1] * cell**2:,.0f} m², "
            f"over the limit of {MAX_CELLS * cell**2:,.0f} m² for this body; go in parts."
        )
    x, y = ((np.indices(shape) + low[:, None, None]) * cell).reshape(2, -1)
    core = region.buffer(-clearance.least, quad_segs=4)
    # A doorway that the body fits may have no cell in its middle, so cells beside that count, at a price.
    squeezed = core.buffer(min(0.55 * cell, 0.6 * clearance.least), quad_segs=2)
    upright, fits, is_roomy = (
        shapely.contains_xy(each, x, y)
        for each in (squeezed, core, region.buffer(-clearance.wanted - 0.4 * cell, quad_segs=4))
    )
    progress(0.5)
    tolls = np.where(is_roomy, 0, np.where(fits, _CRAMPED, _SQUEEZED))
    for name, cost in marks.costs.items():
        corners = marks.costly.corners[
            np.isin(marks.costly.owners, np.flatnonzero(np.array(marks.costly.names) == name))
        ]
        facing = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])[:, 2]
        if len(corners := corners[facing > 1e-9 if (facing > 1e-9).any() else facing < -1e-9]):
            tolls += (cost - 1) * shapely.contains_xy(covered(corners), x, y)
    inner = np.zeros(shape, dtype=bool)
    inner[_BORDER:-_BORDER, _BORDER:-_BORDER] = True
    return Field(area, marks, complex(*low * cell), cell, shape, clearance.least, upright & inner.ravel(), tolls)
