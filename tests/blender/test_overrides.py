"""A linked character with a library override works with every tool, and all is saved."""

import bpy
import pytest
from footwork import api
from footwork.scene.settings.copying import by_name, capture
from support import judge, rigs, stage, takes
from support.stage import PLAIN_NAMES
from support.tools import BAKES, Task

FRAMES = range(1, 80, 6)


def link(folder, prepare):
    """Returns the override of a mannequin that has been saved in a file of its own."""
    stage.fresh_scene()
    prepare()
    asset = bpy.data.collections.new("Asset")
    for obj in bpy.context.scene.objects:
        asset.objects.link(obj)
    bpy.data.libraries.write(str(folder / "asset.blend"), {asset})
    scene = stage.fresh_scene()
    with bpy.data.libraries.load(str(folder / "asset.blend"), link=True) as (_, linked):
        linked.collections = ["Asset"]
    own = linked.collections[0].override_hierarchy_create(scene, bpy.context.view_layer, do_fully_editable=True)
    return stage.activate(next(obj for obj in own.objects if obj.type == "ARMATURE"))


def stored(rig):
    return by_name(capture(rig.footwork))


def assert_saved(rig, reopen, frames=FRAMES):
    """Returns the rig of the reopened file."""
    settings, joints = stored(rig), judge.joints(rig, [*PLAIN_NAMES, "head"], frames)
    stale = api.stale_reasons(stage.activate(rig))
    rig = reopen()
    assert rig.override_library and stored(rig) == settings and api.stale_reasons(rig) == stale
    assert judge.farthest(judge.joints(rig, [*PLAIN_NAMES, "head"], frames), joints) < 1e-5
    return rig


@pytest.mark.slow
def test_a_take_is_built_saved_changed_and_saved_again(tmp_path, reopen):
    rig = link(tmp_path, api.add_character)
    takes.go(rig, 0, -2.5)
    api.add_beat(rig, "CLIP", source=takes.clip(rig), trim_start=0.8, trim_end=1.6)
    api.add_beat(rig, "WAIT", seconds=0.3)
    rig.footwork.style.preset = "TIRED"
    api.edit_limits(rig, "forearm.L").stiffness = 2
    api.add_pins(rig, [])
    api.solve_take(rig)
    rig = assert_saved(rig, reopen, takes.frames_of(rig)[::9])
    assert rig.pose.bones["forearm.L"].footwork.stiffness == 2
    goal = rig.footwork.beats[0].target
    goal.location.x += 1
    api.remove_beat(rig, 1)
    api.move_beat(rig, 1, 0)
    api.remove_pin(rig, 0)
    api.solve_take(rig)
    rig = assert_saved(rig, reopen, takes.frames_of(rig)[::9])
    assert [beat.kind for beat in rig.footwork.beats] == ["WAIT", "GO"] and len(rig.footwork.pins) == 3
    assert takes.miss(rig, 999, rig.footwork.beats[1].target) < 0.01


@pytest.mark.slow
@pytest.mark.parametrize("tool", [*BAKES, "solve_pose", "drag"])
def test_each_tool_gives_what_it_does_on_a_local_rig(tool, tmp_path, reopen):
    local = Task(rigs.unknown_mannequin())
    local.do(tool)
    wanted = judge.joints(local.rig, PLAIN_NAMES, FRAMES)
    task = Task(link(tmp_path, rigs.unknown_mannequin))
    task.do(tool)
    rig = assert_saved(task.rig, reopen)
    assert judge.farthest(judge.joints(rig, PLAIN_NAMES, FRAMES), wanted) < (0.08 if tool == "simulate" else 1e-3)


@pytest.mark.slow
def test_an_asset_that_has_a_take_a_library_and_pins_of_its_own(tmp_path, reopen):
    def directed():
        rig = api.add_character()
        takes.clip(rig)
        api.add_pin(rig, "hand.L")
        takes.go(rig, 0, -2.5)
        api.solve_take(rig)
        return rig

    rig = link(tmp_path, directed)
    goal = takes.go(rig, 3, -3)
    api.add_beat(rig, "CLIP", source=takes.clip(rig, "locomotion-cmu16/16_35.bvh"), index=1)
    api.edit_limits(rig, "forearm.L").stiffness = 2
    api.solve_take(rig)
    assert takes.miss(rig, 999, goal) < 0.01
    rig = assert_saved(rig, reopen, takes.frames_of(rig)[::9])
    assert rig.pose.bones["forearm.L"].footwork.stiffness == 2
