"""Pose keys, smoothing, and an edit to a long walk: python tools/dev.py bench polishing"""

import bpy
import numpy as np
from common import row, run, seconds
from footwork import api
from footwork.scene.keys import actions
from footwork.scene.lookup import print_objects
from support import captures, judge, loops, stage, takes

CAPTURES = "B3_Walk", "B9_WalkToTurnLeft90", "C04_RunToWalk", "B17_Walk2Hop2Walk", "B15_WalkTurnAround"


def keys_on(curves: list) -> list[float]:
    return [key.co.x for curve in curves for key in curve.keyframe_points]


def poses(name: str, travel: str, length: float) -> None:
    rig, record = loops.character(name)
    rig.footwork.travel = travel
    takes.go(rig, 0, -length)
    api.solve_take(rig)
    frames, joints, counts, times = takes.frames_of(rig), [], [], []

    def again() -> None:
        takes.forget_unlocked(rig)
        api.solve_take(rig)

    for style in ("DENSE", "POSES"):
        rig.footwork.key_style = style
        times.append(seconds(again, 3))
        joints.append(judge.joints(rig, loops.deforming(rig), frames))
        counts.append(len(keys_on(curves := actions.curves_of(rig.footwork.beats[0].result))))
    feet = judge.measure().feet(record(frames))
    controls = [[each for each in curves if each.group.name == bone] for bone in ("torso", "foot_ik.L", "foot_ik.R")]
    a_curve = max((len(each.keyframe_points) for own in controls for each in own), default=0)
    a_control = max(len(set(keys_on(own))) for own in controls)
    a_step = " / ".join(f"{count / (feet['contacts'] - 2):.1f}" for count in (a_curve, a_control))
    miss = 1e3 * float(judge.farthest(*joints))
    row(
        name,
        travel,
        length,
        counts[1] / counts[0],
        a_step,
        miss,
        feet["slide_mm"],
        feet["sink_mm"],
        times[1] / times[0],
    )


def smoothing(name: str) -> None:
    stage.fresh_scene()
    rig, frames, joints = captures.imported(f"locomotion-accad/Male1_{name}.bvh")
    clean = judge.joints(rig, joints, frames)
    captures.add_noise(rig, 0.7, seed=1)
    found = [judge.joints(rig, joints, frames)]
    api.add_pass(rig, "SMOOTH")
    api.solve_take(rig)
    found.append(judge.joints(rig, joints, frames))
    peaks = (float(judge.peak_acceleration(each) / judge.peak_acceleration(clean)) for each in found)
    row(name, *peaks, *(1e3 * float(np.linalg.norm(each - clean, axis=-1).mean()) for each in found))


def long_walk() -> None:
    stage.fresh_scene().render.fps = 24
    rig = api.add_character()
    api.add_beat(rig, "FOOTPRINTS", curve=stage.poly_curve([(0, 0, 0), (0, -800, 0)]))
    whole = seconds(lambda: api.solve_take(rig), 1)
    moved = print_objects(rig)[500]

    def edit() -> None:
        moved.location.x += 0.02
        api.solve_take(rig)

    row(f"{bpy.context.scene.frame_end / 24 / 60:.1f} minutes", whole, "One print moved", seconds(edit, 3))


def main() -> None:
    row("Rig", "Travel", "Metres", "Share of the keys", "Keys a step", "Off, mm", "Slide", "Sink", "Times the dense")
    poses("human-female", "ROOT", 10.0)
    for travel, length in (("ROOT", 10.0), ("BODY", 10.0), ("ROOT", 7.0), ("BODY", 14.0)):
        poses("Rigify", travel, length)
    row("Capture", "Peak, noisy", "Smoothed", "Off, noisy", "Smoothed")
    for name in CAPTURES:
        smoothing(name)
    long_walk()


run(main)
