"""Captures on their own skeletons, and the faults that real ones have."""

import bpy
import numpy as np
from footwork.scene.keys import actions
from scipy.spatial.transform import Rotation

from . import clips, stage

WALK = "locomotion-accad/Male1_B3_Walk.bvh"


def imported(name, height=1.75):
    """Returns the armature at about a person's size, its frames, and the names of the joints of its body."""
    bpy.ops.import_anim.bvh(filepath=str(clips.capture(name)), update_scene_fps=True, rotate_mode="QUATERNION")
    rig = stage.activate(bpy.context.object)
    first, last = map(round, actions.key_range(rig.animation_data.action))
    scene = bpy.context.scene
    scene.frame_start, scene.frame_end = first + 1, last  # the first is a calibration pose in some
    scene.frame_set(first + 1)
    rig.scale *= height / np.ptp([bone.tail[:] for bone in rig.pose.bones], axis=0).max()
    bpy.context.view_layer.update()
    return rig, range(first + 1, last + 1), rig.pose.bones.keys()


def change_keys(rig, ending, change):
    """`change` takes the data path and the (frame, component) values of each channel, and returns new ones."""
    channels = {}
    first, last = actions.key_range(rig.animation_data.action)
    frames = np.arange(first, last + 1)
    for curve in actions.curves_of(rig.animation_data.action):
        if curve.data_path.endswith(ending):
            channels.setdefault(curve.data_path, []).append(curve)
    for path, curves in channels.items():
        values = change(path, np.array([[curve.evaluate(frame) for curve in curves] for frame in frames]))
        for curve, column in zip(curves, values.T, strict=True):
            actions.replace_keys(curve, np.column_stack([frames, column]))


def add_noise(rig, degrees, seed=0):
    """About each axis of every bone."""
    random = np.random.default_rng(seed)

    def noisy(_, values):
        noise = Rotation.from_rotvec(random.normal(0, np.radians(degrees), (len(values), 3)))
        return np.roll((Rotation.from_quat(np.roll(values, -1, axis=1)) * noise).as_quat(), 1, axis=1)

    change_keys(rig, "quaternion", noisy)


def drop_out(rig, kind, frame):
    """From this frame on: three frames of zeros, eight held ones, or a root that is 3 m away."""
    root = next(bone for bone in rig.pose.bones if not bone.parent).path_from_id("location")
    row = frame - 1

    def spoilt(path, values):
        if kind == "lost":
            values[row : row + 3] = actions.rest_value(path)
        elif kind == "frozen":
            values[row : row + 8] = values[row - 1]
        elif path == root:
            values[row:, 0] += 3 / rig.scale.x
        return values

    change_keys(rig, ("quaternion", "location"), spoilt)
