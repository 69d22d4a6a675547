"""A creature's own cycle, carried along a path."""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from ...arrays import UP, Array, interpolate
from ...creatures.clearing import out_of_ground
from ...creatures.course import Bearing, plan_course
from ...creatures.cycles import carry_loop, read_loop
from ...creatures.grounding import onto_ground, planted_after
from ...creatures.layout import last_stride
from ...creatures.planting import replant
from ...creatures.starting import bearing_of, floor_of
from ...errors import FootworkError, about
from ...footprints.prints import MAX_FRAMES
from ...footprints.route import arc_lengths
from ...motion.model import Motion
from ...motion.track import as_places, as_points
from ...progress import Progress
from ...world.model import World
from ..model import Actor, Onward, Place, Segment, State
from ..segments import segment_of, then, until
from .go import CreatureGo, go_to, runs_on

_NEAR = 0.5  # in sizes from the start of the path: it sets off from there

_loop = lru_cache(maxsize=4)(read_loop)


@dataclass(frozen=True, eq=False)
class CreatureCycle:
    """As `Cycle`."""

    name: str
    period: Motion
    path_name: str
    path: Array | None
    goal: Place | None = None
    waypoints: tuple[Place, ...] = ()
    speed: float = 0.0

    def places(self, actor: Actor) -> Array:
        if self.path is not None:
            return self.path
        return np.vstack([each.points for each in (*self.waypoints, self.goal) if each])

    def opening(self, actor: Actor) -> Onward:
        if self.path is not None:
            return Onward(is_followed=True)
        return Onward(
            speed=self.speed or actor.character.creature.speed_at(0.2), toward=self.places(actor)[0], is_followed=True
        )

    def solve(self, actor: Actor, start: State, onward: Onward, world: World, progress: Progress) -> Segment:
        plan = actor.character.creature
        with about(self.name):
            loop = _loop(plan, self.period)
        led, joins = None, start.is_posed
        bearing, level = bearing_of(plan, start.poses), floor_of(plan, start.poses)
        if self.path is None:
            assert self.goal is not None
            line = CreatureGo(self.goal, self.waypoints).line(actor, start, world, progress)
        else:
            line = as_places(self.path)
            ahead = interpolate(np.array([0.5 * (plan.span + plan.size)]), arc_lengths(self.path), self.path)[0]
            heading = float(np.angle(as_places(ahead) - line[0])) + loop.heading
            if start.is_opening:
                bearing, level, joins = Bearing(line[0], heading), self.path[0, 2], False
            elif abs(bearing.place - line[0]) > _NEAR * plan.size:
                led = go_to(actor, start, f'the start of "{self.path_name}"', self.path[0], heading, world, progress)
                bearing, level = bearing_of(plan, led.end.poses), floor_of(plan, led.end.poses)
            line = np.r_[bearing.place, line[np.argmax(np.abs(line - bearing.place) > _NEAR * plan.size) :]]
        here = led.end if led else start
        speed = self.speed or loop.speed
        if (frames := round(np.abs(np.diff(line)).sum() / speed * actor.rate)) > MAX_FRAMES:
            raise FootworkError(f"it would take {frames} frames, over the limit of {MAX_FRAMES}; raise its Speed.")
        course = plan_course(
            plan, line, replace(bearing, heading=bearing.heading - loop.heading), speed, None, actor.rate
        )
        motion, phases = carry_loop(plan, loop, course)
        motion, floors = onto_ground(plan, motion, level, world.terrain)
        out_of_ground(actor.character, motion, world.terrain)
        motion = (
            planted_after(plan, motion, here.poses, world.terrain) if joins else replant(plan, motion, world.terrain)
        )
        points = as_points(course.places) + np.outer(floors, UP)
        played = segment_of(
            actor, here, motion, points, course.headings + loop.heading, phases=phases, figures={"speed": speed}
        )
        if runs_on(plan, course, row := last_stride(plan, course), onward):
            played = until(actor, played, here.frame + row)
        return then(actor, led, played) if led else played
