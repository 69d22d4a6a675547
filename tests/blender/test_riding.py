"""Ground that moves, and parents that do."""

import bpy
import numpy as np
import pytest
from footwork import api
from footwork.demo.sets import add_obstacle, add_prop
from support import judge, rides, stage, takes


def go_to(rig, point, parent=None, **settings):
    goal = stage.empty("Goal", point)
    if parent:
        rides.attach(goal, parent)
    api.add_beat(rig, "GO", target=goal, **settings)
    return goal


def miss(rig, goal, frame, names=stage.PLAIN_NAMES):
    hips = takes.hips(rig, [frame], names)[0]
    return np.linalg.norm(hips - goal.matrix_world.translation.xy)


def assert_planted(rig, names, ground):
    figures = rides.contacts(rig, names, ground)
    assert max(figures["slide_mm"], figures["sink_mm"], figures["hover_mm"]) <= 5, figures
    assert takes.sharpest(rig) < 85 if names == stage.PLAIN_NAMES else True


def faults(rig):
    frames = takes.frames_of(rig)
    return [fault for fault in api.check_motion(rig, frames[0], frames[-1]) if fault.kind != "SELF"]


@pytest.mark.parametrize(
    ("character", "is_child"),
    [("mannequin", False), pytest.param("mannequin", True, marks=pytest.mark.slow),
     pytest.param("human-female", False, marks=pytest.mark.slow)],
)  # fmt: skip
def test_feet_stay_planted_on_a_deck_that_sails_and_rolls(scene, character, is_child):
    rig, names = stage.load_character(character)
    deck = rides.deck()
    if is_child:
        rides.attach(rig, deck)
    scene.frame_end = 200
    goal = go_to(rig, (3, 1, 0), parent=deck)
    api.solve_take(rig)
    assert miss(rig, goal, takes.frames_of(rig)[-1], names) < 0.12  # it leans against the roll
    assert_planted(rig, names, [deck])
    assert not faults(rig)
    assert not api.solve_take(rig).count
    assert rides.contacts(rig, names, [deck], range(170, 201))["slide_mm"] <= 5  # it does not leave the deck behind


@pytest.mark.slow
def test_the_trunk_stays_upright_as_the_deck_rolls(scene, rig):
    rides.deck(roll=8)
    api.add_beat(rig, "WAIT", seconds=6)
    api.solve_take(rig)
    feet, head = (
        judge.joints(rig, ["foot.L", "foot.R", "head"], range(40, 180))[:, [[0, 1], [2, 2]]].mean(axis=2).swapaxes(0, 1)
    )
    assert np.degrees(np.ptp((head - feet)[:, 1] / (head - feet)[:, 2])) < 8  # and the deck's is 16


@pytest.mark.slow
def test_it_waits_for_a_lift_and_rides_it_to_its_goal(rig):
    lift, floors = rides.lift()
    rig.location = (-5, 0, 0)
    goal = go_to(rig, (4, 0, 3))
    api.solve_take(rig)
    frames = takes.frames_of(rig)
    hips = judge.joints(rig, ["pelvis"], frames)[:, 0]
    assert -2.6 < hips[rides.ARRIVES - 20, 0] < -1.1  # in front of the shaft
    assert miss(rig, goal, frames[-1]) < 0.02
    assert hips[-1, 2] > 3.8
    assert_planted(rig, stage.PLAIN_NAMES, [lift, *floors])
    assert not faults(rig)


@pytest.mark.slow
def test_a_goal_on_the_lift_is_ridden_to_the_end(scene, rig):
    lift, floors = rides.lift()
    scene.frame_end = 700
    rig.location = (-3, 0, 0)
    go_to(rig, (0, 0, 0))
    api.solve_take(rig)
    assert judge.skin(rig, 700)[:, 2].min() == pytest.approx(3, abs=0.005)
    assert_planted(rig, stage.PLAIN_NAMES, [lift, *floors])


@pytest.mark.slow
def test_it_steps_on_and_off_a_platform_that_glides_by(rig):
    quay = stage.slab("Quay", (0, -3, 0), (40, 6, 0.3))
    barge = stage.slab("Barge", (0, 2.01, 0), (10, 4, 0.3))
    rides.glide(barge, (0.5, 0, 0))
    rig.location = (0, -2, 0)
    go_to(rig, (1, 2, 0), parent=barge, stop=True)
    goal = go_to(rig, (4, -3, 0))
    api.solve_take(rig)
    assert miss(rig, goal, takes.frames_of(rig)[-1]) < 0.02
    assert_planted(rig, stage.PLAIN_NAMES, [quay, barge])


def test_a_lift_that_never_stops_is_refused(rig):
    stage.slab("Floor", (-4, 0, 0), (6, 6, 0.2))
    lift = stage.slab("Lift", (0, 0, -6), (1.98, 2, 0.2))
    rides.glide(lift, (0, 0, 1.0))
    rig.location = (-3, 0, 0)
    go_to(rig, (0, 0, -6), parent=lift)
    with pytest.raises(api.FootworkError, match='"Lift" never lies level with the ground beside it'):
        api.solve_take(rig)


@pytest.mark.slow
def test_it_fetches_sits_and_steps_on_prints_in_a_train(rig):
    train = stage.slab("Train", (0, 0, 0), (16, 5, 0.2))
    rides.glide(train, (15, 0, 0))
    table = add_obstacle("Table", (3, 1.5, 0), (0.8, 0.6, 0.8))
    seat = add_obstacle("Seat", (-2, -1.5, 0), (0.45, 0.45, 0.45))
    mug = add_prop("Mug", (2.8, 1.3, 0.8), (0.07, 0.07, 0.12))
    place = stage.empty("Place", (3.2, 1.3, 0.8))
    for obj in (table, seat, mug, place):
        rides.attach(obj, train)
    api.add_beat(rig, "PUT_DOWN", item=mug, target=place)
    api.add_beat(rig, "FOOTPRINTS", curve=stage.poly_curve([(2, 0), (-1, 0)]))
    api.add_beat(rig, "SIT", target=seat)
    api.solve_take(rig)
    assert miss(rig, seat, takes.frames_of(rig)[-1]) < 0.25
    assert (mug.matrix_world.translation - place.matrix_world.translation).length < 0.005
    figures = rides.contacts(rig, stage.PLAIN_NAMES, [train])
    assert max(figures["slide_mm"], figures["sink_mm"]) <= 5, figures


@pytest.mark.slow
def test_a_hound_rides_the_lift():
    bpy.ops.footwork.add_character(kind="QUADRUPED")
    rig = bpy.context.object
    rides.lift()
    rig.location = (-4, 0, 0)
    go_to(rig, (4, 0, 3))
    api.solve_take(rig)
    assert judge.skin(rig, takes.frames_of(rig)[-1])[:, 2].min() == pytest.approx(3, abs=0.005)
    assert not faults(rig)


@pytest.mark.parametrize("travel", ["ROOT", pytest.param("OBJECT", marks=pytest.mark.slow)])
def test_a_parent_that_moves_does_not_drag_it_over_still_ground(rig, travel):
    floor = stage.slab("Floor", (0, 0, 0), (20, 20, 0.2))
    parent = stage.empty("Parent")
    rides.glide(parent, (0.4, -0.3, 0.05), turning=0.2)
    rig.parent, rig.footwork.travel = parent, travel
    goal = go_to(rig, (3, 1, 0))
    api.solve_take(rig)
    assert miss(rig, goal, takes.frames_of(rig)[-1]) < 0.02
    assert_planted(rig, stage.PLAIN_NAMES, [floor])


@pytest.mark.slow
def test_with_no_ground_it_rides_on_its_parent(rig):
    parent = stage.empty("Parent")
    rides.glide(parent, (3, 0, 0.2), turning=0.1)
    rig.parent = parent
    goal = go_to(rig, (3, 1, 0), parent=parent)
    api.solve_take(rig)
    assert miss(rig, goal, takes.frames_of(rig)[-1]) < 0.02
    assert not faults(rig)


@pytest.mark.slow
def test_planted_feet_hold_on_a_deck(scene, rig):
    deck = rides.deck()
    scene.frame_end = 100
    go_to(rig, (3, 1, 0), parent=deck)
    api.solve_take(rig)
    before = judge.joints(rig, stage.PLAIN_NAMES, takes.frames_of(rig))
    api.add_pass(rig, "PLANT")
    assert not api.solve_take(rig).notes
    assert judge.farthest(judge.joints(rig, stage.PLAIN_NAMES, takes.frames_of(rig)), before) < 0.045
    assert_planted(rig, stage.PLAIN_NAMES, [deck])


def test_check_motion_reports_feet_that_a_deck_leaves_behind(rig):
    rides.glide(stage.slab("Deck", (0, 0, 0), (10, 10, 0.2)), (0.3, 0, 0))
    assert {fault.kind for fault in api.check_motion(rig, 1, 20)} == {"SLIDE"}
