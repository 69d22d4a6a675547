"""Planning from the Direct panel. These run inside Blender: see driver.py."""

import bpy
import numpy as np
from footwork import api
from footwork.demo.sets import add_ground, add_obstacle, add_prism
from footwork.scene.jobs import Running
from mathutils import Euler

from .footprints import action, rig


def plan_a_way(user):
    with user.context():
        add_ground(add_prism("Floor", np.array([(-1.0, 0), (12, 0)]), 1.8))
        add_obstacle("Beam", (3, 0, 1.5), (0.25, 2, 0.2))
        tunnel = add_obstacle("Tunnel", (8, 0, 1), (1, 2, 0.1))
        api.add_character().rotation_euler.z = np.pi / 2
        api.place_goal(rig(), (11, 0, 0))
        bpy.context.scene.footwork.tool = "PLAN"
        bpy.ops.ed.undo_push(message="Set")
    yield from user.look((6.2, -0.6, 0.3), 12.5, Euler((1.1, 0, -0.75)))
    yield from user.click_button("plan")
    yield from user.until(lambda: action() and not Running.active)
    bpy.context.scene.frame_set(rig().footwork.plan.planned["Duck"].frame_start + 26)
    yield from user.screenshot("plan")

    before, tunnel.footwork.prop.passage = action().session_uid, "UPRIGHT"
    yield from user.click_button("plan")
    yield from user.until(lambda: not Running.active and not len(user.window.modal_operators))
    yield from user.press("ESC")  # the message
    yield from user.screenshot("no_plan")
    assert action().session_uid == before
    yield from user.undo()
    assert not action() and not rig().footwork.plan.planned

    # The other panels must draw too.
    with user.context():
        for kind in ("GO", "WAIT", "PICK_UP", "PUT_DOWN"):
            bpy.ops.footwork.add_task(kind=kind)
        rig().footwork.plan.tasks[-1].item = bpy.data.objects["Beam"]
        bpy.context.view_layer.objects.active = bpy.data.objects["Tunnel"]
    yield from user.screenshot("tasks")
