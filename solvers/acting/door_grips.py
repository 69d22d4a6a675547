"""How a hand lies on a door, in the leaf's axes: X into its near face, from the hinge."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ..arrays import FORWARD, LEFT, UP, Array, norm, smooth
from ..character.model import Character
from ..ik.arms import flat_hand
from ..manipulation.fingers import Fingers
from ..manipulation.grasping import Grasp, grasp, hand_turn
from ..manipulation.shapes import bar
from ..motion.track import as_places
from ..rotations import pitch, roll, rotate, yaw
from .doors import Doorway

# Metres on a body of reference size.
_UNDER_SHOULDER = 0.24, 0.02  # the wrist of a pushing hand, and of one that goes over what the other holds
_HAND = 0.2  # the room that a flat hand takes above its wrist
_HALF_HAND = 0.12  # and to either side
_HANDLE_HEIGHT = 1.02
_NO_HANDLE = np.array([[-0.05, -0.11, -0.01], [-0.03, -0.02, 0.01]])  # what is held at the edge of a door with none
_LIFT = 0.05
_THICKEST = 0.04  # the radius of what a hand closes round

_CORNERS = 1.35  # times its half-width: a handle need not be round
_LEVER = 2.0  # times as wide as it is high
_PUSHED_AT = 0.6  # of the width
_MOST_TILT = np.radians(40)  # of a flat hand's fingers, away from the shoulder
_TILT_PER_METRE = 1.6
_MOST_PIVOT = np.radians(50)  # of a hand on a handle. The wrist bends for the rest
_DROOP = np.radians(8)
_EASING = 0.09  # seconds on a body of reference size


@dataclass(frozen=True, eq=False)
class Hold:
    wrists: Array  # (frame, xyz)
    turns: Array  # (frame, 3, 3)
    bends: Array  # (bone, xyz) of `Fingers`
    ready: Array  # likewise, as it comes to the door
    skin: Array  # (point, xyz) of the hand with those bends, from its wrist
    off: Array  # (frame, xyz): by which it is lifted as it takes hold and lets go


def flat_on(character: Character, doorway: Doorway, side: int, shoulders: Array, rate: float) -> Hold:
    size = character.size
    flat, palm = flat_hand(character, side)
    is_across = side != doorway.hinge_side
    height = min(
        float(np.median(shoulders[:, 2])) - _UNDER_SHOULDER[is_across] * size, doorway.heights[1] - _HAND * size
    )
    along = _PUSHED_AT * doorway.width
    if doorway.handle is not None:
        low, high = doorway.handle
        if low[2] < height + _HAND * size and high[2] > height - _HALF_HAND * size:
            along = min(along, low[1] - _HALF_HAND * size)
    wrist = np.array([doorway.faces[0] - palm, doorway.latch * along, height])
    tilts = np.clip(_TILT_PER_METRE * (shoulders[:, 1] - wrist[1]) / size, -_MOST_TILT, _MOST_TILT)
    bends = Fingers(character).bends_from_rest(side, {})
    return Hold(
        wrists=np.tile(wrist, (len(shoulders), 1)),
        turns=roll(smooth(tilts, _EASING * character.tempo * rate)) @ pitch(-np.pi / 2) @ flat,
        bends=bends,
        ready=bends,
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
    radius = min(half[1 if is_upright else 2], _THICKEST * size)
    middle[0] = box[0, 0] + min(half[0], radius)

    palm = (1 - 2 * side) * -LEFT if is_upright else -UP
    turn = hand_turn(character, side, pitch(_DROOP) @ FORWARD, palm)
    is_lever = not is_upright and half[1] > _LEVER * half[2]
    height = _HAND * size if is_upright else half[2]
    held = _on_handle(character, side, tuple(turn.ravel()), bool(is_lever), round(radius, 4), round(height, 4))
    grip = -held.wrist @ turn
    skin = held.skin
    bearings = np.unwrap(np.angle(as_places(middle - shoulders)))
    turns = yaw(smooth(_MOST_PIVOT * np.tanh(bearings / 2 / _MOST_PIVOT), _EASING * character.tempo * rate)) @ turn
    wrists = middle - rotate(turns, grip)
    at_face = doorway.faces[0] - (turns[:, 0] @ skin.T).max(axis=1)
    wrists[:, 0] = at_face if doorway.handle is None else np.minimum(wrists[:, 0], at_face)
    off = (_LIFT * size + radius) * turns @ turn.T @ held.off - _LIFT * size * FORWARD
    return Hold(wrists=wrists, turns=turns, bends=held.closed, ready=held.ready, skin=skin, off=off)


@lru_cache(maxsize=8)
def _on_handle(
    character: Character, side: int, turn: tuple[float, ...], is_lever: bool, radius: float, height: float
) -> Grasp:
    """The handle's middle is the origin, and it reaches this far up and down."""

    def post(points: Array) -> Array:  # which a hand can pivot on
        return np.maximum(norm(points[..., :2]) - _CORNERS * radius, np.abs(points[..., 2]) - height)

    handle = bar(np.zeros(3), LEFT, _CORNERS * radius) if is_lever else post
    return grasp(character, side, handle, np.zeros(3), np.reshape(turn, (3, 3)))
