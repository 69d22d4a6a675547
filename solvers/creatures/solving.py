"""From a course to the motion of a creature."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial import cKDTree

from ..arrays import UP, Array, norm, ramp, smooth
from ..character.flesh import outermost
from ..character.model import Character
from ..footprints.style import Style
from ..motion.contacts import swing_clearance
from ..motion.model import Motion
from ..motion.planting import Floors, correction
from ..motion.track import as_places, as_points
from ..rotations import from_vectors, heading_of, inverse, rotate, to_vectors, yaw
from ..world.terrain import FlatGround, Terrain
from .course import Bearing, Course, radius_of
from .gaits import Rhythm, rhythm_of
from .legs import reach_with, within_reach
from .model import BodyPlan, Leg
from .stepping import FootPath, FootStart, lay_steps, move_foot
from .trunk import Stepping, Trunk

# In sizes and beats.
_DOWN = 0.006
_STILL = 0.12  # the most that a planted sole moves in a beat
_FADING = 1.2  # of what differs from the first pose
_SETTLING = 7  # after the course, for the last steps
_RISER = 0.45
_CLIMBING = 1.2  # the share of a stride that is lost for each of slope
_PASSES = 4


@dataclass(frozen=True, eq=False)
class Locomotion:
    motion: Motion
    course: Array  # (frame, xyz)
    headings: Array
    gaits: list[str]  # by frame
    settles: int  # the row on which the last foot lands


def sole_points(leg: Leg, motion: Motion, heads: Array) -> Array:
    """Returns (frame, vertex, xyz), as the armature skins them."""
    skin = leg.skin
    points = np.zeros((len(motion), 3, len(skin.points)))
    for part in np.unique(skin.bones[skin.weights > 0]).tolist():
        weights = (skin.weights * (skin.bones == part)).sum(axis=1)
        points += motion.turns[:, part] @ ((skin.points - motion.skeleton.heads[part]).T * weights)
        points += heads[:, part, :, None] * weights
    return points.swapaxes(1, 2)


def _ends(leg: Leg, motion: Motion, heads: Array) -> Array:
    last = leg.links[-1]
    return heads[:, last] + rotate(motion.turns[:, last], leg.joints[-1] - leg.joints[-2])


def bearing_of(plan: BodyPlan, poses: Motion) -> Bearing:
    """Of the last of two rows."""
    heads = poses.heads()
    tops = np.array(
        [as_places(heads[:, [plan.legs[at].links[0] for at in each]]).mean(axis=1) for each in plan.girdles]
    )
    ways = tops[-1] - tops[0] if len(tops) > 1 else np.exp(1j * heading_of(poses.turns[:, 0]))
    headings = np.angle(ways)
    rests = np.mean([np.mean([plan.legs[at].joints[0, 0] for at in each]) for each in plan.girdles])
    places = tops.mean(axis=0) - np.exp(1j * headings) * rests
    velocity = complex(places[-1] - places[0]) * poses.rate
    is_moving = plan.speed_at(0.002) < abs(velocity) < plan.speed_at(30)
    return Bearing(complex(places[-1]), float(headings[-1]), velocity * is_moving)


def floor_of(plan: BodyPlan, poses: Motion) -> float:
    """The mean height of its soles on the last row."""
    heads = poses.heads()
    return float(np.mean([sole_points(leg, poses, heads)[-1, :, 2].min() for leg in plan.legs]))


def _foot_start(plan: BodyPlan, leg: Leg, poses: Motion, terrain: Terrain, is_posed: bool) -> FootStart:
    heads = poses.heads()
    skin = sole_points(leg, poses, heads)
    ends = _ends(leg, poses, heads)
    gaps = skin[-1, :, 2] - terrain.heights(skin[-1] + 0.05 * plan.size * UP)
    lowest = int(gaps.argmin())
    moved = norm(skin[-1, lowest] - skin[0, lowest]) * poses.rate * plan.beat
    is_planted = not is_posed or (gaps[lowest] < _DOWN * plan.size and moved < _STILL * plan.size)
    carrier = poses.turns[-1, leg.paw if leg.paw >= 0 and not leg.is_sprawled else 0]
    heading = float(heading_of(carrier))
    toe = np.array([leg.toe, 0, 0])
    sole = ends[-1] + rotate(carrier, leg.sole + toe - leg.joints[-1]) - rotate(yaw(heading), toe)
    return FootStart(ends[-1], ends[-1] - ends[0], carrier, sole, heading, bool(is_planted))


def _in_step(plan: BodyPlan, rhythm: Rhythm, starts: list[FootStart], course: Course) -> Rhythm:
    """Returns it begun on the phase that the feet are nearest to, or from a stand, as the first of them lifts."""
    stance = rhythm.stances[0]
    sweep = abs(course.velocities[0]) / rhythm.rates[0] * stance
    if all(start.is_planted for start in starts) and sweep < 0.1 * plan.size:
        first = int(np.argmax([leg.is_fore for leg in plan.legs]))
        return replace(rhythm, phases=rhythm.phases + stance - 0.08 - rhythm.phases[0, first])
    shifts = np.linspace(0, 1, 200, endpoint=False)
    phases = (rhythm.phases[0] + shifts[:, None]) % 1
    is_down = phases < stance
    swung = (phases - stance) / (1 - stance)
    leads = np.where(is_down, 0.5 - phases / stance, ramp(swung, 0, 1) / stance - 0.5 - swung * (1 / stance - 1))
    own = as_places(np.array([start.sole for start in starts])) - course.places[0]
    own = (own / np.exp(1j * course.headings[0])).real - [leg.stand.real for leg in plan.legs]
    misfits = ((leads * sweep - own) / plan.size) ** 2 + 0.1 * (is_down != [start.is_planted for start in starts])
    return replace(rhythm, phases=rhythm.phases + shifts[misfits.sum(axis=1).argmin()])


def _floors_along(plan: BodyPlan, course: Course, first: float, terrain: Terrain) -> Array:
    """Returns the ground under it, followed from frame to frame so that it is never a ceiling."""
    rows = np.unique(
        np.r_[
            np.flatnonzero(np.diff(np.cumsum(np.abs(course.velocities)) / course.rate // (0.3 * plan.size))),
            0,
            len(course) - 1,
        ]
    )
    levels = []
    for point in as_points(course.places[rows]):
        found = terrain.heights(point[None] + (first + 2 * _RISER * plan.size) * UP)[0]
        first = found if found > first - 4 * _RISER * plan.size else first
        levels.append(first)
    return np.interp(np.arange(len(course)), rows, levels)


def _begun_on(plan: BodyPlan, motion: Motion, poses: Motion, parts: list[int]) -> None:
    """Gives these parts the last of the poses on the first row, and lets the difference die away."""
    frames = np.arange(min(round(_FADING * plan.beat * motion.rate) + 2, len(motion)))
    fade = ramp(frames, frames[-1], 0)
    differences = to_vectors(poses.turns[-1, parts] @ inverse(motion.turns[0, parts]))
    rows = frames[:, None], np.array(parts)
    motion.turns[rows] = from_vectors(fade[:, None, None] * differences) @ motion.turns[rows]
    if 0 in parts:
        surplus = (poses.root[-1] - poses.root[0] - motion.root[1] + motion.root[0]) * UP
        coast = frames * (1 - frames / frames[-1]) ** 2
        motion.root[frames] += np.outer(fade, poses.root[-1] - motion.root[0]) + np.outer(coast, surplus)


def _floors_under(plan: BodyPlan, leg: Leg, foot: FootPath, skin: Array, terrain: Terrain, rate: float) -> Floors:
    """A foot in the air has to clear whatever is under any of its skin, in good time."""
    points = foot.floors.copy()
    in_air = ~foot.contacts
    outline = np.unique(cKDTree(leg.skin.points).query(outermost(leg.skin.points))[1])
    outline = np.union1d(outline, np.arange(0, skin.shape[1], skin.shape[1] // 60 + 1))
    low = skin[in_air][:, outline]
    above = low * (1, 1, 0) + (foot.floors[in_air, 2, None, None] + _RISER * plan.size) * UP
    ground = np.full(len(points), -np.inf)
    ground[in_air] = (terrain.heights(above) - low[..., 2]).max(axis=1, initial=-np.inf) + skin[in_air, :, 2].min(
        axis=1
    )
    points[in_air, 2] = np.maximum(ground, points[:, 2] - plan.size)[in_air]
    normals = np.where(in_air[:, None], UP, foot.normals)
    is_rough = not isinstance(terrain, FlatGround)
    clearance = swing_clearance(foot.contacts[:, None], plan.size, rate)
    return Floors(
        points[:, None], normals[:, None], clearance, foot.contacts[:, None] & is_rough, terrain, holds_start=True
    )


def _plant(plan: BodyPlan, leg: Leg, foot: FootPath, motion: Motion, terrain: Terrain) -> None:
    """Bends the leg to its path, and corrects that until the skin of the sole neither slides nor sinks."""
    carrier = motion.turns[:, motion.skeleton.parents[leg.links[0]]].copy()
    tops = motion.heads()[:, leg.links[0]]
    ends = within_reach(leg, tops, foot.ends, foot.swings)
    is_foot = leg.skin.points[:, 2] < leg.sole[2] + 0.4 * np.ptp(leg.skin.points[:, 2]) + 1e-9
    interval = 0.3 / plan.beat / motion.rate  # as on a person
    for count in range(_PASSES + 1):
        reach_with(leg, motion, tops, ends, foot.swings, carrier)
        if leg.paw >= 0:
            motion.turns[:, leg.paw] = motion.turns[:, leg.links[-1]] if leg.is_sprawled else foot.turns
        if count < _PASSES:
            heads = motion.heads()
            skin = sole_points(leg, motion, heads)
            floors = _floors_under(plan, leg, foot, skin, terrain, motion.rate)
            ends = _ends(leg, motion, heads) + correction(
                skin[:, is_foot], foot.contacts, floors, 0, plan.size, interval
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
) -> Locomotion:
    """Returns the motion along the course from the last of two poses, and on until all feet have settled."""
    plan = character.plan
    assert plan is not None
    course = course.held(round(_SETTLING * plan.beat * course.rate))
    speeds = np.abs(course.velocities)
    pace = np.maximum(speeds, 0.7 * np.abs(course.turning) * radius_of(plan))
    floors = _floors_along(plan, course, floor_of(plan, poses), terrain)
    rises = np.abs(np.gradient(smooth(floors, plan.beat * course.rate))) * course.rate
    slopes = smooth(rises / np.maximum(speeds, plan.speed_at(0.05)), 2 * plan.beat * course.rate)
    strides = style.stride * np.maximum(1 - _CLIMBING * slopes, 0.65)
    rhythm = rhythm_of(plan, gait, pace, course.turning * speeds, strides, course.rate)
    starts = [_foot_start(plan, leg, poses, terrain, is_posed) for leg in plan.legs]
    rhythm = _in_step(plan, rhythm, starts, course)
    steps = [lay_steps(plan, at, course, floors, rhythm, start, terrain) for at, start in enumerate(starts)]
    feet = [
        move_foot(plan, leg, own, start, len(course), style.step_height)
        for leg, own, start in zip(plan.legs, steps, starts, strict=True)
    ]
    figure = character.stance.figure
    motion = Motion(
        skeleton=figure,
        rate=course.rate,
        root=np.zeros((len(course), 3)),
        turns=np.tile(np.eye(3), (len(course), len(figure), 1, 1)),
        contacts=np.column_stack([foot.contacts for foot in feet]),
    )
    Trunk(character, plan, Stepping(course, rhythm, feet, style, seed, terrain)).pose(motion)
    in_legs = [part for leg in plan.legs for part in (*leg.links, leg.paw) if part >= 0]
    if is_posed:
        _begun_on(plan, motion, poses, [part for part in range(len(figure)) if part not in in_legs])
    for leg, foot in zip(plan.legs, feet, strict=True):
        _plant(plan, leg, foot, motion, terrain)
    if is_posed:
        _begun_on(plan, motion, poses, in_legs)
    settles = int(np.ceil(max(0, *(own.lands[-1] for own in steps))))
    way = as_points(course.places) + np.outer(smooth(floors, plan.beat * course.rate), UP)
    return Locomotion(motion, way, course.headings, rhythm.gaits, settles)
