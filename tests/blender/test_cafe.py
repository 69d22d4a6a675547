"""The scene that the README opens with."""

import bpy
import pytest
from footwork import api
from footwork.demo import cafe_shot
from footwork.demo.blocked_poses import SHOVE


@pytest.mark.slow
def test_it_is_solved_with_no_note_and_the_only_collision_is_the_shove(scene):
    scene.render.fps = 24
    said = []
    cafe_shot.make(said.append)
    assert not [words for words in said if ": " in words]
    for name in ("Hero", "Guest", "Dog"):
        rig = bpy.data.objects[name]
        assert not api.stale_reasons(rig)
        assert not api.check_motion(rig, 1, SHOVE - 2)
