"""The tree search of Lau and Kuffner's "Behavior Planning for Character Animation", as A* on many states at once.

A state is a cell, a heading, a behaviour's postcondition and a time. Obstacles are looked up at the time that the body
meets them.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Array, ragged
from ..progress import Progress
from .guide import Guide
from .lattice import NODES, Lattice
from .timetable import Timetable
from .traffic import Traffic

_BAND = 0.125  # estimates that differ by less than this are expanded together
_WAITING = 0.7  # about what a second of it costs
_BATCH = 400, 4000  # the fewest moves that are tried together, and the most
_COST, _CELL, _ROW, _TICK, _PARENT = range(5)  # a waiting move has the cost, cell and tick that it starts from


@dataclass(frozen=True)
class Effort:
    """The default finds the very cheapest plan. The rest find a good one sooner."""

    weight: float = 1.0  # of the guide
    ticks: int = 1  # times within this many are taken to be alike
    minds_time_everywhere: bool = True  # or only near what moves


@dataclass(frozen=True, eq=False)
class Query:
    lattice: Lattice
    traffic: Traffic
    start: int  # cell
    node: int
    goals: Array  # cells
    misses: Array  # (goal): what it costs to end there
    ends: Array  # the nodes that it may end on
    begins: float = 0.0  # in the traffic's seconds
    tick: float = 0.135  # seconds, at this character's pace
    deadline: float = np.inf  # ticks
    stays: float = np.inf  # seconds for which it must be able to stand on the goal
    caution: float = 0.0  # metres
    timetable: Timetable | None = None

    def blocked(self, cells: Array, rows: Array, ticks: Array) -> Array:
        """Whether something that moves is in the way of each move."""
        if not self.traffic.movers:
            return np.zeros(len(cells), dtype=bool)
        owners, places, times = self.lattice.probes.spread(rows)
        places, seconds = self.lattice.field.places(cells)[owners] + places, self.seconds(ticks[owners] + times)
        around = self.caution * 1j ** np.arange(4 if self.caution else 1)
        hits = np.any([self.traffic.blocks(places + offset, seconds) for offset in around], axis=0)
        return np.bincount(owners, hits, len(cells)) > 0

    def seconds(self, ticks: Any) -> Any:
        return self.begins + ticks * self.tick

    def endings(self, cells: Array, nodes: Array, ticks: Array) -> Array:
        """What it adds to end the plan in each state, or infinity."""
        matches = (cells[:, None] == self.goals) & np.isin(nodes, self.ends, kind="table")[:, None]
        found, costs = np.flatnonzero(matches.any(axis=1)), np.full(len(cells), np.inf)
        if len(found):
            places = self.lattice.field.places(cells[found])
            found = found[self.traffic.leaves_alone(places, self.seconds(ticks[found]), self.stays)]
            costs[found] = self.misses[matches[found].argmax(axis=1)]
        return costs


@dataclass(frozen=True, eq=False)
class Outcome:
    rows: list[int]  # of the lattice. Without a plan, they lead as near to the goal as the search came
    cost: float  # infinite without a plan
    expanded: int
    is_exhausted: bool = False  # there is no plan, and not just none within the budget


def search(query: Query, guide: Guide, budget: int, effort: Effort, progress: Progress = lambda share: None) -> Outcome:
    """`budget` is the most states to expand."""
    tree, queue, start = (
        _Tree(query, effort),
        _Queue(),
        (np.array([query.start]), np.array([query.node]), np.array([0])),
    )
    queue.put(*_successors(query, guide, effort.weight, *start, np.zeros(1), np.array([-1])))
    best, nearest, whole = (np.inf, -1), (np.inf, -1), float(guide.left(query.start, query.node)) + 1e-6
    while tree.count < budget and queue.least < best[0] - 1e-9 and not (effort.weight > 1 and best[1] >= 0):
        cells, nodes, ticks, costs, numbers = tree.grow(queue.take())
        if len(cells):
            totals, left = costs + query.endings(cells, nodes, ticks), guide.left(cells, nodes)
            best = min(best, (totals.min(), numbers[totals.argmin()])) if np.isfinite(totals).any() else best
            nearest = min(nearest, (left.min(), numbers[left.argmin()]))
            queue.put(*_successors(query, guide, effort.weight, cells, nodes, ticks, costs, numbers))
        progress(1 - min(nearest[0] / whole, 1))
    if best[1] >= 0:
        return Outcome(tree.rows_to(best[1]), float(best[0]), tree.count)
    return Outcome(tree.rows_to(nearest[1]), np.inf, tree.count, tree.count < budget and effort.minds_time_everywhere)


class _Queue:
    """Moves that wait their turn, in bands of their estimates."""

    def __init__(self) -> None:
        self._bands: dict[int, list[Array]] = {}

    @property
    def least(self) -> float:
        """No estimate is lower."""
        return min(self._bands, default=np.inf) * _BAND

    def put(self, estimates: Array, moves: Array) -> None:
        bands = (estimates / _BAND).astype(np.int32)
        order = np.argsort(bands, kind="stable")
        bands, moves = bands[order], moves[order]
        firsts = np.flatnonzero(np.diff(bands, prepend=-1)).tolist()
        for band, first, last in zip(bands[firsts].tolist(), firsts, [*firsts[1:], None], strict=False):
            self._bands.setdefault(band, []).append(moves[first:last])

    def take(self) -> Array:
        taken: list[Array] = []
        count = 0
        while self._bands and count < _BATCH[0]:
            waiting = self._bands[band := min(self._bands)]
            while waiting and count < _BATCH[1]:
                taken.append(waiting.pop())
                count += len(taken[-1])
            if not waiting:
                del self._bands[band]
        return np.concatenate(taken)


class _Tree:
    """The states that have been reached, each by its cheapest way so far."""

    def __init__(self, query: Query, effort: Effort) -> None:
        self.query, self.effort, self.count = query, effort, 0
        self._costs: dict[int, float] = {}
        self._links: list[Array] = [np.zeros((0, 2), dtype=int)]
        settles = (query.traffic.settles - query.begins) / query.tick + 1 if query.traffic.movers else 0
        self._last_tick = int(
            query.deadline if np.isfinite(query.deadline) else max(settles, 0)
        )  # later ones are alike

    def grow(self, batch: Array) -> tuple[Array, ...]:
        """Makes the moves that are free. Returns the cells, nodes, ticks, costs and numbers of the new states."""
        query, lattice = self.query, self.query.lattice
        cells, rows, ticks, parents = batch[:, _CELL:].astype(int).T
        ends, times = (
            cells + lattice.shifts[rows],
            np.minimum(ticks + lattice.ticks[rows], self._last_tick) // self.effort.ticks,
        )
        if not self.effort.minds_time_everywhere:
            times *= query.traffic.is_near(lattice.field.places(ends))
        keys = (ends * NODES + lattice.targets[rows]) * (self._last_tick + 1) + times
        costs = batch[:, _COST] + lattice.prices(cells, rows)
        known = np.array([self._costs.get(key, np.inf) for key in keys.tolist()])
        new = np.flatnonzero(costs < known - 1e-9)
        new = new[~query.blocked(cells[new], rows[new], ticks[new])]
        new = new[np.argsort(costs[new], kind="stable")]
        new = new[np.unique(keys[new], return_index=True)[1]]
        self._costs.update(zip(keys[new].tolist(), costs[new].tolist(), strict=True))
        self._links.append(np.column_stack([parents[new], rows[new]]))
        rows, self.count = rows[new], self.count + len(new)
        numbers = np.arange(self.count - len(new), self.count)
        return (
            cells[new] + lattice.shifts[rows],
            lattice.targets[rows],
            ticks[new] + lattice.ticks[rows],
            costs[new],
            numbers,
        )

    def rows_to(self, number: int) -> list[int]:
        links, rows = np.concatenate(self._links), []
        while number >= 0:
            number, row = links[number]
            rows.append(int(row))
        return rows[::-1]


def _successors(
    query: Query, guide: Guide, weight: float, cells: Array, nodes: Array, ticks: Array, costs: Array, numbers: Array
) -> tuple[Array, Array]:
    """The estimates, and the moves. Whether a move fits is only looked at when its turn comes."""
    lattice = query.lattice
    owners, rows = ragged(lattice.firsts[nodes], lattice.firsts[nodes + 1] - lattice.firsts[nodes])
    usable = (lattice.passages[rows] == 0) | lattice.has_opening[cells][owners]
    owners, rows = owners[usable], rows[usable]
    ends = np.clip(cells[owners] + lattice.shifts[rows], 0, len(lattice.field.upright) - 1)
    left = guide.left(ends, lattice.targets[rows])
    if query.timetable:
        left = left + _WAITING * query.timetable.delay(ends, query.seconds(ticks[owners] + lattice.ticks[rows]))
    elif np.isinf(query.stays) and query.traffic.movers:  # it cannot be over until the last of them has passed the goal
        until = query.traffic.last_visit(lattice.field.places(query.goals)) - query.seconds(
            ticks[owners] + lattice.ticks[rows]
        )
        waiting = until / query.tick * lattice.cheapest_tick
        left = np.maximum(left, waiting) + (0.15 * left if weight > 1 and waiting.max(initial=0) > 0 else 0)
    if np.isfinite(query.deadline):
        spare = query.deadline - ticks[owners] - lattice.ticks[rows]
        away = np.abs(lattice.field.places(ends) - lattice.field.places(query.goals[0])) / lattice.field.cell - 2
        late = np.maximum(left - spare * lattice.repertoire.tick, 0)  # a second of walking costs about 1
        left = np.where(np.maximum(away, 0) / lattice.fastest > spare, np.inf, left + late * (weight > 1))
    kept = np.isfinite(left)
    owners, rows = owners[kept], rows[kept]
    estimates = costs[owners] + lattice.costs[rows] + weight * left[kept]
    return estimates, np.column_stack([costs[owners], cells[owners], rows, ticks[owners], numbers[owners]])
