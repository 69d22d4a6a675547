"""Climbing ladders and ledges, up and down."""

import bpy
import numpy as np
import pytest
from footwork import api
from footwork.demo.sets import add_chair, add_obstacle, add_prop
from footwork.scene.set.world import read_furniture
from footwork.solvers.acting.ladders import find_rungs
from footwork.solvers.errors import FootworkError
from footwork.solvers.world.model import surfaces_of
from hypothesis import given, settings
from hypothesis import strategies as st
from mathutils import Matrix, Vector
from support import climbing, judge, rigs, stage, studio, takes
from support.stage import PLAIN_NAMES

AHEAD = climbing.placed(0.3, -1.6, -1.4)


def assert_clean(rig, names, site):
    figures = climbing.judged(rig, names, site)
    assert figures["slide_mm"] <= 5 and figures["sink_mm"] <= 5 and figures["hand_slide_mm"] <= 5, figures
    assert figures["inside_mm"] <= 10 and figures["peak_acceleration"] <= 120, figures


def feet_height(rig, frame):
    return judge.skin(rig, frame)[:, 2].min()


def rungs_of(obj):
    return find_rungs(surfaces_of(read_furniture(bpy.context.scene, obj, 1, 1)), 0.85)


@settings(max_examples=12, deadline=None, derandomize=True)
@given(
    st.floats(0.25, 0.35),
    st.sampled_from([0.0, 0.1, 0.35]),
    st.floats(-3.1, 3.1),
    st.sampled_from(climbing.BUILDS),
    st.booleans(),
    st.tuples(*[st.floats(0.2, 5)] * 3),
)
def test_rungs_and_rails_are_found_however_they_are_modelled(spacing, lean, heading, build, is_round, scale):
    stage.fresh_scene()
    place = climbing.placed(2, -1, heading)
    site = climbing.add_ladder(2.4, place, spacing, lean, "handrails", build, is_round, width=0.5, scale=scale)
    found = rungs_of(site.target)
    rises = np.diff([rung.tread[2] for rung in found.rungs])
    assert len(found.rungs) == int(2.37 / np.cos(lean) / spacing)
    assert rises == pytest.approx(spacing * np.cos(lean), abs=1e-3)
    assert (found.slope, found.half_width, found.rail_top) == pytest.approx((lean, 0.25, 3.4), abs=0.012)
    assert np.sin(found.heading - heading) == pytest.approx(0, abs=1e-3)
    assert bool(found.rungs[0].solid.radius) == is_round


def test_furniture_is_no_ladder():
    stage.fresh_scene()
    assert rungs_of(add_chair("Chair", (0, 0, 0), 0.45)) is None
    assert rungs_of(add_prop("Crate", (0, 0, 0), (1, 1, 1))) is None


def test_the_menu_adds_a_climb_and_a_higher_ledge_makes_it_stale(rig):
    site = climbing.add_ledge(0.65, AHEAD)
    assert bpy.ops.footwork.add_beat(kind="CLIMB", target=site.target.name) == {"FINISHED"}
    assert not api.solve_take([rig]).notes
    (climb,) = rig.footwork.beats
    assert feet_height(rig, climb.frame_end) == pytest.approx(0.65, abs=0.003)
    assert takes.sharpest(rig) < 120 and not climb.is_stale
    site.target.scale.z = 0.8
    assert climb.is_stale


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(200, 208))
def test_seeded_ladders_and_ledges_up_and_down(rig, seed):
    site = climbing.seeded(rig, seed)
    assert not api.solve_take([rig]).notes
    up, _, down = rig.footwork.beats
    assert [feet_height(rig, each.frame_end) for each in (up, down)] == pytest.approx([site.height, 0], abs=0.02)
    assert_clean(rig, PLAIN_NAMES, site)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["human-female", "AnimationLibrary", "Rigify"])
@pytest.mark.parametrize("is_ladder", [True, False])
def test_the_contact_limits_hold_on_real_bodies(name, is_ladder):
    if name == "Rigify":
        stage.fresh_scene()
        rigs.generate_rigify()
        rig = bpy.context.object
        names = [f"DEF-{each}" for each in PLAIN_NAMES]
    else:
        rig, names = studio.load(name)
    site = climbing.add_ladder(1.7, AHEAD, lean=0.2, top="handrails") if is_ladder else climbing.add_ledge(1.9, AHEAD)
    climbing.up_and_down(rig, site)
    assert not api.solve_take([rig]).notes
    assert_clean(rig, names, site)


@pytest.mark.slow
def test_hands_close_round_the_rungs():
    rig, names = studio.load("human-female")
    site = climbing.add_ladder(3.0, AHEAD)
    api.add_beat(rig, "CLIMB", target=site.target)
    api.solve_take([rig])
    frames = takes.frames_of(rig)
    wrists = judge.joints(rig, [names[4]], frames)[:, 0]
    is_still = np.linalg.norm(wrists[12:] - wrists[:-12], axis=1) < 1e-3
    frame = frames[np.flatnonzero(is_still & (np.abs(wrists[12:, 2] - 2.1) < 0.4))[0] + 6]
    bpy.context.scene.frame_set(frame)
    grip = judge.acting().grip(judge.body(rig, names), names[4], site.target)
    assert grip["touching"] == 5 and grip["inside_mm"] <= 3, grip
    # On so thin a bar the fingertips come round to the thumb, so what tells is skin round more than half of it.
    own = np.array([AHEAD.inverted() @ Vector(point) for point in judge.skin(rig, frame)])
    rung = -0.17 + 0.3j * round((wrists[frame - frames[0], 2] + 0.06) / 0.3)
    around = (own[:, 0] + 1j * own[:, 2] - rung)[own[:, 1] > 0]
    angles = np.sort(np.angle(around[np.abs(around) < 0.016 + 0.006]))
    assert np.diff(np.r_[angles, angles[0] + 2 * np.pi]).max() < np.pi


@pytest.mark.slow
def test_it_waits_and_sits_on_a_ledge_that_is_in_no_collection(rig):
    site = climbing.add_ledge(1.1, AHEAD, extent=(4, 3))
    scene = bpy.context.scene
    scene.footwork.obstacles.objects.unlink(site.target)
    scene.collection.objects.link(site.target)
    chair = add_chair("Chair", AHEAD @ Vector((2.8, 0, 1.1)), 0.45, np.pi)
    api.add_beat(rig, "CLIMB", target=site.target)
    api.add_beat(rig, "WAIT", seconds=0.6)
    api.add_beat(rig, "SIT", target=chair)
    api.add_beat(rig, "CLIMB", target=site.target)
    goal = takes.go(rig, 0, 1)
    assert not api.solve_take([rig]).notes
    _, wait, sit, _, go = rig.footwork.beats
    assert [feet_height(rig, each.frame_end) for each in (wait, sit, go)] == pytest.approx([1.1, 1.1, 0], abs=0.004)
    assert takes.miss(rig, go.frame_end, goal) < 0.02 and takes.sharpest(rig) < 120


@pytest.mark.slow
@pytest.mark.parametrize("height", [1.1, 1.9])
def test_a_platform_with_no_wall_under_it(rig, height):
    site = climbing.add_ledge(0.1, Matrix.Translation((0, 0, height - 0.1)) @ AHEAD)
    site.height = 0.1
    climbing.up_and_down(rig, site)
    assert not api.solve_take([rig]).notes
    assert_clean(rig, PLAIN_NAMES, site)


@pytest.mark.slow
def test_a_drop_falls_at_the_scenes_gravity_and_a_tired_climb_is_slower(rig):
    site = climbing.add_ledge(1.35, AHEAD)
    climbing.up_and_down(rig, site)
    api.solve_take([rig])
    up, _, down = rig.footwork.beats
    falling = np.diff(judge.joints(rig, ["pelvis"], range(down.frame_start, down.frame_end))[:, 0, 2], 2) * 900
    assert (np.abs(falling + 9.81) < 0.5).sum() >= 5
    frames = up.frame_end - up.frame_start
    rig.footwork.style.preset = "TIRED"
    api.solve_take([rig])
    assert up.frame_end - up.frame_start > 1.25 * frames


def too_high(rig):
    return climbing.add_ledge(2.9, AHEAD).target


def no_landing(rig):
    site = climbing.add_ladder(2.0, AHEAD)
    bpy.data.objects.remove(site.solids[0])
    return site.target


def a_thin_wall(rig):
    return climbing.add_ledge(1.0, AHEAD, extent=(0.2, 3)).target


def far_rungs(rig):
    return climbing.add_ladder(3.0, AHEAD, spacing=0.7).target


def a_low_roof(rig):
    add_obstacle("Roof", AHEAD @ Vector((1.5, 0, 2.0)), (3, 3, 0.1), -1.4)
    return climbing.add_ledge(1.0, AHEAD).target


@pytest.mark.parametrize(
    ("build", "sentence"),
    [
        (too_high, r'ledge "Ledge" is 2.90 m high; make it 0.2\d to 2.\d\d m for this character to climb up'),
        (no_landing, 'ladder "Ladder" has no landing'),
        (a_thin_wall, '"Ledge" has neither rungs nor a level top'),
        (far_rungs, 'ladder "Ladder" has no foothold between'),
        (a_low_roof, 'no room to stand at the top of "Ledge"'),
        (lambda rig: stage.empty("Nothing"), '"Nothing" has no faces to climb'),
        (lambda rig: None, "has no Ladder or Ledge"),
    ],
)
def test_what_cannot_be_climbed_gets_one_sentence_and_changes_nothing(rig, build, sentence):
    api.add_beat(rig, "CLIMB", target=build(rig))
    with pytest.raises(FootworkError, match=sentence):
        api.solve_take([rig])
    assert not judge.playing(rig) and not bpy.data.actions


@pytest.mark.slow
def test_the_height_that_a_refusal_gives_can_be_climbed(rig):
    ledge = too_high(rig)
    api.add_beat(rig, "CLIMB", target=ledge)
    with pytest.raises(FootworkError) as caught:
        api.solve_take([rig])
    for height in str(caught.value).split("make it ")[1].split(" m ")[0].split(" to "):
        ledge.scale.z = float(height)
        api.solve_take([rig])
        assert feet_height(rig, rig.footwork.beats[0].frame_end) == pytest.approx(float(height), abs=0.003)


@pytest.mark.slow
def test_a_ladder_needs_both_hands_and_a_low_ledge_one(rig):
    add_obstacle("Table", (1.2, 0, 0), (0.5, 1, 0.9))
    mug = add_prop("Mug", (1.05, 0, 0.9), (0.07, 0.07, 0.12))
    api.add_beat(rig, "PICK_UP", item=mug)
    site = climbing.add_ladder(2.0, AHEAD)
    climb = api.add_beat(rig, "CLIMB", target=site.target)
    with pytest.raises(FootworkError, match='needs its hands to climb "Ladder"; put "Mug" down first'):
        api.solve_take([rig])
    bpy.data.objects.remove(site.target)
    climb.target = site.solids[0]
    climb.target.scale.z = 0.6
    api.solve_take([rig])
    bpy.context.scene.frame_set(climb.frame_end)
    assert mug.matrix_world.translation.z > 1.3


@pytest.mark.slow
def test_a_body_that_cannot_sit_on_the_edge_hops_down():
    rig, names = studio.load("rocketbox")
    site = climbing.add_ledge(1.0, climbing.placed(0, -2, -np.pi / 2))
    for _ in range(2):
        api.add_beat(rig, "CLIMB", target=site.target)
    api.solve_take(rig)
    ankles = judge.joints(rig, [names[2]], [beat.frame_end for beat in rig.footwork.beats])[:, 0, 2]
    assert ankles[0] - ankles[1] == pytest.approx(1.0, abs=0.03)


@pytest.mark.slow
def test_a_clip_of_a_ladder_sets_the_rhythm_and_no_forearm_is_in_a_thigh():
    rig, names = stage.load_character("human-female")
    site = climbing.add_ladder(2.4, AHEAD)
    api.add_beat(rig, "CLIMB", target=site.target)
    api.solve_take([rig])
    usual = len(takes.frames_of(rig))
    assert not [fault for fault in api.check_motion(rig, 1, usual) if "arm_" in fault.subject]
    api.add_clips(rig, stage.shared("data/everyday"), ["113_19_stairs.bvh"])
    api.solve_take([rig])
    assert abs(len(takes.frames_of(rig)) - usual) < 30, "stairs are no ladder"
    api.add_clips(rig, stage.shared("data/everyday"), ["13_33_ladder.bvh"])
    api.solve_take([rig])
    assert len(takes.frames_of(rig)) > usual + 100, "this performer takes 1.6 s to a rung"
    assert_clean(rig, names, site)
