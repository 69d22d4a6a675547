"""From a course to the steps of a creature, and from steps to its motion."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from ..arrays import UP, Array, norm, smooth
from ..character.model import Character
from ..footprints.style import Style
from ..motion.model import Motion
from ..motion.track import as_points
from ..world.terrain import FlatGround, Terrain
from .course import Course, radius_of, steepness
from .gaits import Rhythm, rhythm_of
from .leaping import carried, in_flight, leaps_in, with_leap
from .legs import move_end, reach_with, within_reach
from .model import BodyPlan, Leg
from .planting import plant, shift_to_plant
from .starting import begin_on, floor_of, foot_start, in_step, into_step
from .stepping import FootPath, FootStart, Steps, keep_apart, lay_steps, make_room, move_foot
from .trunk import Stepping, Trunk

# In sizes and beats.
SETTLING = 7  # after the course, for the last steps
_RISER = 0.45
_CLIMBING = 1.2  # the share of a stride that is lost for each of slope


@dataclass(frozen=True, eq=False)
class Footing:
    """All that is decided before the body is posed."""

    course: Course
    floors: Array  # (frame): the height of the ground under it
    rhythm: Rhythm
    starts: list[FootStart]  # by leg
    steps: list[Steps]


@dataclass(frozen=True, eq=False)
class Locomotion:
    motion: Motion
    course: Array  # (frame, xyz)
    headings: Array
    gaits: list[str]  # by frame
    settles: int  # the row on which the last foot lands
    misses: Array  # (frame, leg): how far a planted foot is from staying put


def floors_along(plan: BodyPlan, course: Course, first: float, terrain: Terrain) -> Array:
    """Returns the ground under it, followed from frame to frame so that it is never a ceiling."""
    if isinstance(terrain, FlatGround):
        return np.zeros(len(course))
    marks = np.flatnonzero(np.diff(course.distances // (0.3 * plan.size)))
    rows = np.unique(np.r_[0, marks, len(course) - 1])
    levels = []
    for point in as_points(course.places[rows]):
        found = terrain.heights(point[None] + (first + 2 * _RISER * plan.size) * UP)[0]
        first = found if found > first - 4 * _RISER * plan.size else first
        levels.append(first)
    return np.interp(np.arange(len(course)), rows, levels)


def lay(
    plan: BodyPlan,
    style: Style,
    course: Course,
    floors: Array,
    gait: str,
    starts: list[FootStart],
    terrain: Terrain,
    leaps: Sequence[tuple[int, int]] = (),
    ending: tuple[int, list[FootStart]] | None = None,
    haste: float = 1.0,
) -> Footing:
    """The course must stand still at its end for long enough to let the feet settle.

    `ending` is a row, and the feet of the keys that take over there in stride. The feet keep the rhythm of
    `haste` times the speed.
    """
    speeds = haste * np.abs(course.velocities)
    pace = np.maximum(speeds, 0.7 * np.abs(course.turning) * radius_of(plan))
    strides = style.stride * np.maximum(1 - _CLIMBING * steepness(plan, course, floors), 0.5)
    rhythm = in_step(plan, rhythm_of(plan, gait, pace, course.turning * speeds, strides, course.rate), starts, course)
    if ending:
        rhythm = into_step(plan, rhythm, ending[1], course, ending[0])
    for first, last in leaps:
        rhythm = with_leap(plan, rhythm, first, last, course.rate)
    steps = [lay_steps(plan, at, course, floors, rhythm, start, terrain) for at, start in enumerate(starts)]
    make_room(plan, steps, terrain)
    return Footing(course, floors, rhythm, starts, steps)


def _reach_path(
    plan: BodyPlan, leg: Leg, foot: FootPath, motion: Motion, terrain: Terrain, leaps: list[tuple[int, int]]
) -> Array:
    """Bends the leg to its path, and plants it. Returns by frame how far it is from planted even so."""
    carrier = motion.turns[:, motion.skeleton.parents[leg.links[0]]].copy()
    tops = motion.heads()[:, leg.links[0]]

    def reach(ends: Array) -> None:
        reach_with(leg, motion, tops, ends, foot.swings, carrier)
        if leg.paw >= 0:
            motion.turns[:, leg.paw] = foot.turns if leg.rolls else motion.turns[:, leg.links[-1]]

    reach(within_reach(leg, tops, carried(foot, tops, leaps), foot.swings))
    planes = foot.floors, foot.normals
    plant(plan, leg, motion, foot.contacts, planes, terrain, reach)
    ends, shifts = shift_to_plant(plan, leg, motion, foot.contacts, planes, terrain)
    return np.maximum(norm(shifts), norm(ends - foot.ends) / 8) * foot.contacts


def carry(
    character: Character, style: Style, footing: Footing, poses: Motion | None, terrain: Terrain, seed: int
) -> Locomotion:
    """Returns the motion on these steps. It begins on the last of two `poses`, if there are any."""
    plan = character.creature
    feet = [
        move_foot(plan, leg, own, start, len(footing.course), style.step_height)
        for leg, own, start in zip(plan.legs, footing.steps, footing.starts, strict=True)
    ]
    contacts = np.column_stack([foot.contacts for foot in feet])
    leaps = leaps_in(plan, contacts, footing.course.rate)
    course = in_flight(plan, footing.course, leaps)
    keep_apart(plan, feet, course)
    figure = character.stance.figure
    motion = Motion(
        skeleton=figure,
        rate=course.rate,
        root=np.zeros((len(course), 3)),
        turns=np.tile(np.eye(3), (len(course), len(figure), 1, 1)),
        contacts=contacts,
    )
    Trunk(character, plan, Stepping(course, footing.rhythm, feet, leaps, style, seed, terrain)).pose(motion)
    in_legs = [part for leg in plan.legs for part in (*leg.links, leg.paw) if part >= 0]
    if poses is not None:
        begin_on(plan, motion, poses, [part for part in range(len(figure)) if part not in in_legs])
    misses = [_reach_path(plan, leg, foot, motion, terrain, leaps) for leg, foot in zip(plan.legs, feet, strict=True)]
    if poses is not None:
        begin_on(plan, motion, poses, in_legs)
        for leg, foot in zip(plan.legs, feet, strict=True):
            plant(
                plan, leg, motion, foot.contacts, (foot.floors, foot.normals), terrain, partial(move_end, leg, motion)
            )
        motion.turns[0] = poses.turns[-1]
    return Locomotion(
        motion=motion,
        course=as_points(course.places) + np.outer(smooth(footing.floors, plan.beat * course.rate), UP),
        headings=course.headings,
        gaits=footing.rhythm.gaits,
        settles=int(np.ceil(max(0, *(own.lands[-1] for own in footing.steps)))),
        misses=np.column_stack(misses),
    )


def locomote(
    character: Character,
    style: Style,
    course: Course,
    gait: str,
    poses: Motion,
    is_posed: bool,
    terrain: Terrain,
    seed: int,
    keys: tuple[int, Motion] | None = None,
) -> Locomotion:
    """Returns the motion along the course from the last of two poses, and on until all feet have settled.

    `keys` are a row, and two poses from there on that it has to be in step with.
    """
    plan = character.creature
    course = course.held(round(SETTLING * plan.beat * course.rate))
    floors = floors_along(plan, course, floor_of(plan, poses), terrain)
    starts = [foot_start(plan, leg, poses, terrain, is_posed) for leg in plan.legs]
    ending = (keys[0] + 1, [foot_start(plan, leg, keys[1], terrain, True) for leg in plan.legs]) if keys else None
    footing = lay(plan, style, course, floors, gait, starts, terrain, ending=ending)
    return carry(character, style, footing, poses if is_posed else None, terrain, seed)
