"""A Go that follows another character through its take."""

import bpy
import numpy as np
import pytest
from footwork import api
from footwork.demo.sets import add_chair, add_door, add_obstacle
from support import creatures, judge, stage, takes


def follower(kind, leader, place):
    rig = api.add_character(kind)
    rig.location.xy = place
    stage.activate(rig)
    bpy.ops.footwork.add_beat(kind="GO", target=leader.name, follow=True)
    return rig


def trail(rig, frames):
    return judge.joints(rig, ["spine_02"], frames)[:, 0, :2]


def test_a_dog_goes_after_a_walker_and_is_stale_when_that_one_s_way_changes(rig):
    takes.go(rig, 0, -4)
    dog = follower("QUADRUPED", rig, (0.5, 1.5))
    assert not api.solve_take(dog).notes
    frames = takes.frames_of(dog)[::5]
    apart = np.linalg.norm(trail(dog, frames) - trail(rig, frames), axis=1)
    assert apart.min() > 1.2 and apart.max() < 3.2 and apart[-1] < 2.2
    creatures.assert_planted(dog)
    rig.footwork.beats[0].target.location.x = 3
    assert api.solve_take(dog).count == 2


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["QUADRUPED", "BIPED"])
def test_it_follows_through_a_door_waits_by_a_seat_and_is_out_of_the_way_when_the_other_comes_back(rig, kind):
    door, _ = add_door("Door", (-0.45, -4, 0), wall=1)
    add_obstacle("Hedge", (3.8, -8, 0), (0.5, 6, 0.8))
    api.add_beat(rig, "DOOR", target=door)
    takes.go(rig, -3, -9, stop=True)
    api.add_beat(rig, "WAIT", seconds=2)
    api.add_beat(rig, "SIT", target=add_chair("Chair", (3, -8, 0), 0.45, -np.pi / 2))
    api.add_beat(rig, "WAIT", seconds=3)
    takes.go(rig, 0, 2)
    other = follower(kind, rig, (1, 1.5))
    assert not api.solve_take(other).notes
    frames = takes.frames_of(other)
    own, lead = trail(other, frames), trail(rig, frames)
    apart = np.linalg.norm(own - lead, axis=1)
    assert apart.max() < 4.2
    assert max(apart[[rig.footwork.beats[at].frame_end - 1 for at in (2, 4)]].max(), apart[-1]) < 2.6
    passes, is_passed = (each[np.flatnonzero(np.diff(each[:, 1] < -4)), 0] for each in (own, lead))
    assert passes == pytest.approx(is_passed, abs=0.7) and abs(passes[0]) < 0.45
    assert not api.check_motion(other, frames[0], frames[-1])


def test_only_a_character_can_be_followed(rig):
    takes.go(rig, 0, -3, follow=True)
    with pytest.raises(api.FootworkError, match="is no character; choose one as the Goal, or untick Follow"):
        api.solve_take(rig)


@pytest.mark.parametrize("way", ["follow", "companion"])
def test_the_route_of_one_who_goes_with_another_is_refused_in_a_sentence(rig, way):
    takes.go(rig, 0, -2)
    api.solve_take(rig)
    other = api.add_character()
    api.add_beat(other, "GO", **({"target": rig, "follow": True} if way == "follow" else {"companion": rig}))
    with pytest.raises(api.FootworkError, match="goes where another character does; press Solve"):
        api.find_route(other, 0)


@pytest.mark.slow
@pytest.mark.parametrize("goals", [[(0, -8), (8, -8), (8, 0), (0, 1)], [(0, -12), (0.5, 0)]])
def test_it_goes_all_the_way_of_a_trip_that_comes_back(rig, goals):
    for goal in goals:
        takes.go(rig, *goal)
    dog = follower("QUADRUPED", rig, (1, 2))
    assert not api.solve_take(dog).notes
    frames = takes.frames_of(dog)[::3]
    apart = np.linalg.norm(trail(dog, frames) - trail(rig, frames), axis=1)
    assert apart.min() > 0.8 and apart.max() < 5.2


@pytest.mark.slow
def test_a_dog_takes_the_door_though_the_wall_is_short(rig):
    api.add_beat(rig, "DOOR", target=add_door("Door", (-0.45, -4, 0), wall=4)[0])
    takes.go(rig, 2, -7)
    dog = follower("QUADRUPED", rig, (0.5, 1.5))
    api.solve_take(dog)
    own = trail(dog, takes.frames_of(dog))
    assert abs(own[(own[:, 1] < -4).argmax(), 0]) < 0.4


@pytest.mark.slow
def test_it_comes_up_to_one_who_stands_and_two_cannot_follow_each_other(rig):
    dog = follower("QUADRUPED", rig, (3, 4))
    api.solve_take(dog)
    assert np.linalg.norm(trail(dog, takes.frames_of(dog)[-1:])) < 2.2
    api.add_beat(rig, "GO", target=dog, follow=True)
    with pytest.raises(api.FootworkError, match="which follows it in turn"):
        api.solve_take(dog)
