"""Takes of two beats, and the judging of the join between them. The character sets off along -Y."""

from dataclasses import dataclass

import bpy
import numpy as np
from footwork import api
from footwork.demo.sets import add_obstacle, add_prop
from footwork.scene.keys import actions

from . import clips, judge, stage

KINDS = ("FOOTPRINTS", "GO", "CLIP", "CYCLE", "KEYS", "WAIT", "PICK_UP", "PUT_DOWN")
TRAVELLING = KINDS[:5]
WALK = "locomotion-accad/Male1_B3_Walk.bvh"
STANDING = "behaviours-accad/Male1_A4_LookAround.bvh"
LENGTH = 3.0  # metres that each beat travels


def kept_as(rig, name, first, last):
    """Makes these frames of the only beat an action of the animator's, and empties the take."""
    played = rig.footwork.beats[0].result
    own = actions.new_action(name, rig)
    frames = np.arange(round(first), round(last) + 1)
    curves = {}
    for curve in actions.curves_of(played):
        curves.setdefault(curve.data_path, []).append(
            [curve.evaluate(at) for at in np.linspace(first, last, len(frames))]
        )
    channels = [actions.Channel(path, "Keys", np.transpose(values)) for path, values in curves.items()]
    actions.write_channels(own, channels, 1, len(frames))
    own.use_fake_user = True
    api.remove_beat(rig, 0)
    return own


def give_actions(rig, names):
    """Makes "Cycle", "Stride 0" and "Stride 1", which begin and end in full stride, and "Stand 0" and "Stand 1"."""
    for name, start in (("Cycle", 0), ("Stride 0", 0), ("Stride 1", -LENGTH - 0.4)):
        curve = stage.poly_curve([(0, start + 3), (0, start - 7)])
        beat = api.add_beat(rig, "FOOTPRINTS", curve=curve, speed=1.2)
        api.solve_take(rig)
        frames = np.arange(beat.frame_start, beat.frame_end)
        way = start - judge.joints(rig, [names[0]], frames)[:, 0, 1]
        span = frames[np.searchsorted(np.maximum.accumulate(way), [0, LENGTH])]
        kept_as(rig, name, *(beat.frame_start + 30 * stage.prints_of(rig)[0].land[[6, 8]] if name == "Cycle" else span))
        bpy.data.objects.remove(curve)
    for name, start in (("Stand 0", 0), ("Stand 1", -LENGTH - 0.4)):
        mark = stage.empty("Mark", (0, start, 0))
        api.add_beat(rig, "CLIP", source=str(clips.capture(STANDING)), trim_end=2.0, target=mark, cut=True)
        api.solve_take(rig)
        kept_as(rig, name, 1, 55)


def table(y):
    """Returns the place on a table beside the way."""
    add_obstacle("Table", (0.85, y, 0), (0.6, 1.0, 0.85))
    return 0.66, y, 0.85


def add(rig, kind, number, y):
    """Adds the first or the second beat of a pair, from about `y` on. Returns it, and about where it ends."""
    end = y - LENGTH
    if kind in ("FOOTPRINTS", "CYCLE"):
        more = {"action": bpy.data.actions["Cycle"]} if kind == "CYCLE" else {}
        return api.add_beat(rig, kind, curve=stage.poly_curve([(0, y), (0, end)]), **more), end
    if kind == "GO":
        return api.add_beat(rig, kind, target=stage.empty("Goal", (0, end, 0))), end
    if kind == "CLIP":
        return api.add_beat(rig, kind, source=str(clips.capture(WALK)), trim_start=0.9, trim_end=3.4), end
    if kind == "STANDING CLIP":
        return api.add_beat(rig, "CLIP", source=str(clips.capture(STANDING)), trim_start=1.0, trim_end=3.0), y
    if kind == "KEYS":
        return api.add_beat(rig, kind, action=bpy.data.actions[f"Stride {number}"]), end
    if kind == "STANDING KEYS":
        return api.add_beat(rig, "KEYS", action=bpy.data.actions[f"Stand {number}"]), y
    if kind == "WAIT":
        return api.add_beat(rig, kind, seconds=2.0), y
    if kind == "PICK_UP":
        return api.add_beat(rig, kind, item=add_prop(f"Mug {number}", table(end), (0.07, 0.07, 0.12))), end
    return api.add_beat(rig, kind, item=bpy.data.objects[f"Cup {number}"], target=stage.empty("Spot", table(end))), end


def shift_action(action, distance):
    """Moves an action of `give_actions` on along the way, by all its keys that travel."""
    for curve in actions.curves_of(action):
        values = [key.co.y for key in curve.keyframe_points]
        if curve.data_path.endswith("location") and abs(values[-1] - values[0]) > LENGTH / 2:
            for key in curve.keyframe_points:
                key.co_ui.y += distance * (values[-1] - values[0]) / LENGTH


def solved_pair(rig, first, second):
    """Returns the two beats. What they put down has been picked up before them."""
    for number, kind in enumerate((first, second)):
        if kind == "PUT_DOWN":
            place = table(2.0 + 1.5 * (1 - number))
            api.add_beat(rig, "PICK_UP", item=add_prop(f"Cup {number}", place, (0.07, 0.07, 0.12)))
    add(rig, second, 1, add(rig, first, 0, 0.0)[1])
    api.solve_take(rig)
    return rig.footwork.beats[-2], rig.footwork.beats[-1]


@dataclass
class Join:
    slide_mm: float
    sink_mm: float
    hover_mm: float
    acceleration: float  # within 0.25 s
    wider_acceleration: float  # within 1.5 s, which takes in the steps that link the two
    kept_speed: float  # the least speed of the hips within 1 s, over the slower beat's


def judged(rig, names, first, second):
    frame = second.frame_start
    measure = judge.measure()
    frames = range(max(frame - 45, first.frame_start), min(frame + 45, second.frame_end) + 1)
    take = judge.record(rig, names, frames)
    feet = measure.feet(take)
    near = judge.record(rig, names, range(frame - 8, frame + 9))

    def speeds(frames):
        hips = judge.joints(rig, [names[0], names[5]], frames).mean(axis=1)
        return np.linalg.norm(np.diff(hips[:, :2], axis=0), axis=1) * 30 / frames.step

    own = [np.median(speeds(range(beat.frame_start, beat.frame_end, 8))) for beat in (first, second)]
    return Join(
        slide_mm=feet["slide_mm"],
        sink_mm=feet["sink_mm"],
        hover_mm=feet["hover_mm"],
        acceleration=measure.peak_acceleration(near),
        wider_acceleration=measure.peak_acceleration(take),
        kept_speed=speeds(range(frame - 30, frame + 31)).min() / max(min(own), 1e-6),
    )
