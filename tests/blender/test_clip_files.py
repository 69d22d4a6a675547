"""A clip file as people really save it gives what the clean one does, or a sentence that names the cause."""

import json
import re
import shutil

import bpy
import numpy as np
import pytest
from footwork import api
from footwork.scene.clip_files import read_file
from footwork.scene.rig import plain_playing
from footwork.scene.rig.recordings import Source
from footwork.solvers.retarget.reading import read_clip
from footwork.solvers.rig.channels import rotation_property
from hypothesis import given, settings
from hypothesis import strategies as st
from support import clip_exports, judge, rigs, stage


def odd(name):
    return stage.shared(f"data/odd-clips/{name}.bvh")


def assert_as_plain(recording):
    plain, clip = read_clip(read_file(odd("plain"))["plain"]), read_clip(recording)
    assert clip.seconds == pytest.approx(plain.seconds)
    assert np.abs(clip.motion.heads() - plain.motion.heads()).max() < 1e-3


@pytest.mark.parametrize("name", ["six-zero", "six-nooffset", "bom", "brace", "latin1"])
def test_another_exporters_bvh_is_the_same_clip(name):
    assert_as_plain(read_file(odd(name))[name])


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace(" ", " \t ").replace("\n", " \r\n\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: re.sub(
            r"HIERARCHY|ROOT|JOINT|OFFSET|CHANNELS|MOTION|Frames?|Time", lambda word: word[0].lower(), text
        ),
        lambda text: re.sub(r"\s*\{\s*", " { ", text).replace("Frames:", "Frames :").rstrip(),
    ],
    ids=["spacing", "line-ends", "case", "braces"],
)
def test_line_ends_case_and_spacing_change_nothing(change, tmp_path):
    (tmp_path / "saved.BVH").write_bytes(change(odd("plain").read_text()).encode())
    assert_as_plain(read_file(tmp_path / "saved.BVH")["saved"])


def test_two_roots_are_two_clips():
    first, second = read_file(odd("tworoots")).values()
    assert_as_plain(first)
    assert len(second.skeleton) == len(first.skeleton) and read_clip(second).seconds > 1


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda text: re.sub(r"Frame Time:.*", "Frame Time: 0", text), "Frame Time is 0;"),
        (lambda text: re.sub(r"Frame Time:.*", "Frame Time: 33.3", text), "in seconds"),
        (lambda text: text.replace(".", ","), "decimal commas"),
        (lambda text: re.sub(r"(?m)^(-?\d.*)$", r"\1 0 0 0", text), "72 values for 69 channels"),
        (lambda text: text.encode("utf-16").decode("latin-1"), "UTF-8"),
    ],
    ids=["no-time", "milliseconds", "commas", "columns", "utf-16"],
)
def test_an_ambiguous_bvh_gets_a_sentence_that_names_the_cause(change, words, tmp_path):
    (tmp_path / "saved.bvh").write_bytes(change(odd("plain").read_text()).encode("latin-1"))
    with pytest.raises(api.FootworkError, match=words):
        read_file(tmp_path / "saved.bvh")


def test_a_gltf_with_no_bin_names_the_missing_file(tmp_path):
    shutil.copy(stage.shared("data/rigs/AnimationLibrary_Godot_Standard.gltf"), tmp_path / "alone.gltf")
    with pytest.raises(api.FootworkError, match=r'"AnimationLibrary_Godot_Standard.bin" is missing'):
        read_file(tmp_path / "alone.gltf")


def assert_like_plain(recording):
    """An exporter samples at its own rate, and a clip of another format may be moved."""
    plain, clip = read_clip(read_file(odd("plain"))["plain"]), read_clip(recording)
    assert clip.seconds == pytest.approx(plain.seconds, abs=0.04)
    rows = np.arange(len(plain.motion) - 1)
    heads = clip.motion.at(rows * clip.motion.rate / plain.motion.rate, 30).heads(), plain.motion.heads()[rows]
    assert judge.farthest(*(each - each[0, 0] for each in heads)) < 0.03


def test_a_gltf_of_nodes_with_no_skin_is_read(tmp_path):
    path = clip_exports.gltf(read_file(odd("plain"))["plain"], tmp_path / "nodes.gltf", has_skin=False)
    assert "skins" not in json.loads(path.read_text())
    before = judge.file_state()
    assert_like_plain(read_file(path)["nodes"])
    assert judge.file_state() == before


@pytest.mark.parametrize("has_skin", [True, False])
@pytest.mark.parametrize("travels", [{"Stay": 0, "Go": 4}, {"Go": 4, "Stay": 0}])
def test_each_animation_of_a_gltf_has_its_own_travel_on_a_node_above(has_skin, travels, tmp_path):
    plain = read_file(odd("plain"))["plain"]
    found = read_file(clip_exports.gltf(plain, tmp_path / "two.gltf", has_skin, travels))
    assert list(found) == [f"two: {name}" for name in travels]
    own = (plain.heads[-1] - plain.heads[0]).mean(axis=0) / 100
    for recording, metres in zip(found.values(), travels.values(), strict=True):
        way = (recording.heads[-1] - recording.heads[0])[recording.skeleton.index["LeftUpLeg"]]
        assert np.linalg.norm(way - own) == pytest.approx(metres, abs=0.15)


def test_an_ascii_fbx_is_read_where_blender_can_and_named_where_it_cannot(tmp_path):
    path = clip_exports.ascii_fbx(read_file(odd("plain"))["plain"], tmp_path / "text.fbx")
    if bpy.app.version >= (4, 5):
        assert_like_plain(read_file(path)["text"])
    else:
        with pytest.raises(api.FootworkError, match="ASCII"):
            read_file(path)


@pytest.mark.slow
def test_a_file_of_many_actions_offers_them_all_to_a_clip_beat(rig):
    beat = api.add_beat(rig, "CLIP")
    notes = api.load_clip_job(beat, str(stage.shared("data/rigs/AnimationLibrary_Godot_Standard.gltf"))).run()
    choices = rig.footwork.library.footwork.clips
    assert len(choices) == 46 and not any(clip.use for clip in choices)
    assert "46 animations" in notes[0] and beat.clip in choices and "TPose" not in beat.clip
    beat.clip = "AnimationLibrary_Godot_Standard: Roll_RM"
    api.solve_take(rig)
    assert judge.farthest(*judge.joints(rig, ["thigh.L"], [beat.frame_start, beat.frame_end])) > 2


@settings(max_examples=5, deadline=None, derandomize=True)
@given(st.integers(0, 10**6))
def test_a_plain_skeleton_is_read_as_blender_plays_it(seed):
    scene, random = stage.fresh_scene(), np.random.default_rng(seed)
    scene.unit_settings.scale_length = 0.5
    rig = rigs.chain(random.normal(size=(7, 3)))
    rig.location, rig.rotation_euler, rig.scale = random.normal(size=3), random.normal(size=3), (2, 2, 2)
    for bone, mode in zip(rig.pose.bones, ("QUATERNION", "ZXY", "AXIS_ANGLE", "XYZ", "YZX", "QUATERNION"), strict=True):
        bone.rotation_mode = mode
        for path in ("location", "scale", rotation_property(mode)):
            size = len(getattr(bone, path))
            frames = range(1, 10) if random.random() < 0.5 else (1, 4.5, 9)
            stage.key(bone, path, {frame: random.uniform(0.5, 1.5, size) for frame in frames})
    bpy.context.view_layer.update()
    source, action = Source(rig, scene), rig.animation_data.action
    assert plain_playing.is_plain(rig, action, None)
    quick, stepped = source.read(rig, scene, action), source.read(rig, scene)
    assert np.allclose(quick.heads, stepped.heads, atol=1e-3) and np.allclose(quick.turns, stepped.turns, atol=1e-4)
