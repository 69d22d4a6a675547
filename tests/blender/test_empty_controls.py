"""Empties that are a rig's targets get keys of their own, which live and die with the take's."""

import bpy
import numpy as np
import pytest
from footwork import api
from footwork.scene.keys import actions
from support import control_rigs, judge, stage, takes
from support.control_rigs import Limb, Plan
from support.stage import PLAIN_NAMES

pytestmark = pytest.mark.slow


@pytest.fixture
def rig():
    rig = control_rigs.build(Plan(legs=[Limb(space="empty", pole="empty")] * 2)).rig
    takes.go(rig, 0, -2)
    takes.go(rig, 2, -3)
    api.solve_take([rig])
    return rig


def target():
    return bpy.data.objects["handle foot.L"]


def assert_planted(rig):
    judge.assert_planted(judge.record(rig, PLAIN_NAMES, takes.frames_of(rig)))
    assert takes.sharpest(rig) < 100


@pytest.mark.parametrize("output", ["ACTION", "NLA"])
def test_two_beats_play_after_reopening_and_solve_again_in_place(rig, reopen, output):
    rig.footwork.output = output
    api.solve_take([rig])
    count = len(bpy.data.actions)
    rig = reopen()
    bpy.context.scene.frame_set(70)
    assert not any(beat.is_stale for beat in rig.footwork.beats)
    rig.footwork.beats[0].target.location.x = -0.7
    api.solve_take([rig])
    assert_planted(rig)
    assert len(bpy.data.actions) == count


def test_removing_the_beats_puts_the_empties_back(rig):
    bpy.context.scene.frame_set(70)
    api.remove_beat(rig, 1)
    api.remove_beat(rig, 0)
    bpy.context.scene.frame_set(1)
    assert np.allclose(target().location, rig.data.bones["foot.L"].head_local, atol=1e-5)
    assert not bpy.data.actions and not list(actions.players(target()))


def test_an_edit_to_an_empty_locks_its_beat_and_keeps_playing(rig):
    first = next(user.action for user in actions.players(target()) if "Pose" not in user.action.name)
    curve = next(each for each in actions.curves_of(first) if each.data_path == "location" and each.array_index == 2)
    curve.keyframe_points[20].co.y += 0.1
    curve.update()
    lifted = judge.joints(rig, ["foot.L"], [21])
    rig.footwork.beats[0].target.location.x = -0.7
    api.solve_take([rig])
    assert rig.footwork.beats[0].is_locked
    assert judge.farthest(judge.joints(rig, ["foot.L"], [21]), lifted) < 1e-4


def test_shifted_keys_take_the_empties_along(rig):
    api.remove_beat(rig, 1)
    takes.shift_keys(rig.footwork.beats[0].result, 30)
    api.solve_take([rig])
    assert rig.footwork.beats[0].frame_start == 31
    assert_planted(rig)


def test_a_pass_alone_leaves_the_empties_in_their_place_on_other_frames():
    rig = control_rigs.build(Plan(arms=[Limb(space="empty")] * 2)).rig
    hands = judge.joints(rig, ["hand.L", "hand.R"], [1])
    api.add_pin(rig, "hand.L", stage.empty("Hold", (0.4, -0.3, 1.2)))
    bpy.ops.footwork.bake_pins(frame_start=30, frame_end=40)
    assert judge.pin_misses(rig, [35])[0].max() < 0.001
    assert judge.farthest(judge.joints(rig, ["hand.L", "hand.R"], [1, 100]), hands) < 0.001


def test_each_of_a_crowd_has_empties_of_its_own():
    rig = control_rigs.build(Plan(legs=[Limb(space="empty", pole="empty")] * 2)).rig
    assert bpy.ops.footwork.scatter(count=2) == {"FINISHED"}
    copies = [obj for obj in bpy.context.scene.objects if obj.type == "ARMATURE" and obj != rig]
    assert len(copies) == 2
    for copy in copies:
        rest = [copy.matrix_world @ copy.data.bones[name].head_local for name in PLAIN_NAMES]
        assert judge.farthest(judge.now(copy, PLAIN_NAMES), np.array(rest)) < 0.001
