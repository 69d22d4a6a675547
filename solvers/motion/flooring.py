"""Keeps all of a fitted body but its feet out of the floor."""

import numpy as np

from ..arrays import UP, Array, norm, ramp, smooth, unit
from ..character.model import Character
from ..ik.arms import move_wrist
from ..ik.legs import move_ankles
from ..rotations import from_vectors, inverse
from .fairing import smoothest_above
from .model import Motion

_NECK_BEND = np.radians(35)
_WRIST_BENDS = np.radians(np.linspace(0, 90, 19))


def keep_off_the_floor(motion: Motion, character: Character, ankles: Array) -> None:
    """A body that lies, crawls or stands on its hands is lifted by however much bulkier it is."""
    others = np.setdiff1d(np.arange(len(motion.skeleton)), [leg[2:] for leg in character.stance.legs])
    shins = [leg[1] for leg in character.stance.legs]
    _raise_head(motion, character)
    for _ in range(2):
        for side, arm in enumerate(character.stance.arms):
            _lay_hand(motion, character, side)
            _raise_arm(motion, character, list(arm))
            _bend_arm(motion, character, list(arm))
        lowest = character.outline_points(motion)[..., 2].min(axis=2)
        lowest[:, shins] += character.leg * ramp(motion.turns[:, shins, 2, 2], 0.3, 0.5)  # a trouser leg may drag
        needed = -lowest[:, others].min(axis=1)
        if needed.max() < 0.003 * character.leg:
            return
        lift = _lift(motion, character, needed)
        motion.root[:] += lift[:, None] * UP
        ankles += (lift[:, None] * ramp(ankles[..., 2], 0.3 * character.leg, 0.8 * character.leg))[..., None] * UP
        move_ankles(character, motion, ankles)


def _raise_head(motion: Motion, character: Character) -> None:
    """A large head turns up out of the floor as far as a neck may, before the whole body is lifted for it."""
    head = character.stance.head
    if head < 0:
        return
    joint = motion.heads()[:, head]
    points = character.outlines[head] @ inverse(motion.turns[:, head])
    sunk = -joint[:, 2] - points[..., 2].min(axis=1)
    if sunk.max() <= 0:
        return
    lever = points.mean(axis=1) * (1, 1, 0)
    lying = ramp(norm(lever) / np.maximum(norm(points.mean(axis=1)), 1e-9), 0.2, 0.7)
    angles = _lift(motion, character, np.minimum(sunk / (norm(lever) + 1e-9), _NECK_BEND) * lying)
    turns = from_vectors(smooth(unit(np.cross(lever, UP)) * angles[:, None], 0.08 * motion.rate))
    motion.turns[:, head] = turns @ motion.turns[:, head]


def _raise_arm(motion: Motion, character: Character, arm: list[int]) -> None:
    """An arm that lies along the floor turns up out of it."""
    heads = motion.heads()
    points = (heads[:, arm[1:], None] + character.outlines[arm[1:]] @ inverse(motion.turns[:, arm[1:]])).reshape(
        len(motion), -1, 3
    )
    lowest = points[np.arange(len(motion)), points[..., 2].argmin(axis=1)]
    lever = (lowest - heads[:, arm[0]]) * (1, 1, 0)
    lying = ramp(norm(lever) / norm(lowest - heads[:, arm[0]]), 0.45, 0.7)
    angles = np.minimum(np.maximum(-lowest[:, 2], 0) / (norm(lever) + 1e-9), 0.6) * lying
    turns = from_vectors(smooth(unit(np.cross(lever, UP)) * angles[:, None], 0.05 * motion.rate))
    motion.turns[:, arm] = turns[:, None] @ motion.turns[:, arm]


def _lift(motion: Motion, character: Character, needed: Array) -> Array:
    return smoothest_above(needed, np.ones(len(needed), dtype=bool), 1 / motion.rate / character.tempo)


def _lay_hand(motion: Motion, character: Character, side: int) -> None:
    """Fingers that would go into the floor lie along it instead. A hand that points straight down bends back."""
    hand = character.stance.arms[side][2]
    turns, heights = motion.turns[:, hand], motion.heads()[:, hand, 2]
    if (heights + (turns[:, 2] @ character.outlines[hand].T).min(axis=1)).min() > 0:
        return
    away = smooth(0.6 * (1 - 2 * side) * turns[..., 1] - turns[..., 2], 0.08 * motion.rate)
    axes = unit(np.cross(away, UP))
    bent = from_vectors(axes[:, None] * _WRIST_BENDS[:, None]) @ turns[:, None]
    lowest = np.minimum(heights[:, None] + (bent[..., 2, :] @ character.outlines[hand].T).min(axis=2), 0)
    angles = _WRIST_BENDS[(lowest - 0.01 * character.leg * _WRIST_BENDS).argmax(axis=1)]
    motion.turns[:, hand] = (
        from_vectors(axes * smooth(_lift(motion, character, angles), 0.03 * motion.rate)[:, None]) @ turns
    )


def _bend_arm(motion: Motion, character: Character, arm: list[int]) -> None:
    """An arm that props the body, and is too long for it, gives at the elbow."""
    wrist = motion.heads()[:, arm[2]]
    needed = -wrist[:, 2] - (motion.turns[:, arm[2], 2] @ character.outlines[arm[2]].T).min(axis=1)
    if needed.max() <= 0:
        return
    lift = _lift(motion, character, np.minimum(needed, 0.15 * character.leg))
    move_wrist(motion, arm, wrist + lift[:, None] * UP)
