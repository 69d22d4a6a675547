"""Make Physical from its panel. These run inside Blender: see driver.py."""

import bpy
from footwork import api
from footwork.demo.sets import add_prop
from footwork.scene.jobs import Running
from mathutils import Euler, Vector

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


def shove_into_a_box(user):
    with user.context():
        box = add_prop("Box", (0, 1.1, 0), (0.5, 0.5, 0.9))
    yield from user.look((0, 0.8, 0.7), 5, Euler((1.35, 0, 1.3)))
    yield from user.click_button("add_character")
    with user.context():
        api.add_beat(rig(), "WAIT", seconds=0.3)
    yield from user.add_beat("FALL")
    yield from user.screenshot("collapse")
    yield from user.click_button("push_beat")
    yield from user.fill_in(r"beats\[1\]\.force", "650")
    yield from user.add_beat("STAND_UP")
    yield from user.select((box, box.location + Vector((0.25, 0, 0.5))))
    yield from user.toggle_panel("set")
    yield from user.fill_in(r"prop\.mass", "3")
    yield from user.solve()
    assert not (yield from user.settle(rig()))
    yield from user.choose_beat(1)
    bpy.context.scene.frame_set(24)
    yield from user.screenshot("fall")
    assert box.matrix_world.translation.y > 1.2
    for _ in range(3):  # the choice of a beat is a step too
        if box.animation_data:
            yield from user.undo()
            box = bpy.data.objects["Box"]
    assert not box.animation_data and box.footwork.prop.mass == 3
