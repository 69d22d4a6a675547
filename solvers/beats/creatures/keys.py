"""Keys of a creature that stay as they are, and the way into them."""

from dataclasses import replace

import numpy as np

from ...arrays import Array, norm, ramp
from ...creatures.legs import move_end
from ...creatures.model import BodyPlan
from ...creatures.planting import plant_leg
from ...creatures.skin import ends_of
from ...creatures.starting import bearing_of, floor_of
from ...motion.model import Motion
from ...rotations import from_vectors, inverse, to_vectors, wrap
from ...world.terrain import Terrain
from ..model import Actor, Segment, State
from ..segments import segment_of, until

# In sizes and beats.
_JOINING = 2.0
_STEPPING = 14.0  # a foot that has stood for longer slides to its place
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


def _step_onto(
    plan: BodyPlan, at: int, motion: Motion, plain: Motion, poses: Motion, rows: Array, terrain: Terrain
) -> None:
    """Moves a foot to its place in the keys during its last steps, in place. `plain` is the motion as it was solved."""
    leg = plan.legs[at]
    rows = rows[-round(_STEPPING * plan.beat * motion.rate) :]
    in_air = ~(motion.contacts[rows[1:], at] & motion.contacts[rows[:-1], at])
    if not in_air.any():
        return
    part = motion.take(rows)
    swung = np.r_[0, np.cumsum(in_air)]
    shares = ramp(swung, max(swung[-1] - _JOINING * plan.beat * motion.rate, 0), swung[-1])[:, None]
    ends = ends_of(leg, plain, plain.heads())[rows]
    move_end(leg, part, ends + shares * (ends_of(leg, poses, poses.heads())[0] - ends[-1]))
    if leg.paw >= 0:
        turn = to_vectors(poses.turns[0, leg.paw] @ inverse(plain.turns[-1, leg.paw]))
        part.turns[:, leg.paw] = from_vectors(shares * turn) @ plain.turns[rows, leg.paw]
    plant_leg(plan, at, part, terrain, keeps_ends=True)
    motion.turns[rows] = part.turns


def into_keys(actor: Actor, segment: Segment, poses: Motion, name: str, terrain: Terrain) -> Segment:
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
    plain = motion.take(slice(None))
    motion.root[rows] += np.outer(shares, shift)
    differences = to_vectors(poses.turns[0] @ inverse(motion.turns[-1]))
    motion.turns[rows] = from_vectors(shares[:, None, None] * differences) @ motion.turns[rows]
    for at in range(len(plan.legs)):
        _step_onto(plan, at, motion, plain, poses, rows, terrain)
    motion.turns[-1] = poses.turns[0]
    return replace(segment, motion=motion, end=replace(segment.end, poses=motion.take(slice(-2, None))))
