"""A file of each released format opens whole, and can still be worked on."""

import json

import bpy
import numpy as np
import pytest
from footwork import api
from footwork.scene.settings.beats import BEATS, PASSES
from support import every_feature, judge, stage, takes
from support.every_feature import FORMATS

# What format 1 kept of its last bake, which the beats now hold.
BOOKKEEPING = {"format_version", "baked_by", "is_kept", "home", "path", "holds", "passed"}
TAKE = {"format_version", "beats", "passes", "take"}


def opened(version):
    bpy.ops.wm.open_mainfile(filepath=str(FORMATS / f"{version}.blend"))
    return json.loads((FORMATS / f"{version}.json").read_text())


def without(names, settings):
    if isinstance(settings, list):
        return [without(names, each) for each in settings]
    if not isinstance(settings, dict):
        return settings
    return {name: without(names, each) for name, each in settings.items() if name not in names}


def moved(now, saved):
    return {name: judge.farthest(np.array(now["joints"][name]), joints) for name, joints in saved["joints"].items()}


def rows(name):
    settings = bpy.data.objects[name].footwork
    return [(row.kind, row.is_locked) for row in (*settings.beats, *settings.passes)]


def test_format_1_plays_as_before_with_its_settings_and_its_bakes_as_beats():
    saved = opened(1)
    now = every_feature.contents()
    assert without(TAKE, now["settings"]) == without(BOOKKEEPING, saved["settings"])
    assert now["curves"] == saved["curves"] and max(moved(now, saved).values()) < 2e-4
    assert rows("Stepper") == [(kind, False) for kind in ("FOOTPRINTS", "PLANT", "PHYSICS", "PINS", "OVERLAP")]
    assert rows("Walker") == [("CLIP", True), ("GO", False)]
    assert rows("Carrier") == [("WAIT", False), ("PUT_DOWN", False)]
    assert api.retarget(bpy.data.objects["Walker"], "Stroll").frame_end > 60


def test_an_appended_rig_of_format_1_gets_its_beats_on_first_use(scene):
    with bpy.data.libraries.load(str(FORMATS / "1.blend")) as (there, appended):
        appended.objects = [name for name in there.objects if name.startswith("Walker")]
    for obj in appended.objects:
        scene.collection.objects.link(obj)
    rig = bpy.data.objects["Walker"]
    before = judge.joints(rig, stage.PLAIN_NAMES, every_feature.FRAMES)
    api.add_beat(rig, "WAIT")
    assert rows("Walker") == [("CLIP", True), ("GO", False), ("WAIT", False)]
    assert judge.farthest(judge.joints(rig, stage.PLAIN_NAMES, every_feature.FRAMES), before) == 0


@pytest.mark.slow
def test_format_1_is_solved_again_to_what_was_asked_and_loses_no_key():
    saved = opened(1)
    keys = {action.session_uid: judge.keys(action) for action in bpy.data.actions}
    objects = bpy.data.objects
    bpy.context.scene.frame_set(999)
    place = objects["Mug"].matrix_world.translation.copy()
    solved = api.solve_again()
    assert len(solved.lines) == 8 and not solved.fallen and moved(every_feature.contents(), saved)["Stepper"] < 0.08
    assert takes.miss(objects["Walker"], 999, objects["Walker"].footwork.goal) < 0.01
    assert (objects["Mug"].matrix_world.translation - place).length < 0.005
    kept = {action.session_uid: judge.keys(action) for action in bpy.data.actions if action.users}
    assert all(judge.same_keys(kept[uid], each) for uid, each in keys.items())


def test_format_2_has_its_settings_and_its_keys():
    saved = opened(2)
    now = every_feature.contents()
    assert now["settings"] == saved["settings"] and now["curves"] == saved["curves"]
    assert max(moved(now, saved).values()) < 2e-4
    assert [kind for kind, is_locked in rows("Actor") if is_locked] == ["WAIT"]
    assert {kind for name in saved["joints"] for kind, _ in rows(name)} == {*BEATS, *PASSES}


@pytest.mark.slow
def test_format_2_follows_a_change_and_keeps_its_edits():
    opened(2)
    actor = bpy.data.objects["Actor"]
    walk, locked = actor.footwork.beats[2], actor.footwork.beats[5]
    keys = judge.keys(locked.result)
    walk.target.location.y += 0.2
    api.solve_again()
    assert takes.miss(actor, walk.frame_end, walk.target) < 0.12 and not api.stale_reasons(actor)
    assert judge.same_keys(judge.keys(locked.result), keys) and {locked.result, walk.edits} < set(judge.playing(actor))
