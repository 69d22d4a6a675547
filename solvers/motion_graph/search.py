"""Chooses the steps along a guide, after Mahmudi and Kallmann's "Fast Path Planning using Motion Graphs".

On a straight segment it repeats straight steps with a small correction. Near an arc it runs A* over the graph, inside
the corridor, until the body is aligned with the next segment.
"""

import heapq
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse.csgraph import dijkstra

from ..arrays import Array
from ..footprints.prints import Gait
from ..graphs import multigraph
from ..motion.track import Track
from ..progress import Progress
from ..rotations import wrap
from .graph import PROBE_TIMES, STAND, Edges, Graph
from .guide import Guide, Walls
from .labelling import TURNING
from .labels import Label
from .openings import Ending, closings
from .takes import OTHER_FOOT_FIRST
from .walks import RUNNING

# A cost of 1 is about a second of walking. Each of these costs 1 too.
_MISMATCH = 0.07  # in legs
_STEER = np.radians(15)  # in one step
_ASIDE = 0.3  # metres off the guide, for a second
_OFF_MARK, _OFF_FACING = 0.13, np.radians(15)  # in legs; what is left for `bending.py` to take up
_IN_WALL = 0.035  # metres
_GENERATED = 2.5  # per second, where there are clips to prefer
_MIRRORED = 0.04  # likewise, so that a limp stays on its own side where it can
_OTHER_GAIT = 9.0  # per second of walking, in a run
_SLOWING = 0.06  # of its speed, below the share that it is to keep
_KEPT_SPEED = 0.8
_MOST_SLOWING = 12.0
_HANDING_OVER = 0.5  # in legs: the way from an end in mid-stride over which it keeps its speed
_MOST_STEER = np.radians([0, 12, 30])
_BATCH = 32


@dataclass(frozen=True)
class Effort:
    breadth: int = 40  # the most states expanded at any one place along the guide, or 0 for no limit
    margin: float = 0.05  # metres from walls
    searches_all: bool = False  # no straight following, for comparison


@dataclass(frozen=True, eq=False)
class Plan:
    edges: Edges
    stands: Track  # at the start, and after each edge


@dataclass(frozen=True, eq=False)
class _States:
    """The successors of a batch, cheapest first."""

    stands: Track
    along: Array
    costs: Array
    edges: Array  # rows
    steers: Array
    parents: Array  # into the expanded states
    is_final: Array


def preferred_speed(graph: Graph, gait: Gait) -> float:
    """That of most of the library's own steady steps."""
    steady = graph.labels == (Label.RUN if gait == Gait.RUN else Label.STRAIGHT)
    own = steady & ~graph.is_generated
    return float(np.median(graph.speeds[own]) if own.sum() >= 4 else np.quantile(graph.speeds[steady], 0.7))


class Search:
    def __init__(self, graph: Graph, gait: Gait, speed: float, guide: Guide, walls: Walls, effort: Effort) -> None:
        """A `speed` of 0 is the library's own."""
        self.graph, self.guide, self.walls = graph, guide, walls
        self.gait, self.speed, self.effort = gait, speed or preferred_speed(graph, gait), effort
        self.is_speed_set = bool(speed)
        self.leg, self.tempo, self.expanded = graph.character.leg, graph.character.tempo, 0

    def _prepare(self, openings: Edges | None, ending: Ending) -> int:
        """Returns the node to begin at."""
        graph, edges = self.graph, self.graph.edges
        if self.gait != Gait.RUN and openings is None and ending.speed < RUNNING * self.tempo:
            edges = edges.rows(graph.labels[edges.step] != Label.RUN)
        if openings is not None:
            edges = edges.followed_by(openings)
        if ending.speed:
            edges = edges.rows(edges.target != STAND).followed_by(closings(graph, edges, ending))
            edges = edges.rows(np.argsort(edges.source, kind="stable"))
        self.edges = edges
        self.starts = np.searchsorted(edges.source, np.arange(graph.node_count + 2))
        self.seconds = (edges.last - edges.first) / graph.rate / self.tempo
        labels, speeds = graph.labels[edges.step], graph.speeds[edges.step]
        error = np.log(np.maximum(speeds, 1e-3) / self.speed)
        is_other_gait = np.isin(labels, (Label.STRAIGHT, Label.TURN)) & (self.gait == Gait.RUN)
        # Turns, starts and stops are slower by nature, and so is a run among furniture.
        error = np.where((error < 0) & (labels != Label.STRAIGHT), error / 2.5, error)
        most = np.where(self.is_speed_set & np.isin(labels, (Label.STRAIGHT, Label.TURN)), 25, 4)
        per_second = np.where(is_other_gait, _OTHER_GAIT, 1 + np.minimum((error / 0.2) ** 2, most))
        per_second += _GENERATED * graph.is_generated[edges.step] * (~graph.is_generated).any()
        per_second += (
            _MIRRORED * np.array([take.is_mirrored and not take.is_generated for take in graph.takes])[edges.take]
        )
        is_mirrored = np.array([take.is_mirrored for take in graph.takes])[edges.take]
        per_second += OTHER_FOOT_FIRST * (is_mirrored & (labels == Label.START))
        per_second *= np.exp(np.maximum(error, 0))  # or haste would be cheaper by the metre
        kept_speed = min(ending.speed or self.speed, self.speed)
        lacking = np.maximum(_KEPT_SPEED - graph.least_speeds[edges.step] / kept_speed, 0) / _SLOWING
        self.slowings = np.minimum(lacking**2, _MOST_SLOWING) * ~np.isin(labels, (Label.START, Label.STOP))
        handing_over = _HANDING_OVER * self.leg
        self.may_slow = (
            -np.inf if openings is None else handing_over,
            self.guide.length - handing_over if ending.speed else np.inf,
        )
        self.is_running = labels == Label.RUN
        self.costs = per_second * self.seconds + np.minimum(edges.mismatch / _MISMATCH, 2.4) ** 2
        self.stiffness = (
            np.maximum(speeds / self.tempo / 1.5, 1) ** 0.5 * np.sqrt(0.55 / np.clip(self.seconds, 0.3, 1.2)) / _STEER
        )

        is_straight = np.isin(labels, (Label.STRAIGHT, Label.RUN)) & (np.abs(edges.turn) < TURNING * self.seconds)
        is_straight &= edges.target != STAND
        per_metre = np.where(is_straight, self.costs / np.maximum(np.abs(edges.place), 1e-3), np.inf)
        self.values = np.zeros(graph.node_count + 1)
        for _ in range(12):
            offers = 0.25 * per_metre + 0.75 * self.values[edges.target]
            self.values = np.full(graph.node_count + 1, np.inf)
            np.minimum.at(self.values, edges.source, offers)
        self.offers, self.per_metre = offers, float(self.values.min()) / (1 - 0.75**12)
        cruising = is_straight & (offers < 1.4 * self.values.min())
        self.stride = float(np.median(np.abs(edges.place[cruising])))
        # Few steps lead into a run or an unusual clip, and few out of it. These two lead the search there.
        self.run_ups = self._least_to(self.costs - self.per_metre * np.abs(edges.place), edges.source[cruising])
        self.braking = self._least_to(np.abs(edges.place), np.array([STAND]))
        return STAND if openings is None else graph.node_count

    def _least_to(self, prices: Array, nodes: Array) -> Array:
        """(node): the least sum of the edges' prices on any way to one of these nodes."""
        count = self.graph.node_count + 1
        backward = multigraph(self.edges.target, self.edges.source, np.maximum(prices, 1e-6), count)
        return np.minimum(dijkstra(backward, indices=np.unique(nodes), min_only=True), 1e3)

    def run(
        self, start: Track, goal: complex, ending: Ending, openings: Edges | None, progress: Progress
    ) -> Plan | None:
        """`openings` are the edges to begin with, if not from standing."""
        node = self._prepare(openings, ending)
        self.goal = Track(goal, ending.heading)
        lead = self.stride * (4 if self.gait == Gait.RUN else 2)
        busy = self.guide.busy(lead, 0.5 * self.stride) | self.effort.searches_all
        busy[-round(2 * lead / self.guide.spacing) :] = True
        rows: list[int] = []
        stands, along = [start], 0.0
        while not rows or node != STAND:
            progress(along / self.guide.length)
            sample = min(int(along / self.guide.spacing), len(busy) - 1)
            if busy[sample] or not rows:
                calm = np.flatnonzero(~busy[sample:])
                found = self._a_star(
                    stands[-1], node, along, (sample + calm[0]) * self.guide.spacing if len(calm) else np.inf, progress
                )
                if found is None:
                    return None
            else:
                found = [self._straight_step(stands[-1], node, along)]
            rows += [row for row, _, _ in found]
            stands += [stand for _, stand, _ in found]
            node, along = self.edges.target[rows[-1]], found[-1][2]
        return Plan(
            self.edges.rows(rows),
            Track(np.array([each.places for each in stands]), np.array([each.headings for each in stands])),
        )

    def _straight_step(self, stand: Track, node: int, along: float) -> tuple[int, Track, float]:
        row = np.array([self.starts[node] + self.offers[self.starts[node] : self.starts[node + 1]].argmin()])
        steer = np.clip(self._correction(stand, row, np.array([along])), -_MOST_STEER[1], _MOST_STEER[1])
        after = self._stepped(stand, row, steer)
        return int(row[0]), after[0], float(self._progress(after, row, np.array([along]))[0][0])

    def _stepped(self, stands: Track, rows: Array, steers: Array) -> Track:
        return stands.then(Track(self.edges.place[rows] * np.exp(0.5j * steers), self.edges.turn[rows] + steers))

    def _correction(self, stands: Track, rows: Array, along: Array) -> Array:
        """The extra turn that would leave the body heading for the guide a little farther on, or end on the goal."""
        after, length = self._stepped(stands, rows, 0.0 * rows), np.abs(self.edges.place[rows])
        aim = self.guide.at(along + length + 1.2 * self.stride)[0]
        pursuit = 0.7 * wrap(np.angle(aim - after.places) - after.headings)
        homing = 2 * wrap(np.angle(self.goal.places - stands.places) - np.angle(after.places - stands.places))
        return np.where(self.edges.target[rows] == STAND, homing, pursuit)

    def _progress(self, stands: Track, rows: Array, along: Array) -> tuple[Array, Array]:
        length = np.abs(self.edges.place[rows])
        return self.guide.project(stands.places, along + length, along - 0.3 * length, along + 1.8 * length)

    def _a_star(
        self, start: Track, node: int, along: float, until: float, progress: Progress
    ) -> list[tuple[int, Track, float]] | None:
        """The edges, stands and distances along, until it is aligned past `until` or has stopped on the goal."""
        done: list[tuple[int, int, Track, float]] = [(-1, -1, start, along)]  # parent, edge, stand, along
        batches: list[tuple[_States, list[float], list[int]]] = []
        queue: list[tuple[float, int, int, float]] = []  # estimate, batch, place in it, cost of walls or -1 if unknown
        seen, crowding = set(), np.zeros(0x10000, dtype=int)
        fresh = [(0, node, start.places, start.headings, along, 0.0)]
        while fresh or queue:
            if fresh:
                states, estimates, keys = self._successors(fresh, until, crowding)
                batches.append((states, estimates, keys))
                if keys:
                    heapq.heappush(queue, (estimates[0], len(batches) - 1, 0, -1.0))
            picked: list[tuple[float, int, int, float]] = []
            while queue and len(picked) < _BATCH:
                entry = _, batch, at, walled = heapq.heappop(queue)
                states, estimates, keys = batches[batch]
                if walled < 0 and at + 1 < len(keys):
                    heapq.heappush(queue, (estimates[at + 1], batch, at + 1, -1.0))
                is_crowded = 0 < self.effort.breadth <= crowding[keys[at] & 0xFFFF] and not states.is_final[at]
                if (walled >= 0 or keys[at] not in seen) and not is_crowded:
                    seen.add(keys[at])
                    picked.append(entry)
            fresh = []
            chosen = [(batches[batch][0], at) for _, batch, at, _ in picked]
            for (estimate, batch, at, walled), (states, _), cost in zip(
                picked, chosen, self._wall_costs(chosen, done), strict=True
            ):
                if np.isinf(cost):
                    seen.discard(batches[batch][2][at])
                elif walled < 0 and cost > 0.05:
                    heapq.heappush(queue, (estimate + cost, batch, at, cost))
                elif states.is_final[at] and fresh:
                    heapq.heappush(queue, (estimate, batch, at, cost))  # until what was cheaper has been expanded
                else:
                    done.append((states.parents[at], states.edges[at], states.stands[at], states.along[at]))
                    if states.is_final[at]:
                        return self._way_to(done)
                    crowding[batches[batch][2][at] & 0xFFFF] += 1
                    stand, target = states.stands[at], self.edges.target[states.edges[at]]
                    fresh.append(
                        (len(done) - 1, target, stand.places, stand.headings, states.along[at], states.costs[at] + cost)
                    )
            self.expanded += len(fresh)
            progress(done[-1][3] / self.guide.length)
        return None

    @staticmethod
    def _way_to(done: list[tuple[int, int, Track, float]]) -> list[tuple[int, Track, float]]:
        way = [done[-1]]
        while way[-1][0] > 0:
            way.append(done[way[-1][0]])
        return [each[1:] for each in way[::-1]]

    def _successors(self, fresh: list[Any], until: float, crowding: Array) -> tuple[_States, list[float], list[int]]:
        """With the estimate of each one's whole cost, and a key that is equal for states that are much the same."""
        numbers, nodes, places, headings, along, costs = map(np.array, zip(*fresh, strict=True))
        edges, guide, leg = self.edges, self.guide, self.leg
        counts = self.starts[nodes + 1] - self.starts[nodes]
        parents = np.repeat(np.arange(len(nodes)), counts)
        rows = np.arange(counts.sum()) + np.repeat(self.starts[nodes] - np.cumsum(counts) + counts, counts)
        near = (edges.target[rows] != STAND) | (guide.length - along[parents] < np.abs(edges.place[rows]) + leg)
        parents, rows = parents[near], rows[near]
        wanted = self._correction(Track(places, headings)[parents], rows, along[parents])
        most = _MOST_STEER[:, None] / np.maximum(self.stiffness[rows] * _STEER, 1) ** 0.5
        choice, at = np.nonzero(np.abs(wanted) > np.vstack([-np.ones(len(rows)), most[:-1] + np.radians(3)]))
        parents, rows, steers = parents[at], rows[at], np.clip(wanted[at], -most[choice, at], most[choice, at])

        stands = self._stepped(Track(places, headings)[parents], rows, steers)
        further, aside = self._progress(stands, rows, along[parents])
        costs = (
            costs[parents]
            + self.costs[rows]
            + (steers * self.stiffness[rows]) ** 2
            + self.seconds[rows] * (aside / _ASIDE) ** 2
            + self.slowings[rows] * ((along[parents] < self.may_slow[0]) | (further > self.may_slow[1]))
        )
        bearing = wrap(stands.headings - guide.at(further)[1])
        left = min(until, guide.length) - further
        turning = guide.turning_ahead(further, 0.5 * self.stride) - guide.turning_ahead(
            np.array(min(until, guide.length)), 0
        )
        estimates = costs + 1.15 * self.per_metre * left + 0.7 * np.maximum(turning, 0) + 0.5 * bearing**2
        room_to_run = np.maximum(guide.length - further - 3 * self.stride, 0)
        estimates += np.minimum(
            self.run_ups[edges.target[rows]],
            (_OTHER_GAIT if self.gait == Gait.RUN else _GENERATED) * room_to_run / self.tempo**2,
        )

        stops, targets = edges.target[rows] == STAND, edges.target[rows]
        miss = (stands.places - self.goal.places) * np.exp(-1j * guide.at(further)[1]) / leg
        # Many steps can each be a little longer, which looks better than marking time on the goal.
        off_mark = np.hypot(miss.real / np.clip(np.sqrt(guide.length / self.stride / 1.5), 1, 2.2), miss.imag)
        off_facing = np.nan_to_num(wrap(stands.headings - self.goal.headings))
        estimates = np.where(stops, costs + (off_mark / _OFF_MARK) ** 2 + (off_facing / _OFF_FACING) ** 2, estimates)
        aligned = (
            (further >= until)
            & (aside < 0.15)
            & (np.abs(bearing) < np.radians(14))
            & (self.values[targets] < 2 * self.per_metre)
        )
        estimates = np.where(aligned, estimates + self.stride * (self.values[targets] - self.per_metre), estimates)
        inside = (aside < 0.4 + 0.6 * leg) & (further < min(until + 9 * self.stride, guide.length - 0.2 * leg))
        inside &= self.braking[targets] < guide.length - further + 0.5 * leg
        keys = self._keys(rows, stands, further, bearing)
        keys = np.where(stops, -(rows + len(edges) * numbers[parents]) * 0x10000 - 1, keys)
        inside &= aligned | (crowding[keys & 0xFFFF] < (self.effort.breadth or np.inf))
        kept = np.flatnonzero(
            np.where(stops, (off_mark < 3 * _OFF_MARK) & (np.abs(off_facing) < 2.3 * _OFF_FACING), inside)
        )
        kept = kept[np.argsort(estimates[kept], kind="stable")][: 8 * self.effort.breadth or None]
        columns = further, costs, rows, steers, numbers[parents], stops | aligned
        states = _States(stands[kept], *(column[kept] for column in columns))
        return states, estimates[kept].tolist(), keys[kept].tolist()

    def _keys(self, rows: Array, stands: Track, along: Array, bearing: Array) -> Array:
        """Bit fields. The lowest 16 bits are the place along the guide whose breadth is limited."""
        offset = (stands.places - self.guide.at(along)[0]) * np.exp(-1j * (stands.headings - bearing))
        cells = [
            self.edges.target[rows],
            np.rint(offset.imag / (0.15 * self.leg)) % 64,
            np.rint(bearing / np.radians(12)) % 64,
            np.rint(along / (0.17 * self.leg)) % 2,
            np.rint(along / (0.34 * self.leg)) % 0x8000,
            self.is_running[rows],
        ]
        return np.column_stack(cells).astype(np.int64) @ (1 << np.array([29, 23, 17, 16, 1, 0], dtype=np.int64))

    def _wall_costs(self, chosen: list[tuple[_States, int]], done: list[tuple[int, int, Track, float]]) -> list[float]:
        """Infinite for a step whose middle leaves the corridor."""
        if not chosen:
            return []
        starts = [done[states.parents[at]][2] for states, at in chosen]
        start = Track(np.array([[each.places] for each in starts]), np.array([[each.headings] for each in starts]))
        steps = self.edges.step[[states.edges[at] for states, at in chosen]]
        bends = np.array([states.steers[at] for states, at in chosen])[:, None] * PROBE_TIMES
        straight, outlines = self.graph.probes[0][steps], self.graph.probes[1][steps]
        stands = start.then(Track(straight.places * np.exp(0.5j * bends), straight.headings + bends))
        reach, margin = float(np.abs(outlines).max()), self.effort.margin
        room = self.walls.distances(stands.places, reach + margin)[0]
        close = np.nonzero(room < reach + margin)
        points = stands.places[close][:, None] + np.exp(1j * stands.headings[close])[:, None] * outlines[close]
        depths = np.zeros(room.shape)
        depths[close] = margin - self.walls.distances(points, 0.25)[0].min(axis=1, initial=np.inf)
        depths = np.maximum(depths, 0.8 * np.abs(outlines.imag).max(axis=2) - room)
        costs = np.minimum((np.maximum(depths, 0).max(axis=1) / _IN_WALL) ** 2 * 0.5, 60)
        return np.where(room.min(axis=1) < 0.08, np.inf, costs).tolist()
