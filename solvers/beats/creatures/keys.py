"""Keys of a creature that stay as they are, and the way into them."""

from dataclasses import replace

import numpy as np

from ...arrays import norm, ramp
from ...creatures.starting import bearing_of, floor_of
from ...motion.model import Motion
from ...rotations import from_vectors, inverse, to_vectors, wrap
from ..model import Actor, Segment, State
from ..segments import segment_of, until

# In sizes and beats.
_JOINING = 2.0
_SAME_PLACE = 0.15
_SAME_HEADING = np.radians(23)


def played(actor: Actor, start: State, motion: Motion) -> Segment:
    """Returns keys that stay as they are."""
    plan = actor.character.creature
    count = len(motion)
    motion = motion.take(np.minimum(np.arange(max(count, 2)), count - 1))
    motion = replace(motion, contacts=np.zeros((len(motion), len(plan.legs)), dtype=bool))
    last = motion.take(slice(-2, None))
    end = bearing_of(plan, last)
    course = motion.root - motion.root[-1] + (end.place.real, end.place.imag, floor_of(plan, last))
    segment = segment_of(actor, start, motion, course, np.full(len(motion), end.heading), kept=count - 1)
    return until(actor, segment, start.frame + count - 1)


def into_keys(actor: Actor, segment: Segment, poses: Motion, name: str) -> Segment:
    """Returns it eased into the first of these poses, unless that is elsewhere."""
    plan = actor.character.creature
    motion = segment.motion.take(slice(None))
    rows = np.arange(len(motion))[segment.kept :]
    shift = poses.root[0] - motion.root[-1]
    turn = float(wrap(np.array(bearing_of(plan, poses.take(np.zeros(2, dtype=int))).heading - segment.headings[-1])))
    if norm(shift) > _SAME_PLACE * plan.size or abs(turn) > _SAME_HEADING or segment.still_after or len(rows) < 2:
        if norm(shift) < 1e-3 * plan.size and len(rows) < 2:
            return segment
        note = f'It cuts to "{name}" on frame {segment.end.frame}; end this beat where that begins, or unlock that.'
        return replace(segment, notes=[*segment.notes, note])
    shares = ramp(rows, max(rows[-1] - _JOINING * plan.beat * actor.rate, rows[0]), rows[-1])
    motion.root[rows] += np.outer(shares, shift)
    differences = to_vectors(poses.turns[0] @ inverse(motion.turns[-1]))
    motion.turns[rows] = from_vectors(shares[:, None, None] * differences) @ motion.turns[rows]
    return replace(segment, motion=motion, end=replace(segment.end, poses=motion.take(slice(-2, None))))
