"""Sets of a real size, of which a beat is given only what it can touch."""

import bpy
import numpy as np
import pytest
from footwork import api
from footwork.demo.sets import add_obstacle
from footwork.scene.set.world import read_world
from support import landscapes, stage, takes


def test_a_walk_on_a_large_terrain_is_planted_and_minds_no_edit_far_away(scene, rig):
    ground = landscapes.hills(300_000)
    goal = takes.go(rig, 4, 0)
    api.solve_take(rig)
    frames = takes.frames_of(rig)
    assert takes.miss(rig, frames[-1], goal) < 0.02
    assert not api.check_motion(rig, frames[0], frames[-1])
    vertices = ground.data.vertices
    vertices[0].co.z += 1
    assert not rig.footwork.beats[0].is_stale
    min(vertices, key=lambda vertex: vertex.co.length).co.z += 0.01
    assert rig.footwork.beats[0].is_stale


def test_tiles_answer_as_the_whole_terrain_does(scene):
    landscapes.hills(300_000)
    world = read_world(scene, 1, 1)
    points = np.random.default_rng(0).uniform((-55, -20, 2), (55, 20, 6), (200, 3))
    assert np.allclose(world.terrain.heights(points), world.ground.tree.heights(points))
    for origin, other in zip(points[:6], points[6:12], strict=True):
        way = other * (0.8, 1, 0) - origin
        assert np.allclose(world.terrain.first_hit(origin, way), world.ground.tree.first_hit(origin, way))
    assert world.terrain.first_hit(points[0], np.array([0.3, 0.1, 1])) is None


@pytest.mark.parametrize("kind", ["nodes", "collections", "objects"])
def test_a_forest_is_read_once_for_its_mesh_and_walked_through(scene, rig, kind):
    places = landscapes.forest(5000 if kind == "nodes" else 400, kind)
    world = read_world(scene, 1, 100)
    assert [len(each.matrices) for each in world.copies] == [len(places)]
    assert not world.pieces
    goal = takes.go(rig, 4, 0)
    api.solve_take(rig)
    frames = takes.frames_of(rig)
    assert takes.miss(rig, frames[-1], goal) < 0.02
    assert np.linalg.norm(takes.hips(rig, frames) - places[0, :2], axis=1).min() > 0.45
    assert not api.check_motion(rig, frames[0], frames[-1])


@pytest.mark.slow
def test_a_goal_inside_one_of_many_trees_names_that_one(rig):
    places = landscapes.forest(150, "objects")
    takes.go(rig, *places[7, :2])
    with pytest.raises(api.FootworkError, match='"Tree 7"'):
        api.solve_take(rig)


def test_trees_strewn_as_hair_are_still_and_in_the_way(scene, rig):
    lawn = add_obstacle("Lawn", (0, 0, -0.2), (40, 40, 0.1))
    lawn.modifiers.new("Trees", "PARTICLE_SYSTEM")
    settings = lawn.particle_systems[0].settings
    settings.type, settings.count, settings.render_type = "HAIR", 200, "OBJECT"
    settings.instance_object = landscapes.tree()
    assert sum(len(each.matrices) for each in read_world(scene, 1, 3000).copies) == 201


def test_the_way_round_a_long_wall_is_found_beyond_the_first_region(rig):
    landscapes.hills(20_000)
    add_obstacle("Wall", (2, 0, -1), (0.2, 24, 5))
    takes.go(rig, 4, 0)
    assert np.abs(api.find_route(rig, 0).points(0.5)[:, 1]).max() > 12


@pytest.mark.parametrize("kind", ["FOOTPRINTS", "CYCLE"])
def test_a_path_that_runs_off_the_floor_is_reported(kind):
    rig, _ = stage.load_character("mannequin" if kind == "FOOTPRINTS" else "AnimationLibrary")
    stage.slab("Floor", (0, 0, 0), (6, 6, 0.2))
    cycle = {"action": bpy.data.actions["Walk_Loop"]} if kind == "CYCLE" else {}
    api.add_beat(rig, kind, curve=stage.poly_curve([(0, 0), (6, 0)]), **cycle)
    assert any("runs off the floor" in note for note in api.solve_take(rig).notes)


def test_check_motion_reports_a_body_that_floats_and_no_jump(rig):
    api.add_beat(rig, "FOOTPRINTS", curve=stage.poly_curve([(0, 0), (3, 0)]), gait="JUMP")
    api.solve_take(rig)
    frames = takes.frames_of(rig)
    assert not [fault for fault in api.check_motion(rig, frames[0], frames[-1]) if fault.kind == "FLOAT"]
    rig.location.z = 0.04
    (fault,) = (fault for fault in api.check_motion(rig, 1, 12) if fault.kind == "FLOAT")
    assert fault.amount == pytest.approx(0.04, abs=0.002)
    assert rig.footwork.check.findings[0].name == "The body floats 40 mm"
