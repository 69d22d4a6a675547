"""Creatures in shots: joins, locked beats, tight sets, steep stairs and odd builds."""

import bpy
import numpy as np
import pytest
from footwork import api
from footwork.demo.sets import add_ground, add_obstacle, add_prism, stair_profile
from support import creatures, judge, stage, takes
from support.creatures import assert_planted, hips_speeds


@pytest.fixture
def hound():
    return creatures.load("hound")


def lowest_skin(rig):
    return min(judge.skin(rig, frame)[:, 2].min() for frame in takes.frames_of(rig)[::3])


@pytest.mark.slow
@pytest.mark.parametrize("gait", ["WALK", "TROT", "GALLOP"])
def test_feet_stay_planted_from_one_go_to_the_next_whatever_their_phase(gait):
    random = np.random.default_rng(0)
    for _ in range(25):
        rig = creatures.load("hound")
        first = random.uniform((-2, -6), (2, -3))
        for goal in (first, first + (random.uniform(-3, 3), -4)):
            takes.go(rig, *goal, gait=gait)
        api.solve_take(rig)
        join = rig.footwork.beats[0].frame_end
        judge.assert_planted(creatures.record(rig, range(join - 15, join + 20)), walking=False)


@pytest.mark.parametrize(("goal", "gait"), [((0, -14), "WALK"), ((4, -12), "TROT")])
def test_a_gallop_slows_before_its_goal_and_goes_on_with_no_stop(hound, goal, gait):
    takes.go(hound, 0, -8, gait="GALLOP")
    takes.go(hound, *goal, gait=gait)
    api.solve_take(hound)
    join = hound.footwork.beats[0].frame_end
    speeds = hips_speeds(hound, range(join - 20, join + 25))
    assert speeds.min() > 1 and np.abs(np.diff(speeds)).max() * 30 < 7


def test_a_gallop_that_is_ended_early_pulls_up_before_it_turns_back(hound):
    takes.go(hound, 0, -20, gait="GALLOP", length=70)
    takes.go(hound, 0, -6)
    api.solve_take(hound)
    assert np.abs(np.diff(hips_speeds(hound, range(65, 140)))).max() * 30 < 7
    assert_planted(hound, walking=False)


@pytest.mark.parametrize(("gait", "moved"), [("WALK", (0, -3.95)), ("WALK", (0.8, -2.3)), ("TROT", (0.3, -3.5))])
def test_it_comes_into_a_locked_beat_in_step(hound, gait, moved):
    for goal in ((0, -4), (2, -8), (2, -12)):
        takes.go(hound, *goal, gait=gait)
    api.solve_take(hound)
    first, locked, _ = hound.footwork.beats
    locked.is_locked = True
    first.target.location.xy = moved
    assert not api.solve_take(hound).notes
    assert_planted(hound, walking=False)
    assert np.abs(np.diff(hips_speeds(hound, range(locked.frame_start - 10, locked.frame_start + 5)))).max() < 0.2


def test_it_backs_out_of_a_corridor_that_is_too_narrow_to_turn_in(hound):
    for side in (1, -1):
        add_obstacle("Wall", (side * 0.53, -1, 0), (0.2, 4, 2))
    takes.go(hound, 0, 5)
    assert not api.solve_take(hound).notes
    skin = np.vstack([judge.skin(hound, frame) for frame in takes.frames_of(hound)[::3]])
    assert np.abs(skin[skin[:, 1] < 1, 0]).max() < 0.43
    assert judge.joints(hound, ["head"], takes.frames_of(hound)[-1:])[0, 0, 1] > 5.2
    assert_planted(hound)


def test_it_stops_with_its_head_short_of_a_wall_and_its_route_is_a_curve():
    rig = creatures.load("horse")
    add_obstacle("Wall", (0, -6.5, 0), (8, 0.2, 3))
    takes.go(rig, 0, -5.8)
    assert "to keep out of" in api.solve_take(rig).notes[0]
    assert -6.4 < judge.skin(rig, takes.frames_of(rig)[-1])[:, 1].min() < -6.1
    curve = api.route_to_curve(rig, 0)
    assert curve.location.y + curve.data.splines[0].points[-1].co.y == pytest.approx(-5.8)


@pytest.mark.parametrize(("role", "height"), [("OBSTACLES", 0.15), ("OBSTACLES", 0.45), ("GROUND", 0.3)])
def test_prints_along_a_curve_jump_a_low_wall(hound, role, height):
    if role == "GROUND":
        stage.slab("Floor", (0, 0, 0), (60, 60, 0.1))
        stage.slab("Wall", (0, -8, height), (5, 0.15, height))
    else:
        add_obstacle("Wall", (0, -8, 0), (5, 0.15, height))
    api.add_beat(hound, "FOOTPRINTS", curve=stage.poly_curve([(0, 0), (0, -15)]), gait="GALLOP")
    assert not api.solve_take(hound).notes
    skin = np.vstack([judge.skin(hound, frame) for frame in range(60, 105)])
    assert skin[np.abs(skin[:, 1] + 8) < 0.075, 2].min() > height


@pytest.mark.slow
@pytest.mark.parametrize(("name", "foot"), [("Fox", 3), ("hound", 3), ("horse", 3), ("horse", 3.15), ("horse", 3.35)])
def test_it_walks_up_and_down_the_stairs_of_a_house(name, foot):
    rig = creatures.load(name)
    up = stair_profile(foot, 10, 0.28, 0.17)
    floor = add_ground(add_prism("Stairs", np.vstack([(-4, 0), up, up[-1] + (5, 0)]), 5))
    for goal in ((up[-1, 0] + 3, 0, up[-1, 1]), (0, 0, 0)):
        api.add_beat(rig, "GO", target=stage.empty("Goal", goal))
    api.solve_take(rig)
    assert_planted(rig, [floor])
    assert not api.check_motion(rig, 1, takes.frames_of(rig)[-1])


@pytest.mark.parametrize("radius", [0.4, 0.5, 1.0])
def test_legs_keep_apart_on_a_tight_circle(radius):
    rig = creatures.load("horse")
    angles = np.linspace(0, 6.3, 60)
    api.add_beat(rig, "FOOTPRINTS", curve=stage.poly_curve(radius * np.c_[1 - np.cos(angles), -np.sin(angles)]))
    api.solve_take(rig)
    assert creatures.nearest_legs(rig, takes.frames_of(rig)) > 0.08


@pytest.mark.parametrize("name", creatures.BUILDS)
def test_wings_a_hanging_nose_and_sprawled_feet_stay_out_of_the_floor(name):
    rig = creatures.built(name)
    creatures.go(rig, 6)
    creatures.go(rig, 25, 5, gait="RUN")
    assert not api.solve_take(rig).notes
    assert_planted(rig, walking=False)
    assert lowest_skin(rig) > -0.005


def test_a_sitting_clip_keeps_longer_legs_out_of_the_floor():
    fox = creatures.load("fox")
    fox.location.x = 20
    rig = creatures.add("hound")
    creatures.go(rig, 3)
    api.add_beat(rig, "CLIP", action=bpy.data.actions["Howl"], armature=fox)
    api.solve_take(rig)
    assert lowest_skin(rig) > -0.02


def test_a_set_of_actions_is_added_to_the_library_and_retargeted(tmp_path):
    fox = creatures.load("fox")
    rig = creatures.add("hound")
    rig.location, rig.rotation_euler.z = (3, 2, 0), 1.0
    chosen = [bpy.data.actions[name] for name in ("Walk", "Sit")]
    assert api.add_actions(rig, chosen, fox).names == ["Walk", "Sit"]
    assert len(api.add_clips(rig, stage.shared("data/rigs"), ["Fox.glb"]).names) == 3
    walk, _ = api.retarget_all(rig, chosen, armature=fox).actions
    rig.animation_data_create()
    stage.play(rig, walk.name)
    paws = judge.joints(rig, ["fore_paw.L", "hind_paw.L"], range(1, int(walk.frame_range[1])))
    assert np.abs(paws.mean(axis=(0, 1))[:2] - (3, 2)).max() < 0.2 and 0.2 < np.ptp(paws[:, 0], axis=0).max() < 0.6
    way = (paws[:, 0] - paws[:, 1]).mean(axis=0)
    assert np.arctan2(way[0], -way[1]) == pytest.approx(1.0, abs=0.1)
    assert {"head", "neck"} < {name.split(".")[0].split("_")[0] for name in api.upper_body(rig)}
    api.save_preset(rig, tmp_path / "hound.json")
    assert api.load_preset(rig, tmp_path / "hound.json").plan


def test_it_keeps_parallel_to_a_wall_that_it_goes_along():
    rig = creatures.load("horse")
    add_obstacle("Wall", (0.8, 0, 0), (0.2, 30, 3))
    for y in (-4, 3):
        takes.go(rig, 0, y)
    assert not api.solve_take(rig).notes
    assert max(judge.skin(rig, frame)[:, 0].max() for frame in takes.frames_of(rig)[::4]) < 0.7


def test_its_head_goes_over_a_kerb():
    rig = creatures.load("horse")
    add_obstacle("Kerb", (0, -5, 0), (4, 0.2, 0.15))
    takes.go(rig, 0, -3.8)
    assert not api.solve_take(rig).notes


def test_it_goes_through_goals_that_are_a_step_apart(hound):
    for y in (-4, -5, -9):
        takes.go(hound, 0, y, gait="TROT")
    api.solve_take(hound)
    first, second, _ = hound.footwork.beats
    assert hips_speeds(hound, range(first.frame_end - 5, second.frame_end + 5)).min() > 1.5


def test_it_clears_two_walls_that_are_too_close_for_its_stride(hound):
    for y in (-6, -9):
        add_obstacle("Wall", (0, y, 0), (5, 0.15, 0.3))
    api.add_beat(hound, "FOOTPRINTS", curve=stage.poly_curve([(0, 0), (0, -16)]), gait="GALLOP")
    assert not api.solve_take(hound).notes


def test_trotting_prints_shorten_before_stairs():
    rig = creatures.load("horse")
    up = stair_profile(2, 6, 0.28, 0.17)
    floor = add_ground(add_prism("Stairs", np.vstack([(-4, 0), up, up[-1] + (5, 0)]), 9))
    api.add_beat(rig, "FOOTPRINTS", curve=stage.poly_curve([(0, 0), (up[-1, 0] + 2, 0)]), gait="TROT")
    api.solve_take(rig)
    assert_planted(rig, [floor], walking=False)


def test_a_long_low_tail_stays_on_a_ramp():
    rig = creatures.built("lizard")
    floor = add_ground(add_prism("Ramp", np.array([(-8, 0), (3, 0), (9, 1.6), (16, 1.6)]), 12))
    floor.rotation_euler.z = -np.pi / 2
    api.add_beat(rig, "GO", target=stage.empty("Goal", (0, -12, 1.6)))
    api.solve_take(rig)
    skin = np.vstack([judge.skin(rig, frame) for frame in takes.frames_of(rig)[::5]])
    assert (skin[:, 2] - np.interp(-skin[:, 1], (3, 9), (0, 1.6))).min() > -0.03
