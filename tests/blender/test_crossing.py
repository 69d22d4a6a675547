"""Getting over and under things, judged on the evaluated rig and mesh."""

import re

import bpy
import numpy as np
import pytest
from footwork import api
from footwork.demo.sets import add_obstacle, add_prop
from footwork.solvers.errors import FootworkError
from support import doorways, hurdles, judge, plans, rigs, rooms, stage

NAMES = stage.PLAIN_NAMES
FEATS = {"Step Over", "Step Onto", "Vault", "Jump", "Duck", "Crawl"}
slow = pytest.mark.slow


@pytest.fixture
def walker(rig):
    """Facing +X."""
    rig.rotation_euler.z = np.pi / 2
    return rig


def loaded(name):
    rig, names = (
        (rigs.generate_rigify(), [f"DEF-{each}" for each in NAMES]) if name == "Rigify" else rooms.at_rest(name)
    )
    rig.rotation_mode = "XYZ"
    rig.rotation_euler.z += np.pi / 2
    return rig, names


def feats(rig):
    return [name for name in hurdles.done(rig) if name in FEATS]


def frames_in(rig, name):
    row = next(row for row in rig.footwork.plan.planned if row.name == name)
    return range(row.frame_start, row.frame_end + 1)


def assert_sound(rig, names, things, walls=(), peak=120):
    found = hurdles.figures(rig, names, things, walls)
    assert found["slide_mm"] <= 5 and found["sink_mm"] <= 5 and found["inside_mm"] <= 10, found
    assert found["peak"] <= peak, found
    return found


def refusal(rig):
    before = judge.file_state()["actions"]
    with pytest.raises(FootworkError) as caught:
        api.solve_take(rig)
    assert judge.file_state()["actions"] == before and ". " not in str(caught.value)
    return str(caught.value)


@slow
@pytest.mark.parametrize("name", ["human-female", "AnimationLibrary", "Rigify"])
def test_a_hurdle_a_crate_and_a_wall_are_passed_without_a_stop(name, scene):
    rig, names = loaded(name)
    shapes = (2.5, 0.34, 0.3), (5.5, 0.45, 0.5), (8.5, 0.95, 0.35)
    things = [hurdles.across("Box", *shape) for shape in shapes]
    hurdles.go(rig, 11)
    walls = hurdles.corridor(11)
    assert not api.solve_take(rig).notes
    assert feats(rig) == ["Step Over", "Step Over" if name == "Rigify" else "Step Onto", "Vault"]  # its legs are long
    assert_sound(rig, names, things, walls)
    frames = hurdles.frames_of(rig)
    assert judge.acting().speed(judge.record(rig, names, frames))[40:-50].min() > 0.4
    assert rooms.arrival(rig, names, frames[-1], (11, 0, 0))[0] < 0.02
    if name != "Rigify":  # which has only shoes for a skin
        vault = frames_in(rig, "Vault")
        hands = judge.measure().record(judge.body(rig, names), vault, [names[4], names[9]])
        on_top = judge.measure().feet(hands, things[2:])
        assert on_top["contacts"] == 2 and on_top["slide_mm"] <= 5 and on_top["sink_mm"] <= 5, on_top
        assert not rooms.collisions(rig, names, frames, things)


@slow
@pytest.mark.parametrize("seed", range(6))
def test_seeded_corridors_are_passed(walker, seed):
    things, walls = hurdles.seeded(walker, seed, api.setup_character(walker).size)
    api.solve_take(walker)
    assert len(feats(walker)) == len(things)
    assert_sound(walker, NAMES, things, walls)


@pytest.mark.slow
def test_a_wall_is_vaulted_unless_that_is_turned_off_or_it_is_too_high(walker):
    wall = hurdles.across("Wall", 1.2, 1.4, 0.3)
    hurdles.corridor(2.4)
    hurdles.go(walker, 2.4)
    highest = float(re.search(r'blocked by "Wall" .* 1.40 m high, and this body gets over (\S+) m', refusal(walker))[1])
    wall.scale.z = highest / 1.4
    walker.footwork.plan.behaviours.use_vault = False
    assert "Vault is turned off" in refusal(walker)
    walker.footwork.plan.behaviours.use_vault = True
    api.solve_take(walker)
    assert feats(walker) == ["Vault"]


@slow
def test_it_goes_round_furniture_unless_that_is_a_long_way_or_climbing_is_cheap(walker):
    bench = add_obstacle("Bench", (2.5, 0), (0.5, 6, 0.45))
    hurdles.go(walker, 5)
    api.solve_take(walker)
    assert not feats(walker)
    walker.footwork.plan.behaviours.step_onto_cost = 1
    api.solve_take(walker)
    assert feats(walker) == ["Step Onto"]
    walker.footwork.plan.behaviours.property_unset("step_onto_cost")
    bench.scale.y = 4
    api.solve_take(walker)
    assert feats(walker) == ["Step Onto"]
    bench.footwork.prop.passage = "UPRIGHT"
    api.solve_take(walker)
    assert not feats(walker)


@slow
@pytest.mark.parametrize("gait", ["WALK", "RUN"])
@pytest.mark.parametrize("bottom", [1.12, 1.35, 1.65])
def test_a_duck_is_no_deeper_than_it_must_be_and_keeps_its_speed(walker, gait, bottom):
    beam = hurdles.across("Beam", 7, bottom + 0.3, 0.3, bottom=bottom)
    hurdles.corridor(14)
    hurdles.go(walker, 14, gait)
    api.solve_take(walker)
    assert feats(walker) == ["Duck"]
    under = frames_in(walker, "Duck")
    assert 5 < doorways.gaps_mm(walker, NAMES, under, [beam]).min() < 80
    take = judge.record(walker, NAMES, hurdles.frames_of(walker))
    speeds = judge.acting().speed(take)
    assert speeds[under].min() >= 0.7 * speeds.max() and speeds.max() > (2.9 if gait == "RUN" else 1.2)
    judge.assert_planted(take, walking=gait == "WALK")
    assert judge.measure().peak_acceleration(take) <= 110


@slow
def test_a_run_leaps_a_crate_and_vaults_a_wall(walker):
    things = [hurdles.across("Crate", 5, 0.45, 0.5), hurdles.across("Wall", 10, 0.95, 0.35)]
    hurdles.corridor(15)
    hurdles.go(walker, 15, "RUN")
    api.solve_take(walker)
    assert feats(walker) == ["Jump", "Vault"]
    assert_sound(walker, NAMES, things, peak=110)
    take = judge.record(walker, NAMES, range(frames_in(walker, "Jump")[0], frames_in(walker, "Vault")[-1]))
    assert judge.acting().speed(take).min() > 1.6


@slow
def test_it_crosses_between_waypoints_and_beats_and_arrives_on_its_frame(walker):
    things = [hurdles.across("Crate", 3, 0.45, 0.5), hurdles.across("Rail", 6.2, 0.9, 0.06)]
    hurdles.corridor(9)
    hurdles.go(walker, 4.6)
    beat = hurdles.go(walker, 9)
    api.solve_take(walker)
    assert_sound(walker, NAMES, things)
    assert judge.acting().speed(judge.record(walker, NAMES, hurdles.frames_of(walker)))[40:-50].min() > 0.4
    natural = beat.frame_end
    beat.use_arrival = True
    beat.arrival_frame = beat.frame_start + 20
    least = int(re.search(r"arrive on frame (\d+)", refusal(walker))[1])
    for beat.arrival_frame in (least, natural + 90):
        api.solve_take(walker)
        assert beat.frame_end == beat.arrival_frame
        assert_sound(walker, NAMES, things)


@slow
def test_it_waits_for_what_moves_behind_a_crate(walker):
    crate = hurdles.across("Crate", 2.5, 0.45, 0.5)
    hurdles.corridor(6)
    cart = plans.moving_box("Cart", {1: (3.6, 0), 150: (3.6, 0.1), 190: (3.6, 4)}, (0.8, 1.5, 1))
    hurdles.go(walker, 6)
    api.solve_take(walker)
    assert feats(walker) == ["Step Onto"]
    assert not rooms.collisions(walker, NAMES, hurdles.frames_of(walker), [cart, crate])


@slow
def test_full_hands_step_over_but_do_not_vault(walker):
    add_obstacle("Table", (0.8, 0.55), (0.4, 0.4, 0.8))
    api.add_beat(walker, "PICK_UP", item=add_prop("Mug", (0.7, 0.45, 0.8), (0.07, 0.07, 0.1)))
    hurdle = hurdles.across("Hurdle", 3, 0.3, 0.1)
    hurdles.corridor(5)
    hurdles.go(walker, 5)
    api.solve_take(walker)
    assert feats(walker) == ["Step Over"]
    hurdle.scale.z = 3
    with pytest.raises(FootworkError, match="needs both hands"):
        api.solve_take(walker)


@slow
def test_a_wall_that_is_part_of_the_ground_is_vaulted(walker):
    stage.slab("Floor", (2, 0, 1), (8, 2, 0.2))
    wall = stage.slab("Wall", (2, 0, 1.9), (0.3, 2, 0.9))
    walker.location.z = 1
    api.add_beat(walker, "GO", target=stage.empty("Mark", (4, 0, 1)))
    api.solve_take(walker)
    frames = hurdles.frames_of(walker)
    assert feats(walker) == ["Vault"] and not rooms.collisions(walker, NAMES, frames, [wall])
    judge.assert_planted(judge.record(walker, NAMES, frames), [bpy.data.objects["Floor"]], walking=False)


@slow
@pytest.mark.parametrize("seed", [1, 2])
def test_a_run_through_a_furnished_room_keeps_running(rig, seed):
    room = rooms.room(seed, 0.28)
    obstacles = rooms.build(rig, room)
    rig.footwork.walk.gait = "RUN"
    frames = plans.frames_of(api.walk_to(rig))
    take = judge.record(rig, NAMES, frames)
    assert judge.acting().speed(take)[45:-60].mean() > 2 and judge.measure().peak_acceleration(take) <= 100
    assert judge.assert_planted(take, walking=False)["stance_share"] < 0.56
    assert not rooms.collisions(rig, NAMES, frames, obstacles)
    assert max(rooms.arrival(rig, NAMES, frames[-1], room.goal) / np.array([0.05, 5])) < 1
