"""The beats that use the set, on seeded sets: python tools/dev.py bench acting

FOOTWORK_SETS is how many for each kind, shared between the bodies, and FOOTWORK_KINDS and FOOTWORK_BODIES choose.
"""

import os
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import bpy
import numpy as np
from common import row, run
from footwork import api
from support import climbing, doorways, giving, hurdles, judge, rigs, seating, stage, studio, takes

SETS = int(os.environ.get("FOOTWORK_SETS", "200"))
FIRST_SEED = int(os.environ.get("FOOTWORK_SEED", "7000"))
BODIES = os.environ.get("FOOTWORK_BODIES", "human-female AnimationLibrary Rigify").split()
JUDGED = int(os.environ.get("FOOTWORK_JUDGED", "1"))  # one set in so many is measured on the skin, which is slow
LIMITS = {"slide_mm": 5, "sink_mm": 5, "inside_mm": 10, "in_seat_mm": 30, "peak": 120}

Judge = Callable[[], dict[str, float]]


class Body(NamedTuple):
    rig: Any
    names: list[str]
    size: float


def _figures(body: Body, inside_mm: float, ground: list[Any]) -> dict[str, float]:
    take = judge.record(body.rig, body.names, takes.frames_of(body.rig))
    peak = judge.measure().peak_acceleration(take)
    return judge.measure().feet(take, ground) | {"inside_mm": inside_mm, "peak": peak}


def sit(body: Body, seed: int) -> Judge:
    rig, names, size = body
    seat, others = seating.seeded(seed, size)
    api.add_beat(rig, "SIT", target=seat)
    api.add_beat(rig, "STAND_UP")

    def judged() -> dict[str, float]:
        frames = takes.frames_of(rig)[::8]
        depths = [seating.depth_mm(rig, names, frames, each)[0] for each in others or [seat]]
        return _figures(body, max(depths[1:], default=0), [] if others else [seat]) | {"in_seat_mm": depths[0]}

    return judged


def door(body: Body, seed: int) -> Judge:
    rig, names, size = body
    leaf, wall, _, _ = doorways.seeded(seed, size)
    api.add_beat(rig, "DOOR", target=leaf)
    return lambda: _figures(body, -doorways.gaps_mm(rig, names, takes.frames_of(rig)[::3], [leaf, wall]).min(), [])


def give(body: Body, seed: int) -> Judge:
    other, _, item, _ = giving.seeded(body.rig, seed, "mannequin")
    for each in (body.rig, other):
        _warm_up(each)

    def judged() -> dict[str, float]:
        frame = giving.passing_frame(other)
        return _figures(body, -giving.gaps_mm(body.rig, other, item, range(frame - 9, frame + 10, 6))[:, :2].min(), [])

    return judged


def climb(body: Body, seed: int) -> Judge:
    site = climbing.seeded(body.rig, seed)

    def judged() -> dict[str, float]:
        figures = climbing.judged(body.rig, body.names, site)
        return figures | {"peak": figures["peak_acceleration"]}

    return judged


def cross(body: Body, seed: int) -> Judge:
    things, walls = hurdles.seeded(body.rig, seed, body.size)
    return lambda: hurdles.figures(body.rig, body.names, things, walls)


KINDS = {"sit": sit, "door": door, "give": give, "climb": climb, "cross": cross}


def _loaded(name: str) -> Body:
    stage.fresh_scene()
    rig, names = (rigs.generate_rigify(), rigs.RIGIFY_NAMES) if name == "Rigify" else studio.load(name)
    body = Body(rig, names, api.setup_character(rig).size)
    _warm_up(rig)
    return body


def _warm_up(rig: Any) -> None:
    """Has the character measured, as any earlier solve would. Its own beats are left unsolved."""
    beats = list(rig.footwork.beats)
    for beat in beats:
        beat.use = False
    api.add_beat(rig, "WAIT", seconds=0.1)
    api.solve_take([rig])
    api.remove_beat(rig, len(beats))
    for beat in rig.footwork.beats:
        beat.use = True


def _strike(kept: set[Any]) -> None:
    for obj in bpy.data.objects:
        while obj.footwork.beats:
            api.remove_beat(obj, len(obj.footwork.beats) - 1)
    bpy.context.scene.footwork.ground = None
    bpy.data.batch_remove([obj for obj in bpy.data.objects if obj not in kept])


def _sweep(kind: str, name: str, body: Body) -> None:
    seeds = range(FIRST_SEED + BODIES.index(name), FIRST_SEED + SETS, len(BODIES))
    kept = set(bpy.data.objects)
    speeds = []
    found = []
    for count, seed in enumerate(seeds):
        _strike(kept)
        judged = KINDS[kind](body, seed)
        start = time.process_time()
        try:
            api.solve_take([body.rig])
        except api.FootworkError as error:
            print(f"Refused {kind} {seed}: {error}", flush=True)
            continue
        cast = [obj for obj in bpy.data.objects if obj.footwork.beats]
        speeds.append(sum(len(takes.frames_of(each)) for each in cast) / 30 / (time.process_time() - start))
        if not count % JUDGED:
            figures = judged()
            found.append([max(figures.get(key, 0.0), 0.0) for key in LIMITS])
            for key in (key for key, limit in LIMITS.items() if figures.get(key, 0.0) > limit):
                print(f"Over the limit, {kind} {seed}: {key} {figures[key]:.1f}", flush=True)
    _strike(kept)
    within = (np.array(found) <= list(LIMITS.values())).all(axis=1).sum()
    worst = (f"{each:.1f}" for each in np.max(found, axis=0))
    row(kind, name, f"{len(speeds)} of {len(seeds)}", f"{within} of {len(found)}", float(np.median(speeds)), *worst)


def main() -> None:
    row("Beat", "Body", "Solved", "Within the limits", "Times real time", *LIMITS)
    for name in BODIES:
        body = _loaded(name)
        for kind in os.environ.get("FOOTWORK_KINDS", " ".join(KINDS)).split():
            _sweep(kind, name, body)


run(main)
