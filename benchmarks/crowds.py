"""Crowds, against the released commit's hundred: python tools/dev.py bench crowds. It needs Linux, for /proc."""

import os
import re
import threading
import time
from contextlib import suppress
from pathlib import Path

import bpy
import numpy as np
from common import on_release, row, run
from footwork import api
from footwork.scene.keys import actions
from support import crowds
from throng import throng

COUNTS = [int(count) for count in os.environ.get("FOOTWORK_CROWDS", "100 1000").split()]


class Memory(threading.Thread):
    """Watches the most that Blender and its workers hold together."""

    def __init__(self) -> None:
        super().__init__(daemon=True)
        self.peak = 0.0  # GB
        self.start()

    def run(self) -> None:
        while True:
            with suppress(OSError, TypeError):  # a worker has just ended
                children = Path(f"/proc/self/task/{os.getpid()}/children").read_text().split()
                states = (Path(f"/proc/{pid}/status").read_text() for pid in ("self", *children))
                self.peak = max(self.peak, sum(int(re.search(r"VmRSS:\s*(\d+)", each)[1]) for each in states) / 1e6)
            time.sleep(0.25)


def crowd(count: int, released: float, memory: Memory) -> None:
    rigs = throng(count)
    start, result = time.perf_counter(), api.plan(rigs)
    took = time.perf_counter() - start
    bpy.context.scene.frame_set(100)
    time.sleep(0.5)
    ends = [bake.frame_end for bake in result.bakes.values()]
    keys = [sum(len(each.keyframe_points) for each in actions.curves_of(bake.action)) for bake in result.bakes.values()]
    row(
        count,
        len(ends),
        f"{np.mean(ends) / 24:.1f} s",
        f"{took:.0f} s",
        took / released,
        memory.peak,
        round(np.mean(keys)),
    )
    chosen = [rigs[at] for at in np.random.default_rng(1).permutation(count)[:20]]
    row("Touching", len(crowds.touching_pairs(rigs)), "The worst of 20", crowds.worst_contacts(chosen))
    for note in result.notes:
        print(note)


def main() -> None:
    released = float(os.environ.get("FOOTWORK_RELEASED_SECONDS") or on_release("throng.py", "100"))
    row("100 on the released commit", f"{released:.0f} s")
    row("Characters", "Planned", "Motion each", "Planned and keyed", "Times that", "GB", "Keys each")
    memory = Memory()
    for count in COUNTS:
        crowd(count, released, memory)


run(main)
