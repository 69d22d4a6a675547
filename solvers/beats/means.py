"""The two means of making a trip to a goal that stays where it is, and the choice between them."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import shapely

from ..arrays import Array, norm
from ..behaviour import planning
from ..behaviour.field import sample_field
from ..behaviour.guide import Atlas
from ..behaviour.journeys import Journey, Stop, Traveller
from ..behaviour.lanes import keeping_right
from ..behaviour.lattice import CELLS_PER_STRIDE, Lattice
from ..behaviour.repertoire import Repertoire
from ..behaviour.traffic import COMPASS, Mover, Traffic
from ..errors import BlockedError
from ..footprints.pace import natural_paces
from ..footprints.prints import Gait
from ..motion.entrance import Entrance
from ..motion.track import as_places, as_points
from ..motion_graph.openings import Ending
from ..motion_graph.search import preferred_speed
from ..motion_graph.walking import plan_walk
from ..motion_graph.walks import RUNNING, MustHaltError, Request, Walk, speed_of
from ..navigation.approaches import arriving, is_clear, leaving, length_of
from ..navigation.routes import NoRouteError, Way, find_way, require_room
from ..packing import digest
from ..progress import Progress
from ..recent import Recent
from ..world.model import World
from .carrying import touch_test
from .model import Actor, State
from .stock import graph_of, repertoire_of
from .surroundings import Surroundings, entrance_of, shortest_by_any_means, stops_from, surroundings
from .trip import Trip

# In legs.
_ELBOW_ROOM = 0.13  # what a body keeps from whatever moves, since it does not follow its plan exactly
_NOTICED = 0.4  # beyond the room that it likes to have: what moves farther from the route plays no part
_SAVING = 5.0  # the least that a duck, a crawl or a jump must save
_RUN_ON = 0.8  # that must be free ahead, to leave much of a turn for the next beat
_RISER = 0.08
_AT_THE_GOAL = 1.5
_LOOP = 3.2  # a way that grows by more than this, to turn for the next beat, loops round its goal
_TURNING_RADII = {False: (0.7, 0.55, 0.42), True: (2.4, 1.7, 0.9, 0.5)}  # by whether it runs
_MARGIN = 55  # cells that the planner looks past its stops
_HASTY_MARGIN = 22  # and at first, in a crowd
_CROWD = 6  # other characters, among whom it keeps to the right
_SWERVE = np.radians(50)  # a body under way that must turn more than this does so on an arc
_LEFT_TO_TURN = np.radians([15, 40, 65, 90])  # what it may leave of its turn for the next beat, the best first
_DETOUR = 2.2  # the most times its length that the way grows by turning for the next beat
_SHORTCUTS = {"Duck", "Crawl", "Jump", "Step Over"}
_RUNNING_COST = 0.6  # of a second of jogging, in a run
_PACES = 0.8, 1.25  # how far the planner's playing speed gives, to go at a set speed
_atlases = Recent[Atlas](4)


def heights_of(actor: Actor, stops: Array) -> tuple[float, float]:
    """Returns the heights between which something is in the way of a body that visits these points."""
    leg = actor.character.leg
    return float(stops[:, 2].min() + 0.02 * leg), float(stops[:, 2].max() + 2.6 * leg)


def room_from_movers(actor: Actor, around: Surroundings) -> float:
    return around.clearance.least + _ELBOW_ROOM * actor.character.leg


@dataclass(frozen=True, eq=False)
class Means:
    """The trip's places are still, and its facing is in `heading`."""

    actor: Actor
    start: State
    trip: Trip
    world: World
    progress: Progress
    can_halt: bool = False

    def walk(self) -> Walk:
        """The motion graph goes round what is in the way. The planner is for where that will not do."""
        behaviours = self.actor.behaviours
        if self.trip.always_plans or behaviours.own:
            return self._by_planner()
        try:
            way = self.way()
        except NoRouteError as error:
            return self._through(error)
        if self._meets_traffic(way) or self._crosses_costs(way) or self._has_shortcut(way):
            return self._by_planner()
        try:
            walk = self._by_graph(way)
        except BlockedError as error:
            away = norm(error.reached[-1:, :2] - self._points[-1, :2])
            if (away > _AT_THE_GOAL * self.actor.character.leg).any():
                with suppress(BlockedError):
                    return self._by_planner()
            raise
        return self._by_planner() if planning.touched_movers(self.actor.character, walk, self._movers) else walk

    def way(self) -> Way:
        return self.around(leaps=False).way(self._names)

    def around(self, leaps: bool) -> Surroundings:
        report = self._report(0.0, 0.1)
        return surroundings(self.actor, self.start, self._points, self.world, report, self.trip.gait, leaps)

    @cached_property
    def _points(self) -> Array:
        return np.array([place.points[0] for place in (*self.trip.waypoints, self.trip.goal)])

    @property
    def _names(self) -> list[str]:
        return [place.name for place in (*self.trip.waypoints, self.trip.goal)]

    @property
    def _frames(self) -> int | None:
        return None if self.trip.arrival is None else self.trip.arrival - self.start.frame

    @cached_property
    def _movers(self) -> list[Mover]:
        stops = stops_from(self.actor, self.start, self._points)
        return self.world.movers(self.start.frame, heights_of(self.actor, stops))

    def _report(self, low: float, high: float) -> Progress:
        return lambda share: self.progress(low + (high - low) * min(max(share, 0.0), 1.0))

    def _through(self, no_route: NoRouteError) -> Walk:
        """Where there is no way round. The error of the two that says more is raised."""
        try:
            return self._by_planner()
        except NoRouteError:
            raise no_route from None
        except BlockedError:
            is_walled_in = self.around(leaps=False).area.mesh.locate(self._points[-1, :2]) < 0
            if is_walled_in or self._movers:
                raise
            raise no_route from None

    def _meets_traffic(self, way: Way) -> bool:
        if not self._movers:
            return False
        reach = self.around(leaps=False).clearance.roomy + _NOTICED * self.actor.character.leg
        places = as_places(way.points(reach / 2))
        # One that it sets off beside, as after a hand-over, counts only if the way leads closer by.
        least = room_from_movers(self.actor, self.around(leaps=False))
        names = {body.name for body in self.world.bodies}
        for mover in self._movers:
            is_beside = mover.name in names and mover.covers(places[:1], np.zeros(1), reach)[0]
            if mover.ever_covers(places, least if is_beside else reach).any():
                return True
        return False

    def _crosses_costs(self, way: Way) -> bool:
        corners = self.world.marks.costly.corners[:, :, :2]
        line = shapely.linestrings(np.vstack(way.lines))
        return bool(len(corners) and shapely.intersects(shapely.convex_hull(shapely.multipoints(corners)), line).any())

    def _has_shortcut(self, way: Way) -> bool:
        around = self.around(leaps=False)
        leg = self.actor.character.leg
        length = sum(path.length for path in way.paths)
        worthwhile = min(length - _SAVING * leg, 0.75 * length)
        is_level = np.ptp(way.area.lifted(around.stops[:, :2])[:, 2]) < way.area.reach.step
        straight = norm(np.diff(around.stops[:, :2], axis=0)).sum()
        if not is_level or straight > worthwhile or shortest_by_any_means(around, leg) > worthwhile:
            return False
        try:
            walk = replace(self, trip=replace(self.trip, arrival=None))._by_planner()
        except (BlockedError, NoRouteError):
            return False
        return not _SHORTCUTS.isdisjoint(name for name, _ in walk.behaviours)

    def _ending(self, around: Surroundings) -> Ending:
        trip = self.trip
        if not trip.end_speed or self._is_on_stairs(around):
            return Ending(trip.heading)
        heading = trip.heading
        if trip.toward is not None:
            stops = np.array([self._points[-1], trip.toward])
            line = as_places(stops)
            with suppress(NoRouteError):
                line = as_places(find_way(around.area, stops, ["", ""], around.clearance).lines[0])
            ahead = line[np.argmax(np.abs(line - line[0]) > 0.3 * self.actor.character.leg)]
            heading = float(np.angle(ahead - line[0]))
        stride = trip.end_pose and Entrance(trip.end_pose, is_posed=True).stride(self.actor.character)
        return Ending(heading, trip.end_speed, stride or None, is_loose=trip.toward is not None)

    def _is_on_stairs(self, around: Surroundings) -> bool:
        """The steps of a flight are laid as a whole, so none can be handed over in the middle."""
        leg = self.actor.character.leg
        spokes = as_places(self._points[-1]) + np.outer(COMPASS[::2], np.linspace(0, _RUN_ON * leg, 12))
        points = as_points(spokes)[..., :2].reshape(-1, 2)
        heights = around.ground.levels(points).reshape(spokes.shape)
        return bool(np.abs(np.diff(heights)).max() > _RISER * leg)

    def _by_graph(self, way: Way) -> Walk:
        actor = self.actor
        around = self.around(leaps=False)
        lines, ending = self._curved(way, around, self._ending(around))
        delay = round(self.trip.delay * actor.rate)
        request = Request(
            character=actor.character,
            style=actor.style,
            entrance=entrance_of(self.start),
            first_frame=self.start.frame + delay,
            mesh=way.area.mesh,
            lines=lines,
            goal_name=self.trip.goal.name,
            ground=around.ground,
            ending=ending,
            gait=self.trip.gait,
            speed=self.trip.speed,
            pace=actor.behaviours.pace,
            rate=actor.rate,
            frames=None if self._frames is None else self._frames - delay,
            graph_for=lambda gait, speed: graph_of(actor, gait, speed, self._report(0.1, 0.6)),
            touched=touch_test(actor, self.start, self.world, self.trip.raised),
            has_clips=bool(actor.library.entries),
            can_halt=self.can_halt,
        )
        walk = plan_walk(request, self._report(0.6, 1.0))
        notes = list(walk.notes)
        if actor.library.entries and walk.generated_share > 0.99 and len(walk.joins) > 6:
            notes.append("No clip of the library fits this way and speed, so every step is generated.")
        return replace(walk, notes=notes, still_before=walk.still_before + delay)

    def _curved(self, way: Way, around: Surroundings, ending: Ending) -> tuple[list[Array], Ending]:
        """Returns the way's lines, with arcs out of the motion that is under way and into the motion that follows."""
        character = self.actor.character
        entrance = entrance_of(self.start)
        lines = [as_places(line) for line in way.lines]
        lines = [line[np.r_[True, np.abs(np.diff(line)) > 1e-6]] for line in lines]

        room = (around.clearance.least + around.clearance.wanted) / 2

        def radii(speed: float) -> list[float]:
            return [radius * character.leg for radius in _TURNING_RADII[speed > RUNNING * character.tempo]]

        if entrance.is_moving(character) and len(lines[0]) > 1:
            heading = float(entrance.stand(character).headings)
            if abs(np.angle((lines[0][1] - lines[0][0]) * np.exp(-1j * heading))) > _SWERVE:
                curve = leaving(way.area.mesh, lines[0], heading, radii(speed_of(entrance)), room)
                is_loop = curve is not None and length_of(curve) > _DETOUR * length_of(lines[0]) + character.leg
                if is_loop and self.can_halt:
                    raise MustHaltError
                lines[0] = lines[0] if curve is None else curve
        lines = [np.resize(line, max(len(line), 2)) for line in lines]
        if not ending.speed or np.isnan(ending.heading):
            return lines, ending
        turn = np.angle(np.exp(1j * ending.heading) * np.conj(lines[-1][-1] - lines[-1][-2]))
        longest = min(_DETOUR * length_of(lines[-1]), length_of(lines[-1]) + _LOOP * character.leg)
        for left in _LEFT_TO_TURN if ending.is_loose else [0.0]:
            heading = ending.heading - float(np.clip(turn, -left, left))
            ahead = lines[-1][-1] + np.array([0, _RUN_ON * character.leg * np.exp(1j * heading)])
            if left > _LEFT_TO_TURN[0] and not is_clear(way.area.mesh, ahead, around.clearance.standing):
                continue
            curve = arriving(way.area.mesh, lines[-1], heading, radii(ending.speed), room)
            if curve is not None and not (ending.is_loose and length_of(curve) > longest):
                return [*lines[:-1], curve], replace(ending, heading=heading)
        return lines, Ending(np.nan if ending.is_loose else ending.heading)

    def _by_planner(self) -> Walk:
        request = self.planner_request(_HASTY_MARGIN if self.actor.behaviours.is_hasty else _MARGIN)
        try:
            return planning.plan_behaviours(request, self._report(0.5, 1.0))
        except BlockedError:
            if not self.actor.behaviours.is_hasty:
                raise
        return planning.plan_behaviours(self.planner_request(), self._report(0.5, 1.0))

    def planner_request(self, margin: int = _MARGIN) -> planning.Request:
        around = self.around(leaps=True)
        for point, name in zip(self._points, self._names, strict=True):
            require_room(around.area, point, name, around.clearance.standing)
        trip = self.trip
        actor = self._at_speed()
        repertoire = repertoire_of(actor, self._report(0.1, 0.5))
        costs = dict(actor.behaviours.costs)
        if self.start.held:
            costs.pop("Crawl", None)
        if margin == _HASTY_MARGIN and self._is_nearly_straight():  # looking for ways over and under takes longest
            costs = {name: cost for name, cost in costs.items() if name not in _SHORTCUTS}
        if trip.gait == Gait.RUN:
            costs["Jog"] = _RUNNING_COST
        pace = actor.behaviours.pace
        notes = []
        if trip.speed:
            own = preferred_speed(repertoire.graph, Gait.RUN) if trip.gait == Gait.RUN else repertoire.walking_speed
            pace = float(np.clip(trip.speed / own, *_PACES))
            if trip.arrival is None and abs(np.log(pace * own / trip.speed)) > 0.1:
                notes.append(f"It goes at {pace * own:.1f} m/s, which is the nearest that its behaviours allow.")
        atlas = self._atlas(repertoire, costs, around, margin)
        field = atlas.lattice.field
        traffic = Traffic(
            low=field.origin,
            high=field.places(len(field.upright) - 1),
            radius=room_from_movers(actor, around),
            movers=self._movers,
            start=complex(as_places(around.stops[0])),
        )
        traveller = Traveller(
            atlas=atlas,
            traffic=traffic,
            style=actor.style,
            clearance=around.clearance,
            pace=pace,
            budget=actor.behaviours.budget,
            is_thorough=not actor.behaviours.is_hasty,
        )
        hurrying = {name: _RUNNING_COST if name == "Jog" else cost for name, cost in costs.items()}
        stops = [Stop(name, point) for name, point in zip(self._names, self._points, strict=True)]
        return planning.Request(
            character=actor.character,
            traveller=traveller,
            fastest=lambda: self._atlas(repertoire, hurrying, around, margin),
            journey=Journey(entrance_of(self.start), stops, self._ending(around), trip.stays),
            ground=around.ground,
            first_frame=self.start.frame,
            rate=actor.rate,
            delay=trip.delay,
            frames=self._frames,
            touched=touch_test(actor, self.start, self.world, self.trip.raised),
            can_halt=self.can_halt,
            notes=notes,
        )

    def _is_nearly_straight(self) -> bool:
        if self.world.is_flat and not len(self.world.obstacles):
            return True
        try:
            length = sum(path.length for path in self.way().paths)
        except NoRouteError:
            return False
        straight = norm(np.diff(self.around(leaps=False).stops[:, :2], axis=0)).sum()
        return bool(straight > min(length - _SAVING * self.actor.character.leg, 0.75 * length))

    def _at_speed(self) -> Actor:
        """Returns the actor with a style whose generated steps are near the trip's speed."""
        actor = self.actor
        natural = natural_paces(actor.character, actor.style)[self.trip.gait].speed
        ratio = self.trip.speed / natural or 1.0
        if _PACES[0] <= ratio <= _PACES[1]:
            return actor
        speed = round(float(np.clip(actor.style.speed * ratio, 0.5, 1.4)), 1)
        return replace(actor, style=replace(actor.style, speed=speed))

    def _atlas(self, repertoire: Repertoire, costs: dict[str, float], around: Surroundings, margin: int) -> Atlas:
        marks = self.world.marks
        cell = repertoire.stride / CELLS_PER_STRIDE
        is_in_a_crowd = len(self.world.bodies) >= _CROWD

        def made() -> Atlas:
            reach = max(margin * cell, 0.3 * float(norm(np.ptp(around.stops[:, :2], axis=0))))
            places = as_places(around.stops)
            field = sample_field(around.area, marks, places, cell, around.clearance, reach, self._report(0.5, 0.5))
            with suppress(NoRouteError):
                if is_in_a_crowd and not field.is_open:
                    field = keeping_right(field, as_places(self.way().points(cell)))
            return Atlas(Lattice(repertoire, costs, field))

        key = digest(costs, margin, marks.passages, marks.costs, around.clearance, is_in_a_crowd)
        return _atlases.get((repertoire, around.area, marks.costly, key), made)
