"""Walks through seeded furnished rooms: python tools/dev.py bench rooms"""

import os

import numpy as np
from common import row, run
from footwork import api
from support import clips, judge, rooms, stage

COUNT = int(os.environ.get("FOOTWORK_ROOMS", "50"))


def figures(rig: object, names: list[str], plan: rooms.Room) -> dict[str, float] | None:
    obstacles = rooms.build(rig, plan)
    try:
        bake = api.walk_to(rig)
    except api.FootworkError as error:
        print(error)
        return None
    frames = range(bake.frame_start, bake.frame_end + 1)
    take, (off_mark, off_facing) = judge.record(rig, names, frames), rooms.arrival(rig, names, frames[-1], plan.goal)
    walk = rooms.walk_behind(rig, bake)
    return judge.measure().feet(take) | {
        "off_mark": 100 * off_mark,
        "off_facing": off_facing,
        "collisions": len(rooms.collisions(rig, names, frames, obstacles)),
        "peak": judge.measure().peak_acceleration(take),
        "joins": clips.join_ratios(walk, take),
        "generated": walk.generated_share,
        "turns": rooms.turns(api.find_route(rig)),
    }


def main() -> None:
    row(
        *("Rig", "Library", "Solved", "3 turns or more", "Arrival, cm / °", "Frames in an obstacle"),
        *("Slide / sink / hover, mm", "Stance share", "Peak, m/s²", "Joins: median / worst / over 1.2", "Generated"),
    )
    for name in ("human-female", "Rogue"):
        stage.fresh_scene()
        rig, names = rooms.at_rest(name)
        rooms.make_solid(rig)
        half_width = rooms.half_width(rig, names)
        plans = [rooms.room(seed, half_width) for seed in range(COUNT)]
        for library in ("locomotion-accad", "locomotion-cmu16", "generated"):
            clips.give(rig, [] if library == "generated" else clips.folder(library))
            found = [each for plan in plans if (each := figures(rig, names, plan))]
            of = {key: np.hstack([each[key] for each in found]) for key in found[0]}
            shares, joins = of["stance_share"][of["turns"] > 0], of["joins"]
            row(
                *(name, library, f"{len(found)} of {COUNT}", (of["turns"] >= 3).sum()),
                f"{of['off_mark'].max():.1f} / {of['off_facing'].max():.1f}",
                of["collisions"].sum(),
                " / ".join(f"{of[key].max():.1f}" for key in ("slide_mm", "sink_mm", "hover_mm")),
                f"{shares.min():.2f} to {shares.max():.2f}",
                f"{of['peak'].max():.0f}",
                f"{np.median(joins):.2f} / {joins.max():.2f} / {(joins > 1.2).sum()} of {len(joins)}",
                f"{of['generated'][of['turns'] > 0].mean():.0%}",
            )


run(main)
