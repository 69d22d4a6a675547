"""The Look pass, and the life in a wait."""

import bpy
import numpy as np
import pytest
from footwork import api
from mathutils import Vector
from support import judge, rigs, stage, studio, takes
from support.stage import PLAIN_NAMES


def off_target(rig, bone, frames, point_on):
    """Degrees between the way that this bone looks, which at rest is -Y, and the way to a point."""
    ahead = rig.data.bones[bone].matrix_local.to_3x3().inverted() @ Vector((0, -1, 0))
    angles = []
    for _ in judge.each_frame(rig, frames):
        matrix = rig.matrix_world @ rig.pose.bones[bone].matrix
        angles.append(np.degrees((matrix.to_3x3() @ ahead).angle(point_on() - matrix.translation)))
    return np.array(angles)


def test_eyes_and_head_follow_what_is_passed_and_let_it_go_behind(rig):
    with rigs.editing(rig) as bones:
        eye = bones.new("eye.L")
        eye.head, eye.tail, eye.parent = (0.03, -0.07, 1.68), (0.03, -0.1, 1.68), bones["head"]
    takes.go(rig, 0, -5)
    api.solve_take([rig])
    frames = takes.frames_of(rig)
    feet = judge.joints(rig, ["foot.L", "foot.R"], frames[::3])
    poster = stage.empty("Poster", (1.5, -2, 1.5))
    assert bpy.ops.footwork.add_pass(kind="LOOK", target="Poster") == {"FINISHED"}
    assert not api.solve_take([rig]).notes
    ahead = [frame for frame, (_, y) in zip(frames, takes.hips(rig, frames), strict=True) if y > -2]
    assert off_target(rig, "head", ahead, lambda: poster.location).max() < 20
    assert off_target(rig, "eye.L", ahead, lambda: poster.location).max() < 4
    assert off_target(rig, "head", [frames[-1]], lambda: Vector((0, -100, 1.6)))[0] < 25
    assert judge.farthest(judge.joints(rig, ["foot.L", "foot.R"], frames[::3]), feet) < 1e-5
    assert judge.peak_acceleration(judge.joints(rig, [*PLAIN_NAMES, "head", "eye.L"], frames)) < 60
    poster.location.z = 2
    assert rig.footwork.passes[0].is_stale


@pytest.mark.slow
@pytest.mark.parametrize(("name", "head"), [("human-female", "head"), ("cloudrig", "Head")])
def test_two_characters_look_at_each_other_and_one_solve_settles_it(name, head):
    rig, _ = studio.load(name)
    other, _ = stage.load_character("mannequin")
    other.location = (1.5, -2, 0)
    api.add_beat(rig, "WAIT", seconds=4)
    takes.go(other, -1.5, -2)
    api.add_pass(rig, "LOOK", target=other)
    api.add_pass(other, "LOOK", target=rig)
    api.solve_take([rig, other])
    assert api.solve_take([rig, other]).count == 0
    assert (
        off_target(rig, head, range(5, 115, 5), lambda: other.matrix_world @ other.pose.bones["head"].head).max() < 15
    )


@pytest.mark.slow
@pytest.mark.parametrize(("name", "x"), [("human-female", 0), ("AnimationLibrary", 1.3), ("mesh2motion", -4.1)])
def test_a_wait_is_as_alive_as_a_captured_one_and_does_not_repeat(name, x):
    rig, names = studio.load(name)
    rig.location.x += x
    api.add_beat(rig, "WAIT", seconds=19)
    api.solve_take([rig])
    take = judge.record(rig, names, takes.frames_of(rig))
    judge.assert_planted(take)
    life = judge.acting().life_mm(take)
    assert life["stillest_mm"] >= 4 and 35 <= life["roam_mm"] <= 250, life
    path = judge.acting().shoulders(take)
    repeats = [np.linalg.norm(path[lag:] - path[:-lag], axis=1).mean() for lag in range(60, 360)]
    assert min(repeats) > 0.012


def test_its_settings_change_quietly(rig, capfd):
    row = api.add_pass(rig, "LOOK", target=stage.empty("Bird", (2, -2, 2)))
    row.look.amount = 0.5
    assert "Traceback" not in "".join(capfd.readouterr())
