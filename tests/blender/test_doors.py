"""Opening a door and going through, and the door's own keys."""

import bpy
import numpy as np
import pytest
from footwork import api
from footwork.demo.sets import add_door, add_obstacle, add_prop
from footwork.solvers.errors import FootworkError
from support import doorways, errands, giving, judge, stage, studio, takes
from support.stage import PLAIN_NAMES


def door_ahead(width=0.9):
    """The character faces it, on its +Y. A push turns it clockwise."""
    return add_door("Door", (-width / 2, -1.6, 0), width=width, wall=5)


def last_turn(rig, door):
    return np.degrees(doorways.turns(door, [1, takes.frames_of(rig)[-1] + 20])[-1])


def assert_clean(rig, names, door, others, frames=None):
    """The feet are planted, nothing is cut into, and a hand is on the door while it turns."""
    frames = frames or takes.frames_of(rig)
    judge.assert_planted(judge.record(rig, names, frames), walking=False)
    turning = np.array(frames[1:])[np.abs(np.diff(doorways.turns(door, frames))) > 2e-3]
    near = range(max(turning[0] - 20, frames[0]), min(turning[-1] + 90, frames[-1]), 3)
    gaps = doorways.gaps_mm(rig, names, near, [door, *others])
    assert gaps.min() >= -10, gaps.min(axis=0)
    assert gaps[np.isin(near, turning)].min(axis=1).max() <= 10
    assert judge.peak_acceleration(judge.joints(rig, names, frames)) < 85


def through_seeded(rig, names, seed):
    size = api.setup_character(rig).size
    door, wall, beyond, way = doorways.seeded(seed, size)
    api.add_beat(rig, "DOOR", target=door)
    goal = takes.go(rig, *beyond)
    assert not api.solve_take([rig]).notes
    opening, going = rig.footwork.beats
    assert 59 <= way * last_turn(rig, door) <= 90
    assert takes.miss(rig, going.frame_end, goal, names) < 0.02
    before, after = takes.hips(rig, [opening.frame_end - 2, opening.frame_end + 2], names)
    assert np.linalg.norm(after - before) * 30 / 4 > 0.6 * size**0.5  # it does not stop for the next beat
    assert_clean(rig, names, door, [wall])


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(100, 108))
def test_pushed_and_pulled_on_either_hinge_from_any_side(rig, seed):
    through_seeded(rig, PLAIN_NAMES, seed)


@pytest.mark.slow
@pytest.mark.parametrize(("name", "seed"), [("human-female", 110), ("human-female", 111), ("mesh2motion", 113)])
def test_on_other_rigs(name, seed):
    through_seeded(*studio.load(name), seed)


@pytest.mark.slow
def test_arms_that_hang_wide_are_drawn_in_past_the_handle_of_a_pulled_leaf():
    rig, names = studio.load("rocketbox")
    door, wall = add_door("Door", (0.45, -2.8, 0), heading=np.pi, width=0.9, wall=5)
    api.add_beat(rig, "DOOR", target=door, opens="PULL")
    api.solve_take([rig])
    assert doorways.gaps_mm(rig, names, takes.frames_of(rig)[-110::5], [door, wall]).min() >= -10


def test_the_take_owns_the_swing_and_gives_the_door_back(rig):
    door, _ = door_ahead()
    handle = add_prop("Plate", (0.45, 0.03, 1.7), (0.2, 0.01, 0.1))
    handle.parent = door
    beat = api.add_beat(rig, "DOOR", target=door)
    assert not api.solve_take([rig]).notes
    assert last_turn(rig, door) < -80 and door.rotation_euler.z == 0
    assert takes.hips(rig, [beat.frame_end])[0, 1] < -2.3
    results = takes.result_ids(rig), beat.carried[0].result.session_uid
    assert not beat.is_stale
    api.solve_take([rig])
    assert results == (takes.result_ids(rig), beat.carried[0].result.session_uid)
    door.location.x += 0.01
    assert beat.is_stale
    api.remove_beat(rig, 0)
    bpy.context.view_layer.update()
    assert door.animation_data is None and door.matrix_world.to_euler().z == 0


@pytest.mark.slow
def test_its_own_keys_stay_and_a_locked_beat_keeps_its_swing(rig):
    door, _ = door_ahead()
    for frame in (1, 900):
        door.keyframe_insert("rotation_euler", frame=frame)
    own = door.animation_data.action
    keys = judge.keys(own)
    beat = api.add_beat(rig, "DOOR", target=door)
    api.solve_take([rig])
    beat.is_locked = True
    takes.go(rig, -2, -4)
    api.solve_take([rig])
    assert last_turn(rig, door) < -80 and abs(doorways.turns(door, [1, 900])[-1]) < 1e-5
    assert not any(each.is_stale for each in rig.footwork.beats)
    api.remove_beat(rig, 0)
    assert door.animation_data.action == own and judge.same_keys(keys, judge.keys(own))
    assert not door.animation_data.nla_tracks


@pytest.mark.slow
@pytest.mark.parametrize("cause", ["stop", "setting", "corridor"])
def test_it_pulls_what_it_cannot_push_or_is_told_to(rig, cause):
    door, wall = door_ahead()
    others = [wall]
    if cause != "setting":
        others.append(add_obstacle("Stop", (0.445, -1.635, 0), (0.02, 0.02, 2.1)))
    if cause == "corridor":
        others += [add_obstacle("Side", (side * 0.7, 0, 0), (0.1, 3.1, 2.5)) for side in (-1, 1)]
    api.add_beat(rig, "DOOR", target=door, opens="PULL" if cause == "setting" else "AUTO")
    api.solve_take([rig])
    assert last_turn(rig, door) > 60
    assert_clean(rig, PLAIN_NAMES, door, others)


@pytest.mark.slow
@pytest.mark.parametrize("handle", [None, (0.03, 0.03, 0.6), (0.055, 0.05, 0.055)], ids=["none", "bar", "knob"])
def test_a_scaled_box_is_pulled_by_whatever_handle_it_has(rig, handle):
    door = add_prop("Door", (0.4, -1.6, 0), (1, 1, 1))
    for vertex in door.data.vertices:
        vertex.co.x -= 0.5
    door.scale = (0.8, 0.04, 2)
    others = []
    if handle:
        bpy.context.view_layer.update()
        others = [add_prop("Handle", (-0.32, -1.525, 1 - handle[2] / 2), handle)]
        others[0].parent = door
        others[0].matrix_parent_inverse = door.matrix_world.inverted()
    api.add_beat(rig, "DOOR", target=door, opens="PULL")
    api.solve_take([rig])
    assert last_turn(rig, door) < -60
    assert_clean(rig, PLAIN_NAMES, door, others)


@pytest.mark.slow
@pytest.mark.parametrize("back", ["GO", "DOOR"])
def test_later_beats_and_other_characters_find_it_open(rig, back):
    door, wall = door_ahead(1.0)
    api.add_beat(rig, "DOOR", target=door)
    takes.go(rig, -2, -3)
    if back == "DOOR":
        api.add_beat(rig, "DOOR", target=door)
    takes.go(rig, -1.5, 0)
    other = stage.load_character("mannequin")[0]
    other.location.x = 2.5
    api.add_beat(other, "WAIT", seconds=20)
    takes.go(other, 2, -3)
    api.solve_take([rig, other])
    for each in (rig, other):
        frames = takes.frames_of(each)[-400:]
        assert np.abs(takes.hips(each, frames[::5])[:, 0]).max() < 5  # and not round the wall
        assert doorways.gaps_mm(each, PLAIN_NAMES, frames[::4], [door, wall]).min() >= -10
        assert not any(beat.is_stale for beat in each.footwork.beats)


@pytest.mark.slow
@pytest.mark.parametrize(("opens", "hand"), [("PUSH", "LEFT"), ("PUSH", "RIGHT"), ("PULL", "RIGHT")])
def test_it_opens_with_the_hand_that_is_free(rig, opens, hand):
    door, wall = door_ahead()
    add_obstacle("Table", (0, 1.2, 0), (1, 0.5, 0.9))
    mug = add_prop("Mug", (0, 1.05, 0.9), (0.07, 0.07, 0.12))
    mug.footwork.prop.hands = hand
    api.add_beat(rig, "PICK_UP", item=mug)
    beat = api.add_beat(rig, "DOOR", target=door, opens=opens)
    if opens == "PULL":
        with pytest.raises(FootworkError, match='needs its right hand to pull door "Door"; carry things in the other'):
            api.solve_take([rig])
        mug.footwork.prop.hands = "LEFT"
    api.solve_take([rig])
    assert_clean(rig, PLAIN_NAMES, door, [wall], range(beat.frame_start, beat.frame_end + 1))
    assert mug.matrix_world.translation.y < -1.6


@pytest.mark.slow
@pytest.mark.parametrize(("name", "style"), [("human-female", "NEUTRAL"), ("AnimationLibrary", "TIRED")])
def test_a_pulled_leaf_passes_a_mug_and_a_hanging_head(name, style):
    rig, names = studio.load(name)
    rig.footwork.style.preset = style
    door, wall = add_door("Door", (-0.45, -3.5, 0), width=0.9, wall=5)
    add_obstacle("Counter", (-0.7, -1, 0), (0.5, 0.6, 0.9))
    api.add_beat(rig, "PICK_UP", item=errands.add_mug((-0.55, -1, 0.9)))
    beat = api.add_beat(rig, "DOOR", target=door, opens="PULL")
    api.solve_take([rig])
    assert_clean(rig, names, door, [wall], range(beat.frame_start, beat.frame_end + 1))


@pytest.mark.parametrize(
    ("fault", "sentence"),
    [
        ("barred", r'door "Door" cannot open: pushed, "Crate" stops it at \d+° and pulled, its Limit Rotation'),
        ("walled", 'door "Door" cannot open: pushed, "Solid" stops it at 0°'),
        ("centred", "put the origin on its hinge"),
        ("tilted", "Z axis that is not upright"),
        ("empty", '"Nothing" has no faces to open'),
    ],
)
def test_a_door_that_will_not_do_gets_one_sentence_and_changes_nothing(rig, fault, sentence):
    door, _ = door_ahead()
    if fault == "barred":
        add_obstacle("Crate", (0.2, -2.1, 0), (0.4, 0.4, 0.5))
        doorways.limit(door, -1)
    elif fault == "walled":
        add_obstacle("Solid", (0, -1.6, 0), (0.5, 0.2, 2.5))
    elif fault == "centred":
        door = add_prop("Slab", (0, -1, 0), (0.9, 0.04, 2))
    elif fault == "tilted":
        door.rotation_euler.x = 1
    else:
        door = stage.empty("Nothing", (1, 0, 0))
    api.add_beat(rig, "DOOR", target=door)
    with pytest.raises(FootworkError, match=sentence):
        api.solve_take([rig])
    assert not judge.playing(rig) and not bpy.data.actions and door.animation_data is None


@pytest.mark.slow
def test_a_threshold_is_trodden_on(rig):
    door, _ = door_ahead()
    add_obstacle("Sill", (0, -1.6, 0), (0.9, 0.14, 0.008))
    beat = api.add_beat(rig, "DOOR", target=door)
    api.solve_take(rig)
    assert takes.hips(rig, [beat.frame_end])[0, 1] < -2.3


@pytest.mark.slow
@pytest.mark.parametrize("ends_early", [0, 8, 30])
def test_a_mug_goes_to_the_other_hand_so_that_a_door_can_be_pulled(rig, ends_early):
    door, wall = door_ahead()
    add_obstacle("Table", (0, 1.2, 0), (1, 0.5, 0.9))
    mug = errands.add_mug((0, 1.05, 0.9))
    api.add_beat(rig, "PICK_UP", item=mug)
    api.add_beat(rig, "DOOR", target=door, opens="PULL")
    api.add_beat(rig, "WAIT", seconds=1)
    api.solve_take([rig])
    beat = rig.footwork.beats[1]
    if ends_early:
        beat.use_length = True
        beat.length = ends_early
        api.solve_take([rig])
    else:
        assert_clean(rig, PLAIN_NAMES, door, [wall], range(beat.frame_start, beat.frame_end + 1))
    frames = range(beat.frame_start - 5, rig.footwork.beats[2].frame_end)
    assert judge.peak_acceleration(giving.corners_of(mug, frames)) < 40
    nearness = np.linalg.norm(judge.now(rig, ["hand.L", "hand.R"]) - mug.matrix_world.translation, axis=1)
    assert nearness.argmin() == (ends_early == 8)
