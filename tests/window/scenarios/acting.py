"""The beats that use the set, added from the menu. These run inside Blender: see driver.py."""

import bpy
import numpy as np
from footwork import api
from footwork.demo.sets import add_chair, add_door, add_obstacle
from mathutils import Euler

from .footprints import action, rig
from .takes import beats, hips_on


def come_in_climb_and_sit(user):
    with user.context():
        door, wall = add_door("Door", (-0.45, -1.6, 0))
        wall.name = "Wall"  # a search that finds two objects takes neither
        add_obstacle("Stage", (0, -6, 0), (4, 3, 0.7))
        add_chair("Chair", (0.6, -6.5, 0.7), 0.45, np.pi)
        api.add_character()
        bpy.ops.ed.undo_push(message="Set")
    yield from user.look((0, -4.6, 0.6), 10, Euler((1.15, 0, 1.0)))
    with user.context():
        api.add_beat(rig(), "WAIT", seconds=0.5)  # for the list, beside which the menu is found
    for index, (kind, target) in enumerate((("DOOR", "Door"), ("CLIMB", "Stage"), ("SIT", "Chair")), 1):
        yield from user.add_beat(kind)
        yield from user.fill_in(rf"beats\[{index}\]\.target", target.lower())
    assert [beat.target.name for beat in beats()[1:]] == ["Door", "Stage", "Chair"]
    yield from user.solve()
    assert not (yield from user.settle(rig()))
    assert 1.2 < hips_on(beats()[-1].frame_end).z < 1.3 and abs(door.matrix_world.to_euler().z) > 1
    yield from user.frame_timeline()
    yield from user.screenshot("acting")
    yield from user.undo()
    assert not action() and len(beats()) == 4
