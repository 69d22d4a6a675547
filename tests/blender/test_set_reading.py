"""The world is what Blender's renderer is given, on every frame, and its digests change with that alone."""

import pickle

import bpy
import numpy as np
import pytest
from footwork.demo.sets import add_obstacle
from footwork.scene.set.curves import read_path
from footwork.scene.set.places import read_body, read_place
from footwork.scene.set.stillness import Stillness
from footwork.scene.set.world import read_gravity, read_terrain, read_world
from footwork.solvers.errors import FootworkError
from scipy.spatial import KDTree
from support import judge, odd_sets, stage


def name_of(build):
    return build.__name__


def assert_as_rendered(world, frame):
    own = world.during(frame, frame).obstacles.corners.mean(axis=1)
    rendered = odd_sets.rendered_middles(frame)
    assert len(own) == len(rendered)
    assert not len(own) or KDTree(own).query(rendered)[0].max() < 1e-3


@pytest.mark.parametrize("build", odd_sets.STANDING + odd_sets.ABSENT, ids=name_of)
def test_what_stands_is_read_as_it_renders(scene, build):
    build()
    before = judge.file_state()
    world = read_world(scene, 1, 100)
    assert judge.file_state() == before
    assert bool(len(world.obstacles)) == (build in odd_sets.STANDING) and not world.movers(1, (0, 2))
    assert_as_rendered(world, 1)


@pytest.mark.parametrize("build", odd_sets.MOVING + odd_sets.SIMULATED, ids=name_of)
def test_what_moves_is_read_as_it_renders_whatever_the_playhead(scene, build):
    build()
    world = read_world(scene, 1, 40)
    assert [mover.name for mover in world.movers(1, (0, 2))] == ["Wall"] and not len(world.obstacles)
    for frame in range(1, 31):
        scene.frame_set(frame)
        if frame in (1, 12, 30):
            assert_as_rendered(world, frame)
            before = judge.file_state()
            assert read_world(scene, 1, 60 + frame).digest == world.digest
            assert judge.file_state() == before
    assert read_world(scene, 12, 40).during(12).digest == world.during(12).digest


def test_cloth_is_simulated_from_its_start_and_its_cache_is_left_alone(scene):
    cache = odd_sets.cloth().modifiers[0].point_cache
    late = read_world(scene, 12, 40)
    assert late.digest == read_world(scene, 1, 40).during(12).digest and "21 frames" not in cache.info


def test_rigid_bodies_that_are_not_baked_tumble_as_they_would_if_they_were(scene):
    bpy.context.view_layer.objects.active = stage.slab("Floor", (0, 0, 0), (9, 9, 0.2))
    bpy.ops.rigidbody.object_add(type="PASSIVE")
    for at in range(3):
        crate = stage.activate(add_obstacle("Crate", (0.3 * at, 0.1 * at, 0.5 + 1.2 * at), (0.6, 0.6, 0.6), at))
        bpy.ops.rigidbody.object_add()
    add_obstacle("Label", (0, 0, 0.6), (0.1, 0.1, 0.1)).parent = crate
    before = judge.file_state()
    live = read_world(scene, 10, 60)
    assert judge.file_state() == before
    assert sum(not piece.is_still for piece in live.pieces) == 4
    bpy.ops.ptcache.bake_all()
    assert read_world(scene, 10, 60).digest == live.digest


def test_a_digest_follows_the_set_and_not_its_names(scene):
    wall = odd_sets.keyed()
    post = add_obstacle("Post", (30, 0), (1, 1, 1))
    post.modifiers.new("Bevel", "BEVEL")
    floor = stage.slab("Floor", (0, 0, 0), (20, 20, 0.1))
    seen = [read_world(scene, 1, 50).digests()]
    wall.name, post.name = "A", "Z"
    assert read_world(scene, 1, 5000).digests() == seen[0]
    assert read_world(scene, 1, 50).obstacles.names == ("Z",)
    curve = judge.curves_of(wall.animation_data.action)[1]
    edits = [
        ("obstacles", lambda: setattr(post.data.vertices[0].co, "x", -2)),
        ("obstacles", lambda: setattr(post.modifiers[0], "width", 0.2)),
        ("obstacles", lambda: setattr(post.location, "y", 1)),
        ("obstacles", lambda: setattr(post.footwork.prop, "passage", "JUMP")),
        ("obstacles", lambda: setattr(curve.keyframe_points[0].co, "y", 5)),
        ("obstacles", lambda: setattr(curve.keyframe_points[0], "interpolation", "BOUNCE")),
        ("obstacles", lambda: setattr(curve.keyframe_points[0], "easing", "EASE_IN")),
        ("obstacles", lambda: curve.modifiers.new("NOISE")),
        ("obstacles", lambda: setattr(curve.modifiers[0], "strength", 3)),
        ("obstacles", lambda: setattr(wall.scale, "z", 2)),
        ("ground", lambda: floor.data.vertices.foreach_set("co", np.arange(24) % 7)),
        ("ground", lambda: setattr(floor.footwork.prop, "friction", 0.1)),
        ("gravity", lambda: setattr(scene.gravity, "z", -1.62)),
    ]
    for kind, edit in edits:
        edit()
        seen.append(read_world(scene, 1, 50).digests())
        assert [name for name in seen[0] if seen[-1][name] != seen[-2][name]] == [kind], len(seen)


def test_a_crop_ignores_what_is_far_away_or_long_ago(scene):
    wall = odd_sets.keyed()
    far = add_obstacle("Far", (30, 0), (1, 1, 1))
    stage.slab("Floor", (0, 0, 0), (20, 20, 0.1))

    def crop():
        return read_world(scene, 1, 100).near(np.array([-5, -5]), np.array([5, 5])).during(30, 60)

    before = crop()
    far.location.y = 3
    stage.key(wall, "location", {1: (2, 3, 0), 70: (2, 0, 0), 90: (2, 0, 4)})
    assert crop().digest == before.digest and before.obstacles.names == ("Wall",)
    assert pickle.loads(pickle.dumps(before)).obstacles is before.obstacles
    nowhere = before.near(np.array([50, 50]), np.array([60, 60]))
    assert nowhere.terrain.heights(np.array([[55, 55, 1.0]])) == -np.inf


def test_characters_and_what_is_left_out_are_no_part_of_it(rig, scene):
    bpy.ops.footwork.setup_character()
    mug = odd_sets.plain()
    add_obstacle("Spoon", (0, 0), (1, 1, 1)).parent = mug
    add_obstacle("Hat", (0, 0), (1, 1, 1)).parent = rig
    for obj in rig.children:
        odd_sets.moved_to(obj, scene.footwork.obstacles)
    assert set(read_world(scene, 1, 9).obstacles.names) == {"Wall", "Spoon"}
    assert not read_world(scene, 1, 9, left_out=[mug]).pieces


def test_a_ground_of_which_nothing_renders_is_a_stand_in(scene):
    high = stage.slab("High", (0, 0, 1), (4, 4, 0.1))
    low = stage.slab("Low", (0, 0, 0.5), (4, 4, 0.1))
    point = np.array([[0, 0, 2.0]])
    high.hide_render = True
    assert read_terrain(scene).heights(point) == pytest.approx(0.5)
    low.hide_render = True
    assert read_terrain(scene).heights(point) == pytest.approx(1)


@pytest.mark.parametrize("how", ["linked", "instanced", "overridden"])
def test_a_set_from_another_file_is_read(scene, tmp_path, how):
    odd_sets.keyed_while_disabled()
    odd_sets.arrayed_for_renders().location.x = 3
    odd_sets.hidden_instance().location.x = 4
    bpy.data.libraries.write(str(tmp_path / "set.blend"), {scene.footwork.obstacles})
    scene = stage.fresh_scene()
    with bpy.data.libraries.load(str(tmp_path / "set.blend"), link=True) as (_, wanted):
        wanted.collections = ["Obstacles"]
    (collection,) = wanted.collections
    if how == "instanced":
        odd_sets.instance_of(collection)
    else:
        scene.collection.children.link(collection)
        if how == "overridden":
            scene.collection.children.unlink(collection)
            collection = collection.override_hierarchy_create(scene, bpy.context.view_layer)
        scene.footwork.obstacles = collection
    world = read_world(scene, 1, 40)
    assert len(world.movers(1, (0, 2))) == 1
    assert_as_rendered(world, 12)


def test_a_path_follows_its_modifiers_on_the_frame_asked_for(scene):
    curve = stage.poly_curve([(0, 0), (2, 0), (4, 0)])
    curve.data.bevel_depth = 0.1
    hook = curve.modifiers.new("Hook", "HOOK")
    hook.object = stage.empty("Handle")
    hook.vertex_indices_set([2])
    stage.key(hook.object, "location", {1: (0, 4, 0), 9: (0, -1, 0)})
    scene.frame_set(5)
    before = judge.file_state()
    assert read_path(curve, scene, 1) == pytest.approx(np.array([(0, 0, 0), (2, 0, 0), (4, 4, 0)]))
    assert judge.file_state() == before and not bpy.data.node_groups
    odd_sets.nodes_on(curve, "GeometryNodeTransform")[1][0].inputs["Translation"].default_value = (1, 0, 0)
    tree, (tube, circle) = odd_sets.nodes_on(curve, "GeometryNodeCurveToMesh", "GeometryNodeCurvePrimitiveCircle")
    tree.links.new(circle.outputs[0], tube.inputs["Profile Curve"])
    assert read_path(curve, scene, 9)[-1] == pytest.approx(np.array([5, -1, 0]))


def test_a_character_is_where_its_body_is(rig, scene):
    bpy.ops.footwork.setup_character()
    root = rig.pose.bones[0]
    stage.key(root, "location", {1: (0, 0, 0), 31: (3, 0, 0)})
    hips = judge.joints(rig, [rig.footwork.bones.pelvis], [1, 31])[:, 0, :2]
    for target in (rig, rig.children[0]):
        place = read_place(scene, target, "goal", 1, 500)
        assert place.points[[0, -1], :2] == pytest.approx(hips, abs=1e-4) and place.frames[-1] == 31
        assert place.facings == pytest.approx(-np.pi / 2, abs=1e-3) and np.abs(place.points[:, 2]).max() < 0.05
    body = read_body(scene, rig, 1, 500)
    assert (body.bounds[0] < hips).all() and (hips < body.bounds[1]).all()
    scene.frame_set(9)
    assert read_body(scene, rig, 1, 50).digest == body.digest
    stage.key(root, "location", {31: (4, 0, 0)})
    assert read_body(scene, rig, 1, 50).bounds[1, 0] == pytest.approx(body.bounds[1, 0] + 1, abs=1e-3)


@pytest.mark.slow
def test_a_control_rig_is_played_only_while_its_keys_last(rigify):
    assert Stillness().whole(rigify) == -np.inf
    stage.key(rigify.pose.bones["root"], "location", {1: (0, 0, 0), 31: (3, 0, 0)})
    body = read_body(bpy.context.scene, rigify, 1, 500_000)
    assert body.extents[-1, 0] - body.extents[0, 0] == pytest.approx(3, abs=1e-3)


@pytest.mark.parametrize(
    ("gravity", "unit", "wanted"),
    [((0, 0, -1.62), 1, 1.62), ((0, 0, -162), 0.01, 1.62), ((0, 0, -9.81), 0.01, 9.81), ((5, 0, 0), 1, 9.81)],
)
def test_gravity_is_in_metres(scene, gravity, unit, wanted):
    scene.gravity = gravity
    scene.unit_settings.scale_length = unit
    assert read_gravity(scene) == wanted


def test_endless_motion_is_refused_at_once_past_a_limit(scene):
    odd_sets.driven()
    with pytest.raises(FootworkError, match='"Wall" may move for over'):
        read_world(scene, 1, 500_000)
