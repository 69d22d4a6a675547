"""Make Physical from its panel. These run inside Blender: see driver.py."""

import threading

import bpy
from footwork import api
from footwork.scene.jobs import Running
from mathutils import Euler

from .footprints import rig


def make_physical(user):
    scene = bpy.context.scene
    with user.context():
        api.add_character()
        bpy.ops.footwork.add_path()
        bpy.ops.footwork.bake_footprints()
        scene.footwork.tool, scene.footwork.show_path, scene.footwork.show_timing = "PHYSICS", False, False
        physics = rig().footwork.physics
        physics.use_range, physics.frame_start, physics.frame_end = True, 20, 60
        physics.quality, physics.samples = "DRAFT", 600  # too many to finish before Esc
        scene.frame_set(30)
        api.add_push(rig()).force = 900
        bpy.ops.ed.undo_push(message="Set")
    yield from user.look((-0.3, -1.0, 0.85), 4.2, Euler((1.4, 0, 0.3)))
    yield from user.click_button("simulate")
    yield from user.until(lambda: Running.active and Running.active[0].time_left())
    yield from user.screenshot("simulating")
    yield from user.press("ESC")
    yield from user.until(lambda: not Running.active)
    assert not rig().footwork.physics_bake
    assert not any(thread.name.startswith("Footwork") for thread in threading.enumerate())

    rig().footwork.physics.samples = 12
    yield from user.click_button("simulate")
    yield from user.until(lambda: rig().footwork.physics_bake and not Running.active)
    scene.frame_set(42)
    yield from user.screenshot("physics")
    rig().footwork.physics.show_body = True
    yield from user.wait(30)
    yield from user.screenshot("body")
    yield from user.click_button("keep_what_worked")
    yield from user.until(lambda: "the rest of the range" in rig().footwork.physics.outcome)
    for _ in range(2):
        yield from user.undo()
    assert not rig().footwork.physics_bake
