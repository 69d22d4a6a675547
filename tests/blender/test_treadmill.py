"""An in-place cycle of the animator's own, carried along a path."""

import bpy
import numpy as np
import pytest
from footwork import api
from footwork.demo.sets import add_obstacle
from support import judge, rooms, stage


@pytest.fixture
def hero():
    return rooms.at_rest("AnimationLibrary")


def action(name):
    return next(each for each in bpy.data.actions if each.name.startswith(name))


def follow(hero, cycle, points, speed=0.0, ground=(), walking=True):
    rig, names = hero
    bake = api.treadmill(rig, action(cycle), points and stage.poly_curve(points), speed)
    take = judge.record(rig, names, range(bake.frame_start, bake.frame_end + 1))
    judge.assert_planted(take, ground, walking)
    return bake, take


@pytest.mark.slow
def test_a_walk_keeps_its_own_speed_and_its_feet_round_a_bend(hero):
    bake, take = follow(hero, "Walk_Loop", [(3 * np.sin(at), 3 - 3 * np.cos(at)) for at in np.linspace(0, 2, 20)])
    hips = take.legs[:, :, 0].mean(axis=1)
    assert 0.9 < bake.speed < 1.2 and np.abs(np.hypot(hips[:, 0], hips[:, 1] - 3) - 3).max() < 0.1
    assert judge.measure().peak_acceleration(take) < 60


@pytest.mark.slow
@pytest.mark.parametrize(("cycle", "speed"), [("Walk_Loop", 0.7), ("Walk_Loop", 1.4), ("Jog_Fwd_Loop", 4.0)])
def test_the_stride_is_fitted_to_a_speed(hero, cycle, speed):
    take = follow(hero, cycle, [(0, 0), (3 * speed, 0)], speed, walking=speed < 2)[1]
    assert judge.measure().gait(take)["speed"] / take.scale == pytest.approx(speed, rel=0.04)


@pytest.mark.slow
def test_with_no_curve_it_takes_the_route_over_the_ground(hero):
    rig, names = hero
    ground, length = stage.slope(1.0)
    post = add_obstacle("Post", (3, 0), (0.3, 0.3, 3))
    api.place_goal(rig, (length, 0, 0.8))
    bake = follow(hero, "Walk_Loop", None, ground=ground)[0]
    assert not rooms.collisions(rig, names, range(1, bake.frame_end), [post])


@pytest.mark.slow
def test_what_is_no_cycle_is_refused(hero):
    curve = stage.poly_curve([(0, 0), (4, 0)]).name
    for name, speed, pattern in (
        ("Idle_Loop", 0, "take no steps"),
        ("Death01", 0, "does not end as it begins"),
        ("Walk_Loop", 5, "can be fitted to"),
    ):
        with judge.refused(pattern):
            bpy.ops.footwork.treadmill(action=action(name).name, curve=curve, speed=speed)
