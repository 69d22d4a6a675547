"""Writes a solved pose to a rig's controls."""

from typing import Any

from mathutils import Matrix

from ...solvers.ik.linkage import Poses
from ...solvers.rig.channels import rotation_property
from ...solvers.rig.editing import Editor


class PoseWriter:
    """Sets a rig's pose on the current frame, and can take that back or key it."""

    def __init__(self, rig: Any, editor: Editor) -> None:
        self.editor = editor
        self._before = {
            (name, attribute): tuple(getattr(rig.pose.bones[name], attribute))
            for name in editor.controls
            for attribute in ("location", rotation_property(editor.rigging.bones[name].rotation_mode))
        }
        self._before |= {(name, "scale"): tuple(rig.pose.bones[name].scale) for name in editor.rigging.stretchy}
        self.changed: set[tuple[str, str]] = set()

    def write(self, rig: Any, poses: Poses) -> None:
        earlier = self.changed
        self.changed = set()
        bones = rig.pose.bones
        for name, local in self.editor.locals(poses).items():
            bone = bones[name]
            moved, turned = self.editor.changes(name, local)
            if moved:
                bone.location = local.place[0]
                self.changed.add((name, "location"))
            if turned:
                _set_rotation(bone, Matrix(local.turn[0].tolist()))
                self.changed.add((name, rotation_property(bone.rotation_mode)))
        for name, scale in self.editor.scales().items():
            bones[name].scale = scale[0]
            self.changed.add((name, "scale"))
        self._restore(rig, earlier - self.changed)

    def revert(self, rig: Any) -> None:
        self._restore(rig, self.changed)
        self.changed = set()

    def _restore(self, rig: Any, channels: set[tuple[str, str]]) -> None:
        for name, attribute in channels:
            setattr(rig.pose.bones[name], attribute, self._before[name, attribute])

    def key(self, rig: Any) -> None:
        """All that changed, whatever Only Insert Available says: with a part of it the pins would slip."""
        for name, attribute in sorted(self.changed):
            rig.pose.bones[name].keyframe_insert(attribute, group=name)


def _set_rotation(owner: Any, matrix: Any) -> None:
    """On the same branch as it is now, so that a key here does not spin on the way from the last."""
    if owner.rotation_mode == "QUATERNION":
        quaternion = matrix.to_quaternion()
        owner.rotation_quaternion = -quaternion if quaternion.dot(owner.rotation_quaternion) < 0 else quaternion
    elif owner.rotation_mode == "AXIS_ANGLE":
        axis, angle = matrix.to_quaternion().to_axis_angle()
        sign = -1 if axis.dot(owner.rotation_axis_angle[1:]) < 0 else 1
        owner.rotation_axis_angle = (sign * angle, *(sign * axis))
    else:
        owner.rotation_euler = matrix.to_euler(owner.rotation_mode, owner.rotation_euler)
