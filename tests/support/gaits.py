"""The bands that walks and runs must lie in, and how a bake is measured against them."""

import bpy
import numpy as np
from footwork import api

from . import judge, stage

SPEEDS = [("WALK", 1.0), ("WALK", 1.35), ("WALK", 1.7), ("RUN", 2.7), ("RUN", 3.6), ("RUN", 4.5)]
_BOTH = {
    "stance_share": ((0.55, 0.75), (0.2, 0.5)),
    "steps_per_minute": ((90, 135), (145, 210)),
    "bounce_cm": ((2.5, 5.5), (5, 12)),
    "sway_cm": ((3, 10), (1, 6)),
    "pelvis_yaw_deg": ((6, 25), (8, 30)),
    "spine_twist_deg": ((10, 28), (15, 45)),
    "foot_pitch_deg": ((65, 120), (80, 140)),
    "arm_out_deg": ((2, 15), (2, 20)),
    "knee_straightest_deg": ((3, 20), (10, 35)),
    "knee_deepest_deg": ((55, 80), (80, 135)),
    "arm_swing_cm": ((12, 35), (10, 50)),
    "arm_leg_phase": ((-1, -0.9), (-1, -0.7)),
    "peak_acceleration": ((0, 60), (0, 100)),
    "slide_mm": ((0, 5), (0, 5)),
    "sink_mm": ((0, 5), (0, 5)),
}
BANDS = {gait: {name: bands[at] for name, bands in _BOTH.items()} for at, gait in enumerate(("WALK", "RUN"))}


def steady_figures(rig, names, gait, speed):
    """Bakes a straight line, and measures six steps from its middle. `speed` is for a leg of 0.85 m."""
    size = api.setup_character(rig).size
    frames = stage.walk((10 if gait == "WALK" else 26) * size, gait=gait, speed=speed * size)
    land = stage.prints_of(rig)[0].land
    first, last = np.round(land[len(land) // 2 + np.array([-3, 3])] * bpy.context.scene.render.fps).astype(int)
    take, measure = judge.record(rig, names, frames[first : last + 1]), judge.measure()
    return {**measure.gait(take), **measure.feet(take), "peak_acceleration": measure.peak_acceleration(take)}


def centre_of_mass(rig, character, frames):
    """(frame, xyz), with the character's masses hung on the evaluated bones of an unscaled rig."""
    stance, found = character.stance, []
    bones = [next(bone for bone in stance.posed if stance.parts[bone] == part) for part in range(len(stance.figure))]
    centres = stance.figure.heads + character.centres - stance.heads[bones]
    at_rest = stance.rig.heads[bones] + np.einsum("pji,pj->pi", stance.turns[bones], centres)
    for frame in frames:
        bpy.context.scene.frame_set(int(frame))
        posed = (rig.pose.bones[stance.rig.names[bone]] for bone in bones)
        moves = np.array([rig.matrix_world @ each.matrix @ each.bone.matrix_local.inverted() for each in posed])
        points = np.einsum("pij,pj->pi", moves[:, :3, :3], at_rest) + moves[:, :3, 3]
        found.append(np.average(points, axis=0, weights=character.masses))
    return np.array(found)
