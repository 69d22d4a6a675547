"""Five whole shots by mouse, on a sample character and on Rigify."""

import os

import pytest
from support import stage

pytestmark = pytest.mark.window
SHOTS = ("stairs_and_a_leap", "hit_the_mark", "carry_a_mug", "climb", "stunt_in_a_crowd")
CHARACTERS = ["human-female", "Rigify"]
if os.environ.get("FOOTWORK_SCREENSHOTS"):  # the manual's pictures show Footwork's own character
    CHARACTERS.append("mannequin")


@pytest.mark.parametrize("character", CHARACTERS)
@pytest.mark.parametrize("shot", SHOTS)
def test_a_shot_is_made_from_the_sidebar(in_window, shot, character):
    stage.shared("data/rigs/human-female.glb")
    assert any(name.endswith(character) for name in in_window(f"shots.{shot}", character))


def test_a_whole_scene_is_made_from_the_sidebar_on_a_control_rig(in_window):
    assert "cafe" in in_window("cafe.whole_scene")
