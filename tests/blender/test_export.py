"""Exported files, as the Khronos validator and three.js find them."""

import itertools

import bpy
import numpy as np
import pytest
from footwork import api
from footwork.scene.keys import actions
from mathutils import Matrix
from scipy.spatial import KDTree
from support import control_rigs, engine, judge, loops, rides, rigs, stage, takes
from support.loops import character

slow = pytest.mark.slow


def miss(rig, found, clip, frames):
    """Returns how far the player's joints are from Blender's, in metres. The root is the file's own."""
    names = list(found["parents"])[1:]
    unit = bpy.context.scene.unit_settings.scale_length
    return judge.farthest(found["clips"][clip]["joints"][:, 1:], unit * judge.joints(rig, names, frames))


def skin_miss(rig, found, clip, frame):
    return KDTree(judge.skin(rig, frame)).query(found["clips"][clip]["skin"])[0].max()


def test_a_set_has_named_clips_events_and_a_root_that_travels_evenly(tmp_path):
    rig, _ = character("mannequin")
    bpy.data.actions.new("Walk Forward")  # so that the loop's action has to have another name
    walk = api.make_cycle(rig, in_place=False).action
    idle = api.make_cycle(rig, "IDLE").action
    before = judge.file_state()
    assert bpy.ops.footwork.export(filepath=str(tmp_path / "set.glb"), clips="SET") == {"FINISHED"}
    assert judge.file_state() == before and bpy.context.object == rig
    found = engine.opened(tmp_path / "set.glb")
    assert not found["errors"] and sorted(found["clips"]) == ["Idle", "Walk Forward"]
    assert list(found["parents"].values()).count("") == 1
    for name, action in (("Walk Forward", walk), ("Idle", idle)):
        frames = loops.play(rig, action)
        assert miss(rig, found, name, frames) < 1e-3 and skin_miss(rig, found, name, frames[-1]) < 1e-3
    steps = np.diff(found["clips"]["Walk Forward"]["joints"][:, 0], axis=0)
    facts = found["facts"]["Walk Forward"]
    assert np.abs(30 * steps - (0, -facts["speed"], 0)).max() < 0.01 and facts["loop"]
    assert facts["events"] == [
        {"time": pytest.approx((each.frame - 1) / 30, abs=1e-3), "name": each.name} for each in walk.pose_markers
    ]
    assert np.abs(found["clips"]["Idle"]["joints"][:, 0]).max() < 1e-6 and not found["facts"]["Idle"]["events"]


@slow
@pytest.mark.parametrize("ending", ["glb", "fbx"])
@pytest.mark.parametrize("name", ["human-female", "Rogue", "CesiumMan", "kenney", "Rigify", "Fox"])
def test_another_reader_plays_any_rig_within_a_millimetre(name, ending, tmp_path):
    rig, _ = character(name)
    run = api.make_cycle(rig, "RUN", in_place=False).action
    api.export(rig, tmp_path / f"run.{ending}", [run])
    found = engine.opened(tmp_path / f"run.{ending}")
    assert not found["errors"] and list(found["parents"].values()).count("") == 1
    assert len(found["parents"]) <= len(loops.deforming(rig)) + 1
    ((name, clip),) = found["clips"].items()
    assert name.endswith("Run Forward")
    assert loops.miss_in_engine(rig, found, name, run) < 1e-3
    clip["skin"], frames = loops.from_origin(rig, clip["skin"]), loops.play(rig, run)
    if not any(obj.parent_type == "BONE" and obj.type == "MESH" for obj in rig.children):
        assert skin_miss(rig, found, name, frames[-1]) < 1e-3


@slow
def test_rigify_becomes_one_tree_in_the_body_s_own_order(tmp_path):
    rig, _ = character("Rigify")
    takes.go(rig, 1, -2)
    api.solve_take(rig)
    api.export(rig, tmp_path / "take.glb")
    found = engine.opened(tmp_path / "take.glb")
    line = ["DEF-f_index.01.L"]
    while found["parents"][line[-1]]:
        line.append(found["parents"][line[-1]])
    assert {"DEF-hand.L", "DEF-forearm.L", "DEF-upper_arm.L", "DEF-shoulder.L", "DEF-spine", "root"} <= set(line)
    assert found["parents"]["DEF-thigh.L"] == "DEF-spine"
    assert miss(rig, found, "Take", takes.frames_of(rig)) < 1e-3


@slow
@pytest.mark.parametrize("seed", range(4))
def test_a_take_on_a_control_rig_nobody_has_seen(seed, tmp_path):
    stage.fresh_scene()
    rig = control_rigs.build(control_rigs.random_plan(seed)).rig
    takes.go(rig, 1, -2)
    api.solve_take(rig)
    api.export(rig, tmp_path / "take.glb")
    found = engine.opened(tmp_path / "take.glb")
    assert not found["errors"] and miss(rig, found, "Take", takes.frames_of(rig)) < 1e-3


def test_a_take_s_root_is_smooth_on_the_move_and_still_while_it_waits(tmp_path):
    rig, _ = character("mannequin")
    rig.location = 2, 1, 0
    takes.go(rig, 5, -2)
    api.add_beat(rig, "WAIT", seconds=4)
    api.solve_take(rig)
    api.export(rig, tmp_path / "take.glb")
    found = engine.opened(tmp_path / "take.glb")
    assert not found["errors"] and miss(rig, found, "Take", takes.frames_of(rig)) < 1e-3
    root = found["clips"]["Take"]["joints"][:, 0]
    assert judge.farthest(root[[0, -1]], np.array([(2, 1, 0), (5, -2, 0)])) < 0.1
    assert judge.peak_acceleration(root) < 2.5 and np.abs(root[:, 2]).max() < 2e-3
    assert np.ptp(root[-60:], axis=0).max() < 1e-4
    downs = [each["name"] for each in found["facts"]["Take"]["events"] if each["name"].endswith("Down")]
    assert 6 <= len(downs) <= 11 and all(one != other for one, other in itertools.pairwise(downs))


@slow
def test_units_scale_a_mirror_and_a_hat_on_a_bone_are_kept(tmp_path):
    stage.fresh_scene().unit_settings.scale_length = 0.01
    rig, _ = stage.load_character("mannequin")
    rigs.unapply(rig, Matrix.Diagonal((-0.5, 0.5, 0.5, 1)))
    bpy.ops.mesh.primitive_cube_add(size=10, location=(0, 0, 180))
    hat = bpy.context.object
    world = hat.matrix_world.copy()
    hat.parent, hat.parent_type, hat.parent_bone = rig, "BONE", "head"
    bpy.context.view_layer.update()
    hat.matrix_world = world
    feather = hat.copy()
    bpy.context.collection.objects.link(feather)
    feather.parent, feather.parent_type = hat, "OBJECT"
    feather.matrix_basis = Matrix.Translation((0, 0, 20))
    takes.go(stage.activate(rig), 100, -200)
    api.solve_take(rig)
    api.export(rig, tmp_path / "take.glb")
    found, frames = engine.opened(tmp_path / "take.glb"), takes.frames_of(rig)
    assert not found["errors"] and miss(rig, found, "Take", frames) < 1e-3
    bpy.context.scene.frame_set(frames[-1])
    worn = [obj.matrix_world @ each.co for obj in (hat, feather) for each in obj.data.vertices]
    seen = np.vstack([judge.skin(rig, frames[-1]), worn])
    skin = found["clips"]["Take"]["skin"]
    assert len(skin) == 4 * 40 and KDTree(0.01 * seen).query(skin)[0].max() < 1e-3


@pytest.mark.slow
def test_a_loop_follows_a_later_scale_a_retiming_and_an_odd_frame_rate(tmp_path):
    rig, _ = character("mannequin")
    bpy.context.scene.render.fps_base = 1.001
    walk = api.make_cycle(rig, in_place=False).action
    rig.scale *= 0.5
    for curve in actions.curves_of(walk):
        for key in curve.keyframe_points:
            key.co_ui.x = 2 * key.co.x - 1
    api.export(rig, tmp_path / "walk.glb", "SET")
    found = engine.opened(tmp_path / "walk.glb", 30 / 1.001)
    assert loops.miss_in_engine(rig, found, "Walk Forward", walk) < 1e-3
    first, last = found["clips"]["Walk Forward"]["joints"][[0, -1]]
    assert np.ptp(last - first, axis=0).max() < 1e-3
    assert found["facts"]["Walk Forward"]["speed"] == pytest.approx(-loops.velocity(rig, walk)[1], rel=0.01)


@pytest.mark.slow
def test_a_take_on_a_deck_has_its_events_and_a_previewed_loop_is_no_part_of_it(tmp_path):
    rig, _ = character("mannequin")
    rides.glide(deck := stage.slab("Deck", (0, 0, 0), (12, 4, 0.2)), (1, 0, 0))
    bpy.context.scene.frame_set(1)
    rides.attach(takes.go(rig, 3, 0), deck)
    api.solve_take(rig)
    frames = takes.frames_of(rig)
    solved, walk = judge.joints(rig, stage.PLAIN_NAMES, frames), api.make_cycle(rig).action
    for finish in (lambda: api.solve_take(rig), lambda: api.export(rig, tmp_path / "take.glb")):
        loops.play(rig, walk)
        assert "taken off" in finish().notes[0] and len(rig.footwork.beats) == 1
        assert judge.farthest(judge.joints(rig, stage.PLAIN_NAMES, frames), solved) < 1e-5
    assert len(engine.opened(tmp_path / "take.glb")["facts"]["Take"]["events"]) >= 8


@pytest.mark.slow
def test_each_copy_has_its_own_loops_and_all_actions_has_a_nod(tmp_path):
    rig, _ = character("mannequin")
    walk = api.make_cycle(rig).action
    (extra,) = api.scatter(rig, 1)
    assert api.make_cycle(extra).action != walk
    rigs.key_pose(rig, "head", "rotation_quaternion", {1: (1, 0, 0, 0), 9: (1, 0.2, 0, 0)})
    rig.animation_data.action.name = "Nod"
    assert api.export(rig, tmp_path / "all.glb", "ALL").clips == ["Nod", "Walk Forward"]
    rig.data.pose_position = "REST"
    with pytest.raises(api.FootworkError, match="rest position"):
        api.export(rig, tmp_path / "all.glb", "ALL")


def test_what_cannot_be_exported_is_refused(tmp_path):
    rig, _ = character("mannequin")
    for path, clips, words in (
        ("a.obj", "TAKE", "no format"),
        ("missing/a.glb", "TAKE", "cannot be written"),
        ("a.glb", "TAKE", "no animation"),
        ("a.glb", "SET", "make a cycle"),
    ):
        with judge.refused(words):
            bpy.ops.footwork.export(filepath=str(tmp_path / path), clips=clips)
    action = api.make_cycle(rig).action
    action.frame_end = 1_000_000
    with judge.refused("a part at a time"):
        bpy.ops.footwork.export(filepath=str(tmp_path / "a.glb"), clips="SET")
    assert not list(tmp_path.iterdir())
