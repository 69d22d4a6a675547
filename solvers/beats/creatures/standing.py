"""A creature following a course, or standing still."""

from itertools import groupby

import numpy as np

from ...arrays import UP, Array, smooth_travel
from ...creatures.course import Course, braking
from ...creatures.model import BodyPlan
from ...creatures.solving import Locomotion, locomote
from ...creatures.starting import bearing_of, course_under
from ...errors import FootworkError
from ...footprints.prints import MAX_FRAMES
from ...motion.model import Motion
from ...motion.track import as_points
from ...world.model import World
from ..links import LONGEST_LIFE
from ..model import Actor, Segment, State
from ..segments import segment_of


def seed_of(actor: Actor, start: State) -> int:
    return abs(start.frame) + sum(actor.name.encode())


def segment_from(actor: Actor, start: State, done: Locomotion, rows: int) -> Segment:
    behaviours = []
    row = 0
    for gait, frames in groupby(done.gaits[:rows]):
        behaviours.append((gait.title(), row))
        row += len(list(frames))
    motion = done.motion.take(slice(rows))
    return segment_of(actor, start, motion, done.course[:rows], done.headings[:rows], behaviours=behaviours)


def moved(
    actor: Actor, start: State, course: Course, gait: str, world: World, keys: tuple[int, Motion] | None = None
) -> Locomotion:
    if len(course) > MAX_FRAMES:
        raise FootworkError(f"it would take {len(course)} frames, over the limit of {MAX_FRAMES}; raise its Speed.")
    return locomote(
        actor.character,
        actor.style,
        course,
        gait,
        start.poses,
        start.is_posed,
        world.terrain,
        seed_of(actor, start),
        keys,
    )


def wait(actor: Actor, start: State, frames: int, world: World) -> Segment:
    """Returns exactly this many frames of stopping, if need be, and of standing there."""
    plan = actor.character.creature
    lively = min(frames, round(LONGEST_LIFE * actor.rate))
    course = braking(plan, bearing_of(plan, start.poses), actor.rate).held(lively)
    done = moved(actor, start, course, "RUN", world)
    motion = done.motion.take(slice(lively + 1))
    course_, headings = done.course[: lively + 1], done.headings[: lively + 1]
    return segment_of(actor, start, motion, course_, headings, still_after=frames - lively, behaviours=[("Wait", 0)])


def smooth_course(plan: BodyPlan, motion: Motion, floors: Array) -> tuple[Array, Array]:
    """Returns the course and the headings of a segment with any motion."""
    course = course_under(plan, motion)
    blur = plan.beat * motion.rate
    points = smooth_travel(as_points(course.places), blur) + np.outer(floors, UP)
    return points, smooth_travel(course.headings[:, None], blur)[:, 0]
