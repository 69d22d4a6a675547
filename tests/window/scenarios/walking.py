"""Walking to a clicked goal, and filling a library. These run inside Blender: see driver.py."""

from pathlib import Path

import bpy
import numpy as np
from footwork import api
from footwork.demo.sets import add_ground, add_obstacle, add_prism
from footwork.scene.jobs import Running
from mathutils import Euler

from .footprints import action, rig

FURNITURE = {
    "Wall": ((0.4, -3, 0), (4.4, 0.15, 1.1)),
    "Other Wall": ((4.6, -3, 0), (1.8, 0.15, 1.1)),
    "Table": ((1.7, -1.2, 0), (1.2, 0.8, 0.72), 0.3),
    "Sofa": ((1.6, -5, 0), (0.8, 2, 0.6), -0.4),
    "Crate": ((4.2, -5.2, 0), (0.7, 0.7, 0.5), 0.6),
}


def furnish(user):
    with user.context():
        for name, shape in FURNITURE.items():
            add_obstacle(name, *shape)
        add_ground(add_prism("Floor", np.array([(-1.7, 0), (5.5, 0)]), 8.4)).location.y = -3
        api.add_character()
        bpy.ops.ed.undo_push(message="Set")
    yield from user.look((2.6, -2.0, 0), 14, Euler((0.8, 0, 0.9)))


def stand():
    """Where the bake ends, and the way that the hips face there."""
    bpy.context.scene.frame_set(rig().footwork.beats[-1].frame_end)
    left, right = (rig().matrix_world @ rig().pose.bones[name].head for name in ("thigh.L", "thigh.R"))
    bpy.context.scene.frame_set(1)
    return *((left + right) / 2).xy, np.arctan2(right.x - left.x, left.y - right.y)


def click_a_goal(user):
    yield from furnish(user)
    yield from user.click_button("place_goal")
    yield from user.hold(*user.on_screen((-0.2, -5.5, 0)))
    yield from user.glide(*user.on_screen((0.8, -5.5, 0)))
    yield from user.release()
    yield from user.until(lambda: action() and not Running.active)
    assert np.allclose(stand(), (-0.2, -5.5, 0), atol=0.05), stand()
    bpy.context.scene.frame_set(70)
    yield from user.toggle_panel("beat_more")
    yield from user.click_button("find_route", 0.45)
    yield from user.scroll("WHEELUPMOUSE")
    yield from user.screenshot("route")

    # A refusal leaves the walk, and marks the place.
    before = action().session_uid
    yield from user.click_button("place_goal", having="move=True")
    yield from user.click(*user.on_screen((1.6, -5, 0)))
    yield from user.until(lambda: not Running.active and not len(user.window.modal_operators))
    assert action().session_uid == before
    yield from user.press("ESC")  # the message
    yield from user.screenshot("goal_in_sofa")
    yield from user.undo()
    assert np.allclose(rig().footwork.goal.location, (-0.2, -5.5, 0), atol=0.05) and action()
    yield from user.undo()
    assert not action() and rig().footwork.goal is None


def add_a_folder(user):
    yield from furnish(user)
    folder = Path.home() / "clips"
    folder.mkdir()
    with user.context():
        bpy.ops.footwork.add_path()
        bpy.ops.footwork.bake_footprints()
        bpy.ops.export_anim.bvh(filepath=str(folder / "Stroll.bvh"), frame_end=int(action().frame_range[1]))
        bpy.ops.export_scene.fbx(filepath=str(folder / "Stroll again.fbx"), object_types={"ARMATURE"})
        bpy.ops.footwork.clear_footprints()
        bpy.ops.ed.undo_push(message="Exported")
    (folder / "Empty.bvh").touch()
    objects = sorted(bpy.data.objects.keys())

    with user.context():
        bpy.ops.footwork.add_clips("INVOKE_DEFAULT", True, directory=str(folder))
    yield from user.until(lambda: rig().footwork.library and not Running.active)
    assert len(rig().footwork.library.footwork.clips) >= 2 and sorted(bpy.data.objects.keys()) == objects
    yield from user.toggle_panel("character")
    yield from user.scroll("WHEELDOWNMOUSE")
    yield from user.toggle_panel("clips")
    yield from user.scroll("WHEELDOWNMOUSE")
    yield from user.screenshot("clips")
    yield from user.undo()
    assert rig().footwork.library is None and action()
