"""A creature playing a clip."""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from ...arrays import UP, Array, interpolate, ramp
from ...creatures.clips import CreatureClip, performed, stride_ratio
from ...creatures.course import Bearing, Course, braking
from ...creatures.grounding import off_its_knees, onto_ground, planted_after
from ...creatures.planting import replant
from ...creatures.skin import skin_of
from ...creatures.starting import bearing_of, course_under, floor_of
from ...errors import FootworkError, about
from ...motion.model import Motion
from ...motion.track import as_places, as_points
from ...progress import Progress
from ...rotations import yaw
from ...world.model import World
from ...world.terrain import FlatGround
from ..model import Actor, Onward, Place, Segment, State
from ..segments import segment_of, then
from .go import go_to
from .standing import smooth_course, wait

_SHORTEST = 0.1  # seconds of the source
# In beats.
_GATHERING = 2.5  # in which it comes up to the clip's speed
_SETTLING = 3.0
_UNDER_WAY = 0.02  # a Froude number

_performed = lru_cache(maxsize=4)(performed)


@dataclass(frozen=True, eq=False)
class PlayCreatureClip:
    """As `PlayClip`."""

    name: str
    source: CreatureClip
    keeps_timing: bool = False
    trim_start: float = 0.0
    trim_end: float = 0.0
    mark: Place | None = None
    mark_time: float = 0.0
    cuts: bool = False
    at_source: bool = False

    def places(self, actor: Actor) -> Array:
        return self.mark.points if self.mark and not self.at_source else np.zeros((0, 3))

    def opening(self, actor: Actor) -> Onward:
        return Onward(is_followed=not (self.cuts or self.at_source))

    def solve(self, actor: Actor, start: State, onward: Onward, world: World, progress: Progress) -> Segment:
        plan, clip = actor.character.creature, self.source
        last = min(self.trim_end or clip.seconds, clip.seconds)
        with about(self.name):
            ratio = stride_ratio(clip, plan)
            if last - self.trim_start < min(_SHORTEST, clip.seconds):
                raise FootworkError(f"it lasts {clip.seconds:.2f} s, and the trim leaves nothing of that; trim less.")
        whole = _performed(clip, actor.character)
        per_second = actor.rate * (1 if self.keeps_timing else float(np.sqrt(ratio / clip.unit)))
        seconds = np.linspace(self.trim_start, last, max(round((last - self.trim_start) * per_second), 1) + 1)
        is_alone = start.is_opening and not start.is_posed and not onward.is_followed
        is_in_place = self.at_source or (self.mark is None and (self.cuts or is_alone))
        led = None
        if not is_in_place and start.is_posed:
            led = self._lead(actor, start, whole.at(seconds * clip.rate, actor.rate), seconds, world, progress)
        here = led.end if led else start
        joins = here.is_posed and not is_in_place and not (self.mark and led is None)
        if joins:
            seconds = _gathered(actor, here, whole.at(seconds[:2] * clip.rate, actor.rate), seconds)
        motion = whole.at(seconds * clip.rate, actor.rate)
        if not self.at_source:
            is_on_mark = self.mark is not None and not joins
            bearing = self._before_mark(actor, here, motion, seconds) if is_on_mark else bearing_of(plan, here.poses)
            motion = _placed(course_under(plan, motion), motion, bearing)
        level = self.mark.points[-1, 2] if self.mark and not joins else floor_of(plan, here.poses)
        terrain = FlatGround() if self.at_source else world.terrain
        if is_in_place and clip.belt.any():  # a cycle that plays in place still does
            motion = replant(plan, motion, FlatGround())
            travel = np.outer(np.linspace(0, 1, len(motion)), (motion.root[-1] - motion.root[0]) * (1, 1, 0))
            floors = np.full(len(motion), 0.0 if isinstance(terrain, FlatGround) else level)
            motion = motion.moved(np.eye(3), np.outer(floors, UP) - travel)
        else:
            motion, floors = onto_ground(plan, motion, level, terrain)
            motion = planted_after(plan, motion, here.poses, terrain) if joins else replant(plan, motion, terrain)
        under = floors
        if not isinstance(terrain, FlatGround):
            heads = motion.heads()
            under = np.min([floors, *(skin_of(leg, motion, heads)[..., 2].min(axis=1) for leg in plan.legs)], axis=0)
        motion = off_its_knees(plan, motion, under)
        played = segment_of(actor, here, motion, *smooth_course(plan, motion, floors), acted=(0, len(motion)))
        segment = then(actor, led, played) if led else played
        figures = {
            "source_seconds": clip.seconds,
            "played_seconds": last - self.trim_start,
            "frames_per_second": per_second,
            "zero_row": len(segment.motion) - 1 - last * per_second,
        }
        return replace(segment, figures=figures)

    def _before_mark(self, actor: Actor, start: State, motion: Motion, seconds: Array) -> Bearing:
        """Returns where the clip begins. It faces the way that the creature comes."""
        assert self.mark is not None
        plan = actor.character.creature
        course, bearing = course_under(plan, motion), bearing_of(plan, start.poses)
        mark = complex(as_places(self.mark.points[-1]))
        heading = float(np.angle(mark - bearing.place)) if abs(mark - bearing.place) > plan.size else bearing.heading
        gone = np.interp(self.mark_time, seconds, course.places) - course.places[0]
        return Bearing(mark - gone * np.exp(1j * (heading - course.headings[0])), heading)

    def _lead(
        self, actor: Actor, start: State, motion: Motion, seconds: Array, world: World, progress: Progress
    ) -> Segment | None:
        """Returns the way to the mark, or a stop before a clip that begins standing."""
        plan = actor.character.creature
        if self.mark:
            first = self._before_mark(actor, start, motion, seconds)
            point = as_points(np.array(first.place)) + self.mark.points[-1, 2] * UP
            return go_to(actor, start, self.mark.name, point, first.heading, world, progress)
        bearing = bearing_of(plan, start.poses)
        if abs(bearing.velocity) > plan.speed_at(_UNDER_WAY) > abs(bearing_of(plan, motion.take(slice(2))).velocity):
            frames = len(braking(plan, bearing, actor.rate)) + round(_SETTLING * plan.beat * actor.rate)
            return wait(actor, start, frames, world)
        return None


def _gathered(actor: Actor, start: State, first: Motion, seconds: Array) -> Array:
    """Returns the seconds of the source to play, so that a clip that is under way begins at the creature's speed."""
    plan = actor.character.creature
    own, its = (abs(bearing_of(plan, poses).velocity) for poses in (start.poses, first))
    if its < plan.speed_at(_UNDER_WAY):
        return seconds
    frames = min(_GATHERING * plan.beat * actor.rate, len(seconds))
    paces = 1 + (np.clip(own / its, 0.1, 1.3) - 1) * ramp(np.arange(2 * len(seconds)), frames, 0)
    rows = np.r_[0, np.cumsum(paces)]
    rows = rows[: np.abs(rows - len(seconds) + 1).argmin() + 1]
    return interpolate(rows * (len(seconds) - 1) / rows[-1], np.arange(len(seconds)), seconds[:, None])[:, 0]


def _placed(course: Course, motion: Motion, bearing: Bearing) -> Motion:
    turn = bearing.heading - course.headings[0]
    return motion.moved(yaw(turn), as_points(np.array(bearing.place - course.places[0] * np.exp(1j * turn))))
