"""Standing up from the floor."""

import bpy
import numpy as np
import pytest
from footwork import api
from mathutils import Matrix
from support import clips, judge, rigs, stage, takes

pytestmark = pytest.mark.slow

LYING_DOWN = "contact/Male1_A8_CrouchToLie.bvh"


def lay(rig, turn):
    """Adds a beat of keys in which the whole body lies on the floor, turned so from standing."""
    takes.go(rig, 0, -0.2)
    api.solve_take(rig)
    bpy.context.scene.frame_set(rig.footwork.beats[0].frame_end)
    pose = {bone.name: bone.matrix_basis.copy() for bone in rig.pose.bones}
    api.remove_beat(rig, 0)
    rig.animation_data_clear()
    for bone in rig.pose.bones:
        bone.matrix_basis = pose[bone.name]
    top = next(bone for bone in rig.pose.bones if bone.parent is None)
    bpy.context.view_layer.update()
    top.matrix = turn @ top.matrix
    top.matrix = Matrix.Translation((0, 0, -judge.skin(rig, 1)[:, 2].min())) @ top.matrix
    for bone in rig.pose.bones:
        for path, frame in ((path, frame) for path in ("location", "rotation_quaternion") for frame in (1, 10)):
            bone.keyframe_insert(path, frame=frame)
    api.add_beat(rig, "KEYS", action=rig.animation_data.action)


def assert_risen(rig, names, beat):
    frames = range(beat.frame_start, beat.frame_end + 1)
    take = judge.record(rig, names, frames)
    measure = judge.measure()
    figures = judge.acting().rise(take) | measure.feet(take)
    figures["skin_sink_mm"] = measure.skin_sink_mm(judge.body(rig, names), frames[::3])
    figures["peak"] = measure.peak_acceleration(take)
    assert figures["behind_cm"] <= 20 and figures["skin_sink_mm"] <= 10 and figures["peak"] <= 85, str(figures)
    assert figures["slide_mm"] <= 5 and figures["sink_mm"] <= 5, str(figures)
    assert judge.acting().hips(take)[-1, 2] > 0.85 and judge.acting().trunk_tilt_deg(take)[-1] < 12
    assert 1.5 < len(frames) / 30 < 5


@pytest.mark.parametrize(
    ("name", "axis", "degrees"), [("human-female", "X", -90), ("AnimationLibrary", "X", 90), ("human-female", "Y", 90)]
)
def test_it_gets_up_however_it_lies(name, axis, degrees):
    rig, names = stage.load_character(name)
    lay(rig, Matrix.Rotation(1.0, 4, "Z") @ Matrix.Rotation(np.radians(degrees), 4, axis))
    beat = api.add_beat(rig, "STAND_UP")
    assert not api.solve_take(rig).notes
    assert_risen(rig, names, beat)


def test_a_control_rig_gets_up_by_itself_before_it_walks(rigify):
    api.add_beat(rigify, "CLIP", source=str(clips.capture(LYING_DOWN)), trim_start=2.0, trim_end=5.0)
    goal = takes.go(rigify, 2, 1)
    api.solve_take(rigify)
    beat = rigify.footwork.beats[1]
    assert takes.miss(rigify, beat.frame_end, goal, rigs.RIGIFY_NAMES) < 0.05
    frames = range(beat.frame_start, beat.frame_end + 1)
    assert judge.peak_acceleration(judge.joints(rigify, rigs.RIGIFY_NAMES, frames)) < 100


def test_a_clip_of_getting_up_is_preferred():
    rig, names = stage.load_character("human-female")
    api.add_beat(rig, "CLIP", source=str(clips.capture(LYING_DOWN)), trim_start=2.0, trim_end=5.0)
    beat = api.add_beat(rig, "STAND_UP")

    def stagger():
        api.solve_take(rig)
        ankles = judge.joints(rig, [names[2], names[7]], range(beat.frame_start + 20, beat.frame_end))
        return np.linalg.norm(ankles[:, 0] - ankles[:, 1], axis=1).max()

    with_both_feet = stagger()
    api.add_clips(rig, clips.capture("contact"), ["Male1_A10_LieToCrouch.bvh"])
    assert stagger() > with_both_feet + 0.1, "this performer brings one foot up first"
    assert_risen(rig, names, beat)
