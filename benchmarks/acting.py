"""The beats that use the set, on seeded sets: python tools/dev.py bench acting

FOOTWORK_SETS is how many for each kind, shared between the bodies, and FOOTWORK_KINDS chooses among the kinds.
"""

import os
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from common import row, run
from footwork import api
from support import climbing, doorways, giving, hurdles, judge, rigs, seating, stage, studio, takes

SETS = int(os.environ.get("FOOTWORK_SETS", "200"))
FIRST_SEED = int(os.environ.get("FOOTWORK_SEED", "7000"))
BODIES = ("human-female", "AnimationLibrary", "Rigify")
JUDGED = 4  # one set in so many is measured on the skin, which takes longer than solving it

Judge = Callable[[], dict[str, float]]


def _figures(rig: Any, names: list[str], inside_mm: float, ground: list[Any]) -> dict[str, float]:
    take = judge.record(rig, names, takes.frames_of(rig))
    peak = judge.measure().peak_acceleration(take)
    return judge.measure().feet(take, ground) | {"inside_mm": inside_mm, "peak": peak}


def sit(rig: Any, names: list[str], seed: int) -> Judge:
    seat, others = seating.seeded(seed, api.setup_character(rig).size)
    api.add_beat(rig, "SIT", target=seat)
    api.add_beat(rig, "STAND_UP")
    return lambda: _figures(
        rig, names, seating.depth_mm(rig, names, takes.frames_of(rig)[::8], seat)[0], [] if others else [seat]
    )


def door(rig: Any, names: list[str], seed: int) -> Judge:
    leaf, wall, _, _ = doorways.seeded(seed, api.setup_character(rig).size)
    api.add_beat(rig, "DOOR", target=leaf)
    return lambda: _figures(
        rig, names, -doorways.gaps_mm(rig, names, takes.frames_of(rig)[::3], [leaf, wall]).min(), []
    )


def give(rig: Any, names: list[str], seed: int) -> Judge:
    other, _, item, _ = giving.seeded(rig, seed, "mannequin")

    def judged() -> dict[str, float]:
        frame = giving.passing_frame(other)
        return _figures(rig, names, -giving.gaps_mm(rig, other, item, range(frame - 9, frame + 10, 6))[:, :2].min(), [])

    return judged


def climb(rig: Any, names: list[str], seed: int) -> Judge:
    site = climbing.seeded(rig, seed)

    def judged() -> dict[str, float]:
        figures = climbing.judged(rig, names, site)
        return figures | {"peak": figures["peak_acceleration"]}

    return judged


def cross(rig: Any, names: list[str], seed: int) -> Judge:
    things, walls = hurdles.seeded(rig, seed)
    return lambda: hurdles.figures(rig, names, things, walls)


KINDS = {"sit": sit, "door": door, "give": give, "climb": climb, "cross": cross}


def _saved(body: str, folder: str) -> tuple[str, str, list[str]]:
    stage.fresh_scene()
    rig, names = (rigs.generate_rigify(), rigs.RIGIFY_NAMES) if body == "Rigify" else studio.load(body)
    api.setup_character(rig)
    path = str(Path(folder) / f"{body}.blend")
    bpy.ops.wm.save_as_mainfile(filepath=path, copy=True)
    return path, rig.name, names


def _sweep(kind: str, body: str, saved: tuple[str, str, list[str]]) -> None:
    path, name, names = saved
    seeds = range(FIRST_SEED + BODIES.index(body), FIRST_SEED + SETS, len(BODIES))
    speeds = []
    found = []
    for count, seed in enumerate(seeds):
        bpy.ops.wm.open_mainfile(filepath=path)
        rig = stage.activate(bpy.data.objects[name])
        judged = KINDS[kind](rig, names, seed)
        start = time.process_time()
        try:
            api.solve_take([rig])
        except api.FootworkError as error:
            print(f"Refused {kind} {seed}: {error}", flush=True)
            continue
        cast = [obj for obj in bpy.data.objects if obj.footwork.beats]
        speeds.append(sum(len(takes.frames_of(each)) for each in cast) / 30 / (time.process_time() - start))
        if not count % JUDGED:
            found.append(judged())
    worst = [max(0.0, *(each[key] for each in found)) for key in ("slide_mm", "sink_mm", "inside_mm", "peak")]
    row(kind, body, f"{len(speeds)} of {len(seeds)}", float(np.median(speeds)), *(f"{each:.1f}" for each in worst))


def main() -> None:
    row("Beat", "Body", "Solved", "Times real time", "Slide, mm", "Sink, mm", "Skin inside, mm", "Peak, m/s²")
    with tempfile.TemporaryDirectory() as folder:
        files = {body: _saved(body, folder) for body in BODIES}
        for kind in os.environ.get("FOOTWORK_KINDS", " ".join(KINDS)).split():
            for body, saved in files.items():
                _sweep(kind, body, saved)


run(main)
