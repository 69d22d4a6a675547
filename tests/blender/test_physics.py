"""Make Physical: that it is physics, and what it does to the rig."""

import bpy
import numpy as np
import pytest
from footwork import api
from footwork.api.common import measured
from footwork.demo.sets import add_obstacle
from footwork.scene.physics import saved_take
from support import judge, stage, stunts

NAMES = stage.PLAIN_NAMES


def centre_of_mass(rig, frames):
    character = measured(rig)
    stance, path = character.stance, []
    for _ in judge.each_frame(rig, frames):
        matrices = np.array([rig.matrix_world @ rig.pose.bones[name].matrix for name in stance.rig.names])[None]
        motion = character.figure_motion(
            matrices[..., :3, 3], matrices[..., :3, :3] @ stance.rig.axes.swapaxes(1, 2), 30
        )
        path.append(character.centre_of_mass(motion)[0])
    return np.array(path)


def test_a_walk_is_followed_joined_and_replayed_exactly_after_reopening(rig, reopen):
    stage.walk(3)
    frames = range(10, 106)
    before = judge.joints(rig, NAMES, frames)
    rig.footwork.physics.quality = "DRAFT"
    assert bpy.ops.footwork.simulate(frame_start=30, frame_end=48, seed=1) == {"FINISHED"}
    after, keys = judge.joints(rig, NAMES, frames), judge.keys(rig.footwork.physics_bake)
    apart = np.linalg.norm(after - before, axis=-1).max(axis=1)
    assert 0.003 < apart.max() < 0.12 and apart[:12].max() < 1e-4 and apart[-5:].max() < 1e-4
    assert judge.measure().feet(judge.record(rig, NAMES, frames))["slide_mm"] < 5
    assert judge.peak_acceleration(after) < 1.5 * judge.peak_acceleration(before)
    assert judge.measure().skin_sink_mm(judge.body(rig, NAMES), range(30, 49, 2)) < 20
    assert not stunts.workers_alive()

    rig = reopen()
    assert bpy.ops.footwork.replay_physics() == {"FINISHED"}
    assert judge.same_keys(judge.keys(rig.footwork.physics_bake), keys)
    rig.footwork.physics.blend = 0.5
    bpy.ops.footwork.replay_physics()
    assert judge.farthest(judge.joints(rig, NAMES, frames), (before + after) / 2) < 0.005

    add_obstacle("Brick", after[30, 2] * (1, 1, 0), (0.6, 0.6, 0.1))
    with judge.refused("what it touches on frame .* has changed"):
        bpy.ops.footwork.replay_physics()
    bpy.ops.footwork.remove_bake(kind="PHYSICS")
    assert judge.farthest(judge.joints(rig, NAMES, frames), before) < 1e-4


@pytest.mark.slow
def test_in_flight_the_centre_of_mass_is_ballistic_whatever_the_animation_does(rig):
    stage.key(rig, "location", {1: (0, 0, 3), 2: (0.1, 0, 3.05), 16: (1.5, 0, 3.75)})
    stage.key(rig.pose.bones["thigh.L"], "rotation_quaternion", {1: (1, 0, 0, 0), 12: (0.8, 0.6, 0, 0)})
    result, _, _ = stunts.simulated(rig, range(1, 17), samples=8)
    times, path = np.arange(16) / 30, centre_of_mass(rig, range(1, 17))
    curve = np.polyfit(times, path, 2)
    assert 2 * curve[0] == pytest.approx((0, 0, -9.81), abs=0.15)
    assert judge.farthest(np.vander(times, 3) @ curve, path) < 0.005
    assert 1 < result.lost_frame < 16 and "hangs in the air" in result.notes[0]


def test_assist_holds_up_what_physics_cannot_and_is_named(rig):
    rig.location.z = 1
    result, new, old = stunts.simulated(rig, range(1, 13), samples=8, assist=2)
    assert result.lost_frame is None and stunts.compare(new, old)["height_cm"] < 10
    assert "Assist helped with up to 200%" in result.notes[0] and "Assist" in rig.footwork.physics.outcome


@pytest.mark.slow
def test_no_strength_collapses_and_unsimulated_bones_keep_their_animation(rig, scene):
    finger = rig.pose.bones["hand.L"].children_recursive[-1]
    stage.key(finger, "rotation_quaternion", {1: (1, 0, 0, 0), 50: (0.9, 0.4, 0, 0)})
    scene.frame_set(25)
    turn, scene.frame_end = finger.rotation_quaternion.copy(), 60
    result, new, _ = stunts.simulated(rig, range(1, 61), strength=0)
    assert new.joints[-1, :2, 2].max() < 0.45 and result.lost_frame is None and not result.notes
    assert judge.measure().skin_sink_mm(judge.body(rig, NAMES), [50, 60]) < 20
    scene.frame_set(25)
    assert finger.rotation_quaternion[:] == pytest.approx(turn[:], abs=1e-5)


def test_a_limp_arm_hangs_while_the_rest_stands(rig):
    rig.footwork.physics.strengths.arms = 0
    _, new, old = stunts.simulated(rig, range(1, 16), samples=12)
    assert (old.joints[-1, [7, 13], 2] - new.joints[-1, [7, 13], 2]).min() > 0.08
    assert stunts.compare(new, old)["height_cm"] < 4


@pytest.mark.slow
def test_a_crate_stops_a_run_says_so_and_offers_the_part_before_it(rig):
    stage.walk(8, gait="RUN")
    frames = range(35, 66)
    later = range(78, 81)
    running = stunts.trace(rig, later).joints
    place = stunts.trace(rig, [50]).joints[0, 0]
    crate = add_obstacle('Crate "7"', (place[0] + 0.5, 0, 0), (0.6, 2, 1.3))
    result, new, old = stunts.simulated(rig, frames, samples=8)
    assert old.joints[-1, 0, 0] - new.joints[-1, 0, 0] > 0.5 and new.joints[:, 0, 0].max() < crate.location.x
    assert f"fails on frame {result.lost_frame}" in result.notes[0] and 'runs into "Crate "7""' in result.notes[0]
    assert bpy.ops.footwork.keep_what_worked() == {"FINISHED"}
    worked = 35 + saved_take(rig.footwork.physics).worked
    assert 37 < worked < 52 and f"35 to {worked} are simulated" in rig.footwork.physics.outcome
    kept = stunts.trace(rig, frames).joints
    assert judge.farthest(kept[: worked - 35], new.joints[: worked - 35]) < 0.01
    assert judge.farthest(stunts.trace(rig, later).joints, running) < 1e-4
    rig.footwork.physics.strength = 2
    again = api.replay_physics(rig)
    assert again.lost_frame is None and "simulate again for the other settings" in again.notes[-1]


@pytest.mark.slow
def test_feet_catch_up_in_the_air_and_what_follows_stays_moved(rig, scene):
    frames, scene.frame_end = stage.walk(4), 90
    end = stunts.trace(rig, [frames[-1] + 50]).joints
    api.add_push(rig, 36).force = 80
    _, new, old = stunts.simulated(rig, range(30, 55), join=30)
    assert not [each for each in api.check_motion(rig, 56, 90) if each.amount > 0.005]
    rig.footwork.physics.move_rest = True
    api.replay_physics(rig)
    before, last = (new.joints - old.joints)[-2:, [2, 8]].mean(axis=1) * (1, 1, 0)  # between the hips
    shift = last + 0.06 * 30 * (last - before)  # a walker keeps 0.06 s of the speed that it has gained
    assert np.linalg.norm(shift) > 0.02 > 4 * judge.farthest(stunts.trace(rig, [frames[-1] + 50]).joints, end + shift)


@pytest.mark.slow
def test_a_hover_is_named_and_its_trim_outlasts_solving_again(rig):
    stage.key(rig, "location", {1: (0, 0, 0), 16: (0, 0, 0), 22: (0, 0, 0.8), 40: (0, 0, 0.8)})
    assert "hangs in the air" in stunts.simulated(rig, range(1, 36))[0].notes[0]
    api.replay_physics(rig, what_worked=True)
    assert not api.solve_again().fallen and "the rest of the range" in rig.footwork.physics.outcome


@pytest.mark.parametrize("kind", ["moving", "scaled"])
def test_an_animated_obstacle_knocks_the_body_over(rig, kind):
    ram = add_obstacle("Ram", (-1.2, 0, 0.3), (1, 2, 1.2))
    if kind == "moving":
        stage.key(ram, "location", {1: (-1.0, 0, 0.3), 15: (0.3, 0, 0.3)})
    else:
        stage.key(ram, "scale", {1: (1.4, 1, 1), 15: (3.4, 1, 1)})
    _, new, _ = stunts.simulated(rig, range(1, 20), strength=0)
    assert abs(new.joints[2, 0, 0]) < 0.02 and 0.4 < new.joints[-1, 0, 0] < 2


def test_a_bowl_is_hollow(rig):
    bpy.ops.mesh.primitive_uv_sphere_add(radius=2, location=(0, 0, 2.3))
    stage.add_ground(bpy.context.object)
    stage.activate(rig).location.z = 0.4
    _, new, _ = stunts.simulated(rig, range(1, 50), strength=0, adapt=False)
    assert np.linalg.norm(new.joints[-1] - (0, 0, 2.3), axis=-1).max() < 2 and new.joints[-1, 0, 2] < 0.75


@pytest.mark.slow
def test_a_push_moves_the_body_and_is_not_seen_coming(rig, scene):
    _, calm, _ = stunts.simulated(rig, range(1, 19), samples=8)
    unpushed = saved_take(rig.footwork.physics).controls.states
    scene.frame_set(11)
    bpy.ops.footwork.add_push()
    stage.activate(rig.footwork.physics.pushes[0].arrow)
    assert bpy.ops.footwork.simulate(frame_start=1, frame_end=18) == {"FINISHED"}
    pushed = stunts.trace(rig, range(1, 19))
    assert np.array_equal(saved_take(rig.footwork.physics).controls.states[:4], unpushed[:4])
    assert judge.farthest(pushed.joints[:8], calm.joints[:8]) < 0.005  # the feet are planted over the whole range
    assert calm.joints[-1, 1, 0] - pushed.joints[-1, 1, 0] > 0.04
    stage.activate(rig)
    bpy.ops.footwork.remove_push(index=0)
    assert not any("Push" in name for name in bpy.data.objects.keys())  # noqa: SIM118


@pytest.mark.slow
@pytest.mark.parametrize("search", ["GREEDY", "DIVERSIFIED"])
def test_the_search_of_the_source_follows_a_walk(rig, search):
    stage.walk(3)
    result, new, old = stunts.simulated(rig, range(30, 43), search=search, samples=70, windows="CONTACTS")
    assert result.lost_frame is None and 0.3 < stunts.compare(new, old)["error_cm"] < 8


def test_what_cannot_be_simulated_is_refused(rig):
    for options, pattern in (({"frame_end": 2}, "cannot be simulated"), ({"frame_end": 10**6}, "120 seconds")):
        with judge.refused(pattern):
            bpy.ops.footwork.simulate(frame_start=1, **options)
    with judge.refused("no saved controls"):
        bpy.ops.footwork.replay_physics()
    rig.footwork.physics.controls = rig.footwork.physics.outcome = "UEsDBA=="
    with judge.refused("damaged"):
        bpy.ops.footwork.replay_physics()
    api.add_push(rig, 5)
    bpy.data.objects.remove(rig.footwork.physics.pushes[0].arrow)
    with judge.refused("lost its arrow"):
        bpy.ops.footwork.simulate(frame_start=1, frame_end=20)
