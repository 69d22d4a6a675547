"""Things are taken and put down as a person does it, and held by their shape."""

import bpy
import numpy as np
import pytest
from footwork import api
from footwork.demo.sets import add_marker, add_obstacle, add_prop
from mathutils import Vector
from support import errands, judge, rigs, rooms, stage


def assert_acted(found, is_on_floor):
    assert found["dwell_s"] <= (2.4 if is_on_floor else 1.6) and (is_on_floor or found["trunk_tilt_deg"] <= 22), found
    assert found["touching"] >= 4 and found["opposed_deg"] >= 120 and found["inside_mm"] <= 3, found
    assert found["passing_mm"] <= 10 and not found["collisions"] and found["peak_acceleration"] <= 85, found
    assert max(found["slide_mm"], found["sink_mm"], found["hover_mm"]) <= 5, found


def errand(rig, names, seed):
    mug, furniture = errands.seeded(rig, seed, api.setup_character(rig).size)
    assert not api.solve_take([rig]).notes
    assert_acted(errands.figures(rig, names, mug, rig.footwork.beats[0], furniture), is_on_floor=not furniture)


@pytest.mark.slow
@pytest.mark.parametrize(("name", "seed"), [("human-female", 20), ("human-female", 23), ("AnimationLibrary", 21)])
def test_a_mug_is_taken_within_the_bands(name, seed):
    errand(*rooms.at_rest(name), seed)


@pytest.mark.slow
def test_rigify_takes_a_mug_within_the_bands(rigify):
    errand(rigs.add_gloves(rigify), rigs.RIGIFY_NAMES, 22)


@pytest.mark.slow
def test_a_mug_is_put_down_in_passing_after_the_eyes_and_in_one_move():
    rig, names = rooms.at_rest("human-female")
    tables = [add_obstacle("Table", (x, y, 0.7), (1.2, 0.8, 0.05)) for x, y in ((0, -2), (3.5, -0.5))]
    mug = errands.add_mug((-0.1, -1.7, 0.75))
    api.add_beat(rig, "PICK_UP", item=mug)
    api.add_beat(rig, "PUT_DOWN", item=mug, target=add_marker("Spot", (3.3, -0.8, 0.75)))
    api.add_beat(rig, "GO", target=add_marker("Mark", (6, -3, 0)))
    api.solve_take([rig])
    beat = rig.footwork.beats[1]
    assert_acted(errands.figures(rig, names, mug, beat, tables), is_on_floor=False)

    contact = errands.contact_of(rig, mug, beat)
    places = np.array(
        [mug.matrix_world.translation[:] for _ in judge.each_frame(rig, range(contact - 18, contact + 1))]
    )
    speeds = np.linalg.norm(np.diff(places, axis=0), axis=1)
    assert np.diff(speeds[speeds.argmax() :]).max() < 0.001
    head = rig.pose.bones["head" if "head" in rig.pose.bones else "Head"]
    bpy.context.scene.frame_set(contact - 17)
    facing = (rig.matrix_world @ head.matrix @ head.bone.matrix_local.inverted()).to_3x3() @ Vector((0, -1, 0))
    assert np.degrees(facing.angle(bpy.data.objects["Spot"].location - rig.matrix_world @ head.head)) < 30


def ball(place):
    bpy.ops.mesh.primitive_uv_sphere_add(radius=0.04, location=np.add(place, (0, 0, 0.04)))
    return bpy.context.object


THINGS = {  # how it is made, and the least digits that touch it
    "mug with a handle": (lambda place: errands.add_mug(place, handle=2.2), 4),
    "ball": (ball, 4),
    "phone": (lambda place: add_prop("Phone", place, (0.07, 0.14, 0.012), 0.5), 3),
    "book": (lambda place: add_prop("Book", place, (0.03, 0.15, 0.22), 0.3), 4),
    "crate": (lambda place: add_prop("Crate", place, (0.3, 0.22, 0.2)), 4),
}


@pytest.mark.slow
@pytest.mark.parametrize("kind", THINGS)
def test_the_fingers_close_on_the_things_own_surface(kind):
    rig, names = rooms.at_rest("human-female")
    table = add_obstacle("Table", (0, -1.5, 0.8), (1.4, 0.7, 0.05))
    make, least = THINGS[kind]
    thing = make((-0.1, -1.29, 0.85))
    beat = api.add_beat(rig, "PICK_UP", item=thing)
    api.solve_take([rig])
    found = errands.figures(rig, names, thing, beat, [table])
    assert found["touching"] >= least and found["inside_mm"] <= 3 and found["passing_mm"] <= 10, found
    assert not found["collisions"] and (kind == "crate" or found["opposed_deg"] >= 120), found


@pytest.mark.slow
def test_a_tired_character_reaches_more_slowly(rig):
    errands.seeded(rig, 21)
    frames = []
    for rig.footwork.style.speed in (1.0, 0.58):
        api.solve_take([rig])
        reach = rig.footwork.plan.planned["Reach"]
        frames.append(reach.frame_end - reach.frame_start)
    assert frames[1] > 1.15 * frames[0]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["kenney", "CesiumMan"])
def test_a_mitten_and_a_hand_with_no_fingers_touch_the_mug(name):
    rig, names = rooms.at_rest(name)
    size = api.setup_character(rig).size
    mug = errands.seeded(rig, 20, size)[0]
    api.solve_take([rig])
    bpy.context.scene.frame_set(rig.footwork.beats[0].frame_end)
    measure = judge.measure()
    body = judge.body(rig, names)
    skin = np.vstack([measure._vertices(mesh)[measure._weighted_to(mesh, rig, names[9])] for mesh in body.meshes()])
    assert min(measure._tree(mug).find_nearest(Vector(point))[3] for point in skin) < 0.008 * size
    assert judge.acting().grip(body, names[9], mug)["inside_mm"] <= 3


@pytest.mark.slow
def test_what_is_too_high_is_said_to_be(rig):
    add_obstacle("Shelf", (0, -2, 0), (1, 0.4, 2.6))
    api.add_beat(rig, "PICK_UP", item=add_prop("Mug", (0, -1.86, 2.6), (0.08, 0.08, 0.1)))
    with pytest.raises(api.FootworkError, match=r'"Mug" is 2.60 m above the floor, out of reach; lower it to 1.\d+ m'):
        api.solve_take(rig)


@pytest.mark.slow
def test_a_clip_of_picking_up_is_warped_to_the_item():
    rig, names = rooms.at_rest("human-female")
    mug = errands.seeded(rig, 23)[0]

    def free_elbow():
        assert not api.solve_take([rig]).notes
        contact = errands.contact_of(rig, mug, rig.footwork.beats[0])
        return np.diff(judge.joints(rig, ["upperarm_l", "lowerarm_l"], [contact])[0], axis=0)

    generated = free_elbow()
    api.add_clips(rig, stage.shared("data/everyday"), ["137_27_pick-floor.bvh"])
    assert judge.farthest(free_elbow(), generated) > 0.1, "this performer's free elbow goes up"
    found = errands.figures(rig, names, mug, rig.footwork.beats[0], [])
    assert found["touching"] >= 4 and found["inside_mm"] <= 3 and found["peak_acceleration"] <= 85, found
    assert max(found["slide_mm"], found["sink_mm"]) <= 5, found
