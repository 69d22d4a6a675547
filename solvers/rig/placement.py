"""Where an armature stands."""

from dataclasses import dataclass

import numpy as np

from ..arrays import UP, Array


@dataclass(frozen=True, eq=False)
class Placement:
    """Takes armature space to the world, in metres.

    The solvers' rest space is the same without the offset, so an unapplied scale or turn makes no difference to them.
    """

    turn: Array  # (3, 3), which may also mirror
    scale: float
    offset: Array

    @property
    def to_rest(self) -> Array:
        matrix = np.eye(4)
        matrix[:3, :3] = self.turn * self.scale
        return matrix

    @property
    def verticals(self) -> Array:
        return np.vstack([UP, self.turn.T, -self.turn.T])
