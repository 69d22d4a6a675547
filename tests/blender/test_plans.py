"""Behaviour plans, judged on the evaluated rig and mesh."""

import bpy
import numpy as np
import pytest
from footwork import api
from footwork.demo.sets import add_marker, add_obstacle
from footwork.scene.jobs import Running
from footwork.scene.live.route_view import dead_ends
from footwork.solvers.behaviour.guide import Guide
from footwork.solvers.behaviour.search import Effort, search
from support import clips, crowds, judge, plans, rooms, stage

NAMES = stage.PLAIN_NAMES


@pytest.fixture
def walker(rig):
    """Facing +X."""
    rig.rotation_euler.z = np.pi / 2
    return rig


def corridor(length=9):
    return [stage.slab("Floor", (length / 2, 0, 0), (length + 3, 1.6, 0.2))]


def hips(rig, frames):
    return judge.joints(rig, ["thigh.L", "thigh.R"], frames).mean(axis=1)


@pytest.mark.slow
@pytest.mark.parametrize(
    "folders", [(), ("locomotion-accad", "behaviours-accad", "behaviours-cmu")], ids=["generated", "mocap"]
)
@pytest.mark.parametrize("name", ["human-female", "mannequin"])
def test_the_course_is_ducked_jumped_waited_and_crawled(name, folders, scene):
    rig, names = plans.course(name)
    clips.give(rig, [each for folder in folders for each in clips.folder(folder)])
    bake, measure = plans.planned(rig), judge.measure()
    frames, body, obstacles = plans.frames_of(bake), judge.body(rig, names), scene.footwork.obstacles.objects
    assert plans.done(bake) >= {"Duck", "Jump", "Wait", "Crawl"} and not bake.notes
    assert not rooms.collisions(rig, names, frames, list(obstacles))
    for behaviour, first, last in bake.behaviours:
        judge.assert_planted(judge.record(rig, names, range(first, last + 1)), walking=behaviour not in ("Jog", "Jump"))
        if behaviour == "Crawl":
            judge.assert_planted(measure.record(body, range(first + 55, last - 55), [names[4], names[9]]))
            assert measure.skin_sink_mm(body, range(first, last, 3)) < 10
    off_mark, off_facing = rooms.arrival(rig, names, frames[-1], (*rig.footwork.goal.location.xy, -np.pi / 2))
    assert off_mark < 0.01 and off_facing < 5


def test_one_operator_plans_and_again_gives_the_same_keys_after_reopening(walker, reopen):
    wall, walker.footwork.goal = add_obstacle("Wall", (2, 0), (0.2, 2, 2)), stage.empty("Mark", (4, 0, 0))
    assert bpy.ops.footwork.plan() == {"FINISHED"}
    rows, first = walker.footwork.plan.planned, judge.keys(walker.footwork.bake)
    frames = range(1, rows[-1].frame_end + 1)
    take = judge.record(walker, NAMES, frames)
    judge.assert_planted(take)
    assert (rows[0].name, rows[-1].name) == ("Start", "Stop") and judge.measure().peak_acceleration(take) < 85
    assert not rooms.collisions(walker, NAMES, frames, [wall])
    assert max(rooms.arrival(walker, NAMES, frames[-1], (4, 0, -np.pi / 2)) / np.array([0.05, 5])) < 1
    rig = reopen()
    bpy.ops.footwork.plan(keep_start=True)
    assert judge.same_keys(judge.keys(rig.footwork.bake), first) and len(bpy.data.actions) == 1


@pytest.mark.parametrize("seed", [1, 2, 0, 3])
def test_the_cost_is_that_of_an_exhaustive_search(walker, seed):
    random = np.random.default_rng(seed)
    add_obstacle("Post", random.uniform((0.9, 0.2), (1.4, 0.7)), (0.2, 0.2, 1))
    plans.moving_box("Cart", {1: (1.4, -random.uniform(0.5, 2)), 50: (1.4, 4)}, (0.3, 0.3, 1))
    walker.footwork.plan.behaviours.turn_cost, walker.footwork.plan.behaviours.jog_cost = random.uniform(0.5, 3, 2)
    api.place_goal(walker, (random.uniform(2, 2.8), random.uniform(-0.8, 0), 0))
    _, query, guide = plans.searching(walker)
    cost = search(query, guide, 10**6, Effort()).cost
    assert (
        cost == pytest.approx(plans.exhaustive_cost(query, cost + 0.2)) and guide.left(query.start, query.node) <= cost
    )


def test_the_guide_never_overestimates_through_a_duck_and_a_crawl(walker):
    corridor()
    add_obstacle("Beam", (2.5, 0, 1.5), (0.2, 3, 0.2))
    add_obstacle("Tunnel", (6.5, 0, 1), (0.8, 3, 0.2))
    api.place_goal(walker, (9.5, 0, 0))
    _, query, guide = plans.searching(walker)
    lattice, blind = query.lattice, Guide(np.zeros_like(guide.by_cell), guide.layers, 0 * guide.by_node)
    outcome = search(query, blind, 10**6, Effort())
    assert search(query, guide, 10**6, Effort()).cost == pytest.approx(outcome.cost)
    cells = query.start + np.r_[0, np.cumsum(lattice.shifts[outcome.rows])][:-1]
    left = np.cumsum(lattice.prices(cells, np.array(outcome.rows))[::-1])[::-1]
    assert (guide.left(cells, lattice.sources[outcome.rows]) <= left + 1e-6).all()


@pytest.mark.slow
def test_shape_decides_and_the_animator_overrides(walker):
    corridor(7)
    beam, behaviours = add_obstacle("Beam", (3.5, 0, 1.5), (0.2, 3, 0.2)), walker.footwork.plan.behaviours
    api.place_goal(walker, (7, 0, 0))
    bake = plans.planned(walker)
    assert "Duck" in plans.done(bake) and not rooms.collisions(walker, NAMES, plans.frames_of(bake), [beam])
    beam.footwork.prop.passage = "CRAWL"
    assert plans.done(plans.planned(walker, frame_start=1)) & {"Duck", "Crawl"} == {"Crawl"}
    behaviours.use_crawl = False
    with judge.refused(r'blocked by "Beam" at x 3.4 m'):
        bpy.ops.footwork.plan(keep_start=True)
    assert 2 < dead_ends[walker.session_uid][-1, 0] < 3.4


def test_it_keeps_off_costly_ground_and_jogs_if_that_is_cheap(walker):
    stage.slab("Floor", (5, 0, 0), (14, 8, 0.2))
    stage.slab("Mud", (5, 0, 0.001), (3, 2, 0.1)).footwork.prop.cost = 5
    api.place_goal(walker, (10, 0, 0))
    walker.footwork.plan.behaviours.jog_cost = 1
    bake = plans.planned(walker)
    points = hips(walker, plans.frames_of(bake))
    assert "Jog" in plans.done(bake) and np.abs(points[np.abs(points[:, 0] - 5) < 1.3, 1]).min() > 0.85


def test_it_waits_for_a_cart_or_names_it_within_the_budget(walker):
    corridor(6)
    cart = plans.moving_box("Cart", {1: (3, 0), 150: (3, 0.1), 200: (3, 3)}, (1, 2, 1))
    api.place_goal(walker, (6, 0, 0))
    bake = plans.planned(walker)
    assert "Wait" in plans.done(bake) and not rooms.collisions(walker, NAMES, plans.frames_of(bake), [cart])
    stage.key(cart, "location", {200: (3, 0.2, 0)})
    bpy.context.scene.frame_set(1)
    walker.footwork.plan.budget = 5
    with judge.refused(r'no plan was found in [4-9],\d+ states.*"Cart" is in the way'):
        bpy.ops.footwork.plan()


def test_it_arrives_on_a_frame_by_waiting_or_jogging_or_says_why_not(walker):
    api.place_goal(walker, (12, 0, 0))
    walk = walker.footwork.walk
    walk.use_arrival = True
    for walk.arrival_frame, behaviour in ((450, "Wait"), (250, "Jog")):
        bake = plans.planned(walker, frame_start=1)
        assert bake.frame_end == walk.arrival_frame and behaviour in plans.done(bake)
    walk.arrival_frame = 61
    with judge.refused(r"in 2.0 s needs [56].\d m/s"):
        bpy.ops.footwork.plan(keep_start=True)


@pytest.mark.slow
def test_it_meets_a_goal_that_moves_and_then_does_its_next_tasks(walker):
    target = add_marker("Friend", (4, -3, 0))
    stage.key(target, "location", {1: (4, -3, 0), 600: (4, 6, 0)})
    api.add_task(walker, "GO", target)
    api.add_task(walker, "WAIT", seconds=2)
    api.add_task(walker, "GO", add_marker("Home", (0, 0, 0)))
    bake = plans.planned(walker)
    met, leaves = next((first, last) for name, first, last in bake.behaviours[::-1] if name == "Wait")
    points = hips(walker, [met, bake.frame_end])
    bpy.context.scene.frame_set(met)
    assert met < 260 and leaves - met >= 58 and judge.farthest(points[:, :2], [target.location.xy, (0, 0)]) < 0.06
    take = judge.record(walker, NAMES, plans.frames_of(bake))
    judge.assert_planted(take)
    assert judge.measure().peak_acceleration(take) < 85


@pytest.mark.slow
def test_an_action_of_the_rigs_own_becomes_a_behaviour():
    rig, names = rooms.at_rest("AnimationLibrary")
    api.place_goal(rig, (0, -12, 0))
    bpy.ops.footwork.add_behaviour(source="Walk_Formal_Loop")
    rig.footwork.plan.own_behaviours[0].cost = 0.2
    bake = plans.planned(rig)
    assert "Walk_Formal_Loop" in plans.done(bake)
    judge.assert_planted(judge.record(rig, names, plans.frames_of(bake)))


@pytest.mark.slow
def test_a_crowd_crosses_untouched_and_one_is_planned_again_alone(rig):
    assert bpy.ops.footwork.scatter(count=6) == {"FINISHED"}
    crowd = sorted(bpy.context.selected_objects, key=lambda obj: obj.name)
    x, y, _ = crowd[5].footwork.goal.location
    add_obstacle("Statue", (x, y), (0.5, 0.5, 2))
    result = api.plan(crowd)
    assert list(result.failures) == [crowd[5].name] and 'inside "Statue"' in result.failures[crowd[5].name]
    assert len({each.footwork.plan.pace for each in crowd}) == 6 and len(result.bakes) == 5
    others = [judge.keys(each.footwork.bake) for each in crowd[1:5]]
    crowd[0].footwork.goal.location.xy = -1.8 * crowd[0].location.xy
    stage.activate(crowd[0])
    bpy.ops.footwork.plan(keep_start=True)
    assert all(
        judge.same_keys(judge.keys(each.footwork.bake), keys) for each, keys in zip(crowd[1:5], others, strict=True)
    )
    assert not crowds.touching_pairs([rig, *crowd])
    judge.assert_planted(judge.record(crowd[3], NAMES, plans.frames_of(result.bakes[crowd[3].name])))


def test_a_cancelled_plan_changes_nothing(walker):
    api.place_goal(walker, (30, 0, 0))
    before = judge.file_state()
    Running(api.plan_job(walker)).cancel()
    assert judge.file_state() == before and not Running.active


@pytest.mark.parametrize("goal", [(0, 1, 0), (1.5, 0, 0), (2, 0, 0), (2.6, 0, 0)])
def test_a_short_way_has_no_detour(walker, goal):
    api.place_goal(walker, goal, 0.0)
    bake = plans.planned(walker)
    points = hips(walker, plans.frames_of(bake))
    assert (
        len(bake.behaviours) <= 3
        and np.linalg.norm(np.diff(points[::15], axis=0), axis=1).sum() < np.hypot(*goal[:2]) + 0.4
    )


def test_a_sill_is_stepped_over_and_costly_grass_is_walked_round(walker):
    corridor(6)
    sill = add_obstacle("Sill", (3, 0), (0.1, 3, 0.05))
    api.place_goal(walker, (6, 0, 0))
    bake = plans.planned(walker)
    assert "Step Over" in plans.done(bake) and not rooms.collisions(walker, NAMES, plans.frames_of(bake), [sill])
    bpy.context.scene.footwork.ground, sill.scale = None, (15, 0.5, 1)
    sill.footwork.prop.passage, sill.footwork.prop.cost = "IGNORE", 20
    assert np.abs(hips(walker, plans.frames_of(plans.planned(walker, frame_start=1)))[:, 1]).max() > 0.6


@pytest.mark.parametrize("travel", ["ROOT", "OBJECT"])
def test_copies_start_in_their_area_after_the_original_has_walked_away(rig, scene, travel):
    rig.footwork.travel = travel
    scene.frame_set(stage.walk(4)[-1])
    area = stage.empty("Area", (0, 9, 0))
    area.empty_display_size = 2.5
    places = [copy.matrix_world @ copy.pose.bones["pelvis"].head for copy in api.scatter(rig, 4, area)]
    assert np.abs(np.subtract(places, (0, 9, 0))[:, :2]).max() < 2.55 and np.ptp(places, axis=0)[2] < 0.01
