"""Setting up control rigs, walking on them, and rigs of random parts: python tools/dev.py bench control_rigs"""

import os
import time

import numpy as np
from common import row, run, seconds
from footwork import api
from support import control_rigs, judge, rigs, stage, studio

RANDOM = int(os.environ.get("FOOTWORK_RIGS", "200"))
FIRST_SEED = 6000  # none of these was used to develop with


def timed(name: str) -> None:
    if name == "Rigify":
        stage.fresh_scene()
        rig = rigs.generate_rigify()
    else:
        rig = studio.load(name)[0]
    first, again = (seconds(lambda: api.setup_character(rig), repeats=1) for _ in range(2))
    frames = stage.walk(12)
    widths = iter(np.linspace(1.01, 1.05, 5))

    def walk() -> None:
        rig.footwork.style.bounce = next(widths)
        api.solve_take([rig])

    row(name, len(rig.data.bones), first, again, len(frames) / 30 / seconds(walk))


def random_rigs() -> None:
    stage.fresh_scene()
    bare = control_rigs.bare()
    frames = stage.walk(2)[::2]
    feet = judge.joints(bare, control_rigs.FEET, frames)
    misses = []
    strays = 0
    start = time.perf_counter()
    for seed in range(FIRST_SEED, FIRST_SEED + RANDOM):
        stage.fresh_scene()
        built = control_rigs.build(control_rigs.random_plan(seed))
        try:
            stage.walk(2)
        except RuntimeError as error:
            print(seed, error)
            continue
        names = [built.names[name] for name in control_rigs.FEET]
        misses.append(1000 * judge.farthest(judge.joints(built.rig, names, frames), feet))
        strays += not judge.keyed_bones(built.rig.footwork.bake) <= built.controls
        if misses[-1] > 1 or not judge.keyed_bones(built.rig.footwork.bake) <= built.controls:
            print(seed, misses[-1])
    row("Rigs", "Within 1 mm", "Refused", "Worst, mm", "With a mechanism keyed", "Seconds")
    within = sum(miss < 1 for miss in misses)
    row(RANDOM, within, RANDOM - len(misses), max(misses), strays, time.perf_counter() - start)


def main() -> None:
    row("Rig", "Bones", "Set Up, s", "Again, s", "A 12 m walk, times real time")
    for name in ("cloudrig", "mesh2motion", "Rigify"):
        timed(name)
    if RANDOM:
        random_rigs()


run(main)
