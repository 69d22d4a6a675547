"""The small steps around a bake: sorting the set, keying poses, layers, and facing an object."""

import bpy
import numpy as np
import pytest
from footwork import api
from footwork.demo.sets import add_prop
from support import judge, rigs, stage

footwork = bpy.ops.footwork


def test_selected_meshes_become_ground_or_obstacles_and_the_character_stays_in_the_panel(rig, scene):
    box = add_prop("Box", (2, 0, 0), (1, 1, 1))
    with judge.refused("No piece of the set"):
        footwork.add_to_set(role="GROUND")
    assert footwork.add_path.poll()
    stage.activate(box)
    rig.children[0].select_set(True)
    footwork.add_to_set(role="GROUND")
    footwork.add_to_set(role="OBSTACLES")
    assert not scene.footwork.ground.objects and list(scene.footwork.obstacles.objects) == [box]
    assert box.name in scene.collection.objects and footwork.add_path.poll()


@pytest.mark.slow
def test_a_keyed_foot_waits_for_its_own_move_and_then_arcs(rig, scene):
    footwork.pin_limbs()
    footwork.key_pose()
    for frame, bone in ((11, "foot.L"), (21, "foot.R")):
        scene.frame_set(frame)
        footwork.drag(bone=bone, offset=(0, -0.3, 0))
        footwork.key_pose()
        footwork.key_pose()
    footwork.bake_pins(frame_start=1, frame_end=21)
    foot = judge.joints(rig, ["foot.R"], range(1, 22))[:, 0]
    assert np.ptp(foot[:11], axis=0).max() < 1e-3 and foot[15, 2] > foot[0, 2] + 0.05
    assert foot[20] == pytest.approx(foot[0] + (0, -0.3, 0), abs=2e-3)
    with judge.refused("press Add Layer"):
        footwork.key_pose()


@pytest.mark.parametrize("output", ["ACTION", "NLA"])
def test_a_layer_stays_on_top_whatever_the_output(rig, output):
    stage.walk(2)
    footwork.add_layer()
    layer = rigs.key_pose(rig, "neck", "rotation_quaternion", {1: (0.9, 0.4, 0, 0)})
    before, rig.footwork.output = judge.joints(rig, ["head"], [30]), output
    stage.bake(keep_start=True)
    footwork.plant_feet(frame_start=10, frame_end=40)
    assert rig.animation_data.action == layer and judge.farthest(judge.joints(rig, ["head"], [30]), before) < 0.005


@pytest.mark.slow
@pytest.mark.parametrize("operator", ["walk_to", "plan"])
def test_it_ends_facing_an_object(rig, operator):
    api.place_goal(rig, (0, -3, 0))
    rig.footwork.walk.face_object = stage.empty("Camera", (4, -3, 2))
    getattr(footwork, operator)()
    left, right = judge.joints(rig, ["thigh.L", "thigh.R"], [rig.footwork.bake.curve_frame_range[1]])[0]
    assert abs(np.arctan2(right[0] - left[0], left[1] - right[1])) < 0.1
