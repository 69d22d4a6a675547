"""Every biped among the sample rigs, and the same short shot on each."""

import bpy
import numpy as np
from footwork import api
from footwork.demo.sets import add_obstacle, add_prop

from . import rigs, stage, takes


def _names(pattern, parts, sides="LR"):
    return [pattern.format(part=part, side=side) for side in sides for part in parts.split()]


_RIGIFY = _names("DEF-{part}.{side}", "thigh shin foot upper_arm hand")
# The file, and the deforming bones of the limbs in the order of `stage.RIGS`.
BIPEDS = {name: (file, bones.split()) for name, (file, bones) in stage.RIGS.items()} | {
    "cloudrig": ("controls-cloudrig.blend", _names("DEF-{part}.{side}", "Thigh_1 Knee_1 Foot UpperArm_1 Wrist")),
    "mesh2motion": ("controls-mesh2motion.blend", _names("{part}_{side}", "thigh calf foot upperarm hand", "lr")),
    "makehuman": ("makehuman-default.blend", _names("{part}.{side}", "upperleg01 lowerleg01 foot upperarm01 wrist")),
    "rocketbox": ("rocketbox-biped.fbx", _names("Bip01 {side} {part}", "Thigh Calf Foot UpperArm Hand")),
    "exported": ("rigify-exported.glb", _RIGIFY),
    "exported-deform": ("rigify-exported-deform.glb", _RIGIFY),
}


def load(name):
    """Returns the armature, active and with no animation, and the names of its limbs."""
    file, names = BIPEDS[name]
    path = str(stage.shared(f"data/rigs/{file}"))
    if file.endswith(".blend"):
        bpy.ops.wm.open_mainfile(filepath=path)
    else:
        stage.fresh_scene()
        (bpy.ops.import_scene.fbx if file.endswith(".fbx") else bpy.ops.import_scene.gltf)(filepath=path)
    scene = bpy.context.scene
    scene.render.fps, scene.render.fps_base = 30, 1
    rig = stage.activate(next(obj for obj in scene.objects if obj.type == "ARMATURE"))
    bpy.ops.object.mode_set(mode="OBJECT")
    if data := rig.animation_data:
        data.action = None
        for track in list(data.nla_tracks):
            data.nla_tracks.remove(track)
    for bone in rig.pose.bones:
        bone.matrix_basis.identity()
    scene.frame_set(1)
    return rig, names


def give_shoes(rig):
    """Boxes for the feet of the sample rig that has no mesh, so that its contacts can be measured on a skin."""
    rigs.add_shoes(rig, "DEF-", foot="Foot", toe="Toes")


def climb(rig, character):
    """Footprints up some stairs and down again. Returns the frames and the ground."""
    ground, length = stage.terrain("stairs", character)
    return stage.walk(length), ground


def errand(rig, character):
    """A GO, a CLIP and a PICK_UP, as one take. Returns the mug and the table."""
    size = character.size
    shoulder = character.leg + character.stance.figure.heads[character.stance.arms[0][0], 2]
    top = 0.62 * shoulder
    takes.go(rig, 0.8 * size, -2.2 * size)
    api.add_beat(rig, "CLIP", source=takes.clip(rig), trim_start=0.6, trim_end=2.0)
    table = add_obstacle("Table", np.array([4.5 * size, -5.0 * size, 0]), (0.7 * size, 1.2 * size, top))
    mug = add_prop("Mug", (4.23 * size, -5.0 * size, top), np.array([0.07, 0.07, 0.12]) * size)
    api.add_beat(rig, "PICK_UP", item=mug)
    api.solve_take([rig])
    return mug, table
