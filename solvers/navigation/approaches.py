"""Curves the end of a line, for a body that must be heading a certain way there. Lines are arrays of places."""

from collections.abc import Sequence

import numpy as np
import shapely

from ..arrays import Array
from ..motion.track import as_places, as_points
from ..rotations import wrap
from .mesh import NavMesh

_ALIGNED = np.radians(20)
_RUN_IN = 0.5  # in radii: the straight after the arc
_LEADS = (7.0, 3.5)  # in radii: how far from the end it leaves the old line
_ARC_STEP = np.radians(6)


def shape_of(line: Array) -> shapely.LineString:
    return shapely.linestrings(as_points(line)[:, :2])


def length_of(line: Array) -> float:
    return float(np.abs(np.diff(line)).sum())


def is_clear(mesh: NavMesh, line: Array, room: float) -> bool:
    """Whether it keeps this far from all walls."""
    shape = shape_of(line)
    return bool(mesh.region.covers(shape) and mesh.clearance(shape)[0] >= room)


def arriving(mesh: NavMesh, line: Array, heading: float, radii: Sequence[float], room: float) -> Array | None:
    """Returns the line with an arc of the first radius that fits, so that it ends in this heading. None if none does.

    The arc keeps `room` from the walls, or as much as the end itself has.
    """
    if length_of(line) > 1e-6 and abs(wrap(np.angle(line[-1] - line[-2]) - heading)) < _ALIGNED:
        return line
    dense = (
        as_places(shapely.get_coordinates(shapely.segmentize(shape_of(line), min(radii)))) if length_of(line) else line
    )
    for radius in radii:
        for lead in _LEADS:
            leaves = np.flatnonzero(np.abs(dense - line[-1]) > lead * radius).max(initial=0)
            ends = shapely.points(as_points(dense[[leaves, -1]])[:, :2])
            needed = 0.98 * min(room, *mesh.clearance(ends))
            for curve in sorted(_curves(dense[leaves], line[-1], heading, radius), key=length_of)[: 1 + bool(leaves)]:
                is_short = length_of(curve) < length_of(dense[leaves:]) + 2.4 * np.pi * radius
                if is_short and is_clear(mesh, curve, needed):
                    return np.r_[dense[:leaves], curve]
    return None


def leaving(mesh: NavMesh, line: Array, heading: float, radii: Sequence[float], room: float) -> Array | None:
    """The same for a line that begins in this heading."""
    backward = arriving(mesh, line[::-1], heading + np.pi, radii, room)
    return None if backward is None else backward[::-1]


def _curves(start: complex, end: complex, heading: float, radius: float) -> list[Array]:
    """A straight and then an arc, turning left and turning right."""
    ahead = np.exp(1j * heading)
    curves = []
    for side in (1, -1):
        centre = end + radius * ahead * (1j * side - _RUN_IN)
        if abs(centre - start) > radius:
            first = np.angle(centre - start) - side * np.arcsin(radius / abs(centre - start))
            sweep = side * (heading - first) % (2 * np.pi)
            headings = first + side * np.linspace(0, sweep, int(sweep / _ARC_STEP) + 2)
            curves.append(np.r_[start, centre - 1j * side * radius * np.exp(1j * headings), end])
    return curves
