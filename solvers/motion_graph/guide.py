"""The line that a walk is to follow, and the walls beside it."""

from typing import Any

import numpy as np
import shapely
from scipy.ndimage import maximum_filter1d, minimum_filter1d
from scipy.spatial import cKDTree

from ..arrays import Array
from ..motion.track import as_places, as_points, lengths_along
from ..navigation.mesh import NavMesh

_WALL_SPACING = 0.02  # metres
_FAR = 0.6


class Walls:
    """The edge of the free ground near a line."""

    def __init__(self, mesh: NavMesh, line: Array, reach: float) -> None:
        near = shapely.linestrings(as_points(line)[:, :2]).buffer(reach + _FAR, quad_segs=2)
        self.region: Any = mesh.region
        shapely.prepare(self.region)
        pieces = shapely.get_parts(shapely.intersection(shapely.linestrings(mesh.walls_near(near, 0.0)), near))
        points = shapely.get_coordinates(shapely.segmentize(pieces, _WALL_SPACING))
        self.points = np.vstack([points, (1e9, 1e9)])  # what a search that finds nothing gets
        self._tree = cKDTree(self.points[:-1])

    def distances(self, places: Array, limit: float = _FAR) -> tuple[Array, Array]:
        """Negative inside a wall, and at most `limit`. With the unit way to more room."""
        distances, rows = self._tree.query(as_points(places)[..., :2], distance_upper_bound=limit)
        signs = np.where(shapely.contains_xy(self.region, places.real, places.imag), 1.0, -1.0)
        ways = np.where(
            np.isfinite(distances), (places - as_places(self.points[rows])) / np.maximum(distances, 1e-9), 0
        )
        return np.minimum(distances, limit) * signs, ways * signs


class Guide:
    """Samples at an even spacing, which run on straight past the end."""

    def __init__(self, line: Array, spacing: float) -> None:
        lengths = lengths_along(line)
        self.length = float(lengths[-1])
        count = max(round(self.length / spacing), 2)
        self.spacing = max(self.length / count, 1e-6)
        places = np.interp(np.linspace(0, self.length, count + 1), lengths, line)
        self.headings = np.unwrap(np.angle(np.gradient(places)))
        self.places = places

    def _rows(self, along: Array) -> Array:
        return np.clip(np.rint(along / self.spacing), 0, len(self.places) - 1).astype(int)

    def at(self, along: Array) -> tuple[Array, Array]:
        """Places and headings."""
        rows = self._rows(along)
        return self.places[rows] + (along - rows * self.spacing) * np.exp(1j * self.headings[rows]), self.headings[rows]

    def project(self, places: Array, near: Array, least: Array, most: Array) -> tuple[Array, Array]:
        """How far along each place is, starting from a guess, and how far off the line."""
        along = near
        for share in (1.0, 0.8, 0.6):
            feet, headings = self.at(along)
            along = np.clip(along + share * ((places - feet) * np.exp(-1j * headings)).real, least, most)
        return along, np.abs(places - self.at(along)[0])

    def turning_ahead(self, along: Array, blur: float) -> Array:
        """Radians, either way."""
        return np.r_[np.cumsum(np.abs(np.diff(self.headings))[::-1])[::-1], 0][self._rows(along + blur)]

    def busy(self, lead: float, tail: float) -> Array:
        """(sample): from `lead` before each arc and the end, until `tail` after each arc and the start."""
        width = 2 * round(0.25 * lead / self.spacing) + 1
        bends = maximum_filter1d(self.headings, width) - minimum_filter1d(self.headings, width) > np.radians(9)
        bends &= np.abs(np.gradient(self.headings)) > 1e-6
        bends[[0, -1]] = True
        before, after = round(lead / self.spacing), round(tail / self.spacing)
        return np.convolve(bends, np.ones(before + after + 1))[before : before + len(bends)] > 0
