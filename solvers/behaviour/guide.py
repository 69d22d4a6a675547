"""Lower bounds on what is left to pay, which lead the search."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import dijkstra

from ..arrays import Array
from ..graphs import multigraph
from .kinds import Passage, State
from .lattice import NODES, Lattice
from .moves import HEADINGS

_NEIGHBOURS = np.array([1, 1 + 1j, 1j, -1 + 1j, -1, -1 - 1j, -1j, 1 - 1j])

_LAYERS = np.array([{State.STAND: 1, State.DUCK: 2, State.CRAWL: 3}.get(state, 0) for state in State])


@dataclass(frozen=True, eq=False)
class Guide:
    by_cell: Array  # (layer, cell)
    layers: Array  # (node)
    by_node: Array  # what turning and stopping add to that

    def left(self, cells: Any, nodes: Any) -> Array:
        return self.by_cell[self.layers[nodes], cells] + self.by_node[nodes]


class Atlas:
    """Distance over the navigation mesh's ground, with an edge added for each duck, crawl and jump.

    Any plan is a way through it that costs no more, once heading and time are forgotten. So it never overestimates,
    whatever the behaviours cost. Where there are such edges, standing, ducking and crawling are layers of their own, so
    that getting down and up is counted too.
    """

    def __init__(self, lattice: Lattice) -> None:
        self.lattice, self._is_upright = lattice, lattice.passages == Passage.UPRIGHT
        lengths = np.abs(lattice.steps)
        self._per_cell = float((lattice.costs / np.maximum(lengths, 1e-9))[self._is_upright].min())
        self._by_neighbours = self._per_cell * np.add.reduceat(lattice.chords.values[1], lattice.chords.starts[:-1])
        self._excess = np.maximum(lattice.costs - self._by_neighbours, 0) * self._is_upright
        self._layers = np.repeat(_LAYERS, HEADINGS) * (len(lattice.openings) > 1)

    @cached_property
    def _backward(self) -> csr_matrix:
        lattice, field = self.lattice, self.lattice.field
        cells, edges = np.flatnonzero(field.upright), []
        for shift, length in zip(field.shifts(_NEIGHBOURS), np.abs(_NEIGHBOURS), strict=True):
            starts = cells[field.upright[cells + shift]]
            edges.append(
                (starts, starts + shift, length * (self._per_cell + lattice.toll * field.tolls[starts + shift]))
            )
        shortcuts = np.flatnonzero(self._is_upright & (lattice.costs < self._by_neighbours - 1e-9))
        shortcuts = shortcuts[np.argsort(lattice.costs[shortcuts], kind="stable")]
        for row in shortcuts[np.unique(lattice.shifts[shortcuts], return_index=True)[1]]:
            starts, tolls = cells, np.zeros(len(cells))
            for shift, length in zip(*lattice.chords.spread(np.array([row]))[1:], strict=True):
                fits = field.upright[starts + shift]
                starts, tolls = starts[fits], (tolls + length * field.tolls[starts + shift])[fits]
            edges.append((starts, starts + lattice.shifts[row], lattice.costs[row] + lattice.toll * tolls))
        (starts, rows), count = np.divmod(lattice.openings[:-1], len(lattice.moves)), len(field.upright)
        before, after = (self._layers[nodes] for nodes in (lattice.sources, lattice.targets))
        edges.append(
            (starts + count * before[rows], starts + lattice.shifts[rows] + count * after[rows], lattice.costs[rows])
        )
        if len(rows):
            shares = (
                self._excess / np.maximum(before + after, 1) + 1e-12
            )  # a shuffle both leaves a stand and ends in one
            for layers, pair in ((before, (cells + count, cells)), (after, (cells, cells + count))):
                is_way = self._is_upright & (layers == 1) & ((lattice.steps != 0) | (before != after))
                edges.append((*pair, np.full(len(cells), shares[is_way].min())))
        starts, ends, costs = map(np.concatenate, zip(*edges, strict=True))
        return multigraph(ends, starts, costs, count * (self._layers.max() + 1))

    def guide(self, start: int, goals: Array, ends: Array) -> Guide:
        """For ending on one of these cells, in one of these nodes. It is infinite at the start if there is no way."""
        field = self.lattice.field
        standing = self._layers[State.STAND * HEADINGS] * len(field.upright)
        sources = (goals + np.unique(self._layers[ends])[:, None] * len(field.upright)).ravel()
        limit = self._per_cell * (1.35 * np.abs(field.places(goals) - field.places(start)).min() / field.cell + 25)
        costs = dijkstra(self._backward, indices=sources, min_only=True, limit=limit)
        if costs[start + standing] > limit - 12 * self._per_cell:
            costs, limit = dijkstra(self._backward, indices=sources, min_only=True), np.inf
        by_cell = np.minimum(costs, limit).reshape(-1, len(field.upright))
        by_cell[:2, ~field.upright] = np.inf
        return Guide(by_cell, self._layers, np.zeros(NODES) if standing else self._finishing(ends))

    def straight_guide(self, goals: Array) -> Guide:
        """As the crow flies, to compare with."""
        field, lattice = self.lattice.field, self.lattice
        places = field.places(np.arange(len(field.upright)))
        per_metre = (lattice.costs / np.maximum(np.abs(lattice.steps), 1e-9)).min() / field.cell
        return Guide(
            per_metre * np.abs(places[:, None] - field.places(goals)).min(axis=1)[None],
            np.zeros(NODES, dtype=int),
            np.zeros(NODES),
        )

    def nearest(self, start: int, goal: int) -> Array:
        """The cells of the way to wherever is nearest to a goal that cannot be reached."""
        field, count = self.lattice.field, len(self.lattice.field.upright)
        costs, before = dijkstra(self._backward.T.tocsr(), indices=start, return_predecessors=True)
        cells = np.flatnonzero(np.isfinite(costs[:count]))
        way = [cells[np.abs(field.places(cells) - field.places(goal)).argmin()]]
        while before[way[-1]] >= 0:
            way.append(before[way[-1]])
        return np.array(way[::-1]) % count

    def _finishing(self, ends: Array) -> Array:
        lattice = self.lattice
        return dijkstra(
            multigraph(lattice.targets, lattice.sources, self._excess + 1e-12, NODES), indices=ends, min_only=True
        )
