"""The navigation mesh, on real Blender geometry."""

import bpy
import numpy as np
import pytest
import shapely
from footwork import api
from footwork.demo.sets import add_ground, add_obstacle, add_prism
from support import judge, stage


def route(rig, goal=(6, 0, 0)):
    api.place_goal(rig, goal)
    return api.find_route(rig)


def line_of(way):
    return shapely.linestrings(np.vstack(way.lines))


def test_modifiers_and_instances_block_and_what_is_overhead_does_not(rig, scene):
    add_obstacle("Lamp", (3, 0, 2.1), (1, 1, 0.3))
    assert line_of(route(rig)).length == pytest.approx(6, abs=0.05)
    fence = add_obstacle("Fence", (3, -2, 0), (0.1, 1, 1))
    array = fence.modifiers.new("Array", "ARRAY")
    array.count, array.relative_offset_displace = 4, (0, 1, 0)
    assert line_of(route(rig)).bounds[3] > 1.7
    crate, kit = add_obstacle("Crate", (0, 0, 0), (1, 3, 0.2)), bpy.data.collections.new("Kit")
    scene.footwork.obstacles.objects.unlink(crate)
    kit.objects.link(crate)
    copy = stage.empty("Copy", (3, 3, 0))
    copy.instance_type, copy.instance_collection = "COLLECTION", kit
    scene.footwork.obstacles.objects.link(copy)
    assert line_of(route(rig)).bounds[1] < -2.7


def test_it_goes_under_an_arch_but_round_a_table_top(rig):
    bpy.ops.mesh.primitive_torus_add(major_radius=2.4, minor_radius=0.2, location=(3, 0, 0), rotation=(0, np.pi / 2, 0))
    arch = bpy.context.object
    add_obstacle("Far", (30, 0, 0), (1, 1, 1)).users_collection[0].objects.link(arch)
    assert line_of(route(rig)).length < 6.05
    add_obstacle("Table", (3, 0, 0.7), (1, 1, 0.04))
    assert line_of(route(rig)).distance(shapely.box(2.5, -0.5, 3.5, 0.5)) > 0.3


def test_it_keeps_out_of_a_hole_between_overlapping_floors(rig):
    for centre, size in (((0, 0), (4, 6)), ((6, 0), (4, 6)), ((3, 2), (3, 2))):
        stage.slab("Floor", (*centre, 0), (*size, 0.2))
    assert line_of(route(rig)).distance(shapely.box(2, -3, 4, 1)) > 0.3
    api.place_goal(rig, (3, 0, 0))
    with judge.refused('Goal" is off the ground'):
        bpy.ops.footwork.walk_to()


def test_it_takes_the_stairs_to_a_platform_and_not_the_ledge(rig):
    stage.slab("Floor", (3, 0, 0), (14, 14, 0.2))
    stage.slab("Platform", (6, 0, 0.68), (4, 4, 0.68))
    for step in range(3):
        stage.slab("Step", (6, 2.15 + 0.3 * step, 0.51 - 0.17 * step), (1.5, 0.3, 0.51 - 0.17 * step))
    points = route(rig, (6, 0, 0.68)).points(0.05)
    assert points[:, 1].max() > 2.4 and points[-1, 2] == pytest.approx(0.68) and np.diff(points[:, 2]).max() < 0.35


def test_where_floors_overlap_it_keeps_to_its_own_or_takes_the_ramp(rig):
    stage.slab("Floor", (5, 0, 0), (24, 12, 0.2))
    stage.slab("Gallery", (2, 0, 3), (6, 8, 0.2))
    ramp = add_ground(add_prism("Ramp", np.array([(5.0, 3.0), (13.0, 0.0)]), 2))
    ramp.location.y = 3
    way = route(rig, (4, -1, 0))
    assert np.allclose(way.points(0.1)[:, 2], 0)
    api.place_goal(rig, (3, 0, 3))
    points = api.find_route(rig).points(0.1)
    assert points[-1] == pytest.approx((3, 0, 3), abs=0.01) and points[:, 0].max() > 11


def test_a_goal_that_cannot_be_reached_gets_the_reason(rig):
    add_obstacle("Sofa", (3, 0, 0), (1, 2, 0.8))
    for goal, pattern in (
        ((3, 0, 0), 'Goal" is inside "Sofa"'),
        ((3.53, 0, 0), '0.03 m from "Sofa"'),
        ((5000, 0, 0), "over the limit of 1,000 m"),
    ):
        api.place_goal(rig, goal)
        with judge.refused(pattern):
            bpy.ops.footwork.walk_to()


@pytest.mark.slow
def test_a_narrow_gap_is_named_with_its_place_and_width(rig):
    stage.slab("Floor", (3, 0, 0), (10, 6, 0.2))
    add_obstacle("Wall", (3, -1, 0), (0.2, 4, 2))
    add_obstacle("Door", (3, 2.2, 0), (0.2, 1.8, 2))
    api.place_goal(rig, (6, 0, 0))
    with judge.refused(r'narrows to 0.30 m at x (2.9|3.1)0 m, y 1.15 m, between "(Wall|Door)" and "(Wall|Door)"'):
        bpy.ops.footwork.walk_to()


@pytest.mark.slow
def test_the_route_becomes_a_curve_that_footprints_follow(rig):
    wall = add_obstacle("Wall", (3, 0, 0), (0.2, 2, 2))
    api.place_goal(rig, (6, 0, 0))
    bpy.ops.footwork.route_to_curve()
    bpy.ops.footwork.footprints_from_curve(curve=rig.footwork.curve.name)
    frames = stage.bake()
    assert not judge.measure().collisions(judge.body(rig, stage.PLAIN_NAMES), frames[::4], [wall])
    assert judge.farthest(judge.joints(rig, ["pelvis"], frames[-1:])[0, :, :2], (6, 0)) < 0.1


def test_a_hidden_wall_blocks_and_an_obstacle_is_no_goal(rig):
    wall = add_obstacle("Wall", (3, 0, 0), (1, 1, 2))
    wall.hide_set(True)
    assert line_of(route(rig)).length > 6.1
    rig.footwork.goal = wall
    with judge.refused('is inside "Wall"'):
        bpy.ops.footwork.walk_to()


def test_it_stays_on_the_floor_of_a_closed_room(rig):
    room = stage.slab("Room", (3, 0, 2.8), (10, 6, 2.8))
    api.place_goal(rig, (6, 0, 0))
    with judge.refused("2.8 m below the ground"):
        bpy.ops.footwork.walk_to()
    room.data.flip_normals()
    assert np.allclose(route(rig).points(0.5)[:, 2], 0)
