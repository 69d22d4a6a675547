"""The Fall beat: seeded pushes with getting up after them, and what doubling the force does.

FOOTWORK_PUSHES is how many, shared between FOOTWORK_BODIES, from FOOTWORK_SEED on. FOOTWORK_PARTS chooses some of
seeded and doubling.
"""

import os
import time
from typing import Any

import bpy
import numpy as np
from common import row, run
from footwork import api
from support import falls, stage, studio

PUSHES = int(os.environ.get("FOOTWORK_PUSHES", "50"))
FIRST_SEED = int(os.environ.get("FOOTWORK_SEED", "500"))
BODIES = os.environ.get("FOOTWORK_BODIES", "human-female AnimationLibrary mannequiny").split()
PARTS = os.environ.get("FOOTWORK_PARTS", "seeded doubling").split()
LIMITS = {"sink_mm": 20, "behind_cm": 20, "slide_mm": 5}


def _cleared(rig: Any) -> Any:
    while rig.footwork.beats:
        api.remove_beat(rig, len(rig.footwork.beats) - 1)
    bpy.data.batch_remove([obj for obj in bpy.data.objects if obj.name.startswith(("Push", "Goal"))])
    return rig


def seeded(name: str) -> None:
    stage.fresh_scene()
    rig, names = studio.load(name)
    seeds = range(FIRST_SEED + BODIES.index(name), FIRST_SEED + PUSHES, len(BODIES))
    found = []
    for seed in seeds:
        speed = falls.seeded(_cleared(rig), seed)
        began = time.perf_counter()
        try:
            api.solve_take([rig])
        except api.FootworkError as error:
            print(f"Refused {seed}: {error}", flush=True)
            continue
        figures = {"seconds": time.perf_counter() - began} | falls.judged(rig, names)
        found.append(figures)
        if not figures["stands"]:
            print(f"Seed {seed} does not end standing", flush=True)
        for key in (key for key, limit in LIMITS.items() if figures.get(key, 0) > limit):
            print(f"Seed {seed}, at {speed:.1f} m/s: {key} {figures[key]:.1f}", flush=True)
    worst = (f"{max(each.get(key, 0.0) for each in found):.1f}" for key in LIMITS)
    stands = sum(each["stands"] for each in found)
    seconds = float(np.median([each["seconds"] for each in found]))
    row(name, f"{stands} of {len(seeds)}", sum(each["has_fallen"] for each in found), *worst, seconds)


def doubling() -> None:
    stage.fresh_scene()
    rig, names = studio.load(BODIES[0])
    print(f"\n{BODIES[0]}, standing, from five directions: the median travel in metres, and the falls")
    for speed in 0.3 * 2.0 ** np.arange(5):
        found = []
        for seed in range(5):
            falls.pushed(
                _cleared(rig), np.random.default_rng(FIRST_SEED + seed).uniform(-np.pi, np.pi), speed, seed=seed
            )
            api.solve_take([rig])
            found.append(falls.outcome(rig, names))
        travel = float(np.median([each["travel"] for each in found]))
        row(f"{falls.fall_of(rig).force:.0f} N", travel, sum(each["has_fallen"] for each in found))


def main() -> None:
    if "seeded" in PARTS:
        row("Body", "End standing", "Went down", *LIMITS, "Seconds")
        for name in BODIES:
            seeded(name)
    if "doubling" in PARTS:
        doubling()


run(main)
