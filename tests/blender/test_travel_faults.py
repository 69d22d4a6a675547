"""Ways of asking for travel that tools of this kind get wrong: other characters, walls, deadlines and far numbers."""

import re
import tracemalloc

import bpy
import numpy as np
import pytest
from footwork import api
from footwork.demo.acrobatics import write_bvh
from footwork.demo.sets import add_obstacle
from footwork.scene.keys import actions
from footwork.scene.live.prints import Live
from support import clips, crowds, joins, judge, plans, rigs, rooms, stage, takes

NAMES = stage.PLAIN_NAMES
METHODS = ["AUTO", "PLANNER"]


def other_at(x, y):
    other = stage.load_character("mannequin")[0]
    other.location = x, y, 0
    bpy.context.view_layer.update()
    return other


def walked_by_a_take(start, end):
    other = other_at(*start)
    takes.go(other, *end)
    return other


def walked_by_its_own_keys(start, end):
    """Its object stays at `start`, and only its bones go to `end`."""
    other = walked_by_a_take(start, end)
    api.solve_take(other)
    beat = other.footwork.beats[0]
    own = joins.kept_as(other, "Own", beat.frame_start, beat.frame_end)
    api.solve_take(other)
    actions.assign(other.animation_data_create(), own)
    return other


OTHERS = [walked_by_a_take, walked_by_its_own_keys]


def off_facing(rig, frame, point):
    """Degrees between the way that the hips face and the way to a point."""
    bpy.context.scene.frame_set(frame)
    place, heading = rooms.stand_of(rig, NAMES)
    return abs(np.degrees(np.angle(complex(*(point - place)) * np.exp(-1j * heading))))


@pytest.mark.slow
@pytest.mark.parametrize("walked", OTHERS)
@pytest.mark.parametrize("named", ["armature", "skin"])
def test_a_character_as_the_target_means_its_body(rig, walked, named):
    other = walked((-3, -4), (0, -5))
    beat = api.add_beat(rig, "GO", target=other if named == "armature" else other.children[0])
    api.solve_take([other, rig])
    body = takes.hips(other, [beat.frame_end])[0]
    assert 0.7 < np.linalg.norm(takes.hips(rig, [beat.frame_end])[0] - body) < 1.6
    assert off_facing(rig, beat.frame_end, body) < 8
    assert not crowds.touching_pairs([rig, other], range(1, 300, 3))


@pytest.mark.parametrize("walked", OTHERS)
def test_it_faces_a_character_where_that_is_on_arrival(rig, walked):
    other = walked((-3, -1), (-3, -12))
    takes.go(rig, 0, -4, face_object=other)
    api.solve_take([other, rig])
    frame = rig.footwork.beats[0].frame_end
    body = takes.hips(other, [frame])[0]
    assert body[1] < -3
    assert off_facing(rig, frame, body) < 8


@pytest.mark.parametrize("walked", [None, *OTHERS])
def test_walk_to_keeps_clear_of_a_character_in_the_way(rig, walked):
    other = walked((2, -4), (0, -4)) if walked else other_at(0, -4)
    api.solve_take(other)
    api.place_goal(stage.activate(rig), (0, -7, 0))
    bake = api.walk_to(rig, 1)
    assert not crowds.touching_pairs([rig, other], range(1, bake.frame_end, 2))
    assert takes.miss(rig, bake.frame_end, rig.footwork.goal) < 0.01


@pytest.mark.parametrize("apart", [(0.55, 0), (0.8, 0), (1.1, 0), (0, 0.55), (0, 0.8), (0.5, 0.5)])
@pytest.mark.parametrize("cross", [False, True])
@pytest.mark.slow
def test_two_characters_side_by_side_in_their_rest_pose_are_planned(rig, apart, cross):
    pair = [rig, other_at(*apart)]
    for each, x in zip(pair, (2, -2) if cross else (-2, 2), strict=True):
        api.place_goal(each, (x, -4, 0))
    result = api.plan(pair, 1)
    assert not result.failures
    ends = [result.bakes[each.name].frame_end for each in pair]
    assert all(takes.miss(each, end, each.footwork.goal) < 0.01 for each, end in zip(pair, ends, strict=True))
    assert not crowds.touching_pairs(pair, range(25, max(ends), 2))  # their outstretched arms begin in each other


def wall():
    return add_obstacle("Barrier", (0, -3), (3, 0.1, 2))


def rail():
    return add_obstacle("Barrier", (0, -3, 0.95), (3, 0.04, 0.04))


@pytest.mark.slow
@pytest.mark.parametrize("barrier", [wall, rail])
@pytest.mark.parametrize("kind", ["FOOTPRINTS", "CYCLE"])
def test_a_path_through_an_obstacle_gets_a_note_that_names_it(barrier, kind):
    rig, names = rooms.at_rest("AnimationLibrary")
    obstacle = barrier()
    more = {"action": bpy.data.actions["Walk_Loop"]} if kind == "CYCLE" else {}
    api.add_beat(rig, kind, curve=stage.poly_curve([(0, 0), (0, -5)]), **more)
    (note,) = api.solve_take(rig).notes
    frame = int(re.search(r'through "Barrier" from frame (\d+)', note)[1])
    hits = rooms.collisions(rig, names, range(frame - 12, frame + 12), [obstacle])
    assert frame <= hits[0] < frame + 8
    obstacle.location.x = 4
    assert not api.solve_take(rig).notes


@pytest.mark.parametrize("barrier", [wall, rail])
def test_prints_that_lead_through_an_obstacle_are_shown_as_blocked(rig, scene, barrier):
    obstacle = barrier()
    prints = api.footprints_from_curve(rig, stage.poly_curve([(0, 0), (0, -8)]))

    def shown(live):
        bpy.context.view_layer.update()
        live.refresh(rig, scene)
        return live.snapshot.problems

    problems = shown(live := Live())
    assert problems and all(
        '"Barrier"' in each and abs(prints[row].location.y + 3.5) < 1 for row, each in problems.items()
    )
    obstacle.location.x = 2
    assert not shown(live)
    for each in prints[4:8]:
        each.location.x += 0.4
    assert any('"Barrier"' in each for each in shown(live).values())
    assert shown(live) == shown(Live())


def least_frame(rig):
    with pytest.raises(api.FootworkError) as caught:
        api.solve_take(rig)
    assert f"frame {caught.value.least_frame} or later" in str(caught.value)
    return caught.value.least_frame


@pytest.mark.slow
@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("share", [0.93, 1.0, 1.3])
def test_a_fixed_arrival_after_stairs_is_on_time(rig, method, share):
    ground, length = stage.stairs(1.0, 0.3, down=False)
    goal = stage.empty("Goal", (length, 0, 0.85))
    beat = api.add_beat(rig, "GO", target=goal, method=method)
    api.solve_take(rig)
    beat.arrival_frame = round(share * beat.frame_end)
    beat.use_arrival = True
    api.solve_take(rig)
    assert beat.frame_end == beat.arrival_frame
    assert takes.miss(rig, beat.arrival_frame, goal) < 0.01
    judge.assert_planted(judge.record(rig, NAMES, takes.frames_of(rig)), ground, walking=False)


@pytest.mark.slow
@pytest.mark.parametrize(("gait", "method"), [("WALK", "AUTO"), ("RUN", "AUTO"), ("WALK", "PLANNER")])
@pytest.mark.parametrize("distance", [6, 1, 14])
def test_the_least_time_that_is_quoted_is_the_least(rig, gait, method, distance):
    goal = takes.go(rig, 1, -distance, gait=gait, method=method, use_arrival=True, arrival_frame=10)
    beat = rig.footwork.beats[0]
    least = least_frame(rig)
    for beat.arrival_frame in (least - 1, least - 12):
        assert least_frame(rig) == least
    beat.arrival_frame = least
    api.solve_take(rig)
    assert beat.frame_end == least and takes.miss(rig, least, goal) < 0.01


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.slow
def test_waiting_for_a_far_arrival_costs_next_to_nothing(rig, method):
    goal = takes.go(rig, 0, -4, method=method, use_arrival=True, arrival_frame=500)
    beat = rig.footwork.beats[0]
    api.solve_take(rig)
    beat.arrival_frame = 30_000
    tracemalloc.start()
    try:
        api.solve_take(rig)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 100e6 and max(map(len, judge.keys(beat.result).values())) < 1000
    assert beat.frame_end == 30_000 and takes.miss(rig, 30_000, goal) < 0.01
    assert np.abs(takes.hips(rig, [1, 15_000, 29_700])).max() < 0.1


@pytest.mark.parametrize("operator", ["walk_to", "plan"])
@pytest.mark.slow
def test_past_a_limit_it_refuses_before_it_searches(rig, operator):
    add_obstacle("Post", (0, -2), (0.3, 0.3, 2))
    api.setup_character(rig)
    walk = rig.footwork.walk
    for y, walk.use_arrival, pattern in ((-1001, False, "1,?001 m.*limit"), (-4, True, "over the limit of 100,000")):
        walk.arrival_frame = 500_000
        api.place_goal(rig, (0, y, 0))
        tracemalloc.start()
        try:
            with judge.refused(pattern):
                getattr(bpy.ops.footwork, operator)()
            assert tracemalloc.get_traced_memory()[1] < 30e6
        finally:
            tracemalloc.stop()


@pytest.mark.parametrize(("gait", "speed"), [("WALK", 1.3), ("WALK", 0.7), ("RUN", 1.3), ("RUN", 3.0)])
@pytest.mark.parametrize("facing", ["LEFT", "RIGHT", "BACKWARD"])
def test_it_goes_sideways_at_its_speed_or_says_the_most_that_it_can(rig, facing, gait, speed):
    length = 3 + 3 * speed
    api.footprints_from_curve(rig, stage.poly_curve([(0, 0), (length, 0)]), gait, speed, facing)
    bake = api.bake_footprints(rig)
    said = [float(found[1]) for note in bake.notes if (found := re.search(r"goes at ([\d.]+) m/s", note))]
    take = judge.record(rig, NAMES, plans.frames_of(bake))
    along = np.maximum.accumulate(take.legs[:, :, 0, 0].mean(axis=1))
    seconds = np.diff(np.interp([0.25 * length, 0.75 * length], along, np.arange(len(along))))[0] / 30
    assert 0.5 * length / seconds == pytest.approx(min([speed, *said]), rel=0.1)
    assert min([speed, *said]) > 0.5 * speed
    judge.assert_planted(take, walking=gait == "WALK")


@pytest.mark.parametrize("name", ["human-female", "mannequin", "rigify"])
@pytest.mark.parametrize("kind", ["FOOTPRINTS", "GO", "CLIP", "RUN"])
@pytest.mark.slow
def test_the_contact_limits_hold_between_keys(name, kind, request):
    rig, names = (request.getfixturevalue(name), rigs.RIGIFY_NAMES) if name == "rigify" else rooms.at_rest(name)
    if kind == "RUN":
        takes.go(rig, 0, -7, gait="RUN")
    else:
        joins.add(rig, "GO", 1, joins.add(rig, kind, 0, 0.0)[1] - 1)
    api.solve_take(rig)
    frames = takes.frames_of(rig)
    render = bpy.context.scene.render
    render.frame_map_old = 100
    render.frame_map_new = 200
    take = judge.record(rig, names, range(2 * frames[0], 2 * frames[-1] + 1))
    assert np.abs(take.legs[len(frames) + 1] - take.legs[len(frames)]).max() > 1e-3
    judge.assert_planted(take, walking=kind != "RUN")


@pytest.mark.slow
@pytest.mark.parametrize("lies", ["getup_faceup", "getup_facedown", "Male1_A9_LieDown"])
@pytest.mark.parametrize("rises", ["getup_facedown", "getup_faceup"])
def test_a_get_up_from_a_body_that_lies_another_way_keeps_out_of_the_floor(lies, rises, tmp_path):
    rig, names = rooms.at_rest("human-female")
    if lies.startswith("getup"):
        api.add_beat(rig, "CLIP", source=write_bvh(lies, tmp_path), trim_end=0.2, cut=True)
    else:
        api.add_beat(rig, "CLIP", source=clips.capture(f"behaviours-accad/{lies}.bvh"))
    beat = api.add_beat(rig, "CLIP", source=write_bvh(rises, tmp_path))
    api.solve_take(rig)
    frames = range(beat.frame_start - 3, beat.frame_start + 80)
    assert judge.joints(rig, names[:1], frames[:1])[0, 0, 2] < 0.35
    assert judge.measure().skin_sink_mm(judge.body(rig, names), frames) < 10
    assert judge.peak_acceleration(judge.joints(rig, names, frames[:12])) < 85
