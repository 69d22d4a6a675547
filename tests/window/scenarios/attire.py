"""Correcting what is told from the body. These run inside Blender: see driver.py."""

from footwork import api
from mathutils import Euler
from support.attire import Tailor

from .footprints import rig


def correct_a_gown(user):
    yield from user.click_button("add_character")
    with user.context():
        tailor = Tailor(rig(), api.setup_character(rig()))
        tailor.add("hair", on_own_bones=True, is_joined=True)
        tailor.add("sword", is_joined=True)
        tailor.add("gown").name = "Gown"
    yield from user.look((0.45, 0, 0.95), 3.8, Euler((1.45, 0, 0.5)))
    yield from user.toggle_panel("character")
    yield from user.click_button("setup_character")
    yield from user.toggle_panel("bones")
    yield from user.scroll("WHEELDOWNMOUSE")
    yield from user.hover_button("setup_character", having="detect_again=True")
    x, y = user.at
    yield from user.click(x, y - 34)  # the header under it
    yield from user.wait(10)
    yield from user.click_button("count_as", 0.76, having="SOLID.*Gown")
    yield from user.screenshot("attire")
    with user.context():
        assert list(api.attire_of(rig()).values()) == ["LOOSE", "SOLID", "LOOSE", "LOOSE"]
