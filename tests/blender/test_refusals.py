"""What cannot be done gets one sentence, and changes nothing."""

import bpy
import numpy as np
import pytest
from footwork import api
from footwork.scene.live.prints import Live
from support import rigs, stage
from support.judge import refused

footwork = bpy.ops.footwork


@pytest.mark.parametrize("operator", ["setup_character", "footprints_from_curve", "bake_footprints"])
def test_no_armature(operator):
    bpy.ops.mesh.primitive_cube_add()
    with refused("No armature is selected"):
        getattr(footwork, operator)()


@pytest.mark.parametrize(
    ("points", "sentence"),
    [
        ([], '"Path", it is empty'),
        ([(1, 1)], '"Path", it is empty'),
        ([(0, 0, 0), (0, 0, 3)], "less than a step"),
        ([(0, 0), (1e7, 0)], "more than 5000 prints"),
    ],
)
def test_a_curve_that_is_no_path(rig, points, sentence):
    stage.walk(2)
    stage.poly_curve(points, name="Path!")
    with refused(sentence.replace("Path", "Path!")):
        footwork.footprints_from_curve(curve="Path!")


def test_a_name_that_is_no_curve(rig):
    with refused('no object called "Nothing"'):
        footwork.footprints_from_curve(curve="Nothing")
    with refused("it is not a curve"):
        footwork.footprints_from_curve(curve=rig.name)


def test_a_walk_at_running_speed(rig):
    curve = stage.poly_curve([(0, 0), (9, 0)])
    with refused("can walk at .* not 5 m/s.*choose Run"):
        footwork.footprints_from_curve(curve=curve.name, speed=5)


def test_a_jump_too_long_is_red_and_names_its_landing(rig, scene):
    footwork.add_footprint(location=(0, -5, 0), gait="JUMP")
    (live := Live()).refresh(rig, scene)
    assert list(live.snapshot.problems) == [2]
    with refused("step 3 is 5.00 m .* can jump 3.[0-9]+ m from standing"):
        footwork.bake_footprints()


def test_one_missing_print_is_a_noted_hop_and_two_are_refused(rig):
    stage.walk(6)
    objects = stage.prints_of(rig)[1]
    bpy.data.objects.remove(objects[5])
    assert "hops" in api.bake_footprints(rig).notes[0]
    bpy.data.objects.remove(objects[6])
    with refused("step 6 .* add the missing steps"):
        footwork.bake_footprints()


def test_a_single_print(rig):
    stage.walk(2)
    bpy.data.batch_remove(stage.prints_of(rig)[1][1:])
    with refused('"Mannequin", there is only one footprint'):
        footwork.bake_footprints()


def test_a_zero_length_bone():
    rig, curve = rigs.unknown_mannequin(), stage.poly_curve([(0, 0), (3, 0)])
    with rigs.editing(rig) as bones:
        bones["foot.L"].use_connect = False
        bones["foot.L"].head = bones["shin.L"].head
    with refused('bone "shin.L" has no length'):
        footwork.footprints_from_curve(curve=curve.name)


def test_a_step_out_of_reach(rig):
    stage.walk(6)
    stage.prints_of(rig)[1][6].location.y += 2.2
    with refused(r"step 7 is 2\.\d+ m from step 6, and this body can walk 1\.\d+ m; move it closer or make it a jump"):
        footwork.bake_footprints()


def test_a_print_over_nothing(rig):
    stage.add_ground(stage.add_prism("Plank", np.array([(-1, 0), (5, 0)]), 0.6))
    stage.walk(4)
    stage.prints_of(rig)[1][4].location.y = 0.6
    with refused("step 5 has no ground"):
        footwork.bake_footprints()


def test_a_skeleton_with_no_legs():
    curve = stage.poly_curve([(0, 0), (3, 0)])
    bpy.ops.object.armature_add()
    with refused("needs a biped"):
        footwork.footprints_from_curve(curve=curve.name)


@pytest.mark.slow
def test_a_constraint_that_would_pull_the_feet_off(rig):
    stage.walk(3)
    rig.pose.bones["thigh.L"].constraints.new("COPY_ROTATION").target = bpy.data.objects["Path"]
    with refused('constraint "Copy Rotation" on "thigh.L" overrides the keys'):
        footwork.bake_footprints()


def test_settings_from_a_newer_footwork(rig):
    stage.walk(2)
    rig.footwork.format_version = 3
    with refused("newer Footwork"):
        footwork.bake_footprints()


def test_an_in_place_cycle_has_no_prints_to_read(rig):
    with refused("no planted steps"):
        footwork.footprints_from_animation(frame_start=1, frame_end=30)
