"""Finds the chain of triangles that a disc of some radius takes from one point to another."""

from functools import lru_cache
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import breadth_first_order, dijkstra, minimum_spanning_tree

from ..arrays import Array, mix, norm
from .mesh import NavMesh

# Where an edge may be crossed, between the places at which the disc touches its ends.
_CROSSINGS = np.array([0.0, 0.3, 0.7, 1.0])


class Roadmap:
    """Points on every edge that is wide enough, linked across the triangles."""

    def __init__(self, mesh: NavMesh, radius: float) -> None:
        self.mesh, count = mesh, len(_CROSSINGS)
        self.portals = np.flatnonzero((mesh.twins > np.arange(len(mesh.twins))) & (mesh.widths >= 2 * radius))
        ends, margins = mesh.points[mesh.edges[self.portals]], radius / mesh.widths[self.portals, None]
        self.places = mix(ends[:, :1], ends[:, 1:], mix(margins, 1 - margins, _CROSSINGS)[..., None]).reshape(-1, 2)
        self.portal_of = np.full(len(mesh.twins), -1)
        self.portal_of[self.portals] = self.portal_of[mesh.twins[self.portals]] = np.arange(len(self.portals))

        # Each portal leads to the two other sides of its two triangles.
        sides = np.column_stack([self.portals, mesh.twins[self.portals]])[..., None]
        others = self.portal_of[sides - sides % 3 + (sides + (1, 2)) % 3].reshape(-1, 4)
        targets = np.repeat((others[..., None] * count + np.arange(count)).reshape(-1, 4 * count), count, axis=0)
        linked, spots = targets >= 0, self.places @ (1, 1j)
        self.starts, self.targets = np.r_[0, np.cumsum(linked.sum(axis=1))], targets[linked].astype(np.int32)
        self.lengths = np.abs(spots[self.targets] - np.repeat(spots, np.diff(self.starts))) + 1e-9

    def around(self, triangle: int) -> Array:
        portals = self.portal_of[3 * triangle : 3 * triangle + 3]
        return (portals[portals >= 0, None] * len(_CROSSINGS) + np.arange(len(_CROSSINGS))).ravel()

    def around_all(self, triangles: Array) -> tuple[Array, Array]:
        """Pairs of a row of `triangles` and a place on one of its sides."""
        portals = self.portal_of.reshape(-1, 3)[triangles]
        rows, sides = np.nonzero(portals >= 0)
        places = portals[rows, sides, None] * len(_CROSSINGS) + np.arange(len(_CROSSINGS))
        return rows.repeat(len(_CROSSINGS)), places.ravel()

    def distances(self, point: Array, triangle: int, limit: float = np.inf) -> tuple[Array, Array]:
        """From a point in this triangle to every place, and the place before each on the way."""
        first, count = self.around(triangle), len(self.places)
        lengths = np.r_[self.lengths, norm(self.places[first] - point) + 1e-9]
        starts = np.r_[self.starts, len(lengths)].astype(np.int32)
        graph = csr_matrix((lengths, np.r_[self.targets, first.astype(np.int32)], starts), shape=(count + 1,) * 2)
        return dijkstra(graph, indices=count, return_predecessors=True, limit=limit)


@lru_cache(maxsize=4)
def roadmap(mesh: NavMesh, radius: float) -> Roadmap:
    return Roadmap(mesh, radius)


def find_corridor(mesh: NavMesh, start: Array, goal: Array, radius: float) -> list[int] | None:
    """Triangles, from the one under the start to the one under the goal."""
    first, last = mesh.locate(start), mesh.locate(goal)
    if first < 0 or last < 0:
        return None
    if first == last:
        return [first]
    roads = roadmap(mesh, radius)
    ends = roads.around(last)
    for limit in (1.25 * float(norm(goal - start)) + 4 * radius, np.inf):
        distances, before = roads.distances(start, first, limit)
        totals = distances[ends] + norm(roads.places[ends] - goal)
        if totals.min(initial=np.inf) < limit:
            break
    else:
        return None
    places = [ends[totals.argmin()]]
    while before[places[-1]] < len(roads.places):
        places.append(before[places[-1]])
    portals = roads.portals[np.array(places[::-1]) // len(_CROSSINGS)]
    beside = (np.column_stack([portals, mesh.twins[portals]]) // 3).tolist()
    corridor = [first]
    for triangle in [*(min(set(a) & set(b)) for a, b in pairwise(beside)), last]:
        if triangle in corridor:  # it touched an edge and came back
            del corridor[corridor.index(triangle) :]
        corridor.append(triangle)
    return corridor


def portals_of(mesh: NavMesh, corridor: list[int]) -> Array:
    """The half-edges that the corridor leaves its triangles by. Each runs from the right to the left."""
    triangles = np.array(corridor)
    across = mesh.twins.reshape(-1, 3)[triangles[:-1]] // 3
    return 3 * triangles[:-1] + (across == triangles[1:, None]).argmax(axis=1)


def narrowest_gap(mesh: NavMesh, start: Array, goal: Array) -> Array | None:
    """The two ends of the tightest place on the roomiest way, or None if there is no way for any size."""
    first, last, inner = mesh.locate(start), mesh.locate(goal), np.flatnonzero(mesh.twins >= 0)
    if first < 0 or last < 0 or first == last:
        return None
    graph = csr_matrix((1 / mesh.widths[inner], (inner // 3, mesh.twins[inner] // 3)), shape=(len(mesh.triangles),) * 2)
    before, corridor = breadth_first_order(minimum_spanning_tree(graph), first, directed=False)[1], [last]
    if before[last] < 0:
        return None
    while corridor[-1] != first:
        corridor.append(before[corridor[-1]])
    portals = portals_of(mesh, corridor)
    return mesh.points[mesh.edges[portals[mesh.widths[portals].argmin()]]]
