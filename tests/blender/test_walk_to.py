"""Walks to a goal, judged on the evaluated rig and mesh."""

import bpy
import numpy as np
import pytest
from footwork import api
from footwork.demo.sets import add_ground, add_obstacle
from footwork.scene.jobs import Running
from mathutils import Matrix
from support import clips, judge, rigs, rooms, stage

NAMES = stage.PLAIN_NAMES


def frames_of(bake):
    return range(bake.frame_start, bake.frame_end + 1)


def walk(rig, goal, names=NAMES, ground=(), walking=True):
    """To (x, y, heading), with the checks that every walk must pass. Returns the bake and the record of it."""
    api.place_goal(rig, (*goal[:2], rig.footwork.goal.location.z if rig.footwork.goal else 0), goal[2])
    bake = api.walk_to(rig)
    take = judge.record(rig, names, frames_of(bake))
    judge.assert_planted(take, ground, walking)
    off_mark, off_facing = rooms.arrival(rig, names, bake.frame_end, goal)
    assert off_mark < 0.01 and off_facing < 5
    bpy.context.scene.frame_set(bake.frame_start)
    return bake, take


def cross_rooms(name, library, seeds):
    rig, names = rooms.at_rest(name)
    rooms.make_solid(rig)
    half_width = rooms.half_width(rig, names)
    clips.give(rig, library)
    for seed in seeds:
        obstacles = rooms.build(rig, plan := rooms.room(seed, half_width))
        bake, take = walk(rig, plan.goal, names)
        assert not bake.notes and not rooms.collisions(rig, names, frames_of(bake), obstacles)
        assert clips.join_ratios(rooms.walk_behind(rig, bake), take).max(initial=0) <= 1.2


@pytest.mark.slow
def test_it_crosses_a_furnished_room_on_captured_steps():
    cross_rooms("human-female", clips.FEW, [0])


@pytest.mark.slow
@pytest.mark.parametrize("library", ["locomotion-accad", "locomotion-cmu16", ""])
@pytest.mark.parametrize("name", ["human-female", "Rogue"])
def test_rooms_with_each_library(name, library):
    cross_rooms(name, library and clips.folder(library), [1, 5])


def test_one_operator_walks_to_any_object_and_again_gives_the_same_keys(rig, scene, reopen):
    wall, rig.footwork.goal = add_obstacle("Wall", (0, -2, 0), (2, 0.2, 2)), stage.empty("Mark", (0, -4, 0))
    assert bpy.ops.footwork.walk_to() == {"FINISHED"}
    first, frames = judge.keys(rig.footwork.bake), range(1, round(rig.footwork.bake.frame_range[1]) + 1)
    assert not rooms.collisions(rig, NAMES, frames, [wall])
    assert max(rooms.arrival(rig, NAMES, frames[-1], (0, -4, -np.pi / 2)) / np.array([0.05, 5])) < 1
    scene.frame_set(1)
    rig = reopen()
    bpy.ops.footwork.walk_to()
    assert judge.same_keys(judge.keys(rig.footwork.bake), first) and len(bpy.data.actions) == 1


@pytest.mark.parametrize("goal", [(0, 0, 1.5), (0.3, 0, -1.57), (0, 0.6, -1.57), (-0.5, -0.7, 2.5)])
def test_a_near_goal_is_a_few_steps(rig, goal):
    bake, take = walk(rig, goal)
    assert bake.frame_end < 150 and judge.measure().peak_acceleration(take) < 85


@pytest.mark.slow
def test_a_library_with_no_running_start_still_runs(rig):
    clips.give(rig, [f"locomotion-cmu16/16_{number}.bvh" for number in (15, 31, 33, 35, 36, 45)])
    rig.footwork.walk.gait = "RUN"
    assert judge.measure().feet(walk(rig, (0, -16, -1.57), walking=False)[1])["stance_share"] < 0.55


@pytest.mark.slow
def test_a_run_leaves_the_ground_and_passes_its_waypoints(rig):
    rig.footwork.walk.gait, marks = "RUN", [(2, -7, 0), (9, -10, 0)]
    for mark in marks:
        api.add_waypoint(rig, mark)
    bake, take = walk(rig, (16, -7, 0.5), walking=False)
    hips = take.legs[:, :, 0].mean(axis=1)[:, :2]
    assert all(np.linalg.norm(hips - mark[:2], axis=1).min() < 0.12 for mark in marks)
    assert not bake.notes and 0.2 < judge.measure().feet(take)["stance_share"] < 0.5
    assert judge.measure().peak_acceleration(take) < 100


@pytest.mark.slow
def test_it_turns_right_round_at_a_waypoint(rig):
    api.add_waypoint(rig, (0, -3, 0))
    assert walk(rig, (0.2, 0, 1.57))[1].legs[:, :, 0, 1].mean(axis=1).min() == pytest.approx(-3, abs=0.1)


@pytest.mark.slow
def test_it_arrives_on_a_frame_or_says_what_speed_that_needs(rig):
    settings = rig.footwork.walk
    settings.use_arrival = True
    for settings.arrival_frame in (150, 260):
        assert walk(rig, (1, -6, -1.57))[0].frame_end == settings.arrival_frame
    settings.arrival_frame = 61
    with judge.refused(r"frame 61 needs 3.0 m/s.*choose Run, or arrive on frame \d+ or later"):
        bpy.ops.footwork.walk_to()


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["slope", "stairs"])
def test_feet_follow_the_terrain(rig, kind):
    ground, length = stage.terrain(kind, api.setup_character(rig))
    clips.give(rig, clips.FEW)
    api.place_goal(rig, (length, 0, 0.8 * (kind == "slope")))
    bake, take = walk(rig, (length, 0, 0), ground=ground)
    assert not bake.notes and np.ptp(take.legs[:, 0, 0, 2]) > 0.6 and judge.measure().peak_acceleration(take) < 100


@pytest.mark.slow
def test_feet_follow_rolling_ground(rig):
    bpy.ops.mesh.primitive_grid_add(x_subdivisions=40, y_subdivisions=40, size=12)
    hills = add_ground(bpy.context.object)
    for vertex in hills.data.vertices:
        vertex.co.z = 0.2 * np.sin(vertex.co.x) * np.sin(0.8 * vertex.co.y)
    walk(stage.activate(rig), (4, -4, 0), ground=[hills])


@pytest.mark.slow
def test_it_starts_from_the_pose_that_it_is_in():
    rig, names = stage.load_character("AnimationLibrary")
    stage.play(rig, "Crouch_Idle_Loop")
    before = judge.joints(rig, names, [9, 10])
    bake, take = walk(rig, (2, -3, 0), names)
    assert bake.frame_start == 10 and judge.farthest(judge.joints(rig, names, [9, 10]), before) < 0.03
    assert judge.measure().peak_acceleration(take) < 85


def test_it_takes_over_a_walk_in_mid_stride(rig, scene):
    stage.walk(6)
    before = judge.joints(rig, NAMES, range(60, 71))
    bake = walk(rig, (5, 3, 1.57))[0]
    after = judge.joints(rig, NAMES, range(60, 100))
    assert bake.frame_start == 70 and judge.farthest(after[:11], before) < 0.01
    assert judge.peak_acceleration(after) < 85 and np.linalg.norm(np.diff(after[:, 0], axis=0), axis=1).min() > 0.02


def test_walk_on_keeps_the_last_walk(rig):
    first = frames_of(walk(rig, (0, -3, -1.57))[0])
    before = judge.joints(rig, NAMES, first)
    api.place_goal(rig, (3, -3, 0), 0)
    bpy.ops.footwork.walk_to(follow_on=True)
    after = judge.joints(rig, NAMES, range(1, round(rig.footwork.bake.frame_range[1]) + 1))
    assert judge.farthest(after[: len(first)], before) < 2e-3 and judge.peak_acceleration(after) < 85
    assert after[-1, 0, 0] == pytest.approx(3, abs=0.1)


@pytest.mark.slow
def test_a_walk_becomes_footprints_whose_bake_replaces_it(rig):
    take = walk(rig, (2, -3, 0))[1]
    bpy.ops.footwork.walk_to_footprints()
    frames = stage.bake()
    again = judge.record(rig, NAMES, frames)
    judge.assert_planted(again)
    assert len(bpy.data.actions) == 1 and judge.farthest(again.legs[-1, :, 2], take.legs[-1, :, 2]) < 0.02


@pytest.mark.slow
@pytest.mark.parametrize("goal", [(0.1, 0.1, 0.4), (1, -1.5, 2.6), (-0.4, 2, -1)])
def test_the_shuffles_of_a_turn_become_footprints_that_bake(rig, goal):
    take = walk(rig, goal)[1]
    api.walk_to_footprints(rig)
    prints = stage.prints_of(rig)[0]
    assert not prints.flight_before.any() and (np.diff(prints.sides) != 0).all()
    again = judge.record(rig, NAMES, stage.bake())
    assert judge.farthest(again.legs[-1, :, 2], take.legs[-1, :, 2]) < 0.02


@pytest.mark.slow
def test_rigify_walks_on_its_controls(rigify):
    bake = walk(rigify, (2, -2, 0), rigs.RIGIFY_NAMES)[0]
    assert not any(name.startswith(("DEF-", "MCH-", "ORG-")) for name in judge.keyed_bones(bake.action))


@pytest.mark.slow
def test_units_and_unapplied_transforms_change_nothing(scene):
    def hips(unit):
        scene = stage.fresh_scene()
        rig = rigs.unknown_mannequin()
        scene.unit_settings.scale_length = unit
        if unit != 1:
            rigs.unapply(rig, Matrix.Rotation(np.pi / 2, 4, "X") @ Matrix.Scale(0.01, 4))
            rig.matrix_world = Matrix.Scale(1 / unit, 4) @ rig.matrix_world
        add_obstacle("Post", (0.1 / unit, -2 / unit), np.divide((0.5, 0.5, 1), unit))
        api.place_goal(rig, (0, -4 / unit, 0), 0)
        return judge.joints(rig, NAMES, frames_of(api.walk_to(rig))) * unit

    assert judge.farthest(hips(1), hips(0.01)) < 1e-3


def test_a_cancelled_walk_changes_nothing(rig):
    api.place_goal(rig, (30, 0, 0))
    before = judge.file_state()
    Running(api.walk_to_job(rig)).cancel()
    assert judge.file_state() == before and not Running.active


@pytest.mark.slow
@pytest.mark.parametrize(("library", "speed"), [(clips.FEW, 0.55), (clips.FEW, 1.6), ([], 0.3)])
def test_it_goes_at_the_speed_that_is_set(rig, library, speed):
    clips.give(rig, library)
    rig.footwork.walk.speed, length = speed, 3 + 4 * speed
    along = -walk(rig, (0, -length, -np.pi / 2))[1].legs[:, :, 0, 1].mean(axis=1)
    frames = np.diff(np.searchsorted(along, [0.3 * length, 0.7 * length]))[0]
    assert 0.4 * length * 30 / frames == pytest.approx(speed, rel=0.1)


@pytest.mark.slow
def test_a_new_goal_turns_off_in_mid_walk_and_passed_waypoints_are_spent(rig, scene):
    api.add_waypoint(rig, (0.5, -2, 0))
    walk(rig, (0, -3.5, -1.57))
    api.place_goal(rig, (0, -14, 0))
    onward = api.walk_to(rig, round(rig.footwork.bake.frame_range[1]))
    frames = range(1, onward.frame_start + 90)
    before = judge.joints(rig, NAMES, frames)
    assert before[onward.frame_start :, 0, 1].max() < -3.3
    scene.frame_set(frames[-1])
    last = walk(rig, (2, -7, 0))[0].frame_end
    after = judge.joints(rig, NAMES, range(1, onward.frame_end))
    assert judge.farthest(after[: len(frames) - 1], before[:-1]) < 1e-3 and judge.peak_acceleration(after) < 85
    assert last < onward.frame_end - 2 and judge.farthest(after[-1], after[last - 1]) < 1e-4


@pytest.mark.slow
def test_it_climbs_open_stairs_over_its_floor_and_can_stop_on_a_tread(rig):
    ground = [stage.slab("Floor", (3, 0, 0), (14, 8, 0.2))]
    ground += [stage.slab("Tread", (1.14 + 0.28 * at, 0, 0.17 * (at + 1)), (0.31, 1.2, 0.04)) for at in range(13)]
    api.place_goal(rig, (4.2, 0, 2.04))
    bake = api.walk_to(rig)
    take = judge.record(rig, NAMES, frames_of(bake))
    judge.assert_planted(take, ground)
    assert judge.farthest(take.legs[-1, :, 0].mean(axis=0), (4.2, 0, 2.04 + 0.93)) < 0.07


@pytest.mark.slow
def test_a_rigs_own_actions_give_its_own_walk_and_jog():
    rig, names = rooms.at_rest("AnimationLibrary")
    api.add_actions(rig, [bpy.data.actions[name] for name in ("Walk_Loop", "Push_Loop", "Jog_Fwd_Loop")])
    take = walk(rig, (0, -8, -np.pi / 2), names)[1]
    assert rooms.figures(rig)["generated_share"] < 0.6 and (np.diff(take.arms[..., 2], axis=2) < -0.3).all()
    rig.footwork.walk.gait = "RUN"
    bake = walk(rig, (0, -35, -np.pi / 2), names, walking=False)[0]
    assert "Jog_Fwd_Loop" in {join.enters[0].name for join in rooms.walk_behind(rig, bake).joins}


@pytest.mark.parametrize("distance", [4, 6])
def test_it_does_not_mark_time_on_the_goal_or_stand_long_before_its_arrival(rig, distance):
    api.place_goal(rig, (0, -distance, 0))
    for rig.footwork.walk.use_arrival, rig.footwork.walk.arrival_frame in ((False, 2), (True, 33 * distance + 20)):
        motion = rooms.walk_behind(rig, api.walk_to(rig, 1)).motion
        landings = np.flatnonzero((motion.contacts[1:] & ~motion.contacts[:-1]).any(axis=1))
        assert np.abs(np.diff(motion.root[landings, 1])).min() > 0.06
    assert len(motion) - landings[-1] < 0.65 * motion.rate
