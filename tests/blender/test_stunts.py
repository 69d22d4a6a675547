"""Make Physical on other ground and other bodies, with no clip, and between two."""

import bpy
import numpy as np
import pytest
from footwork import api
from footwork.demo.idle_shot import seat
from footwork.demo.sets import add_ground, add_obstacle, add_prism
from support import judge, stage, stunts

pytestmark = pytest.mark.slow
NAMES = stage.PLAIN_NAMES


@pytest.mark.parametrize("kind", ["slope", "step", "pebbles", "ice"])
def test_a_level_walk_goes_over_other_ground(rig, kind):
    stage.walk(3)
    frames, solids, rise = range(22, 62), [], 0
    if kind == "slope":
        solids, rise = [add_ground(add_prism("Slope", np.array([(-3, 0), (0.6, 0), (6.6, 1.2)]), 4))], 0.15
    elif kind == "step":
        solids, rise = [add_obstacle("Step", (2.5, 0, 0), (3, 2, 0.17))], 0.1
    elif kind == "pebbles":
        places = np.random.default_rng(0).uniform((0.7, -0.25), (2.2, 0.25), (40, 2))
        solids = [add_obstacle("Pebble", (x, y, 0), (0.06, 0.05, 0.03), 9 * x) for x, y in places]
    result, new, old = stunts.simulated(rig, frames, friction=0.1 if kind == "ice" else 1)
    figures = stunts.compare(new, old)
    assert result.lost_frame is None and figures["error_cm"] < 8 and figures["drift_cm"] < 40
    assert new.joints[-1, 0, 2] - old.joints[-1, 0, 2] > rise - 0.05
    assert judge.measure().skin_sink_mm(judge.body(rig, NAMES), frames[15::12], solids[:1]) < 20


@pytest.mark.parametrize("name", ["kenney", "Rogue", "CesiumMan", "Rigify"])
def test_the_same_clip_is_simulated_on_other_bodies(name, request):
    rig = request.getfixturevalue("rigify") if name == "Rigify" else stage.load_character(name)[0]
    frames = stunts.perform(rig, "walk")[10:34]
    rig.footwork.masses.trunk *= 1.5
    result, new, old = stunts.simulated(rig, frames)
    size, figures = api.common.measured(rig).size, stunts.compare(new, old)
    assert result.lost_frame is None and 0.1 < figures["error_cm"] / size < 6 and figures["height_cm"] / size < 10
    assert not any(bone.startswith(("ORG-", "DEF-", "MCH-")) for bone in judge.keyed_bones(result.action))


@pytest.mark.parametrize("name", ["backward roll", "sideways roll", "kip-up"])
def test_a_coarse_capture_or_a_few_rough_keys_become_a_stunt(name):
    rig, names = stage.load_character("human-female")
    frames = stunts.perform(rig, name)
    result, new, old = stunts.simulated(rig, frames, quality="FINAL")
    assert result.lost_frame is None and stunts.compare(new, old)["success"]
    assert judge.measure().skin_sink_mm(judge.body(rig, names), frames[::2]) < 20
    assert abs(new.joints[-1, 0, 2] - old.joints[-1, 0, 2]) < 0.1


def test_a_dive_clears_a_crate_that_is_higher_than_its_own():
    rig, _ = stage.load_character("human-female")
    frames = stunts.perform(rig, "dive roll")[:60]
    crate = add_obstacle("Crate", (0.4, -1.7, 0), (1.2, 0.3, 0.5), 0.3)
    bpy.context.view_layer.update()

    def lowest_over_it():
        skin = np.vstack([judge.skin(rig, frame) for frame in frames[5:35]])
        own = (skin - crate.location) @ np.array(crate.rotation_euler.to_matrix())
        return skin[(np.abs(own[:, :2]) < (0.6, 0.15)).all(axis=1), 2].min()

    assert lowest_over_it() < 0.4
    result, new, old = stunts.simulated(rig, frames, quality="FINAL")
    assert result.lost_frame is None and stunts.compare(new, old)["success"] and lowest_over_it() > 0.5


def test_key_poses_in_a_chair_become_an_idle_that_depends_on_the_seed(rig):
    height, frames = seat(rig, [1, 45, 90]), range(1, 91)
    result, new, old = stunts.simulated(rig, frames, mode="IDLE")
    apart = np.linalg.norm(new.joints - old.joints, axis=-1).mean(axis=1)
    assert result.lost_frame is None and apart[[44, 89]].max() < 0.07 and apart.max() > 0.025
    assert np.abs(new.joints[:, 0, 2] - height - 0.1).max() < 0.08 and judge.peak_acceleration(new.joints) < 40
    assert bpy.ops.footwork.idle(frame_start=1, frame_end=90, seed=5) == {"FINISHED"}
    assert judge.farthest(stunts.trace(rig, frames).joints, new.joints) > 0.03


def test_a_roll_is_bridged_into_a_get_up_that_it_does_not_meet(rig, scene):
    stunts.perform(rig, "dive roll")
    api.keep_bake(rig)
    scene.frame_end, frames = stunts.perform(rig, "getup_faceup", frame_start=50)[-1], range(20, 125)
    old = stunts.trace(rig, frames)
    rig.footwork.physics.quality, rig.footwork.physics.move_rest = "DRAFT", True
    assert bpy.ops.footwork.bridge(frame_start=30, frame_end=56) == {"FINISHED"}
    new = stunts.trace(rig, frames)
    assert rig.footwork.physics.outcome == "Frames 30 to 56 are simulated."
    assert judge.peak_acceleration(new.joints) < 200 and judge.peak_acceleration(old.joints) > 400
    assert new.joints[-5:, :, 2] == pytest.approx(old.joints[-5:, :, 2], abs=1e-3)
    assert judge.measure().skin_sink_mm(judge.body(rig, NAMES), range(30, 57, 3)) < 20
