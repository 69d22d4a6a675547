"""Walking together, turning, and walks that differ."""

import bpy
import numpy as np
import pytest
from footwork import api
from footwork.demo.sets import add_obstacle
from footwork.scene.settings.objects import style_of
from support import crowds, judge, loops, stage, takes

slow = pytest.mark.slow
NAMES = stage.PLAIN_NAMES


def pair(scale=0.85):
    first, second = api.add_character(), api.add_character()
    second.location.x, second.scale = 0.75, (scale,) * 3
    return first, second


def facing(rig, frame):
    left, right = judge.joints(rig, [NAMES[0], NAMES[5]], [frame])[0]
    return complex(*(left - right)[:2]) * -1j


def landings(rig, frames):
    """By side, the frames on which its foot comes down."""
    down = np.array([sole[..., 2].min(axis=1) < 0.004 for sole in judge.record(rig, NAMES, frames).soles])
    return [np.flatnonzero(each[1:] & ~each[:-1]) for each in down]


@pytest.mark.parametrize("way", ["one names", *(pytest.param(each, marks=slow) for each in ("both name", "no goal"))])
def test_two_walk_abreast_stop_and_turn_to_each_other(way):
    tall, short = pair()
    takes.go(tall, 0, -10, **({"companion": short, "gap": 0.75} if way == "both name" else {}))
    if way == "no goal":
        stage.activate(short)
        bpy.ops.footwork.add_beat(kind="GO", companion=tall.name, gap=0.75)
    else:
        takes.go(short, 0.75, -10, companion=tall, gap=0.75)
    for rig, other in ((tall, short), (short, tall)):
        api.add_beat(rig, "TURN", target=other, seconds=1)
    assert not api.solve_take([tall, short]).notes
    frames = takes.frames_of(tall)
    apart = takes.hips(short, frames) - takes.hips(tall, frames)

    assert np.abs(apart - (0.75, 0)).max() <= 0.15 and not crowds.touching_pairs([tall, short])
    for rig, way_to_other in ((tall, 1), (short, -1)):
        turn = rig.footwork.beats[1]
        assert (turn.frame_start, turn.frame_end) == (frames[-1] - 30, frames[-1])
        assert abs(np.angle(facing(rig, frames[-1]) * way_to_other)) < np.radians(12)
        judge.assert_planted(judge.record(rig, NAMES, frames))
        assert takes.sharpest(rig) < 85
    assert not api.solve_take([tall, short]).count


@slow
def test_a_companion_is_brought_along_and_falls_into_file_for_a_door():
    tall, short = pair()
    for x in (-3.5, 3.5):
        add_obstacle("Wall", (x, -7), (6, 0.15, 2.5))
    takes.go(tall, 0, -14, companion=short)
    notes = api.solve_take(tall).notes
    assert len(notes) == 1 and "has been given a Go" in notes[0]
    frames = takes.frames_of(tall)
    lead, beside = (takes.hips(rig, frames) for rig in (tall, short))
    at_the_door = np.abs(beside[:, 1] + 7).argmin()
    assert abs(beside[at_the_door, 0]) < 0.2 and beside[at_the_door, 1] - lead[at_the_door, 1] > 0.6
    assert np.abs(beside[-1] - lead[-1] - (0.75, 0)).max() < 0.15 and not crowds.touching_pairs([tall, short])
    judge.assert_planted(judge.record(short, NAMES, frames))


@slow
def test_two_that_walk_alike_are_no_clones():
    rigs = pair(1.0)
    rigs[1].location.x = 3
    for rig in rigs:
        takes.go(rig, rig.location.x, -6, arrival_frame=190)
    api.solve_take(rigs)
    first, second = (landings(rig, range(1, 191)) for rig in rigs)
    assert len(set(first[0]) & set(second[0])) + len(set(first[1]) & set(second[1])) <= 2
    assert all(rig.footwork.beats[0].frame_end == 190 for rig in rigs)


@slow
@pytest.mark.parametrize("length", [3, 14])
def test_the_animator_picks_the_first_foot_or_another_variation(length):
    rig = api.add_character()
    goal = takes.go(rig, 0.3, -length)
    beat, seen = rig.footwork.beats[0], []
    for foot, variation in (("LEFT", 0), ("RIGHT", 0), ("LEFT", 2)):
        beat.first_foot, beat.variation = foot, variation
        assert not api.solve_take(rig).notes
        frames = takes.frames_of(rig)
        left, right = landings(rig, frames)
        assert (left[0] < right[0]) == (foot == "LEFT") and takes.miss(rig, frames[-1], goal) < 0.02
        judge.assert_planted(judge.record(rig, NAMES, frames))
        assert takes.sharpest(rig) < 85
        seen.append(list(left))
    assert seen[0] != seen[2]


@pytest.mark.parametrize(
    ("degrees", "seconds"),
    [(90, 1), *(pytest.param(*each, marks=slow) for each in ((-90, 0.8), (180, 0), (40, 4), (-360, 3)))],
)
def test_a_turn_takes_the_time_that_is_asked(degrees, seconds):
    rig = api.add_character()
    api.add_beat(rig, "TURN", angle=np.radians(degrees), seconds=seconds)
    api.solve_take(rig)
    frames = takes.frames_of(rig)
    assert len(frames) - 1 == round(30 * seconds) or not seconds
    assert abs(np.angle(facing(rig, frames[-1]) * 1j * np.exp(-1j * np.radians(degrees)))) < np.radians(8)
    judge.assert_planted(judge.record(rig, NAMES, frames))
    assert takes.sharpest(rig) < 85
    rig.footwork.beats[0].seconds = 0.3
    with pytest.raises(api.FootworkError, match="takes at least"):
        api.solve_take(rig)


@slow
def test_a_go_to_where_it_stands_makes_a_quarter_turn_in_a_second():
    rig = api.add_character()
    takes.go(rig, 0, 0, face_target=True, arrival_frame=31).rotation_euler.z = np.pi / 2
    api.solve_take(rig)
    assert takes.frames_of(rig)[-1] == 31 and abs(np.angle(facing(rig, 31))) < np.radians(8)


@slow
def test_a_limp_spares_one_leg_from_the_beat_that_has_it():
    rig = api.add_character()
    takes.go(rig, 0, -6)
    takes.go(rig, 0, -14, style="TIRED")
    rig.footwork.beats[1].style.limp = 1
    api.solve_take(rig)
    shares, speeds = [], []
    for beat in rig.footwork.beats:
        frames = range(beat.frame_start + 40, beat.frame_end - 30)
        left, right = (np.mean(sole[..., 2].min(axis=1) < 0.004) for sole in judge.record(rig, NAMES, frames).soles)
        shares.append(left / right)
        speeds.append(np.ptp(takes.hips(rig, frames)[:, 1]) / len(frames))
    assert 0.85 < shares[0] < 1.15 and shares[1] < 0.8 and speeds[1] < 0.7 * speeds[0]
    judge.assert_planted(judge.record(rig, NAMES, takes.frames_of(rig)))
    assert takes.sharpest(rig) < 85


@slow
@pytest.mark.parametrize(
    ("preset", "limp"), [("TIRED", 0), ("PROUD", 0), ("SNEAK", 0), ("NEUTRAL", -0.8), ("NEUTRAL", 0.8)]
)
def test_a_style_is_taken_from_a_cycle(preset, limp):
    rig = api.add_character()
    rig.footwork.style.preset, rig.footwork.style.limp = preset, limp
    wanted, cycle = style_of(rig), api.make_cycle(rig).action
    rig.footwork.style.preset = "BRISK"
    assert bpy.ops.footwork.take_style(action=cycle.name) == {"FINISHED"}
    found = style_of(rig)

    for name, within in {
        "speed": 0.1,
        "stride": 0.1,
        "lean": 0.06,
        "crouch": 0.2,
        "posture": 0.3,
        "arm_swing": 0.25,
        "limp": 0.3,
    }.items():
        assert getattr(found, name) == pytest.approx(getattr(wanted, name), abs=within), name


@slow
def test_a_style_is_taken_from_a_pose_and_from_a_hand_keyed_walk():
    rig = api.add_character()
    rig.footwork.style.preset = "SNEAK"
    loops.play(rig, idle := api.make_cycle(rig, "IDLE").action)
    bpy.context.scene.frame_set(1)
    rig.footwork.style.preset = "NEUTRAL"
    bpy.ops.footwork.take_style()
    assert rig.footwork.style.crouch > 0.6 and rig.footwork.style.lean > 0.2 and rig.footwork.style.speed == 1
    with judge.refused("takes no steps"):
        bpy.ops.footwork.take_style(action=idle.name)
    other, names = stage.load_character("AnimationLibrary")
    api.take_style(other, bpy.data.actions["Walk_Loop"])

    assert 0.55 < other.footwork.style.speed < 0.9 and other.footwork.style.limp == 0
    rig.location.x = 9
    other.animation_data_clear()
    takes.go(other, 0, -4)
    api.solve_take(other)
    judge.assert_planted(judge.record(other, names, takes.frames_of(other)))
