"""Finds where a duck, a crawl or a jump gets past something, by the room that the body really sweeps."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.ndimage import binary_dilation, maximum_filter, minimum_filter

from ..arrays import Array, mix
from ..motion.track import as_places
from .field import FINE, LEVELS, Field, bar
from .kinds import Passage, State
from .moves import Move

_NEAR = {Passage.DUCK: 3, Passage.CRAWL: 5, Passage.JUMP: 0}  # cells from the thing that it gets past
_SLACK = 0.03  # in legs, above and below
_LEVEL = 0.05  # in legs: how uneven the floor may be


@dataclass(frozen=True, eq=False)
class Sweep:
    """Columns on a fine grid, as seen from a move's start."""

    places: Array
    low: Array
    high: Array
    footing: Array  # places that need ground under them

    def clearance(self, passage: Passage) -> float:
        """How low a thing it gets under, or how high a thing it gets over."""
        along = np.rint(self.places.real / 0.02).astype(int)
        along -= along.min()
        if passage != Passage.JUMP:
            return float(self.high.max())
        lowest = np.full(along.max() + 1, np.inf)
        np.minimum.at(lowest, along, self.low)
        inner = np.arange(len(lowest))[np.isfinite(lowest) & (lowest <= 0)]
        return float(np.nan_to_num(lowest, posinf=0)[inner.min() : inner.max()].max(initial=0)) if len(inner) else 0.0


@lru_cache(maxsize=128)
def sweep_of(move: Move, spacing: float) -> Sweep:
    """Of all its pieces, and a column wider all round."""
    clouds = []
    for piece in move.pieces:
        character, frames = piece.take.character, np.arange(0, piece.last - piece.first + 0.1, 0.5)
        motion = piece.bent(move.place, move.angle).at(frames).carry(piece.take.local.at(piece.first + frames, 1))
        points = character.outline_points(motion)
        clouds.append(np.stack([points, mix(points, points.mean(axis=2, keepdims=True), 0.55)]).reshape(-1, 3))
    points, slack = np.vstack(clouds), _SLACK * character.leg
    steps = np.rint(points[:, :2] / spacing).astype(int)
    corner = steps.min(axis=0) - 1
    low, high = np.full((2, *(steps.max(axis=0) - corner + 2)), np.inf) * np.array([1, -1])[:, None, None]
    np.minimum.at(low, tuple((steps - corner).T), points[:, 2])
    np.maximum.at(high, tuple((steps - corner).T), points[:, 2])
    low, high = minimum_filter(low, 3) - slack, maximum_filter(high, 3) + slack
    places = as_places((np.moveaxis(np.indices(low.shape), 0, -1) + corner) * spacing)
    used = np.isfinite(low)
    return Sweep(places[used], low[used], high[used], places[low < -0.5 * slack])


def _levels(field: Field, low: Array | float, high: Array | float) -> Array:
    first, last = (np.clip(np.floor(each / field.level), 0, LEVELS - 1).astype(np.uint64) for each in (low, high))
    return (np.uint64(2) << last) - (np.uint64(1) << first)


def _around(field: Field) -> Array:
    """(cell): the bits of all columns that a body centred there must meet."""
    reach, columns = (
        round(0.5 * field.radius * FINE / field.cell),
        field.columns.reshape(np.multiply(field.shape, FINE)),
    )
    for _ in range(2):
        padded = np.pad(columns, ((reach + FINE, reach + FINE), (0, 0)))
        rows = np.arange(FINE // 2, len(columns), FINE) + reach + FINE
        columns = np.bitwise_or.reduce([padded[rows + shift] for shift in range(-max(reach, 2), max(reach, 2) + 1)]).T
    return columns.ravel()


def find_passages(field: Field, options: list[tuple[Move, float, Array]]) -> Iterator[Array]:
    """For each move, heading and chord, the cells that it can be made from."""
    heights, has_ground = field.floor
    around, spacing = _around(field), field.cell / FINE
    bounds: dict[Passage, float] = {}
    for move in {move for move, _, _ in options}:
        room = sweep_of(move, spacing)
        if move.passage == Passage.JUMP:
            bounds[move.passage] = max(bounds.get(move.passage, 0), room.clearance(move.passage))
        else:
            bounds[move.passage] = min(bounds.get(move.passage, np.inf), float(np.quantile(room.high, 0.3)))
    maps = {}
    for passage, bound in bounds.items():
        needed = (bound + field.level, field.area.reach.height) if passage == Passage.JUMP else (0, 0.8 * bound)
        is_open = ((around & (_levels(field, *needed) | np.uint64(bar(passage)))) == 0) & (
            has_ground | (passage == Passage.JUMP)
        )
        things = (is_open & ~field.upright & ((around != 0) | ~has_ground)).reshape(field.shape)
        near = binary_dilation(things, np.ones((3, 3)), _NEAR[passage]) if _NEAR[passage] and things.any() else things
        maps[passage] = is_open, near.ravel()

    for move, angle, chord in options:
        (is_open, near), shifts = maps[move.passage], field.shifts(chord)
        cells = np.flatnonzero(near)
        cells = np.unique(cells[:, None] - shifts)
        cells = cells[(cells + shifts.min() >= 0) & (cells + shifts.max() < len(near))]
        for shift, state in ((0, move.before), (shifts[-1], move.after)):
            cells = cells[field.upright[cells + shift]] if state <= State.JOG else cells
        cells = cells[is_open[cells[:, None] + shifts].all(axis=1)]
        yield _fitting(field, move, angle, chord[-1] * field.cell, cells, heights, has_ground) if len(cells) else cells


def _fitting(
    field: Field, move: Move, angle: float, end: complex, cells: Array, heights: Array, has_ground: Array
) -> Array:
    room, way = sweep_of(move, field.cell / FINE), np.exp(1j * angle)

    def placed(places: Array) -> Array:
        return places * way + np.clip(places.real / max(move.place.real, 1e-9), 0, 1) * (end - move.place * way)

    under = np.clip(
        cells[:, None] + np.unique(field.shifts(np.round(placed(room.footing) / field.cell))), 0, len(heights) - 1
    )
    is_level = np.ptp(heights[under], axis=1) < _LEVEL * move.pieces[0].take.character.leg
    cells = cells[has_ground[under].all(axis=1) & is_level]
    steps = np.round(placed(room.places) * FINE / field.cell)
    shifts = (steps.real * FINE * field.shape[1] + steps.imag).astype(int)
    bits, rows = (
        _levels(field, room.low, room.high) | np.uint64(bar(move.passage)),
        field.fine_rows(field.places(cells)),
    )
    for part in (np.s_[::23], np.s_[::5], np.s_[:]):  # most fail on the first few columns
        clear = ~(field.columns.take(rows[:, None] + shifts[part], mode="clip") & bits[part]).any(axis=1)
        cells, rows = cells[clear], rows[clear]
    return cells
