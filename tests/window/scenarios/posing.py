"""Pinning and dragging with the mouse. These run inside Blender: see driver.py."""

import bpy
import numpy as np
from footwork.panels import watcher
from footwork.panels.viewport import drag_tool
from mathutils import Euler, Vector

ENDS = ("hand.L", "hand.R", "foot.L", "foot.R")


def rig():
    return bpy.data.objects["Mannequin"]


def place(bone):
    return rig().matrix_world @ rig().pose.bones[bone].head


def pose():
    return np.array([bone.matrix for bone in rig().pose.bones])


def take_the_tool(user):
    yield from user.click_button("add_character")
    yield from user.toggle_panel("pins")
    yield from user.look((0.35, 0.25, 0.9), 3.1, Euler((1.42, 0, 0.7)))
    yield from user.click_button("wm.tool_set_by_id")
    yield from user.until(lambda: watcher.body(rig()) and watcher.body(rig()).rigging)


def drag(user, bone, offset, *keys):
    """Leaves the button down."""
    end = user.on_screen(place(bone) + Vector(offset))
    yield from user.hold(*user.on_screen(place(bone)))
    assert drag_tool.hovered == (bone, False), drag_tool.hovered
    for key in keys:
        yield from user.press(key)
    yield from user.glide(*end)
    yield from user.wait(20)


def drag_with_pins(user):
    yield from take_the_tool(user)
    for hand, inward in (("hand.L", -0.4), ("hand.R", 0.4)):
        yield from drag(user, hand, (inward, 0, -0.05), "X")
        yield from user.release()
    yield from user.click_button("pin_limbs", across=0.7)
    assert len(rig().footwork.pins) == 4
    rest, held, hips = pose(), np.array([place(bone) for bone in ENDS]), place("pelvis")

    yield from drag(user, "pelvis", (0.1, 0, -0.25), "Z")
    assert (place("pelvis") - hips - Vector((0, 0, place("pelvis").z - hips.z))).length < 0.003
    assert place("pelvis").z < hips.z - 0.2
    yield from user.press("ESC")
    yield from user.release()
    assert np.array_equal(pose(), rest)

    bpy.context.scene.tool_settings.use_keyframe_insert_auto = True
    yield from drag(user, "pelvis", (0, 0.12, -0.25))
    yield from user.screenshot("drag")
    yield from user.release()
    assert np.abs([place(bone) for bone in ENDS] - held).max() < 1e-4
    dragged = pose()
    bpy.context.scene.frame_set(5)
    assert rig().animation_data.action and np.allclose(pose(), dragged, atol=1e-5)
    yield from user.undo()
    assert np.allclose(pose(), rest, atol=1e-6) and not rig().animation_data and len(rig().footwork.pins) == 4
    yield from user.undo(shift=True)
    assert np.allclose(pose(), dragged, atol=1e-5)


def reach_too_far(user):
    yield from take_the_tool(user)
    yield from user.move(*user.on_screen(place("foot.R") + Vector((0, 0, 0.01))))
    for bone in ("foot.R", "foot.L", "hand.L"):
        yield from user.click(*user.on_screen(place(bone)), ctrl=True)
    assert [pin.bone for pin in rig().footwork.pins] == ["foot.R", "foot.L", "hand.L"]
    yield from user.screenshot("within_reach")
    rig().footwork.pins[2].handle.location = 1.2, 0.2, 1.8
    yield from user.click_button("solve_pose")
    assert place("hand.L").z > 1.5 and (place("foot.R") - rig().footwork.pins[0].handle.location).length < 1e-3
    yield from user.screenshot("out_of_reach")

    yield from user.click(*user.on_screen(place("forearm.R")))
    assert rig().data.bones.active.name == "forearm.R"
    yield from user.click(*user.on_screen(place("upper_arm.R")))
    with user.context():
        bpy.ops.footwork.edit_limits()
    yield from user.wait(20)
    yield from user.screenshot("limits")
