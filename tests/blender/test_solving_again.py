"""`footwork bake`, and the call behind it."""

import subprocess
import sys

import bpy
import numpy as np
import pytest
from footwork import api
from footwork.demo.sets import add_obstacle
from footwork.scene.jobs import Running
from support import clips, judge, rigs, stage
from support.stage import PLAIN_NAMES
from support.tools import BAKES, Task


def command(folder, *arguments):
    program = [sys.executable, "-c", "from footwork.cli import main; main()", "bake", *arguments]
    return subprocess.run(program, cwd=folder, capture_output=True, text=True, check=False)


def save(path):
    bpy.ops.wm.save_as_mainfile(filepath=str(path), copy=True)
    return path.read_bytes()


@pytest.mark.slow
def test_the_command_follows_a_moved_print_and_spares_its_input(rig, tmp_path):
    frames = stage.walk(2)
    for last in stage.prints_of(rig)[1][-2:]:
        last.location.x += 0.1
    original = save(tmp_path / "shot.blend")
    assert command(tmp_path, "shot.blend", "-o", "out.blend").returncode == 0
    refusal = command(tmp_path, "shot.blend", "-o", "./shot.blend")
    assert refusal.returncode == 1 and "--overwrite" in refusal.stderr
    assert (tmp_path / "shot.blend").read_bytes() == original
    before = judge.joints(rig, ["foot.L"], frames[-1:])
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "out.blend"))
    assert judge.farthest(judge.joints(bpy.context.object, ["foot.L"], frames[-1:]) - (0.1, 0, 0), before) < 0.002


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ("far", "step 4 is"),
        ("newer", "newer Footwork"),
        ("idle", "holds no"),
        ("cut", "no .blend"),
        ("gone", "no file"),
    ],
)
def test_the_command_fails_with_one_sentence_and_writes_nothing(rig, tmp_path, fault, words):
    if fault != "idle":
        stage.walk(3)
        stage.prints_of(rig)[1][3].location.y += 3 * (fault == "far")
    rig.footwork.format_version += fault == "newer"
    content = save(tmp_path / "shot.blend")
    (tmp_path / "shot.blend").write_bytes(content[:9] if fault == "cut" else content)
    done = command(tmp_path, "other.blend" if fault == "gone" else "shot.blend")
    assert done.returncode == 1 and words in done.stderr.splitlines()[-1] and "Traceback" not in done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["shot.blend"]


@pytest.mark.slow
def test_the_command_prints_only_the_path_and_keeps_the_workspaces(rig, tmp_path):
    stage.walk(2)
    bpy.data.workspaces[0].name = "Blocking"
    save(tmp_path / "shot.blend")
    assert command(tmp_path, "shot.blend").stdout == "shot-baked.blend\n"
    with bpy.data.libraries.load(str(tmp_path / "shot-baked.blend")) as (saved, _):
        assert "Blocking" in saved.workspaces


@pytest.mark.slow
def test_the_command_refuses_a_file_whose_linked_set_is_missing(rig, tmp_path):
    wall = add_obstacle("Wall", (0, -2, 0), (2, 0.2, 2))
    bpy.data.libraries.write(str(tmp_path / "set.blend"), {wall})
    bpy.data.objects.remove(wall)
    with bpy.data.libraries.load(str(tmp_path / "set.blend"), link=True) as (_, linked):
        linked.objects = ["Wall"]
    bpy.context.scene.footwork.obstacles.objects.link(linked.objects[0])
    api.place_goal(rig, (0, -4, 0))
    save(tmp_path / "shot.blend")
    (tmp_path / "set.blend").unlink()
    done = command(tmp_path, "shot.blend")
    assert done.returncode == 1 and '"Wall" is missing' in done.stderr.splitlines()[-1]
    assert not done.stdout and not (tmp_path / "shot-baked.blend").exists()


@pytest.mark.slow
def test_the_command_refuses_a_file_from_a_newer_blender(rig, tmp_path):
    stage.walk(2)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"), copy=True, compress=False)
    content = (tmp_path / "shot.blend").read_bytes()
    major, minor = bpy.app.version_file[:2]
    header = content[:17].replace(b"%d%02d" % (major, minor), b"%d%02d" % (major, minor + 1))
    (tmp_path / "shot.blend").write_bytes(header + content[17:])
    done = command(tmp_path, "shot.blend")
    assert done.returncode == 1 and "which is newer" in done.stderr.splitlines()[-1]
    assert not (tmp_path / "shot-baked.blend").exists()


def test_results_are_solved_in_their_places_under_a_layer(rig):
    frames = stage.walk(2)
    pin = api.add_pin(rig, "hand.L", stage.empty("Rail", (0.5, 0.4, 1)))
    api.follow_through(rig, api.upper_body(rig), 5, 60)
    api.add_layer(rig)
    rigs.key_pose(rig, "head", "rotation_quaternion", {1: (0.95, 0, 0.3, 0)})
    api.bake_pins(rig, 25, 30)
    names, before = [action.name for action in judge.playing(rig)], judge.joints(rig, PLAIN_NAMES, frames)
    assert len(api.solve_again().lines) == 3
    assert judge.farthest(judge.joints(rig, PLAIN_NAMES, frames), before) < 1e-3
    rig.footwork.style.crouch, pin.target.location.z = 0.5, 0.9
    api.solve_again()
    assert [action.name for action in judge.playing(rig)] == names and len(bpy.data.actions) == 4
    assert judge.pin_misses(rig, range(25, 31))[0].max() < 1e-3
    assert (judge.joints(rig, PLAIN_NAMES, frames) - before)[40, 0, 2] < -0.03


@pytest.mark.parametrize("tool", BAKES)
def test_each_tool_gives_the_same_again_and_a_kept_bake_is_left(rig, tool):
    Task(rig).do(tool)
    count, before = len(bpy.data.actions), judge.joints(rig, PLAIN_NAMES, range(1, 60, 3))
    assert api.solve_again().lines and len(bpy.data.actions) == count
    assert judge.farthest(judge.joints(rig, PLAIN_NAMES, range(1, 60, 3)), before) < 1e-3
    for kind in ("bake", "pin_bake", "plant_bake", "overlap_bake", "physics_bake"):
        api.keep_bake(rig, kind)
    assert not api.solve_again().lines


@pytest.mark.slow
def test_the_command_reads_a_retargeted_file_again(rig, tmp_path):
    Task(rig).do("retarget")
    save(tmp_path / "shot.blend")
    done = command(tmp_path, "shot.blend")
    assert done.returncode == 0 and "Clip" in done.stderr and (tmp_path / "shot-baked.blend").exists()


@pytest.mark.slow
def test_a_clip_is_joined_to_a_run_and_follows_it_when_that_changes(rig, scene):
    stage.walk(12, gait="RUN")
    scene.frame_set(50)
    ran = judge.joints(rig, PLAIN_NAMES, range(45, 51))
    bpy.ops.footwork.retarget(filepath=str(clips.capture("contact/127_23.bvh")), join=True)
    last = round(rig.footwork.bake.curve_frame_range[1])
    assert judge.farthest(judge.joints(rig, PLAIN_NAMES, range(45, 51)), ran) < 0.02
    assert not api.check_motion(rig, 44, 60)
    assert np.ptp(judge.joints(rig, PLAIN_NAMES, [last, last + 9]), axis=0).max() < 1e-5, "the run does not come back"
    for obj in stage.prints_of(rig)[1]:
        obj.location.y += 1
    assert len(api.solve_again().lines) == 2 and not api.check_motion(rig, 44, 60)
    assert judge.joints(rig, ["pelvis"], [60])[0, 0, 1] > 0.8


def run_and_walk_off(rig):
    frames = stage.walk(3)
    api.place_goal(rig, (4, 3, 0))
    walk = api.walk_to(rig, frames[45])
    stage.prints_of(rig)[1][3].location.y += 0.06
    return range(1, walk.frame_end)


@pytest.mark.slow
def test_prints_are_baked_again_under_what_goes_on_from_them(rig):
    frames = run_and_walk_off(rig)
    names, before = [action.name for action in judge.playing(rig)], judge.joints(rig, PLAIN_NAMES, frames)
    assert bpy.ops.footwork.solve_again() == {"FINISHED"}
    after = judge.joints(rig, PLAIN_NAMES, frames)
    assert [action.name for action in judge.playing(rig)] == names and judge.farthest(after[:45], before[:45]) > 0.04
    assert not api.check_motion(rig, 1, frames[-1]) and np.abs(after[-1, 0, :2] - (4, 3)).max() < 0.15
    stage.prints_of(rig)[1][3].location.y -= 0.06
    assert not api.bake_footprints(rig, 1).notes, "the walk follows the prints' own Bake too"
    assert judge.farthest(judge.joints(rig, PLAIN_NAMES, frames), before) < 1e-3


@pytest.mark.slow
def test_the_stack_is_whole_whenever_solving_again_waits_and_after_esc(rig):
    frames = run_and_walk_off(rig)
    names, running = [action.name for action in judge.playing(rig)], Running(api.solve_again_job([rig]))
    first = rig.footwork.beats[0].result.session_uid
    while rig.footwork.beats[0].result.session_uid == first:
        assert not running.advance() and [action.name for action in judge.playing(rig)] == names
    running.cancel()
    assert [action.name for action in judge.playing(rig)] == names
    assert np.abs(judge.joints(rig, ["pelvis"], frames[-1:])[0, 0, :2] - (4, 3)).max() < 0.05


def test_a_walk_that_turns_off_from_a_longer_bake_stays_on_its_goal(rig):
    frames = stage.walk(9)
    api.place_goal(rig, (3, 2, 0))
    walk = api.walk_to(rig, frames[45])
    assert walk.frame_end < frames[-20] and not walk.notes and not api.solve_again().notes
    assert np.abs(judge.joints(rig, ["pelvis"], frames[-20:])[:, 0, :2] - (3, 2)).max() < 0.05
