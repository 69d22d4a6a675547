"""A hound, with the mouse. These run inside Blender: see driver.py."""

import bpy
from footwork.panels import watcher
from footwork.scene.jobs import Running
from footwork.scene.set.prints import read_prints
from mathutils import Euler


def rig():
    return bpy.data.objects["Hound"]


def click_prints(user):
    yield from user.click_button("add_character", having="QUADRUPED")
    yield from user.look((0, -3, 0.2), 7, Euler((1.0, 0, 1.35)))
    yield from user.click_button("place_footprints")
    for gait, place in (("W", (0, -1.2, 0)), ("T", (0.4, -3.6, 0)), ("J", (0.5, -4.8, 0))):
        yield from user.press(gait)
        yield from user.click(*user.on_screen(place))
    yield from user.press("RET")
    prints, objects = read_prints(rig(), bpy.context.scene)
    assert set(prints.sides) == {0, 1, 2, 3}
    yield from user.until(lambda: watcher.snapshot(rig()))
    assert not watcher.snapshot(rig()).problems
    yield from user.click_button("solve_take")
    yield from user.until(lambda: rig().footwork.bake and not Running.active)
    bpy.context.scene.frame_set(60)
    yield from user.screenshot("hound")

    name = objects[10].name
    yield from user.click(*user.on_screen(prints.positions[10]))
    assert bpy.context.view_layer.objects.active.name == name
    yield from user.press("G")
    yield from user.press("X")
    yield from user.type("1.4")
    yield from user.press("RET")
    yield from user.until(lambda: watcher.snapshot(rig()).problems)
    yield from user.screenshot("hound_out_of_reach")
    yield from user.undo()
    yield from user.until(lambda: not watcher.snapshot(rig()).problems)
