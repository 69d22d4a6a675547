"""Creatures: finding their body plan, their gaits, and their takes."""

import bpy
import numpy as np
import pytest
from footwork import api
from footwork.demo.sets import add_ground, add_obstacle, add_prism, add_prop, stair_profile
from support import creatures, judge, rigs, stage, takes
from support.creatures import assert_planted, middle

# Stance share, and the phases of the right hind, the left fore and the right fore.
GAITS = {
    "WALK": ((0.58, 0.75), (0.5, 0.2, 0.7)),
    "TROT": ((0.42, 0.46), (0.49, 0.44, 0.94)),
    "PACE": ((0.4, 0.55), (0.5, 0, 0.5)),
    "CANTER": ((0.35, 0.45), (0.3, 0.3, 0.55)),
    "GALLOP": ((0.25, 0.4), (0.1, 0.26, 0.38)),
}


@pytest.mark.parametrize("named", [True, False])
@pytest.mark.parametrize(
    ("name", "count", "thigh", "has"),
    [
        ("fox", 4, "Back_Leg_Upper_L", "a tail"),
        ("Fox", 4, "b_LeftLeg01_015", "a tail"),
        ("dog", 4, "Back_Leg_Upper_L", "a tail"),
        ("horse", 4, "back_leg_upper_l", "a tail"),
        ("rex", 2, "Back_Leg_Upper_L", "a tail"),
        ("bird", 2, "LowerLeg_L", "a tail and wings"),
        ("spider", 8, "leg_d_1_l", "a tail"),
    ],
)
def test_set_up_finds_the_body_plan_and_it_walks(name, count, thigh, has, named):
    rig = creatures.load(name)
    thigh = thigh if named else rigs.number_bones(rig)[thigh]
    assert bpy.ops.footwork.setup_character() == {"FINISHED"}
    assert f"Faces -Y, on {count} legs" in rig.footwork.summary and f"Has {has}" in rig.footwork.summary
    assert creatures.leg_names(api.setup_character(rig))[0][0] == thigh
    creatures.go(rig, 3, 0.5)
    assert not api.solve_take(rig).notes and not api.solve_take(rig).count
    assert_planted(rig)


@pytest.mark.slow
@pytest.mark.parametrize("gait", GAITS)
@pytest.mark.parametrize("name", ["fox", "horse", "Fox"])
def test_each_gait_has_its_footfalls_and_its_stride(name, gait):
    rig = creatures.load(name)
    bpy.context.scene.render.fps = 60
    beat = creatures.go(rig, {"WALK": 12, "TROT": 25, "PACE": 25}.get(gait, 70), gait=gait)
    api.solve_take(rig)
    take = creatures.record(rig, range(int(0.33 * beat.frame_end), int(0.62 * beat.frame_end)))
    shares, phases, stride = creatures.footfalls(take)
    (least, most), wanted = GAITS[gait]
    assert least - 0.08 < shares.min() and shares.max() < most + 0.08
    assert np.abs((phases[1:] - wanted + 0.5) % 1 - 0.5).max() < 0.08
    hips = 0.85 / take.scale
    speed = np.linalg.norm(take.legs[-1, 0, 0] - take.legs[0, 0, 0]) * 60 / (len(take.legs) - 1)
    assert stride / hips == pytest.approx(2.3 * (speed**2 / 9.81 / hips) ** 0.3, rel=0.25)
    judge.assert_planted(take, walking=gait == "WALK")


@pytest.mark.slow
@pytest.mark.parametrize(("ground", "kind"), [("slope", "GO"), ("stairs", "GO"), ("stairs", "FOOTPRINTS")])
@pytest.mark.parametrize("name", [*creatures.FILES, "hound", *creatures.RIGIFY])
def test_it_goes_up_and_down(name, ground, kind):
    rig = creatures.load(name)
    size = api.setup_character(rig).leg
    up = np.array([(3, 0), (6, 0.8)]) if ground == "slope" else stair_profile(3, 5, 0.6, 0.16)
    down = (2 * up[-1, 0] + 3, 0) + up[::-1] * (-1, 1)
    floor = add_ground(add_prism("Floor", size * np.vstack([(-5, 0), up, down, (24, 0)]), 10 * size))
    floor.rotation_euler.z = -np.pi / 2
    if kind == "GO":
        creatures.go(rig, 18)
    else:
        api.add_beat(rig, kind, curve=creatures.curve(rig, (0, 0), (18, 0)))
    api.solve_take(rig)
    assert_planted(rig, [floor])
    assert creatures.wrong_bends(rig, takes.frames_of(rig)[::3]) < 1
    assert creatures.nearest_legs(rig, takes.frames_of(rig)) > 0.05


@pytest.mark.parametrize("seed", range(16))
def test_any_build_from_a_dachshund_to_a_giraffe(seed):
    rig = creatures.seeded(seed)
    character = api.setup_character(rig)
    assert len(character.plan.legs) == 4 and character.stance.upright[0] @ rig.matrix_world.col[1].xyz < -0.99
    random = np.random.default_rng(seed)
    beat = creatures.go(rig, *random.uniform(-9, 9, 2), gait=list(GAITS)[seed % 5])
    api.solve_take(rig)
    assert_planted(rig, walking=seed % 5 == 0)
    assert creatures.wrong_bends(rig, takes.frames_of(rig)[::4]) < 1
    assert creatures.nearest_legs(rig, takes.frames_of(rig)) > 0.04
    assert np.linalg.norm((middle(rig, beat.frame_end) - beat.target.location)[:2]) < 0.1 * character.leg


@pytest.mark.slow
@pytest.mark.parametrize("travel", ["ROOT", "OBJECT"])
def test_it_changes_gait_between_goals_with_no_stop_turns_back_and_waits_alive(travel, reopen):
    rig = creatures.load("fox")
    rig.footwork.travel = travel
    creatures.go(rig, 5)
    creatures.go(rig, 16, 4, gait="TROT")
    creatures.go(rig, 40, 4, gait="RUN", length=75)
    api.add_beat(rig, "WAIT", seconds=5)
    creatures.go(rig, 22, 0, arrival_frame=1100, use_arrival=True, face_object=stage.empty("Far", (50, -22, 0)))
    assert not api.solve_take(rig).notes
    beats = rig.footwork.beats
    take = creatures.record(rig, takes.frames_of(rig))
    judge.assert_planted(take, walking=False)
    speeds = np.linalg.norm(np.diff(take.legs[:, :, 0].mean(axis=1), axis=0), axis=1) * 30
    assert all(speeds[beat.frame_end - 6 : beat.frame_end + 6].min() > 1 for beat in beats[:2])
    assert judge.peak_acceleration(take.legs[:, :, 0]) < 45 and beats[4].frame_end == 1100
    assert take.legs[-1, 2, 0, 0] - take.legs[-1, 0, 0, 0] > 1
    nose = judge.joints(rig, ["Nose"], range(beats[3].frame_end - 60, beats[3].frame_end))
    assert np.ptp(nose, axis=0).max() > 0.02

    before = judge.joints(rig, ["Nose"], takes.frames_of(rig))
    beats[1].is_locked = True
    rig = reopen()
    api.solve_take(rig)
    assert judge.farthest(judge.joints(rig, ["Nose"], takes.frames_of(rig)), before) < 0.002


@pytest.mark.slow
@pytest.mark.parametrize("name", ["horse", "rex"])
def test_its_hindquarters_clear_a_corner(name):
    rig = creatures.load(name)
    wall = add_obstacle("Wall", (3, -3.5, 0), (6, 0.4, 3))
    api.add_beat(rig, "GO", target=stage.empty("Goal", (4, -6.5, 0)))
    assert not api.solve_take(rig).notes
    body = judge.measure().Body(rig, creatures.leg_names(api.setup_character(rig)))
    assert not judge.measure().collisions(body, takes.frames_of(rig)[::4], [wall])


def test_what_it_cannot_do_is_named():
    rig = creatures.seeded(0)
    api.add_beat(rig, "PICK_UP", item=add_prop("Mug", (0, -2, 0), (0.1, 0.1, 0.1)))
    with pytest.raises(api.FootworkError, match="needs hands, and this is a creature on 4 legs"):
        api.solve_take(rig)
    api.remove_beat(rig, 0)
    beat = creatures.go(rig, 9, speed=40)
    with pytest.raises(api.FootworkError, match=r"too much for this gait; lower it to \d"):
        api.solve_take(rig)
    beat.speed, beat.use_arrival, beat.arrival_frame = 0, True, 20
    with pytest.raises(api.FootworkError, match="allow until frame") as error:
        api.solve_take(rig)
    beat.arrival_frame = error.value.least_frame
    api.solve_take(rig)


def test_a_person_does_not_trot(rig):
    takes.go(rig, 0, -3, gait="TROT")
    with pytest.raises(api.FootworkError, match="a gait for four legs"):
        api.solve_take(rig)


def test_a_tail_that_is_modelled_straight_out_hangs_at_a_walk_and_streams_and_whips_at_a_gallop():
    slopes = {}
    for gait, far in (("WALK", 6), ("GALLOP", 40)):
        rig = creatures.load("horse")
        character = api.setup_character(rig)
        names = [character.stance.rig.names[character.stance.posed[part]] for part in character.plan.tail[-2:]]
        last = creatures.go(rig, far, gait=gait)
        api.solve_take(rig)
        ways = np.diff(judge.joints(rig, names, range(last.frame_end // 3, last.frame_end // 2)), axis=1)[:, 0]
        slopes[gait] = np.degrees(np.arctan2(-ways[:, 2], ways[:, 1]))
    assert slopes["WALK"].min() > 35 and slopes["GALLOP"].mean() < 25 and np.ptp(slopes["GALLOP"]) > 20
