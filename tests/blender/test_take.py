"""Change anything early in a shot, and the rest follows."""

import time

import bpy
import numpy as np
import pytest
from footwork import api
from footwork.demo.sets import add_obstacle
from footwork.scene.jobs import Running
from support import clips, judge, stage, takes
from support.stage import PLAIN_NAMES

ops = bpy.ops.footwork
NO_CUT = 110  # m/s²: a run has up to 100


def kinds(rig):
    return [beat.kind for beat in rig.footwork.beats if beat.use]


def hits(rig, frames, obstacle, names=PLAIN_NAMES):
    return judge.measure().collisions(judge.body(rig, names), frames, [obstacle])


@pytest.mark.slow
@pytest.mark.parametrize("name", ["mannequin", "human-female"])
def test_one_solve_repairs_a_shot_whose_first_goal_has_moved(name):
    rig, names = stage.load_character(name)
    first = takes.go(rig, 0, -3.5)
    mark = stage.empty("Mark", (4, -6.5, 0))
    api.add_beat(rig, "CLIP", source=takes.clip(rig), trim_start=0.6, trim_end=2.6, target=mark, mark_time=1.5)
    last = takes.go(rig, 9, -5)
    api.solve_take(rig)
    first.location = (-1.5, -4, 0)
    box = add_obstacle("Box", (-0.7, -1.9, 0), (0.6, 0.6, 1))
    assert rig.footwork.beats[0].is_stale
    assert ops.solve_take() == {"FINISHED"} and not api.stale_reasons(rig)
    go, clip, end = rig.footwork.beats
    assert not hits(rig, takes.frames_of(rig)[::2], box, names)
    assert takes.miss(rig, go.frame_end, first, names) < 0.12 and takes.miss(rig, end.frame_end, last, names) < 0.01
    marked = clip.frame_end - (2.6 - 1.5) * 30 * api.setup_character(rig).tempo / clips.entry(takes.WALK).clip.tempo
    assert takes.miss(rig, marked, mark, names) < 0.03


def test_a_second_solve_writes_nothing_and_sees_a_moved_vertex(rig):
    box = add_obstacle("Box", (1, -2, 0), (0.5, 0.5, 1))
    takes.go(rig, 0, -4)
    api.add_beat(rig, "WAIT", seconds=0.5)
    api.solve_take(rig)
    before, results = judge.file_state(), takes.result_ids(rig)
    assert api.solve_take(rig).count == 0 and judge.file_state() == before and takes.result_ids(rig) == results
    for vertex in box.data.vertices:
        vertex.co.x -= 1 / box.scale.x
    assert "obstacles" in api.stale_reasons(rig)[rig.footwork.beats[0].uid]
    api.solve_take(rig)
    box.data.update()
    assert not hits(rig, takes.frames_of(rig)[::3], box)


def test_a_change_solves_only_what_it_reaches(rig):
    takes.go(rig, 0, -3, stop=True)
    takes.go(rig, 3, -3, stop=True)
    last = takes.go(rig, 3, 0)
    api.solve_take(rig)
    before = takes.result_ids(rig)
    last.location.y += 1
    add_obstacle("Far", (60, 0, 0), (1, 1, 1))
    assert [beat.is_stale for beat in rig.footwork.beats] == [False, False, True]
    assert api.solve_take(rig).count == 1 and takes.result_ids(rig)[:2] == before[:2]


@pytest.mark.slow
def test_both_walks_are_solved_again(rig):
    api.place_goal(rig, (0, -4, 0))
    ops.walk_to()
    api.place_goal(rig, (3, -4, 0))
    ops.walk_to(follow_on=True)
    cube = add_obstacle("Cube", (0, -2, 0), (0.8, 0.8, 1))
    ops.solve_again()
    first, second = rig.footwork.beats
    assert not hits(rig, takes.frames_of(rig)[::3], cube) and takes.sharpest(rig) < NO_CUT
    assert np.allclose(takes.hips(rig, [first.frame_end, second.frame_end]), [(0, -4), (3, -4)], atol=0.01)
    assert second.target == rig.footwork.goal != first.target


@pytest.mark.slow
def test_clips_after_a_walk_all_play_and_start_on_its_arrival(rig):
    api.place_goal(rig, (0, -2.5, 0))
    end = api.walk_to(rig).frame_end
    for _ in range(2):
        end = api.retarget(rig, takes.clip(rig), frame_start=end, join=True).frame_end
    goal = api.place_goal(rig, (0, -4, 0))
    api.solve_again()
    walk, *played = rig.footwork.beats
    assert kinds(rig) == ["GO", "CLIP", "CLIP"] and takes.miss(rig, walk.frame_end, goal) < 0.01
    assert played[0].frame_start == walk.frame_end and takes.sharpest(rig) < NO_CUT
    for beat in played:
        assert np.linalg.norm(np.subtract(*takes.hips(rig, [beat.frame_start, beat.frame_end]))) > 2


def test_beats_are_reordered_muted_and_removed(rig):
    left, right = takes.go(rig, -2.5, -2), takes.go(rig, 2.5, -2)
    api.solve_take(rig)
    ops.move_beat(index=1, to=0)
    ops.solve_take()
    assert takes.miss(rig, takes.frames_of(rig)[-1], left) < 0.01 and takes.frames_of(rig)[0] == 1
    rig.footwork.beats[1].use = False
    ops.solve_take()
    assert takes.miss(rig, 900, right) < 0.01
    ops.remove_beat(index=1)
    ops.remove_beat(index=0)
    assert not bpy.data.actions and not rig.animation_data.nla_tracks
    assert all(bone.matrix_basis.is_identity for bone in rig.pose.bones) and left.users_scene


@pytest.mark.slow
def test_a_fixed_frame_is_waited_for_or_refused_with_the_least_that_would_do(rig):
    goal = takes.go(rig, 0, -3)
    takes.go(rig, 3, -3, frame_start=200)
    api.solve_take(rig)
    first, second = rig.footwork.beats
    assert second.frame_start == first.frame_end == 200 and takes.miss(rig, 195, goal) < 0.06
    old = takes.result_ids(rig)
    second.frame_start = 30
    with pytest.raises(api.FootworkError, match=r"frame \d+ or later") as refusal:
        api.solve_take(rig)
    assert takes.result_ids(rig) == old and first.is_stale and second.is_stale
    second.frame_start = refusal.value.least_frame
    api.solve_take(rig)
    assert takes.sharpest(rig) < NO_CUT and not api.stale_reasons(rig)


def test_a_failure_leaves_the_beats_before_it_solved_and_the_rest_with_their_keys(rig):
    first, second = takes.go(rig, 0, -3, stop=True), takes.go(rig, 3, -3, stop=True)
    takes.go(rig, 3, 0)
    add_obstacle("Pillar", (5, -5, 0), (1, 1, 2))
    api.solve_take(rig)
    old = takes.result_ids(rig)
    first.location.x, second.location = -1, (5, -5, 0)
    with pytest.raises(api.FootworkError, match='inside "Pillar"'):
        api.solve_take(rig)
    beats = rig.footwork.beats
    assert takes.miss(rig, beats[0].frame_end, first) < 0.01 and takes.result_ids(rig)[1:] == old[1:]
    assert [beat.is_stale for beat in beats] == [False, True, True] and set(old[1:]) < {
        action.session_uid for action in judge.playing(rig)
    }


@pytest.mark.slow
def test_esc_leaves_the_beats_before_it_solved(rig):
    first = takes.go(rig, 0, -3, stop=True)
    takes.go(rig, 3, -3)
    running = Running(api.solve_take_job(rig))
    while not (running.advance() or rig.footwork.beats[0].result):
        time.sleep(0.01)
    running.cancel()
    assert [beat.is_stale for beat in rig.footwork.beats] == [False, True]
    assert takes.miss(rig, rig.footwork.beats[0].frame_end, first) < 0.01


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"kind": "FLY"}, "no kind of beat"),
        ({"kind": "WAIT", "speed": 2}, 'no setting "speed"'),
        ({"kind": "GO", "gait": "CRAWL"}, "will not do"),
        ({"kind": "GO", "speed": float("nan")}, "not a number"),
        ({"kind": "GO", "index": 7}, "index 7"),
        ({"kind": "CLIP", "source": "//nowhere.bvh"}, "nothing can be read"),
    ],
)
def test_a_beat_that_makes_no_sense_is_refused_and_changes_nothing(rig, settings, words):
    before = judge.file_state()
    with pytest.raises(api.FootworkError, match=words):
        api.add_beat(rig, **settings)
    assert judge.file_state() == before


@pytest.mark.slow
def test_the_operators_and_the_api_agree(rig):
    goal = takes.go(rig, 0, -3, gait="RUN", speed=2.5)
    api.add_beat(rig, "WAIT", seconds=0.4)
    api.solve_take(rig)
    mine = [judge.keys(beat.result) for beat in rig.footwork.beats]
    for _ in range(2):
        api.remove_beat(rig, 0)
    ops.add_beat(kind="WAIT", seconds=0.4)
    ops.add_beat(kind="GO", index=0, target=goal.name, gait="RUN", speed=2.5)
    ops.solve_take()
    assert all(map(judge.same_keys, mine, (judge.keys(beat.result) for beat in rig.footwork.beats)))


def test_the_characters_own_goal_is_that_of_its_newest_go(rig):
    first, second, third = takes.go(rig, 0, -3), takes.go(rig, 3, -3), stage.empty("Third", (3, 1, 0))
    assert rig.footwork.goal == second
    rig.footwork.goal = third
    api.solve_take(rig)
    assert [beat.target for beat in rig.footwork.beats] == [first, third]
    rig.footwork.beats[1].speed = 0.9
    assert rig.footwork.walk.speed == pytest.approx(0.9) and rig.footwork.bake == rig.footwork.beats[1].result


def test_a_copy_that_is_moved_has_its_own_prints_and_keys(rig):
    frames = stage.walk(3)
    before = judge.joints(rig, PLAIN_NAMES, frames)
    for obj in (rig, *rig.children):
        obj.select_set(True)
    bpy.ops.object.duplicate()
    copy = bpy.context.object
    copy.location.y += 3
    api.solve_again()
    assert judge.farthest(judge.joints(rig, PLAIN_NAMES, frames), before) < 1e-5
    assert judge.farthest(judge.joints(copy, PLAIN_NAMES, frames), before + (0, 3, 0)) < 1e-3
    assert copy.footwork.footprints != rig.footwork.footprints and not copy.footwork.beats[0].is_locked


@pytest.mark.slow
def test_one_character_waits_for_a_beat_of_another_and_a_circle_is_refused(rig):
    other = api.add_character()
    other.name, other.location.x = "Other", 6
    errand = takes.go(other, 6, -3, stop=True)
    api.add_beat(other, "WAIT", name="Nod", seconds=0.3)
    api.add_beat(rig, "WAIT", target=other, until="Nod")
    takes.go(rig, 0, -2.5)
    for distance in (3, 5):
        errand.location.y = -distance
        api.solve_take(rig)
        assert rig.footwork.beats[1].frame_start == other.footwork.beats[1].frame_start > 25 * distance
    api.add_beat(other, "WAIT", index=0, target=rig, until=rig.footwork.beats[1])
    with pytest.raises(api.FootworkError, match=r"(?=.*Other)(?=.*Mannequin).*in turn"):
        api.solve_take([rig, other])


def test_time_stretching_starts_at_the_playhead_and_is_covered(rig, scene):
    scene.render.frame_map_new, scene.frame_end = 200, 120
    scene.frame_set(100)
    goal = api.place_goal(rig, (0, -4, 0))
    api.walk_to(rig)
    places = takes.hips(rig, [100, 160])
    assert np.linalg.norm(places[0]) < 0.05 < 0.2 < np.linalg.norm(places[1])
    assert takes.miss(rig, scene.frame_end, goal) < 0.01


@pytest.mark.slow
def test_a_pass_follows_its_beats_when_they_change_places_or_are_muted_or_removed(rig):
    takes.go(rig, 0, -3), takes.go(rig, 3, -3), takes.go(rig, 3, 0)
    api.solve_take(rig)
    join = rig.footwork.beats[2].frame_start
    across = api.add_pass(rig, "OVERLAP", frame_start=join - 20, frame_end=join + 20)
    within = api.add_pass(rig, "PLANT", frame_start=join + 25, frame_end=join + 50)
    api.move_beat(rig, 2, 1)
    api.solve_take(rig)
    beats = rig.footwork.beats
    assert (across.frame_start, across.frame_end) == (beats[1].frame_start, beats[2].frame_end)
    assert within.frame_start == beats[1].frame_start + 25
    beats[1].use = False
    api.solve_take(rig)
    assert within.result not in judge.playing(rig) and not api.stale_reasons(rig)
    assert "muted" in api.remove_beat(rig, 1)[0] and not within.use


def test_a_copy_has_its_own_goals(rig):
    goal = takes.go(rig, 0, -3)
    api.solve_take(rig)
    bpy.ops.object.duplicate()
    copy = bpy.context.object
    copy.location.x += 6
    api.solve_take([rig, copy])
    assert takes.miss(rig, 999, goal) < 0.01 and np.allclose(takes.hips(copy, [999]), (6, -3), atol=0.01)


@pytest.mark.slow
def test_weapons_that_hang_below_the_feet_are_no_floor():
    rig, names = stage.load_character("Rogue")
    takes.go(rig, 0, -2)
    api.add_beat(rig, "WAIT", seconds=0.5)
    api.add_beat(rig, "CLIP", source=takes.clip(rig), trim_start=0.8, trim_end=2.0)
    takes.go(rig, 3, -3)
    api.solve_take(rig)
    assert judge.measure().feet(judge.record(rig, names, takes.frames_of(rig)))["sink_mm"] < 5


@pytest.mark.slow
def test_a_walk_does_not_loop_round_its_goal_to_turn_for_the_next_beat(rig):
    rig.rotation_euler.z = np.pi / 2
    add_obstacle("Crate", (1.4, -1, 0), (0.7, 0.7, 0.5)).rotation_euler.z = 0.4
    goal = takes.go(rig, 2.8, -1.7)
    takes.go(rig, 4.5, 1.2)
    api.solve_take(rig)
    end = rig.footwork.beats[0].frame_end
    way = np.diff(takes.hips(rig, range(1, end, 8)), axis=0)
    assert np.linalg.norm(way, axis=1).sum() < 6 and takes.miss(rig, end, goal) < 0.12


def test_two_locked_beats_that_change_places_are_refused_and_play_on(rig):
    for seconds in (0.5, 0.3):
        api.add_beat(rig, "WAIT", seconds=seconds)
    api.solve_take(rig)
    for beat in rig.footwork.beats:
        beat.is_locked = True
    played = judge.joints(rig, ["hand.L"], range(1, 25))
    api.move_beat(rig, 1, 0)
    with pytest.raises(api.FootworkError, match=r"is locked on frame 1, but comes after .* put them back in order"):
        api.solve_take(rig)
    assert judge.joints(rig, ["hand.L"], range(1, 25)) == pytest.approx(played, abs=1e-6)
    api.move_beat(rig, 1, 0)
    api.solve_take(rig)


def test_a_beat_that_is_ended_early_stops_and_waits_for_one_that_starts_later(rig):
    takes.go(rig, 0, -5, length=50)
    takes.go(rig, 2, -2, frame_start=120)
    api.solve_take(rig)
    assert takes.sharpest(rig) < 85
