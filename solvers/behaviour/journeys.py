"""Plans and performs the way from one stand to another."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import shapely

from ..arrays import Array
from ..errors import FootworkError
from ..footprints.style import Style
from ..motion.entrance import Entrance
from ..motion.track import Track, as_places, as_points
from ..motion_graph.generated import standing_pose
from ..motion_graph.grounding import Ground
from ..motion_graph.guide import Walls
from ..navigation.routes import Clearance, require_room, wall_at
from ..rotations import wrap
from . import generated
from .blockages import BlockedError, cut_off, held_up, in_the_way, too_early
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
            raise cut_off(self.atlas, query, goal.name, goal.points[0], self.clearance)
        if (
            np.isinf(goal.stays)
            and not self.traffic.leaves_alone(
                self.lattice.field.places(query.goals), np.full(len(query.goals), 1e9), np.inf
            ).any()
        ):
            name = in_the_way(self.traffic, self.lattice.field.places(query.goals), np.full(len(query.goals), 1e9))
            raise BlockedError(f'"{name}" ends up too near {goal.name}; move one of them.')
        untimed = replace(query, deadline=np.inf)
        outcome = self._search(untimed, guide, progress, (_EXACT, _QUICK, _TIMED, _HASTY)[not self.is_thorough :])
        if np.isinf(outcome.cost):
            raise held_up(untimed, guide, outcome, goal.name)
        spare = query.deadline - self.lattice.ticks[outcome.rows].sum()
        if np.isinf(spare):
            return query, outcome
        if 0 < -spare < _BRISK * (query.deadline - spare) and not self.traffic.movers:
            return replace(query, tick=self.tick * query.deadline / (query.deadline - spare)), outcome
        if spare < 0:
            hurried = self._search(query, guide, progress, (_TIMED, _HASTY))
            if np.isinf(hurried.cost):
                raise too_early(query, outcome, goal.name)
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


def _heading(angle: float) -> int:
    return int(np.abs(wrap(ANGLES - angle)).argmin())
