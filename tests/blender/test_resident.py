"""The resident worker, which does a job's work while Blender's interface stays alive."""

import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import bpy
import numpy as np
import pytest
from footwork import api
from footwork.scene.jobs import Job, Running, Work, stop_jobs
from footwork.scene.rig.characters import read_character
from footwork.solvers.errors import CancelledError, FootworkError, TooEarlyError
from support import clips, judge, stunts

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="finds processes in /proc")
SHORT = "locomotion-accad/Male1_C03_Run.bvh"


def job_of(*works):
    def steps():
        results = []
        for work in works:
            results.append((yield work))
        return results

    return Job("Testing", steps())


def echo(value):
    return Work(dict.get, ({0: value}, 0))  # the progress is its default


def resident():
    """The id of the worker, which is started if need be."""
    running = Running(job_of(echo(None)))
    process = running.worker.process
    running.finish()
    return process.pid


def is_alive(pid):
    return Path(f"/proc/{pid}").exists() and b"solvers" in Path(f"/proc/{pid}/cmdline").read_bytes()


@pytest.fixture
def adding(rig, tmp_path):
    """A long job, with work under way."""
    for number in range(40):
        shutil.copy(clips.capture(SHORT), tmp_path / f"{number}.bvh")
    resident()
    return Running(api.add_clips_job(rig, tmp_path))


def test_it_gives_what_a_script_gets_with_no_thread_whatever_the_users_python_variables(rig, tmp_path, monkeypatch):
    path = clips.capture(SHORT)
    api.add_clips(rig, path.parent, [path.name])
    other = api.add_character()
    for name in ("numpy.py", "sitecustomize.py"):
        (tmp_path / name).write_text("raise SystemExit(1)")
    for name in ("PYTHONHOME", "PYTHONPATH"):
        monkeypatch.setenv(name, str(tmp_path))
    stop_jobs()
    threads = threading.active_count()
    running = Running(api.add_clips_job(other, path.parent, [path.name]))
    while not running.advance(0.05):
        assert threading.active_count() == threads
        time.sleep(0.02)
    running.finish()
    assert other.footwork.library != rig.footwork.library
    scripted, clicked = (each.footwork.library.footwork.clips[0] for each in (rig, other))
    assert clicked.motion == scripted.motion


@pytest.mark.parametrize("run", [Job.run, lambda job: Running(job).finish()])
def test_an_error_is_raised_in_the_job(run):
    def steps():
        try:
            yield Work(getattr, (None,))
        except Exception as error:
            return f"{error}", (yield echo(TooEarlyError("It is late.", least_frame=7)))

    said, error = run(Job("Testing", steps()))
    assert "must be string" in said
    assert type(error) is TooEarlyError and (str(error), error.least_frame) == ("It is late.", 7)


def test_a_crash_is_one_sentence_and_the_next_job_has_a_new_worker(adding):
    before = judge.file_state()
    crashed = adding.worker.process.pid
    os.kill(crashed, signal.SIGKILL)
    with pytest.raises(FootworkError, match=r"^The solver stopped unexpectedly; [^.]*\.$"):
        adding.finish()
    assert judge.file_state() == before and resident() != crashed


@pytest.mark.parametrize("hangs", [True, False])
def test_cancelling_takes_under_a_second_and_kills_only_a_worker_that_hangs(adding, hangs):
    pid = adding.worker.process.pid
    if hangs:
        os.kill(pid, signal.SIGSTOP)
        while not adding.worker.is_busy or adding.worker.wait(0.05):
            adding.advance()
    began = time.monotonic()
    adding.cancel()
    assert time.monotonic() - began < 1
    assert is_alive(pid) != hangs and not Running.active and not bpy.data.texts
    with pytest.raises(CancelledError):
        adding.finish()


@pytest.mark.slow
def test_opening_a_file_during_a_job_ends_the_worker(adding):
    pid = adding.worker.process.pid
    folder = Path(adding.worker.process.args[-1])
    bpy.ops.wm.read_homefile(use_empty=True)
    assert not Running.active and not is_alive(pid) and not folder.exists()


@pytest.mark.slow
def test_small_works_follow_each_other_within_a_tick():
    resident()
    running = Running(job_of(*map(echo, range(200))))
    ticks = 1
    while not running.advance(0.05):
        ticks += 1
        time.sleep(0.02)
    assert running.finish() == list(range(200)) and ticks < 50


def test_a_large_payload_never_waits_for_the_worker():
    pid = resident()
    large = np.arange(8_000_000, dtype=float)
    os.kill(pid, signal.SIGSTOP)
    try:
        running = Running(job_of(echo(large)))
        assert not running.advance(0.05)
    finally:
        os.kill(pid, signal.SIGCONT)
    assert np.array_equal(running.finish()[0], large)


def test_a_character_is_sent_once(rig, scene):
    character = read_character(rig, scene)
    members = Work(getattr, (character, "__dict__"))
    assert Running(job_of(members)).finish()[0].keys() == vars(character).keys()
    vars(character)["added"] = True
    assert "added" not in Running(job_of(members)).finish()[0]


@pytest.mark.slow
@pytest.mark.parametrize("ending", ["footwork.unregister()", "os.kill(os.getpid(), 9)"])
def test_it_ends_with_the_extension_and_with_blender(ending):
    script = f"""
import os, sys, bpy, footwork
from footwork.scene.jobs import Job, Running, Work
footwork.register()
running = Running(Job("", (each for each in [Work(getattr, (1, "real"))])))
print(running.worker.process.pid, running.worker.process.args[-1], flush=True)
running.finish()
{ending}
sys.stdin.read()
os._exit(0)
"""
    with subprocess.Popen([sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as blender:
        pid, folder = blender.stdout.readline().decode().split(maxsplit=1)
        stunts.until(lambda: not is_alive(pid) and not Path(folder.strip()).exists())
