"""The values of animated properties, under the paths that Blender knows them by."""

from dataclasses import dataclass

from ..arrays import Array

_ESCAPES = str.maketrans(dict(zip('\\"\t\n\r\a\b\f', ("\\" + letter for letter in '\\"tnrabf'), strict=True)))


@dataclass(frozen=True, eq=False)
class Channel:
    path: str
    group: str
    values: Array  # (frame, component); one frame stands for all
    kept: Array | None = None  # the frames that get keys, if not all
    # For what carries a foot, which must stay planted between keys too: the frames on which any lands or lifts. The
    # curves may turn sharply on those and at their ends, and are not flattened anywhere.
    corners: Array | None = None


def bone_path(name: str) -> str:
    return f'pose.bones["{name.translate(_ESCAPES)}"]'


def rotation_property(mode: str) -> str:
    return {"QUATERNION": "rotation_quaternion", "AXIS_ANGLE": "rotation_axis_angle"}.get(mode, "rotation_euler")
