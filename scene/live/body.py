"""Keeps the active armature's joints and limits at hand for the viewport."""

from typing import Any

import numpy as np

from ...solvers.arrays import Array
from ...solvers.errors import FootworkError
from ...solvers.ik.outline import range_of
from ...solvers.rig.rigging import Rigging
from ...solvers.rotations import rotations_of
from ..rig.rigging import deforming_bones, estimate_body, read_rigging
from .prints import body_key

_OWN = [f"{name}_{axis}" for name in ("use_ik_limit", "lock_ik", "ik_min", "ik_max") for axis in "xyz"]


class LiveBody:
    def __init__(self) -> None:
        self.rigging: Rigging | None = None
        self.error = ""
        self.grips: list[tuple[str, bool]] = []  # the bones to offer for dragging, and whether by the tail
        self._estimate: Any = None
        self._keys: tuple[Any, Any] = None, None

    def refresh(self, rig: Any, scene: Any) -> None:
        earlier, key = self._keys, (body_key(rig, scene), rig.footwork.rules.base)
        self._keys = key, self._limits_key(rig)
        try:
            if key != earlier[0]:
                self._estimate = self.rigging = None
                self._estimate = estimate_body(rig, scene)
            if self._keys != earlier and self._estimate:
                self.rigging, self.error = read_rigging(rig, scene, self._estimate), ""
                self.grips = _grips(rig, self.rigging)
        except FootworkError as error:
            self.rigging, self.grips, self.error = None, [], str(error)

    def active_joint(self, rig: Any) -> int:
        """The bone whose joint moves the active bone, or -1."""
        if self.rigging is None or rig.data.bones.active is None:
            return -1
        bone = self.rigging.stand_ins.get(rig.data.bones.active.name, -1)
        return self.rigging.body.holder(bone) if bone >= 0 else -1

    def _limits_key(self, rig: Any) -> Any:
        if self.rigging is None or (bone := self.active_joint(rig)) < 0:
            return None
        posed = rig.pose.bones.get(self.rigging.limit_holders[bone])
        own = posed and posed.footwork
        return own and (
            bone,
            own.is_edited,
            own.low[:],
            own.high[:],
            posed.lock_rotation[:],
            [getattr(posed, n) for n in _OWN],
        )

    def outline(self, rig: Any) -> tuple[Array, Array, Array, Array] | None:
        """The active joint's place in the world, and what `range_of` gives for it."""
        if self.rigging is None or (bone := self.active_joint(rig)) < 0:
            return None
        body, placed = self.rigging.body, self.rigging.placement.turn
        if bone == body.root and body.floats:
            return None

        def matrix(each: int) -> Array:
            return np.array(
                rig.matrix_world @ rig.pose.bones[body.skeleton.names[each]].matrix if each >= 0 else rig.matrix_world
            )

        def turn_of(each: int) -> Array:
            return rotations_of(matrix(each)) @ (body.skeleton.axes[each] if each >= 0 else placed).T

        return matrix(bone)[:3, 3], *range_of(body, bone, turn_of)


def _grips(rig: Any, rigging: Rigging) -> list[tuple[str, bool]]:
    body, names = rigging.body, rigging.body.skeleton.names
    if rigging.character:
        roles = rigging.character.stance.roles
        bones, tips = [*body.core, *(leg[3] for leg in roles.legs if leg[3] >= 0)], [roles.head][: roles.head >= 0]
    else:
        deforming = deforming_bones(rig, body.skeleton) or body.joints
        bones = [bone for bone in body.joints if bone in deforming]
        tips = [bone for bone in bones if not body.skeleton.children[bone]]
    return [(names[bone], False) for bone in bones] + [(names[bone], True) for bone in tips]
