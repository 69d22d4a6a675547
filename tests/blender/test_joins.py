"""A beat starts from the motion that is under way, and hands over without stopping."""

from itertools import product

import bpy
import numpy as np
import pytest
from footwork import api
from support import clips, joins, rigs, rooms, stage, takes
from support.joins import KINDS, TRAVELLING


@pytest.fixture(scope="module")
def files():
    return {}


@pytest.fixture
def cast(files, request, tmp_path_factory):
    """Opens a character that has the actions for cycles and keys. Returns the rig and its names."""

    def load(name="human-female"):
        if name not in files:
            is_plain = name != "rigify"
            rig, names = rooms.at_rest(name) if is_plain else (request.getfixturevalue(name), rigs.RIGIFY_NAMES)
            joins.give_actions(rig, names)
            files[name] = str(tmp_path_factory.mktemp("joins") / "cast.blend"), rig.name, names
            bpy.ops.wm.save_as_mainfile(filepath=files[name][0], copy=True)
        path, rig_name, names = files[name]
        bpy.ops.wm.open_mainfile(filepath=path)
        return stage.activate(bpy.data.objects[rig_name]), names

    return load


def assert_joined(join):
    assert max(join.slide_mm, join.sink_mm, join.hover_mm) <= 5, join
    assert join.wider_acceleration <= 85, join


@pytest.mark.parametrize(("first", "second"), list(product(KINDS, repeat=2)))
@pytest.mark.parametrize("name", ["human-female", "rigify"])
def test_every_ordered_pair_of_beats_is_joined(cast, name, first, second):
    rig, names = cast(name)
    join = joins.judged(rig, names, *joins.solved_pair(rig, first, second))
    assert_joined(join)
    if first == second == "KEYS" and join.kept_speed < 0.7:
        pytest.xfail("Both feet must step while the hips go 0.4 m between two sets of keys, so the body checks.")
    assert join.kept_speed >= 0.7 or not {first, second} <= set(TRAVELLING), join


@pytest.mark.parametrize("farther", [0.8, 1.3, 2.0])
@pytest.mark.parametrize("name", ["human-female", "rigify"])
def test_keys_are_joined_to_keys_in_full_stride_however_many_steps_lie_between(cast, name, farther):
    rig, names = cast(name)
    joins.shift_action(bpy.data.actions["Stride 1"], farther)
    first, second = joins.solved_pair(rig, "KEYS", "KEYS")
    assert takes.hips(rig, [second.frame_start], names)[0, 1] == pytest.approx(-joins.LENGTH - 0.4 - farther, abs=0.1)
    join = joins.judged(rig, names, first, second)
    assert_joined(join)
    assert join.kept_speed >= 0.7, join


@pytest.mark.slow
@pytest.mark.parametrize("distance", [0.3, 0.05, 0.6])
def test_a_walk_joins_a_locked_stride_wherever_its_goal_is_moved(rig, distance):
    goal = takes.go(rig, 0, -3)
    takes.go(rig, 3, -5)
    api.solve_take(rig)
    first, second = rig.footwork.beats
    second.is_locked = True
    for angle in range(6):
        goal.location.xy = distance * np.cos(angle), distance * np.sin(angle) - 3
        api.solve_take(rig)
        join = joins.judged(rig, stage.PLAIN_NAMES, first, second)
        assert_joined(join)
        assert join.kept_speed >= 0.7, join


@pytest.mark.slow
@pytest.mark.parametrize("nudge", [(0.15, 0), (-0.15, 0), (0, 0.3), (0, -0.3), (0.3, 0), (-0.5, 0), (0.5, -0.5)])
def test_a_goal_that_is_nudged_before_a_locked_corner_is_passed_or_its_miss_is_said(nudge):
    rig, names = rooms.at_rest("human-female")
    goal = takes.go(rig, 0, -2.5)
    takes.go(rig, 2.5, -3)
    api.solve_take(rig)
    first, second = rig.footwork.beats
    second.is_locked = True
    goal.location.xy = np.add(goal.location.xy, nudge)
    notes = api.solve_take(rig).notes
    assert_joined(join := joins.judged(rig, names, first, second))
    assert join.kept_speed >= 0.7, join
    miss = np.linalg.norm(takes.hips(rig, range(1, first.frame_end + 1), names) - goal.location.xy, axis=1).min()
    assert miss <= 0.12 or any('from goal "Goal"' in note for note in notes), notes


def test_going_down_into_a_clip_that_begins_lying_gets_a_note(rig):
    api.add_beat(rig, "WAIT", seconds=0.5)
    api.add_beat(rig, "CLIP", source=clips.capture("behaviours-accad/Male1_A9_LieDown.bvh"), trim_end=1.0)
    (note,) = api.solve_take(rig).notes
    assert "blended down" in note
