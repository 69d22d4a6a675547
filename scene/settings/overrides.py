"""Sees that the settings of a library override are saved.

Blender 5 compares a group of settings with the linked original's only if that has one too. Otherwise it stores a
change that it cannot read back. A group comes to be by being looked at.
"""

from typing import Any

import bpy
from bpy.app.handlers import persistent


def _make_groups(group: Any) -> None:
    for each in (each for each in group.bl_rna.properties if each.is_runtime and each.type == "POINTER"):
        if isinstance(inner := getattr(group, each.identifier), bpy.types.PropertyGroup):
            _make_groups(inner)


@persistent
def prepare_originals(*_: Any) -> None:
    objects: Any = bpy.data.objects
    for obj in (obj for obj in objects if obj.override_library and obj.override_library.reference):
        original = obj.override_library.reference
        _make_groups(original.footwork)
        _make_groups(obj.footwork)
        for bone in original.pose.bones if original.pose else ():
            _make_groups(bone.footwork)
            if bone.name in obj.pose.bones:
                _make_groups(obj.pose.bones[bone.name].footwork)
