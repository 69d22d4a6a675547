"""The way over floors that lie over each other: which plots it crosses, and roughly where.

Each plot is shrunk by the body's radius from its true walls, and not from the seams at which it leads to another.
Dijkstra runs over a few points of each seam. A stretch is taken for straight until the best way uses it.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations, pairwise
from typing import Any

import numpy as np
import shapely
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import connected_components, dijkstra

from ..arrays import Array, norm
from .mesh import NavMesh, triangulate
from .patches import FENCE, SEAM, Plot, Plots, overlaps
from .paths import find_path

_INSET = 0.004  # metres by which a point keeps inside its polygon
_POINTS = 3, 8  # on a seam: the fewest and the most
_NEARBY = 3.0  # metres from a stop, within which it looks for ground
_OVER, _UNDER = 0.5, 3.0  # what each metre counts by which a stop is over that ground, or under it


@dataclass(frozen=True, eq=False)
class Link:
    """A way between two places other than by walking, such as a ladder."""

    ends: Array  # (end, xyz) on the ground
    cost: float  # metres of walking


@dataclass(frozen=True, eq=False)
class Stretch:
    plot: int
    line: Array  # (point, xy)
    passed: int  # how many of the stops lie behind it
    link: Link | None = None  # that it is left by


@dataclass(frozen=True, eq=False)
class _Spot:
    room: int
    point: Array  # (xy)
    miss: float  # how far that is from what was asked for


class Storeys:
    def __init__(self, plots: Plots, step: float, radius: float) -> None:
        self.plots = plots
        self.step = step
        self.owners: list[int] = []  # the plot of each room
        self.rooms: list[Plot] = []  # the parts of the plots on which the body's middle can be
        for at, polygon in enumerate(self._shrunk(radius) if radius else (polygon for polygon, _ in plots.each)):
            parts = [part for part in shapely.get_parts(polygon) if part.area > 0]
            self.owners += [at] * len(parts)
            self.rooms += [(part, plots[at][1]) for part in parts]
        self.tree = shapely.STRtree([polygon for polygon, _ in self.rooms])
        self.seams = [seam for pair in _touching(self.tree) for seam in self._seams(*pair)]
        self._meshes: dict[int, NavMesh] = {}

    def _shrunk(self, radius: float) -> list[Any]:
        plots = self.plots
        openings: list[dict[int, Any]] = [{} for _ in plots.each]
        for a, b in _touching(plots.tree):
            if shared := overlaps(plots[a], plots[b], self.step)[0]:
                openings[a][b] = openings[b][a] = shapely.union_all(shared)

        def walls_of(at: int) -> Any:
            leads_on = [plots[other][0].intersection(seam.buffer(SEAM)) for other, seam in openings[at].items()]
            return plots[at][0].boundary.difference(shapely.union_all(leads_on).buffer(-FENCE / 4))

        walls = list(map(walls_of, range(len(openings))))
        shrunk = []
        for (polygon, _), own, seams in zip(plots.each, walls, openings, strict=True):
            beyond = [walls[other].intersection(seam.buffer(radius)) for other, seam in seams.items()]
            shrunk.append(polygon.difference(shapely.union_all(shapely.buffer([own, *beyond], radius, quad_segs=3))))
        return shrunk

    def _seams(self, a: int, b: int) -> list[tuple[int, int, Array]]:
        """Returns the two rooms with some (point, xy), for each place at which one leads to the other."""
        found = []
        for part in overlaps(self.rooms[a], self.rooms[b], self.step)[0]:
            for inner in shapely.get_parts(part.buffer(-_INSET, join_style="mitre")):
                if not inner.is_empty:
                    shares = np.linspace(0, 1, int(np.clip(inner.length / 2, *_POINTS)), endpoint=False)
                    points = shapely.get_coordinates(inner.exterior.interpolate(shares, normalized=True))
                    rises = np.abs(self.rooms[a][1].heights(points) - self.rooms[b][1].heights(points))
                    found.append((a, b, points[rises <= max(self.step, rises.min())]))
        return found

    def _spot(self, point: Array, rooms: Array) -> _Spot | None:
        """Returns the place in these rooms that a stop is meant to be at."""
        place = shapely.Point(point[:2])
        spots = []
        for room in np.intersect1d(self.tree.query(place, "dwithin", _NEARBY), rooms).tolist():
            polygon, patch = self.rooms[room]
            if not (inner := polygon.intersection(place.buffer(2 * _NEARBY)).buffer(-_INSET)).is_empty:
                spot = shapely.get_coordinates(shapely.shortest_line(place, inner))[1]
                rise = point[2] - float(patch.heights(spot))
                spots.append(_Spot(room, spot, float(norm(spot - point[:2])) + max(_OVER * rise, -_UNDER * rise)))
        return min(spots, key=lambda spot: spot.miss, default=None)

    def _spots(self, stops: Array, links: Collection[tuple[_Spot, _Spot]]) -> list[_Spot]:
        """Returns one for each stop, all of which can be reached from the first. Or none."""
        every = np.arange(len(self.rooms))
        if (first := self._spot(stops[0], every)) is None:
            return []
        pairs = np.reshape([(a, b) for a, b, _ in self.seams] + [(a.room, b.room) for a, b in links], (-1, 2))
        groups = connected_components(csr_matrix((np.ones(len(pairs)), pairs.T), (len(every),) * 2), directed=False)[1]
        spots = [first, *filter(None, (self._spot(stop, every[groups == groups[first.room]]) for stop in stops[1:]))]
        return spots if len(spots) == len(stops) else []

    def miss(self, stops: Array) -> float:
        """Returns about how many metres in all the body stays from these (point, xyz)."""
        spots = self._spots(stops, ())
        return sum(spot.miss for spot in spots) if spots else np.inf

    def way(self, stops: Array, links: Sequence[Link] = ()) -> list[Stretch]:
        """Returns the way through (point, xyz), or as near to each as can be reached. Nothing if that is not near."""
        ends = {link: [self._spot(end, np.arange(len(self.rooms))) for end in link.ends] for link in links}
        joined = {link: (a, b) for link, (a, b) in ends.items() if a and b}
        legs = enumerate(pairwise(self._spots(stops, joined.values())), 1)
        return [stretch for passed, (start, end) in legs for stretch in self._leg(start, end, joined, passed)]

    def _leg(self, start: _Spot, end: _Spot, links: dict[Link, tuple[_Spot, _Spot]], passed: int) -> list[Stretch]:
        ends = [start, end, *(each for pair in links.values() for each in pair)]
        gates: list[tuple[tuple[int, ...], Array]] = [((spot.room,), spot.point[None]) for spot in ends]
        gates += [((a, b), points) for a, b, points in self.seams]
        points = np.vstack([own for _, own in gates])
        gate_of = np.repeat(np.arange(len(gates)), [len(own) for _, own in gates])
        firsts = np.r_[0, np.cumsum([len(own) for _, own in gates])]
        members: dict[int, list[int]] = {}
        for at, (rooms, _) in enumerate(gates):
            for room in rooms:
                members.setdefault(room, []).append(at)
        room_of = {pair: room for room, own in members.items() for pair in combinations(own, 2)}
        linked = {(2 + 2 * at, 3 + 2 * at): link for at, link in enumerate(links)}
        extra = {pair: link.cost for pair, link in linked.items() if pair not in room_of}
        pairs = [*room_of, *extra]
        blocks = [np.mgrid[firsts[a] : firsts[a + 1], firsts[b] : firsts[b + 1]].reshape(2, -1) for a, b in pairs]
        edges = np.hstack([np.zeros((2, 0), dtype=int), *blocks])
        straight = norm(points[edges[0]] - points[edges[1]]) + 1e-6
        while True:
            detours = np.repeat([extra.get(pair, 0.0) for pair in pairs], [block.shape[1] for block in blocks])
            graph = csr_matrix((straight + detours, edges), (len(points),) * 2)
            before = dijkstra(graph, directed=False, indices=1, return_predecessors=True)[1]
            nodes = [0]
            while nodes[-1] != 1:
                nodes.append(int(before[nodes[-1]]))
            stretches: list[Stretch] = []
            known = len(extra)
            for a, b in pairwise(nodes):
                pair = int(min(gate_of[[a, b]])), int(max(gate_of[[a, b]]))
                if pair not in room_of:
                    last = stretches.pop()
                    stretches.append(Stretch(last.plot, last.line, passed, linked[pair]))
                    continue
                line = self._line(room_of[pair], points[a], points[b])
                stretches.append(Stretch(self.owners[room_of[pair]], line, passed))
                if (detour := norm(np.diff(line, axis=0)).sum() - norm(points[b] - points[a])) > SEAM:
                    extra.setdefault(pair, detour)
            if len(extra) == known:
                return stretches

    def _line(self, room: int, start: Array, end: Array) -> Array:
        polygon = self.rooms[room][0]
        if polygon.covers(shapely.linestrings([start, end])):
            return np.array([start, end])
        if room not in self._meshes:
            self._meshes[room] = triangulate(polygon)
        path = find_path(self._meshes[room], start, end, _INSET / 4)
        return np.array([start, end]) if path is None else path.points(np.pi / 2)


def _touching(tree: shapely.STRtree) -> list[tuple[int, int]]:
    return [(a, b) for a, b in tree.query(tree.geometries, "intersects").T.tolist() if a < b]


storeys_of = lru_cache(maxsize=4)(Storeys)
