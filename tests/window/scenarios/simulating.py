"""Make Physical from its panel. These run inside Blender: see driver.py."""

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
        scene.footwork.show_path = scene.footwork.show_timing = scene.footwork.show_ghosts = False
        api.add_pass(rig(), "PHYSICS", frame_start=20, frame_end=60, quality="DRAFT", samples=600)  # too many to finish
        scene.frame_set(30)
        api.add_push(rig()).force = 900
        api.share_settings(rig())
        bpy.ops.ed.undo_push(message="Set")
    yield from user.look((-0.3, -1.0, 0.85), 4.2, Euler((1.4, 0, 0.3)))
    yield from user.toggle_panel("passes")
    yield from user.click_button("solve_take")
    yield from user.until(lambda: Running.active and Running.active[0].time_left())
    yield from user.screenshot("simulating")
    yield from user.press("ESC")
    yield from user.finish_job()
    assert not rig().footwork.physics_bake

    rig().footwork.passes[0].physics.samples = 12
    yield from user.click_button("solve_take")
    yield from user.finish_job()
    yield from user.scroll("WHEELDOWNMOUSE")
    scene.frame_set(42)
    yield from user.screenshot("physics")
    rig().footwork.passes[0].physics.show_body = True
    yield from user.wait(30)
    yield from user.screenshot("body")
    yield from user.click_button("keep_what_worked")
    yield from user.until(lambda: "the rest of the range" in rig().footwork.passes[0].physics.outcome)
    yield from user.finish_job()
    for _ in range(2):
        yield from user.undo()
    assert not rig().footwork.physics_bake
