"""A furnished room with a take of GO, CLIP, PICK_UP and PUT_DOWN: python tools/dev.py bench take"""

import itertools
import os
import resource
import time
from typing import Any

import bpy
from common import row, run, seconds
from footwork import api
from footwork.scene.keys.actions import curves_of
from support import rooms, stage, takes

FEW = 20
MANY = int(os.environ.get("FOOTWORK_BEATS", "200"))


def solved_shot(count: int) -> tuple[Any, float]:
    """Returns the character, and the seconds that its first solve has taken."""
    stage.fresh_scene()
    rig, _ = rooms.at_rest("human-female")
    takes.furnished_shot(rig, count)
    start = time.perf_counter()
    api.solve_take(rig)
    return rig, time.perf_counter() - start


def move_last_target(rig: Any) -> tuple[float, int]:
    """Returns the seconds, and the most beats that were keyed again."""
    place = rig.footwork.beats[-1].target.location
    steps = itertools.count(1)
    home = place.x
    rewritten = []

    def move() -> None:
        before = takes.result_ids(rig)
        place.x = home + 0.03 * next(steps)
        api.solve_take(rig)
        rewritten.append(sum(old != new for old, new in zip(before, takes.result_ids(rig), strict=True)))

    return seconds(move), max(rewritten)


def solve_nothing(rig: Any) -> float:
    before = takes.result_ids(rig)
    took = seconds(lambda: api.solve_take(rig))
    assert takes.result_ids(rig) == before
    return took


def sees_a_moved_vertex(rig: Any) -> bool:
    bpy.data.objects["Furniture 6"].data.vertices[0].co.x -= 0.2
    return bool(api.stale_reasons(rig))


def main() -> None:
    solved_shot(4)  # builds the generated steps, which every later solve shares
    row("Beats", "Frames", "First solve, s", "Last target moved, s", "Beats rewritten", "Nothing stale, ms", "Vertex")
    firsts = []
    for count in (FEW, MANY):
        rig, first = solved_shot(count)
        firsts.append(first)
        moved, rewritten = move_last_target(rig)
        idle = 1000 * solve_nothing(rig)
        seen = "seen" if sees_a_moved_vertex(rig) else "missed"
        row(count, len(takes.frames_of(rig)), first, moved, rewritten, idle, seen)
    print(f"{MANY} beats cost {firsts[1] / firsts[0]:.1f} times what {FEW} do")
    keys = sum(len(curve.keyframe_points) for action in bpy.data.actions for curve in curves_of(action))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(f"The peak of memory is {peak:.1f} GB, with {keys:,} keys")


run(main)
