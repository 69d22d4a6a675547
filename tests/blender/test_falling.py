"""The Fall beat: staggering, going down, and getting up again."""

import os
import signal

import bpy
import numpy as np
import pytest
from footwork import api
from footwork.demo.sets import add_mug, add_obstacle
from footwork.scene.jobs import Running
from support import falls, judge, seating, stage, studio, stunts, takes
from support.stage import PLAIN_NAMES as NAMES

FORWARD, LEFT, BACK = 0, np.pi / 2, np.pi


def solved(rig, bearing, speed, **options):
    falls.pushed(rig, bearing, speed, **options)
    api.add_beat(rig, "STAND_UP")
    return api.solve_take(rig)


def assert_gets_up(rig, names, ground=()):
    figures = falls.judged(rig, names, ground, every=4)
    assert figures["has_fallen"] and figures["stands"]
    assert figures["sink_mm"] < 20 and figures["behind_cm"] < 20


def test_a_light_push_is_caught_in_steps_and_a_second_solve_does_nothing(rig):
    solved(rig, BACK, 0.8)
    figures = falls.judged(rig, NAMES, every=8)
    assert not figures["has_fallen"] and 0.25 < figures["travel"] < 1 and figures["slide_mm"] < 5
    assert figures["peak"] < 100 and not api.solve_take(rig).count and not stunts.workers_alive()
    beat = falls.fall_of(rig)
    beat.target.rotation_euler.z += 1
    assert beat.is_stale


@pytest.mark.slow
@pytest.mark.parametrize("bearing", [FORWARD, LEFT, BACK])
def test_a_hard_push_fells_it_hands_first_and_with_its_head_kept_up(rig, bearing):
    solved(rig, bearing, 2.4)
    assert_gets_up(rig, NAMES)
    beat = falls.fall_of(rig)
    bones = [rig.footwork.bones.head, NAMES[4], NAMES[9]]
    frames = range(beat.frame_start, beat.frame_end + 1)
    heights = judge.joints(rig, bones, frames)[..., 2]
    hands_land, head_lands = (heights[:, 1:].min(axis=1) < 0.15).argmax(), (heights[:, 0] < 0.2).argmax()
    assert hands_land and (hands_land < head_lands or not head_lands)
    skull = judge.measure().record(judge.body(rig, NAMES), frames, [bones[0]]).soles[0][..., 2].min(axis=1)
    assert -np.diff(skull)[skull[1:] < 0.02].min(initial=0) * 30 < 2  # m/s at the floor, where a plank has 5


@pytest.mark.slow
def test_with_no_arrow_the_legs_give_way_and_a_go_gets_up_and_leaves(rig):
    beat = api.add_beat(rig, "FALL")
    api.add_beat(rig, "GO", target=stage.empty("Goal", (2, -2, 0)))
    assert not api.solve_take(rig).notes
    beat = falls.fall_of(rig)
    assert judge.joints(rig, ["pelvis"], [beat.frame_start + 40])[0, 0, 2] < 0.4
    assert_gets_up(rig, NAMES)
    feet = judge.joints(rig, NAMES[2::5], takes.frames_of(rig)[-1:])[0]
    assert np.linalg.norm(feet.mean(axis=0)[:2] - (2, -2)) < 0.15


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "seed"), [("human-female", 1), ("AnimationLibrary", 2), ("mannequiny", 3), ("mesh2motion", 7)]
)
def test_seeded_pushes_end_standing(name, seed):
    rig, names = studio.load(name)
    falls.seeded(rig, seed)
    api.solve_take(rig)
    figures = falls.judged(rig, names, every=3)
    assert figures["stands"] and figures["sink_mm"] < 20 and figures.get("behind_cm", 0) < 20


@pytest.mark.slow
def test_a_harder_push_sends_it_farther_whatever_its_size(rig):
    rig.scale = (0.5, 0.5, 0.5)
    bpy.context.view_layer.update()
    falls.pushed(rig, BACK, 0.4)
    outcomes = []
    for _ in range(4):
        api.solve_take(rig)
        outcomes.append(falls.outcome(rig, NAMES))
        falls.fall_of(rig).force *= 2
    assert (np.diff([each["travel"] for each in outcomes]) > 0).all()
    fallen = [each["has_fallen"] for each in outcomes]
    assert fallen == sorted(fallen) and not fallen[1] and fallen[-1]


@pytest.mark.slow
def test_it_falls_down_stairs_and_gets_up_on_them(rig):
    stairs = falls.stairs_ahead()
    solved(rig, FORWARD, 2.2)
    assert_gets_up(rig, NAMES, [stairs])
    assert judge.joints(rig, NAMES[2::5], takes.frames_of(rig)[-1:])[..., 2].max() < -0.1


@pytest.mark.slow
@pytest.mark.parametrize(("place", "size"), [((0, -1.1, 0), (1.4, 0.8, 0.75)), ((0, -0.9, 0), (3, 0.2, 2.4))])
def test_furniture_and_walls_stop_a_fall_and_are_not_got_up_through(rig, place, size):
    thing = add_obstacle("Thing", place, size)
    assert not solved(rig, FORWARD, 2.2).notes
    assert_gets_up(rig, NAMES)
    assert seating.depth_mm(rig, NAMES, takes.frames_of(rig)[::3], thing)[0] < 30


@pytest.mark.slow
def test_a_mug_is_kept_in_a_stagger_dropped_in_a_fall_and_picked_up_where_it_lies(rig):
    add_obstacle("Table", (0, -1.2, 0), (0.8, 0.6, 0.8))
    mug = add_mug("Mug", (0, -1.0, 0.8))
    api.add_beat(rig, "PICK_UP", item=mug)
    api.add_beat(rig, "GO", target=stage.empty("Away", (2.5, 0, 0)), stop=True)
    beat = api.add_beat(rig, "FALL", target=falls.arrow(LEFT), force=200)
    api.solve_take(rig)

    def height(frame):
        bpy.context.scene.frame_set(frame)
        return mug.matrix_world.translation.z

    assert height(beat.frame_end) > 0.7
    beat.force = 900
    api.add_beat(rig, "PICK_UP", item=mug)
    api.solve_take(rig)
    frames = range(falls.fall_of(rig).frame_start, takes.frames_of(rig)[-1] + 1)
    path = np.array([mug.matrix_world.translation.copy() for _ in judge.each_frame(rig, frames)])
    assert -0.01 < height(falls.fall_of(rig).frame_end) < 0.12 and path[-1, 2] > 0.6
    assert np.linalg.norm(np.diff(path, axis=0), axis=1).max() < 0.25


@pytest.mark.slow
def test_the_keys_depend_on_the_seed_alone_even_if_a_worker_is_killed(rig, reopen):
    falls.pushed(rig, BACK, 2)
    api.solve_take(rig)
    keys = judge.keys(falls.fall_of(rig).result)
    rig = reopen()
    assert not api.stale_reasons(rig)
    falls.fall_of(rig).seed = 1
    api.solve_take(rig)
    assert not judge.same_keys(judge.keys(falls.fall_of(rig).result), keys)
    falls.fall_of(rig).seed = 0
    running = Running(api.solve_take_job([rig]))
    os.kill(stunts.until(lambda: running.advance() or stunts.workers_alive())[0], signal.SIGKILL)
    running.finish()
    assert judge.same_keys(judge.keys(falls.fall_of(rig).result), keys)


@pytest.mark.slow
@pytest.mark.parametrize("lead", [50, 56, 61, 75])
def test_a_nudged_runner_pulls_up(rig, lead):
    takes.go(rig, 0, -15, gait="RUN", length=lead)
    api.add_beat(rig, "FALL", target=falls.arrow(FORWARD), force=80)
    api.solve_take(rig)
    take = judge.record(rig, NAMES, range(lead, takes.frames_of(rig)[-1] + 1))
    behind = (judge.acting().shoulders(take) - judge.acting().hips(take))[:, 1]
    assert falls.stands(take) and behind.max() < 0.2


@pytest.mark.slow
@pytest.mark.parametrize(("bearing", "force"), [(FORWARD, 250), (BACK, 200), (BACK, 300), (LEFT, 200)])
def test_a_stagger_goes_the_way_of_the_push_and_ends_at_rest(rig, bearing, force):
    beat = api.add_beat(rig, "FALL", target=falls.arrow(bearing), force=force)
    api.solve_take(rig)
    take = judge.record(rig, NAMES, takes.frames_of(rig))
    hips = judge.acting().hips(take)[:, :2] @ (1j, -1) * np.exp(-1j * bearing)
    assert falls.stands(take) and beat.frame_end < 90 and abs(hips[-1] - hips[-2]) * 30 < 0.25
    assert (hips[-1] - hips[0]).real > 0.2 and abs((hips[-1] - hips[0]).imag) < 0.25


@pytest.mark.slow
def test_a_clip_that_begins_standing_is_got_up_for_and_a_look_does_not_dig(rig):
    falls.pushed(rig, BACK, 2.4)
    api.add_beat(rig, "WAIT", seconds=1)
    api.add_pass(rig, "LOOK", target=stage.empty("Sight", (2, 0, 1)))
    source = stage.shared("data/everyday/137_28_idle.bvh")
    api.add_beat(rig, "CLIP", source=str(source), trim_start=1, trim_end=3)
    assert not api.solve_take(rig).notes
    assert_gets_up(rig, NAMES)
    lying = rig.footwork.beats[2]
    assert judge.peak_acceleration(judge.joints(rig, NAMES, range(lying.frame_start, lying.frame_end + 30))) < 60


@pytest.mark.slow
@pytest.mark.parametrize("bearing", [FORWARD, BACK])
def test_a_stout_body_knows_that_it_lies_and_gets_up(bearing):
    rig, names = studio.load("Rogue")
    assert not solved(rig, bearing, 5).notes
    assert falls.stands(judge.record(rig, names, takes.frames_of(rig)[-2:]))


def test_add_push_gives_a_fall_an_arrow_at_the_chest_and_what_cannot_be_is_refused(rig):
    api.add_beat(rig, "GO", target=stage.empty("Goal", (1.5, 0, 0)), stop=True)
    api.solve_take(rig)
    beat = api.add_beat(rig, "FALL")
    assert bpy.ops.footwork.push_beat(index=1) == {"FINISHED"}
    bpy.context.view_layer.update()
    assert (beat.target.location - falls.Vector((1.5, 0, 1.3))).length < 0.25
    assert beat.target.matrix_world.col[2].x < -0.9
    with judge.refused("is no Fall"):
        bpy.ops.footwork.push_beat(index=0)
    beat.force = 50_000
    with pytest.raises(api.FootworkError, match=r"lower Force to \d+ N"):
        api.solve_take(rig)
    beat.force = 300
    beat.target.scale = (0, 0, 0)
    with pytest.raises(api.FootworkError, match="points nowhere"):
        api.solve_take(rig)


@pytest.mark.slow
def test_a_fall_off_the_edge_of_the_set_is_refused(rig):
    stage.slab("Ledge", (0, 0, -0.1), (1, 1, 0.2))
    with pytest.raises(api.FootworkError, match="nothing in the set stops it"):
        solved(rig, BACK, 3.5)
