"""The navigation mesh beside extremitypathfinder: python tools/dev.py bench navigation"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import shapely
from common import row, run, seconds
from extremitypathfinder import PolygonEnvironment
from footwork.solvers.arrays import Array
from footwork.solvers.navigation.corridors import roadmap
from footwork.solvers.navigation.mesh import NavMesh, triangulate
from footwork.solvers.navigation.paths import find_path
from support.rooms import footprint

RADIUS, QUERIES = 0.3, 100


def yard(count: int) -> tuple[Any, list[Any]]:
    """A square with one turned box for every 16 m²."""
    side = 4 * np.sqrt(count)
    boxes = np.random.default_rng(0).uniform((2, 2, 0.5, 0.5, 1, 0), (side - 2, side - 2, 2, 2, 1, np.pi), (count, 6))
    return shapely.box(0, 0, side, side), list(map(footprint, boxes))


def free_ground(floor: Any, boxes: list[Any], radius: float, quad_segs: int) -> Any:
    grown = shapely.union_all(shapely.buffer(boxes, radius, quad_segs=quad_segs))
    return max(shapely.get_parts(floor.buffer(-radius).difference(grown)), key=shapely.area)


def trips(floor: Any, boxes: list[Any]) -> Array:
    """(query, start/goal, xy), anywhere in the yard."""
    points = np.random.default_rng(1).uniform(0, floor.bounds[2], (8 * QUERIES, 2))
    is_free = shapely.contains_xy(free_ground(floor, boxes, 1.02 * RADIUS, 8), *points.T)
    return points[is_free][: 2 * QUERIES].reshape(-1, 2, 2)


def build(floor: Any, boxes: list[Any]) -> NavMesh:
    """With everything that the first query would otherwise have to make."""
    mesh = triangulate(floor.difference(shapely.union_all(boxes)))
    roadmap(mesh, RADIUS)
    find_path(mesh, np.array([0.5, 0.5]), np.array([0.5, 0.6]), RADIUS)
    return mesh


def ask(length: Callable[[Array, Array], float], pairs: Array) -> tuple[float, Array]:
    """The mean seconds of a query, and the lengths."""
    lengths: list[float] = []
    took = seconds(lambda: lengths.extend(length(*pair) for pair in pairs), 1)
    return took / len(pairs), np.array(lengths)


def ours(count: int) -> tuple[float, float, Array]:
    floor, boxes = yard(count)
    mesh = build(floor, boxes)
    return seconds(partial(build, floor, boxes)), *ask(
        lambda start, goal: find_path(mesh, start, goal, RADIUS).length, trips(floor, boxes)
    )


def peer(count: int) -> tuple[float, float, Array]:
    """It has no clearance, so it gets the boxes buffered, with two chords for each corner's arc."""
    floor, boxes = yard(count)
    free, environment = shapely.orient_polygons(free_ground(floor, boxes, RADIUS, 2)), PolygonEnvironment()
    boundary, *holes = (ring.coords[:-1] for ring in shapely.get_rings(free))
    took = seconds(partial(environment.store, boundary, holes), 1)
    return took, *ask(lambda start, goal: environment.find_shortest_path(start, goal)[1], trips(floor, boxes))


def main() -> None:
    (built, asked, lengths), (peer_built, peer_asked, shortest), large = ours(100), peer(100), ours(1000)
    row("", "Footwork", "extremitypathfinder", "Ratio", "Target")
    row("Build, 100 boxes", f"{1e3 * built:.0f} ms", f"{peer_built:.1f} s", f"{peer_built / built:.0f}", "50")
    row("Query", f"{1e3 * asked:.2f} ms", f"{1e3 * peer_asked:.0f} ms", f"{peer_asked / asked:.0f}", "10")
    longer = lengths / shortest - 1
    excess = f"{longer.mean():+.2%}, worst {longer.max():+.1%}"
    row("Length", f"{lengths.mean():.2f} m", f"{shortest.mean():.2f} m", excess, "2%")
    row("Build, 1,000 boxes", f"{1e3 * large[0]:.0f} ms", "", f"{large[0] / built:.1f} x that of 100", "15")
    row("Query, 1,000 boxes", f"{1e3 * large[1]:.2f} ms", "", f"{large[1] / asked:.1f} x that of 100", "15")


run(main)
