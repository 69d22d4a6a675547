"""The behaviour planner in a yard: python tools/dev.py bench planning"""

import time

import numpy as np
from common import row, run, seconds
from footwork import api
from footwork.demo.sets import add_obstacle
from footwork.solvers.behaviour.search import Effort, search
from support import plans, rooms, stage

BUDGET = 3_000_000


def yard() -> list[object]:
    """Three U-shaped walls that open toward the start, and 20 boxes that cross the way to and fro."""
    boxes, random = [], np.random.default_rng(0)
    for x, y in ((8, 0.5), (16, -2.5), (24, 1.5)):
        boxes += [add_obstacle("Wall", (x, y), (0.2, 6, 2))]
        boxes += [add_obstacle("Wall", (x - 1.5, y + side), (3, 0.2, 2)) for side in (-3, 3)]
    for x in np.resize([2, 3.5, 9.5, 11.5, 17.5, 19.5, 26, 27.5], 20):
        period, phase = random.uniform(500, 800), random.uniform(0, 2)
        boxes.append(
            plans.moving_box("Cart", {round(period * (lap - phase)): (x, 12 * (-1) ** lap) for lap in range(10)})
        )
    return boxes


def crossing() -> None:
    stage.fresh_scene()
    rig, boxes = api.add_character(), yard()
    rig.rotation_euler.z = np.pi / 2
    api.place_goal(rig, (30, 0, 0))
    traveller, query, _ = plans.searching(rig)

    def guided() -> object:
        return search(query, traveller.atlas.guide(query.start, query.goals, query.ends), BUDGET, Effort())

    outcome, took = guided(), seconds(guided)
    row(
        "The cheapest plan, with the navigation guide",
        f"{took:.2f} s",
        f"{outcome.expanded:,} states",
        f"cost {outcome.cost:.2f}",
    )
    start, plain = time.perf_counter(), search(query, traveller.atlas.straight_guide(query.goals), BUDGET, Effort())
    slow = time.perf_counter() - start
    found = f"cost {plain.cost:.2f}" if np.isfinite(plain.cost) else "unfinished"
    row(
        "The same with a straight-line guide",
        f"{slow:.2f} s",
        f"{plain.expanded:,} states",
        found,
        f"{slow / took:.0f} x",
    )
    bake = plans.planned(rig)

    def plan() -> None:
        api.remove_beat(rig, 0)  # or nothing would be stale
        api.place_goal(rig, (30, 0, 0))
        api.plan(rig, 1)

    hits = rooms.collisions(rig, stage.PLAIN_NAMES, plans.frames_of(bake), boxes)
    row(
        "Plan, with reading and keying",
        f"{seconds(plan, 3):.2f} s",
        f"{bake.frame_end} frames",
        f"{len(hits)} in an obstacle",
    )


run(crossing)
