"""Laying and baking footprints with the mouse. These run inside Blender: see driver.py."""

import threading

import bpy
import numpy as np
from footwork import api
from footwork.demo.sets import add_ground, add_prism, stair_profile
from footwork.panels import watcher
from footwork.panels.viewport import diagram
from footwork.scene.jobs import Running
from footwork.scene.set.curves import add_curve
from footwork.scene.set.prints import read_prints
from mathutils import Euler
from support import judge
from support.tools import Task


def rig():
    return bpy.data.objects["Mannequin"]


def action():
    return rig().footwork.bake


def prints():
    return read_prints(rig(), bpy.context.scene)


def walked():
    scene = bpy.context.scene
    scene.frame_set(rig().footwork.beats[-1].frame_end)
    distance = (rig().matrix_world @ rig().pose.bones["pelvis"].head).xy.length
    scene.frame_set(1)
    return distance


def bake(user):
    before = action() and action().session_uid
    yield from user.click_button("solve_take")
    yield from user.until(lambda: action() and action().session_uid != before and not Running.active)


def first_walk(user):
    yield from user.click_button("add_character")
    yield from user.click_button("add_path", 0.7)
    count = len(prints()[0])
    assert count > 8
    yield from bake(user)
    assert walked() > 6
    bpy.context.scene.frame_set(84)
    yield from user.look((1.2, -3.6, 0.5), 7.5, Euler((1.15, 0, 1.25)))
    yield from user.screenshot("first_walk")

    yield from user.undo()
    assert not action() and len(prints()[0]) == count
    yield from user.undo(shift=True)
    assert walked() > 6
    yield from user.undo()
    yield from user.undo()
    assert not len(prints()[0])
    yield from user.undo()
    assert not len(bpy.data.objects)


def click_and_edit(user):
    with user.context():
        add_ground(add_prism("Stairs", np.vstack([(-2, 0), stair_profile(1.5, 3, 0.3, 0.17), (9, 0.51)]), 2.4))
        api.add_character().rotation_euler.z = np.pi / 2
        bpy.ops.ed.undo_push(message="Set")
    yield from user.look((3.4, -0.4, 0.4), 7.5, Euler((1.05, 0, -0.5)))
    yield from user.click_button("place_footprints")
    clicks = [
        (0.5, 0),
        (1.15, 0),
        (1.65, 0.17),
        (1.93, 0.34),
        (2.35, 0.51),
        "R",
        (3.1, 0.51),
        (4.1, 0.51),
        "J",
        (5.5, 0.51),
    ]
    for count, click in enumerate(clicks):
        if isinstance(click, str):
            yield from user.press(click)
        else:
            yield from user.click(*user.on_screen((click[0], 0.08 if count % 2 == (count > 5) else -0.08, click[1])))
    yield from user.click(*user.on_screen((6.5, 0, 0.51)))
    yield from user.press("BACK_SPACE")
    yield from user.press("RET")
    laid = prints()[0]
    assert len(laid) == 11 and laid.paired[-1] and laid.flight_before[8] > 0
    assert np.allclose(laid.positions[4:7, 2], (0.17, 0.34, 0.51), atol=1e-4), laid.positions
    assert laid.positions[4, 0] + 0.135 < 1.8, "the toes are in the riser"
    yield from user.until(lambda: watcher.snapshot(rig()))
    assert not watcher.snapshot(rig()).problems
    yield from bake(user)

    # Move a print with Blender's own tool: it shows red during the drag, and drops onto the ground after it.
    name = prints()[1][3].name
    yield from user.click(*user.on_screen(laid.positions[3]))
    assert bpy.context.view_layer.objects.active.name == name
    path = watcher.snapshot(rig()).path.path
    yield from user.press("G")
    yield from user.press("X")
    yield from user.type("1.4")
    yield from user.until(lambda: 3 in watcher.snapshot(rig()).problems)
    assert np.abs(watcher.snapshot(rig()).path.path - path).max() > 0.1
    yield from user.press("RET")
    yield from user.until(lambda: abs(bpy.data.objects[name].location.z - 0.51) < 1e-4)
    yield from user.screenshot("impossible_step")
    yield from user.undo()
    yield from user.until(lambda: not watcher.snapshot(rig()).problems)

    # Drag the end of a contact in the diagram, and undo that.
    with user.context():
        layout = diagram.lay_out(bpy.context)
    x, y = layout.bars[4, 2] - 1 + user.region().x, layout.bars[4, 1] + 6 + user.region().y
    yield from user.hold(x, y)
    yield from user.move(x + 3 * layout.pixels_per_frame, y)
    yield from user.release()
    assert np.allclose((prints()[0].lift - laid.lift) * 24, 3 * (np.arange(11) == 4), atol=1e-3)
    yield from user.undo()
    assert np.allclose(prints()[0].lift, laid.lift)

    yield from user.click(*user.on_screen(laid.positions[-1]))
    target = bpy.context.view_layer.objects.active.name
    yield from user.click_button("land_on_frame")
    yield from user.type("130")
    yield from user.press("RET")
    if abs(bpy.data.objects[target].footwork.footprint.land_frame - 130) > 0.01:
        yield from user.press("RET")  # the first only closed the field
    assert abs(bpy.data.objects[target].footwork.footprint.land_frame - 130) < 0.01
    yield from bake(user)
    bpy.context.scene.frame_set(125)
    yield from user.screenshot("timing")


def interrupt_a_bake(user):
    def start():
        yield from user.hover_button("solve_take")
        user.send("LEFTMOUSE", "PRESS")
        user.send("LEFTMOUSE", "RELEASE")
        while not Running.active:
            yield

    def idle():
        return not Running.active and threading.active_count() == 1 and not len(user.window.modal_operators)

    with user.context():
        far = add_curve("Far", np.array([(0, 0, 0), (0, -900, 0)]), bpy.context.scene)
        api.add_beat(api.add_character(), "FOOTPRINTS", curve=far)
        bpy.ops.ed.undo_push(message="Prints")
    yield from start()
    yield from user.press("ESC")
    yield from user.until(idle)
    assert not action()

    yield from start()
    bpy.data.objects.remove(rig())
    yield from user.until(idle)
    assert not len(bpy.data.actions)
    yield from user.press("ESC")  # the message

    with user.context():
        api.add_beat(api.add_character(), "FOOTPRINTS", curve=bpy.data.objects["Far"])
    yield from start()
    bpy.ops.wm.read_homefile(use_empty=True)
    yield from user.until(idle)
    assert not len(bpy.data.actions)


def other_languages(user, *tools):
    """The bpy module is built without translations, so only a real Blender can show this."""
    baked, names = [], set()
    for language in ("en_US", "ja_JP", "es"):
        view = bpy.context.preferences.view
        view.language, view.use_translate_new_dataname = language, True
        yield from user.wait()
        with user.context():
            bpy.ops.mesh.primitive_cube_add()
            names.add(bpy.context.object.name)
            baked.append([])
            for tool in tools:
                bpy.data.batch_remove([*bpy.data.objects, *bpy.data.materials, *bpy.data.actions])
                Task(api.add_character()).do(tool)
                baked[-1].append(judge.keys(rig().animation_data.action))
    assert len(names) == 3 and all(baked[0])
    assert all(judge.same_keys(a, b) and judge.same_keys(a, c) for a, b, c in zip(*baked, strict=True))


def bake_with_what_follows(user):
    with user.context():
        api.add_character()
        bpy.ops.footwork.add_path()
        bpy.ops.footwork.bake_footprints()
        api.place_goal(rig(), (3, -4, 0))
        api.walk_to(rig(), 70)
        bpy.ops.ed.undo_push(message="Set")
    before, moved = judge.joints(rig(), ["foot.L", "foot.R"], range(1, 70)), prints()[1][3]
    bpy.context.scene.frame_set(150)
    yield from user.look(moved.location, 4, Euler((0.5, 0, 1.2)))
    yield from user.select((moved, moved.location))
    yield from user.shift_selected("X", 0.08)
    yield from user.click_button("solve_take")
    yield from user.finish_job()
    assert 0.07 < judge.farthest(judge.joints(rig(), ["foot.L", "foot.R"], range(1, 70)), before) < 0.1
    assert abs(walked() - 5) < 0.02
    yield from user.screenshot("what_follows")
    yield from user.undo()
    assert judge.farthest(judge.joints(rig(), ["foot.L", "foot.R"], range(1, 70)), before) < 1e-5
