"""Make Physical on human-female, through the operator, at default settings.

FOOTWORK_PARTS chooses some of tuned, others, source, edit and workers, FOOTWORK_CLIPS some of the clips, and
FOOTWORK_SEEDS how many takes of each. All of it takes about half an hour on two cores.
"""

import json
import os
import resource
import time
from typing import Any

import bpy
import numpy as np
from common import on_release, row, run
from footwork import api
from footwork.solvers.physics import sliding
from support import judge, stage, stunts

TUNED = "walk,run,dive roll,cartwheel,roll,getup_faceup,getup_facedown,backflip"
OTHERS = "turning run,running jump,side step,jump kick,backward roll,sideways roll,kip-up"
PARTS = os.environ.get("FOOTWORK_PARTS", "tuned others source edit workers").split()
SEEDS = int(os.environ.get("FOOTWORK_SEEDS", "5"))
FIGURES = ("error_cm", "drift_cm", "sink_mm", "acceleration")


def core_seconds() -> float:
    """Of Blender and of its workers that have ended."""
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


def timed(frames: range, seed: int = 0) -> dict[str, float]:
    spent = core_seconds()
    began = time.perf_counter()
    bpy.ops.footwork.simulate(frame_start=frames[0], frame_end=frames[-1], seed=seed)
    return {"cost": (core_seconds() - spent) * 30 / (len(frames) - 1), "seconds": time.perf_counter() - began}


def performed(clip: str) -> tuple[Any, list[str], range]:
    stage.fresh_scene()
    rig, names = stage.load_character("human-female")
    return rig, names, stunts.perform(rig, clip)


def takes(clip: str, seeds: int, **settings: Any) -> list[dict[str, float]]:
    rig, names, frames = performed(clip)
    reference = stunts.trace(rig, frames)
    for name, value in settings.items():
        setattr(rig.footwork.physics, name, value)
    found = []
    for seed in range(seeds):
        sliding.forget()
        times = timed(frames, seed)
        sink = judge.measure().skin_sink_mm(judge.body(rig, names), frames)
        found.append(stunts.compare(stunts.trace(rig, frames), reference) | times | {"sink_mm": sink})
    return found


def table(title: str, clips: str, has_source: bool) -> None:
    print(f"\n{title}: the mean and the worst of the takes that succeed, and the mean cost of all")
    row(
        "Clip",
        "Quality",
        "Success",
        "Joint error, cm",
        "Drift, cm",
        "Sink, mm",
        "Acceleration",
        "Cost",
        "Source",
        "Ratio",
    )
    for clip in (each for each in clips.split(",") if each in os.environ.get("FOOTWORK_CLIPS", clips).split(",")):
        source = json.loads(on_release("released_physics.py", clip)) if has_source else {"cost": np.nan}
        if "fails" in source.get("outcome", ""):
            print(f"The source's search has failed: {source['outcome']}")
        for quality in ("FINAL", "DRAFT"):
            found = takes(clip, SEEDS, quality=quality)
            good = [take for take in found if take["success"]]
            columns = ([take[name] for take in good] or [np.nan] for name in FIGURES)
            figures = (f"{np.mean(each):.3g} / {max(each):.3g}" for each in columns)
            cost = float(np.mean([take["cost"] for take in found]))
            row(clip, quality.title(), f"{len(good)}/{SEEDS}", *figures, cost, source["cost"], source["cost"] / cost)


def edit() -> None:
    rig, _, frames = performed("cartwheel")
    whole = timed(frames)["cost"]
    api.add_push(rig, frames[-25]).force = 40
    print(f"\nThe cartwheel costs {whole:.2f}, and {timed(frames)['cost']:.2f} again after a push in its last fifth")


def main() -> None:
    if "tuned" in PARTS:
        table("The clips that the search was tuned on", TUNED, "source" in PARTS)
    if "others" in PARTS:
        table("Other clips", OTHERS, has_source=False)
    if "edit" in PARTS:
        edit()
    if "workers" in PARTS:
        pairs = [[takes("dive roll", 1, workers=count)[0]["seconds"] for count in (1, 2)] for _ in range(3)]
        one, two = np.median(pairs, axis=0)
        print(
            f"\nThe dive roll takes {one:.1f} s with one worker and {two:.1f} s with two: {one / two:.2f} times as fast"
        )


run(main)
