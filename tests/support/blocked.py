"""Blockings: key poses taken from captures, or posed by hand."""

from dataclasses import dataclass

import bpy
import numpy as np
from footwork import api
from footwork.scene.keys import actions
from mathutils import Matrix

from . import judge, loops, stage

MM = 1e-3
_ACCAD = "mocap/locomotion-accad/Male1_"
_CMU = "mocap/locomotion-cmu16/16_"
# The solver's constants were chosen on the first group alone.
TUNED_ON = {
    "walks": [f"{_ACCAD}B1_StandToWalk", f"{_ACCAD}B3_Walk", f"{_CMU}15", f"{_CMU}31", f"{_CMU}33"],
    "turns": [
        f"{_ACCAD}B9_WalkToTurnLeft90",
        f"{_ACCAD}B14_WalkTurnRight135",
        f"{_ACCAD}B16_WalkTrunChange",
        f"{_CMU}17",
    ],
    "side steps": [f"{_ACCAD}B22_SideStepLeft"],
    "runs": [f"{_ACCAD}C01_StandToRun", f"{_ACCAD}C04_RunToWalk", f"{_ACCAD}C13_RunTurnLeft135", f"{_CMU}57"],
    "sitting": ["everyday/113_15_sit"],
    "picking up": ["mocap/behaviours-accad/Male1_A5_PickUpBox", "everyday/69_73_pick-carry-put"],
    "jumps": [f"{_ACCAD}B17_Walk2Hop2Walk", f"{_CMU}05", f"{_CMU}09"],
}
UNSEEN = {
    "walks": [f"{_ACCAD}B2_WalkToStand", f"{_CMU}16", f"{_CMU}32", f"{_CMU}47", "mocap/other-skeletons/cmu_12_01_walk"],
    "turns": [
        f"{_ACCAD}B11_WalkTurnLeft135",
        f"{_ACCAD}B12_WalkTurnRight90",
        f"{_ACCAD}B15_WalkTurnAround",
        f"{_CMU}20",
    ],
    "side steps": [f"{_ACCAD}B23_SideStepRight"],
    "runs": [
        f"{_ACCAD}C02_RunToStand",
        f"{_ACCAD}C05_WalkToRun",
        f"{_ACCAD}C14_RunTurnRight90",
        "mocap/behaviours-cmu/127_04",
    ],
    "sitting": ["mocap/behaviours-cmu/14_31"],
    "picking up": ["mocap/behaviours-accad/Male1_B19_WalkToPickUpBox_Working", "everyday/137_27_pick-floor"],
    "jumps": [f"{_ACCAD}B18_Walk2Leap2Walk", f"{_CMU}01", f"{_CMU}07"],
}


def female():
    stage.fresh_scene()
    rig, names = stage.load_character("human-female")
    rig.animation_data_clear()
    return rig, names


def met(rig, frames, **settings):
    """Solves the active action as a blocking, and sees that its poses are met. Returns the beat and the notes."""
    bones = loops.deforming(rig)
    wanted = judge.joints(rig, bones, frames)
    beat, notes = solved(rig, **settings)
    assert judge.farthest(judge.joints(rig, bones, frames), wanted) < MM
    return beat, notes


def move_key(action, bone, frame, **changes):
    """Adds to components of channels, such as `location=(0, 0, 0.1)`."""
    for name, values in changes.items():
        for curve in actions.curves_at(action, None, f'pose.bones["{bone}"].{name}', 4):
            next(key for key in curve.keyframe_points if key.co.x == frame).co.y += values[curve.array_index]
            curve.update()


def retargeted(rig, name):
    """Returns a capture as an action of the rig's own, which does not play yet, and its frames."""
    bake = api.retarget(rig, stage.shared(f"data/{name}.bvh"))
    action = rig.footwork.beats[-1].result.copy()
    api.remove_beat(rig, len(rig.footwork.beats) - 1)
    return action, range(bake.frame_start, bake.frame_end + 1)


def key_poses_of(rig, action, frames):
    """Returns a new action with the other's poses on these frames, keyed as Blender does by default."""
    curves = actions.curves_of(action)
    poses = actions.new_action("Poses", rig)
    actions.write_channels(poses, actions.pose_of(curves, frames[0]), frames[0], 2)
    for curve in curves:
        (own,) = (
            each for each in actions.curves_at(poses, None, curve.data_path, 4) if each.array_index == curve.array_index
        )
        actions.replace_keys(own, np.array([(frame, curve.evaluate(frame)) for frame in frames]))
        for key in own.keyframe_points:
            key.handle_left_type = key.handle_right_type = "AUTO_CLAMPED"
        own.update()
    return poses


def play(rig, action):
    actions.assign(rig.animation_data or rig.animation_data_create(), action)
    bpy.context.view_layer.update()


def copy_pose(rig, action, source, source_frame, frame, move=(0, 0), turn=0.0):
    """Keys the pose that another action has, with the whole body moved by (x, y) and turned about the origin first."""
    for curve in actions.curves_of(source):
        path, index = curve.data_path, curve.array_index
        values = actions.value_at(rig, path)
        values[index] = curve.evaluate(source_frame)
        actions.set_value(rig, path, values)
    play(rig, None)
    root = rig.pose.bones["root"]
    world = Matrix.Translation((*move, 0)) @ Matrix.Rotation(turn, 4, "Z")
    root.matrix = rig.matrix_world.inverted() @ world @ rig.matrix_world @ root.matrix
    values = {path: actions.value_at(rig, path) for path in actions.paths_of(source)}
    values |= {
        (path := root.path_from_id(name)): actions.value_at(rig, path) for name in ("location", "rotation_quaternion")
    }
    actions.assign(rig.animation_data, action)
    for path, each in values.items():
        actions.set_value(rig, path, each)
        if actions.rest_value(path):
            rig.keyframe_insert(path, frame=frame)


def standing(rig):
    """Returns an action whose first frame is a relaxed stand at the origin."""
    for bone in rig.pose.bones:
        bone.matrix_basis = Matrix()
    api.add_beat(rig, "WAIT", seconds=0.2)
    api.solve_take(rig)
    action = rig.footwork.beats[-1].result.copy()
    api.remove_beat(rig, len(rig.footwork.beats) - 1)
    return action


def stands(rig, places):
    """Keys a stand for each frame of `places`, at its (x, y, turn), in a new active action. Returns that."""
    stand = standing(rig)
    action = actions.new_action("Poses", rig)
    for frame, (x, y, turn) in places.items():
        play(rig, None)
        rig.pose.bones["root"].matrix_basis = Matrix()
        copy_pose(rig, action, stand, 1, frame, (x, y), turn)
    return action


def solved(rig, **settings):
    """Adds a Blocking beat, and returns it and the notes of its solve."""
    beat = api.add_beat(rig, "BLOCKING", **settings)
    return beat, api.solve_take(rig).notes


@dataclass(frozen=True)
class Compared:
    """A blocking of a capture beside that capture. Distances are means over the limbs' joints, in metres."""

    travels: bool
    off: float
    bezier_off: float
    key_miss: float  # the worst, of any bone
    peak: float  # acceleration, in times the capture's
    feet: dict
    notes: list


def compared(rig, names, capture, frames, every):
    """Keeps a pose on every so many frames. It leaves the rig with no beats."""
    keys = frames[::every]
    frames = range(keys[0], keys[-1] + 1)
    bones = rig.pose.bones.keys()
    limbs = [bones.index(name) for name in names] + [
        bones.index(rig.pose.bones[hand].parent.name) for hand in names[4::5]
    ]
    play(rig, capture)
    wanted = judge.joints(rig, bones, frames)
    play(rig, poses := key_poses_of(rig, capture, keys))
    bezier = judge.joints(rig, bones, frames)
    notes = solved(rig)[1]
    found = judge.joints(rig, bones, frames)
    feet = judge.measure().feet(judge.record(rig, names, frames))
    api.remove_beat(rig, 0)
    rig.animation_data_clear()
    bpy.data.actions.remove(poses)
    off, bezier_off = (float(np.linalg.norm(each - wanted, axis=-1)[:, limbs].mean()) for each in (found, bezier))
    peak, own = (judge.peak_acceleration(each[:, limbs[: len(names)]]) for each in (found, wanted))
    travels = np.linalg.norm(np.ptp(wanted[:, limbs[0], :2], axis=0)) > 0.75
    return Compared(travels, off, bezier_off, judge.farthest(found[::every], wanted[::every]), peak / own, feet, notes)


def twenty_seconds(rig):
    """Keys 21 poses of a walk with a turn, one to a second. Returns the action."""
    api.add_beat(rig, "FOOTPRINTS", curve=stage.poly_curve([(0, 0, 0), (0, -14, 0), (13, -14, 0)]))
    api.solve_take(rig)
    poses = key_poses_of(rig, rig.footwork.beats[0].result, range(1, 602, 30))
    api.remove_beat(rig, 0)
    play(rig, poses)
    return poses
