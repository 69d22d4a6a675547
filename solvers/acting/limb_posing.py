"""Poses arms and legs in closed form, from where their ends are and how far knees and elbows are splayed."""

from functools import lru_cache

import numpy as np

from ..arrays import LEFT, UP, Array, cross, dot, norm, reject, unit
from ..character.model import Character
from ..character.sole import Sole
from ..footprints.rolling import Rocker
from ..ik.two_bone import solve_two_bone
from ..rotations import blend, inverse, pitch, rotate, yaw

_FOREARM_TWIST = 0.6  # of the hand's
_STRAIGHTEST = 0.9995  # of a limb's length
_FREE_TOES = 0.7  # the share of their range in which toes stay flat as the heel rises
# The middle of where a left leg and a left arm can point. A hinge is only undefined at the opposite, out of reach.
_LEG_MIDDLE = unit(np.array([0.5, 0.0, -1.0]))
_ARM_MIDDLE = unit(np.array([1.0, 0.4, -0.5]))

_rocker = lru_cache(maxsize=16)(Rocker)


def _carried(hinge: Array, start: Array, end: Array) -> Array:
    """Returns the hinge of a limb that has swung by the shortest way between these unit directions."""
    return hinge - (dot(hinge, end) / np.maximum(1 + dot(start, end), 1e-6))[..., None] * (start + end)


def _hinge_axes(is_arm: bool, side: int, frames: Array, ways: Array) -> tuple[Array, Array]:
    """Returns the hinge with no splay and with a quarter turn of it. `frames` are the hips' turns, or the chest's."""
    out = 1 - 2 * side
    middle = (_ARM_MIDDLE if is_arm else _LEG_MIDDLE) * (1, out, 1)
    sign = -1 if is_arm else 1
    plain = _carried(frames @ _carried(sign * LEFT, -UP, middle), frames @ middle, ways)
    return plain, -sign * out * cross(ways, plain)


def splay_of(is_arm: bool, side: int, frame: Array, way: Array, upper_turn: Array) -> float:
    """Returns that of a posed limb, whose end lies this way from its top."""
    plain, splayed = _hinge_axes(is_arm, side, frame, unit(way))
    hinge = reject(upper_turn[:, 1] * (-1 if is_arm else 1), unit(way))
    return float(np.arctan2(hinge @ splayed, hinge @ plain))


def limb_turns(
    character: Character, is_arm: bool, side: int, frames: Array, ways: Array, splays: Array
) -> tuple[Array, Array]:
    """Returns the (..., 3, 3) turns of its two long bones. What is out of reach is pointed at."""
    lengths = character.stance.lengths((character.stance.arms if is_arm else character.stance.legs)[side])
    ways = ways * np.minimum(_STRAIGHTEST * sum(lengths) / np.maximum(norm(ways), 1e-9), 1)[..., None]
    plain, splayed = _hinge_axes(is_arm, side, frames, unit(ways))
    hinges = np.cos(splays)[..., None] * plain + np.sin(splays)[..., None] * splayed
    upper, lower = solve_two_bone(0 * ways, ways, hinges, *lengths)
    return (upper * (-1, -1, 1), lower * (-1, -1, 1)) if is_arm else (upper, lower)


def with_hand(forearms: Array, turns: Array, bound: Array) -> tuple[Array, Array]:
    """Returns the turns of the forearm and the hand, which has this share of `turns` and otherwise follows."""
    hands = blend(forearms, turns, bound[..., None])
    bent = inverse(forearms) @ hands
    twist = np.arctan2(bent[..., 1, 0] - bent[..., 0, 1], bent[..., 0, 0] + bent[..., 1, 1])
    return forearms @ yaw(_FOREARM_TWIST * twist), hands


def flat_toes(character: Character, side: int) -> float:
    """Returns how far the heel rises before the toes begin to roll."""
    return _FREE_TOES * character.limits.toe * character.soles[side].toe_flex


def tread_of(sole: Sole) -> Array:
    """Returns the point under the ball, in the frame of the print."""
    return np.array([sole.ball[0] if sole.toe_flex > 0.5 else sole.tread, 0.0, 0.0])


def rolled_foot(
    character: Character, side: int, places: Array, prints: Array, heels: Array, bearing: Array
) -> tuple[Array, Array, Array]:
    """Returns the ankle, and the turns of the foot and the toes, of a sole that has rolled on to its toes.

    The toes bend by the share that they are `bearing`.
    """
    sole = character.soles[side]
    free = flat_toes(character, side)
    more = max(free / _FREE_TOES - free, 1e-6)
    raised = np.maximum(heels, 0)
    bends = (np.minimum(raised, free) + more * np.tanh(np.maximum(raised - free, 0) / more)) * bearing
    ankles = places + rotate(prints, _rocker(sole).ankle(-heels, bends) - tread_of(sole))
    return ankles, prints @ pitch(heels), prints @ pitch(heels - bends)
