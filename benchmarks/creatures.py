"""Speed of a creature's steps, and the figures of its gaits: python tools/dev.py bench creatures"""

from typing import Any

import bpy
import numpy as np
from common import row, run, seconds
from footwork import api
from support import creatures, judge, stage, takes

LENGTHS = {"WALK": 12, "TROT": 25, "PACE": 25, "CANTER": 70, "GALLOP": 70}  # in heights of the hips


def speed(name: str, gait: str) -> None:
    rig = creatures.load(name)
    per_step = 120 / len(api.footprints_from_curve(rig, creatures.curve(rig, (0, 0), (120, 0)), gait))
    objects = api.footprints_from_curve(rig, creatures.curve(rig, (0, 0), (210 * per_step, 0)), gait)

    def bake_again() -> Any:
        objects[9].location.y += 0.002  # or nothing would be stale
        return bpy.ops.footwork.bake_footprints()

    took = seconds(bake_again)
    row(name, gait, len(objects), took, len(takes.frames_of(rig)) / 30 / took)


def gait_figures(name: str, gait: str) -> None:
    rig = creatures.load(name)
    bpy.context.scene.render.fps = 60
    beat = creatures.go(rig, LENGTHS[gait], gait=gait)
    api.solve_take(rig)
    take = creatures.record(rig, range(int(0.33 * beat.frame_end), int(0.62 * beat.frame_end)))
    shares, phases, stride = creatures.footfalls(take)
    hips = 0.85 / take.scale
    pace = np.linalg.norm(take.legs[-1, 0, 0] - take.legs[0, 0, 0]) * 60 / (len(take.legs) - 1)
    rule = 2.3 * (pace**2 / 9.81 / hips) ** 0.3 * hips
    feet = judge.measure().feet(take)
    row(name, gait, shares.mean(), *phases[[2, 1, 3]], stride / rule, feet["slide_mm"], feet["sink_mm"])


def main() -> None:
    stage.fresh_scene()
    row("Body", "Gait", "Prints", "Seconds", "Times real time")
    for name in ("hound", "Fox", "horse", "Rigify wolf"):
        for gait in ("WALK", "GALLOP"):
            speed(name, gait)
    row("Body", "Gait", "Stance", "Left fore", "Right hind", "Right fore", "Stride, of the rule", "Slide", "Sink")
    for name in ("hound", "Fox", "dog", "horse"):
        for gait in LENGTHS:
            gait_figures(name, gait)


run(main)
