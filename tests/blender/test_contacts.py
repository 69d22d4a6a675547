"""Feet neither slide, sink nor hover, on the evaluated skin of every rig."""

import bpy
import numpy as np
import pytest
from footwork import api
from mathutils import Vector
from support import judge, rigs, stage


def walk_over(rig, names, terrain, depth=None, **options):
    ground, length = stage.terrain(terrain, api.setup_character(rig), depth)
    take = judge.record(rig, names, stage.walk(length, **options))
    return take, judge.assert_planted(take, ground, walking="gait" not in options)


@pytest.mark.parametrize("terrain", ["level", "slope", "stairs"])
@pytest.mark.parametrize("name", ["mannequin", *stage.RIGS, "metarig", "rigify"])
def test_a_walk_is_planted(name, terrain, request):
    if name == "rigify":
        rig, names = request.getfixturevalue("rigify"), rigs.RIGIFY_NAMES
    elif name == "metarig":
        rig, names = rigs.add_metarig(), stage.PLAIN_NAMES
        rigs.add_shoes(rig, "")
    else:
        rig, names = stage.load_character(name)
    take, _ = walk_over(rig, names, terrain)
    ankles = take.legs[:, :, 2]
    assert np.ptp(ankles[..., 0]) * take.scale > 2.9
    assert (np.ptp(ankles[..., 2]) * take.scale > 0.65) == (terrain != "level")


@pytest.mark.slow
def test_treads_shorter_than_the_foot():
    rig, names = stage.load_character("human-female")
    assert api.setup_character(rig).soles[0].length > 0.25
    walk_over(rig, names, "stairs", depth=0.25)


@pytest.mark.parametrize(("terrain", "gait"), [("level", "JUMP"), ("slope", "RUN"), ("stairs", "RUN")])
def test_runs_and_jumps_are_planted(rig, terrain, gait):
    _, figures = walk_over(rig, stage.PLAIN_NAMES, terrain, gait=gait)
    assert figures["hover_mm"] > 15


@pytest.mark.slow
def test_no_skin_enters_a_riser(rig):
    ground, length = stage.stairs(1.0, 0.28, count=3)
    frames = stage.walk(length)
    assert judge.measure().skin_sink_mm(judge.body(rig, stage.PLAIN_NAMES), frames[::3], ground) < 5


def test_a_heel_of_six_centimetres_stands_on_the_ground(rig):
    for vertex in rig.children[0].data.vertices:
        vertex.co.z -= 0.06 * (vertex.co.z < 0.015)
    walk_over(rig, stage.PLAIN_NAMES, "level")


def test_ground_is_read_with_its_modifiers_and_instances(rig, scene):
    block = stage.add_prism("Block", np.array([(-1, 0.3), (0.5, 0.3)]), 2)
    block.modifiers.new("Array", "ARRAY").count = 4
    source = bpy.data.collections.new("Source")
    source.objects.link(block)
    instancer = stage.add_ground(bpy.data.objects.new("Floor", None))
    instancer.instance_type, instancer.instance_collection, instancer.location.z = "COLLECTION", source, 0.2
    stage.walk(4)
    assert np.allclose(stage.prints_of(rig)[0].positions[:, 2], 0.5, atol=1e-4)


@pytest.mark.parametrize("distance", [2.8, 3.2, 3.5])
def test_a_long_standing_jump_lands_feet_first(rig, distance):
    bpy.ops.footwork.add_footprint(location=(0, -distance, 0), gait="JUMP")
    judge.assert_planted(judge.record(rig, stage.PLAIN_NAMES, stage.bake()), walking=False)
    landing = stage.prints_of(rig)[1][-1].footwork.footprint.land_frame
    foot, pelvis = judge.joints(rig, ["foot.L", "pelvis"], [landing])[0]
    assert foot[1] < pelvis[1] - 0.15


def test_a_flat_curve_inside_a_block_leads_over_its_top(rig):
    stage.add_ground(stage.add_prism("Block", np.array([(-2, 0), (-2, 1.6), (8, 1.6)]), 3))
    stage.walk(3)
    assert np.allclose(stage.prints_of(rig)[0].positions[:, 2], 1.6, atol=1e-4)


def test_a_body_that_ends_with_one_foot_a_tread_higher_stays_over_its_feet(rig):
    stage.stairs(1, 0.3, down=False)
    bpy.ops.footwork.footprints_from_curve(curve=stage.poly_curve([(0, 0), (2.15, 0)]).name)
    stage.prints_of(rig)[1][-1].location += Vector((0.3, 0, 0.17))
    joints = judge.joints(rig, stage.PLAIN_NAMES, stage.bake()[-15:])
    assert judge.farthest(joints[:, [0, 5], :2].mean(axis=1), joints[-1, [2, 7], :2].mean(axis=0)) < 0.15
