"""A body is measured from the skin that renders, at rest, and the same on every frame."""

import bpy
import numpy as np
import pytest
from footwork import api
from footwork.demo.sets import add_prop
from footwork.scene.rig.characters import read_character
from support import attire, judge, odd_sets, stage


def outlines(rig):
    return read_character(rig, bpy.context.scene).outlines


def skin_of(rig):
    return next(obj for obj in rig.children if obj.find_armature())


def test_cloth_and_animated_shapes_change_nothing(rig, scene):
    before = outlines(rig)
    skin = skin_of(rig)
    skin.shape_key_add()
    swollen = skin.shape_key_add()
    swollen.data.foreach_set("co", 2 * np.array([vertex.co for vertex in skin.data.vertices]).ravel())
    stage.key(swollen, "value", {1: 0, 4: 1})
    cache = skin.modifiers.new("Cloth", "CLOTH").point_cache
    cache.frame_end = 3
    bpy.ops.ptcache.bake_all()
    scene.frame_set(3)
    seen = judge.skin(rig, 3)
    state = judge.file_state()
    assert outlines(rig) == pytest.approx(before, abs=1e-6)
    assert judge.file_state() == state and cache.is_baked and np.array_equal(judge.skin(rig, 3), seen)


def test_a_disabled_skin_with_a_modifier_is_read_after_reopening(rig, reopen):
    rig.location = (5, 3, 0)
    skin = skin_of(rig)
    skin.modifiers.new("Displace", "DISPLACE").strength = 0.02
    bpy.context.view_layer.update()
    before = outlines(rig)
    skin.hide_viewport = True
    assert outlines(reopen()) == pytest.approx(before, abs=1e-6)


@pytest.mark.slow
def test_a_walk_in_baked_cloth_is_the_same_from_any_frame(rig, scene):
    bare = outlines(rig)
    cape = attire.Tailor(rig, read_character(rig, scene)).add("cape")
    cache = cape.modifiers.new("Cloth", "CLOTH").point_cache
    cache.frame_end = 100
    bpy.ops.ptcache.bake_all()
    scene.frame_set(100)
    fallen = judge.skin(rig, 100)[-1]
    assert fallen[2] < -3 and outlines(rig) == pytest.approx(bare, abs=1e-6)
    rig.footwork.goal = stage.empty("Goal", (0, -2, 0))
    api.walk_to(rig)
    assert cache.is_baked and judge.joints(rig, ["pelvis"], [scene.frame_end])[0, 0, 1] == pytest.approx(-2, abs=0.1)


@pytest.mark.slow
def test_the_full_mesh_is_what_walks_when_a_proxy_is_shown(rig, scene, reopen):
    rig.location, full = (5, 3, 0), skin_of(rig)
    before = outlines(rig)
    proxy = full.copy()
    proxy.scale, proxy.hide_render, full.hide_viewport = (1.5, 1.5, 1.1), True, True
    scene.collection.objects.link(proxy)
    rig = reopen()
    assert outlines(rig) == pytest.approx(before, abs=1e-6)
    rig.footwork.goal = stage.empty("Goal", (5, 1, 0))
    api.walk_to(rig)
    assert not api.check_motion(rig, 1, 90)


@pytest.mark.parametrize("how", ["excluded", "unrendered", "worn"])
def test_spare_boots_count_only_if_they_render(rig, scene, how):
    before = read_character(rig, scene).soles[0].ankle[2]
    spares = odd_sets.collection_in(scene.collection)
    for bone in ("foot.L", "foot.R"):
        boot = add_prop("Boot", (0, 0), (0.1, 0.3, 0.1), collection=spares)
        boot.parent, boot.parent_type, boot.parent_bone = rig, "BONE", bone
        bpy.context.view_layer.update()
        boot.matrix_world = np.eye(4).tolist()
        boot.matrix_world.translation = (rig.data.bones[bone].head_local.x, -0.05, -0.06)
    spares.hide_render = how == "unrendered"
    bpy.context.view_layer.layer_collection.children[spares.name].exclude = how == "excluded"
    rig.pose.bones["foot.L"].rotation_quaternion = (0.9, 0.4, 0, 0)
    assert read_character(rig, scene).soles[0].ankle[2] - before == pytest.approx(0.06 * (how == "worn"), abs=0.003)


@pytest.mark.slow
def test_the_skin_of_a_library_override_is_read(rig, tmp_path):
    skin_of(rig).modifiers.new("Subdivision", "SUBSURF")
    before = outlines(rig)
    rig = odd_sets.overridden(rig, tmp_path)
    rig.pose.bones["thigh.L"].rotation_quaternion = (0.9, 0.4, 0, 0)
    assert rig.data.library and outlines(rig) == pytest.approx(before, abs=1e-6)
