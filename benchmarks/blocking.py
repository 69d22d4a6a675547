"""Blocking against Blender's Bézier curves on captures, and its speed: python tools/dev.py bench blocking"""

import sys
from collections.abc import Iterator
from functools import partial

import numpy as np
from common import row, run, seconds
from footwork import api
from footwork.solvers.blocking import planning, solving
from support import blocked, stage, takes


def against_captures(title: str, groups: dict[str, list[str]]) -> None:
    stage.fresh_scene()
    rig, names = stage.load_character("human-female")
    rig.animation_data_clear()
    captures = {name: blocked.retargeted(rig, name) for own in groups.values() for name in own}
    for every in (30, 15, 60):
        found = {
            name: blocked.compared(rig, names, action, frames, every)
            for name, (action, frames) in captures.items()
            if len(frames) > every
        }
        for name, each in found.items() if every == 30 else ():
            figures = 100 * each.off, 100 * each.bezier_off, each.peak, each.feet["slide_mm"], len(each.notes)
            row(f"  {name.rpartition('/')[2]}", *figures)
        all_of = list(found.values())
        off, bezier = np.mean([(each.off, each.bezier_off) for each in all_of if each.travels], axis=0)
        slid = [each for each in all_of if max(each.feet["slide_mm"], each.feet["sink_mm"]) > 5]
        row(
            f"{title}, every {every / 30} s",
            f"{len(all_of)} clips",
            f"{100 * off:.1f} cm of {100 * bezier:.1f}: {off / bezier:.2f}",
            f"worse on {sum(each.off > each.bezier_off for each in all_of)}",
            f"keys {1e3 * max(each.key_miss for each in all_of):.2f} mm",
            f"peak median {np.median([each.peak for each in all_of]):.2f}",
            f"most {max(each.peak for each in all_of):.2f}",
            f"over 1.3 on {sum(each.peak > 1.3 for each in all_of)}",
            f"slides on {len(slid)}, noted on {sum(bool(each.notes) for each in slid)}",
        )


def speed() -> None:
    stage.fresh_scene()
    rig = stage.load_character("human-female")[0]
    rig.animation_data_clear()
    poses = blocked.twenty_seconds(rig)
    api.add_beat(rig, "BLOCKING")

    def whole() -> None:
        planning.planned_steps.clear()
        solving.stretches.clear()
        solving.plain_steps.clear()
        takes.forget_unlocked(rig)
        api.solve_take(rig)

    taken = seconds(whole, 5)
    row("A 20 s shot", taken, f"{20 / taken:.0f} times real time")

    def changed(bone: str, keys: Iterator[int]) -> None:
        curve = takes.curve_of(poses, bone)
        curve.keyframe_points[next(keys)].co.y += 0.1
        curve.update()
        api.solve_take(rig)

    for title, bone in (("A changed arm", "upperarm_l"), ("A changed leg", "thigh_l")):
        row(title, seconds(partial(changed, bone, iter(range(8, 13))), 5))


def main() -> None:
    speed()
    if "--speed" not in sys.argv:
        row("Capture", "Off, cm", "Bézier", "Peak", "Slide, mm", "Notes")
        against_captures("Tuned on", blocked.TUNED_ON)
        against_captures("Unseen", blocked.UNSEEN)


run(main)
