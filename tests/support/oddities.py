"""Ways in which people's rigs differ from the mannequin. Each changes a `tools.Task`'s rig, and not its shape."""

import bpy
import numpy as np
from mathutils import Matrix

from . import rigs


def unapplied(task):
    rigs.unapply(task.rig, Matrix.Rotation(np.pi / 2, 4, "X") @ Matrix.Scale(0.01, 4))


def centimetres(task):
    bpy.context.scene.unit_settings.scale_length = task.unit = 0.01
    for obj in (task.rig, *task.rig.children):
        obj.data.transform(Matrix.Scale(100, 4))


def prefixed(task):
    task.renamed = rigs.rename(task.rig, lambda name: "mixamorig12:" + rigs.mixamo_name(name).lower())


def quoted(task):
    task.renamed = rigs.rename(task.rig, lambda name: f'Jo\'s "{name}" \\ 骨]<&')


def rolled(task):
    """With tails that point anywhere, and twist bones."""
    with rigs.editing(task.rig) as bones:
        for bone in bones:
            bone.use_connect = False
        for side in "LR":
            for part, child, roll in (("thigh", "shin", np.pi), ("shin", "foot", np.pi / 2), ("forearm", "hand", 1)):
                bone, twist = bones[f"{part}.{side}"], bones.new(f"{part}_twist.{side}")
                twist.head, twist.tail, twist.parent = bone.center, bone.tail, bone
                if part != "shin":  # in the chain, where the shin's is beside it
                    bones[f"{child}.{side}"].parent = twist
                bone.roll += roll
        for name in ("thigh.L", "shin.R", "foot.L", "toe.R", "upper_arm.L", "pelvis", "head"):
            bones[name].tail = np.add(bones[name].head, (0.1, 0.05, 0.02))


def mixed_modes(task):
    for bone, mode in zip(task.rig.pose.bones, ["QUATERNION", "XYZ", "ZXY", "AXIS_ANGLE"] * 20, strict=False):
        bone.rotation_mode = mode


def rootless(task):
    with rigs.editing(task.rig) as bones:
        bones.remove(bones["root"])


def arms_lowered(task, degrees=45):
    for side, sign in (("L", 1), ("R", -1)):
        arm = task.rig.pose.bones[f"upper_arm.{side}"]
        pivot = Matrix.Translation(arm.head)
        arm.matrix = pivot @ Matrix.Rotation(sign * np.radians(degrees), 4, "Y") @ pivot.inverted() @ arm.matrix
    rigs.make_rest_pose(task.rig)


def straight_legs(task, behind=0.005):
    with rigs.editing(task.rig) as bones:
        for side in "LR":
            hip, ankle = bones[f"thigh.{side}"].head, bones[f"foot.{side}"].head
            bones[f"shin.{side}"].head = np.add((hip + ankle) / 2, (0, behind, 0))
