"""How a hand lies on a door, in the leaf's axes: X into its near face, from the hinge."""

from dataclasses import dataclass

import numpy as np

from ..arrays import UP, Array, norm, smooth
from ..character.model import Character
from ..ik.arms import flat_hand
from ..manipulation.fingers import Fingers
from ..motion.track import as_places
from ..rotations import pitch, roll, rotate, yaw
from .doors import Doorway

# Metres on a body of reference size.
_UNDER_SHOULDER = 0.24  # the wrist of a pushing hand
_HAND = 0.2  # the room that a flat hand takes above its wrist
_HALF_HAND = 0.12  # and to either side
_HANDLE_HEIGHT = 1.02
_NO_HANDLE = np.array([[-0.05, -0.11, -0.01], [-0.03, -0.02, 0.01]])  # what is held at the edge of a door with none
_LIFT = 0.05
_FINGER = 0.009  # from its bones to its skin
_PALM = 0.018  # from the knuckles to the skin under them
_THICKEST = 0.04  # the radius of what a hand closes round

_CORNERS = 1.35  # times its half-width: a handle need not be round
_PUSHED_AT = 0.6  # of the width
_KNUCKLES = 0.55  # of the length of a hand that has no fingers
_MOST_TILT = np.radians(40)  # of a flat hand's fingers, away from the shoulder
_TILT_PER_METRE = 1.6
_MOST_PIVOT = np.radians(55)  # of a hand on a handle. The wrist bends for the rest
_DROOP = np.radians(8)
_EASING = 0.09  # seconds on a body of reference size


@dataclass(frozen=True, eq=False)
class Hold:
    wrists: Array  # (frame, xyz)
    turns: Array  # (frame, 3, 3)
    curls: Array  # (bone) of `Fingers`
    skin: Array  # (point, xyz) of the hand with those, from its wrist
    off: Array  # (frame, xyz): by which it is lifted as it takes hold and lets go


def flat_on(character: Character, doorway: Doorway, side: int, shoulders: Array, rate: float) -> Hold:
    size = character.size
    flat, palm = flat_hand(character, side)
    height = min(float(np.median(shoulders[:, 2])) - _UNDER_SHOULDER * size, doorway.heights[1] - _HAND * size)
    along = _PUSHED_AT * doorway.width
    if doorway.handle is not None:
        low, high = doorway.handle
        if low[2] < height + _HAND * size and high[2] > height - _HALF_HAND * size:
            along = min(along, low[1] - _HALF_HAND * size)
    wrist = np.array([doorway.faces[0] - palm, doorway.latch * along, height])
    tilts = np.clip(_TILT_PER_METRE * (shoulders[:, 1] - wrist[1]) / size, -_MOST_TILT, _MOST_TILT)
    return Hold(
        wrists=np.tile(wrist, (len(shoulders), 1)),
        turns=roll(smooth(tilts, _EASING * character.tempo * rate)) @ pitch(-np.pi / 2) @ flat,
        curls=1.0 * (Fingers(character).sides != side),
        skin=character.palms[side],
        off=np.zeros((len(shoulders), 3)),
    )


def round_handle(character: Character, doorway: Doorway, side: int, shoulders: Array, rate: float) -> Hold:
    """Over a lever or a knob, and thumb up round an upright bar. It pivots there as the arm comes round."""
    size = character.size
    usual = np.array([doorway.faces[0], doorway.width, doorway.heights[0] + _HANDLE_HEIGHT * size])
    usual[2] = min(usual[2], doorway.heights[1] - _HALF_HAND * size)
    box = usual + _NO_HANDLE * size if doorway.handle is None else doorway.handle
    half = (box[1] - box[0]) / 2
    is_upright = half[2] > max(half[1], _HALF_HAND * size / 2)
    middle = box.mean(axis=0) * (1, doorway.latch, 1)
    middle[2] = np.clip(usual[2], *box[:, 2] + np.array([1, -1]) * min(half[2], _HALF_HAND * size / 2))
    radius = min(_CORNERS * half[1 if is_upright else 2], _THICKEST * size)
    middle[0] = box[0, 0] + min(half[0], radius / _CORNERS)

    flat = flat_hand(character, side)[0]
    fingers = Fingers(character)
    knuckles = _knuckles(character, fingers, side)
    grip = knuckles - (_PALM * size + radius) * UP @ flat
    turn = pitch(_DROOP) @ roll((2 * side - 1) * np.pi / 2 * is_upright) @ flat

    def distance(points: Array) -> Array:
        offsets = (points - grip) @ turn.T
        return norm(offsets[..., [0, 1 if is_upright else 2]]) - radius

    curls = fingers.closed_on(side, distance)
    skin = _skin(character, fingers, side, curls, knuckles)
    bearings = np.unwrap(np.angle(as_places(middle - shoulders)))
    turns = yaw(smooth(_MOST_PIVOT * np.tanh(bearings / 2 / _MOST_PIVOT), _EASING * character.tempo * rate)) @ turn
    wrists = middle - rotate(turns, grip)
    at_face = doorway.faces[0] - (turns[:, 0] @ skin.T).max(axis=1)
    wrists[:, 0] = at_face if doorway.handle is None else np.minimum(wrists[:, 0], at_face)
    return Hold(wrists=wrists, turns=turns, curls=curls, skin=skin, off=(_LIFT * size + radius) * turns @ flat[2])


def _knuckles(character: Character, fingers: Fingers, side: int) -> Array:
    """Returns their middle, from the wrist. A knuckle is the joint of a finger that is nearest to midway out."""
    stance = character.stance
    palm = character.palms[side]
    midway = _KNUCKLES * palm[norm(palm).argmax()]
    joints = stance.heads[fingers.bones[fingers.sides == side]] - stance.heads[stance.roles.arms[side][2]]
    return joints[np.argsort(norm(joints - midway))[:2]].mean(axis=0) if len(joints) > 5 else midway


def _skin(character: Character, fingers: Fingers, side: int, curls: Array, knuckles: Array) -> Array:
    """Returns about where the skin of a hand with these curls is."""
    stance = character.stance
    rig = stance.rig
    outline = character.outlines[stance.arms[side][2]]
    turns = {bone: each[0] for bone, each in fingers.details(curls[None]).items()}
    if not turns:
        return outline
    wrist = stance.heads[stance.roles.arms[side][2]]
    joints: dict[int, Array] = {}
    tips = []
    for bone in sorted(fingers.bones[fingers.sides == side].tolist()):
        parent = int(rig.parents[bone])
        joints[bone] = stance.heads[bone] - wrist
        if parent in joints:
            link = rig.heads[bone] - rig.heads[parent]
            joints[bone] = joints[parent] + turns.get(parent, stance.turns[parent]) @ link
            tips += [] if rig.children[bone] else [joints[bone] + 0.7 * turns.get(bone, stance.turns[bone]) @ link]
    round_them = _FINGER * character.size * np.vstack([np.eye(3), -np.eye(3)])
    fleshed = np.array([*joints.values(), *tips])[:, None] + round_them
    return np.vstack([outline[norm(outline) < norm(knuckles)], *fleshed])
