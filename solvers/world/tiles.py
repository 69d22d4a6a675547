"""A terrain too large to index at once. Each tile is made ready when it is first asked about."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from ..arrays import Array
from ..recent import Recent
from .terrain import Terrain

_TILE = 16.0  # metres
_KEPT = 64  # tiles


class TiledTerrain:
    def __init__(self, terrain_in: Callable[[Array, Array], Terrain], bounds: Array) -> None:
        """`terrain_in` gives that between two xy corners, and `bounds` are the two round all of it."""
        self._terrain_in = terrain_in
        self._bounds = bounds
        self._tiles = Recent[Terrain](_KEPT)

    def heights(self, points: Array) -> Array:
        return self._by_tile(points, lambda terrain, own: terrain.heights(own))

    def tops(self, points: Array) -> Array:
        return self._by_tile(points, lambda terrain, own: terrain.tops(own))

    def first_hit(self, origin: Array, direction: Array) -> Array | None:
        """Asks the tiles in the order in which the ray passes over them."""
        way = np.where(direction[:2] == 0, 1e-30, direction[:2])
        first, last = np.sort((self._bounds - origin[:2]) / way, axis=0)
        enters, leaves = max(first.max(), 0.0), last.min()
        lines = (np.arange(np.ceil(low / _TILE), high / _TILE) * _TILE for low, high in self._bounds.T)
        crossings = np.concatenate([(each - origin[axis]) / way[axis] for axis, each in enumerate(lines)])
        shares = np.unique(np.r_[enters, crossings[(crossings > enters) & (crossings < leaves)], leaves])
        for start, end in pairwise(shares) if enters < leaves else ():
            hit = self._tile(complex(_cells_of(origin + direction * (start + end) / 2))).first_hit(origin, direction)
            if hit is not None and (hit - origin) @ direction <= (end + 1e-9) * (direction @ direction):
                return hit
        return None

    def _tile(self, cell: complex) -> Terrain:
        low = _TILE * np.array([cell.real, cell.imag])
        return self._tiles.get(complex(cell), lambda: self._terrain_in(low, low + _TILE))

    def _by_tile(self, points: Array, ask: Callable[[Terrain, Array], Array]) -> Array:
        flat = points.reshape(-1, 3)
        cells = _cells_of(flat)
        found = np.full(len(flat), -np.inf)
        for cell in np.unique(cells[np.isfinite(cells)]):
            rows = cells == cell
            found[rows] = ask(self._tile(cell), flat[rows])
        return found.reshape(points.shape[:-1])


def _cells_of(points: Array) -> Array:
    return np.floor(points[..., 0] / _TILE) + 1j * np.floor(points[..., 1] / _TILE)
