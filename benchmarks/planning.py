"""The behaviour planner, for one mannequin and for crowds: python tools/dev.py bench planning"""

import os
import resource
import time

import bpy
import numpy as np
from common import row, run, seconds
from footwork import api
from footwork.demo.sets import add_obstacle
from footwork.solvers.behaviour.search import Effort, search
from support import plans, rooms, stage

CROWDS = [int(count) for count in os.environ.get("FOOTWORK_CROWDS", "10 100 300").split()]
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


def crowd(count: int) -> None:
    """At one character to 18 m², each with a goal about 20 m away in any direction."""
    scene = stage.fresh_scene()
    rig, area, random = api.add_character(), stage.empty("Area"), np.random.default_rng(0)
    area.empty_display_size = np.sqrt(18 * count) / 2
    rigs = api.scatter(rig, count, area)
    bpy.data.batch_remove([rig, *rig.children])
    taken = [each.location.xy[:] for each in rigs]
    for each in rigs:
        while True:
            way = np.exp(1j * random.uniform(0, 2 * np.pi))
            goal = np.add(each.location.xy, (19.5 * way.real, 19.5 * way.imag))
            if np.linalg.norm(taken - goal, axis=1).min() > 2:
                break
        taken.append(goal)
        each.footwork.goal.location.xy = goal
    start, result = time.perf_counter(), api.plan(rigs)
    took, peak = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    ends = [bake.frame_end for bake in result.bakes.values()]
    touching = plans.touching_pairs(rigs, range(1, max(ends), 2))
    row(
        *(count, len(ends), f"{np.mean(ends) / scene.render.fps:.0f} s", f"{took:.0f} s", f"{took / count:.2f} s"),
        *(f"{peak:.2f} GB", len(touching)),
    )
    for note in result.notes:
        print(note)


def main() -> None:
    row("Characters", "Planned", "Motion each", "Planned and keyed", "Each", "Memory", "Touching")
    for count in CROWDS:
        crowd(count)
    print()
    crossing()  # last, since the straight-line search takes the most memory


run(main)
