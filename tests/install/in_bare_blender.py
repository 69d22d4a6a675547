"""Installs the zip named by the first argument in a bpy that has nothing else, and uses it."""

import importlib.util
import os
import sys
import threading
import time
import traceback

import bpy

MODULE = "bl_ext.user_default.footwork"


def character(x, goal=None):
    bpy.context.scene.cursor.location.x = x
    bpy.ops.object.empty_add(location=goal or (0, 0, 0))
    marker = bpy.context.object
    bpy.ops.footwork.add_character()
    bpy.context.object.footwork.goal = marker
    return bpy.context.object


def place(rig, bone, frame):
    bpy.context.scene.frame_set(frame)
    return rig.matrix_world @ rig.pose.bones[bone].head


def clicked(job_of):
    """Runs a job as a window does, in the resident worker."""
    running = importlib.import_module(f"{MODULE}.scene.jobs").Running(job_of(importlib.import_module(f"{MODULE}.api")))
    while not running.advance(0.05):
        assert threading.active_count() == 1
        time.sleep(0.02)
    assert running.worker, "the worker was never asked"
    running.finish()


def take(rig):
    footwork = bpy.ops.footwork
    footwork.add_beat(kind="WAIT", seconds=0.5)
    footwork.add_beat(kind="GO", target=rig.footwork.goal.name)
    goal = rig.footwork.beats[1].target
    for y in (-2, -3):
        goal.location.y = y
        bpy.context.view_layer.update()
        clicked(lambda api: api.solve_take_job(rig))
        assert (place(rig, "pelvis", rig.footwork.beats[1].frame_end) - goal.location).xy.length < 0.05


def other_solvers(stepper):
    footwork = bpy.ops.footwork
    stepper.footwork.physics.quality = "DRAFT"
    clicked(lambda api: api.simulate_job(stepper, 10, 18))
    assert stepper.footwork.physics.outcome == "Frames 10 to 18 are simulated."
    for operator, x in ((footwork.walk_to, 5), (footwork.plan, 10)):
        bpy.context.scene.frame_set(1)
        rig = character(x, (x + 1, -3, 0))
        operator()
        assert (place(rig, "pelvis", 250) - rig.footwork.goal.location).xy.length < 0.05
    rig = character(15, (15.4, -0.5, 0.6))
    footwork.add_pin(bone="hand.L", target=rig.footwork.goal.name)
    clicked(lambda api: api.bake_pins_job(rig, 1, 5))
    assert (place(rig, "hand.L", 3) - rig.footwork.goal.location).length < 0.001
    footwork.check_motion(frame_start=1, frame_end=5)


def main(archive, solvers):
    assert not any(map(importlib.util.find_spec, ("scipy", "pybullet", "footwork")))
    bpy.ops.extensions.package_install_files(filepath=archive, repo="user_default", enable_on_install=False)
    began = time.perf_counter()
    bpy.ops.preferences.addon_enable(module=MODULE)
    print(f"Enabled for the first time in {time.perf_counter() - began:.2f} s")
    assert "scipy" not in sys.modules, "enabling must be quick"
    stepper = character(0)
    bpy.ops.footwork.add_path()
    bpy.ops.footwork.save_preset(name="Hero")
    bpy.ops.footwork.bake_footprints()
    take(character(-5, (-5, -2, 0)))
    if solvers == "all":
        other_solvers(stepper)
    bpy.ops.preferences.addon_disable(module=MODULE)
    assert not hasattr(bpy.context.scene, "footwork")
    print("WALKED", place(stepper, "pelvis", 250).xy.length, sys.modules["scipy"].__file__)


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except BaseException:
        traceback.print_exc(file=sys.stdout)
    sys.stdout.flush()
    os._exit(0)
