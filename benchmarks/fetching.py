"""30 seeded pick-and-place tasks on human-female: python tools/dev.py bench fetching"""

import os
import time

import numpy as np
from common import row, run
from footwork import api
from support import fetching, judge, rooms, stage

COUNT = int(os.environ.get("FOOTWORK_TASKS", "30"))


def main() -> None:
    stage.fresh_scene()
    (rig, names), found = rooms.at_rest("human-female"), []
    for seed in range(COUNT):
        item, destination, obstacles = fetching.task(seed)
        start = time.perf_counter()
        try:
            bake = api.pick_and_place(rig, item, destination)
        except api.FootworkError as error:
            print(seed, error)
            continue
        took, figures = time.perf_counter() - start, fetching.figures(rig, names, bake, item, destination, obstacles)
        take = judge.record(rig, names, fetching.frames_of(bake))
        found.append(
            figures | judge.measure().feet(take) | {"seconds": took, "peak": judge.measure().peak_acceleration(take)}
        )
        if figures["collisions"] or bake.notes or max(figures["grip"], figures["miss"] / 5) > 1:
            print(seed, figures, bake.notes)
    worst = {key: max(each[key] for each in found) for key in found[0]}
    row(
        "Solved",
        "Grip, mm",
        "Set down, mm",
        "Frames in an obstacle",
        "Slide / sink, mm",
        "Peak: body / item, m/s²",
        "Median time",
    )
    row(
        *(
            f"{len(found)} of {COUNT}",
            f"{worst['grip']:.2f}",
            f"{worst['miss']:.2f}",
            sum(each["collisions"] for each in found),
        ),
        f"{worst['slide_mm']:.1f} / {worst['sink_mm']:.1f}",
        f"{worst['peak']:.0f} / {worst['kink']:.0f}",
        f"{np.median([each['seconds'] for each in found]):.1f} s",
    )


run(main)
