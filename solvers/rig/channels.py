"""The values of animated properties, under the paths that Blender knows them by."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from ..arrays import Array

if TYPE_CHECKING:
    from ..motion.key_poses import KeyPoses

_ESCAPES = str.maketrans(dict(zip('\\"\t\n\r\a\b\f', ("\\" + letter for letter in '\\"tnrabf'), strict=True)))
_OUTSIDE = '\x01objects["'  # nobody can type a bone's name that begins so


@dataclass(frozen=True, eq=False)
class Channel:
    path: str
    group: str
    values: Array  # (frame, component); one frame stands for all
    kept: Array | None = None  # the frames that get keys, if not all
    # For what carries a foot, which must stay planted between keys too: the frames on which any lands or lifts. The
    # curves may turn sharply on those and at their ends, and are not flattened anywhere.
    corners: Array | None = None
    poses: "KeyPoses | None" = None  # where the whole body is keyed. Its other keys are then breakdowns


def bone_path(name: str) -> str:
    """An Empty that is a control is known by its own path."""
    return name if is_outside(name) else f'pose.bones["{name.translate(_ESCAPES)}"]'


def object_path(name: str) -> str:
    return f'{_OUTSIDE}{name.translate(_ESCAPES)}"]'


def is_outside(path: str) -> bool:
    """Whether it leads to another object than the armature."""
    return path.startswith(_OUTSIDE)


def title_of(name: str) -> str:
    """What the animator calls a bone or an Empty."""
    return name[len(_OUTSIDE) : -2] if is_outside(name) else name


def rotation_property(mode: str) -> str:
    return {"QUATERNION": "rotation_quaternion", "AXIS_ANGLE": "rotation_axis_angle"}.get(mode, "rotation_euler")
