"""Carries a shrug or a reach of the shoulders over to collar bones of any length, or of several bones."""

from dataclasses import replace

import numpy as np

from ..arrays import Array, norm, ramp, smooth, unit
from ..character.model import Stance
from ..character.roles import Roles
from ..motion.model import Motion
from ..rotations import between, from_vectors, inverse, rotate, to_vectors
from .clip import ARMS, SPINE
from .recording import Recording

_STILL = np.radians(0.5)
_FARTHEST = np.radians(50)


def read_collars(recording: Recording, roles: Roles, motion: Motion) -> Array | None:
    """Returns (frame, side, rotation vector), or None if they never move. `motion` is of the standard figure."""
    swings = np.zeros((len(recording), 2, 3))
    to_chest = inverse(motion.turns[:, SPINE[-1]])
    for side, (arm, parts) in enumerate(zip(roles.arms, ARMS, strict=False)):
        collar = recording.skeleton.path(roles.chest, arm[0])[:-1] if roles.chest >= 0 else []
        if not collar:
            continue
        ways = unit(rotate(to_chest, recording.heads[:, arm[0]] - recording.heads[:, collar[0]]))
        if recording.character:
            heads = recording.character.stance.heads
            level = heads[arm[0]] - heads[collar[0]]
        else:  # its rest pose is no guide, so a shoulder is level while its arm hangs
            level = (ramp((to_chest @ motion.turns[:, parts[0]])[:, 2, 2], 0.3, 0.9) + 0.01) @ ways
        swings[:, side] = to_vectors(between(np.broadcast_to(level, ways.shape), ways))
    swings *= np.minimum(_FARTHEST / np.maximum(norm(swings), 1e-9), 1)[..., None]
    if norm(swings).max() < _STILL:
        return None
    return swings if recording.character else smooth(swings, 0.025 * recording.rate)


def with_collars(stance: Stance, motion: Motion, swings: Array) -> Motion:
    """Returns the motion with its collar bones swung, and the arms carried along."""
    details = dict(motion.details)
    offsets = motion.all_offsets().copy()
    for side, (arm, parts) in enumerate(zip(stance.roles.arms, stance.arms, strict=True)):
        collar = stance.rig.path(stance.leaders[stance.chest], arm[0])[:-1]
        if collar and not set(collar) & set(stance.rig.lineage(stance.roles.arms[1 - side][0])):
            turns = from_vectors(swings[:, side])
            reach = stance.heads[arm[0]] - stance.heads[collar[0]]
            offsets[:, parts[0]] += turns @ reach - reach
            details |= {bone: turns @ stance.turns[bone] for bone in collar}
    return motion if details.keys() == motion.details.keys() else replace(motion, details=details, offsets=offsets)
