"""Set Up Character, corrections and presets."""

import json
import re

import bpy
import numpy as np
import pytest
from footwork import api
from support import judge, rigs, stage
from support.stage import PLAIN_NAMES

footwork = bpy.ops.footwork


def found(rig):
    parts = ("thigh", "shin", "foot", "upper_arm", "hand")
    return [getattr(rig.footwork.bones, f"{side}_{part}") for side in ("left", "right") for part in parts]


@pytest.mark.parametrize("named", [True, False])
@pytest.mark.parametrize("name", stage.RIGS)
def test_limbs_are_found_with_or_without_names(name, named):
    rig, names = stage.load_character(name)
    if not named:
        numbers = iter(np.random.default_rng(0).permutation(len(rig.data.bones)))
        renamed = rigs.rename(rig, lambda _: f"b{next(numbers)}")
        names = [renamed[each] for each in names]
    footwork.setup_character()
    assert found(rig) == names
    assert "from the mesh" in rig.footwork.summary and rig.footwork.bones.head
    assert np.radians(110) < rig.footwork.limits.knee < np.radians(160)


def test_a_woman_weighs_what_a_woman_does():
    assert 50 < api.setup_character(stage.load_character("human-female")[0]).masses.sum() < 90


def test_a_bare_metarig_walks():
    rig = rigs.add_metarig()
    frames = stage.walk(3)
    assert found(rig) == PLAIN_NAMES and "estimated" in rig.footwork.summary
    assert judge.joints(rig, ["foot.L", "foot.R"], frames[-1:])[0].mean(axis=0)[[0, 2]] == pytest.approx(
        (2.95, 0.085), abs=0.05
    )


def test_a_correction_is_used_and_detect_again_drops_it(rig):
    rig.footwork.bones.head, rig.footwork.sole_offset, rig.footwork.masses.head = "neck", 0.03, 20
    frames = stage.walk(2)
    assert "head" not in judge.keyed_bones(rig.footwork.bake)
    assert judge.skin(rig, frames[0])[:, 2].min() == pytest.approx(0.03, abs=0.002)
    assert api.setup_character(rig).part_masses()["head"] == pytest.approx(20)
    footwork.setup_character(detect_again=True)
    assert rig.footwork.bones.head == "head" and rig.footwork.masses.head < 8


def test_a_resized_character_is_weighed_again(rig):
    before = api.setup_character(rig).masses.sum()
    rig.scale = (2, 2, 2)
    assert api.setup_character(rig).masses.sum() == pytest.approx(8 * before, rel=0.01)


def test_a_preset_carries_corrections_to_a_rig_with_another_prefix(rig, tmp_path):
    rig.footwork.bones.head, rig.footwork.limits.knee = "neck", 2.0
    footwork.save_preset(filepath=str(tmp_path / "hero.json"))
    other = rigs.unknown_mannequin()
    rigs.rename(other, lambda name: f"hero:{name.upper()}")
    footwork.load_preset(filepath=str(tmp_path / "hero.json"))
    assert (other.footwork.bones.head, other.footwork.limits.knee) == ("hero:NECK", 2.0)


@pytest.mark.parametrize(
    ("change", "sentence"),
    [
        (lambda data: [], "is not a character preset"),
        (lambda data: {**data, "sole_offset": "thick"}, '"sole_offset" is missing or of the wrong kind'),
        (lambda data: {**data, "format_version": 2}, "newer Footwork"),
        (lambda data: {**data, "bones": {**data["bones"], "pelvis": "tail"}}, 'no bone "tail"'),
        (lambda data: {**data, "masses": dict.fromkeys(data["masses"], 0)}, 'a mass of 0 for "trunk"'),
        (lambda data: {**data, "masses": {**data["masses"], "shin": -2}}, 'a mass of -2 for "shin"'),
        (lambda data: {**data, "limits": {**data["limits"], "toe": 50}}, 'a limit of 50 for "toe"; give it in radians'),
        (lambda data: {**data, "sole_offset": 5}, r"\(sole_offset\) of 5 m"),
        (lambda data: {**data, "sole_offset": -5}, r"\(sole_offset\) of -5 m"),
        (lambda data: {**data, "attire": [{"name": "Cape"}]}, 'a row of "attire" lacks'),
    ],
)
def test_a_bad_preset_is_refused(rig, tmp_path, change, sentence):
    path = tmp_path / "hero.json"
    footwork.save_preset(filepath=str(path))
    path.write_text(json.dumps(change(json.loads(path.read_text()))))
    with judge.refused(sentence):
        footwork.load_preset(filepath=str(path))


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: b"\xef\xbb\xbf" + text.upper().replace("FALSE", "false").replace("\n", "\r\n").encode(),
        lambda text: text.replace("\n", "\r").encode("utf-16"),
        lambda text: re.sub(r'"([^"]*)"', r'\t" \1 "\n', text).encode(),
        lambda text: json.dumps({key: each for key, each in json.loads(text).items() if key != "attire"}).encode(),
    ],
    ids=["Notepad and capitals", "UTF-16", "stray spacing", "from the last release"],
)
def test_a_preset_is_the_same_however_it_was_saved(rig, tmp_path, saved):
    path = tmp_path / "hero.json"
    rig.footwork.bones.head, rig.footwork.bones.left_toe, rig.footwork.limits.knee = "neck", "", 2.0
    api.save_preset(rig, path)
    clean = api.load_preset(rigs.unknown_mannequin(), path)
    path.write_bytes(saved(path.read_text()))
    assert api.load_preset(rigs.unknown_mannequin(), path).digest == clean.digest


def test_bones_that_are_renamed_after_set_up_are_found_again(rig):
    renamed = rigs.rename(rig, rigs.mixamo_name)
    stage.walk(2)
    assert found(rig) == [renamed[name] for name in PLAIN_NAMES]
