"""Locomotion sets, and their export: python tools/dev.py bench games. It needs Node."""

import tempfile
import time
from pathlib import Path

import numpy as np
from common import row, run
from footwork import api
from support import engine, judge, loops

RIGS = "human-female", "kenney", "Rogue", "Rigify", "hound", "Fox", "horse", "rex", "spider"


def locomotion_set(name: str, folder: Path) -> None:
    rig, record = loops.character(name)
    start = time.perf_counter()
    made = api.make_locomotion_set(rig, in_place=False).actions
    middle = time.perf_counter()
    api.export(rig, folder / "set.glb", "SET")
    end = time.perf_counter()
    found = engine.opened(folder / "set.glb")
    miss = max(loops.miss_in_engine(rig, found, each.name, each) for each in made[1::4])
    feet = judge.measure().feet
    figures = [feet(record(loops.play(rig, each))) for each in made]
    seams = np.array([loops.seam(rig, each) for each in made[:17]])
    pairs = [(ring[at - 1], ring[at]) for ring in (made[1:9], made[9:17]) for at in range(8)]
    blends = np.array([feet(record(loops.blended(rig, *pair, 2)))["slide_mm"] for pair in pairs])
    worst = (float(max(each[figure] for each in figures)) for figure in ("slide_mm", "sink_mm"))
    blending = float(blends.max()), int((blends <= 30).sum())
    row(
        name,
        middle - start,
        end - middle,
        *worst,
        *seams.max(axis=0).tolist(),
        *blending,
        len(found["errors"]),
        1e3 * miss,
    )


def main() -> None:
    row("Rig", "Made s", "Exported s", "Slide", "Sink", "Seam", "Jolt", "Blend", "Of 16 within 30", "Errors", "Miss mm")
    for name in RIGS:
        with tempfile.TemporaryDirectory() as folder:
            locomotion_set(name, Path(folder))
    rig, record = loops.character("human-female")
    action = api.make_cycle(rig, "RUN", 3.2, np.pi / 2, in_place=False).action
    figures = judge.measure().feet(record(loops.laps(loops.play(rig, action))))
    row("A sideways run", float(loops.velocity(rig, action)[0]), figures["slide_mm"], figures["sink_mm"])


run(main)
