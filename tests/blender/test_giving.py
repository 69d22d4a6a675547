"""Handing an item from one character to another."""

import bpy
import numpy as np
import pytest
from footwork import api
from footwork.demo.sets import add_chair, add_mug, add_obstacle
from footwork.solvers.errors import FootworkError
from support import giving, judge, rooms, stage, studio, takes
from support.stage import PLAIN_NAMES


@pytest.fixture
def mug(scene):
    return giving.mug_on_a_stand()


@pytest.fixture
def other(rig):
    """Its name is "Host". The giver stays the active object."""
    found = giving.newcomer("mannequin", (2.2, 0.3), -np.pi / 2)[0]
    found.name = "Host"
    stage.activate(rig)
    return found


def kinds(rig):
    return [beat.kind for beat in rig.footwork.beats]


def assert_settled(*rigs):
    assert not any(map(api.stale_reasons, rigs))
    before = [takes.result_ids(rig) for rig in rigs]
    assert not api.solve_take(list(rigs)).count
    assert before == [takes.result_ids(rig) for rig in rigs]


def assert_no_jump(item, *rigs):
    last = max(takes.frames_of(rig)[-1] for rig in rigs)
    places = [item.matrix_world.translation.copy() for _ in judge.each_frame(rigs[0], range(1, last + 5))]
    assert judge.peak_acceleration(np.array(places)) < 40


def assert_handed_over(giver, names, receiver, theirs, item, furniture=()):
    frame = giving.passing_frame(receiver)
    last = next(beat.frame_end for beat in receiver.footwork.beats if beat.frame_end > frame)
    frames = range(max(frame - 45, 1), last + 1)
    for rig, own in ((giver, names), (receiver, theirs)):
        judge.assert_planted(judge.record(rig, own, frames), walking=False)
        assert judge.peak_acceleration(judge.joints(rig, own, frames)) < 85
        assert not rooms.collisions(rig, own, frames[::3], [each for each in furniture if each.name != "Chair"])
    assert judge.peak_acceleration(giving.corners_of(item, range(frame - 12, frame + 13))) < 20
    assert giving.slip_mm(giver, names, item, range(frame - 20, frame + 1)) < 1
    assert giving.slip_mm(receiver, theirs, item, range(frame, last + 1)) < 1


def test_the_receivers_row_comes_and_goes_with_the_givers(rig, other, mug):
    third = giving.newcomer("mannequin", (-2, 0))[0]
    stage.activate(rig)
    bpy.ops.footwork.add_beat(kind="GIVE")
    give = rig.footwork.beats[0]
    give.item = mug
    give.target = other.children[0]  # its skin
    (row,) = other.footwork.beats
    assert (row.kind, row.item, row.target) == ("RECEIVE", mug, rig)
    row.use = False
    assert not give.use
    give.use = True
    assert row.use
    give.target = third
    assert (kinds(other), kinds(third)) == ([], ["RECEIVE"])
    api.remove_beat(third, 0)
    assert not kinds(rig)
    api.add_beat(rig, "GIVE", item=mug, target=other)
    api.add_beat(rig, "GIVE", 0, item=add_mug("Cup", (0, 1, 0)), target=other)
    assert [row.item.name for row in other.footwork.beats] == ["Cup", "Mug"]
    api.remove_beat(rig, 1)
    assert [row.item.name for row in other.footwork.beats] == ["Cup"]
    with pytest.raises(FootworkError, match="comes with another character's Give"):
        api.add_beat(other, "RECEIVE")


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(100, 107))
def test_from_any_side_over_a_table_to_a_sitter_and_with_two_hands(rig, seed):
    other, theirs, item, furniture = giving.seeded(rig, seed, "mannequin")
    assert not api.solve_take([rig]).notes
    assert_handed_over(rig, PLAIN_NAMES, other, theirs, item, furniture)
    assert_settled(rig, other)
    if kinds(other)[0] == "SIT":
        hips = takes.hips(other, [beat.frame_end for beat in other.footwork.beats])
        assert np.linalg.norm(hips[1] - hips[0]) < 0.02


@pytest.mark.slow
@pytest.mark.parametrize(("giver", "receiver"), [("mesh2motion", "AnimationLibrary"), ("human-female", "Rogue")])
def test_between_rigs_of_other_kinds_and_heights(giver, receiver):
    rig, names = studio.load(giver)
    other, theirs, item, furniture = giving.seeded(rig, 110, receiver)
    api.solve_take([rig])
    assert_handed_over(rig, names, other, theirs, item, furniture)


@pytest.mark.slow
def test_it_is_acted():
    rig, names = studio.load("human-female")
    mug = giving.mug_on_a_stand()
    other, theirs = giving.newcomer("AnimationLibrary", (3.5, 1), 0.5)
    api.add_beat(rig, "GIVE", item=mug, target=other)
    api.solve_take([rig])
    frame = giving.passing_frame(other)
    frames = range(frame - 36, frame + 1)
    sets_off = []
    for each, own in ((rig, names), (other, theirs)):
        shoulder, wrist = judge.joints(each, own[8:], frames).swapaxes(0, 1)
        speeds = np.linalg.norm(np.diff(wrist - shoulder, axis=0), axis=1) * 30
        quick = np.flatnonzero(speeds > 0.5 * speeds.max())
        assert len(quick) == np.ptp(quick) + 1, speeds  # one bell
        sets_off.append(quick[0])
    assert 2 <= sets_off[1] - sets_off[0] <= 9
    ankles = judge.joints(rig, [names[2], names[7]], frames)
    assert np.linalg.norm(ankles[-1] - ankles[sets_off[0]], axis=1).max() > 0.05  # it is still stepping then

    gaps = giving.gaps_mm(rig, other, mug, range(frame - 10, frame + 15))
    assert gaps.min() > -10, gaps.min(axis=0)
    assert 4 <= (gaps[:, :2] < 3).all(axis=1).sum() <= 20
    bpy.context.scene.frame_set(other.footwork.beats[0].frame_end)
    grip = judge.acting().grip(judge.body(other, theirs), theirs[9], mug)
    assert grip["touching"] >= 4 and grip["opposed_deg"] >= 120 and grip["inside_mm"] <= 3, grip


@pytest.mark.slow
def test_it_goes_on_through_later_beats_back_again_and_to_a_third(rig, other, mug):
    third = giving.newcomer("mannequin", (-1.5, 2.5))[0]
    add_obstacle("Table", (-3, 1, 0), (0.6, 0.6, 0.8))
    place = stage.empty("Place", (-2.85, 1, 0.8))
    api.add_beat(third, "WAIT")  # so that it is the first in the order
    api.add_beat(rig, "GIVE", item=mug, target=other)
    api.add_beat(other, "SIT", target=add_chair("Chair", (2, 2.5, 0), 0.45))
    api.add_beat(other, "GIVE", item=mug, target=rig)
    api.add_beat(rig, "GIVE", item=mug, target=third)
    api.add_beat(third, "PUT_DOWN", item=mug, target=place)
    takes.go(third, -1, 4)
    api.add_beat(rig, "PICK_UP", item=mug)
    api.solve_take([other])
    assert_no_jump(mug, rig, other, third)
    assert_settled(rig, other, third)
    bpy.context.scene.frame_set(third.footwork.beats[2].frame_end)
    assert (mug.matrix_world.translation - place.location).length < 0.002
    last = takes.frames_of(rig)[-1]
    assert giving.slip_mm(rig, PLAIN_NAMES, mug, range(last - 8, last + 1)) < 1
    assert giving.slip_mm(other, PLAIN_NAMES, mug, range(*np.add(other.footwork.beats[1].frame_start, (0, 60)))) < 1


@pytest.mark.slow
def test_a_change_on_either_side_is_followed_and_all_of_it_is_saved_and_undone(rig, other, mug, reopen):
    api.add_beat(rig, "GIVE", item=mug, target=other)
    goal = takes.go(other, 2, 3)
    api.solve_take([rig])
    early = giving.passing_frame(other)
    api.move_beat(other, 0, 1)
    assert rig.footwork.beats[0].is_stale
    api.solve_take([other])
    frame = giving.passing_frame(other)
    assert frame != early and takes.miss(other, frame, goal) < 0.6
    assert_no_jump(mug, rig, other)

    name = rig.name
    reopen()
    rig, other, mug = (bpy.data.objects[each] for each in (name, "Host", "Mug"))
    assert_settled(rig, other)
    bpy.ops.ed.undo_push()
    stage.activate(rig)
    bpy.ops.footwork.remove_beat(index=0)
    assert kinds(other) == ["GO"] and mug.animation_data is None
    bpy.ops.ed.undo_push()
    bpy.ops.ed.undo()
    assert_settled(*(bpy.data.objects[each] for each in (name, "Host")))


@pytest.mark.slow
@pytest.mark.parametrize("locked", ["GIVE", "RECEIVE"])
def test_a_locked_side_keeps_the_place_and_the_frame(rig, other, mug, locked):
    api.add_beat(rig, "GIVE", item=mug, target=other)
    api.solve_take([rig])
    frame = giving.passing_frame(other)
    kept, changed = (rig, other) if locked == "GIVE" else (other, rig)
    kept.footwork.beats[0].is_locked = True
    changed.footwork.style.posture = 0.6
    assert not api.solve_take([rig]).notes
    assert giving.passing_frame(other) == frame
    assert_handed_over(rig, PLAIN_NAMES, other, PLAIN_NAMES, mug)
    assert_settled(rig, other)


@pytest.mark.slow
def test_a_seated_giver_gets_up_to_fetch_it_and_full_hands_are_freed(rig, other, mug):
    add_obstacle("Table", (3.4, 0.3, 0), (0.7, 1.4, 0.8))
    for y in (0, 0.6):
        api.add_beat(other, "PICK_UP", item=add_mug("Cup", (3.15, y, 0.8)))
    api.add_beat(rig, "SIT", target=add_chair("Chair", (0, 1.5, 0), 0.45))
    api.add_beat(rig, "GIVE", item=mug, target=other)
    api.solve_take([rig])
    assert_handed_over(rig, PLAIN_NAMES, other, PLAIN_NAMES, mug)
    assert [row.name for row in other.footwork.plan.planned].count("Release") == 1
    assert_settled(rig, other)


@pytest.mark.slow
@pytest.mark.parametrize("whose", [0, 1])
def test_too_early_a_next_beat_is_told_a_frame_that_will_do(rig, other, mug, whose):
    api.add_beat(rig, "GIVE", item=mug, target=other)
    wait = api.add_beat((rig, other)[whose], "WAIT", frame_start=140)
    with pytest.raises(FootworkError, match=r"start it on frame \d+ or later") as caught:
        api.solve_take([rig])
    wait.frame_start = caught.value.least_frame
    api.solve_take([rig])
    assert wait.frame_start == caught.value.least_frame
    assert_handed_over(rig, PLAIN_NAMES, other, PLAIN_NAMES, mug)


@pytest.mark.parametrize(
    ("fault", "sentence"),
    [
        ("nobody", 'beat "Give" has no other character under To'),
        ("itself", 'beat "Give" has no other character under To'),
        ("nothing", 'beat "Give" has no Item'),
        ("circle", r'In "(Host|Mannequin)", it waits for "(Host|Mannequin)", which waits for it in turn'),
        pytest.param("walled", 'cannot hand "Mug" to "Host", as .*; open a way', marks=pytest.mark.slow),
        pytest.param("cut", r"the item changes hands on frame \d+; end it after that", marks=pytest.mark.slow),
    ],
)
def test_what_cannot_be_done_gets_one_sentence_and_changes_nothing(rig, other, mug, fault, sentence):
    target = {"nobody": stage.empty("Nobody"), "itself": rig}.get(fault, other)
    settings = {"length": 30} if fault == "cut" else {}
    api.add_beat(rig, "GIVE", item=None if fault == "nothing" else mug, target=target, **settings)
    if fault == "circle":
        api.add_beat(other, "GIVE", item=add_mug("Cup", (2, 1, 0)), target=rig)
        api.move_beat(other, 1, 0)
    for way in (1, 1j, -1, -1j) if fault == "walled" else ():
        at = 2.2 + 0.3j + 0.7 * way
        add_obstacle("Wall", (at.real, at.imag, 0), (0.1, 1.5, 2.4), np.angle(way))
    with pytest.raises(FootworkError, match=sentence):
        api.solve_take([rig])
    assert not bpy.data.actions and mug.animation_data is None


@pytest.mark.slow
def test_what_another_still_holds_is_not_taken_from_it(rig, other, mug):
    api.add_beat(rig, "GIVE", item=mug, target=other)
    api.add_beat(rig, "PICK_UP", item=mug)
    with pytest.raises(FootworkError, match='"Host" has "Mug" when beat "Pick Up" needs it; have it put down'):
        api.solve_take([rig])


@pytest.mark.slow
@pytest.mark.parametrize("late", [0, 1])
def test_either_waits_long_for_the_other(rig, other, mug, late):
    api.add_beat(other, "GO", target=stage.empty("Mark", (1.5, 0.3, 0)), face_object=mug)
    api.add_beat((rig, other)[late], "WAIT", seconds=30)
    api.add_beat(rig, "GIVE", item=mug, target=other)
    api.solve_take([rig])
    assert giving.passing_frame(other) > 900
    assert_handed_over(rig, PLAIN_NAMES, other, PLAIN_NAMES, mug)


@pytest.mark.slow
def test_over_a_counter_that_cannot_be_gone_round_and_between_two_who_sit(rig, other, mug):
    other.location.x = 5
    counter = add_obstacle("Counter", (1.6, 0, 0), (0.6, 60, 1.0))
    api.add_beat(rig, "GIVE", item=mug, target=other)
    api.solve_take([rig])
    assert_handed_over(rig, PLAIN_NAMES, other, PLAIN_NAMES, mug, [counter])

    third = giving.newcomer("mannequin", (5.5, -1))[0]
    for each, x in ((other, 4.0), (third, 4.9)):
        api.add_beat(each, "SIT", target=add_chair("Chair", (x, 2, 0), 0.45))
    api.add_beat(other, "GIVE", item=mug, target=third)
    api.solve_take([rig])
    assert_handed_over(other, PLAIN_NAMES, third, PLAIN_NAMES, mug)
    assert "Stand Up" not in [row.name for each in (other, third) for row in each.footwork.plan.planned]


@pytest.mark.slow
def test_a_clip_of_reaching_gives_the_giver_its_body(rig):
    other, _, item, _ = giving.seeded(rig, 100, "mannequin")

    def upper_body():
        api.solve_take([rig])
        joints = judge.joints(rig, ["pelvis", "head", "hand.L", "hand.R"], [giving.passing_frame(other)])[0]
        return joints[1:] - joints[0]

    generated = upper_body()
    api.add_clips(rig, stage.shared("data/everyday"), ["144_25_reach.bvh"])
    assert judge.farthest(upper_body(), generated) > 0.1
    judge.assert_planted(judge.record(rig, stage.PLAIN_NAMES, takes.frames_of(rig)))
    assert judge.peak_acceleration(giving.corners_of(item, takes.frames_of(rig))) < 40


@pytest.mark.slow
def test_a_receiver_s_first_go_is_not_left_stale_by_a_go_that_the_giver_has_later(rig):
    other = api.add_character()
    other.location.x = 3
    add_obstacle("Table", (0, -0.9, 0), (0.6, 0.5, 0.85))
    api.add_beat(rig, "WAIT", seconds=0.5)
    takes.go(other, 1.5, 0)
    api.add_beat(rig, "GIVE", item=add_mug("Mug", (0, -0.75, 0.85)), target=other)
    takes.go(rig, -2, 0)
    api.solve_take(rig)
    assert not api.stale_reasons(other)
