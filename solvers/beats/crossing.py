"""A trip that leads over or under things: plain travel between them, and steps that are fitted to each."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..arrays import Array
from ..behaviour.kinds import Passage
from ..behaviour.traffic import Mover
from ..crossing.feats import Feat
from ..crossing.gates import Gate, Gates, Judge
from ..crossing.steps import Finish
from ..errors import BlockedError, TooEarlyError
from ..footprints.linking import Stride, gait_at
from ..footprints.pace import Paces, natural_paces, nearest_paces
from ..footprints.prints import Gait
from ..motion.track import as_places, as_points, lengths_along
from ..motion_graph.walks import without_repeats
from ..navigation.approaches import is_clear, length_of
from ..navigation.routes import NoRouteError, find_way, require_room
from ..progress import Progress
from ..rotations import wrap
from ..world.model import World
from .crossing_steps import Strider, TouchError
from .links import stop, stride_of
from .means import heights_of
from .model import Actor, Place, Segment, State
from .segments import frames_within_reach, nothing, retimed, then
from .stock import repertoire_of
from .surroundings import Surroundings, surroundings
from .trip import Trip, fixed_on, place_at, rests_from

Travel = Callable[[State, Trip], Segment]

# In legs.
_IN_SIGHT = 14.0  # steps that are generated anyway are laid this far in one piece, where the way is plain
_NEAR = 0.9  # a way this short may lead in any direction
_LEVEL = 0.1

_LEAD = 3.0  # steps before a barrier, at which plain travel hands over
_FEW_STEPS = 4.5
_SWERVE = {Gait.WALK: np.radians(65), Gait.RUN: np.radians(40)}
_TRIES = 3  # choices of where and how to cross
_WAITS = (0.0, 1.5, 3.0, 6.0, 12.0, 24.0)  # seconds, for what moves across a barrier


@dataclass(frozen=True, eq=False)
class Crosser:
    """The trip's waypoints are still. `plainly` travels without crossing anything."""

    actor: Actor
    start: State
    trip: Trip
    world: World
    progress: Progress
    plainly: Travel

    def travel(self) -> Segment | None:
        """Returns None if plain travel is the better way, or knows better why there is none."""
        gates = self._gates(())
        if not any(isinstance(each, Gate) for each in gates):
            return None
        refusal = None
        if self._prefers_planner(gates):
            try:
                return self.plainly(self.start, self.trip)
            except (BlockedError, NoRouteError) as error:
                refusal = error
        failed: tuple[Gate, ...] = ()
        while len(failed) < _TRIES and (own := [each for each in gates if isinstance(each, Gate)]):
            if any(gate.trouble for gate in own):
                break
            try:
                return self._on_time(gates)
            except TouchError as error:
                failed += (error.gate,)
                gates = self._gates(failed)
            except (BlockedError, NoRouteError) as error:
                refusal = error
                break
        try:
            return self.plainly(self.start, self.trip)
        except (BlockedError, NoRouteError) as error:
            raise self._refusal(gates, failed) or refusal or error from None

    @cached_property
    def _stops(self) -> list[Place]:
        trip = self.trip
        frame = max(rests_from(trip.goal), self.start.frame) if trip.arrival is None else trip.arrival
        return [*trip.waypoints, fixed_on(trip.goal, frame)]

    def _around(self, leaps: bool) -> Surroundings:
        points = np.array([place.points[0] for place in self._stops])
        return surroundings(
            self.actor, self.start, points, self.world, lambda _: self.progress(0.0), self.trip.gait, leaps
        )

    @cached_property
    def _lengths(self) -> list[float] | None:
        """Of the way round from each stop to the next, or None if there is none."""
        try:
            way = self._around(leaps=False).way([place.name for place in self._stops])
        except NoRouteError:
            return None
        return [path.length for path in way.paths]

    @cached_property
    def around(self) -> Surroundings:
        return self._around(leaps=self._lengths is None)

    def _gates(self, failed: tuple[Gate, ...]) -> list[Gate | Place]:
        """Returns the waypoints and the gates, in order."""
        around = self.around
        judge = Judge(
            character=self.actor.character,
            area=around.area,
            ground=self.world.ground,
            radius=around.clearance.least,
            costs={
                name: cost
                for name, cost in self.actor.behaviours.costs.items()
                if name != "Crawl" or not self.start.held
            },
            passages=self.world.marks.passages,
            runs=self.trip.gait == Gait.RUN,
            has_free_hands=not self.start.held,
            failed=failed,
        )
        places = as_places(around.stops)
        least = min(map(judge.price, Feat))
        found: list[Gate | Place] = []
        for at, place in enumerate(self._stops):
            round_about = np.inf if self._lengths is None else self._lengths[at]
            if self._lengths is None:
                try:
                    require_room(around.area, place.points[0], place.name, around.clearance.standing)
                except NoRouteError:
                    return []
            if self._lengths is None or round_about > abs(places[at + 1] - places[at]) + least:
                gates = Gates(judge, places[at], places[at + 1], round_about).cheapest(lambda: self.progress(0.0))
                found += [gate for gate in gates if gate.feat or gate.trouble]
            found.append(place)
        return found[:-1]

    def _prefers_planner(self, gates: list[Gate | Place]) -> bool:
        """It knows the animator's own jumps and ducks, and where to meet a goal that moves."""
        actor = self.actor
        if self.trip.arrival is None and rests_from(self.trip.goal) > self.start.frame:
            return True
        feats = {each.feat for each in gates if isinstance(each, Gate)}
        if not (actor.library.entries or actor.behaviours.own) or not feats <= {Feat.DUCK, Feat.JUMP, Feat.STEP_OVER}:
            return False
        moves = repertoire_of(actor, lambda share: self.progress(0.5 * share)).moves
        captured = {move.passage for move in moves if not move.pieces[0].take.is_generated}
        return {Passage.DUCK if feat == Feat.DUCK else Passage.JUMP for feat in feats} <= captured

    def _refusal(self, gates: list[Gate | Place], failed: tuple[Gate, ...]) -> BlockedError | None:
        gate = next((each for each in gates if isinstance(each, Gate) and each.trouble), None)
        trouble = gate.trouble if gate else ""
        if gate is None and failed:
            gate = failed[-1]
            trouble = (
                "and there is too little room to get past it; make more room before it, behind it and at its sides."
            )
        block = gate.barrier.low or gate.barrier.high if gate else None
        if gate is None or block is None or (gate.barrier.low and block.height > self.around.area.reach.height):
            return None
        place = gate.barrier.lane.origin
        reached = self.around.area.lifted(
            as_points(self._line(complex(as_places(self.around.stops[0])), gate.entry))[:, :2]
        )
        return BlockedError(
            f'the way to {self.trip.goal.name} is blocked by "{block.name}" '
            f"at x {place.real:z.1f} m, y {place.imag:z.1f} m, {trouble}",
            reached,
        )

    def _on_time(self, gates: list[Gate | Place]) -> Segment:
        """With time to spare it sets off later. The least time does not depend on the time that is asked."""
        actor = self.actor
        arrival = self.trip.arrival
        segment = self._waiting_if_it_must(gates, self.trip.delay)
        if arrival is None:
            return segment
        least, most = frames_within_reach(actor, segment)
        if arrival < least:
            could_run = "choose Run, or " * (self.trip.gait == Gait.WALK and least - arrival > actor.rate)
            raise TooEarlyError(
                f"it cannot get past what is in the way to {self.trip.goal.name} by frame {arrival}; "
                f"{could_run}arrive on frame {least} or later.",
                least,
            )
        delay = self.trip.delay
        for _ in range(2):  # a body under way has to stop for its delay, which takes time too
            if least <= arrival <= most:
                break
            delay = max(delay + (arrival - segment.end.frame) / actor.rate, 1 / actor.rate)
            later = self._waiting_if_it_must(gates, delay)
            if frames_within_reach(actor, later)[0] <= arrival:
                segment = later
                least, most = frames_within_reach(actor, segment)
        return retimed(actor, segment, arrival, self.world.terrain)

    def _waiting_if_it_must(self, gates: list[Gate | Place], delay: float) -> Segment:
        for more in _WAITS[:-1]:
            try:
                return self._through(gates, delay + more)
            except TouchError as error:
                if not error.is_moving:
                    raise
        return self._through(gates, delay + _WAITS[-1])

    def _through(self, gates: list[Gate | Place], delay: float) -> Segment:
        actor = self.actor
        so_far = nothing(actor, self.start)
        if delay:
            so_far = stop(actor, self.start, self.world)
            frames = round(delay * actor.rate)
            so_far = replace(so_far, still_after=frames, end=replace(so_far.end, frame=so_far.end.frame + frames))
        left = list(gates)
        while any(isinstance(each, Gate) for each in left):
            self.progress(1 - len(left) / (len(gates) + 1))
            count = next(at for at, each in enumerate(left) if isinstance(each, Gate))
            waypoints = tuple(each for each in left[:count] if isinstance(each, Place))
            crossed, left, is_there = self._next(so_far, waypoints, left[count:])
            so_far = crossed
            if is_there:
                return self._named(so_far, delay)
        rest = replace(
            self.trip, waypoints=tuple(each for each in left if isinstance(each, Place)), arrival=None, delay=0.0
        )
        return self._named(then(actor, so_far, self.plainly(so_far.end, rest)), delay)

    def _named(self, segment: Segment, delay: float) -> Segment:
        behaviours = segment.behaviours
        if delay and segment.still_before:
            behaviours = [("Wait", 0), *((name, max(row, 1)) for name, row in behaviours)]
        figures = {"generated_share": 1.0} | segment.figures | {"is_planned": 1.0}
        return replace(segment, behaviours=without_repeats(behaviours), figures=figures)

    def _next(
        self, so_far: Segment, waypoints: tuple[Place, ...], ahead: list[Gate | Place]
    ) -> tuple[Segment, list[Gate | Place], bool]:
        """Returns `so_far` carried past the first of the gates, the rest of those, and whether it is on the goal."""
        error = None
        first = ahead[0]
        assert isinstance(first, Gate)
        for lead, is_careful in self._leads(so_far, waypoints, first):
            gates = [first]
            for each in () if is_careful else ahead[1:]:
                if not isinstance(each, Gate) or not self._is_plain(
                    gates[-1].exit, gates[-1].heading, each.entry, each.heading
                ):
                    break
                gates.append(each)
            feet = [False, True]
            while feet:
                left = ahead[len(gates) :]
                finish, is_there = self._finish(gates[-1], left, is_careful)
                steps = self._strider.steps(lead.end, gates, finish, is_there, feet[0])
                if isinstance(steps, Segment):
                    return then(self.actor, lead, steps), left, is_there
                if steps.is_moving:
                    raise steps
                error = steps
                if steps.gate is first:
                    del feet[0]
                else:  # a later one, which gets tries of its own
                    gates = gates[: gates.index(steps.gate)]
        assert error is not None
        raise error

    def _leads(self, so_far: Segment, waypoints: tuple[Place, ...], gate: Gate) -> Iterator[tuple[Segment, bool]]:
        """Yields what may come before the steps at a gate, and whether that is the last resort, which stops there."""
        actor = self.actor
        stride = stride_of(actor, so_far.end, self.world.terrain)
        pace = self._paces[self.trip.gait]
        heading = np.nan if stride.is_standing else float(np.angle(stride.velocity))
        before = self._place(gate.entry)
        onward = replace(self.trip, goal=before, waypoints=waypoints, heading=np.nan, faces_as_goal=False, faces=None)
        onward = replace(
            onward, end_speed=0.0, end_pose=None, toward=None, arrival=None, delay=0.0, stays=0.0, raised={}
        )
        if not waypoints and self._is_plain(stride.hips, heading, gate.entry, gate.heading):
            yield so_far, False
        else:
            line = self._line(complex(as_places(waypoints[-1].points[0])) if waypoints else stride.hips, gate.entry)
            spot = _along(line[::-1], _LEAD * pace.step)
            trip = replace(onward, end_speed=pace.speed, toward=before.points[0])
            if length_of(line) > (_LEAD + 1.5) * pace.step:
                trip = replace(trip, goal=self._place(spot))
            elif waypoints:
                trip = replace(trip, goal=waypoints[-1], waypoints=waypoints[:-1])
            lead = None
            with suppress(BlockedError, NoRouteError):
                is_far = trip.goal is not before
                lead = then(
                    actor, so_far, self.plainly(so_far.end, trip) if is_far else self._set_off(so_far.end, stride, gate)
                )
            if lead:
                yield lead, False
        yield then(actor, so_far, self.plainly(so_far.end, replace(onward, heading=gate.heading))), True

    def _set_off(self, start: State, stride: Stride, gate: Gate) -> Segment:
        """A body that is going another way stops first."""
        swerve = abs(np.angle((gate.entry - stride.hips) * np.conj(stride.velocity)))
        return stop(self.actor, start, self.world) if swerve > _SWERVE[Gait.WALK] else nothing(self.actor, start)

    def _finish(self, gate: Gate, left: list[Gate | Place], is_careful: bool) -> tuple[Finish, bool]:
        """Returns where the steps lead after this gate, and whether that is the end of the trip."""
        trip = self.trip
        runs = trip.gait == Gait.RUN
        target = left[0] if left else self._stops[-1]
        place = target.entry if isinstance(target, Gate) else complex(as_places(target.points[0]))
        is_settled = rests_from(trip.goal) <= self.start.frame and not trip.goal.radius
        is_near = abs(place - gate.exit) < _NEAR * self.actor.character.leg
        if not left and is_settled and (is_near or not is_careful):
            heading = self._last_heading(place)
            passes = bool(trip.end_speed) and not is_careful
            passes = passes and self._is_plain(gate.exit, gate.heading, place, heading)
            if passes:
                is_fast = gait_at(self.actor.character, trip.end_speed) == Gait.RUN
                return Finish(place, heading, stops=False, runs=runs and is_fast), True
            if (is_near or not trip.end_speed) and self._is_plain(gate.exit, gate.heading, place, np.nan):
                if trip.toward is not None or np.isnan(heading):
                    heading = gate.heading if is_near else float(np.angle(place - gate.exit))
                return Finish(place, heading, stops=True, runs=False), True
        step = self._paces[trip.gait].step
        line = self._line(gate.exit, place)
        if length_of(line) < _LEAD * step:
            runs = False
            step = self._paces[Gait.WALK].step
        if is_careful or length_of(line) < _LEAD * step:
            return Finish(gate.exit + 0.3 * step * gate.barrier.lane.way, gate.heading, stops=True, runs=False), False
        spot = _along(line, (_LEAD - 0.5) * step)
        return Finish(spot, float(np.angle(spot - _along(line, (_LEAD - 1.5) * step))), stops=False, runs=runs), False

    def _last_heading(self, place: complex) -> float:
        trip = self.trip
        if trip.faces is not None:
            return float(np.angle(as_places(trip.faces.points[-1]) - place))
        if trip.end_speed and trip.toward is not None:
            line = self._line(place, complex(as_places(trip.toward)))
            return float(np.angle(_along(line, self.actor.character.leg) - place))
        return float(trip.goal.facings[-1]) if trip.faces_as_goal else trip.heading

    @cached_property
    def _paces(self) -> Paces:
        actor = self.actor
        gait = self.trip.gait
        speed = self.trip.speed or natural_paces(actor.character, actor.style)[gait].speed * actor.behaviours.pace
        return nearest_paces(actor.character, actor.style, gait, speed)

    def _place(self, place: complex) -> Place:
        return place_at(f"the way to {self.trip.goal.name}", self.around.area.lifted(as_points(np.array(place))[:2]))

    def _line(self, start: complex, end: complex) -> Array:
        """Returns the way round what stands between two places, or else the straight line."""
        line = np.array([start, end])
        area = self.around.area
        if not is_clear(area.mesh, line, 0.9 * self.around.clearance.least):
            with suppress(NoRouteError):
                return as_places(
                    find_way(area, area.lifted(as_points(line)[:, :2]), ["", ""], self.around.clearance).lines[0]
                )
        return line

    @cached_property
    def _movers(self) -> list[Mover]:
        return self.world.movers(self.start.frame, heights_of(self.actor, self.around.stops))

    def _is_plain(self, start: complex, leaves: float, end: complex, arrives: float) -> bool:
        """Returns whether steps in about a straight line will do. The headings may be NaN."""
        actor = self.actor
        leg = actor.character.leg
        area = self.around.area
        length = abs(end - start)
        is_choosy = actor.library.entries or actor.behaviours.own or self._movers or self.world.marks.costs
        if length > (_FEW_STEPS * self._paces[self.trip.gait].step if is_choosy else _IN_SIGHT * leg):
            return False
        bearing = np.angle(end - start) if length > _NEAR * leg else leaves
        if (np.abs(wrap(np.array([leaves, arrives]) - bearing)) > _SWERVE[self.trip.gait]).any():
            return False
        line = np.linspace(start, end + 1e-6, int(length / (0.2 * leg)) + 2)
        if np.ptp(area.walkable.heights(as_points(line)[:, :2])) > _LEVEL * leg:
            return False
        inner = line[2:-2] if len(line) > 5 else line
        return is_clear(area.mesh, line, 0.0) and is_clear(
            area.mesh, inner, self.around.clearance.least * (len(line) > 5)
        )

    @cached_property
    def _strider(self) -> Strider:
        return Strider(self.actor, self.world, self.around, self._paces, self.trip.gait)


def _along(line: Array, length: float) -> complex:
    return complex(np.interp(length, lengths_along(line), line))
