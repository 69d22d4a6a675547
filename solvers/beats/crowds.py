"""Characters as each other's obstacles, and the order in which a crowd is solved."""

from collections.abc import Sequence

import numpy as np

from ..arrays import Array, norm
from ..behaviour.planning import body_extents
from ..behaviour.traffic import INTERVAL
from ..motion.model import Motion
from ..motion_graph.generated import standing_pose
from ..world.model import Body
from .model import Actor, Segment, State
from .surroundings import entrance_of

_TAKEN = 1.25  # in legs: a goal this near to where another starts cannot be stood on until that one has left


def body_of(actor: Actor, segment: Segment) -> Body:
    """Returns the body through one beat. `joined_bodies` makes one of those of a take."""
    count = len(segment.motion)
    rows = np.unique(np.r_[np.arange(0, count, max(round(INTERVAL * actor.rate), 1)), count - 1])
    frames = segment.end.frame - segment.still_after - (count - 1) + rows
    return _body(actor, frames, segment.motion.take(rows), has_set_off=True)


def joined_bodies(bodies: Sequence[Body]) -> Body:
    """Returns one character's bodies, in the order of time, as one."""
    frames = np.concatenate([body.frames for body in bodies])
    extents = np.concatenate([body.extents for body in bodies])
    is_new = np.r_[True, np.diff(frames) > 0]
    lows, highs = zip(*(body.heights for body in bodies), strict=True)
    return Body(bodies[0].name, frames[is_new], extents[is_new], (min(lows), max(highs)))


def waiting_body(actor: Actor, start: State) -> Body:
    """Returns one that has not set off. A rest pose counts as standing with the arms down, as it will when it does."""
    pose = start.poses.take(slice(-1, None))
    if not start.is_posed:
        entrance = entrance_of(start)
        pose = entrance.stand(actor.character).carry(standing_pose(actor.character, actor.style))
        pose.root[:, 2] += entrance.floor(actor.character)
    return _body(actor, np.array([start.frame]), pose, has_set_off=False)


def crowd_order(starts: Array, goals: Array, leg: float) -> Array:
    """Returns the rows of these (character, xyz) in the order to solve them in.

    Those that stand on another's goal come first, and then those with the least way to go.
    """
    gaps = norm((starts[:, None] - goals)[..., :2])
    lengths = gaps.diagonal().copy()
    np.fill_diagonal(gaps, np.inf)
    return np.lexsort((lengths, gaps.min(axis=1) > _TAKEN * leg))


def must_leave(body: Body, goals: Array, leg: float) -> bool:
    """Whether a body that has not set off stands on one of these (point, xyz), and so cannot keep its place."""
    return not body.has_set_off and bool((norm(goals[:, :2] - body.bounds.mean(axis=0)) < _TAKEN * leg).any())


def _body(actor: Actor, frames: Array, poses: Motion, has_set_off: bool) -> Body:
    heights = actor.character.outline_points(poses)[..., 2]
    span = (float(heights.min()), float(heights.max()))
    return Body(actor.name, frames.astype(float), body_extents(actor.character, poses), span, has_set_off)
