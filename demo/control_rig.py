"""The mannequin on a Rigify rig, with IK arms and legs."""

from typing import Any

import addon_utils
import bpy

from .. import api

_KINDS = {
    "pelvis": "spines.basic_spine",
    "neck": "spines.super_head",
    "clavicle": "basic.super_copy",
    "upper_arm": "limbs.arm",
    "thigh": "limbs.leg",
    **{f"{finger}_01": "limbs.super_finger" for finger in ("thumb", "index", "middle", "ring", "pinky")},
}


def add_control_rig() -> Any:
    """Returns the generated armature, which Footwork has not seen yet."""
    addon_utils.enable("rigify", default_set=True)
    metarig = api.add_character()
    (body,) = metarig.children
    _make_metarig(metarig)
    bpy.ops.pose.rigify_generate()  # type: ignore[attr-defined]
    rig: Any = bpy.context.object
    bpy.ops.object.mode_set(mode="OBJECT")
    for group in body.vertex_groups:
        group.name = f"DEF-{group.name}"
    body.parent = body.modifiers[0].object = rig
    bpy.data.objects.remove(metarig)
    return rig


def _make_metarig(rig: Any) -> None:
    bpy.ops.object.mode_set(mode="EDIT")
    bones = rig.data.edit_bones
    bones.remove(bones["root"])
    for side, way in (("L", 1), ("R", -1)):
        heel = bones.new(f"heel.{side}")
        heel.head, heel.tail, heel.parent = (0.05 * way, 0.06, 0), (0.13 * way, 0.06, 0), bones[f"foot.{side}"]
    for bone in bones:
        bone.use_connect &= bone.name.partition(".")[0] not in _KINDS
    bpy.ops.object.mode_set(mode="OBJECT")
    rig.data.collections.new("Controls").rigify_ui_row = 1
    for bone in rig.pose.bones:
        rig.data.collections["Controls"].assign(bone)
        bone.rigify_type = _KINDS.get(bone.name.partition(".")[0], "")
        bone.rigify_parameters.segments = 1
        bone.rigify_parameters.connect_chain = bone.name == "neck"
