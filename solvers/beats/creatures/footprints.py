"""A creature stepping on footprints."""

from dataclasses import dataclass, replace

import numpy as np

from ...arrays import UP, Array
from ...creatures.checks import find_problems, require_kept
from ...creatures.course import Course
from ...creatures.layout import last_stride
from ...creatures.leaping import LEAST_LEAP
from ...creatures.prints import course_over, footing_on, onto_first, snap
from ...creatures.solving import carry
from ...creatures.starting import bearing_of, foot_start
from ...errors import FootworkError
from ...footprints.prints import MAX_FRAMES, Prints
from ...motion.track import as_points
from ...progress import Progress
from ...rotations import wrap
from ...world.model import World
from ..model import Actor, Onward, Segment, State
from ..segments import then, until
from .go import go_to, runs_on
from .standing import seed_of, segment_from, wait

_NEAR = 0.3  # in sizes: from no farther it steps onto the first prints
_SAME_HEADING = np.radians(15)


@dataclass(frozen=True, eq=False)
class CreatureFootprints:
    prints: Prints  # timed and in order, but not yet snapped to the ground
    fixed_frame: int | None = None  # the frame of the prints' time 0, if a landing has been given a frame
    stops: bool = False

    def places(self, actor: Actor) -> Array:
        return self.prints.positions

    def opening(self, actor: Actor) -> Onward:
        return Onward(is_followed=True)

    def solve(self, actor: Actor, start: State, onward: Onward, world: World, progress: Progress) -> Segment:
        plan = actor.character.creature
        prints, is_lost = snap(self.prints, plan, world.terrain)
        if (frames := round(prints.land.max() * actor.rate)) > MAX_FRAMES:
            raise FootworkError(f"the footprints last {frames} frames, over the limit of {MAX_FRAMES}; retime them.")
        if problems := find_problems(prints, plan, is_lost):
            raise FootworkError(next(iter(problems.values())))
        course, floors = course_over(plan, prints, actor.rate)
        is_there = _is_at(actor, start, course)
        early = 0 if self.fixed_frame is None else self.fixed_frame - start.frame
        if early >= 0 and ((start.is_opening and not is_there) or not start.is_posed):
            played = self._played(actor, start, prints, 0, onward, world, is_joined=False)
            figures = {"prints_frame": float(start.frame + early)}
            end = replace(played.end, frame=played.end.frame + early)
            return replace(played, still_before=early, end=end, figures=figures)

        point = as_points(course.places[0]) + floors[0] * UP
        led = (
            None if is_there else go_to(actor, start, "the first footprint", point, course.headings[0], world, progress)
        )
        here = led.end if led else start
        starts = [foot_start(plan, leg, here.poses, world.terrain, True) for leg in plan.legs]
        entered, delay = onto_first(plan, prints, starts, actor.rate)
        spare = 0 if self.fixed_frame is None else self.fixed_frame - delay - here.frame
        if spare < 0:
            raise FootworkError(
                f"it needs {-spare} frames more to reach the footprints, one of which has a fixed landing; "
                "land that later, or free it."
            )
        if spare:
            waited = wait(actor, here, spare, world)
            led = then(actor, led, waited) if led else waited
            here = led.end
        played = self._played(actor, here, entered, len(entered) - len(prints), onward, world, is_joined=True)
        return replace(then(actor, led, played) if led else played, figures={"prints_frame": here.frame + delay})

    def _played(
        self, actor: Actor, start: State, prints: Prints, added: int, onward: Onward, world: World, is_joined: bool
    ) -> Segment:
        """The first so many prints are `added` to the animator's."""
        plan = actor.character.creature
        starts = [foot_start(plan, leg, start.poses, world.terrain, True) for leg in plan.legs] if is_joined else None
        footing = footing_on(plan, prints, actor.rate, starts)
        poses = start.poses if is_joined else None
        done = carry(actor.character, actor.style, footing, poses, world.terrain, seed_of(actor, start))
        require_kept(prints, plan, done.misses, actor.rate, added)
        played = segment_from(actor, start, done, len(done.motion))
        row = last_stride(plan, footing.course)
        jumps_later = (prints.flight_before[prints.land * actor.rate > row] > LEAST_LEAP * plan.beat).any()
        if self.stops or jumps_later or not runs_on(plan, footing.course, row, onward):
            return played
        return until(actor, played, start.frame + row)


def _is_at(actor: Actor, start: State, course: Course) -> bool:
    plan = actor.character.creature
    bearing = bearing_of(plan, start.poses)
    is_near = abs(bearing.place - course.places[0]) < _NEAR * plan.size
    is_still = abs(bearing.velocity) < plan.speed_at(0.01)
    return bool(is_near and is_still and abs(wrap(bearing.heading - course.headings[0])) < _SAME_HEADING)
