"""The beats of a creature: going, waiting, and keys that stay as they are."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from ..arrays import Array, norm, ramp
from ..creatures.course import Course, braking, plan_course
from ..creatures.gaits import natural_speed
from ..creatures.model import BodyPlan
from ..creatures.solving import Locomotion, bearing_of, floor_of, locomote
from ..errors import FootworkError, TooEarlyError
from ..footprints.prints import MAX_FRAMES
from ..motion.model import Motion, chain
from ..motion.track import as_places
from ..navigation.routes import Clearance, find_way, require_in_range, survey
from ..navigation.walkable import Reach
from ..rotations import from_vectors, inverse, to_vectors, wrap
from ..world.model import World
from .links import LONGEST_LIFE
from .model import Actor, Onward, Place, Segment, State
from .segments import segment_of, until

Progress = Callable[[float], None]

# In sizes and beats.
_FASTEST = {"WALK": 0.6, "TROT": 3.0, "PACE": 3.0}  # Froude numbers
_FLAT_OUT = 12.0
_CREEPING = 0.002
_LAST_POSE = 1.0  # after the last foot has landed
_RUN_ON = 2.0  # it stops if the next goal is nearer
_SHARPEST = np.radians(70)  # or if it would turn more toward that
_JOINING = 2.0  # into keys that follow
_SAME_PLACE = 0.15
_BESIDE = 0.3  # between its nose and a character that it goes to


def _plan_of(actor: Actor) -> BodyPlan:
    assert actor.character.plan is not None
    return actor.character.plan


def _segment(actor: Actor, start: State, done: Locomotion, rows: int) -> Segment:
    behaviours = []
    row = 0
    for gait, frames in groupby(done.gaits[:rows]):
        behaviours.append((gait.title(), row))
        row += len(list(frames))
    motion = done.motion.take(slice(rows))
    return segment_of(actor, start, motion, done.course[:rows], done.headings[:rows], behaviours=behaviours)


def _moved(actor: Actor, start: State, course: Course, gait: str, world: World) -> Locomotion:
    if len(course) > MAX_FRAMES:
        raise FootworkError(f"it would take {len(course)} frames, over the limit of {MAX_FRAMES}; raise its Speed.")
    seed = abs(start.frame) + sum(actor.name.encode())
    return locomote(actor.character, actor.style, course, gait, start.poses, start.is_posed, world.terrain, seed)


def wait(actor: Actor, start: State, frames: int, world: World) -> Segment:
    """Returns exactly this many frames of stopping, if need be, and of standing there."""
    plan = _plan_of(actor)
    lively = min(frames, round(LONGEST_LIFE * actor.rate))
    course = braking(plan, bearing_of(plan, start.poses), actor.rate).held(lively)
    done = _moved(actor, start, course, "RUN", world)
    motion = done.motion.take(slice(lively + 1))
    course_, headings = done.course[: lively + 1], done.headings[: lively + 1]
    return segment_of(actor, start, motion, course_, headings, still_after=frames - lively, behaviours=[("Wait", 0)])


@dataclass(frozen=True, eq=False)
class CreatureGo:
    goal: Place
    waypoints: tuple[Place, ...]
    faces_as_goal: bool
    faces: Place | None
    gait: str  # one of `gaits.GAITS`
    speed: float  # 0 for natural
    arrival: int | None
    delay: float
    stops: bool

    def places(self, actor: Actor) -> Array:
        return np.vstack([place.points for place in (*self.waypoints, self.goal)])

    def opening(self, actor: Actor) -> Onward:
        toward = (*self.waypoints, self.goal)[0].points[-1]
        return Onward(speed=0.0 if self.delay else self._speed(actor), toward=toward, is_followed=True)

    def _speed(self, actor: Actor) -> float:
        return self.speed or natural_speed(_plan_of(actor), self.gait) * actor.style.speed

    def _line(self, actor: Actor, start: State, world: World, progress: Progress) -> Array:
        """Returns the places of its route."""
        plan = _plan_of(actor)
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
        plan = _plan_of(actor)
        low, high = plan.speed_at(_CREEPING), plan.speed_at(_FASTEST.get(self.gait, _FLAT_OUT))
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
        plan = _plan_of(actor)
        if self.speed > (fastest := plan.speed_at(_FASTEST.get(self.gait, _FLAT_OUT))):
            raise FootworkError(
                f"a Speed of {self.speed:g} m/s is too much for this gait; "
                f"lower it to {np.floor(10 * fastest) / 10:g}, or choose a faster gait."
            )
        waited = wait(actor, start, round(self.delay * actor.rate), world) if self.delay * actor.rate >= 1 else None
        here = waited.end if waited else start
        bearing = bearing_of(plan, here.poses)
        line = self._line(actor, here, world, progress)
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
        done = _moved(actor, here, course, self.gait, world)
        rows = max(len(course), done.settles + round(_LAST_POSE * plan.beat * actor.rate))
        if len(beyond):
            passed = np.flatnonzero(((course.places - line[-1]) / (beyond[0] - line[-1])).real < 0)
            rows = max(int(passed.max(initial=0)) + 2, 2)
        elif last is not None:
            rows = last - here.frame + 1 if is_timed else min(rows, last - here.frame + 1)
        segment = _segment(actor, here, done, min(rows, len(done.motion)))
        return then(actor, waited, segment) if waited else segment


def then(actor: Actor, first: Segment, second: Segment) -> Segment:
    """As `segments.then`, for two that move no prop."""
    rows = np.minimum(np.arange(len(first.motion) + first.still_after), len(first.motion) - 1)
    return replace(
        second,
        motion=chain([first.motion.take(rows), second.motion], actor.character.stance.turns),
        course=np.vstack([first.course[rows], second.course[1:]]),
        headings=np.r_[first.headings[rows], first.headings[-1] + second.headings[1:] - second.headings[0]],
        behaviours=first.behaviours + [(name, row + len(rows) - 1) for name, row in second.behaviours],
        notes=first.notes + second.notes,
        kept=first.kept,
    )


def played(actor: Actor, start: State, motion: Motion) -> Segment:
    """Returns keys that stay as they are."""
    plan = _plan_of(actor)
    count = len(motion)
    motion = motion.take(np.minimum(np.arange(max(count, 2)), count - 1))
    motion = replace(motion, contacts=np.zeros((len(motion), len(plan.legs)), dtype=bool))
    last = motion.take(slice(-2, None))
    end = bearing_of(plan, last)
    course = motion.root - motion.root[-1] + (end.place.real, end.place.imag, floor_of(plan, last))
    segment = segment_of(actor, start, motion, course, np.full(len(motion), end.heading), kept=count - 1)
    return until(actor, segment, start.frame + count - 1)


def into_keys(actor: Actor, segment: Segment, poses: Motion, name: str) -> Segment:
    """Returns it eased into the first of these poses, unless that is elsewhere."""
    plan = _plan_of(actor)
    motion = segment.motion.take(slice(None))
    rows = np.arange(len(motion))[segment.kept :]
    shift = poses.root[0] - motion.root[-1]
    turn = float(wrap(np.array(bearing_of(plan, poses.take(np.zeros(2, dtype=int))).heading - segment.headings[-1])))
    if norm(shift) > _SAME_PLACE * plan.size or abs(turn) > _SHARPEST / 3 or segment.still_after or len(rows) < 2:
        if norm(shift) < 1e-3 * plan.size and len(rows) < 2:
            return segment
        note = f'It cuts to "{name}" on frame {segment.end.frame}; end this beat where that begins, or unlock that.'
        return replace(segment, notes=[*segment.notes, note])
    shares = ramp(rows, max(rows[-1] - _JOINING * plan.beat * actor.rate, rows[0]), rows[-1])
    motion.root[rows] += np.outer(shares, shift)
    differences = to_vectors(poses.turns[0] @ inverse(motion.turns[-1]))
    motion.turns[rows] = from_vectors(shares[:, None, None] * differences) @ motion.turns[rows]
    return replace(segment, motion=motion, end=replace(segment.end, poses=motion.take(slice(-2, None))))
