"""Make Physical on human-female, through the operator, at default settings.

FOOTWORK_PARTS chooses some of final, draft, source and workers, and FOOTWORK_CLIPS some of the clips. All of them take
10 to 45 minutes on two cores.
"""

import os
import resource
import time
from typing import Any

import bpy
import numpy as np
import pybullet
import pybullet_data
from common import row, run
from support import judge, stage, stunts

ALL_CLIPS = "walk,run,dive roll,cartwheel,roll,getup_faceup,getup_facedown,backflip"
CLIPS = tuple(os.environ.get("FOOTWORK_CLIPS", ALL_CLIPS).split(","))
FIGURES = ("error_cm", "drift_cm", "sink_mm", "acceleration", "cost")


def core_seconds() -> float:
    """Of Blender and of its workers that have ended."""
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


def engine_speed() -> float:
    """Milliseconds for 0.1 s of pybullet's own humanoid at 120 Hz. Processors differ threefold in this."""
    pybullet.connect(pybullet.DIRECT)
    pybullet.setAdditionalSearchPath(pybullet_data.getDataPath())
    pybullet.setPhysicsEngineParameter(fixedTimeStep=1 / 120, numSolverIterations=10)
    pybullet.setGravity(0, -9.81, 0)
    pybullet.loadURDF("plane_implicit.urdf", baseOrientation=(-(0.5**0.5), 0, 0, 0.5**0.5), useMaximalCoordinates=True)
    pybullet.loadURDF("humanoid/humanoid.urdf", (0, 0.89, 0), globalScaling=0.25)
    began = time.process_time()
    for _ in range(12 * 200):
        pybullet.stepSimulation()
    pybullet.disconnect()
    return (time.process_time() - began) * 1000 / 200


def takes(clip: str, seeds: int, **settings: Any) -> list[dict[str, float]]:
    stage.fresh_scene()
    rig, names = stage.load_character("human-female")
    frames = stunts.perform(rig, clip)
    reference, found = stunts.trace(rig, frames), []
    for name, value in settings.items():
        setattr(rig.footwork.physics, name, value)
    for seed in range(seeds):
        spent, began = core_seconds(), time.perf_counter()
        bpy.ops.footwork.simulate(frame_start=frames[0], frame_end=frames[-1], seed=seed)
        times = {"cost": (core_seconds() - spent) * 30 / (len(frames) - 1), "seconds": time.perf_counter() - began}
        sink = judge.measure().skin_sink_mm(judge.body(rig, names), frames)
        found.append(stunts.compare(stunts.trace(rig, frames), reference) | times | {"sink_mm": sink})
    return found


def table(title: str, clips: tuple[str, ...], seeds: int, **settings: Any) -> None:
    print(f"\n{title}: the mean and the worst of the takes that succeed")
    row("Clip", "Success", "Joint error, cm", "Drift, cm", "Sink, mm", "Acceleration ratio", "Core-s per s")
    for clip in clips:
        good = [take for take in takes(clip, seeds, **settings) if take["success"]]
        columns = ([take[name] for take in good] for name in FIGURES if good)
        row(clip, f"{len(good)}/{seeds}", *(f"{np.mean(each):.3g} / {max(each):.3g}" for each in columns))


def main() -> None:
    parts = os.environ.get("FOOTWORK_PARTS", "final draft source workers")
    print(f"\npybullet's own humanoid takes {engine_speed():.1f} ms for 0.1 s")
    if "final" in parts:
        table("Final", CLIPS, 5)
    if "draft" in parts:
        table("Draft", CLIPS, 5, quality="DRAFT")
    if "source" in parts:
        for search in ("GREEDY", "DIVERSIFIED"):
            table(f"The source's search, {search.lower()}, 1,400 samples", ("run",), 1, search=search)
    if "workers" in parts:
        pairs = [[takes("run", 1, workers=count)[0]["seconds"] for count in (1, 2)] for _ in range(5)]
        one, two = np.median(pairs, axis=0)
        print(f"\nThe run takes {one:.1f} s with one worker and {two:.1f} s with two: {one / two:.2f} times as fast")


run(main)
