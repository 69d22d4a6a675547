"""A character's behaviours, and the record of its last plan."""

import json
from typing import Any

import numpy as np

from ..solvers.arrays import Array
from ..solvers.behaviour.kinds import COSTS
from .settings.plans import key_of

MAKER = "PLAN"


def costs_of(rig: Any) -> dict[str, float]:
    """Of the behaviours that are turned on."""
    plan = rig.footwork.plan
    used = (name for name in COSTS if getattr(plan.behaviours, f"use_{key_of(name)}", True))
    costs = {name: getattr(plan.behaviours, f"{key_of(name)}_cost") for name in used}
    return costs | {own.name: own.cost for own in plan.own_behaviours if own.use}


def store(rig: Any, behaviours: list[tuple[str, int]], course: Array, holds: list[tuple[Any, ...]], first: int) -> None:
    """Frames count from `first`. A plan that goes on from the last adds to its record."""
    plan = rig.footwork.plan
    while plan.planned and plan.planned[-1].frame_end > first:
        plan.planned.remove(len(plan.planned) - 1)
    ends = [*(frame for _, frame in behaviours[1:]), len(course) - 1]
    for (name, start), end in zip(behaviours, ends, strict=True):
        row = plan.planned.add()
        row.name, row.frame_start, row.frame_end = name, first + start, first + end
    frames = np.unique(np.r_[0 : len(course) : 4, ends])
    path = [row for row in json.loads(plan.path or "[]") if row[0] < first]
    plan.path = json.dumps(path + np.column_stack([first + frames, course[frames].round(3)]).tolist())
    earlier = [(*row[:3], min(row[3], first)) for row in holds_of(rig) if row[2] < first]
    plan.holds = json.dumps(earlier + [(item, sides, first + start, first + end) for item, sides, start, end in holds])


def forget(rig: Any) -> None:
    plan = rig.footwork.plan
    plan.planned.clear()
    plan.path = plan.holds = ""


def holds_of(rig: Any) -> list[tuple[str, list[int], int, int]]:
    """The item, the sides, and the first and the last frame."""
    return list(map(tuple, json.loads(rig.footwork.plan.holds or "[]")))


def held_on(rig: Any, frame: int) -> dict[str, tuple[int, ...]]:
    """The items that the last plan has in hand then, and in which hands."""
    end = max((row.frame_end for row in rig.footwork.plan.planned), default=0)
    return {
        item: tuple(sides)
        for item, sides, first, last in holds_of(rig)
        if first <= frame < last or last == end <= frame
    }
