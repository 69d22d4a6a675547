"""Getting up from a seat, or from the floor."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import chain, islice

import numpy as np

from ..acting.getting_up import ways_up
from ..acting.sitting import TUCKED, manners_of, rising
from ..acting.sitting_clips import as_clips_rise
from ..acting.swivelling import swivel
from ..arrays import Array, norm, ramp
from ..footprints.linking import Link, Stride
from ..footprints.standing import standing_on
from ..ik.legs import ankles_of
from ..motion.model import Motion
from ..motion.transition import planted_between, transition
from ..world.model import Role, World
from ..world.terrain import Terrain
from .model import Actor, Posture, Segment, State
from .segments import TUCKING, segment_of, then

_LOWEST_SEAT = 0.15  # in legs, from the ankles up to the hips
_FARTHEST_FEET = 0.8  # in legs, from the hips as seen from above
_TRIFLE = 0.25  # in legs: the size of a loose thing that is not worth avoiding
_MOST_WAYS = 20
_LEANING = 0.6  # the share of a get-up by which a body is clear of what it has fallen against
_ON_THE_SEAT = 0.4  # in legs: a sideways pose that is farther off belongs to another seat
_BY_THE_SEAT = 1.8  # in legs: a way out that is farther off belongs to another seat


def can_rise(actor: Actor, state: State) -> bool:
    """Whether it sits on something, with both feet on the ground and near enough to get its weight over."""
    if state.posture != Posture.SEATED or not state.poses.contacts[-1, :2].all():
        return False
    legs = state.poses.root[-1] - ankles_of(actor.character, state.poses.heads())[-1].mean(axis=0)
    return bool(legs[2] > _LOWEST_SEAT * actor.character.leg and norm(legs[:2]) < _FARTHEST_FEET * actor.character.leg)


def _touching_least(
    actor: Actor, ways: Iterable[Motion], world: World, leaning: float = 1.0
) -> tuple[Motion, list[str]]:
    """Returns the first that touches nothing new, or else the least, with the name of what it touches on each frame.

    What it touches at first counts after the share `leaning` of the motion.
    """
    collider = world.collider(actor.character)
    tried = []
    for motion in ways:
        touched = collider.touched(motion, np.arange(len(motion)))
        tried.append(
            (motion, [name for row, name in touched.items() if name != touched.get(0) or row > leaning * len(motion)])
        )
        if not tried[-1][1]:
            break
    return min(tried, key=lambda each: len(each[1]))


def _with_loose_things(actor: Actor, world: World) -> World:
    """Returns it with those that matter as obstacles, where they have come to rest."""
    pieces = [piece for piece in world.pieces if not piece.mass]
    for piece in (piece for piece in world.pieces if piece.mass):
        rested = piece.during(*[piece.changes.max(initial=0)] * 2)
        if len(points := rested.placed()[0]) and np.ptp(points, axis=0).max() > _TRIFLE * actor.character.leg:
            pieces.append(replace(rested, role=Role.OBSTACLE))
    return replace(world, pieces=tuple(pieces)) if any(piece.mass for piece in world.pieces) else world


def get_up(actor: Actor, start: State, world: World, terrain: Terrain, floor: Array) -> Segment:
    """Returns the way up from lying, kneeling or sitting on the floor. `floor` is the point under the hips."""
    ways = ways_up(actor.character, actor.style, start.poses, floor, terrain, actor.library.clips)
    motion, touched = _touching_least(actor, islice(ways, _MOST_WAYS), _with_loose_things(actor, world), _LEANING)
    notes = [f'It gets up through "{name}" after frame {start.frame}; make more room there.' for name in touched[:1]]
    return segment_of(actor, start, motion, behaviours=[("Stand Up", 0)], notes=notes)


def rise(actor: Actor, start: State, world: World, terrain: Terrain, is_tucked: bool = False) -> Segment:
    """Returns the way up to standing, in the manner that touches least, and then out from behind a table."""
    character = actor.character
    pose = start.poses.take(slice(-1, None))
    if start.sideways and norm(start.sideways.root[0] - pose.root[0]) < _ON_THE_SEAT * character.leg:
        turning = transition(
            character, swivel(character, pose, start.sideways, actor.style.slowness), terrain, start.poses
        )
        turned = segment_of(actor, replace(start, sideways=None), planted_between(character, turning, terrain))
        turned = replace(turned, behaviours=[("Stand Up", 0)], end=replace(turned.end, posture=Posture.SEATED))
        whole = then(actor, turned, replace(rise(actor, turned.end, world, terrain, is_tucked=True), behaviours=[]))
        rows = np.arange(len(whole.motion)) / (TUCKING * character.tempo * actor.rate)
        return replace(whole, tucks=ramp(rows, 0, 0.5) * ramp(rows[::-1], 0, 1))
    standing = replace(
        standing_on(character, actor.style, Stride.of(character, start.poses, 1), terrain), rate=actor.rate
    )
    hips = start.poses.root[-1]
    own = as_clips_rise(character, standing, hips, () if is_tucked else actor.library.clips)
    manners = [replace(TUCKED, slowness=actor.style.slowness)] if is_tucked else manners_of(actor.style)
    ways = chain(own, (rising(character, standing, hips, manner) for manner in manners))
    motion = transition(character, _touching_least(actor, ways, world)[0], terrain, start.poses)
    still = np.zeros(len(motion), dtype=int)
    risen = segment_of(actor, replace(start, way_out=None, sideways=None), motion, behaviours=[("Stand Up", 0)])
    risen = replace(risen, headings=risen.headings[still])
    if start.way_out is None or norm(start.way_out[:2] - motion.root[-1, :2]) > _BY_THE_SEAT * character.leg:
        return risen
    outside = Stride.standing(character, start.way_out[:3], float(start.way_out[3]))
    steps = Link(character, actor.style, Stride.of(character, risen.end.poses, 1), outside).solve(terrain, actor.rate)
    motion = transition(character, steps.motion, terrain, risen.end.poses, seconds=len(steps.motion) / actor.rate)
    return then(actor, risen, segment_of(actor, risen.end, motion, steps.course, steps.headings))
