"""An item stays in the hand that is seen, and its keys are the animator's to edit."""

import numpy as np
import pytest
from footwork import api
from footwork.demo.sets import add_obstacle, add_prop
from footwork.scene.keys import actions
from support import judge, rigs, stage, takes


@pytest.fixture
def mug(rig):
    """It is picked up, carried through a walk, and put down."""
    add_obstacle("Table", (0, -0.85, 0), (1, 0.6, 0.9))
    mug = add_prop("Mug", (-0.15, -0.66, 0.9), (0.07, 0.07, 0.13))
    mug.footwork.prop.hands = "RIGHT"
    api.add_beat(rig, "PICK_UP", item=mug)
    takes.go(rig, -2, 1)
    api.add_beat(rig, "PUT_DOWN", item=mug, target=stage.empty("Place", (0.1, -0.66, 0.9)))
    api.solve_take(rig)
    return mug


def in_hand(rig, mug, frames):
    hand = rig.pose.bones["hand.R"]
    return np.array(
        [
            (rig.matrix_world @ hand.matrix).inverted() @ mug.matrix_world.translation
            for _ in judge.each_frame(rig, frames)
        ]
    )


def places(rig, mug, frames):
    return np.array([mug.matrix_world.translation[:] for _ in judge.each_frame(rig, frames)])


@pytest.mark.parametrize("how", ["layer", "gesture", "lifted"])
def test_it_follows_an_arm_that_is_moved_over_the_beats(rig, mug, how):
    walk = rig.footwork.beats[1]
    frames = range(walk.frame_start, walk.frame_end + 1, 4)
    grip, before = in_hand(rig, mug, frames), places(rig, mug, takes.frames_of(rig))
    if how == "lifted":
        for key in takes.curve_of(walk.result, "upper_arm.R").keyframe_points[10:-10]:
            key.co.y += 0.2
        api.lift_edits(rig, 1)
    else:
        api.add_layer(rig) if how == "layer" else actions.assign(rig.animation_data, None)
        raised = {frames[1]: (1, 0, 0, 0), frames[len(frames) // 2]: (0.92, 0.39, 0, 0), frames[-2]: (1, 0, 0, 0)}
        rigs.key_pose(rig, "forearm.R", "rotation_quaternion", raised)
    assert walk.is_stale and judge.farthest(in_hand(rig, mug, frames), grip) > 0.03
    api.solve_take(rig)
    assert judge.farthest(in_hand(rig, mug, frames), grip) < 0.001 and not api.stale_reasons(rig)
    assert judge.farthest(places(rig, mug, takes.frames_of(rig))[[0, -1]], before[[0, -1]]) < 1e-4
    assert api.solve_take(rig).count == 0


def test_an_edited_key_of_the_item_goes_on_playing(rig, mug):
    walk = rig.footwork.beats[1]
    curves = actions.curves_of(walk.carried[0].result)
    key = next(each for each in curves if (each.data_path, each.array_index) == ("delta_location", 2)).keyframe_points[
        20
    ]
    key.co.y += 0.2
    edited = places(rig, mug, [round(key.co.x)])
    api.solve_take(rig)
    assert walk.is_locked and judge.farthest(places(rig, mug, [round(key.co.x)]), edited) < 1e-5


def test_a_locked_beat_says_that_its_item_has_been_moved(rig, mug):
    rig.footwork.beats[0].is_locked = True
    assert not api.solve_take(rig).notes
    mug.location.x += 0.3
    assert "unlock" in api.solve_take(rig).notes[0]
