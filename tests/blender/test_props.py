"""Reading items and keying them, whatever else moves them."""

import bpy
import numpy as np
import pytest
from footwork.demo.sets import add_prop
from footwork.scene.keys.props import arrange_prop, prop_action, prop_digest
from footwork.scene.set.items import read_item
from footwork.solvers.manipulation.items import Item
from footwork.solvers.packing import digest, pack, unpack
from footwork.solvers.rotations import from_vectors
from support import judge, stage

LEG = 0.85


def plain(mug):
    pass


def quaternion_with_deltas(mug):
    mug.rotation_mode = "QUATERNION"
    mug.delta_location = 0.1, 0.2, 0
    mug.delta_rotation_quaternion = 0.8, 0, 0.6, 0
    mug.delta_scale = 1.2, 1, 0.9


def mirrored_with_deltas(mug):
    mug.rotation_mode = "ZXY"
    mug.scale.x = -1
    mug.delta_rotation_euler = 0.3, 0.2, 1


def axis_angle(mug):
    mug.rotation_mode = "AXIS_ANGLE"
    mug.rotation_axis_angle = 0.7, 0, 0.6, 0.8


def keyed_axis_angle(mug):
    mug.rotation_mode = "AXIS_ANGLE"
    stage.key(mug, "rotation_axis_angle", {1: (0, 0, 0, 1), 90: (1, 0, 0, 1)})


def keyed_late(mug):
    stage.key(mug, "location", {90: mug.location[:]})


def keyed_throughout(mug):
    stage.key(mug, "location", {1: mug.location[:], 90: (3, 1, 0)})
    stage.key(mug, "delta_location", {1: (0, 0, 0), 90: (0, 0, 1)})


def tray():
    found = stage.empty("Tray")
    stage.key(found, "location", {1: (0, 0, 0), 80: (2, 1, 0)})
    stage.key(found, "rotation_euler", {1: (0, 0, 0), 80: (0, 0, 2)})
    found.scale = 2, 2, 2
    return found


def on_a_moving_parent(mug):
    mug.parent = tray()


def constrained(mug):
    constraint = mug.constraints.new("COPY_TRANSFORMS")
    constraint.target = tray()
    constraint.influence = 0.75


def with_a_keyed_influence(mug):
    constraint = mug.constraints.new("COPY_LOCATION")
    constraint.target = tray()
    stage.key(constraint, "influence", {1: 1.0, 90: 0.5})


KINDS = [
    plain,
    quaternion_with_deltas,
    mirrored_with_deltas,
    axis_angle,
    keyed_axis_angle,
    keyed_late,
    keyed_throughout,
    on_a_moving_parent,
    constrained,
    with_a_keyed_influence,
]


def played(obj, frames):
    found = []
    for frame in frames:
        bpy.context.scene.frame_set(frame)
        found.append(np.array(obj.matrix_world))
    return np.array(found)


def flight(matrix, count):
    """From this matrix, through more than a full turn."""
    shares = np.linspace(0, 1, count)[:, None]
    matrices = np.tile(matrix, (count, 1, 1))
    matrices[:, :3, :3] = from_vectors(shares * (1, 2, 7)) @ matrix[:3, :3]
    matrices[:, :3, 3] += shares * (1, -2, 0.5)
    return matrices


def fly(mug, take, matrix, first, last):
    matrices = flight(matrix, last - first + 1)
    return (prop_action(mug, bpy.context.scene, take, first, matrices), first, last), matrices


def tracks(obj):
    strips = [(track, strip) for track in obj.animation_data.nla_tracks for strip in track.strips]
    return [(track.as_pointer(), strip.as_pointer(), strip.action, strip.extrapolation) for track, strip in strips]


@pytest.mark.parametrize("kind", KINDS)
def test_a_prop_is_moved_stays_where_it_is_left_and_is_given_back(scene, kind):
    mug = add_prop("Mug", (1, 2, 0.75), (0.07, 0.07, 0.12), 0.4)
    kind(mug)
    frames = range(1, 100)
    own = played(mug, frames)
    before = judge.file_state()
    read = read_item(mug, scene, 1, LEG)
    assert np.abs([read.on(frame).matrix for frame in frames] - own).max() < 1e-5
    assert digest(unpack(Item, pack(read))) == digest(read)

    known = prop_digest(mug, scene, 20, 40)
    strip, matrices = fly(mug, "a", own[19], 20, 40)
    arrange_prop(mug, "a", [strip])
    wanted = np.concatenate([own[:19], matrices, np.repeat(matrices[-1:], 59, axis=0)])
    if kind.__name__.startswith(("keyed", "with_a_keyed")):
        wanted[89:] = own[89:]
    assert np.abs(played(mug, frames) - wanted).max() < 1e-4
    left = read.left_at(matrices[-1], 40)
    assert np.abs([left.on(frame).matrix for frame in frames[40:]] - wanted[40:]).max() < 1e-4

    made = tracks(mug)
    for frame in (1, 30, 60):
        scene.frame_set(frame)
        assert digest(read_item(mug, scene, 1, LEG), prop_digest(mug, scene, 20, 40)) == digest(read, known)
        arrange_prop(mug, "a", [strip])
        assert tracks(mug) == made

    arrange_prop(mug, "a", [])
    bpy.data.actions.remove(strip[0])
    assert np.abs(played(mug, frames) - own).max() < 1e-6
    assert judge.file_state() == before


@pytest.mark.parametrize("kind", [plain, constrained])
def test_two_takes_hand_a_prop_back_and_forth(scene, kind):
    mug = add_prop("Mug", (1, 2, 0.75), (0.07, 0.07, 0.12))
    kind(mug)
    first, there = fly(mug, "a", played(mug, [10])[0], 10, 20)
    arrange_prop(mug, "a", [first])
    read = read_item(mug, scene, 1, LEG, after=["a"])
    assert read.free_from == 20 and np.abs(read.on(30).matrix - there[-1]).max() < 1e-4
    second, back = fly(mug, "b", there[-1], 30, 40)
    arrange_prop(mug, "b", [second])
    assert digest(read_item(mug, scene, 1, LEG, after=["a"])) == digest(read)
    third, again = fly(mug, "a", back[-1], 50, 60)
    last, onward = fly(mug, "a", again[-1], 60, 70)
    arrange_prop(mug, "a", [first, last])
    arrange_prop(mug, "a", [first, third, last])
    wanted = [there[5], there[-1], back[5], back[-1], again[5], onward[5], onward[-1]]
    assert np.abs(played(mug, [15, 25, 35, 45, 55, 65, 99]) - wanted).max() < 1e-4


def test_an_item_has_the_shape_of_its_modifiers_and_children_and_a_script_is_not_missed(scene):
    mug = add_prop("Mug", (1, 2, 0.75), (0.1, 0.1, 0.1))
    mug.location.x = 3
    assert read_item(mug, scene, 1, LEG).origin[0] == 3
    mug.modifiers.new("Array", "ARRAY").count = 3
    add_prop("Lid", (0, 0, 0.1), (0.1, 0.1, 0.1)).parent = mug
    assert np.ptp(read_item(mug, scene, 1, LEG).corners, axis=0) == pytest.approx((0.3, 0.1, 0.2), abs=1e-5)


def test_an_instance_of_a_collection_has_its_shape_even_if_it_is_disabled_in_viewports(scene):
    asset = bpy.data.collections.new("Asset")
    asset.instance_offset = 5, 0, 0
    add_prop("Mug", (5, 0, 0), (0.1, 0.2, 0.3), collection=asset)
    instance = stage.empty("Instance")
    instance.instance_type = "COLLECTION"
    instance.instance_collection = asset
    instance.location = 1, 1, 1
    for instance.hide_viewport in (False, True):
        corners = read_item(instance, scene, 1, LEG).corners
        assert np.r_[corners.min(axis=0), corners.max(axis=0)] == pytest.approx(
            (0.95, 0.9, 1, 1.05, 1.1, 1.3), abs=1e-5
        )
