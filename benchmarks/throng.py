"""The crowd that crowds.py times. Run by itself, on the released commit, it prints the seconds for so many."""

import sys
import time
from typing import Any

import bpy
import numpy as np
from common import run
from footwork import api
from support import stage

WAY = 22.5  # metres, which take about 20 s


def throng(count: int) -> list[Any]:
    """At 24 fps and one character to 18 m², each with a goal in any direction."""
    stage.fresh_scene().render.fps = 24
    rig, area, random = api.add_character(), stage.empty("Area"), np.random.default_rng(0)
    area.empty_display_size = np.sqrt(18 * count) / 2
    rigs = api.scatter(rig, count, area)
    bpy.data.batch_remove([rig, *rig.children])
    taken = np.array([each.location.xy[:] for each in rigs])
    for each in rigs:
        while True:
            way = WAY * np.exp(1j * random.uniform(0, 2 * np.pi))
            goal = np.add(each.location.xy, (way.real, way.imag))
            if np.linalg.norm(taken - goal, axis=1).min() > 2:
                break
        taken = np.vstack([taken, goal])
        each.footwork.goal.location.xy = goal
    return rigs


def main() -> None:
    rigs = throng(int(sys.argv[1]))
    start = time.perf_counter()
    api.plan(rigs)
    print(time.perf_counter() - start)


if __name__ == "__main__":
    run(main)
