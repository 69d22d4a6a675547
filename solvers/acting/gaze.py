"""Turns the eyes, the head, the neck and the spine toward a point, each within its own range."""

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array, norm, ramp, smooth, unit
from ..character.model import Character
from ..ik.arms import move_wrist
from ..motion.model import Motion
from ..motion.poses import trunk_clearances
from ..rotations import between, blend, inverse, pitch, rotate, to_vectors, wrap, yaw

_EYES = np.radians(30)  # the farthest that they turn in the head
_LEFT_TO_EYES = 0.12  # of a turn of the head
_NODS = np.radians([-40, 50])  # up and down, against the chest
_NECK_ALONE = np.radians(25)  # the spine stays out of a smaller turn
_SPINE_SHARE = 0.35  # of the rest
_NECK_SHARE = 0.45  # of the head's turn against the chest
_LETTING_GO = np.radians(35)  # past its farthest, over which it gives up a target that goes behind it
_EYES_AHEAD = 0.1  # in legs: from the head's joint, forward and up
_HEAD_BLUR = 0.13  # seconds on a body of reference size
_SPINE_BLUR = 0.25  # likewise
_EYE_BLUR = 0.03  # likewise


@dataclass(frozen=True, eq=False)
class Gaze:
    motion: Motion
    eye_turns: Array  # (frame, 3, 3) in the world, on top of the head's
    interest: Array  # (frame): 0 where the target is out of sight


def looking(character: Character, motion: Motion, points: Array, shares: Array, may_twist: Array) -> Gaze:
    """All are by frame. `shares` fade the look in and out, and where `may_twist` is 0 the spine stays as it is."""
    stance = character.stance
    limits = character.limits
    second = character.tempo * motion.rate
    heads = motion.heads()
    chest = motion.turns[:, stance.chest]
    eyes = heads[:, stance.head] + rotate(
        motion.turns[:, stance.head], _EYES_AHEAD * character.leg * np.array([0, 0, 1])
    )
    sights = rotate(inverse(chest), points - eyes)
    aside = np.arctan2(sights[:, 1], sights[:, 0])
    down = np.arctan2(-sights[:, 2], norm(sights[:, :2]))

    most_twist = limits.spine_twist * may_twist * bool(stance.spine)
    farthest = limits.neck_turn + most_twist
    interest = smooth(ramp(np.abs(aside), np.minimum(farthest + _LETTING_GO, np.pi), farthest), _HEAD_BLUR * second)
    is_up = ramp(trunk_clearances(character, motion), 0.05, 0.3)  # a head that lies would turn into the floor
    weights = interest * shares * smooth(is_up, _HEAD_BLUR * second)
    turn = (1 - _LEFT_TO_EYES) * aside
    twist = np.clip(_SPINE_SHARE * (np.abs(turn) - _NECK_ALONE), np.abs(turn) - limits.neck_turn, None)
    twist = smooth(np.sign(turn) * np.clip(twist, 0, most_twist) * weights, _SPINE_BLUR * second)

    # The head's own angles give way to those of the look, and its tilt to the side stays.
    own = inverse(chest) @ motion.turns[:, stance.head]
    own_turn = np.arctan2(own[:, 1, 0], own[:, 0, 0])
    own_nod = np.arcsin(np.clip(-own[:, 2, 0], -1, 1))
    wanted_turn = np.clip(turn - twist, -limits.neck_turn, limits.neck_turn)
    wanted_nod = np.clip((1 - 2 * _LEFT_TO_EYES) * down, *_NODS)
    turns = own_turn + smooth(wrap(wanted_turn - own_turn) * weights, _HEAD_BLUR * second)
    nods = own_nod + smooth((wanted_nod - own_nod) * weights, _HEAD_BLUR * second)
    change = yaw(turns) @ pitch(nods - own_nod) @ yaw(-own_turn)

    result = replace(motion, turns=motion.turns.copy())

    def turn_part(part: int, in_chest: Array) -> None:
        result.turns[:, part] = chest @ in_chest @ inverse(chest) @ motion.turns[:, part]

    for count, part in enumerate(stance.spine, 1):
        turn_part(part, yaw(twist * count / len(stance.spine)))
    if stance.neck >= 0:
        turn_part(stance.neck, yaw(twist) @ blend(np.eye(3), change, _NECK_SHARE))
    turn_part(stance.head, yaw(twist) @ change)
    for arm in stance.arms if np.abs(twist).max() > 1e-4 else ():  # a hand may rest on something, or swing in time
        move_wrist(result, arm, heads[:, arm[2]])

    rest = between(result.turns[:, stance.head, :, 0], unit(points - eyes))
    within = np.minimum(_EYES / np.maximum(norm(to_vectors(rest)), 1e-9), 1)
    return Gaze(result, blend(np.eye(3), rest, (within * smooth(weights, _EYE_BLUR * second))[:, None]), interest)
