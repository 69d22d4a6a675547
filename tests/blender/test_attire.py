"""Hair, clothes and weapons are told from the body, and the animator can correct that."""

import json

import bpy
import numpy as np
import pytest
from footwork import api
from footwork.api import Thing
from footwork.demo.sets import add_obstacle, add_prop
from support import attire, judge, odd_sets, rigs, stage

footwork = bpy.ops.footwork
KINDS = ("gown", "skirt", "cape", "sword", "hair")


def figures(character):
    """The sole, the mass, the spread of the arms, and the depth and width of the body."""
    sole, points = character.soles[0], character.outlines + character.stance.figure.heads[:, None]
    return [sole.length, sole.width, character.masses.sum(), character.arm_spread, *np.ptp(points, axis=(0, 1))[:2]]


def dressed(rig, kind, **options):
    return attire.Tailor(rig, api.setup_character(rig)).add(kind, **options)


def hang(rig, bone, name, place, size):
    prop = add_prop(name, place, size)
    bpy.context.view_layer.update()
    matrix = prop.matrix_world.copy()
    prop.parent, prop.parent_type, prop.parent_bone = rig, "BONE", bone
    bpy.context.view_layer.update()
    prop.matrix_world = matrix
    stage.activate(rig)
    return prop


@pytest.mark.parametrize("how", ["own bones", "joined", "own mesh"])
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("name", ["mannequin", "Rogue", "CesiumMan"])
def test_with_no_names_it_changes_no_bone_and_no_measure(name, kind, how):
    rig = stage.load_character(name)[0]
    rigs.number_bones(rig)
    bare = api.setup_character(rig, detect_again=True)
    bones = rig.footwork.found
    dressed(rig, kind, on_own_bones=how == "own bones", is_joined=how != "own mesh")
    character = api.setup_character(rig, detect_again=True)
    assert json.loads(rig.footwork.found)["bones"] == json.loads(bones)["bones"]
    assert figures(character) == pytest.approx(figures(bare), rel=0.05)
    assert character.attire.keys() - bare.attire.keys()


@pytest.mark.parametrize("name", ["mannequin", *stage.RIGS])
def test_no_skin_of_a_plain_body_is_left_out(name):
    rig = stage.load_character(name)[0]
    assert {thing.name for thing in api.attire_of(rig)} == {obj.name for obj in rig.children if obj.parent_bone}


def test_a_gown_with_no_legs_under_it_is_still_no_flesh(rig):
    bare = figures(api.setup_character(rig))
    body = dressed(rig, "gown", is_joined=True)
    attire.delete_skin(body, ["thigh.L", "shin.L", "thigh.R", "shin.R"], before=len(body.data.vertices) - 96)
    assert figures(api.setup_character(rig)) == pytest.approx(bare, rel=0.2)


@pytest.mark.parametrize(
    ("low", "high", "scale"),
    [(0.85, 1.4, (1.6, 2.6, 1)), (0, 0.09, (1, 2.2, 1)), (1.55, 2, (3, 3, 1))],
    ids=["a fat belly", "long shoes", "a huge head"],
)
def test_an_odd_build_is_no_attire(rig, low, high, scale):
    mass = api.setup_character(rig).masses.sum()
    for vertex in rig.children[0].data.vertices:
        if low <= vertex.co.z < high and abs(vertex.co.x) < 0.17:
            vertex.co = np.multiply(vertex.co, scale)
    character = api.setup_character(rig)
    assert not character.attire and character.masses.sum() > mass


def test_a_rigid_head_is_body_a_pack_is_solid_and_a_staff_is_loose(rig):
    attire.delete_skin(rig.children[0], ["head"])
    hang(rig, "head", "Cube", (0, 0, 1.55), (0.25, 0.25, 0.25))
    hang(rig, "chest", "Pack", (0, 0.25, 1.1), (0.25, 0.25, 0.35))
    hang(rig, "hand.R", "Staff", (-0.8, 0, 0.6), (0.04, 0.04, 1.6))
    assert api.attire_of(rig) == {Thing("MESH", "Pack"): "SOLID", Thing("MESH", "Staff"): "LOOSE"}
    character = api.setup_character(rig)
    assert character.outlines[..., 0].min() > -0.2 and character.dressed_outlines[..., 0].min() < -0.35


@pytest.mark.slow
def test_a_gown_goes_through_a_door_until_it_is_made_solid(rig):
    gown = dressed(rig, "gown")
    gown.scale = (1.3, 1.3, 1)
    for side in (1, -1):
        add_obstacle("Wall", (side * 2.45, -2), (4, 0.2, 2.2))
    stage.slab("Floor", (0, -2, 0), (6, 8, 0.1))
    rig.footwork.goal = stage.empty("Goal", (0, -4, 0))
    stage.activate(rig)
    api.walk_to(rig)
    assert not api.stale_reasons(rig)
    footwork.count_as(kind="MESH", name=gown.name, counts_as="SOLID")
    assert "the character" in api.stale_reasons(rig)[rig.footwork.beats[0].uid]
    with pytest.raises(RuntimeError, match=r"gap|narrow|wide"):
        footwork.solve_take()


@pytest.mark.slow
def test_it_is_corrected_both_ways_and_detect_again_drops_that(rig):
    bare = api.setup_character(rig).masses.sum()
    body = dressed(rig, "gown", is_joined=True)
    (gown,) = api.attire_of(rig)
    assert gown == Thing("PART", body.name, "legs")
    assert api.count_as(rig, [gown], "BODY").masses.sum() > 1.3 * bare
    assert api.count_as(rig, [gown], None).masses.sum() == pytest.approx(bare, rel=0.02)
    group = body.vertex_groups.new(name="Hat")
    group.add([vertex.index for vertex in body.data.vertices if vertex.co.z > 1.7], 1, "REPLACE")
    stage.activate(body)
    footwork.count_as(kind="GROUP", counts_as="LOOSE")
    stance = (character := api.setup_character(rig)).stance
    assert character.outlines[stance.head, :, 2].max() == pytest.approx(1.7 - 1.59, abs=0.01)
    footwork.setup_character(detect_again=True)
    assert api.attire_of(rig) == {gown: "LOOSE"}


def test_selected_bones_are_no_longer_taken_for_limbs(rig):
    stage.activate(rig)
    bpy.ops.object.mode_set(mode="POSE")
    bpy.ops.pose.select_all(action="DESELECT")
    with judge.refused("select bones"):
        footwork.count_as()
    for bone in (rig.pose.bones[f"upper_arm.{side}"] for side in "LR"):
        (bone if hasattr(bone, "select") else bone.bone).select = True
    footwork.count_as(counts_as="LOOSE")
    assert not rig.footwork.bones.left_hand and Thing("BONE", "upper_arm.L") in api.attire_of(rig)
    api.count_as(rig, api.attire_of(rig), None)
    assert rig.footwork.bones.left_hand == "hand.L"
    with judge.refused('no bone "tail"'):
        footwork.count_as(kind="BONE", name="tail")


@pytest.mark.slow
def test_corrections_follow_renaming_and_go_into_presets(rig, tmp_path, reopen):
    dressed(rig, "hair", on_own_bones=True, is_joined=True)
    gown = dressed(rig, "gown")
    mass = api.count_as(rig, [Thing("MESH", gown.name), Thing("BONE", "Bone")], "BODY").masses.sum()
    api.save_preset(rig, tmp_path / "hero.json")
    api.setup_character(rig, detect_again=True)
    gown.name += ".001"
    api.load_preset(rig, tmp_path / "hero.json")
    assert list(api.attire_of(rig).values()).count("BODY") == 2
    api.setup_character(rig, detect_again=True)
    api.count_as(rig, [Thing("MESH", gown.name), Thing("BONE", "Bone")], "BODY")
    gown.name, rig.data.bones["Bone"].name = 'Jo\'s "ドレス"', "髪"
    assert api.setup_character(reopen()).masses.sum() == pytest.approx(mass)


@pytest.mark.slow
def test_a_library_override_keeps_its_own_corrections(rig, tmp_path, reopen):
    name = dressed(rig, "gown").name
    api.count_as(rig, [Thing("MESH", name)], "SOLID")
    stage.activate(odd_sets.overridden(rig, tmp_path))
    footwork.count_as(kind="MESH", name=name, counts_as="BODY")
    assert api.attire_of(reopen()) == {Thing("MESH", name): "BODY"}
