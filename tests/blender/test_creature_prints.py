"""A creature's footprints: laying them, editing them, and jumps."""

import bpy
import numpy as np
import pytest
from footwork import api
from footwork.demo.sets import add_ground, add_prism
from footwork.scene.live.prints import Live
from support import creatures, judge, stage, takes
from support.creatures import ahead, assert_planted, middle

PAWS = ["hind_paw.L", "hind_paw.R", "fore_paw.L", "fore_paw.R"]


@pytest.fixture
def hound():
    assert bpy.ops.footwork.add_character(kind="QUADRUPED") == {"FINISHED"}
    return bpy.context.object


def landing(rig, obj):
    """Where the paw that a print is for is, as it has landed."""
    step = obj.footwork.footprint
    return judge.joints(rig, [PAWS[step.foot]], [int(step.land_frame) + 2])[0, 0]


def test_add_path_lays_prints_for_each_foot_and_a_moved_one_is_stepped_on(hound, reopen):
    bpy.ops.footwork.add_path()
    prints, objects = stage.prints_of(hound)
    assert np.ptp(np.bincount(prints.sides)) <= 1 and prints.feet == 4
    bpy.ops.footwork.bake_footprints()
    assert_planted(hound)
    before = landing(hound, objects[22])
    assert np.linalg.norm(before - objects[22].location) < 0.07
    objects[22].location.x += 0.05
    bpy.ops.footwork.bake_footprints()
    assert landing(hound, objects[22]) - before == pytest.approx((0.05, 0, 0), abs=0.004)
    assert_planted(hound)
    assert np.array_equal(stage.prints_of(reopen())[0].sides, prints.sides)


def test_a_print_out_of_reach_is_red_and_refused(hound):
    objects = api.footprints_from_curve(hound, creatures.curve(hound, (0, 0), (5, 0)))
    live = Live()
    live.refresh(hound, bpy.context.scene)
    assert not live.snapshot.problems and live.snapshot.path.path[-1, 1] == pytest.approx(-5 * 0.61, abs=0.05)
    objects[12].location.x += 1.5
    bpy.context.view_layer.update()
    live.refresh(hound, bpy.context.scene)
    assert 12 in live.snapshot.problems
    with pytest.raises(api.FootworkError, match=r"step \d+ .*; (move|land) it"):
        api.bake_footprints(hound)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["hound", *creatures.FILES])
def test_clicks_walk_trot_turn_jump_and_back_up(name):
    rig = creatures.load(name)
    character = api.setup_character(rig)
    api.add_footprint(rig, ahead(character, 4))
    api.add_footprint(rig, ahead(character, 12, 2), "TROT")
    api.turn_on_spot(rig, 1.5)
    api.add_footprint(rig, ahead(character, 12, 5), "JUMP")
    api.add_footprint(rig, ahead(character, 12, 3), keep_heading=True)
    api.bake_footprints(rig)
    assert assert_planted(rig, walking=False)["hover_mm"] > 100
    assert np.linalg.norm((middle(rig, takes.frames_of(rig)[-1]) - ahead(character, 12, 3))[:2]) < 0.15 * character.leg
    assert creatures.wrong_bends(rig, takes.frames_of(rig)[::4]) < 1


@pytest.mark.slow
def test_a_gallop_leaps_a_gap_on_a_parabola(hound):
    floors = [add_ground(add_prism("Floor", np.array([(x, -1), (x, 0), (x + 11, 0)]), 3)) for x in (-2, 10.3)]
    api.add_beat(hound, "FOOTPRINTS", curve=stage.poly_curve([(0, 0), (18, 0)]), gait="GALLOP")
    api.solve_take(hound)
    assert_planted(hound, floors, walking=False)
    tops = judge.joints(hound, ["thigh.L", "upper_arm.L"], takes.frames_of(hound)).mean(axis=1)
    over = tops[(tops[:, 0] > 9.1) & (tops[:, 0] < 10.2), 2]
    assert 2 * np.polyfit(np.arange(len(over)) / 30, over, 2)[0] == pytest.approx(-9.81, rel=0.2)


@pytest.mark.slow
def test_prints_are_retimed_as_a_trot_landed_on_a_frame_and_read_back_from_the_keys(hound):
    objects = api.footprints_from_curve(hound, creatures.curve(hound, (0, 0), (14, 0)))
    walking = api.bake_footprints(hound).frame_end
    api.retime_footprints(hound, objects[20:], "TROT")
    step = stage.prints_of(hound)[1][12]
    api.land_on_frame(hound, step, frame := round(step.footwork.footprint.land_frame) + 6)
    last = api.bake_footprints(hound).frame_end
    assert last < 0.8 * walking and step.footwork.footprint.land_frame == pytest.approx(frame, abs=0.01)
    assert_planted(hound, walking=False)
    laid = stage.prints_of(hound)[0]
    api.footprints_from_animation(hound, 1, last)
    found = stage.prints_of(hound)[0]
    assert len(found) == len(laid)
    assert max(judge.farthest(*(each.positions[each.of_side(at)] for each in (found, laid))) for at in range(4)) < 0.02


@pytest.mark.slow
def test_it_walks_to_its_prints_and_leaves_them_in_stride(hound):
    creatures.go(hound, 2)
    beat = api.add_beat(hound, "FOOTPRINTS", curve=creatures.curve(hound, (4, 2), (12, 2)), gait="TROT")
    creatures.go(hound, 20, 3, gait="TROT")
    assert not api.solve_take(hound).notes
    assert_planted(hound, walking=False)
    hips = judge.joints(hound, ["pelvis"], takes.frames_of(hound))
    assert judge.peak_acceleration(hips) < 25
    assert np.linalg.norm(np.diff(hips[beat.frame_end - 8 : beat.frame_end + 8, 0], axis=0), axis=1).min() * 30 > 1.2


def test_a_person_has_no_trotting_prints(rig):
    with pytest.raises(api.FootworkError, match="a gait for four legs"):
        api.footprints_from_curve(rig, stage.poly_curve([(0, 0), (4, 0)]), "TROT")
