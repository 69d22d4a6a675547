"""Scenes for the Fall beat, and its figures as measured on the evaluated rig."""

import bpy
import numpy as np
from footwork import api
from footwork.demo.sets import add_ground, add_prism
from mathutils import Vector

from . import judge, stage, takes


def arrow(bearing, place=(0, 0, 1.3)):
    """One that pushes level, at this angle to the left of -Y, which is the way that a character faces."""
    found = stage.empty("Push", place)
    found.rotation_euler = Vector((np.sin(bearing), -np.cos(bearing), 0)).to_track_quat("Z", "Y").to_euler()
    return found


def pushed(rig, bearing, speed, is_walking=False, seed=0, lead=45):
    """Adds a Fall whose push gives this speed at reference size, after standing or `lead` frames of a walk."""
    character = api.setup_character(rig)
    if is_walking:
        api.add_beat(rig, "GO", target=stage.empty("Goal", (0, -8 * character.size, 0)), length=lead)
    else:
        api.add_beat(rig, "WAIT", seconds=0.3)
    force = speed * character.tempo * character.masses.sum() / 0.2
    target = arrow(bearing, (30, 30, 1.3 * character.size))
    return api.add_beat(rig, "FALL", target=target, force=force, seed=seed)


def seeded(rig, seed):
    """From any side and of any strength, at a stand or in mid-walk, with a Stand Up after it."""
    random = np.random.default_rng(seed)
    speed = np.exp(random.uniform(np.log(0.2), np.log(4.5)))
    pushed(rig, random.uniform(-np.pi, np.pi), speed, seed % 2, seed, int(random.integers(40, 70)))
    api.add_beat(rig, "STAND_UP")
    return speed


def fall_of(rig):
    return next(beat for beat in rig.footwork.beats if beat.kind == "FALL")


def outcome(rig, names):
    """Whether the Fall ends on the floor, and how far the hips travel in it, at reference size."""
    beat = fall_of(rig)
    take = judge.record(rig, names, [beat.frame_start, beat.frame_end])
    hips = judge.acting().hips(take)
    return {"has_fallen": hips[1, 2] < 0.6 * hips[0, 2], "travel": np.linalg.norm((hips[1] - hips[0])[:2])}


def stands(take):
    """Whether it ends upright, with its hips over its feet. A stagger may leave it in a wide stance."""
    hips, _, ankles = take.legs[-1].mean(axis=0) * take.scale
    is_upright = hips[2] - ankles[2] > 0.7 and judge.acting().trunk_tilt_deg(take)[-1] < 20
    return bool(is_upright and np.linalg.norm((hips - ankles)[:2]) < 0.2)


def judged(rig, names, ground=(), every=2):
    """Of a take in which the Fall is followed by getting up, and is the last but one."""
    beat = fall_of(rig)
    frames = range(beat.frame_start, takes.frames_of(rig)[-1] + 1)
    take = judge.record(rig, names, frames)
    figures = outcome(rig, names)
    figures["sink_mm"] = judge.measure().skin_sink_mm(judge.body(rig, names), frames[::every], ground)
    figures["stands"] = stands(take)
    figures["peak"] = judge.measure().peak_acceleration(take)
    if figures["has_fallen"]:
        figures |= judge.acting().rise(judge.record(rig, names, range(beat.frame_end, frames[-1] + 1)))
    else:
        figures["slide_mm"] = judge.measure().feet(take, ground)["slide_mm"]
    bpy.context.scene.frame_set(frames[0])
    return figures


def stairs_ahead(size=1.0, steps=10):
    """Ground with a landing round the origin, and a flight down from 0.4 m in front of it, which is toward -Y."""
    profile = [(-3.0, 0.0), (0.4, 0.0)]
    for step in range(1, steps + 1):
        profile += [(profile[-1][0], -0.17 * step), (0.4 + 0.29 * step + 6 * (step == steps), -0.17 * step)]
    profile += [(profile[-1][0], -0.17 * steps - 0.3), (-3.0, -0.17 * steps - 0.3)]
    stairs = add_ground(add_prism("Stairs", size * np.array(profile), 8 * size))
    stairs.rotation_euler.z = -np.pi / 2
    bpy.context.view_layer.update()
    return stairs
