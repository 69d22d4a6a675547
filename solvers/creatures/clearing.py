"""Keeps a creature's belly, head and tail out of the ground."""

import numpy as np

from ..arrays import UP, Array, cross, norm, smooth, unit
from ..character.model import Character
from ..motion.fairing import smoothest_over
from ..motion.model import Motion
from ..rotations import from_vectors
from ..world.terrain import Terrain

# In sizes.
_BURIED = 0.5  # the deepest that skin is looked for in the ground
_PRESSING = -0.01  # the room that a body which lies down has


def out_of_ground(character: Character, motion: Motion, terrain: Terrain, room: float = _PRESSING) -> None:
    """Raises the trunk, and then the neck and the tail on it, in place. A stiff body rises as one."""
    plan = character.creature
    is_stiff = plan.is_stiff
    interval = 0.12 / plan.beat / motion.rate
    skin = character.outline_points(motion)[:, :, ::2]

    def depths(parts: tuple[int, ...]) -> tuple[Array, Array]:
        points = skin[:, list(parts)].reshape(len(motion), -1, 3)
        above = points + (np.maximum(motion.root[:, None, 2] - points[..., 2], 0) + _BURIED * plan.size)[..., None] * UP
        deep = terrain.heights(above) - points[..., 2] + room * plan.size
        return np.maximum(deep.max(axis=1), 0), points[np.arange(len(points)), deep.argmax(axis=1)]

    lifts = smoothest_over(depths(plan.trunk + (plan.neck + plan.tail) * is_stiff)[0], interval)
    motion.root[:, 2] += lifts
    skin[..., 2] += lifts[:, None, None]
    for chain, way in ((plan.neck, 1), (plan.tail, -1)):
        if not chain or is_stiff:
            continue
        deep, points = depths(chain)
        if deep.any():
            levers = smooth(points - motion.heads()[:, chain[0]], 0.3 * plan.beat * motion.rate)
            angles = np.minimum(1.2 * deep / np.maximum(norm(levers[:, :2]), 0.3 * plan.size), 1)
            outward = levers + way * plan.size * motion.turns[:, 0, :, 0]  # for one that hangs straight down
            raising = from_vectors(smoothest_over(angles, interval)[:, None] * unit(cross(outward, UP)))
            motion.turns[:, list(chain)] = raising[:, None] @ motion.turns[:, list(chain)]
