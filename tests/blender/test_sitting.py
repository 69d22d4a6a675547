"""Sitting down on what the set has, and getting up again."""

import bpy
import numpy as np
import pytest
from footwork import api
from footwork.demo.sets import add_chair, add_obstacle, add_prop
from footwork.solvers.errors import FootworkError
from support import errands, judge, rigs, seating, stage, studio, takes
from support.stage import PLAIN_NAMES


def sit_and_leave(rig, seat):
    api.add_beat(rig, "SIT", target=seat)
    api.add_beat(rig, "WAIT", seconds=0.5)
    api.add_beat(rig, "STAND_UP")
    takes.go(rig, 0, 0)
    assert not api.solve_take([rig]).notes
    return rig.footwork.beats


def assert_clean(rig, names, seat, others):
    frames = takes.frames_of(rig)
    seated = rig.footwork.beats[0].frame_end
    judge.assert_planted(judge.record(rig, names, frames), [] if others else [seat], walking=False)
    inside, gap = seating.depth_mm(rig, names, [*frames[::8], seated], seat)
    assert inside <= 30 and gap <= 5
    assert all(seating.depth_mm(rig, names, frames[::8], each)[0] <= 10 for each in others[1:])


@pytest.mark.slow
@pytest.mark.parametrize("name", ["human-female", "AnimationLibrary", "mesh2motion"])
def test_the_timing_and_the_lean_are_within_those_of_the_captures(name):
    rig, names = studio.load(name)
    size = api.setup_character(rig).size
    seat, others = seating.furnish("chair", size, 0.45, (0.6, -2.5, 0), 2.0)
    sit, _, stand_up, _ = sit_and_leave(rig, seat)
    assert_clean(rig, names, seat, others)
    down = judge.acting().rise(judge.record(rig, names, range(sit.frame_end, sit.frame_end - 70, -1)))
    up = judge.acting().rise(judge.record(rig, names, range(stand_up.frame_start, stand_up.frame_end + 1)))
    assert 0.6 <= down["rise_s"] <= 1.1 and 30 <= down["lean_deg"] <= 65 and down["behind_cm"] <= 15, down
    assert 0.5 <= up["rise_s"] <= 1.0 and 28 <= up["lean_deg"] <= 60 and up["behind_cm"] <= 10, up
    assert judge.peak_acceleration(judge.joints(rig, names, takes.frames_of(rig))) < 85


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(10, 15))
def test_every_kind_of_seat_from_any_side(rig, seed):
    seat, others = seating.seeded(seed, api.setup_character(rig).size)
    sit_and_leave(rig, seat)
    assert_clean(rig, PLAIN_NAMES, seat, others)


def test_a_go_gets_up_by_itself_and_a_moved_chair_makes_the_take_stale(rig):
    chair = add_chair("Chair", (0, -1.6, 0), 0.45, np.pi)
    api.add_beat(rig, "SIT", target=chair)
    goal = takes.go(rig, 1.2, 0)
    assert not api.solve_take([rig]).notes
    sit, go = rig.footwork.beats
    hips, knee = judge.joints(rig, ["thigh.L", "shin.L"], [sit.frame_end])[0]
    assert 0.5 < hips[2] < 0.58 and abs(hips[1] + 1.6) < 0.15 and knee[1] > hips[1] + 0.35
    assert takes.miss(rig, go.frame_end, goal) < 0.01 and takes.sharpest(rig) < 85
    chair.location.x += 0.2
    assert sit.is_stale


@pytest.mark.slow
def test_what_is_held_comes_along(rig):
    add_obstacle("Table", (0, -1.2, 0), (1, 0.5, 0.9))
    mug = add_prop("Mug", (0, -1.05, 0.9), (0.07, 0.07, 0.12))
    api.add_beat(rig, "PICK_UP", item=mug)
    api.add_beat(rig, "SIT", target=add_chair("Chair", (2, 0, 0), 0.45, -np.pi / 2))
    api.solve_take([rig])
    hands = judge.joints(rig, ["hand.L", "hand.R"], [rig.footwork.beats[1].frame_end])[0]
    assert np.linalg.norm(hands - mug.matrix_world.translation, axis=1).min() < 0.2 and hands[:, 2].max() < 0.95


@pytest.mark.parametrize(
    ("height", "table", "sentence"),
    [(1.2, None, r'seat "Chair" is 1.20 m high; make it 0.1\d to 0.8\d m'), (0.45, -0.3, '"Table"')],
)
def test_a_seat_that_will_not_do_gets_one_sentence_and_changes_nothing(rig, height, table, sentence):
    api.add_beat(rig, "SIT", target=add_chair("Chair", (2, 0, 0), height))
    if table:
        add_obstacle("Table", (2, table - 0.3, 0), (1.4, 0.7, 0.75))
    with pytest.raises(FootworkError, match=sentence):
        api.solve_take([rig])
    assert not judge.playing(rig) and not bpy.data.actions


@pytest.mark.slow
def test_a_tired_character_is_slower_to_rise(rig):
    api.add_beat(rig, "SIT", target=add_chair("Chair", (0, -1.2, 0), 0.45, np.pi))
    beat = api.add_beat(rig, "STAND_UP")
    frames = {}
    for rig.footwork.style.preset in ("BRISK", "TIRED"):
        api.solve_take(rig)
        frames[rig.footwork.style.preset] = beat.frame_end - beat.frame_start
    assert frames["TIRED"] > 1.3 * frames["BRISK"]


def test_something_with_no_seat_is_named(rig):
    api.add_beat(rig, "SIT", target=stage.empty("Nothing", (1, 0, 0)))
    with pytest.raises(FootworkError, match='"Nothing" has no faces to sit on'):
        api.solve_take([rig])


@pytest.mark.slow
@pytest.mark.parametrize("height", [0.38, 0.6])
def test_a_clip_of_sitting_is_warped_to_the_seat(height):
    rig, names = stage.load_character("human-female")
    seat, _ = seating.furnish("stool", 1.0, height, (0, -1.5, 0), np.pi)
    beats = [api.add_beat(rig, "SIT", target=seat), api.add_beat(rig, "STAND_UP")]

    def wrists():
        api.solve_take(rig)
        return judge.joints(rig, [names[4], names[9]], [beats[0].frame_end])

    on_the_thighs = wrists()
    api.add_clips(rig, stage.shared("data/everyday"), ["113_15_sit.bvh"])
    assert judge.farthest(wrists(), on_the_thighs) > 0.1, "this performer's hands go to the arms of a chair"
    frames = range(beats[0].frame_start, beats[1].frame_end + 1)
    take = judge.record(rig, names, frames)
    judge.assert_planted(take)
    assert judge.measure().peak_acceleration(take) <= 85
    depth, gap = seating.depth_mm(rig, names, range(beats[0].frame_end - 30, beats[0].frame_end + 1, 5), seat)
    assert depth <= 30 and gap <= 5


@pytest.mark.slow
def test_a_mug_within_reach_is_taken_and_put_back_from_the_seat(rig):
    api.add_beat(rig, "SIT", target=add_chair("Chair", (0, -1.5, 0), 0.45, np.pi))
    add_obstacle("Side Table", (0.62, -1.25, 0), (0.4, 0.4, 0.7))
    mug = add_prop("Mug", (0.5, -1.22, 0.7), (0.07, 0.07, 0.12))
    taking = api.add_beat(rig, "PICK_UP", item=mug)
    api.add_beat(rig, "PUT_DOWN", item=mug, target=stage.empty("Coaster", (0.5, -1.15, 0.7)))
    assert not api.solve_take(rig).notes
    frames = range(taking.frame_start, takes.frames_of(rig)[-1] + 1)
    assert np.ptp(judge.joints(rig, ["pelvis"], frames), axis=0).max() < 0.04 and takes.sharpest(rig, frames) < 85
    assert mug.matrix_world.translation[:] == pytest.approx((0.5, -1.15, 0.7), abs=0.005)
    assert not api.check_motion(rig, taking.frame_start - 10, taking.frame_start), "a seat gives"


@pytest.mark.slow
def test_two_on_a_sofa_leave_each_other_room(rig):
    sofa = add_chair("Sofa", (0, -2.5, 0), 0.45, np.pi, 2.0)
    other = stage.load_character("mannequin")[0]
    other.location = 0.3, 1.2, 0
    beats = [api.add_beat(each, "SIT", target=sofa) for each in (rig, other)]
    api.solve_take([rig, other])
    last = [max(beat.frame_end for beat in beats)]
    assert judge.farthest(takes.hips(rig, last), takes.hips(other, last)) > 0.5


@pytest.mark.slow
@pytest.mark.parametrize(("name", "gap"), [("human-female", 0.08), ("AnimationLibrary", 0.2), ("mannequin", 0.12)])
def test_a_chair_that_is_close_to_its_table_is_sat_on_from_the_side(name, gap):
    rig, names = stage.load_character(name)
    seat, others = seating.furnish("table", api.setup_character(rig).size, 0.45, (2, -1, 0), 0, gap)
    sit = sit_and_leave(rig, seat)[0]
    assert_clean(rig, names, seat, others)
    assert judge.peak_acceleration(judge.joints(rig, names, takes.frames_of(rig))) < 85
    hip, knee = judge.joints(rig, names[:2], [sit.frame_end])[0]
    assert knee[1] < hip[1] - 0.3, "it faces the table"


@pytest.mark.slow
def test_a_swivel_at_a_high_table_does_not_fold_an_arm_flat():
    rig = rigs.generate_rigify()
    seat, _ = seating.seeded(9503, api.setup_character(rig).size)
    api.add_beat(rig, "SIT", target=seat)
    api.solve_take(rig)
    shoulder, wrist = judge.joints(rig, rigs.RIGIFY_NAMES[3:5], takes.frames_of(rig)).swapaxes(0, 1)
    reach = np.linalg.norm(wrist - shoulder, axis=1)
    assert reach.min() > 0.35 * reach.max()


@pytest.mark.slow
def test_a_sitter_leans_back_with_one_foot_ahead_and_does_not_freeze():
    rig, names = stage.load_character("human-female")
    chair = add_chair("Chair", (0, -2, 0), 0.45, np.pi)
    api.add_beat(rig, "SIT", target=chair)
    api.add_beat(rig, "WAIT", seconds=8)
    api.solve_take(rig)
    wait = rig.footwork.beats[1]
    frames = range(wait.frame_start, wait.frame_end)
    take = judge.record(rig, names, frames)
    hips, shoulders = take.legs[0, :, 0].mean(axis=0), take.arms[0, :, 0].mean(axis=0)
    assert hips[1] < -1.96 and shoulders[1] < hips[1] - 0.03
    assert abs(take.legs[0, 0, 2, 1] - take.legs[0, 1, 2, 1]) > 0.08
    life = judge.acting().life_mm(take)
    assert life["stillest_mm"] >= 4 and 35 <= life["roam_mm"] <= 250, life
    assert seating.depth_mm(rig, names, frames[::15], chair)[0] <= 30


@pytest.mark.slow
def test_a_bench_of_slats_is_one_seat(rig):
    slats = [add_obstacle("Slat", (0, -2 - 0.09 * count, 0.42), (1.6, 0.07, 0.03)) for count in range(5)]
    bench = stage.empty("Bench", (0, 0, 0))
    for slat in slats:
        slat.parent = bench
    sit = api.add_beat(rig, "SIT", target=bench)
    assert not api.solve_take([rig]).notes
    assert 0.5 < judge.joints(rig, ["thigh.L"], [sit.frame_end])[0, 0, 2] < 0.58


@pytest.mark.slow
def test_a_body_with_thick_calves_sits_on_a_sofa():
    rig, names = studio.load("kenney")
    size = api.setup_character(rig).size
    sofa, _ = seating.furnish("sofa", size, 0.45, (size, -2.5 * size, 0), 0)
    sit = api.add_beat(rig, "SIT", target=sofa)
    api.solve_take([rig])
    inside, gap = seating.depth_mm(rig, names, [sit.frame_end], sofa)
    assert inside <= 30 and gap <= 5


@pytest.mark.slow
def test_a_mug_is_held_over_the_table_at_which_it_sits_down():
    rig, names = studio.load("human-female")
    add_obstacle("Counter", (-1, -1, 0), (0.5, 0.6, 0.9))
    seat, (_, top, _) = seating.furnish("table", 1, 0.45, (1, -2, 0), 0, gap=0.12)
    api.add_beat(rig, "PICK_UP", item=errands.add_mug((-0.85, -1, 0.9)))
    sit = api.add_beat(rig, "SIT", target=seat)
    api.solve_take([rig])
    assert seating.depth_mm(rig, names, range(sit.frame_end - 60, sit.frame_end + 1, 6), top)[0] <= 10
