"""A creature's clips, cycles, passes and crowds."""

from itertools import combinations

import bpy
import numpy as np
import pytest
from footwork import api
from footwork.demo.sets import add_ground, add_prism
from support import creatures, judge, stage, takes
from support.creatures import ahead, assert_planted, middle


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "action"),
    [("Fox", "Walk"), ("Fox", "Run"), ("horse", "Trot"), ("horse", "Run"), ("spider", "Walk"), ("bird", "Walk")],
)
def test_its_own_cycle_starts_follows_a_curve_up_a_slope_and_stops(name, action):
    rig = creatures.load(name)
    character = api.setup_character(rig)
    floor = add_ground(add_prism("Floor", character.leg * np.array([(-5, 0), (4, 0), (9, 1.3), (20, 1.3)]), 20))
    floor.rotation_euler.z = -np.pi / 2
    api.add_beat(rig, "WAIT", seconds=0.5)
    api.add_beat(rig, "CYCLE", action=bpy.data.actions[action], curve=creatures.curve(rig, (0, 0), (6, 0), (13, 3)))
    api.add_beat(rig, "WAIT", seconds=1)
    api.solve_take(rig)
    assert_planted(rig, [floor], walking=False)
    assert np.linalg.norm(middle(rig, takes.frames_of(rig)[-1]) - ahead(character, 13, 3, 1.3)) < 0.2 * character.leg
    assert creatures.wrong_bends(rig, takes.frames_of(rig)[::4]) < 3


@pytest.mark.slow
@pytest.mark.parametrize(
    ("source", "action", "name"),
    [("fox", "Walk", "hound"), ("fox", "Sit", "horse"), ("horse", "Run", "Fox"), ("horse", "Eating", "hound")],
)
def test_a_clip_of_another_creature_joins_a_walk_with_its_feet_planted(source, action, name):
    other = creatures.load(source)
    other.location.x = 20
    action = bpy.data.actions[action]
    rig = creatures.add(name)
    creatures.go(rig, 3)
    api.add_beat(rig, "CLIP", action=action, armature=other)
    api.add_beat(rig, "WAIT", seconds=1)
    api.solve_take(rig)
    assert_planted(rig, walking=False)
    assert creatures.wrong_bends(rig, takes.frames_of(rig)[::2]) < 1


def test_the_hound_rears_as_the_horse_does():
    horse = creatures.load("horse")
    rig = creatures.add("hound")
    api.add_beat(rig, "CLIP", action=bpy.data.actions["Rear"], armature=horse)
    api.solve_take(rig)
    paws = judge.joints(rig, ["hind_paw.L", "fore_paw.L"], takes.frames_of(rig))[..., 2]
    assert paws[:, 1].max() > 0.45 and paws[paws[:, 1].argmax(), 0] < 0.07


def test_a_file_in_centimetres_plays_at_its_own_pace_from_the_library(reopen):
    rig = creatures.load("hound")
    api.add_beat(rig, "WAIT", seconds=0.3)
    beat = api.add_beat(rig, "CLIP", clip=str(stage.shared("data/rigs/Fox.glb")))
    assert len(rig.footwork.library.footwork.clips) == 3
    beat.clip = "Fox: Walk"
    rig = reopen()
    api.solve_take(rig)
    beat = rig.footwork.beats[1]
    assert 0.7 < (beat.frame_end - beat.frame_start) / 30 < 1.5 and middle(rig, beat.frame_end)[1] < -0.3
    person = api.add_character()
    person.footwork.library = rig.footwork.library
    api.add_beat(person, "CLIP", clip="Fox: Walk")
    with pytest.raises(api.FootworkError, match="is of a creature"):
        api.solve_take(person)


@pytest.mark.parametrize(
    ("file", "cause"),
    [("creatures/spider-animations.glb", "on 8 legs"), (f"mocap/{takes.WALK}", "no creature to copy")],
)
def test_a_clip_with_other_legs_is_refused(file, cause):
    rig = creatures.load("hound")
    with pytest.raises(api.FootworkError, match=cause):
        api.add_beat(rig, "CLIP", clip=str(stage.shared(f"data/{file}")))


def test_look_turns_its_head_and_leaves_its_feet():
    rig = creatures.load("hound")
    creatures.go(rig, 4)
    api.solve_take(rig)
    feet = judge.joints(rig, ["fore_paw.L"], takes.frames_of(rig))
    target = api.add_pass(rig, "LOOK").look.target = stage.empty("Bird", (2, -3, 1.5))
    api.solve_take(rig)
    assert judge.farthest(judge.joints(rig, ["fore_paw.L"], takes.frames_of(rig)), feet) < 1e-4
    head = rig.pose.bones["head"]
    for _ in judge.each_frame(rig, [40, 80]):
        forward = (head.matrix @ head.bone.matrix_local.inverted()).to_3x3().col[1] * -1
        assert np.degrees(forward.angle(target.location - head.head)) < 4


def test_check_motion_finds_sliding_paws_and_plant_feet_holds_them():
    rig = creatures.load("Fox")
    rig.animation_data_create()
    stage.play(rig, "Survey")
    stage.key(rig, "location", {1: (0, 0, 0), 40: (0.03, 0, 0)})
    rig.scale = (0.01,) * 3
    assert sum(fault.kind == "SLIDE" for fault in api.check_motion(rig, 1, 40)) >= 4
    api.plant_feet(rig, 1, 40)
    judge.assert_planted(creatures.record(rig, range(1, 41)))
    assert not [fault for fault in api.check_motion(rig, 1, 40) if fault.kind == "SLIDE"]


def test_a_pin_holds_a_paw():
    rig = creatures.load("hound")
    api.add_beat(rig, "WAIT", seconds=1)
    api.solve_take(rig)
    api.add_pin(rig, "fore_paw.L", stage.empty("Ball", (0.085, -0.4, 0.25)))
    api.bake_pins(rig, 1, 30)
    assert judge.pin_misses(rig, range(1, 31, 5))[0].max() < 0.002


@pytest.mark.slow
def test_a_scattered_pack_crosses_with_no_two_touching():
    rig = creatures.load("hound")
    api.place_goal(rig, (0, -5, 0))
    pack = [rig, *api.scatter(rig, 9)]
    result = api.plan(pack)
    assert not result.notes
    last = max(bake.frame_end for bake in result.bakes.values())
    for each in pack:
        assert np.linalg.norm((middle(each, last) - each.footwork.goal.location)[:2]) < 0.1
    bodies = [judge.joints(each, ["head", "chest", "pelvis"], range(1, last, 4)) for each in pack]
    assert min(np.linalg.norm(a[:, :, None] - b[:, None], axis=-1).min() for a, b in combinations(bodies, 2)) > 0.3


@pytest.mark.slow
@pytest.mark.parametrize("name", creatures.RIGIFY)
def test_rigify_animals_gallop_on_their_controls_and_take_passes(name):
    rig = creatures.load(name)
    beat = creatures.go(rig, 25, 5, gait="GALLOP")
    api.add_pass(rig, "LOOK").look.target = stage.empty("Bird", (2, -3, 1.5))
    assert not api.solve_take(rig).notes and "a tail" in rig.footwork.summary
    assert_planted(rig, walking=False)
    assert creatures.wrong_bends(rig, takes.frames_of(rig)[::3]) < 1
    moving = {path.split('"')[1] for (path, _), keys in judge.keys(beat.result).items() if np.ptp(keys[:, 1]) > 1e-4}
    assert "torso" in moving and not [bone for bone in moving if bone.startswith(("MCH", "ORG"))]
