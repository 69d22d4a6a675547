"""A creature going to a place."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from ...arrays import UP, Array, norm
from ...behaviour.traffic import Mover
from ...creatures.course import Bearing, Course, braking, plan_course
from ...creatures.gaits import natural_speed, require_speed, top_speed
from ...creatures.model import BodyPlan
from ...creatures.starting import bearing_of, floor_of
from ...creatures.traffic import first_meeting
from ...errors import FootworkError, TooEarlyError
from ...motion.track import as_places, as_points
from ...navigation.routes import Clearance, find_way, require_in_range, survey
from ...navigation.walkable import Reach
from ...world.model import World
from ..model import Actor, Onward, Place, Segment, State
from ..segments import then
from .standing import moved, segment_from, wait

Progress = Callable[[float], None]

# In sizes and beats.
_CREEPING = 0.002  # a Froude number
_LAST_POSE = 1.0  # after the last foot has landed
_RUN_ON = 2.0  # it stops if the next goal is nearer
_SHARPEST = np.radians(70)  # or if it would turn more toward that
_BESIDE = 0.3  # between its nose and a character that it goes to
_DELAYS = np.r_[0.25:4:0.25, 4:20]  # seconds
_PATIENCE = 1.0  # after which it looks for a way round
_DETOURS = np.array([0.8 + 1j, 0.8 - 1j, 1 + 1.7j, 1 - 1.7j, 1.2 + 2.8j, 1.2 - 2.8j])  # ahead and aside, in its lengths


@dataclass(frozen=True, eq=False)
class CreatureGo:
    goal: Place
    waypoints: tuple[Place, ...] = ()
    faces_as_goal: bool = False
    faces: Place | None = None
    gait: str = "WALK"  # one of `gaits.GAITS`
    speed: float = 0.0  # 0 for natural
    arrival: int | None = None
    delay: float = 0.0
    stops: bool = False

    def places(self, actor: Actor) -> Array:
        return np.vstack([place.points for place in (*self.waypoints, self.goal)])

    def opening(self, actor: Actor) -> Onward:
        toward = (*self.waypoints, self.goal)[0].points[-1]
        return Onward(speed=0.0 if self.delay else self._speed(actor), toward=toward, is_followed=True)

    def _speed(self, actor: Actor) -> float:
        return self.speed or natural_speed(actor.character.creature, self.gait) * actor.style.speed

    def line(self, actor: Actor, start: State, world: World, progress: Progress) -> Array:
        """Returns the places of its route."""
        plan = actor.character.creature
        here = bearing_of(plan, start.poses).place
        places = (*self.waypoints, self.goal)
        stops = np.array([(here.real, here.imag, floor_of(plan, start.poses)), *(each.points[-1] for each in places)])
        if self.goal.radius:
            way = stops[-1] - stops[-2]
            short = self.goal.radius + plan.extent[1, 0] + _BESIDE * plan.size
            stops[-1] -= way * min(short / (norm(way[:2]) + 1e-9), 1)
        require_in_range(stops, self.goal.name)
        if world.is_flat and not len(world.obstacles):
            return as_places(stops)
        half = float(np.abs(plan.extent[:, 1]).max())
        swept = half + 0.3 * float(np.ptp(plan.extent[:, 0]))
        clearance = Clearance(least=1.15 * half, wanted=swept, roomy=1.2 * swept, standing=half)
        area = survey(world.ground, world.obstacles, stops, Reach.of_body(plan.extent[1, 2], plan.size), progress)
        way = find_way(area, stops, ["the character", *(each.name for each in places)], clearance)
        return np.vstack(way.lines) @ (1, 1j)

    def _facing(self, end: complex) -> float | None:
        if self.faces is not None:
            return float(np.angle(as_places(self.faces.points[-1]) - end))
        return float(self.goal.facings[-1]) if self.faces_as_goal else None

    def _beyond(self, plan: BodyPlan, line: Array, onward: Onward) -> Array:
        """Returns the places that it goes on by, if it passes its goal."""
        has_mark = self.stops or self.faces_as_goal or self.faces or self.arrival is not None or self.goal.radius
        if has_mark or not onward.speed or onward.toward is None or onward.state or onward.frame is not None:
            return line[:0]
        ahead = as_places(onward.toward) - line[-1]
        coming = line[-1] - line[np.flatnonzero(np.abs(line - line[-1]) > 0.3 * plan.size).max(initial=0)]
        if min(abs(ahead), abs(line[-1] - line[0])) < _RUN_ON * plan.size or abs(np.angle(ahead / coming)) > _SHARPEST:
            return line[:0]
        return np.array([line[-1] + coming / abs(coming) * abs(ahead)])

    def _in_time(self, actor: Actor, course_at: Callable[[float], Course], frames: int, first: int) -> Course:
        """Returns the slowest course that takes no more frames. `first` is the one that it begins on."""
        plan = actor.character.creature
        low, high = plan.speed_at(_CREEPING), top_speed(plan, self.gait)
        best = course_at(high)
        if len(best) > frames:
            least = first + len(best)
            raise TooEarlyError(
                f"it cannot reach {self.goal.name} by frame {first + frames}; "
                f"allow until frame {least}, or choose a faster gait.",
                least,
            )
        for _ in range(14):
            course = course_at(middle := float(np.sqrt(low * high)))
            low, high, best = (middle, high, best) if len(course) > frames else (low, middle, course)
        return best

    def solve(self, actor: Actor, start: State, onward: Onward, world: World, progress: Progress) -> Segment:
        plan = actor.character.creature
        require_speed(plan, self.gait, self.speed)
        waited = wait(actor, start, round(self.delay * actor.rate), world) if self.delay * actor.rate >= 1 else None
        here = waited.end if waited else start
        heights = floor_of(plan, here.poses) + np.array([0.1 * plan.size, plan.extent[1, 2]])
        movers = world.movers(here.frame, tuple(heights))
        go = self._past(actor, here, movers, world, progress) if movers else replace(self, delay=0.0)
        segment = go._gone(actor, here, onward, world, progress)
        course = Course(as_places(segment.course), segment.headings, actor.rate)
        if (
            movers
            and (met := first_meeting(plan, course, movers))
            and (not onward.is_followed or met[0] * actor.rate < len(course))
        ):
            frame = here.frame + round(met[0] * actor.rate)
            segment = replace(
                segment, notes=[f'It comes close to "{met[1]}" on frame {frame}; add a Delay or a waypoint.']
            )
        return then(actor, waited, segment) if waited else segment

    def _past(self, actor: Actor, start: State, movers: list[Mover], world: World, progress: Progress) -> "CreatureGo":
        """Returns it with the delay and the waypoint that get it past all that moves soonest, if any do."""
        plan = actor.character.creature
        bearing = bearing_of(plan, start.poses)
        stop = braking(plan, bearing, actor.rate)

        def tried(go: CreatureGo) -> tuple[float, CreatureGo]:
            line = go.line(actor, start, world, progress)
            at_once = plan_course(plan, line, bearing, go._speed(actor), go._facing(line[-1]), actor.rate)
            if not first_meeting(plan, at_once, movers):
                return len(at_once) / actor.rate, replace(go, delay=0.0)
            stopped = Bearing(stop.places[-1], bearing.heading)
            later = plan_course(
                plan, np.r_[stopped.place, line[1:]], stopped, go._speed(actor), go._facing(line[-1]), actor.rate
            )
            delays = (len(stop) / actor.rate + _DELAYS) if self.arrival is None else ()
            delay = next((each for each in delays if not first_meeting(plan, later, movers, each)), np.inf)
            return delay + len(later) / actor.rate, replace(go, delay=delay if np.isfinite(delay) else 0.0)

        options = [tried(self)]
        if options[0][1].delay <= _PATIENCE and np.isfinite(options[0][0]):
            return options[0][1]
        line = self.line(actor, start, world, progress)
        course = plan_course(plan, line, bearing, self._speed(actor), None, actor.rate)
        met = first_meeting(plan, course, movers)
        row = min(round((met[0] if met else 0) * actor.rate), len(course) - 1)
        before = sum(np.abs(course.places - as_places(each.points[-1])).argmin() < row for each in self.waypoints)
        for aside in _DETOURS * float(np.ptp(plan.extent[:, 0])):
            place = course.places[row] + np.exp(1j * course.headings[row]) * aside
            point = as_points(np.array([place])) + floor_of(plan, start.poses) * UP
            waypoints = (
                *self.waypoints[:before],
                Place("a way round", np.zeros(1), point, np.zeros(1)),
                *self.waypoints[before:],
            )
            with suppress(FootworkError):  # the set leaves no room there
                options.append(tried(replace(self, waypoints=waypoints)))
        return min(options, key=lambda option: option[0])[1]

    def _gone(self, actor: Actor, start: State, onward: Onward, world: World, progress: Progress) -> Segment:
        plan = actor.character.creature
        waited = wait(actor, start, round(self.delay * actor.rate), world) if self.delay else None
        here = waited.end if waited else start
        bearing = bearing_of(plan, here.poses)
        line = self.line(actor, here, world, progress)
        beyond = self._beyond(plan, line, onward)
        facing = self._facing(line[-1])

        def course_at(speed: float) -> Course:
            return plan_course(plan, np.r_[line, beyond], bearing, speed, facing, actor.rate)

        course = course_at(self._speed(actor))
        last = self.arrival if self.arrival is not None else onward.frame
        is_timed = last is not None and (self.arrival is not None or len(course) > last - here.frame)
        if last is not None and is_timed:
            course = self._in_time(actor, course_at, last - here.frame, here.frame)
            course = course.held(last - here.frame - len(course))
        done = moved(actor, here, course, self.gait, world)
        rows = max(len(course), done.settles + round(_LAST_POSE * plan.beat * actor.rate))
        if len(beyond):
            passed = np.flatnonzero(((course.places - line[-1]) / (beyond[0] - line[-1])).real < 0)
            rows = max(int(passed.max(initial=0)) + 2, 2)
        elif last is not None:
            rows = last - here.frame + 1 if is_timed else min(rows, last - here.frame + 1)
        segment = segment_from(actor, here, done, min(rows, len(done.motion)))
        return then(actor, waited, segment) if waited else segment


def go_to(
    actor: Actor, start: State, name: str, point: Array, heading: float, world: World, progress: Progress
) -> Segment:
    """Returns a walk to a stand on this point."""
    goal = Place(name, np.zeros(1), point[None], np.array([heading]))
    return CreatureGo(goal, faces_as_goal=True, stops=True).solve(actor, start, Onward(), world, progress)


def runs_on(plan: BodyPlan, course: Course, row: int, onward: Onward) -> bool:
    """Whether the next beat can take over on this row of a course, in place of the stop at its end."""
    if not onward.speed or onward.toward is None or onward.frame is not None or onward.state:
        return False
    ahead = as_places(onward.toward) - course.places[-1]
    turn = np.angle(ahead * course.velocities[row].conjugate())
    return bool(row and abs(ahead) > _RUN_ON * plan.size and abs(turn) < _SHARPEST)
