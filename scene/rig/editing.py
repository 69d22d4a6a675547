"""Writes a solved pose to a rig's controls."""

from typing import Any

from mathutils import Matrix

from ...solvers.ik.linkage import Poses
from ...solvers.rig.channels import rotation_property, title_of
from ...solvers.rig.editing import Editor
from .outside import owner_of
from .transforms import set_rotation


class PoseWriter:
    """Sets a rig's pose on the current frame, and can take that back or key it."""

    def __init__(self, rig: Any, editor: Editor) -> None:
        self.editor = editor
        self._before = {
            (name, attribute): tuple(getattr(owner_of(rig, name), attribute))
            for name in editor.controls
            for attribute in ("location", rotation_property(editor.rigging.bones[name].rotation_mode))
        }
        self._before |= {(name, "scale"): tuple(owner_of(rig, name).scale) for name in editor.rigging.controls.stretchy}
        self.changed: set[tuple[str, str]] = set()

    def write(self, rig: Any, poses: Poses) -> None:
        earlier = self.changed
        self.changed = set()
        for name, local in self.editor.locals(poses).items():
            bone = owner_of(rig, name)
            moved, turned = self.editor.changes(name, local)
            if moved:
                bone.location = local.place[0]
                self.changed.add((name, "location"))
            if turned:
                set_rotation(bone, Matrix(local.turn[0].tolist()))
                self.changed.add((name, rotation_property(bone.rotation_mode)))
        for name, scale in self.editor.scales().items():
            owner_of(rig, name).scale = scale[0]
            self.changed.add((name, "scale"))
        self._restore(rig, earlier - self.changed)

    def revert(self, rig: Any) -> None:
        self._restore(rig, self.changed)
        self.changed = set()

    def _restore(self, rig: Any, channels: set[tuple[str, str]]) -> None:
        for name, attribute in channels:
            setattr(owner_of(rig, name), attribute, self._before[name, attribute])

    def key(self, rig: Any) -> None:
        """All that changed, whatever Only Insert Available says: with a part of it the pins would slip."""
        for name, attribute in sorted(self.changed):
            owner_of(rig, name).keyframe_insert(attribute, group=title_of(name))
