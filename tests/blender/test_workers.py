"""The processes that simulate, on this machine and on a Dask cluster."""

import json
import os
import signal
import subprocess
import sys
import threading
from contextlib import ExitStack
from pathlib import Path

import bpy
import pytest
from footwork import api
from footwork.scene.jobs import Running
from support import judge, stage, stunts
from support.stunts import until

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="finds processes in /proc")
BIN = Path(sys.executable).parent


def started(rig, last):
    running = Running(api.simulate_job(rig, 30, last))
    until(lambda: running.advance() or running.progress > 0.1)
    return running


@pytest.fixture
def walker(rig):
    stage.walk(3)
    rig.footwork.physics.quality, rig.footwork.physics.samples = "DRAFT", 12
    return rig


@pytest.mark.slow
def test_the_keys_depend_on_the_seed_and_not_on_the_workers_even_if_one_dies(walker):
    walker.footwork.physics.workers = 1
    alone = judge.keys(api.simulate(walker, 30, 48).action)
    walker.footwork.physics.workers = 3
    running = started(walker, 48)
    os.kill(stunts.workers_alive()[0], signal.SIGKILL)
    assert judge.same_keys(judge.keys(running.finish().action), alone)
    assert not judge.same_keys(judge.keys(api.simulate(walker, 30, 48, seed=1).action), alone)


def test_cancelling_changes_nothing_and_leaves_no_worker(walker):
    before, running = judge.file_state(), started(walker, 80)
    assert stunts.workers_alive()
    running.cancel()
    assert not stunts.workers_alive() and judge.file_state() == before
    assert not any(thread.name.startswith("Footwork") for thread in threading.enumerate())


@pytest.mark.slow
def test_no_worker_outlives_a_blender_that_is_killed(walker, tmp_path):
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"), copy=True)
    with subprocess.Popen([BIN / "footwork", "simulate", tmp_path / "shot.blend"]) as blender:
        try:
            workers = until(lambda: stunts.workers_alive(blender.pid))
        finally:
            blender.kill()
    until(lambda: not any(map(stunts.is_worker, workers)), 20)


@pytest.mark.slow
def test_a_cluster_gives_the_same_keys_even_if_a_worker_is_killed(walker, tmp_path):
    from distributed import Client

    walker.footwork.physics.samples = 60  # work for two
    shot, notice = tmp_path / "shot.blend", tmp_path / "scheduler.json"
    bpy.ops.wm.save_as_mainfile(filepath=str(shot), copy=True)
    local = judge.keys(api.simulate(walker, 30, 54).action)
    with ExitStack() as stack:

        def start(*command):
            process = stack.enter_context(subprocess.Popen([BIN / command[0], *command[1:]], cwd=tmp_path))
            stack.callback(process.kill)
            return process

        quiet = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"
        start("dask", "scheduler", "--port", "0", "--scheduler-file", notice, *quiet)
        address = json.loads(until(lambda: notice.exists() and notice.read_text()))["address"]
        workers = [start("dask", "worker", address, "--nthreads", "1", "--no-nanny", *quiet) for _ in range(2)]
        client = stack.enter_context(Client(address))
        client.wait_for_workers(2, timeout=60)
        command = start("footwork", "simulate", shot, "--frames", "30", "54", "--scheduler", address)
        until(lambda: min(client.run(lambda dask_worker: dask_worker.state.executed_count).values()) > 5)
        workers[0].kill()
        assert command.poll() is None and command.wait(120) == 0
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "shot-physical.blend"))
    assert judge.same_keys(judge.keys(bpy.context.object.footwork.physics_bake), local)
