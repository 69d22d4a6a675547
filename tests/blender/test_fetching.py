"""Picking things up and putting them down."""

import bpy
import numpy as np
import pytest
from footwork import api
from footwork.demo.sets import add_marker, add_obstacle, add_prop
from support import fetching, judge, rigs, rooms, stage

NAMES = stage.PLAIN_NAMES


def fetch(rig, names, seed):
    item, destination, obstacles = fetching.task(seed)
    bake = api.pick_and_place(rig, item, destination)
    figures = fetching.figures(rig, names, bake, item, destination, obstacles)
    assert figures["grip"] < 1 and figures["miss"] < 5 and figures["early"] < 0.01 and figures["kink"] < 40, figures
    assert not figures["collisions"] and not bake.notes
    judge.assert_planted(judge.record(rig, names, fetching.frames_of(bake)))


@pytest.mark.slow
def test_a_thing_goes_from_behind_a_barrier_to_the_floor(rig):
    fetch(rig, NAMES, 3)


@pytest.mark.slow
@pytest.mark.parametrize("seed", [0, 2, 5])
def test_seeded_tasks(seed):
    fetch(*rooms.at_rest("human-female"), seed)


@pytest.mark.slow
def test_rigify_fetches(rigify):
    fetch(rigify, rigs.RIGIFY_NAMES, 1)


def planned(rig, **options):
    return api.plan(rig, **options).bakes[rig.name]


def table_with(*sizes):
    add_obstacle("Table", (0, -1.5), (2.4, 0.7, 0.75))
    return [add_prop("Thing", (0.7 * at - 0.4, -1.33, 0.75), size) for at, size in enumerate(sizes)]


def test_the_fingers_close_and_doing_it_again_replaces_both_results(rig, scene):
    (mug,) = table_with((0.07, 0.07, 0.12))
    mug.footwork.prop.hands, spot = "LEFT", add_marker("Spot", (0.8, -1.3, 0.75))
    for spot.location.x in (0.8, 0.6):
        assert bpy.ops.footwork.pick_and_place(item=mug.name, destination="Spot", keep_start=True) == {"FINISHED"}
    grab = rig.footwork.plan.planned["Grab"]
    hand, spans = rig.pose.bones["hand.L"], []
    for frame in (grab.frame_start, grab.frame_end):
        scene.frame_set(frame)
        spans.append(np.mean([(tip.tail - hand.head).length for tip in hand.children_recursive if not tip.children]))
    assert spans[1] < 0.92 * spans[0] and len(bpy.data.actions) == 2
    for frame, x in ((1, -0.4), (scene.frame_end, 0.6)):
        scene.frame_set(frame)
        assert mug.matrix_world.translation.x == pytest.approx(x, abs=1e-3)


@pytest.mark.slow
def test_it_puts_one_thing_down_to_free_a_hand(rig, scene):
    mug, crate = table_with((0.07, 0.07, 0.12), (0.25, 0.25, 0.2))
    api.add_task(rig, "PICK_UP", item=mug)
    api.add_task(rig, "PUT_DOWN", add_marker("Spot", (1.5, 0.5, 0)), crate)
    bake = planned(rig)
    assert [name for name, _, _ in bake.behaviours if name in ("Grab", "Release")] == ["Grab", "Release"] * 2
    scene.frame_set(bake.frame_end)
    assert (
        mug.matrix_world.translation.z == pytest.approx(0.75, abs=1e-3)
        and judge.farthest(np.array(crate.matrix_world.translation), (1.5, 0.5, 0)) < 5e-3
    )


@pytest.mark.slow
def test_what_cannot_be_carried_there_gets_the_reason(rig):
    mug, sofa = table_with((0.07, 0.07, 0.12), (2, 0.5, 0.5))
    sofa.location.y = -5
    spot = add_marker("Spot", (0.8, -1.3, 0.7))
    for item, pattern in (
        (mug, 'would cut into "Table"'),
        (sofa, "2.0 m across"),
        (stage.empty("Nothing"), "no shape"),
    ):
        with judge.refused(pattern):
            bpy.ops.footwork.pick_and_place(item=item.name, destination=spot.name)


@pytest.mark.slow
def test_planning_on_in_mid_carry_keeps_the_item_in_the_hand_and_its_earlier_keys(rig, scene):
    (mug,) = table_with((0.07, 0.07, 0.12))
    stage.key(mug, "hide_render", {1: False, 900: False})
    task = api.add_task(rig, "PUT_DOWN", add_marker("Spot", (4, 1, 0)), mug)
    planned(rig)
    midway, task.target.location = rig.footwork.plan.planned["Grab"].frame_end + 70, (0.8, -1.3, 0.75)
    bake, places = planned(rig, frame_start=midway), []
    for frame in range(1, bake.frame_end + 20):
        scene.frame_set(frame)
        places.append(mug.matrix_world.translation[:])
    assert (
        "Grab" not in [name for name, _, _ in bake.behaviours]
        and np.linalg.norm(np.diff(places, axis=0), axis=1).max() < 0.08
    )
    assert judge.farthest(np.array(places)[[0, -1]], [(-0.4, -1.33, 0.75), (0.8, -1.3, 0.75)]) < 5e-3


@pytest.mark.slow
def test_the_playhead_plays_no_part_and_an_item_in_the_air_is_named(rig, scene):
    (mug,) = table_with((0.07, 0.07, 0.12))
    spot, frames, takes = add_marker("Spot", (0.8, -1.3, 0.75)), range(1, 300, 10), []
    for frame in (1, 220):
        scene.frame_set(frame)
        assert not api.pick_and_place(rig, mug, spot, 1).notes
        takes.append(judge.joints(rig, NAMES, frames))
    assert judge.farthest(*takes) < 1e-4
    bpy.data.objects["Table"].scale.z = 0.8
    taken, left = api.pick_and_place(rig, mug, spot, 1).notes
    assert 'under "Thing"' in taken and 'move "Spot"' in left


@pytest.mark.slow
def test_a_character_with_a_cape_and_weapons_in_its_hands_fetches():
    stage.load_character("Rogue")
    add_obstacle("Table", (2, -2), (1.2, 0.8, 0.45))
    add_obstacle("Post", (-2.5, -1), (0.15, 0.15, 0.6))
    add_prop("Mug", (1.8, -1.65, 0.45), (0.08, 0.08, 0.11))
    add_marker("Spot", (-2.5, -1, 0.6))
    assert bpy.ops.footwork.pick_and_place(item="Mug", destination="Spot") == {"FINISHED"}
