"""Rigid poses over frames, and the values of the channels that turn a bone so."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..rotations import continuous_axis_angles, continuous_eulers, continuous_quaternions, inverse, rotate


@dataclass(frozen=True, eq=False)
class Pose:
    """A rotation and a position per frame. One frame stands for all."""

    turn: Array  # (frame, 3, 3)
    place: Array  # (frame, xyz)

    def then(self, local: "Pose") -> "Pose":
        return Pose(self.turn @ local.turn, self.place + rotate(self.turn, local.place))

    def carry(self, points: Array) -> Array:
        return self.place + rotate(self.turn, points)

    def inverted(self) -> "Pose":
        return Pose(inverse(self.turn), -rotate(inverse(self.turn), self.place))


REST = Pose(np.eye(3)[None], np.zeros((1, 3)))


def change_between(old: Pose, new: Pose) -> Pose:
    """The rigid move, in the world, that takes one to the other."""
    return new.then(old.inverted())


def rotation_values(turns: Array, mode: str) -> Array:
    if np.abs(turns - turns[0]).max() < 1e-6:
        turns = turns[:1]
    if mode == "QUATERNION":
        return continuous_quaternions(turns)
    return continuous_axis_angles(turns) if mode == "AXIS_ANGLE" else continuous_eulers(turns, mode)
