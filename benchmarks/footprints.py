"""Speed of the footprint solver on human-female: python tools/dev.py bench footprints"""

import tracemalloc
from typing import Any

import bpy
import numpy as np
from common import row, run, seconds
from footwork import api
from footwork.scene.keys import actions
from footwork.scene.live.prints import Live
from support import judge, stage


def laid(steps: int) -> Any:
    stage.fresh_scene()
    rig = stage.load_character("human-female")[0]
    curve = stage.poly_curve([(0, 0), (0.728 * steps, 0)])
    assert abs(len(api.footprints_from_curve(rig, curve)) - 2 - steps) <= 0.03 * steps
    return rig


def bake_cost(rig: Any, repeats: int) -> tuple[float, float, float]:
    """Seconds for the whole operator, the megabytes that Python and numpy peak at, and the seconds of motion."""
    moved = stage.prints_of(rig)[1][5]

    def bake_again() -> None:
        moved.location.y += 0.002  # or nothing would be stale
        bpy.ops.footwork.bake_footprints()

    took = seconds(bake_again, repeats)
    moved.location.y += 0.002
    tracemalloc.start()
    bake = api.bake_footprints(rig)
    peak = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    return took, peak, (bake.frame_end - bake.frame_start) / 30


def preview_cost(rig: Any) -> float:
    live, objects = Live(), stage.prints_of(rig)[1]
    live.refresh(rig, bpy.context.scene)

    def move() -> None:
        objects[len(objects) // 2].location.y += 0.005
        bpy.context.view_layer.update()
        live.refresh(rig, bpy.context.scene)

    return seconds(move, 21)


def writing_costs(rig: Any) -> tuple[float, float]:
    """The bake's own keys, written in bulk and then one by one."""
    keys = judge.keys(rig.footwork.bake)
    paths = {path: [curve for (own, _), curve in keys.items() if own == path] for path, _ in keys}
    frames = max(map(len, keys.values()))
    moving = {path: curves for path, curves in paths.items() if all(len(curve) == frames for curve in curves)}
    channels = [actions.Channel(path, "Keys", np.stack(curves)[..., 1].T) for path, curves in moving.items()]
    bulk = seconds(lambda: actions.write_channels(actions.new_action("Bulk", rig), channels, 1, frames))

    def one_by_one() -> None:
        rig.animation_data.action = None
        for channel in channels:
            owner, _, name = channel.path.rpartition(".")
            bone = rig.path_resolve(owner)
            for frame, values in enumerate(channel.values.tolist(), 1):
                setattr(bone, name, values)
                bone.keyframe_insert(name, frame=frame)

    return bulk, seconds(one_by_one, 1)


def main() -> None:
    rig = laid(100)
    took, peak, motion = bake_cost(rig, 7)
    preview, (bulk, single) = preview_cost(rig), writing_costs(rig)
    rig = laid(1000)
    long_took, long_peak, _ = bake_cost(rig, 3)
    row("100 steps, solved and keyed", f"{motion / took:.0f} x real time ({took:.2f} s, {peak:.0f} MB)", "50 x")
    row("1,000 steps against 100", f"{long_took / took:.1f} x the time, {long_peak / peak:.1f} x the memory", "12 x")
    row("Preview after moving a print", f"{1e3 * preview:.0f} ms; {1e3 * preview_cost(rig):.0f} ms at 1,000", "50 ms")
    row("Keys against `keyframe_insert`", f"{single / bulk:.0f} x ({1e3 * bulk:.0f} ms, {single:.1f} s)", "100 x")


run(main)
