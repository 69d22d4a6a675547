"""Seeing and correcting a rig's controls. These run inside Blender: see driver.py."""

from mathutils import Euler
from support import control_rigs
from support.control_rigs import Limb, Plan


def switch_off_the_root(user):
    with user.context():
        rig = control_rigs.build(Plan(trunk="hips", legs=[Limb(end="reverse")] * 2)).rig
        rig.show_in_front = True
    yield from user.look((0.45, 0, 0.95), 3.8, Euler((1.45, 0, 0.5)))
    yield from user.toggle_panel("character")
    yield from user.click_button("setup_character")
    yield from user.toggle_panel("controls")
    root = [row.job for row in rig.footwork.controls].index("root")
    yield from user.scroll("WHEELDOWNMOUSE")
    yield from user.screenshot("controls")
    yield from user.click_setting(rf"controls\[({root}|.root.)\]\.use", 0.2)
    assert not rig.footwork.controls[root].use
