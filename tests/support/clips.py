"""Clip libraries from the sample captures, and the judging of joins."""

from functools import cache

import bpy
import numpy as np
from footwork import api
from footwork.scene import libraries
from footwork.scene.clip_files import read_file
from footwork.scene.rig.recordings import Source
from footwork.solvers.motion_graph.library import Entry
from footwork.solvers.retarget.fitting import planted
from footwork.solvers.retarget.reading import read_clip

from . import stage
from .stage import shared

FEW = [
    f"locomotion-accad/Male1_{name}.bvh"
    for name in ("B1_StandToWalk", "B2_WalkToStand", "B3_Walk", "B9_WalkToTurnLeft90", "B10_WalkTurnLeft45")
]


def capture(name):
    return shared(f"data/mocap/{name}")


def folder(name):
    return [f"{name}/{path.name}" for path in sorted(capture(name).iterdir())]


@cache
def entry(name):
    ((stem, recording),) = read_file(capture(name)).items()
    return Entry.labelled(stem, read_clip(recording))


def give(rig, names):
    """As `add_clips`, but each file is imported only once."""
    rig.footwork.library = None
    if names:
        libraries.store(rig, [entry(name) for name in names], "Clips")


def _kinks(joints, rate):
    """(frame): the largest acceleration of any joint."""
    return np.pad(np.linalg.norm(np.diff(joints, 2, axis=0), axis=-1).max(axis=1), 1) * rate**2


@cache
def _source_kinks(take):
    """Of the take as Retarget would key it, at the joints that `measure.peak_acceleration` looks at."""
    stance = take.character.stance
    parts = [*(part for leg in stance.legs for part in leg[:3]), *(arm[end] for arm in stance.arms for end in (0, 2))]
    return _kinks(planted(take.character, take.track.carry(take.local)).heads()[:, parts], take.local.rate)


def join_ratios(walk, recorded):
    """The peak acceleration within 0.25 s of each join, over that of the same source frames."""
    count, reach = len(recorded.legs), 0.25 * recorded.fps
    joints = np.hstack([recorded.legs.reshape(count, -1, 3), recorded.arms.reshape(count, -1, 3)])

    def peak(kinks, frame):
        return kinks[np.abs(np.arange(len(kinks)) - frame) <= reach].max()

    kinks = _kinks(joints, recorded.fps)
    return np.array(
        [
            peak(kinks, join.frame) / max(peak(_source_kinks(take), at) for take, at in (join.leaves, join.enters))
            for join in walk.joins
        ]
    )


@cache
def library_recording(name):
    """An action of the sample animation library, read on its own rig. It leaves the file empty."""
    stage.fresh_scene()
    source = stage.load_character("AnimationLibrary")[0]
    action = next(each for each in bpy.data.actions if each.name in (name, f"{name}_{source.name}"))
    recording = Source(source, bpy.context.scene).read(source, bpy.context.scene, action)
    stage.fresh_scene()
    return recording


def played(rig, recording, **settings):
    """Solves a Clip beat of this recording. Returns its frames."""
    name = libraries.store_unused(rig, [Entry.labelled("Performance", read_clip(recording))])[0]
    bake = api.retarget(rig, name, **settings)
    return range(bake.frame_start, bake.frame_end + 1)
