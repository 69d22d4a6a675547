"""Keeps open fingers out of what they are about to hold, which the outline of a whole hand is too coarse for."""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import maximum_filter1d

from ..arrays import Array, norm, unit
from ..character.model import Character
from ..ik.arms import move_wrist
from ..motion.fairing import bridge
from ..motion.model import Motion
from ..motion.palms import hand_skin, palm_of
from ..rotations import inverse
from .solids import Solid

# In legs.
_GRAZE = 0.004
_SHIFTS = np.array([0.008, 0.016, 0.028, 0.045])
_WAYS = unit(np.array([way for way in np.ndindex(3, 3, 3) if way != (1, 1, 1)]) - 1.0)

_COST = 0.12  # of a shift, beside the depth that is left
_EASING = 0.15  # seconds on a body of reference size
_ROUNDS = 3


def clear_hand(character: Character, motion: Motion, side: int, is_held: Array, solids: Sequence[Solid]) -> float:
    """Shifts the hand in place, while it is not on a hold. Returns the metres by which it is then in a solid."""
    if not solids:
        return 0.0
    arm = character.stance.arms[side]
    leg = character.leg
    heads = motion.heads()
    wrists = heads[:, arm[2]]
    reach = 1.2 * palm_of(character, side).length + _SHIFTS[-1] * leg
    is_near = np.reshape([solid.distances(wrists) < reach for solid in solids], (-1, len(motion))) & ~is_held
    is_near[:, [0, -1]] = False
    rows = np.flatnonzero(is_near.any(axis=0))
    if not len(rows):
        return 0.0
    skin = wrists[rows, None] + hand_skin(character, motion.take(rows), side) @ inverse(motion.turns[rows, arm[2]])
    is_near = is_near[:, rows]
    interval = 1 / motion.rate / character.tempo
    tried = (_SHIFTS[:, None, None] * _WAYS).reshape(-1, 3) * leg
    shifts = np.zeros(wrists.shape)
    is_set = np.zeros(len(motion), dtype=bool)
    for count in range(_ROUNDS + 1):
        gaps = np.full(skin.shape[:2], np.inf)
        for solid, chosen in zip(solids, is_near, strict=True):
            gaps[chosen] = np.minimum(gaps[chosen], solid.distances(skin[chosen] + shifts[rows[chosen], None]))
        cutting = np.flatnonzero(gaps.min(axis=1) < -_GRAZE * leg)
        if not len(cutting) or count == _ROUNDS:
            break
        for at in cutting:
            points = skin[at, gaps[at] < _SHIFTS[-2] * leg] + shifts[rows[at]] + tried[:, None]
            left = np.min(
                [solids[each].distances(points).min(axis=1) for each in np.flatnonzero(is_near[:, at])], axis=0
            )
            shifts[rows[at]] += tried[((-left).clip(0) + _COST * norm(tried)).argmin()]
        is_set[rows[cutting]] = True
        is_known = is_held | ~maximum_filter1d(is_set, 2 * round(_EASING / interval) + 1)
        is_known[[0, -1]] = True
        shifts = bridge(shifts * is_set[:, None], is_known | is_set, interval)
    if is_set.any():
        move_wrist(motion, arm, wrists + shifts, heads)
    return float(-gaps.min(initial=0))
