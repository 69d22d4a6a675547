"""Routes over floors that lie over each other, and by doors and ladders."""

import bpy
import numpy as np
import pytest
from footwork import api
from footwork.demo.sets import add_door, add_obstacle, add_prop
from mathutils import Vector
from support import buildings, climbing, judge, stage, takes


def go_to(rig, point, **settings):
    goal = stage.empty("Goal", point)
    api.add_beat(rig, "GO", target=goal, **settings)
    return goal


def kinds(rig):
    return [beat.kind for beat in rig.footwork.beats]


def assert_planted(rig, names, ground):
    figures = buildings.contacts(rig, names, ground)
    assert max(figures["slide_mm"], figures["sink_mm"], figures["hover_mm"]) <= 5, figures


@pytest.mark.slow
@pytest.mark.parametrize("seed", [*range(8), 1056, 1064])
def test_a_building_is_crossed_from_the_street_to_the_top_room(seed):
    figures = buildings.crossed(seed, "human-female" if seed in (6, 7) else "mannequin")
    assert buildings.is_success(figures), figures
    assert not figures["notes"]


@pytest.mark.slow
def test_a_route_passes_under_and_then_over_one_bridge():
    rig, names = stage.load_character("mannequin")
    ground = buildings.bridge()
    rig.location = (-4, -2, 0)
    goal = go_to(rig, (0, -3, 2.8), waypoints=[stage.empty("Under", (3, -2, 0))])
    route = api.find_route(rig, 0).points(0.1)
    assert np.ptp(route[np.linalg.norm(route[:, :2] - (0, -2), axis=1) < 0.5, 2]) == pytest.approx(2.8, abs=0.01)
    api.solve_take(rig)
    frames = takes.frames_of(rig)
    hips = judge.joints(rig, names[:1], frames)[:, 0]
    assert np.ptp(hips[np.linalg.norm(hips[:, :2] - (0, -2), axis=1) < 0.6, 2]) > 2.7
    assert takes.miss(rig, frames[-1], goal) < 0.02
    assert np.linalg.norm(np.diff(hips[40:-60], axis=0), axis=1).min() * 30 > 0.3  # it stops nowhere
    assert takes.sharpest(rig) < 85
    assert_planted(rig, names, ground)


@pytest.mark.slow
def test_a_way_over_itself_arrives_on_its_frame():
    rig, _ = stage.load_character("mannequin")
    buildings.bridge()
    rig.location = (-4, -2, 0)
    go_to(rig, (0, -3, 2.8), waypoints=[stage.empty("Under", (3, -2, 0))])
    api.solve_take(rig)
    beat = rig.footwork.beats[0]
    beat.arrival_frame, beat.use_arrival = (frame := round(0.85 * beat.frame_end)), True
    beat.arrival_frame = frame
    api.solve_take(rig)
    assert beat.frame_end == frame


@pytest.mark.slow
def test_an_item_is_fetched_from_the_top_room_and_set_down_in_the_street():
    rig, _ = stage.load_character("mannequin")
    building = buildings.seeded(3)
    rig.location = building.start
    add_obstacle("Stand", building.goal, (0.4, 0.4, 0.9))
    mug = add_prop("Mug", np.add(building.goal, (0, 0, 0.9)), (0.07, 0.07, 0.12))
    place = stage.empty("Place", building.start)
    api.add_beat(rig, "PUT_DOWN", item=mug, target=place)
    api.solve_take(rig)
    bpy.context.scene.frame_set(takes.frames_of(rig)[-1])
    assert (mug.matrix_world.translation - place.location).length < 0.005


@pytest.mark.slow
def test_a_hound_runs_under_and_over_the_bridge():
    bpy.ops.footwork.add_character(kind="QUADRUPED")
    rig = bpy.context.object
    buildings.bridge()
    rig.location = (-4, -2, 0)
    go_to(rig, (0, -3, 2.8), waypoints=[stage.empty("Under", (3, -2, 0))], gait="TROT")
    api.solve_take(rig)
    skin = judge.skin(rig, takes.frames_of(rig)[-1])
    assert skin[:, 2].min() == pytest.approx(2.8, abs=0.005)
    assert np.linalg.norm(skin[:, :2].mean(axis=0) - (0, -3)) < 0.4


def test_a_floor_with_no_way_up_is_refused_and_not_walked_under():
    rig, _ = stage.load_character("mannequin")
    bpy.data.objects.remove(buildings.bridge()[-1])
    go_to(rig, (0, -3, 2.8))
    with pytest.raises(api.FootworkError, match="on a floor with no stairs or ramp to it"):
        api.solve_take(rig)


def test_stairs_are_entered_from_their_end():
    rig, names = stage.load_character("mannequin")
    ground = [stage.slab("Floor", (0, 0, 0), (12, 12, 0.2)), stage.slab("Top", (2.9, 0, 0.85), (3, 1.2, 0.85))]
    ground += [stage.slab("Tread", (0.42 + 0.28 * at, 0, 0.17 * (at + 1)), (0.28, 1.2, 0.2)) for at in range(4)]
    rig.location = (2, 2.5, 0)
    go_to(rig, (3, 0, 0.85))
    route = api.find_route(rig, 0).points(0.02)
    assert route[(route[:, 2] > 0.1).argmax(), 0] < 0.3
    api.solve_take(rig)
    assert takes.sharpest(rig) < 85
    assert_planted(rig, names, ground)


def shut_in(rig):
    """A room round the character, with a door in its wall at y = 2."""
    door, _ = add_door("Door", (-0.45, 2, 0), wall=3)
    for centre, size in (((-3.4, 0), (0.2, 4.2, 2.5)), ((3.4, 0), (0.2, 4.2, 2.5)), ((0, -2), (7, 0.2, 2.5))):
        add_obstacle("Wall", centre, size)
    return door


def test_a_go_gets_a_beat_for_the_door_in_its_way():
    rig, _ = stage.load_character("mannequin")
    door = shut_in(rig)
    goal = go_to(rig, (2, 5, 0), frame_start=20)
    notes = api.solve_take(rig).notes
    assert kinds(rig) == ["DOOR", "GO"]
    assert (rig.footwork.beats[0].target, rig.footwork.beats[0].frame_start) == (door, 20)
    assert any("a Door beat has been added" in note for note in notes)
    assert takes.miss(rig, takes.frames_of(rig)[-1], goal) < 0.02
    assert not api.solve_take(rig).count
    goal.location = rig.location + Vector((0.3, -0.5, 0))
    assert any("is gone" in note for note in api.solve_take(rig).notes)
    assert kinds(rig) == ["GO"] and rig.footwork.beats[0].frame_start == 20


@pytest.mark.slow
def test_ground_that_is_hidden_before_it_is_reached_is_named():
    rig, _ = stage.load_character("mannequin")
    for name, x, length in (("Near", 0, 4), ("Bridge", 3, 2), ("Far", 6, 4)):
        stage.slab(name, (x, 0, 0), (length, 3, 0.2))
    stage.key(bpy.data.objects["Bridge"], "hide_render", {1: False, 20: True})
    go_to(rig, (6, 0, 0))
    assert any('walks on "Bridge"' in note for note in api.solve_take(rig).notes)


@pytest.mark.slow
def test_walk_to_takes_the_door_too():
    rig, _ = stage.load_character("mannequin")
    shut_in(rig)
    goal = api.place_goal(rig, (2, 5, 0))
    bake = api.walk_to(rig, frame_start=1)
    assert kinds(rig) == ["DOOR", "GO"]
    assert bake.frame_start == 1
    assert takes.miss(rig, bake.frame_end, goal) < 0.02


@pytest.mark.slow
@pytest.mark.parametrize(("is_ground", "build"), [(True, "one mesh"), (False, "children")])
def test_a_go_gets_a_beat_for_a_ladder_up_and_down(is_ground, build):
    rig, _ = stage.load_character("mannequin")
    site = climbing.add_ladder(2.7, climbing.placed(3, 0, 0), top="handrails", build=build, is_ground=is_ground)
    go_to(rig, (5, 0.5, 2.7), stop=True)
    goal = go_to(rig, (0, 2, 0))
    api.solve_take(rig)
    assert kinds(rig) == ["CLIMB", "GO", "CLIMB", "GO"]
    assert rig.footwork.beats[0].target == site.target
    assert takes.miss(rig, takes.frames_of(rig)[-1], goal) < 0.02
