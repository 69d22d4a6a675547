"""Passing what one hand holds to the other, on the way to something that needs that hand."""

from dataclasses import replace

import numpy as np

from ..acting.handing import Reach
from ..acting.handover import Timing, second_of
from ..arrays import FORWARD, Array, ramp
from ..manipulation.arms import headings_of, in_hand
from ..manipulation.grips import Grip, carrying_spot, grip_costs, grip_on
from ..motion.model import Motion
from ..motion.track import Track, as_places
from ..rotations import blend, yaw
from .carrying import carried
from .model import Actor, PropMotion, Segment, State
from .segments import with_motion

_QUICKER = 0.68  # of the time of a hand-over between two
_EASING = 0.1  # seconds of that, by which the slow ends of a move are longer
_INWARD = np.radians([60, 25, 95])  # between the two hands on the item
_TILT = np.radians(12)  # of the fingers, below the horizontal
_AHEAD = 0.03  # in legs, of where either hand carries it


def in_other_hand(actor: Actor, grip: Grip) -> Grip:
    """Returns the grip of the other hand, across the item from this one and clear of a handle."""
    sides = (1 - grip.sides[0],)
    headings = grip.heading + (2 * sides[0] - 1) * _INWARD
    costs = grip_costs(actor.character, grip.item, sides, headings) + 0.1 * np.arange(len(headings))
    return grip_on(actor.character, grip.item, float(headings[costs.argmin()]), sides, _TILT)


def frames_to_change(actor: Actor) -> int:
    giving, taking = _timings(actor)
    return _passing_row(giving) + int(np.ceil(taking.is_back + _EASING * taking.second))


def changing_hands(actor: Actor, start: State, key: str, grip: Grip, segment: Segment) -> Segment:
    """Returns the segment with the held item going to `grip` as it begins. It lasts `frames_to_change` at least."""
    character = actor.character
    old = start.held[key]
    before = carried(actor, start, segment).motion
    after = carried(actor, replace(start, held={key: grip}), segment)
    timings = _timings(actor)
    row = _passing_row(timings[0])
    times = np.arange(len(before)) - row
    # Seen from the body, it is a hand-over between two that stand still.
    track = Track(as_places(before.root), headings_of(character, before))
    empty = track.inverted().carry(segment.motion)
    spot = (carrying_spot(character, old) + carrying_spot(character, grip)) / 2 + _AHEAD * character.leg * FORWARD
    between = grip.heading - old.heading
    centres = empty.root + spot
    frames = yaw(np.array([-between, between]) / 2)
    motion = replace(after.motion, turns=after.motion.turns.copy(), details=dict(after.motion.details))
    for own, loaded, timing, frame in zip((old, grip), (before, after.motion), timings, frames, strict=True):
        shares = timing.progress(times, _EASING * timing.second)
        reach = Reach(own, own is old, times, timing, shares, centres, frame, np.zeros(len(grip.bends)))
        played = track.carry(reach.laid_over(character, empty, track.inverted().carry(loaded), 0.0))
        _take_arm(actor, motion, played, own, ramp(times, timing.is_back, (timing.leaves + timing.is_back) / 2))
    matrices: Array = np.concatenate(
        [
            each.matrices(*in_hand(character, motion, each))[rows]
            for each, rows in ((old, times < 0), (grip, times >= 0))
        ]
    )
    whole = with_motion(actor, after, motion)
    return replace(
        whole, props=whole.props | {key: PropMotion(0, matrices, grip)}, end=replace(whole.end, handled=(key,))
    )


def _timings(actor: Actor) -> list[Timing]:
    second = _QUICKER * second_of(actor.character, actor.style, actor.rate)
    return [Timing.of(second, second, gives) for gives in (True, False)]


def _passing_row(giving: Timing) -> int:
    return int(np.ceil(_EASING * giving.second - giving.sets_off)) + 1


def _take_arm(actor: Actor, motion: Motion, source: Motion, grip: Grip, shares: Array) -> None:
    """In place. Its fingers are taken by these (row) shares, since they may have something else to hold."""
    stance = actor.character.stance
    arm = stance.arms[grip.sides[0]]
    motion.turns[:, arm] = source.turns[:, arm]
    for bone in (bone for bone in source.details if stance.parts[bone] == arm[2]):
        own = motion.details.get(bone, stance.turns[bone])
        motion.details[bone] = blend(own, source.details[bone], shares[:, None])
