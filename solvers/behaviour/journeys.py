"""Plans and performs the way from one stand to another, or says what is in the way."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import shapely

from ..arrays import Array, norm
from ..entrance import Entrance
from ..errors import FootworkError
from ..footprints.style import Style
from ..motion_graph.generated import standing_pose
from ..motion_graph.grounding import Ground
from ..motion_graph.guide import Walls
from ..navigation.corridors import narrowest_gap
from ..navigation.routes import Clearance, require_room, wall_at
from ..rotations import wrap
from ..track import Track, as_places, as_points
from . import generated
from .guide import Atlas, Guide
from .kinds import Passage, State
from .lattice import ANGLES, Lattice
from .moves import HEADINGS, Move, Piece
from .performing import Part, Script, Staging, perform
from .search import Effort, Outcome, Query, search
from .traffic import INTERVAL, Traffic

# With the share of the budget that each may use.
_EXACT, _QUICK = (Effort(), 0.1), (Effort(1.12, 4, minds_time_everywhere=False), 0.4)
_TIMED, _HASTY = (Effort(1.4, 2), 0.25), (Effort(3.0, 4), 0.25)
_NEAR = 2.1  # in legs
_BRISK = 0.16  # the share of its time that a walk can save without jogging
_MISS = 0.35  # what it costs to end a cell away from the goal


class BlockedError(FootworkError):
    """With the (point, xyz) way as far as the search came."""

    def __init__(self, sentence: str, reached: Array | None = None) -> None:
        super().__init__(sentence)
        self.reached = np.zeros((0, 3)) if reached is None else reached


@dataclass(frozen=True, eq=False)
class Goal:
    name: str
    points: Array  # (sample, xyz), as the traffic is sampled. One is a goal that stays
    facings: Array  # (sample), or NaN for any
    arrival: float = np.nan  # in the traffic's seconds
    stays: float = np.inf  # seconds

    def at(self, seconds: float) -> "Goal":
        sample = min(round(seconds / INTERVAL), len(self.points) - 1)
        return replace(self, points=self.points[sample, None], facings=self.facings[sample, None], arrival=seconds)


@dataclass(frozen=True, eq=False)
class Traveller:
    atlas: Atlas
    traffic: Traffic
    ground: Ground
    style: Style
    clearance: Clearance
    rate: float
    pace: float
    budget: int  # states
    is_thorough: bool = True  # it looks for the very cheapest plan first
    caution: float = 0.0  # metres more that it keeps from what moves

    @property
    def lattice(self) -> Lattice:
        return self.atlas.lattice

    @property
    def tick(self) -> float:
        return self.lattice.repertoire.tick / self.pace

    def query(self, start: Track, begins: float, goal: Goal) -> Query:
        field, place = self.lattice.field, complex(as_places(goal.points[0]))
        require_room(field.area, goal.points[0], goal.name, self.clearance.standing)
        starts = field.near(start.places, max(2.5 * field.cell, 0.8 * field.radius))
        goals = next(
            (cells for reach in (1.05, 2.0) if len(cells := field.near(place, reach * field.cell))), starts[:0]
        )
        for cells, name, at in ((starts, "the character", start.places), (goals, goal.name, place)):
            if not len(cells):
                wall = shapely.get_coordinates(
                    shapely.shortest_line(shapely.Point(at.real, at.imag), field.area.mesh.region.boundary)
                )
                raise BlockedError(f"{name} is too near {wall_at(field.area, wall[1])} for a body so wide; move it.")
        misses = _MISS * (np.abs(field.places(goals) - place) / field.cell) ** 2
        facing = None if np.isnan(goal.facings[0]) else _heading(goal.facings[0])
        deadline = np.inf if np.isnan(goal.arrival) else np.floor((goal.arrival - begins) / self.tick + 0.5)
        return Query(
            *(self.lattice, self.traffic, int(starts[0]), _heading(start.headings), goals, misses, facing),
            *(begins, self.tick, deadline, goal.stays, self.caution),
        )

    def travel(
        self, entrance: Entrance, begins: float, lingers: float, goal: Goal, progress: Callable[[float], None]
    ) -> Part:
        """It stands for at least `lingers` seconds first."""
        character = self.lattice.repertoire.character
        easing = entrance.easing(character, standing_pose(character, self.style)) if entrance.is_posed else 0.0
        start, sets_off = entrance.stand(character), begins + lingers + 0.7 * easing * (easing > 0.3)
        if self._is_steps_away(start, sets_off, goal):
            script = self._few_steps(start, goal, sets_off)
        else:
            goal, query, outcome = self._meeting(start, sets_off, goal, progress)
            script = self._script(query, outcome.rows)
            if all(move.behaviour == "Wait" for move in script.moves):
                script = self._few_steps(start, goal, query.begins)
        lattice, places = self.lattice, script.stands.places
        end = Track(complex(as_places(goal.points[0])), float(goal.facings[0]))
        script = self._padded(script, begins, goal.arrival)
        walls = Walls(lattice.field.area.mesh, np.r_[places, end.places], 2 * character.leg + self.clearance.least)
        staging = Staging(lattice.repertoire.graph, self.style, self.ground, walls, self.rate, not self.is_thorough)
        return perform(script, staging, entrance, easing, end)

    def _script(self, query: Query, rows: list[int]) -> Script:
        lattice = self.lattice
        moves, ticks = [lattice.moves[row] for row in rows], np.r_[0, np.cumsum(lattice.ticks[rows])]
        places = lattice.field.places(query.start + np.r_[0, np.cumsum(lattice.shifts[rows])])
        turns = query.heading + np.r_[0, np.cumsum([move.turn for move in moves])]
        return Script(
            moves, Track(places, ANGLES[turns % HEADINGS] + 2 * np.pi * (turns // HEADINGS)), query.seconds(ticks)
        )

    def _is_steps_away(self, start: Track, begins: float, goal: Goal) -> bool:
        """And nothing is or comes in between. Whole strides would have to go round in a loop to get there."""
        field, places = self.lattice.field, np.linspace(start.places, as_places(goal.points[0]), 7)
        if (
            len(goal.points) > 1
            or goal.arrival < begins + 6
            or abs(places[-1] - places[0]) > _NEAR * self.lattice.repertoire.character.leg
        ):
            return False
        require_room(field.area, goal.points[0], goal.name, self.clearance.standing)
        line, mesh = shapely.linestrings(as_points(places)[:, :2]), field.area.mesh
        room = min(self.clearance.least, *mesh.clearance(shapely.points(as_points(places[[0, -1]])[:, :2])))
        is_free = self.traffic.leaves_alone(places, np.full(7, begins), max(goal.stays, 6)).all()
        has_items = any(
            shapely.Point(centre.real, centre.imag).distance(line) < radius for centre, radius in field.discs
        )
        return bool(is_free and not has_items and mesh.region.covers(line) and mesh.clearance(line)[0] > 0.85 * room)

    def _few_steps(self, start: Track, goal: Goal, begins: float) -> Script:
        repertoire, place = self.lattice.repertoire, complex(as_places(goal.points[0]))
        free = (
            np.angle(place - start.places)
            if abs(place - start.places) > 0.8 * repertoire.character.leg
            else start.headings
        )
        step = start.to(Track(place, free if np.isnan(goal.facings[0]) else goal.facings[0]))
        step = Track(step.places, float(wrap(np.array(step.headings))))
        if abs(step.places) < 0.02 * repertoire.character.leg and abs(step.headings) < 0.04:
            move = next(move for move in repertoire.moves if move.behaviour == "Wait")
        else:
            take = generated.steps_to(repertoire.character, self.style, repertoire.graph.rate, step)
            move = Move.of("Shuffle", State.STAND, State.STAND, [Piece(take, 0, len(take) - 1)], Passage.UPRIGHT)
        return Script(
            [move],
            start.after(Track(np.array([step.places]), np.array([step.headings]))),
            begins + np.array([0, move.seconds]),
        )

    def _padded(self, script: Script, begins: float, arrival: float) -> Script:
        """With waits before and after, so that it lasts from `begins` to `arrival`."""
        wait, seconds = next(move for move in self.lattice.repertoire.moves if move.behaviour == "Wait"), script.seconds
        ends = seconds[-1] if np.isnan(arrival) else arrival
        before, after = (max(round(span / wait.seconds), 0) for span in (seconds[0] - begins, ends - seconds[-1]))
        seconds = np.r_[
            np.linspace(begins, seconds[0], before + 1)[:-1], seconds, np.linspace(seconds[-1], ends, after + 1)[1:]
        ]
        seconds[[0, -1]] = begins, ends
        stands = script.stands[np.clip(np.arange(len(seconds)) - before, 0, len(script.moves))]
        return Script([wait] * before + script.moves + [wait] * after, stands, seconds)

    def _meeting(
        self, start: Track, begins: float, goal: Goal, progress: Callable[[float], None]
    ) -> tuple[Goal, Query, Outcome]:
        """A goal that moves is met as early as can be, by trying later and later times."""
        if len(goal.points) > 1 and np.isnan(goal.arrival):
            repertoire, times = self.lattice.repertoire, np.arange(len(goal.points)) * INTERVAL
            speed = self.pace * repertoire.walking_speed
            way = np.abs(as_places(goal.points) - start.places)
            for haste in (1.0, 1.7):
                spare = times - begins - 2.5 * repertoire.character.tempo - 1.1 * way / speed / haste
                for time in times[spare > 0][
                    [0, 10, 30, 70, 150][: np.searchsorted([0, 10, 30, 70, 150], (spare > 0).sum())]
                ]:
                    try:
                        met = replace(goal.at(time), stays=min(goal.stays, 0.5))
                        return met, *replace(self, budget=self.budget // 5).plan(start, begins, met, progress)
                    except FootworkError:
                        continue
            goal = replace(goal.at(times[-1]), arrival=np.nan)
        goal = goal if np.isnan(goal.arrival) else goal.at(goal.arrival)
        return goal, *self.plan(start, begins, goal, progress)

    def plan(self, start: Track, begins: float, goal: Goal, progress: Callable[[float], None]) -> tuple[Query, Outcome]:
        query = self.query(start, begins, goal)
        guide = self.atlas.guide(query.start, query.goals, query.facing)
        if np.isinf(guide.left(query.start, query.node)):
            raise self._cut_off(query, goal)
        if (
            np.isinf(goal.stays)
            and not self.traffic.leaves_alone(
                self.lattice.field.places(query.goals), np.full(len(query.goals), 1e9), np.inf
            ).any()
        ):
            name = self._in_the_way(self.lattice.field.places(query.goals), np.full(len(query.goals), 1e9))
            raise BlockedError(f'"{name}" ends up too near {goal.name}; move one of them.')
        untimed = replace(query, deadline=np.inf)
        outcome = self._search(untimed, guide, progress, (_EXACT, _QUICK, _TIMED, _HASTY)[not self.is_thorough :])
        if np.isinf(outcome.cost):
            raise self._held_up(untimed, guide, outcome, goal)
        spare = query.deadline - self.lattice.ticks[outcome.rows].sum()
        if np.isinf(spare):
            return query, outcome
        if 0 < -spare < _BRISK * (query.deadline - spare) and not self.traffic.movers:
            return replace(query, tick=self.tick * query.deadline / (query.deadline - spare)), outcome
        if spare < 0:
            hurried = self._search(query, guide, progress, (_TIMED, _HASTY))
            if np.isinf(hurried.cost):
                raise self._too_early(query, outcome, goal)
            outcome, spare = hurried, query.deadline - self.lattice.ticks[hurried.rows].sum()
        # With time to spare it sets off later, if it is in nobody's way meanwhile.
        later, place = (
            replace(query, begins=query.seconds(spare), deadline=query.deadline - spare),
            self.lattice.field.places(np.array([query.start])),
        )
        if spare > 0 and self.traffic.leaves_alone(place, np.array([begins]), spare * self.tick)[0]:
            delayed = self._search(later, guide, progress, (_TIMED,)) if self.traffic.movers else outcome
            if np.isfinite(delayed.cost):
                return later, delayed
        return query, outcome

    def _search(
        self, query: Query, guide: Guide, progress: Callable[[float], None], passes: tuple[tuple[Effort, float], ...]
    ) -> Outcome:
        """For the cheapest plan, and if that takes too long for one that is nearly so."""
        expanded = 0
        for effort, share in passes:
            outcome = search(query, guide, round(share * self.budget), effort, progress)
            expanded += outcome.expanded
            if np.isfinite(outcome.cost) or outcome.is_exhausted:
                break
        return replace(outcome, expanded=expanded)

    def _lifted(self, cells: Array) -> Array:
        field = self.lattice.field
        return field.area.lifted(as_points(field.places(cells))[:, :2])

    def _cut_off(self, query: Query, goal: Goal) -> BlockedError:
        field = self.lattice.field
        reached, mesh = self._lifted(self.atlas.nearest(query.start, query.goals[0])), field.area.mesh
        gap, cure = (
            narrowest_gap(mesh, reached[0, :2], goal.points[0, :2]),
            "can neither go round nor under nor over it",
        )
        if gap is not None and 0.5 * self.clearance.least < norm(gap[1] - gap[0]) < 2 * self.clearance.least:
            point, cure = (
                gap[0],
                f"needs a gap of {2 * self.clearance.least:.2f} m there, not {norm(gap[1] - gap[0]):.2f} m",
            )
        else:
            crossings = shapely.intersection(
                shapely.linestrings([reached[-1, :2], goal.points[0, :2]]), mesh.region.boundary
            )
            points = np.vstack([shapely.get_coordinates(crossings), goal.points[:, :2]])
            point = points[norm(points - reached[-1, :2]).argmin()]
        return BlockedError(
            f"the way to {goal.name} is blocked by {wall_at(field.area, point)} "
            f"at x {point[0]:.1f} m, y {point[1]:.1f} m, and this body {cure}; make room, or allow more behaviours.",
            reached,
        )

    def _in_the_way(self, places: Array, seconds: Array) -> str:
        radius = self.traffic.radius + self.traffic.cell
        counts = Counter({mover.name: mover.covers(places, seconds, radius).sum() for mover in self.traffic.movers})
        return next((name for name, count in counts.most_common(1) if count), "")

    def _held_up(self, query: Query, guide: Guide, outcome: Outcome, goal: Goal) -> BlockedError:
        lattice = self.lattice
        cells = query.start + np.r_[0, np.cumsum(lattice.shifts[outcome.rows])].astype(int)
        reached, ahead = (
            self._lifted(cells),
            lattice.field.near(lattice.field.places(cells[-1]), 5 * lattice.field.cell),
        )
        ahead = ahead[guide.by_cell[0, ahead] <= guide.by_cell[0, cells[-1]]]
        times = query.seconds(lattice.ticks[outcome.rows].sum()) + np.arange(0, 4, 0.25)
        name = self._in_the_way(np.repeat(lattice.field.places(ahead), len(times)), np.tile(times, len(ahead)))
        how = "there is no plan" if outcome.is_exhausted else f"no plan was found in {outcome.expanded:,} states"
        x, y = reached[-1, :2]
        cause = f'"{name}" is in the way' if name else "no behaviour that is turned on gets it farther"
        cure = "change its timing" if name else "make room, or turn on more behaviours"
        return BlockedError(
            f"{how} to reach {goal.name}, because at x {x:.1f} m, y {y:.1f} m {cause}; "
            f"{cure}{'' if outcome.is_exhausted else ', or raise the Budget'}.",
            reached,
        )

    def _too_early(self, query: Query, walked: Outcome, goal: Goal) -> BlockedError:
        lattice, allowed = self.lattice, max(query.deadline * self.tick, self.tick)
        length, needed = (
            np.abs(lattice.steps[walked.rows]).sum() * lattice.field.cell,
            lattice.ticks[walked.rows].sum() * self.tick,
        )
        return BlockedError(
            f"reaching {goal.name} in {allowed:.1f} s needs {length / allowed:.1f} m/s on average, "
            f"start and stop included; allow about {0.45 * needed + 2:.1f} s to jog there, or {needed:.1f} s to walk."
        )


def _heading(angle: float) -> int:
    return int(np.abs(wrap(ANGLES - angle)).argmin())
