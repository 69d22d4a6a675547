"""Laying prints, and editing them with Blender's own tools."""

import bpy
import numpy as np
import pytest
from footwork import api
from footwork.scene.live.prints import Live
from footwork.scene.set.curves import add_curve
from support import judge, stage
from support.stage import PLAIN_NAMES, prints_of

footwork = bpy.ops.footwork


def distance_to(curve, points):
    mesh = curve.evaluated_get(bpy.context.evaluated_depsgraph_get()).to_mesh()
    ends = np.array([[curve.matrix_world @ mesh.vertices[at].co for at in edge.vertices] for edge in mesh.edges])
    dense = np.concatenate(np.linspace(ends[:, 0], ends[:, 1], 60))
    return np.linalg.norm((points[:, None] - dense)[..., :2], axis=-1).min(axis=1).max()


@pytest.mark.parametrize("kind", ["BEZIER", "NURBS", "POLY", "CLOSED"])
def test_prints_follow_any_curve(rig, scene, kind):
    points = np.array([(0, 0, 0), (2, 0, 0), (3, 2, 0), (1, 3, 0)], dtype=float)
    if kind == "CLOSED":
        bpy.ops.curve.primitive_bezier_circle_add(radius=1.5)
        curve = bpy.context.object
    else:
        curve = add_curve("Path", points, scene) if kind == "BEZIER" else stage.poly_curve(points, kind=kind)
    curve.location, curve.rotation_euler.z, curve.scale = (5, 1, 0.7), 1.0, (1.2, 0.9, 1)
    stage.activate(rig)
    footwork.footprints_from_curve(curve=curve.name)
    prints = prints_of(rig)[0]
    assert distance_to(curve, prints.positions) < 0.25 and not prints.positions[:, 2].any()
    assert (np.diff(prints.sides) != 0).all() and len(prints) > 8
    assert (judge.farthest(prints.positions[:2].mean(0), prints.positions[-2:].mean(0)) < 0.05) == (kind == "CLOSED")
    judge.assert_planted(judge.record(rig, PLAIN_NAMES, stage.bake()))


@pytest.mark.slow
def test_on_stairs_the_ball_is_supported_and_the_toes_are_clear(rig):
    sole = api.setup_character(rig).soles[0]
    stage.stairs(1.0, 0.25, down=False)
    for x in (0.6, 1.2, 1.62, 1.93, 2.13, 2.5):  # most of them put the toes in a riser
        footwork.add_footprint(location=(x, 0, 0), keep_heading=False)
    prints = prints_of(rig)[0].take(slice(4, None))
    risers = 1.65 + 0.25 * np.round(prints.positions[:, 2] / 0.17)
    along = np.cos(prints.headings)
    assert (prints.positions[:, 0] + along * sole.length / 2 < risers).all()
    assert (prints.positions[:, 0] + along * sole.tread > risers - 0.25)[prints.positions[:, 2] > 0.1].all()


@pytest.mark.slow
def test_a_run_leaps_a_gap(rig):
    ground = [stage.add_ground(stage.add_prism("Roof", np.array([(x, 0), (x + 7, 0)]), 3)) for x in (-1, 7.6)]
    frames = stage.walk(13, gait="RUN")
    prints = prints_of(rig)[0]
    assert not (np.abs(prints.positions[:, 0] - 6.8) < 0.8).any()
    assert prints.flight_before[np.argmax(prints.positions[:, 0] > 7)] > 1.5 * np.median(prints.flight_before[4:-4])
    judge.assert_planted(judge.record(rig, PLAIN_NAMES, frames), ground, walking=False)


@pytest.mark.slow
def test_walk_run_and_jump_mix_in_one_sequence(rig):
    for start, end, gait in ((0, 3, "WALK"), (3, 10, "RUN"), (10, 12, "JUMP"), (12, 14, "WALK")):
        curve = stage.poly_curve([(start, 0), (end, 0)])
        footwork.footprints_from_curve(curve=curve.name, gait=gait, append=True)
    gaits = prints_of(rig)[0].gaits_from_timing()
    assert gaits[np.r_[True, np.diff(gaits) != 0]].tolist() in ([0, 1, 2, 0], [0, 1, 0, 2, 0])
    judge.assert_planted(judge.record(rig, PLAIN_NAMES, stage.bake()), walking=False)


@pytest.mark.parametrize(("gait", "length"), [("WALK", 14), ("RUN", 28)])
@pytest.mark.slow
def test_moving_a_print_changes_only_the_steps_near_it(rig, gait, length):
    frames, bones = stage.walk(length, gait=gait), rig.pose.bones.keys()
    before, (prints, objects) = judge.joints(rig, bones, frames), prints_of(rig)
    row = len(prints) // 2
    objects[row].location.xy = objects[row].location.x + 0.12, objects[row].location.y + 0.1
    objects[row].rotation_euler.z += 0.3
    assert stage.bake(keep_start=True) == frames
    moved = np.linalg.norm(judge.joints(rig, bones, frames) - before, axis=-1).max(axis=1)
    times = np.arange(len(frames)) / 30
    assert moved.max() > 0.15
    assert moved[(times < prints.land[row - 4]) | (times > prints.land[row + 5])].max() < 0.001


def test_a_duplicated_print_gets_its_turn_and_a_deleted_one_is_gone(rig):
    stage.walk(3)
    objects = prints_of(rig)[1]
    bpy.data.objects.remove(objects[-1])
    stage.activate(objects[-3])
    bpy.ops.object.duplicate()
    bpy.context.object.location.x = 3.5
    side = bpy.context.object.footwork.footprint.side[0]
    frames = stage.bake()
    assert judge.joints(rig, [f"foot.{side}"], frames[-1:])[0, 0, 0] == pytest.approx(3.5, abs=0.1)
    judge.assert_planted(judge.record(rig, PLAIN_NAMES, frames))


def test_a_copy_of_the_character_gets_prints_of_its_own(rig):
    frames = stage.walk(3)
    before, count = judge.joints(rig, PLAIN_NAMES, frames), len(prints_of(rig)[0])
    bpy.ops.object.duplicate(linked=True)
    stage.walk(5)
    assert len(prints_of(rig)[0]) == count < len(prints_of(bpy.context.object)[0])
    assert judge.farthest(judge.joints(rig, PLAIN_NAMES, frames), before) == 0


@pytest.mark.parametrize("gait", ["WALK", "RUN"])
def test_prints_come_back_from_the_animation_that_they_made(rig, gait):
    stage.walk(8, gait=gait)
    laid = prints_of(rig)[0]
    footwork.clear_footprints()
    footwork.footprints_from_animation()
    found = prints_of(rig)[0]
    assert len(found) == len(laid) and judge.farthest(found.positions[2:], laid.positions[2:]) < 0.02
    assert np.abs(found.land - laid.land)[2:].max() < 0.07
    judge.assert_planted(judge.record(rig, PLAIN_NAMES, stage.bake()), walking=gait == "WALK")


@pytest.mark.parametrize("clip", ["16_05", "16_15", "16_17", "16_35", "16_55"])
def test_prints_from_motion_capture_bake(clip):
    path = stage.shared(f"data/mocap/locomotion-cmu16/{clip}.bvh")
    bpy.ops.import_anim.bvh(filepath=str(path), global_scale=0.056444, use_fps_scale=True)
    rig, hips = bpy.context.object, ["LeftUpLeg", "RightUpLeg"]
    frames = range(*map(round, rig.animation_data.action.frame_range))
    captured = judge.joints(rig, hips, frames)
    footwork.footprints_from_animation()
    stage.bake(keep_start=True)
    middle = slice(len(frames) // 4, 3 * len(frames) // 4)
    assert judge.farthest(judge.joints(rig, hips, frames[middle]), captured[middle]) < 0.3


def test_the_preview_follows_a_print_and_marks_an_impossible_step(rig, scene):
    stage.walk(14)
    live, objects = Live(), prints_of(rig)[1]
    live.refresh(rig, scene)
    before = live.snapshot.path.path
    objects[10].location.y += 0.15
    objects[10].location.z = 0.3
    bpy.context.view_layer.update()
    live.refresh(rig, scene)
    assert objects[10].location.z == 0 and not live.snapshot.problems
    bpy.context.view_layer.update()
    (fresh := Live()).refresh(rig, scene)
    assert judge.farthest(live.snapshot.path.path, before) > 0.03
    assert judge.farthest(live.snapshot.path.path, fresh.snapshot.path.path) < 0.003
    objects[10].location.y += 1.5
    bpy.context.view_layer.update()
    live.refresh(rig, scene)
    assert list(live.snapshot.problems) == [10, 11]


def test_a_style_lays_untouched_prints_again_and_spares_edited_ones(rig):
    stage.walk(5)
    count = len(prints_of(rig)[0])
    rig.footwork.style.preset = "TIRED"
    prints, objects = prints_of(rig)
    assert len(prints) > count
    objects[4].location.y += 0.05
    rig.footwork.style.preset = "BRISK"
    assert prints_of(rig)[1] == objects
