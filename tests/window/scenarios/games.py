"""Loops, export and a pose fix, with the mouse. These run inside Blender: see driver.py."""

import tempfile
from pathlib import Path

import bpy
from mathutils import Euler


def loop_and_fix(user):
    yield from user.click_button("add_character")
    rig, scene = bpy.context.view_layer.objects.active, bpy.context.scene
    yield from user.look((0, -1.5, 0.8), 5, Euler((1.3, 0, 0.9)))
    yield from user.toggle_panel("games")
    yield from user.click_button("make_cycle")
    yield from user.finish_job()
    assert "Walk Forward" in bpy.data.actions
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "set.glb"
        with user.context():
            bpy.ops.footwork.export("INVOKE_DEFAULT", filepath=str(path), clips="SET")
        yield from user.until(path.exists)
    yield from user.screenshot("games")
    assert list(bpy.data.scenes) == [scene] and bpy.context.view_layer.objects.active == rig
    yield from user.toggle_panel("games")

    yield from user.click_goal((0, -3, 0))
    scene.frame_set(50)
    with user.context():
        bpy.ops.footwork.drag(bone="hand.L", offset=(0, -0.2, 0.4))
    yield from user.toggle_panel("passes")
    yield from user.click_button("fix_pose", across=0.75)
    assert [row.kind for row in rig.footwork.passes if row.result] == ["FIX"]
    yield from user.screenshot("pose_fix")
