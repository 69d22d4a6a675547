"""Rigs that are made or bent out of shape for a test."""

from contextlib import contextmanager
from itertools import pairwise

import addon_utils
import bpy
import numpy as np
from mathutils import Vector

from .stage import activate, key

RIGIFY_NAMES = [f"DEF-{part}.{side}" for side in "LR" for part in ("thigh", "shin", "foot", "upper_arm", "hand")]
_MIXAMO = {
    **{"pelvis": "Hips", "spine_01": "Spine", "spine_02": "Spine1", "chest": "Spine2", "neck": "Neck", "head": "Head"},
    **{"shoulder": "Shoulder", "upper_arm": "Arm", "forearm": "ForeArm", "hand": "Hand"},
    **{"thigh": "UpLeg", "shin": "Leg", "foot": "Foot", "toe": "ToeBase"},
}


@contextmanager
def editing(rig):
    activate(rig)
    bpy.ops.object.mode_set(mode="EDIT")
    yield rig.data.edit_bones
    bpy.ops.object.mode_set(mode="OBJECT")


def unknown_mannequin():
    """The mannequin as a rig that Footwork has not seen."""
    bpy.ops.footwork.add_character()
    rig = bpy.context.object
    rig.property_unset("footwork")
    assert not rig.footwork.is_set_up
    return rig


def mixamo_name(name):
    stem, _, side = name.partition(".")
    finger, _, joint = stem.partition("_")
    part = _MIXAMO.get(stem) or (f"Hand{finger.title()}{int(joint)}" if joint else stem.title())
    return {"L": "Left", "R": "Right", "": ""}[side] + part


def rename(rig, new_name):
    """Returns the new name of each bone. Blender renames the vertex groups."""
    names = {name: new_name(name) for name in rig.data.bones.keys()}  # noqa: SIM118
    for old, new in names.items():
        rig.data.bones[old].name = new
    return names


def unapply(rig, matrix):
    """Moves this transform from the data to the object."""
    for obj in (rig, *rig.children):
        obj.data.transform(matrix.inverted())
    rig.matrix_world = matrix


def chain(points, name="Chain"):
    """An armature of connected bones "0", "1" and so on, through these points."""
    rig = bpy.data.objects.new(name, bpy.data.armatures.new(name))
    bpy.context.scene.collection.objects.link(rig)
    with editing(rig) as bones:
        for at, ends in enumerate(pairwise(points)):
            bone = bones.new(str(at))
            bone.head, bone.tail = ends
            bone.parent, bone.use_connect = bones.get(str(at - 1)), at > 0
    return rig


def make_rest_pose(rig):
    """Makes the present pose the rest pose, of the skin too."""
    for mesh in rig.children:
        activate(mesh)
        bpy.ops.object.modifier_apply(modifier=mesh.modifiers[0].name)
        mesh.modifiers.new("Armature", "ARMATURE").object = rig
    activate(rig)
    bpy.ops.object.mode_set(mode="POSE")
    bpy.ops.pose.armature_apply()
    bpy.ops.object.mode_set(mode="OBJECT")


def add_shoes(rig, prefix, foot="foot", toe="toe"):
    """A skin for the feet of Rigify's human."""
    points, faces, groups = [], [], {}
    for side in "LR":
        ankle, ball = (rig.data.bones[f"{prefix}{part}.{side}"].head_local for part in (foot, toe))
        for at, y in enumerate(np.r_[ankle.y + 0.06, ankle.y, ball.y + 0.02, ball.y - np.array([0, 0.03, 0.08])]):
            ring = list(range(len(points), len(points) + 4))
            points += [(ankle.x + x, y, z) for x, z in ((-0.045, 0), (0.045, 0), (0.045, 0.04), (-0.045, 0.04))]
            faces += [(a, b, b - 4, a - 4) for a, b in zip(ring, np.roll(ring, 1).tolist(), strict=True) if at]
            groups.setdefault(f"{prefix}{toe if at > 3 else foot}.{side}", []).extend(ring)
    mesh = bpy.data.meshes.new("Shoes")
    mesh.from_pydata(points, [], faces)
    shoes = bpy.data.objects.new("Shoes", mesh)
    bpy.context.scene.collection.objects.link(shoes)
    for name, vertices in groups.items():
        shoes.vertex_groups.new(name=name).add(vertices, 1, "REPLACE")
    shoes.parent = shoes.modifiers.new("Armature", "ARMATURE").object = rig


def add_gloves(rig):
    """A skin for the hands of a generated Rigify human. As for a game, each digit is made a child of its hand."""
    points, faces, groups = [], [], {}

    def tube(bone, group, radius):
        rings = [(0, 1), (0.3, 1), (0.6, 1), (0.85, 0.9), (1, 0.4)]
        for count, (along, width) in enumerate(rings):
            ring = list(range(len(points), len(points) + 10))
            for way in radius * width * np.exp(0.2j * np.pi * np.arange(10)):
                points.append(bone.matrix_local @ Vector((way.real, along * bone.length, way.imag)))
            faces.extend((b, a, a - 10, b - 10) for a, b in zip(ring, np.roll(ring, 1).tolist(), strict=True) if count)
            groups.setdefault(group, []).extend(ring)

    digits = "thumb", "f_index", "f_middle", "f_ring", "f_pinky"
    with editing(rig) as bones:
        for side in "LR":
            for child in bones[f"DEF-hand.{side}"].children:
                child.parent = bones[f"ORG-hand.{side}"]
            for digit in digits:
                bones[f"DEF-{digit}.01.{side}"].parent = bones[f"DEF-hand.{side}"]
    for side in "LR":
        for name in (f"DEF-{digit}.0{joint}.{side}" for digit in digits for joint in (1, 2, 3)):
            tube(rig.data.bones[name], name, 0.009)
        for palm in range(1, 5):
            tube(rig.data.bones[f"DEF-palm.0{palm}.{side}"], f"DEF-hand.{side}", 0.013)
    mesh = bpy.data.meshes.new("Gloves")
    mesh.from_pydata(points, [], faces)
    gloves = bpy.data.objects.new("Gloves", mesh)
    bpy.context.scene.collection.objects.link(gloves)
    for name, vertices in groups.items():
        gloves.vertex_groups.new(name=name).add(vertices, 1, "REPLACE")
    gloves.parent = gloves.modifiers.new("Armature", "ARMATURE").object = rig
    return rig


def add_metarig():
    addon_utils.enable("rigify", default_set=True)
    bpy.ops.object.armature_human_metarig_add()
    return bpy.context.object


def generate_rigify():
    metarig = add_metarig()
    bpy.ops.pose.rigify_generate()
    rig = bpy.context.object
    bpy.ops.object.mode_set(mode="OBJECT")
    bpy.data.objects.remove(metarig)
    add_shoes(rig, "DEF-")
    return activate(rig)


def key_pose(rig, bone, path, values):
    """`values` is {frame: value}."""
    key(rig.pose.bones[bone], path, values)
    return rig.animation_data.action


def number_bones(rig):
    """Takes all meaning out of the names. Returns the new name of each bone."""
    bpy.data.batch_remove(list(bpy.data.actions))  # renaming is slow with them
    numbers = iter(np.random.default_rng(0).permutation(len(rig.data.bones)))
    return rename(rig, lambda _: f"b{next(numbers)}")
