"""For physics.py, on the released commit: what the search of Liu et al. costs there, in core-seconds for a second.

It takes the same samples in every window, so the middle second of each clip stands for the whole. If it fails in
that, its cost is for the part that it has searched.
"""

import json
import resource
import sys

import bpy
from common import run
from footwork.scene.physics import saved_take
from support import stage, stunts


def core_seconds() -> float:
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


def main() -> None:
    stage.fresh_scene()
    rig, _ = stage.load_character("human-female")
    frames = stunts.perform(rig, sys.argv[1])
    rig.footwork.physics.search = "GREEDY"
    first = frames[len(frames) // 2 - 15]
    spent = core_seconds()
    bpy.ops.footwork.simulate(frame_start=first, frame_end=first + 30)
    cost = core_seconds() - spent
    take = saved_take(rig)
    searched = min(take.controls.limp_from + 1, take.controls.windows) / take.controls.windows
    print(json.dumps({"cost": cost / searched, "outcome": rig.footwork.physics.outcome}))


run(main)
