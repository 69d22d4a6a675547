"""No result depends on how the animator got there."""

import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import bpy
import numpy as np
import pytest
from footwork import api
from footwork.demo.sets import add_obstacle, add_prop
from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st
from support import judge, stage, takes
from support.stage import PLAIN_NAMES

JOINTS = [*PLAIN_NAMES, "head"]
DEEDS = ("goal", "box", "speed", "trim", "mute", "swap", "key", "lock", "scrub", "undo", "redo", "reopen", "solve")
# In a new process, so that no cache is warm either.
FROM_NOTHING = """
import os, sys, bpy, footwork, numpy
footwork.register()
bpy.ops.wm.open_mainfile(filepath=sys.argv[1])
from footwork import api
from support import judge, takes
rig = bpy.data.objects["Mannequin"]
takes.forget_unlocked(rig)
bpy.context.scene.frame_set(1)
api.solve_take(rig)
numpy.save(sys.argv[2], takes.all_that_moves(rig, sys.argv[3:]))
os._exit(0)
"""


def build():
    stage.fresh_scene()
    rig = api.add_character()
    add_obstacle("Box", (1.2, -1.5, 0), (0.5, 0.5, 1))
    add_obstacle("Table", (5, -7.2, 0), (1.2, 0.7, 0.85))
    takes.go(rig, 0, -3)
    api.add_beat(rig, "CLIP", source=takes.clip(rig), trim_start=0.8, trim_end=1.8)
    takes.go(rig, 3, -4.5)
    api.add_beat(rig, "PICK_UP", item=add_prop("Mug", (4.8, -6.98, 0.85), (0.07, 0.07, 0.12)))
    api.add_beat(rig, "WAIT", seconds=0.3)
    takes.go(rig, 7, -4)
    api.add_pass(rig, "OVERLAP", bones=["neck"], frame_start=20, frame_end=50)
    api.solve_take(rig)
    bpy.ops.ed.undo_push(message="Start")


def edit_a_key(beat):
    """An edited key has a type of its own, so that it is found again after any undo."""
    curve = takes.curve_of(beat.result, "hand.L")
    key = curve.keyframe_points[len(curve.keyframe_points) // 2]
    key.co.y += 0.15
    key.type = "EXTREME"
    curve.update()


def edited_keys(rig):
    curves = (takes.curve_of(beat.result, "hand.L") for beat in rig.footwork.beats if beat.result and beat.use)
    return {tuple(key.co) for curve in curves for key in curve.keyframe_points if key.type == "EXTREME"}


def do(deed, amount, reopen):
    """`amount` is 0 to 1."""
    rig = bpy.data.objects["Mannequin"]
    beats = rig.footwork.beats
    beat = beats[min(int(amount * len(beats)), len(beats) - 1)]
    walks = [each for each in beats if each.kind == "GO"]
    walk = walks[min(int(amount * len(walks)), len(walks) - 1)]
    if deed in ("undo", "redo"):
        return getattr(bpy.ops.ed, deed)() if getattr(bpy.ops.ed, deed).poll() else None
    if deed == "goal":
        walk.target.location.x += 0.6 * amount - 0.2
    elif deed == "box":
        bpy.data.objects["Box"].location.x = 1.5 * amount - 0.5
    elif deed == "speed":
        walk.speed = 1.1 + 0.4 * amount
    elif deed == "trim":
        next(each for each in beats if each.kind == "CLIP").trim_end = 1.6 + 0.4 * amount
    elif deed == "mute" and beat.kind != "GO":
        beat.use = not beat.use
    elif deed == "swap":
        api.move_beat(rig, 4, 3)
    elif deed == "key" and beat.result and beat.use:
        edit_a_key(beat)
    elif deed == "lock":
        beat.is_locked = True
    elif deed == "scrub":
        bpy.context.scene.frame_set(round(400 * amount))
    elif deed == "reopen":
        reopen()
    elif deed == "solve":
        with suppress(api.FootworkError):
            api.solve_take(rig)
    return bpy.ops.ed.undo_push(message=deed)


def is_solved(rig):
    """A locked beat may leave those before it too little time, and that is all that may be refused."""
    try:
        api.solve_take(rig)
    except api.FootworkError as error:
        assert "frame" in str(error) and any(beat.is_locked for beat in rig.footwork.beats), error
        return False
    return True


@pytest.mark.slow
@pytest.mark.parametrize(("number", "examples"), [(0, 2), (1, 8), (2, 8)])
def test_after_any_run_of_edits_it_equals_the_take_solved_from_nothing(number, examples, reopen, tmp_path):
    compared = []

    @seed(number)
    @settings(max_examples=examples, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
    @given(st.lists(st.tuples(st.sampled_from(DEEDS), st.floats(0, 1)), min_size=9, max_size=14, unique=True))
    def check(deeds):
        build()
        for deed, amount in deeds:
            do(deed, amount, reopen)
        rig = bpy.data.objects["Mannequin"]
        edited = edited_keys(rig)
        has_succeeded = is_solved(rig)
        assert edited_keys(rig) == edited
        if not has_succeeded:
            return
        for frame, value in edited:
            assert judge.channel(rig, "hand.L", "rotation_quaternion", round(frame))[1] == pytest.approx(
                value, abs=1e-4
            )
        assert not api.stale_reasons(rig)
        bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "history.blend"), copy=True)
        arguments = [tmp_path / "history.blend", tmp_path / "fresh.npy", *JOINTS]
        subprocess.run([sys.executable, "-c", FROM_NOTHING, *arguments], cwd=Path(__file__).parents[1], check=True)
        fresh, own = np.load(tmp_path / "fresh.npy"), takes.all_that_moves(rig, JOINTS)
        assert fresh.shape == own.shape and judge.farthest(fresh, own) < 1e-3
        compared.append(deeds)

    check()
    assert len(compared) >= examples / 2
