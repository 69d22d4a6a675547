"""Crowds: their workers, their variety, and tight places."""

import bpy
import numpy as np
import pytest
from footwork import api
from footwork.scene.jobs import Running
from footwork.scene.settings.objects import style_of
from support import crowds, judge, rooms, stage, takes


def planned_with(workers, count=10):
    """A crowd in which some are far apart, and some cross."""
    scene = stage.fresh_scene()
    scene.render.fps, scene.footwork.crowd.workers = 24, workers
    area = stage.empty("Area")
    area.empty_display_size = 30
    rigs = api.scatter(api.add_character(), count, area)
    for number, rig in enumerate(rigs):
        rig.footwork.style.preset = "NEUTRAL"
        rig.location = (
            rig.location if number % 3 else rigs[number - 1].location.copy() + type(rig.location)((4, 1.5, 0))
        )
        rig.footwork.goal.location.xy = np.add(rig.location.xy, (4 if number % 3 else -4, 0))
    return rigs


def keys_of(rigs):
    return [judge.keys(rig.footwork.bake) for rig in rigs]


@pytest.mark.slow
def test_any_number_of_workers_and_a_cluster_give_the_same_keys():
    from distributed import LocalCluster

    rigs = planned_with(1)
    assert not api.plan(rigs).failures
    alone = keys_of(rigs)
    rigs = planned_with(3)
    Running(api.plan_job(rigs)).finish()
    assert all(map(judge.same_keys, keys_of(rigs), alone))
    assert not api.solve_take(rigs).count
    for rig in rigs:
        takes.forget_unlocked(rig)
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        assert api.solve_again(rigs, cluster.scheduler_address).count == len(rigs)
    assert all(map(judge.same_keys, keys_of(rigs), alone))


@pytest.mark.slow
def test_a_crowd_that_is_cancelled_leaves_no_keys_and_no_workers():
    import psutil

    rigs = planned_with(2)
    before, children = judge.file_state(), set(psutil.Process().children())
    running = Running(api.plan_job(rigs))
    while not bpy.data.actions:
        running.advance(0.05)
    running.cancel()
    assert judge.file_state() == before
    assert set(psutil.Process().children()) <= children


@pytest.mark.slow
def test_extras_differ_share_a_few_meshes_and_have_few_keys(scene):
    models = [stage.load_character(name)[0] for name in ("human-female", "mannequin")]
    models[0].location.x = 2
    models[0].select_set(True)
    bpy.ops.footwork.scatter(count=6)
    rigs = list(bpy.context.selected_objects)
    assert {rig.data for rig in rigs} == {model.data for model in models}
    assert len({style_of(rig) for rig in rigs}) == 3
    assert len({rig.footwork.plan.pace for rig in rigs}) == len({rig.footwork.plan.delay for rig in rigs}) == 6
    bpy.ops.footwork.plan()
    for rig in rigs:
        moving = [len(each) for each in judge.keys(rig.footwork.bake).values() if len(each) > 2]
        assert sum(moving) < 0.4 * len(moving) * len(takes.frames_of(rig))
    assert max(crowds.worst_contacts([rig for rig in rigs if rig.data == models[1].data]).values()) <= 5
    api.add_beat(rigs[-1], "WAIT")
    assert api.solve_take(rigs[-1]).count


@pytest.mark.slow
@pytest.mark.parametrize(("place", "count"), [(crowds.corridor, 40), (crowds.doorway, 20)])
def test_a_crowd_gets_through_a_tight_place(scene, place, count):
    scene.render.fps = 24
    rigs, walls = place(count, seed=5)
    assert not api.plan(rigs).notes
    assert not crowds.touching_pairs(rigs)
    assert max(crowds.worst_contacts(rigs[::5]).values()) <= 5
    crossings = []
    for rig in rigs:
        with crowds.alone(rig, *rig.children, *walls):
            frames = takes.frames_of(rig)[::4]
            crossings.append((np.abs(takes.hips(rig, frames)[:, 0]).argmin(), rig.location.x > 0))
            assert not rooms.collisions(rig, stage.PLAIN_NAMES, frames, walls)
            assert takes.miss(rig, takes.frames_of(rig)[-1], rig.footwork.goal) < 0.05
    ways = [way for _, way in sorted(crossings)]
    assert place is crowds.doorway or np.count_nonzero(np.diff(ways)) > 8  # neither stream waits for all of the other
