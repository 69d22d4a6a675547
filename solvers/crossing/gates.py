"""Chooses where to cross: Dijkstra over the navigation mesh, with an edge for each lane from a wall to free ground.

A lane's price is first guessed, and it is measured only once the cheapest way goes through it.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import shapely
from scipy.sparse.csgraph import dijkstra

from ..arrays import UP, Array, ragged
from ..behaviour.kinds import Passage
from ..character.model import Character
from ..graphs import multigraph
from ..motion.track import as_places, as_points
from ..navigation.corridors import roadmap
from ..navigation.routes import Area
from ..world.terrain import Surfaces
from .barriers import HIGHEST_VAULT, WIDEST_SWING, Barrier, Lane, measure
from .feats import DEEPEST_VAULT, HIGHEST, LOWEST_DUCK, Crossing, Feat, feats_for

# In legs.
DEEPEST = 4.0
_SPACING = 0.4  # of lanes along a wall
_SAMPLING = 0.08  # along a lane
_LEVEL = 0.14  # between the floors on both sides
_LOWEST_WALL = 0.8  # what has a face here and at the highest vault is a wall
_DEEPEST_STEP = 0.45
_CRAMPED = {Feat.VAULT: 0.95}  # less room than this at a side costs
_ROOMY = 0.6  # likewise, for the other feats
_STRAIGHT_ON = 0.8  # what a lane on the straight line saves, since lengths on the mesh are a little long
_SKEW_COST = 1.0  # per radian
_SAME_PLACE = 0.3

_SKEWS = np.radians([0, 18, -18, 34, -34])
_CRAWLED = 0.48  # of the body's height: the least that it crawls under
_MOST_LANES = 6000
_MOST_MEASURED = 120
_SECONDS = 2.0  # that a crossing counts as, on a body of reference size
_WALKING = 1.33  # metres per second, likewise
_RUNNING_JUMP = 0.35  # of its price, in a run
_PLANNED = {"Crawl": 6.0, "Jump": 2.0}  # seconds, for what is left to the behaviour planner
_BARRED = 1e4  # metres


@dataclass(frozen=True, eq=False)
class Gate:
    entry: complex  # where a body can stand before it, and after it
    exit: complex
    barrier: Barrier
    feat: Feat | None  # None where there is none, or it is left to the behaviour planner
    price: float  # in metres of walking, beyond its length
    trouble: str = ""  # why it cannot be passed, and the cure

    @property
    def heading(self) -> float:
        return self.barrier.lane.heading

    @property
    def crossing(self) -> Crossing:
        assert self.feat is not None
        return Crossing(self.barrier, self.feat)


@dataclass(frozen=True, eq=False)
class Judge:
    """Says how a lane would be passed, and at what price."""

    character: Character
    area: Area
    ground: Surfaces
    radius: float
    costs: dict[str, float]  # of the behaviours that are turned on
    passages: dict[str, Passage]  # by name: the only way past
    runs: bool
    has_free_hands: bool
    failed: tuple[Gate, ...] = ()  # whose motion has touched something

    def price(self, feat: Feat) -> float:
        """Of a crossing, beyond that of walking for as long."""
        if feat.value not in self.costs or (feat == Feat.VAULT and not self.has_free_hands):
            return np.inf
        cost = self.costs[feat.value]
        if self.runs and feat in (Feat.JUMP, Feat.STEP_OVER):  # a runner would rather not break stride
            cost = cost * _RUNNING_JUMP if feat == Feat.JUMP else cost / _RUNNING_JUMP
        return max(cost - 0.6, 0.05) * _SECONDS * _WALKING * self.character.size

    def gate(self, lane: Lane, entry: complex, exit_: complex) -> Gate:
        leg = self.character.leg
        height = self.area.reach.height
        barrier = measure(
            lane, lane.depths(exit_) - self.radius / 2, self.area.obstacles, self.ground, self.radius, height, leg
        )
        marks = {self.passages[name] for name in barrier.names if name in self.passages}
        fitting = feats_for(barrier, self.character, height)
        allowed = [feat for feat in fitting if marks <= {Passage.DUCK if feat == Feat.DUCK else Passage.JUMP}]
        failed = {gate.feat for gate in self.failed if abs(gate.barrier.lane.origin - lane.origin) < _SAME_PLACE * leg}
        feat = min((feat for feat in allowed if feat not in failed), key=self.price, default=None)
        can_crawl = "Crawl" in self.costs and marks <= {Passage.CRAWL}
        can_crawl = can_crawl and _CRAWLED * height < barrier.underside < height
        is_tunnel = can_crawl and barrier.low is not None and barrier.low.depth > DEEPEST_VAULT * leg
        if feat and np.isfinite(self.price(feat)) and not is_tunnel:
            cramped = max(_CRAMPED.get(feat, _ROOMY) * leg - min(*barrier.sides, WIDEST_SWING * leg), 0)
            return Gate(entry, exit_, barrier, feat, self.price(feat) + 3 * cramped)
        if can_crawl or (not barrier.names and "Jump" in self.costs):
            planned = "Crawl" if can_crawl else "Jump"
            return Gate(entry, exit_, barrier, None, self.costs[planned] * _PLANNED[planned] * _WALKING)
        return Gate(entry, exit_, barrier, None, _BARRED, self._trouble(barrier, fitting, allowed))

    def _trouble(self, barrier: Barrier, fitting: list[Feat], allowed: list[Feat]) -> str:
        """Returns the end of a sentence that has named the barrier."""
        leg = self.character.leg
        low = barrier.low
        if fitting and not allowed:
            return "which it may only get past in another way; set its Get Past By to Its Shape."
        if off := [feat.value for feat in allowed if feat.value not in self.costs]:
            return f"and {off[0]} is turned off; turn it on under Behaviours, or open a way round."
        if allowed == [Feat.VAULT] and not self.has_free_hands:
            return "and it needs both hands to vault that; put down what it holds, or open a way round."
        if allowed:
            return "and there is too little room to get past it; make more room before it, behind it and at its sides."
        if low is None:
            least = LOWEST_DUCK * self.area.reach.height + 0.005
            return f"and this body ducks no lower than {least:.2f} m; raise it, or open a way round."
        if barrier.high:
            return f'and "{barrier.high.name}" leaves too little room above it; raise that, or open a way round.'
        highest = HIGHEST[Feat.VAULT if len(self.character.stance.arms) == 2 else Feat.STEP_OVER] * leg
        if low.height > highest:
            return (
                f"which is {low.height:.2f} m high, and this body gets over {highest - 0.005:.2f} m; "
                "lower it, or open a way round."
            )
        return f"which is {low.depth:.2f} m deep with no level top to stand on; level it, or open a way round."


@dataclass(frozen=True, eq=False)
class _Lanes:
    """Arrays with a row for each."""

    origins: Array
    ways: Array
    inwards: Array
    floors: Array
    entries: Array
    exits: Array
    guesses: Array  # of the price, which are meant to be low
    extras: Array  # that are added to it


class Gates:
    """The lanes that could shorten the way between two places. `round_about` is its length without any."""

    def __init__(self, judge: Judge, start: complex, goal: complex, round_about: float) -> None:
        self.judge = judge
        self.mesh = judge.area.mesh
        self.leg = judge.character.leg
        self.start = start
        self.goal = goal
        self.round_about = round_about

    def cheapest(self, progress: Callable[[], None]) -> list[Gate]:
        """Returns the gates on the cheapest way, in order. With no way, some have a trouble or there are none."""
        lanes = self._lanes
        if not len(lanes.origins):
            return []
        sources, targets, lengths, count = self._links
        rows = np.arange(len(lanes.origins))
        first = count - 2 * len(rows) - 2
        sources = np.r_[sources, first + 2 + rows]
        targets = np.r_[targets, first + 2 + len(rows) + rows]
        prices = lanes.guesses.copy()
        known: dict[int, Gate] = {}
        while True:
            progress()
            costs = np.r_[lengths, np.abs(lanes.exits - lanes.entries) + np.maximum(prices + lanes.extras, 0.01)]
            before = dijkstra(multigraph(sources, targets, costs, count), indices=first, return_predecessors=True)[1]
            nodes = [first + 1]
            while nodes[-1] >= 0:
                nodes.append(int(before[nodes[-1]]))
            used = [node - first - 2 for node in nodes[::-1] if first + 2 <= node < first + 2 + len(rows)]
            fresh = [row for row in used if row not in known]
            for row in fresh:
                lane = Lane(lanes.origins[row], lanes.ways[row], lanes.inwards[row], lanes.floors[row])
                known[row] = self.judge.gate(lane, lanes.entries[row], lanes.exits[row])
                is_alike = (np.abs(lanes.origins - lane.origin) < 1e-6) & ~np.isin(rows, list(known))
                prices[is_alike] = np.maximum(prices[is_alike], min(known[row].price, _BARRED / 100))
                prices[row] = known[row].price
            if len(known) > _MOST_MEASURED and fresh:
                prices[~np.isin(rows, list(known))] = np.inf
            elif not fresh:
                return [known[row] for row in used]

    @cached_property
    def _spots(self) -> tuple[Array, Array, Array, Array]:
        """The origin, the way and the inward of each lane to try, and what that adds to its price."""
        walls = as_places(self.mesh.walls)
        edges = walls[:, 1] - walls[:, 0]
        inwards = -1j * edges / np.abs(edges)
        # Walls that are shorter than the spacing share lanes, so that a round thing has no more than a square one.
        spacing = _SPACING * self.leg
        counts = np.maximum(np.rint(np.abs(edges) / spacing), 1).astype(int)
        owners, steps = ragged(np.zeros(len(walls), dtype=int), counts)
        origins = walls[owners, 0] + edges[owners] * (steps + 0.5) / counts[owners]
        cells = np.column_stack([as_points(origins)[:, :2] * 2 / spacing, np.angle(inwards[owners]) * 3]).round()
        kept = np.unique(cells, axis=0, return_index=True)[1]
        detours = np.abs(origins[kept] - self.start) + np.abs(origins[kept] - self.goal)
        order = np.argsort(detours, kind="stable")[: _MOST_LANES // len(_SKEWS)]
        kept = kept[order[detours[order] < self.round_about]]
        skews = np.tile(_SKEWS, len(kept))
        kept = kept.repeat(len(_SKEWS))

        line = self.goal - self.start
        with np.errstate(divide="ignore", invalid="ignore"):
            along = ((self.start - walls[:, 0]) * np.conj(line)).imag / (edges * np.conj(line)).imag
            crossed = walls[:, 0] + along * edges
            done = ((crossed - self.start) / line).real
        met = np.flatnonzero((along >= 0) & (along <= 1) & (done > 0) & (done < 1) & ((line / inwards).real > 0))
        straight = np.angle(line / inwards[met]).clip(-_SKEWS.max(), _SKEWS.max())
        skews = np.r_[skews, straight, straight / 2, 0 * straight]
        inwards = np.r_[inwards[owners[kept]], np.tile(inwards[met], 3)]
        savings = np.r_[0.0 * kept, np.repeat([1.0, 0.75, 0.5], len(met))] * _STRAIGHT_ON
        extras = (_SKEW_COST * skews**2 - savings) * self.leg
        return np.r_[origins[kept], np.tile(crossed[met], 3)], inwards * np.exp(1j * skews), inwards, extras

    @cached_property
    def _lanes(self) -> _Lanes:
        judge = self.judge
        area = judge.area
        origins, ways, inwards, extras = self._spots
        core = area.mesh.region.buffer(-0.95 * judge.radius, quad_segs=3)
        shapely.prepare(core)

        def are_free(places: Array) -> Array:
            return shapely.contains_xy(core, places.real, places.imag)

        entries = origins - ways * 1.1 * judge.radius / (ways / inwards).real
        rows = np.flatnonzero(are_free(entries))
        floors = np.zeros(len(origins))
        floors[rows] = area.walkable.heights(as_points(entries[rows])[:, :2])
        guesses = np.zeros(len(origins))
        guesses[rows] = self._walled(origins[rows], floors[rows])
        rows = rows[guesses[rows] < self.round_about]
        along = np.arange(judge.radius, DEEPEST * self.leg + 2 * judge.radius, _SAMPLING * self.leg)
        is_free = are_free(origins[rows, None] + ways[rows, None] * along)
        exits = origins.copy()
        exits[rows] += ways[rows] * along[is_free.argmax(axis=1)]
        rows = rows[is_free.any(axis=1)]
        rows = rows[np.abs(area.walkable.heights(as_points(exits[rows])[:, :2]) - floors[rows]) < _LEVEL * self.leg]
        guesses = np.maximum(guesses[rows], self._guessed(origins[rows], exits[rows], floors[rows]))
        least = np.abs(entries - self.start) + np.abs(exits - entries) + np.abs(self.goal - exits)
        is_useful = least[rows] + guesses + extras[rows] < self.round_about
        rows = rows[is_useful]
        return _Lanes(
            origins[rows],
            ways[rows],
            inwards[rows],
            floors[rows],
            entries[rows],
            exits[rows],
            guesses[is_useful],
            extras[rows],
        )

    @property
    def _solids(self) -> list[Surfaces]:
        return [each for each in (self.judge.area.obstacles, self.judge.ground) if len(each)]

    def _walled(self, origins: Array, floors: Array) -> Array:
        """Returns no price, or a barred one for a wall that is too high, or infinity if that is over the head."""
        heights = np.array([_LOWEST_WALL * self.leg, 1.05 * HIGHEST_VAULT * self.leg, self.judge.area.reach.height])
        points = (as_points(origins) + floors[:, None] * UP)[:, None] + heights[:, None] * UP
        has_face = np.zeros(points.shape[:2], dtype=bool)
        for solid in self._solids:
            has_face |= solid.tree.are_near(points, 0.03)
        return np.where(has_face[:, 0] & has_face[:, 1], np.where(has_face[:, 2], np.inf, _BARRED), 0.0)

    def _guessed(self, origins: Array, exits: Array, floors: Array) -> Array:
        """Returns the price of the cheapest feat that the heights at a few places allow."""
        judge = self.judge
        places = origins[:, None] + (exits - origins)[:, None] * np.linspace(0.03, 0.8, 6)
        points = as_points(places) + (floors[:, None, None] + 1.05 * HIGHEST_VAULT * self.leg) * UP
        tops = np.full(len(origins), -np.inf)
        for solid in self._solids:
            tops = np.maximum(tops, solid.tree.heights(points).max(axis=1) - floors)
        is_deep = np.abs(exits - origins) > 1.3 * judge.radius + (_DEEPEST_STEP + 2 * _SAMPLING) * self.leg
        prices = np.where(tops < _LEVEL * self.leg, min(judge.price(Feat.DUCK), judge.price(Feat.JUMP), 20.0), _BARRED)
        for feat, highest in HIGHEST.items():
            can = (tops <= highest * self.leg) & ~(is_deep & (feat == Feat.STEP_OVER))
            prices = np.where(can, np.minimum(prices, judge.price(feat)), prices)
        return prices

    @cached_property
    def _links(self) -> tuple[Array, Array, Array, int]:
        """The sources, the targets and the lengths of the edges on free ground, and how many nodes there are.

        The roadmap's nodes come first, then the start and the goal, all entries and all exits.
        """
        lanes = self._lanes
        roads = roadmap(self.mesh, self.judge.radius)
        ends = np.r_[self.start, self.goal, lanes.entries, lanes.exits]
        places = np.r_[as_places(roads.places), ends]
        nodes = len(roads.places) + np.arange(len(ends))
        triangles = self.mesh.locate_all(as_points(ends)[:, :2])
        is_source = np.r_[True, False, np.repeat([False, True], len(lanes.entries))]
        own, others = roads.around_all(triangles)
        leaving = is_source[own]
        first, second = np.nonzero(triangles[is_source, None] == triangles[~is_source])
        inner = np.repeat(np.arange(len(roads.places)), np.diff(roads.starts))
        sources = np.r_[inner, nodes[own[leaving]], others[~leaving], nodes[is_source][first]]
        targets = np.r_[roads.targets, others[leaving], nodes[own[~leaving]], nodes[~is_source][second]]
        return sources, targets, np.abs(places[sources] - places[targets]) + 1e-9, len(places)
