"""Every move in every heading, rounded so that it ends on a cell, in a heading, after a whole number of ticks.

States that are alike are then equal, so merging them loses no plan.
"""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from ..arrays import Array, ragged
from ..recent import Recent
from .field import Field
from .kinds import Passage, State
from .moves import HEADINGS, Move
from .passages import find_passages
from .repertoire import Repertoire

CELLS_PER_STRIDE = 3
# The directions of a stride's nearest cells.
ANGLES = np.unwrap(np.angle(np.round(CELLS_PER_STRIDE * np.exp(2j * np.pi * np.arange(HEADINGS) / HEADINGS))))
_RUNNING_JUMP = 1.35  # times the cost, or its speed would make it the way over every little thing
NODES = len(State) * HEADINGS  # a node is state * HEADINGS + heading


@dataclass(frozen=True, eq=False)
class Lists:
    """A list of values for each row."""

    starts: Array
    values: tuple[Array, ...]

    @classmethod
    def of(cls, lists: list[tuple[Array, ...]]) -> "Lists":
        return cls(
            np.r_[0, np.cumsum([len(each[0]) for each in lists])], tuple(map(np.concatenate, zip(*lists, strict=True)))
        )

    def spread(self, rows: Array) -> tuple[Array, ...]:
        """For each value of these rows, its place in `rows`, and then the values."""
        owners, at = ragged(self.starts[rows], self.starts[rows + 1] - self.starts[rows])
        return owners, *(values[at] for values in self.values)


_all_probes = Recent[Lists](8)


@cache
def chord(step: complex) -> Array:
    """The neighbouring cells that lead from 0 to this one, with 0 itself."""
    return np.round(np.linspace(0, step, int(max(abs(step.real), abs(step.imag))) + 1))


class Lattice:
    """Arrays have a row for each move in each heading, in order of the node that it leaves."""

    def __init__(self, repertoire: Repertoire, costs: dict[str, float], field: Field) -> None:
        """`costs` are per second, for the behaviours that may be used."""
        self.repertoire, self.field = repertoire, field
        pairs = [(move, heading) for move in repertoire.moves if move.behaviour in costs for heading in range(HEADINGS)]
        pairs.sort(key=lambda pair: pair[0].before * HEADINGS + pair[1])
        self.moves, headings = [move for move, _ in pairs], np.array([heading for _, heading in pairs], dtype=int)
        places, turns, seconds, before, after, self.passages = (
            np.array([getattr(move, name) for move in self.moves])
            for name in ("place", "turn", "seconds", "before", "after", "passage")
        )
        self.sources, self.targets = before * HEADINGS + headings, after * HEADINGS + (headings + turns) % HEADINGS
        self.firsts = np.searchsorted(self.sources, np.arange(NODES + 1))
        self.steps = np.round(places * np.exp(1j * ANGLES[headings]) / field.cell)
        self.shifts, self.ticks = (
            field.shifts(self.steps),
            np.maximum(np.rint(seconds / repertoire.tick), 1).astype(int),
        )
        # Rounding must not make one direction cheaper than another.
        travels = (before != State.STAND) & (after != State.STAND)
        stretch = np.where(travels, np.abs(self.steps) * field.cell / np.maximum(np.abs(places), 1e-9), 1)
        self.costs = np.array([costs[move.behaviour] for move in self.moves]) * seconds * stretch
        self.costs *= np.where((self.passages == Passage.JUMP) & (before == State.JOG), _RUNNING_JUMP, 1)
        self.toll = field.cell / repertoire.walking_speed  # for a cell: as much as walking it
        chords = {step: chord(step) for step in set(self.steps.tolist())}
        lists = {step: (field.shifts(cells), np.abs(np.diff(cells, prepend=0))) for step, cells in chords.items()}
        self.chords = Lists.of([lists[step] for step in self.steps.tolist()])

    @cached_property
    def openings(self) -> Array:
        """cell * rows + row, sorted, for the ducks, crawls and jumps that can be made."""
        shaped = np.flatnonzero(self.passages != Passage.UPRIGHT)
        if self.field.is_open or not len(shaped):
            return np.array([np.iinfo(np.int64).max])
        options = [(self.moves[row], ANGLES[self.sources[row] % HEADINGS], chord(self.steps[row])) for row in shaped]
        found = [
            cells * len(self.moves) + row for row, cells in zip(shaped, find_passages(self.field, options), strict=True)
        ]
        return np.sort(np.concatenate([*found, [np.iinfo(np.int64).max]]))

    @cached_property
    def has_opening(self) -> Array:
        """(cell)"""
        return np.bincount(self.openings[:-1] // len(self.moves), minlength=len(self.field.upright)) > 0

    @cached_property
    def fastest(self) -> float:
        """In cells per tick."""
        return float((np.abs(self.steps) / self.ticks).max())

    @cached_property
    def cheapest_tick(self) -> float:
        return float((self.costs / self.ticks).min())

    def prices(self, cells: Array, rows: Array) -> Array:
        """What each move costs from its cell, or infinity where the set is in the way."""
        field, is_upright = self.field, self.passages[rows] == Passage.UPRIGHT
        owners, shifts, lengths = self.chords.spread(rows)
        passed = np.clip(cells[owners] + shifts, 0, len(field.tolls) - 1)
        tolls = np.bincount(owners, field.tolls[passed] * lengths, len(rows)) * is_upright
        keys = cells * len(self.moves) + rows
        fits = np.bincount(owners, ~field.upright[passed], len(rows)) == 0
        fits[~is_upright] = self.openings[np.searchsorted(self.openings, keys[~is_upright])] == keys[~is_upright]
        return np.where(fits, self.costs[rows] + self.toll * tolls, np.inf)

    @cached_property
    def probes(self) -> Lists:
        """The places and ticks, from a move's start, at which discs of the body's half-width cover it."""
        key = (self.repertoire, frozenset(move.behaviour for move in self.moves), self.field.radius, self.field.cell)
        return _all_probes.get(key, self._new_probes)

    def _new_probes(self) -> Lists:
        known = {move: _probes(move, self.field.radius, self.repertoire.tick) for move in set(self.moves)}
        lists: list[tuple[Array, ...]] = []
        for move, source, step, ticks in zip(self.moves, self.sources, self.steps, self.ticks, strict=True):
            places, progress, times = known[move]
            way = np.exp(1j * ANGLES[source % HEADINGS])
            lists.append((places * way + progress * (step * self.field.cell - move.place * way), times * ticks))
        return Lists.of(lists)


def _probes(move: Move, radius: float, tick: float) -> tuple[Array, Array, Array]:
    """Places, and the shares of its way and of its time."""
    piece, times = move.pieces[0], np.linspace(0, 1, max(round(move.seconds / tick), 1) + 1)[1:]
    frames = np.rint(times * (piece.last - piece.first)).astype(int)
    stands, local = piece.bent(move.place, move.angle)[frames], piece.take.local
    poses = local.take(piece.first + frames)
    ahead = piece.take.character.outline_points(poses)[..., 0].reshape(len(frames), -1)
    ends = np.column_stack([np.minimum(ahead.min() + radius, 0 * times), np.maximum(ahead.max() - radius, 0 * times)])
    count = int(np.ceil(np.ptp(ends) / (1.5 * radius))) + 1
    places = stands.places[:, None] + np.linspace(ends[:, 0], ends[:, 1], count).T * np.exp(
        1j * stands.headings[:, None]
    )
    return places.ravel(), piece.progress[frames].repeat(count), times.repeat(count)
