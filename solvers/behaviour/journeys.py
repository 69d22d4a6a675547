"""Plans the moves from where a character is to its goal, among the set and what moves."""

from dataclasses import dataclass, replace

import numpy as np
import shapely

from ..arrays import Array
from ..errors import BlockedError
from ..footprints.style import Style
from ..motion.entrance import Entrance
from ..motion.track import Track, as_places, as_points, chained
from ..motion_graph.graph import STAND
from ..motion_graph.labels import Label
from ..motion_graph.openings import Ending, openings
from ..motion_graph.walks import RUNNING
from ..navigation.approaches import is_clear
from ..navigation.routes import Clearance, require_room, wall_at
from ..progress import Progress
from ..rotations import wrap
from . import generated
from .blockages import cut_off, held_up, in_the_way
from .guide import Atlas
from .kinds import Passage, State
from .lattice import ANGLES, Lattice
from .moves import HEADINGS, Move, Piece
from .performing import Script
from .search import Effort, Query, search
from .timetable import timetable
from .traffic import Traffic

# With the share of the budget that each may use.
_EXACT = (Effort(), 0.1)
_QUICK = (Effort(1.12, 4, minds_time_everywhere=False), 0.4)
_TIMED = (Effort(1.4, 2), 0.25)
_HASTY = (Effort(3.0, 4), 0.25)
_IN_A_CROWD = (replace(_QUICK[0], weight=1.25), 0.08), (Effort(1.5, 2), 0.2), (Effort(2.2, 3), 0.3), _HASTY
_NEAR = 2.1  # in legs
_MISS = 0.35  # what it costs to end a cell away from the goal
_RUN_OUT = 3  # steps
_ASKEW = np.radians([0, 22, -22, 45, -45, 70, -70])  # how far off its heading a loose ending may be, the best first
_FOR_EVER = 1e9  # seconds


@dataclass(frozen=True, eq=False)
class Stop:
    name: str
    point: Array  # (xyz)

    @property
    def place(self) -> complex:
        return complex(as_places(self.point))


@dataclass(frozen=True, eq=False)
class Journey:
    entrance: Entrance
    stops: list[Stop]  # the waypoints, and then the goal
    ending: Ending
    stays: float  # seconds for which the goal must be left alone


@dataclass(frozen=True, eq=False)
class Traveller:
    """Seconds are the traffic's."""

    atlas: Atlas
    traffic: Traffic
    style: Style
    clearance: Clearance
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

    def script(self, journey: Journey, sets_off: float, progress: Progress, arrival: float = np.inf) -> Script:
        """Returns the moves that are on the goal by `arrival`, or raises `BlockedError`."""
        character = self.lattice.repertoire.character
        start = journey.entrance.stand(character)
        is_moving = journey.entrance.is_moving(character)
        can_shuffle = not is_moving and not journey.ending.speed and len(journey.stops) == 1
        if can_shuffle and self._is_steps_away(start, sets_off, journey):
            return self._few_steps(start, sets_off, journey)
        script = self.opening(journey, sets_off)
        run_in = self._run_in(journey, start.places)
        if run_in is not None:
            goal = journey.stops[-1]
            stops = [*journey.stops[:-1], Stop(goal.name, goal.point - as_points(run_in))]
            journey = replace(journey, stops=stops, ending=replace(journey.ending, heading=float(np.angle(run_in))))
            arrival -= self._straight(journey.ending.speed).seconds / self.pace
        for count, stop in enumerate(journey.stops, 1):
            query = self.query(script, journey, count - 1)
            if stop is journey.stops[-1]:
                query = replace(query, deadline=np.floor((arrival - query.begins) / self.tick + 0.5))
            script = self._continued(script, query, self._rows(query, stop, progress))
            if stop is not journey.stops[-1]:
                script.pins.setdefault(len(script.moves), Track(stop.place, np.nan))
        if not journey.ending.speed and all(move.behaviour == "Wait" for move in script.moves):
            return self._few_steps(start, script.seconds[-1], journey)
        return self._running_out(script, journey.ending, run_in is not None) if journey.ending.speed else script

    def query(self, script: Script, journey: Journey, leg: int) -> Query:
        """Returns the query for going on from the end of a script to this one of the journey's stops."""
        field = self.lattice.field
        stop = journey.stops[leg]
        start = script.stands[-1]
        require_room(field.area, stop.point, stop.name, self.clearance.standing)
        starts = self._cells_near(start.places, "the character", [max(2.5 * field.cell, 0.8 * field.radius)])
        goals = self._cells_near(stop.place, stop.name, [1.05 * field.cell, 2 * field.cell])
        ending = journey.ending
        if stop is not journey.stops[-1]:
            ways = np.array([stop.place - start.places, journey.stops[leg + 1].place - stop.place])
            between = np.angle(np.exp(1j * np.angle(ways)).sum())
            ends = np.r_[_nodes([State.WALK, State.JOG], between, 2), _nodes([State.STAND], np.nan, 0)]
        elif ending.speed:
            ends = _nodes([self._state_at(ending.speed)], ending.heading, 1)
        else:
            ends = _nodes([State.STAND], ending.heading, 0)
        return Query(
            lattice=self.lattice,
            traffic=self.traffic,
            start=int(starts[0]),
            node=(script.moves[-1].after if script.moves else State.STAND) * HEADINGS + _heading(start.headings),
            goals=goals,
            misses=_MISS * (np.abs(field.places(goals) - stop.place) / field.cell) ** 2,
            ends=ends,
            begins=float(script.seconds[-1]),
            tick=self.tick,
            stays=journey.stays if stop is journey.stops[-1] else 0.0,
            caution=self.caution,
        )

    def _state_at(self, speed: float) -> State:
        can_jog = (self.lattice.sources // HEADINGS == State.JOG).any()
        return State.JOG if can_jog and speed > RUNNING * self.lattice.repertoire.character.tempo else State.WALK

    def _cells_near(self, place: complex, name: str, reaches: list[float]) -> Array:
        field = self.lattice.field
        for reach in reaches:
            if len(cells := field.near(place, reach)):
                return cells
        line = shapely.shortest_line(shapely.Point(place.real, place.imag), field.area.mesh.region.boundary)
        wall = wall_at(field.area, shapely.get_coordinates(line)[1])
        raise BlockedError(f"{name} is too near {wall} for a body so wide; move it.")

    def _rows(self, query: Query, stop: Stop, progress: Progress) -> list[int]:
        """Searches for the cheapest plan, and if that takes too long for one that is nearly so."""
        guide = self.atlas.guide(query.start, query.goals, query.ends)
        if np.isinf(guide.left(query.start, query.node)):
            raise cut_off(self.atlas, query, stop.name, stop.point, self.clearance)
        places = self.lattice.field.places(query.goals)
        never = np.full(len(places), _FOR_EVER)
        if np.isinf(query.stays) and not self.traffic.leaves_alone(places, never, np.inf).any():
            name = in_the_way(self.traffic, places, never)
            raise BlockedError(f'"{name}" ends up too near {stop.name}; move one of them.')
        passes: tuple[tuple[Effort, float], ...] = (_EXACT, _QUICK, _TIMED, _HASTY)[
            2 if np.isfinite(query.deadline) else 0 :
        ]
        if not (self.is_thorough or np.isfinite(query.deadline)):
            passes = _IN_A_CROWD
        expanded = 0
        for count, (effort, share) in enumerate(passes):
            if passes is _IN_A_CROWD and count == 1:  # it is held up
                speed = self.lattice.repertoire.walking_speed * self.pace
                times = timetable(self.lattice.field, self.traffic, query.goals, query.begins, speed)
                query = replace(query, timetable=times)
            outcome = search(query, guide, round(share * self.budget), effort, progress)
            expanded += outcome.expanded
            if np.isfinite(outcome.cost):
                return outcome.rows
            if outcome.is_exhausted:
                break
        raise held_up(query, guide, replace(outcome, expanded=expanded), stop.name)

    def _continued(self, script: Script, query: Query, rows: list[int]) -> Script:
        """The script's last stand moves onto the cell that the query starts from."""
        lattice = self.lattice
        moves = [lattice.moves[row] for row in rows]
        places = lattice.field.places(query.start + np.r_[0, np.cumsum(lattice.shifts[rows])])
        turns = query.node % HEADINGS + np.cumsum([0, *(move.turn for move in moves)])
        headings = np.r_[script.stands.headings[:-1], ANGLES[turns % HEADINGS] + 2 * np.pi * (turns // HEADINGS)]
        if known := len(script.moves):
            headings[known:] -= 2 * np.pi * np.rint((headings[known] - script.stands.headings[-1]) / (2 * np.pi))
        return replace(
            script,
            moves=script.moves + moves,
            stands=Track(np.r_[script.stands.places[:-1], places], headings),
            seconds=np.r_[script.seconds, query.seconds(np.cumsum(lattice.ticks[rows]))],
        )

    def opening(self, journey: Journey, sets_off: float) -> Script:
        """Returns the script to go on from: the rest of the step that is under way, or no move at all."""
        entrance = journey.entrance
        start = entrance.stand(self.lattice.repertoire.character)
        if not entrance.is_moving(self.lattice.repertoire.character):
            return Script([], start.after(Track(np.zeros(0), np.zeros(0))), np.array([sets_off]), {0: start})
        graph = self.lattice.repertoire.graph
        edges = openings(graph, entrance)
        edge = edges.rows(np.argmin(edges.mismatch + (edges.target == STAND)))
        state = State.STAND if edge.target == STAND else State.WALK
        if state == State.WALK and graph.labels[edge.step] == Label.RUN:
            state = self._state_at(np.inf)
        piece = Piece(graph.takes[edge.take], int(edge.first), int(edge.last))
        move = Move.of("Jog" if state == State.JOG else "Walk", state, state, [piece], Passage.UPRIGHT)
        stands = start.after(piece.track[-1:])
        return Script([move], stands, sets_off + np.array([0, move.seconds]), {0: start, 1: stands[1]})

    def _straight(self, speed: float) -> Move:
        wanted = (self._state_at(speed), self._state_at(speed), 0, Passage.UPRIGHT)
        moves = self.lattice.repertoire.moves
        return next(move for move in moves if (move.before, move.after, move.turn, move.passage) == wanted)

    def _run_in(self, journey: Journey, start: complex) -> complex | None:
        """Returns the straight step on which it is to pass the goal, since a turn is slow. None if there is no room."""
        ending = journey.ending
        if not ending.speed or np.isnan(ending.heading):
            return None
        mesh = self.lattice.field.area.mesh
        goal = journey.stops[-1].place
        for askew in _ASKEW if ending.is_loose else [0.0]:
            step = self._straight(ending.speed).place * np.exp(1j * (ending.heading + askew))
            line = goal + step * np.array([-1.4, 0.6 * bool(askew)])
            if is_clear(mesh, line, self.clearance.least) and abs(goal - step - start) > abs(step):
                return complex(step)
        return None

    def _running_out(self, script: Script, ending: Ending, runs_in: bool) -> Script:
        """Adds straight steps onto the goal and past it. The last few play nearer to the wanted speed."""
        straight = self._straight(ending.speed)
        count = runs_in + _RUN_OUT
        heading = script.stands.headings[-1]
        turns = np.zeros(count)
        turns[0] = np.nan_to_num(wrap(np.array(ending.heading - heading))) * runs_in
        more = script.stands[-1].after(Track(straight.place * np.exp(0.5j * turns), turns))
        spans = np.r_[np.diff(script.seconds), np.full(count, straight.seconds / self.pace)]
        spans[-_RUN_OUT - 2 :] /= np.clip(ending.speed * spans[-1] / abs(straight.place), 0.85, 1.2)
        return replace(
            script,
            moves=script.moves + [straight] * count,
            stands=chained([script.stands, more]),
            seconds=script.seconds[0] + np.r_[0, np.cumsum(spans)],
            run_out=_RUN_OUT,
        )

    def _is_steps_away(self, start: Track, begins: float, journey: Journey) -> bool:
        """And nothing is or comes in between. Whole strides would have to go round in a loop to get there."""
        area = self.lattice.field.area
        goal = journey.stops[-1]
        if abs(goal.place - start.places) > _NEAR * self.lattice.repertoire.character.leg:
            return False
        require_room(area, goal.point, goal.name, self.clearance.standing)
        places = np.linspace(start.places, goal.place, 7)
        room = min(self.clearance.least, *area.mesh.clearance(shapely.points(as_points(places[[0, -1]])[:, :2])))
        is_free = self.traffic.leaves_alone(places, np.full(len(places), begins), max(journey.stays, 6)).all()
        return bool(is_free and is_clear(area.mesh, places, 0.85 * room))

    def _few_steps(self, start: Track, begins: float, journey: Journey) -> Script:
        repertoire = self.lattice.repertoire
        character = repertoire.character
        place = journey.stops[-1].place
        heading = journey.ending.heading
        if np.isnan(heading):
            heading = (
                np.angle(place - start.places) if abs(place - start.places) > 0.8 * character.leg else start.headings
            )
        step = start.to(Track(place, heading))
        step = Track(step.places, float(wrap(np.array(step.headings))))
        if abs(step.places) < 0.02 * character.leg and abs(step.headings) < 0.04:
            move = repertoire.wait
        else:
            take = generated.steps_to(character, self.style, repertoire.graph.rate, step)
            move = Move.of("Shuffle", State.STAND, State.STAND, [Piece(take, 0, len(take) - 1)], Passage.UPRIGHT)
        stands = start.after(Track(np.array([step.places]), np.array([step.headings])))
        return Script([move], stands, begins + np.array([0, move.seconds]), {0: start})


def _heading(angle: float) -> int:
    return int(np.abs(wrap(ANGLES - angle)).argmin())


def _nodes(states: list[State], angle: float, slack: int) -> Array:
    """Returns the nodes of these states whose heading is within `slack` of an angle's, or all of them for NaN."""
    headings = np.arange(HEADINGS) if np.isnan(angle) else (_heading(angle) + np.arange(-slack, slack + 1)) % HEADINGS
    return (np.array(states)[:, None] * HEADINGS + headings).ravel()
