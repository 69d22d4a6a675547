"""A Go beat that must duck and crawl. These run inside Blender: see driver.py."""

import bpy
import numpy as np
from footwork import api
from footwork.demo.sets import add_ground, add_obstacle, add_prism
from mathutils import Euler

from .footprints import action, rig


def plan_a_way(user):
    with user.context():
        add_ground(add_prism("Floor", np.array([(-1.0, 0), (12, 0)]), 1.8))
        add_obstacle("Beam", (3, 0, 1.5), (0.25, 2, 0.2))
        tunnel = add_obstacle("Tunnel", (8, 0, 1), (1, 2, 0.1))
        api.add_character().rotation_euler.z = np.pi / 2
        bpy.ops.ed.undo_push(message="Set")
    yield from user.look((6.2, -0.6, 0.3), 12.5, Euler((1.1, 0, -0.75)))
    yield from user.click_goal((11, 0, 0))
    yield from user.frame_timeline()
    bpy.context.scene.frame_set(rig().footwork.plan.planned["Duck"].frame_start + 26)
    yield from user.screenshot("plan")

    before = action().session_uid
    yield from user.select((tunnel, (8, -0.9, 1.1)))
    yield from user.toggle_panel("set")
    yield from user.click_setting(r"prop\.passage")
    yield from user.type("2")
    assert tunnel.footwork.prop.passage == "UPRIGHT"
    assert (yield from user.settle(rig())) == {"Go": "Changed: the obstacles"}
    yield from user.solve()
    yield from user.press("ESC")  # the message
    yield from user.screenshot("no_plan")
    assert action().session_uid == before
    for _ in ("Solve", "Going Round", "the click on the tunnel", "Click Goal"):
        yield from user.undo()
    assert not action() and not rig().footwork.plan.planned
