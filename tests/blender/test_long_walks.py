"""Moving a print of a long walk solves only its neighbourhood, and gives the keys that solving all of it would."""

import numpy as np
import pytest
from footwork import api
from footwork.scene.keys import stamps
from footwork.scene.lookup import print_objects
from footwork.take.traces import trace_of
from support import stage, takes


def long_walk(gait="WALK", length=45):
    stage.fresh_scene().render.fps = 24
    rig = api.add_character()
    api.add_beat(rig, "FOOTPRINTS", gait=gait, curve=stage.poly_curve([(0, 0, 0), (0, -9, 0), (length, -20, 0)]))
    api.solve_take(rig)
    prints = sorted(print_objects(rig), key=lambda obj: obj.footwork.footprint.land)
    return rig, rig.footwork.beats[0], prints[len(prints) // 2]


def keys_of(beat):
    return stamps.summarise(beat.result).points.reshape(-1, 2).copy()


@pytest.mark.parametrize(("gait", "length"), [("WALK", 45), pytest.param("RUN", 160, marks=pytest.mark.slow)])
def test_a_moved_print_changes_only_nearby_keys_and_as_a_whole_solve_would(gait, length):
    rig, beat, moved = long_walk(gait, length)
    before = keys_of(beat)
    moved.location.y += 0.08
    moved.rotation_euler.z += 0.2
    api.solve_take(rig)
    patched, hips = keys_of(beat), trace_of(beat).hips
    assert 48 < np.ptp(patched[patched[:, 1] != before[:, 1], 0]) < 8 * 24
    assert not stamps.changes_to(beat.result).is_edited
    assert not beat.is_stale
    assert not beat.is_locked
    takes.forget_unlocked(rig)
    api.solve_take(rig)
    assert np.abs(keys_of(beat) - patched).max() < 1e-4
    assert np.abs(trace_of(beat).hips - hips).max() < 2e-4


def test_an_edit_to_patched_keys_still_locks_the_beat():
    rig, beat, moved = long_walk()
    moved.location.y += 0.08
    api.solve_take(rig)
    takes.curve_of(beat.result).keyframe_points[400].co.y += 0.01
    api.solve_take(rig)
    assert beat.is_locked


def test_a_print_that_is_moved_out_of_reach_is_named_by_its_number_in_the_whole():
    rig, _beat, moved = long_walk()
    number = sum(obj.footwork.footprint.land <= moved.footwork.footprint.land for obj in print_objects(rig))
    moved.location.y += 3
    with pytest.raises(api.FootworkError, match=f"step {number} is"):
        api.solve_take(rig)
