"""Works out the local transforms that put controls where they are wanted, for all frames at once.

Stepping Blender through every frame would cost milliseconds each time, once per level of the hierarchy. So this
repeats the few constraints that sit between controls and their parents. `verify.py` checks the outcome in Blender.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..arrays import Array, mix
from ..rotations import (
    between,
    blend,
    continuous_axis_angles,
    continuous_eulers,
    continuous_quaternions,
    from_eulers,
    inverse,
    rotate,
)
from .bones import Bone, Link


@dataclass(frozen=True, eq=False)
class Pose:
    """A rotation and a position per frame. One frame stands for all."""

    turn: Array  # (frame, 3, 3)
    place: Array  # (frame, xyz)

    def then(self, local: "Pose") -> "Pose":
        return Pose(self.turn @ local.turn, self.place + rotate(self.turn, local.place))

    def inverted(self) -> "Pose":
        return Pose(inverse(self.turn), -rotate(inverse(self.turn), self.place))


REST = Pose(np.eye(3)[None], np.zeros((1, 3)))


def rest_pose(bone: Bone) -> Pose:
    return Pose(bone.axes[None], bone.head[None])


@dataclass(frozen=True, eq=False)
class Wish:
    pose: Callable[[], Pose]  # in armature space
    moves: bool
    turns: bool
    obeys_locks: bool


class Poser:
    def __init__(
        self,
        bones: dict[str, Bone],
        wishes: dict[str, Wish],
        outcomes: dict[str, Callable[[], Pose]],
        base: dict[str, Pose] | None = None,
    ) -> None:
        """`outcomes` gives the bones that are not keyed but end up in a known pose, such as those under IK.

        `base` has the channels as they are where no wish changes them. Otherwise they are at rest.
        """
        self.bones = bones
        self.wishes = wishes
        self.outcomes = outcomes
        self.base = base or {}
        self._local: dict[str, Pose] = {}
        self._posed: dict[str, Pose] = {}

    def local(self, name: str) -> Pose:
        """The bone's own rotation and location channels."""
        base = self.base.get(name, REST)
        if name in self.wishes and name not in self._local:
            bone = self.bones[name]
            wish = self.wishes[name]
            wanted = wish.pose()
            space, sliding = self._space(bone)
            turn = inverse(space.turn) @ wanted.turn if wish.turns else base.turn
            slides = wish.moves and not bone.connected
            place = rotate(inverse(sliding), wanted.place - space.place) if slides else base.place
            if wish.obeys_locks and any(bone.locked_location):
                place = np.where(bone.locked_location, base.place, place)
            if wish.obeys_locks and any(bone.locked_rotation):
                order = bone.rotation_mode if len(bone.rotation_mode) == 3 else "XYZ"
                angles = continuous_eulers(inverse(base.turn) @ turn, order)
                turn = base.turn @ from_eulers(angles * np.logical_not(bone.locked_rotation), order)
            self._local[name] = Pose(turn, place)
        return self._local.get(name, base)

    def posed(self, name: str) -> Pose:
        """In armature space, after constraints."""
        if name not in self._posed:
            self._posed[name] = rest_pose(self.bones[name])  # what a dependency cycle gets
            known = name in self.outcomes and name not in self.wishes
            self._posed[name] = self.outcomes[name]() if known else self._evaluate(self.bones[name])
        return self._posed[name]

    def _space(self, bone: Bone) -> tuple[Pose, Array]:
        """Where the bone is with its channels at rest, and the axes that its location slides along."""
        parent = self.posed(bone.parent) if bone.parent else REST
        offset = rest_pose(self.bones[bone.parent]).inverted() if bone.parent else REST
        space = parent.then(offset.then(rest_pose(bone)))
        sliding = space.turn if bone.local_location else parent.turn
        return (space if bone.inherits_rotation else Pose(bone.axes[None], space.place)), sliding

    def _evaluate(self, bone: Bone) -> Pose:
        local = self.local(bone.name)
        space, sliding = self._space(bone)
        links = [link for link in bone.links if link.target]
        for link in links:
            if link.space == "LOCAL" and (link.target in self.wishes or link.target in self.base):
                local = _copy(link, local, self.local(link.target))
        pose = Pose(space.turn @ local.turn, space.place + rotate(sliding, local.place))
        for link in links:
            if link.space == "WORLD" and link.kind in _FOLLOWED:
                followed = self._follow(link, pose)
                pose = Pose(followed.turn, pose.place) if bone.connected else followed
        return pose

    def _follow(self, link: Link, pose: Pose) -> Pose:
        bone = self.bones[link.target]
        target = self.posed(link.target)
        if link.kind == "ARMATURE":
            return _toward(pose, target.then(rest_pose(bone).inverted()).then(pose), link.influence)
        aim = target.place + link.along * bone.length * target.turn[..., 1]
        if link.kind == "DAMPED_TRACK":
            swing = between(*np.broadcast_arrays(pose.turn[..., 1], aim - pose.place))
            return _toward(pose, Pose(swing @ pose.turn, pose.place), link.influence)
        return _copy(link, pose, Pose(target.turn, aim))


_FOLLOWED = ("ARMATURE", "DAMPED_TRACK", "COPY_TRANSFORMS", "COPY_ROTATION", "COPY_LOCATION")


def _copy(link: Link, pose: Pose, source: Pose) -> Pose:
    turn = source.turn if link.kind in ("COPY_TRANSFORMS", "COPY_ROTATION") else pose.turn
    place = source.place if link.kind in ("COPY_TRANSFORMS", "COPY_LOCATION") else pose.place
    return _toward(pose, Pose(turn, place), link.influence)


def _toward(pose: Pose, other: Pose, share: float) -> Pose:
    return other if share > 0.999 else Pose(blend(pose.turn, other.turn, share), mix(pose.place, other.place, share))


def rotation_values(turns: Array, mode: str) -> Array:
    if np.abs(turns - turns[0]).max() < 1e-6:
        turns = turns[:1]
    if mode == "QUATERNION":
        return continuous_quaternions(turns)
    return continuous_axis_angles(turns) if mode == "AXIS_ANGLE" else continuous_eulers(turns, mode)
