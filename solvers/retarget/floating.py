"""Tells a clip in which nothing carries the body: it swims, falls or flies, however slowly its feet move."""

import numpy as np
from scipy.ndimage import maximum_filter1d, minimum_filter1d

from ..arrays import GRAVITY, Array, norm, spans
from ..motion.model import Motion
from .clip import LEGS

# In legs.
_HELD = 0.004  # how much the height of a foot that is stood on may change
_BOTTOM = 0.02  # and how far over where the body's lowest point mostly is
_STRIDE = 0.9
_CLEAR = 0.03
_ALOFT = 0.3  # over the floor that the rest pose stands on
_FLAT = np.cos(np.radians(20))
_STANCE = 0.15  # seconds, like the next
_HANG = 0.5  # longer than any flight of a run
_BALLISTIC = 0.4  # the share of a thrown body's rise that a jump has at the least


def floats(motion: Motion, soles: Array, lowest: Array, leg: float, floor: float | None, is_loop: bool) -> bool:
    """`soles` are (frame, side) heights, and `lowest` is the (frame) height of the whole body.

    A clip that is no loop may leave its lowest level by stairs, so only its `floor` can show that it floats.
    """
    if _stands(motion, soles, lowest, leg):
        return False
    if floor is not None and lowest.min() > floor + _ALOFT * leg:
        return True
    return is_loop and not _strides(motion, leg) and _hangs(motion, lowest > np.quantile(lowest, 0.1) + _CLEAR * leg)


def _stands(motion: Motion, soles: Array, lowest: Array, leg: float) -> bool:
    width = round(_STANCE * motion.rate) + 1
    is_held = maximum_filter1d(soles, width, axis=0) - minimum_filter1d(soles, width, axis=0) < _HELD * leg
    is_flat = motion.turns[:, [limb[2] for limb in LEGS], 2, 2] > _FLAT
    is_firm = is_held & is_flat
    return bool((is_firm & (soles < np.median(lowest) + _BOTTOM * leg)).any() or is_firm.any(axis=1).mean() > 0.5)


def _strides(motion: Motion, leg: float) -> bool:
    """A walk that was keyed by eye may miss its floor by a lot."""
    feet = motion.heads()[:, [limb[2] for limb in LEGS]] - motion.root[:, None]
    return bool(norm(np.ptp(feet[..., :2], axis=0)).min() > _STRIDE * leg and np.median(feet[..., 2]) < -leg / 2)


def _hangs(motion: Motion, is_clear: Array) -> bool:
    """Returns whether it stays up for longer than a jump of that height would."""
    for start, stop in spans(is_clear):
        seconds = (stop - start) / motion.rate
        if seconds > _HANG and np.ptp(motion.root[start:stop, 2]) < _BALLISTIC * GRAVITY * seconds**2 / 8:
            return True
    return False
