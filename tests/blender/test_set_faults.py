"""Odd sets and bad numbers, through every tool that they can touch."""

import bpy
import numpy as np
import pytest
from footwork import api
from footwork.demo.sets import add_obstacle, add_prop
from footwork.scene.live.prints import Live
from footwork.solvers.arrays import spans
from mathutils import Vector
from support import judge, odd_sets, stage

footwork = bpy.ops.footwork
MOON = 1.62


def name_of(function):
    return function.__name__


def frames_of(bake):
    return range(bake.frame_start, bake.frame_end + 1)


def hips(rig, frames):
    return judge.joints(rig, [rig.footwork.bones.pelvis], frames)[:, 0]


def hits(rig, frames):
    return {fault.subject for fault in api.check_motion(rig, frames[0], frames[-1]) if fault.kind == "COLLISION"}


def walk_to(rig):
    api.place_goal(rig, (4, 0, 0))
    return frames_of(api.walk_to(rig, frame_start=1))


def plan(rig):
    api.place_goal(rig, (4, 0, 0))
    return frames_of(api.plan([rig], frame_start=1).bakes[rig.name])


def footprints(rig):
    api.footprints_from_curve(rig, stage.poly_curve([(0, 0), (4, 0)]))
    return frames_of(api.bake_footprints(rig))


def passes_at(rig, frames):
    """How far from the straight way the hips are as they pass the wall."""
    path = hips(rig, frames)
    assert np.hypot(*(path[-1, :2] - (4, 0))) < 0.1
    return abs(path[np.abs(path[:, 0] - 2).argmin(), 1])


@pytest.mark.slow
@pytest.mark.parametrize("tool", [walk_to, plan], ids=name_of)
@pytest.mark.parametrize("build", odd_sets.STANDING[1:] + odd_sets.MOVING + [odd_sets.baked_cloth], ids=name_of)
def test_a_walk_goes_round_what_renders(rig, build, tool):
    build()
    frames = tool(rig)
    assert passes_at(rig, frames) > 1.1 and not hits(rig, frames)


@pytest.mark.slow
@pytest.mark.parametrize("tool", [walk_to, plan], ids=name_of)
@pytest.mark.parametrize("build", [*odd_sets.ABSENT, odd_sets.ignored], ids=name_of)
def test_a_walk_goes_through_what_does_not_render_or_is_ignored(rig, build, tool):
    build()
    frames = tool(rig)
    assert passes_at(rig, frames) < odd_sets.SIZE[1] / 2 and not hits(rig, frames)


WALLS = odd_sets.STANDING[1:] + odd_sets.MOVING + [odd_sets.cloth, odd_sets.baked_cloth, odd_sets.baked_rigid_body]
NO_WALLS = [*odd_sets.ABSENT, odd_sets.ignored]


@pytest.mark.parametrize("build", WALLS + NO_WALLS, ids=name_of)
def test_check_motion_agrees_on_what_is_there_and_when(rig, build):
    stage.key(rig, "location", {25: (1, 0, 0), 35: (3, 0, 0)})
    build()
    assert hits(rig, range(25, 36)) == ({"Wall"} if build in WALLS else set())
    if build in odd_sets.MOVING:
        stage.key(rig, "location", {1: (2, 0, 0), 9: (2, 0, 0)})
        assert not hits(rig, range(1, 9))


@pytest.mark.slow
@pytest.mark.parametrize(
    "build",
    [odd_sets.disabled_instance, odd_sets.following_a_path, odd_sets.hooked, odd_sets.ignored, odd_sets.excluded],
    ids=name_of,
)
def test_physics_agrees(rig, build):
    frames = footprints(rig)
    build()
    path = hips(rig, frames)
    first, last = (frames[np.abs(path[:, 0] - x).argmin()] for x in (1.2, 2.5))
    api.simulate(rig, first, last)
    assert (hips(rig, [last - 4])[0, 0] < 1.95) == (build in WALLS)


@pytest.mark.parametrize("build", [odd_sets.disabled_instance, odd_sets.ignored, odd_sets.excluded], ids=name_of)
def test_scatter_agrees(rig, scene, build):
    build().scale = (3, 3, 1)
    area = add_prop("Area", (2, 0), (0.8, 5, 0.01))
    if build in WALLS:
        with pytest.raises(api.FootworkError, match="room for 0"):
            api.scatter(rig, 1, area=area)
    else:
        assert api.scatter(rig, 1, area=area)[0].matrix_world.translation.x == pytest.approx(2, abs=0.45)


@pytest.mark.parametrize("is_there", [True, False])
def test_prints_clicks_and_planting_agree_on_the_ground(rig, scene, is_there):
    stage.slab("Floor", (0, 0, 0), (20, 20, 0.1))
    collection = bpy.data.collections.new("Kit")
    add_prop("Step", (3, 0), (3, 3, 0.1), collection=collection)
    step = odd_sets.moved_to(odd_sets.instance_of(collection), odd_sets.collection_in(scene.footwork.ground))
    step.location.x = 0
    step.hide_viewport = is_there
    step.users_collection[0].hide_render = not is_there
    level = 0.1 * is_there
    frames = footprints(rig)
    assert stage.prints_of(rig)[0].positions[-1, 2] == pytest.approx(level, abs=1e-4)
    live = Live()
    live.refresh(rig, scene)
    assert live.snapshot.prints.positions[-1, 2] == pytest.approx(level, abs=1e-4)
    api.GroundPicker(rig).place_goal(rig, Vector((3, 0, 5)), Vector((0, 0.1, -1)))
    assert rig.footwork.goal.location.z == pytest.approx(level, abs=1e-4)
    api.plant_feet(rig, frames[-20], frames[-1])
    assert judge.skin(rig, frames[-1])[:, 2].min() == pytest.approx(level, abs=0.005)


@pytest.mark.slow
@pytest.mark.parametrize("tool", [walk_to, plan], ids=name_of)
def test_the_playhead_changes_nothing(scene, tool):
    paths = []
    for playhead in (1, 200):
        scene = stage.fresh_scene()
        rig = stage.load_character("mannequin")[0]
        stage.key(add_obstacle("Box", (2, 0), (1, 1, 1)), "location", {180: (2, 0, 0), 190: (2, 9, 0)})
        scene.frame_set(playhead)
        frames = tool(rig)
        paths.append(hips(rig, frames))
    assert np.array_equal(*paths) and not hits(rig, frames)


def test_prints_follow_a_hooked_path(rig):
    curve = stage.poly_curve([(0, 0), (2, 0), (4, 0)])
    hook = curve.modifiers.new("Hook", "HOOK")
    hook.object = stage.empty("Handle")
    hook.vertex_indices_set([2])
    hook.object.location = (0, 2, 0)
    api.footprints_from_curve(rig, curve)
    assert stage.prints_of(rig)[0].positions[-2:, :2].mean(axis=0) == pytest.approx(np.array([4, 2]), abs=0.05)


@pytest.mark.slow
@pytest.mark.parametrize("is_solid", [False, True])
@pytest.mark.parametrize("tool", [walk_to, plan, footprints], ids=name_of)
def test_a_band_of_flipped_faces_is_walked(rig, tool, is_solid):
    bpy.ops.mesh.primitive_grid_add(x_subdivisions=12, y_subdivisions=12, size=12)
    floor = stage.add_ground(bpy.context.object)
    if is_solid:
        floor.modifiers.new("Solidify", "SOLIDIFY").thickness = 0.2
        bpy.ops.object.modifier_apply(modifier="Solidify")
    for face in floor.data.polygons:
        if 1 < face.center.x < 3 and face.center.z > -0.01:
            face.flip()
    frames = tool(stage.activate(rig))
    assert passes_at(rig, frames) < 1 and not api.check_motion(rig, frames[0], frames[-1])


def drag(rig):
    api.drag_joint(rig, "hand.L", (0, 0, 0.1))


def pins(rig):
    api.add_pin(rig, "hand.L")
    api.bake_pins(rig, 1, 10)


def plant(rig):
    api.plant_feet(rig, 1, 30)


def follow_through(rig):
    api.follow_through(rig, ["neck", "head", "forearm.L"], 1, 30)


def check(rig):
    api.check_motion(rig, 1, 10)


def simulate(rig):
    api.simulate(rig, 1, 16)


def scatter(rig):
    api.scatter(rig, 1)


TOOLS = [walk_to, plan, footprints, drag, pins, plant, follow_through, check, simulate, scatter]


@pytest.mark.parametrize("bone", ["head", "hand.R"])
@pytest.mark.parametrize("tool", TOOLS, ids=name_of)
def test_a_bone_scaled_to_nothing_stays_hidden(rig, tool, bone):
    rig.pose.bones[bone].scale = (0, 0, 0)
    if tool in (plant, follow_through):
        footprints(rig)
    tool(rig)
    assert np.isfinite(judge.skin(rig, 8)).all() and rig.pose.bones[bone].scale.length == 0


@pytest.mark.parametrize("value", [np.nan, np.inf])
@pytest.mark.parametrize("where", ["rig", "bone", "ground", "vertex"])
@pytest.mark.parametrize("tool", TOOLS, ids=name_of)
def test_a_bad_number_gets_a_sentence(rig, tool, where, value):
    floor = stage.slab("Floor", (0, 0, 0), (20, 20, 0.1))
    if where == "vertex":
        floor.data.vertices.foreach_set("co", np.full(24, value))
    elif where == "bone":
        rig.pose.bones.foreach_set("scale", np.r_[np.ones(3 * len(rig.pose.bones) - 1), value])
    else:
        [row] = [at for at, obj in enumerate(bpy.data.objects) if obj == (rig if where == "rig" else floor)]
        places = np.array([obj.location for obj in bpy.data.objects])
        places[row, 0] = value
        bpy.data.objects.foreach_set("location", places.ravel())
    for obj in (rig, floor):
        obj.update_tag()
    bpy.context.view_layer.update()
    with pytest.raises(api.FootworkError, match="not a number") as caught:
        tool(rig)
    assert ("Floor" if where in ("ground", "vertex") else rig.name) in str(caught.value)


@pytest.mark.parametrize("where", ["goal", "waypoint", "obstacle", "path"])
def test_a_bad_number_in_what_is_asked_gets_a_sentence(rig, where):
    api.place_goal(rig, (4, 0, 0))
    things = {
        "goal": rig.footwork.goal,
        "waypoint": api.add_waypoint(rig, (1, 1, 0)),
        "obstacle": odd_sets.plain(),
        "path": stage.poly_curve([(0, 0), (4, 0)]),
    }
    things[where].location.x = np.nan
    with pytest.raises(api.FootworkError, match=f'"{things[where].name}".* not a number'):
        api.footprints_from_curve(rig, things["path"]) if where == "path" else api.walk_to(rig)


@pytest.mark.parametrize("where", ["print", "pin", "area"])
def test_a_bad_number_in_a_handle_gets_a_sentence(rig, where):
    prints = api.footprints_from_curve(rig, stage.poly_curve([(0, 0), (2, 0)]))
    obj, tool = {
        "print": (prints[3], lambda: api.bake_footprints(rig)),
        "pin": (api.add_pin(rig, "hand.L").handle, lambda: api.solve_pose(rig)),
        "area": (area := add_prop("Area", (5, 0), (4, 4, 0.1)), lambda: api.scatter(rig, 1, area=area)),
    }[where]
    obj.location.x = np.nan
    bpy.context.view_layer.update()
    with pytest.raises(api.FootworkError, match=f'"{obj.name}".* not a number'):
        tool()


def test_jumps_fly_under_the_gravity_of_the_scene(rig, scene):
    scene.gravity.z = -MOON
    api.footprints_from_curve(rig, stage.poly_curve([(0, 0), (1.2, 0)]), "JUMP")
    bake = api.bake_footprints(rig)
    frames = frames_of(bake)
    heights = np.array([(skin[:, 2].min(), skin[:, 2].mean()) for skin in (judge.skin(rig, at) for at in frames)])
    start, stop = max(spans(heights[:, 0] > 0.01), key=np.ptp)
    assert not bake.notes and stop - start > 20
    assert -2 * np.polyfit(np.arange(start, stop) / 30, heights[start:stop, 1], 2)[0] == pytest.approx(MOON, rel=0.25)


@pytest.mark.slow
def test_a_simulated_body_falls_under_the_gravity_of_the_scene(rig, scene):
    scene.gravity.z = -MOON
    stage.key(rig, "location", {1: (0, 0, 3), 40: (0, 0, 3)})
    api.simulate(rig, 1, 31)
    frames = np.arange(8, 22)
    assert -2 * np.polyfit(frames / 30, hips(rig, frames)[:, 2], 2)[0] == pytest.approx(MOON, rel=0.25)
