"""Playing and judging the actions of a locomotion set."""

import bpy
import numpy as np
from footwork.api.targets import Target
from footwork.scene.keys import actions, companions, nla
from footwork.solvers.rig.channels import Channel

from . import creatures, judge, rigs, stage


def play(rig, action):
    """Returns the frames of one lap, with both ends."""
    for obj, own in companions.players(rig, action):
        nla.activate(obj.animation_data or obj.animation_data_create(), own)
    first, last = actions.key_range(action)
    return range(round(first), round(last) + 1)


def deforming(rig):
    return [bone.name for bone in rig.data.bones if bone.use_deform]


def seam(rig, action):
    """Returns the gap between its ends in mm, and the acceleration over the seam against the peak inside the lap."""
    frames = play(rig, action)
    points = judge.joints(rig, deforming(rig), frames)
    ends = points[-1] - points[0]
    travel = np.median(ends, axis=0)
    over = points[1] + travel - 2 * points[-1] + points[-2]
    inside = np.linalg.norm(np.diff(points, 2, axis=0), axis=-1).max()
    return 1e3 * np.linalg.norm(ends - travel, axis=-1).max(), np.linalg.norm(over, axis=-1).max() / inside


def velocity(rig, action):
    frames = play(rig, action)
    ends = judge.joints(rig, deforming(rig), [frames[0], frames[-1]])
    return np.median(ends[1] - ends[0], axis=0) * bpy.context.scene.render.fps / (len(frames) - 1)


def laps(frames, count=3):
    return range(frames[0], frames[0] + count * (len(frames) - 1) + 1)


def blended(rig, first, second, count=3):
    """Plays an even blend of two loops, phase against phase, as an engine's blend space does."""
    lengths = [actions.key_range(each)[1] - 1 for each in (first, second)]
    length = round(np.mean(lengths))
    mixed = actions.new_action("Blend", rig)
    phases = np.arange(count * length + 1) / length
    values = {}
    for which, (action, own) in enumerate(zip((first, second), lengths, strict=True)):
        for curve in actions.curves_of(action):
            found = values.setdefault(curve.data_path, ({}, {}))[which]
            found[curve.array_index] = [curve.evaluate(1 + phase * own) for phase in phases]
    channels = []
    for path, pair in values.items():
        a, b = (np.array([each[index] for index in sorted(each)]).T for each in pair)
        if path.endswith("quaternion"):
            b = b * np.sign((a * b).sum(axis=1, keepdims=True))
        channels.append(Channel(path, "Blend", (a + b) / 2))
    actions.write_channels(mixed, channels, 1, len(phases))
    return play(rig, mixed)


def character(name):
    """Returns the rig, and what records it."""
    stage.fresh_scene()
    if name in ("hound", *creatures.FILES):
        rig = creatures.load(name)
        return rig, lambda frames: creatures.record(rig, frames)
    if name == "Rigify":
        rigs.add_metarig()
        rig, names = rigs.generate_rigify(), rigs.RIGIFY_NAMES
        rigs.add_shoes(rig, "DEF-")
    else:
        rig, names = stage.load_character(name)
    rig.animation_data_clear()
    return rig, lambda frames: judge.record(rig, names, frames)


def from_origin(rig, points):
    """Returns (..., xyz) of an exported action, which stands at the origin and faces -Y, where the rig has them."""
    target = Target(rig, bpy.context.scene)
    turn = np.exp(1j * (target.stand.headings + np.pi / 2))
    places = (points[..., 0] + 1j * points[..., 1]) * turn + target.stand.places
    return np.stack([places.real, places.imag, points[..., 2] + target.floor], axis=-1)


def miss_in_engine(rig, found, clip, action):
    """Returns how far the player's joints are from Blender's, in metres. The root is the file's own."""
    played = from_origin(rig, found["clips"][clip]["joints"][:, 1:])
    return judge.farthest(played, judge.joints(rig, list(found["parents"])[1:], play(rig, action)))
