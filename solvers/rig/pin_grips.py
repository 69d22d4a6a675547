"""Closes a pinned hand on whatever its palm lies on, and finds where to pin a hand so that it takes hold."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import UP, Array, cross, interpolate, norm, ramp, reject, spans, unit
from ..character.model import Character
from ..ik.linkage import Poses
from ..manipulation import shapes
from ..manipulation.digits import hand_model
from ..manipulation.fingers import Fingers
from ..manipulation.grasping import Grasp, close_on, grasp, hand_turn
from ..motion.palms import palm_of
from ..rotations import inverse, rotate
from ..world.model import Piece, surfaces_of
from ..world.terrain import Surfaces

# In hands.
_REACH = 1.5  # how much of a mesh counts
_HOLDING = 0.16, 0.3  # from the inside of the knuckles to a surface: the fingers close within the first
_SUNK = -0.04  # a hand that is deeper in a thing than this is not holding it
_SAME_HOLD = 0.02  # a hand that has moved less against the thing keeps its fingers as they are
_SOUGHT = 4.0  # how far a hold is looked for
_THIN = 0.27  # the radius of the thickest thing that counts as a bar

_EVERY = 0.2  # seconds between the frames on which the fingers are fitted
_CLOSING = 0.6, 1.0  # the influences between which they close


@dataclass(frozen=True, eq=False)
class Closing:
    """The fingers of one hand over some frames."""

    side: int
    bends: Array  # (frame, finger bone, xyz)
    shares: Array  # (frame): 0 leaves them as they are animated


def closing_on(
    character: Character,
    side: int,
    poses: Poses,
    holds: Sequence[tuple[Sequence[Piece], Array]],
    frames: Array,
    rate: float,
) -> Closing | None:
    """`holds` has, for each pin on this hand, what it may hold and its (frame) influence. None if it holds nothing."""
    stance = character.stance
    bone = stance.roles.arms[side][2]
    fingers = Fingers(character)
    if side not in fingers.sides:
        return None
    hand = hand_model(character, side)
    pocket = hand.knuckles + palm_of(character, side).thickness / 2 * hand.normal
    influences = np.array([influence for _, influence in holds])
    holding = ramp(influences.sum(axis=0), *_CLOSING)
    edges = np.vstack([spans(holding > 0), spans(holding == 1)]) - (0, 1)
    rows = np.union1d(np.flatnonzero(holding > 0)[:: max(round(_EVERY * rate), 1)], edges)

    found: dict[int, Array] = {}
    nearness = np.zeros(len(rows))
    known: list[tuple[Array, Array]] = []  # how the thing lay in the hand, and the bends for that
    for at, row in enumerate(rows):
        surfaces = _on(holds[int(influences[:, row].argmax())][0], frames[row])
        wrist = poses.heads[row, bone]
        turn = poses.turns[row, bone] @ stance.turns[bone].T
        probes = wrist + np.array([pocket, pocket / 2, hand.knuckles, pocket + 0.2 * hand.length * hand.along]) @ turn.T
        gaps, outward = surfaces.tree.gaps(probes, hand.length) if len(surfaces) else (np.full(4, np.inf), probes)
        gaps = np.minimum(gaps / hand.length, 1)
        if gaps[0] > _HOLDING[1] or gaps[2] < _SUNK or outward[0] @ turn @ hand.normal > 0:
            continue
        nearness[at] = ramp(gaps[0], _HOLDING[1], _HOLDING[0])
        lie = gaps[:, None] * (outward @ turn)
        bends = next((bends for other, bends in known if np.abs(other - lie).max() < _SAME_HOLD), None)
        if bends is None:
            shape = shapes.mesh(surfaces.corners, probes[0], _REACH * hand.length)
            bends = close_on(character, side, shape, wrist, turn).closed
            known.append((lie, bends))
        found[int(row)] = bends
    if not found:
        return None
    every = np.arange(len(frames))
    bends = interpolate(every, np.array(list(found)), np.reshape(list(found.values()), (len(found), -1)))
    return Closing(side, bends.reshape(len(frames), -1, 3), holding * np.interp(every, rows, nearness))


def closed_bones(character: Character, closings: Sequence[Closing]) -> list[int]:
    fingers = Fingers(character)
    return fingers.bones[np.isin(fingers.sides, [each.side for each in closings])].tolist()


def with_closed_fingers(character: Character, poses: Poses, closings: Sequence[Closing]) -> Poses:
    stance = character.stance
    fingers = Fingers(character)
    heads = poses.heads.copy()
    turns = poses.turns.copy()
    for closing in closings:
        hand = stance.roles.arms[closing.side][2]
        part = poses.turns[:, hand] @ stance.turns[hand].T
        own = fingers.bends_of_details(inverse(part)[:, None] @ poses.turns[:, fingers.bones])
        details = fingers.bent(closing.side, own + (closing.bends - own) * closing.shares[:, None, None])
        for bone in stance.rig.descendants(hand):
            parent = stance.rig.parents[bone]
            change = turns[:, parent] @ inverse(poses.turns[:, parent])
            heads[:, bone] = heads[:, parent] + rotate(change, poses.heads[:, bone] - poses.heads[:, parent])
            turns[:, bone] = part @ details[bone] if bone in details else change @ poses.turns[:, bone]
    return Poses(heads, turns)


def hold_near(character: Character, side: int, surfaces: Surfaces, point: Array, shoulder: Array) -> Grasp | None:
    """Returns a hand on the surface that is nearest to the point, or None if there is none near.

    It goes round a bar, overhand or with the thumb up, and lies flat on anything wider.
    """
    length = hand_model(character, side).length
    gap, outward = surfaces.tree.gaps(point[None], _SOUGHT * length) if len(surfaces) else (np.full(1, np.inf), point)
    if not np.isfinite(gap[0]):
        return None
    on = point - gap[0] * outward[0]
    samples, normals = shapes.patch(surfaces.corners, on, _THIN * 2 * length)
    is_near = norm(samples - on) < _THIN * 2 * length
    # The normals of a bar lie round its axis, and those of a face do not cancel out.
    axis = np.linalg.eigh(normals[is_near].T @ normals[is_near])[1][:, 0]
    reaching = unit(on - shoulder)
    if norm(normals[is_near].mean(axis=0)) < 0.4:
        along = unit(reject(reaching, axis))
        palm = cross(along, axis)
        inward = (2 * side - 1) * cross(UP, reaching)
        palm *= np.sign(palm @ (inward - UP)) or 1
        middle = on + reject(samples[is_near].mean(axis=0) - on, axis)
    else:
        palm = -outward[0]
        along = unit(reject(reaching + UP, palm))
        middle = on
    shape = shapes.mesh(surfaces.corners, middle, _REACH * length)
    return grasp(character, side, shape, middle, hand_turn(character, side, along, palm))


def _on(pieces: Sequence[Piece], frame: float) -> Surfaces:
    return surfaces_of([piece if piece.is_still else piece.during(frame, frame) for piece in pieces])
