"""Coming to rest, getting up and waiting, for any beat that needs it."""

from dataclasses import replace

import numpy as np

from ..arrays import UP, Array
from ..footprints.linking import Link, Stride
from ..footprints.snapping import ground_under
from ..footprints.standing import standing_on
from ..motion.contacts import sole_gaps
from ..motion.idling import idle
from ..motion.model import FEET, Motion
from ..motion.poses import is_upright, stands_of, trunk_clearances
from ..motion.transition import transition
from ..world.model import World
from ..world.terrain import FlatGround, Terrain
from .model import Actor, Posture, Segment, State
from .rising import can_rise, get_up, rise
from .segments import nothing, segment_of, then, until

LONGEST_LIFE = 20.0  # seconds: a longer wait holds its last pose, and so costs nothing
_RISING = 1.5  # seconds on a body of reference size
_SETTLING = 0.45  # likewise
_BRAKING = 1.0, 0.6, 0.25, 0.0  # shares of the usual way to a stop, for when something is ahead
_RELAXING = 0.9  # likewise
_ON_THE_FLOOR = 0.3  # in legs: a body whose hips, chest or knee is this low is down
_ON_A_PLATFORM = 0.3  # in legs: a body that rests this far off the plane z = 0 stands on something


class Platform(FlatGround):
    def __init__(self, height: float) -> None:
        self.height = height

    def heights(self, points: Array) -> Array:
        return np.full(points.shape[:-1], self.height)

    tops = heights


def terrain_under(actor: Actor, poses: Motion, world: World) -> Terrain:
    """Returns the world's. In a scene with no Ground, it is the level that these two poses rest on."""
    if not world.is_flat:
        return world.terrain
    gaps = sole_gaps(actor.character, poses, world.terrain).min(axis=1)
    lowest = actor.character.outline_points(poses)[-1, ..., 2].min()
    is_resting = poses.contacts[-1].any() or abs(gaps[-1] - gaps[0]) < 1e-4
    # What an upright body holds may reach lower than its feet.
    is_on_feet = gaps[-1] < lowest + 0.1 * actor.character.leg or is_upright(actor.character, poses)[-1]
    height = float(gaps[-1] if is_on_feet else lowest)
    return Platform(height) if is_resting and abs(height) > _ON_A_PLATFORM * actor.character.leg else world.terrain


def floor_under(actor: Actor, poses: Motion, terrain: Terrain) -> Array:
    """Returns the point on the ground under the hips of the last pose."""
    lowest = actor.character.outline_points(poses.take(slice(-1, None)))[..., 2].min()
    point = np.r_[poses.root[-1, :2], lowest]
    height = ground_under(point[None], terrain, actor.character.leg)[0]
    return point + (height - lowest) * UP if np.isfinite(height) else point


def stride_of(actor: Actor, state: State, terrain: Terrain, row: int = 1) -> Stride:
    """Returns how the state stands or steps. One that is not on its feet would stand where it is."""
    is_on_feet = state.posture == Posture.STANDING or (
        state.posture == Posture.SEATED and state.poses.contacts[row, :2].all()
    )
    if state.is_posed and is_on_feet:
        return Stride.of(actor.character, state.poses, row)
    heading = float(stands_of(actor.character, state.poses).headings[row])
    return Stride.standing(actor.character, floor_under(actor, state.poses, terrain), heading)


def stepped(actor: Actor, start: State, link: Link, terrain: Terrain) -> Segment:
    """Returns the link's steps, begun on the state."""
    solution = link.solve(terrain, actor.rate)
    motion = transition(actor.character, solution.motion, terrain, start.poses if start.is_posed else None)
    return segment_of(actor, start, motion, solution.course, solution.headings)


def stop(actor: Actor, start: State, world: World) -> Segment:
    """Returns the steps that bring a body under way to rest, or no frames if it is at rest."""
    terrain = terrain_under(actor, start.poses, world)
    stride = stride_of(actor, start, terrain)
    if stride.is_standing:
        return nothing(actor, start)
    collider = world.collider(actor.character)
    tried = []
    for room in _BRAKING:
        steps = stepped(actor, start, Link.to_rest(actor.character, actor.style, stride, room), terrain)
        touched = collider.touched(steps.motion, np.arange(0, len(steps.motion), 3))
        if set(touched.values()) <= {touched.get(0)}:
            return steps
        tried.append(steps)
    return tried[0]


def without_settling(actor: Actor, walk: Segment) -> Segment:
    """Returns a walk cut soon after its last foot has landed, for a body that has something to do next."""
    landed = np.flatnonzero(~walk.motion.contacts[:, FEET].all(axis=1)).max(initial=0) + 2
    spare = min(len(walk.motion) - 1 - landed, round(_SETTLING * actor.character.tempo * actor.rate))
    return until(actor, walk, walk.end.frame - walk.still_after - max(int(spare), 0))


def stand_up(actor: Actor, start: State, world: World) -> Segment:
    """Returns the way up from a seat or from the floor, or no frames for a body that is on its feet."""
    if start.posture == Posture.STANDING or not start.is_posed:
        return nothing(actor, start)
    terrain = terrain_under(actor, start.poses, world)
    if can_rise(actor, start):
        return rise(actor, start, world, terrain)
    floor = floor_under(actor, start.poses, terrain)
    stance = actor.character.stance
    lowest = start.poses.heads()[-1, [0, stance.chest, *(leg[1] for leg in stance.legs)], 2].min()
    skin = actor.character.outline_points(start.poses)[-1, ..., 2].min()
    if trunk_clearances(actor.character, start.poses)[-1] < _ON_THE_FLOOR:  # a stout body's joints stay high
        lowest = skin
    if lowest - floor[2] < _ON_THE_FLOOR * actor.character.leg:
        return get_up(actor, start, world, terrain, floor)
    seconds = _RISING * actor.character.tempo
    risen = _standing(actor, start, round(seconds * actor.rate), seconds, world)
    note = f"It is blended to standing from frame {start.frame}; add a clip that gets it to its feet before this beat."
    return replace(risen, notes=[note])


def wait(actor: Actor, start: State, frames: int, world: World) -> Segment:
    """Returns exactly this many frames of stopping, if need be, and then of standing, sitting or lying there."""
    if frames <= 0:
        return nothing(actor, start)
    stopped = stop(actor, start, world)
    left = start.frame + frames - stopped.end.frame
    if left <= 0:
        return until(actor, stopped, start.frame + frames)
    state = stopped.end
    if state.posture == Posture.STANDING or not state.is_posed:
        return then(actor, stopped, _standing(actor, state, left, _RELAXING * actor.character.tempo, world))
    return then(actor, stopped, _alive(actor, state, state.poses.take(slice(-1, None)), left, 0.0, world))


def _standing(actor: Actor, start: State, frames: int, seconds: float, world: World) -> Segment:
    terrain = terrain_under(actor, start.poses, world)
    pose = standing_on(actor.character, actor.style, stride_of(actor, start, terrain), terrain)
    return _alive(actor, start, pose, frames, seconds, world, stands=True)


def _alive(
    actor: Actor, start: State, pose: Motion, frames: int, seconds: float, world: World, stands: bool = False
) -> Segment:
    """A wait that is too short for its change of pose ends in the middle of that change."""
    character = actor.character
    lively = min(frames, round(LONGEST_LIFE * actor.rate))
    rows = max(lively, round(_RISING * character.tempo * actor.rate))
    motion = idle(character, pose, rows, actor.rate, stands, dies_away=lively < frames)
    if start.is_posed:
        motion = transition(character, motion, terrain_under(actor, start.poses, world), start.poses, seconds=seconds)
    segment = segment_of(actor, start, motion.take(slice(lively + 1)), still_after=frames - lively)
    still = np.zeros(lively + 1, dtype=int)
    return replace(segment, course=segment.course[still], headings=segment.headings[still])
