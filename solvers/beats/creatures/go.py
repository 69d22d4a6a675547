"""A creature going to a place."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from ...arrays import UP, Array, norm, ramp
from ...behaviour.traffic import Mover
from ...creatures.course import (
    Bearing,
    Course,
    Passing,
    backing_course,
    braking,
    corner_speed,
    plan_course,
    slowed_on_slopes,
)
from ...creatures.gaits import natural_speed, require_speed, top_speed
from ...creatures.model import BodyPlan
from ...creatures.solving import floors_along
from ...creatures.starting import bearing_of, floor_of
from ...creatures.traffic import first_meeting
from ...errors import FootworkError, TooEarlyError
from ...motion.model import Motion
from ...motion.track import as_places, as_points
from ...navigation.routes import Way, require_in_range
from ...progress import Progress
from ...world.model import World
from ..model import Actor, Onward, Place, Segment, State
from ..segments import then
from .routes import Route, route_for, way_for
from .standing import moved, segment_from, wait

# In sizes and beats.
_CREEPING = 0.002  # a Froude number
_LAST_POSE = 1.0  # after the last foot has landed
_A_STEP = 0.7  # it stops if the next goal is nearer
_RUN_ON = 2.0  # than this, after prints or a cycle
_SHARPEST = np.radians(70)  # or if it would turn more toward that
_ON_THE_WAY = 1.5  # a goal that is nearer to the keys that follow gives way to them
_UNDER_WAY = 0.01  # a Froude number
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

    def _stops(self, actor: Actor, start: State) -> tuple[Array, list[str]]:
        plan = actor.character.creature
        here = bearing_of(plan, start.poses).place
        places = (*self.waypoints, self.goal)
        stops = np.array([(here.real, here.imag, floor_of(plan, start.poses)), *(each.points[-1] for each in places)])
        if self.goal.radius:
            way = stops[-1] - stops[-2]
            short = self.goal.radius + plan.extent[1, 0] + _BESIDE * plan.size
            stops[-1] -= way * min(short / (norm(way[:2]) + 1e-9), 1)
        require_in_range(stops, self.goal.name)
        return stops, ["the character", *(each.name for each in places)]

    def way(self, actor: Actor, start: State, world: World, progress: Progress) -> Way:
        return way_for(actor.character.creature, *self._stops(actor, start), world, progress)

    def route(self, actor: Actor, start: State, world: World, progress: Progress) -> Route:
        plan = actor.character.creature
        stops, names = self._stops(actor, start)
        facing = self._facing(complex(as_places(stops[-1])))
        return route_for(plan, bearing_of(plan, start.poses), stops, names, facing, world, progress)

    def line(self, actor: Actor, start: State, world: World, progress: Progress) -> Array:
        """Returns the places of its route."""
        route = self.route(actor, start, world, progress)
        return np.r_[route.out, route.line]

    def _facing(self, end: complex) -> float | None:
        if self.faces is not None:
            return float(np.angle(as_places(self.faces.points[-1]) - end))
        return float(self.goal.facings[-1]) if self.faces_as_goal else None

    def _beyond(self, plan: BodyPlan, line: Array, onward: Onward) -> tuple[complex, Passing] | None:
        """Returns the place that it goes on to, and how, if it passes its goal."""
        if onward.state and (keys := _bearing_in(plan, onward.state.poses)).velocity:
            speed = abs(keys.velocity)
            beyond = 2 * abs(braking(plan, keys, 100).places[-1] - keys.place) + plan.span + plan.size
            return keys.place + beyond * keys.velocity / speed, Passing(beyond, speed, is_exact=True)
        has_mark = self.stops or self.faces_as_goal or self.faces or self.arrival is not None or self.goal.radius
        if has_mark or not onward.speed or onward.toward is None or onward.state or onward.frame is not None:
            return None
        ahead = as_places(onward.toward) - line[-1]
        coming = line[-1] - line[np.flatnonzero(np.abs(line - line[-1]) > 0.3 * plan.size).max(initial=0)]
        if min(abs(ahead), abs(line[-1] - line[0])) < _A_STEP * plan.size or abs(np.angle(ahead / coming)) > _SHARPEST:
            return None
        speed = min(onward.speed, corner_speed(plan, float(np.angle(ahead / coming))))
        return line[-1] + coming / abs(coming) * abs(ahead), Passing(abs(ahead), speed)

    def _on_to(self, plan: BodyPlan, start: State, poses: Motion) -> "CreatureGo":
        """Returns it going on to where these keys begin, in line with them."""
        keys = _bearing_in(plan, poses)
        level = floor_of(plan, poses) * UP

        def place(at: complex) -> Place:
            return Place(
                "the keys that follow", np.zeros(1), as_points(np.array([at])) + level, np.array([keys.heading])
            )

        reach = plan.span + plan.size
        is_apart = abs(as_places(self.goal.points[-1]) - keys.place) > _ON_THE_WAY * reach
        waypoints = self.waypoints + (self.goal,) * bool(is_apart)
        before = as_places(waypoints[-1].points[-1]) if waypoints else bearing_of(plan, start.poses).place
        if keys.velocity:
            run_in = min(reach, float(np.abs(before - keys.place)) / 2)
            waypoints += (place(keys.place - run_in * keys.velocity / abs(keys.velocity)),)
        return replace(self, goal=place(keys.place), waypoints=waypoints, faces_as_goal=not keys.velocity, faces=None)

    def _in_time(self, actor: Actor, arrival_at: Callable[[float], float], frames: int, first: int) -> float:
        """Returns the least speed with which it arrives in so many frames. `first` is the one that it begins on."""
        plan = actor.character.creature
        low, high = plan.speed_at(_CREEPING), top_speed(plan, self.gait)
        if (soonest := arrival_at(high)) > frames:
            least = first + int(np.ceil(soonest))
            raise TooEarlyError(
                f"it cannot reach {self.goal.name} by frame {first + frames}; "
                f"allow until frame {least}, or choose a faster gait.",
                least,
            )
        for _ in range(14):
            middle = float(np.sqrt(low * high))
            low, high = (middle, high) if arrival_at(middle) > frames else (low, middle)
        return high

    def solve(self, actor: Actor, start: State, onward: Onward, world: World, progress: Progress) -> Segment:
        plan = actor.character.creature
        require_speed(plan, self.gait, self.speed)
        asked = self._on_to(plan, start, onward.state.poses) if onward.state else self
        waited = wait(actor, start, round(self.delay * actor.rate), world) if self.delay * actor.rate >= 1 else None
        here = waited.end if waited else start
        heights = floor_of(plan, here.poses) + np.array([0.1 * plan.size, plan.extent[1, 2]])
        movers = world.movers(here.frame, tuple(heights))
        go = asked._past(actor, here, movers, world, progress) if movers else replace(asked, delay=0.0)
        segment = go._gone(actor, here, onward, world, progress)
        course = Course(as_places(segment.course), segment.headings, actor.rate)
        if (
            movers
            and (met := first_meeting(plan, course, movers))
            and (not onward.is_followed or met[0] * actor.rate < len(course))
        ):
            frame = here.frame + round(met[0] * actor.rate)
            segment = replace(
                segment,
                notes=[*segment.notes, f'It comes close to "{met[1]}" on frame {frame}; add a Delay or a waypoint.'],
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
        route = self.route(actor, here, world, progress)
        line, out = route.line, None
        if len(route.out):
            out = backing_course(plan, route.out, bearing, actor.rate)
            bearing = Bearing(out.places[-1], out.headings[-1])
        beyond, passing = (None if route.notes else self._beyond(plan, line, onward)) or (None, None)
        facing, level = self._facing(line[-1]), floor_of(plan, here.poses)

        def course_at(speed: float) -> Course:
            whole = line if beyond is None else np.r_[line, beyond]
            course = plan_course(plan, whole, bearing, speed, facing, actor.rate, passing)
            course = out.then(course) if out else course
            return slowed_on_slopes(plan, course, floors_along(plan, course, level, world.terrain))

        def arrival_at(speed: float) -> float:
            course = course_at(speed)
            return len(course) if beyond is None else _passes_on(course, line[-1], beyond)

        speed = self._speed(actor)
        last = onward.frame if passing else self.arrival if self.arrival is not None else onward.frame
        frames = None if last is None else last - here.frame
        is_timed = frames is not None and bool(passing or self.arrival is not None or arrival_at(speed) > frames)
        if frames is not None and is_timed:
            speed = self._in_time(actor, arrival_at, frames, here.frame)
        course, keys = course_at(speed), None
        if beyond is not None:
            arrives = _passes_on(course, line[-1], beyond)
            frames = max(int(arrives) + 1, 1) if frames is None else frames
            if onward.state:
                rows = np.arange(len(course) + max(frames - int(arrives), 0))
                course = course.at(rows + (arrives - frames) * ramp(rows, 0, frames))
                keys = frames, onward.state.poses
        elif frames is not None and is_timed:
            course = course.held(frames - len(course))
        done = moved(actor, here, course, self.gait, world, keys)
        count = max(len(course), done.settles + round(_LAST_POSE * plan.beat * actor.rate))
        if frames is not None:
            count = frames + 1 if is_timed or passing else min(count, frames + 1)
        segment = replace(segment_from(actor, here, done, min(count, len(done.motion))), notes=route.notes)
        return then(actor, waited, segment) if waited else segment


def _bearing_in(plan: BodyPlan, poses: Motion) -> Bearing:
    """Of the first of two rows."""
    second = bearing_of(plan, poses)
    first = bearing_of(plan, poses.take(np.zeros(2, dtype=int)))
    return replace(first, velocity=second.velocity * (abs(second.velocity) > plan.speed_at(_UNDER_WAY)))


def _passes_on(course: Course, goal: complex, beyond: complex) -> float:
    """Returns the row, with its fraction, on which it last comes level with its goal."""
    shares = ((course.places - goal) / (beyond - goal)).real
    row = min(int(np.flatnonzero(shares < 0).max(initial=0)), len(course) - 2)
    return row + float(np.clip(-shares[row] / (shares[row + 1] - shares[row] + 1e-12), 0, 1))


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
