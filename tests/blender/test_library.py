"""Filling, labelling, sharing and storing a clip library."""

import shutil

import bpy
import pytest
from footwork import api
from footwork.scene import libraries
from footwork.scene.jobs import Running
from support import clips, judge, rooms, stage

SHORT = "locomotion-accad/Male1_C03_Run.bvh"


def labels(name):
    return [stretch.label.name for stretch in clips.entry(name).stretches]


def generated_share(rig):
    api.walk_to(rig)
    return rooms.figures(rig)["generated_share"]


@pytest.mark.parametrize(
    ("name", "first", "has", "last"),
    [
        ("locomotion-accad/Male1_B1_StandToWalk.bvh", "IDLE", "START", "STRAIGHT"),
        ("locomotion-accad/Male1_B2_WalkToStand.bvh", "STRAIGHT", "STOP", "IDLE"),
        ("locomotion-cmu16/16_27.bvh", "", "TURN", ""),
        ("locomotion-cmu16/16_05.bvh", "", "JUMP", ""),
        (SHORT, "RUN", "RUN", "RUN"),
    ],
)
def test_stretches_are_labelled(name, first, has, last):
    found = labels(name)
    assert has in found and first in ("", found[0]) and last in ("", found[-1]), found


def test_each_bad_file_is_named_while_the_rest_load(rig, tmp_path):
    whole = clips.capture(SHORT).read_bytes()
    bad = {"empty.bvh": b"", "short.bvh": whole[: 2 * len(whole) // 3], "poem.bvh": b"Hello", "sheet.xls": b"1"}
    bad |= {"junk.fbx": b"Kaydara", "junk.glb": b"glTF"}
    for name, content in {**bad, 'run "走".bvh': whole}.items():
        (tmp_path / name).write_bytes(content)
    before, added = judge.file_state(), api.add_clips(rig, tmp_path)
    assert added.names == ['run "走"'] and sorted(note.split('"')[1] for note in added.notes) == sorted(bad)
    assert all(judge.file_state()[key] == before[key] for key in ("names", "frames", "actions", "places"))
    assert bpy.context.object == rig and bpy.context.scene.render.fps == 30


def test_adding_300_files_shows_progress_and_can_be_cancelled(rig, tmp_path):
    for number in range(300):
        shutil.copy(clips.capture(SHORT), tmp_path / f"{number}.bvh")
    before, running = judge.file_state(), Running(api.add_clips_job(rig, tmp_path))
    while not running.advance() and running.progress < 0.005:
        pass
    running.cancel()
    assert 0.005 <= running.progress < 0.1 and judge.file_state() == before and not bpy.data.texts


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["fbx", "glb"])
def test_an_exported_walk_comes_back_at_its_size_and_speed(rig, tmp_path, kind):
    bpy.context.scene.frame_end = stage.walk(3)[-1]
    export = bpy.ops.export_scene.fbx if kind == "fbx" else bpy.ops.export_scene.gltf
    export(filepath=str(tmp_path / f"walk.{kind}"))
    seconds = (bpy.context.scene.frame_end - 1) / 30
    assert bpy.ops.footwork.add_clips(directory=str(tmp_path)) == {"FINISHED"}
    clip = libraries.read_entry(rig.footwork.library.footwork.clips[0]).clip
    assert clip.seconds == pytest.approx(seconds, abs=0.15)
    assert judge.farthest(*clip.motion.root[[0, -1]]) == pytest.approx(3, rel=0.05)


@pytest.mark.slow
def test_an_in_place_action_of_another_rig_gives_steps(rig):
    source = rooms.at_rest("AnimationLibrary")[0]
    cycle = next(action for action in bpy.data.actions if action.name.startswith("Walk_Loop"))
    stage.activate(rig)
    bpy.ops.footwork.add_actions(action=cycle.name, source=source.name)
    assert "no straight walk" not in libraries.what_it_lacks(rig)
    api.place_goal(rig, (0, -10, 0))
    assert generated_share(rig) < 0.5


@pytest.mark.slow
def test_it_says_what_it_lacks_and_follows_corrections(rig):
    clips.give(rig, clips.FEW)
    library = rig.footwork.library.footwork
    assert libraries.what_it_lacks(rig) == ["no straight run"]
    library.mirror = False
    assert "no right turn while walking" in libraries.what_it_lacks(rig)
    api.place_goal(rig, (0, -6, 0))
    assert generated_share(rig) < 0.4
    for stretch in (stretch for clip in library.clips for stretch in clip.stretches):
        stretch.label = "UNUSED"
    assert "no start" in libraries.what_it_lacks(rig) and generated_share(rig) == 1


def test_stretches_split_and_join_and_clips_go(rig):
    clips.give(rig, [SHORT])
    clip = rig.footwork.library.footwork.clips[0]
    bpy.ops.footwork.edit_stretches(change=1)
    assert [each.start for each in clip.stretches] == pytest.approx([0, clip.seconds / 2])
    bpy.ops.footwork.edit_stretches(change=-1)
    with judge.refused("only one stretch"):
        bpy.ops.footwork.edit_stretches(change=-1)
    bpy.ops.footwork.remove_clip()
    assert not libraries.stored_clips(rig)


@pytest.mark.slow
def test_a_library_is_saved_and_serves_another_character(rig, reopen):
    clips.give(rig, clips.FEW)
    before, library = libraries.fingerprint(rig), reopen().footwork.library
    other, names = rooms.at_rest("CesiumMan")
    other.footwork.library = library
    assert libraries.fingerprint(other) == before
    api.place_goal(other, (6, 0, 0))
    bake = api.walk_to(other)
    assert rooms.figures(other)["generated_share"] < 0.4
    judge.assert_planted(judge.record(other, names, range(1, bake.frame_end)))


def test_a_newer_or_damaged_library_is_refused(rig):
    clips.give(rig, [SHORT])
    api.place_goal(rig, (0, -4, 0))
    library = rig.footwork.library.footwork
    library.clips[0].motion = library.clips[0].motion[:999]
    with judge.refused("Male1_C03_Run.*damaged"):
        bpy.ops.footwork.walk_to()
    library.format_version += 1
    with judge.refused("newer Footwork"):
        bpy.ops.footwork.walk_to()
