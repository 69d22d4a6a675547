"""Objects with a mass: the body pushes them, they push back, and later beats find them where they have come to rest."""

import bpy
import numpy as np
import pytest
from footwork import api
from footwork.demo.sets import add_mug, add_obstacle, add_prop
from support import falls, judge, stage, takes
from support.stage import PLAIN_NAMES as NAMES


def add_box(mass, place=(0, -2.2, 0), size=(0.5, 0.3, 0.3), add=add_prop):
    box = add("Box", place, size)
    box.footwork.prop.mass = mass
    return box


def places(rig, thing, frames):
    return np.array([thing.matrix_world.translation.copy() for _ in judge.each_frame(rig, frames)])


def walk_into(rig, first=38, last=75):
    api.add_beat(rig, "GO", target=stage.empty("Goal", (0, -6, 0)), stop=True)
    api.solve_take(rig)
    row = api.add_pass(rig, "PHYSICS", frame_start=first, frame_end=last, quality="DRAFT")
    return row, api.solve_take(rig)


def test_a_light_box_is_kicked_away_and_goes_home_with_the_pass(rig, reopen):
    box = add_box(0.5)
    bystander = add_box(1, (1.5, -2, 0.02))
    _, solved = walk_into(rig, last=62)
    path = places(rig, box, range(1, 140))
    assert not solved.fallen and path[0, 1] - path[-1, 1] > 0.15 and box.location[:] == pytest.approx((0, -2.2, 0))
    assert not np.ptp(path[:40], axis=0).any() and not np.ptp(path[-10:], axis=0).any()
    assert np.linalg.norm(np.diff(path, axis=0), axis=1).max() < 0.3 and bystander.animation_data is None
    corners = np.array([box.matrix_world @ vertex.co for vertex in box.data.vertices])
    assert np.sort(corners[:, 2])[:4] == pytest.approx(0, abs=0.003)

    rig = reopen()
    box = bpy.data.objects["Box"]
    assert not api.stale_reasons(rig)
    api.replay_physics(rig)
    assert np.array_equal(places(rig, box, range(1, 140)), path)
    box.footwork.prop.mass = 2
    assert rig.footwork.passes[0].is_stale
    api.remove_pass(rig, 0)
    assert box.animation_data is None and places(rig, box, [139])[0] == pytest.approx((0, -2.2, 0))


@pytest.mark.slow
def test_a_heavy_box_stops_the_leg(rig):
    box = add_box(40)
    api.add_beat(rig, "GO", target=stage.empty("Goal", (0, -6, 0)))
    api.solve_take(rig)
    frames = range(38, 70)
    free = judge.joints(rig, NAMES[2::5], frames)[..., 1].min()
    api.add_pass(rig, "PHYSICS", frame_start=frames[0], frame_end=frames[-1], quality="DRAFT")
    api.solve_take(rig)
    ankles = judge.joints(rig, NAMES[2::5], frames)
    face = places(rig, box, frames)[:, 1] + 0.15
    assert face[0] - face[-1] < 0.1 and free < face[0] - 0.3
    assert (ankles[..., 1] > face[:, None])[ankles[..., 2] < 0.3].all()


@pytest.mark.slow
def test_its_own_keys_play_before_it_is_touched_and_take_it_back_after(rig):
    box = add_box(0.5)
    stage.key(box, "location", {1: (1, -2.2, 0), 30: (0, -2.2, 0), 200: (0, -2.2, 0), 220: (0, -2.2, 1)})
    own = box.animation_data.action
    keys, before = judge.keys(own), places(rig, box, range(1, 221))
    walk_into(rig, last=62)
    after = places(rig, box, range(1, 221))
    assert judge.same_keys(judge.keys(own), keys) and after[:40] == pytest.approx(before[:40], abs=1e-5)
    assert after[199:] == pytest.approx(before[199:], abs=1e-5) and before[150, 1] - after[150, 1] > 0.15


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["GO", "PICK_UP"])
def test_a_later_beat_finds_it_where_it_has_come_to_rest(rig, kind):
    box = add_box(0.5, size=(0.4, 0.25, 0.25))
    walk_into(rig, last=62)
    beat = api.add_beat(rig, kind, **{"target" if kind == "GO" else "item": box})
    api.solve_take(rig)
    assert not api.stale_reasons(rig)
    rest = places(rig, box, [beat.frame_start])[0]
    assert rest[1] < -2.35
    if kind == "GO":
        assert np.linalg.norm(judge.joints(rig, ["pelvis"], [beat.frame_end])[0, 0, :2] - rest[:2]) < 0.1
    else:
        path = places(rig, box, takes.frames_of(rig))
        assert path[-1, 2] > 0.6 and np.linalg.norm(np.diff(path, axis=0), axis=1).max() < 0.3


@pytest.mark.slow
def test_a_fall_topples_a_stack_and_the_next_walk_goes_round_what_lies_there(rig):
    boxes = [add_box(1.5, (0, 0.9, 0.4 * level), (0.4, 0.4, 0.4), add_obstacle) for level in range(3)]
    falls.pushed(rig, np.pi, 2.2)
    go = api.add_beat(rig, "GO", target=stage.empty("Goal", (0, 6, 0)))
    api.solve_take(rig)
    assert not api.stale_reasons(rig)
    rests = np.array([places(rig, box, [go.frame_end])[0] for box in boxes])
    assert rests[2, 2] < 0.45 and rests[2, 1] > 1.2
    frames = range(go.frame_start + 100, go.frame_end, 3)
    assert judge.measure().collisions(judge.body(rig, NAMES), frames, boxes) == []

    beat = falls.fall_of(rig)
    beat.is_locked = True
    go.target.location.x = 1
    api.solve_take(rig)
    assert np.array([places(rig, box, [go.frame_end])[0] for box in boxes]) == pytest.approx(rests)
    beat.use = False
    api.solve_take(rig)
    assert places(rig, boxes[2], [go.frame_end])[0] == pytest.approx((0, 0.9, 0.8))


@pytest.mark.slow
@pytest.mark.parametrize("last", [90, 140, 260])
def test_a_pass_that_is_added_before_any_solve_hands_a_kicked_box_on_or_says_why_not(rig, last):
    box = add_box(0.5, (-0.1, -1.6, 0), (0.25, 0.25, 0.25))
    takes.go(rig, 0, -3)
    api.add_beat(rig, "WAIT", seconds=1)
    api.add_beat(rig, "PICK_UP", item=box)
    api.add_pass(rig, "PHYSICS", quality="DRAFT", frame_start=1, frame_end=last)
    if last == 140:
        with pytest.raises(api.FootworkError, match=r'before beat "Pick Up" moves that; end the pass by frame 1\d\d'):
            api.solve_take(rig)
    elif last == 260:
        assert any("picked up within the range" in note for note in api.solve_take(rig).notes)
    else:
        api.solve_take(rig)
        path = places(rig, box, takes.frames_of(rig))
        assert path[:, 1].min() < -2 and np.linalg.norm(np.diff(path, axis=0), axis=1).max() < 0.3


def lowest(rig, thing, frames):
    corners = [vertex.co for vertex in thing.data.vertices]
    return min((thing.matrix_world @ corner).z for _ in judge.each_frame(rig, frames) for corner in corners)


@pytest.mark.slow
def test_a_box_that_is_fallen_on_stays_out_of_the_floor_and_its_duplicate_stays_put(rig):
    box = add_box(2, (0, -1, 0), (0.4, 0.3, 0.9))
    falls.pushed(rig, 0, 2.4)
    api.solve_take(rig)
    frames = takes.frames_of(rig)
    assert lowest(rig, box, frames) > -0.005 and np.ptp(places(rig, box, frames), axis=0).max() > 0.2
    twin = box.copy()
    bpy.context.scene.collection.objects.link(twin)
    twin.location.x += 3
    api.solve_take(rig)
    assert not np.ptp(places(rig, twin, frames), axis=0).any()


@pytest.mark.slow
def test_a_later_key_of_its_own_is_named(rig):
    stage.key(add_box(2, (0, -1, 0), (0.4, 0.3, 0.9)), "location", {1: (0, -1, 0), 120: (0, -1, 0), 150: (1, -1, 0)})
    falls.pushed(rig, 0, 2.4)
    assert "jumps back to its own keys on frame 120" in api.solve_take(rig).notes[0]


@pytest.mark.slow
def test_two_characters_move_it_in_their_order(rig):
    box = add_box(2, (0, -1.6, 0), (0.4, 0.3, 0.9))
    other = api.add_character()
    other.location.y, other.rotation_euler.z = -2.6, np.pi
    api.add_beat(rig, "WAIT", seconds=4)
    api.add_beat(rig, "FALL", target=falls.arrow(0), force=900)
    api.add_beat(other, "FALL", target=falls.arrow(np.pi), force=800)
    with pytest.raises(api.FootworkError, match=r'knocks "Box" on frame \d+, before .* Order below 1'):
        api.solve_take([rig, other])
    other.footwork.take.order = 0
    api.solve_take([rig, other])
    assert np.linalg.norm(np.diff(places(rig, box, range(1, 200)), axis=0), axis=1).max() < 0.2


@pytest.mark.slow
def test_it_gets_up_beside_a_loose_table_that_it_has_fallen_across(rig):
    table = add_box(5, (0, -0.9, 0), (0.8, 0.5, 0.75))
    falls.pushed(rig, 0, 2.4)
    up = api.add_beat(rig, "STAND_UP")
    api.solve_take(rig)
    assert not judge.measure().collisions(judge.body(rig, NAMES), range(up.frame_end - 24, up.frame_end, 4), [table])


@pytest.mark.slow
def test_a_crate_that_has_tumbled_is_put_down_as_it_lies(rig):
    for place in ((0, -1, 0), (6, 4, 0)):
        add_obstacle("Table", place, (1, 0.5, 0.7))
    crate = add_box(4, (0, -0.92, 0.7), (0.45, 0.3, 0.3))
    api.add_beat(rig, "PICK_UP", item=crate)
    takes.go(rig, 6, 1, length=70)
    api.add_beat(rig, "FALL", target=falls.arrow(np.pi / 2), force=900)
    api.add_beat(rig, "PUT_DOWN", item=crate, target=stage.empty("Spot", (6, 3.92, 0.7)))
    assert not api.solve_take(rig).notes
    assert lowest(rig, crate, takes.frames_of(rig)[-1:]) == pytest.approx(0.7, abs=0.003)


def test_a_mass_on_nothing_is_named(rig):
    stage.empty("Ghost").footwork.prop.mass = 1
    api.add_beat(rig, "FALL")
    with pytest.raises(api.FootworkError, match='"Ghost" has a Mass but no faces'):
        api.solve_take(rig)


@pytest.mark.slow
def test_a_receiver_is_not_left_stale_by_what_the_giver_knocks_over_later(rig):
    other = api.add_character()
    other.location.x = 1.5
    add_obstacle("Table", (0, -0.9, 0), (0.6, 0.5, 0.85))
    add_obstacle("Box", (-2, 1.1, 0), (0.4, 0.4, 0.8)).footwork.prop.mass = 1
    api.add_beat(rig, "GIVE", item=add_mug("Mug", (0, -0.75, 0.85)), target=other)
    takes.go(rig, -2, 0, face_target=True)
    api.add_beat(rig, "FALL", force=700, target=stage.empty("Push", (-2, 0, 1.3))).target.rotation_euler.x = -np.pi / 2
    api.solve_take(rig)
    assert rig.footwork.beats[-1].carried
    assert not api.stale_reasons(other)
