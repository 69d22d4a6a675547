"""Ground that moves, and the contacts of feet against it."""

import bpy
import numpy as np
from footwork.scene.keys import actions

from . import judge, stage, takes

ARRIVES, LEAVES = 200, 330  # the frames between which the lift is at the bottom


def attach(obj, parent):
    bpy.context.view_layer.update()
    obj.parent, obj.matrix_parent_inverse = parent, parent.matrix_world.inverted()


def glide(obj, velocity, turning=0.0, seconds=40):
    """In metres and radians a second, from frame 1."""
    home = np.array(obj.location)
    stage.key(obj, "rotation_euler", {1 + 30 * seconds: (0, 0, turning * seconds), 1: (0, 0, 0)})
    stage.key(obj, "location", {1 + 30 * seconds: home + np.multiply(velocity, seconds), 1: home})
    for curve in actions.curves_of(obj.animation_data.action):
        for key in curve.keyframe_points:
            key.interpolation = "LINEAR"


def deck(roll=5):
    """It sails at 3 m/s, heaves, turns, and rolls by so many degrees."""
    slab = stage.slab("Deck", (0, 0, 0), (12, 6, 0.4))
    for path, index, expression in (
        ("location", 0, "(frame - 1) / 10"),
        ("location", 2, "0.3 * sin((frame - 1) / 25) - 0.4"),
        ("rotation_euler", 0, f"{np.radians(roll)} * sin((frame - 1) / 22)"),
        ("rotation_euler", 2, "(frame - 1) / 400"),
    ):
        slab.driver_add(path, index).driver.expression = expression
    bpy.context.scene.frame_set(1)
    return slab


def lift():
    """It comes down from the floor at 3 m, which lies along +X, to that along -X, and goes up again."""
    floors = [stage.slab("Below", (-5, 0, 0), (7.98, 8, 0.2)), stage.slab("Above", (5, 0, 3), (7.98, 8, 0.2))]
    cabin = stage.slab("Lift", (0, 0, 3), (2, 2, 0.2))
    stage.key(
        cabin, "location", {frame: (0, 0, z - 0.2) for frame, z in ((ARRIVES, 0), (LEAVES, 0), (450, 3), (80, 3))}
    )
    bpy.context.scene.frame_set(1)
    return cabin, floors


def contacts(rig, names, ground, frames=None):
    """The worst figures of `measure.feet` against each box, with the soles as that box sees them."""
    frames = frames or takes.frames_of(rig)
    measure = judge.measure()
    take = judge.record(rig, names, frames)
    placings = []
    for frame in frames:
        bpy.context.scene.frame_set(frame)
        placings.append([np.array(box.matrix_world.inverted()) for box in ground])
    soles = np.array(take.soles)
    heights, found = [], []
    for box, matrices in zip(ground, np.swapaxes(placings, 0, 1), strict=True):
        own = soles @ matrices[:, :3, :3].swapaxes(1, 2) + matrices[:, None, :3, 3]
        low, high = np.array(box.bound_box)[[0, 6]]
        is_over = ((own[..., :2] >= low[:2]) & (own[..., :2] <= high[:2])).all(axis=-1) & (own[..., 2] > low[2])
        # A sole that spans the gap between two is on the one that has most of it.
        is_over &= is_over.mean(axis=2, keepdims=True) > 0.5
        own[..., 2] = np.where(is_over, own[..., 2] - high[2], 1.0)
        take.soles = list(own)
        found += [measure.feet(take)] * bool(own[..., 2].min() < measure.TOUCH)
        heights.append(own[..., 2].min(axis=(0, 2)))
    worst = {name: max(each[name] for each in found) for name in ("slide_mm", "sink_mm")}
    return worst | {"hover_mm": 1e3 * take.scale * np.min(heights, axis=0).max()}
