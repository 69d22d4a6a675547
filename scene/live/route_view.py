"""The last route that was planned for each character, for the viewport to draw. It is not saved."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...solvers.arrays import Array

_MOST_EDGES = 60_000


@dataclass(frozen=True, eq=False)
class RouteView:
    """In metres."""

    edges: Array  # (edge, from/to, xyz)
    walls: Array
    corridor: Array  # (triangle, corner, xyz)
    path: Array  # (point, xyz)
    trouble: Array  # (point, xyz): what stopped it


views: dict[int, RouteView] = {}  # by the rig's session_uid


def view_of(area: Any, way: Any = None, trouble: Array | None = None) -> RouteView:
    mesh = area.mesh
    points = area.lifted(mesh.points)
    inner = mesh.edges[mesh.twins > np.arange(len(mesh.twins))][:_MOST_EDGES]
    corridor = [triangle for path in way.paths for triangle in path.corridor] if way else []
    return RouteView(
        points[inner],
        points[mesh.edges[mesh.twins < 0][:_MOST_EDGES]],
        points[mesh.triangles[corridor]],
        way.points(0.1) if way else points[:0],
        points[:0] if trouble is None else area.lifted(trouble),
    )


# By the rig's id: the (point, xyz) way as far as a search for a plan came, if it found none.
dead_ends: dict[int, Array] = {}


def forget(rig: Any) -> None:
    views.pop(rig.session_uid, None)
    dead_ends.pop(rig.session_uid, None)


def show_failure(rig: Any, error: Exception) -> None:
    """Where the error knows how far the character came, or what stopped it."""
    if (area := getattr(error, "area", None)) is not None:
        views[rig.session_uid] = view_of(area, trouble=getattr(error, "trouble", None))
    if (reached := getattr(error, "reached", None)) is not None:
        dead_ends[rig.session_uid] = reached
