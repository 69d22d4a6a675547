"""Keys that can be polished: poses, twos, pose fixes, gestures, and merging."""

import bpy
import numpy as np
import pytest
from footwork import api
from footwork.demo.sets import add_chair
from footwork.scene.keys import actions
from mathutils import Matrix, Quaternion
from support import clips, engine, judge, loops, rigs, stage, takes

slow = pytest.mark.slow


def walked(name, length=10, **settings):
    rig, record = loops.character(name)
    for setting, value in settings.items():
        setattr(rig.footwork, setting, value)
    takes.go(rig, 0, -length)
    api.solve_take(rig)
    return rig, record, takes.frames_of(rig)


def frames_keyed(action, bone=""):
    curves = (curve for curve in actions.curves_of(action) if bone in curve.data_path)
    return {key.co.x for curve in curves for key in curve.keyframe_points}


def count_keys(action, bone=""):
    return sum(len(curve.keyframe_points) for curve in actions.curves_of(action) if bone in curve.data_path)


def as_poses(rig, record, frames):
    """Returns the action, its steps, and how far any joint is from the dense bake."""
    dense = judge.joints(rig, loops.deforming(rig), frames)
    rig.footwork.key_style = "POSES"
    api.solve_take(rig)
    steps = judge.assert_planted(record(frames))["contacts"] - 2
    return rig.footwork.beats[0].result, steps, judge.farthest(judge.joints(rig, loops.deforming(rig), frames), dense)


@slow
@pytest.mark.parametrize("travel", ["ROOT", "BODY"])
def test_rigify_gets_at_most_five_keys_a_step(travel):
    rig, record, frames = walked("Rigify", travel=travel)
    action, steps, miss = as_poses(rig, record, frames)
    curves = (each for each in actions.curves_of(action) if each.group.name in ("torso", "foot_ik.L", "foot_ik.R"))
    counts = {(each.data_path, each.array_index): len(each.keyframe_points) / steps for each in curves}

    assert max(counts.values()) <= 5 and miss <= 0.015
    if travel == "BODY":
        assert len(frames_keyed(action, '"root"')) <= 1
        along = actions.curves_at(action, None, 'pose.bones["foot_ik.L"].location', 3)[1]
        values = np.array([key.co.y for key in along.keyframe_points])
        is_held = np.diff(values) == 0
        assert is_held.sum() >= steps // 2 and not (is_held[1:] & is_held[:-1]).any()


@pytest.mark.parametrize("name", ["mannequin", *(pytest.param(each, marks=slow) for each in ("human-female", "hound"))])
def test_a_plain_skeleton_gets_a_third_of_the_keys_on_the_same_few_frames(name):
    rig, record, frames = walked(name)
    dense = count_keys(rig.footwork.beats[0].result)
    action, steps, miss = as_poses(rig, record, frames)

    assert miss <= 0.015 and count_keys(action) <= dense / (2 if name == "hound" else 3)
    curves = actions.curves_of(action)
    assert all(len(each.keyframe_points) == 1 or np.ptp([key.co.y for key in each.keyframe_points]) for each in curves)
    if name == "mannequin":
        typed = [
            [(key.co.x, key.type) for key in takes.curve_of(action, bone).keyframe_points]
            for bone in ("head", "hand.L", "thigh.R")
        ]
        poses = [[key for key in keys if key[1] != "BREAKDOWN"] for keys in typed]
        assert poses[0] == poses[1] and len(poses[0]) <= 4.5 * steps
        assert sum(kind == "EXTREME" for _, kind in poses[0]) == steps
        assert any(kind == "BREAKDOWN" for _, kind in typed[2])


def test_a_looser_tolerance_gives_the_pelvis_fewer_keys():
    rig, record, frames = walked("mannequin", 4)
    counts = []
    for tolerance in (0.002, 0.01, 0.05):
        rig.footwork.key_tolerance = tolerance
        api.solve_take(rig)
        counts.append(count_keys(rig.footwork.beats[0].result, "pelvis"))
        judge.assert_planted(record(frames))
    assert counts[0] > counts[1] > counts[2]


@slow
def test_on_twos_each_pose_is_held_for_two_frames_and_nothing_is_locked():
    rig, _, frames = walked("mannequin", 3)
    takes.go(rig, 2, -5)
    api.add_pass(rig, "OVERLAP")
    api.solve_take(rig)
    frames = takes.frames_of(rig)[:-2]
    ones = judge.joints(rig, stage.PLAIN_NAMES, frames)
    for on_twos, wanted in ((True, ones[np.arange(len(ones)) // 2 * 2]), (False, ones)):
        rig.footwork.on_twos = on_twos
        assert not api.solve_take(rig).count and not api.solve_take(rig).count
        assert judge.farthest(judge.joints(rig, stage.PLAIN_NAMES, frames), wanted) < 1e-4
    assert not any(row.is_locked for row in (*rig.footwork.beats, *rig.footwork.passes))


@pytest.mark.parametrize(
    ("name", "way"),
    [("mannequin", "auto-key"), *(pytest.param(*each, marks=slow) for each in
     (("mannequin", "layer"), ("human-female", "button"), ("Rigify", "auto-key")))],
)  # fmt: skip
def test_a_dragged_hand_eases_in_and_out_over_planted_feet_and_moves_with_its_beat(name, way):
    rig, record, frames = walked(name, 5)
    hand = {"mannequin": "hand.L", "human-female": "hand_l", "Rigify": "DEF-hand.L"}[name]
    before = judge.joints(rig, [hand], frames)[:, 0]
    if way == "layer":
        api.add_layer(rig)
    bpy.context.scene.frame_set(80)
    bpy.context.scene.tool_settings.use_keyframe_insert_auto = way == "auto-key"
    api.drag_joint(rig, hand, (0.1, -0.25, 0.36))
    posed = judge.now(rig, [hand])[0]
    if way != "auto-key":
        (bpy.ops.footwork.key_pose if way == "layer" else bpy.ops.footwork.fix_pose)()
    after = judge.joints(rig, [hand], frames)[:, 0]
    moved = np.linalg.norm(after - before, axis=1)
    assert np.linalg.norm(after[79] - posed) < 2e-3 and moved[79] > 0.44
    assert moved[:67].max() < 1e-3 and moved[93:].max() < 1e-3 and judge.peak_acceleration(after) < 40
    judge.assert_planted(record(frames))
    assert not rig.footwork.beats[0].is_locked
    api.add_beat(rig, "WAIT", index=0, seconds=1)
    api.solve_take(rig)
    assert rig.footwork.passes[0].frame_start == 110
    heights = judge.joints(rig, [hand], takes.frames_of(rig))[:, 0, 2]
    assert abs(heights.argmax() + 1 - 110) <= 2 and heights.max() > posed[2] - 0.1


@slow
@pytest.mark.parametrize("name", ["mannequin", "hound"])
def test_lowered_hips_are_a_fix_too_and_a_second_change_adds_to_it(name):
    rig, record, frames = walked(name, 5)
    hips = next(bone.name for bone in rig.data.bones if bone.use_deform)
    before = judge.joints(rig, [hips], [60])[0, 0]
    for is_dragged in (False, True):
        bpy.context.scene.frame_set(60)
        if is_dragged:
            api.drag_joint(rig, hips, (0, 0, -0.04))
        else:
            rig.pose.bones[hips].matrix = Matrix.Translation((0, 0, -0.04)) @ rig.pose.bones[hips].matrix
        api.fix_pose(rig, falloff=20)
    assert len(rig.footwork.passes) == 1
    assert judge.joints(rig, [hips], [60])[0, 0] - before == pytest.approx((0, 0, -0.08), abs=0.004)
    judge.assert_planted(record(frames))
    with judge.refused("as its keys have it"):
        bpy.ops.footwork.fix_pose()


@slow
def test_a_fix_leaves_the_pose_of_a_neighbour_as_it_is():
    rig, _, _ = walked("mannequin", 5)
    posed = []
    for frame in (60, 66, 54):
        bpy.context.scene.frame_set(frame)
        api.drag_joint(rig, "hand.L", (0, -0.1, 0.15))
        posed.append(judge.now(rig, ["hand.L"]))
        api.fix_pose(rig)
    assert judge.farthest(judge.joints(rig, ["hand.L"], (60, 66, 54)), np.array(posed)) < 2e-3


@slow
def test_ticking_a_beat_after_a_merge_brings_the_take_back():
    rig, _, frames = walked("mannequin", 4, on_twos=True)
    before = judge.joints(rig, stage.PLAIN_NAMES, frames)
    api.merge(rig)
    assert judge.farthest(judge.joints(rig, stage.PLAIN_NAMES, frames), before) < 1e-4
    bpy.context.scene.frame_set(60)
    rig.footwork.beats[0].use = True
    api.solve_take(rig)
    assert len(rig.footwork.beats) == 1 and judge.farthest(judge.joints(rig, stage.PLAIN_NAMES, frames), before) < 1e-4


@slow
def test_poses_keep_the_feet_planted_through_a_long_sit():
    rig, record = loops.character("mannequin")
    rig.footwork.key_style = "POSES"
    api.add_beat(rig, "SIT", target=add_chair("Seat", (0, -2, 0), 0.45, 0, 0.44))
    api.add_beat(rig, "STAND_UP")
    api.solve_take(rig)
    judge.assert_planted(record(takes.frames_of(rig)))


def local(rig, bone, frames):
    return np.array([judge.channel(rig, bone, "rotation_quaternion", frame) for frame in frames])


@slow
@pytest.mark.parametrize("mask", ["UPPER_BODY", "RIGHT_ARM"])
def test_the_animator_s_acting_plays_over_a_walk_on_its_own_frames(mask):
    rig, record = loops.character("mannequin")
    raised = Quaternion((1, 0, 0), 1.2)
    for bone in ("upper_arm.R", "thigh.L", *["upper_arm.L"] * (mask == "RIGHT_ARM")):
        rigs.key_pose(rig, bone, "rotation_quaternion", {40: (1, 0, 0, 0), 60: raised, 80: (1, 0, 0, 0)})
    acting = rig.animation_data.action
    rig.animation_data_clear()
    takes.go(rig, 0, -5)
    api.solve_take(rig)
    frames = takes.frames_of(rig)
    before = {bone: local(rig, bone, [10, 60]) for bone in ("upper_arm.L", "upper_arm.R", "thigh.L")}
    api.add_pass(rig, "GESTURE", action=acting, mask=mask)
    api.solve_take(rig)
    for bone, own in before.items():
        is_masked = bone == "upper_arm.R"
        wanted = np.array([own[0], raised if is_masked else own[1]])
        assert np.abs((local(rig, bone, [10, 60]) * wanted).sum(axis=1)) == pytest.approx(1, abs=1e-5)
    judge.assert_planted(record(frames))


@slow
@pytest.mark.parametrize("name", ["human-female", "Rigify"])
def test_a_captured_gesture_plays_over_a_walk(name):
    rig, record, frames = walked(name, 8)
    hands = ["hand_l", "hand_r"] if name == "human-female" else ["DEF-hand.L", "DEF-hand.R"]
    before = judge.joints(rig, hands, frames)
    (clip,) = api.add_clips(rig, clips.capture("../everyday"), ["144_25_reach.bvh"]).names
    rig.footwork.library.footwork.clips[clip].use = False
    api.add_pass(rig, "GESTURE", clip=clip, frame_start=30, frame_end=150)
    api.solve_take(rig)
    after = judge.joints(rig, hands, frames)
    assert after[..., 2].max() > before[..., 2].max() + 0.2 and judge.peak_acceleration(after) < 60
    judge.assert_planted(record(frames))


@pytest.mark.parametrize(
    ("name", "style"),
    [("mannequin", "DENSE"), *(pytest.param(each, "POSES", marks=slow) for each in ("mannequin", "Rigify"))],
)
def test_merge_gives_one_action_that_plays_the_whole_stack(name, style, tmp_path):
    rig, record, frames = walked(name, 3, key_style=style)
    api.add_pass(rig, "OVERLAP")
    api.add_pass(rig, "PLANT")
    api.solve_take(rig)
    if style == "POSES":
        api.add_layer(rig)
        rigs.key_pose(rig, "head", "rotation_quaternion", {20: (1, 0, 0, 0), 40: (1, 0.2, 0, 0)})
    names = loops.deforming(rig)
    before = judge.joints(rig, names, frames)
    assert bpy.ops.footwork.merge(name="Shot 4") == {"FINISHED"}
    action = rig.animation_data.action
    assert action.name == "Shot 4" and list(actions.players(rig)) == [rig.animation_data]
    assert actions.key_range(action) == (frames[0], frames[-1]) and len(rig.footwork.beats) == 1
    assert judge.farthest(judge.joints(rig, names, frames), before) < (0.015 if style == "POSES" else 1e-4)
    judge.assert_planted(record(frames))
    if style == "POSES":
        assert len(frames_keyed(action, '"head"')) < len(frames) / 2.5
    else:
        bpy.ops.export_scene.gltf(filepath=str(tmp_path / "shot.glb"))
        assert list(engine.opened(tmp_path / "shot.glb")["clips"]) == ["Shot 4"]


@slow
@pytest.mark.parametrize("control", ["hips", "chest", "shoulder.L", "foot_heel_ik.L"])
def test_a_fix_meets_a_turn_of_any_control_and_leaves_far_frames_alone(control):
    rig, record, frames = walked("Rigify", 5)
    bones = loops.deforming(rig)
    far = judge.joints(rig, bones, [10, 140])
    bpy.context.scene.frame_set(62)
    rig.pose.bones[control].matrix_basis @= Matrix.Rotation(0.4, 4, "X")
    posed = judge.now(rig, bones)
    api.fix_pose(rig)
    assert judge.farthest(judge.joints(rig, bones, [62])[0], posed) < 0.001
    assert judge.farthest(judge.joints(rig, bones, [10, 140]), far) < 1e-4
    judge.assert_planted(record(frames))
