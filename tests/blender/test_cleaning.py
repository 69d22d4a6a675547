"""Cleaning captures on their own skeletons: jitter, dropped frames, and feet that drift off the floor."""

import bpy
import numpy as np
import pytest
from footwork import api
from footwork.demo.sets import add_obstacle
from footwork.scene.keys import actions
from scipy.ndimage import median_filter, minimum_filter1d
from support import captures, judge, rigs, stage, takes

slow = pytest.mark.slow
NOISY = (
    captures.WALK,
    pytest.param("locomotion-accad/Male1_B9_WalkToTurnLeft90.bvh", marks=slow),
    pytest.param("locomotion-accad/Male1_C04_RunToWalk.bvh", marks=slow),
    pytest.param("locomotion-accad/Male1_B17_Walk2Hop2Walk.bvh", marks=slow),
    pytest.param("../everyday/144_25_reach.bvh", marks=slow),
)


def kinds(rig, frames):
    return [fault.kind for fault in api.check_motion(rig, frames[0], frames[-1])]


@pytest.mark.parametrize("name", NOISY)
def test_smooth_takes_the_jitter_out_of_a_capture(name):
    rig, frames, joints = captures.imported(name)
    clean = judge.joints(rig, joints, frames)
    assert "JITTER" not in kinds(rig, frames)
    captures.add_noise(rig, 0.7)
    own = judge.keys(action := rig.animation_data.action)
    assert "JITTER" in kinds(rig, frames)
    api.add_pass(rig, "SMOOTH")
    api.solve_take(rig)
    smoothed = judge.joints(rig, joints, frames)
    figures = (
        judge.peak_acceleration(smoothed) / judge.peak_acceleration(clean),
        np.linalg.norm(smoothed - clean, axis=-1).mean(),
    )

    assert figures[0] <= 1.2 and figures[1] <= 0.01
    assert "JITTER" not in kinds(rig, frames) and judge.same_keys(judge.keys(action), own)


@slow
def test_a_clean_jump_keeps_its_height_and_the_speed_of_its_hands():
    rig, frames, joints = captures.imported("locomotion-cmu16/16_05.bvh")
    hands = [name for name in joints if name.endswith("Hand")]

    def figures():
        hips = judge.joints(rig, joints[:1], frames)[:, 0, 2]
        speeds = np.linalg.norm(np.diff(judge.joints(rig, hands, frames), axis=0), axis=-1).max(axis=1)
        return np.array([hips.max() - hips[0], median_filter(speeds, 3).max()])  # a marker slips for one frame

    before = figures()
    api.add_pass(rig, "SMOOTH")
    api.solve_take(rig)

    assert (figures() >= 0.9 * before).all() and before[0] > 0.1


@slow
def test_smooth_keeps_to_its_part_and_its_span():
    rig, frames, joints = captures.imported(captures.WALK)
    captures.add_noise(rig, 0.7)
    noisy = judge.joints(rig, joints, frames)
    api.add_pass(rig, "SMOOTH", part="ARMS", frame_start=60, frame_end=120)
    api.solve_take(rig)
    moved = np.linalg.norm(judge.joints(rig, joints, frames) - noisy, axis=-1) > 1e-5
    assert set(np.array(frames)[moved.any(axis=1)]) <= set(range(52, 129))
    assert (
        moved[:, joints.index("LeftHand")].any()
        and not moved[:, [joints.index("Head"), joints.index("LeftFoot")]].any()
    )


@pytest.mark.parametrize(
    ("kind", "words"),
    [("lost", "lost on frames 80 to 82"), pytest.param("frozen", "frozen on frames 80 to 87", marks=slow),
     pytest.param("jump", "another place on frame 80", marks=slow)],
)  # fmt: skip
def test_dropped_frames_are_filled_and_named(kind, words):
    source, frames, joints = captures.imported(captures.WALK)
    clean = judge.joints(source, joints, frames)
    captures.drop_out(source, kind, 80)
    rig, names = stage.load_character("mannequin")
    api.add_beat(rig, "CLIP", source=source)
    assert any(words in note for note in api.solve_take(rig).notes)
    assert judge.peak_acceleration(judge.joints(rig, names, takes.frames_of(rig))) < 85
    assert any(words in note for note in api.add_actions(rig, [source.animation_data.action], source).mended)
    api.add_pass(source, "SMOOTH")
    assert any(words in note for note in api.solve_take(source).notes)
    mended = judge.joints(source, joints, frames)
    assert judge.peak_acceleration(mended) < 1.2 * judge.peak_acceleration(clean)
    assert np.linalg.norm(mended - clean, axis=-1).mean() < 0.01


@slow
@pytest.mark.parametrize(("kind", "frame"), [("lost", 1), ("lost", 3), ("lost", -2), ("jump", 80)])
def test_frames_lost_at_an_end_are_filled_and_a_mended_jump_stays_mended(kind, frame):
    rig, frames, joints = captures.imported(captures.WALK)
    bpy.context.scene.frame_start = 1
    clean = judge.joints(rig, joints, frames)
    captures.drop_out(rig, kind, frame % frames[-1])
    api.add_pass(rig, "SMOOTH", **({"frame_start": 78, "frame_end": 82} if kind == "jump" else {}))
    assert api.solve_take(rig).notes
    assert judge.farthest(judge.joints(rig, joints, frames), clean) < 0.15


def lowest_feet(rig, frames):
    ends = [bone for bone in rig.pose.bones if "Toe" in bone.name or "Foot" in bone.name]
    lowest = [min((rig.matrix_world @ bone.tail).z for bone in ends) for _ in judge.each_frame(rig, frames)]
    return minimum_filter1d(lowest, round(0.6 * bpy.context.scene.render.fps))  # she jumps for most of it


@slow
def test_a_dancer_whose_feet_drift_up_is_brought_to_the_floor():
    source, frames, _ = captures.imported("other-skeletons/jesse_dance.bvh")
    before = lowest_feet(source, frames)
    notes = api.plant_feet(source, frames[0], frames[-1]).notes
    after = lowest_feet(source, frames)

    assert np.mean(after > 0.02) < 0.2 < np.mean(before > 0.02)
    assert any("brought down" in note for note in notes)


@slow
def test_a_foot_that_is_marked_as_down_brings_the_body_down_from_any_height():
    rig, _ = stage.load_character("mannequin")
    takes.go(rig, 0, -4)
    api.solve_take(rig)
    api.add_layer(rig)
    stage.key(rig, "location", {1: (0, 0, 0.4)})
    bpy.context.scene.frame_set(4)
    assert bpy.ops.footwork.mark_foot(side="LEFT") == {"FINISHED"}
    api.solve_take(rig)
    assert abs(judge.skin(rig, 4)[:, 2].min()) < 0.005


def test_planting_a_planted_walk_moves_nothing_and_keys_nothing_outside_it():
    rig, names = stage.load_character("mannequin")
    takes.go(rig, 1, -4)
    api.solve_take(rig)
    frames = takes.frames_of(rig)
    before = judge.joints(rig, names, frames)
    planted = api.plant_feet(rig, frames[0], frames[-1]).action
    assert judge.farthest(judge.joints(rig, names, frames), before) < 1e-3
    assert all(frames[0] <= end <= frames[-1] for curve in actions.curves_of(planted) for end in curve.range())


def spoil(rig, kind):
    action = rig.animation_data.action
    if kind == "JITTER":
        captures.add_noise(rig, 0.7)
    elif kind == "POP":
        takes.curve_of(action, "upper_arm.L").keyframe_points[50].co.y += 0.5
    elif kind == "SPIN":
        captures.change_keys(
            rig,
            '"head"].rotation_quaternion',
            lambda _, values: values * np.where(np.arange(len(values)) < 50, 1, -1)[:, None],
        )
    elif kind == "SLIDE":
        captures.change_keys(rig, '"root"].location', lambda _, values: values * 1.05)
    elif kind == "TEAR":
        stage.key(rig.pose.bones["upper_arm.L"], "location", {48: (0, 0, 0), 50: (0.3, 0, 0), 52: (0, 0, 0)})
    elif kind == "COLLISION":
        add_obstacle("Post", (0.29, -2, 0), (0.1, 0.6, 1.0))
    else:
        stage.key(rig, "location", {1: (0, 0, {"SINK": -0.04, "FLOAT": 0.1}[kind])})


@slow
@pytest.mark.parametrize("kind", ["JITTER", "POP", "SPIN", "SLIDE", "SINK", "FLOAT", "TEAR", "COLLISION"])
def test_each_kind_of_fault_has_a_button_that_mends_it(kind):
    rig, _ = stage.load_character("mannequin")
    takes.go(rig, 0, -4)
    api.solve_take(rig)
    frames = takes.frames_of(rig)
    if kind == "TEAR":
        with rigs.editing(rig) as bones:
            bones["upper_arm.L"].use_connect = False
    api.merge(rig)
    spoil(rig, kind)
    stage.activate(rig)
    found = kinds(rig, frames)
    assert bpy.ops.footwork.mend(index=found.index(kind)) == {"FINISHED"}
    assert kinds(rig, frames).count(kind) < found.count(kind)


@slow
def test_a_collision_that_no_arm_can_clear_is_said_to_be_left():
    rig, _ = stage.load_character("mannequin")
    takes.go(rig, 0, -4)
    api.solve_take(rig)
    frames = takes.frames_of(rig)
    api.merge(rig)
    add_obstacle("Post", (0.27, -2, 0), (0.1, 0.6, 1.5))  # which the shoulder hits
    assert "No swing of an arm" in api.mend(rig, kinds(rig, frames).index("COLLISION")).notes[0]
    assert "SELF" not in kinds(rig, frames)
