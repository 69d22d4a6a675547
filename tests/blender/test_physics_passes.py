"""Simulations on a take: when they search again, how they move with beats, and how beats go on from them."""

import bpy
import numpy as np
import pytest
from footwork import api
from footwork.demo.sets import add_obstacle
from footwork.solvers.passes import physics
from footwork.solvers.physics import pool, sliding
from support import judge, stage, stunts, takes
from support.stage import PLAIN_NAMES

QUICK = {"quality": "DRAFT", "samples": 8}


@pytest.fixture
def searches(monkeypatch):
    """Has an item for each search that has been run."""
    found = []
    search = physics.find_controls

    def counted(*arguments):
        found.append(search(*arguments))
        return found[-1]

    monkeypatch.setattr(physics, "find_controls", counted)
    return found


@pytest.mark.slow
def test_a_stale_pass_searches_again_only_if_what_it_simulates_has_changed(rig, searches):
    api.add_beat(rig, "GO", target=stage.empty("Goal", (0, -3, 0)), frame_start=1)
    api.solve_take(rig)
    api.add_push(rig, 44).force = 60
    row = api.add_pass(rig, "PHYSICS", frame_start=40, frame_end=50, **QUICK)
    api.solve_take(rig)
    add_obstacle("Far", (30, 0), (1, 1, 1))
    assert not row.is_stale

    row.physics.join = 12
    assert api.solve_take(rig).count == 1 and len(searches) == 1
    simulated = judge.joints(rig, PLAIN_NAMES, range(40, 51))
    rig.footwork.beats[0].frame_start = 101
    api.solve_take(rig)
    assert (row.frame_start, row.physics.pushes[0].frame, rig.footwork.physics.pushes[0].frame) == (140, 144, 144)
    assert len(searches) == 1 and not api.stale_reasons(rig)
    assert judge.farthest(judge.joints(rig, PLAIN_NAMES, range(140, 151)), simulated) < 1e-3

    rig.footwork.physics.strength = 0.9
    assert "simulate again" in api.replay_physics(rig).notes[-1] and row.is_stale
    api.solve_take(rig)
    assert len(searches) == 2 and not row.is_stale


@pytest.mark.slow
def test_each_pass_keeps_its_own_settings_and_controls(rig, reopen, searches):
    frames = stage.walk(5)[:130]
    for name, value in QUICK.items():
        setattr(rig.footwork.physics, name, value)
    api.simulate(rig, 25, 35)
    rig.footwork.physics.assist = 0.5
    api.simulate(rig, 100, 110)
    both = judge.joints(rig, PLAIN_NAMES, frames)
    rig = reopen()
    first, second = (row.physics for row in rig.footwork.passes)
    assert (first.assist, second.assist) == (0, 0.5) and not api.stale_reasons(rig)
    assert first.controls != second.controls == rig.footwork.physics.controls
    first.blend = 0.5
    api.solve_take(rig)
    first.blend = 1
    api.solve_take(rig)
    assert len(searches) == 2 and judge.farthest(judge.joints(rig, PLAIN_NAMES, frames), both) < 1e-5
    api.remove_bake(rig, "physics_bake")
    assert rig.footwork.physics.outcome == "Frames 25 to 35 are simulated."


@pytest.mark.slow
@pytest.mark.parametrize("moves_rest", [False, True])
def test_the_next_beat_goes_on_from_where_a_push_leaves_the_body(rig, moves_rest):
    api.add_beat(rig, "WAIT", seconds=1)
    api.add_beat(rig, "GO", target=stage.empty("Goal", (0, -3, 0)))
    api.solve_take(rig)
    join = rig.footwork.beats[0].frame_end
    calm = judge.joints(rig, PLAIN_NAMES, [join])
    api.add_push(rig, join - 12).force = 120
    rig.footwork.physics.quality = "DRAFT"
    rig.footwork.physics.move_rest = moves_rest
    assert api.simulate(rig, join - 20, join).lost_frame is None
    assert not api.stale_reasons(rig)
    path = judge.joints(rig, PLAIN_NAMES, range(1, rig.footwork.beats[1].frame_end + 1))
    assert judge.farthest(path[join - 1], calm[0]) > 0.02
    assert judge.peak_acceleration(path[join - 9 : join + 8]) < 85
    assert np.linalg.norm(path[-1, [0, 5], :2].mean(axis=0) - (0, -3)) < 0.01
    api.remove_bake(rig, "physics_bake")
    assert not api.stale_reasons(rig) and judge.farthest(judge.joints(rig, PLAIN_NAMES, [join]), calm) < 1e-5


def test_a_body_falls_at_the_scenes_gravity(rig):
    rig.location.z = 6
    row = api.add_pass(rig, "PHYSICS", frame_start=1, frame_end=21, strength=0)
    for gravity in (9.81, 1.62):
        bpy.context.scene.gravity.z = -gravity
        assert row.is_stale
        api.solve_take(rig)
        heights = judge.joints(rig, ["pelvis"], range(2, 21))[:, 0, 2]
        assert -2 * np.polyfit(np.arange(19) / 30, heights, 2)[0] == pytest.approx(gravity, rel=0.03)


@pytest.mark.slow
def test_a_simulation_eases_out_before_a_locked_beat(rig):
    for x in (0, 2.5):
        api.add_beat(rig, "GO", target=stage.empty("Goal", (x, -3, 0)))
    api.solve_take(rig)
    join = rig.footwork.beats[0].frame_end
    rig.footwork.beats[1].is_locked = True
    api.add_pass(rig, "PHYSICS", frame_start=join - 25, frame_end=join, quality="DRAFT")
    api.solve_take(rig)
    assert judge.peak_acceleration(judge.joints(rig, PLAIN_NAMES, range(join - 8, join + 9))) < 85
    assert not api.stale_reasons(rig)


@pytest.mark.slow
@pytest.mark.parametrize("edit", ["key", "push", "obstacle"])
def test_after_a_late_edit_only_the_end_is_searched_again_with_the_result_of_a_whole_search(rig, monkeypatch, edit):
    windows = []
    run = pool.Pool.run

    def watched(self, requests):
        windows.extend(request[2] for request in requests if request[0] == "roll_out")
        return run(self, requests)

    monkeypatch.setattr(pool.Pool, "run", watched)
    sliding.forget()
    stage.walk(8)
    api.simulate(rig, *(frames := (20, 170)), seed=3)
    assert min(windows) == 0
    if edit == "key":
        curve = takes.curve_of(rig.footwork.bake, "forearm.L")
        next(key for key in curve.keyframe_points if key.co.x >= 160).co.y += 0.05
    elif edit == "push":
        api.add_push(rig, 155).force = 50
    else:
        add_obstacle("Pebble", (8.5, 0.6, 0), (0.1, 0.1, 0.1))
    windows.clear()
    resumed = judge.keys(api.simulate(rig, *frames, seed=3).action)
    assert min(windows) > 20

    sliding.forget()
    api.remove_pass(rig, 0)
    rig.footwork.physics.controls = ""
    windows.clear()
    assert judge.same_keys(judge.keys(api.simulate(rig, *frames, seed=3).action), resumed) and min(windows) == 0


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["GO", "CLIP", "WAIT"])
def test_nothing_is_dragged_back_after_a_push_and_no_foot_slides(kind):
    rig, names = stage.load_character("human-female")
    if kind == "CLIP":
        stunts.perform(rig, "walk")
    else:
        api.add_beat(rig, kind, **({"target": stage.empty("Goal", (0, -6, 0))} if kind == "GO" else {"seconds": 4}))
        api.solve_take(rig)
    frames = range(1, rig.footwork.beats[0].frame_end + 1)
    before = judge.joints(rig, ["pelvis"], frames)[:, 0]
    api.add_push(rig, 35).force = 90 if kind == "WAIT" else 200
    rig.footwork.physics.quality = "DRAFT"
    result = api.simulate(rig, 25, 55)
    apart = np.linalg.norm((judge.joints(rig, ["pelvis"], frames)[:, 0] - before)[:, :2], axis=1)
    assert result.lost_frame is None and not result.notes and apart[54] > 0.005
    for join in (frames[10:28], frames[52:]):
        assert judge.measure().feet(judge.record(rig, names, join))["slide_mm"] < 5
    if kind == "GO":  # it still has its goal to reach
        assert apart[-1] < 0.001 and np.abs(apart[59:] - apart[54:-5]).max() * 6 < 0.3  # m/s
    elif kind == "CLIP":  # it carries on a little as it takes up the clip's speed, and stays there
        assert apart[-1] == pytest.approx(apart[54], abs=0.04) and np.ptp(apart[72:]) < 0.003
    else:
        assert apart[-1] == pytest.approx(apart[54], abs=0.003)


@pytest.mark.slow
def test_a_body_that_is_knocked_down_stays_there_until_the_next_beat_gets_it_up(rig):
    api.add_beat(rig, "WAIT", seconds=3)
    api.add_beat(rig, "GO", target=stage.empty("Goal", (0, -3, 0)))
    api.solve_take(rig)
    api.add_push(rig, 8).force = 1500
    rig.footwork.physics.quality = "DRAFT"
    assert api.simulate(rig, 4, 36).lost_frame
    wait, go = rig.footwork.beats
    hips = judge.joints(rig, ["pelvis"], range(1, go.frame_end + 1))[:, 0]
    assert hips[60 : wait.frame_end, 2].max() < 0.3 and np.linalg.norm(hips[-1, :2] - (0, -3)) < 0.1
    assert np.linalg.norm(np.diff(hips, axis=0), axis=1).max() < 0.2 and not api.stale_reasons(rig)
