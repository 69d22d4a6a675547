"""A file of each released format opens whole, and can still be worked on."""

import json

import bpy
import numpy as np
import pytest
from footwork import api
from support import every_feature, judge
from support.every_feature import FORMATS


@pytest.fixture
def saved(scene):
    bpy.ops.wm.open_mainfile(filepath=str(FORMATS / "1.blend"))
    return json.loads((FORMATS / "1.json").read_text())


def test_format_1_has_its_settings_its_keys_and_its_clips(saved):
    now = every_feature.contents()
    assert now["settings"] == saved["settings"] and now["curves"] == saved["curves"]
    assert all(judge.farthest(np.array(now["joints"][name]), joints) < 2e-4 for name, joints in saved["joints"].items())
    assert api.retarget(bpy.data.objects["Walker"], "Stroll").frame_end > 60


@pytest.mark.slow
def test_format_1_is_solved_again_to_about_the_same_motion(saved):
    solved, now = api.solve_again(), every_feature.contents()
    assert len(solved.lines) == 7 and not solved.fallen and now["curves"].keys() == saved["curves"].keys()
    assert all(judge.farthest(np.array(now["joints"][name]), joints) < 0.08 for name, joints in saved["joints"].items())
