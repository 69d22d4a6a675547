"""Takes for tests and benchmarks."""

import bpy
import numpy as np
from footwork import api
from footwork.demo.sets import add_obstacle, add_prop
from footwork.scene import libraries
from footwork.scene.keys import actions

from . import clips, judge, stage
from .stage import PLAIN_NAMES

WALK = "locomotion-cmu16/16_15.bvh"


def clip(rig, name=WALK):
    """Puts a capture in the library, for CLIP beats alone. Returns its name there."""
    return libraries.store_unused(rig, [clips.entry(name)])[0]


def go(rig, x, y, **settings):
    """Adds a GO to a new empty, and returns that."""
    target = stage.empty("Goal", (x, y, 0))
    api.add_beat(rig, "GO", target=target, **settings)
    return target


def frames_of(rig):
    beats = [beat for beat in rig.footwork.beats if beat.use]
    return range(beats[0].frame_start, beats[-1].frame_end + 1)


def hips(rig, frames, names=PLAIN_NAMES):
    """(frame, xy) between the hip joints."""
    return judge.joints(rig, [names[0], names[5]], frames).mean(axis=1)[:, :2]


def miss(rig, frame, target, names=PLAIN_NAMES):
    return np.linalg.norm(hips(rig, [frame], names)[0] - target.matrix_world.translation.xy)


def sharpest(rig, frames=None):
    """The peak acceleration of the limbs' joints, which any cut makes many hundreds."""
    return judge.peak_acceleration(judge.joints(rig, PLAIN_NAMES, frames or frames_of(rig)))


def curve_of(action, bone="head", index=1):
    return next(
        each for each in actions.curves_of(action) if f'"{bone}"' in each.data_path and each.array_index == index
    )


def shift_keys(action, frames):
    for curve in actions.curves_of(action):
        for key in curve.keyframe_points:
            key.co.x += frames
            key.handle_left.x += frames
            key.handle_right.x += frames
        curve.update()


def strip_of(beat):
    tracks = beat.id_data.animation_data.nla_tracks
    return next(strip for track in tracks for strip in track.strips if strip.action == beat.result)


def result_ids(rig):
    return [beat.result and beat.result.session_uid for beat in rig.footwork.beats]


def furnished_shot(rig, count):
    """This many beats, which cycle through GO, CLIP, PICK_UP and PUT_DOWN in a furnished room."""
    for number, (x, y, size) in enumerate(
        [(-5.6, 0, (0.2, 11, 2.5)), (5.6, 0, (0.2, 11, 2.5)), (0, -5.6, (11, 0.2, 2.5)), (0, 5.6, (11, 0.2, 2.5))]
        + [(-4.6, 4.4, (1.6, 0.9, 0.8)), (4.8, -4.6, (0.8, 0.8, 1.9)), (-4.7, -4.5, (0.6, 0.6, 0.5))]
    ):
        add_obstacle(f"Furniture {number}", (x, y, 0), size)
    add_obstacle("Table", (3.2, 1.6, 0), (1.2, 0.7, 0.85))
    add_obstacle("Shelf", (3.2, -1.6, 0), (1.2, 0.7, 0.85))
    mug = add_prop("Mug", (3.0, 1.38, 0.85), (0.07, 0.07, 0.12))
    source = clip(rig)
    for lap in range((count + 3) // 4):
        api.add_beat(rig, "GO", target=stage.empty("Goal", (-1.5, 1.0 - 0.2 * (lap % 5), 0)))
        api.add_beat(rig, "CLIP", source=source, trim_start=0.8, trim_end=2.0)
        api.add_beat(rig, "PICK_UP", item=mug)
        api.add_beat(rig, "PUT_DOWN", item=mug, target=stage.empty("Place", (3.0, 1.38 if lap % 2 else -1.38, 0.85)))
    bpy.context.view_layer.update()


def forget_unlocked(rig):
    """Leaves only what was asked, and the keys of what is locked."""
    for row in (row for row in (*rig.footwork.beats, *rig.footwork.passes) if not (row.is_locked and row.result)):
        made = [row.result, getattr(row, "link", None), *(each.result for each in getattr(row, "carried", ()))]
        bpy.data.batch_remove([action for action in made if action])
        row.record = ""
        if hasattr(row, "carried"):
            row.ending = row.trace = ""
            row.carried.clear()


def all_that_moves(rig, names):
    """(frame, point, xyz) of these bones and of the take's items."""
    items = [beat.item for beat in rig.footwork.beats if beat.item]
    return np.array(
        [
            [
                *(rig.matrix_world @ rig.pose.bones[name].head for name in names),
                *(each.matrix_world.translation[:] for each in items),
            ]
            for _ in judge.each_frame(rig, frames_of(rig)[::2])
        ]
    )
